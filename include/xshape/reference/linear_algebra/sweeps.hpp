// The QR iteration on a symmetric tridiagonal or an upper bidiagonal matrix, always in double precision.
#pragma once

#include "xshape/reference/linear_algebra/lines.hpp"

namespace xshape::detail::reference::factor {

/// The rotation that takes (x, y) to (length, 0).
struct Turn {
  Turn() = default;

  /// Root and reciprocal are computed side by side, since a sweep spends its time waiting for them.
  Turn(double x, double y) {
    const double square = x * x + y * y;
    if (square > 0x1p-900) {
      length = square_root(square);
      const double inverse = 1 / square;
      cosine = x * inverse * length;
      sine = y * inverse * length;
    } else if (x != 0 || y != 0) {
      *this = Turn(x * 0x1p600, y * 0x1p600);
      length *= 0x1p-600;
    }
  }

  double cosine = 1, sine = 0, length = 0;
};

/// A sweep over the rows from `low` to `high` writes the cosine and sine of each of its turns, as Rs.
template <class R>
struct Band {
  /// Sweeps until `beside` is negligible. False if that takes longer than it ever should.
  bool diagonalise(auto sweep) const {
    constexpr double epsilon = sizeof(R) == 4 ? 0x1p-25 : 0x1p-54;
    double norm = 0;
    for (Index i = 0; i < size; ++i) {
      const double row = magnitude(diagonal[i]) + (i + 1 < size ? magnitude(beside[i]) : 0);
      norm = row > norm ? row : norm;
    }
    Index stalled = 0;
    for (Index high = size - 1, sweeps = 0; high > 0;) {
      // Small values keep their own precision, unless that keeps the iteration from ending.
      const double floor = norm * (stalled > 20 ? epsilon : 0x1p-104);
      Index low = high;
      for (; low > 0; --low) {
        const double link = magnitude(beside[low - 1]);
        if (link <= floor || link <= epsilon * (magnitude(diagonal[low - 1]) + magnitude(diagonal[low]))) break;
      }
      if (low > 0) beside[low - 1] = 0;
      if (low == high) {
        --high;
        stalled = 0;
        continue;
      }
      if (++sweeps > 60 * size) return false;
      ++stalled;
      sweep(low, high);
    }
    return true;
  }

  void sweep_tridiagonal(Index low, Index high, R* turns) const {
    double x = diagonal[low] - nearer_eigenvalue(diagonal[high - 1], beside[high - 1], diagonal[high]);
    double bulge = beside[low];
    double link = bulge;
    for (Index k = low; k < high; ++k) {
      const Turn turn = noted(turns, Turn(x, bulge));
      if (k > low) beside[k - 1] = turn.length;
      const double exchange = (diagonal[k + 1] - diagonal[k]) * turn.sine + 2 * link * turn.cosine;
      diagonal[k] += turn.sine * exchange;
      diagonal[k + 1] -= turn.sine * exchange;
      x = turn.cosine * exchange - link;
      if (k + 1 == high) break;
      bulge = turn.sine * beside[k + 1];
      link = turn.cosine * beside[k + 1];
    }
    beside[high - 1] = x;
  }

  void sweep_bidiagonal(Index low, Index high, R* left, R* right) const {
    double least = infinity, most = 0;
    for (Index k = low; k <= high; ++k) {
      const double each = magnitude(diagonal[k]);
      least = each < least ? each : least;
      most = each > most ? each : most;
    }
    if (least <= 0x1p-53 * most) return sweep_unshifted(low, high, left, right);
    const auto column_square = [&](Index k) {
      return diagonal[k] * diagonal[k] + (k > low ? beside[k - 1] * beside[k - 1] : 0);
    };
    double x = column_square(low) -
               nearer_eigenvalue(column_square(high - 1), diagonal[high - 1] * beside[high - 1], column_square(high));
    double bulge = diagonal[low] * beside[low];
    for (Index k = low; k < high; ++k) {
      const Turn columns = noted(right, Turn(x, bulge));
      if (k > low) beside[k - 1] = columns.length;
      const double link = columns.cosine * beside[k] - columns.sine * diagonal[k];
      const double next = columns.cosine * diagonal[k + 1];
      const Turn rows =
          noted(left, Turn(columns.cosine * diagonal[k] + columns.sine * beside[k], columns.sine * diagonal[k + 1]));
      diagonal[k] = rows.length;
      x = rows.cosine * link + rows.sine * next;
      diagonal[k + 1] = rows.cosine * next - rows.sine * link;
      if (k + 1 == high) break;
      bulge = rows.sine * beside[k + 1];
      beside[k + 1] *= rows.cosine;
    }
    beside[high - 1] = x;
  }

  double* diagonal;
  double* beside;
  Index size;

 private:
  static Turn noted(R*& turns, const Turn& turn) {
    *turns++ = static_cast<R>(turn.cosine);
    *turns++ = static_cast<R>(turn.sine);
    return turn;
  }

  /// Wilkinson's shift: of the symmetric matrix with these three elements, the one nearer to `last`.
  static double nearer_eigenvalue(double first, double link, double last) {
    const double half = (first - last) / 2;
    const double divisor = half + with_sign_of(square_root(half * half + link * link), half);
    return divisor == 0 ? last : last - link * link / divisor;
  }

  /// Demmel and Kahan's sweep, which subtracts nothing, and so carries a zero on the diagonal to its end.
  void sweep_unshifted(Index low, Index high, R* left, R* right) const {
    Turn columns, rows;
    for (Index k = low; k < high; ++k) {
      columns = noted(right, Turn(diagonal[k] * columns.cosine, beside[k]));
      if (k > low) beside[k - 1] = rows.sine * columns.length;
      rows = noted(left, Turn(rows.cosine * columns.length, diagonal[k + 1] * columns.sine));
      diagonal[k] = rows.length;
    }
    const double last = diagonal[high] * columns.cosine;
    diagonal[high] = last * rows.cosine;
    beside[high - 1] = last * rows.sine;
  }
};

}  // namespace xshape::detail::reference::factor
