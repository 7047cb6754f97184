// A program as data: functions made of instructions.
#pragma once

#include <cstdint>

#include "xshape/core/text.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/graph/constant.hpp"
#include "xshape/graph/user_op.hpp"
#include "xshape/infer/attribute_map.hpp"
#include "xshape/kernels/supply.hpp"
#include "xshape/literal/literal.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/program_shape.hpp"
#include "xshape/shape/subshape.hpp"
#include "xshape/typed/convert.hpp"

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
  // Of a call that needs its operands' `dyn` sizes: `specialize` has this record it once they are known.
  std::int64_t (*expansion)(Recorder& recorder, const Instruction& call) = nullptr;
  Owner unsized{};  // the Unsized that such a call was read from, if any
  // Of a copy: what a run requires of the actual sizes, beyond what HLO can say.
  Result<void> (*guard)(const DynShape& actual) = nullptr;
  Shared<UserOp> user_op{};  // of a custom call that needs no handler
  Text name{};
  Metadata metadata{};
  Text annotations{};     // attributes that only XLA heeds, as text: `, sharding={replicated}, channel_id=1`
  std::int64_t line = 0;  // in the module's text; 0 if it was built
  std::int64_t column = 0;
};

/// A module that a reader keeps in a form of its own, until the sizes are known.
struct Unsized : Counted {
  Vector<Instruction> calls_to_user;
};

constexpr Meaning meaning_of(const Instruction& instruction) {
  return instruction.attributes.get<Meaning>(Key::meaning);
}

/// What HLO calls a computation.
struct Function {
  Text name{};
  Vector<Instruction> instructions{};
  Dims parameters{};  // the instruction of each parameter number
  std::int64_t root = -1;

  constexpr Vector<DynShape> shapes(const Dims& numbers) const {
    Vector<DynShape> result;
    for (const std::int64_t number : numbers) result.push_back(instructions[number].shape);
    return result;
  }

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

/// The code that a module's ops have brought. Nothing that checks, plans or runs it uses any other.
struct Brought {
  Vector<const kernels::Supply*> supplies{};
  Result<Literal> (*walk)(const Module&, Span<const Literal>, const RunOptions&, const PlanCache*) = nullptr;

  constexpr void add(const kernels::Supply& supply) {
    for (const kernels::Supply* known : supplies)
      if (known == &supply) return;
    supplies.push_back(&supply);
  }

  constexpr void add(const Brought& other) {
    for (const kernels::Supply* supply : other.supplies) add(*supply);
    if (other.walk != nullptr) walk = other.walk;
  }

  /// Null if there is none.
  InstructionRule rule_of(Opcode opcode) const {
    for (const kernels::Supply* supply : supplies)
      if (supply->checked.contains(opcode))
        for (const kernels::Code::Definition& definition : supply->code->definitions)
          if (definition.opcode == opcode) return definition.rule;
    return nullptr;
  }
};

[[gnu::cold]] inline Error not_brought(const Text& what) {
  return error("no code was brought for {}, which is a fault in xshape", {what});
}

struct Module {
  Text name{};
  Text file{};  // for messages
  Vector<Function> functions{};
  std::int64_t entry = -1;
  Vector<Text> result_names{};  // one for each array, or none
  Vector<Constant> constants{};
  std::int64_t replica_count = 1;
  std::int64_t partition_count = 1;
  Text annotations{};  // as an instruction's
  // The text's entry_computation_layout, whose layouts need not be those of the instructions. It is only printed again,
  // and only while it fits the entry.
  ProgramShape entry_layout{};
  Brought brought{};

  constexpr ProgramShape program_shape() const {
    ProgramShape program = functions[entry].program_shape();
    program.result_names = result_names;
    return program;
  }
};

}  // namespace detail

/// A verified program. `parse_hlo`, `trace` and `Builder::build` make one.
class Computation {
 public:
  /// Holds no program: whatever takes it returns an error.
  constexpr Computation() = default;
  constexpr explicit Computation(detail::Module verified) : module_(detail::move(verified)) {}

  constexpr bool empty() const { return module_.functions.empty(); }
  constexpr const Text& name() const XSHAPE_LIFETIMEBOUND { return module_.name; }
  constexpr ProgramShape program_shape() const {
    if (empty()) return {};
    return module_.program_shape();
  }

  /// For the library's own use.
  constexpr const detail::Module& module() const& { return module_; }
  constexpr detail::Module module() && { return detail::move(module_); }

 private:
  detail::Module module_;
};

namespace detail {

/// What the names of the parameters stand for, given arguments of these shapes.
inline Result<void> learn_arguments(Bindings& names, Span<const DynShape> parameters, Span<const DynShape> shapes) {
  for (std::int64_t i = 0; i < parameters.size() && i < shapes.size(); ++i)
    XSHAPE_RETURN_IF_ERROR(names.learn(parameters[i], shapes[i], i));
  return {};
}

/// Every way in for an argument ends here, or, for a view, in `admits`. Data must fit; a traced value or a shape to
/// specialise for may also have open sizes where its parameter has others.
[[gnu::cold]] inline Result<void> check_arguments(const char* caller, Span<const DynShape> parameters,
                                                  Span<const DynShape> shapes, bool are_data) {
  if (shapes.size() != parameters.size())
    return error("{}: the computation has {} parameters, but {} arguments were given",
                 {caller, parameters.size(), shapes.size()});
  for (std::int64_t i = 0; i < shapes.size(); ++i) {
    const bool lacks_sizes = are_data && !shapes[i].is_static();
    const DynShape room = without_names(parameters[i]);
    if (lacks_sizes || !(fits(room, shapes[i]) || (!are_data && compatible(room, shapes[i]))))
      return error("{}: argument {} is {}, but the computation needs {}{}",
                   {caller, i, shapes[i], parameters[i], lacks_sizes ? " with known sizes" : ""});
  }
  Bindings names("argument");
  if (const auto agree = learn_arguments(names, parameters, shapes); !agree)
    return error("{}: {}", {caller, agree.error().message()});
  return {};
}

inline Result<void> check_arguments(const char* caller, const Computation& computation, Span<const DynShape> shapes,
                                    bool are_data = false) {
  if (computation.empty()) return error("{}: the computation is empty", {caller});
  return check_arguments(caller, computation.program_shape().parameters, shapes, are_data);
}

/// The parameters, with these sizes for their names.
inline Result<Vector<DynShape>> with_named_sizes(Span<const DynShape> parameters, Span<const Axis> sizes) {
  const DynShape all = DynShape::tuple(parameters);
  Bindings names("entry");
  for (std::int64_t i = 0; i < sizes.size(); ++i) {
    const auto& [name, size] = sizes[i];
    if (!name.is_named() || !size.is_static())
      return error("specialize: entry {} must be a name and a number, not {} and {}", {i, name, size});
    if (is_one_name(name.name()) && !mentions(all, name.name()))
      return error("specialize: the parameters {} have no size named {}", {all, name});
    if (const auto agrees = names.learn(name, size, i); !agrees)
      return error("specialize: {}", {agrees.error().message()});
  }
  Vector<DynShape> shapes;
  for (const DynShape& parameter : parameters) {
    for (const DynShape& array : leaves(parameter))
      for (const Dim& size : array.dims())
        if (names.value_of(size) == dyn)
          return error("specialize: the sizes given leave none for {} in parameter {}, {}",
                       {size, shapes.size(), parameter});
    shapes.push_back(names.value_of(parameter));
  }
  return shapes;
}

inline Vector<DynShape> shapes_of(Span<const Literal> literals) {
  Vector<DynShape> shapes;
  for (const Literal& literal : literals) shapes.push_back(literal.shape());
  return shapes;
}

}  // namespace detail

}  // namespace xshape
