// A Computation drawn in Graphviz's DOT language.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "xshape/hlo/unique_names.hpp"
#include "xshape/hlo/write_attributes.hpp"
#include "xshape/shape/print.hpp"

namespace xshape {
namespace detail::hlo {

/// One line of a label, cut short if it is long.
inline Writer& write_label_line(Writer& out, std::string_view text) {
  for (const char c : excerpt(text)) (c == '"' || c == '\\' ? out << '\\' : out) << c;
  return out << "\\n";
}

inline Writer& write_node_id(Writer& out, std::int64_t function, std::int64_t instruction) {
  return out << 'n' << function << '_' << instruction;
}

/// The opcode, with a parameter's number or a scalar constant's value.
inline Text summary(const Module& module, const Instruction& instruction) {
  Writer out;
  out << instruction.opcode;
  if (instruction.opcode == Opcode::parameter) out << ' ' << instruction.number;
  if (instruction.opcode == Opcode::constant && instruction.shape.is_scalar() && instruction.number >= 0)
    write_constant(out << ' ', module.constants[instruction.number].literal());
  return out.text;
}

inline void draw_nodes(Writer& out, const Module& module, std::int64_t number, Span<const Text> callees) {
  const Function& function = module.functions[number];
  const Vector<Text> names = instruction_names(function);
  for (std::int64_t i = 0; i < function.instructions.size(); ++i) {
    const Instruction& instruction = function.instructions[i];
    write_label_line(write_node_id(out << "    ", number, i) << " [label=\"", names[i]);
    write_label_line(out, summary(module, instruction));
    Writer attributes;
    if (instruction.expansion == nullptr) AttributeWriter(attributes, function, instruction, callees).write();
    if (!attributes.text.empty()) write_label_line(out, attributes.text.view().substr(2));
    write_label_line(out, to_string(instruction.shape)) << '"';
    if (instruction.opcode == Opcode::parameter) out << ", style=rounded";
    out << (i == function.root ? ", peripheries=2];\n" : "];\n");
  }
}

inline void draw_edges(Writer& out, const Module& module, std::int64_t number) {
  const Function& function = module.functions[number];
  for (std::int64_t i = 0; i < function.instructions.size(); ++i) {
    const Instruction& instruction = function.instructions[i];
    for (std::int64_t k = 0; k < instruction.operands.size(); ++k) {
      write_node_id(write_node_id(out << "  ", number, instruction.operands[k]) << " -> ", number, i);
      (instruction.operands.size() > 1 ? out << " [label=" << k << ']' : out) << ";\n";
    }
    for (const std::int64_t callee : instruction.callees) {
      write_node_id(out << "  ", callee, module.functions[callee].root) << " -> ";
      write_node_id(out, number, i) << " [style=dashed];\n";
    }
  }
}

}  // namespace detail::hlo

/// A frame for each computation and a box for each instruction, with its shape. A root has a double border, and a
/// dashed arrow to each instruction that calls its computation.
inline std::string to_dot(const Computation& computation) {
  const detail::Module& module = computation.module();
  const Vector<Text> names = detail::hlo::function_names(module);
  detail::Writer out;
  out << "digraph \"" << detail::hlo::sanitized(module.name, "module") << "\" {\n  node [shape=box];\n";
  for (std::int64_t i = 0; i < module.functions.size(); ++i) {
    out << "  subgraph cluster_" << i << " {\n    label=\"" << (i == module.entry ? "ENTRY " : "") << names[i]
        << "\";\n";
    detail::hlo::draw_nodes(out, module, i, names);
    out << "  }\n";
  }
  for (std::int64_t i = 0; i < module.functions.size(); ++i) detail::hlo::draw_edges(out, module, i);
  out << "}\n";
  return std::string(out.text.view());
}

}  // namespace xshape
