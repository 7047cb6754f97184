// Runs a computation one instruction at a time on the reference evaluator: slow, and plainly right. An Executable
// with bounded sizes walks too, but leaves its large ops to a Backlog.
#pragma once

#include "xshape/core/linkage.hpp"
#include "xshape/exec/backlog.hpp"
#include "xshape/exec/walk_sizes.hpp"
#include "xshape/exec/walk_value.hpp"
#include "xshape/plan/handlers.hpp"
#include "xshape/plan/supplies.hpp"
#include "xshape/reference/evaluate.hpp"
#include "xshape/shape/storage.hpp"
#include "xshape/transform/specialize.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape {
namespace detail::walk {

/// One run of a module that has passed `check_runnable` and has no `?`. It recurses only as deep as calls nest.
class Walk {
 public:
  Walk(const Module& module, const RunOptions& options, const PlanCache* plans)
      : module_(module),
        supplies_(module),
        options_(options),
        budget_(options.memory_budget),
        backlog_(module, plans, options, budget_) {
    const Vector<bool> effects = functions_with_effects(module);
    for (const Function& function : module.functions) schedules_.push_back(schedule(function, effects));
  }

  [[gnu::cold]] Result<Literal> run(Span<const Literal> arguments) {
    const Function& entry = module_.functions[module_.entry];
    Vector<Value> values;
    for (const Index parameter : entry.parameters) {
      const Vector<View> arrays = arguments[values.size()].leaves();
      Span<const View> rest = arrays;
      values.push_back(borrowed(rest, entry.instructions[parameter].shape));
    }
    const Result<Value> result = call(module_.entry, detail::move(values));
    if (!result) return result.error();
    XSHAPE_RETURN_IF_ERROR(backlog_.run());
    return to_literal(**result, budget_);
  }

 private:
  struct Schedule {
    Vector<Index> needed;
    Vector<Index> last_use;  // of each instruction; -1 if there is none
    Opcode sole_opcode = Opcode::call;
    bool is_plain = true;  // A plan can call it.
  };

  static bool can_wait(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    return !calls_the_user(instruction) && !instruction.user_op && !involves_replicas(opcode) &&
           opcode != Opcode::bitcast && opcode != Opcode::get_dimension_size && opcode != Opcode::set_dimension_size;
  }

  [[gnu::cold]] static Schedule schedule(const Function& function, const Vector<bool>& effects) {
    const Vector<bool> needed = needed_instructions(function, effects);
    Schedule result{{}, Vector<Index>::filled(needed.size(), -1), sole_opcode(function)};
    for (Index i = 0; i < needed.size(); ++i) {
      if (!needed[i]) continue;
      const Instruction& instruction = function.instructions[i];
      result.needed.push_back(i);
      for (const Index operand : instruction.operands) result.last_use[operand] = i;
      result.is_plain &= instruction.shape.is_static() && can_wait(instruction) && instruction.callees.empty();
    }
    result.last_use[function.root] = needed.size();
    return result;
  }

  /// A function on scalars, as the evaluator calls it.
  struct ScalarFunction final : reference::Callee {
    Result<void> call(Span<const View> arguments, Span<const View> results) override {
      Vector<Value> values;
      for (const View& argument : arguments) values.push_back(borrowed(argument));
      const Result<Value> result = walk->call(number, detail::move(values));
      if (!result) return result.error();
      XSHAPE_RETURN_IF_ERROR(walk->backlog_.run());
      for (Index i = 0; i < results.size(); ++i)
        copy_elements(((*result)->is_array() ? *result : (*result)->elements[i])->view, results[i]);
      return {};
    }

    ElementType type_at(Index position) const override {
      const Function& function = walk->module_.functions[number];
      const Index count = function.parameters.size();
      const DynShape& shape =
          function.instructions[position < count ? function.parameters[position] : function.root].shape;
      return (shape.is_tuple() ? shape.elements()[position - count] : shape).element_type();
    }

    Walk* walk = nullptr;
    Index number = 0;
  };

  Result<Value> call(Index number, Vector<Value> arguments) {
    const Function& function = module_.functions[number];
    const Schedule& schedule = schedules_[number];
    Vector<Value> values;
    values.resize(function.instructions.size());
    for (const Index i : schedule.needed) {
      const Instruction& instruction = function.instructions[i];
      if (instruction.opcode == Opcode::parameter) {
        values[i] = detail::move(arguments[instruction.number]);
        continue;
      }
      Vector<Value> operands;
      for (const Index operand : instruction.operands) operands.push_back(values[operand]);
      for (const Index operand : instruction.operands)
        if (schedule.last_use[operand] == i) values[operand] = {};
      Result<Value> result = value_of(function, instruction, detail::move(operands));
      if (!result) return result;
      if (schedule.last_use[i] >= 0) values[i] = detail::move(*result);
    }
    return detail::move(values[function.root]);
  }

  Result<Value> value_of(const Function& function, const Instruction& instruction, Vector<Value> operands) {
    switch (instruction.opcode) {
      case Opcode::constant: return constant(instruction);
      case Opcode::tuple: return tuple_of(detail::move(operands));
      case Opcode::get_tuple_element: return operands[0]->elements[instruction.attributes.get(Key::index)];
      case Opcode::copy: return instruction.guard == nullptr ? operands[0] : guarded(instruction, operands[0]);
      case Opcode::opt_barrier: return operands[0];
      case Opcode::call:
        if (stands_for_routine(instruction)) return routine(function, instruction, operands);
        [[fallthrough]];
      case Opcode::fusion: return call(instruction.callees[0], detail::move(operands));
      case Opcode::conditional: return conditional(instruction, operands);
      case Opcode::while_loop: return loop(instruction, detail::move(operands[0]));
      default:
        if (is_identity_call(instruction)) return operands[0];
        return on_arrays(function, instruction, instruction, operands);
    }
  }

  [[gnu::noinline]] Value constant(const Instruction& instruction) const {
    const Vector<View> arrays = module_.constants[instruction.number].leaves();
    Span<const View> rest = arrays;
    Value value = borrowed(rest, instruction.shape);
    if (value->is_array() && instruction.shape.is_static()) value->constant = instruction.number;
    return value;
  }

  [[gnu::noinline]] Result<Value> routine(const Function& function, const Instruction& call,
                                          const Vector<Value>& operands) {
    return on_arrays(function, call, as_routine(call), operands);
  }

  [[gnu::noinline, gnu::cold]] static Result<Value> guarded(const Instruction& instruction, const Value& operand) {
    XSHAPE_RETURN_IF_ERROR(instruction.guard(operand->view.shape()));
    return operand;
  }

  /// True selects the first branch. A number out of range selects the last.
  Result<Value> conditional(const Instruction& instruction, const Vector<Value>& operands) {
    XSHAPE_RETURN_IF_ERROR(have(*operands[0]));
    const View& selector = operands[0]->view;
    Index branch = load(selector.type, selector.data).as_signed();
    if (selector.type == ElementType::pred) branch = 1 - branch;
    if (branch < 0 || branch >= instruction.callees.size()) branch = instruction.callees.size() - 1;
    return call(instruction.callees[branch], {operands[branch + 1]});
  }

  Result<Value> loop(const Instruction& instruction, Value state) {
    while (true) {
      Result<Value> goes_on = call(instruction.callees[0], {state});
      if (!goes_on) return goes_on;
      XSHAPE_RETURN_IF_ERROR(backlog_.run());  // So each turn has the same plans.
      if (!read_element<bool>((*goes_on)->view.data)) return state;
      XSHAPE_RETURN_IF_ERROR(count_iteration(options_, iterations_));
      Vector<Value> arguments;
      arguments.push_back(detail::move(state));
      Result<Value> next = call(instruction.callees[1], detail::move(arguments));
      if (!next) return next;
      state = detail::move(*next);
    }
  }

  /// Lets its elements be read.
  Result<void> have(const Stored& value) {
    return value.is_awaited || !value.elements.empty() ? backlog_.run() : Result<void>();
  }

  /// Not inlined, so that its large frame is no part of the recursion of calls. `instruction` is what runs for the
  /// module's `original`.
  [[gnu::noinline]] Result<Value> on_arrays(const Function& function, const Instruction& original,
                                            const Instruction& instruction, const Vector<Value>& operands) {
    if (instruction.opcode == Opcode::set_dimension_size) XSHAPE_RETURN_IF_ERROR(have(*operands[1]));
    Vector<SizedView> sized;
    for (const Value& operand : operands) append_views(*operand, sized);

    // A handler's outputs have the sizes of their bounds.
    const bool is_users = calls_the_user(instruction) || instruction.user_op;
    Sizing sizing(module_, function, instruction, is_users ? Span<SizedView>() : Span<SizedView>(sized));
    const bool is_as_declared = sizing.is_as_declared();
    const Result<DynShape> shape = is_as_declared ? instruction.shape : sizing.result();
    if (!shape) return at_its_place(module_.file, instruction, shape.error());
    Value result = outline(*shape, !is_as_declared);

    Result<void> done;
    if (!backlog_.wants(operands, *result)) {
      done = at_once(function, instruction, operands, sized, *result);
    } else if (is_shortening(instruction, sized, *result)) {
      done = backlog_.add(original, {Opcode::copy}, {operands.data(), 1}, {&result->view, 1}, result);
    } else if (can_wait(instruction) && calls_plain_functions(instruction)) {
      Instruction op = instruction;
      if (!is_as_declared) op.attributes = sizing.attributes_within_operand();
      done = backlog_.add(original, detail::move(op), operands, sized, result);
    } else {
      done = at_once(function, instruction, operands, sized, *result);
    }
    if (!done) return done.error();
    return result;
  }

  static bool is_shortening(const Instruction& instruction, Span<const SizedView> operands, const Stored& result) {
    if (instruction.opcode != Opcode::set_dimension_size) return false;
    const Index dimension = instruction.attributes.get(Key::dimensions);
    return result.view.sizes[dimension] <= operands[0].sizes[dimension];
  }

  bool calls_plain_functions(const Instruction& instruction) const {
    for (const Index callee : instruction.callees)
      if (!schedules_[callee].is_plain) return false;
    return true;
  }

  /// `sized` has the sizes that the op reads of each array of the operands.
  Result<void> at_once(const Function& function, const Instruction& instruction, const Vector<Value>& operands,
                       Span<const SizedView> sized, Stored& result) {
    if (instruction.opcode != Opcode::get_dimension_size)
      for (const Value& operand : operands) XSHAPE_RETURN_IF_ERROR(have(*operand));
    if (auto made = allocate(result, budget_); !made) return at_its_place(module_.file, instruction, made.error());
    Vector<View> views;
    for (const Value& operand : operands) append_views(*operand, views);
    for (Index i = 0; i < sized.size(); ++i) views[i].sizes = sized[i].sizes;
    append_views(result, views);

    const Span<const View> all = views;
    const reference::Call call{instruction.opcode, instruction.attributes, all.first(sized.size()),
                               all.subspan(sized.size())};
    if (instruction.user_op) return instruction.user_op->run(call.operands, call.results);
    if (calls_the_user(instruction) || has_handler(call.attributes, options_)) return call_the_user(call, options_);
    if (instruction.opcode != Opcode::bitcast) return compute(call, instruction.callees);
    return bitcast(call, function.instructions[instruction.operands[0]].shape, instruction.shape);
  }

  Result<void> compute(reference::Call call, const Dims& callees) {
    ScalarFunction functions[2];
    reference::Callee* const pointers[] = {&functions[0], &functions[1]};
    for (Index i = 0; i < callees.size(); ++i) {
      functions[i].walk = this;
      functions[i].number = callees[i];
    }
    call.callees = {pointers, callees.size()};
    if (!callees.empty()) call.reducer = schedules_[callees.back()].sole_opcode;
    const reference::Evaluator& evaluator = supplies_.evaluator(call.opcode);
    const Result<Value> scratch = bytes(evaluator.scratch_bytes(call));
    if (!scratch) return error("{}: {}", {call.opcode, scratch.error()});
    if (*scratch) call.scratch = (*scratch)->view.data;
    return evaluator(call);
  }

  [[gnu::noinline]] Result<Value> bytes(Index count) {
    if (count == 0) return Value();
    Value memory = borrowed(View{ElementType::u8, nullptr, {count}});
    XSHAPE_RETURN_IF_ERROR(allocate(*memory, budget_));
    return memory;
  }

  /// Stores the operand by its layout, and reads the result by its own. Padding holds zeros.
  [[gnu::noinline, gnu::cold]] Result<void> bitcast(const reference::Call& call, const DynShape& from,
                                                    const DynShape& to) {
    if (!reference::has_elements(call.results)) return {};
    const DynShape shapes[] = {from.with_layout(from.layout()), to.with_layout(to.layout())};
    Index size = 0;
    for (const DynShape& shape : shapes) {
      const Result<Index> stored = stored_byte_size(shape);
      if (!stored) return stored.error();
      size = larger(size, *stored);
    }
    const Result<Value> memory = bytes(size);
    if (!memory) return error("bitcast: {}", {memory.error()});
    for_each_slot(call.operands[0], shapes[0], (*memory)->view.data, copy_elements);
    for_each_slot(call.results[0], shapes[1], (*memory)->view.data,
                  [](const View& elements, const View& places) { copy_elements(places, elements); });
    reference::make_preds_valid(call.results[0]);
    return {};
  }

  /// Calls `visit` with parts of the array and their places in memory: all at once, unless the layout has tiles.
  static void for_each_slot(const View& array, const DynShape& shape, std::byte* memory,
                            void (*visit)(const View& elements, const View& places)) {
    if (const auto strides = element_strides(shape)) return visit(array, {array.type, memory, array.sizes, *strides});
    for (const Dims& index : reference::Indices(array.sizes))
      visit({array.type, array.at(index)}, {array.type, memory + *offset_of(shape, index) * byte_width(array.type)});
  }

  const Module& module_;
  plan::Supplies supplies_;
  const RunOptions& options_;
  MemoryBudget budget_;
  Backlog backlog_;
  Vector<Schedule> schedules_;
  Index iterations_ = 0;
};

/// For a module that has passed `check_runnable` and has no `?`, on arguments that have been checked.
inline Result<Literal> run(const Module& module, Span<const Literal> arguments, const RunOptions& options,
                           const PlanCache* plans) {
  XSHAPE_RETURN_IF_ERROR(check_handlers(module.file, calls_to_user(module), options));
  return Walk(module, options, plans).run(arguments);
}

inline Result<Literal> evaluate(const Computation& computation, Span<const Literal> arguments,
                                const RunOptions& options) {
  const Vector<DynShape> shapes = shapes_of(arguments);
  XSHAPE_RETURN_IF_ERROR(check_arguments("evaluate", computation, shapes, true));
  const Module& module = computation.module();
  XSHAPE_RETURN_IF_ERROR(check_runnable(module));
  if (!has_unbounded_sizes(module)) return run(module, arguments, options, nullptr);
  const Result<Computation> sized = specialize(computation, shapes);
  if (!sized) return sized.error();
  return walk::evaluate(*sized, arguments, options);  // What waited for its sizes has not been checked.
}

}  // namespace detail::walk

/// The computation's result, with no plan and no kernels: the values that an Executable is tested against. A bounded
/// size of an argument or of the result is the actual one.
inline Result<Literal> evaluate(const Computation& computation, Span<const Literal> arguments,
                                const RunOptions& options = {}) {
#ifdef XSHAPE_SEPARATE
  return detail::separate::evaluate(computation, arguments, options);
#else
  return detail::walk::evaluate(computation, arguments, options);
#endif
}

}  // namespace xshape
