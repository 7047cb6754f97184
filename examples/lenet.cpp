// LeNet-5, written once: checked by the compiler, run on tensors, and traced and compiled.
#include <tuple>
#include <xshape/xshape.hpp>

#include "samples.hpp"

namespace xs = xshape;
using namespace xshape::types;

constexpr auto lenet = [](const auto& images, const auto& weights) {
  const auto& [k1, b1, k2, b2, w3, b3, w4, b4, w5, b5] = weights;
  const auto x1 = xs::max_pool2d(xs::relu(xs::conv2d<xs::same>(images, k1) + b1));
  const auto x2 = xs::max_pool2d(xs::relu(xs::conv2d(x1, k2) + b2));
  const auto x3 = xs::relu(xs::matmul(xs::flatten<1>(x2), w3) + b3);
  const auto x4 = xs::relu(xs::matmul(x3, w4) + b4);
  return xs::softmax(xs::matmul(x4, w5) + b5);
};

using Images = Shape<f32, 2, 28, 28, 1>;
using Weights =
    Tuple<Shape<f32, 5, 5, 1, 6>, Shape<f32, 6>, Shape<f32, 5, 5, 6, 16>, Shape<f32, 16>, Shape<f32, 400, 120>,
          Shape<f32, 120>, Shape<f32, 120, 84>, Shape<f32, 84>, Shape<f32, 84, 10>, Shape<f32, 10>>;
static_assert(lenet(Images{}, Weights{}) == Shape<f32, 2, 10>{});

int main() {
  const auto images = made_up(xs::tensor_t<Images>(), 36);
  xs::tensor_t<Weights> weights;
  int seed = 0;
  std::apply([&](auto&... each) { ((each = made_up(each, ++seed, 0.2)), ...); }, weights);

  const auto at_once = lenet(images, weights);

  const xs::Executable compiled = xs::compile(xs::trace(lenet, Images{}, Weights{})).value();
  Tensor<f32, 2, 10> chances;
  compiled.run(xs::inputs(images, weights), xs::outputs(chances)).value();

  show("image 0", chances[0]);
  show("image 1", chances[1]);
  return xs::all_close(chances, at_once) ? 0 : 1;
}
