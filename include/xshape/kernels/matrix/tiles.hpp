// The kernel that does nearly all the arithmetic: it multiplies rows by a panel of columns, in tiles of registers.
#pragma once

#include "xshape/kernels/matrix/loops.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels::matrix {

/// a * b + c. An integer lane of a or b holds a pair.
template <class V>
[[gnu::always_inline]] inline V multiply_add(const V& a, const V& b, const V& c) {
  if constexpr (std::is_integral_v<typename V::Lane>) {
    return V::Isa::pair_products(a, b) + c;
  } else {
    return fma(a, b, c);
  }
}

/// out(i, j) = sum over k of a(i, k) * b(k, j), where
///
///     a(i, k) is at a + a_rows[i] + a_depth[k],    out(i, j) is element j from out + out_rows[i],
///
/// and each kernel says where b(k, j) is. The tables let one kernel read a matrix or the windows of an image in place.
/// The order of an element's additions never depends on where in the block it lies.
struct Block {
  int64_t depth, columns;
  bool accumulate;  // add to `out`, which holds the sum over earlier blocks of the depth
  const byte* a;
  const int64_t* a_rows;
  const int64_t* a_depth;
  const byte* b;
  const int64_t* b_offsets;
  int64_t b_step;
  byte* b_copy;
  byte* out;
  const int64_t* out_rows;
  bool is_far;  // b is likely to be in no cache
};

/// Evenly spaced runs of memory that will soon be needed. Tiles prefetch them one by one between their
/// multiplications, which hides the wait for memory; a burst of prefetches would only move it.
struct Lookahead {
  int64_t address = 0;  // an integer, since whole cache lines may reach outside any array
  int64_t runs = 0, run_bytes = 0, run_step = 0;
  int64_t interval = 0;  // steps of the depth from one run to the next
  bool includes_out = false;

  [[gnu::always_inline]] static void prefetch(int64_t first, int64_t bytes) {
    for (int64_t line = first & -cache_line; line < first + bytes; line += cache_line) {
      __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
    }
  }

  [[gnu::always_inline]] void prefetch_run() {
    prefetch(address, run_bytes);
    address += run_step;
    --runs;
  }
};

/// `rows` are whole tiles. Row k of b is at `b + k * b_step`. It is `vectors` wide: only the last vector may reach past
/// the last column, and all of that can be read. A kernel that `copies` also writes these rows to `b_copy`, one after
/// another.
template <class T, int height, int vectors, bool copies>
struct Tiles {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Block& block, Range rows, Lookahead& ahead) {
    using V = simd::Vec<Isa, T>;
    for (int64_t row = rows.begin; row < rows.end; row += height) {
      if (ahead.includes_out) {
#pragma GCC unroll 1
        for (int64_t i = row; i < row + height; ++i) {
          const int64_t out = address_of(block.out) + block.out_rows[i];
#pragma GCC unroll 4
          for (int v = 0; v < vectors * Isa::bytes; v += cache_line)
            __builtin_prefetch(reinterpret_cast<void*>(out + v), 1);
        }
      }
      V sums[height][vectors];
#pragma GCC unroll 32
      for (int i = 0; i < height * vectors; ++i) sums[i / vectors][i % vectors] = V::zero();
      multiply(block, block.a_rows + row, ahead, sums);
      store(block, block.out_rows + row, sums);
    }
  }

  template <class V>
  [[gnu::always_inline]] static void multiply(const Block& block, const int64_t* a_rows, Lookahead& ahead,
                                              V (&sums)[height][vectors]) {
    const byte* a[height];
#pragma GCC unroll 8
    for (int i = 0; i < height; ++i) a[i] = block.a + a_rows[i];
    const int64_t b_step = block.b_step;
    int64_t b_row = address_of(block.b);  // It ends a step past the last row.
    T* copy = at<T>(block.b_copy, 0);
    const int64_t* const end = block.a_depth + block.depth;
    for (const int64_t* k = block.a_depth; k != end;) {
      const int64_t* pause = end;
      if (ahead.runs > 0) {
        ahead.prefetch_run();
        pause = k + smaller(ahead.interval, end - k);
      }
      do {
        V b[vectors];
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) b[v] = V::load(reinterpret_cast<const T*>(b_row) + v * V::lanes);
        const int64_t a_offset = *k;
#pragma GCC unroll 8
        for (int i = 0; i < height; ++i) {
          const V factor(*at<T>(a[i], a_offset));
#pragma GCC unroll 4
          for (int v = 0; v < vectors; ++v) sums[i][v] = multiply_add(factor, b[v], sums[i][v]);
        }
        if constexpr (copies) {
#pragma GCC unroll 4
          for (int v = 0; v < vectors; ++v, copy += V::lanes) b[v].store(copy);
        }
        b_row += b_step;
      } while (++k != pause);
    }
  }

  /// To fill a tile, the last row may be listed again. All loads come before all stores, so it is added to only once.
  template <class V>
  [[gnu::always_inline]] static void store(const Block& block, const int64_t* out_rows, V (&sums)[height][vectors]) {
    byte* const out = block.out;
    if (block.columns < vectors * V::lanes) {
      T spilled[height][vectors * V::lanes];
#pragma GCC unroll 32
      for (int i = 0; i < height * vectors; ++i)
        sums[i / vectors][i % vectors].store(spilled[i / vectors] + i % vectors * V::lanes);
      return store_part<V>(block, out_rows, spilled);
    }
    if (block.accumulate) {
#pragma GCC unroll 8
      for (int i = 0; i < height; ++i) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) sums[i][v] = sums[i][v] + V::load(at<T>(out, out_rows[i]) + v * V::lanes);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < height; ++i) {
      T* const row = at<T>(out, out_rows[i]);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) sums[i][v].store(row + v * V::lanes);
    }
  }

  template <class V>
  [[gnu::always_inline]] static void store_part(const Block& block, const int64_t* out_rows,
                                                const T (&sums)[height][vectors * V::lanes]) {
    constexpr int whole = (vectors - 1) * V::lanes;
    const auto lanes = static_cast<int>(block.columns - whole);
#pragma GCC unroll 1
    for (int i = 0; i < height; ++i) {
      if (i > 0 && out_rows[i] == out_rows[i - 1]) return;
      T* const row = at<T>(block.out, out_rows[i]);
#pragma GCC unroll 4
      for (int j = 0; j < whole; j += V::lanes) {
        (block.accumulate ? V::load(sums[i] + j) + V::load(row + j) : V::load(sums[i] + j)).store(row + j);
      }
      const V last = V::load(sums[i] + whole);
      (block.accumulate ? last + V::load(row + whole, lanes) : last).store(row + whole, lanes);
    }
  }
};

}  // namespace xshape::detail::kernels::matrix
