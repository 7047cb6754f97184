// The Schur form A = Z T Z^H of any square matrix, by the implicitly shifted QR iteration.
//
// A real matrix stays real: each sweep takes a shift and its conjugate at once, and each pair of complex eigenvalues is
// left as a 2x2 block with equal elements on its diagonal.
#pragma once

#include "xshape/reference/linear_algebra/reductions.hpp"
#include "xshape/reference/linear_algebra/sweeps.hpp"

namespace xshape::detail::reference::factor {

/// T is double or Cartesian.
template <class T>
class Schur {
 public:
  /// `t` holds the matrix. `z` has no rows if it is not wanted. `epsilon` is that of the caller's elements.
  Schur(Dense<T> t, Dense<T> z, Mirror<T> mirror, double epsilon) : t_(t), z_(z), mirror_(mirror), epsilon_(epsilon) {}

  /// False if the iteration takes longer than it ever should.
  [[gnu::cold]] bool factorise() {
    z_.set_identity();
    to_hessenberg(t_, {0, n_}, mirror_, [&](Index k) {
      mirror_.after(z_, z_.rows);
      for (Index i = k + 2; i < n_; ++i) t_[i][k] = T{};
    });
    for (Index last = n_ - 1, sweeps = 0; last > 0;) {
      Index first = last;
      while (first > 0 && !is_negligible(first)) --first;
      if (first > 0) t_[first][first - 1] = T{};
      if (last - first < shifts) {
        if constexpr (is_real<T>)
          if (first < last) standardise(first);
        last = first - 1;
        sweeps = 0;
      } else if (++sweeps > 30 * larger(n_, 10)) {
        return false;
      } else {
        sweep(first, last, sweeps % 10 == 0 ? unusual_shift(last) : nearer_eigenvalue(last));
      }
    }
    return true;
  }

 private:
  static constexpr Index shifts = is_real<T> ? 2 : 1;  // in a sweep

  /// Whether the element left of the diagonal can be dropped. The last test, Ahues and Tisseur's, keeps small
  /// eigenvalues accurate.
  bool is_negligible(Index k) const {
    const double below = size_of(t_[k][k - 1]);
    if (below < 0x1p-900) return true;
    double around = size_of(t_[k - 1][k - 1]) + size_of(t_[k][k]);
    if (around == 0) around = (k > 1 ? size_of(t_[k - 1][k - 2]) : 0) + (k + 1 < n_ ? size_of(t_[k + 1][k]) : 0);
    if (below > epsilon_ * around) return false;
    const double effect = below / around * size_of(t_[k - 1][k]);
    return effect < 0x1p-900 ||
           effect <= epsilon_ * (size_of(t_[k][k]) / around) * size_of(t_[k - 1][k - 1] - t_[k][k]);
  }

  /// Of the 2x2 block that ends at `k`, the one nearer to its last element.
  Cartesian nearer_eigenvalue(Index k) const {
    const double scale = size_of(t_[k - 1][k - 1]) + size_of(t_[k - 1][k]) + size_of(t_[k][k - 1]) + size_of(t_[k][k]);
    const Cartesian half = parts(t_[k - 1][k - 1] - t_[k][k]) * (0.5 / scale);
    const Cartesian across = parts(t_[k - 1][k]) * (1 / scale) * (parts(t_[k][k - 1]) * (1 / scale));
    if (across == Cartesian{}) return parts(t_[k][k]);
    const Cartesian root = c_function(Opcode::sqrt, half * half + across);
    const Cartesian divisor = (half * conjugate(root)).real < 0 ? half - root : half + root;
    return parts(t_[k][k]) - quotient(across, divisor) * scale;
  }

  /// It breaks the cycle that a permutation matrix would fall into.
  Cartesian unusual_shift(Index k) const {
    return parts(t_[k][k]) + Cartesian{0.75, 0.66} * (size_of(t_[k][k - 1]) + (k > 1 ? size_of(t_[k - 1][k - 2]) : 0));
  }

  /// Starts with the first column of the shifted matrix, and chases the bulge that this makes down to the last row.
  void sweep(Index first, Index last, Cartesian shift) {
    T* const v = mirror_.v + first;
    const Cartesian corner = parts(t_[first][first]) - shift;
    if constexpr (is_real<T>) {
      const double scale = size_of(corner) + size_of(t_[first + 1][first]);
      const double below = t_[first + 1][first] / scale;
      v[0] = below * t_[first][first + 1] + (corner * (1 / scale) * conjugate(corner)).real;
      v[1] = below * (corner.real + t_[first + 1][first + 1] - shift.real);
      v[2] = below * t_[first + 2][first + 1];
    } else {
      v[0] = corner;
      v[1] = t_[first + 1][first];
    }
    for (Index k = first; k < last; ++k) {
      const Columns span{k, smaller(k + shifts, last) + 1};
      for (Index i = k; i < span.end && k > first; ++i) mirror_.v[i] = std::exchange(t_[i][k - 1], T{});
      const double image = mirror_.aim(span);
      if (k > first) t_[k][k - 1] = from_real<T>(image);
      mirror_.adjoint_times(t_, {k, n_});
      mirror_.after(t_, smaller(span.end, last) + 1);
      mirror_.after(z_, z_.rows);
    }
  }

  /// Makes the real block at `k` triangular, or if its eigenvalues are complex, makes its diagonal elements equal.
  void standardise(Index k) const {
    double &a = t_[k][k], &b = t_[k][k + 1], &c = t_[k + 1][k], &d = t_[k + 1][k + 1];
    const double scale = magnitude(a - d) + magnitude(b) + magnitude(c);
    const auto half = [&] { return (a - d) / (2 * scale); };
    const auto discriminant = [&] { return half() * half() + b / scale * (c / scale); };
    if (discriminant() < 0 && a != d) {
      const double sum = (b + c) / scale;
      const double length = magnitude(Cartesian{sum, 2 * half()});
      turn(k, Turn(length + magnitude(sum), -2 * half() * with_sign_of(1, sum)));
      a = d = (a + d) / 2;
    }
    if (discriminant() < 0) return;
    turn(k, Turn(half() + with_sign_of(square_root(discriminant()), half()), c / scale));
    c = 0;
  }

  /// Rows k and k + 1, and those columns.
  void turn(Index k, const Turn& by) const {
    const double turns[] = {by.cosine, by.sine};
    PlainLines<T>::rotate(t_.from(k, k), 1, turns, n_ - k);
    for (const Dense<T>& matrix : {Dense<T>{t_, k + 2}, z_})
      for (Index i = 0; i < matrix.rows; ++i) PlainLines<T>::rotate({matrix[i] + k, 1}, 1, turns, 1);
  }

  Dense<T> t_;
  Dense<T> z_;
  Mirror<T> mirror_;
  double epsilon_;
  Index n_ = t_.rows;
};

}  // namespace xshape::detail::reference::factor
