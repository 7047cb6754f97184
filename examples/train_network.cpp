// Trains a small convolutional network to tell upright stripes from level ones.
#include <cstdio>
#include <tuple>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

template <template <class, xs::Dim...> class Array>
struct Weights {
  Array<f32, 3, 3, 1, 4> kernel;
  Array<f32, 4> bias;
  Array<f32, 64, 2> dense;
};

using Images = Shape<f32, 32, 8, 8, 1>;
using Labels = Shape<s32, 32>;

constexpr auto loss = [](const auto& weights, const auto& images, const auto& labels) {
  const auto features = xs::max_pool2d(xs::relu(xs::conv2d<xs::same>(images, weights.kernel) + weights.bias));
  const auto guesses = xs::log_softmax(xs::matmul(xs::flatten<1>(features), weights.dense));
  return -xs::mean(xs::sum<1>(guesses * xs::one_hot<2>(labels)));
};
static_assert(xs::grad(loss)(Weights<Shape>{}, Images{}, Labels{}) == Weights<Shape>{});

/// Makes a batch of noisy stripes, and takes a step downhill.
constexpr auto train = [](const auto& weights, const auto& key) {
  const auto noise = xs::random::normal<f32, 32, 8, 8, 1>(key);
  const auto upright = xs::iota_like<0>(noise) & 1;
  const auto stripes = xs::select(xs::eq(upright, 1), xs::iota_like<2>(noise), xs::iota_like<1>(noise)) & 1;
  const auto [value, slopes] =
      xs::value_and_grad(loss)(weights, xs::convert<f32>(stripes) + 0.5 * noise, xs::max<1, 2, 3>(upright));
  return xs::tuple(xs::tree_map([](const auto& w, const auto& slope) { return w - 0.1 * slope; }, weights, slopes),
                   value);
};

int main() {
  const auto keys = xs::random::split<102>(xs::random::key(0));
  Weights<Tensor> weights;
  weights.kernel = 0.3 * xs::random::normal<f32, 3, 3, 1, 4>(keys[100]);
  weights.dense = 0.1 * xs::random::normal<f32, 64, 2>(keys[101]);

  const auto step = xs::compile(train, weights, keys[0]).value();
  Tensor<f32> value;
  for (int i = 0; i < 100; ++i) {
    xs::compute_into(std::tie(weights, value), step, weights, keys[i]);
    if (i % 20 == 0) std::printf("step %d: loss %.2f\n", i, static_cast<double>(value()));
  }
}
