// Copies a block of an operand into the order in which the multiplying kernels read it.
#pragma once

#include "xshape/kernels/matrix_loops.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels::matrix {

/// Element (i, j) is at `from + rows[i] + columns[j]`. It goes to row i of panel `j / width`, and zeros fill the last
/// vector of each row.
struct Packing {
  const byte* from;
  const int64_t* rows;
  int64_t row_count;
  const int64_t* columns;
  int64_t column_count;
  byte* to;
  int64_t width;       // elements in a row of a panel: whole vectors
  int64_t panel_step;  // bytes

  template <class T>
  [[gnu::always_inline]] T* target(int64_t row, int64_t column) const {
    return at<T>(to, column / width * panel_step) + row * width + column % width;
  }
};

/// Packs some rows of the vector of columns that starts at `column`, an element at a time.
template <class V>
[[gnu::always_inline]] inline void gather_vectors(const Packing& packing, Range rows, int64_t column) {
  using T = typename V::Lane;
  const int64_t count = smaller(V::lanes, packing.column_count - column);
  const int64_t* columns = packing.columns + column;
  T* to = packing.target<T>(rows.begin, column);
  for (int64_t row = rows.begin; row < rows.end; ++row, to += packing.width) {
    const byte* from = packing.from + packing.rows[row];
    if (count == V::lanes) {
#pragma GCC unroll 16
      for (int lane = 0; lane < V::lanes; ++lane) to[lane] = *at<T>(from, columns[lane]);
    } else {
      V::zero().store(to);
      for (int64_t lane = 0; lane < count; ++lane) to[lane] = *at<T>(from, columns[lane]);
    }
  }
}

/// For any offsets.
template <class T>
struct PackByGathering {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Packing& given) {
    using V = simd::Vec<Isa, T>;
    const Packing packing = given;  // A local copy, which no store can alias.
    for (int64_t column = 0; column < packing.column_count; column += V::lanes) {
      gather_vectors<V>(packing, {0, packing.row_count}, column);
    }
  }
};

/// For consecutive rows that are neighbours in memory.
template <class T>
struct PackByTransposing {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Packing& given) {
    using V = simd::Vec<Isa, T>;
    const Packing packing = given;
    for (int64_t column = 0; column < packing.column_count; column += V::lanes) {
      const int64_t rows_in_squares = column + V::lanes <= packing.column_count ? packing.row_count : 0;
      T* to = packing.target<T>(0, column);
      int64_t row = 0;
      for (; row + V::lanes <= rows_in_squares; row += V::lanes) {
        const byte* from = packing.from + packing.rows[row];
        V square[V::lanes];
#pragma GCC unroll 16
        for (int i = 0; i < V::lanes; ++i) square[i] = V::load(at<T>(from, packing.columns[column + i]));
        simd::transpose(square);
#pragma GCC unroll 16
        for (int i = 0; i < V::lanes; ++i, to += packing.width) square[i].store(to);
      }
      if (row < packing.row_count) gather_vectors<V>(packing, {row, packing.row_count}, column);
    }
  }
};

/// For columns that come in runs of neighbours. It crosses a few rows at a time, so that memory is read in order.
template <class T>
struct PackByCopying {
  static constexpr int64_t rows_at_once = 8;
  static constexpr int64_t element = sizeof(T);

  template <class Isa>
  [[gnu::always_inline]] static void run(const Packing& given) {
    using V = simd::Vec<Isa, T>;
    const Packing packing = given;
    constexpr int64_t most_vectors = 256;
    for (int64_t first = 0; first < packing.column_count; first += most_vectors * V::lanes) {
      // Where each vector goes, and a bit for each of its lanes that ends a run.
      T* targets[most_vectors];
      unsigned run_ends[most_vectors];
      const int64_t vectors = smaller(most_vectors, divide_up(packing.column_count - first, V::lanes));
      for (int64_t v = 0; v < vectors; ++v) {
        const int64_t column = first + v * V::lanes;
        targets[v] = packing.target<T>(0, column);
        run_ends[v] = find_run_ends(packing.columns + column, smaller(V::lanes, packing.column_count - column));
      }
      for (int64_t row = 0; row < packing.row_count; row += rows_at_once) {
        const Range rows{row, smaller(row + rows_at_once, packing.row_count)};
        for (int64_t v = 0; v < vectors; ++v) {
          copy_runs<V>(packing, rows, packing.columns + first + v * V::lanes, run_ends[v], targets[v]);
        }
      }
    }
  }

  static unsigned find_run_ends(const int64_t* columns, int64_t count) {
    unsigned ends = 1U << (count - 1);
    for (int64_t lane = 0; lane + 1 < count; ++lane) {
      if (columns[lane + 1] != columns[lane] + element) ends |= 1U << lane;
    }
    return ends;
  }

  template <class V>
  [[gnu::always_inline]] static void copy_runs(const Packing& packing, Range rows, const int64_t* columns,
                                               unsigned run_ends, T* target) {
    for (int lane = 0; run_ends != 0; run_ends &= run_ends - 1) {
      const int count = __builtin_ctz(run_ends) + 1 - lane;
      const int64_t column = columns[lane];
      T* to = target + rows.begin * packing.width + lane;
      if (count == V::lanes && rows.size() == rows_at_once) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < rows_at_once; ++i, to += packing.width) {
          V::load(at<T>(packing.from, packing.rows[rows.begin + i] + column)).store(to);
        }
        return;
      }
      for (int64_t row = rows.begin; row < rows.end; ++row, to += packing.width) {
        V::load(at<T>(packing.from, packing.rows[row] + column), count).store(to, lane == 0 ? V::lanes : count);
      }
      lane += count;
    }
  }
};

}  // namespace xshape::detail::kernels::matrix
