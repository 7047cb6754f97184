// The engines for what one plan cannot serve: `?` sizes get a plan for each size, and bounded ones the reference walk.
#pragma once

#include <mutex>

#include "xshape/exec/engine.hpp"
#include "xshape/plan/compile_options.hpp"
#include "xshape/plan/plan.hpp"
#include "xshape/plan/runnable.hpp"
#include "xshape/transform/specialize.hpp"

namespace xshape::detail {

/// Allocates as it runs, and needs no workspace.
class WalkingEngine final : public Engine {
 public:
  [[gnu::cold]] WalkingEngine(Computation computation, std::int64_t memory_budget)
      : Engine(computation.program_shape()), computation_(detail::move(computation)), memory_budget_(memory_budget) {}

  Result<void> run(Span<const View> inputs, Span<const View> outputs, Workspace workspace, const RunOptions& options,
                   Vector<StepTime>* times) const override {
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
    if (times != nullptr)
      times->push_back({"the reference walk", 1e-9 * static_cast<double>(plan::nanoseconds_now() - start)});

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
    const auto walk = computation_.module().brought.walk;
    if (walk == nullptr) return not_brought("the reference walk");
    RunOptions limited = options;
    if (options.memory_budget <= 0 && memory_budget_ > 0) limited.memory_budget = memory_budget_;
    return walk(computation_, arguments, limited);
  }

 private:
  Computation computation_;
  std::int64_t memory_budget_;
};

/// Keeps the engines of the sizes that were last used.
class SizingEngine final : public Engine {
 public:
  using Make = Result<Shared<Engine>> (*)(const Computation&, const CompileOptions&);

  [[gnu::cold]] SizingEngine(Computation computation, const CompileOptions& options, Make make)
      : Engine(computation.program_shape()), computation_(detail::move(computation)), options_(options), make_(make) {}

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
    if (Shared<Engine> engine = cached(inputs)) return engine;
    Vector<DynShape> shapes;
    for (const DynShape& parameter : program_shape.parameters) shapes.push_back(with_sizes_of(parameter, inputs));
    Result<Computation> sized = specialize(computation_, shapes);
    if (sized)  // What waited for its sizes has not been checked.
      if (auto runnable = check_runnable(sized->module()); !runnable) sized = runnable.error();
    if (!sized) return sized.error();
    auto engine = make_(*sized, options_);
    if (!engine) return engine;

    Shared<Engine> evicted;  // ends after the lock
    const std::lock_guard lock(mutex_);
    evicted = put_first(*engine, cache_size - 1);
    return engine;
  }

 private:
  static constexpr int cache_size = 16;

  static bool serves(const Engine& engine, Span<const View> inputs) {
    for (std::int64_t i = 0; i < inputs.size(); ++i)
      if (!admits(engine.input_shapes[i], inputs[i].type, inputs[i].sizes)) return false;
    return true;
  }

  /// Returns what was at `from`, and moves the newer entries back to make room for `engine`.
  Shared<Engine> put_first(Shared<Engine> engine, int from) const {
    Shared<Engine> old = detail::move(cache_[from]);
    for (int i = from; i > 0; --i) cache_[i] = detail::move(cache_[i - 1]);
    cache_[0] = detail::move(engine);
    return old;
  }

  Shared<Engine> cached(Span<const View> inputs) const {
    const std::lock_guard lock(mutex_);
    for (int i = 0; i < cache_size && cache_[i]; ++i)
      if (serves(*cache_[i], inputs)) return put_first(cache_[i], i);
    return {};
  }

  Computation computation_;
  CompileOptions options_;
  Make make_;
  mutable Shared<Engine> cache_[cache_size];
  mutable std::mutex mutex_;  // never held while planning or running
};

}  // namespace xshape::detail
