// The operations of the reference's lines.hpp in vectors. Columns are widened to whole cache lines, so no loop has a
// remainder.
#pragma once

#include "xshape/kernels/matrix/micro_kernels.hpp"
#include "xshape/reference/linear_algebra/lines.hpp"

namespace xshape::detail::kernels::factor {

using reference::factor::Columns;
using reference::factor::Rows;
using reference::factor::Strided;

/// Calls `Body::strip<V, count>(column, arguments...)` for strips of four vectors, and then of one.
template <class T, class Body, class... Arguments>
struct InStrips {
  template <class Isa>
  [[gnu::always_inline]] static void run(Columns columns, Arguments... arguments) {
    using V = simd::Vec<Isa, T>;
    Index j = columns.begin & -Index{V::lanes};
    for (; columns.end - j > 3 * V::lanes; j += 4 * V::lanes) Body::template strip<V, 4>(j, arguments...);
    for (; j < columns.end; j += V::lanes) Body::template strip<V, 1>(j, arguments...);
  }
};

struct Combine {
  template <class V, int width, class T>
  [[gnu::always_inline]] static void strip(Index j, T* y, const T* c, Rows<T> rows, Index count) {
    V sums[width];
#pragma GCC unroll 4
    for (V& sum : sums) sum = V::zero();
    for (Index k = 0; k < count; ++k) {
#pragma GCC unroll 4
      for (int v = 0; v < width; ++v) sums[v] = fma(V(c[k]), V::load(rows[k] + j + v * V::lanes), sums[v]);
    }
#pragma GCC unroll 4
    for (int v = 0; v < width; ++v) sums[v].store(y + j + v * V::lanes);
  }
};

struct Spread {
  template <class V, int width, class T>
  [[gnu::always_inline]] static void strip(Index j, Rows<T> rows, Index count, const T* c, const T* x) {
    V held[width];
#pragma GCC unroll 4
    for (int v = 0; v < width; ++v) held[v] = V::load(x + j + v * V::lanes);
    for (Index k = 0; k < count; ++k) {
      const V factor = c[k];
      T* const row = rows[k] + j;
#pragma GCC unroll 4
      for (int v = 0; v < width; ++v) fma(factor, held[v], V::load(row + v * V::lanes)).store(row + v * V::lanes);
    }
  }
};

/// Each turn's lower row is the next one's upper, and stays in registers.
struct Rotate {
  template <class V, int width, class T>
  [[gnu::always_inline]] static void strip(Index j, Rows<T> rows, Index count, const T* turns) {
    V upper[width];
    T* row = rows[0] + j;
#pragma GCC unroll 4
    for (int v = 0; v < width; ++v) upper[v] = V::load(row + v * V::lanes);
    for (Index k = 0; k < count; ++k, row += rows.step) {
      const V cosine = turns[2 * k], sine = turns[2 * k + 1];
#pragma GCC unroll 4
      for (int v = 0; v < width; ++v) {
        const V lower = V::load(row + rows.step + v * V::lanes);
        fma(cosine, upper[v], sine * lower).store(row + v * V::lanes);
        upper[v] = fma(-sine, upper[v], cosine * lower);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < width; ++v) upper[v].store(row + v * V::lanes);
  }
};

template <class T>
struct Divide {
  template <class Isa>
  [[gnu::always_inline]] static void run(Columns columns, T* x, T divisor) {
    using V = simd::Vec<Isa, T>;
    for (Index j = columns.begin & -Index{V::lanes}; j < columns.end; j += V::lanes)
      (V::load(x + j) / divisor).store(x + j);
  }
};

template <class T>
struct Dots {
  template <class Isa>
  [[gnu::always_inline]] static void run(Columns columns, T* c, Rows<T> rows, Index count, const T* x) {
    using V = simd::Vec<Isa, T>;
    for (Index k = 0; k < count; ++k) {
      V even = V::zero(), odd = even;
      Index j = columns.begin & -Index{V::lanes};
      for (; j + V::lanes < columns.end; j += 2 * V::lanes) {
        even = fma(V::load(rows[k] + j), V::load(x + j), even);
        odd = fma(V::load(rows[k] + j + V::lanes), V::load(x + j + V::lanes), odd);
      }
      if (j < columns.end) even = fma(V::load(rows[k] + j), V::load(x + j), even);
      c[k] = simd::sum(even + odd);
    }
  }
};

/// Magnitudes rank as their bits do.
template <class T>
struct Largest {
  template <class Isa>
  [[gnu::always_inline]] static Index run(Columns columns, const T* x) {
    using V = simd::Vec<Isa, T>;
    using Bits = typename V::Mask;
    const auto sizes = [x](Index j) __attribute__((always_inline)) {
      return simd::as<Bits>(V::load(x + j) & ~simd::sign_bit<V>());
    };
    const Index first = columns.begin & -Index{V::lanes};
    Bits most = Bits::zero();
    for (Index j = first; j < columns.end; j += V::lanes) most = greater(most, sizes(j));
    const typename Bits::Lane best = simd::fold<Greater>(most);
    if (best == 0) return columns.begin;
    Index j = first;
    while (!simd::any(sizes(j) == Bits(best))) j += V::lanes;
    return j + V::lanes - simd::fold<Greater>((Bits(V::lanes) - Bits::iota()) & (sizes(j) == Bits(best)));
  }

  struct Greater {
    template <class V>
    [[gnu::always_inline]] static V apply(const V& a, const V& b) {
      return greater(a, b);
    }
  };
};

/// out += a b, with the tiles of a dot. The rows of b can be read to the end of their last vector.
[[gnu::noinline]] inline void add_product(const matrix::Kernels& kernels, matrix::Block block, matrix::Steps row_steps,
                                          Index a_across, Index height) {
  constexpr Index most_rows = 192, most_depth = 96;
  Index a_rows[most_rows + matrix::most_repeats], out_rows[most_rows + matrix::most_repeats], a_depth[most_depth];
  const matrix::Block whole = block;
  const Range all_rows{0, height}, all_depth{0, whole.depth}, all_columns{0, whole.columns};
  block.a_depth = matrix::list_steps(a_depth, smaller(most_depth, whole.depth), 0, a_across);
  matrix::Lookahead nothing;
  for (Range rows = all_rows.first(most_rows); rows.size() > 0; rows = all_rows.after(rows)) {
    const auto list = [&](Index* offsets, Index step) {
      return matrix::with_repeats(matrix::list_steps(offsets, rows.size(), rows.begin * step, step), rows.size());
    };
    block.a_rows = list(a_rows, row_steps.a);
    block.out_rows = list(out_rows, row_steps.out);
    for (Range depth = all_depth.first(most_depth); depth.size() > 0; depth = all_depth.after(depth)) {
      block.depth = depth.size();
      block.a = whole.a + depth.begin * a_across;
      for (Range panel = all_columns.first(kernels.panel_width); panel.size() > 0; panel = all_columns.after(panel)) {
        block.columns = panel.size();
        block.b = whole.b + depth.begin * whole.b_step + panel.begin * kernels.element;
        block.out = whole.out + panel.begin * kernels.element;
        const matrix::TileKernels& tiles = kernels.tiles[divide_up(panel.size(), kernels.lanes) - 1];
        const auto ends = tiles.cover(rows.size());
        for (Index i = 0, row = 0; i < matrix::TileKernels::count; row = ends.rows[i++])
          if (row < ends.rows[i]) tiles.tallest_first[i](block, {row, ends.rows[i]}, nothing);
      }
    }
  }
}

template <class Element>
struct VectorLines {
  using T = Element;
  static constexpr Index unit = 64 / sizeof(T);
  static constexpr Index block = 32;

  template <class Isa>
  static constexpr VectorLines compiled_for() {
    return {&matrix::kernels_for<T, Isa>,
            simd::entry<Isa, InStrips<T, Combine, T*, const T*, Rows<T>, Index>>,
            simd::entry<Isa, InStrips<T, Spread, Rows<T>, Index, const T*, const T*>>,
            simd::entry<Isa, InStrips<T, Rotate, Rows<T>, Index, const T*>>,
            simd::entry<Isa, Divide<T>>,
            simd::entry<Isa, Dots<T>>,
            simd::entry<Isa, Largest<T>>};
  }

  void combine(T* y, const T* c, Rows<T> rows, Index count, Columns columns) const {
    combining(columns, y, c, rows, count);
  }
  void spread(Rows<T> rows, Index count, const T* c, const T* x, Columns columns) const {
    spreading(columns, rows, count, c, x);
  }
  void dots(T* c, Rows<T> rows, Index count, const T* x, Columns columns) const { dotting(columns, c, rows, count, x); }
  void divide(T* x, T divisor, Columns columns) const { dividing(columns, x, divisor); }
  Index position_of_largest(const T* x, Columns columns) const { return searching(columns, x); }
  void rotate(Rows<T> rows, Index count, const T* turns, Index width) const {
    rotating({0, width}, rows, count, turns);
  }

  void add_product(Rows<T> out, Strided<T> a, Rows<T> b, Index height, Index depth, Index width) const {
    constexpr Index size = sizeof(T);
    matrix::Block all{};
    all.depth = depth;
    all.columns = width;
    all.accumulate = true;
    all.a = reinterpret_cast<const std::byte*>(a.data);
    all.b = reinterpret_cast<const std::byte*>(b.data);
    all.b_step = b.step * size;
    all.out = reinterpret_cast<std::byte*>(out.data);
    factor::add_product(*products, all, {a.down * size, 0, out.step * size}, a.across * size, height);
  }

  const matrix::Kernels* products;
  void (*combining)(Columns, T*, const T*, Rows<T>, Index);
  void (*spreading)(Columns, Rows<T>, Index, const T*, const T*);
  void (*rotating)(Columns, Rows<T>, Index, const T*);
  void (*dividing)(Columns, T*, T);
  void (*dotting)(Columns, T*, Rows<T>, Index, const T*);
  Index (*searching)(Columns, const T*);
};

}  // namespace xshape::detail::kernels::factor
