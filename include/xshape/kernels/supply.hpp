// The code that a reach brings into a program: its rules, its evaluators and its kernels.
#pragma once

#include "xshape/core/linkage.hpp"
#include "xshape/infer/instruction.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/reference/evaluate.hpp"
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
  Reach reach;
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
      ++next;
    }
  }

  Code::Definition all[count];
};

template <OpcodeSet opcodes, Purpose purpose = Purpose::running>
inline constexpr Definitions<opcodes, purpose> definitions;

#ifdef XSHAPE_SEPARATE
template <Reach, class Flags>
inline constexpr const Code* code_to_run = &separate::all_code;
template <OpcodeSet>
inline constexpr const Code* code_to_check = &separate::all_code;
#else
template <Reach reach, class Flags>
inline constexpr Code code{table<Scope<Flags, reach>>, definitions<reach.opcodes>.all};
template <Reach reach, class Flags>
inline constexpr const Code* code_to_run = &code<reach, Flags>;

template <OpcodeSet opcodes>
inline constexpr Code rules_alone{{}, definitions<opcodes, Purpose::checking>.all};
template <OpcodeSet opcodes>
inline constexpr const Code* code_to_check = &rules_alone<opcodes>;
#endif

template <Reach reach, class Flags = simd::BuildFlags>
inline constexpr Supply supply{reach, code_to_run<reach, Flags>};

/// Lets ops be recorded, but not run.
template <OpcodeSet opcodes = OpcodeSet::all()>
inline constexpr Supply supply_of_rules{{.opcodes = {}}, code_to_check<opcodes>};

/// Those that the library itself may add to any graph.
inline constexpr OpcodeSet basic_ops = [] {
  using enum Opcode;
  // clang-format off
  return OpcodeSet::of({
      copy, broadcast, transpose, reverse, slice, concatenate, pad, reshape, dynamic_slice, dynamic_update_slice, iota,
      convert, bitcast_convert, real, imag, complex, compare, select, clamp, reduce,
      add, subtract, multiply, divide, negate, abs, sign, maximum, minimum, bit_and, bit_or, bit_xor, bit_not,
      get_dimension_size, set_dimension_size, opt_barrier,
      parameter, constant, tuple, get_tuple_element, call, while_loop, conditional, after_all, infeed, outfeed});
  // clang-format on
}();

}  // namespace xshape::detail::kernels
