// `offset_of` for a static layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/typed/offset_steps.hpp"

namespace xshape {
namespace detail {

/// A named size in the most major place stands for any size, on which no offset depends.
template <class S>
constexpr DynShape offset_model() {
  return with_major_size(S{}, 1);
}

template <class S>
constexpr std::int64_t folded_offset(const std::int64_t* index) {
  return evaluated<S, steps_of<S>.offset, std::int64_t, std::uint64_t>(index, nullptr);
}

/// The limit of an index in dimension i, or -1 if the layout leaves no arithmetic that is short and safe.
template <class S>
constexpr std::int64_t index_limit(std::int64_t i) {
  const Result<std::int64_t> places = slot_count(offset_model<S>());
  const DynLayout layout = S::layout();
  if (!places || *places == 0 || layout.tiles.size() > 8) return -1;
  return i < S::rank() && !S::dim(i).is_named() ? S::dim(i).size() : INT64_MAX / 16 / *places;
}

template <class S>
concept has_folded_offsets = static_array_shape<S> && index_limit<S>(0) >= 0;

template <class S, std::size_t... i>
constexpr bool is_inside([[maybe_unused]] const std::int64_t* index, std::index_sequence<i...>) {
  return ((static_cast<std::uint64_t>(index[i]) < std::integral_constant<std::uint64_t, index_limit<S>(i)>()) && ...);
}

/// By value, so that the caller's index can stay in registers.
template <class S>
XSHAPE_COLD XSHAPE_NOINLINE constexpr Error no_offset(auto... index) {
  const Result<std::int64_t> offset = offset_of(DynShape(S{}), Dims{index...});
  if (!offset) return offset.error();
  return storage_overflows("offset_of", S{});
}

template <class S, std::size_t... i>
constexpr Result<std::int64_t> checked_offset(const std::int64_t* index, std::index_sequence<i...> all) {
  if (is_inside<S>(index, all)) return folded_offset<S>(index);
  return no_offset<S>(index[i]...);
}

}  // namespace detail

/// For a static shape it costs the arithmetic and a test of the index.
template <detail::has_folded_offsets S, std::size_t rank>
  requires(rank == S::rank())
constexpr Result<std::int64_t> offset_of(S, const std::int64_t (&index)[rank]) {
  return detail::checked_offset<S>(index, std::make_index_sequence<rank>{});
}

template <detail::has_folded_offsets S>
constexpr Result<std::int64_t> offset_of(S shape, const Dims& index) {
  if (index.size() != S::rank()) return offset_of(DynShape(shape), index);
  return detail::checked_offset<S>(index.data(), std::make_index_sequence<S::rank()>{});
}

}  // namespace xshape
