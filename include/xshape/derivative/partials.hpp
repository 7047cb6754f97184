// The derivative of each elementwise op. Graphs and small tensors share them.
#pragma once

#include "xshape/shapes.hpp"

namespace xshape::detail::derivative {

/// Whether the tangent of its result is the same op on the tangents of its floating operands.
constexpr bool is_linear(Opcode opcode) {
  using enum Opcode;
  for (const Opcode each : {broadcast, complex, concatenate, convert, dynamic_slice, dynamic_update_slice, fft, gather,
                            imag, pad, real, reduce_precision, reshape, reverse, select, slice, transpose})
    if (opcode == each) return true;
  return false;
}

/// Whether its result moves with its floating operands, and is not just those, selected or converted.
constexpr bool has_partials(Opcode opcode) {
  using enum Opcode;
  for (const Opcode other : {ceil, floor, round_nearest_afz, round_nearest_even, sign, is_finite, real, imag, complex})
    if (opcode == other) return false;
  return opcode == clamp || (info(opcode).family <= Family::binary && (info(opcode).operand_kinds & float_kind) != 0);
}

constexpr auto scaled_by(const auto& slope) {
  return [slope](const auto& tangent) { return tangent * slope; };
}

constexpr auto only_where(const auto& holds) {
  return [holds](const auto& tangent) { return xshape::select(holds, tangent, 0); };
}

/// 1 or 0, in the type of `model`.
constexpr auto as_number(const auto& holds, const auto& model) {
  return rules::conversion<rules::same_type>(model)(holds);
}

// The next two would overflow or underflow in a^2 + b^2, so they divide by the larger first.

constexpr auto larger_size(const auto& a, const auto& b) {
  return rules::conversion<rules::same_type>(a)(xshape::maximum(xshape::abs(a), xshape::abs(b)));
}

/// 1 / sqrt(a^2 + b^2)
constexpr auto inverse_length(const auto& a, const auto& b) {
  const auto scale = larger_size(a, b);
  return xshape::rsqrt((a / scale) * (a / scale) + (b / scale) * (b / scale)) / scale;
}

/// x / (a^2 + b^2)
constexpr auto over_squared_length(const auto& x, const auto& a, const auto& b) {
  const auto scale = larger_size(a, b);
  return x / scale / ((a / scale) * (a / scale) + (b / scale) * (b / scale)) / scale;
}

// At a kink, the slope is the mean of those on its two sides. So the kinks in a smooth function cancel.

/// Of y = op(x).
template <Opcode op>
constexpr auto slope(const auto& y, const auto& x) {
  using enum Opcode;
  constexpr double log_of_2 = 0.6931471805599453, two_over_root_of_pi = 1.1283791670955126;
  // clang-format off
  if constexpr (op == abs) return xshape::sign(x);
  else if constexpr (op == acos) return -xshape::rsqrt((1 - x) * (1 + x));
  else if constexpr (op == acosh) return xshape::rsqrt(x - 1) * xshape::rsqrt(x + 1);
  else if constexpr (op == asin) return xshape::rsqrt((1 - x) * (1 + x));
  else if constexpr (op == asinh) return inverse_length(xshape::ones_like(x), x);
  else if constexpr (op == atan) return 1 / (1 + x * x);
  else if constexpr (op == atanh) return 1 / ((1 - x) * (1 + x));
  else if constexpr (op == cbrt) return 1 / (3 * (y * y));
  else if constexpr (op == cosh) return xshape::sinh(x);
  else if constexpr (op == cosine) return -xshape::sine(x);
  else if constexpr (op == erf) return two_over_root_of_pi * xshape::exponential(-(x * x));
  else if constexpr (op == exp2) return log_of_2 * y;
  else if constexpr (op == exponential) return y;
  else if constexpr (op == exponential_minus_one) return xshape::exponential(x);
  else if constexpr (op == log) return 1 / x;
  else if constexpr (op == log2) return 1 / (log_of_2 * x);
  else if constexpr (op == log_plus_one) return 1 / (1 + x);
  else if constexpr (op == logistic) return y * (1 - y);
  else if constexpr (op == rsqrt) return -0.5 * (y / x);
  else if constexpr (op == sine) return xshape::cosine(x);
  else if constexpr (op == sinh) return xshape::cosh(x);
  else if constexpr (op == sqrt) return 0.5 / y;
  else if constexpr (op == tan) return 1 + y * y;
  else if constexpr (op == tanh) return (1 - y) * (1 + y);
  // clang-format on
}

// Each `partial` gives the linear function from a tangent of operand i to that of y.

template <Opcode op, int>
constexpr auto partial([[maybe_unused]] const auto& y, [[maybe_unused]] const auto& x) {
  if constexpr (op == Opcode::negate) {
    return xshape::negate;
  } else {
    return scaled_by(slope<op>(y, x));
  }
}

/// The share of `own` in y, which is its maximum or its minimum with `other`.
constexpr auto share(const auto& y, const auto& own, const auto& other) {
  return xshape::select(xshape::eq(own, other), 0.5, as_number(xshape::eq(own, y), y));
}

template <Opcode op, int i>
constexpr auto partial([[maybe_unused]] const auto& y, [[maybe_unused]] const auto& a, [[maybe_unused]] const auto& b) {
  using enum Opcode;
  // clang-format off
  if constexpr (op == subtract && i == 1) return xshape::negate;
  else if constexpr (op == add || op == subtract || (op == remainder && i == 0)) return rules::Itself{};
  else if constexpr (op == remainder) return scaled_by(-xshape::sign(a / b) * xshape::floor(xshape::abs(a / b)));
  else if constexpr (op == multiply) return scaled_by(nth<1 - i>(a, b));
  else if constexpr (op == divide && i == 0) return scaled_by(1 / b);
  else if constexpr (op == divide) return scaled_by(-y / b);
  else if constexpr (op == atan2) return scaled_by(over_squared_length(nth<i>(b, -a), a, b));
  else if constexpr (op == power && i == 0) return scaled_by(b * xshape::power(a, b - as_number(xshape::ne(a, 0) | xshape::ne(b, 0), b)));
  else if constexpr (op == power) return scaled_by(y * xshape::log(a + as_number(xshape::eq(a, 0), a)));
  else if constexpr (op == maximum || op == minimum) return scaled_by(share(y, nth<i>(a, b), nth<1 - i>(a, b)));
  // clang-format on
}

/// As for minimum(maximum(low, x), high).
template <Opcode op, int i>
  requires(op == Opcode::clamp)
constexpr auto partial(const auto& y, const auto& low, const auto& x, const auto& high) {
  const auto raised = xshape::maximum(low, x);
  // clang-format off
  if constexpr (i == 2) return scaled_by(share(y, high, raised));
  else return scaled_by(share(raised, nth<i>(low, x), nth<1 - i>(low, x)) * share(y, raised, high));
  // clang-format on
}

/// Unlike that of maximum(x, 0), it is 0 at 0.
constexpr auto relu_partial(const auto& y) { return only_where(y > 0); }

/// The tangent of y, which is the largest or the least of some of x. `total` adds those up, and `spread_y` is y in
/// their places. Ties share it evenly. Where none holds it, it is the initial value, or a NaN.
constexpr auto extreme_partial(const auto& y, const auto& x, const auto& spread_y, const auto& total) {
  const auto holds = as_number(xshape::eq(x, spread_y), x);
  const auto count = xshape::select(xshape::eq(y, y), xshape::maximum(total(holds), 1), y);
  return [=](const auto& tangent) { return total(tangent * holds) / count; };
}

}  // namespace xshape::detail::derivative
