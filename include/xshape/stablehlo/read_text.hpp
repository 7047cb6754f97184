// From the bytes of a file to its module. One with symbolic sizes keeps its Tree, which is recorded for each size.
#pragma once

#include "xshape/stablehlo/read_module.hpp"
#include "xshape/stablehlo/record_module.hpp"
#include "xshape/text/encoding.hpp"
#include "xshape/transform/specialize.hpp"

namespace xshape::detail::stablehlo {

/// What text that could not be read seems to be, and the remedy.
inline const char* mistaken_format(std::string_view text) {
  Scanner in(text);
  if (in.at_end()) return "the text is empty; expected a StableHLO module, as JAX's as_text() gives";
  if (text.starts_with("ML\xefR")) return bytecode_advice;
  if (text.find("ML\xefR") != Text::npos) return export_advice;
  if (in.accept("HloModule")) return "this is HLO text, not StableHLO; read it with parse_hlo";
  return nullptr;
}

/// A module of static sizes is recorded as it is written, unless some op needs the numbers of its operands.
template <class V>
Result<Computation> recorded(const Tree& tree, Span<const DynShape> shapes, bool folds) {
  const Handle<Recorder> recorder(new Recorder(tree.name));
  Module& module = recorder->module;
  module.brought.add(kernels::supply_of_rules<>);
  Recording recording{tree, *recorder, !has_unbounded_sizes(DynShape::tuple(shapes)), folds};
  if (!ModuleRecorder<V>(recording).record(shapes))
    return recording.wants_folding && !folds ? recorded<V>(tree, shapes, true) : recording.failure;

  module.file = tree.file;
  module.replica_count = tree.replica_count;
  module.partition_count = tree.partition_count;
  const Function& entry = module.functions[module.entry];
  if (tree.result_names.size() == leaf_count(entry.instructions[entry.root].shape))
    module.result_names = tree.result_names;
  return Computation(detail::move(module));
}

template <class V>
Id expand(Recorder& recorder, const Instruction& call) {
  const Vector<DynShape> shapes = recorder.shapes(call.operands);
  if (has_unbounded_sizes(DynShape::tuple(shapes))) return recorder.add(call);
  Result<Computation> sized = recorded<V>(static_cast<const Tree&>(*call.unsized), shapes, true);
  if (!sized) return recorder.fail(sized.error());
  return recorder.add(Opcode::call, call.operands, {}, {recorder.adopt(detail::move(*sized).module())});
}

/// One instruction that waits for the sizes.
template <class V>
Result<Computation> deferred(const Handle<Tree>& tree, Computation checked) {
  const ProgramShape program = checked.program_shape();
  for (Instruction& call : calls_to_user(checked.module()))
    if (call.attributes.has(Key::custom_call_target)) tree->calls_to_user.push_back(detail::move(call));

  const Handle<Recorder> recorder(new Recorder(tree->name));
  Instruction call{.opcode = Opcode::call, .shape = program.result, .expansion = expand<V>, .name = "main"};
  call.unsized = Owner(&*tree);
  for (Index i = 0; i < program.parameters.size(); ++i)
    call.operands.push_back(recorder->parameter(i, program.parameters[i], program.parameter_names[i]));
  Module module = detail::move(checked).module();
  module.functions = {};
  module.constants = {};
  return computation_of(detail::move(module),
                        recorder->function_up_to(recorder->node(recorder->add(detail::move(call)))));
}

template <class V = BareValue>
Result<Computation> read_text(std::string_view bytes, std::string_view file_name) {
  Text decoded;
  Syntax in(as_utf8(bytes, decoded));
  Contents contents(in);
  const Handle<Tree> tree(new Tree);
  tree->file = file_name;
  tree->length = static_cast<Index>(in.text().size());
  if (!contents.read() || !ModuleReader<V>(in, contents, *tree).read()) {
    if (const char* mistake = mistaken_format(in.text())) in.fail_at(0, mistake);
    return in.failure(file_name);
  }

  Vector<DynShape> shapes;
  for (const Parameter& parameter : tree->functions[tree->entry].parameters)
    shapes.push_back(tree->types[parameter.type]);
  if (!has_unbounded_sizes(DynShape::tuple(shapes))) return recorded<V>(*tree, shapes, false);
  // Two names may be equal by a constraint that the text does not state.
  Result<Computation> checked = recorded<V>(*tree, with_quoted_names(shapes, in.text()), true);
  if (!checked) checked = recorded<V>(*tree, shapes, true);
  return checked ? deferred<V>(tree, detail::move(*checked)) : checked;
}

}  // namespace xshape::detail::stablehlo
