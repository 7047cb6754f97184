// Forms that reflectors reach in a fixed number of steps, on dense matrices in place. The reflectors are kept where
// LAPACK keeps them: below the elements that they leave.
#pragma once

#include <utility>

#include "xshape/reference/linear_algebra/reflect.hpp"

namespace xshape::detail::reference::factor {

/// Its rows have no padding.
template <class T>
struct Dense : Rows<T> {
  Index columns() const { return this->step; }

  void set_identity() const {
    for (Index i = 0; i < rows; ++i)
      for (Index j = 0; j < columns(); ++j) (*this)[i][j] = from_real<T>(i == j ? 1 : 0);
  }
  void exchange_rows(Index i, Index k) const {
    for (Index j = 0; j < columns(); ++j) std::swap((*this)[i][j], (*this)[k][j]);
  }
  void exchange_columns(Index j, Index k) const {
    for (Index i = 0; i < rows; ++i) std::swap((*this)[i][j], (*this)[i][k]);
  }

  Index rows;
};

/// The Euclidean length of `count` elements that lie `step` apart. It overflows only if the length does.
template <class T>
[[gnu::noinline]] double length_of(const T* x, Index count, Index step) {
  double scale = 0, sum = 0;
  for (Index i = 0; i < count; ++i) scale = float_binary(Opcode::maximum, scale, size_of(x[i * step]));
  for (Index i = 0; i < count && scale != 0; ++i) {
    const Cartesian each{parts(x[i * step]).real / scale, parts(x[i * step]).imag / scale};
    sum += each.real * each.real + each.imag * each.imag;
  }
  return scale * square_root(sum);
}

/// One reflector at a time, which acts on the rows or the columns of its `span`.
template <class T>
class Mirror {
 public:
  /// Room for two lines of any matrix that it will meet.
  Mirror(T* room, Index longest) : v(room), sums_(room + longest) {}

  /// Becomes the one that clears `v` within `its_span`, but for the first element. Gives what that becomes.
  [[gnu::noinline]] double aim(Columns its_span) {
    const Reflector<T> made = make_reflector(Lines{}, v, span = its_span);
    tau = made.tau;
    return made.image;
  }

  /// The same for part of a column, which is left with the reflector in the place of the zeros.
  void clear_column(Rows<T> a, Index column, Columns rows) {
    for (Index i = rows.begin; i < rows.end; ++i) v[i] = a[i][column];
    a[rows.begin][column] = from_real<T>(aim(rows));
    for (Index i = rows.begin + 1; i < rows.end; ++i) a[i][column] = v[i];
  }

  /// Becomes one that `clear_column` left.
  void take(Rows<T> a, Index column, Columns rows, T its_tau) {
    span = rows;
    tau = its_tau;
    for (Index i = rows.begin; i < rows.end; ++i) v[i] = i == rows.begin ? from_real<T>(1) : a[i][column];
  }

  /// a = H^H a, in these columns.
  [[gnu::noinline]] void adjoint_times(Rows<T> a, Columns columns) const {
    if (tau == T{}) return;
    for (Index j = columns.begin; j < columns.end; ++j) sums_[j] = T{};
    for (Index i = span.begin; i < span.end; ++i) {
      const T weight = conjugated(v[i]);
      Lines::spread({sums_, 0}, 1, &weight, a[i], columns);
    }
    for (Index i = span.begin; i < span.end; ++i) {
      const T weight = -conjugated(tau) * v[i];
      Lines::spread(a.from(i), 1, &weight, sums_, columns);
    }
  }

  /// a = a H, in the first rows.
  [[gnu::noinline]] void after(Rows<T> a, Index rows) const {
    for (Index i = 0; i < rows && tau != T{}; ++i) {
      T* const row = a[i];
      T sum{};
      for (Index j = span.begin; j < span.end; ++j) sum = sum + row[j] * v[j];
      sum = sum * tau;
      for (Index j = span.begin; j < span.end; ++j) row[j] = row[j] - sum * conjugated(v[j]);
    }
  }

  T* v;
  T tau{};
  Columns span{};

 private:
  using Lines = PlainLines<T>;

  T* sums_;
};

/// a = Q^H a Q, with zeros below the subdiagonal in the columns of `part`. It calls `visit(k)` after each reflector.
template <class T>
void to_hessenberg(Dense<T> a, Columns part, Mirror<T>& mirror, const auto& visit) {
  for (Index k = part.begin; k + 1 < part.end; ++k) {
    mirror.clear_column(a, k, {k + 1, part.end});
    mirror.after(a, part.end);
    mirror.adjoint_times(a, {k + 1, a.columns()});
    visit(k);
  }
}

/// The Hessenberg form of a Hermitian matrix, of which one triangle is read and written. The upper one is the lower
/// one of the matrix with its rows and columns reversed. `full` is room for a copy.
[[gnu::cold]] inline void to_tridiagonal(Dense<Cartesian> a, bool is_lower, Dense<Cartesian> full,
                                         Mirror<Cartesian>& mirror, Cartesian* const (&lines)[3]) {
  const auto [diagonal, beside, taus] = lines;
  const Index n = a.rows;
  const auto place = [&](Index i, Index count) { return is_lower ? i : count - 1 - i; };
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) full[j][i] = conjugate(full[i][j] = a[place(i, n)][place(j, n)]);
    full[i][i].imag = 0;
  }
  to_hessenberg(full, {0, n}, mirror, [&, beside = beside, taus = taus](Index k) {
    taus[place(k, n - 1)] = mirror.tau;
    beside[place(k, n - 1)] = full[k + 1][k];
  });
  for (Index i = 0; i < n; ++i) {
    diagonal[place(i, n)] = full[i][i] = Cartesian{full[i][i].real};
    for (Index j = 0; j <= i; ++j) a[place(i, n)][place(j, n)] = full[i][j];
  }
}

/// QR of the columns in the order that takes the longest remainder first. Those that `lead` come before all others.
[[gnu::cold]] inline void pivoted_qr(Dense<Cartesian> a, const s32* leads, s32* order, Cartesian* taus,
                                     Mirror<Cartesian>& mirror) {
  const auto exchange = [&](Index j, Index k) {
    a.exchange_columns(j, k);
    std::swap(order[j], order[k]);
  };
  Index leading = 0;
  for (Index j = 0; j < a.columns(); ++j) {
    order[j] = static_cast<s32>(j + 1);
    if (leads[j] != 0) exchange(j, leading++);
  }
  for (Index k = 0; k < smaller(a.rows, a.columns()); ++k) {
    Index best = k;
    double longest = 0;
    for (Index j = k; j < a.columns() && k >= leading; ++j) {
      const double length = length_of(a[k] + j, a.rows - k, a.step);
      if (length > longest) best = j;
      if (length > longest) longest = length;
    }
    exchange(k, best);
    mirror.clear_column(a, k, {k, a.rows});
    mirror.adjoint_times(a, {k + 1, a.columns()});
    taus[k] = mirror.tau;
  }
}

/// Multiplies `c` by the product Q of so many reflectors, or by its adjoint.
[[gnu::cold]] inline void multiply_by_reflectors(Dense<Cartesian> reflectors, Span<const Cartesian> taus, bool is_left,
                                                 bool is_adjoint, Dense<Cartesian> c, Mirror<Cartesian>& mirror) {
  const bool goes_forwards = is_left == is_adjoint;
  for (Index step = 0; step < taus.size(); ++step) {
    const Index k = goes_forwards ? step : taus.size() - 1 - step;
    mirror.take(reflectors, k, {k, reflectors.rows}, goes_forwards ? taus[k] : conjugate(taus[k]));
    is_left ? mirror.adjoint_times(c, {0, c.columns()}) : mirror.after(c, c.rows);
  }
}

}  // namespace xshape::detail::reference::factor
