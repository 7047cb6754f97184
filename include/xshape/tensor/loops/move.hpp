// Moves of a term: other strides and another start for each of its arrays.
#pragma once

#include <utility>

#include "xshape/tensor/loops/term.hpp"

namespace xshape::detail::loops {

/// Where an axis of a move's result comes from.
struct Source {
  static constexpr int none = -1;

  /// The stride in the result's type, from those in the operand's.
  constexpr Index stride_from(const Index* strides) const {
    if (step == open) return open;
    if (axis == none || step == 0 || strides[axis] == 0) return 0;
    return strides[axis] == open || is_shared ? open : strides[axis] * step;
  }

  int axis = none;         // or else it repeats
  Index step = 1;          // `open` leaves the stride out of the type
  bool is_shared = false;  // which does so unless it is 0
};

/// From `rank` axes to one for each source.
template <int rank, Source... sources>
struct Move {
  template <class Element, Index... old>
  [[gnu::always_inline]] constexpr auto operator()(const Array<Element, old...>& array) const {
    const Index* const strides = array.strides.actual;
    Index offset = array.offset;
    [[maybe_unused]] int from = 0, to = 0;
    ((static_cast<void>(old), offset += starts[from] * strides[from], ++from), ...);
    return Array<Element, sources.stride_from(Numbers<old...>::in_type)...>{
        array.base, offset, {{steps[to++] * (sources.axis == Source::none ? 0 : strides[larger(sources.axis, 0)])...}}};
  }

  Index starts[rank == 0 ? 1 : rank]{};
  Index steps[sizeof...(sources) == 0 ? 1 : sizeof...(sources)]{(sources.step == open ? 1 : sources.step)...};
};

/// A list of sources that the compiler has worked out.
struct Sources {
  static constexpr int most = 8;  // An op on arrays of a higher rank goes to a kernel.

  constexpr void add(Index axis, Index step = 1) { of[count++] = {static_cast<int>(axis), step}; }

  int count = 0;
  Source of[most]{};
};

template <int rank, Sources sources>
struct MoveFrom {
  template <int... i>
  static auto of(std::integer_sequence<int, i...>) -> Move<rank, sources.of[i]...>;

  using Type = decltype(of(std::make_integer_sequence<int, sources.count>{}));
};

template <int rank, Sources sources>
using move_t = typename MoveFrom<rank, sources>::Type;

/// The strides in the type of an array that is dense and row-major.
template <class Sizes>
constexpr Index dense_stride(int axis) {
  if (Sizes::in_type[axis] == 1) return 0;
  std::uint64_t stride = 1;
  for (int d = axis + 1; d < Sizes::count; ++d) {
    if (Sizes::in_type[d] == open) return open;
    stride *= static_cast<std::uint64_t>(Sizes::in_type[d]);
  }
  return static_cast<Index>(stride);
}

template <class Element, class Sizes, class Axes = std::make_integer_sequence<int, Sizes::count>>
struct Dense;

template <class Element, class Sizes, int... d>
struct Dense<Element, Sizes, std::integer_sequence<int, d...>> {
  using Type = Array<Element, dense_stride<Sizes>(d)...>;
};

template <class Element, class Sizes>
using dense_t = typename Dense<Element, Sizes>::Type;

template <class Element, class Sizes>
[[gnu::always_inline]] constexpr dense_t<Element, Sizes> dense(Element* first, const Sizes& sizes) {
  dense_t<Element, Sizes> array{first, 0, {}};
  std::uint64_t stride = 1;
#pragma GCC unroll 8
  for (int d = Sizes::count - 1; d >= 0; --d) {
    array.strides.actual[d] = sizes[d] == 1 ? 0 : static_cast<Index>(stride);
    stride *= static_cast<std::uint64_t>(sizes[d]);
  }
  return array;
}

}  // namespace xshape::detail::loops
