// Checks that a module is well formed and that every instruction follows its rule.
#pragma once

#include <cstdint>

#include "xshape/core/result.hpp"
#include "xshape/graph/computation.hpp"
#include "xshape/infer/instruction.hpp"
#include "xshape/shape/message.hpp"

namespace xshape {

/// A computation that calls no other has depth 1. Reducers, branches and loop bodies count as calls.
inline constexpr std::int64_t max_call_depth = 128;

namespace detail {

/// Verifies the functions of one module in order, callees first. The reader uses it as it goes.
class Verifier {
 public:
  /// The shape that the rule gives `instruction`, which is checked against the declared one if there is one.
  constexpr Result<DynShape> infer(const Function& function, const Instruction& instruction, bool has_declared,
                                   InstructionRule rule) {
    const Vector<Instruction>& earlier = function.instructions;
    // A lone operand is not copied: it may be a large tuple, with a get-tuple-element for each member.
    Span<const DynShape> operands;
    if (instruction.operands.size() == 1) {
      operands = {&earlier[instruction.operands[0]].shape, 1};
    } else if (!instruction.operands.empty()) {
      if (operands_.size() < instruction.operands.size()) operands_.resize(instruction.operands.size());
      for (std::int64_t i = 0; i < instruction.operands.size(); ++i)
        operands_[i] = earlier[instruction.operands[i]].shape;
      operands = {operands_.data(), instruction.operands.size()};
    }

    Vector<ProgramShape> several;
    Span<const ProgramShape> callees;
    if (instruction.callees.size() == 1) {
      callees = {&signatures_[instruction.callees[0]], 1};
    } else if (!instruction.callees.empty()) {
      for (const std::int64_t callee : instruction.callees) several.push_back(signatures_[callee]);
      callees = several;
    }
    const Site site{instruction.opcode, operands, instruction.attributes, callees, has_declared, instruction.shape};
    return infer_instruction(site, rule);
  }

  /// Lists the parameters of a function whose instructions are all there, and lets later functions call it.
  constexpr Result<void> finish(Function& function) {
    if (function.root < 0 || function.root >= function.instructions.size())
      return error("computation {} has no instruction to give its result", {function.name});

    Dims found;
    std::int64_t depth = 1;
    for (std::int64_t i = 0; i < function.instructions.size(); ++i) {
      const Instruction& instruction = function.instructions[i];
      if (instruction.opcode == Opcode::parameter) found.push_back(i);
      for (const std::int64_t callee : instruction.callees) depth = larger(depth, depths_[callee] + 1);
    }
    if (depth > max_call_depth)
      return error("computation {} nests calls more than {} deep", {function.name, max_call_depth});

    function.parameters = Dims::filled(found.size(), -1);
    for (const std::int64_t i : found) {
      const Instruction& parameter = function.instructions[i];
      if (parameter.number < 0 || parameter.number >= found.size())
        return error("parameter {} of {} has number {}, but the numbers must run from 0 to {} without gaps",
                     {parameter.name, function.name, parameter.number, found.size() - 1});
      std::int64_t& place = function.parameters[parameter.number];
      if (place >= 0)
        return error("parameters {} and {} of {} both have number {}",
                     {function.instructions[place].name, parameter.name, function.name, parameter.number});
      place = i;
    }
    depths_.push_back(depth);
    signatures_.push_back(function.program_shape());
    return {};
  }

  /// Of a finished function.
  constexpr const ProgramShape& signature(std::int64_t function) const { return signatures_[function]; }

 private:
  Vector<ProgramShape> signatures_;
  Dims depths_;
  Vector<DynShape> operands_;
};

/// Whether only a builder's rules apply to it, until its `dyn` sizes are given.
constexpr bool awaits_sizes(const Instruction& instruction) {
  return instruction.expansion != nullptr || instruction.attributes.has(Key::broadcast_dimensions);
}

}  // namespace detail
}  // namespace xshape
