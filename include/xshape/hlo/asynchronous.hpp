// The instructions that only schedule work: `X-start`, `X-update`, `X-done` and `add-dependency`. Nothing runs in the
// background here, so each is read as plain instructions that give the same values.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/graph/computation.hpp"
#include "xshape/text/names.hpp"

namespace xshape::detail::hlo {

enum class Phase : std::uint8_t { whole, start, update, done, dependency };

/// Finds the op that `name` is a phase of. `async-start` runs what it `calls`, as a fusion does.
constexpr bool find_phase(std::string_view name, Opcode& opcode, Phase& phase) {
  opcode = Opcode::fusion;
  phase = Phase::done;
  if (name.ends_with("-start")) phase = Phase::start;
  if (name.ends_with("-update")) phase = Phase::update;
  if (name == "add-dependency") phase = Phase::dependency;
  if (phase == Phase::done && !name.ends_with("-done")) return false;
  const std::string_view op = name.substr(0, name.rfind('-'));
  if (phase == Phase::dependency || op == "async") return true;
  return opcode_index.find(op, opcode) && opcode != Opcode::parameter && opcode != Opcode::constant;
}

/// Rewrites one instruction. Those that it needs before it go in `helpers`, which are to be numbered from `first`.
class Scheduling {
 public:
  constexpr Scheduling(const Function& function, Module& module, std::int64_t first)
      : function_(function), module_(module), first_(first) {}

  /// `op` is what the name spelt. The shapes of the helpers and of the result are still to be verified.
  [[gnu::cold]] constexpr Result<void> rewrite(Instruction& instruction, Opcode op, Phase phase) {
    if (phase == Phase::start) return start(instruction);
    const std::int64_t count = phase == Phase::dependency ? 2 : 1;
    if (instruction.operands.size() != count)
      return error("the operand count is {}, but must be {}", {instruction.operands.size(), count});
    if (phase == Phase::dependency) {
      // A barrier keeps the order, should the module be printed for XLA.
      const DynShape both = DynShape::tuple({shape(instruction.operands[0]), shape(instruction.operands[1])});
      instruction.operands = {add({Opcode::opt_barrier, both, {add({Opcode::tuple, both, instruction.operands})}})};
    }
    if (phase == Phase::update || op == Opcode::all_reduce) return {};
    instruction.opcode = Opcode::get_tuple_element;
    instruction.attributes.set(Key::index, phase == Phase::dependency ? 0 : result_index(op));
    return {};
  }

  Vector<Instruction> helpers;

 private:
  static constexpr std::int64_t result_index(Opcode op) { return op == Opcode::copy ? 0 : 1; }

  constexpr const DynShape& shape(std::int64_t id) const { return function_.instructions[id].shape; }

  constexpr std::int64_t add(Instruction helper) {
    helpers.push_back(detail::move(helper));
    return first_ + helpers.size() - 1;
  }

  /// A start gives a tuple of its operands, its result and any scalars of context. An all-reduce gives just its result.
  [[gnu::cold]] constexpr Result<void> start(Instruction& instruction) {
    if (instruction.opcode == Opcode::all_reduce) return {};
    const DynShape whole = instruction.shape;
    const Span<const DynShape> members = whole.elements();
    if (members.size() < 2) return error("the result {} must be a tuple of the operands and the op's result", {whole});
    const std::int64_t at = result_index(instruction.opcode);
    const Dims operands = instruction.operands;
    const bool is_bare = operands.size() == 1 && compatible(members[1 - at], shape(operands[0]));
    Dims ids = Dims::filled(2, is_bare ? operands[0] : add({Opcode::tuple, members[1 - at], operands}));
    Instruction op = detail::move(instruction);
    instruction = {.shape = whole, .name = detail::move(op.name), .line = op.line, .column = op.column};
    op.shape = members[at];
    ids[at] = add(detail::move(op));
    for (const DynShape& context : members.subspan(2)) {
      if (!context.is_scalar() || !is_integer(context.element_type()))
        return error("the context {} must be an integer scalar", {context});
      ids.push_back(add({.opcode = Opcode::constant, .shape = context, .number = module_.constants.size()}));
      module_.constants.push_back(Literal(context));
    }
    instruction.operands = ids;
    return {};
  }

  const Function& function_;
  Module& module_;
  std::int64_t first_;
};

}  // namespace xshape::detail::hlo
