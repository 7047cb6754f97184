// Runs the controller that controller.py exports, on a pendulum that is simulated here.
#include <charconv>
#include <cmath>

#include "board.hpp"
#include "controller.hpp"

namespace xs = xshape;
using xs::f32, xs::Tensor;

static void report(float angle) {
  char digits[12]{};
  std::to_chars(digits, std::end(digits) - 1, static_cast<int>(1000 * angle));
  board_print(digits);
  board_print(" mrad\n");
}

void board_run() {
  constexpr float tick = 0.01F, load = 2;
  float angle = 0.5F, rate = 0;

  Tensor<f32, 3> estimate;
  Tensor<f32, 3, 3> covariance = xs::eye<f32, 3>();
  for (int i = 0; i < 200; ++i) {
    if (i % 25 == 0) report(angle);
    const Tensor<f32, 2> reading = {std::sin(angle), std::cos(angle)};
    Tensor<f32> torque;
    std::tie(covariance, estimate, torque) = controller::run(estimate, covariance, reading);

    angle += tick * rate;
    rate += tick * (9.8F * reading[0] + float{torque} + load);
  }
}
