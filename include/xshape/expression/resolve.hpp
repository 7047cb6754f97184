// The value of a recorded op while the graph is still being built, if nothing at run time can change it.
#pragma once

#include <cstdint>
#include <optional>

#include "xshape/exec/walk.hpp"
#include "xshape/trace/builder.hpp"
#include "xshape/transform/specialize.hpp"

namespace xshape {

/// What get_dimension_size counts as for a size that is chosen at run time. Later ops see that number.
enum class DynamicSizes : std::uint8_t {
  bound,     // 8 for `<=8`; a `?` has none, and so is no constant
  minus_one  // for both
};

namespace detail {

/// Whether the op itself brings in something that only a run knows. Parameters aside.
inline bool is_run_time_input(const Instruction& instruction) {
  return calls_the_user(instruction) || involves_replicas(instruction.opcode) ||
         instruction.opcode == Opcode::rng_bit_generator;
}

/// Records again, in a builder of its own, just what one value depends on.
class Resolver {
 public:
  Resolver(const Module& module, const Function& function, DynamicSizes sizes)
      : module_(module), instructions_(function.instructions), sizes_(sizes) {
    for (const Function& callee : module.functions) {
      bool varies = false;
      for (const Instruction& instruction : callee.instructions) varies = varies || takes_input(instruction);
      varying_functions_.push_back(varies);
    }
  }

  Result<std::optional<Literal>> value_of(Id root, const RunOptions& options) {
    find_sources(root);
    if (!find_needed(sources_[root])) return std::optional<Literal>();

    const Builder builder;
    Recorder& recorder = builder.recorder();
    Dims size_constants;
    const Function part = extract(sources_[root], recorder, size_constants);
    const auto computation = builder.build({recorder, Replay(recorder, module_).inlined(part, size_constants)});
    if (!computation) return computation.error();
    Result<Literal> value = xshape::evaluate(*computation, {}, options);
    if (!value) return value.error();
    return std::optional<Literal>(detail::move(*value));
  }

 private:
  bool takes_input(const Instruction& instruction) const {
    for (const std::int64_t callee : instruction.callees)
      if (varying_functions_[callee]) return true;
    return is_run_time_input(instruction);
  }

  /// An element of a tuple that was just made is that operand, whatever the others depend on.
  void find_sources(Id root) {
    for (Id i = 0; i <= root; ++i) {
      const Instruction& instruction = instructions_[i];
      sources_.push_back(i);
      if (instruction.opcode != Opcode::get_tuple_element) continue;
      const Instruction& tuple = instructions_[sources_[instruction.operands[0]]];
      if (tuple.opcode == Opcode::tuple) sources_[i] = sources_[tuple.operands[instruction.attributes.get(Key::index)]];
    }
  }

  Dim measured_by(const Instruction& get_size) const {
    return instructions_[get_size.operands[0]].shape.dim(get_size.attributes.get(Key::dimensions));
  }

  /// The get-dimension-size, if the instruction hands one array's bounded size to another, as a broadcast does. That
  /// must be the real size, and no stand-in.
  const Instruction* handed_on_size(const Instruction& instruction) const {
    if (instruction.opcode != Opcode::set_dimension_size) return nullptr;
    const Instruction& size = instructions_[sources_[instruction.operands[1]]];
    return size.opcode == Opcode::get_dimension_size && !measured_by(size).is_static() ? &size : nullptr;
  }

  /// False if one of them is not constant.
  bool find_needed(Id root) {
    needed_ = Vector<bool>::filled(root + 1, false);
    needed_[root] = true;
    for (Id i = root; i >= 0; --i) {
      const Instruction& instruction = instructions_[i];
      if (!needed_[i]) continue;
      if (instruction.opcode == Opcode::parameter || takes_input(instruction)) return false;
      if (instruction.opcode == Opcode::get_dimension_size) {
        if (measured_by(instruction).is_unbounded() && sizes_ == DynamicSizes::bound) return false;
        continue;
      }
      Dims operands = instruction.operands;
      if (const Instruction* size = handed_on_size(instruction)) operands[1] = size->operands[0];
      for (const Id operand : operands) needed_[sources_[operand]] = true;
    }
    return true;
  }

  /// The needed instructions. Each size becomes a parameter, for which `arguments` gets a constant of `recorder`.
  Function extract(Id root, Recorder& recorder, Dims& arguments) const {
    Function part;
    Dims places = Dims::filled(root + 1, no_id);
    const auto add = [&](Instruction instruction) {
      part.instructions.push_back(detail::move(instruction));
      return part.instructions.size() - 1;
    };
    const auto moved = [&](Instruction instruction) {
      for (Id& operand : instruction.operands) operand = places[sources_[operand]];
      return instruction;
    };
    for (Id i = 0; i <= root; ++i) {
      const Instruction& instruction = instructions_[i];
      if (!needed_[i]) continue;
      if (instruction.opcode == Opcode::get_dimension_size) {
        const Dim dim = measured_by(instruction);
        const bool is_told = dim.is_static() || sizes_ == DynamicSizes::bound;
        places[i] = add({.opcode = Opcode::parameter, .number = arguments.size()});
        arguments.push_back(recorder.constant(Literal::scalar(static_cast<s32>(is_told ? dim.size() : -1))));
        continue;
      }
      Instruction copy = moved(instruction);
      if (const Instruction* size = handed_on_size(instruction)) copy.operands[1] = add(moved(*size));
      places[i] = add(detail::move(copy));
    }
    part.root = places[root];
    return part;
  }

  const Module& module_;
  const Vector<Instruction>& instructions_;
  DynamicSizes sizes_;
  Vector<bool> varying_functions_;
  Dims sources_;
  Vector<bool> needed_;
};

}  // namespace detail

/// Empty if the value depends on a parameter, an infeed, a custom call, random bits or a collective. Nothing that it
/// does not depend on is evaluated, and the builder is left as it was. `options` can bound loops and memory.
inline Result<std::optional<Literal>> resolve_constant(const DynValue& value, DynamicSizes sizes = DynamicSizes::bound,
                                                       const RunOptions& options = {}) {
  XSHAPE_RETURN_IF_ERROR(value.shape());
  const detail::Recorder& recorder = *value.recorder();
  return detail::Resolver(recorder.module, *recorder.function_of(value.node()), sizes)
      .value_of(value.node().id, options);
}

}  // namespace xshape
