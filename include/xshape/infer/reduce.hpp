// The rules of ops that apply a function of scalars: to combine elements, to map them or to order them.
#pragma once

#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/infer/checks.hpp"
#include "xshape/infer/window.hpp"

namespace xshape::detail::rules {

/// Of a function that `check_reducer` has accepted for `count` operands.
constexpr const DynShape& accumulator(const ProgramShape& reducer, std::int64_t count, std::int64_t i) {
  return count == 1 ? reducer.result : reducer.result.elements()[i];
}

/// A function from n accumulators and an element of each of the n `inputs` to n accumulators. Those start from elements
/// of `starts`, which may differ from them in float precision, as the inputs may.
constexpr Result<void> check_reducer(const char* op, const char* role, const ProgramShape& reducer, Shapes starts,
                                     Shapes inputs) {
  const std::int64_t count = inputs.size();
  if (reducer.parameters.size() != 2 * count) return wrong_parameter_count(op, role, reducer, 2 * count);
  if (count > 1 && reducer.result.elements().size() != count)
    return error("{}: the {} gives {}, but must give a tuple of {} scalars", {op, role, reducer.result, count});
  for (std::int64_t i = 0; i < count; ++i) {
    const DynShape& sum = accumulator(reducer, count, i);
    if (!sum.is_scalar()) return error("{}: the {} gives {} where it must give a scalar", {op, role, sum});
    if (!is_scalar_of(reducer.parameters[i], sum.element_type()))
      return error("{}: the {} accumulates in parameter {}, which is {}, but gives {} for it",
                   {op, role, i, reducer.parameters[i], sum});
    if (!takes_element(reducer, i, starts[i])) return wrong_parameter(op, role, reducer, i, starts[i]);
    if (!takes_element(reducer, count + i, inputs[i])) return wrong_parameter(op, role, reducer, count + i, inputs[i]);
    if (!same_but_for_precision(starts[i].element_type(), inputs[i].element_type()))
      return error("{}: the {} cannot accumulate elements of {} in {}; convert one of them",
                   {op, role, inputs[i], sum});
  }
  return {};
}

constexpr Result<void> check_reduction(const char* op, Shapes operands, Shapes initial, const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_alike(op, operands));
  if (initial.size() != operands.size())
    return error("{}: {} operands need as many initial values, not {}", {op, operands.size(), initial.size()});
  for (const DynShape& value : initial)
    if (!value.is_scalar()) return error("{}: initial value {} is not a scalar", {op, value});
  return check_reducer(op, "reducer", reducer, initial, operands);
}

/// Each result has the operands' other dimensions, and its accumulator's element type.
constexpr Result<DynShape> reduce(Shapes operands, Shapes initial, const Dims& dimensions,
                                  const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_reduction("reduce", operands, initial, reducer));
  const DynShape& first = operands[0];
  if (!are_dimensions(dimensions, first.rank()))
    return bad_dimensions("reduce", "dimensions", dimensions, first.rank(), first);
  Sizes kept = common_sizes(operands);
  for (std::int64_t i = first.rank() - 1; i >= 0; --i)
    if (dimensions.contains(i)) kept.erase(i);
  if (operands.size() == 1) return array_result("reduce", reducer.result.element_type(), kept);
  Vector<DynShape> results;
  for (const DynShape& sum : reducer.result.elements()) results.push_back(sum.with_dims(kept));
  return tuple_result("reduce", results);
}

/// Each result has an element for each place of the window, of its initial value's type.
constexpr Result<DynShape> reduce_window(Shapes operands, Shapes initial, const Window& window,
                                         const ProgramShape& reducer) {
  const char* op = "reduce-window";
  XSHAPE_RETURN_IF_ERROR(check_reduction(op, operands, initial, reducer));
  Vector<DynShape> results;
  for (std::int64_t i = 0; i < operands.size(); ++i) {
    Result<DynShape> result = windowed(op, operands[i], window, initial[i].element_type());
    if (!result || operands.size() == 1) return result;
    results.push_back(*result);
  }
  return tuple_result(op, results);
}

/// A function from two elements of each operand in turn to a pred.
constexpr Result<void> check_comparator(const char* op, const char* role, const ProgramShape& callee, Shapes operands) {
  if (callee.parameters.size() != 2 * operands.size())
    return wrong_parameter_count(op, role, callee, 2 * operands.size());
  for (std::int64_t i = 0; i < 2 * operands.size(); ++i)
    if (!takes_element(callee, i, operands[i / 2])) return wrong_parameter(op, role, callee, i, operands[i / 2]);
  return check_gives_pred(op, role, callee);
}

/// The source has an element for each place of the window. The result has the operand's shape.
constexpr Result<DynShape> select_and_scatter(const DynShape& operand, const DynShape& source, const DynShape& initial,
                                              const Window& window, const ProgramShape& select,
                                              const ProgramShape& scatter) {
  const char* op = "select-and-scatter";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!source.is_array()) return not_an_array(op, "source", source);
  if (!initial.is_scalar()) return error("{}: initial value {} is not a scalar", {op, initial});
  if (!same_but_for_precision(operand.element_type(), source.element_type()))
    return types_differ(op, "operand", operand, "source", source);
  XSHAPE_RETURN_IF_ERROR(check_comparator(op, "select function", select, {&operand, 1}));
  XSHAPE_RETURN_IF_ERROR(check_reducer(op, "scatter function", scatter, {&initial, 1}, {&source, 1}));
  Result<DynShape> places = windowed(op, operand, window, operand.element_type());
  if (!places) return places;
  XSHAPE_RETURN_IF_ERROR(check_same_sizes(op, "source", source, "the windowed operand", *places));
  return operand.with_default_layout();
}

/// `dimensions` lists all of the operands' dimensions, in order.
constexpr Result<DynShape> map(Shapes operands, const ProgramShape& function, const Dims& dimensions) {
  XSHAPE_RETURN_IF_ERROR(check_alike("map", operands));
  const DynShape& first = operands[0];
  if (dimensions != range(0, first.rank()))
    return error("map: dimensions {} must list all {} dimensions of {} in order", {dimensions, first.rank(), first});
  if (function.parameters.size() != operands.size())
    return wrong_parameter_count("map", "function", function, operands.size());
  for (std::int64_t i = 0; i < operands.size(); ++i)
    if (!takes_element(function, i, operands[i])) return wrong_parameter("map", "function", function, i, operands[i]);
  if (!function.result.is_scalar())
    return error("map: the function gives {}, but must give a scalar", {function.result});
  return array_result("map", function.result.element_type(), common_sizes(operands));
}

constexpr Result<DynShape> sort(Shapes operands, std::int64_t dimension, const ProgramShape& comparator) {
  XSHAPE_RETURN_IF_ERROR(check_alike("sort", operands));
  if (!has_dimension(operands[0], dimension)) return no_such_dimension("sort", operands[0], dimension);
  XSHAPE_RETURN_IF_ERROR(check_comparator("sort", "comparator", comparator, operands));
  return one_or_tuple("sort", operands);
}

/// k values along the last dimension, and their s32 indices.
constexpr Result<DynShape> topk(const DynShape& operand, std::int64_t k) {
  if (!operand.is_array()) return not_an_array("topk", "operand", operand);
  if (operand.rank() == 0) return error("topk: operand {} is a scalar, but needs a last dimension", {operand});
  Sizes dims = operand.dims();
  if (k < 0 || exceeds(k, dims.back()))
    return error("topk: k is {}, but must be from 0 to {}, the last size of {}", {k, dims.back(), operand});
  if (dims.back().size() - 1 > INT32_MAX)
    return error("topk: the indices along the last dimension of {} do not fit in s32", {operand});
  dims.back() = k;
  return tuple_result("topk", {operand.with_dims(dims), DynShape(ElementType::s32, dims)});
}

}  // namespace xshape::detail::rules
