// clang warns of a view that outlives a temporary. With -DDANGLING and -Xclang -verify, it checks that it does.
#include <xshape/tensor.hpp>

namespace xs = xshape;
using namespace xshape::types;

f32 first_of(TensorView<const f32, 3> row) { return row(0); }

f32 views(const Tensor<f32, 3>& x) {
#ifdef DANGLING
  const TensorView<const f32, 3> typed = x + x;             // expected-warning {{temporary}}
  const xs::LiteralView erased = x + x;                     // expected-warning {{temporary}}
  const auto unchecked = xs::reshape<>(x, {3, 1})->view();  // expected-warning {{temporary}}
  const std::string_view text = xs::to_string(x);           // expected-warning {{temporary}}
#endif
  return first_of(x + x);
}
