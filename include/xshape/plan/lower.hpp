// Makes the nodes of one instruction: none for a view, a kernel's if the table has one, and else the evaluator's.
#pragma once

#include "xshape/plan/arg_reducer.hpp"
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
inline Access bitcast(Dataflow& flow, const Access& operand, const DynShape& from, const DynShape& to) {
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
inline Leaves as_view(Dataflow& flow, const Node& node) {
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
  for (const Access& operand : node.operands)
    if (operand.array == none && node.choice.role != Role::copy) node.choice = {};  // there is nothing to be fast on
  if (!node.choice) return flow.add(detail::move(node));

  node.kind = Kind::kernel;
  node.callees = {};
  const Positions values = kernels::value_operands(CallOf(node));
  for (Index i = 0; i < values.count; ++i) {
    Access& operand = node.operands[values.first + i];
    operand = converted(flow, operand, node.choice.working.operand);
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

/// One line, which is broadcast.
inline Access iota(Dataflow& flow, const Access& result, Index dimension) {
  const Access line =
      computed(flow, {Kind::reference, Opcode::iota, {}, {dense(result.type, {result.sizes[dimension]})}})[0];
  flow.arrays[line.array].is_iota = true;
  return line.as(spread(line, result.sizes, {dimension}));
}

/// Gives a reduce of values and their positions the form that the table knows, if it is an argmax or an argmin.
inline void recognise_arg_reduce(const Dataflow& flow, Node& node, const Function& reducer) {
  const Dims dimensions = node.attributes.list(Key::dimensions);
  const Access& indices = node.operands[1];
  if (dimensions.size() != 1 || indices.array == none) return;
  Dims counting = Dims::filled(indices.rank(), 0);
  counting[dimensions[0]] = 1;
  const Array& line = flow.arrays[indices.array];
  if (!line.is_iota || line.type != indices.type || line.count > INT32_MAX) return;
  if (indices.offset() != 0 || indices.strides != counting || indices.type != node.results[1].type) return;

  const std::byte* first_value = flow.data_of(node.operands[2]);
  const std::byte* first_index = flow.data_of(node.operands[3]);
  if (first_value == nullptr || first_index == nullptr || load(indices.type, first_index).integer != 0) return;
  for (const Opcode extreme : {Opcode::maximum, Opcode::minimum}) {
    if (!loses_to_all(extreme, node.operands[2].type, first_value) ||
        !is_arg_reducer(reducer, extreme, node.operands[0].type))
      continue;
    const Node search{node.kind, node.opcode, {node.operands[0]}, node.results, node.attributes, extreme};
    if (flow.choose(search)) node = search;
    return;
  }
}

/// As the reference evaluator takes it.
inline Node node_of(const Module& module, const Instruction& instruction, const Leaves& operands) {
  Node node{Kind::reference, instruction.opcode, operands, dense_leaves(instruction.shape), instruction.attributes};
  node.callees.append(instruction.callees);
  if (!node.callees.empty()) node.reducer = sole_opcode(module.functions[node.callees.back()]);
  return node;
}

/// For an instruction that has no effect.
[[gnu::cold]] inline Leaves lowered(Dataflow& flow, const Module& module, const Instruction& instruction,
                                    const Leaves& operands) {
  Node node = node_of(module, instruction, operands);
  if (!reference::has_elements(static_cast<const reference::Call&>(CallOf(node)).results)) return node.results;
  const Opcode opcode = node.opcode;
  if (is_elementwise(opcode) || (opcode == Opcode::bitcast_convert && operands[0].rank() == node.results[0].rank()))
    return {elementwise(flow, detail::move(node))};
  if (opcode == Opcode::iota) return {iota(flow, node.results[0], node.attributes.get(Key::iota_dimension))};
  if (opcode == Opcode::reduce && node.results.size() == 2)
    recognise_arg_reduce(flow, node, module.functions[node.callees[0]]);
  if (opcode == Opcode::get_dimension_size)  // it reads no element, so it can be folded
    node.operands[0] = stretched(flow.zero(operands[0].type), operands[0].sizes);
  return computed(flow, detail::move(node));
}

}  // namespace xshape::detail::plan
