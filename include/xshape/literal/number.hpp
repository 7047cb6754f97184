// One element of any type, held in the widest type of its kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/literal/bytes.hpp"
#include "xshape/literal/narrow_float.hpp"

namespace xshape::detail {

/// False for tuples, tokens and opaque values.
constexpr bool has_values(ElementType type) { return info(type).kind != no_kind; }

/// The rarer narrow types have no C++ type, so a Literal can hold them and a Tensor cannot.
constexpr bool is_literal_only(ElementType type) { return has_values(type) && type > ElementType::f8e4m3fn; }

/// Each such element lies in the low bits of a byte. The others are written as 0, and never read.
constexpr bool is_sub_byte(ElementType type) { return has_values(type) && bit_width(type) < 8; }

struct Number {
  static constexpr Number of_bool(bool value) { return {pred_kind, value ? 1U : 0U}; }
  static constexpr Number of_signed(std::int64_t value) { return {signed_kind, static_cast<std::uint64_t>(value)}; }
  static constexpr Number of_unsigned(std::uint64_t value) { return {unsigned_kind, value}; }
  static constexpr Number of_double(double value) { return {float_kind, 0, value}; }
  static constexpr Number of_complex(double real, double imag) { return {complex_kind, 0, real, imag}; }

  constexpr bool is_inexact() const { return (kind & inexact_kinds) != 0; }
  constexpr std::int64_t as_signed() const { return static_cast<std::int64_t>(integer); }

  /// The nearest double; of a complex number, the real part.
  constexpr double as_double() const {
    if (is_inexact()) return real;
    return kind == signed_kind ? static_cast<double>(as_signed()) : static_cast<double>(integer);
  }

  Kinds kind = signed_kind;
  std::uint64_t integer = 0;  // of a pred or an integer; sign-extended if signed
  double real = 0;
  double imag = 0;
};

/// The lowest `width` bits as a signed integer.
constexpr std::int64_t sign_extended(std::uint64_t bits, int width) {
  return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

constexpr double load_float(ElementType type, const std::byte* at) {
  if (type == ElementType::f64) return read_element<double>(at);
  if (type == ElementType::f32 && !__builtin_is_constant_evaluated()) {
    const auto value = read_element<float>(at);
    if (value == value) return value;  // the processor would alter a signalling NaN
  }
  return FloatFormat(type).decode(read_bits(at, byte_width(type)));
}

constexpr void store_float(ElementType type, std::byte* at, double value) {
  if (type == ElementType::f64) return write_element(at, value);
  if (type == ElementType::f32 && !__builtin_is_constant_evaluated() && value == value)
    return write_element(at, static_cast<float>(value));
  write_bits(at, byte_width(type), FloatFormat(type).encode(value));
}

/// Exact.
[[gnu::noinline]] constexpr Number load(ElementType type, const std::byte* at) {
  const int width = byte_width(type);
  switch (info(type).kind) {
    case float_kind: return Number::of_double(load_float(type, at));
    case signed_kind: return Number::of_signed(sign_extended(read_bits(at, width), bit_width(type)));
    case unsigned_kind: return Number::of_unsigned(read_bits(at, width) & low_bits(bit_width(type)));
    case pred_kind: return Number::of_bool(read_element<bool>(at));
    default: return Number::of_complex(load_float(real_type(type), at), load_float(real_type(type), at + width / 2));
  }
}

/// Rounds towards zero and saturates. NaN gives 0.
template <class Real>
constexpr std::uint64_t saturated(ElementType integer_type, Real value) {
  const bool is_signed = is_signed_integer(integer_type);
  const std::uint64_t largest = low_bits(bit_width(integer_type) - (is_signed ? 1 : 0));
  const Real limit = 2 * static_cast<Real>((largest >> 1) + 1);  // largest + 1, exactly
  if (value != value) return 0;
  if (value >= limit) return largest;
  if (value <= (is_signed ? -limit : 0)) return is_signed ? ~largest : 0;
  // A small processor converts to 64 bits by way of doubles.
  if (largest <= INT32_MAX) return static_cast<std::uint64_t>(static_cast<std::int32_t>(value));
  if (largest <= UINT32_MAX) return static_cast<std::uint32_t>(value);
  return value >= 0 ? static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
}

/// The double to round to `float_type`, so that a 64-bit integer is rounded only once.
constexpr double before_rounding(ElementType float_type, const Number& value) {
  if (value.is_inexact() || float_type == ElementType::f64) return value.as_double();
  return value.kind == signed_kind ? rounded_to_odd(value.as_signed()) : rounded_to_odd(value.integer);
}

/// Converts as HLO's `convert` does: integers wrap, floats round once, and a real type takes the real part.
[[gnu::noinline]] constexpr void store(ElementType type, std::byte* at, const Number& value) {
  switch (info(type).kind) {
    case float_kind: return store_float(type, at, before_rounding(type, value));
    case pred_kind: return write_element(at, value.is_inexact() ? value.real != 0 : value.integer != 0);
    case complex_kind:
      store_float(real_type(type), at, before_rounding(real_type(type), value));
      return store_float(real_type(type), at + byte_width(type) / 2, value.imag);
    default:
      const std::uint64_t bits = value.is_inexact() ? saturated(type, value.real) : value.integer;
      return write_bits(at, byte_width(type), bits & low_bits(bit_width(type)));
  }
}

/// `value` as an element of `type` would hold it.
constexpr Number converted(ElementType type, const Number& value) {
  std::byte element[16]{};
  store(type, element, value);
  return load(type, element);
}

}  // namespace xshape::detail
