// Complex numbers without <complex>: arithmetic of our own, and the C library's transcendental functions.
#pragma once

#include "xshape/infer/opcode.hpp"
#include "xshape/literal/number.hpp"
#include "xshape/reference/real_math.hpp"

namespace xshape::detail::reference {

struct Cartesian {
  static constexpr Cartesian of(const Number& value) { return {value.as_double(), value.imag}; }
  constexpr Number number() const { return Number::of_complex(real, imag); }

  friend constexpr bool operator==(Cartesian, Cartesian) = default;
  friend constexpr Cartesian operator-(Cartesian z) { return {-z.real, -z.imag}; }
  friend constexpr Cartesian operator+(Cartesian a, Cartesian b) { return {a.real + b.real, a.imag + b.imag}; }
  friend constexpr Cartesian operator-(Cartesian a, Cartesian b) { return {a.real - b.real, a.imag - b.imag}; }
  friend constexpr Cartesian operator*(Cartesian z, double factor) { return {z.real * factor, z.imag * factor}; }
  friend constexpr Cartesian operator*(Cartesian a, Cartesian b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }

  double real = 0;
  double imag = 0;
};

constexpr Cartesian conjugate(Cartesian z) { return {z.real, -z.imag}; }
constexpr bool is_finite(Cartesian z) { return is_finite(z.real) && is_finite(z.imag); }
constexpr bool is_infinite(Cartesian z) { return magnitude(z.real) == infinity || magnitude(z.imag) == infinity; }

/// Where an infinite number points: each infinite part becomes 1 and each other part 0, with its sign.
constexpr Cartesian direction_of(Cartesian z) {
  const auto unit = [](double part) { return with_sign_of(magnitude(part) == infinity ? 1 : 0, part); };
  return {unit(z.real), unit(z.imag)};
}

/// Smith's method, which squares nothing and so overflows only if the quotient does. Zeros and infinities are as in C.
constexpr Cartesian quotient(Cartesian a, Cartesian b) {
  if (b == Cartesian{}) return {quotient(a.real, b.real), quotient(a.imag, b.real)};
  const bool real_is_larger = magnitude(b.real) >= magnitude(b.imag);
  const double ratio = real_is_larger ? b.imag / b.real : b.real / b.imag;
  const double scale = real_is_larger ? b.real + b.imag * ratio : b.imag + b.real * ratio;
  const Cartesian scaled = real_is_larger ? Cartesian{a.real + a.imag * ratio, a.imag - a.real * ratio}
                                          : Cartesian{a.real * ratio + a.imag, a.imag * ratio - a.real};
  const Cartesian result{scaled.real / scale, scaled.imag / scale};
  if (!is_nan(result.real) || !is_nan(result.imag)) return result;
  if (is_infinite(a) && is_finite(b)) return direction_of(a) * conjugate(b) * infinity;
  if (is_finite(a) && is_infinite(b)) return a * conjugate(direction_of(b)) * 0.0;
  return result;
}

constexpr double magnitude(Cartesian z) {
  if (!__builtin_is_constant_evaluated()) return __builtin_hypot(z.real, z.imag);
  return square_root(z.real * z.real + z.imag * z.imag);
}

/// The ops that the C library has under the same name.
inline Cartesian c_function(Opcode opcode, Cartesian z) {
  __extension__ using Native = __complex__ double;
  const auto back = [](Native value) { return Cartesian{__real__ value, __imag__ value}; };
  Native x{};
  __real__ x = z.real;
  __imag__ x = z.imag;
  switch (opcode) {
    case Opcode::acos: return back(__builtin_cacos(x));
    case Opcode::acosh: return back(__builtin_cacosh(x));
    case Opcode::asin: return back(__builtin_casin(x));
    case Opcode::asinh: return back(__builtin_casinh(x));
    case Opcode::atan: return back(__builtin_catan(x));
    case Opcode::atanh: return back(__builtin_catanh(x));
    case Opcode::cosh: return back(__builtin_ccosh(x));
    case Opcode::cosine: return back(__builtin_ccos(x));
    case Opcode::exponential: return back(__builtin_cexp(x));
    case Opcode::log: return back(__builtin_clog(x));
    case Opcode::sine: return back(__builtin_csin(x));
    case Opcode::sinh: return back(__builtin_csinh(x));
    case Opcode::sqrt: return back(__builtin_csqrt(x));
    case Opcode::tan: return back(__builtin_ctan(x));
    default: return back(__builtin_ctanh(x));
  }
}

/// Near 0, the real part is expm1(x) cos(y) - 2 sin(y / 2)^2, which loses no digits to the 1.
inline Cartesian exponential_minus_one(Cartesian z) {
  if (!(magnitude(z.real) < 1)) return c_function(Opcode::exponential, z) - Cartesian{1};
  const double half_sine = __builtin_sin(z.imag / 2);
  return {__builtin_expm1(z.real) * __builtin_cos(z.imag) - 2 * half_sine * half_sine,
          __builtin_exp(z.real) * __builtin_sin(z.imag)};
}

/// Near 0, |1 + z|^2 - 1 is x (2 + x) + y^2.
inline Cartesian log_plus_one(Cartesian z) {
  if (!(magnitude(z) < 0.5)) return c_function(Opcode::log, {z.real + 1, z.imag});
  return {__builtin_log1p(__builtin_fma(z.imag, z.imag, z.real * (2 + z.real))) / 2,
          __builtin_atan2(z.imag, 1 + z.real)};
}

inline Cartesian polar(double radius, double angle) {
  return {radius * __builtin_cos(angle), angle == 0 ? angle : radius * __builtin_sin(angle)};
}

/// The principal value. Anything to the power 0 is 1, and 1 to any power too.
inline Cartesian power(Cartesian base, Cartesian exponent) {
  if (exponent == Cartesian{} || base == Cartesian{1}) return {1};
  if (base == Cartesian{} && exponent.real > 0) return {};
  if (exponent.imag != 0) return c_function(Opcode::exponential, exponent * c_function(Opcode::log, base));
  return polar(__builtin_pow(magnitude(base), exponent.real), exponent.real * __builtin_atan2(base.imag, base.real));
}

/// -i log((x + iy) / sqrt(x^2 + y^2)).
inline Cartesian arc_tangent(Cartesian y, Cartesian x) {
  const Cartesian radius = c_function(Opcode::sqrt, x * x + y * y);
  const Cartesian logarithm = c_function(Opcode::log, quotient(x + Cartesian{-y.imag, y.real}, radius));
  return {logarithm.imag, -logarithm.real};
}

inline Cartesian transcendental(Opcode opcode, Cartesian z) {
  constexpr double ln2 = 0.693147180559945309417;
  switch (opcode) {
    case Opcode::exp2: return polar(__builtin_exp2(z.real), z.imag * ln2);
    case Opcode::log2: return c_function(Opcode::log, z) * (1 / ln2);
    case Opcode::exponential_minus_one: return exponential_minus_one(z);
    case Opcode::log_plus_one: return log_plus_one(z);
    case Opcode::logistic: return quotient(Cartesian{1}, Cartesian{1} + c_function(Opcode::exponential, -z));
    case Opcode::rsqrt: return quotient(Cartesian{1}, c_function(Opcode::sqrt, z));
    default: return c_function(opcode, z);
  }
}

}  // namespace xshape::detail::reference
