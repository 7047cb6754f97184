// Inverses and determinants of 2 x 2 to 4 x 4 matrices by cofactors, for those matrices where that is accurate.
#pragma once

#include <limits>

#include "xshape/kernels/map/math.hpp"
#include "xshape/simd/shuffle.hpp"
#include "xshape/tensor/inlined/loop.hpp"

namespace xshape::detail::inlined {

[[gnu::always_inline]] inline float magnitude(float x) { return __builtin_fabsf(x); }
[[gnu::always_inline]] inline double magnitude(double x) { return __builtin_fabs(x); }

/// A row of four, in one register or two.
template <class T>
class Quad {
  using V = simd::NativeVec<T, 4>;
  static constexpr int parts = 4 / V::lanes;

 public:
  [[gnu::always_inline]] static Quad load(const T* from) {
    return of([=](int i) { return V::load(from + i * V::lanes); });
  }

  [[gnu::always_inline]] static Quad filled(T value) {
    return of([=](int) { return V(value); });
  }

  /// Each element j changes places with element j ^ distance.
  template <int distance>
  [[gnu::always_inline]] friend Quad swapped(const Quad& a) {
    return of([&](int i) {
      const auto other =
          simd::as<typename V::Bits>(a.part_[i ^ (distance / V::lanes)]);  // SSE2 shuffles floats only in place.
      return simd::as<V>(simd::shuffle<simd::partner_lane<distance % V::lanes>>(other, other));
    });
  }

  [[gnu::always_inline]] T sum() const { return simd::sum(simd::fold_registers<simd::Plus>(part_)); }

  [[gnu::always_inline]] friend Quad operator+(const Quad& a, const Quad& b) {
    return of([&](int i) { return a.part_[i] + b.part_[i]; });
  }
  [[gnu::always_inline]] friend Quad operator-(const Quad& a, const Quad& b) {
    return of([&](int i) { return a.part_[i] - b.part_[i]; });
  }
  [[gnu::always_inline]] friend Quad operator*(const Quad& a, const Quad& b) {
    return of([&](int i) { return a.part_[i] * b.part_[i]; });
  }
  [[gnu::always_inline]] friend Quad magnitude(const Quad& a) {
    return of([&](int i) { return kernels::math::Functions<V>::abs(a.part_[i]); });
  }

  /// As the columns of a matrix.
  [[gnu::always_inline]] static void store_columns(T* out, const Quad (&columns)[4]) {
#pragma GCC unroll 4
    for (int square = 0; square < parts * parts; ++square) {
      const int down = square / parts, across = square % parts;
      V rows[V::lanes];
#pragma GCC unroll 4
      for (int i = 0; i < V::lanes; ++i) rows[i] = columns[across * V::lanes + i].part_[down];
      simd::transpose(rows);
#pragma GCC unroll 4
      for (int i = 0; i < V::lanes; ++i) rows[i].store(out + 4 * (down * V::lanes + i) + across * V::lanes);
    }
  }

  V part_[parts];

 private:
  [[gnu::always_inline]] static Quad of(const auto& part) {
    if constexpr (parts == 1) {
      return {{part(0)}};
    } else {
      return {{part(0), part(1)}};
    }
  }
};

/// A sum of magnitudes gets this much more for each product, to cover what that may lose by underflow.
template <class T>
inline constexpr T least_product = (std::numeric_limits<T>::min)() * T{0x1p30};

/// A determinant, and the sum of the magnitudes of its terms.
template <class T>
struct Expansion {
  /// Whether at most 6 bits have cancelled, and nothing has overflowed. The scale of a row or a column has no bearing
  /// on that, nor has the shift of an affine map.
  [[gnu::always_inline]] bool is_accurate() const { return magnitude(det) * 64 > permanent + least_product<T>; }

  T det;
  T permanent;
};

template <class T, Index n>
struct Cofactors;

template <class T>
struct Cofactors<T, 2> : Expansion<T> {
  [[gnu::always_inline]] explicit Cofactors(const T* its)
      : Expansion<T>{its[0] * its[3] - its[1] * its[2], magnitude(its[0] * its[3]) + magnitude(its[1] * its[2])},
        a(its) {}

  [[gnu::always_inline]] void store_inverse(T* __restrict out) const {
    const T factor = 1 / this->det;
    out[0] = a[3] * factor;
    out[1] = a[1] * -factor;
    out[2] = a[2] * -factor;
    out[3] = a[0] * factor;
  }

  const T* a;
};

template <class T>
struct Cofactors<T, 3> : Expansion<T> {
  [[gnu::always_inline]] explicit Cofactors(const T* its) : a(its) {
    T most[3];
#pragma GCC unroll 3
    for (int j = 0; j < 3; ++j) {
      const T plus = term(a + 3, a + 6, j), minus = term(a + 6, a + 3, j);
      first[j] = plus - minus;
      most[j] = magnitude(a[j]) * (magnitude(plus) + magnitude(minus) + least_product<T>);
    }
    this->det = a[0] * first[0] + a[1] * first[1] + a[2] * first[2];
    this->permanent = most[0] + most[1] + most[2];
  }

  /// The first row is scaled at the start, so that no product is much larger than its result.
  [[gnu::always_inline]] void store_inverse(T* __restrict out) const {
    const T factor = 1 / this->det;
    const T top[] = {a[0] * factor, a[1] * factor, a[2] * factor};
#pragma GCC unroll 3
    for (Index j = 0; j < 3; ++j) {
      out[3 * j] = first[j] * factor;
      out[3 * j + 1] = term(a + 6, top, j) - term(top, a + 6, j);
      out[3 * j + 2] = term(top, a + 3, j) - term(a + 3, top, j);
    }
  }

  /// Of element j of the cross product of two rows.
  [[gnu::always_inline]] static T term(const T* x, const T* y, Index j) { return x[(j + 1) % 3] * y[(j + 2) % 3]; }

  const T* a;
  T first[3];  // the cofactors of the first row
};

/// Without column j, the others are j ^ 1, j ^ 2 and j ^ 3, and that order is always an even one.
template <class T>
struct Cofactors<T, 4> : Expansion<T> {
  using Row = Quad<T>;

  /// Of two rows. Element j of `without_k` is the minor without the columns j and j ^ k.
  struct Minors {
    /// Element j is the minor of `row` and those two, without column j.
    [[gnu::always_inline]] Row with(const Row& row) const {
      return swapped<1>(row) * without_1 + swapped<2>(row) * without_2 + swapped<3>(row) * without_3;
    }

    Row without_1, without_2, without_3;
  };

  /// `join` takes the two products of each.
  [[gnu::always_inline]] static Minors minors(const Row& x, const Row& y, const auto& join) {
    const Row p1 = x * swapped<1>(y), p2 = x * swapped<2>(y), p3 = x * swapped<3>(y);
    return {swapped<2>(join(p1, swapped<1>(p1))), swapped<3>(join(p2, swapped<2>(p2))),
            swapped<1>(join(p3, swapped<3>(p3)))};
  }

  [[gnu::always_inline]] explicit Cofactors(const T* a)
      : rows{Row::load(a), Row::load(a + 4), Row::load(a + 8), Row::load(a + 12)},
        lower(minors(rows[2], rows[3], difference)),
        first(lower.with(rows[1])) {
    const Minors most = minors(magnitude(rows[2]), magnitude(rows[3]), sum);
    const Row size = magnitude(rows[0]) + magnitude(rows[1]) + magnitude(rows[2]) + magnitude(rows[3]) + Row::filled(1);
    const Row lost = size * size * size * Row::filled(least_product<T>);  // infinite if a cofactor may overflow
    this->det = (rows[0] * first).sum();
    this->permanent = (magnitude(rows[0]) * most.with(magnitude(rows[1])) + lost).sum();
  }

  [[gnu::always_inline]] void store_inverse(T* out) const {
    const Minors upper = minors(rows[0], rows[1], difference);
    const Row plus = Row::filled(1 / this->det), minus = Row::filled(-(1 / this->det));
    Row::store_columns(
        out, {first * plus, lower.with(rows[0]) * minus, upper.with(rows[3]) * plus, upper.with(rows[2]) * minus});
  }

  static constexpr auto sum = [](const Row& p, const Row& q) { return p + q; };
  static constexpr auto difference = [](const Row& p, const Row& q) { return p - q; };

  Row rows[4];
  Minors lower;
  Row first;  // the cofactors of the first row
};

}  // namespace xshape::detail::inlined
