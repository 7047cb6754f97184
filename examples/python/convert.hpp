// Between NumPy's dtypes and arrays, and xshape's element types and Literals.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#include <xshape/xshape.hpp>

namespace python {

namespace py = pybind11;
namespace xs = xshape;

[[noreturn]] inline void refuse(const std::string& message) { xs::detail::raise(xs::Error(message)); }

inline constexpr std::pair<xs::ElementType, const char*> dtype_names[] = {
    {xs::ElementType::pred, "bool"},
    {xs::ElementType::s8, "int8"},
    {xs::ElementType::s16, "int16"},
    {xs::ElementType::s32, "int32"},
    {xs::ElementType::s64, "int64"},
    {xs::ElementType::u8, "uint8"},
    {xs::ElementType::u16, "uint16"},
    {xs::ElementType::u32, "uint32"},
    {xs::ElementType::u64, "uint64"},
    {xs::ElementType::f16, "float16"},
    {xs::ElementType::f32, "float32"},
    {xs::ElementType::f64, "float64"},
    {xs::ElementType::c64, "complex64"},
    {xs::ElementType::c128, "complex128"},
    // NumPy knows the rest once ml_dtypes has been imported.
    {xs::ElementType::bf16, "bfloat16"},
    {xs::ElementType::f8e5m2, "float8_e5m2"},
    {xs::ElementType::f8e4m3fn, "float8_e4m3fn"},
};

inline py::dtype dtype_of(xs::ElementType type) {
  for (const auto& [known, name] : dtype_names) {
    if (known != type) continue;
    if (!py::hasattr(py::module_::import("numpy"),
                     (std::string(name) + (type == xs::ElementType::pred ? "_" : "")).c_str()))
      py::module_::import("ml_dtypes");
    return py::dtype(name);
  }
  refuse("NumPy has no dtype for " + std::string(xs::name_of(type)));
}

inline xs::ElementType element_type_of(const py::dtype& dtype) {
  const auto given = dtype.attr("name").cast<std::string>();
  for (const auto& [type, name] : dtype_names)
    if (given == name) return type;
  refuse("xshape has no element type for the dtype " + given);
}

/// A tuple gives a tuple. Anything else is what numpy.asarray makes of it, in any order and byte order.
inline xs::Literal to_literal(const py::handle& value) {
  if (py::isinstance<py::tuple>(value)) {
    xs::Vector<xs::Literal> elements;
    for (const py::handle element : value) elements.push_back(to_literal(element));
    return xs::Literal::tuple(std::move(elements));
  }
  const py::object as_array = py::module_::import("numpy").attr("asarray");
  const py::array given = as_array(value);
  const xs::ElementType type = element_type_of(given.dtype());
  const py::array dense = as_array(given, dtype_of(type), "C");
  xs::Literal result(xs::DynShape(type, xs::Span<const py::ssize_t>(dense.shape(), dense.ndim())));
  std::copy_n(static_cast<const std::byte*>(dense.data()), dense.nbytes(), result.bytes().data());
  return result;
}

/// A token gives None.
inline py::object to_python(const xs::Literal& value) {
  if (value.shape().is_tuple()) {
    py::list elements;
    for (const xs::Literal& element : value.elements()) elements.append(to_python(element));
    return py::tuple(elements);
  }
  if (!value.shape().is_array()) return py::none();
  const xs::Dims sizes = value.shape().sizes();
  py::array array(dtype_of(value.shape().element_type()), std::vector<py::ssize_t>(sizes.begin(), sizes.end()));
  std::copy(value.bytes().begin(), value.bytes().end(), static_cast<std::byte*>(array.mutable_data()));
  return array;
}

}  // namespace python
