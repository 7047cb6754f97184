// The binary ops on two real numbers. The evaluator, the inlined loops and the kernels that go an element at a time all
// call these. An `opcode` that is a type lets the compiler drop the other cases.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/infer/attributes.hpp"
#include "xshape/infer/opcode.hpp"
#include "xshape/literal/number.hpp"
#include "xshape/reference/real_math.hpp"

namespace xshape::detail::reference {

/// The upper 64 bits of the product of two 64-bit numbers.
constexpr std::uint64_t upper_product(std::uint64_t a, std::uint64_t b, bool is_signed) {
  const std::uint64_t half = low_bits(32);
  const std::uint64_t first = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
  const std::uint64_t second = (a & half) * (b >> 32) + (first & half);
  const std::uint64_t upper = (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
  return is_signed ? upper - (a >> 63) * b - (b >> 63) * a : upper;
}

/// A negative exponent gives the true power, rounded towards zero; 0 for a base of 0.
constexpr std::uint64_t integer_power(std::uint64_t base, std::uint64_t exponent, bool is_signed) {
  if (is_signed && exponent >> 63 != 0 && base != 1 && base != low_bits(64)) return 0;
  std::uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base *= base)
    if (exponent % 2 != 0) result *= base;
  return result;
}

/// For integers of `width` bits, held in a T of 32 or 64. Only that many bits of the result count.
template <class T>
constexpr T integer_binary(auto opcode, int width, T lhs, T rhs) {
  using Bits = std::make_unsigned_t<T>;
  constexpr bool is_signed = std::is_signed_v<T>;
  const auto a = static_cast<Bits>(lhs);
  const auto b = static_cast<Bits>(rhs);
  const auto long_a = static_cast<std::uint64_t>(lhs);
  const auto long_b = static_cast<std::uint64_t>(rhs);
  const bool by_minus_one = is_signed && b == ~Bits{0};
  const bool shifts_all_out = b >= static_cast<Bits>(width);
  switch (Opcode{opcode}) {
    case Opcode::add: return static_cast<T>(a + b);
    case Opcode::bit_and: return lhs & rhs;
    case Opcode::bit_or: return lhs | rhs;
    case Opcode::bit_xor: return lhs ^ rhs;
    case Opcode::divide:
      if (b == 0) return static_cast<T>(~Bits{0});
      return by_minus_one ? static_cast<T>(0 - a) : lhs / rhs;
    case Opcode::maximum: return lhs < rhs ? rhs : lhs;
    case Opcode::minimum: return lhs < rhs ? lhs : rhs;
    case Opcode::mulhi:
      return static_cast<T>(width == 64 ? upper_product(long_a, long_b, is_signed) : long_a * long_b >> width);
    case Opcode::multiply: return static_cast<T>(a * b);
    case Opcode::power: return static_cast<T>(integer_power(long_a, long_b, is_signed));
    case Opcode::remainder:
      if (b == 0) return lhs;
      return by_minus_one ? 0 : lhs % rhs;
    case Opcode::shift_left: return shifts_all_out ? 0 : static_cast<T>(a << b);
    case Opcode::shift_right_arithmetic: return static_cast<T>(sign_extended(a, width) >> (shifts_all_out ? 63 : b));
    case Opcode::shift_right_logical: return shifts_all_out ? 0 : static_cast<T>((a & low_bits(width)) >> b);
    default: return static_cast<T>(a - b);
  }
}

/// For float and double. A NaN wins an extreme, and 0 is above -0.
template <class T>
constexpr T float_binary(auto opcode, T a, T b) {
  constexpr bool is_float = sizeof(T) == 4;
  switch (Opcode{opcode}) {
    case Opcode::add: return a + b;
    case Opcode::atan2:
      if constexpr (is_float) return __builtin_atan2f(a, b);
      return static_cast<T>(__builtin_atan2(a, b));
    case Opcode::divide: return quotient(a, b);
    case Opcode::maximum:
    case Opcode::minimum:
      if (a != a || b != b) return a != a ? a : b;
      return (a == b ? has_sign_bit(a) : a < b) == (opcode == Opcode::maximum) ? b : a;
    case Opcode::multiply: return a * b;
    case Opcode::power:
      if constexpr (is_float) return __builtin_powf(a, b);
      return static_cast<T>(__builtin_pow(a, b));
    case Opcode::remainder: return truncated_remainder(a, b);
    default: return a - b;
  }
}

/// For any T that C++ has.
template <Opcode opcode, class T>
constexpr T binary_of(T a, T b) {
  constexpr std::integral_constant<Opcode, opcode> known;
  if constexpr (std::is_floating_point_v<T>) {
    return float_binary(known, a, b);
  } else {
    using Wide = std::conditional_t<std::is_signed_v<T>, decltype(a + 0), decltype(a + 0U)>;
    return static_cast<T>(integer_binary<Wide>(known, 8 * sizeof(T), a, b));
  }
}

template <class T>
constexpr bool holds(Direction direction, T a, T b) {
  switch (direction) {
    case Direction::eq: return a == b;
    case Direction::ne: return a != b;
    case Direction::lt: return a < b;
    case Direction::le: return a <= b;
    case Direction::gt: return a > b;
    default: return a >= b;
  }
}

}  // namespace xshape::detail::reference
