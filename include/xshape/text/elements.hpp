// Reads the elements of a constant, in logical order whatever the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/literal/literal.hpp"
#include "xshape/text/cursor.hpp"
#include "xshape/text/decimal.hpp"

namespace xshape::detail {

enum class Commas : bool { needed, optional };

struct RowSyntax {
  char open;
  char close;
  Commas commas;
};

/// Nested brackets with the sizes of `shape`, from `dimension` on. `element()` reads each element.
constexpr bool read_rows(Cursor& in, const DynShape& shape, RowSyntax syntax, const auto& element,
                         std::int64_t dimension = 0) {
  if (dimension == shape.rank()) return element();
  if (!in.expect(syntax.open)) return false;
  const std::int64_t size = shape.dim(dimension).size();
  const bool is_innermost = dimension + 1 == shape.rank();
  for (std::int64_t i = 0; i < size; ++i) {
    if (in.peek() == syntax.close)
      return in.fail("dimension {} of {} needs {} entries, but has {}", {dimension, shape, size, i});
    if (syntax.commas == Commas::needed && i > 0 && !in.expect(',')) return false;
    if (!(is_innermost ? element() : read_rows(in, shape, syntax, element, dimension + 1))) return false;
    if (syntax.commas == Commas::optional) in.accept(',');
  }
  if (in.accept(syntax.close)) return true;
  if (in.at_end() || in.peek() == ')') return in.expected(syntax.close);
  return in.fail("dimension {} of {} has more than {} entries", {dimension, shape, size});
}

/// One number, or for a complex type two in parentheses.
constexpr bool read_parts(Cursor& in, ElementType type, const auto& number) {
  if (!is_complex(type)) return number();
  return in.expect('(') && number() && in.expect(',') && number() && in.expect(')');
}

/// MLIR's integers have no sign of their own, so an i8 may be written as -16 or as 240.
enum class Signedness : bool { of_type, either };

/// Stores numbers of a type that is not complex, one after another.
class NumberReader {
 public:
  constexpr NumberReader(Cursor& in, ElementType type, std::byte* first, Signedness signedness = Signedness::of_type)
      : in_(in), type_(type), width_(byte_width(type)), next_(first), signedness_(signedness) {}

  constexpr bool next() {
    std::byte* const at = next_;
    next_ += width_;
    return is_floating(type_) ? floating(type_, at) : integer(at);
  }

 private:
  constexpr bool integer(std::byte* at) {
    const std::size_t start = in_.mark();
    const bool is_pred = type_ == ElementType::pred;
    if (is_pred && (in_.accept_keyword("true") || in_.accept_keyword("false"))) {
      write_element(at, in_.text()[start] == 't');
      return true;
    }
    const bool negative = in_.peek_raw() == '-';
    if (!is_digit(in_.peek_raw(negative ? 1 : 0))) return in_.expected(is_pred ? "true or false" : "a whole number");
    if (negative) in_.advance();
    std::uint64_t magnitude = 0;
    bool overflowed = false;
    for (; is_digit(in_.peek_raw()); in_.advance()) {
      overflowed |= __builtin_mul_overflow(magnitude, 10U, &magnitude);
      overflowed |= __builtin_add_overflow(magnitude, static_cast<unsigned>(in_.peek_raw() - '0'), &magnitude);
    }
    if (is_name_character(in_.peek_raw()))
      return in_.fail_at(start, "an element of {} must be a whole number", {type_});

    // XLA reads any 64 bits as a u64, and any integer as a pred.
    std::uint64_t largest = negative ? 0 : low_bits(bit_width(type_));
    if (is_signed_integer(type_) && (negative || signedness_ == Signedness::of_type))
      largest = low_bits(bit_width(type_) - 1) + (negative ? 1 : 0);
    if (is_pred || type_ == ElementType::u64) largest = negative ? std::uint64_t{1} << 63 : UINT64_MAX;
    if (overflowed || magnitude > largest) return out_of_range(start, type_);
    const std::uint64_t bits = (negative ? 0 - magnitude : magnitude) & low_bits(bit_width(type_));
    write_bits(at, width_, is_pred ? std::uint64_t{magnitude != 0} : bits);
    return true;
  }

  constexpr bool floating(ElementType type, std::byte* at) {
    const std::size_t start = in_.mark();
    const bool negative = in_.peek_raw() == '-';
    in_.advance(negative ? 1 : 0);
    const FloatFormat format(type);
    const bool is_double = type == ElementType::f64;

    BinaryNumber number;
    const std::size_t length = read_decimal(in_.text().substr(in_.position()), number);
    std::uint64_t bits = 0;
    if (length == 0) {
      if (!special(type, bits)) return false;
    } else {
      in_.advance(length);
      if (is_name_character(in_.peek_raw())) return in_.expected("a comma or a bracket after the number");
      const double value = to_double(number, !is_double);
      bits = is_double ? bits_of(value) : format.rounded_magnitude(value);
      if (bits >= format.first_special() || (format.is_scale() && negative)) return out_of_range(start, type);
    }
    const bool has_sign = !format.is_scale() && (bits != 0 || format.specials != Specials::minus_zero);
    if (negative && has_sign) bits |= std::uint64_t{1} << format.magnitude_bits();
    write_bits(at, byte_width(type), bits);
    return true;
  }

  /// inf, nan or nan(0x1), whose payload is the whole mantissa.
  constexpr bool special(ElementType type, std::uint64_t& bits) {
    const FloatFormat format(type);
    bits = format.first_special();
    if (format.specials == Specials::none) return in_.expected("a finite number");
    if (in_.accept_keyword("inf")) return true;
    if (!in_.accept_keyword("nan")) return in_.expected("a number");
    if (!format.is_regular()) return true;
    std::uint64_t payload = std::uint64_t{1} << (format.mantissa_bits - 1);
    if (in_.peek_raw() == '(') {
      const std::size_t start = in_.position();
      if (!in_.accept("(0x")) return in_.expected("a payload such as (0x1)");
      for (payload = 0; hex_value(in_.peek_raw()) < 16 && payload >> 56 == 0; in_.advance())
        payload = 16 * payload + hex_value(in_.peek_raw());
      if (payload == 0 || payload > low_bits(format.mantissa_bits))
        return in_.fail_at(start, "the payload of a NaN of {} has 1 to {} bits", {type, format.mantissa_bits});
      if (!in_.expect(')')) return false;
    }
    bits |= payload;
    return true;
  }

  constexpr bool out_of_range(std::size_t start, ElementType type) {
    return in_.fail_at(start, "{} is out of range for {}", {excerpt(in_.since(start)), type});
  }

  Cursor& in_;
  ElementType type_;
  int width_;
  std::byte* next_;
  Signedness signedness_;
};

}  // namespace xshape::detail
