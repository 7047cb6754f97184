// Any op from Python's arguments. The opcode table names its attributes, and the HLO reader understands their values.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <xshape/hlo/read_attributes.hpp>

#include "convert.hpp"

namespace python {

namespace hlo = xs::detail::hlo;

/// HLO's name in snake_case, changed as in C++ where that is a keyword.
inline std::string method_name(xs::Opcode opcode) {
  std::string name(xs::name_of(opcode));
  std::replace(name.begin(), name.end(), '-', '_');
  if (name == "and" || name == "or" || name == "not" || name == "xor") return "bit_" + name;
  return name == "while" ? "while_loop" : name;
}

inline std::string method_doc(const xs::detail::OpInfo& op) {
  std::string doc = "HLO's `" + std::string(op.name) + "`. Keywords: shape";
  for (const xs::detail::Key key : op.keys)
    if (key != xs::detail::Key::none) doc += ", " + std::string(hlo::spelling_of(key).name);
  return doc + ".";
}

/// Keyword arguments as the text that would follow the op in a module: `, dimensions={1,0}, to_apply=f0`.
class Attributes {
 public:
  void add(const std::string& name, const py::handle& value) {
    text_ += ", " + name + "=";
    if (name == "custom_call_target" || name == "backend_config") {
      xs::detail::Writer quoted;
      text_ += hlo::write_string(quoted, value.cast<std::string>()).text.view();
    } else {
      write(value, 0);
    }
  }

  /// Fills in the attributes, and gives the computations that the op calls, in its own order.
  xs::Vector<xs::Computation> read(xs::detail::Instruction& instruction) const {
    const std::string line = text_ + '\n';
    xs::detail::Cursor in(line);
    const std::string op(xs::name_of(instruction.opcode));
    if (!hlo::AttributeReader(in, names_, instruction).read(0)) {
      const std::string message = in.failure("").message();
      refuse(op + message.substr(message.find(": ")));  // without its place in a text that the caller never saw
    }
    if (in.mark() != line.size()) refuse(op + ": cannot read the end of the attributes" + text_.substr(1));
    if (!instruction.annotations.empty())
      refuse(op + ": the builder cannot keep" + std::string(instruction.annotations).substr(1));
    xs::Vector<xs::Computation> called;
    for (const std::int64_t number : instruction.callees) called.push_back(computations_[number]);
    return called;
  }

 private:
  void write(const py::handle& value, int depth) {
    if (py::isinstance<xs::Computation>(value)) {
      const std::string name = "f" + std::to_string(computations_.size());
      names_.add(kept_names_.emplace_back(name));
      computations_.push_back(value.cast<xs::Computation>());
      text_ += name;
    } else if (py::isinstance<py::bool_>(value)) {
      text_ += value.cast<bool>() ? "true" : "false";
    } else if (py::isinstance<py::iterable>(value) && !py::isinstance<py::str>(value) && depth < 2) {
      const char* separator = "";
      text_ += '{';
      for (const py::handle element : value) {
        text_ += std::exchange(separator, ",");
        write(element, depth + 1);
      }
      text_ += '}';
    } else {
      text_ += py::str(value);
    }
  }

  std::string text_;
  std::deque<std::string> kept_names_;  // `names_` only views them
  xs::detail::NameTable names_;
  xs::Vector<xs::Computation> computations_;
};

/// A Python number takes the element type of the operands that are values, as a C++ scalar does. Arrays are constants.
inline xs::DynValue to_value(xs::Builder& builder, const py::handle& operand, xs::ElementType type) {
  if (py::isinstance<xs::DynValue>(operand)) return operand.cast<xs::DynValue>();
  const bool is_float = PyFloat_CheckExact(operand.ptr());
  if ((!is_float && !PyLong_CheckExact(operand.ptr())) || type == xs::ElementType::invalid)
    return builder.constant(to_literal(operand), {});
  if (is_float && !xs::is_floating(type) && !xs::is_complex(type))
    refuse("a float cannot go with " + std::string(xs::name_of(type)) + " elements; convert them first");
  const auto scalar = [&] {
    if (is_float) return xs::detail::scalar_literal(operand.cast<double>(), type);
    if (operand < py::int_(0)) return xs::detail::scalar_literal(operand.cast<std::int64_t>(), type);
    return xs::detail::scalar_literal(operand.cast<std::uint64_t>(), type);
  }();
  return builder.constant(scalar.value(), {});
}

/// Throws the builder's first error.
inline xs::DynValue checked(const xs::DynValue& value) {
  value.shape().value();
  return value;
}

/// The element type of a Python number in this place.
inline xs::ElementType type_for_numbers(xs::Opcode opcode, const py::tuple& operands, std::size_t place) {
  using enum xs::Opcode;
  if (opcode == dynamic_slice || opcode == set_dimension_size || (opcode == dynamic_update_slice && place > 1) ||
      (opcode == conditional && place == 0))
    return xs::ElementType::s32;
  const bool is_fold = opcode == reduce || opcode == reduce_window;
  if (!xs::detail::is_elementwise(opcode) && !is_fold && opcode != pad && opcode != select_and_scatter)
    return xs::ElementType::invalid;
  std::size_t first = opcode == select ? 1 : 0;
  if (is_fold) first = place % std::max<std::size_t>(operands.size() / 2, 1);
  for (std::size_t i = first; i < operands.size(); ++i)
    if (py::isinstance<xs::DynValue>(operands[i])) return operands[i].cast<xs::DynValue>().shape()->element_type();
  return xs::ElementType::invalid;
}

inline xs::DynValue record(xs::Builder builder, xs::Opcode opcode, const py::tuple& operands,
                           const py::dict& keywords) {
  builder.status().value();
  Attributes attributes;
  xs::DynShape shape;
  xs::Dims broadcast_dimensions;
  for (const auto& [key, value] : keywords) {
    const auto name = key.cast<std::string>();
    if (name == "shape") {
      shape = value.cast<xs::DynShape>();
    } else if (name == "broadcast_dimensions" && xs::detail::broadcasts(opcode)) {
      broadcast_dimensions = value.cast<std::vector<std::int64_t>>();
    } else {
      attributes.add(name, value);
    }
  }
  xs::detail::Instruction instruction{opcode};
  const xs::Vector<xs::Computation> called = attributes.read(instruction);
  if (!broadcast_dimensions.empty())
    instruction.attributes.set(xs::detail::Key::broadcast_dimensions, broadcast_dimensions);

  xs::Vector<xs::DynValue> values;
  for (std::size_t i = 0; i < operands.size(); ++i)
    values.push_back(to_value(builder, operands[i], type_for_numbers(opcode, operands, i)));
  return checked(
      builder.emit(opcode, values, instruction.attributes, keywords.contains("shape") ? &shape : nullptr, called));
}

}  // namespace python
