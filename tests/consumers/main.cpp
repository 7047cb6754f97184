// The program that each kind of consumer builds.
#include <xshape/tensor.hpp>

namespace xs = xshape;
using namespace xshape::types;

static_assert(xs::dot(Shape<f32, 2, 3>{}, Shape<f32, 3>{}) == Shape<f32, 2>{});

int main() {
  const auto x = Tensor<f32, dyn, 2>::from({1, 2, 3, 4});
  return xs::dot(x, x) == Tensor<f32, 2, 2>::from({7, 10, 15, 22}) ? 0 : 1;
}
