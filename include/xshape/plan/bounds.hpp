// Drops the work that the range of an integer makes needless. JAX tests each index for a sign that it cannot have, and
// gives each random number a counter of 64 bits.
#pragma once

#include "xshape/plan/nodes.hpp"

namespace xshape::detail::plan {

/// Of an integer that is the same everywhere, and can be read now. Otherwise it is `none`, as a negative one is.
inline Index natural_value(const Dataflow& flow, const Access& access) {
  const std::byte* data = flow.data_of(access);
  return data != nullptr && is_integer(access.type) && is_uniform(access)
             ? larger(none, load(access.type, data).as_signed())
             : none;
}

/// No element is above this or below 0, as far as the last few ops tell. Otherwise it is `none`.
[[gnu::cold]] inline Index ceiling(const Dataflow& flow, const Access& access, int depth = 4) {
  if (access.array == none || !is_integer(access.type) || flow.arrays[access.array].type != access.type) return none;
  const Array& array = flow.arrays[access.array];
  if (array.home == Home::literal) return natural_value(flow, access);
  const Index most = INT64_MAX >> (64 - bit_width(access.type));
  const auto fitting = [&](Checked value) { return !value.overflowed && value.value <= most ? value.value : none; };
  if (array.is_iota) return fitting(array.count - 1);
  if (depth == 0 || array.writer == none || !flow.nodes[array.writer].is(Role::map)) return none;

  const Node& node = flow.nodes[array.writer];
  const Index a = ceiling(flow, node.operands[0], depth - 1);
  const Index b = ceiling(flow, node.operands.back(), depth - 1);
  if (a == none || b == none)
    return node.opcode == Opcode::maximum && a != b && is_signed_integer(access.type) ? most : none;
  switch (node.opcode) {
    case Opcode::add: return fitting(Checked(a) + b);
    case Opcode::multiply: return fitting(Checked(a) * b);
    case Opcode::convert: return fitting(a);
    case Opcode::minimum: return smaller(a, b);
    case Opcode::maximum:
    case Opcode::clamp: return larger(a, b);
    default: return none;
  }
}

/// The result of an elementwise node, if it needs no computing. Otherwise no leaves.
[[gnu::cold]] inline Leaves foregone(Dataflow& flow, const Node& node) {
  const Access& result = node.results[0];
  if (node.opcode == Opcode::shift_right_logical) {
    const Index highest = ceiling(flow, node.operands[0]), count = natural_value(flow, node.operands[1]);
    if (highest != none && count != none && highest >> smaller(count, 63) == 0)
      return {stretched(flow.zero(result.type), result.sizes)};
  }
  const Node* test = node.opcode == Opcode::select ? flow.writer_of(node.operands[0], Opcode::compare) : nullptr;
  if (test != nullptr && node.operands[2].type == result.type &&
      kernels::signature_of(CallOf(*test)).direction == Direction::lt && natural_value(flow, test->operands[1]) == 0 &&
      ceiling(flow, test->operands[0]) != none)
    return {node.operands[2]};
  return {};
}

}  // namespace xshape::detail::plan
