// The rules of ops that cut arrays and put them together.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/infer/attributes.hpp"
#include "xshape/infer/checks.hpp"
#include "xshape/infer/window.hpp"

namespace xshape::detail::rules {

/// Takes every strides[i]-th element from starts[i] up to, and without, limits[i].
constexpr Result<DynShape> slice(const DynShape& operand, const Slice& ranges) {
  if (!operand.is_array()) return not_an_array("slice", "operand", operand);
  if (ranges.starts.size() != operand.rank()) return wrong_length("slice", "starts", ranges.starts, operand);
  if (ranges.limits.size() != operand.rank()) return wrong_length("slice", "limits", ranges.limits, operand);
  if (!ranges.strides.empty() && ranges.strides.size() != operand.rank())
    return wrong_length("slice", "strides", ranges.strides, operand);
  Sizes dims;
  for (std::int64_t i = 0; i < operand.rank(); ++i) {
    const Dim dim = operand.dims()[i];
    const std::int64_t start = ranges.starts[i];
    const std::int64_t limit = ranges.limits[i];
    const std::int64_t stride = ranges.strides.empty() ? 1 : ranges.strides[i];
    if (start < 0) return error("slice: start {} in dimension {} of {} is negative", {start, i, operand});
    if (start > limit)
      return error("slice: start {} is past limit {} in dimension {} of {}", {start, limit, i, operand});
    if (exceeds(limit, dim))
      return error("slice: limit {} is past the end of {} dimension {}, which has size {}", {limit, operand, i, dim});
    if (stride < 1) return error("slice: stride {} in dimension {} of {} is not positive", {stride, i, operand});
    const std::int64_t size = divide_up(limit - start, stride);
    dims.push_back(dim.is_bounded() && size != 1 ? bounded(size) : Dim(size));
  }
  return array_result("slice", operand.element_type(), dims);
}

/// One integer scalar for each dimension, all of one type; or one integer vector of them.
constexpr Result<void> check_starts(const char* op, const DynShape& operand, Shapes starts) {
  for (const DynShape& start : starts)
    if (!is_integer(start.element_type())) return wrong_kind(op, "start", start, integer_kinds);
  if (starts.size() == 1 && starts[0].rank() == 1) {
    if (same_but_for_marks(starts[0].dims()[0], operand.rank())) return {};
    return error("{}: start vector {} needs size {}, the rank of {}", {op, starts[0], operand.rank(), operand});
  }
  for (const DynShape& start : starts) {
    if (!start.is_scalar()) return error("{}: start {} must be a scalar, or else one vector of all", {op, start});
    if (start.element_type() != starts[0].element_type()) return types_differ(op, "start", starts[0], "start", start);
  }
  if (starts.size() != operand.rank())
    return error("{}: {} has rank {}, but the number of starts is {}", {op, operand, operand.rank(), starts.size()});
  return {};
}

constexpr Error slice_is_too_large(const char* op, const Dim& size, const DynShape& operand, std::int64_t dimension) {
  return error("{}: slice size {} is larger than {} dimension {}, which has size {}",
               {op, size, operand, dimension, operand.dims()[dimension]});
}

constexpr Result<void> check_slice_sizes(const char* op, const DynShape& operand, const Dims& sizes) {
  if (sizes.size() != operand.rank()) return wrong_length(op, "slice sizes", sizes, operand);
  for (std::int64_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < 0) return error("{}: slice size {} in dimension {} of {} is negative", {op, sizes[i], i, operand});
    if (exceeds(sizes[i], operand.dims()[i])) return slice_is_too_large(op, sizes[i], operand, i);
  }
  return {};
}

/// A slice of all of a bounded dimension is bounded too.
constexpr Dim sliced(Dim dim, std::int64_t size) { return dim.is_bounded() && dim.size() == size ? dim : Dim(size); }

constexpr Result<DynShape> dynamic_slice(const DynShape& operand, Shapes starts, const Dims& sizes) {
  const char* op = "dynamic-slice";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  XSHAPE_RETURN_IF_ERROR(check_starts(op, operand, starts));
  XSHAPE_RETURN_IF_ERROR(check_slice_sizes(op, operand, sizes));
  Sizes dims;
  for (std::int64_t i = 0; i < sizes.size(); ++i)
    dims.push_back(sizes[i] > 1 ? sliced(operand.dims()[i], sizes[i]) : Dim(sizes[i]));
  return array_result(op, operand.element_type(), dims);
}

constexpr Result<DynShape> dynamic_update_slice(const DynShape& operand, const DynShape& update, Shapes starts) {
  const char* op = "dynamic-update-slice";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!update.is_array()) return not_an_array(op, "update", update);
  if (update.rank() != operand.rank()) return ranks_differ(op, "operand", operand, "update", update);
  if (!same_but_for_precision(operand.element_type(), update.element_type()))
    return types_differ(op, "operand", operand, "update", update);
  XSHAPE_RETURN_IF_ERROR(check_starts(op, operand, starts));
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    const Dim part = update.dims()[i];
    if (exceeds(part, dims[i]))
      return error("{}: update {} dimension {} has size {}, but operand {} has only {} there",
                   {op, update, i, part, operand, dims[i]});
    if (part.is_bounded() && part.size() == dims[i].size()) dims[i] = part;
  }
  return operand.with_dims(dims);
}

/// Puts interior[i] values between neighbours, then low[i] before and high[i] after.
constexpr Result<DynShape> pad(const DynShape& operand, const DynShape& value, const Padding& padding) {
  if (!operand.is_array()) return not_an_array("pad", "operand", operand);
  if (!value.is_scalar()) return error("pad: padding value {} is not a scalar", {value});
  if (!same_but_for_precision(operand.element_type(), value.element_type()))
    return types_differ("pad", "operand", operand, "padding value", value);
  for (const Dims* list : {&padding.low, &padding.high, &padding.interior})
    if (!list->empty() && list->size() != operand.rank()) return wrong_length("pad", "padding", *list, operand);
  Sizes dims = operand.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    const std::int64_t low = padding.low.empty() ? 0 : padding.low[i];
    const std::int64_t high = padding.high.empty() ? 0 : padding.high[i];
    const std::int64_t interior = padding.interior.empty() ? 0 : padding.interior[i];
    if (interior < 0)
      return error("pad: interior padding {} in dimension {} of {} is negative", {interior, i, operand});
    if (dims[i].is_named()) {
      const WindowDim each{.padding_low = low, .padding_high = high, .base_dilation = smaller(interior, INT32_MAX) + 1};
      dims[i] = interior <= INT32_MAX ? named_places(dims[i], 1, each) : dyn;
    }
    if (operand.dims()[i].is_unbounded()) continue;
    const Checked size = Checked(larger(dims[i].size() - 1, 0)) * interior + dims[i].size() + low + high;
    if (size.overflowed) return error("pad: the padded size of {} dimension {} overflows 64 bits", {operand, i});
    if (size.value < 0)
      return error("pad: low {} and high {} leave {} dimension {} with size {}", {low, high, operand, i, size.value});
    dims[i] = marked_like(dims[i], size.value);
  }
  return array_result("pad", wider_type(operand.element_type(), value.element_type()), dims);
}

/// One of the operands must have a size other than `?` there.
constexpr const DynShape& first_with_size(Shapes operands, std::int64_t dimension) {
  const DynShape* operand = operands.data();
  while (operand->dims()[dimension] == dyn) ++operand;
  return *operand;
}

/// The operands' sizes add up along `dimension`, and match along every other.
constexpr Result<DynShape> concatenate(Shapes operands, std::int64_t dimension) {
  const char* op = "concatenate";
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  const DynShape& first = operands[0];
  if (!has_dimension(first, dimension)) return no_such_dimension(op, first, dimension);
  ElementType type = first.element_type();
  Sizes dims = first.dims();
  for (std::int64_t next = 1; next < operands.size(); ++next) {
    const DynShape& operand = operands[next];
    if (operand.rank() != first.rank()) return ranks_differ(op, "operand", first, "operand", operand);
    if (!same_but_for_precision(type, operand.element_type()))
      return types_differ(op, "operand", first, "operand", operand);
    type = wider_type(type, operand.element_type());
    for (std::int64_t i = 0; i < dims.size(); ++i) {
      const Dim& dim = operand.dims()[i];
      if (i != dimension) {
        if (!same_but_for_marks(dims[i], dim))
          return sizes_differ(op, "operand", first_with_size(operands, i), i, "operand", operand, i);
        dims[i] = merged(dims[i], dim);
      } else if (dims[i].is_unbounded() || dim.is_unbounded()) {
        dims[i] = dims[i] == dyn || dim == dyn ? dyn : Dim::of(dims[i].formula() + dim.formula());
      } else {
        const Checked sum = Checked(dims[i].size()) + dim.size();
        if (sum.overflowed) return error("{}: the size of dimension {} overflows 64 bits at {}", {op, i, operand});
        dims[i] = marked_like(merged(dims[i], dim), sum.value);
      }
    }
  }
  return array_result(op, type, dims);
}

}  // namespace xshape::detail::rules
