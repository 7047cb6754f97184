// Recognises comparators, and the reducer of an argmax or an argmin, by what they do.
//
// A function that only compares and selects its parameters sees nothing but their order. So trying it on every order
// of two values (NaN included) and two indices proves what it does on all inputs.
#pragma once

#include "xshape/graph/computation.hpp"
#include "xshape/plan/access.hpp"
#include "xshape/reference/arithmetic.hpp"
#include "xshape/reference/call.hpp"

namespace xshape::detail::plan {

/// A scalar in a trial of the reducer.
struct Sample {
  enum class Role : std::uint8_t { unknown, value, index, truth };

  Role role = Role::unknown;
  double number = 0;
};

inline Sample try_instruction(const Instruction& instruction, const Vector<Sample>& samples) {
  using Role = Sample::Role;
  const auto operand = [&](Index i) { return samples[instruction.operands[i]]; };
  const auto truth = [](bool value) { return Sample{Role::truth, value ? 1.0 : 0.0}; };
  const auto is_true = [&](Index i) { return operand(i).number != 0; };
  const bool on_truths = instruction.shape.element_type() == ElementType::pred;
  for (const Index i : instruction.operands)
    if (samples[i].role == Role::unknown) return {};

  switch (instruction.opcode) {
    case Opcode::compare:
      if (operand(0).role != operand(1).role || instruction.attributes.get<Ordering>(Key::type) == Ordering::total)
        return {};
      return truth(reference::holds(instruction.attributes.get<Direction>(Key::direction), operand(0).number,
                                    operand(1).number));
    case Opcode::select: return operand(1).role == operand(2).role ? operand(is_true(0) ? 1 : 2) : Sample{};
    case Opcode::bit_and: return on_truths ? truth(is_true(0) && is_true(1)) : Sample{};
    case Opcode::bit_or: return on_truths ? truth(is_true(0) || is_true(1)) : Sample{};
    case Opcode::bit_not: return on_truths ? truth(!is_true(0)) : Sample{};
    default: return {};
  }
}

/// Nothing is known of any further parameters.
inline Vector<Sample> try_function(const Function& function, Span<const Sample> parameters) {
  Vector<Sample> samples;
  for (const Instruction& instruction : function.instructions) {
    const bool is_given = instruction.opcode == Opcode::parameter && instruction.number < parameters.size();
    samples.push_back(is_given ? parameters[instruction.number] : try_instruction(instruction, samples));
  }
  return samples;
}

/// Of the first two parameters, if they have this type.
[[gnu::cold]] inline reference::Comparison comparison_in(const Function& function, ElementType type) {
  using reference::Order;
  for (const Index parameter : {function.parameters[0], function.parameters[1]})
    if (function.instructions[parameter].shape.element_type() != type) return {};
  const auto agrees = [&](Order order, Direction direction) {
    const double values[] = {1, 2, __builtin_nan("")};
    for (const double a : values) {
      for (const double b : values) {
        const Sample parameters[] = {{Sample::Role::value, a}, {Sample::Role::value, b}};
        const Sample answer = try_function(function, parameters)[function.root];
        const bool holds = reference::holds(direction, a, b) ||
                           (order == Order::nans_last && !__builtin_isnan(a) && __builtin_isnan(b));
        if (answer.role != Sample::Role::truth || (answer.number != 0) != holds) return false;
      }
    }
    return true;
  };
  for (const Order order : {Order::plain, Order::nans_last})
    for (const Direction direction : {Direction::lt, Direction::le, Direction::gt, Direction::ge})
      if (agrees(order, direction)) return {order, direction};
  return {};
}

/// Whether reducer(a, 0, b, later) gives the first NaN, or else the first extreme.
inline bool keeps_first_extreme(const Function& reducer, Direction better, double a, double b, double later) {
  using Role = Sample::Role;
  const Sample parameters[] = {{Role::value, a}, {Role::index, 0}, {Role::value, b}, {Role::index, later}};
  const Vector<Sample> samples = try_function(reducer, parameters);
  const Dims& results = reducer.instructions[reducer.root].operands;
  const Sample value = samples[results[0]];
  const Sample index = samples[results[1]];
  const bool second_wins = !__builtin_isnan(a) && (__builtin_isnan(b) || reference::holds(better, b, a));
  const double winner = second_wins ? b : a;
  return value.role == Role::value && index.role == Role::index && index.number == (second_wins ? later : 0) &&
         (__builtin_isnan(winner) ? __builtin_isnan(value.number) : value.number == winner);
}

/// `extreme` is maximum or minimum.
[[gnu::cold]] inline bool is_arg_reducer(const Function& reducer, Opcode extreme, ElementType value_type) {
  if (reducer.parameters.size() != 4 || reducer.instructions[reducer.root].opcode != Opcode::tuple) return false;
  const Direction better = extreme == Opcode::maximum ? Direction::gt : Direction::lt;
  const double values[] = {1, 2, is_floating(value_type) ? __builtin_nan("") : 1};
  for (const double a : values)
    for (const double b : values)
      for (const double later : {0.0, 1.0})  // the initial index is 0, as is the first element's
        if (!keeps_first_extreme(reducer, better, a, b, later)) return false;
  return true;
}

/// Whether nothing of its type is smaller (for `maximum`) or larger (for `minimum`).
inline bool loses_to_all(Opcode extreme, ElementType type, const std::byte* element) {
  const double infinity = extreme == Opcode::maximum ? -__builtin_inf() : __builtin_inf();
  const Number worst = converted(type, Number::of_double(infinity));
  const Number value = load(type, element);
  return value.integer == worst.integer && value.real == worst.real;
}

}  // namespace xshape::detail::plan
