// Gaussian elimination with partial pivoting. Halving the columns leaves nearly all the arithmetic to large products.
#pragma once

#include <utility>

#include "xshape/reference/factor/workspace.hpp"

namespace xshape::detail::reference::factor {

/// While it works, the lower factor is held negated, so that every update is an addition.
template <class Lines>
class Elimination : Workspace<Lines> {
  using T = typename Lines::T;
  using Base = Workspace<Lines>;
  using Base::a, Base::lines, Base::m, Base::n;

 public:
  Elimination(const Base& workspace, s32* pivots) : Base(workspace), pivots_(pivots) {}

  /// Of the loaded matrix. Gives the number of the first pivot that is 0, counting from 1, or else 0.
  s32 run(T* out) {
    n <= panel_width ? factor_panel(0, n) : factor(0, n);
    Base::store(a, m, n, out);
    for (Index i = 1; i < m; ++i)
      for (Index j = 0, end = smaller(i, n); j < end; ++j) out[i * n + j] = T{} - out[i * n + j];
    return singular_;
  }

 private:
  static Index middle(Index begin, Index end) {
    return begin + divide_up((end - begin) / 2, panel_width) * panel_width;
  }

  void factor(Index begin, Index end) {
    if (end - begin <= panel_width) return factor_panel(begin, end - begin);
    const Index half = middle(begin, end);
    factor(begin, half);
    substitute(begin, smaller(half, m), {half, end});
    if (half >= m) return;
    eliminate(begin, half, m, {half, end});
    factor(half, end);
  }

  /// Applies the pivots from `begin` to `half` to the rows from there to `end`.
  void eliminate(Index begin, Index half, Index end, Columns columns) const {
    lines.add_product(a.from(half, columns.begin), {a[half] + begin, a.step, 1}, a.from(begin, columns.begin),
                      end - half, half - begin, columns.end - columns.begin);
  }

  /// Applies the pivots of these rows to each other.
  void substitute(Index begin, Index end, Columns columns) const {
    if (end - begin > panel_width) {
      const Index half = middle(begin, end);
      substitute(begin, half, columns);
      eliminate(begin, half, end, columns);
      return substitute(half, end, columns);
    }
    for (Index i = begin + 1; i < end; ++i) {
      const T pivot = a[i][i];
      a[i][i] = from_real<T>(1);
      lines.combine(a[i], a[i] + begin, a.from(begin), i - begin + 1, columns);
      a[i][i] = pivot;
    }
  }

  static void exchange(T* first, T* second, Index count) {
    for (Index j = 0; j < count; j += Lines::unit) {
      T kept[Lines::unit];
      __builtin_memcpy(kept, first + j, sizeof kept);
      __builtin_memcpy(first + j, second + j, sizeof kept);
      __builtin_memcpy(second + j, kept, sizeof kept);
    }
  }

  void factor_panel(Index first, Index count) {
    const Rows<T> panel = Base::take_panel(first, count);
    const Index height = m - first;
    for (Index j = 0; j < smaller(count, height); ++j) {
      T* const column = panel[j];
      const Index best = lines.position_of_largest(column, {j, height});
      pivots_[first + j] = static_cast<s32>(first + best + 1);
      if (best != j) {
        exchange(a[first + j], a[first + best], n);
        for (Index k = 0; k < count; ++k) std::swap(panel[k][j], panel[k][best]);
      }
      const T pivot = a[first + j][first + j] = column[j];
      column[j] = T{};
      Base::retire_row(panel, first, count, j);
      if (pivot == T{}) {
        if (singular_ == 0) singular_ = static_cast<s32>(first + j + 1);
        continue;
      }
      lines.divide(column, -pivot, {j + 1, height});
      lines.spread(panel.from(j + 1), count - j - 1, a[first + j] + first + j + 1, column, {j + 1, height});
    }
    Base::return_panel(panel, first, count);
  }

  s32* pivots_;
  s32 singular_ = 0;
};

}  // namespace xshape::detail::reference::factor
