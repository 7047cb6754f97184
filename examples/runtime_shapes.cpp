// The same rules on shapes that arrive as text. An op takes a Result, and passes its first error on.
#include <iostream>
#include <xshape/shapes.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr auto layer = [](const auto& x, const auto& w, const auto& b) { return xs::tanh(xs::dot(x, w) + b); };

int main() {
  for (const char* text : {"f32[128,784]", "f32[<=64,784]", "f32[128,100]", "s32[1,784]"}) {
    const Result<DynShape> result = layer(xs::parse_shape(text), Shape<f32, 784, 10>{}, Shape<f32, 10>{});
    std::cout << text << " -> " << (result.ok() ? xs::to_string(result.value()) : result.error().message()) << '\n';
  }

  // Back to a type, with a check.
  const auto checked = xs::shape_cast<Shape<f32, dyn, 10>>(xs::parse_shape("f32[5,11]"));
  std::cout << checked.error() << '\n';
}
