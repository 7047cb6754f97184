// What both ways of running need to know of a module beforehand: whether it can run, and which parts matter.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/graph/effects.hpp"
#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/plan/options.hpp"
#include "xshape/reference/arrange.hpp"
#include "xshape/reference/elementwise.hpp"
#include "xshape/reference/replicas.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/subshape.hpp"

namespace xshape::detail {

/// A call that stands for a routine, which runs in the place of its function. A bounded batch has no routine.
inline bool stands_for_routine(const Instruction& call) {
  return call.opcode == Opcode::call && lapack_of(call.attributes).routine != Routine::none && call.shape.is_static();
}

inline Instruction as_routine(const Instruction& call) {
  return {Opcode::custom_call, call.shape, call.operands, call.attributes};
}

/// As reference::Call::reducer defines it.
[[gnu::cold]] inline Opcode sole_opcode(const Function& function) {
  const Instruction& root = function.instructions[function.root];
  const Opcode opcode = root.opcode;
  if (info(opcode).family != Family::binary || function.parameters.size() != 2) return Opcode::call;
  for (const Instruction& instruction : function.instructions)
    if (!compatible(instruction.shape, root.shape) || calls_the_user(instruction) || !instruction.callees.empty())
      return Opcode::call;
  const bool commutes = opcode == Opcode::add || opcode == Opcode::multiply || opcode == Opcode::maximum ||
                        opcode == Opcode::minimum || info(opcode).operand_kinds == logical_kinds;
  const Dims swapped{function.parameters[1], function.parameters[0]};
  return root.operands == function.parameters || (commutes && root.operands == swapped) ? opcode : Opcode::call;
}

/// `failure`, after the instruction's place in the text or in the user's source.
inline Error at_its_place(const Text& file, const Instruction& instruction, const Error& failure) {
  const Metadata& source = instruction.metadata;
  if (instruction.line != 0)
    return error("{}{}{}:{}: {}{}",
                 {file, file.empty() ? "" : ":", instruction.line, instruction.column, failure,
                  source.source_file.empty() ? "" : format(" (from {}:{})", source.source_file, source.source_line)});
  return source.source_file.empty() ? failure : error("{}:{}: {}", {source.source_file, source.source_line, failure});
}

[[gnu::cold]] inline Result<void> check_one_replica(const Module& module, const Function& function,
                                                    const Instruction& instruction) {
  return check_one_replica(instruction.opcode, instruction.attributes, function.shapes(instruction.operands),
                           instruction.shape, module.replica_count == 1 && module.partition_count == 1);
}

[[gnu::cold]] inline Result<void> check_runnable(const Module& module, const Function& function,
                                                 const Instruction& instruction) {
  if (involves_replicas(instruction.opcode)) return check_one_replica(module, function, instruction);
  const DynShape& first =
      instruction.operands.empty() ? instruction.shape : function.instructions[instruction.operands[0]].shape;
  switch (instruction.opcode) {
    case Opcode::constant:
      if (instruction.number >= 0) return {};
      return error("constant {} was printed as {...}; export with as_text(\"hlo\"), which prints it whole",
                   {instruction.name});
    case Opcode::call:
      if (!stands_for_routine(instruction)) return {};
      return rules::check_lapack(instruction.attributes, function.shapes(instruction.operands), instruction.shape);
    case Opcode::custom_call:
      if (is_factorisation(instruction))
        return rules::check_lapack(instruction.attributes, function.shapes(instruction.operands), instruction.shape);
      if (!is_identity_call(instruction) || (instruction.operands.size() == 1 && compatible(first, instruction.shape)))
        return {};
      return error("custom-call: {} is the identity, so it needs one operand of shape {}",
                   {instruction.attributes.get<std::string_view>(Key::custom_call_target), instruction.shape});
    case Opcode::bitcast:
      if (is_sub_byte(first.element_type()) || is_sub_byte(instruction.shape.element_type()))
        return error("bitcast: elements of less than a byte are not packed here; use bitcast-convert");
      for (const DynShape* shape : {&first, &instruction.shape})
        if (const std::int64_t bits = shape->layout().element_bits;
            bits != 0 && bits != bit_width(shape->element_type()))
          return error("bitcast: the layout of {} has elements of {} bits, which cannot be run", {*shape, bits});
      return {};
    default: return reference::check_defined(instruction.opcode, first.element_type());
  }
}

/// Refuses what a verified module may hold and no run can compute.
[[gnu::cold]] inline Result<void> check_runnable(const Module& module) {
  for (const Function& function : module.functions)
    for (const Instruction& instruction : function.instructions)
      if (auto checked = check_runnable(module, function, instruction); !checked)
        return at_its_place(module.file, instruction, checked.error());
  return {};
}

}  // namespace xshape::detail
