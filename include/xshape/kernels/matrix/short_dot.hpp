// The product of matrices that are too small to repay a plan and packing. It reads both where they are.
#pragma once

#include <cstdint>

#include "xshape/literal/view.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

/// out[rows, columns] = a[rows, depth] * b[depth, columns]. `out` is dense, and overlaps neither.
template <class T>
struct ShortDot {
  /// Strides are in elements.
  struct Matrix {
    const T* first;
    Index down, across;
  };

  /// Then b stays in the first cache, or fits a copy on the stack.
  static constexpr Index most_of_b = 4096;
  static constexpr bool suits(Index rows, Index depth, Index columns) {
    return depth <= 128 && columns <= most_of_b && depth * columns <= most_of_b && rows <= 64;
  }

  template <class Isa>
  [[gnu::always_inline]] static void run(T* out, const Matrix& given_a, const Matrix& given_b, Index rows, Index depth,
                                         Index columns) {
    using V = simd::Vec<Isa, T>;
    const Matrix a = given_a;
    Matrix b = given_b;
    T copy[most_of_b];
    if (b.across != 1 && columns > 1) {
      for (Index k = 0; k < depth; ++k)
        for (Index j = 0; j < columns; ++j) copy[k * columns + j] = b.first[k * b.down + j * b.across];
      b = {copy, columns, 1};
    }
    for (Index column = 0; column < columns; column += 2 * V::lanes) {
      const Index left = columns - column;
      const Matrix part{b.first + column, b.down, 1};
      if (left >= V::lanes) {
        strip<V, 2>(out + column, a, part, rows, depth, columns, simd::Strip<V, 2>(left));
      } else {
        strip<V, 1>(out + column, a, part, rows, depth, columns, simd::Strip<V, 1>(left));
      }
    }
  }

 private:
  static constexpr int height = 4;

  /// Rows past the last repeat it.
  template <class V, int vectors>
  [[gnu::always_inline]] static void strip(T* out, const Matrix& a, const Matrix& b, Index rows, Index depth,
                                           Index columns, const simd::Strip<V, vectors>& span) {
    for (Index top = 0; top < rows; top += height) {
      const T* row_of_a[height];
      V sums[height][vectors];
#pragma GCC unroll 4
      for (int i = 0; i < height; ++i) {
        row_of_a[i] = a.first + smaller(top + i, rows - 1) * a.down;
#pragma GCC unroll 2
        for (int v = 0; v < vectors; ++v) sums[i][v] = V::zero();
      }
      for (Index k = 0; k < depth; ++k) {
        V row_of_b[vectors];
#pragma GCC unroll 2
        for (int v = 0; v < vectors; ++v) row_of_b[v] = span.load(b.first + k * b.down, v);
#pragma GCC unroll 4
        for (int i = 0; i < height; ++i) {
          const V factor(row_of_a[i][k * a.across]);
#pragma GCC unroll 2
          for (int v = 0; v < vectors; ++v) sums[i][v] = fma(factor, row_of_b[v], sums[i][v]);
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < height; ++i) span.store(sums[i], out + smaller(top + i, rows - 1) * columns);
    }
  }
};

}  // namespace xshape::detail::kernels
