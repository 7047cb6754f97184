// Tracks position and velocity in three dimensions from noisy positions. The compiled filter updates its state in
// place.
#include "kalman.hpp"

#include <tuple>

#include "samples.hpp"

namespace xs = xshape;
using namespace xshape::types;

using State = Shape<f64, 6>;
using Square = Shape<f64, 6, 6>;
using Measured = Shape<f64, 3>;
using Model = Tuple<Square, Square, Shape<f64, 3, 6>, Shape<f64, 3, 3>>;
static_assert(kalman_step(State{}, Square{}, Measured{}, Model{}) == Tuple<State, Square>{});

int main() {
  auto motion = xs::eye<f64, 6>();
  motion.slice<0, 0, 3>().slice<1, 3, 6>() = 0.1 * xs::eye<f64, 3>();
  const std::tuple model(motion, 0.01 * xs::eye<f64, 6>(), xs::eye<f64, 3, 6>(), 0.25 * xs::eye<f64, 3>());
  const xs::Executable step = xs::compile(xs::trace(kalman_step, State{}, Square{}, Measured{}, Model{})).value();

  Tensor<f64, 6> x;
  auto p = xs::eye<f64, 6>();
  auto at_once = std::tuple(x, p);
  for (int t = 1; t <= 50; ++t) {
    const auto z = 0.1 * t * Tensor<f64, 3>::from({1, -2, 0.5}) + made_up(Tensor<f64, 3>(), t, 0.3);
    step.run(xs::inputs(x, p, z, model), xs::outputs(x, p)).value();
    at_once = kalman_step(std::get<0>(at_once), std::get<1>(at_once), z, model);
  }

  show("state", x);
  show("variance", xs::einsum<"ii->i">(p));
  return xs::all_close(std::tie(x, p), at_once) ? 0 : 1;
}
