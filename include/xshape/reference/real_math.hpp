// The exact functions of doubles, which work in constant evaluation too.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/literal/narrow_float.hpp"

namespace xshape::detail::reference {

inline constexpr double infinity = __builtin_inf();
inline constexpr double not_a_number = __builtin_nan("");

constexpr bool is_nan(double x) { return x != x; }
constexpr bool has_sign_bit(double x) { return bits_of(x) >> 63 != 0; }
constexpr double magnitude(double x) { return double_from(bits_of(x) & low_bits(63)); }
constexpr bool is_finite(double x) { return magnitude(x) < infinity; }

constexpr double with_sign_of(double x, double sign) {
  return double_from(bits_of(magnitude(x)) | (bits_of(sign) & ~low_bits(63)));
}

/// Rises with -NaN < -infinity < -0 < 0 < infinity < NaN.
constexpr std::int64_t total_order_key(double x) {
  return static_cast<std::int64_t>(has_sign_bit(x) ? bits_of(x) ^ low_bits(63) : bits_of(x));
}

/// Rounds towards zero, or one further if `goes_outwards(the fraction, whether the whole part is odd)`.
template <class GoesOutwards>
constexpr double rounded(double x, GoesOutwards goes_outwards) {
  if (!(magnitude(x) < 0x1p52)) return x;
  const auto whole = static_cast<std::int64_t>(magnitude(x));
  const bool outwards = goes_outwards(magnitude(x) - static_cast<double>(whole), whole % 2 != 0);
  return with_sign_of(static_cast<double>(whole + (outwards ? 1 : 0)), x);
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

/// IEEE 754 division. Constant evaluation refuses a zero divisor.
constexpr double quotient(double x, double y) {
  if (!__builtin_is_constant_evaluated() || y != 0) return x / y;
  if (x == 0 || is_nan(x)) return not_a_number;
  return has_sign_bit(x) == has_sign_bit(y) ? infinity : -infinity;
}

}  // namespace xshape::detail::reference
