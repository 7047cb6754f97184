// Layouts as types.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/shape/dyn_layout.hpp"

namespace xshape {

/// One level of tiling. A size may be `combine`.
template <std::int64_t... sizes>
struct Tile {
  constexpr operator Dims() const { return {sizes...}; }
};

template <std::int64_t... minor_to_major>
struct Layout;

namespace detail {

template <class Order, std::int64_t element_bits, std::int64_t memory_space, std::int64_t tail_padding, class... Tiles>
struct FullLayout;

/// Each layout has one type: a plain Layout where the other fields have their defaults.
template <class Order, std::int64_t bits, std::int64_t space, std::int64_t tail, class... Tiles>
using layout_t = std::conditional_t<bits == 0 && space == 0 && tail == 1 && sizeof...(Tiles) == 0, Order,
                                    FullLayout<Order, bits, space, tail, Tiles...>>;

template <std::int64_t... order, std::int64_t bits, std::int64_t space, std::int64_t tail, class... Tiles>
struct FullLayout<Layout<order...>, bits, space, tail, Tiles...> {
  template <class... NewTiles>
  using with_tiles = layout_t<Layout<order...>, bits, space, tail, NewTiles...>;
  template <std::int64_t element_bits>
  using with_element_bits = layout_t<Layout<order...>, element_bits, space, tail, Tiles...>;
  template <std::int64_t memory_space>
  using with_memory_space = layout_t<Layout<order...>, bits, memory_space, tail, Tiles...>;
  template <std::int64_t tail_padding>
  using with_tail_padding = layout_t<Layout<order...>, bits, space, tail_padding, Tiles...>;

  constexpr operator DynLayout() const {
    DynLayout layout{{order...}, {}, bits, space, tail};
    (layout.tiles.push_back(Tiles{}.operator Dims()), ...);
    return layout;
  }
};

}  // namespace detail

/// The dimensions from the one that varies fastest in memory to the slowest: Layout<1, 0> is a row-major matrix.
template <std::int64_t... minor_to_major>
struct Layout : detail::FullLayout<Layout<minor_to_major...>, 0, 0, 1> {};

}  // namespace xshape
