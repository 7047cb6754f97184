// Reading and replacing a part of an array: at indices, or between bounds.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/everyday/arrange.hpp"
#include "xshape/everyday/make.hpp"

namespace xshape {

/// As the limit of a block: the size of the axis.
inline constexpr std::int64_t to_end = INT64_MAX;

namespace detail {

/// `shape` with the part from `start` to `limit` of dimension `axis`.
constexpr Result<DynShape> slice_along(const DynShape& shape, std::int64_t axis, std::int64_t start, std::int64_t limit,
                                       std::int64_t stride) {
  if (!rules::has_dimension(shape, axis)) return rules::no_such_dimension("slice", shape, axis);
  Slice part{Dims::filled(shape.rank(), 0), Dims::filled(shape.rank(), 0), Dims::filled(shape.rank(), 1)};
  part.starts[axis] = start;
  part.limits[axis] = limit;
  part.strides[axis] = stride;
  Result<DynShape> sliced = infer::slice(shape, part);
  if (!sliced) return sliced;
  Sizes dims = shape.dims();
  dims[axis] = sliced->dims()[axis].size();
  return shape.with_dims(dims);
}

namespace rules {

constexpr ElementType position_type(ElementType type) {
  return is_signed_integer(type) ? ElementType::s64 : ElementType::u64;
}

template <std::int64_t axis>
constexpr std::int64_t size_along(const auto& x) {
  return Derivation([](Shapes in) { return in[0].sizes()[from_start(axis, in[0].rank())]; }, x).get();
}

/// Indices along `axis` of `x`, of which the negative ones count from the end.
template <std::int64_t axis>
constexpr auto positions_in(const auto& x, const auto& indices) {
  const auto wide = conversion<position_type>(indices)(indices);
  return xshape::select(xshape::lt(wide, 0), wide + size_along<axis>(x), wide);
}

/// Whether each of those positions is one that `x` has.
template <std::int64_t axis>
constexpr auto are_inside(const auto& x, const auto& positions) {
  return (positions >= 0) & (positions < size_along<axis>(x));
}

/// The start of a dynamic slice that lies at one position of `axis`.
template <std::int64_t axis>
constexpr auto start_at(const auto& x, const auto& position) {
  const auto all = step([](Shapes in) { return Broadcast{{}, {in[0].rank()}}; }, x)(position);
  constexpr auto which = [](Shapes in) { return from_start(axis, in[0].rank()); };
  return xshape::select(xshape::eq(IotaLike<0>::compose(all), Derivation(which, x).get()), all, 0);
}

/// A graph cannot refuse an index. As in JAX, it gives NaN, the lowest signed integer, or else the highest value.
template <class Traced>
Traced filled_outside(const Traced& is_inside, const Traced& taken) {
  constexpr std::uint64_t quiet_nan = 0x7ff8'0000'0000'0000;
  const Traced keeps = stretched_like(is_inside, taken);
  const ElementType type = shape_now(taken).element_type();
  if (is_one_of(type, inexact_kinds)) return xshape::select(keeps, taken, detail::bit_cast<double>(quiet_nan));
  return xshape::select(keeps, taken, Extreme{!is_signed_integer(type)});
}

constexpr Result<void> check_indexing(const char* op, std::int64_t axis, const DynShape& x, const DynShape& indices) {
  XSHAPE_RETURN_IF_ERROR(check_sized_axis(op, axis, x));
  if (!is_one_of(indices.element_type(), integer_kinds)) return wrong_kind(op, "index", indices, integer_kinds);
  if (x.dims()[from_start(axis, x.rank())] == 0)
    return error("{}: axis {} of {} has no elements to choose from", {op, axis, x});
  return {};
}

/// The sizes of `x`, with `others` in the place of one axis.
constexpr Sizes with_axis_as(const DynShape& x, std::int64_t axis, const Sizes& others) {
  const std::int64_t at = from_start(axis, x.rank());
  return joined(joined(permute(x.dims(), range(0, at)), others), permute(x.dims(), range(at + 1, x.rank())));
}

constexpr Dims one_along(const DynShape& x, std::int64_t axis) {
  return x.with_dims(with_axis_as(x, axis, {1})).sizes();
}

/// `take` at positions that are known to be inside.
template <std::int64_t axis>
struct Pick : Composite<2> {
  static constexpr const char* name = "take";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_indexing(name, axis, x[0], x[1]));
    return array_result(name, x[0].element_type(), with_axis_as(x[0], axis, x[1].dims()));
  }

  static constexpr Gather gathering(Shapes x) {
    const std::int64_t at = from_start(axis, x[0].rank());
    const Dims others = complement(range(at, at + x[1].rank()), x[0].rank() + x[1].rank() - 1);
    return {{}, {others, {at}, {at}, x[1].rank(), one_along(x[0], at)}};
  }

  template <class X>
  static constexpr auto compose(const X& x, const auto& positions) {
    // In a plan, a dynamic slice has a kernel.
    if constexpr (use_of<X> == Use::traced)
      if (const DynShape shape = shape_now(x); shape_now(positions).is_scalar())
        return Squeeze<axis>::compose(xshape::dynamic_slice<>(x, start_at<axis>(x, positions), one_along(shape, axis)));
    return sized_step([](Shapes in) { return gathering(in); }, x, positions)(x, positions);
  }
};

template <std::int64_t axis>
struct Take : Pick<axis> {
  static constexpr std::int64_t indexed_axis = axis;

  template <class X>
  static constexpr auto compose(const X& x, const auto& indices) {
    const auto positions = positions_in<axis>(x, indices);
    if constexpr (use_of<X> == Use::traced) {
      const std::int64_t rank = shape_now(x).rank();
      const std::int64_t first = shape_now(indices).rank();
      const Dims later_axes = range(first, first + rank - 1 - from_start(axis, rank));
      return filled_outside(xshape::expand_dims<>(are_inside<axis>(x, positions), later_axes),
                            Pick<axis>::compose(x, positions));
    } else {
      return Pick<axis>::compose(x, positions);
    }
  }
};

struct TakeFromAll : Composite<2> {
  static constexpr const char* name = "take";

  static constexpr auto compose(const auto& x, const auto& indices) {
    return Flatten<>::reshape(x).then(x, [&](const auto& flat) { return Op<Take<0>>{}(flat, indices); });
  }
};

template <std::int64_t axis>
struct TakeAlongAxis : Composite<2> {
  static constexpr const char* name = "take_along_axis";
  static constexpr std::int64_t indexed_axis = axis;

  static constexpr Sizes result_sizes(Shapes x) {
    return with_axis_as(x[0], axis, {x[1].dims()[from_start(axis, x[1].rank())]});
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_indexing(name, axis, x[0], x[1]));
    if (x[0].rank() != x[1].rank()) return ranks_differ(name, "index", x[1], "operand", x[0]);
    for (const std::int64_t i : complement({from_start(axis, x[0].rank())}, x[0].rank()))
      if (x[1].dims()[i] != 1 && !same_but_for_marks(x[1].dims()[i], x[0].dims()[i]))
        return sizes_differ(name, "index", x[1], i, "operand", x[0], i);
    return array_result(name, x[0].element_type(), result_sizes(x));
  }

  static constexpr Gather gathering(const DynShape& x) {
    const std::int64_t at = from_start(axis, x.rank());
    const Dims others = complement({at}, x.rank());
    Dims sizes = x.sizes();
    for (std::int64_t& size : sizes) size = smaller(size, 1);
    return {{}, {{}, {at}, {at}, x.rank(), sizes, others, others}};
  }

  static constexpr auto picked(const auto& x, const auto& positions) {
    constexpr auto stretch = [](Shapes in) { return BroadcastInDim{{}, {result_sizes(in), range(0, in[0].rank())}}; };
    return sized_step([](Shapes in) { return gathering(in[0]); }, x)(x, sized_step(stretch, x, positions)(positions));
  }

  template <class X>
  static constexpr auto compose(const X& x, const auto& indices) {
    const auto positions = positions_in<axis>(x, indices);
    if constexpr (use_of<X> == Use::traced) {
      return filled_outside(are_inside<axis>(x, positions), picked(x, positions));
    } else {
      return picked(x, positions);
    }
  }
};

/// `update` at a position that is known to be inside.
template <std::int64_t axis>
struct Put : Composite<3> {
  static constexpr const char* name = "update";

  static constexpr int type_group(int position, int) { return position % 2; }

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_indexing(name, axis, x[0], x[1]));
    if (!x[1].is_scalar()) return error("{}: index {} must be a scalar; xs::scatter takes many", {name, x[1]});
    if (x[0].element_type() != x[2].element_type()) return types_differ(name, "value", x[2], "operand", x[0]);
    const DynShape part = x[0].with_dims(with_axis_as(x[0], axis, {}));
    XSHAPE_RETURN_IF_ERROR(check_stretches(name, "value", x[2], "part", part));
    return x[0].with_default_layout();
  }

  static constexpr auto compose(const auto& x, const auto& position, const auto& value) {
    constexpr auto stretch = [](Shapes in) {
      const Dims others = complement({from_start(axis, in[0].rank())}, in[0].rank());
      const Dims places = permute(others, range(others.size() - in[1].rank(), others.size()));
      return BroadcastInDim{{}, {one_along(in[0], axis), places}};
    };
    return xshape::dynamic_update_slice(x, sized_step(stretch, x, value)(value), start_at<axis>(x, position));
  }
};

template <std::int64_t axis>
struct ReplaceAt : Put<axis> {
  static constexpr std::int64_t indexed_axis = axis;

  /// In a graph, an update that lies outside is dropped, as in JAX: it puts back what is there.
  template <class X>
  static constexpr auto compose(const X& x, const auto& index, const auto& value) {
    const auto position = positions_in<axis>(x, index);
    if constexpr (use_of<X> == Use::traced) {
      const auto old = Pick<axis>::compose(x, position);
      return Put<axis>::compose(x, position,
                                xshape::select(are_inside<axis>(x, position), stretched_like(value, old), old));
    } else {
      return Put<axis>::compose(x, position, value);
    }
  }
};

/// Where a block's bound is, along an axis of this size.
constexpr std::int64_t bound_within(std::int64_t bound, std::int64_t size) {
  return bound == to_end ? size : from_start(bound, size);
}

/// `bounds` has a start and a limit for each of the first axes.
constexpr Result<DynShape> block_of(const char* op, const Dims& bounds, const DynShape& x) {
  if (!x.is_array()) return not_an_array(op, "operand", x);
  if (bounds.size() % 2 != 0 || bounds.size() > 2 * x.rank())
    return error("{}: {} must be a start and a limit for each of the first axes of {}", {op, bounds, x});
  Sizes sizes = x.dims();
  for (std::int64_t i = 0; 2 * i < bounds.size(); ++i) {
    XSHAPE_RETURN_IF_ERROR(check_sized_axis(op, i, x));
    const std::int64_t size = sizes[i].is_unbounded() ? INT64_MAX / 2 : sizes[i].size();
    const std::int64_t start = bound_within(bounds[2 * i], size);
    const std::int64_t limit = bound_within(bounds[2 * i + 1], size);
    if (sizes[i].is_unbounded() && (start < size / 2) != (limit < size / 2)) {  // They count from different ends.
      const Formula more = sizes[i].formula() - size;
      sizes[i] = Dim::of(Formula(limit) - start + more * (start < size / 2 ? 1 : -1));
      continue;
    }
    if (start < 0 || start > limit || limit > size)
      return error("{}: {} to {} is no range within axis {} of {}", {op, start, limit, i, x});
    sizes[i] = limit - start;
  }
  return x.with_dims(sizes).with_default_layout();
}

constexpr Slice slice_within(const Dims& bounds, const DynShape& x) {
  Slice part{Dims::filled(x.rank(), 0), x.sizes()};
  for (std::int64_t i = 0; 2 * i < bounds.size(); ++i) {
    part.starts[i] = bound_within(bounds[2 * i], part.limits[i]);
    part.limits[i] = bound_within(bounds[2 * i + 1], part.limits[i]);
  }
  return part;
}

template <std::int64_t... bounds>
struct BlockOf : Composite<1> {
  static constexpr const char* name = "block";

  constexpr Result<DynShape> infer(Shapes x) const { return block_of(name, {bounds...}, x[0]); }
  static constexpr auto compose(const auto& x) {
    return sized_step([](Shapes in) { return SliceOf{{}, slice_within({bounds...}, in[0])}; }, x)(x);
  }
};

/// For WithNamedSizes. A second operand only lends its names.
struct NamedBlock : Composite<variadic> {
  static constexpr const char* name = "block";
  static constexpr const char* usage = "an operand, and perhaps another that has the names";

  static constexpr bool takes(int operands, int) { return operands == 1 || operands == 2; }

  static constexpr Formula place(const GivenSize& bound, const Formula& end) {
    if (bound.dim == to_end) return end;
    return bound.negative != 0 ? end + bound.negative : bound.dim.formula();
  }

  static constexpr Result<DynShape> infer(const Given& bounds, Shapes x) {
    Dims numbers = numbers_of(bounds);
    Dims named_axes;
    for (std::int64_t i = 0; i + 1 < bounds.size(); i += 2) {
      if (bounds[i].dim.is_static() && bounds[i + 1].dim.is_static()) continue;
      named_axes.push_back(i / 2);
      numbers[i] = 0;
      numbers[i + 1] = to_end;
    }
    Result<DynShape> others = block_of(name, numbers, x[0]);
    if (!others) return others;

    Sizes sizes = others->dims();
    for (const std::int64_t i : named_axes) {
      const Formula end = x[0].dims()[i].formula();
      const Formula start = place(bounds[2 * i], end);
      const Formula limit = place(bounds[2 * i + 1], end);
      if (start.is_negative() || (limit - start).is_negative() || (end - limit).is_negative())
        return error("{}: {} to {} is no range within axis {} of {}", {name, start, limit, i, x[0]});
      sizes[i] = Dim::of(limit - start);
    }
    return others->with_dims(sizes);
  }

  static constexpr auto apply(const Dims& bounds, const auto& x, const auto&...) {
    return xshape::slice<>(x, slice_within(bounds, shape_now(x)));
  }
};

template <std::int64_t... bounds>
struct ReplaceBlock : Composite<2> {
  static constexpr const char* name = "update_block";

  static constexpr int type_group(int, int) { return 0; }

  constexpr Result<DynShape> infer(Shapes x) const {
    Result<DynShape> part = block_of(name, {bounds...}, x[0]);
    if (!part) return part;
    if (x[0].element_type() != x[1].element_type()) return types_differ(name, "value", x[1], "operand", x[0]);
    XSHAPE_RETURN_IF_ERROR(check_stretches(name, "value", x[1], "block", *part));
    return x[0].with_default_layout();
  }

  static constexpr Pad around(const DynShape& x) {
    const Slice part = slice_within({bounds...}, x);
    Dims high = x.sizes();
    for (std::int64_t i = 0; i < x.rank(); ++i) high[i] -= part.limits[i];
    return {{}, {part.starts, high}};
  }

  static constexpr auto compose(const auto& x, const auto& value) {
    const auto pad = sized_step([](Shapes in) { return around(in[0]); }, x);
    const auto values = stretched_like(value, BlockOf<bounds...>::compose(x));
    return xshape::select(pad(ones_like(xshape::eq(values, values)), false), pad(values, 0), x);
  }
};

template <std::int64_t axis, std::int64_t start, std::int64_t limit, std::int64_t stride>
struct SliceAlong : Composite<1> {
  static constexpr const char* name = "slice";

  constexpr Result<DynShape> infer(Shapes x) const { return slice_along(x[0], axis, start, limit, stride); }
  static constexpr auto compose(const auto& x) {
    constexpr auto make = [](Shapes in) {
      Slice part{Dims::filled(in[0].rank(), 0), in[0].sizes(), Dims::filled(in[0].rank(), 1)};
      part.starts[axis] = start;
      part.limits[axis] = limit;
      part.strides[axis] = stride;
      return SliceOf{{}, part};
    };
    return sized_step(make, x)(x);
  }
};

}  // namespace rules

template <class Self>
struct indexable::Parts {
  /// As on a tensor, an index must be in range.
  template <std::int64_t axis, class I>
  static constexpr auto take(const Self& x, I index) {
    static_assert(std::is_integral_v<I>, "take: a member takes a C++ integer; xs::take<axis>(x, index) takes arrays");
    constexpr Op<rules::Pick<axis>> op;
    const auto at = static_cast<std::int64_t>(index);
    const DynShape shape = rules::shape_now(x);
    if (!rules::has_dimension(shape, axis)) return op(x, at);
    const Dim size = shape.dims()[axis];
    const bool is_outside = at < 0 || (size.is_static() && at >= size.size());
    if constexpr (use_of<Self> == Use::traced) {
      // A slice of just that index, which nothing reads, is refused now, or once the size is known.
      if (is_outside || size.is_unbounded()) static_cast<void>(slice_at(x, shape.rank(), axis, at));
    } else if (is_outside) {
      const Error outside = error("index {} is outside dimension {} of {}", {at, axis, shape});
      if constexpr (std::is_constructible_v<decltype(op(x, at)), Error>) return decltype(op(x, at))(outside);
      raise(outside);
    }
    return op(x, at);
  }

  template <std::int64_t... where>
  static constexpr auto slice(const Self& x) {
    return Op<rules::SliceAlong<where...>>{}(x);
  }

  template <std::int64_t... bounds>
  static constexpr auto block(const Self& x) {
    return Op<rules::BlockOf<bounds...>>{}(x);
  }

 private:
  static auto slice_at(const Self& x, std::int64_t rank, std::int64_t axis, std::int64_t index) {
    Slice part{Dims::filled(rank, 0), Dims::filled(rank, 0)};
    part.starts[axis] = index;
    part.limits[axis] = index + (index < INT64_MAX ? 1 : 0);
    return xshape::slice<>(x, part);
  }
};

namespace qualified {

// clang-format off
/// The elements at an index, or at an array of them, along one axis; with none, of the flattened array. A negative
/// index counts from the end, and one that is still outside is an error on data, and gives a filler in a graph.
template <std::int64_t... axis, class X, class Indices>
  requires(sizeof...(axis) <= 1)
constexpr auto take(const X& x, const Indices& indices, Location where = Location::current()) {
  using Rule = std::conditional_t<sizeof...(axis) == 0, rules::TakeFromAll, rules::Take<(0 + ... + axis)>>;
  using Call = call_t<Fixed<Rule>, X, Indices>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(where, x, indices);
}

/// The same with an index for each element of the result, as argsort gives them.
template <std::int64_t axis = -1, class X, class Indices>
constexpr auto take_along_axis(const X& x, const Indices& indices, Location where = Location::current()) {
  using Call = call_t<Fixed<rules::TakeAlongAxis<axis>>, X, Indices>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(where, x, indices);
}
// clang-format on

}  // namespace qualified
}  // namespace detail

/// NumPy's x[1:3, 0:2] is block<1, 3, 0, 2>(x). A negative bound counts from the end, and later axes stay whole. A
/// bound may be a named size. On tensors it is then one of the operand's, or of a second one: block<0, T>(table, x).
template <detail::GivenSize... bounds>
inline constexpr Op<std::conditional_t<(bounds.dim.is_static() && ...), detail::rules::BlockOf<bounds.number()...>,
                                       detail::rules::WithNamedSizes<detail::rules::NamedBlock, bounds...>>>
    block{};

/// (x, value): a copy of x, with the value stretched over that block.
template <std::int64_t... bounds>
inline constexpr Op<detail::rules::ReplaceBlock<bounds...>> update_block{};

/// (x, index, value): a copy of x, with the value stretched over what take<axis>(x, index) gives.
template <std::int64_t axis>
inline constexpr Op<detail::rules::ReplaceAt<axis>> update{};

}  // namespace xshape
