// A Computation as HLO text that XLA accepts.
#pragma once

#include <cstdint>
#include <string>

#include "xshape/hlo/lapack_layouts.hpp"
#include "xshape/hlo/meaning.hpp"
#include "xshape/hlo/unique_names.hpp"
#include "xshape/hlo/write_attributes.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/print.hpp"
#include "xshape/transform/portable.hpp"

namespace xshape {
namespace detail::hlo {

/// With the % that keeps a name such as ROOT or inf from being read as a keyword.
inline Vector<Text> with_sigils(Vector<Text> names) {
  for (Text& name : names) name = Text("%") + name;
  return names;
}

/// Why HLO text has no way to say this instruction, or nullptr.
inline const char* why_unprintable(const Instruction& instruction) {
  // Text that was read may say `?` again. A graph that was built is printed for XLA, which compiles only known sizes.
  if (awaits_sizes(instruction) || (instruction.line == 0 && has_unbounded_sizes(instruction.shape)))
    return "depends on a size that is not known yet; give the sizes with specialize(computation, {shapes...})";
  if (instruction.opcode == Opcode::convolution && instruction.shape.rank() > 12)
    return "has more than the 10 spatial dimensions that HLO text can label";
  return nullptr;
}

inline void write_header(Writer& out, const Module& module) {
  out << "HloModule %" << sanitized(module.name, "module") << ", entry_computation_layout=";
  const ProgramShape actual = module.functions[module.entry].program_shape();
  const ProgramShape& read = module.entry_layout;
  const bool still_fits =
      equal(DynShape::tuple(read.parameters), DynShape::tuple(actual.parameters), {.ignore_layout = true}) &&
      equal(read.result, actual.result, {.ignore_layout = true});
  const ProgramShape& program = still_fits ? read : actual;
  write_shape(out << '{', DynShape::tuple(program.parameters), true) << "->";
  write_shape(out, program.result, true) << '}';
  if (module.replica_count != 1) out << ", replica_count=" << module.replica_count;
  if (module.partition_count != 1) out << ", num_partitions=" << module.partition_count;
  out << module.annotations << '\n';
}

inline void write_arguments(Writer& out, const Module& module, const Instruction& instruction, Span<const Text> names) {
  if (instruction.opcode == Opcode::parameter) out << instruction.number;
  if (instruction.opcode == Opcode::constant)
    instruction.number < 0 ? out << "{...}" : write_constant(out, module.constants[instruction.number].literal());
  for (std::int64_t i = 0; i < instruction.operands.size(); ++i)
    out << (i > 0 ? ", " : "") << names[instruction.operands[i]];
}

inline Result<void> write_body(Writer& out, const Module& module, const Function& function, Span<const Text> callees) {
  Vector<Text> names = with_sigils(instruction_names(function));
  for (std::int64_t i = 0; i < function.instructions.size(); ++i) {
    const Instruction& instruction = function.instructions[i];
    if (const char* why = why_unprintable(instruction)) return error("to_hlo: {} {}", {names[i], why});
    const Vector<DynShape> matrices = function.shapes(lacks_layouts(instruction) ? instruction.operands : Dims{});
    write_shape(out << (i == function.root ? "  ROOT " : "  ") << names[i] << " = ",
                matrices.empty() ? instruction.shape : by_columns(instruction.shape, matrix_rank(matrices)), true);
    if (instruction.opcode == Opcode::pad && instruction.shape.rank() == 0) {
      // An empty padding has no spelling, and changes nothing.
      out << " copy(" << names[instruction.operands[0]] << ')';
    } else {
      write_arguments(out << ' ' << instruction.opcode << '(', module, instruction, names);
      AttributeWriter(out << ')', function, instruction, callees).write();
    }
    for (std::int64_t k = 0; k < matrices.size(); ++k)
      write_shape(out << (k == 0 ? ", operand_layout_constraints={" : ", "),
                  by_columns(matrices[k], matrix_rank(matrices)), true);
    if (!matrices.empty()) out << "}, api_version=API_VERSION_TYPED_FFI";
    write_meaning(out, instruction);
    write_metadata(out << instruction.annotations, instruction.metadata) << '\n';
  }
  return {};
}

inline Result<std::string> text_of(const Module& module) {
  const Vector<Text> names = with_sigils(function_names(module));
  Writer out;
  write_header(out, module);
  for (std::int64_t i = 0; i < module.functions.size(); ++i) {
    out << (i == module.entry ? "\nENTRY " : "\n") << names[i] << " {\n";
    XSHAPE_RETURN_IF_ERROR(write_body(out, module, module.functions[i], names));
    out << "}\n";
  }
  return std::string(out.text.view());
}

}  // namespace detail::hlo

/// Every shape is written out, and every constant is exact to the bit. A name that HLO does not allow is changed to one
/// that it does, and an op that XLA cannot read to others.
inline Result<std::string> to_hlo(const Computation& computation) {
  if (computation.empty()) return detail::error("to_hlo: the computation is empty");
  if (detail::PortableOps::suit(computation.module())) return detail::hlo::text_of(computation.module());
  const Result<detail::Module> portable = detail::PortableOps::applied_to(computation.module());
  return portable ? detail::hlo::text_of(*portable) : portable.error();
}

}  // namespace xshape
