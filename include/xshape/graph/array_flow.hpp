// How arrays flow through the functions of a module, once tuples and plain copies are seen through.
#pragma once

#include <cstdint>

#include "xshape/graph/computation.hpp"
#include "xshape/literal/handle.hpp"

namespace xshape::detail {

/// Where the arrays of each of these trees start among those of all, and then their count.
inline Dims leaf_starts(Span<const DynShape> trees) {
  Dims starts{0};
  for (const DynShape& tree : trees) starts.push_back(starts.back() + leaf_count(tree));
  return starts;
}

/// Whether it is a call that says no more than its function does.
constexpr bool is_plain_call(const Instruction& op) {
  return op.opcode == Opcode::fusion || (op.opcode == Opcode::call && meaning_of(op) == Meaning::none);
}

/// Numbers each array of a function once, however many instructions pass it on. Those of the parameters come first. An
/// array that a call, a loop or every branch of a conditional only passes on keeps its number too.
class ArrayFlow {
 public:
  struct Array {
    std::int64_t maker = 0;  // the instruction
    std::int64_t leaf = 0;   // among those of its result
    ElementType type = ElementType::invalid;
  };

  struct OfFunction final : Counted {
    /// The arrays of all its operands, depth first.
    Dims read_by(const Instruction& op) const {
      Dims all;
      for (const std::int64_t operand : op.operands) all.append(given_by[operand]);
      return all;
    }

    /// Whether result `leaf` of the instruction is a new array.
    bool is_made(std::int64_t instruction, std::int64_t leaf) const {
      return arrays[given_by[instruction][leaf]].maker == instruction;
    }

    bool makes_any(std::int64_t instruction) const {
      for (const std::int64_t array : given_by[instruction])
        if (arrays[array].maker == instruction) return true;
      return false;
    }

    Vector<Array> arrays;
    Vector<Dims> given_by;  // each instruction
    std::int64_t parameter_count = 0;
    Dims results;
  };

  /// The module may grow meanwhile.
  explicit ArrayFlow(const Module& its_module) : module(its_module) {}

  const OfFunction& operator[](std::int64_t function) {
    if (function >= known_.size()) known_.resize(module.functions.size());
    if (!known_[function]) {
      Handle<OfFunction> flow = numbered(module.functions[function]);
      known_[function] = detail::move(flow);
    }
    return *known_[function];
  }

  /// Where the arrays of each operand start among those that the op reads.
  static Dims operand_starts(const OfFunction& flow, const Instruction& op) {
    Dims starts{0};
    for (const std::int64_t operand : op.operands) starts.push_back(starts.back() + flow.given_by[operand].size());
    return starts;
  }

  const Module& module;

 private:
  static constexpr std::int64_t is_new = -1;

  [[gnu::cold]] Handle<OfFunction> numbered(const Function& function) {
    Handle<OfFunction> flow(new OfFunction);
    flow->given_by.resize(function.instructions.size());
    const auto give = [&](std::int64_t instruction, Dims passed) {
      const Vector<DynShape> all = leaves(function.instructions[instruction].shape);
      passed.resize(all.size(), is_new);
      for (std::int64_t leaf = 0; leaf < all.size(); ++leaf) {
        if (passed[leaf] != is_new) continue;
        passed[leaf] = flow->arrays.size();
        flow->arrays.push_back({instruction, leaf, all[leaf].element_type()});
      }
      flow->given_by[instruction] = detail::move(passed);
    };
    for (const std::int64_t parameter : function.parameters) give(parameter, {});
    flow->parameter_count = flow->arrays.size();

    auto member_starts = Vector<Dims>::filled(function.instructions.size(), {});
    for (std::int64_t i = 0; i < function.instructions.size(); ++i) {
      const Instruction& op = function.instructions[i];
      if (op.opcode == Opcode::get_tuple_element) {
        const std::int64_t tuple = op.operands[0], index = op.attributes.get(Key::index);
        Dims& starts = member_starts[tuple];
        if (starts.empty()) starts = leaf_starts(function.instructions[tuple].shape.elements());
        flow->given_by[i] = permute(flow->given_by[tuple], range(starts[index], starts[index + 1]));
      } else if (op.opcode != Opcode::parameter) {
        give(i, passed_on(*flow, op));
      }
    }
    flow->results = flow->given_by[function.root];
    return flow;
  }

  /// For each array of the op's result, the one that it is, or `is_new`. An empty list says that all are new.
  Dims passed_on(const OfFunction& flow, const Instruction& op) {
    if (op.opcode == Opcode::tuple ||
        (op.opcode == Opcode::copy && meaning_of(op) == Meaning::none && op.guard == nullptr))
      return flow.read_by(op);
    if (is_plain_call(op)) return passed_through(op.callees[0], flow.read_by(op));
    if (op.opcode == Opcode::while_loop) {
      Dims state = flow.read_by(op);
      const Dims& next = (*this)[op.callees[1]].results;
      for (std::int64_t i = 0; i < state.size(); ++i)
        if (next[i] != i) state[i] = is_new;
      return state;
    }
    if (op.opcode != Opcode::conditional) return {};
    Dims common = passed_through(op.callees[0], flow.given_by[op.operands[1]]);
    for (std::int64_t branch = 1; branch < op.callees.size(); ++branch) {
      const Dims own = passed_through(op.callees[branch], flow.given_by[op.operands[branch + 1]]);
      for (std::int64_t i = 0; i < own.size(); ++i)
        if (own[i] != common[i]) common[i] = is_new;
    }
    return common;
  }

  Dims passed_through(std::int64_t function, const Dims& arguments) {
    Dims results = (*this)[function].results;
    for (std::int64_t& array : results) array = array < arguments.size() ? arguments[array] : is_new;
    return results;
  }

  Vector<Handle<OfFunction>> known_;
};

}  // namespace xshape::detail
