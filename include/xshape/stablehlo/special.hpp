// The functions of the chlo dialect that HLO has no op for, made of those that it has.
//
// Their derivatives are those of these formulas. So a branch that is not taken is given an argument where it is tame:
// an infinite slope there would turn the whole into a NaN.
#pragma once

#include <string_view>

#include "xshape/everyday/derivative.hpp"
#include "xshape/everyday/normal.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/reference/real_math.hpp"
#include "xshape/trace/on_values.hpp"

namespace xshape::detail::stablehlo {

/// V is BareValue. As a template, this costs nothing to a file that reads no StableHLO.
template <class V>
class SpecialFunctions {
 public:
  /// How many operands the function takes; 0 if there is none of that name.
  static int arity(std::string_view name) {
    for (const std::string_view known : {"zeta", "polygamma", "next_after"})
      if (name == known) return 2;
    for (const std::string_view known :
         {"square", "conj", "is_inf", "is_pos_inf", "is_neg_inf", "erfc", "erf_inv", "lgamma", "digamma", "bessel_i1e"})
      if (name == known) return 1;
    return 0;
  }

  /// But for `square` and `conj`, on floats. One operand is given twice.
  static V apply(std::string_view name, const V& a, const V& b, ElementType type) {
    if (name == "square") return is_complex(type) ? complex_square(xshape::real(a), xshape::imag(a)) : a * a;
    if (name == "conj") return is_complex(type) ? xshape::complex(xshape::real(a), -xshape::imag(a)) : a;
    if (name == "next_after") return next_after(a, b, type);
    if (name == "is_inf") return xshape::eq(xshape::abs(a), reference::infinity);
    if (name.starts_with("is_")) return xshape::eq(name == "is_pos_inf" ? a : -a, reference::infinity);
    // The first two are common in networks. The others lose digits to cancellation, so they take doubles.
    const ElementType wide = type != ElementType::f64 && name.starts_with("erf") ? ElementType::f32 : ElementType::f64;
    const V x = xshape::convert<>(a, wide), y = xshape::convert<>(b, wide);
    const auto wide_result = [&]() -> V {
      if (name == "erfc") return erfc(x);
      if (name == "erf_inv") return erf_inv(x);
      if (name == "lgamma") return lgamma(x);
      if (name == "digamma") return digamma(x);
      if (name == "zeta") return zeta(x, y);
      return name == "polygamma" ? polygamma(x, y) : bessel_i1e(x);
    };
    return xshape::convert<>(wide_result(), type);
  }

 private:
  static constexpr double pi = 3.141592653589793;
  static constexpr double log_of_pi = 1.1447298858494002;
  static constexpr double root_of_2 = 1.4142135623730951;
  static constexpr double nan = reference::not_a_number;
  static constexpr double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                         5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};  // B2, B4, ...
  static constexpr int shift = 9;  // from here on, the asymptotic series are exact

  static V where(const V& condition, const V& on_true, const V& on_false) {
    return xshape::select(condition, on_true, on_false);
  }
  static V where(const V& condition, double on_true, const V& on_false) {
    return xshape::select(condition, on_true, on_false);
  }

  /// The difference of two squares that overflow would be NaN.
  static V complex_square(const V& x, const V& y) {
    const V cancels = xshape::is_finite(x) & xshape::eq(xshape::abs(x), xshape::abs(y));
    const V is_too_large = cancels & ~xshape::is_finite(xshape::abs(x) + xshape::abs(y));
    return xshape::complex(where(is_too_large, 0.0, (x - y) * (x + y)), x * y * 2.0);
  }

  static V erfc(const V& x) {
    const V distant = xshape::clamp(0.0, x, 30.0);
    return where(x < 0.5, 1.0 - xshape::erf(x),
                 2.0 * xshape::exponential(-distant * distant) * rules::scaled_tail(distant * root_of_2));
  }

  /// Near 0 the quantile's error is small only beside 1, so Newton's method takes one step on erf itself.
  static V erf_inv(const V& y) {
    const V x = rules::normal_quantile(y) / root_of_2;
    const V refined = x - (xshape::erf(x) - y) * 0.886226925452758 * xshape::exponential(x * x);
    return where(xshape::eq(xshape::abs(y), 1.0), xshape::sign(y) * reference::infinity,
                 where(xshape::abs(y) < 0.5, refined, x));
  }

  /// The sum of `coefficient(k) / z^(2 k)` from k = 1.
  static V series(const V& z, double (*coefficient)(int k)) {
    const V inverse = 1.0 / (z * z);
    V sum = inverse * coefficient(8);
    for (int k = 7; k > 0; --k) sum = (sum + coefficient(k)) * inverse;
    return sum;
  }

  /// Pi times the distance of a negative number from the nearest whole one.
  static V angle(const V& x) { return where(x >= 0.0, 0.25, x - xshape::round_nearest_even(x)) * pi; }

  static V is_pole(const V& x) { return xshape::eq(xshape::floor(x), -xshape::abs(x)); }

  /// Exactly 0 for a finite x, with the derivatives of x.
  static V motion_of(const V& x) { return x - xshape::stop_gradient(x); }

  /// Stirling's series, after the recurrence has moved a small argument up. A negative one is reflected.
  static V lgamma(const V& x) {
    const V positive = where(x < 0.0, 1.0 - x, x);
    const V is_large = positive >= double{shift};
    const V first = where(is_large, 1.0, positive);
    V product = first;
    for (int i = 1; i < shift; ++i) product = product * (first + double(i));
    const V z = where(is_large, positive, positive + double{shift});
    const V terms = series(z, [](int k) { return bernoulli[k - 1] / (2 * k * (2 * k - 1)); });
    const V value = (z - 0.5) * (xshape::log(z) - 1.0) + (terms * z + 0.4189385332046727) -
                    where(is_large, 0.0, xshape::log(product));
    const V reflected = log_of_pi - xshape::log(xshape::abs(xshape::sine(angle(x)))) - value;
    return where(xshape::eq(xshape::abs(x), reference::infinity), reference::infinity,
                 where(xshape::eq(x, 1.0) | xshape::eq(x, 2.0), motion_of(value), where(x < 0.0, reflected, value)));
  }

  static V digamma(const V& x) {
    const V positive = where(x < 0.0, 1.0 - x, x);
    const V z = positive + double{shift};
    V value = xshape::log(z) - 0.5 / z - series(z, [](int k) { return bernoulli[k - 1] / (2 * k); });
    for (int i = 0; i < shift; ++i) value = value - 1.0 / (positive + double(i));
    return where(is_pole(x), nan, where(x < 0.0, value - pi / xshape::tan(angle(x)), value));
  }

  /// Hurwitz's. The terms of a negative q up to its fraction are the first ones of 1 less that fraction, but for signs.
  static V zeta(const V& s, const V& q) {
    const V is_negative = q < 0.0;
    const V fraction = q - xshape::floor(q);
    const V first = positive_zeta(s, where(is_negative, fraction, q));
    const V factor = xshape::stop_gradient(where(~is_negative, 0.0, xshape::power(-1.0, s)));
    const V nearer = positive_zeta(s, where(~is_negative, 1.0, 1.0 - fraction));
    const V further = positive_zeta(s, where(~is_negative, 1.0, 1.0 - q));
    return where(
        s < 1.0, nan,
        where(is_pole(q) | xshape::eq(s, 1.0), reference::infinity, (first + factor * nearer) - factor * further));
  }

  /// By the Euler-Maclaurin formula.
  static V positive_zeta(const V& s, const V& q) {
    V sum = xshape::power(q, -s);
    for (int i = 1; i < 2 * shift; ++i) sum = sum + xshape::power(q + double(i), -s);
    const V z = q + double{2 * shift};
    V tail = z / (s - 1.0) + 0.5;
    V factor = s / z * 0.5;
    for (int k = 1; k <= 8; ++k) {
      tail = tail + factor * bernoulli[k - 1];
      factor = factor * (s + (2.0 * k - 1)) * (s + 2.0 * k) / (z * z * ((2.0 * k + 1) * (2 * k + 2)));
    }
    return sum + tail * xshape::power(z, -s);
  }

  static V polygamma(const V& order, const V& x) {
    const V n = xshape::stop_gradient(order);  // which is whole
    const V sign = xshape::remainder(n, 2.0) * 2.0 - 1.0;
    const V is_first = xshape::eq(n, 0.0), s = where(is_first, 2.0, n + 1.0);
    const V higher = sign * xshape::exponential(lgamma(s)) * zeta(s, where(is_first, 1.0, x));
    return where(xshape::eq(xshape::floor(xshape::abs(n)), n), where(is_first, digamma(x), higher), n * nan);
  }

  /// The trapezoid rule on Poisson's integral, and far out the asymptotic series.
  static V bessel_i1e(const V& x) {
    constexpr int nodes = 32;
    const V size = xshape::abs(x);
    V inner = size * 0.0;
    for (int i = 1; i < nodes; ++i) {
      const double sine = __builtin_sin(pi * i / nodes);
      inner = inner + xshape::exponential(size * (__builtin_cos(pi * i / nodes) - 1)) * (sine * sine / nodes);
    }
    const V distant = where(size < 40.0, 40.0, size);
    V term = xshape::rsqrt(distant * (2 * pi));
    V outer = term;
    for (int k = 1; k <= 14; ++k) outer = outer + (term = term / distant * ((2.0 * k - 3) * (2 * k + 1) / (8 * k)));
    return where(size < 40.0, inner * x, outer * xshape::sign(x));
  }

  /// Floats of one sign rank as their bits do. The slope is that of `from`.
  static V next_after(const V& from, const V& to, ElementType type) {
    const ElementType words = element_type_named(format("s{}", bit_width(type)));
    const V bits = xshape::bitcast_convert<>(from, words);
    const V moved = where(xshape::eq(from < to, 0.0 < from), bits + 1, bits - 1);
    const V least = xshape::bitcast_convert<>(xshape::bitcast_convert<>(xshape::sign(to) * 0.0, words) + 1, type);
    const V next = where(xshape::eq(from, 0.0), least, xshape::bitcast_convert<>(moved, type));
    const V result = where((from < to) | (to < from), next, where(xshape::eq(from, from), to, from));
    return xshape::stop_gradient(result) - motion_of(where(~xshape::is_finite(from), 0.0, -from));
  }
};

}  // namespace xshape::detail::stablehlo
