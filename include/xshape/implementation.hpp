// The definitions of what core/linkage.hpp declares. xshape.hpp includes this where XSHAPE_IMPLEMENTATION is defined.
#pragma once

#include "xshape/derivative/differentiate.hpp"
#include "xshape/exec/executable.hpp"
#include "xshape/exec/make_engine.hpp"
#include "xshape/exec/walk.hpp"
#include "xshape/graph/lowering.hpp"
#include "xshape/hlo/read_text.hpp"
#include "xshape/kernels/at_once.hpp"
#include "xshape/stablehlo/read_text.hpp"
#include "xshape/tensor/compute.hpp"

#ifdef XSHAPE_IMPLEMENTATION

// NOLINTBEGIN(misc-definitions-in-headers)
namespace xshape::detail::define_XSHAPE_IMPLEMENTATION_in_exactly_one_file {

const kernels::Code all_code{kernels::table<kernels::Scope<simd::BuildFlags>>,
                             kernels::definitions<kernels::OpcodeSet::all()>.all};

unsigned flag_bits() { return simd::build_flag_bits; }

Result<void> run_call(const reference::Call& call) {
  if (kernels::run_at_once<kernels::Reach{}>(call)) return {};
  return run_reference(reference::any_evaluator_of(call.opcode), call);
}

Id record_primitive(Recorder& recorder, Instruction& instruction, Span<const Closure> closures) {
  return detail::record_primitive(recorder, instruction, closures);
}

Id expand_derivative(Recorder& recorder, const Instruction& call) {
  return derivative::expand<BareValue>(recorder, call);
}

Result<Computation> parse(std::string_view text, std::string_view file_name) {
  return bringing::with_everything<simd::BuildFlags>(hlo::read_text(text, file_name));
}

Result<Computation> parse_stablehlo(std::string_view text, std::string_view file_name) {
  return bringing::with_everything<simd::BuildFlags>(stablehlo::read_text(text, file_name));
}

Result<Literal> evaluate(const Computation& computation, Span<const Literal> arguments, const RunOptions& options) {
  return walk::evaluate(computation, arguments, options);
}

Result<Literal> walk(const Module& module, Span<const Literal> arguments, const RunOptions& options,
                     const PlanCache* plans) {
  return walk::run(module, arguments, options, plans);
}

Result<Executable> compile(const Computation& computation, const CompileOptions& options) {
  return executable_of(make_engine(computation, options));
}

}  // namespace xshape::detail::define_XSHAPE_IMPLEMENTATION_in_exactly_one_file
// NOLINTEND(misc-definitions-in-headers)

#endif
