// The gradient of a logistic regression on tensors, beside a run of the same gradient from xs::compile(...).
#include <cstdio>
#include <xshape/xshape.hpp>

#include "timing.hpp"

namespace xs = xshape;
using namespace xshape::types;

namespace {

constexpr auto loss = [](const auto& w, const auto& x, const auto& y) {
  const auto chance = xs::sigmoid(xs::dot(x, w));
  return -xs::mean(y * xs::log(chance) + (1 - y) * xs::log(1 - chance));
};

void race(const char* name, const auto& x, const auto& y) {
  Tensor<f32, 8> w, slope;
  const xs::Executable step = xs::compile(xs::trace(xs::grad(loss), w, x, y)).value();
  const auto seconds = benchmarks::best_seconds(
      {benchmarks::repeated([&] { slope = xs::grad(loss)(w, x, y); }),
       benchmarks::repeated([&] { step.run(xs::inputs(w, x, y), xs::outputs(slope)).value(); })},
      0.5);
  std::printf("%-16s at once %6.1f us, compiled %6.1f us\n", name, 1e6 * seconds[0], 1e6 * seconds[1]);
}

}  // namespace

int main() {
  race("32 rows, static", Tensor<f32, 32, 8>{}, Tensor<f32, 32>{});
  race("32 rows, dyn", Tensor<f32, dyn, 8>(32), Tensor<f32, dyn>(32));
  race("10,000 rows", Tensor<f32, dyn, 8>(10'000), Tensor<f32, dyn>(10'000));
}
