// What the everyday functions share: axes that count from the end, and stretching one value to another's sizes.
//
// A function with optional template arguments cannot be an object, so it is a function template that does what an Op's
// call does, and for the same reason refuses in its own body.
#pragma once

#include <cstdint>

#include "xshape/ops/arrange.hpp"
#include "xshape/ops/indexing.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/ops/reduce.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape::detail::rules {

constexpr std::int64_t from_start(std::int64_t axis, std::int64_t rank) { return axis < 0 ? axis + rank : axis; }

/// In increasing order.
constexpr Dims from_start(Dims axes, std::int64_t rank) {
  for (std::int64_t& axis : axes) axis = from_start(axis, rank);
  return complement(complement(axes, rank), rank);
}

/// The axes are distinct ones of an array of rank `rank`: the operand, or else the result.
constexpr Result<void> check_axes(const char* op, const Dims& axes, const DynShape& operand, std::int64_t rank) {
  for (const std::int64_t axis : axes)
    if (axis < -rank || axis >= rank)
      return refusal("{}: axis {} is out of range for {}{}, whose rank is {}",
                     {op, axis, rank == operand.rank() ? "" : "the result from ", operand, rank});
  if (from_start(axes, rank).size() != axes.size())
    return refusal("{}: axes {} name an axis of {} twice", {op, axes, operand});
  return {};
}
constexpr Result<void> check_axes(const char* op, const Dims& axes, const DynShape& operand) {
  return check_axes(op, axes, operand, operand.rank());
}

constexpr Result<void> check_kind(const char* op, const DynShape& operand, Kinds kinds) {
  if (!is_one_of(operand.element_type(), kinds)) return wrong_kind(op, "operand", operand, kinds);
  return {};
}

/// Whether `value`, aligned at the last dimension, can take the sizes of `model`.
constexpr Result<void> check_stretches(const char* op, const char* role, const DynShape& value, const char* model_role,
                                       const DynShape& model) {
  const std::int64_t extra = model.rank() - value.rank();
  if (extra < 0) return ranks_differ(op, role, value, model_role, model);
  for (std::int64_t i = 0; i < value.rank(); ++i)
    if (value.dims()[i] != 1 && !same_but_for_marks(value.dims()[i], model.dims()[i + extra]))
      return sizes_differ(op, role, value, i, model_role, model, i + extra);
  return {};
}

/// For use in `compose`. A value that holds an error gives a scalar, and the next op passes the error on.
template <class X>
constexpr DynShape shape_now(const X& x) {
  Result<DynShape> shape = shape_of(x);
  if (!shape.ok()) return DynShape(ElementType::f32);
  return detail::move(*shape);
}

template <class X>
constexpr dynamic_t<X> as_type(const X& x, ElementType type) {
  if (shape_now(x).element_type() == type) return dynamic(x);
  return xshape::convert<>(x, type);
}

/// `x` with dimensions of size 1 at `axes` of the result.
template <class X>
constexpr dynamic_t<X> with_unit_axes(const X& x, const Dims& axes) {
  Sizes sizes = shape_now(x).dims();
  for (const std::int64_t axis : axes) sizes.insert(smaller(axis, sizes.size()), 1);
  return xshape::broadcast_in_dim<>(x, BroadcastDims{sizes, complement(axes, sizes.size())});
}

/// `x`, aligned at the last dimension, with the sizes of `like`.
template <class X, class Like>
constexpr dynamic_t<X> stretched_like(const X& x, const Like& like) {
  const Sizes wanted = shape_now(like).dims();
  const Sizes own = shape_now(x).dims();
  const std::int64_t extra = wanted.size() - own.size();
  Sizes sizes = wanted;
  for (std::int64_t i = 0; i < sizes.size(); ++i)
    if (sizes[i].is_bounded() && (i < extra || own[i - extra] != sizes[i])) sizes[i] = sizes[i].size();
  dynamic_t<X> result = xshape::broadcast_in_dim<>(x, BroadcastDims{sizes, range(extra, sizes.size())});
  // Data has no bounded sizes, so it need not compile these two ops.
  if constexpr (use_of<Like> != Use::tensor)
    for (std::int64_t i = 0; i < sizes.size(); ++i)
      if (sizes[i] != wanted[i])
        result = xshape::set_dimension_size<>(result, xshape::get_dimension_size<>(like, i), i);
  return result;
}

/// The part of `x` from `start` up to `limit` along `axis`. Its sizes must be known.
template <class X>
constexpr dynamic_t<X> part_along(const X& x, std::int64_t axis, std::int64_t start, std::int64_t limit) {
  const Dims sizes = shape_now(x).sizes();
  Slice part{Dims::filled(sizes.size(), 0), sizes};
  if (axis < sizes.size()) {
    part.starts[axis] = start;
    part.limits[axis] = limit;
  }
  return xshape::slice<>(x, part);
}

}  // namespace xshape::detail::rules
