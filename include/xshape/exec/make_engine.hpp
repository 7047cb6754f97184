// From a computation and its options to the engine that suits it.
#pragma once

#include "xshape/exec/dynamic_engines.hpp"
#include "xshape/exec/planned_engine.hpp"
#include "xshape/plan/planner.hpp"

namespace xshape::detail {

/// The fixed parameters become constants, and the others are numbered anew. The constants keep the declared shapes, so
/// that a `?` or a bounded size is checked and worked out just as an argument's is.
[[gnu::cold]] inline Result<Computation> with_fixed_parameters(Module module, const Vector<FixedParameter>& fixed) {
  Function& entry = module.functions[module.entry];
  for (const auto& [number, value] : fixed) {
    if (number < 0 || number >= entry.parameters.size())
      return error("compile: parameter {} cannot be fixed: the computation has {}", number, entry.parameters.size());
    Instruction& parameter = entry.instructions[entry.parameters[number]];
    if (parameter.opcode != Opcode::parameter) return error("compile: parameter {} is fixed twice", number);
    if (!parameter.shape.is_array() || !check_views("input", {&value, 1}, {&parameter.shape, 1}))
      return error("compile: parameter {} is {}, and cannot be fixed to this view of {}", number, parameter.shape,
                   plan::shape_text(value.type, value.sizes));
    parameter.opcode = Opcode::constant;
    parameter.number = module.constants.size();
    Result<Literal> copy = Literal::zeros(value.shape());
    if (!copy) return error("compile: {}", copy.error());
    copy_elements(value, module.constants.push_back(detail::move(*copy)).view());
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

/// For a computation that has no `?`.
template <class Flags>
[[gnu::cold]] Result<Shared<Engine>> make_sized_engine(const Computation& computation, const CompileOptions& options) {
  const Module& module = computation.module();
  if (!plan::can_be_planned(module)) return Shared<Engine>(new WalkingEngine(computation, options.memory_budget));

  MemoryBudget budget(options.memory_budget);
  const int threads = options.threads == nullptr ? 1 : static_cast<int>(larger(1, options.threads->thread_count()));
  const auto made = plan::Planner<Flags>(module, budget).plan(module.functions[module.entry], threads);
  if (!made) return error("compile: {}", made.error());
  Shared<Engine> engine(new PlannedEngine(module, *made, options.threads));
  if (auto taken = budget.take(engine->workspace_bytes); !taken) return error("compile: {}", taken.error());
  return engine;
}

template <class Flags>
[[gnu::noinline]] Result<Shared<Engine>> make_engine(const Computation& computation, const CompileOptions& options) {
  if (computation.empty()) return error("compile: the computation is empty");
  if (!options.fixed.empty()) {
    const auto bound = with_fixed_parameters(computation.module(), options.fixed);
    if (!bound) return bound.error();
    return make_engine<Flags>(*bound, {options.threads, {}, options.memory_budget});
  }
  if (auto runnable = check_runnable(computation.module()); !runnable) return runnable.error();
  if (!has_unbounded_sizes(computation.module())) return make_sized_engine<Flags>(computation, options);

  Shared<Engine> engine(new SizingEngine(computation, options, make_sized_engine<Flags>));
  for (const DynShape& input : engine->input_shapes)
    if (!input.is_static()) return engine;
  return engine->specialized(engine->program_shape.parameters);  // every `?` came from a fixed parameter
}

}  // namespace xshape::detail
