// How an array lies in memory, as a run-time value.
#pragma once

#include <cstdint>

#include "xshape/core/small_vector.hpp"
#include "xshape/core/vector.hpp"

namespace xshape {

/// The `*` of a tile, which merges its dimension into the next.
inline constexpr std::int64_t combine = INT64_MIN;

struct DynLayout {
  Dims minor_to_major{};
  Vector<Dims> tiles{};
  std::int64_t element_bits = 0;  // 0: the element type's own, in whole bytes
  std::int64_t memory_space = 0;
  std::int64_t tail_padding = 1;  // the count of slots is rounded up to a multiple of this

  static constexpr DynLayout row_major(std::int64_t rank) {
    DynLayout layout;
    for (std::int64_t i = rank - 1; i >= 0; --i) layout.minor_to_major.push_back(i);
    return layout;
  }

  friend constexpr bool operator==(const DynLayout&, const DynLayout&) = default;
};

}  // namespace xshape
