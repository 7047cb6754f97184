// From a function of a module to a Dataflow: calls are inlined, tuples taken apart, and control flow becomes jumps.
#pragma once

#include "xshape/plan/lower.hpp"

namespace xshape::detail::plan {

/// Recurses only as deep as calls nest, which `check_runnable` bounds.
class Translator {
 public:
  Translator(Dataflow& flow, const Module& module, const Vector<bool>& effects)
      : flow_(flow), module_(module), effects_(effects) {}

  /// Returns how many arguments the function has: the arrays of its parameters, then those of its result.
  Index translate(const Function& function) {
    Index count = 0;
    Vector<Leaves> arguments;
    for (const Index parameter : function.parameters)
      for (Access& leaf : arguments.push_back(dense_leaves(function.instructions[parameter].shape)))
        leaf = flow_.declare(leaf, Home::argument, count++);
    const Leaves results = inline_call(function, arguments);
    flow_.source = &function.instructions[function.root];
    for (const Access& result : results)
      flow_.assign(flow_.declare(dense(result.type, result.sizes), Home::argument, count++), result);
    return count;
  }

 private:
  /// What an instruction gave. For a tuple, element i's leaves start at starts[i].
  struct Value {
    Leaves leaves;
    Vector<Index> starts;
  };

  [[gnu::cold]] Leaves inline_call(const Function& function, Span<const Leaves> arguments) {
    const Vector<bool> needed = needed_instructions(function, effects_);
    Vector<Value> values;
    values.resize(function.instructions.size());
    for (Index i = 0; i < values.size(); ++i) {
      if (!needed[i]) continue;
      const Instruction& instruction = function.instructions[i];
      flow_.source = &instruction;
      values[i].leaves = instruction.opcode == Opcode::parameter ? arguments[instruction.number]
                                                                 : value_of(function, instruction, values);
      if (instruction.shape.is_tuple()) values[i].starts = starts_of(instruction.shape);
    }
    return detail::move(values[function.root].leaves);
  }

  static Vector<Index> starts_of(const DynShape& tuple) {
    Vector<Index> starts{0};
    for (const DynShape& element : tuple.elements()) starts.push_back(starts.back() + array_count(element));
    return starts;
  }

  Leaves value_of(const Function& function, const Instruction& instruction, const Vector<Value>& values) {
    Leaves leaves;
    if (instruction.opcode == Opcode::get_tuple_element) {
      const Value& tuple = values[instruction.operands[0]];
      const Index index = instruction.attributes.get(Key::index);
      for (Index i = tuple.starts[index]; i < tuple.starts[index + 1]; ++i) leaves.push_back(tuple.leaves[i]);
      return leaves;
    }
    if (instruction.opcode == Opcode::call || instruction.opcode == Opcode::fusion ||
        instruction.opcode == Opcode::conditional) {
      Vector<Leaves> arguments;
      for (const Index operand : instruction.operands) arguments.push_back(values[operand].leaves);
      if (instruction.opcode == Opcode::conditional) return conditional(instruction, arguments);
      return inline_call(callee(instruction, 0), arguments);
    }
    for (const Index operand : instruction.operands) leaves.append(values[operand].leaves);
    return instruction.opcode == Opcode::while_loop ? loop(instruction, leaves) : plain(function, instruction, leaves);
  }

  /// Not inlined, so that its large frame is no part of the recursion.
  [[gnu::noinline]] Leaves plain(const Function& function, const Instruction& instruction, Leaves& operands) {
    const Opcode opcode = instruction.opcode;
    const bool passes_through = opcode == Opcode::tuple || opcode == Opcode::opt_barrier || is_sharding(instruction) ||
                                (opcode == Opcode::copy && !instruction.shape.is_array());
    if (passes_through) return detail::move(operands);
    if (opcode == Opcode::constant) {
      Leaves leaves;
      for (const View& view : module_.constants[instruction.number].leaves())
        leaves.push_back(flow_.literal(dense(view.type, view.sizes), view.data));
      return leaves;
    }
    if (opcode == Opcode::bitcast && operands[0].size() != 0) {
      Access bytes =
          bitcast(flow_, operands[0], function.instructions[instruction.operands[0]].shape, instruction.shape);
      if (bytes.type != instruction.shape.element_type()) bytes.type = ElementType::u8;
      return {converted(flow_, bytes, instruction.shape.element_type())};
    }
    if (!has_effect(instruction, effects_)) return lowered(flow_, module_, instruction, operands);

    for (Access& operand : operands) operand = made_dense(flow_, operand);
    Node node = node_of(module_, instruction, operands);
    node.results = variables(instruction.shape);
    if (calls_the_user(instruction)) node.kind = Kind::host;
    if (calls_the_user(instruction)) node.callees = {};
    flow_.append(detail::move(node));
    return flow_.nodes.back().results;
  }

  const Function& callee(const Instruction& instruction, Index i) const {
    return module_.functions[instruction.callees[i]];
  }

  Leaves variables(const DynShape& shape) {
    Leaves leaves = dense_leaves(shape);
    for (Access& leaf : leaves) leaf = flow_.declare(leaf);
    return leaves;
  }

  [[gnu::noinline]] void control(Kind kind, Vector<Index> labels, Leaves selector = {}) {
    flow_.append({.kind = kind, .operands = detail::move(selector), .labels = detail::move(labels)});
  }

  Leaves conditional(const Instruction& instruction, const Vector<Leaves>& arguments) {
    Leaves results = variables(instruction.shape);
    Vector<Index> cases;
    for (Index i = 0; i < instruction.callees.size(); ++i) cases.push_back(labels_++);
    const Index end = labels_++;

    control(Kind::branch, cases, arguments[0]);
    for (Index i = 0; i < cases.size(); ++i) {
      control(Kind::label, {cases[i]});
      const Index outer = flow_.open_scope();
      const Leaves values = inline_call(callee(instruction, i), {&arguments[i + 1], 1});
      flow_.source = &instruction;
      for (Index k = 0; k < results.size(); ++k) flow_.assign(results[k], values[k]);
      flow_.close_scope(outer);
      if (i + 1 < cases.size()) control(Kind::branch, {end});
    }
    control(Kind::label, {end});
    return results;
  }

  /// For each leaf of the state, whether the body plainly hands it on: weights and the inputs of a scan.
  static Vector<bool> invariant_leaves(const Function& body) {
    const Instruction& root = body.instructions[body.root];
    auto invariant = Vector<bool>::filled(array_count(root.shape), false);
    if (root.opcode != Opcode::tuple) return invariant;
    const Vector<Index> starts = starts_of(root.shape);
    for (Index i = 0; i < root.operands.size(); ++i) {
      const Instruction& element = body.instructions[root.operands[i]];
      const bool is_handed_on = element.opcode == Opcode::get_tuple_element &&
                                element.operands[0] == body.parameters[0] && element.attributes.get(Key::index) == i;
      for (Index leaf = starts[i]; leaf < starts[i + 1]; ++leaf) invariant[leaf] = is_handed_on;
    }
    return invariant;
  }

  Leaves loop(const Instruction& instruction, const Leaves& initial) {
    const Vector<bool> invariant = invariant_leaves(callee(instruction, 1));
    const Index first_variable = flow_.arrays.size();
    Leaves state = initial;
    for (Index i = 0; i < state.size(); ++i) {
      if (invariant[i]) continue;
      state[i] = flow_.declare(dense(initial[i].type, initial[i].sizes));
      flow_.assign(state[i], initial[i]);
    }
    const Index end_variable = flow_.arrays.size();
    const Index start = labels_++;
    const Index end = labels_++;

    control(Kind::label, {start});
    Index outer = flow_.open_scope();
    const Leaves goes_on = inline_call(callee(instruction, 0), {&state, 1});
    flow_.source = &instruction;
    control(Kind::loop_test, {end}, goes_on);
    flow_.close_scope(outer);

    outer = flow_.open_scope();
    Leaves next = inline_call(callee(instruction, 1), {&state, 1});
    flow_.source = &instruction;
    // All variables change at once, so what is a view of one is copied before any is assigned.
    for (Index i = 0; i < state.size(); ++i)
      if (next[i] != state[i] && next[i].array >= first_variable && next[i].array < end_variable)
        next[i] = copied(flow_, next[i]);
    for (Index i = 0; i < state.size(); ++i)
      if (next[i] != state[i]) flow_.assign(state[i], next[i]);
    flow_.close_scope(outer);
    control(Kind::branch, {start});
    control(Kind::label, {end});
    return state;
  }

  Dataflow& flow_;
  const Module& module_;
  const Vector<bool>& effects_;
  Index labels_ = 0;
};

}  // namespace xshape::detail::plan
