// A call of an Executable that is held to declared shapes, and finds the sizes of its own results.
#pragma once

#include <cstdint>

#include "xshape/exec/executable.hpp"
#include "xshape/ops/match.hpp"

namespace xshape::detail {

/// The arrays that an Executable takes and gives, depth first.
struct ProgramArrays {
  ProgramArrays() = default;
  [[gnu::cold]] explicit ProgramArrays(const ProgramShape& program) {
    for (const DynShape& parameter : program.parameters) append_arrays(parameter, inputs);
    append_arrays(program.result, outputs);
  }

  Vector<DynShape> inputs;
  Vector<DynShape> outputs;
};

/// Whether a computation can have the `declared` signature. What a `?` leaves open, each call checks.
[[gnu::cold]] inline Result<void> check_signature(const char* caller, const ProgramArrays& declared,
                                                  const ProgramArrays& actual) {
  if (declared.inputs.size() != actual.inputs.size() || declared.outputs.size() != actual.outputs.size())
    return error(
        "{}: the signature has {} inputs and {} outputs, but the Executable has {} and {}",
        {caller, declared.inputs.size(), declared.outputs.size(), actual.inputs.size(), actual.outputs.size()});
  Bindings names("argument");
  for (std::int64_t i = 0; i < actual.inputs.size(); ++i)
    XSHAPE_RETURN_IF_ERROR(match_argument(caller, names, actual.inputs[i], declared.inputs[i], i));

  const auto may_be = [](const Dim& said, const Dim& size) {
    if (said.is_static()) return !size.is_named() && size.admits(said.size());
    return !said.is_named() || said == size || size == dyn || size.is_bounded();
  };
  for (std::int64_t i = 0; i < actual.outputs.size(); ++i)
    if (const DynShape given = names.value_of(actual.outputs[i]); !sizes_agree(declared.outputs[i], given, may_be))
      return error("{}: the signature has {} for output {}, but that is {}", {caller, declared.outputs[i], i, given});
  return {};
}

/// Each of its steps throws what goes wrong.
class SizedCall {
 public:
  [[gnu::noinline]] SizedCall(const Executable& executable, const ProgramArrays& declared, Span<const View> inputs)
      : executable_(executable), inputs_(inputs) {
    if (executable.empty()) raise(Executable::is_empty());
    Bindings names("argument");
    check_views("input", inputs, declared.inputs).value();
    for (std::int64_t i = 0; i < inputs.size(); ++i) learn(names, declared.inputs[i], inputs[i].sizes, i);
    check_views("input", inputs, executable.engine_->input_shapes).value();
    engine_ = executable.engine_->engine_for(inputs).value();

    // Only a run tells a bounded size.
    if (!engine_->program_shape.result.is_static()) {
      early_result_ = executable.run(literals_of(executable.program_shape().parameters, inputs)).value();
      early_outputs_ = early_result_.leaves();
    }
    for (std::int64_t i = 0; i < declared.outputs.size(); ++i) {
      const DynShape& said = declared.outputs[i];
      if (!admits(said, said.element_type(), sizes(i)))
        raise(error("run: output {} has the sizes {}, but the signature has {}", {i, sizes(i), said}));
      learn(names, said, sizes(i), Bindings::in_result);
    }
  }

  Dims sizes(std::int64_t output) const {
    return early_outputs_.empty() ? engine_->output_shapes[output].sizes() : early_outputs_[output].sizes;
  }

  /// The outputs have those sizes.
  [[gnu::noinline]] void run(Span<const View> outputs) const {
    if (early_outputs_.empty())
      return engine_->run(inputs_, outputs, Executable::Claim(executable_).workspace(), {}, nullptr).value();
    for (std::int64_t i = 0; i < outputs.size(); ++i) copy_elements(early_outputs_[i], outputs[i]);
  }

 private:
  static void learn(Bindings& names, const DynShape& declared, const Dims& sizes, std::int64_t place) {
    for (std::int64_t d = 0; d < sizes.size(); ++d)
      if (declared.dims()[d].is_named())
        if (auto agrees = names.learn(declared.dims()[d], sizes[d], place); !agrees)
          raise(rules::prefixed("run", agrees.error()));
  }

  const Executable& executable_;
  Span<const View> inputs_;
  Shared<Engine> engine_;
  Literal early_result_;
  Vector<View> early_outputs_;
};

}  // namespace xshape::detail
