// Copies a block of an operand into the order in which the multiplying kernels read it.
#pragma once

#include "xshape/kernels/matrix/loops.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels::matrix {

/// Element (i, j) is at `from + rows[i] + columns[j]`, and becomes element j from `to + i * to_step`. The rest of a
/// row's last vector is filled with zeros or with copies of the last column.
struct Packing {
  const byte* from;
  const int64_t* rows;
  int64_t row_count;
  const int64_t* columns;
  int64_t column_count;
  byte* to;
  int64_t to_step;
};

/// For any offsets.
template <class T>
struct PackByGathering {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Packing& given) {
    const Packing packing = given;  // A local copy, which no store can alias.
    gather<simd::Vec<Isa, T>>(packing);
  }

  template <class V>
  [[gnu::always_inline]] static void gather(const Packing& packing) {
    const int64_t last_vector = (packing.column_count - 1) / V::lanes * V::lanes;
    for (int64_t row = 0; row < packing.row_count; ++row) {
      const byte* const from = packing.from + packing.rows[row];
      T* const to = at<T>(packing.to, row * packing.to_step);
      V::zero().store(to + last_vector);
#pragma GCC unroll 4
      for (int64_t j = 0; j < packing.column_count; ++j) to[j] = *at<T>(from, packing.columns[j]);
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
    if (packing.row_count < V::lanes) return PackByGathering<T>::template gather<V>(packing);
    for (int64_t column = 0; column < packing.column_count; column += V::lanes) {
      int64_t columns[V::lanes];
      for (int j = 0; j < V::lanes; ++j) columns[j] = packing.columns[smaller(column + j, packing.column_count - 1)];
      for (int64_t next = 0; next < packing.row_count; next += V::lanes) {
        const int64_t row = smaller(next, packing.row_count - V::lanes);  // The last square overlaps the one before.
        const byte* const from = packing.from + packing.rows[row];
        V square[V::lanes];
#pragma GCC unroll 16
        for (int j = 0; j < V::lanes; ++j) square[j] = V::load(at<T>(from, columns[j]));
        simd::transpose(square);
#pragma GCC unroll 16
        for (int i = 0; i < V::lanes; ++i) square[i].store(at<T>(packing.to, (row + i) * packing.to_step) + column);
      }
    }
  }
};

/// For columns that come in runs of neighbours.
template <class T>
struct PackByCopying {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Packing& given) {
    using V = simd::Vec<Isa, T>;
    const Packing packing = given;
    for (int64_t column = 0, end = 0; column < packing.column_count; column = end) {
      // A piece of a run that stays within one vector.
      const int64_t limit = smaller(column - column % V::lanes + V::lanes, packing.column_count);
      end = column + 1;
      while (end < limit && packing.columns[end] == packing.columns[end - 1] + int64_t{sizeof(T)}) ++end;
      const auto count = static_cast<int>(end - column);
      const int64_t offset = packing.columns[column];
      for (int64_t row = 0; row < packing.row_count; ++row) {
        const T* const from = at<T>(packing.from, packing.rows[row] + offset);
        T* const to = at<T>(packing.to, row * packing.to_step) + column;
        if (count == V::lanes) {
          V::load(from).store(to);
        } else if (column % V::lanes == 0) {
          V::load(from, count).store(to);
        } else {
          V::load(from, count).store(to, count);
        }
      }
    }
  }
};

}  // namespace xshape::detail::kernels::matrix
