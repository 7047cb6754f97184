// A U-Net for images of any size. The compiler finds the skip connection that fails on odd sizes.
#include <iostream>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr xs::Dim H{"H"}, W{"W"};

template <template <class, xs::Dim...> class Array, int in, int out>
struct Convolution {
  Array<f32, 3, 3, in, out> kernel;
  Array<f32, out> bias;
};

template <template <class, xs::Dim...> class Array>
struct Weights {
  Convolution<Array, 1, 4> down1;
  Convolution<Array, 4, 8> down2;
  Convolution<Array, 8, 8> bottom;
  Convolution<Array, 16, 4> up2;
  Convolution<Array, 8, 1> up1;
};

constexpr auto convolve = [](const auto& x, const auto& layer) {
  return xs::relu(xs::conv2d<xs::same>(x, layer.kernel) + layer.bias);
};
constexpr auto upsample = xs::repeat<"b h w c -> b (h 2) (w 2) c">;

/// Pooling drops an odd row or column, so the skip connection must drop it too.
constexpr auto merge = [](const auto& skip, const auto& below) {
  const auto up = upsample(below);
  using Up = xs::shape_of_t<decltype(up)>;
  return xs::concatenate<-1>(xs::block<0, xs::to_end, 0, Up::dim(1), 0, Up::dim(2)>(skip), up);
};

constexpr auto unet = [](const auto& image, const auto& weights) {
  const auto full = convolve(image, weights.down1);
  const auto half = xs::expect<Shape<f32, 1, H / 2, W / 2, 8>>(convolve(xs::max_pool2d(full), weights.down2));
  const auto quarter = convolve(xs::max_pool2d(half), weights.bottom);
  return convolve(merge(full, convolve(merge(half, quarter), weights.up2)), weights.up1);
};

using Image = Shape<f32, 1, H, W, 1>;
static_assert(unet(Image{}, Weights<Shape>{}) == Shape<f32, 1, 4 * (H / 4), 4 * (W / 4), 1>{});

using Returned = decltype(upsample(xs::max_pool2d(Image{})));
static_assert(!xs::concatenate<-1>.accepts<Image, Returned>);

int main() {
  // On the types, this call does not compile, and gives the same sentence.
  std::cout << xs::concatenate<-1>(DynShape(Image{}), Returned{}).error() << '\n';

  const auto weights = xs::tree_map([](const auto& x) { return x + 0.01; }, Weights<Tensor>{});
  const auto segment = xs::compile(unet, Image{}, weights).value();
  std::cout << segment(Tensor<f32, 1, H, W, 1>(18, 23), weights).shape() << '\n';
}
