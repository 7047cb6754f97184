// Compiled twice, once with -DTRACES, and linked into one program: a Computation takes its kernels to another file.
#include <xshape/compile.hpp>

namespace xs = xshape;
using namespace xshape::types;

xs::Computation traced_elsewhere();

#ifdef TRACES

xs::Computation traced_elsewhere() {
  return xs::trace([](const auto& x) { return xs::sqrt(xs::dot(x, x)); }, Shape<f32, "n", "n">{}).value();
}

#else

int main() {
  const auto root_of_square = xs::compile(traced_elsewhere()).value().as<"f32[n,n] -> f32[n,n]">().value();
  return root_of_square(Tensor<f32, dyn, dyn>::filled(3, 16, 16))(15, 15) == 12 ? 0 : 1;
}

#endif
