// A loop on a Mapping, which must need no function from any library.
#include <xshape/shapes.hpp>

float sum_of_tiled(const float* buffer, int rows, int columns) {
  const xshape::Mapping<xshape::shape_t<"f32[n,m]{1,0:T(8,128)}">, int> at(rows, columns);
  float sum = 0;
  for (int i = 0; i < at.dim(0); ++i)
    for (int j = 0; j < at.dim(1); ++j) sum += buffer[at(i, j)];
  return sum;
}
