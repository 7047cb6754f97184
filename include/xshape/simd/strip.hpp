// A few registers laid over a run of elements of any length, so that the end of a row needs no code of its own.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/simd/vec.hpp"

namespace xshape::detail::simd {

/// Covers the first `span` elements of a run, and touches no others. If those do not fill `length` registers, the last
/// ones overlap: they hold, and store, the same values twice. Only a strip of one register may span less than one.
template <class V, int length>
struct Strip {
  using T = typename V::Lane;
  using Mask = typename V::Mask;

  std::int64_t span;
  std::int64_t offsets[length];

  [[gnu::always_inline]] explicit Strip(std::int64_t run) : span(smaller(run, std::int64_t{length} * V::lanes)) {
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < length; ++i) offsets[i] = i == 0 ? 0 : smaller(i * V::lanes, span - V::lanes);
  }

  [[gnu::always_inline]] V load(const T* run, int i) const {
    if constexpr (length == 1)
      return V::load(run, static_cast<int>(span));
    else
      return V::load(run + offsets[i]);
  }

  [[gnu::always_inline]] void store(const V (&registers)[length], T* run) const {
    if constexpr (length == 1) {
      registers[0].store(run, static_cast<int>(span));
    } else {
#pragma GCC unroll 8
      for (int i = 0; i < length; ++i) registers[i].store(run + offsets[i]);
    }
  }

  /// Leaves each element in one lane, and `padding` in the other lanes.
  [[gnu::always_inline]] void pad(V (&registers)[length], const V& padding) const {
    using Index = typename Mask::Lane;
    if constexpr (length == 1) {
      registers[0] = select(Mask::iota() < static_cast<Index>(span), registers[0], padding);
    } else if (span < std::int64_t{length} * V::lanes) {
      // Register i overlaps the one before it in its first (i + 1) * lanes - span lanes.
#pragma GCC unroll 8
      for (int i = 1; i < length; ++i) {
        const Mask overlap = static_cast<Index>((i + 1) * V::lanes - span);
        registers[i] = select(Mask::iota() < overlap, padding, registers[i]);
      }
    }
  }
};

}  // namespace xshape::detail::simd
