// Which arrays need a tangent: those that are active, since they move with a differentiated argument, and useful, since
// a differentiated result moves with them. Each question about a function is answered once, so nesting adds no cost.
#pragma once

#include "xshape/derivative/partials.hpp"
#include "xshape/derivative/tangents.hpp"
#include "xshape/graph/array_flow.hpp"

namespace xshape::detail::derivative {

/// For each result of the instruction, whether it is a new array and among `arrays`.
inline Mask made_among(const ArrayFlow::OfFunction& flow, std::int64_t instruction, const Mask& arrays) {
  Mask results = permute(arrays, flow.given_by[instruction]);
  for (std::int64_t leaf = 0; leaf < results.size(); ++leaf)
    results[leaf] = results[leaf] && flow.is_made(instruction, leaf);
  return results;
}

class Dependence {
 public:
  explicit Dependence(ArrayFlow& flow) : flow_(flow) {}

  /// Of each array of the function, given its active parameters.
  Mask active_arrays(std::int64_t function, const Mask& parameters) {
    return remembered(active_, function, parameters, &Dependence::forwards);
  }

  /// Of each array of the function, given its useful results.
  Mask useful_arrays(std::int64_t function, const Mask& results) {
    return remembered(useful_, function, results, &Dependence::backwards);
  }

  Mask active_results(std::int64_t function, const Mask& parameters) {
    return permute(active_arrays(function, parameters), flow_[function].results);
  }

  Mask useful_parameters(std::int64_t function, const Mask& results) {
    return permute(useful_arrays(function, results), range(0, flow_[function].parameter_count));
  }

  // In a loop, each spreads from step to step until it reaches a fixed point.
  Mask active_state(std::int64_t body, Mask state) {
    while (add_to(state, active_results(body, state))) continue;
    return state;
  }
  Mask useful_state(std::int64_t body, Mask state) {
    while (add_to(state, useful_parameters(body, state))) continue;
    return state;
  }

  /// Whether that changed it.
  static bool add_to(Mask& mask, const Mask& more, std::int64_t first = 0) {
    bool has_grown = false;
    for (std::int64_t i = 0; i < more.size(); ++i) {
      has_grown = has_grown || (more[i] && !mask[first + i]);
      mask[first + i] = mask[first + i] || more[i];
    }
    return has_grown;
  }

 private:
  struct Answer {
    Mask question{};
    Mask arrays{};
  };
  using Answers = Vector<Vector<Answer>>;  // for each function

  Mask remembered(Answers& answers, std::int64_t function, const Mask& question,
                  Mask (Dependence::*work_out)(std::int64_t, const Mask&)) {
    if (function >= answers.size()) answers.resize(flow_.module.functions.size());
    for (const Answer& answer : answers[function])
      if (answer.question == question) return answer.arrays;
    Mask arrays = (this->*work_out)(function, question);
    answers[function].push_back({question, arrays});
    return arrays;
  }

  [[gnu::cold]] Mask forwards(std::int64_t function, const Mask& parameters) {
    const ArrayFlow::OfFunction& flow = flow_[function];
    Mask active = parameters;
    active.resize(flow.arrays.size());
    for (std::int64_t i = 0; i < flow.given_by.size(); ++i) {
      const Instruction& op = flow_.module.functions[function].instructions[i];
      if (!flow.makes_any(i)) continue;
      const Mask operands = permute(active, flow.read_by(op));
      if (places_in(operands).empty()) continue;
      const Dims& results = flow.given_by[i];
      for (const std::int64_t leaf : places_in(results_moved(flow, op, operands, results.size())))
        if (flow.is_made(i, leaf)) active[results[leaf]] = can_move(flow.arrays[results[leaf]]);
    }
    return active;
  }

  [[gnu::cold]] Mask backwards(std::int64_t function, const Mask& results) {
    const ArrayFlow::OfFunction& flow = flow_[function];
    Mask useful = Mask::filled(flow.arrays.size(), false);
    const auto mark = [&](const Dims& arrays, const Mask& which) {
      for (const std::int64_t k : places_in(which)) useful[arrays[k]] = can_move(flow.arrays[arrays[k]]);
    };
    mark(flow.results, results);
    for (std::int64_t i = flow.given_by.size() - 1; i >= 0; --i) {
      const Instruction& op = flow_.module.functions[function].instructions[i];
      if (!flow.makes_any(i) || op.operands.empty()) continue;
      const Mask own = made_among(flow, i, useful);
      if (!places_in(own).empty()) mark(flow.read_by(op), operands_moving(flow, op, own));
    }
    return useful;
  }

  Mask results_moved(const ArrayFlow::OfFunction& flow, const Instruction& op, const Mask& operands,
                     std::int64_t count) {
    if (is_plain_call(op)) return active_results(op.callees[0], operands);
    if (op.opcode == Opcode::while_loop) return active_state(op.callees[1], operands);
    if (goes_in_pairs(op)) return operands;
    Mask results = Mask::filled(count, false);
    if (op.opcode == Opcode::conditional) {
      const Dims starts = ArrayFlow::operand_starts(flow, op);
      for (std::int64_t b = 0; b < op.callees.size(); ++b)
        add_to(results, active_results(op.callees[b], permute(operands, range(starts[b + 1], starts[b + 2]))));
      return results;
    }
    for (const std::int64_t k : places_in(operands))
      if (moves_with(op, k)) return Mask::filled(count, true);
    return results;
  }

  Mask operands_moving(const ArrayFlow::OfFunction& flow, const Instruction& op, const Mask& results) {
    if (is_plain_call(op)) return useful_parameters(op.callees[0], results);
    if (op.opcode == Opcode::while_loop) return useful_state(op.callees[1], results);
    if (goes_in_pairs(op)) return results;
    const Dims starts = ArrayFlow::operand_starts(flow, op);
    Mask operands = Mask::filled(starts.back(), false);
    if (op.opcode == Opcode::conditional) {
      for (std::int64_t b = 0; b < op.callees.size(); ++b)
        add_to(operands, useful_parameters(op.callees[b], results), starts[b + 1]);
      return operands;
    }
    for (std::int64_t k = 0; k < operands.size(); ++k) operands[k] = moves_with(op, k);
    return operands;
  }

  static bool can_move(const ArrayFlow::Array& array) { return is_one_of(array.type, inexact_kinds); }

  /// Each result moves with its own operand alone.
  static bool goes_in_pairs(const Instruction& op) {
    return op.opcode == Opcode::sort || op.opcode == Opcode::opt_barrier;
  }

  /// Whether the results of any other op move with array `k` of its operands.
  static bool moves_with(const Instruction& op, std::int64_t k) {
    if (meaning_of(op) == Meaning::stop_gradient) return false;
    if (op.opcode == Opcode::select_and_scatter) return k != 0;
    if (op.opcode == Opcode::sign) return is_complex(op.shape.element_type());
    if (is_factorisation(op)) return k == 0;  // the scales of reflectors follow from their matrix
    return !is_elementwise(op.opcode) || is_linear(op.opcode) || has_partials(op.opcode);
  }

  ArrayFlow& flow_;
  Answers active_, useful_;
};

}  // namespace xshape::detail::derivative
