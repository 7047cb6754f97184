// Finds the loops that are better written out: a few elementwise steps on large arrays, which then fuse into one pass.
// JAX exports its random bits for a CPU as such a loop, which as a loop takes nearly 3 times as long.
#pragma once

#include "xshape/plan/bounds.hpp"

namespace xshape::detail::plan {

[[gnu::cold]] inline bool fuses_whole(const Module& module, const Function& function) {
  using enum Opcode;
  using Free = kernels::Opcodes<parameter, constant, tuple, get_tuple_element, broadcast, reshape, slice>;
  for (const Instruction& op : function.instructions)
    if (op.opcode == call ? !fuses_whole(module, module.functions[op.callees[0]])
                          : !is_elementwise(op.opcode) && !Free::contains(op.opcode))
      return false;
  return true;
}

/// An op on a member of the function's parameter and on a constant.
struct Counting {
  [[gnu::cold]] Counting(const Module& module, const Function& function, const Instruction& op, Opcode wanted) {
    if (op.opcode != wanted || !op.shape.is_scalar()) return;
    const Instruction &counter = function.instructions[op.operands[0]], &other = function.instructions[op.operands[1]];
    if (counter.opcode != Opcode::get_tuple_element || counter.operands[0] != function.parameters[0] ||
        other.opcode != Opcode::constant || other.shape.element_type() != ElementType::s32)
      return;
    member = counter.attributes.get(Key::index);
    constant = read_element<s32>(module.constants[other.number].view().data);
  }

  Index member = none;
  Index constant = 0;
};

/// How many steps the loop makes, if it is one of those. Otherwise 0.
[[gnu::cold]] inline Index steps_to_write_out(const Dataflow& flow, const Module& module, const Instruction& loop,
                                              const Leaves& initial) {
  constexpr Index most_steps = 8, large = 4096;
  const Function &test = module.functions[loop.callees[0]], &body = module.functions[loop.callees[1]];
  const Instruction &goes_on = test.instructions[test.root], &next = body.instructions[body.root];
  const Counting limit(module, test, goes_on, Opcode::compare);
  if (limit.member == none || goes_on.attributes.get<Direction>(Key::direction) != Direction::lt ||
      next.opcode != Opcode::tuple)
    return 0;
  const Counting step(module, body, body.instructions[next.operands[limit.member]], Opcode::add);
  if (step.member != limit.member || step.constant != 1) return 0;

  Index place = 0, widest = 0;
  for (const DynShape& member : loop.shape.elements().first(limit.member)) place += array_count(member);
  for (const Access& array : initial) widest = larger(widest, array.size());
  const Index start = natural_value(flow, initial[place]), steps = limit.constant - start;
  const bool pays = start != none && steps > 0 && steps <= most_steps && widest >= large;
  return pays && fuses_whole(module, test) && fuses_whole(module, body) ? steps : 0;
}

}  // namespace xshape::detail::plan
