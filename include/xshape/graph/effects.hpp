// Which instructions call the user, and which of a function's instructions matter.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/graph/computation.hpp"
#include "xshape/infer/linear_algebra/lapack_call.hpp"

namespace xshape::detail {

inline bool goes_by_target(const Instruction& instruction) {
  return instruction.opcode == Opcode::custom_call && !instruction.user_op;
}

/// These say only where a value is to lie.
inline bool is_identity_target(std::string_view target) {
  for (const char* known : {"Sharding", "LayoutConstraint", "annotate_device_placement", "MoveToHost", "MoveToDevice",
                            "xla.sdy.FuncResultSharding"})
    if (target == known) return true;
  return false;
}

inline bool is_identity_call(const Instruction& instruction) {
  return goes_by_target(instruction) &&
         is_identity_target(instruction.attributes.get<std::string_view>(Key::custom_call_target));
}

/// A custom call that needs no handler. One that the user gives all the same is called in its place.
inline bool is_factorisation(const Instruction& instruction) {
  return goes_by_target(instruction) && lapack_of(instruction.attributes).routine != Routine::none;
}

inline bool calls_the_user(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return opcode == Opcode::infeed || opcode == Opcode::outfeed ||
         (goes_by_target(instruction) && !is_identity_call(instruction) && !is_factorisation(instruction));
}

/// Those that a run must have handlers for before it starts. A module that JAX exported for several platforms has calls
/// for each, so there only one that is reached needs a handler.
[[gnu::cold]] inline Vector<Instruction> calls_to_user(const Module& module) {
  for (const Instruction& instruction : module.functions[module.entry].instructions)
    if (instruction.name.starts_with("_platform_index")) return {};
  Vector<Instruction> calls;
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.instructions) {
      if (calls_the_user(instruction)) calls.push_back(instruction);
      if (instruction.unsized) calls.append(static_cast<const Unsized&>(*instruction.unsized).calls_to_user);
    }
  }
  return calls;
}

/// Whether running the instruction can call the user. `effects` says that of the functions that it may call.
inline bool has_effect(const Instruction& instruction, const Vector<bool>& effects) {
  for (const std::int64_t callee : instruction.callees)
    if (effects[callee]) return true;
  return calls_the_user(instruction);
}

inline bool has_effect(const Function& function, const Vector<bool>& effects) {
  for (const Instruction& instruction : function.instructions)
    if (has_effect(instruction, effects)) return true;
  return false;
}

inline Vector<bool> functions_with_effects(const Module& module) {
  Vector<bool> effects;
  for (const Function& function : module.functions) effects.push_back(has_effect(function, effects));
  return effects;
}

/// Adds to `needed` all that those instructions depend on, but for what only `is_given` ones do.
inline Vector<bool> with_dependencies(const Function& function, Vector<bool> needed,
                                      const Vector<bool>& is_given = {}) {
  for (std::int64_t i = function.instructions.size() - 1; i >= 0; --i) {
    if (!needed[i] || (!is_given.empty() && is_given[i])) continue;
    for (const std::int64_t operand : function.instructions[i].operands) needed[operand] = true;
  }
  return needed;
}

/// Those that the result or an effect depends on. The others are never run.
inline Vector<bool> needed_instructions(const Function& function, const Vector<bool>& effects) {
  Vector<bool> needed;
  for (const Instruction& instruction : function.instructions) needed.push_back(has_effect(instruction, effects));
  needed[function.root] = true;
  return with_dependencies(function, detail::move(needed));
}

/// Drops the others, but for its parameters.
[[gnu::cold]] inline void prune(Function& function, const Vector<bool>& effects) {
  const Vector<bool> needed = needed_instructions(function, effects);
  Vector<Instruction> kept;
  Dims places;
  for (Instruction& instruction : function.instructions) {
    places.push_back(kept.size());
    if (!needed[places.size() - 1] && instruction.opcode != Opcode::parameter) continue;
    instruction.operands = permute(places, instruction.operands);
    kept.push_back(detail::move(instruction));
  }
  function = {function.name, detail::move(kept), permute(places, function.parameters), places[function.root]};
}

}  // namespace xshape::detail
