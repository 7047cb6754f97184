// Elements at listed places: what gather, scatter and sort move.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/reach.hpp"

namespace xshape::detail::kernels {

/// Place i is `list[i] * step` bytes into an array. Writing passes over what is not in [0, last].
struct Places {
  const std::int32_t* list = nullptr;
  Index count = 0;
  Index step = 0;
  std::int32_t last = INT32_MAX;

  [[gnu::always_inline]] Index operator[](Index i) const { return list[i] * step; }
  [[gnu::always_inline]] bool is_inside(Index i) const {
    return static_cast<std::uint32_t>(list[i]) <= static_cast<std::uint32_t>(last);
  }
};

/// Calls `visit(bytes)`, with a constant if that is the width of an element.
[[gnu::always_inline]] inline void with_width(Index bytes, const auto& visit) {
  switch (bytes) {
    case 1: return visit(std::integral_constant<std::size_t, 1>{});
    case 2: return visit(std::integral_constant<std::size_t, 2>{});
    case 4: return visit(std::integral_constant<std::size_t, 4>{});
    case 8: return visit(std::integral_constant<std::size_t, 8>{});
    case 16: return visit(std::integral_constant<std::size_t, 16>{});
    default: return visit(static_cast<std::size_t>(bytes));
  }
}

/// Copies `bytes` from each place to a line whose pieces are `step` apart.
[[gnu::noinline]] inline void read_places(const std::byte* array, const Places& given, Index bytes, std::byte* line,
                                          Index step) {
  with_width(bytes, [=, places = given](auto width) {
    constexpr Index lead = 8;                           // long pieces are fetched so many places ahead
    if (width == 4 && step == 4 && places.step == 4) {  // as a lookup in a table of floats is
#pragma GCC unroll 4
      for (Index i = 0; i < places.count; ++i) __builtin_memcpy(line + 4 * i, array + 4 * Index{places.list[i]}, 4);
      return;
    }
    for (Index i = 0; i < places.count; ++i) {
      for (Index at = 0; width > 16 && i + lead < places.count && at < smaller(bytes, 256); at += 64)
        __builtin_prefetch(array + places[i + lead] + at);
      __builtin_memcpy(line + i * step, array + places[i], width);
    }
  });
}

[[gnu::noinline]] inline void write_places(std::byte* array, const Places& given, Index bytes, const std::byte* line,
                                           Index step) {
  with_width(bytes, [=, places = given](auto width) {
    for (Index i = 0; i < places.count; ++i)
      if (places.is_inside(i)) __builtin_memcpy(array + places[i], line + i * step, width);
  });
}

}  // namespace xshape::detail::kernels
