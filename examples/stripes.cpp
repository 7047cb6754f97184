// A small convolutional network that tells horizontal stripes from vertical ones. The compiler checks every shape.
#include <iostream>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr auto network = [](const auto& images, const auto& filters, const auto& weights) {
  const auto edges = xs::max_pool2d(xs::relu(xs::conv2d(images, filters)));
  return xs::softmax(xs::dot(xs::mean<1, 2>(edges), weights));
};

using Images = Shape<f32, 2, 9, 9, 1>;  // batch, height, width, channels
using Filters = Shape<f32, 2, 2, 1, 2>;
static_assert(network(Images{}, Filters{}, Shape<f32, 2, 2>{}) == Shape<f32, 2, 2>{});

int main() {
  xs::tensor_t<Images> images;
  images[0].slice<0, 0, 9, 2>() = 1;  // every other row
  images[1].slice<1, 0, 9, 2>() = 1;  // every other column

  // The first filter is the upper row less the lower one; the second is the left column less the right one.
  const auto filters = xs::tensor_t<Filters>::from({1, 1, 1, -1, -1, 1, -1, -1});
  const auto chances = network(images, filters, 2 * xs::eye<f32, 2>());

  for (int i = 0; i < 2; ++i) {
    const int best = xs::argmax(chances[i]);
    std::cout << "image " << i << ": " << (best == 0 ? "horizontal" : "vertical") << ", "
              << static_cast<int>(100 * chances(i, best)) << "% sure\n";
  }
}
