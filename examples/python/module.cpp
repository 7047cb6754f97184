// The Python module `xshape`: shapes, a builder with a method for each opcode, and runs on NumPy arrays.
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ops.hpp"

namespace python {
namespace {

using Integers = std::vector<std::int64_t>;

/// A number, a name or a formula, or None for `?`.
using Size = std::optional<std::variant<std::int64_t, std::string>>;

xs::DynShape valid(xs::DynShape shape) {
  xs::validate(shape).value();
  return shape;
}

xs::DynShape make_shape(const py::object& dtype, const std::vector<Size>& dimensions,
                        const std::optional<Integers>& minor_to_major) {
  xs::Sizes sizes;
  for (const auto& size : dimensions)
    sizes.push_back(size ? std::visit([](const auto& given) { return xs::Dim(given); }, *size) : xs::dyn);
  const xs::DynShape shape(element_type_of(py::dtype::from_args(dtype)), sizes);
  return valid(minor_to_major ? shape.with_layout({*minor_to_major}) : shape);
}

template <class Range>
py::tuple to_tuple(const Range& values) {
  py::list list;
  for (const auto& value : values) list.append(value);
  return {list};
}

py::tuple to_strings(const xs::Vector<xs::Text>& texts) {
  return to_tuple(std::vector<std::string>(texts.begin(), texts.end()));
}

py::tuple dimensions_of(const xs::DynShape& shape) {
  std::vector<Size> sizes;
  for (const xs::Dim& dim : shape.dims()) {
    const Size unnamed = dim == xs::dyn ? Size() : Size(dim.size());
    sizes.push_back(dim.is_named() ? Size(std::string(dim.name())) : unnamed);
  }
  return to_tuple(sizes);
}

template <class T>
std::string text_of(const T& value) {
  return xs::to_string(value);
}

void add_shapes(py::module_& module) {
  using Shape = xs::DynShape;
  py::class_<Shape>(module, "Shape")
      .def(py::init([](const std::string& text) { return xs::parse_shape(text).value(); }), py::arg("text"))
      .def(py::init(&make_shape), py::arg("dtype"), py::arg("dimensions"), py::arg("minor_to_major") = py::none())
      .def_static("tuple", [](const std::vector<Shape>& elements) { return valid(Shape::tuple(elements)); })
      .def_property_readonly("dtype", [](const Shape& shape) { return dtype_of(shape.element_type()); })
      .def_property_readonly("dimensions", &dimensions_of,
                             "None for a `?`, a str for a name, and a bound for a bounded size.")
      .def_property_readonly("minor_to_major",
                             [](const Shape& shape) { return to_tuple(shape.layout().minor_to_major); })
      .def_property_readonly("is_tuple", &Shape::is_tuple)
      .def_property_readonly("elements", [](const Shape& shape) { return to_tuple(shape.elements()); })
      .def(
          "__eq__", [](const Shape& a, const Shape& b) { return a == b; }, py::is_operator())
      .def("__hash__", [](const Shape& shape) { return xs::hash(shape); })
      .def("__str__", &text_of<Shape>)
      .def("__repr__",
           [](const Shape& shape) { return "xshape.Shape('" + std::string(xs::to_string_with_layout(shape)) + "')"; });

  using Program = xs::ProgramShape;
  py::class_<Program>(module, "ProgramShape")
      .def_property_readonly("parameters", [](const Program& program) { return to_tuple(program.parameters); })
      .def_property_readonly("result", [](const Program& program) { return program.result; })
      .def_property_readonly("parameter_names",
                             [](const Program& program) { return to_strings(program.parameter_names); })
      .def_property_readonly("result_names", [](const Program& program) { return to_strings(program.result_names); })
      .def("__repr__", &text_of<Program>);
}

/// A signal, such as that of Ctrl-C, ends a loop and raises its own exception.
template <class Run>
py::object run_on(const py::args& arrays, Run run) {
  xs::Vector<xs::Literal> arguments;
  for (const py::handle array : arrays) arguments.push_back(to_literal(array));
  const xs::Result<xs::Literal> result = run(arguments, {.cancelled = [] { return PyErr_CheckSignals() != 0; }});
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return to_python(result.value());
}

void add_running(py::module_& module) {
  using Arguments = xs::Span<const xs::Literal>;
  py::class_<xs::Executable>(module, "Executable")
      .def("__call__", [](const xs::Executable& self, const py::args& arrays) {
        return run_on(arrays,
                      [&](Arguments arguments, const xs::RunOptions& options) { return self.run(arguments, options); });
      });

  py::class_<xs::Computation>(module, "Computation")
      .def_property_readonly("program_shape", &xs::Computation::program_shape)
      .def("to_hlo", [](const xs::Computation& self) { return xs::to_hlo(self).value(); })
      .def("to_stablehlo", [](const xs::Computation& self) { return xs::to_stablehlo(self).value(); })
      .def("specialize",
           [](const xs::Computation& self, const py::kwargs& sizes) {
             std::vector<xs::Axis> axes;
             for (const auto& [name, size] : sizes)
               axes.push_back({xs::Dim(name.cast<std::string>()), size.cast<std::int64_t>()});
             return xs::specialize(self, axes).value();
           })
      .def("compile", [](const xs::Computation& self) { return xs::compile(self).value(); });
  module.def("parse_hlo", [](const std::string& text) { return xs::parse_hlo(text).value(); }, py::arg("text"));
  module.def(
      "parse_stablehlo", [](const std::string& text) { return xs::parse_stablehlo(text).value(); }, py::arg("text"));
}

void add_values(py::module_& module) {
  using Value = xs::DynValue;
  py::class_<Value> values(module, "Value");
  values.def_property_readonly("shape", [](const Value& self) { return self.shape().value(); })
      .def("__repr__",
           [](const Value& self) {
             return "<xshape.Value " + (self.ok() ? text_of(*self.shape()) : "of a failed builder") + ">";
           })
      .def("__neg__",
           [](const Value& self) { return record(self.builder(), xs::Opcode::negate, py::make_tuple(self), {}); });
  values.attr("__array_ufunc__") = py::none();  // so that `array + value` comes here

  for (const auto& [name, code] : {std::pair("add", xs::Opcode::add), std::pair("sub", xs::Opcode::subtract),
                                   std::pair("mul", xs::Opcode::multiply), std::pair("truediv", xs::Opcode::divide)}) {
    values.def(("__" + std::string(name) + "__").c_str(), [opcode = code](const Value& self, const py::object& other) {
      return record(self.builder(), opcode, py::make_tuple(self, other), {});
    });
    values.def(("__r" + std::string(name) + "__").c_str(), [opcode = code](const Value& self, const py::object& other) {
      return record(self.builder(), opcode, py::make_tuple(other, self), {});
    });
  }
}

void add_builder(py::module_& module) {
  using xs::Builder;
  using Root = const std::optional<xs::DynValue>&;
  py::class_<Builder> builder(module, "Builder");
  builder.def(py::init<std::string_view>(), py::arg("name") = "main")
      .def(
          "parameter",
          [](Builder& self, const xs::DynShape& shape, const std::string& name) {
            return checked(self.parameter(shape, name, {}));
          },
          py::arg("shape"), py::arg("name") = "")
      .def("constant",
           [](Builder& self, const py::object& value) { return checked(self.constant(to_literal(value), {})); })
      .def("shape", [](const Builder& self, const xs::DynValue& value) { return self.shape(value).value(); })
      .def("return_shape", [](const Builder& self) { return self.return_shape().value(); })
      .def(
          "program_shape",
          [](const Builder& self, Root root) {
            return (root ? self.program_shape(*root) : self.program_shape()).value();
          },
          py::arg("root") = py::none())
      .def(
          "build", [](const Builder& self, Root root) { return (root ? self.build(*root) : self.build()).value(); },
          py::arg("root") = py::none());

  for (const xs::detail::OpInfo& op : xs::detail::op_table) {
    if (op.opcode == xs::Opcode::parameter || op.opcode == xs::Opcode::constant) continue;
    const auto method = [opcode = op.opcode](const Builder& self, const py::args& operands,
                                             const py::kwargs& keywords) {
      return record(self, opcode, operands, keywords);
    };
    builder.def(method_name(op.opcode).c_str(), method, method_doc(op).c_str());
  }
}

}  // namespace
}  // namespace python

PYBIND11_MODULE(xshape, module) {
  module.doc() = "XLA's shapes, a builder of HLO computations, and an interpreter that runs them on NumPy arrays.";
  pybind11::register_exception<xshape::detail::Exception>(module, "Error", PyExc_ValueError);
  python::add_shapes(module);
  python::add_running(module);
  python::add_values(module);
  python::add_builder(module);
}
