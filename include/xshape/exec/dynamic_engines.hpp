// The engines for what one plan cannot serve. `?` sizes get a plan for each size. Bounded ones may depend on data, so
// they get the walk, and a plan for each stretch of it.
#pragma once

#include "xshape/exec/plan_cache.hpp"
#include "xshape/plan/plan.hpp"
#include "xshape/plan/runnable.hpp"
#include "xshape/transform/specialize.hpp"

namespace xshape::detail {

/// Allocates as it runs, and needs no workspace.
class WalkingEngine final : public Engine {
 public:
  [[gnu::cold]] WalkingEngine(const Module& module, const CompileOptions& options, PlanCache::Make make)
      : Engine(module.program_shape()),
        module_(module),
        memory_budget_(options.memory_budget),
        plans_(
            {.threads = options.threads, .memory_budget = memory_budget_, .fast_convolution = options.fast_convolution},
            make, most_plans) {}

  [[gnu::cold]] Result<void> run(Span<const View> inputs, Span<const View> outputs, Workspace workspace,
                                 const RunOptions& options, Vector<StepTime>* times) const override {
    XSHAPE_RETURN_IF_ERROR(check_views("input", inputs, input_shapes));
    XSHAPE_RETURN_IF_ERROR(check_outputs(outputs, output_shapes));
    auto extents = Vector<Overlaps::Extent>::filled(outputs.size(), {});
    Overlaps overlaps(extents.data());
    for (std::int64_t i = 0; i < outputs.size(); ++i)
      if (is_direct(outputs[i])) overlaps.add(outputs[i], i);
    XSHAPE_RETURN_IF_ERROR(overlaps.find([](std::int64_t /*output*/) {}));

    const Vector<Literal> arguments = literals_of(program_shape.parameters, inputs);

    const std::int64_t start = plan::nanoseconds_now();
    const auto result = run(arguments, workspace, options);
    if (!result) return result.error();
    if (times != nullptr) times->push_back({"the walk", 1e-9 * static_cast<double>(plan::nanoseconds_now() - start)});

    const Vector<View> leaves = result->leaves();
    for (std::int64_t i = 0; i < leaves.size(); ++i)
      if (leaves[i].sizes != outputs[i].sizes)
        return error("run: output {} is {}, but the result is {}; a run on Literals finds the sizes itself",
                     {i, outputs[i].shape(), leaves[i].shape()});
    for (std::int64_t i = 0; i < leaves.size(); ++i) copy_elements(leaves[i], outputs[i]);
    return {};
  }

  Result<Literal> run(Span<const Literal> arguments, Workspace /*workspace*/,
                      const RunOptions& options) const override {
    const auto walk = module_.brought.walk;
    if (walk == nullptr) return not_brought("the reference walk");
    RunOptions limited = options;
    if (options.memory_budget <= 0 && memory_budget_ > 0) limited.memory_budget = memory_budget_;
    return walk(module_, arguments, limited, &plans_);
  }

 private:
  static constexpr int most_plans = 256;

  Module module_;
  std::int64_t memory_budget_;
  PlanCache plans_;
};

/// Keeps the engines of the sizes that were last used.
class SizingEngine final : public Engine {
 public:
  [[gnu::cold]] SizingEngine(Computation computation, const CompileOptions& options, PlanCache::Make make)
      : Engine(computation.program_shape()),
        computation_(detail::move(computation)),
        plans_(options, make, most_sizes) {}

  Result<void> run(Span<const View> inputs, Span<const View> outputs, Workspace workspace, const RunOptions& options,
                   Vector<StepTime>* times) const override {
    XSHAPE_RETURN_IF_ERROR(check_views("input", inputs, input_shapes));
    const auto engine = engine_for(inputs);
    return engine ? (*engine)->run(inputs, outputs, workspace, options, times) : engine.error();
  }

  Result<Literal> run(Span<const Literal> arguments, Workspace workspace, const RunOptions& options) const override {
    const auto engine = specialized(shapes_of(arguments));
    return engine ? (*engine)->run(arguments, workspace, options) : engine.error();
  }

  Result<Shared<Engine>> engine_for(Span<const View> inputs) const override {
    if (auto engine = plans_.find([&](const Dims&, const Engine& each) { return serves(each, inputs); })) return engine;
    Vector<DynShape> shapes;
    for (const DynShape& parameter : program_shape.parameters) shapes.push_back(with_sizes_of(parameter, inputs));
    Result<Computation> sized = specialize(computation_, shapes);
    if (sized)  // What waited for its sizes has not been checked.
      if (auto runnable = check_runnable(sized->module()); !runnable) sized = runnable.error();
    if (!sized) return sized.error();
    return plans_.add(sized->module(), sized->module().functions[sized->module().entry]);
  }

 private:
  static constexpr int most_sizes = 16;

  static bool serves(const Engine& engine, Span<const View> inputs) {
    for (std::int64_t i = 0; i < inputs.size(); ++i)
      if (!admits(engine.input_shapes[i], inputs[i].type, inputs[i].sizes)) return false;
    return true;
  }

  Computation computation_;
  PlanCache plans_;
};

}  // namespace xshape::detail
