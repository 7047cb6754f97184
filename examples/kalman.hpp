// One step of a Kalman filter: predict, then correct with the measurement z. Gives the new state and covariance.
#pragma once

#include <xshape/xshape.hpp>

inline constexpr auto kalman_step = [](const auto& x, const auto& p, const auto& z, const auto& model) {
  namespace xs = xshape;
  constexpr auto transposed = xs::transpose<1, 0>;
  const auto& [f, q, h, r] = model;
  const auto guess = xs::dot(f, x);
  const auto doubt = xs::dot(xs::dot(f, p), transposed(f)) + q;
  const auto seen = xs::dot(h, doubt);
  const auto gain = transposed(xs::solve(xs::dot(seen, transposed(h)) + r, seen, xs::positive_definite));
  return xs::tuple(guess + xs::dot(gain, z - xs::dot(h, guess)), doubt - xs::dot(gain, seen));
};
