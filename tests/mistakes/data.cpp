#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

// clang-format off
void on_tensors(Tensor<f32, 2, 3>& x, const Tensor<f32, 3>& row) {
#if MISTAKE == 1  // error: subtract: lhs f32[2,3] dimension 1 has size 3, but rhs f32[2] dimension 0 has size 2
  x - x.take<1>(0);
#else
  x - x.take<0>(0);
#endif

#if MISTAKE == 2  // error: add: the result f32[2,3] cannot be stored in lhs f32[3]
  x[0] += x;
#else
  x[0] += row;
#endif

#if MISTAKE == 3  // error: assign: source f32[3] dimension 0 has size 3, but target f32[2] dimension 0 has size 2
  x.take<1>(0) = row;
#else
  x.take<0>(0) = row;
#endif
}

void on_traced_values(const xs::Value<Shape<f32, 2, 3>>& x) {
#if MISTAKE == 4  // error: multiply: lhs f32[2,3] dimension 0 has size 2, but rhs f32[3,2] dimension 0 has size 3
  x * xs::transpose<1, 0>(x);
#else
  x * xs::transpose<0, 1>(x);
#endif
}
// clang-format on
