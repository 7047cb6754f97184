// From a computation and its options to the engine that suits it.
#pragma once

#include "xshape/exec/dynamic_engines.hpp"
#include "xshape/exec/planned_engine.hpp"
#include "xshape/plan/planner.hpp"

namespace xshape::detail {

/// The fixed parameters become constants, and the others are numbered anew. The constants keep the declared shapes, so
/// that a `?` or a bounded size is checked and worked out just as an argument's is. Dense values are not copied
/// if they have a `life` other than with an owner of their own.
[[gnu::cold]] inline Result<Computation> with_fixed_parameters(Module module, const Vector<FixedParameter>& fixed,
                                                               Constant::Life life) {
  Function& entry = module.functions[module.entry];
  for (const auto& [number, value] : fixed) {
    if (number < 0 || number >= entry.parameters.size())
      return error("compile: parameter {} cannot be fixed: the computation has {}", {number, entry.parameters.size()});
    Instruction& parameter = entry.instructions[entry.parameters[number]];
    if (parameter.opcode != Opcode::parameter) return error("compile: parameter {} is fixed twice", {number});
    if (!parameter.shape.is_array() || !check_views("input", {&value, 1}, {&parameter.shape, 1}))
      return error("compile: parameter {} is {}, and cannot be fixed to this view of {}",
                   {number, parameter.shape, plan::shape_text(value.type, value.sizes)});
    parameter.opcode = Opcode::constant;
    parameter.number = module.constants.size();
    if (life != Constant::Life::with_owner && is_direct(value) && value.size() > 0) {
      module.constants.push_back({value, life});
      continue;
    }
    Result<Literal> copy = Literal::zeros(value.shape());
    if (!copy) return error("compile: {}", {copy.error()});
    copy_elements(value, copy->view());
    module.constants.push_back(detail::move(*copy));
  }

  Dims remaining;
  for (const std::int64_t parameter : entry.parameters) {
    if (entry.instructions[parameter].opcode != Opcode::parameter) continue;
    entry.instructions[parameter].number = remaining.size();
    remaining.push_back(parameter);
  }
  entry.parameters = remaining;
  return Computation(detail::move(module));
}

[[gnu::cold]] inline Result<void> check_in_place(const ProgramShape& program, Span<const StatePair> pairs) {
  Vector<DynShape> inputs;
  Vector<DynShape> outputs;
  for (const DynShape& parameter : program.parameters) append_arrays(parameter, inputs);
  append_arrays(program.result, outputs);
  for (std::int64_t i = 0; i < pairs.size(); ++i) {
    const auto [input, output] = pairs[i];
    if (input < 0 || input >= inputs.size() || output < 0 || output >= outputs.size())
      return error("compile: in_place pairs input {} with output {}, but a run has {} inputs and {} outputs",
                   {input, output, inputs.size(), outputs.size()});
    if (inputs[input].element_type() != outputs[output].element_type() ||
        inputs[input].sizes() != outputs[output].sizes())
      return error("compile: input {} is {}, and cannot become output {}, which is {}, in place",
                   {input, inputs[input], output, outputs[output]});
    for (const StatePair& earlier : pairs.first(i))
      if (earlier.input == input || earlier.output == output)
        return error("compile: in_place names input {} or output {} twice", {input, output});
  }
  return {};
}

/// For a function of static sizes, which need not be one of the module's own.
[[gnu::cold]] inline Result<Shared<Engine>> make_planned_engine(const Module& module, const Function& function,
                                                                const CompileOptions& options,
                                                                plan::ConstantStore& store) {
  MemoryBudget budget(options.memory_budget);
  const int threads = options.threads == nullptr ? 1 : static_cast<int>(larger(1, options.threads->thread_count()));
  const auto made =
      plan::Planner(module, store, options.fast_convolution, budget).plan(function, threads, options.in_place);
  if (!made) return error("compile: {}", {made.error()});
  Shared<Engine> engine(new PlannedEngine(module, function, *made, options));
  if (auto taken = budget.take(engine->workspace_bytes); !taken) return error("compile: {}", {taken.error()});
  return engine;
}

/// For the entry of a module that has no `?`.
[[gnu::cold]] inline Result<Shared<Engine>> make_sized_engine(const Module& module, const Function& entry,
                                                              const CompileOptions& options,
                                                              plan::ConstantStore& store) {
  XSHAPE_RETURN_IF_ERROR(check_in_place(entry.program_shape(), options.in_place));
  if (plan::can_be_planned(module)) return make_planned_engine(module, entry, options, store);
  return Shared<Engine>(new WalkingEngine(module, options, make_planned_engine));
}

[[gnu::noinline]] inline Result<Shared<Engine>> make_engine(const Computation& computation,
                                                            const CompileOptions& options) {
  if (computation.empty()) return error("compile: the computation is empty");
  const Module& module = computation.module();
  if (!options.fixed.empty()) {
    // One plan that is made now copies only what it does not pack.
    auto life = !has_unbounded_sizes(module) && plan::can_be_planned(module) ? Constant::Life::lent
                                                                             : Constant::Life::with_owner;
    if (options.borrow_fixed) life = Constant::Life::borrowed;
    const auto bound = with_fixed_parameters(module, options.fixed, life);
    if (!bound) return bound.error();
    CompileOptions rest = options;
    rest.fixed = {};
    return make_engine(*bound, rest);
  }
  XSHAPE_RETURN_IF_ERROR(check_runnable(module));
  if (plan::ConstantStore store; !has_unbounded_sizes(module))
    return make_sized_engine(module, module.functions[module.entry], options, store);

  Shared<Engine> engine(new SizingEngine(computation, options, make_sized_engine));
  for (const DynShape& input : engine->input_shapes)
    if (!input.is_static()) return engine;
  return engine->specialized(engine->program_shape.parameters);  // every `?` came from a fixed parameter
}

}  // namespace xshape::detail
