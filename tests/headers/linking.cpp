// Compiled twice, once with -DFOR_AVX512 and that processor's -march, and linked into one program.
#include <xshape/extras/npz.hpp>
#include <xshape/extras/threads.hpp>
#include <xshape/shapes.hpp>
#include <xshape/xshape.hpp>

namespace xs = xshape;
using namespace xshape::types;

using Matrix = Tensor<f32, dyn, dyn>;

Matrix square_with_avx512(const Matrix& x);

#ifdef FOR_AVX512

Matrix square_with_avx512(const Matrix& x) { return xs::dot(x, x) + x; }

#else

int main() {
  Matrix x(40, 40);
  for (int i = 0; i < 40; ++i) x(i, 39 - i) = 2;
  const Matrix y = xs::dot(x, x) + x;
  if (y(3, 3) != 4 || y(3, 36) != 2 || y(3, 4) != 0) return 1;
  return xs::is_available(xs::InstructionSet::avx512) && square_with_avx512(x) != y ? 1 : 0;
}

#endif
