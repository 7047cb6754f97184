// The product of small row-major matrices whose sizes are known to the compiler. There is no plan and no dispatch: it
// uses the widest vectors that the file's own flags allow.
#pragma once

#include <cstdint>

#include "xshape/simd/instruction_set.hpp"
#include "xshape/simd/vec.hpp"

namespace xshape::detail::kernels {

template <class T, int rows, int depth, int columns, class Flags>
struct SmallDot {
#if defined(__AVX512F__)
  static constexpr int widest = 64 / sizeof(T);
#elif defined(__AVX__)
  static constexpr int widest = 32 / sizeof(T);
#else
  static constexpr int widest = 16 / sizeof(T);
#endif
  /// Registers for sums: the others of 16 hold a row of b, a factor from a, and a product.
  static constexpr int sum_registers = 12;

  /// Computes the columns from `column` on, in strips of ever narrower vectors.
  template <int column = 0, int lanes = widest>
  [[gnu::always_inline]] static void strips(const T* a, const T* b, T* out) {
    constexpr int available = (columns - column) / lanes;
    if constexpr (available > 0) {
      constexpr int vectors = available > 4 ? (available == 5 || available == 6 ? 3 : 4) : available;
      constexpr int most_rows = sum_registers / vectors < 8 ? sum_registers / vectors : 8;
      constexpr int tiles = (rows + most_rows - 1) / most_rows;
      constexpr int height = rows / tiles;
      constexpr int taller_rows = rows % tiles * (height + 1);
      for (int row = 0; row < taller_rows; row += height + 1) {
        tile<height + 1, vectors, lanes>(a + row * depth, b + column, out + row * columns + column);
      }
      for (int row = taller_rows; row < rows; row += height) {
        tile<height, vectors, lanes>(a + row * depth, b + column, out + row * columns + column);
      }
      strips<column + vectors * lanes, lanes>(a, b, out);
    } else if constexpr (column < columns) {
      strips<column, lanes / 2>(a, b, out);
    }
  }

  template <int height, int vectors, int lanes>
  [[gnu::always_inline]] static void tile(const T* a, const T* b, T* out) {
    using Raw = typename simd::Lanes<T, lanes>::Raw;
    using InMemory = typename simd::Lanes<T, lanes>::InMemory;
    Raw sums[height][vectors];
#pragma GCC unroll 16
    for (int i = 0; i < height * vectors; ++i) {
      sums[i / vectors][i % vectors] = a[i / vectors * depth] * reinterpret_cast<const InMemory*>(b)[i % vectors].raw;
    }
#pragma GCC unroll 8
    for (int k = 1; k < depth; ++k) {
      const auto* b_row = reinterpret_cast<const InMemory*>(b + k * columns);
#pragma GCC unroll 16
      for (int i = 0; i < height * vectors; ++i) {
        sums[i / vectors][i % vectors] += a[i / vectors * depth + k] * b_row[i % vectors].raw;
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < height * vectors; ++i) {
      reinterpret_cast<InMemory*>(out + i / vectors * columns)[i % vectors].raw = sums[i / vectors][i % vectors];
    }
  }
};

/// out[rows, columns] = a[rows, depth] * b[depth, columns], for sizes from 1. `out` overlaps neither operand.
template <class T, int rows, int depth, int columns, class Flags = simd::BuildFlags>
inline void small_dot(const T* __restrict a, const T* __restrict b, T* __restrict out) {
  static_assert(rows > 0 && depth > 0 && columns > 0);
  SmallDot<T, rows, depth, columns, Flags>::strips(a, b, out);
}

}  // namespace xshape::detail::kernels
