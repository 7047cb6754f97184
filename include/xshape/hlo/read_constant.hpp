// Reads the value of a constant: nested braces of numbers, in logical order whatever the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/hlo/cursor.hpp"
#include "xshape/hlo/decimal.hpp"
#include "xshape/literal/literal.hpp"

namespace xshape::detail::hlo {

/// The floats that exist only in shapes have no encoding here. Their constants are kept, for printing, as f32.
constexpr ElementType storage_type(ElementType type) {
  return is_floating(type) && !is_runnable(type) ? ElementType::f32 : type;
}

class ConstantReader {
 public:
  constexpr explicit ConstantReader(Cursor& in) : in_(in) {}

  /// Whether a part of the value was printed as {...}.
  constexpr bool elided() const { return elided_; }

  constexpr bool read(const DynShape& shape, Literal& result) {
    if (accept_ellipsis()) return true;
    if (shape.is_tuple()) return tuple(shape, result);
    if (!shape.is_array()) return in_.fail("a constant cannot have the shape {}", {shape});
    if (!shape.is_static()) return in_.fail("a constant needs known sizes, but its shape is {}", {shape});
    // Each element takes a character or more, so the text bounds what is allocated.
    if (element_count(shape) > static_cast<std::int64_t>(in_.text().size() - in_.position()))
      return in_.fail("the text ends before the {} elements of {}; is the file truncated?",
                      {element_count(shape), shape});
    type_ = storage_type(shape.element_type());
    width_ = byte_width(type_);
    result = Literal(shape.with_element_type(type_));
    next_ = result.bytes().data();
    return shape.rank() == 0 ? element() : rows(shape, 0);
  }

  /// One element of a type that is not complex.
  constexpr bool number(ElementType type, std::byte* at) {
    type_ = type;
    width_ = byte_width(type);
    return is_floating(type) ? floating(type, at) : integer(at);
  }

 private:
  constexpr bool accept_ellipsis() {
    Scanner ahead = in_;
    if (!ahead.accept('{') || !ahead.accept("...") || !ahead.accept('}')) return false;
    in_.seek(ahead.position());
    return elided_ = true;
  }

  constexpr bool tuple(const DynShape& shape, Literal& result) {
    if (!in_.expect('(')) return false;
    Vector<Literal> elements;
    for (const DynShape& element : shape.elements())
      if ((!elements.empty() && !in_.expect(',')) || !read(element, elements.push_back({}))) return false;
    result = Literal::tuple(detail::move(elements));
    return in_.expect(')');
  }

  constexpr bool rows(const DynShape& shape, std::int64_t dimension) {
    if (!in_.expect('{')) return false;
    const std::int64_t size = shape.dim(dimension).size();
    const bool innermost = dimension + 1 == shape.rank();
    for (std::int64_t i = 0; i < size; ++i) {
      if (in_.peek() == '}')
        return in_.fail("dimension {} of {} needs {} entries, but has {}", {dimension, shape, size, i});
      if (!(innermost ? element() : rows(shape, dimension + 1))) return false;
      in_.accept(',');
    }
    if (in_.accept('}')) return true;
    if (in_.at_end() || in_.peek() == ')') return in_.expected("'}'");
    return in_.fail("dimension {} of {} has more than {} entries", {dimension, shape, size});
  }

  constexpr bool element() {
    std::byte* const at = next_;
    next_ += width_;
    if (is_floating(type_)) return floating(type_, at);
    if (!is_complex(type_)) return integer(at);
    return in_.expect('(') && floating(real_type(type_), at) && in_.expect(',') &&
           floating(real_type(type_), at + width_ / 2) && in_.expect(')');
  }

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
    if (is_signed_integer(type_)) largest = low_bits(bit_width(type_) - 1) + (negative ? 1 : 0);
    if (is_pred || type_ == ElementType::u64) largest = negative ? std::uint64_t{1} << 63 : UINT64_MAX;
    if (overflowed || magnitude > largest) return out_of_range(start, type_);
    write_bits(
        at, width_,
        is_pred ? (magnitude != 0 ? 1 : 0) : (negative ? 0 - magnitude : magnitude) & low_bits(bit_width(type_)));
    return true;
  }

  constexpr bool floating(ElementType type, std::byte* at) {
    const std::size_t start = in_.mark();
    const bool negative = in_.peek_raw() == '-';
    in_.advance(negative ? 1 : 0);
    const std::uint64_t sign = std::uint64_t{negative} << (bit_width(type) - 1);
    const bool is_double = type == ElementType::f64;

    Binary number;
    const std::size_t length = read_decimal(in_.text().substr(in_.position()), number);
    std::uint64_t bits = 0;
    if (length == 0) {
      if (!special(type, bits)) return false;
    } else {
      in_.advance(length);
      if (is_name_character(in_.peek_raw())) return in_.expected("a comma or a bracket after the number");
      const double value = to_double(number, !is_double);
      const FloatFormat format(type);
      bits = is_double ? bits_of(value) : format.encode(value);
      if (bits >= format.first_special()) return out_of_range(start, type);
    }
    write_bits(at, byte_width(type), sign | bits);
    return true;
  }

  /// inf, nan or nan(0x1), whose payload is the whole mantissa.
  constexpr bool special(ElementType type, std::uint64_t& bits) {
    const FloatFormat format(type);
    bits = format.first_special();
    if (in_.accept_keyword("inf")) return true;
    if (!in_.accept_keyword("nan")) return in_.expected("a number");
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
  ElementType type_ = ElementType::invalid;
  int width_ = 0;
  std::byte* next_ = nullptr;
  bool elided_ = false;
};

}  // namespace xshape::detail::hlo
