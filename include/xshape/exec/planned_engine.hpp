// Runs a plan on the caller's views, whatever their strides and however they overlap.
#pragma once

#include "xshape/exec/engine.hpp"
#include "xshape/plan/handlers.hpp"
#include "xshape/plan/plan.hpp"

namespace xshape::detail {

/// A plan needs dense arguments, and outputs that overlap nothing. A view that is not so gets a dense stand-in, which
/// lies after the plan's own workspace: there is always room for those of the outputs, and on demand for the inputs'.
class PlannedEngine final : public Engine {
 public:
  [[gnu::cold]] PlannedEngine(const Module& module, const Function& function, Shared<plan::Plan> plan,
                              const CompileOptions& options)
      : Engine(function.program_shape()),
        plan_(detail::move(plan)),
        threads_(options.threads),
        in_place_(options.in_place),
        file_(module.file),
        calls_to_user_(calls_to_user(module)) {
    program_shape.result_names = module.result_names;
    for (const Vector<DynShape>* shapes : {&input_shapes, &output_shapes})
      for (const DynShape& shape : *shapes) bytes_.push_back(product(shape.sizes()) * byte_width(shape.element_type()));

    Checked total = Checked(plan_->workspace_bytes) + alignment + extent_bytes();
    for (std::int64_t i = input_shapes.size(); i < bytes_.size(); ++i) total += aligned(bytes_[i]);
    workspace_bytes = saturated(total);
  }

  Result<void> run(Span<const View> inputs, Span<const View> outputs, Workspace workspace, const RunOptions& options,
                   Vector<StepTime>* times) const override {
    XSHAPE_RETURN_IF_ERROR(check(inputs, outputs, options));

    Checked bytes = workspace_bytes;
    for (std::int64_t i = 0; i < inputs.size(); ++i)
      if (!is_direct(inputs[i])) bytes += aligned(bytes_[i]);
    const auto memory = workspace.at_least(saturated(bytes), options.memory_budget);
    if (!memory) return memory.error();

    void** arguments = plan::Plan::arguments(*memory);
    XSHAPE_RETURN_IF_ERROR(bind(inputs, outputs, arguments, *memory + plan_->workspace_bytes));
    for (const auto [input, output] : in_place_)
      if (void* result = arguments[inputs.size() + output]; result != arguments[input])
        copy_elements(stand_in(inputs[input], arguments[input]), stand_in(inputs[input], result));
    plan::Run state{options, threads_};
    XSHAPE_RETURN_IF_ERROR(times == nullptr ? plan_->run(*memory, state) : profile(*memory, state, *times));

    for (std::int64_t i = 0; i < outputs.size(); ++i)
      if (void* result = arguments[inputs.size() + i]; result != outputs[i].data)
        copy_elements(stand_in(outputs[i], result), outputs[i]);
    return {};
  }

  Result<Literal> run(Span<const Literal> arguments, Workspace workspace, const RunOptions& options) const override {
    Checked bytes;
    for (std::int64_t i = input_shapes.size(); i < bytes_.size(); ++i) bytes += bytes_[i];
    XSHAPE_RETURN_IF_ERROR(MemoryBudget(options.memory_budget).take(bytes));

    Vector<View> inputs;
    for (const Literal& argument : arguments) inputs.append(argument.leaves());
    Result<Literal> result = Literal::zeros(program_shape.result);
    if (!result) return result;
    XSHAPE_RETURN_IF_ERROR(run(inputs, result->leaves(), workspace, options, nullptr));
    return result;
  }

 private:
  static View stand_in(const View& view, void* data) {
    return View::row_major(view.type, static_cast<std::byte*>(data), view.sizes);
  }

  Result<void> check(Span<const View> inputs, Span<const View> outputs, const RunOptions& options) const {
    XSHAPE_RETURN_IF_ERROR(check_views("input", inputs, input_shapes));
    XSHAPE_RETURN_IF_ERROR(check_outputs(outputs, output_shapes));
    return check_handlers(file_, calls_to_user_, options);
  }

  std::int64_t extent_bytes() const { return aligned(bytes_.size() * std::int64_t{sizeof(Overlaps::Extent)}); }

  bool is_own_output(std::int64_t number, const View& input, Span<const View> outputs) const {
    for (const StatePair& pair : in_place_)
      if (pair.input == number) return outputs[pair.output].data == input.data && is_direct(outputs[pair.output]);
    return false;
  }

  Result<void> bind(Span<const View> inputs, Span<const View> outputs, void** arguments, std::byte* spare) const {
    Overlaps overlaps(reinterpret_cast<Overlaps::Extent*>(spare));
    spare += extent_bytes();
    const auto take_spare = [&](std::int64_t argument) {
      arguments[argument] = spare;
      spare += aligned(bytes_[argument]);
    };

    for (std::int64_t i = 0; i < inputs.size(); ++i) {
      arguments[i] = inputs[i].data;
      if (is_direct(inputs[i])) {
        if (!is_own_output(i, inputs[i], outputs)) overlaps.add(inputs[i]);
      } else {
        take_spare(i);
        copy_elements(inputs[i], stand_in(inputs[i], arguments[i]));
      }
    }
    for (std::int64_t i = 0; i < outputs.size(); ++i) {
      arguments[inputs.size() + i] = outputs[i].data;
      is_direct(outputs[i]) ? overlaps.add(outputs[i], i) : take_spare(inputs.size() + i);
    }
    return overlaps.find([&](std::int64_t i) {
      if (arguments[inputs.size() + i] == outputs[i].data) take_spare(inputs.size() + i);
    });
  }

  Result<void> profile(std::byte* memory, plan::Run& state, Vector<StepTime>& times) const {
    auto nanoseconds = Vector<std::int64_t>::filled(plan_->entries.size(), 0);
    Result<void> done = plan_->run(memory, state, nanoseconds.data());
    for (std::int64_t i = 0; i < nanoseconds.size(); ++i)
      times.push_back({plan_->entries[i].name, 1e-9 * static_cast<double>(nanoseconds[i])});
    return done;
  }

  Shared<plan::Plan> plan_;
  ParallelFor* threads_;
  Vector<StatePair> in_place_;
  Vector<std::int64_t> bytes_;  // of each input, then each output
  Text file_;
  Vector<Instruction> calls_to_user_;
};

}  // namespace xshape::detail
