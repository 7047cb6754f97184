// Offsets under a static layout. The compiler follows the layout once, and leaves the arithmetic that one would write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/shape/storage.hpp"
#include "xshape/typed/shape.hpp"

namespace xshape {
namespace detail {

/// Arithmetic on positions that notes its steps. A position is the number of the step that gives it; the first step
/// gives 0, and the next ones the entries of the index.
struct OffsetSteps {
  struct Step {
    char op = '0';
    std::int64_t a = 0;
    std::int64_t number = 0;
    std::int64_t b = 0;
  };

  constexpr std::int64_t joined(std::int64_t a, std::int64_t size, std::int64_t b) {
    return a == 0 ? b : add({'*', a, size, b});
  }
  constexpr std::int64_t quotient(std::int64_t a, std::int64_t size) { return add({'/', a, size}); }
  constexpr std::int64_t remainder(std::int64_t a, std::int64_t size) { return add({'%', a, size}); }

  constexpr std::int64_t add(const Step& step) {
    steps[count] = step;
    return count++;
  }

  Step steps[256]{};
  std::int64_t count = 1;
  std::int64_t offset = 0;
};

/// A named size in the most major place stands for any size, on which no offset depends.
template <class S>
constexpr DynShape offset_model() {
  return with_major_size(S{}, 1);
}

template <class S>
inline constexpr OffsetSteps offset_steps = [] {
  OffsetSteps program;
  Dims index;
  for (std::int64_t i = 0; i < S::rank(); ++i) index.push_back(program.add({'i', 0, i}));
  const DynLayout layout = S::layout();
  const Dims order = major_to_minor(layout);
  Slot slot{permute(offset_model<S>().sizes(), order), permute(index, order)};
  for (const Dims& tile : layout.tiles) slot.apply(tile, program);
  program.offset = slot.offset(program);
  return program;
}();

template <class S, std::int64_t at = offset_steps<S>.offset>
constexpr std::uint64_t folded_offset([[maybe_unused]] const std::int64_t* index) {
  constexpr OffsetSteps::Step step = offset_steps<S>.steps[at];
  constexpr auto number = static_cast<std::uint64_t>(step.number);
  if constexpr (step.op == 'i') return static_cast<std::uint64_t>(index[number]);
  if constexpr (step.op == '*') return folded_offset<S, step.a>(index) * number + folded_offset<S, step.b>(index);
  if constexpr (step.op == '/') return folded_offset<S, step.a>(index) / number;
  if constexpr (step.op == '%') return folded_offset<S, step.a>(index) % number;
  return 0;
}

/// The limit of an index in dimension i, or -1 if the layout leaves no arithmetic that is short and safe.
template <class S>
constexpr std::int64_t index_limit(std::int64_t i) {
  const DynLayout layout = S::layout();
  std::int64_t steps = 2 * S::rank() + 2;
  for (const Dims& tile : layout.tiles) steps += 5 * tile.size();
  const Result<std::int64_t> places = slot_count(offset_model<S>());
  if (!places || *places == 0 || steps > 256) return -1;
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
  if (is_inside<S>(index, all)) return static_cast<std::int64_t>(folded_offset<S>(index));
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
