// Gaussian elimination with partial pivoting. Halving the columns leaves nearly all the arithmetic to large products.
#pragma once

#include <utility>

#include "xshape/reference/linear_algebra/workspace.hpp"

namespace xshape::detail::reference::factor {

/// The product of `factor(i)` for each i below `count`. It takes a small factor while the product is large and a large
/// one while it is small, so it leaves the range of T only if the result does.
template <class T>
constexpr T balanced_product(Index count, const auto& factor) {
  const auto is_large = [&](Index i) { return !(size_of(factor(i)) < 1); };
  T product = from_real<T>(1);
  for (Index large = 0, little = 0, taken = 0; taken < count; ++taken) {
    while (large < count && !is_large(large)) ++large;
    while (little < count && is_large(little)) ++little;
    const bool takes_large = little == count || (large < count && size_of(product) < 1);
    product = product * factor(takes_large ? large++ : little++);
  }
  return product;
}

/// LU of a dense matrix in place, an element at a time, so that an infinity spoils only those that it meets. It gives
/// what `Elimination::factors` does.
template <class T>
[[gnu::cold]] s32 eliminate_plainly(Rows<T> a, Index rows, s32* pivots) {
  s32 singular = 0;
  for (Index k = 0; k < smaller(rows, a.step); ++k) {
    Index best = k;
    for (Index i = k; i < rows; ++i)
      if (size_of(a[i][k]) > size_of(a[best][k])) best = i;
    pivots[k] = static_cast<s32>(best + 1);
    for (Index j = 0; j < a.step; ++j) std::swap(a[k][j], a[best][j]);
    if (a[k][k] == T{} && singular == 0) singular = static_cast<s32>(k + 1);
    for (Index i = k + 1; i < rows && a[k][k] != T{}; ++i) {
      const T factor = a[i][k] = over(a[i][k], a[k][k]);
      for (Index j = k + 1; j < a.step; ++j) a[i][j] = a[i][j] - factor * a[k][j];
    }
  }
  return singular;
}

/// While it works, the lower factor is held negated, so that every update is an addition.
template <class Lines>
class Elimination : Workspace<Lines> {
  using T = typename Lines::T;
  using Base = Workspace<Lines>;
  using Base::a, Base::lines, Base::m, Base::n;

 public:
  explicit Elimination(const Base& workspace) : Base(workspace) {}

  /// Of the loaded matrix. Gives the number of the first pivot that is 0, counting from 1, or else 0.
  s32 factors(T* out, s32* pivots) {
    pivots_ = pivots;
    factor_all();
    Base::store(a, m, n, out);
    for (Index i = 1; i < m; ++i)
      for (Index j = 0, end = smaller(i, n); j < end; ++j) out[i * n + j] = T{} - out[i * n + j];
    return singular_;
  }

  T determinant(const T* matrix) {
    Base::fill_rows(matrix, n);
    factor_all();
    const T product = balanced_product<T>(m, [&](Index i) { return a[i][i]; });
    return is_odd_ ? T{} - product : product;
  }

  /// The right-hand sides are eliminated along with the matrix.
  void solve(const T* matrix, const T* right_sides, T* out) {
    const Index first = first_right_side(Base::problem), count = Base::problem.right_sides;
    Base::fill_rows(matrix, m);
    for (Index i = 0; i < m; ++i) Base::copy_row(right_sides + i * count, a[i] + first, count);
    factor_all();
    substitute_back(0, m, {first, n});
    for (Index i = 0; i < m; ++i)
      for (Index j = 0; j < count; ++j) out[i * count + j] = T{} - a[i][first + j];
  }

 private:
  void factor_all() { n <= panel_width ? factor_panel(0, n) : factor(0, n); }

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

  /// Solves with the upper factor of these rows. The solution is held negated too.
  void substitute_back(Index begin, Index end, Columns columns) const {
    if (end - begin > panel_width) {
      const Index half = middle(begin, end);
      substitute_back(half, end, columns);
      lines.add_product(a.from(begin, columns.begin), {a[begin] + half, a.step, 1}, a.from(half, columns.begin),
                        half - begin, end - half, columns.end - columns.begin);
      return substitute_back(begin, half, columns);
    }
    for (Index i = end - 1; i >= begin; --i) {
      const T pivot = std::exchange(a[i][i], from_real<T>(1));
      lines.combine(a[i], a[i] + i, a.from(i), end - i, columns);
      lines.divide(a[i], -pivot, columns);
    }
  }

  /// An infinity leaves NaNs outside the columns that were asked for, where a search in vectors would find them.
  Index position_of_pivot(const T* column, Columns candidates) const {
    const Index best = lines.position_of_largest(column, candidates);
    if (best >= candidates.begin && best < candidates.end) return best;
    return PlainLines<T>::position_of_largest(column, candidates);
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
      const Index best = position_of_pivot(column, {j, height});
      if (pivots_ != nullptr) pivots_[first + j] = static_cast<s32>(first + best + 1);
      if (best != j) {
        is_odd_ = !is_odd_;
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

  s32* pivots_ = nullptr;
  bool is_odd_ = false;  // the count of exchanges
  s32 singular_ = 0;
};

}  // namespace xshape::detail::reference::factor
