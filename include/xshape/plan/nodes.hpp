// Adds the nodes of one op: none for a view, a kernel's if the table has one, and else the evaluator's.
#pragma once

#include "xshape/plan/dataflow.hpp"
#include "xshape/plan/runnable.hpp"
#include "xshape/reference/evaluate.hpp"
#include "xshape/reference/pieces.hpp"

namespace xshape::detail::plan {

/// A dense copy, in an array of its own.
inline Access copied(Dataflow& flow, const Access& access) {
  return flow.add(flow.copy(access, dense(access.type, access.sizes)))[0];
}

inline Access made_dense(Dataflow& flow, const Access& access) {
  return is_row_major(access) ? access : copied(flow, access);
}

inline Access reshaped(Dataflow& flow, Access access, const Dims& sizes) {
  if (!restride(access, sizes)) restride(access = copied(flow, access), sizes);
  return access;
}

/// For layouts without tiles, and element types of one width. Bytes that are to be preds keep their type.
[[gnu::cold]] inline Access bitcast(Dataflow& flow, const Access& operand, const DynShape& from, const DynShape& to) {
  const auto major_to_minor = [](const DynShape& shape) {
    Dims order;
    const DynLayout layout = shape.layout();
    for (const Index dimension : layout.minor_to_major) order.insert(0, dimension);
    return order;
  };
  const Dims order = major_to_minor(to);
  Access memory = reshaped(flow, operand.as(picked(operand, major_to_minor(from))), permute(to.sizes(), order));
  if (to.element_type() != ElementType::pred) memory.type = to.element_type();
  return memory.as(picked(memory, inverse_permutation(order)));
}

/// The results of a node that moves elements, if they are a view of one operand. Otherwise no leaves.
[[gnu::cold]] inline Leaves as_view(Dataflow& flow, const Node& node) {
  if (node.opcode == Opcode::reshape) return {reshaped(flow, node.operands[0], node.results[0].sizes)};
  Leaves pieces;
  reference::for_each_piece(CallOf(node), [&](Index i, const View& from, const View& /*to*/) {
    pieces.push_back(node.operands[i].as(from));
  });
  return pieces.size() == 1 ? pieces : Leaves{};
}

inline Access converted(Dataflow& flow, const Access& operand, ElementType type);

/// The results of a node that has no kind yet. Its operands are made what its kernel needs.
[[gnu::cold]] inline Leaves computed(Dataflow& flow, Node node) {
  node.choice = flow.choose(node);
  const CallOf given(node);
  const Positions values = kernels::value_operands(given);
  for (Index i = values.first; i < values.first + values.count; ++i)
    if (node.operands[i].array == none && node.choice.role != Role::copy) node.choice = {};  // nothing to be fast on
  if (!node.choice) return flow.add(detail::move(node));

  node.kind = Kind::kernel;
  node.callees = {};
  for (Index i = 0; i < values.count; ++i) {
    Access& operand = node.operands[values.first + i];
    operand = converted(flow, operand, node.choice.type_of(given, values.first + i));
  }
  if (node.choice.needs_dense) node.operands[0] = made_dense(flow, node.operands[0]);

  const ElementType type = node.results[0].type;
  node.results[0].type = node.choice.working.result;
  Leaves results = node.is(Role::copy) ? as_view(flow, node) : Leaves{};
  if (results.empty()) results = flow.add(detail::move(node));
  results[0] = converted(flow, results[0], type);
  return results;
}

/// Along a dimension where no operand varies, the op is computed once and the result is broadcast.
[[gnu::cold]] inline Access elementwise(Dataflow& flow, Node node) {
  const Access result = node.results[0];
  Dims varying = Dims::filled(result.rank(), 1);
  for (const Access& operand : node.operands)
    for (Index i = 0; i < operand.rank(); ++i)
      if (operand.strides[i] != 0) varying[i] = result.sizes[i];
  for (Access& operand : node.operands) operand = stretched(operand, varying);
  node.results[0] = dense(result.type, varying);
  return stretched(computed(flow, detail::move(node))[0], result.sizes);
}

inline Access converted(Dataflow& flow, const Access& operand, ElementType type) {
  if (operand.type == type) return operand;
  if (operand.array == none) return dense(type, operand.sizes);
  return elementwise(flow, {Kind::reference, Opcode::convert, {operand}, {dense(type, operand.sizes)}});
}

/// Of operands that have one shape.
inline Access binary(Dataflow& flow, Opcode opcode, const Access& a, const Access& b) {
  return elementwise(flow, {Kind::reference, opcode, {a, b}, {dense(a.type, a.sizes)}});
}

/// One element that outlasts the planning, in the shape of `model`.
inline Access number(Dataflow& flow, const Access& model, const void* element) {
  return stretched(flow.literal(dense(model.type, {}), static_cast<const std::byte*>(element)), model.sizes);
}

/// One line, which is broadcast.
inline Access iota(Dataflow& flow, const Access& result, Index dimension) {
  const Access line =
      computed(flow, {Kind::reference, Opcode::iota, {}, {dense(result.type, {result.sizes[dimension]})}})[0];
  flow.arrays[line.array].is_iota = true;
  return line.as(spread(line, result.sizes, {dimension}));
}

/// As the reference evaluator takes it.
inline Node node_of(const Module& module, const Instruction& instruction, const Leaves& operands) {
  Node node{Kind::reference, instruction.opcode, operands, dense_leaves(instruction.shape), instruction.attributes};
  node.callees.append(instruction.callees);
  if (!node.callees.empty()) node.reducer = sole_opcode(module.functions[node.callees.back()]);
  return node;
}

}  // namespace xshape::detail::plan
