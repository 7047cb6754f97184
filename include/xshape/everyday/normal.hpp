// The tail of the standard normal distribution, and its inverse. HLO has only erf, from which 1 - erf loses the tail.
#pragma once

#include <cstddef>

#include "xshape/everyday/common.hpp"

namespace xshape::detail::rules {

/// The highest power comes first.
template <const auto& coefficients, std::size_t count = sizeof coefficients / sizeof(double)>
constexpr auto polynomial(const auto& x) {
  if constexpr (count == 2) {
    return x * coefficients[0] + coefficients[1];
  } else {
    return polynomial<coefficients, count - 1>(x) * x + coefficients[count - 1];
  }
}

constexpr bool is_double(const auto& x) {
  return from_ranks([](Shapes in) { return in[0].element_type() == ElementType::f64; }, x);
}

// Interpolants, at Chebyshev's points, of (4 + a) times the scaled tail, in 8 / (4 + a) - 1. They reach as far as a
// float or a double can hold the tail, and are within 2e-8 and 4e-17 of it.
// clang-format off
inline constexpr double float_tail[] = {
    0.00012555838560225608, 0.000188996519420264, -0.0015668816877809047, -0.003520972823986374, 0.007525402418208545,
    0.06040618551429179, 0.18652330675776782, 0.38713668307040544, 0.6078965941450818, 0.755285138596193};
inline constexpr double double_tail[] = {
    -9.65342542022849e-10, -7.269545479026987e-11, 1.3924023993501706e-08, -1.457859334703645e-08,
    -7.63808205349045e-08, 1.5426320536771073e-07, 2.6368248576407624e-07, -1.0198048518135172e-06,
    -6.25132104047868e-07, 5.918892731763236e-06, 7.150055959216099e-07, -3.5144181157760973e-05,
    -1.9078665316613576e-06, 0.0002310948183193762, 0.00013334425401904912, -0.0016308184418903596,
    -0.0034796923622425332, 0.007540188965593059, 0.06039657489069947, 0.18652185795969417, 0.38713740074221886,
    0.6078966419718917, 0.7552851304157515};

// From M. Giles, "Approximating the erfinv function" (2010): erfinv(u) / u near the centre, and in the tails.
inline constexpr double central_erfinv[] = {
    2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06, 0.00021858087, -0.00125372503, -0.00417768164,
    0.246640727, 1.50140941};
inline constexpr double outer_erfinv[] = {
    -0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773, -0.0076224613, 0.00943887047,
    1.00167406, 2.83297682};
// clang-format on

/// For a >= 0: the chance of exceeding it, times exp(a^2 / 2).
template <class A>
constexpr auto scaled_tail(const A& a) {
  const auto reciprocal = computed_once(1 / (4 + a));
  const auto x = 8 * reciprocal - 1;
  if constexpr (!static_operand<A>) {
    return reciprocal * (is_double(a) ? polynomial<double_tail>(x) : polynomial<float_tail>(x));
  } else if constexpr (form_t<A>::element_type() == ElementType::f64) {
    return reciprocal * polynomial<double_tail>(x);
  } else {
    return reciprocal * polynomial<float_tail>(x);
  }
}

/// For a formula that then chooses by `x < 0`. With `abs`, it would have the slope 0 at 0.
constexpr auto without_sign(const auto& x) { return xshape::select(x < 0, -x, x); }

/// The chance of being below x.
constexpr auto normal_cdf(const auto& x) {
  const auto tail = computed_once(xshape::exponential(-0.5 * x * x) * scaled_tail(without_sign(x)));
  return xshape::select(x < 0, tail, 1 - tail);
}

/// The x with the chance (1 + u) / 2 of being below it. For f64, Newton's method on the tail's logarithm refines it.
constexpr auto normal_quantile(const auto& u) {
  const auto size = without_sign(u);
  const auto w = -xshape::log_plus_one(-u * u);
  const auto root = xshape::sqrt(xshape::maximum(w, 1));  // whose slope must be finite even where it is not chosen
  auto a = 1.4142135623730951 * size *
           xshape::select(w < 5, polynomial<central_erfinv>(w - 2.5), polynomial<outer_erfinv>(root - 3));
  for (int round = 0; round < (is_double(u) ? 4 : 0); ++round) {
    const auto scaled = scaled_tail(a);
    a = a + 2.5066282746310002 * scaled * (xshape::log(2 * scaled / (1 - size)) - 0.5 * a * a);
  }
  return xshape::select(u < 0, -a, a);
}

}  // namespace xshape::detail::rules
