// Tracks a turning vehicle from its range and bearing. The filter takes its Jacobians from the two models, and
// allocates nothing.
#include <xshape/xshape.hpp>

#include "samples.hpp"

namespace xs = xshape;
using namespace xshape::types;

/// The state is x, y, heading, speed and rate of turn.
constexpr auto moved = [](const auto& s) {
  constexpr double dt = 0.1;
  return xs::stack(s[0] + dt * s[3] * xs::cos(s[2]), s[1] + dt * s[3] * xs::sin(s[2]), s[2] + dt * s[4], s[3], s[4]);
};
constexpr auto seen = [](const auto& s) { return xs::stack(xs::norm(xs::block<0, 2>(s)), xs::atan2(s[1], s[0])); };
static_assert(xs::jacobian(seen)(Shape<f64, 5>{}) == Shape<f64, 2, 5>{});

int main() {
  constexpr auto transposed = xs::transpose<1, 0>;
  const auto noise = Tensor<f64, 2>::from({0.1, 0.01});
  auto truth = Tensor<f64, 5>::from({20, 0, 1.5, 2, 0.2});
  auto state = Tensor<f64, 5>::from({19, 1, 1.2, 1, 0});
  auto doubt = xs::eye<f64, 5>();
  for (s64 t = 1; t <= 100; ++t) {
    truth = moved(truth);
    const auto measured = seen(truth) + noise * made_up(noise, t * t);

    const auto f = xs::jacobian(moved)(state);
    state = moved(state);
    doubt = xs::dot(xs::dot(f, doubt), transposed(f)) + 1e-6 * xs::eye<f64, 5>();

    const auto h = xs::jacobian(seen)(state);
    const auto cross = xs::dot(h, doubt);
    const auto gain = transposed(xs::solve(xs::dot(cross, transposed(h)) + xs::diag(noise * noise), cross));
    state += xs::dot(gain, measured - seen(state));
    doubt -= xs::dot(gain, cross);
  }
  show("truth", truth);
  show("state", state);
  return xs::max(xs::abs(state - truth))() < 0.1 ? 0 : 1;
}
