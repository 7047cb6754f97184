// What the types of a call on tensors tell of it, in the terms of the evaluator and the kernels.
#pragma once

#include <cstddef>

#include "xshape/kernels/reach.hpp"
#include "xshape/ops/call.hpp"
#include "xshape/reference/replicas.hpp"

namespace xshape::detail {

/// A call whose types are all static, on views that have no memory.
template <class C>
struct Outline {
  static constexpr int count = C::Inputs::count;

  constexpr Outline() {
    const typename C::Inputs inputs;
    const auto view_of = [](const DynShape& shape) {
      return View::row_major(shape.element_type(), nullptr, shape.sizes());
    };
    for (int i = 0; i < count; ++i) views[i] = view_of(inputs.shapes[i]);
    views[count] = view_of(C::form());
    C::Maker::rule().describe(attributes, inputs.shapes);
  }

  constexpr reference::Call call() const { return {C::Rule::opcode, attributes, {views, count}, {views + count, 1}}; }

  View views[count + 1];
  AttributeMap attributes;
};

/// A constant can hold no list that is long enough to need the heap. A collective that needs other replicas says so
/// when it runs.
template <class C>
constexpr bool has_constant_attributes() {
  if constexpr (C::is_settled() && static_array_shape<decltype(C::form())>) {
    const Outline<C> outline;
    bool fits = true;
    for (const Attribute& attribute : outline.attributes.entries())
      fits = fits && attribute.text.empty() && attribute.values.size() <= Dims::inline_capacity;
    if constexpr (involves_replicas(C::Rule::opcode)) {
      const typename C::Inputs inputs;
      return fits &&
             check_one_replica(C::Rule::opcode, outline.attributes, inputs.shapes, DynShape::tuple({C::form()})).ok();
    }
    return fits;
  } else {
    return false;
  }
}

/// With -fsanitize=undefined, g++ cannot evaluate the destructor of a constant that holds an array.
union Undestroyed {
  constexpr ~Undestroyed() {}  // NOLINT(modernize-use-equals-default): that would delete it
  LocalAttributes attributes;
};

template <class C>
inline constexpr Undestroyed constant_attributes{[] {
  const typename C::Inputs inputs;
  LocalAttributes attributes;
  C::Maker::rule().describe(attributes, inputs.shapes);
  return attributes;
}()};

/// With those that C++ scalars adopt.
template <int count>
struct OperandTypes {
  constexpr explicit OperandTypes(const DynShape* shapes) {
    for (int i = 0; i < count; ++i) of[i] = shapes[i].element_type();
  }

  ElementType of[count]{};
};

template <class C>
inline constexpr auto operand_types = [] {
  const typename C::Inputs inputs;
  return OperandTypes<C::Inputs::count>(inputs.shapes);
}();

template <class C, std::size_t i>
inline constexpr ElementType operand_type = operand_types<C>.of[i];

/// Calls of one op on the same element types have the same reach, and so share their code.
template <class C>
constexpr kernels::Reach reach_of(Opcode reducer, reference::Comparison comparison = {}) {
  using Rule = typename C::Rule;
  using Form = decltype(C::form());
  auto reach = kernels::Reach::of(
      {.opcode = Rule::opcode, .direction = comparison.direction, .reducer = reducer, .order = comparison.order});
  if constexpr (Rule::opcode == Opcode::compare) {
    reach.details.direction = Rule::direction;
    reach.details.ordering = Rule::ordering;
  }
  if constexpr (Rule::opcode == Opcode::custom_call) reach.details.routine = Rule::call.routine;
  View result;
  if constexpr (static_array_shape<Form>) reach.results = kernels::Types::of(result.type = Form::element_type());
  if constexpr (C::has_static_operands && Rule::opcode != Opcode::iota) {
    View operands[C::Inputs::count];
    for (int i = 0; i < C::Inputs::count; ++i) operands[i].type = operand_types<C>.of[i];
    const reference::Call call{Rule::opcode, {}, operands, {&result, 1}};
    const Positions values = kernels::value_operands(call);
    const ElementType common = kernels::signature_of(call).operand;
    if (common == ElementType::invalid) return reach;
    reach.operands = kernels::Types::of(common);
    for (Index i = 0; i < values.count; ++i) reach.operands.add(operands[values.first + i].type);
  } else if constexpr (Rule::opcode == Opcode::iota) {
    reach.operands = reach.results;
  }
  return reach;
}

}  // namespace xshape::detail
