// Adding, dropping, merging and cutting axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "xshape/everyday/common.hpp"
#include "xshape/ops/control.hpp"

namespace xshape {
namespace detail::rules {

struct ExpandDims : Primitive<Opcode::broadcast> {
  static constexpr const char* name = "expand_dims";
  static constexpr bool needs_sizes = true;
  Dims axes{};

  constexpr BroadcastInDim broadcast(const DynShape& x) const {
    return with_unit_axes(x.dims(), from_start(axes, x.rank() + axes.size()));
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[0].is_array()) return not_an_array(name, "operand", x[0]);
    XSHAPE_RETURN_IF_ERROR(check_axes(name, axes, x[0], x[0].rank() + axes.size()));
    return broadcast(x[0]).infer(x);
  }

  constexpr void describe(auto& map, Shapes x) const { broadcast(x[0]).describe(map, x); }
};

constexpr Result<DynShape> squeezed(const Dims& axes, const DynShape& x) {
  if (!x.is_array()) return not_an_array("squeeze", "operand", x);
  if (axes.empty() && !x.is_static())
    return error("squeeze: {} has a size that may or may not be 1; name the axes to drop", {x});
  XSHAPE_RETURN_IF_ERROR(check_axes("squeeze", axes, x));
  const Dims named = from_start(axes, x.rank());
  Sizes kept;
  for (std::int64_t i = 0; i < x.rank(); ++i) {
    if (named.contains(i) && !same_but_for_marks(x.dims()[i], 1))
      return error("squeeze: axis {} of {} has size {}, not 1", {i, x, x.dims()[i]});
    if (axes.empty() ? x.dims()[i] != 1 : !named.contains(i)) kept.push_back(x.dims()[i]);
  }
  return x.with_dims(kept);
}

template <std::int64_t... axes>
struct Squeeze : Composite<1> {
  static constexpr const char* name = "squeeze";

  constexpr Result<DynShape> infer(Shapes x) const { return squeezed({axes...}, x[0]); }

  static constexpr auto compose(const auto& x) {
    return step([](Shapes in) { return Reshape{{}, squeezed({axes...}, in[0])->dims()}; }, x)(x);
  }
};

constexpr Reshape merging(const DynShape& x, std::int64_t first, std::int64_t last) {
  const std::int64_t start = from_start(first, x.rank());
  const Dims axes = range(start, from_start(last, x.rank()) + 1);
  const Volume merged(x.with_dims(permute(x.dims(), axes)));
  Sizes sizes = permute(x.dims(), complement(axes, x.rank()));
  sizes.insert(start, merged.has_bound ? bounded(merged.known) : Dim(merged.known));
  if (merged.unknowns > 0) sizes[start] = size_of_all(permute(x.dims(), axes));
  return {{}, sizes};
}

template <std::int64_t first = 0, std::int64_t last = -1>
struct Flatten : Composite<1> {
  static constexpr const char* name = "flatten";

  constexpr Result<void> check(Shapes x) const {
    const std::int64_t rank = x[0].rank();
    if (rank == 0 && first == 0 && last == -1) return {};
    for (const std::int64_t axis : {first, last}) XSHAPE_RETURN_IF_ERROR(check_axes(name, {axis}, x[0]));
    if (from_start(first, rank) > from_start(last, rank))
      return error("{}: axis {} of {} comes after axis {}", {name, first, x[0], last});
    return {};
  }

  static constexpr auto reshape(const auto& x) {
    return step([](Shapes in) { return merging(in[0], first, last); }, x);
  }
  static constexpr auto compose(const auto& x) { return reshape(x)(x); }
};

template <std::int64_t axis>
struct Stack : Composite<variadic> {
  static constexpr const char* name = "stack";

  static constexpr int type_group(int, int) { return 0; }

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_alike(name, x));
    return check_axes(name, {axis}, x[0], x[0].rank() + 1);
  }

  static constexpr auto compose(const auto& first, const auto&... others) {
    const auto expand = step([](Shapes) { return ExpandDims{{}, {axis}}; }, first);
    return step([](Shapes) { return Concatenate{{}, axis}; }, first)(expand(first), expand(others)...);
  }
};

/// Part i of `count` along an axis. Unlike a slice, it keeps a `dyn` size.
struct PartOf : SliceOf {
  static constexpr PartOf along(const DynShape& x, std::int64_t axis, std::int64_t i, std::int64_t count) {
    Slice part{Dims::filled(x.rank(), 0), x.sizes()};
    const std::int64_t size = part.limits[axis] / count;
    part.starts[axis] = i * size;
    part.limits[axis] = (i + 1) * size;
    return {{{}, part}};
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!has_unbounded(x[0].dims())) return SliceOf::infer(x);
    Sizes sizes = x[0].dims();
    for (std::int64_t i = 0; i < sizes.size(); ++i)
      sizes[i] = sizes[i].is_unbounded() ? dyn : Dim(part.limits[i] - part.starts[i]);
    return x[0].with_dims(sizes);
  }
};

template <std::int64_t count, std::int64_t axis>
struct Split : Composite<1> {
  static constexpr const char* name = "split";
  static constexpr std::size_t parts = count < 1 ? 1 : count;

  static constexpr auto result_form(auto, auto) { return flat_tuple_form<parts>(); }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[0].is_array()) return not_an_array(name, "operand", x[0]);
    XSHAPE_RETURN_IF_ERROR(check_axes(name, {axis}, x[0]));
    Sizes sizes = x[0].dims();
    Dim& cut = sizes[from_start(axis, sizes.size())];
    if (count < 1 || cut.is_bounded() || !divides(count, cut))
      return error("{}: axis {} of {} has size {}, which does not divide into {} equal parts",
                   {name, axis, x[0], cut, std::int64_t{count}});
    cut = Dim::of(cut.formula() / std::int64_t{parts});
    return DynShape::tuple_of(Vector<DynShape>::filled(count, x[0].with_dims(sizes)));
  }

  template <std::int64_t i>
  static constexpr auto part(const auto& x) {
    return step([](Shapes in) { return PartOf::along(in[0], from_start(axis, in[0].rank()), i, count); }, x)(x);
  }

  static constexpr auto compose(const auto& x) {
    return [&]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
      return xshape::tuple(part<i>(x)...);
    }(std::make_integer_sequence<std::int64_t, count>{});
  }
};

}  // namespace detail::rules

/// Adds axes of size 1 at these places of the result.
template <std::int64_t... axes>
inline constexpr Op<detail::rules::ExpandDims, detail::List<axes...>{}> expand_dims{};

/// A tuple of `count` equal parts.
template <std::int64_t count, std::int64_t axis = 0>
inline constexpr Op<detail::rules::Split<count, axis>> split{};

// clang-format off
/// Drops these axes, whose size is 1; if none is named, all that have size 1.
template <std::int64_t... axes, class X>
constexpr auto squeeze(const X& x, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Squeeze<axes...>>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}

/// Merges the axes from `first` to `last` into one: flatten<1>(x) keeps the batch.
template <std::int64_t first = 0, std::int64_t last = -1, class X>
constexpr auto flatten(const X& x, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Flatten<first, last>>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}

/// Joins arrays of one shape along a new axis.
template <std::int64_t axis = 0, class... Xs>
constexpr auto stack(const Xs&... xs) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Stack<axis>>, Xs...>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run({}, xs...);
}
// clang-format on

}  // namespace xshape
