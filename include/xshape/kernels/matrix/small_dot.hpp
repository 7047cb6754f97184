// The product of small row-major matrices whose sizes are known to the compiler. There is no plan and no dispatch: it
// uses the widest vectors that the file's own flags allow.
#pragma once

#include <cstdint>
#include <utility>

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
  /// Without AVX, x86 needs a shuffle for each factor from a and a copy for each product, which favours wide tiles.
#if defined(__x86_64__) && !defined(__AVX__)
  static constexpr bool loads_factors = false;
#else
  static constexpr bool loads_factors = true;
#endif
  static constexpr int most_vectors = loads_factors ? 4 : 8;
  static constexpr int most_sums = loads_factors ? 12 : 10;

  static constexpr int lanes_within(int count) {
    int within = widest;
    while (within > count) within /= 2;
    return within;
  }

  template <int count>
  using Raw = typename simd::Lanes<T, count>::Raw;
  template <int count>
  using InMemory = typename simd::Lanes<T, count>::InMemory;

  [[gnu::always_inline]] static void multiply(const T* a, const T* b, T* out) {
    constexpr int across_rows = lanes_within(rows * columns);
    constexpr bool shuffles_pay = sizeof(T) == 4 && across_rows >= (loads_factors ? 8 : 4);
    if constexpr (depth == 4 && columns == 4 && rows * columns % across_rows == 0 && shuffles_pay) {
      by_rows_of_four(a, b, out, std::make_integer_sequence<int, across_rows>{});
    } else {
      strips<0>(a, b, out);
    }
  }

  /// A vector holds whole rows, and shuffles spread the factors.
  template <int... lane>
  [[gnu::always_inline]] static void by_rows_of_four(const T* a, const T* b, T* out,
                                                     std::integer_sequence<int, lane...>) {
    constexpr int count = sizeof...(lane);
    const Raw<count> b_rows[] = {{b[lane % 4]...}, {b[4 + lane % 4]...}, {b[8 + lane % 4]...}, {b[12 + lane % 4]...}};
#pragma GCC unroll 4
    for (int i = 0; i < rows * columns; i += count) {
      // SSE2 shuffles integers into another register, but floats only in place.
      using Bits = typename simd::Lanes<simd::SignedOfSize<sizeof(T)>, count>::InMemory;
      const auto x = reinterpret_cast<const Bits*>(a + i)->raw;
      Raw<count> sum = reinterpret_cast<Raw<count>>(__builtin_shufflevector(x, x, (lane / 4 * 4)...)) * b_rows[0];
      sum += reinterpret_cast<Raw<count>>(__builtin_shufflevector(x, x, (lane / 4 * 4 + 1)...)) * b_rows[1];
      sum += reinterpret_cast<Raw<count>>(__builtin_shufflevector(x, x, (lane / 4 * 4 + 2)...)) * b_rows[2];
      sum += reinterpret_cast<Raw<count>>(__builtin_shufflevector(x, x, (lane / 4 * 4 + 3)...)) * b_rows[3];
      reinterpret_cast<InMemory<count>*>(out + i)->raw = sum;
    }
  }

  static constexpr int lanes = lanes_within(columns);
  static constexpr int all_vectors = (columns + lanes - 1) / lanes;

  /// Where a row's vector starts. The last one overlaps the one before, rather than reach past the row.
  static constexpr int column_of(int vector) { return vector + 1 < all_vectors ? vector * lanes : columns - lanes; }

  /// Computes the rows' vectors from `first` on, in strips of nearly equal widths and tiles of nearly equal heights.
  template <int first>
  [[gnu::always_inline]] static void strips(const T* a, const T* b, T* out) {
    constexpr int left = all_vectors - first;
    constexpr int vectors = left / ((left + most_vectors - 1) / most_vectors);
    constexpr int most_rows = most_sums / vectors < 8 ? most_sums / vectors : 8;
    constexpr int tiles = (rows + most_rows - 1) / most_rows;
    constexpr int height = rows / tiles;
    constexpr int taller_rows = rows % tiles * (height + 1);
    if constexpr (taller_rows > 0) {
      for (std::int64_t row = 0; row < taller_rows; row += height + 1) {
        tile<height + 1, first, vectors>(a + row * depth, b, out + row * columns);
      }
    }
#pragma GCC unroll 2
    for (std::int64_t row = taller_rows; row < rows; row += height) {
      tile<height, first, vectors>(a + row * depth, b, out + row * columns);
    }
    if constexpr (vectors < left) strips<first + vectors>(a, b, out);
  }

  template <int height, int first, int vectors>
  [[gnu::always_inline]] static void tile(const T* a, const T* b, T* out) {
    Raw<lanes> sums[height * vectors];
#pragma GCC unroll 16
    for (int i = 0; i < height * vectors; ++i) {
      const T* const from = b + column_of(first + i % vectors);
      sums[i] = a[std::int64_t{i / vectors} * depth] * reinterpret_cast<const InMemory<lanes>*>(from)->raw;
    }
    if constexpr (depth <= 8) {
#pragma GCC unroll 8
      for (std::int64_t k = 1; k < depth; ++k) add_products<first, vectors>(a + k, b + k * columns, sums);
    } else {
      for (std::int64_t k = 1; k < depth; ++k) add_products<first, vectors>(a + k, b + k * columns, sums);
    }
#pragma GCC unroll 16
    for (int i = 0; i < height * vectors; ++i) {
      T* const to = out + std::int64_t{i / vectors} * columns + column_of(first + i % vectors);
      reinterpret_cast<InMemory<lanes>*>(to)->raw = sums[i];
    }
  }

  template <int first, int vectors, int count>
  [[gnu::always_inline]] static void add_products(const T* a_column, const T* b_row, Raw<lanes> (&sums)[count]) {
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i) {
      const T* const from = b_row + column_of(first + i % vectors);
      sums[i] += a_column[std::int64_t{i / vectors} * depth] * reinterpret_cast<const InMemory<lanes>*>(from)->raw;
    }
  }
};

/// out[rows, columns] = a[rows, depth] * b[depth, columns], for sizes from 1. `out` overlaps neither operand.
template <class T, int rows, int depth, int columns, class Flags = simd::BuildFlags>
inline void small_dot(const T* __restrict a, const T* __restrict b, T* __restrict out) {
  static_assert(rows > 0 && depth > 0 && columns > 0);
  SmallDot<T, rows, depth, columns, Flags>::multiply(a, b, out);
}

}  // namespace xshape::detail::kernels
