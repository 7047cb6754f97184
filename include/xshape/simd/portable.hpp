// The operations of an instruction set, written without intrinsics. Other sets inherit what they cannot better.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "xshape/simd/instruction_set.hpp"
#include "xshape/simd/vec.hpp"

namespace xshape::detail::simd {

template <class V>
inline constexpr bool is_f32 = std::is_same_v<typename V::Lane, float>;
template <class V>
inline constexpr bool is_f64 = std::is_same_v<typename V::Lane, double>;

template <class V>
[[gnu::always_inline]] inline V sign_bit() {
  return V::from_bits(FloatBits<typename V::Lane>::sign);
}

template <class Flags>
struct Portable {
  /// For kernels that are used too little to be compiled once for every set.
  using Fallback = Portable;
  /// For those that gain too little from registers of more than 32 bytes.
  using Narrower = Portable;

  static constexpr InstructionSet id = InstructionSet::portable;
  static constexpr int bytes = 16;
  static constexpr int registers = 16;
  static constexpr bool relaxes_math = Flags::relaxes_math;
  static constexpr bool has_fma = false;
  /// Whether `widen_f16` and `narrow_f16` exist.
  static constexpr bool has_f16 = false;
  static constexpr bool has_scale = false;

  /// The function in which a kernel, and all that it calls, is compiled for the set `Isa`.
  template <class Isa, class Kernel, class Return, class... Arguments>
  [[gnu::flatten, gnu::noinline]] static Return enter(Arguments... arguments) {
    return Kernel::template run<Isa>(arguments...);
  }

  template <class V>
  [[gnu::always_inline]] static void broadcast(V& to, typename V::Lane value) {
    to.raw = value - typename V::Raw{};  // Subtracting zero keeps the sign of a zero.
  }

  template <class V>
  [[gnu::always_inline]] static V load(const typename V::Lane* from, int count) {
    typename V::Raw lanes{};
#pragma GCC unroll 4
    for (int lane = 0; lane < V::lanes; ++lane) {
      if (lane < count) lanes[lane] = from[lane];
    }
    return lanes;
  }

  template <class V>
  [[gnu::always_inline]] static void store(const V& a, typename V::Lane* to, int count) {
#pragma GCC unroll 4
    for (int lane = 0; lane < V::lanes; ++lane) {
      if (lane < count) to[lane] = a.raw[lane];
    }
  }

  template <class V>
  [[gnu::always_inline]] static typename V::Mask equal(const V& a, const V& b) {
    return a.raw == b.raw;
  }

  template <class V>
  [[gnu::always_inline]] static typename V::Mask unequal(const V& a, const V& b) {
    return a.raw != b.raw;
  }

  template <class V>
  [[gnu::always_inline]] static typename V::Mask less(const V& a, const V& b) {
    return a.raw < b.raw;
  }

  template <class V>
  [[gnu::always_inline]] static typename V::Mask less_equal(const V& a, const V& b) {
    return a.raw <= b.raw;
  }

  template <class V>
  [[gnu::always_inline]] static V select(const typename V::Mask& mask, const V& a, const V& b) {
    return (as<V>(mask) & a) | (~as<V>(mask) & b);
  }

  template <class V>
  [[gnu::always_inline]] static bool any(const V& mask) {
    const Vec<typename V::Isa, std::uint64_t> halves = mask.raw;
    return (halves[0] | halves[1]) != 0;
  }

  template <class V>
  [[gnu::always_inline]] static V lesser(const V& a, const V& b) {
    return simd::select(a < b, a, b);
  }

  template <class V>
  [[gnu::always_inline]] static V greater(const V& a, const V& b) {
    return simd::select(a > b, a, b);
  }

  // Of floats: a NaN wins, and -0 is less than +0. What depends on `b` alone is apart, as `b` is often a constant.
  template <class V>
  [[gnu::always_inline]] static V maximum(const V& a, const V& b) {
    return (V::Isa::greater(b, a) & (b | ~sign_bit<V>())) | as<V>(V::Isa::unequal(b, b));
  }

  template <class V>
  [[gnu::always_inline]] static V minimum(const V& a, const V& b) {
    return V::Isa::lesser(b, a) | ((b & sign_bit<V>()) | as<V>(V::Isa::unequal(b, b)));
  }

  template <class V>
  [[gnu::always_inline]] static V fma(const V& a, const V& b, const V& c) {
    return a.raw * b.raw + c.raw;
  }

  /// Lanes of 4 bytes from as many s8 or u16.
  template <class V, class Narrow>
  [[gnu::always_inline]] static V extend(const Narrow* from) {
    return load_as<V>(from);
  }

  /// Each u32 lane holds two s16. Gives the product of the low ones plus that of the high ones.
  template <class V>
  [[gnu::always_inline]] static V pair_products(const V& a, const V& b) {
    const auto high = [](const V& pair)
                          __attribute__((always_inline)) { return as<V>(as<typename V::Mask>(pair) >> 16); };
    return high(a << 16) * high(b << 16) + high(a) * high(b);
  }

  template <class V>
  [[gnu::always_inline]] static V sqrt(const V& a) {
    typename V::Raw roots = a.raw;
    for (int lane = 0; lane < V::lanes; ++lane) {
      if constexpr (is_f32<V>) roots[lane] = __builtin_sqrtf(roots[lane]);
      if constexpr (is_f64<V>) roots[lane] = __builtin_sqrt(roots[lane]);
    }
    return roots;
  }

  /// Adding 1 / epsilon pushes the fraction out of the significand; anything as large is whole already.
  template <Rounding rounding, class V>
  [[gnu::always_inline]] static V round(const V& a) {
    using T = typename V::Lane;
    const V whole_from = 1 / std::numeric_limits<T>::epsilon();
    const V sign = a & sign_bit<V>();
    const V magnitude = a ^ sign;
    V whole = simd::select(magnitude < whole_from, keep(magnitude + whole_from) - whole_from, magnitude) | sign;
    if constexpr (rounding == Rounding::down) whole = whole - (as<V>(whole > a) & V(1));
    if constexpr (rounding == Rounding::up) whole = whole + (as<V>(whole < a) & V(1));
    return whole | sign;
  }
};

}  // namespace xshape::detail::simd
