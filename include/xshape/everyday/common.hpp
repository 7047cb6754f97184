// What the everyday functions share: axes that count from the end, and stretching one value to another's sizes.
//
// A function with optional template arguments cannot be an object, so it is a function template that does what an Op's
// call does, and for the same reason refuses in its own body.
#pragma once

#include <cstdint>

#include "xshape/everyday/step.hpp"
#include "xshape/ops/arrange.hpp"
#include "xshape/ops/indexing.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/ops/reduce.hpp"
#include "xshape/shape/elements.hpp"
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
      return error("{}: axis {} is out of range for {}{}, whose rank is {}",
                   {op, axis, rank == operand.rank() ? "" : "the result from ", operand, rank});
  if (from_start(axes, rank).size() != axes.size())
    return error("{}: axes {} name an axis of {} twice", {op, axes, operand});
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

/// The step to the type that `choose` gives for that of `model`.
template <ElementType (*choose)(ElementType)>
constexpr auto conversion(const auto& model) {
  return ranked_step([](Shapes x) { return Convert{{}, choose(x[0].element_type())}; }, model);
}

constexpr ElementType same_type(ElementType type) { return type; }

/// A narrow float would overflow, and be rounded at every step.
constexpr ElementType wide_type(ElementType type) {
  return is_floating(type) && bit_width(type) < 32 ? ElementType::f32 : type;
}

/// `function(x)`, computed in at least f32 and rounded once.
constexpr auto in_wide_floats(const auto& x, const auto& function) {
  return conversion<same_type>(x).after([&] { return conversion<wide_type>(x).then(x, function); });
}

/// To sizes that are `own` with a 1 at each of `axes`.
constexpr BroadcastInDim with_unit_axes(Sizes own, const Dims& axes) {
  for (const std::int64_t axis : axes) own.insert(axis, 1);
  return {{}, {own, complement(axes, own.size())}};
}

/// The first shape, aligned at the last dimension, to the sizes of the second. A size that is only bounded there
/// becomes its bound.
constexpr BroadcastInDim stretching(Shapes x) {
  Sizes sizes = x[1].dims();
  const std::int64_t extra = x[1].rank() - x[0].rank();
  for (std::int64_t i = 0; i < sizes.size(); ++i)
    if (sizes[i].is_bounded() && (i < extra || x[0].dims()[i - extra] != sizes[i])) sizes[i] = sizes[i].size();
  return {{}, {sizes, range(extra, sizes.size())}};
}

/// `x`, aligned at the last dimension, with the sizes of `like`.
template <class Like>
constexpr auto stretched_like(const auto& x, const Like& like) {
  const auto stretch = step([](Shapes both) { return stretching(both); }, x, like);
  auto result = stretch(x);
  // Data has no bounded sizes, so it need not compile these two ops.
  if constexpr (!is_data(use_of<Like>))
    for (std::int64_t i = 0; i < stretch.rule.dims.sizes.size(); ++i)
      if (stretch.rule.dims.sizes[i] != shape_now(like).dims()[i])
        result = xshape::set_dimension_size<>(result, xshape::get_dimension_size<>(like, i), i);
  return result;
}

template <class Like>
  requires requires(const Like& like) { like.stored(); }
constexpr auto stretched_like(const auto& x, const Like& like) {
  return like.stretch(x);
}

/// -1 if the type does not tell.
template <class X>
inline constexpr std::int64_t static_rank = -1;
template <static_operand X>
inline constexpr std::int64_t static_rank<X> = form_t<X>::rank();

/// For a function whose steps depend on the size of that axis.
constexpr Result<void> check_sized_axis(const char* op, std::int64_t axis, const DynShape& x) {
  if (!x.is_array()) return not_an_array(op, "operand", x);
  XSHAPE_RETURN_IF_ERROR(check_axes(op, {axis}, x));
  if (x.dims()[from_start(axis, x.rank())].is_bounded())
    return error("{}: axis {} of {} cannot have a bounded size", {op, axis, x});
  return {};
}

}  // namespace xshape::detail::rules

/// For function templates whose names a user's own functions may have. `xs::norm(x)` finds them, and `norm(x)` does
/// not.
namespace xshape::detail::qualified {}

namespace xshape {
using namespace detail::qualified;
}
