// The code that a reach brings into a program: its kernels and its evaluators.
#pragma once

#include "xshape/core/linkage.hpp"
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

template <OpcodeSet opcodes>
struct Definitions {
  static constexpr Index count = [] {
    Index found = 0;
    for (const OpInfo& op : op_table) found += opcodes.contains(op.opcode) ? 1 : 0;
    return found;
  }();

  constexpr Definitions() {
    Code::Definition* next = all;
    for (const OpInfo& op : op_table)
      if (opcodes.contains(op.opcode)) *next++ = {op.opcode, reference::evaluator_of(op.opcode)};
  }

  Code::Definition all[count];
};

template <OpcodeSet opcodes>
inline constexpr Definitions<opcodes> definitions;

#ifdef XSHAPE_SEPARATE
template <Reach reach, class Flags = simd::BuildFlags>
inline constexpr Supply supply{reach, &separate::all_code};
#else
template <Reach reach, class Flags>
inline constexpr Code code{table<Scope<Flags, reach>>, definitions<reach.opcodes>.all};

template <Reach reach, class Flags = simd::BuildFlags>
inline constexpr Supply supply{reach, &code<reach, Flags>};
#endif

}  // namespace xshape::detail::kernels
