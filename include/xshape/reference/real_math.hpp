// The exact functions of real numbers, which work in constant evaluation too. A float stays one, since a small
// processor has no instructions for doubles.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/literal/narrow_float.hpp"

namespace xshape::detail::reference {

inline constexpr double infinity = __builtin_inf();
inline constexpr double not_a_number = __builtin_nan("");

template <class T>
concept real_number = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <real_number T>
using SignedBits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

template <real_number T>
constexpr bool is_nan(T x) {
  return x != x;
}

template <real_number T>
constexpr bool has_sign_bit(T x) {
  return __builtin_bit_cast(SignedBits<T>, x) < 0;
}

template <real_number T>
constexpr T magnitude(T x) {
  if constexpr (sizeof(T) == 4) {
    return __builtin_fabsf(x);
  } else {
    return __builtin_fabs(x);
  }
}

template <real_number T>
constexpr bool is_finite(T x) {
  return magnitude(x) < static_cast<T>(infinity);
}

template <real_number T>
constexpr T with_sign_of(std::type_identity_t<T> x, T sign) {
  return has_sign_bit(sign) ? -magnitude(x) : magnitude(x);
}

/// Rises with -NaN < -infinity < -0 < 0 < infinity < NaN.
template <real_number T>
constexpr SignedBits<T> total_order_key(T x) {
  const auto bits = __builtin_bit_cast(SignedBits<T>, x);
  return bits < 0 ? bits ^ static_cast<SignedBits<T>>(low_bits(8 * sizeof(T) - 1)) : bits;
}

/// Rounds towards zero, or one further if `goes_outwards(the fraction, whether the whole part is odd)`.
template <real_number T, class GoesOutwards>
constexpr T rounded(T x, GoesOutwards goes_outwards) {
  constexpr T least_without_fraction = sizeof(T) == 4 ? 0x1p23F : 0x1p52F;
  if (!(magnitude(x) < least_without_fraction)) return x;
  const auto whole = static_cast<SignedBits<T>>(magnitude(x));
  const bool outwards = goes_outwards(magnitude(x) - static_cast<T>(whole), whole % 2 != 0);
  return with_sign_of(static_cast<T>(whole + (outwards ? 1 : 0)), x);
}

/// Correctly rounded.
constexpr double square_root(double x) {
  if (!__builtin_is_constant_evaluated()) return __builtin_sqrt(x);
  if (!(x > 0 && x < infinity)) return x < 0 ? not_a_number : x;
  double scale = 0x1p-53;
  for (; x < 1; x *= 4) scale /= 2;
  for (; x >= 4; x /= 4) scale *= 2;
  // Long division gives 54 bits of the root. It cannot be a tie, so the last one decides the rounding.
  auto rest = static_cast<std::uint64_t>(x * 0x1p53);
  std::uint64_t root = 0;
  for (std::uint64_t bit = std::uint64_t{1} << 53; bit != 0; bit /= 2, rest *= 2) {
    if (rest < 2 * root + bit) continue;
    rest -= 2 * root + bit;
    root += bit;
  }
  return static_cast<double>(root + root % 2) * scale;
}

constexpr float square_root(float x) {
  return __builtin_is_constant_evaluated() ? static_cast<float>(square_root(double{x})) : __builtin_sqrtf(x);
}

/// C's fmod.
constexpr double truncated_remainder(double x, double y) {
  if (!__builtin_is_constant_evaluated()) return __builtin_fmod(x, y);
  if (!is_finite(x) || !(magnitude(y) > 0)) return not_a_number;
  double rest = magnitude(x);
  if (rest < magnitude(y)) return x;
  double multiple = magnitude(y);
  while (multiple <= rest - multiple) multiple *= 2;
  for (; multiple >= magnitude(y); multiple /= 2)
    if (rest >= multiple) rest -= multiple;
  return with_sign_of(rest, x);
}

constexpr float truncated_remainder(float x, float y) {
  if (!__builtin_is_constant_evaluated()) return __builtin_fmodf(x, y);
  return static_cast<float>(truncated_remainder(double{x}, double{y}));
}

/// IEEE 754 division. Constant evaluation refuses a zero divisor.
template <real_number T>
constexpr T quotient(std::type_identity_t<T> x, T y) {
  if (!__builtin_is_constant_evaluated() || y != 0) return x / y;
  if (x == 0 || is_nan(x)) return static_cast<T>(not_a_number);
  return static_cast<T>(has_sign_bit(x) == has_sign_bit(y) ? infinity : -infinity);
}

}  // namespace xshape::detail::reference
