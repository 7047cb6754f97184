// Eigenvalues of a Hermitian matrix, and singular values: reflectors reduce the matrix to a real band, sweeps make that
// diagonal, and the same reflectors take the band's vectors to the matrix's.
#pragma once

#include "xshape/reference/linear_algebra/reflect.hpp"
#include "xshape/reference/linear_algebra/sweeps.hpp"

namespace xshape::detail::reference::factor {

/// Each of the two gives false if an element is not finite.
template <class Lines>
class Spectrum : Reflection<Lines> {
  using T = typename Lines::T;
  using R = Real<T>;
  using Base = Reflection<Lines>;
  using Base::a, Base::clear, Base::lines, Base::m, Base::n, Base::problem, Base::room;

 public:
  explicit Spectrum(const Workspace<Lines>& workspace) : Base(workspace) {}

  /// In rising order. It reads one triangle.
  bool eigen(const T* matrix, T* vectors, R* values) {
    const bool is_lower = problem.call.is_lower;
    const Strided<T> lower{matrix, is_lower ? n : 1, is_lower ? 1 : n, !is_lower};
    clear(a.data, n * a.step);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < i; ++j) a[j][i] = conjugated(a[i][j] = lower(i, j));
      a[i][i] = from_real<T>(parts(lower(i, i)).real);
    }
    if (!normalise()) return false;
    tridiagonalise();
    const bool has_converged = band_.diagonalise([&](Index low, Index high) {
      band_.sweep_tridiagonal(low, high, turns_);
      if (has_vectors_) lines.rotate(left_.from(low), high - low, turns_, n);
    });
    sort(values, [](double x, double y) { return x < y; });
    if (!has_vectors_) return has_converged;
    const Rows<T> target = as_columns(left_, n, n);
    Base::apply(by_rows(), 0, larger(n - 1, 0), target.from(1), {0, n}, false);
    Base::store(target, n, n, vectors);
    return has_converged;
  }

  /// In falling order.
  bool singular(const T* matrix, R* values, T* u, T* adjoint_v) {
    const bool is_wide = problem.rows < problem.columns;
    const Strided<T> tall{matrix, is_wide ? 1 : n, is_wide ? m : 1, is_wide};
    clear(a.data, m * a.step);
    for (Index i = 0; i < m; ++i)
      for (Index j = 0; j < n; ++j) a[i][j] = tall(i, j);
    if (!normalise()) return false;
    bidiagonalise();
    const bool has_converged = band_.diagonalise([&](Index low, Index high) {
      band_.sweep_bidiagonal(low, high, turns_, turns_ + 2 * n);
      if (has_vectors_) lines.rotate(left_.from(low), high - low, turns_, n);
      if (has_vectors_) lines.rotate(right_.from(low), high - low, turns_ + 2 * n, n);
    });
    for (Index i = 0; i < n; ++i) {
      if (has_vectors_ && band_.diagonal[i] < 0) lines.divide(right_[i], from_real<T>(-1), {0, n});
      band_.diagonal[i] = magnitude(band_.diagonal[i]);
    }
    sort(values, [](double x, double y) { return x > y; });
    if (!has_vectors_) return has_converged;

    const Index count = problem.call.mode == 'A' ? m : n;
    Rows<T> target = as_columns(left_, m, count);
    Base::apply({{a.data, a.step, 1}, column_taus_, m}, 0, n, target, {0, count}, false);
    is_wide ? store_adjoint(target, m, count, adjoint_v) : Base::store(target, m, count, u);
    target = as_columns(right_, n, n);
    Base::apply(by_rows(), 0, larger(n - 1, 0), target.from(1), {0, n}, false);
    is_wide ? Base::store(target, n, n, u) : store_adjoint(target, n, n, adjoint_v);
    return has_converged;
  }

 private:
  /// Scales the matrix by a power of two, if its squares could leave the range of a double or its sums that of a T.
  bool normalise() {
    const double largest = largest_size(lines, a.data, {0, m * a.step});
    if (!is_finite(largest)) return false;
    if (largest != 0 && (largest < 0x1p-16 || largest > 0x1p16)) {
      scale_ = __builtin_ldexp(1.0, __builtin_ilogb(largest));
      lines.divide(a.data, from_real<T>(scale_), {0, m * a.step});
    }
    clear(Base::vector(0), Base::vector(4) - Base::vector(0));
    if (has_vectors_) Base::set_identity(left_, n);
    if (has_vectors_ && problem.call.routine == Routine::gesdd) Base::set_identity(right_, n);
    return true;
  }

  /// Makes the reflector that clears row k from its second element beyond the diagonal on. Its v takes their place,
  /// and the conjugate of v is left in `across_`.
  T reflect_row(Index k) const {
    across_[k] = T{};
    for (Index j = k + 1; j < n; ++j) across_[j] = conjugated(a[k][j]);
    const auto [tau, image] = make_reflector(lines, across_, {k + 1, n});
    for (Index j = k + 1; j < n; ++j) across_[j] = conjugated(a[k][j] = across_[j]);
    band_.beside[k] = image;
    return row_taus_[k] = tau;
  }

  typename Base::Product by_rows() const { return {{a.data + 1, 1, a.step}, row_taus_, n - 1}; }

  /// `sums_` = the rows from `first` on, each times its weight, in the columns after k.
  void combine_rows(Index first, Index k) const {
    lines.combine(sums_, weights_ + first, a.from(first), m - first, {k + 1, n});
    clear(sums_, k + 1);
  }

  void tridiagonalise() const {
    for (Index k = 0; k < n; ++k) {
      band_.diagonal[k] = parts(a[k][k]).real;
      const T tau = k + 1 < n ? reflect_row(k) : T{};
      if (tau == T{}) continue;
      // The rest of the matrix loses v w^H + w v^H, and `sums_` becomes the conjugate of w.
      const T* const v = a[k];
      for (Index i = k + 1; i < n; ++i) weights_[i] = conjugated(tau * v[i]);
      combine_rows(k + 1, k);
      T overlap{};
      lines.dots(&overlap, {sums_, 0}, 1, across_, {k + 1, n});
      const T correction = tau * overlap * R{-0.5};
      for (Index i = k + 1; i < n; ++i) {
        sums_[i] = sums_[i] + conjugated(correction * v[i]);
        weights_[i] = -v[i];
        down_[i] = -conjugated(sums_[i]);
      }
      for (Index i = k + 1; i < n; i += cached_rows) {
        lines.spread(a.from(i), smaller(cached_rows, n - i), weights_ + i, sums_, {k + 1, n});
        lines.spread(a.from(i), smaller(cached_rows, n - i), down_ + i, across_, {k + 1, n});
      }
    }
  }

  void bidiagonalise() const {
    for (Index k = 0; k < n; ++k) {
      if (k > 0) down_[k - 1] = T{};
      for (Index i = k; i < m; ++i) down_[i] = a[i][k];
      const auto [tau, image] = make_reflector(lines, down_, {k, m});
      column_taus_[k] = tau;
      band_.diagonal[k] = image;
      for (Index i = k; i < m; ++i) weights_[i] = conjugated(a[i][k] = down_[i]);
      if (k + 1 == n) return;
      combine_rows(k, k);
      for (Index i = k; i < m; ++i) weights_[i] = -conjugated(tau) * down_[i];
      lines.spread(a.from(k), 1, weights_ + k, sums_, {k + 1, n});
      const T row_tau = reflect_row(k);
      for (Index i = k + 1; i < m; i += cached_rows) {
        const Index count = smaller(cached_rows, m - i);
        lines.spread(a.from(i), count, weights_ + i, sums_, {k + 1, n});
        lines.dots(weights_ + i, a.from(i), count, across_, {k + 1, n});
        for (Index j = i; j < i + count; ++j) weights_[j] = -row_tau * weights_[j];
        lines.spread(a.from(i), count, weights_ + i, across_, {k + 1, n});
      }
    }
  }

  void sort(R* values, auto comes_before) const {
    for (Index i = 0; i < n; ++i) {
      Index place = i;
      for (; place > 0 && comes_before(band_.diagonal[i], band_.diagonal[order_[place - 1]]); --place)
        order_[place] = order_[place - 1];
      order_[place] = i;
    }
    for (Index i = 0; i < n; ++i) values[i] = static_cast<R>(band_.diagonal[order_[i]] * scale_);
  }

  /// The band's vectors in their order, in the corner of an identity matrix.
  Rows<T> as_columns(Rows<T> vectors, Index height, Index width) const {
    const Rows<T> target = Base::rows_at(room.target, width);
    Base::set_identity(target, height);
    for (Index j = 0; j < n; ++j)
      for (Index i = 0; i < n; ++i) target[i][j] = vectors[order_[j]][i];
    return target;
  }

  static void store_adjoint(Rows<T> from, Index height, Index width, T* to) {
    for (Index j = 0; j < width; ++j)
      for (Index i = 0; i < height; ++i) to[j * height + i] = conjugated(from[i][j]);
  }

  /// Several passes over so many rows find them in the first cache.
  static constexpr Index cached_rows = 8;

  const bool has_vectors_ = problem.call.mode != 'N';
  double scale_ = 1;
  T* const down_ = Base::vector(0);
  T* const across_ = Base::vector(1);
  T* const sums_ = Base::vector(2);
  T* const weights_ = Base::vector(3);
  T* const row_taus_ = Base::vector(4);
  T* const column_taus_ = Base::vector(5);
  const Rows<T> left_ = Base::rows_at(room.bases, n);  // a vector of the band in each row
  const Rows<T> right_ = left_.from(has_vectors_ ? n : 0);
  double* const numbers_ = reinterpret_cast<double*>(Base::memory + room.numbers);
  const Band<R> band_{numbers_, numbers_ + n, n};
  Index* const order_ = reinterpret_cast<Index*>(numbers_ + 2 * n);
  R* const turns_ = reinterpret_cast<R*>(numbers_ + 3 * n);
};

}  // namespace xshape::detail::reference::factor
