// Finds the loops that are better written out: a few elementwise steps on large arrays, which then fuse into one pass.
// JAX exports its random bits for a CPU as such a loop, which as a loop takes nearly 3 times as long.
#pragma once

#include "xshape/graph/counted_loop.hpp"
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

/// How many steps the loop makes, if it is one of those. Otherwise 0.
[[gnu::cold]] inline Index steps_to_write_out(const Dataflow& flow, ArrayFlow& arrays, const Instruction& loop,
                                              const Leaves& initial) {
  constexpr Index most_steps = 8, large = 512;
  Index widest = 0;
  for (const Access& array : initial) widest = larger(widest, array.size());
  if (widest < large || initial.size() != leaf_count(loop.shape)) return 0;
  for (const Index callee : loop.callees)
    if (!fuses_whole(arrays.module, arrays.module.functions[callee])) return 0;

  Vector<KnownInteger> known;
  for (const Access& array : initial) known.push_back(KnownInteger::at(array.type, flow.data_of(array)));
  const Index steps = LoopCounter(arrays, loop, known).counted().steps;
  return steps <= most_steps ? larger(steps, 0) : 0;
}

}  // namespace xshape::detail::plan
