// A program as data: functions made of instructions.
#pragma once

#include <cstdint>

#include "xshape/core/text.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/infer/attribute_map.hpp"
#include "xshape/literal/literal.hpp"
#include "xshape/shape/program_shape.hpp"

namespace xshape {

class DynValue;

/// Where an op came from. It never changes a result.
struct Metadata {
  Text op_type{};
  Text op_name{};
  Text source_file{};
  std::int64_t source_line = 0;
};

namespace detail {

struct Instruction {
  Opcode opcode = Opcode::tuple;
  DynShape shape{};
  Dims operands{};  // earlier instructions of the same function
  AttributeMap attributes{};
  Dims callees{};            // earlier functions of the same module
  std::int64_t number = -1;  // a parameter's number; a constant's place in the module, or -1 if its text was {...}
  // Of a traced function that needs its operands' `dyn` sizes: `specialize` records it again once they are known.
  DynValue (*expansion)(Span<const DynValue> operands) = nullptr;
  Text name{};
  Metadata metadata{};
  Text annotations{};     // attributes that only XLA heeds, as text: `, sharding={replicated}, channel_id=1`
  std::int64_t line = 0;  // in the module's text; 0 if it was built
  std::int64_t column = 0;
};

/// What HLO calls a computation.
struct Function {
  Text name{};
  Vector<Instruction> instructions{};
  Dims parameters{};  // the instruction of each parameter number
  std::int64_t root = -1;

  constexpr ProgramShape program_shape() const {
    ProgramShape result;
    for (const std::int64_t parameter : parameters) {
      result.parameters.push_back(instructions[parameter].shape);
      result.parameter_names.push_back(instructions[parameter].name);
    }
    if (root >= 0) result.result = instructions[root].shape;
    return result;
  }
};

struct Module {
  Text name{};
  Text file{};  // for messages
  Vector<Function> functions{};
  std::int64_t entry = -1;
  Vector<Literal> constants{};
  std::int64_t replica_count = 1;
  Text annotations{};  // as an instruction's
  // The text's entry_computation_layout, whose layouts need not be those of the instructions. It is only printed again,
  // and only while it fits the entry.
  ProgramShape entry_layout{};
};

}  // namespace detail

/// A verified program. `parse_hlo`, `trace` and `Builder::build` make one.
class Computation {
 public:
  /// Holds no program: whatever takes it returns an error.
  constexpr Computation() = default;
  constexpr explicit Computation(detail::Module verified) : module_(detail::move(verified)) {}

  constexpr bool empty() const { return module_.entry < 0; }
  constexpr const Text& name() const { return module_.name; }
  constexpr ProgramShape program_shape() const {
    if (empty()) return {};
    return module_.functions[module_.entry].program_shape();
  }

  /// For the library's own use.
  constexpr const detail::Module& module() const { return module_; }

 private:
  detail::Module module_;
};

}  // namespace xshape
