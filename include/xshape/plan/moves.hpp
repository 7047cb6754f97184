// The nodes of the ops that only move elements, where a change of view is not enough.
#pragma once

#include "xshape/plan/dataflow.hpp"

namespace xshape::detail::plan {

/// A dense copy, in an array of its own.
inline Access copied(Dataflow& flow, const Access& access) {
  const Access result = dense(access.type, access.sizes);
  return flow.add({.kind = Kind::copy, .operands = {access}, .results = {result}, .targets = {result}})[0];
}

inline Access made_dense(Dataflow& flow, const Access& access) {
  return is_dense(access) ? access : copied(flow, access);
}

inline Access reshaped(Dataflow& flow, Access access, const Dims& sizes) {
  if (restride(access, sizes)) return access;
  access = copied(flow, access);
  restride(access, sizes);
  return access;
}

/// The same values, readable along their last dimension: a blocked transpose beats gathering element by element.
inline Access streamable(Dataflow& flow, const Access& access) {
  constexpr Index worth_a_step = 1024;
  Access distinct = access;
  Index inner_stride = 0;
  for (Index i = 0; i < access.rank(); ++i) {
    if (access.sizes[i] != 1) inner_stride = access.strides[i];
    if (access.strides[i] == 0) distinct.sizes[i] = 1;
  }
  const bool is_transposed = inner_stride > 1 && access.strides.contains(1);
  return is_transposed && distinct.count() >= worth_a_step ? stretched(copied(flow, distinct), access.sizes) : access;
}

inline Access sliced(Access access, const Slice& slice, const Dims& sizes) {
  for (Index i = 0; i < access.rank(); ++i)
    narrow(access, i, slice.starts[i], sizes[i], slice.strides.empty() ? 1 : slice.strides[i]);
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
  Access memory = reshaped(flow, transposed(operand, major_to_minor(from)), permute(to.sizes(), order));
  if (to.element_type() != ElementType::pred) memory.type = to.element_type();
  return transposed(memory, inverse_permutation(order));
}

inline Access concatenated(Dataflow& flow, const Leaves& operands, Index dimension, const Access& result) {
  Node node{.kind = Kind::copy, .opcode = Opcode::concatenate, .results = {result}};
  Index start = 0;
  for (const Access& operand : operands) {
    if (operand.count() == 0) continue;
    node.operands.push_back(operand);
    narrow(node.targets.push_back(result), dimension, start, operand.sizes[dimension]);
    start += operand.sizes[dimension];
  }
  return flow.add(detail::move(node))[0];
}

/// For padding that crops nothing.
inline Access padded(Dataflow& flow, const Access& operand, const Access& value, const Padding& padding,
                     const Access& result) {
  Node node{.kind = Kind::copy, .opcode = Opcode::pad, .results = {result}};
  const auto fill = [&](const Access& part) {
    node.operands.push_back(stretched(value, part.sizes));
    node.targets.push_back(part);
  };
  const auto at = [](const Dims& list, Index i) { return list.empty() ? 0 : list[i]; };

  // Each dimension in turn has its borders filled, and leaves a smaller core. Gaps between elements need it all filled.
  Access core = result;
  bool is_filled = false;
  for (Index i = 0; i < result.rank(); ++i) {
    const Index low = at(padding.low, i);
    const Index high = at(padding.high, i);
    const Index gap = operand.sizes[i] > 1 ? at(padding.interior, i) : 0;
    if (gap != 0 && !is_filled) fill(core);
    is_filled = is_filled || gap != 0;
    const auto fill_border = [&](Index start, Index size) {
      if (size == 0 || is_filled) return;
      Access border = core;
      narrow(border, i, start, size);
      fill(border);
    };
    fill_border(0, low);
    fill_border(result.sizes[i] - high, high);
    narrow(core, i, low, operand.sizes[i], gap + 1);
  }
  if (node.operands.empty()) return operand;
  node.operands.push_back(operand);
  node.targets.push_back(core);
  return flow.add(detail::move(node))[0];
}

inline bool crops(const Padding& padding) {
  for (const Index amount : joined(padding.low, padding.high))
    if (amount < 0) return true;
  return false;
}

/// One scalar for each dimension, where the starts come as scalars or as one vector.
inline void append_starts(Leaves& list, const Leaves& operands, Index first) {
  for (Index i = first; i < operands.size(); ++i) {
    const Access& start = operands[i];
    const Index step = start.rank() == 0 ? 0 : start.strides[0] * byte_width(start.type);
    for (Index k = 0; k < start.count(); ++k) list.push_back({start.type, start.array, start.offset + k * step});
  }
}

inline Access dynamically_sliced(Dataflow& flow, const Leaves& operands, const Access& result) {
  Node node{Kind::dynamic_slice, Opcode::dynamic_slice, {operands[0]}, {result}};
  append_starts(node.operands, operands, 1);
  return flow.add(detail::move(node))[0];
}

inline Access updated(Dataflow& flow, const Leaves& operands, const Access& result) {
  Node node{Kind::update, Opcode::dynamic_update_slice, {made_dense(flow, operands[0]), operands[1]}, {result}};
  append_starts(node.operands, operands, 2);
  return flow.add(detail::move(node))[0];
}

}  // namespace xshape::detail::plan
