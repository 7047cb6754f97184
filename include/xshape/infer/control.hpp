// The rules of tuples and of control flow.
#pragma once

#include <cstdint>

#include "xshape/infer/checks.hpp"

namespace xshape::detail::rules {

constexpr Result<DynShape> tuple(Shapes elements) { return tuple_result("tuple", elements); }

constexpr Result<DynShape> get_tuple_element(const DynShape& operand, std::int64_t index) {
  const Shapes elements = operand.elements();
  if (!operand.is_tuple()) return error("get-tuple-element: operand {} is not a tuple", {operand});
  if (index < 0 || index >= elements.size())
    return error("get-tuple-element: {} has length {}, so it has no element {}", {operand, elements.size(), index});
  return elements[index].with_default_layout();
}

/// For compatible shapes: `first`, without the names that `second` lacks. With `bounds`, a known size also becomes a
/// bound where it is dynamic in `second`.
constexpr DynShape either_of(const DynShape& first, const DynShape& second, bool bounds = true) {
  if (first.is_tuple()) {
    Vector<DynShape> elements;
    for (const DynShape& element : first.elements())
      elements.push_back(either_of(element, second.elements()[elements.size()], bounds));
    return DynShape::tuple_of(detail::move(elements));
  }
  Sizes dims = first.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i) {
    if (bounds && dims[i].is_static() && !second.dims()[i].is_static()) dims[i] = bounded(dims[i].size());
    if (dims[i].is_named() && dims[i] != second.dims()[i]) dims[i] = dyn;
  }
  return first.with_dims(dims);
}

/// Chooses one of two whole values, of any shape.
constexpr Result<DynShape> tuple_select(const DynShape& predicate, const DynShape& on_true, const DynShape& on_false) {
  if (!is_scalar_of(predicate, ElementType::pred))
    return error("tuple-select: predicate {} must be pred[]", {predicate});
  if (!compatible(on_true, on_false))
    return error("tuple-select: on_true {} and on_false {} must have the same shape", {on_true, on_false});
  return either_of(on_true, on_false);
}

constexpr Result<void> check_arguments(const char* op, const char* role, const ProgramShape& callee, Shapes arguments) {
  if (callee.parameters.size() != arguments.size()) return wrong_parameter_count(op, role, callee, arguments.size());
  for (std::int64_t i = 0; i < arguments.size(); ++i)
    if (!compatible(callee.parameters[i], arguments[i]))
      return error("{}: parameter {} of the {} is {}, but it is given {}",
                   {op, i, role, callee.parameters[i], arguments[i]});
  return {};
}

constexpr Result<DynShape> call(Shapes operands, const ProgramShape& function) {
  XSHAPE_RETURN_IF_ERROR(check_arguments("call", "function", function, operands));
  return function.result.with_default_layout();
}

/// For a state of shape T: the condition is T -> pred[], the body is T -> T, and the result is T.
constexpr Result<DynShape> while_loop(const ProgramShape& condition, const ProgramShape& body,
                                      const DynShape& initial) {
  XSHAPE_RETURN_IF_ERROR(check_arguments("while", "condition", condition, {&initial, 1}));
  XSHAPE_RETURN_IF_ERROR(check_arguments("while", "body", body, {&initial, 1}));
  XSHAPE_RETURN_IF_ERROR(check_gives_pred("while", "condition", condition));
  for (const DynShape* state : {&initial, body.parameters.data(), condition.parameters.data()})
    if (!compatible(body.result, *state))
      return error("while: the body gives {}, but must give the shape of the state, {}", {body.result, *state});
  return either_of(initial, body.result, false);
}

/// A pred[] chooses between two branches, the true one first; an s32[] among any number.
constexpr Result<DynShape> conditional(const DynShape& selector, Span<const ProgramShape> branches, Shapes operands) {
  const char* op = "conditional";
  const bool is_predicate = is_scalar_of(selector, ElementType::pred);
  if (!is_predicate && !is_scalar_of(selector, ElementType::s32))
    return error("{}: selector {} must be pred[] or s32[]", {op, selector});
  if (is_predicate ? branches.size() != 2 : branches.empty())
    return error("{}: selector {} cannot choose among {} branches", {op, selector, branches.size()});
  if (operands.size() != branches.size())
    return error("{}: {} branches need as many operands, not {}", {op, branches.size(), operands.size()});
  DynShape result = branches[0].result;
  for (std::int64_t i = 0; i < branches.size(); ++i) {
    const ProgramShape& branch = branches[i];
    if (branch.parameters.size() != 1)
      return error("{}: the parameter count of branch {} is {}, but must be 1", {op, i, branch.parameters.size()});
    if (!compatible(branch.parameters[0], operands[i]))
      return error("{}: branch {} takes {}, but it is given {}", {op, i, branch.parameters[0], operands[i]});
    if (!compatible(branch.result, result))
      return error("{}: branch 0 gives {}, but branch {} gives {}", {op, branches[0].result, i, branch.result});
    result = either_of(result, branch.result);
  }
  return result;
}

}  // namespace xshape::detail::rules
