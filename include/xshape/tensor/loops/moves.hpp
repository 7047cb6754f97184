// The calls that only move elements: transposes, reversals, broadcasts and slices.
#pragma once

#include <cstddef>
#include <utility>

#include "xshape/everyday/indexing.hpp"
#include "xshape/tensor/loops/calls.hpp"

namespace xshape::detail::loops {

/// What each axis of the result takes of an axis of the operand. The bounds are as those of a block.
struct Ranges {
  struct Range {
    Index axis = Source::none;
    Index start = 0;
    Index limit = to_end;
    Index step = 1;
  };

  static constexpr Ranges of(const Dims& axes) {
    Ranges ranges;
    for (Index d = 0; d < axes.size(); ++d) ranges.along[d].axis = axes[d];
    return ranges;
  }
  static constexpr Ranges whole(const DynShape& x) { return of(range(0, x.rank())); }

  Range along[Sources::most]{};
};

constexpr Ranges ranges_of(const rules::Transpose& rule, const DynShape& x) { return Ranges::of(rule.order(x)); }

constexpr Ranges ranges_of(const rules::Reverse& rule, const DynShape& x) {
  Ranges ranges = Ranges::whole(x);
  for (const Index d : rule.dimensions) ranges.along[d].step = -1;
  return ranges;
}

constexpr Ranges ranges_of(const rules::Broadcast& rule, const DynShape& x) {
  return Ranges::of(joined(Dims::filled(rule.leading.sizes.size(), Source::none), range(0, x.rank())));
}

constexpr Ranges ranges_of(const rules::BroadcastInDim& rule, const DynShape& x) {
  Ranges ranges;
  for (Index d = 0; d < x.rank(); ++d)
    if (x.dims()[d] != 1) ranges.along[rule.dims.dimensions[d]].axis = d;
  return ranges;
}

constexpr Ranges ranges_of(const rules::ExpandDims& rule, const DynShape& x) { return ranges_of(rule.broadcast(x), x); }

constexpr Ranges ranges_of(const rules::SliceOf& rule, const DynShape& x) {
  const Slice& part = rule.part;
  Ranges ranges;
  for (Index d = 0; d < x.rank(); ++d)
    ranges.along[d] = {d, part.starts[d], part.limits[d], part.strides.empty() ? 1 : part.strides[d]};
  return ranges;
}

template <Index axis, Index start, Index limit, Index step>
constexpr Ranges ranges_of(const rules::SliceAlong<axis, start, limit, step>&, const DynShape& x) {
  Ranges ranges = Ranges::whole(x);
  ranges.along[axis] = {axis, start, limit, step};
  return ranges;
}

template <Index... bounds>
constexpr Ranges ranges_of(const rules::BlockOf<bounds...>&, const DynShape& x) {
  const Dims given{bounds...};
  Ranges ranges = Ranges::whole(x);
  for (Index d = 0; 2 * d < given.size(); ++d) ranges.along[d] = {d, given[2 * d], given[2 * d + 1]};
  return ranges;
}

template <class Rule>
concept moves_ranges = requires(const Rule& rule) { ranges_of(rule, DynShape()); };

template <class C>
struct MoveCall : CallFacts<C> {
  using Base = CallFacts<C>;
  using Rule = typename C::Rule;
  using Sizes = typename Base::Sizes;
  using From = sizes_t<operand_form_t<C, 0>>;
  static constexpr Ranges ranges = ranges_of(C::Maker::rule(), operand_form_t<C, 0>{});

  /// A step of a composite may have attributes that only a run knows, and a broadcast may have such sizes.
  static constexpr bool suits() {
    constexpr bool holds_numbers = std::is_base_of_v<rules::SliceOf, Rule> || holds_sizes<Rule>;
    if (holds_numbers && !C::is_settled() && !requires { C::Maker::is_written; }) return false;
    for (int d = 0; d < Sizes::count; ++d) {
      const Index axis = ranges.along[d].axis;
      if (Sizes::in_type[d] == open && (axis == Source::none || From::in_type[axis] != open)) return false;
    }
    return true;
  }

  [[gnu::always_inline]] static constexpr auto term(const auto& x) {
    move_t<From::count, sources()> move;
    Sizes sizes;
    bool is_within = true;
    [&]<int... d>(std::integer_sequence<int, d...>) __attribute__((always_inline)) {
      ((is_within &= take<d>(x.sizes, move, sizes)), ...);
    }(std::make_integer_sequence<int, Sizes::count>{});
    Check<C>::unless(is_within && !(holds_sizes<Rule> && is_named<typename Base::Form>), x.sizes);
    return Base::result(x.node.moved(move), sizes);
  }

  template <std::size_t>
  static constexpr bool repeats() {
    for (int d = 0; d < Sizes::count; ++d)
      if (ranges.along[d].axis == Source::none && Sizes::in_type[d] != 1) return true;
    return false;
  }

 private:
  static constexpr Sources sources() {
    Sources all;
    for (int d = 0; d < Sizes::count; ++d)
      all.add(ranges.along[d].axis, Sizes::in_type[d] == 1 ? 0 : ranges.along[d].step);
    return all;
  }

  /// Axis d of the result. False if its range is not within the operand, or not of the size that the type has.
  template <int d>
  [[gnu::always_inline]] static constexpr bool take(const From& from, auto& move, Sizes& sizes) {
    constexpr Ranges::Range range = ranges.along[d];
    if constexpr (range.axis != Source::none) {
      const Index size = from[range.axis];
      const Index start = rules::bound_within(range.start, size), limit = rules::bound_within(range.limit, size);
      const Index count = divide_up(limit - start, larger(range.step, 1));
      move.starts[range.axis] = range.step < 0 ? limit - 1 : start;
      move.steps[d] = count == 1 ? 0 : range.step;
      if constexpr (Sizes::in_type[d] == open) sizes.actual[d] = count;
      return start >= 0 && start <= limit && limit <= size && count == sizes[d];
    }
    return true;
  }
};

}  // namespace xshape::detail::loops
