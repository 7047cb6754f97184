// Two registers that pass for one Vec. A long formula on one register waits for each result in turn, and a processor
// looks too few instructions ahead to fill the gaps; on a Pair the same formula comes out interleaved.
#pragma once

#include "xshape/simd/vec.hpp"

namespace xshape::detail::simd {

template <class V>
struct Pair {
  using Half = V;
  using Isa = typename V::Isa;
  using Lane = typename V::Lane;
  using Mask = Pair<typename V::Mask>;
  using Bits = Pair<typename V::Bits>;
  static constexpr int lanes = 2 * V::lanes;

  V low, high;

  [[gnu::always_inline]] Pair(const V& first, const V& second) : low(first), high(second) {}
  [[gnu::always_inline]] Pair(Lane value) : low(value), high(low) {}

  [[gnu::always_inline]] static Pair from_bits(typename Bits::Lane bits) {
    return {V::from_bits(bits), V::from_bits(bits)};
  }
  [[gnu::always_inline]] static Pair load(const Lane* from) { return {V::load(from), V::load(from + V::lanes)}; }
  [[gnu::always_inline]] void store(Lane* to) const {
    low.store(to);
    high.store(to + V::lanes);
  }

  using In = const Pair&;
  [[gnu::always_inline]] friend Pair operator-(In a) { return {-a.low, -a.high}; }
  [[gnu::always_inline]] friend Pair operator~(In a) { return {~a.low, ~a.high}; }
  [[gnu::always_inline]] friend Pair operator+(In a, In b) { return {a.low + b.low, a.high + b.high}; }
  [[gnu::always_inline]] friend Pair operator-(In a, In b) { return {a.low - b.low, a.high - b.high}; }
  [[gnu::always_inline]] friend Pair operator*(In a, In b) { return {a.low * b.low, a.high * b.high}; }
  [[gnu::always_inline]] friend Pair operator/(In a, In b) { return {a.low / b.low, a.high / b.high}; }
  [[gnu::always_inline]] friend Pair operator&(In a, In b) { return {a.low & b.low, a.high & b.high}; }
  [[gnu::always_inline]] friend Pair operator|(In a, In b) { return {a.low | b.low, a.high | b.high}; }
  [[gnu::always_inline]] friend Pair operator<<(In a, int count) { return {a.low << count, a.high << count}; }
  [[gnu::always_inline]] friend Pair operator>>(In a, int count) { return {a.low >> count, a.high >> count}; }
  [[gnu::always_inline]] friend Mask operator==(In a, In b) { return {a.low == b.low, a.high == b.high}; }
  [[gnu::always_inline]] friend Mask operator<(In a, In b) { return {a.low < b.low, a.high < b.high}; }
  [[gnu::always_inline]] friend Pair lesser(In a, In b) { return {lesser(a.low, b.low), lesser(a.high, b.high)}; }
  [[gnu::always_inline]] friend Pair keep(In a) { return {keep(a.low), keep(a.high)}; }
  [[gnu::always_inline]] friend Pair scale(In a, In n) { return {scale(a.low, n.low), scale(a.high, n.high)}; }
  [[gnu::always_inline]] friend Pair fma(In a, In b, In c) {
    return {fma(a.low, b.low, c.low), fma(a.high, b.high, c.high)};
  }
};

template <class V>
[[gnu::always_inline]] inline Pair<V> select(const typename Pair<V>::Mask& mask, const Pair<V>& a, const Pair<V>& b) {
  return {select(mask.low, a.low, b.low), select(mask.high, a.high, b.high)};
}

template <class To, class V>
[[gnu::always_inline]] inline To as(const Pair<V>& a) {
  return {as<typename To::Half>(a.low), as<typename To::Half>(a.high)};
}

}  // namespace xshape::detail::simd
