// Finds the keys that a comparator orders by, so that they can be computed once for each element.
#pragma once

#include "xshape/graph/computation.hpp"
#include "xshape/plan/access.hpp"
#include "xshape/reference/call.hpp"

namespace xshape::detail::plan {

struct SortKey {
  Index instruction = none;  // computes the key of the first of the two elements
  reference::Comparison comparison{};
};

/// The parameters of a comparator come in pairs. Two instructions are twins if they compute the same of the first of
/// each pair, and of the second.
class KeyFinder {
 public:
  [[gnu::cold]] KeyFinder(const Module& module, const Function& comparator)
      : module_(module), all_(comparator.instructions) {
    constexpr Index most_instructions = 512;
    for (Index i = 0; i < all_.size(); ++i) {
      const Instruction& instruction = all_[i];
      const bool is_source = instruction.opcode == Opcode::parameter || instruction.opcode == Opcode::constant;
      const bool is_plain =
          is_source || is_elementwise(instruction.opcode) || instruction.opcode == Opcode::bitcast_convert;
      if (!is_plain || !instruction.shape.is_scalar() || i == most_instructions) return;
      Term& term = terms_.push_back({0, instruction.opcode == Opcode::parameter ? 1 << instruction.number % 2 : 0});
      for (const Index operand : instruction.operands) term.sides |= terms_[operand].sides;
      while (term.formula < i && !has_same_formula(all_[term.formula], instruction)) ++term.formula;
    }
    if (!add_keys(comparator.root)) keys.clear();
  }

  bool reads_second(Index instruction) const { return terms_[instruction].sides >= 2; }

  /// The most significant first; none if the comparator is of another form.
  Vector<SortKey> keys;

 private:
  struct Term {
    Index formula = 0;  // the first instruction that is the same but for its sides
    int sides = 0;      // 1 if it reads a first parameter, and 2 if a second
  };

  [[gnu::cold]] bool has_same_formula(const Instruction& a, const Instruction& b) const {
    if (a.opcode != b.opcode || a.shape.element_type() != b.shape.element_type() || a.attributes != b.attributes)
      return false;
    if (a.opcode == Opcode::parameter) return a.number / 2 == b.number / 2;
    if (a.opcode == Opcode::constant)
      return __builtin_memcmp(module_.constants[a.number].view().data, module_.constants[b.number].view().data,
                              static_cast<std::size_t>(byte_width(a.shape.element_type()))) == 0;
    for (Index i = 0; i < a.operands.size(); ++i)
      if (terms_[a.operands[i]].formula != terms_[b.operands[i]].formula) return false;
    return true;
  }

  /// Of a comparison of twins.
  SortKey key_of(Index number) const {
    using reference::Order;
    const Instruction& test = all_[number];
    if (test.opcode != Opcode::compare) return {};
    const Term a = terms_[test.operands[0]];
    const Term b = terms_[test.operands[1]];
    if (a.formula != b.formula || a.sides * b.sides != 2) return {};
    auto direction = test.attributes.get<Direction>(Key::direction);
    if (direction != Direction::eq && direction != Direction::lt && direction != Direction::gt) return {};
    if (a.sides == 2 && direction != Direction::eq)
      direction = direction == Direction::lt ? Direction::gt : Direction::lt;
    const bool is_total = test.attributes.get<Ordering>(Key::type) == Ordering::total ||
                          !is_floating(all_[test.operands[0]].shape.element_type());
    return {test.operands[a.sides - 1], {is_total ? Order::total : Order::plain, direction}};
  }

  /// `a < b`, or `a < b | (a == b & rest)`, which is how JAX writes several keys. Those must have a total order.
  bool add_keys(Index root) {
    using reference::Order;
    while (all_[root].opcode == Opcode::bit_or && all_[all_[root].operands[1]].opcode == Opcode::bit_and) {
      const Dims& tie = all_[all_[root].operands[1]].operands;
      const SortKey key = key_of(all_[root].operands[0]);
      const SortKey equal = key_of(tie[0]);
      if (key.comparison.order != Order::total || key.comparison.direction == Direction::eq ||
          equal.comparison != reference::Comparison{Order::total, Direction::eq} ||
          terms_[key.instruction].formula != terms_[equal.instruction].formula)
        return false;
      keys.push_back(key);
      root = tie[1];
    }
    const reference::Comparison last = keys.push_back(key_of(root)).comparison;
    return last.direction != Direction::eq && (last.order == Order::total || keys.size() == 1);
  }

  const Module& module_;
  const Vector<Instruction>& all_;
  Vector<Term> terms_;
};

}  // namespace xshape::detail::plan
