// Reads the elements of a constant, in logical order whatever the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/literal/literal.hpp"
#include "xshape/text/cursor.hpp"
#include "xshape/text/decimal.hpp"

namespace xshape::detail {

/// The floats that exist only in shapes have no encoding here. Their constants are kept, for printing, as f32.
constexpr ElementType storage_type(ElementType type) {
  return is_floating(type) && !is_runnable(type) ? ElementType::f32 : type;
}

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

/// Stores numbers of a type that is not complex, one after another.
class NumberReader {
 public:
  constexpr NumberReader(Cursor& in, ElementType type, std::byte* first)
      : in_(in), type_(type), width_(byte_width(type)), next_(first) {}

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
    if (is_signed_integer(type_)) largest = low_bits(bit_width(type_) - 1) + (negative ? 1 : 0);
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
    const std::uint64_t sign = std::uint64_t{negative} << (bit_width(type) - 1);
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
  ElementType type_;
  int width_;
  std::byte* next_;
};

}  // namespace xshape::detail
