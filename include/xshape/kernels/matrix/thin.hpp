// Kernels for blocks with too few rows or columns to fill tiles: by inner products, and by scaled rows. In tiles, a
// matrix times a vector takes 5 times as long.
#pragma once

#include <utility>
#include "xshape/kernels/matrix/tiles.hpp"

namespace xshape::detail::kernels::matrix {

/// Calls `body(i)` for each i below `count`, which is from 1 to the length of the sequence. Each i is a constant, so
/// that arrays stay in registers: clang does not unroll a loop that may end early.
template <int... i, class Body>
[[gnu::always_inline]] inline void unrolled(std::integer_sequence<int, i...>, int64_t count, const Body& body) {
  static_cast<void>(((body(i), i + 1 < count) && ...));
}

template <bool whole, class V>
[[gnu::always_inline]] inline V load(const typename V::Lane* from, int lanes) {
  if constexpr (whole) {
    return V::load(from);
  } else {
    return V::load(from, lanes);
  }
}

/// How b is read when it is stored in the type of the sums.
template <class T>
struct AsStored {
  using Stored = T;

  template <bool whole, class V>
  [[gnu::always_inline]] static V read(const T* from, int lanes) {
    return load<whole, V>(from, lanes);
  }
};

/// Of `a` followed by `b`: a lane of the one that the lane's bit `distance` names, itself or its partner.
template <int lanes, int distance, bool partner>
constexpr int merged_lane(int lane) {
  return (partner ? lane ^ distance : lane) + ((lane & distance) != 0 ? lanes : 0);
}

/// totals[i] = the sum of the lanes of vectors[i], for i < count, a power of two. Each round makes one vector of two.
template <int count, int distance = 1, class V>
[[gnu::always_inline]] inline void sum_each(V* vectors, typename V::Lane* totals) {
  if constexpr (distance == V::lanes) {
#pragma GCC unroll 8
    for (int i = 0; i < count; ++i) vectors[i].store(totals + i * V::lanes);
  } else {
#pragma GCC unroll 8
    for (int i = 0; i < count; i += 2) {
      const V& a = vectors[i];
      const V& b = vectors[count == 1 ? i : i + 1];
      vectors[i / 2] = simd::shuffle<merged_lane<V::lanes, distance, false>>(a, b) +
                       simd::shuffle<merged_lane<V::lanes, distance, true>>(a, b);
    }
    sum_each<(count + 1) / 2, 2 * distance>(vectors, totals);
  }
}

inline constexpr int inner_product_columns = 4;

/// For operands that are both contiguous along the depth. Row i of a starts at `a + a_rows[i]`, and column j of b at
/// `b + b_offsets[j]`.
template <class T, int height, class Reader = AsStored<T>>
struct InnerProducts {
  using B = typename Reader::Stored;
  static constexpr int width = inner_product_columns;

  template <class Isa>
  [[gnu::always_inline]] static void run(const Block& given, int64_t rows) {
    using V = simd::Vec<Isa, T>;
    const Block block = given;  // A local copy, which no store can alias.
    for (int64_t column = 0; column < block.columns; column += width) {
      const int64_t columns = smaller(width, block.columns - column);
      const B* b[width];  // Rows and columns past the last repeat it.
#pragma GCC unroll 4
      for (int j = 0; j < width; ++j) b[j] = at<B>(block.b, block.b_offsets[column + smaller(j, columns - 1)]);
      for (int64_t row = 0; row < rows; row += height) {
        const T* a[height];
#pragma GCC unroll 4
        for (int i = 0; i < height; ++i) a[i] = at<T>(block.a, block.a_rows[smaller(row + i, rows - 1)]);
        T totals[height * width + V::lanes] = {};
        multiply<V>(a, b, block.depth, columns, totals);
        for (int64_t i = 0; i < smaller(height, rows - row); ++i) {
          T* const out = at<T>(block.out, block.out_rows[row + i]) + column;
          for (int j = 0; j < width && j < columns; j += V::lanes) {
            const auto lanes = static_cast<int>(smaller(V::lanes, columns - j));
            const V sums = V::load(totals + i * width + j);
            (block.accumulate ? sums + V::load(out + j, lanes) : sums).store(out + j, lanes);
          }
        }
      }
    }
  }

  template <class V>
  [[gnu::always_inline]] static void multiply(const T* const (&a)[height], const B* const (&b)[width], int64_t depth,
                                              int64_t columns, T* totals) {
    V sums[height * width];
#pragma GCC unroll 16
    for (int i = 0; i < height * width; ++i) sums[i] = V::zero();
    int64_t k = 0;
    for (; k + V::lanes <= depth; k += V::lanes) add_products<true>(a, b, k, V::lanes, columns, sums);
    if (k < depth) add_products<false>(a, b, k, static_cast<int>(depth - k), columns, sums);
    sum_each<height * width>(sums, totals);
  }

  template <bool whole, class V>
  [[gnu::always_inline]] static void add_products(const T* const (&a)[height], const B* const (&b)[width], int64_t k,
                                                  int lanes, int64_t columns, V (&sums)[height * width]) {
    V rows[height];
#pragma GCC unroll 4
    for (int i = 0; i < height; ++i) rows[i] = load<whole, V>(a[i] + k, lanes);
    unrolled(std::make_integer_sequence<int, width>{}, height > 1 ? columns : width,
             [&](int j) __attribute__((always_inline)) {
               const V column = Reader::template read<whole, V>(b[j] + k, lanes);
#pragma GCC unroll 4
               for (int i = 0; i < height; ++i)
                 sums[i * width + j] = multiply_add(rows[i], column, sums[i * width + j]);
             });
  }
};

/// For b with contiguous rows, read in place and only once. Row k starts at `b + b_offsets[k]`.
template <class T, class Reader = AsStored<T>>
struct ScaledRows {
  using B = typename Reader::Stored;

  template <class Isa>
  [[gnu::always_inline]] static void run(const Block& given, int64_t rows) {
    using V = simd::Vec<Isa, T>;
    const Block block = given;
    // As many streams as hardware prefetchers follow well. Rows that lie close together are one stream.
    const int64_t step = block.depth > 1 ? block.b_offsets[1] - block.b_offsets[0] : 0;
    const int64_t rows_at_once = magnitude(step) <= 512 ? 36 : 9;
    for (int64_t k = 0; k < block.depth; k += rows_at_once) {
      const Range depth{k, smaller(k + rows_at_once, block.depth)};
      for (int64_t row = 0; row < rows; ++row) {
        int64_t column = 0;
        for (; column + 4 * V::lanes <= block.columns; column += 4 * V::lanes) {
          add<V, 4>(block, row, depth, column, V::lanes, block.is_far ? rows_at_once * step : 0);
        }
        for (; column < block.columns; column += V::lanes) {
          add<V, 1>(block, row, depth, column, static_cast<int>(smaller(V::lanes, block.columns - column)));
        }
      }
    }
  }

  /// Only a single vector may have fewer lanes than all. Rows end before a processor starts to fetch ahead in them, so
  /// the next ones, `ahead` bytes on, are asked for. That halves the time for bf16 weights beyond the caches.
  template <class V, int vectors>
  [[gnu::always_inline]] static void add(const Block& block, int64_t row, Range depth, int64_t column, int lanes,
                                         int64_t ahead = 0) {
    const byte* a = block.a + block.a_rows[row];
    T* out = at<T>(block.out, block.out_rows[row]) + column;
    const byte* const first_b = block.b + column * int64_t{sizeof(B)};
    V sums[vectors];
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) sums[v] = V::zero();
    for (int64_t k = depth.begin; k < depth.end; ++k) {
      const V factor(*at<T>(a, block.a_depth[k]));
      const B* b = at<B>(first_b, block.b_offsets[k]);
      if (ahead != 0) {
        const int64_t next = address_of(first_b) + block.b_offsets[k] + ahead;
#pragma GCC unroll 4
        for (int line = 0; line < vectors * V::lanes * int{sizeof(B)}; line += cache_line)
          __builtin_prefetch(address_at(next + line), 0, 2);
      }
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        sums[v] = multiply_add(factor, Reader::template read<(vectors > 1), V>(b + v * V::lanes, lanes), sums[v]);
      }
    }
    const bool accumulate = block.accumulate || depth.begin > 0;
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v, out += V::lanes) {
      if (accumulate) sums[v] = sums[v] + load<(vectors > 1), V>(out, lanes);
      sums[v].store(out, lanes);
    }
  }
};

}  // namespace xshape::detail::kernels::matrix
