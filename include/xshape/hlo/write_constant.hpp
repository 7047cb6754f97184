// Writes numbers so that XLA, and the reader here, get the same bits back.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/literal/literal.hpp"
#include "xshape/text/decimal.hpp"

namespace xshape::detail::hlo {

/// For a finite magnitude of a format narrower than f64: the usual few digits if they are enough, or else nine. XLA
/// rounds twice, by way of a double, so "enough" is tried both ways.
inline char* write_narrow(char* first, char* last, const FloatFormat& format, std::uint64_t magnitude) {
  const double value = format.decode(magnitude);
  char* const end = std::to_chars(first, last, value, std::chars_format::general, 6).ptr;
  BinaryNumber number;
  read_decimal({first, static_cast<std::size_t>(end - first)}, number);
  if (format.encode(to_double(number, true)) == magnitude && format.encode(to_double(number, false)) == magnitude)
    return end;
  return std::to_chars(first, last, value, std::chars_format::general, 9).ptr;
}

inline Writer& write_float(Writer& out, ElementType type, std::uint64_t bits) {
  const FloatFormat format(type);
  if (!format.is_regular())
    return write_float(out, ElementType::f32, FloatFormat(ElementType::f32).encode(format.decode(bits)));
  const std::uint64_t magnitude = bits & low_bits(format.magnitude_bits());
  const bool negative = magnitude != bits;
  if (negative) out << '-';
  if (magnitude == 0) return out << (negative ? "0.0" : "0");  // to XLA, -0 is the integer 0

  char digits[32];
  char* const last = digits + sizeof digits;
  const auto until = [&](const char* end) { return std::string_view(digits, static_cast<std::size_t>(end - digits)); };
  if (magnitude >= format.first_special()) {
    const std::uint64_t payload = magnitude & low_bits(format.mantissa_bits);
    if (payload == 0) return out << "inf";
    if (format.specials != Specials::ieee || payload == std::uint64_t{1} << (format.mantissa_bits - 1))
      return out << "nan";
    return out << "nan(0x" << until(std::to_chars(digits, last, payload, 16).ptr) << ')';
  }
  if (type != ElementType::f64) return out << until(write_narrow(digits, last, format, magnitude));
  // Past 2^53 the shortest text might be an integer that is too long for XLA's reader.
  const double value = double_from(magnitude);
  return out << until(value < 0x1p53 ? std::to_chars(digits, last, value).ptr
                                     : std::to_chars(digits, last, value, std::chars_format::scientific).ptr);
}

inline Writer& write_number(Writer& out, ElementType type, const std::byte* at) {
  const int width = byte_width(type);
  if (is_complex(type)) {
    write_number(out << '(', real_type(type), at);
    return write_number(out << ", ", real_type(type), at + width / 2) << ')';
  }
  const std::uint64_t bits = read_bits(at, width);
  if (is_floating(type)) return write_float(out, type, bits);
  if (type == ElementType::pred) return out << (bits != 0);
  return is_signed_integer(type) ? out << sign_extended(bits, bit_width(type))
                                 : out << (bits & low_bits(bit_width(type)));
}

/// Writes the part of `array` that starts at `next` and spans the dimensions from `dimension` on.
inline Writer& write_rows(Writer& out, const LiteralView& array, std::int64_t dimension, const std::byte*& next) {
  if (dimension == array.rank()) {
    write_number(out, array.type, next);
    next += byte_width(array.type);
    return out;
  }
  out << '{';
  for (std::int64_t i = 0; i < array.sizes[dimension]; ++i)
    write_rows(i > 0 ? out << ", " : out, array, dimension + 1, next);
  return out << '}';
}

inline Writer& write_constant(Writer& out, const Literal& value) {
  if (value.shape().is_array()) {
    const std::byte* next = value.bytes().data();
    return write_rows(out, value.view(), 0, next);
  }
  out << '(';
  for (std::int64_t i = 0; i < value.elements().size(); ++i)
    write_constant(i > 0 ? out << ", " : out, value.elements()[i]);
  return out << ')';
}

}  // namespace xshape::detail::hlo
