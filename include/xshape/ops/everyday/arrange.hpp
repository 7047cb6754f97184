// Adding, dropping, merging and cutting axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "xshape/ops/control.hpp"
#include "xshape/ops/everyday/common.hpp"

namespace xshape {
namespace detail::rules {

struct ExpandDims : Composite<1> {
  static constexpr const char* name = "expand_dims";
  Dims axes{};

  constexpr Result<void> check(Shapes x) const { return check_axes(name, axes, x[0], x[0].rank() + axes.size()); }
  constexpr auto compose(const auto& x) const {
    return with_unit_axes(x, from_start(axes, shape_now(x).rank() + axes.size()));
  }
};

struct Squeeze : Composite<1> {
  static constexpr const char* name = "squeeze";
  Dims axes{};

  constexpr Result<void> check(Shapes x) const {
    if (axes.empty() && !x[0].is_static())
      return refusal("{}: {} has a size that may or may not be 1; name the axes to drop", {name, x[0]});
    if (auto named = check_axes(name, axes, x[0]); !named) return named;
    for (const std::int64_t axis : from_start(axes, x[0].rank()))
      if (!same_but_for_marks(x[0].dims()[axis], 1))
        return refusal("{}: axis {} of {} has size {}, not 1", {name, axis, x[0], x[0].dims()[axis]});
    return {};
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[0].is_array()) return not_an_array(name, "operand", x[0]);
    if (auto checked = check(x); !checked) return checked.error();
    const Dims named = from_start(axes, x[0].rank());
    Sizes kept;
    for (std::int64_t i = 0; i < x[0].rank(); ++i)
      if (axes.empty() ? x[0].dims()[i] != 1 : !named.contains(i)) kept.push_back(x[0].dims()[i]);
    return x[0].with_dims(kept);
  }
  constexpr auto compose(const auto& x) const { return xshape::reshape<>(x, infer({shape_now(x)})->dims()); }
};

struct Flatten : Composite<1> {
  static constexpr const char* name = "flatten";
  std::int64_t first = 0;
  std::int64_t last = -1;

  constexpr Result<void> check(Shapes x) const {
    const std::int64_t rank = x[0].rank();
    if (rank == 0 && first == 0 && last == -1) return {};
    for (const std::int64_t axis : {first, last})
      if (auto named = check_axes(name, {axis}, x[0]); !named) return named;
    if (from_start(first, rank) > from_start(last, rank))
      return refusal("{}: axis {} of {} comes after axis {}", {name, first, x[0], last});
    return {};
  }

  constexpr auto compose(const auto& x) const {
    const DynShape shape = shape_now(x);
    const std::int64_t start = from_start(first, shape.rank());
    const Dims merged_axes = range(start, from_start(last, shape.rank()) + 1);
    const Volume merged(shape.with_dims(permute(shape.dims(), merged_axes)));
    Sizes sizes = permute(shape.dims(), complement(merged_axes, shape.rank()));
    sizes.insert(start, merged.unknowns > 0 ? dyn : merged.has_bound ? bounded(merged.known) : Dim(merged.known));
    return xshape::reshape<>(x, sizes);
  }
};

struct Stack : Composite<variadic> {
  static constexpr const char* name = "stack";
  std::int64_t axis{};

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<void> check(Shapes x) const {
    if (auto alike = check_alike(name, x); !alike) return alike;
    return check_axes(name, {axis}, x[0], x[0].rank() + 1);
  }
  constexpr auto compose(const auto& first, const auto&... others) const {
    const std::int64_t at = from_start(axis, shape_now(first).rank() + 1);
    return xshape::concatenate<>(with_unit_axes(first, {at}), with_unit_axes(others, {at})..., at);
  }
};

template <std::int64_t count>
struct Split : Composite<1> {
  static constexpr const char* name = "split";
  static constexpr std::size_t parts = count < 1 ? 1 : count;
  std::int64_t axis{};

  static constexpr auto result_form(auto, auto) { return flat_tuple_form<parts>(); }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[0].is_array()) return not_an_array(name, "operand", x[0]);
    if (auto named = check_axes(name, {axis}, x[0]); !named) return named.error();
    Sizes sizes = x[0].dims();
    Dim& cut = sizes[from_start(axis, sizes.size())];
    if (count < 1 || cut.is_bounded() || (cut.is_static() && cut.size() % std::int64_t{parts} != 0))
      return refusal("{}: axis {} of {} has size {}, which does not divide into {} equal parts",
                     {name, axis, x[0], cut, std::int64_t{count}});
    if (cut.is_static()) cut = cut.size() / std::int64_t{parts};
    return DynShape::tuple_of(Vector<DynShape>::filled(count, x[0].with_dims(sizes)));
  }

  constexpr auto compose(const auto& x) const {
    const DynShape shape = shape_now(x);
    const std::int64_t at = from_start(axis, shape.rank());
    const std::int64_t size = shape.dim(at).size() / count;
    return [&]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
      return xshape::tuple(part_along(x, at, i * size, (i + 1) * size)...);
    }(std::make_integer_sequence<std::int64_t, count>{});
  }
};

}  // namespace detail::rules

/// Adds axes of size 1 at these places of the result.
template <std::int64_t... axes>
inline constexpr Op<detail::rules::ExpandDims, detail::List<axes...>{}> expand_dims{};

/// A tuple of `count` equal parts.
template <std::int64_t count, std::int64_t axis = 0>
inline constexpr Op<detail::rules::Split<count>, axis> split{};

// clang-format off
/// Drops these axes, whose size is 1; if none is named, all that have size 1.
template <std::int64_t... axes, class X>
constexpr auto squeeze(const X& x, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Squeeze, detail::List<axes...>{}>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}

/// Merges the axes from `first` to `last` into one: flatten<1>(x) keeps the batch.
template <std::int64_t first = 0, std::int64_t last = -1, class X>
constexpr auto flatten(const X& x, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Flatten, first, last>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}

/// Joins arrays of one shape along a new axis.
template <std::int64_t axis = 0, class... Xs>
constexpr auto stack(const Xs&... xs) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Stack, axis>, Xs...>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run({}, xs...);
}
// clang-format on

}  // namespace xshape
