// The code that a reach brings into a program: its rules, its evaluators and its kernels.
#pragma once

#include "xshape/core/linkage.hpp"
#include "xshape/infer/instruction.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/reference/evaluate.hpp"
#include "xshape/reference/linear_algebra/imported.hpp"
#include "xshape/simd/instruction_set.hpp"

#ifndef XSHAPE_SEPARATE
#include "xshape/kernels/table.hpp"
#endif

namespace xshape::detail::kernels {

struct Code {
  struct Definition {
    Opcode opcode = Opcode::call;
    InstructionRule rule = nullptr;
    reference::Evaluator evaluator{};
  };

  Table table;
  Span<const Definition> definitions;
};

/// A module has a list of these, and its plans use no other code.
struct Supply {
  Reach reach;          // of its kernels
  OpcodeSet checked;    // the ops whose rules it has
  OpcodeSet evaluated;  // and whose evaluators
  const Code* code = nullptr;
};

enum class Purpose : bool { checking, running };

template <OpcodeSet opcodes, Purpose purpose>
struct Definitions {
  static constexpr Index count = [] {
    Index found = 0;
    for (const OpInfo& op : op_table) found += opcodes.contains(op.opcode) ? 1 : 0;
    return found;
  }();

  constexpr Definitions() {
    Code::Definition* next = all;
    for (const OpInfo& op : op_table) {
      if (!opcodes.contains(op.opcode)) continue;
      *next = {op.opcode, rule_of(op.opcode)};
      if (purpose == Purpose::running) next->evaluator = reference::evaluator_of(op.opcode);
      if constexpr (purpose == Purpose::running && opcodes == OpcodeSet::all())  // as for a module that was parsed
        next->evaluator = reference::any_evaluator_of(op.opcode);
      ++next;
    }
  }

  Code::Definition all[count];
};

template <OpcodeSet opcodes, Purpose purpose = Purpose::running>
inline constexpr Definitions<opcodes, purpose> definitions;

#ifdef XSHAPE_SEPARATE
template <Reach, class Flags, OpcodeSet>
inline constexpr const Code* code_to_run = &separate::all_code;
template <OpcodeSet>
inline constexpr const Code* code_to_check = &separate::all_code;
#else
template <Reach reach, class Flags, OpcodeSet defined>
inline constexpr Code code{table<Scope<Flags, reach>>, definitions<defined>.all};
template <Reach reach, class Flags, OpcodeSet defined>
inline constexpr const Code* code_to_run = &code<reach, Flags, defined>;

template <OpcodeSet opcodes>
inline constexpr Code rules_alone{{}, definitions<opcodes, Purpose::checking>.all};
template <OpcodeSet opcodes>
inline constexpr const Code* code_to_check = &rules_alone<opcodes>;
#endif

template <Reach reach, class Flags = simd::BuildFlags, OpcodeSet defined = reach.opcodes>
inline constexpr Supply supply{reach, defined, defined, code_to_run<reach, Flags, defined>};

/// Rules and evaluators, which serve all types.
template <OpcodeSet opcodes>
inline constexpr const Supply& supply_of_definitions = supply<Reach{.opcodes = {}}, void, opcodes>;

/// Lets ops be recorded, but not run.
template <OpcodeSet opcodes = OpcodeSet::all()>
inline constexpr Supply supply_of_rules{{.opcodes = {}}, opcodes, {}, code_to_check<opcodes>};

/// Those that the recorder and the planner may add to any graph.
inline constexpr OpcodeSet glue_ops = [] {
  using enum Opcode;
  // clang-format off
  return OpcodeSet::of({
      copy, broadcast, transpose, slice, reshape, convert, real, imag, complex, compare, select, clamp,
      add, subtract, multiply, divide, negate, abs, sign, maximum, minimum, bit_and, bit_or, bit_xor, bit_not,
      get_dimension_size, set_dimension_size, opt_barrier, parameter, constant, tuple, get_tuple_element, call});
  // clang-format on
}();

/// And those that a transformation may. It brings their definitions, but cannot know the types for their kernels.
inline constexpr OpcodeSet basic_ops = [] {
  using enum Opcode;
  return glue_ops | OpcodeSet::of({reverse, concatenate, pad, dynamic_slice, dynamic_update_slice, iota,
                                   bitcast_convert, reduce, while_loop, conditional});
}();

}  // namespace xshape::detail::kernels
