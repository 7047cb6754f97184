// One of Stockham's passes, over several lines at once. Real and imaginary parts alternate in a register.
#pragma once

#include "xshape/kernels/reach.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

inline constexpr int largest_radix = 31;

/// Splits each of `interleaved` transforms of length `radix * count` into `radix` shorter ones. An element of all of
/// them, in all the lines, is a run of `run` numbers. Both arrays have room for a register more.
template <class T>
struct FourierPass {
  const T* from;
  T* to;
  const T* roots;  // of unity, for the whole length and in the transform's direction
  Index radix, count, interleaved, run;
  T turn;  // the imaginary part of the fourth root
  T scale;
};

/// A radix of 0 stands for any odd one.
template <class T, int known_radix>
struct Butterflies {
  static constexpr int room = known_radix == 0 ? largest_radix : known_radix;

  template <class Isa>
  [[gnu::always_inline]] static void run(const FourierPass<T>& given) {
    using V = simd::Vec<Isa, T>;
    const FourierPass<T> pass = given;
    const Index radix = known_radix == 0 ? pass.radix : known_radix;
    const V signs = simd::shuffle<alternate_lane<V::lanes>>(V(T{-1}), V(T{1}));
    V cosines[room];
    V sines[room];
    for (Index k = 0; k < radix; ++k) {
      cosines[k] = pass.roots[2 * k * pass.count * pass.interleaved];
      sines[k] = signs * (known_radix == 4 ? pass.turn : pass.roots[2 * k * pass.count * pass.interleaved + 1]);
    }
    for (Index p = 0; p < pass.count; ++p) {
      V reals[room];
      V imaginaries[room];
#pragma GCC unroll 5
      for (Index k = 1; k < radix; ++k) {
        reals[k] = pass.roots[2 * p * k * pass.interleaved] * pass.scale;
        imaginaries[k] = signs * (pass.roots[2 * p * k * pass.interleaved + 1] * pass.scale);
      }
      // The last register of a long run overlaps the one before. That of a short run spills into the next runs, which
      // are written later.
      for (Index next = 0; next < pass.run; next += V::lanes) {
        const Index at = larger(0, smaller(next, pass.run - V::lanes));
        V x[room]{};
        V y[room];
#pragma GCC unroll 5
        for (Index k = 0; k < radix; ++k) x[k] = V::load(pass.from + (p + k * pass.count) * pass.run + at);
        transform(x, y, radix, cosines, sines);
        T* to = pass.to + p * radix * pass.run + at;
        (y[0] * pass.scale).store(to);
#pragma GCC unroll 5
        for (Index k = 1; k < radix; ++k) fma(swapped(y[k]), imaginaries[k], y[k] * reals[k]).store(to + k * pass.run);
      }
    }
  }

 private:
  template <int lanes>
  static constexpr int alternate_lane(int lane) {
    return lane % 2 * lanes;
  }

  template <class V>
  [[gnu::always_inline]] static V swapped(const V& a) {
    return simd::shuffle<simd::partner_lane<1>>(a, a);
  }

  template <class V>
  [[gnu::always_inline]] static void transform(V (&x)[room], V (&y)[room], Index radix, const V (&cosines)[room],
                                               const V (&sines)[room]) {
    if constexpr (known_radix == 2) {
      y[0] = x[0] + x[1];
      y[1] = x[0] - x[1];
    } else if constexpr (known_radix == 4) {
      const V turned = swapped(x[1] - x[3]) * sines[1];
      y[0] = (x[0] + x[2]) + (x[1] + x[3]);
      y[1] = (x[0] - x[2]) + turned;
      y[2] = (x[0] + x[2]) - (x[1] + x[3]);
      y[3] = (x[0] - x[2]) - turned;
    } else {
      y[0] = x[0];
#pragma GCC unroll 2
      for (Index j = 1; 2 * j < radix; ++j) {
        const V difference = swapped(x[j] - x[radix - j]);
        x[j] = x[j] + x[radix - j];
        x[radix - j] = difference;
        y[0] = y[0] + x[j];
      }
#pragma GCC unroll 2
      for (Index k = 1; 2 * k < radix; ++k) {
        V even = x[0];
        V odd = V::zero();
#pragma GCC unroll 2
        for (Index j = 1, power = k; 2 * j < radix; ++j, power += power + k < radix ? k : k - radix) {
          even = fma(x[j], cosines[power], even);
          odd = fma(x[radix - j], sines[power], odd);
        }
        y[k] = even + odd;
        y[radix - k] = even - odd;
      }
    }
  }
};

}  // namespace xshape::detail::kernels
