// From a function of a module to a Dataflow: calls are inlined, tuples taken apart, and control flow becomes jumps.
#pragma once

#include "xshape/plan/compile_options.hpp"
#include "xshape/plan/lower.hpp"
#include "xshape/plan/short_loops.hpp"

namespace xshape::detail::plan {

/// Recurses only as deep as calls nest, which `check_runnable` bounds.
class Translator {
 public:
  Translator(Dataflow& flow, const Module& module, const Vector<bool>& effects)
      : flow_(flow), module_(module), effects_(effects) {}

  /// Returns how many arguments the function has: the arrays of its parameters, those of its result, and then the
  /// slices that are read where they lie.
  [[gnu::cold]] Index translate(const Function& function, Span<const StatePair> in_place) {
    Leaves inputs;
    for (const Index parameter : function.parameters)
      append_dense_leaves(function.instructions[parameter].shape, inputs);
    Leaves outputs = dense_leaves(function.instructions[function.root].shape);
    argument_count_ = inputs.size() + outputs.size();

    // State is a variable that lives in its output.
    for (const auto [input, output] : in_place) {
      inputs[input] = outputs[output] = flow_.declare(outputs[output], Home::argument, inputs.size() + output);
      if (inputs[input].array != none) flow_.arrays.back().is_state = true;
    }
    const kernels::Range state{0, flow_.arrays.size()};
    Index count = 0;
    for (Leaves* leaves : {&inputs, &outputs}) {
      for (Access& leaf : *leaves) {
        if (leaf.array == none) leaf = flow_.declare(leaf, Home::argument, count);
        ++count;
      }
    }

    Vector<Leaves> arguments;
    const Access* next = inputs.data();
    for (const Index parameter : function.parameters)
      for (Access& leaf : arguments.push_back(dense_leaves(function.instructions[parameter].shape))) leaf = *next++;
    const Leaves results = inline_call(function, arguments);
    flow_.source = &function.instructions[function.root];
    assign_all(outputs, results, state);
    flow_.hoist();
    return argument_count_;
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

  [[gnu::cold]] Leaves value_of(const Function& function, const Instruction& instruction, const Vector<Value>& values) {
    Leaves leaves;
    if (instruction.opcode == Opcode::get_tuple_element) {
      const Value& tuple = values[instruction.operands[0]];
      const Index index = instruction.attributes.get(Key::index);
      for (Index i = tuple.starts[index]; i < tuple.starts[index + 1]; ++i) leaves.push_back(tuple.leaves[i]);
      return leaves;
    }
    const bool is_inlined = instruction.opcode == Opcode::call && !stands_for_routine(instruction);
    if (is_inlined || instruction.opcode == Opcode::fusion || instruction.opcode == Opcode::conditional) {
      Vector<Leaves> arguments;
      for (const Index operand : instruction.operands) arguments.push_back(values[operand].leaves);
      if (instruction.opcode == Opcode::conditional) return conditional(instruction, arguments);
      return inline_call(callee(instruction, 0), arguments);
    }
    for (const Index operand : instruction.operands) leaves.append(values[operand].leaves);
    return instruction.opcode == Opcode::while_loop ? loop(instruction, leaves) : plain(function, instruction, leaves);
  }

  /// Not inlined, so that its large frame is no part of the recursion.
  [[gnu::noinline, gnu::cold]] Leaves plain(const Function& function, const Instruction& instruction,
                                            Leaves& operands) {
    const Opcode opcode = instruction.opcode;
    const bool passes_through = opcode == Opcode::tuple || opcode == Opcode::opt_barrier ||
                                is_identity_call(instruction) ||
                                (opcode == Opcode::copy && !instruction.shape.is_array());
    if (passes_through) return detail::move(operands);
    if (opcode == Opcode::call) return lowered(flow_, module_, as_routine(instruction), operands);
    if (opcode == Opcode::constant) return flow_.literals(module_.constants[instruction.number]);
    if (opcode == Opcode::bitcast && operands[0].size() != 0) {
      Access bytes =
          bitcast(flow_, operands[0], function.instructions[instruction.operands[0]].shape, instruction.shape);
      if (bytes.type != instruction.shape.element_type()) bytes.type = ElementType::u8;
      return {converted(flow_, bytes, instruction.shape.element_type())};
    }
    if (opcode == Opcode::dynamic_slice && can_point(instruction, operands)) return pointer(instruction, operands);
    if (!has_effect(instruction, effects_) && !instruction.user_op)
      return lowered(flow_, module_, instruction, operands);

    for (Access& operand : operands) operand = made_dense(flow_, operand);
    Node node = node_of(module_, instruction, operands);
    node.results = variables(instruction.shape);
    if (calls_the_user(instruction) || instruction.user_op) node.kind = Kind::host;
    if (calls_the_user(instruction)) node.callees = {};
    flow_.append(detail::move(node));
    return flow_.nodes.back().results;
  }

  bool is_read_only(const Access& access) const {
    const Array& array = flow_.arrays[access.array];
    return array.known || (array.home == Home::argument && !array.is_state);
  }

  /// Whether a dynamic-slice is one run of an array that never changes, as a layer of stacked weights is.
  bool can_point(const Instruction& slice, const Leaves& operands) const {
    const Access& operand = operands[0];
    const View window = part(operand, whole(slice.shape.sizes()));
    if (window.size() == 0 || window.type != slice.shape.element_type() || !is_row_major(window)) return false;
    bool moves = false;
    for (Index i = 1; i < operands.size(); ++i) moves = moves || !flow_.is_known(operands[i]);
    return moves && is_read_only(operand);
  }

  Leaves pointer(const Instruction& slice, const Leaves& operands) {
    Node node = node_of(module_, slice, operands);
    node.kind = Kind::pointer;
    Leaves results = flow_.add(detail::move(node));
    Array& array = flow_.arrays[results[0].array];
    if (array.home != Home::argument) {
      array.home = Home::argument;
      array.argument = argument_count_++;
      array.writer = none;
    }
    return results;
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

  /// Variables are the arrays in `range`. All change at once, so a view of one is copied before any is assigned.
  void assign_all(const Leaves& variables, Leaves values, kernels::Range range) {
    for (Index i = 0; i < values.size(); ++i)
      if (values[i] != variables[i] && values[i].array >= range.begin && values[i].array < range.end)
        values[i] = copied(flow_, values[i]);
    for (Index i = 0; i < values.size(); ++i)
      if (values[i] != variables[i]) flow_.assign(variables[i], values[i]);
  }

  /// For each leaf of its result, the leaf of its one parameter that a function plainly hands on, or `none`.
  [[gnu::cold]] static Vector<Index> handed_on(const Function& function) {
    const Instruction& root = function.instructions[function.root];
    const DynShape& given = function.instructions[function.parameters[0]].shape;
    const Vector<Index> starts = starts_of(given);
    Vector<Index> origins;
    for (const Index number : root.opcode == Opcode::tuple ? root.operands : Dims{function.root}) {
      const Instruction& element = function.instructions[number];
      const bool is_part = element.opcode == Opcode::get_tuple_element && element.operands[0] == function.parameters[0];
      Index first = number == function.parameters[0] ? 0 : none;
      if (is_part) first = starts[element.attributes.get(Key::index)];
      for (Index leaf = 0, count = array_count(element.shape); leaf < count; ++leaf)
        origins.push_back(first == none ? none : first + leaf);
    }
    return origins;
  }

  /// What some branch hands on becomes the result before any runs. The others can then update it in place.
  [[gnu::cold]] void hand_on_early(const Instruction& instruction, const Leaves& results, Vector<Leaves>& arguments) {
    auto is_set = Vector<bool>::filled(results.size(), false);
    for (Index i = 0; i < instruction.callees.size(); ++i) {
      const Vector<Index> origins = handed_on(callee(instruction, i));
      for (Index k = 0; k < results.size(); ++k) {
        if (origins[k] == none || is_set[k] || results[k].bytes() < 1024) continue;
        const Access state = arguments[i + 1][origins[k]];
        if (!flow_.is_whole(state) || is_read_only(state)) continue;
        flow_.assign(results[k], state);
        is_set[k] = true;
        for (Leaves& argument : arguments)
          for (Access& leaf : argument)
            if (leaf == state) leaf = results[k];
      }
    }
  }

  Leaves conditional(const Instruction& instruction, Vector<Leaves>& arguments) {
    const Index first_variable = flow_.arrays.size();
    Leaves results = variables(instruction.shape);
    const kernels::Range range{first_variable, flow_.arrays.size()};
    hand_on_early(instruction, results, arguments);
    Vector<Index> cases;
    for (Index i = 0; i < instruction.callees.size(); ++i) cases.push_back(labels_++);
    const Index end = labels_++;

    control(Kind::branch, cases, arguments[0]);
    const Index outer_depth = flow_.open_branches();
    for (Index i = 0; i < cases.size(); ++i) {
      control(Kind::label, {cases[i]});
      const Index outer = flow_.open_scope();
      const Leaves values = inline_call(callee(instruction, i), {&arguments[i + 1], 1});
      flow_.source = &instruction;
      assign_all(results, values, range);
      flow_.close_scope(outer);
      if (i + 1 < cases.size()) control(Kind::branch, {end});
    }
    flow_.close_branches(outer_depth);
    control(Kind::label, {end});
    return results;
  }

  [[gnu::cold]] Leaves loop(const Instruction& instruction, const Leaves& initial) {
    Leaves state = initial;
    if (Index steps = steps_to_write_out(flow_, arrays_, instruction, initial); steps > 0) {
      for (; steps > 0; --steps) state = inline_call(callee(instruction, 1), {&state, 1});
      return state;
    }
    const Vector<Index> origins = handed_on(callee(instruction, 1));
    const Index first_variable = flow_.arrays.size();
    for (Index i = 0; i < state.size(); ++i) {
      if (origins[i] == i) continue;  // weights, and the inputs of a scan
      state[i] = flow_.declare(dense(initial[i].type, initial[i].sizes));
      flow_.assign(state[i], initial[i]);
    }
    const kernels::Range variables{first_variable, flow_.arrays.size()};
    const Index start = labels_++;
    const Index end = labels_++;

    flow_.open_loop(variables);
    control(Kind::label, {start});
    Index outer = flow_.open_scope();
    const Leaves goes_on = inline_call(callee(instruction, 0), {&state, 1});
    flow_.source = &instruction;
    control(Kind::loop_test, {end}, goes_on);
    flow_.close_scope(outer);

    outer = flow_.open_scope();
    const Leaves next = inline_call(callee(instruction, 1), {&state, 1});
    flow_.source = &instruction;
    assign_all(state, next, variables);
    flow_.close_scope(outer);
    control(Kind::branch, {start});
    flow_.close_loop(variables);
    control(Kind::label, {end});
    return state;
  }

  Dataflow& flow_;
  const Module& module_;
  const Vector<bool>& effects_;
  ArrayFlow arrays_{module_};
  Index labels_ = 0;
  Index argument_count_ = 0;
};

}  // namespace xshape::detail::plan
