// A Computation as StableHLO text that XLA compiles. Tuples are taken apart, so each value is a list of arrays.
#pragma once

#include <string>

#include "xshape/stablehlo/legalize.hpp"
#include "xshape/stablehlo/write_attributes.hpp"

namespace xshape {
namespace detail::stablehlo {

class ModuleWriter {
 public:
  explicit ModuleWriter(const Module& module)
      : module_(module), is_called_(Vector<bool>::filled(module.functions.size(), false)) {}

  /// Callers come after their callees, so going backwards finds all that are called.
  Text text() {
    write_string(out_ << "module @", module_.name.empty() ? "main" : module_.name.view());
    out_ << " attributes {mhlo.num_partitions = " << module_.partition_count
         << " : i32, mhlo.num_replicas = " << module_.replica_count << " : i32} {\n";
    is_called_[module_.entry] = true;
    for (std::int64_t i = module_.entry; i >= 0; --i)
      if (is_called_[i]) write_function(i);
    return detail::move((out_ << "}\n").text);
  }

 private:
  Writer& line() {
    for (int i = 0; i < depth_; ++i) out_ << "  ";
    return out_;
  }

  /// A number for each array.
  Dims fresh(const DynShape& shape) {
    const std::int64_t first = types_.size();
    for (const DynShape& array : leaves(shape)) {
      Writer type;
      types_.push_back(detail::move(write_type(type, array).text));
    }
    return range(first, types_.size());
  }

  Writer& write_values(const Dims& values) {
    for (std::int64_t i = 0; i < values.size(); ++i) out_ << (i == 0 ? "%" : ", %") << values[i];
    return out_;
  }

  Writer& write_types(const Dims& values) {
    for (std::int64_t i = 0; i < values.size(); ++i) out_ << (i == 0 ? "" : ", ") << types_[values[i]];
    return out_;
  }

  Writer& write_name(std::int64_t function) {
    if (function == module_.entry) return out_ << "@main";
    return write_string(out_ << '@', format("{}.{}", module_.functions[function].name, function));
  }

  void start(const Dims& results, std::string_view name, const Dims& operands) {
    line();
    write_values(results) << (results.empty() ? "\"" : " = \"") << name << "\"(";
    write_values(operands) << ')';
  }

  void finish(const Dims& results, const Dims& operands, const Metadata& source = {}) {
    out_ << " : (";
    write_types(operands) << ") -> (";
    write_types(results) << ')';
    if (!source.source_file.empty() && source.source_line > 0 && source.source_line <= INT32_MAX)
      write_string(out_ << " loc(", source.source_file) << ':' << source.source_line << ":0)";
    out_ << '\n';
  }

  /// Writes their list, and gives the arrays of each.
  Vector<Dims> write_parameters(const Function& function, bool has_marks) {
    Vector<Dims> arguments;
    const char* separator = "";
    for (const std::int64_t number : function.parameters) {
      const Instruction& parameter = function.instructions[number];
      const Dims& values = arguments.push_back(fresh(parameter.shape));
      for (const std::int64_t value : values) {
        out_ << separator << '%' << value << ": " << types_[value];
        separator = ", ";
        const std::string_view sharding = annotation(parameter, "sharding");
        if (!has_marks || parameter.shape.is_tuple()) continue;
        if (!sharding.empty()) write_string(out_ << " {mhlo.sharding = ", sharding) << '}';
        if (!parameter.name.empty()) write_string(out_ << " loc(", parameter.name) << ')';
      }
    }
    return arguments;
  }

  void write_function(std::int64_t number) {
    const Function& function = module_.functions[number];
    out_ << (number == module_.entry ? "  func.func public " : "  func.func private ");
    write_name(number) << '(';
    const Vector<Dims> arguments = write_parameters(function, number == module_.entry);
    out_ << ") -> (";
    const Vector<DynShape> results = leaves(function.instructions[function.root].shape);
    for (std::int64_t i = 0; i < results.size(); ++i) {
      write_type(i == 0 ? out_ : out_ << ", ", results[i]);
      if (number == module_.entry && i < module_.result_names.size())
        write_string(out_ << " {jax.result_info = ", module_.result_names[i]) << '}';
    }
    out_ << ") {\n";
    write_return("func.return", write_body(function, arguments));
    out_ << "  }\n";
  }

  void write_return(std::string_view name, const Dims& values) {
    start({}, name, values);
    finish({}, values);
  }

  Dims write_call(std::int64_t callee, const Dims& arguments, const Text& attributes = {}) {
    const Function& function = module_.functions[callee];
    const Dims results = fresh(function.instructions[function.root].shape);
    is_called_[callee] = true;
    start(results, "func.call", arguments);
    out_ << " {callee = ";
    write_name(callee) << (attributes.empty() ? "" : ", ") << attributes << '}';
    finish(results, arguments);
    return results;
  }

  /// A branch has no parameters, and is `given` its values. A function that calls none is written in place.
  void write_region(std::int64_t callee, const Dims* given) {
    const Function& function = module_.functions[callee];
    out_ << "{\n";
    if (given == nullptr) line() << "^bb0(";
    const Vector<Dims> arguments = given == nullptr ? write_parameters(function, false) : Vector<Dims>{*given};
    if (given == nullptr) out_ << "):\n";
    bool is_short = function.instructions.size() <= 256;
    for (const Instruction& instruction : function.instructions)
      is_short = is_short && instruction.callees.empty() &&
                 (instruction.opcode != Opcode::constant || instruction.shape.is_scalar());
    Dims all;
    for (const Dims& each : arguments) all.append(each);
    ++depth_;
    write_return("stablehlo.return", is_short ? write_body(function, arguments) : write_call(callee, all));
    --depth_;
    line() << '}';
  }

  Dims write_body(const Function& function, const Vector<Dims>& arguments) {
    Vector<Dims> values;
    for (const Instruction& instruction : function.instructions)
      values.push_back(instruction.opcode == Opcode::parameter ? arguments[instruction.number]
                                                               : write_instruction(function, instruction, values));
    return values[function.root];
  }

  Dims write_instruction(const Function& function, const Instruction& op, const Vector<Dims>& values) {
    if (op.opcode == Opcode::get_tuple_element) {
      const std::int64_t first =
          leaves_before(function.instructions[op.operands[0]].shape, op.attributes.get(Key::index));
      return permute(values[op.operands[0]], range(first, first + leaf_count(op.shape)));
    }
    const bool is_branch = op.opcode == Opcode::conditional;
    Dims operands;
    for (const std::int64_t operand : is_branch ? Dims{op.operands[0]} : op.operands) operands.append(values[operand]);
    if (op.opcode == Opcode::tuple) return operands;
    if (op.opcode == Opcode::call) return write_call(op.callees[0], operands, AttributeWriter(function, op).text());
    const Dims results = fresh(op.shape);
    if (op.opcode == Opcode::constant) {
      const Vector<View> arrays = module_.constants[op.number].leaves();
      for (std::int64_t i = 0; i < arrays.size(); ++i)
        write_dense(line() << '%' << results[i] << " = stablehlo.constant ", arrays[i]) << '\n';
      return results;
    }
    const bool is_if = is_branch && function.instructions[op.operands[0]].shape.element_type() == ElementType::pred;
    start(results, is_if ? "stablehlo.if" : op_name(op.opcode).view(), operands);
    for (std::int64_t i = 0; i < op.callees.size(); ++i) {
      out_ << (i == 0 ? " (" : ", ");
      write_region(op.callees[i], is_branch ? &values[op.operands[i + 1]] : nullptr);
    }
    if (!op.callees.empty()) out_ << ')';
    if (const Text attributes = AttributeWriter(function, op).text(); !attributes.empty())
      out_ << " {" << attributes << '}';
    finish(results, operands, op.metadata);
    return results;
  }

  const Module& module_;
  Vector<bool> is_called_;
  Vector<Text> types_;  // of each value
  Writer out_;
  int depth_ = 2;
};

}  // namespace detail::stablehlo

/// @main takes each array of the parameters, and gives each array of the result, depth first. Layouts are dropped.
inline Result<std::string> to_stablehlo(const Computation& computation) {
  using namespace detail;
  if (computation.empty()) return error("to_stablehlo: the computation is empty");
  const Module& module = computation.module();
  for (const DynShape& parameter : computation.program_shape().parameters)
    if (has_unbounded_sizes(parameter))
      return error(
          "to_stablehlo: parameter {} has a size that is not known yet; give the sizes with "
          "specialize(computation, {shapes...})",
          {parameter});
  const Handle<Recorder> recorder(new Recorder(module.name));
  Module& legal = recorder->module;
  legal.brought.add(kernels::supply_of_rules<>);
  legal.entry = stablehlo::Legalizer(*recorder, module).function(module.entry, {}).function;
  if (!recorder->ok()) return recorder->status().error();
  legal.result_names = module.result_names;
  legal.replica_count = module.replica_count;
  legal.partition_count = module.partition_count;
  return std::string(stablehlo::ModuleWriter(legal).text().view());
}

}  // namespace xshape
