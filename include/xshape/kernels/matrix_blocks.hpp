// The three ways to multiply a block: in tiles of registers, and for a few rows, by inner products or by scaled rows.
#pragma once

#include "xshape/kernels/matrix_lookahead.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels::matrix {

/// out(i, j) = sum over k of a(i, k) * b(k, j), where
///
///     a(i, k) is at a + a_rows[i] + a_depth[k],    out(i, j) is element j from out + out_rows[i],
///
/// and each kernel says where b(k, j) is. The tables let one kernel read a matrix or the windows of an image in place.
/// The order of an element's additions never depends on where in the block it lies.
struct Block {
  int64_t rows, depth, columns;
  bool accumulate;  // add to `out`, which holds the sum over earlier blocks of the depth
  const byte* a;
  const int64_t* a_rows;
  const int64_t* a_depth;
  const byte* b;
  const int64_t* b_offsets;
  int64_t b_step, b_panel_step;
  byte* out;
  const int64_t* out_rows;
  const std::intptr_t* ahead;  // lines for tiles to prefetch
  const std::intptr_t* ahead_end;
};

/// Multiplies up to `height` rows by each panel in turn. A panel is `vectors` wide, and its row k is `k * b_step` from
/// its start. Only its last vector may reach past the last column, and all of that can be read.
template <class T, int height, int vectors>
struct Tiles {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Block& block) {
    using V = simd::Vec<Isa, T>;
    constexpr int64_t width = int64_t{vectors} * V::lanes;
    const byte* a[height];  // Rows past the last repeat it, and are not stored.
#pragma GCC unroll 8
    for (int i = 0; i < height; ++i) a[i] = block.a + block.a_rows[i < block.rows ? i : 0];

    const byte* panel = block.b;
    const std::intptr_t* ahead = block.ahead;
    for (int64_t column = 0;; panel += block.b_panel_step) {
      V sums[height][vectors];
#pragma GCC unroll 32
      for (int i = 0; i < height * vectors; ++i) sums[i / vectors][i % vectors] = V::zero();
      byte* const out = block.out + column * int64_t{sizeof(T)};
      multiply(block, a, panel, ahead, sums);
      column += width;
      if (column <= block.columns) {
        store(block, sums, out);
      } else {
        T spilled[height][width];
#pragma GCC unroll 32
        for (int i = 0; i < height * vectors; ++i) sums[i / vectors][i % vectors].store(spilled[i / vectors] + i % vectors * V::lanes);
        store_part<V>(block, spilled[0], out, block.columns - (column - width));
      }
      if (column >= block.columns) return;
    }
  }

  template <class V>
  [[gnu::always_inline]] static void multiply(const Block& block, const byte* const (&a)[height], const byte* panel,
                                              const std::intptr_t*& ahead, V (&sums)[height][vectors]) {
    const int64_t step = block.b_step;
    const int64_t* k = block.a_depth;
    int64_t b_offset = 0;
    const std::intptr_t* const last = ahead + smaller(block.ahead_end - ahead, block.depth / prefetch_interval);
    for (; ahead != last; ++ahead) {
      __builtin_prefetch(reinterpret_cast<const void*>(*ahead), 0, 2);
#pragma GCC unroll 4
      for (int i = 0; i < prefetch_interval; ++i, ++k, b_offset += step) add_products(a, *k, at<T>(panel, b_offset), sums);
    }
    for (const int64_t* end = block.a_depth + block.depth; k != end; ++k, b_offset += step) {
      add_products(a, *k, at<T>(panel, b_offset), sums);
    }
  }

  template <class V>
  [[gnu::always_inline]] static void add_products(const byte* const (&a)[height], int64_t a_offset, const T* b_row,
                                                  V (&sums)[height][vectors]) {
    V b[vectors];
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) b[v] = V::load(b_row + v * V::lanes);
#pragma GCC unroll 8
    for (int i = 0; i < height; ++i) {
      const V factor(*at<T>(a[i], a_offset));
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) sums[i][v] = fma(factor, b[v], sums[i][v]);
    }
  }

  template <class V>
  [[gnu::always_inline]] static void store(const Block& block, const V (&sums)[height][vectors], byte* out) {
    const int64_t* const rows = block.out_rows;
    const int64_t count = block.rows;
    const bool accumulate = block.accumulate;
#pragma GCC unroll 8
    for (int i = 0; i < height; ++i) {
      if (i == count) return;
      T* row = at<T>(out, rows[i]);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v, row += V::lanes) (accumulate ? sums[i][v] + V::load(row) : sums[i][v]).store(row);
    }
  }

  template <class V>
  [[gnu::always_inline]] static void store_part(const Block& block, const T* sums, byte* out, int64_t columns) {
    for (int64_t i = 0; i < block.rows; ++i) {
      T* row = at<T>(out, block.out_rows[i]);
      for (int64_t j = 0; j < columns; j += V::lanes, sums += V::lanes) {
        const int lanes = static_cast<int>(smaller(V::lanes, columns - j));
        (block.accumulate ? V::load(sums) + V::load(row + j, lanes) : V::load(sums)).store(row + j, lanes);
      }
    }
  }
};

/// For operands that are both contiguous along the depth. Column j of b starts at `b + b_offsets[j]`.
template <class T>
struct InnerProducts {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Block& block) {
    using V = simd::Vec<Isa, T>;
    int64_t column = 0;
    for (; column + 4 <= block.columns; column += 4) multiply<V, 4>(block, column);
    for (; column < block.columns; ++column) multiply<V, 1>(block, column);
  }

  template <class V, int count>
  [[gnu::always_inline]] static void multiply(const Block& block, int64_t column) {
    const T* b[count];
#pragma GCC unroll 4
    for (int j = 0; j < count; ++j) b[j] = at<T>(block.b, block.b_offsets[column + j]);
    for (int64_t row = 0; row < block.rows; ++row) {
      const T* a = at<T>(block.a, block.a_rows[row]);
      V even[count];
      V odd[count];
#pragma GCC unroll 4
      for (int j = 0; j < count; ++j) even[j] = odd[j] = V::zero();
      int64_t k = 0;
      for (; k + 2 * V::lanes <= block.depth; k += 2 * V::lanes) {
#pragma GCC unroll 4
        for (int j = 0; j < count; ++j) {
          even[j] = fma(V::load(a + k), V::load(b[j] + k), even[j]);
          odd[j] = fma(V::load(a + k + V::lanes), V::load(b[j] + k + V::lanes), odd[j]);
        }
      }
      for (; k < block.depth; k += V::lanes) {
        const int lanes = static_cast<int>(smaller(V::lanes, block.depth - k));
#pragma GCC unroll 4
        for (int j = 0; j < count; ++j) even[j] = fma(V::load(a + k, lanes), V::load(b[j] + k, lanes), even[j]);
      }
      T* out = at<T>(block.out, block.out_rows[row]) + column;
#pragma GCC unroll 4
      for (int j = 0; j < count; ++j) out[j] = simd::sum(even[j] + odd[j]) + (block.accumulate ? out[j] : T{0});
    }
  }
};

/// For b with contiguous rows, read in place and only once. Row k starts at `b + b_offsets[k]`.
template <class T>
struct ScaledRows {
  /// As many streams as hardware prefetchers follow well.
  static constexpr int64_t rows_at_once = 9;

  template <class Isa>
  [[gnu::always_inline]] static void run(const Block& block) {
    using V = simd::Vec<Isa, T>;
    for (int64_t k = 0; k < block.depth; k += rows_at_once) {
      const Range depth{k, smaller(k + rows_at_once, block.depth)};
      for (int64_t row = 0; row < block.rows; ++row) {
        int64_t column = 0;
        for (; column + 4 * V::lanes <= block.columns; column += 4 * V::lanes) {
          add<V, 4>(block, row, depth, column, V::lanes);
        }
        for (; column < block.columns; column += V::lanes) {
          add<V, 1>(block, row, depth, column, static_cast<int>(smaller(V::lanes, block.columns - column)));
        }
      }
    }
  }

  /// Only a single vector may have fewer lanes than all.
  template <class V, int vectors>
  [[gnu::always_inline]] static void add(const Block& block, int64_t row, Range depth, int64_t column, int lanes) {
    const byte* a = block.a + block.a_rows[row];
    T* out = at<T>(block.out, block.out_rows[row]) + column;
    V sums[vectors];
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) sums[v] = V::zero();
    for (int64_t k = depth.begin; k < depth.end; ++k) {
      const V factor(*at<T>(a, block.a_depth[k]));
      const T* b = at<T>(block.b, block.b_offsets[k]) + column;
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        sums[v] = fma(factor, vectors == 1 ? V::load(b, lanes) : V::load(b + v * V::lanes), sums[v]);
      }
    }
    const bool accumulate = block.accumulate || depth.begin > 0;
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v, out += V::lanes) {
      if (accumulate) sums[v] = sums[v] + (vectors == 1 ? V::load(out, lanes) : V::load(out));
      sums[v].store(out, lanes);
    }
  }
};

/// Moves a row of sums to an output whose columns are `step` bytes apart.
template <class T, class Flags>
void scatter_row(const byte* from, int64_t count, byte* to, int64_t step, bool accumulate) {
  for (int64_t j = 0; j < count; ++j) {
    T& element = *at<T>(to, j * step);
    element = accumulate ? element + at<T>(from, 0)[j] : at<T>(from, 0)[j];
  }
}

}  // namespace xshape::detail::kernels::matrix
