// From the bytes of a file to its module. One with symbolic sizes keeps its text, and is read again for each size.
#pragma once

#include "xshape/stablehlo/read_module.hpp"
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

template <class V>
class TextReader {
 public:
  TextReader(std::string_view text, std::string_view file) : in_(text), contents_(in_), file_(file) {}

  /// With no `sizes`, for the entry's own parameters.
  Result<Computation> read(const Span<const DynShape>* sizes = nullptr) {
    const Handle<Recorder> unused(new Recorder(""));
    Reading reading{in_, contents_, *unused};
    if (!contents_.read() || !ModuleReader<V>(reading).parameters(*contents_.entry, parameters_)) return failure();
    if (sizes != nullptr) return recorded(*sizes, true);
    Vector<DynShape> shapes;
    for (const auto& parameter : parameters_) shapes.push_back(parameter.type);
    if (!has_unbounded_sizes(DynShape::tuple(shapes))) return recorded(shapes, false);
    // Two names may be equal by a constraint that the text does not state.
    Result<Computation> checked = recorded(with_quoted_names(shapes, in_.text()), true);
    if (!checked) checked = recorded(shapes, true);
    return checked ? deferred(*checked) : checked;
  }

 private:
  Error failure() {
    if (const char* mistake = mistaken_format(in_.text())) in_.fail_at(0, mistake);
    return in_.failure(file_);
  }

  Result<Computation> recorded(Span<const DynShape> shapes, bool folds) {
    const Handle<Recorder> recorder(new Recorder(Syntax::unescaped(contents_.name.empty() ? "main" : contents_.name)));
    recorder->module.brought.add(kernels::supply_of_rules<>);
    Reading reading{in_, contents_, *recorder, !has_unbounded_sizes(DynShape::tuple(shapes)), folds};
    ModuleReader<V> reader(reading);
    for (const auto& parameter : parameters_) reader.entry_names.push_back(parameter.marks.name);
    if (!reader.read(shapes)) return reading.wants_folding && !folds ? recorded(shapes, true) : failure();

    Module& module = recorder->module;
    module.file = file_;
    Function& entry = module.functions[module.entry];
    for (std::int64_t i = 0; i < shapes.size(); ++i)
      entry.instructions[i].name = reader.entry_names[i].empty() ? format("arg{}", i) : reader.entry_names[i];
    AttributeReader attributes(in_, contents_, contents_.attributes);
    for (std::int64_t* count : {&module.replica_count, &module.partition_count})
      if (attributes.at(count == &module.replica_count ? "mhlo.num_replicas" : "mhlo.num_partitions"))
        if (!in_.number(*count) || (*count < 1 && !in_.fail("this count must be 1 or more"))) return failure();
    return Computation(detail::move(module));
  }

  /// One instruction that waits for the sizes.
  Result<Computation> deferred(const Computation& checked) const {
    const ProgramShape program = checked.program_shape();
    const Handle<Recorder> recorder(new Recorder(checked.name()));
    Instruction call{.opcode = Opcode::call, .shape = program.result, .expansion = expand, .name = "main"};
    call.attributes.set(Key::backend_config, in_.text()).set(Key::custom_call_target, file_);
    for (std::int64_t i = 0; i < program.parameters.size(); ++i)
      call.operands.push_back(recorder->parameter(i, program.parameters[i], program.parameter_names[i]));
    recorder->module.file = file_;
    recorder->module.replica_count = checked.module().replica_count;
    recorder->module.partition_count = checked.module().partition_count;
    return computation_of(recorder->module,
                          recorder->function_up_to(recorder->node(recorder->add(detail::move(call)))));
  }

  static Id expand(Recorder& recorder, const Instruction& call) {
    const Vector<DynShape> shapes = recorder.shapes(call.operands);
    if (has_unbounded_sizes(DynShape::tuple(shapes))) return recorder.add(call);
    const Span<const DynShape> sizes = shapes;
    const Result<Computation> sized = TextReader(call.attributes.get<std::string_view>(Key::backend_config),
                                                 call.attributes.get<std::string_view>(Key::custom_call_target))
                                          .read(&sizes);
    if (!sized) return recorder.fail(sized.error());
    return recorder.add(Opcode::call, call.operands, {}, {replayed(recorder, *sized, shapes).function});
  }

  Syntax in_;
  Contents contents_;
  std::string_view file_;
  Vector<typename ModuleReader<V>::Parameter> parameters_;
};

template <class V = BareValue>
Result<Computation> read_text(std::string_view bytes, std::string_view file_name) {
  Text decoded;
  return TextReader<V>(as_utf8(bytes, decoded), file_name).read();
}

}  // namespace xshape::detail::stablehlo
