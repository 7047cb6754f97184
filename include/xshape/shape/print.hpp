// Shapes, layouts and signatures written as XLA writes them.
#pragma once

#include <cstdint>
#include <iosfwd>

#include "xshape/core/format.hpp"
#include "xshape/shape/dyn_shape.hpp"
#include "xshape/shape/program_shape.hpp"

namespace xshape {
namespace detail {

constexpr Writer& operator<<(Writer& out, const DynLayout& layout) {
  Writer details;
  if (!layout.tiles.empty()) details << 'T';
  for (const Dims& tile : layout.tiles) {
    for (std::int64_t i = 0; i < tile.size(); ++i) {
      details << (i == 0 ? '(' : ',');
      tile[i] == combine ? details << '*' : details << tile[i];
    }
    details << ')';
  }
  if (layout.tail_padding != 1) details << "L(" << layout.tail_padding << ')';
  if (layout.element_bits != 0) details << "E(" << layout.element_bits << ')';
  if (layout.memory_space != 0) details << "S(" << layout.memory_space << ')';
  write_joined(out << '{', layout.minor_to_major, ",");
  return out << (details.text.empty() ? "" : ":") << details.text << '}';
}

/// What goes before element i of a list. XLA numbers every fifth.
constexpr Writer& write_separator(Writer& out, std::int64_t i) {
  if (i > 0) out << ", ";
  return i > 0 && i % 5 == 0 ? out << "/*index=" << i << "*/" : out;
}

constexpr Writer& write_shape(Writer& out, const DynShape& shape, bool with_layout) {
  if (shape.is_tuple()) {
    out << '(';
    for (std::int64_t i = 0; i < shape.elements().size(); ++i)
      write_shape(write_separator(out, i), shape.elements()[i], with_layout);
    return out << ')';
  }
  out << shape;
  const bool goes_without_saying = shape.rank() == 0 && shape.has_default_layout();
  return with_layout && shape.has_layout() && !goes_without_saying ? out << shape.layout() : out;
}

constexpr Writer& operator<<(Writer& out, const ProgramShape& program) {
  out << '(';
  for (std::int64_t i = 0; i < program.parameters.size(); ++i) {
    if (i > 0) out << ", ";
    i < program.parameter_names.size() ? out << program.parameter_names[i] : out << "(unknown)";
    out << ": " << program.parameters[i];
  }
  return out << ") -> " << program.result;
}

}  // namespace detail

/// f32[2,3]
constexpr Text to_string(const DynShape& shape) {
  detail::Writer out;
  return detail::move(detail::write_shape(out, shape, false).text);
}

/// f32[2,3]{1,0}
constexpr Text to_string_with_layout(const DynShape& shape) {
  detail::Writer out;
  return detail::move(detail::write_shape(out, shape, true).text);
}

/// {1,0:T(2,2)}
constexpr Text to_string(const DynLayout& layout) {
  detail::Writer out;
  return detail::move((out << layout).text);
}

/// (x: f32[2,3]) -> f32[2]
constexpr Text to_string(const ProgramShape& program) {
  detail::Writer out;
  return detail::move((out << program).text);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const DynShape& shape) {
  return out << to_string_with_layout(shape);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const DynLayout& layout) {
  return out << to_string(layout);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const ProgramShape& program) {
  return out << to_string(program);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, ElementType type) {
  return out << detail::info(type).name;
}

}  // namespace xshape
