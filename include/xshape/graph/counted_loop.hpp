// Recognises a loop that compares a counter with a constant, and adds a constant to it.
#pragma once

#include <cstdint>

#include "xshape/graph/array_flow.hpp"
#include "xshape/literal/number.hpp"

namespace xshape::detail {

/// An integer that is known before a run. Those beyond 32 bits count as unknown, so that no arithmetic here overflows.
struct KnownInteger {
  KnownInteger() = default;
  explicit KnownInteger(std::int64_t number) : is_known(number >= INT32_MIN && number <= INT32_MAX), value(number) {}

  /// Of a scalar.
  static KnownInteger at(ElementType type, const std::byte* data) {
    if (!is_integer(type) || data == nullptr) return {};
    const std::int64_t number = load(type, data).as_signed();
    return number >= 0 || is_signed_integer(type) ? KnownInteger(number) : KnownInteger();
  }

  /// What an op gives, if it is one that counters and limits are computed with, and does not wrap.
  static KnownInteger of(Opcode opcode, ElementType type, KnownInteger a, KnownInteger b) {
    KnownInteger result;
    if (!a.is_known || !b.is_known) return result;
    if (opcode == Opcode::convert) result = a;
    if (opcode == Opcode::add) result = KnownInteger(a.value + b.value);
    if (opcode == Opcode::subtract) result = KnownInteger(a.value - b.value);
    if (opcode == Opcode::multiply) result = KnownInteger(a.value * b.value);
    return holds(type, result.value) ? result : KnownInteger();
  }

  static bool holds(ElementType type, std::int64_t number) {
    if (!is_integer(type)) return false;
    const std::int64_t most = INT64_MAX >> (64 - smaller(bit_width(type) + (is_signed_integer(type) ? 0 : 1), 64));
    return number <= most && number >= (is_signed_integer(type) ? -most - 1 : 0);
  }

  bool is_known = false;
  std::int64_t value = 0;
};

struct CountedLoop {
  std::int64_t steps = -1;   // -1 if the loop is not counted
  std::int64_t counter = 0;  // among the arrays of the state
  std::int64_t start = 0;
  std::int64_t stride = 0;
};

class LoopCounter {
 public:
  /// `initial` has an entry for each array of the state.
  LoopCounter(ArrayFlow& flow, const Instruction& loop, Span<const KnownInteger> initial)
      : flow_(flow), test_(loop.callees[0]), body_(loop.callees[1]), initial_(initial) {}

  /// One whose counter would wrap is not counted.
  [[gnu::cold]] CountedLoop counted() {
    const Term test = term_of({test_}, flow_[test_].results[0]);
    if (!test.is_comparison || !initial_[test.counter].is_known) return {};
    const Term next = term_of({body_}, flow_[body_].results[test.counter]);
    if (next.counter != test.counter) return {};

    const std::int64_t start = initial_[test.counter].value, stride = next.number.value;
    const std::int64_t steps = steps_while(test.direction, start, stride, test.number.value);
    const ElementType type = flow_[body_].arrays[test.counter].type;
    if (steps < 0 || steps > INT32_MAX || !KnownInteger::holds(type, start + steps * stride)) return {};
    return {steps, test.counter, start, stride};
  }

 private:
  static constexpr std::int64_t none = -1;

  /// A known number; or an array of the state plus that number; or a comparison of that array with the number.
  struct Term {
    bool is_number() const { return counter == none && number.is_known; }

    KnownInteger number{};
    std::int64_t counter = none;
    bool is_comparison = false;
    Direction direction{};
  };

  /// A function, and the call that led into it.
  struct Frame {
    std::int64_t function = 0;
    const Frame* caller = nullptr;
    Dims arguments{};
  };

  /// Of `for (i = start; i direction limit; i += stride)`, or -1 if that never ends.
  static std::int64_t steps_while(Direction direction, std::int64_t start, std::int64_t stride, std::int64_t limit) {
    using enum Direction;
    if (direction == gt || direction == ge) return steps_while(mirrored(direction), -start, -stride, -limit);
    if (direction == le) return steps_while(lt, start, stride, limit + 1);
    if (direction == eq || stride == 0) return -1;
    if (direction == ne) return (limit - start) % stride == 0 ? (limit - start) / stride : -1;
    if (start >= limit) return 0;
    return stride > 0 ? divide_up(limit - start, stride) : -1;
  }

  /// With its operands exchanged.
  static Direction mirrored(Direction direction) {
    switch (direction) {
      case Direction::lt: return Direction::gt;
      case Direction::le: return Direction::ge;
      case Direction::gt: return Direction::lt;
      case Direction::ge: return Direction::le;
      default: return direction;
    }
  }

  Term term_of(const Frame& frame, std::int64_t array) {
    const ArrayFlow::OfFunction& flow = flow_[frame.function];
    if (--visits_left_ < 0) return {};
    if (array < flow.parameter_count) {
      if (frame.caller != nullptr) return term_of(*frame.caller, frame.arguments[array]);
      const bool is_invariant = flow_[body_].results[array] == array;
      return is_invariant ? Term{initial_[array]} : Term{KnownInteger(0), array};
    }

    const auto [maker, leaf, type] = flow.arrays[array];
    const Function& function = flow_.module.functions[frame.function];
    const Instruction& op = function.instructions[maker];
    const Dims operands = flow.read_by(op);
    if (is_plain_call(op)) return term_of({op.callees[0], &frame, operands}, flow_[op.callees[0]].results[leaf]);
    if (!op.shape.is_scalar()) return {};
    if (op.opcode == Opcode::constant && op.number >= 0)
      return {KnownInteger::at(type, flow_.module.constants[op.number].view().data)};
    if (op.opcode == Opcode::get_dimension_size) {
      const Dim size = function.instructions[op.operands[0]].shape.dims()[op.attributes.list(Key::dimensions)[0]];
      return size.is_static() ? Term{KnownInteger(size.size())} : Term{};
    }
    if (!is_elementwise(op.opcode) || operands.size() > 2) return {};
    const Term first = term_of(frame, operands[0]);
    return combined(op, first, operands.size() == 1 ? first : term_of(frame, operands[1]));
  }

  static Term combined(const Instruction& op, const Term& a, const Term& b) {
    if (a.is_number() && b.is_number())
      return {KnownInteger::of(op.opcode, op.shape.element_type(), a.number, b.number)};
    const bool is_counter_first = b.is_number();
    const Term& counter = is_counter_first ? a : b;
    const Term& other = is_counter_first ? b : a;
    if (counter.counter == none || counter.is_comparison || !other.is_number()) return {};

    if (op.opcode == Opcode::compare && counter.number.value == 0) {
      const auto direction = op.attributes.get<Direction>(Key::direction);
      return {other.number, counter.counter, true, is_counter_first ? direction : mirrored(direction)};
    }
    if (op.opcode != Opcode::add && (op.opcode != Opcode::subtract || !is_counter_first)) return {};
    const KnownInteger offset = KnownInteger::of(op.opcode, ElementType::s64, counter.number, other.number);
    return offset.is_known ? Term{offset, counter.counter} : Term{};
  }

  ArrayFlow& flow_;
  std::int64_t test_, body_;
  Span<const KnownInteger> initial_;
  int visits_left_ = 200;  // which bounds the recursion too
};

}  // namespace xshape::detail
