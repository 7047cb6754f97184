// What the factorisations do to the rows of a matrix. They are written once over these few operations, which the
// evaluator and small static tensors take as plain loops, and the kernel in vectors.
#pragma once

#include "xshape/literal/view.hpp"
#include "xshape/reference/binary.hpp"
#include "xshape/reference/complex_math.hpp"

namespace xshape::detail::reference::factor {

// An element is a float, a double or a Cartesian.

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T>;

template <class T>
using Real = std::conditional_t<is_real<T>, T, double>;

template <class T>
constexpr T from_real(double x) {
  return T{static_cast<Real<T>>(x)};
}

template <class T>
constexpr Cartesian parts(T x) {
  return Cartesian{x};
}

template <class T>
constexpr T conjugated(T x) {
  if constexpr (!is_real<T>) x = conjugate(x);
  return x;
}

template <class T>
constexpr T over(T a, T b) {
  if constexpr (is_real<T>) {
    return a / b;
  } else {
    return quotient(a, b);
  }
}

/// What LAPACK chooses pivots by.
template <class T>
constexpr Real<T> size_of(T x) {
  if constexpr (is_real<T>) {
    return magnitude(x);
  } else {
    return magnitude(x.real) + magnitude(x.imag);
  }
}

/// Rows that are each contiguous.
template <class T>
struct Rows {
  T* operator[](Index i) const { return data + i * step; }
  Rows from(Index row, Index column = 0) const { return {data + row * step + column, step}; }

  T* data;
  Index step;
};

template <class T>
struct Strided {
  T operator()(Index i, Index j) const {
    return is_conjugated ? conjugated(data[i * down + j * across]) : data[i * down + j * across];
  }

  const T* data;
  Index down;
  Index across;
  bool is_conjugated = false;
};

struct Columns {
  Index begin;
  Index end;
};

/// Another set of these operations may widen `columns` to multiples of its `unit`. So rows are padded with zeros, and
/// an `x` is zero outside the columns that it is given with.
template <class Element>
struct PlainLines {
  using T = Element;
  static constexpr Index unit = 1;
  static constexpr Index block = 1;  // how many reflectors are applied at a time

  /// y = the sum of c[k] rows[k]. It may be one of them.
  static void combine(T* y, const T* c, Rows<T> rows, Index count, Columns columns) {
    for (Index j = columns.begin; j < columns.end; ++j) {
      T sum{};
      for (Index k = 0; k < count; ++k) sum = sum + c[k] * rows[k][j];
      y[j] = sum;
    }
  }

  /// rows[k] += c[k] x
  static void spread(Rows<T> rows, Index count, const T* c, const T* x, Columns columns) {
    for (Index k = 0; k < count; ++k)
      for (Index j = columns.begin; j < columns.end; ++j) rows[k][j] = rows[k][j] + c[k] * x[j];
  }

  /// c[k] = rows[k] times the conjugate of x
  static void dots(T* c, Rows<T> rows, Index count, const T* x, Columns columns) {
    for (Index k = 0; k < count; ++k) {
      T sum{};
      for (Index j = columns.begin; j < columns.end; ++j) sum = sum + rows[k][j] * conjugated(x[j]);
      c[k] = sum;
    }
  }

  static void divide(T* x, T divisor, Columns columns) {
    if constexpr (!is_real<T>) {
      if (size_of(divisor) > 0x1p-500 && size_of(divisor) < 0x1p500) {  // which has a reciprocal
        const T reciprocal = over(from_real<T>(1), divisor);
        for (Index j = columns.begin; j < columns.end; ++j) x[j] = x[j] * reciprocal;
        return;
      }
    }
    for (Index j = columns.begin; j < columns.end; ++j) x[j] = over(x[j], divisor);
  }

  /// Of the first element with the largest `size_of`, above which a NaN ranks. There is at least one.
  static Index position_of_largest(const T* x, Columns columns) {
    Index best = columns.begin;
    SignedBits<Real<T>> most = 0;
    for (Index j = columns.begin; j < columns.end; ++j) {
      const auto bits = total_order_key(size_of(x[j]));
      best = bits > most ? j : best;
      most = bits > most ? bits : most;
    }
    return best;
  }

  /// Turns rows k and k + 1 by the cosine turns[2 k] and the sine turns[2 k + 1], for each k in order.
  static void rotate(Rows<T> rows, Index count, const Real<T>* turns, Index width) {
    for (Index k = 0; k < count; ++k) {
      const Real<T> cosine = turns[2 * k], sine = turns[2 * k + 1];
      for (Index j = 0; j < width; ++j) {
        const T upper = rows[k][j], lower = rows[k + 1][j];
        rows[k][j] = upper * cosine + lower * sine;
        rows[k + 1][j] = lower * cosine - upper * sine;
      }
    }
  }

  /// out += a b
  static void add_product(Rows<T> out, Strided<T> a, Rows<T> b, Index height, Index depth, Index width) {
    for (Index i = 0; i < height; ++i)
      for (Index k = 0; k < depth; ++k) {
        const T c = a(i, k);
        spread(out.from(i), 1, &c, b[k], {0, width});
      }
  }
};

template <class Lines>
Real<typename Lines::T> largest_size(const Lines& lines, const typename Lines::T* x, Columns columns) {
  return columns.begin == columns.end ? 0 : size_of(x[lines.position_of_largest(x, columns)]);
}

}  // namespace xshape::detail::reference::factor
