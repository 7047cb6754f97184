// A module as it was read: its statements with their attributes and constants, and no text. It is recorded as a
// Computation once, or if it has symbolic sizes, once for each set of them.
#pragma once

#include "xshape/graph/computation.hpp"
#include "xshape/text/cursor.hpp"

namespace xshape::detail::stablehlo {

using Place = Cursor::Place;

/// How a statement is recorded.
enum class Kind : std::uint8_t {
  // ops.hpp
  op,          // as the instruction of its opcode
  sized_op,    // the same, but its last operands give sizes
  constant,    // with an operand, it takes that one's sizes
  special,     // a function of chlo
  top_k,       // the start of a sort
  annotation,  // changes no value, and gives none
  // custom_calls.hpp
  custom_call,
  assertion,
  // size_ops.hpp
  arithmetic,
  cast,
  dimension,
  shape,
  join,
  extract,
  same,
  broadcast_shapes,
  product,
  witness,
  // record_module.hpp
  call,
  inlined_region,
};

struct Statement;

/// Values are numbered through a function, those of its regions too. Types are places in `Tree::types`.
struct Parameter {
  Index value = 0;
  Index type = -1;  // the short form of a loop gives none
  Text name{};
  Text annotations{};
};

/// A function, or a region.
struct Block {
  Text name{};
  Place start{}, end{};
  Vector<Parameter> parameters{};
  Vector<Statement> statements{};  // The last is its return.
  // Of a function:
  bool declares_results = false;
  Dims result_types{};
  Index value_count = 0;
};

struct Statement {
  Place place{};
  Index length = 0;  // of its text, without regions
  Text dialect{};
  Text name{};
  Dims operands{};
  Dims operand_types{};  // if they are written
  Dims types{};          // of its results
  Index first_result = 0;
  Index named_results = 0;
  Vector<Block> regions{};
  Text source_file{};
  Index source_line = 0;

  Kind kind = Kind::op;
  Opcode opcode = Opcode::tuple;
  AttributeMap attributes{};
  Text annotations{};
  Index callee = -1;
  Index constant = -1;
  Opcode applies = Opcode::call;  // the reducer of a short reduce
  bool stretches = false;         // its operands, as NumPy does
  bool is_unsigned = false;       // it takes its integers so
  bool has_result_sizes = false;  // as the last operands of a custom call
  Dims numbers{};                 // the attributes that no instruction has
  Vector<Dims> operand_layouts{}, result_layouts{};
};

inline bool is_return(const Statement& op) { return op.name == "return" || op.name == "assuming_yield"; }

/// The end of a message.
inline Text python_line(const Statement& op) {
  return op.source_line == 0 ? "" : format(" (from {}:{})", excerpt(op.source_file), op.source_line);
}

/// It does not change once it is read, so any thread can record it.
struct Tree final : Unsized {
  Text name{};
  Text file{};
  Index length = 0;  // of the text
  Vector<DynShape> types{};
  Vector<Constant> constants{};
  Vector<Block> functions{};  // One that nothing calls stays empty.
  Index entry = 0;
  Vector<Text> result_names{};
  Index replica_count = 1;
  Index partition_count = 1;
};

}  // namespace xshape::detail::stablehlo
