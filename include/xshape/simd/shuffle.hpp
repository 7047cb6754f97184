// Moves across lanes: folding a register to one value, and transposing a square of registers.
#pragma once

#include <utility>

#include "xshape/simd/vec.hpp"

namespace xshape::detail::simd {

/// Lane i of the result is lane `source(i)` of `a` followed by `b`.
template <auto source, class V, int... lane>
[[gnu::always_inline]] inline V shuffle(const V& a, const V& b, std::integer_sequence<int, lane...>) {
  return __builtin_shufflevector(a.raw, b.raw, source(lane)...);
}

template <auto source, class V>
[[gnu::always_inline]] inline V shuffle(const V& a, const V& b) {
  return shuffle<source>(a, b, std::make_integer_sequence<int, V::lanes>{});
}

template <int distance>
constexpr int partner_lane(int lane) {
  return lane ^ distance;
}

/// Combines all lanes by `Op::apply`, as a balanced tree.
template <class Op, class V, int distance = V::lanes / 2>
[[gnu::always_inline]] inline typename V::Lane fold(const V& a) {
  if constexpr (distance == 0) {
    return a[0];
  } else {
    return fold<Op, V, distance / 2>(Op::apply(a, shuffle<partner_lane<distance>>(a, a)));
  }
}

/// Combines registers lane by lane, as a balanced tree.
template <class Op, class V, int length, int first = 0, int count = length>
[[gnu::always_inline]] inline V fold_registers(const V (&registers)[length]) {
  if constexpr (count == 1) {
    return registers[first];
  } else {
    return Op::apply(fold_registers<Op, V, length, first, count / 2>(registers),
                     fold_registers<Op, V, length, first + count / 2, count - count / 2>(registers));
  }
}

struct Plus {
  template <class V>
  [[gnu::always_inline]] static V apply(const V& a, const V& b) {
    return a + b;
  }
};

template <class V>
[[gnu::always_inline]] inline typename V::Lane sum(const V& a) {
  return fold<Plus>(a);
}

/// Within each `group` of lanes, alternates runs of `run` lanes from the given half of `a` and of `b`.
template <int lanes, int group, int run, int half>
constexpr int interleaved_lane(int lane) {
  const int within = lane % group;
  return lane - within + half * group / 2 + within / (2 * run) * run + within % run + within / run % 2 * lanes;
}

/// Lane j of row i changes places with lane i of row j. Squares of 16 bytes a side come first, since moves within
/// 16 bytes are the cheap ones.
template <class V, int step = 1>
[[gnu::always_inline]] inline void transpose(V (&rows)[V::lanes]) {
  if constexpr (step < V::lanes) {
    constexpr int square = 16 / static_cast<int>(sizeof(typename V::Lane));
    constexpr bool within_square = step < square;
    constexpr int group = within_square ? square : 2 * step;
    constexpr int run = within_square ? 1 : step;
    constexpr int distance = within_square ? square / 2 / step : step;
#pragma GCC unroll 16
    for (int pair = 0; pair < V::lanes / 2; ++pair) {
      const int row = pair / distance * 2 * distance + pair % distance;
      const V a = rows[row];
      const V b = rows[row + distance];
      rows[row] = shuffle<interleaved_lane<V::lanes, group, run, 0>>(a, b);
      rows[row + distance] = shuffle<interleaved_lane<V::lanes, group, run, 1>>(a, b);
    }
    transpose<V, 2 * step>(rows);
  }
}

}  // namespace xshape::detail::simd
