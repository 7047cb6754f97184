// Shapes as types: the compiler runs XLA's rules, and no data exists.
#include <iostream>
#include <type_traits>
#include <xshape/shapes.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr auto layer = [](const auto& x, const auto& w, const auto& b) { return xs::tanh(xs::dot(x, w) + b); };

using X = Shape<f32, dyn, 784>;
using W = Shape<f32, 784, 10>;
using B = Shape<f32, 10>;
static_assert(layer(X{}, W{}, B{}) == Shape<f32, dyn, 10>{});
static_assert(!xs::dot.accepts<X, B>);

// A reducer is checked too.
static_assert(xs::reduce<1>(X{}, 0, [](auto a, auto b) { return a + b; }) == Shape<f32, dyn>{});
static_assert(!xs::reduce<1>.accepts<X, float, decltype(xs::lt)>);

using Tiled = xs::shape_t<"f32[3,5]{1,0:T(2,2)}">;
static_assert(std::is_same_v<Tiled, Shape<f32, 3, 5>::with_layout<Layout<1, 0>::with_tiles<xs::Tile<2, 2>>>>);

int main() {
  std::cout << xs::to_string(layer(X{}, W{}, B{})) << '\n';
  std::cout << xs::convolution<xs::Window{.strides = {2, 2}}>(Shape<f32, 8, 32, 32, 3>{}, Shape<f32, 3, 3, 3, 16>{})
            << '\n';
  std::cout << Tiled{} << '\n';
}
