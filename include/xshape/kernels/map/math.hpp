// Transcendental functions on a register of f32 or f64 lanes. docs/accuracy.md states the error of each.
//
// A polynomial lists its highest power first. Those with a range beside them are minimax fits over it.
#pragma once

#include <cstddef>
#include <limits>

#include "xshape/simd/pair.hpp"
#include "xshape/simd/vec.hpp"

namespace xshape::detail::kernels::math {

template <class T>
struct Constants;

template <>
struct Constants<float> {
  /// Parts that sum to the number. All but the last are short, so that their multiples are exact.
  static constexpr float ln2[] = {0x1.62ep-1F, 0x1.0bfbe8p-15F};
  static constexpr float half_pi[] = {0x1.92p+0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68c234p-39F};
  static constexpr float largest_reduced_angle = 8192;
  static constexpr float exp_is_zero = -104;
  static constexpr float exp_is_infinite = 88.8F;
  static constexpr float tanh_is_one = 10;
  static constexpr float erf_is_one = 4;

  /// (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
  static constexpr float exp[] = {0.0013882648F, 0.008367168F, 0.041667216F, 0.16666539F, 0.49999997F};
  /// A Pade approximant of tanh(h), in h^2: (numerator / h - 1) / h^2, and the denominator.
  static constexpr float tanh_numerator[] = {1.0F / 15};
  static constexpr float tanh_denominator[] = {2.0F / 5, 1};
  /// (2 atanh(s) / s - 2) / s^2, in s^2, for |s| <= 3 - sqrt(8).
  static constexpr float log[] = {0.29874596F, 0.39977443F, 0.66666776F};
  /// (sin(r) / r - 1) / r^2 and (cos(r) - 1 + r^2 / 2) / r^4, in r^2, for |r| <= pi / 4.
  static constexpr float sin[] = {-0.00019510448F, 0.008332129F, -0.16666654F};
  static constexpr float cos[] = {2.4430767e-05F, -0.0013887302F, 0.041666646F};
  /// erf(x) / x - 1, in x^2, for |x| <= 1.
  static constexpr float erf[] = {7.8891135e-05F, -0.00080208393F, 0.005189535F, -0.026854444F,
                                  0.112836F,      -0.37612626F,    0.12837917F};
  /// log(1 - erf(x)), in x - 1, for 1 <= x <= erf_is_one.
  static constexpr float log_erfc[] = {-0.0011504128F, 0.00902599F, -0.041025903F,
                                       -0.84322697F,   -2.6389585F, -1.8496056F};
};

template <>
struct Constants<double> {
  static constexpr double ln2[] = {0x1.62e42ffp-1, -0x1.718432a1b0e26p-35};
  static constexpr double half_pi[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};
  static constexpr double largest_reduced_angle = 1048576;
  static constexpr double exp_is_zero = -746;
  static constexpr double exp_is_infinite = 709.9;
  static constexpr double tanh_is_one = 20;
  static constexpr double erf_is_one = 6;

  // clang-format off
  static constexpr double exp[] = {
      2.087549293925505e-09, 2.511008841706476e-08, 2.7557405266301695e-07, 2.7557241436433e-06, 2.480158716571252e-05,
      0.00019841269888609217, 0.001388888888896774, 0.008333333333320772, 0.04166666666666649, 0.16666666666666677, 0.5};
  static constexpr double tanh_numerator[] = {1.0 / 495, 4.0 / 33};
  static constexpr double tanh_denominator[] = {1.0 / 10395, 2.0 / 99, 5.0 / 11, 1};
  static constexpr double log[] = {
      0.14799268685835876, 0.1531373656558204, 0.18183575872743818, 0.22222198365733986, 0.2857142874425672,
      0.3999999999940701, 0.6666666666666735};
  static constexpr double sin[] = {
      1.5893387277455667e-10, -2.5050700694762285e-08, 2.75573133350261e-06, -0.00019841269828810954,
      0.008333333333321213, -0.16666666666666627};
  static constexpr double cos[] = {
      -1.1357313396283104e-11, 2.0875679306271218e-09, -2.755731403799489e-07, 2.480158728842923e-05,
      -0.00138888888888725, 0.04166666666666659};
  static constexpr double erf[] = {
      5.960676073335479e-11, -1.1374949067447646e-09, 1.4660326646023797e-08, -1.6350395854324983e-07,
      1.64610084365668e-06, -1.4925595769145757e-05, 0.00012055331132807185, -0.0008548326981420758,
      0.0052239776248283335, -0.026866170645077864, 0.11283791670954885, -0.3761263890318375, 0.1283791670955126};
  static constexpr double log_erfc[] = {
      9.61981429732616e-13, -2.7420048832101745e-11, 3.5807960538697677e-10, -2.829826054610439e-09,
      1.4895989796223035e-08, -5.237315335618241e-08, 9.907419952704752e-08, 1.3922102388969242e-07,
      -2.0540993048012127e-06, 9.602845187234455e-06, -2.7154588007984434e-05, 2.6275512641140257e-05,
      0.00023732333019921083, -0.0019779027714777564, 0.010033825405444861, -0.041561098044588844, -0.843107256358549,
      -2.6389675142347904, -1.8496055099332482};
  // clang-format on
};

template <class V>
struct Functions {
  using T = typename V::Lane;
  using Isa = typename V::Isa;
  using Bits = typename V::Bits;
  using Mask = typename V::Mask;
  using Word = typename Bits::Lane;
  using Limits = std::numeric_limits<T>;
  using C = Constants<T>;

  static constexpr int fraction_bits = Limits::digits - 1;
  static constexpr int bias = Limits::max_exponent - 1;
  static constexpr T epsilon = Limits::epsilon();
  static constexpr T log2_e = static_cast<T>(1.4426950408889634);
  static constexpr Word sign_bit = simd::FloatBits<T>::sign;
  /// Adding this to a small number rounds it to a whole one, which the low bits of the sum then hold.
  static constexpr T rounder = T{1.5} / epsilon;

  [[gnu::always_inline]] static V infinite() { return V::from_bits(simd::FloatBits<T>::infinity); }
  [[gnu::always_inline]] static V sign_of(const V& x) { return simd::as<V>(simd::as<Bits>(x) & sign_bit); }
  [[gnu::always_inline]] static V abs(const V& x) { return simd::as<V>(simd::as<Bits>(x) & Word{~sign_bit}); }

  [[gnu::always_inline]] static V exp(const V& x) {
    // Results that are zero anyway take no part: some processors are very slow to underflow.
    const V nonzero = ~simd::as<V>(x < C::exp_is_zero);
    const V bounded = lesser(V(C::exp_is_infinite), x);
    if constexpr (Isa::has_scale) {
      const V n = keep(keep(fma(bounded, V(log2_e), V(rounder))) - rounder);
      const V r = less_multiple_of_ln2(bounded, n);
      return scale(fma(fma(polynomial(r, C::exp), r, V(T{1})), r, V(T{1})) & nonzero, n);
    } else {
      const Split split = split_exp<2 * bias>(bounded & nonzero);
      // Two factors, since 2^n itself is out of range near both ends.
      const Bits half = split.exponent >> 1;
      const V first = power_of_two(half);
      return keep(fma(split.fraction, first, first)) * (power_of_two(split.exponent - half) & nonzero);
    }
  }

  [[gnu::always_inline]] static V expm1(const V& x) {
    const Split split = split_exp<bias - 1>(greater(V(-2 * C::tanh_is_one), lesser(V(C::exp_is_infinite), x)));
    const V half_power = power_of_two(split.exponent);
    const V half = fma(split.fraction, half_power, keep(half_power - T{0.5}));
    return simd::select(abs(x) < epsilon / 2, x, half + half);
  }

  /// With |x| = n ln(2) / 2 + h, tanh(h) = p / q and m = (2^n - 1) / 2, the addition theorem gives
  /// tanh(|x|) = (m (p + q) + p) / (m (p + q) + q).
  [[gnu::always_inline]] static V tanh(const V& x) {
    const V magnitude = lesser(V(C::tanh_is_one), abs(x));
    const V shifted = keep(fma(magnitude, V(2 * log2_e), V(rounder + (bias - 1))));
    const V h = keep(fma(keep(shifted - (rounder + (bias - 1))), V(-(C::ln2[0] + C::ln2[1]) / 2), magnitude));
    const V square = h * h;
    const V p = fma(h * square, polynomial(square, C::tanh_numerator), h);
    const V q = polynomial(square, C::tanh_denominator);
    const V m = keep(power_of_two(simd::as<Bits>(shifted)) - T{0.5});
    const V both = keep(p + q);
    return fma(m, both, p) / fma(m, both, q) | sign_of(x);
  }

  [[gnu::always_inline]] static V logistic(const V& x) {
    const V decayed = exp(-abs(x));
    return simd::select(x < T{0}, decayed, V(T{1})) / (decayed + T{1});
  }

  [[gnu::always_inline]] static V erf(const V& x) {
    const V magnitude = lesser(V(C::erf_is_one), abs(x));
    const V below_one = fma(magnitude, polynomial(magnitude * magnitude, C::erf), magnitude);
    const Split split = split_exp<bias>(polynomial(magnitude - T{1}, C::log_erfc));
    const V power = power_of_two(split.exponent);
    const V past_one = V(T{1}) - fma(split.fraction, power, power);
    return simd::select(magnitude < T{1}, below_one, past_one) | sign_of(x);
  }

  /// x = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2), and log(1 + f) = 2 atanh(f / (2 + f)).
  [[gnu::always_inline]] static V log(const V& x) {
    const Mask subnormal = x < (Limits::min)();
    const Bits normal = simd::as<Bits>(simd::select(subnormal, x * (1 / epsilon), x));
    const Bits lowest = simd::as<Bits>(V(static_cast<T>(0.7071067811865476)));
    const Bits shifted = normal + (simd::as<Bits>(V(T{1})) - lowest);
    const V biased = keep(simd::as<V>(shifted >> fraction_bits) | V(rounder));
    const V k = keep(biased - (rounder + bias)) - (simd::as<V>(subnormal) & V(T{fraction_bits}));
    const V f = keep(simd::as<V>((shifted & ((Word{1} << fraction_bits) - 1)) + lowest) - T{1});

    const V s = f / (f + T{2});
    const V half_square = f * f * T{0.5};
    const V small_terms = fma(s, fma(s * s, polynomial(s * s, C::log), half_square), k * C::ln2[1]);
    const V finite = fma(k, V(C::ln2[0]), keep(f - (half_square - small_terms)));

    const V special = simd::select(x == T{0}, V::from_bits(sign_bit | simd::FloatBits<T>::infinity),
                                   x | simd::as<V>(x < T{0}));  // All ones is a NaN.
    return simd::select((T{0} < x) & (x < infinite()), finite, special);
  }

  /// The logarithm of the rounded sum, corrected to first order by what rounding lost.
  [[gnu::always_inline]] static V log1p(const V& x) {
    const V sum = keep(x + T{1});
    const V correction = (x - keep(sum - T{1})) / sum & simd::as<V>((sum > T{0}) & (sum < infinite()));
    return simd::select(abs(x) < epsilon / 2, x, log(sum) + correction);
  }

  /// The smaller magnitude over the larger is the tangent of an angle up to pi / 4. Past half of that, the angle is
  /// measured back from pi / 4, and Gregory's series gives the rest.
  [[gnu::always_inline]] static V atan2(const V& y, const V& x) {
    const Mask is_steep = abs(y) > abs(x);
    const V low = simd::select(is_steep, abs(x), abs(y)), high = simd::select(is_steep, abs(y), abs(x));
    const V unless_zero = simd::select(low == high, V(T{1}), low / high);
    const V slope = unless_zero & simd::as<V>((high != T{0}) | (low != T{0}));
    const Mask is_wide = slope > static_cast<T>(0.4142135623730951);
    const V t = simd::select(is_wide, keep(slope - T{1}) / keep(slope + T{1}), slope);
    V sum = V::zero();
#pragma GCC unroll 20
    for (int k = sizeof(T) == 4 ? 8 : 20; k > 0; --k)
      sum = fma(sum, t * t, V((k % 2 == 0 ? 1 : -1) / static_cast<T>(2 * k + 1)));

    // The angle is so many times pi / 4, with the series added or taken away.
    const Mask is_behind = simd::as<Mask>(x) < Mask::zero();
    V eighths = simd::as<V>(is_wide) & T{1};
    eighths = simd::select(is_steep, V(T{2}) - eighths, eighths);
    eighths = simd::select(is_behind, V(T{4}) - eighths, eighths);
    const V rest = fma(t * t * t, sum, t) ^ sign_of(simd::as<V>(is_steep ^ is_behind));
    constexpr T quarter_pi = static_cast<T>(0.7853981633974483);
    constexpr T its_error = static_cast<T>(0.7853981633974483 - quarter_pi + 3.061616997868383e-17);
    return fma(eighths, V(quarter_pi), keep(fma(eighths, V(its_error), rest))) | sign_of(y);
  }

  /// sin(x), or with `quarter_turns` 1, cos(x).
  template <int quarter_turns>
  [[gnu::always_inline]] static V sin(const V& x) {
    const V magnitude = abs(x);
    const V shifted = keep(fma(magnitude, V(static_cast<T>(0.6366197723675814)), V(rounder)));
    const V minus_n = keep(V(rounder) - shifted);
    V r = magnitude;
#pragma GCC unroll 4
    for (const T part : C::half_pi) r = keep(fma(minus_n, V(part), r));

    const V square = r * r;
    const V sine = fma(r * square, polynomial(square, C::sin), r);
    const V cosine = fma(square, fma(square, polynomial(square, C::cos), V(T{-0.5})), V(T{1}));
    const Bits quadrant = simd::as<Bits>(shifted) + Word{quarter_turns};
    V result = simd::select(simd::as<Mask>(-(quadrant & Word{1})), cosine, sine);
    result = result ^ simd::as<V>(quadrant >> 1 << (8 * sizeof(T) - 1));
    if constexpr (quarter_turns == 0) result = result ^ sign_of(x);

    if (!simd::any(magnitude > C::largest_reduced_angle)) return result;
    T angles[V::lanes];
    T results[V::lanes];
    x.store(angles);
    result.store(results);
    redo_large_angles(angles, results, quarter_turns);
    return V::load(results);
  }

 private:
  /// exp(x) = 2^n (1 + fraction). The low bits of `exponent` hold n + offset.
  struct Split {
    V fraction;
    Bits exponent;
  };

  template <int offset>
  [[gnu::always_inline]] static Split split_exp(const V& x) {
    const V shifted = keep(fma(x, V(log2_e), V(rounder + offset)));
    const V r = less_multiple_of_ln2(x, keep(shifted - (rounder + offset)));
    return {fma(r * r, polynomial(r, C::exp), r), simd::as<Bits>(shifted)};
  }

  [[gnu::always_inline]] static V less_multiple_of_ln2(const V& x, const V& n) {
    return keep(fma(n, V(-C::ln2[1]), keep(fma(n, V(-C::ln2[0]), x))));
  }

  [[gnu::always_inline]] static V power_of_two(const Bits& biased_exponent) {
    return simd::as<V>(biased_exponent << fraction_bits);
  }

  template <std::size_t count>
  [[gnu::always_inline]] static V polynomial(const V& x, const T (&coefficients)[count]) {
    V sum = coefficients[0];
#pragma GCC unroll 32
    for (std::size_t i = 1; i < count; ++i) sum = fma(sum, x, V(coefficients[i]));
    return sum;
  }

  /// These need more digits of pi than `half_pi` has, and the C library has them.
  [[gnu::noinline]] static void redo_large_angles(const T* angles, T* results, int quarter_turns) {
    for (int lane = 0; lane < V::lanes; ++lane) {
      const double angle = angles[lane];
      if (__builtin_fabs(angle) > C::largest_reduced_angle) {
        results[lane] = static_cast<T>(quarter_turns == 0 ? __builtin_sin(angle) : __builtin_cos(angle));
      }
    }
  }
};

}  // namespace xshape::detail::kernels::math
