// Reads a module, and verifies each instruction as it comes. As in XLA, a name is defined before it is used.
//
//   module      = ["HloModule" name {"," attribute}] {table} computation {computation}
//   computation = ["ENTRY"] name ["(" [name ":" shape {"," ...}] ")" "->" shape] "{" instruction {instruction} "}"
//   instruction = ["ROOT"] name "=" [shape] opcode "(" [[shape] name {"," ...}] ")" {"," attribute}
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "xshape/graph/verify.hpp"
#include "xshape/hlo/asynchronous.hpp"
#include "xshape/hlo/read_attributes.hpp"
#include "xshape/shape/equality.hpp"

namespace xshape::detail::hlo {

class ModuleReader {
 public:
  constexpr ModuleReader(Cursor& in, Module& module)
      : in_(in),
        module_(module),
        spare_elements_(16 * max_tuple_elements + static_cast<std::int64_t>(in.text().size())) {}

  constexpr bool read() {
    if (!header() || !debug_tables()) return false;
    do {
      if (!function() || !debug_tables()) return false;
    } while (!in_.at_end());
    const bool has_entry = module_.entry >= 0;
    if (!has_entry) module_.entry = module_.functions.size() - 1;
    if (module_.name.empty()) module_.name = module_.functions[module_.entry].name;
    if (entry_layout_.position != 0 && !agrees(entry_layout_, module_.entry, "entry_computation_layout"))
      return !has_entry && in_.expected("the ENTRY computation that entry_computation_layout describes");
    module_.entry_layout = detail::move(entry_layout_.shape);
    return true;
  }

 private:
  /// What the text says of a function, besides its instructions.
  struct Signature {
    ProgramShape shape{};
    std::size_t position = 0;  // 0 if the text has none
  };

  constexpr bool header() {
    if (!in_.accept_keyword("HloModule")) return true;
    module_.name = in_.name();
    if (module_.name.empty()) return in_.expected("the module's name");
    while (in_.accept(','))
      if (!module_attribute()) return false;
    return true;
  }

  [[gnu::cold]] constexpr bool module_attribute() {
    const std::size_t start = in_.mark();
    std::string_view name;
    if (!read_attribute_name(in_, name)) return false;
    if (name == "replica_count" || name == "num_partitions") {
      std::int64_t& count = name == "replica_count" ? module_.replica_count : module_.partition_count;
      return in_.number(count) && (count >= 1 || in_.fail_at(start, "{} must be 1 or more", {Text(name)}));
    }
    if (name == "entry_computation_layout")
      return in_.expect('{') && signature(entry_layout_, false) && in_.expect('}');
    Suggestion suggestion(name);
    for (const std::string_view known : module_annotations)
      if (name == known) return keep_annotation(in_, name, module_.annotations);
    for (const std::string_view known : module_annotations) suggestion.consider(known);
    suggestion.consider("entry_computation_layout");
    suggestion.consider("replica_count");
    suggestion.consider("num_partitions");
    return in_.fail_at(start, "a module has no attribute {} that xshape knows{}", {excerpt(name), suggestion.advice()});
  }

  /// The numbered rows that `stack_frame_id` points into.
  constexpr bool debug_tables() {
    for (const char* const table : {"FileNames", "FunctionNames", "FileLocations", "StackFrames"}) {
      if (!in_.accept_keyword(table)) continue;
      for (std::int64_t row = 0; in_.integer(row);)
        if (!in_.skip_value()) return false;
    }
    return true;
  }

  [[gnu::cold]] constexpr bool signature(Signature& result, bool with_names) {
    result = {.position = in_.mark()};
    if (!in_.expect('(')) return false;
    if (!in_.accept(')')) {
      do {
        if (with_names && ((in_.name().empty() && !in_.expected("a parameter's name")) || !in_.expect(':')))
          return false;
        if (!in_.shape(result.shape.parameters.push_back({}))) return false;
      } while (in_.accept(','));
      if (!in_.expect(')')) return false;
    }
    return (in_.accept("->") || in_.expected("'->'")) && in_.shape(result.shape.result);
  }

  constexpr bool agrees(const Signature& said, std::int64_t function, const char* what) {
    const ProgramShape& actual = verifier_.signature(function);
    const Text& name = module_.functions[function].name;
    if (said.shape.parameters.size() != actual.parameters.size())
      return in_.fail_at(said.position, "{} lists {} parameters, but {} has {}",
                         {what, said.shape.parameters.size(), name, actual.parameters.size()});
    for (std::int64_t i = 0; i < actual.parameters.size(); ++i)
      if (!compatible(said.shape.parameters[i], actual.parameters[i]))
        return in_.fail_at(said.position, "{} gives parameter {} the shape {}, but in {} it is {}",
                           {what, i, said.shape.parameters[i], name, actual.parameters[i]});
    return compatible(said.shape.result, actual.result) ||
           in_.fail_at(said.position, "{} gives the result the shape {}, but that of {} is {}",
                       {what, said.shape.result, name, actual.result});
  }

  constexpr bool function() {
    const std::size_t start = in_.mark();
    const std::int64_t number = module_.functions.size();
    if (in_.accept_keyword("HloModule")) return in_.fail_at(start, "a second module starts here; a file holds one");
    if (in_.accept_keyword("ENTRY")) {
      if (module_.entry >= 0) return in_.fail_at(start, "a module has only one ENTRY computation");
      module_.entry = number;
    }
    const std::string_view name = in_.name();
    if (name.empty()) return in_.expected("a computation");
    Signature said;
    const bool has_signature = in_.peek() == '(';
    if ((has_signature && !signature(said, true)) || !in_.expect('{')) return false;

    Function& result = module_.functions.push_back({.name = name});
    const std::size_t body = in_.position();
    instructions_ = {};
    while (!in_.accept('}')) {
      // Moving instructions is dear in constant evaluation, so there a long function is taken to fill the text.
      if (std::is_constant_evaluated() && result.instructions.size() == 32)
        result.instructions.reserve(
            static_cast<std::int64_t>(36 * (in_.text().size() - body) / (in_.position() - body)));
      if (!instruction(result)) return false;
    }
    if (result.root < 0) result.root = result.instructions.size() - 1;
    if (in_.accept(',') && !(in_.accept_keyword("execution_thread") ? in_.expect('=') && in_.skip_value()
                                                                    : in_.expected("execution_thread")))
      return false;

    if (!functions_.add(name)) return in_.fail_at(start, "computation {} is defined twice", {excerpt(name)});
    if (auto finished = verifier_.finish(result); !finished) return in_.fail_at(start, finished.error());
    return !has_signature || agrees(said, number, "the signature");
  }

  constexpr bool instruction(Function& function) {
    const std::size_t start = in_.mark();
    const bool is_root = in_.accept_keyword("ROOT");
    if (is_root && function.root >= 0) return in_.fail_at(start, "computation {} has a ROOT already", {function.name});
    const std::string_view name = in_.name();
    if (name.empty()) return in_.expected("an instruction or '}'");
    function.instructions.resize(function.instructions.size() + 1);
    Instruction& result = function.instructions.back();
    result.name = name;
    if (!std::is_constant_evaluated()) {
      const Cursor::Place place = in_.place_of(start);
      result.line = place.line;
      result.column = place.column;
    }

    if (!in_.expect('=')) return false;
    const bool is_plain = in_.accept_plain_shape(result.shape);
    const bool has_declared = is_plain || in_.shape_follows();
    if (has_declared && !is_plain && !in_.shape(result.shape)) return false;
    const std::size_t op_start = in_.mark();
    if (const std::string_view op = in_.name(); !opcode_index.find(op, result.opcode)) {
      if (!scheduled(function, op, has_declared, op_start)) return false;
    } else if (!rest_of(function, result, has_declared, op_start)) {
      return false;
    }
    if (is_root) function.root = function.instructions.size() - 1;
    return verify_last(function, has_declared, op_start) &&
           (instructions_.add(name) || in_.fail_at(start, "{} is defined twice in {}", {excerpt(name), function.name}));
  }

  /// What follows the opcode.
  constexpr bool rest_of(const Function& function, Instruction& result, bool has_declared, std::size_t op_start) {
    if (!in_.expect('(') || !arguments(function, result, has_declared) || !in_.expect(')')) return false;
    const bool compares = result.opcode == Opcode::compare && !result.operands.empty();
    const ElementType type = compares ? function.instructions[result.operands[0]].shape.element_type() : ElementType{};
    return AttributeReader(in_, functions_, result, type).read(op_start) && (!in_.at_end() || in_.expected("'}'"));
  }

  constexpr bool verify_last(Function& function, bool has_declared, std::size_t op_start) {
    Instruction& result = function.instructions.back();
    if (!afford_copies(function, result, op_start)) return false;
    // Sixteen ids take about the memory of one shape.
    if (info(result.opcode).keys[0] == Key::replica_groups &&
        !afford(result.attributes.list(Key::replica_groups).size() / 16, "replica groups", op_start))
      return false;
    Result<DynShape> shape = verifier_.infer(function, result, has_declared, rule_of(result.opcode));
    if (!shape) return in_.fail_at(op_start, shape.error());
    if (!has_declared) result.shape = detail::move(*shape);
    return afford(result.shape, op_start);
  }

  /// The last instruction, whose `name` is no plain opcode.
  [[gnu::cold]] constexpr bool scheduled(Function& function, std::string_view name, bool has_declared,
                                         std::size_t op_start) {
    Opcode op{};
    Phase phase{};
    if (!find_phase(name, op, phase)) return unknown_opcode(name, op_start);
    if (phase == Phase::start && !has_declared) return in_.fail_at(op_start, "{} needs its shape", {Text(name)});
    Instruction result = detail::move(function.instructions.back());
    function.instructions.pop_back();
    result.opcode = phase == Phase::start ? op : Opcode::copy;
    if (name.starts_with("async-")) result.opcode = Opcode::fusion;
    if (!in_.expect('(') || !arguments(function, result, has_declared) || !in_.expect(')') ||
        !AttributeReader(in_, functions_, result).read_phase(op_start, name, phase == Phase::start))
      return false;
    if (phase != Phase::start) result.opcode = Opcode::copy;

    Scheduling scheduling(function, module_, function.instructions.size());
    if (const Result<void> done = scheduling.rewrite(result, op, phase); !done)
      return in_.fail_at(op_start, "{}: {}", {Text(name), done.error().message()});
    for (Instruction& helper : scheduling.helpers) {
      helper.line = result.line;
      helper.column = result.column;
      function.instructions.push_back(detail::move(helper));
      instructions_.skip();
      if (!verify_last(function, true, op_start)) return false;
    }
    function.instructions.push_back(detail::move(result));
    return true;
  }

  /// A short line can name or infer a huge tuple. Counting the elements keeps memory linear in the text.
  constexpr bool afford(const DynShape& shape, std::size_t where) {
    if (!shape.is_tuple()) return true;
    for (const DynShape& element : shape.elements())
      if (!afford(element, where)) return false;
    return afford(shape.elements().size(), "tuple shapes", where);
  }
  constexpr bool afford(std::int64_t elements, const char* what, std::size_t where) {
    return (spare_elements_ -= elements) >= 0 ||
           in_.fail_at(where, "the {} are too large for a module of this length", {what});
  }

  /// The verifier copies the shapes of operands, and of callees, where there are several.
  constexpr bool afford_copies(const Function& function, const Instruction& instruction, std::size_t where) {
    if (instruction.operands.size() > 1)
      for (const std::int64_t operand : instruction.operands)
        if (!afford(function.instructions[operand].shape, where)) return false;
    for (std::int64_t i = 0; instruction.callees.size() > 1 && i < instruction.callees.size(); ++i) {
      const ProgramShape& callee = verifier_.signature(instruction.callees[i]);
      if (!afford(DynShape::tuple(callee.parameters), where) || !afford(callee.result, where)) return false;
    }
    return true;
  }

  constexpr bool unknown_opcode(std::string_view name, std::size_t start) {
    if (name.empty()) return in_.expected("an opcode");
    Suggestion suggestion(name);
    for (const OpInfo& op : op_table) suggestion.consider(op.name);
    return in_.fail_at(start, "{} is not an opcode that xshape supports{}", {excerpt(name), suggestion.advice()});
  }

  /// What stands between the parentheses.
  constexpr bool arguments(const Function& function, Instruction& result, bool has_declared) {
    if (result.opcode == Opcode::parameter) return in_.number(result.number);
    if (result.opcode == Opcode::constant)
      return has_declared ? constant(result) : in_.fail("a constant needs its shape, as in f32[] constant(1)");
    if (in_.peek() == ')') return true;
    do {
      if (!operand(function, result.operands)) return false;
    } while (in_.accept(','));
    return true;
  }

  constexpr bool constant(Instruction& result) {
    ConstantReader reader(in_);
    Literal value;
    if (!reader.read(result.shape, value)) return false;
    if (reader.elided()) return true;
    result.number = module_.constants.size();
    module_.constants.push_back(detail::move(value));
    return true;
  }

  constexpr bool operand(const Function& function, Dims& operands) {
    const std::size_t start = in_.mark();
    const std::string_view name = in_.name();
    if (in_.peek() == (name.empty() ? '(' : '[')) return operand_with_shape(function, operands, start);
    return named_operand(function, operands, name, start);
  }

  constexpr bool operand_with_shape(const Function& function, Dims& operands, std::size_t shape_start) {
    in_.seek(shape_start);
    DynShape written;
    if (!in_.shape(written)) return false;
    const std::size_t start = in_.mark();
    const std::string_view name = in_.name();
    if (!named_operand(function, operands, name, start)) return false;
    const DynShape& actual = function.instructions[operands.back()].shape;
    return compatible(written, actual) ||
           in_.fail_at(start, "operand {} is written as {}, but its shape is {}", {excerpt(name), written, actual});
  }

  constexpr bool named_operand(const Function& function, Dims& operands, std::string_view name, std::size_t start) {
    if (name.empty()) return in_.expected("the name of an operand");
    if (in_.peek_raw() == '(')
      return in_.fail_at(start, "an operand is a name: give this instruction a line of its own");
    const std::int64_t found = instructions_.find(name);
    if (found < 0)
      return in_.fail_at(start, "operand {} is not defined above in {}{}",
                         {excerpt(name), function.name, instructions_.advice_for(name)});
    operands.push_back(found);
    return true;
  }

  Cursor& in_;
  Module& module_;
  Verifier verifier_;
  NameTable functions_;
  NameTable instructions_;  // of the function being read
  Signature entry_layout_;
  std::int64_t spare_elements_;  // of tuples
};

}  // namespace xshape::detail::hlo
