// Traces a C++ function, runs it here, and writes it as HLO text for XLA.
#include <iostream>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr auto layer = [](const auto& x, const auto& w, const auto& b) { return xs::relu(xs::dot(x, w) + b); };

int main() {
  const auto x = Tensor<f32, 2, 3>::from({1, 2, 3, 4, 5, 6});
  const auto w = Tensor<f32, 3, 2>::from({1, 0, 0, -1, 1, 1});
  const auto b = Tensor<f32, 2>::from({0.5, -2});

  const xs::Computation traced = xs::trace(layer, x, w, b).value();
  std::cout << xs::to_hlo(traced).value();

  Tensor<f32, 2, 2> y;
  xs::compile(traced).value().run(xs::inputs(x, w, b), xs::outputs(y)).value();
  std::cout << y << '\n';
}
