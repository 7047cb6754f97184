// Prints values as NumPy does: in aligned columns, with the middle of a large array left out.
#pragma once

#include <charconv>
#include <cstdint>
#include <iosfwd>
#include <string_view>

#include "xshape/literal/literal.hpp"

namespace xshape {
namespace detail::print {

inline constexpr Index most_shown_whole = 1000;
inline constexpr Index shown_at_each_end = 3;
inline constexpr Index line_width = 75;
inline constexpr int most_decimals = 8;

inline Index length(const Text& text) { return static_cast<Index>(text.size()); }

inline Text repeated(char character, Index count) {
  Text text;
  for (Index i = 0; i < count; ++i) text += character;
  return text;
}

/// A finite float's text in three parts: what stands before the point, after it, and after the `e`.
struct Digits {
  Digits() = default;

  /// With a precision of -1, as few digits as tell the number from every other of type T.
  template <class T>
  Digits(T value, bool is_scientific, int precision) {
    char buffer[64];  // fixed notation is for numbers between 1e-4 and 1e16
    const auto notation = is_scientific ? std::chars_format::scientific : std::chars_format::fixed;
    const char* end = precision < 0 ? std::to_chars(buffer, buffer + sizeof buffer, value, notation).ptr
                                    : std::to_chars(buffer, buffer + sizeof buffer, value, notation, precision).ptr;
    Text* part = &whole;
    for (const char* next = buffer; next != end; ++next) {
      if (*next == '.' || *next == 'e') {
        part = *next == '.' ? &fraction : &exponent;
      } else {
        *part += *next;
      }
    }
    while (fraction.ends_with("0")) fraction = fraction.view().substr(0, fraction.size() - 1);
  }

  Text whole;
  Text fraction;
  Text exponent;
};

/// The number of fewest digits that rounds to the same element of a type narrower than f32.
inline double with_fewest_digits(ElementType type, double value) {
  if (value == 0) return value;
  for (double unit = __builtin_floor(__builtin_log10(__builtin_fabs(value)));; --unit) {
    const double scale = __builtin_pow(10, __builtin_fabs(unit));
    const double nearest = unit < 0 ? __builtin_rint(value * scale) / scale : __builtin_rint(value / scale) * scale;
    if (converted(type, Number::of_double(nearest)).real == value) return nearest;
  }
}

inline Digits fewest_digits(ElementType type, double value, bool is_scientific) {
  if (type == ElementType::f64) return {value, is_scientific, -1};
  if (byte_width(type) < 4 && (is_scientific || value != __builtin_rint(value)))
    value = with_fewest_digits(type, value);
  return {static_cast<float>(value), is_scientific, -1};
}

inline Digits column_digits(ElementType type, double value, bool is_scientific) {
  if (!__builtin_isfinite(value)) return {};
  Digits fewest = fewest_digits(type, value, is_scientific);
  if (length(fewest.fraction) <= most_decimals) return fewest;
  return {value, is_scientific, most_decimals};
}

inline const char* name_of_special(double value) {
  if (value != value) return "nan";
  return value < 0 ? "-inf" : "inf";
}

/// A float by itself has all the digits that it needs, as in Python.
inline Text lone_float(ElementType type, double value, const char* empty_fraction) {
  if (!__builtin_isfinite(value)) return name_of_special(value);
  const bool is_scientific = value != 0 && (__builtin_fabs(value) < 1e-4 || __builtin_fabs(value) >= 1e16);
  const Digits digits = fewest_digits(type, value, is_scientific);
  const char* point = is_scientific ? "" : empty_fraction;
  if (!digits.fraction.empty()) point = ".";
  return format("{}{}{}{}{}", digits.whole, point, digits.fraction, is_scientific ? "e" : "", digits.exponent);
}

inline Text lone_number(ElementType type, const Number& number) {
  switch (number.kind) {
    case pred_kind: return number.integer != 0 ? "True" : "False";
    case signed_kind: return format("{}", number.as_signed());
    case unsigned_kind: return format("{}", number.integer);
    case float_kind: return lone_float(type, number.real, ".0");
    default: {
      Text imaginary = lone_float(real_type(type), number.imag, "") + "j";
      if (bits_of(number.real) == 0) return imaginary;
      return format("({}{}{})", lone_float(real_type(type), number.real, ""), imaginary.starts_with("-") ? "" : "+",
                    imaginary);
    }
  }
}

/// Scientific notation is for numbers that are very large, very small, or far apart.
inline bool needs_exponents(ElementType type, const Vector<double>& values) {
  double least = __builtin_inf();
  double most = 0;
  for (const double value : values) {
    if (value == 0 || !__builtin_isfinite(value)) continue;
    least = __builtin_fmin(least, __builtin_fabs(value));
    most = __builtin_fmax(most, __builtin_fabs(value));
  }
  return most >= 1e8 || least < (type == ElementType::f32 ? double{1e-4F} : 1e-4) || most / least > 1000;
}

/// Texts of one length, with their points in line. Imaginary parts have a sign and a `j`.
inline Vector<Text> float_texts(ElementType type, const Vector<double>& values, bool are_imaginary) {
  const bool is_scientific = needs_exponents(type, values);
  Index fraction = 0;
  for (const double value : values)
    fraction = larger(fraction, length(column_digits(type, value, is_scientific).fraction));

  Vector<Digits> all;
  Index whole = 0;
  Index exponent = 0;
  for (const double value : values) {
    Digits& digits = all.push_back(column_digits(type, value, is_scientific));
    if (!__builtin_isfinite(value)) {
      digits.whole = name_of_special(value);
    } else if (is_scientific && length(digits.fraction) < fraction) {
      digits = {value, true, static_cast<int>(fraction)};
    }
    if (are_imaginary && !digits.whole.starts_with("-")) digits.whole = "+" + digits.whole;
    if (__builtin_isfinite(value)) whole = larger(whole, length(digits.whole));
    exponent = larger(exponent, length(digits.exponent));
  }

  const Index after_whole = 1 + fraction + (is_scientific ? 1 + exponent : 0);
  for (Index i = 0; i < all.size(); ++i)
    if (!__builtin_isfinite(values[i])) whole = larger(whole, length(all[i].whole) - after_whole);
  Vector<Text> texts;
  for (const Digits& digits : all) {
    const bool is_finite = __builtin_isfinite(values[texts.size()]);
    const Index missing = is_finite ? fraction - length(digits.fraction) : 0;
    Text text = repeated(' ', whole + (is_finite ? 0 : after_whole) - length(digits.whole)) + digits.whole;
    if (is_finite) text += format(".{}", digits.fraction);
    if (is_finite && is_scientific)
      text += format("{}e{}{}{}", repeated('0', missing), digits.exponent[0],
                     repeated('0', exponent - length(digits.exponent)), digits.exponent.view().substr(1));
    texts.push_back(text + (are_imaginary ? "j" : "") + repeated(' ', is_scientific ? 0 : missing));
  }
  return texts;
}

/// Texts of one length.
inline Vector<Text> texts_of(ElementType type, const Vector<Number>& numbers) {
  Vector<Text> texts;
  if (is_one_of(type, inexact_kinds)) {
    Vector<double> parts;
    for (const Number& number : numbers) parts.push_back(number.real);
    texts = float_texts(real_type(type), parts, false);
    if (!is_complex(type)) return texts;
    for (Index i = 0; i < parts.size(); ++i) parts[i] = numbers[i].imag;
    const Vector<Text> imaginary = float_texts(real_type(type), parts, true);
    for (Index i = 0; i < parts.size(); ++i) texts[i] += imaginary[i];
    return texts;
  }
  Index width = type == ElementType::pred ? 5 : 0;
  for (const Number& number : numbers) width = larger(width, length(texts.push_back(lone_number(type, number))));
  for (Text& text : texts) text = repeated(' ', width - length(text)) + text;
  return texts;
}

class ArrayPrinter {
 public:
  /// For an array that has dimensions and elements.
  explicit ArrayPrinter(const View& array) : array_(array), shown_(array.sizes) {
    for (Index& size : shown_)
      if (array.size() > most_shown_whole) size = smaller(size, 2 * shown_at_each_end);
    Vector<Number> numbers;
    Dims place = Dims::filled(array.rank(), 0);
    do {
      Dims index = place;
      for (Index i = 0; i < index.size(); ++i)
        if (index[i] >= shown_at_each_end) index[i] += array.sizes[i] - shown_[i];
      numbers.push_back(load(array.type, array.at(index)));
    } while (advance(place, shown_));
    texts_ = texts_of(array.type, numbers);
  }

  Text text() {
    write(0);
    return text_;
  }

 private:
  void write(Index dimension) {
    text_ += '[';
    for (Index i = 0; i < shown_[dimension]; ++i) {
      if (i == shown_at_each_end && shown_[dimension] < array_.sizes[dimension]) {
        separate(dimension, 3);
        text_ += "...";
      }
      if (i > 0) separate(dimension, length(texts_[next_]));
      if (dimension + 1 < array_.rank()) {
        write(dimension + 1);
      } else {
        text_ += texts_[next_++];
      }
    }
    text_ += ']';
  }

  /// Elements are a space apart while they fit on the line, rows a line, and larger blocks one more for each dimension.
  void separate(Index dimension, Index next_length) {
    const Index lines = array_.rank() - 1 - dimension;
    if (lines == 0 && length(text_) - line_start_ + 1 + next_length <= line_width - array_.rank()) {
      text_ += ' ';
      return;
    }
    std::size_t end = text_.size();
    while (text_[end - 1] == ' ') --end;
    if (end != text_.size()) text_ = text_.view().substr(0, end);
    text_ += repeated('\n', larger(lines, 1));
    line_start_ = length(text_);
    text_ += repeated(' ', dimension + 1);
  }

  const View& array_;
  Dims shown_;
  Vector<Text> texts_;
  Index next_ = 0;
  Text text_;
  Index line_start_ = 0;
};

}  // namespace detail::print

/// As NumPy's `print` shows an array. Past 1,000 elements, only three at each end of a dimension are shown.
inline Text to_string(const LiteralView& array) {
  if (!detail::has_values(array.type)) return name_of(array.type);
  if (array.rank() == 0) return detail::print::lone_number(array.type, detail::load(array.type, array.data));
  return array.sizes.contains(0) ? Text("[]") : detail::print::ArrayPrinter(array).text();
}

/// A tuple is its elements, in parentheses.
inline Text to_string(const Literal& value) {
  if (!value.shape().is_tuple()) return to_string(value.view());
  Vector<Text> elements;
  for (const Literal& element : value.elements()) elements.push_back(to_string(element));
  detail::Writer out;
  detail::write_joined(out << '(', elements, ", ") << ')';
  return out.text;
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const LiteralView& array) {
  return out << to_string(array);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Literal& value) {
  return out << to_string(value);
}

}  // namespace xshape
