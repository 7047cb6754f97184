// Eigenvalues and eigenvectors of any square matrix: it is balanced, brought to its Schur form, and the vectors of that
// form are found by substitution.
#pragma once

#include "xshape/reference/linear_algebra/schur.hpp"

namespace xshape::detail::reference::factor {

/// The rows of a balanced matrix. Each was the row `origin`, and was divided by `scale`.
struct BalancedRow {
  Index origin;
  double scale;
};

/// Exchanges rows, and the same columns, to set aside the eigenvalues that the zeros give away. Gives what remains.
[[gnu::cold]] inline Columns isolate_eigenvalues(Dense<Cartesian> a, BalancedRow* rows) {
  Columns rest{0, a.rows};
  const auto is_alone = [&](Index k, Index down, Index across) {
    for (Index j = rest.begin; j < rest.end; ++j)
      if (j != k && a.data[k * down + j * across] != Cartesian{}) return false;
    return true;
  };
  const auto exchange = [&](Index i, Index k) {
    a.exchange_rows(i, k);
    a.exchange_columns(i, k);
    std::swap(rows[i], rows[k]);
  };
  for (Index before = -1; before != rest.end;) {
    before = rest.end;
    for (Index i = before - 1; i >= 0; --i)
      if (is_alone(i, a.step, 1)) exchange(i, --rest.end);
  }
  for (Index before = -1; before != rest.begin;) {
    before = rest.begin;
    for (Index j = before; j < rest.end; ++j)
      if (is_alone(j, 1, a.step)) exchange(j, rest.begin++);
  }
  return rest;
}

/// Scales by powers of two, which round nothing, until each row is about as long as its column.
[[gnu::cold]] inline void equalise(Dense<Cartesian> a, Columns part, BalancedRow* rows) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (Index k = part.begin; k < part.end; ++k) {
      const double column = length_of(a[part.begin] + k, part.end - part.begin, a.step);
      const double row = length_of(a[k] + part.begin, part.end - part.begin, 1);
      double factor = 1;
      while (column * factor < row / factor / 2 && rows[k].scale * factor < 0x1p200) factor *= 2;
      while (column * factor / 2 >= row / factor && rows[k].scale * factor > 0x1p-200) factor /= 2;
      if (column == 0 || row == 0 || column * factor + row / factor >= 0.95 * (column + row)) continue;
      for (Index j = 0; j < a.rows; ++j) {
        a[k][j] = a[k][j] * (1 / factor);
        a[j][k] = a[j][k] * factor;
      }
      rows[k].scale *= factor;
      has_changed = true;
    }
  }
}

/// The factors of a balanced matrix. Those of a real one are real.
class SchurForm {
 public:
  SchurForm(Dense<Cartesian> t, Dense<Cartesian> z, bool is_real, double epsilon)
      : t_(t), z_(z), is_real_(is_real), epsilon_(epsilon) {}

  /// Of a pair, the first has the positive imaginary part.
  Cartesian eigenvalue(Index k) const {
    if (starts_pair(k - 1)) return conjugate(eigenvalue(k - 1));
    if (!starts_pair(k)) return t_[k][k];
    return {t_[k][k].real, square_root(size_of(t_[k][k + 1])) * square_root(size_of(t_[k + 1][k]))};
  }

  /// Each column of `vectors` becomes a right eigenvector of the matrix before it was balanced. `x` is room for one.
  [[gnu::cold]] void find_vectors(Dense<Cartesian> vectors, const BalancedRow* rows, Cartesian* x) const {
    for (Index k = 0; k < n_; ++k) {
      if (starts_pair(k - 1)) {
        for (Index i = 0; i < n_; ++i) vectors[i][k] = conjugate(vectors[i][k - 1]);
        continue;
      }
      const Index end = substitute(k, x);
      for (Index i = 0; i < n_; ++i) vectors[rows[i].origin][k] = product(z_[i], x, {0, end}) * rows[i].scale;
      normalise(vectors, k);
    }
  }

  /// Becomes the form of the adjoint, whose right vectors are the left ones of this, in reverse order.
  [[gnu::cold]] void take_adjoint(BalancedRow* rows) const {
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_ - 1 - i; ++j) std::swap(t_[i][j], t_[n_ - 1 - j][n_ - 1 - i]);
      if (2 * i + 1 < n_) z_.exchange_columns(i, n_ - 1 - i);
      rows[i].scale = 1 / rows[i].scale;
    }
    for (Index i = 0; i < n_ * n_; ++i) t_.data[i] = conjugate(t_.data[i]);
  }

 private:
  bool starts_pair(Index k) const { return k >= 0 && k + 1 < n_ && t_[k + 1][k] != Cartesian{}; }

  [[gnu::noinline, gnu::hot]] static Cartesian product(const Cartesian* row, const Cartesian* x, Columns columns) {
    Cartesian sum;
    for (Index j = columns.begin; j < columns.end; ++j) sum = sum + row[j] * x[j];
    return sum;
  }

  /// Solves (T - eigenvalue k) x = 0. The elements from the returned index on are zeros, and are not written.
  Index substitute(Index k, Cartesian* x) const {
    const Cartesian value = eigenvalue(k);
    const Index end = starts_pair(k) ? k + 2 : k + 1;
    x[k] = {1};
    if (starts_pair(k)) {
      const double above = t_[k][k + 1].real, below = t_[k + 1][k].real;
      const bool is_upper_larger = magnitude(above) >= magnitude(below);
      x[k] = {is_upper_larger ? 1 : -value.imag / below};
      x[k + 1] = {0, is_upper_larger ? value.imag / above : 1};
    }
    // A repeated eigenvalue would have it divide by zero.
    const double least = float_binary(Opcode::maximum, epsilon_ * size_of(value), 0x1p-300);
    const auto nonzero = [](Cartesian divisor, double floor) {
      return size_of(divisor) < floor ? Cartesian{floor} : divisor;
    };
    for (Index j = k - 1; j >= 0; --j) {
      const Cartesian lower = -product(t_[j], x, {j + 1, end}), d = t_[j][j] - value;
      if (starts_pair(j - 1)) {
        const Cartesian upper = -product(t_[j - 1], x, {j + 1, end}), b = t_[j - 1][j], c = t_[j][j - 1];
        const Cartesian determinant = nonzero(d * d - b * c, least * (size_of(b) + size_of(c) + size_of(d)));
        x[j] = quotient(d * lower - c * upper, determinant);
        x[j - 1] = quotient(d * upper - b * lower, determinant);
        --j;
      } else {
        x[j] = quotient(lower, nonzero(d, least));
      }
      if (const double size = size_of(x[j]) + size_of(x[j + 1]); size > 0x1p100)
        for (Index i = j; i < end; ++i) x[i] = x[i] * (1 / size);
    }
    return end;
  }

  /// To length 1, with a real number as the largest element. That of a real matrix keeps the sign of its real part.
  void normalise(Dense<Cartesian> vectors, Index k) const {
    Index largest = 0;
    for (Index i = 0; i < n_; ++i)
      if (magnitude(vectors[i][k]) > magnitude(vectors[largest][k])) largest = i;
    const Cartesian pivot = vectors[largest][k];
    const double sign = is_real_ ? with_sign_of(1, pivot.real) : 1;
    const Cartesian factor = conjugate(pivot) * (sign / magnitude(pivot)) * (1 / length_of(vectors[0] + k, n_, n_));
    for (Index i = 0; i < n_; ++i) vectors[i][k] = vectors[i][k] * factor;
    vectors[largest][k].imag = 0;
  }

  Dense<Cartesian> t_;
  Dense<Cartesian> z_;
  bool is_real_;
  double epsilon_;
  Index n_ = t_.rows;
};

}  // namespace xshape::detail::reference::factor
