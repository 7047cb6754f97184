// Comparing shapes while ignoring chosen parts of them, and hashing them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/shape/dyn_shape.hpp"

namespace xshape {

/// With nothing set, `equal` is `==`.
struct Equality {
  bool ignore_layout = false;
  bool ignore_tiles = false;
  bool ignore_element_bits = false;
  bool ignore_memory_space = false;
  bool ignore_tail_padding = false;
  bool minor_to_major_only = false;  // the four above at once
  bool ignore_element_type = false;
  bool ignore_float_precision = false;
  bool ignore_dynamic_marks = false;  // 8 and <=8 are the same, and ? is the same as any size or name
};

namespace detail {

constexpr bool same_but_for_precision(ElementType a, ElementType b) {
  return a == b || (is_floating(a) && is_floating(b));
}

/// A name is the same only as itself and as `?`.
constexpr bool same_but_for_marks(const Dim& a, const Dim& b) {
  if (a.code != -1 && b.code != -1) return a.code == b.code || a.size() == b.size();
  return a == dyn || b == dyn || a == b;
}

constexpr bool equal_layouts(const DynLayout& a, const DynLayout& b, const Equality& options) {
  if (a.minor_to_major != b.minor_to_major) return false;
  if (options.minor_to_major_only) return true;
  return (options.ignore_tiles || a.tiles == b.tiles) &&
         (options.ignore_element_bits || a.element_bits == b.element_bits) &&
         (options.ignore_memory_space || a.memory_space == b.memory_space) &&
         (options.ignore_tail_padding || a.tail_padding == b.tail_padding);
}

constexpr std::uint64_t mix_hash(std::uint64_t state, std::int64_t value) {
  state = (state ^ static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
  return state ^ (state >> 32);
}

constexpr std::uint64_t mix_hash(std::uint64_t state, const DynShape& shape) {
  state = mix_hash(mix_hash(state, static_cast<std::int64_t>(shape.element_type())), shape.elements().size());
  for (const Dim& dim : shape.dims()) {
    state = mix_hash(state, dim.code);
    for (const char letter : dim.name()) state = mix_hash(state, letter);
  }
  for (const DynShape& element : shape.elements()) state = mix_hash(state, element);
  if (shape.has_default_layout()) return mix_hash(state, shape.rank());
  const DynLayout layout = shape.layout();
  for (const std::int64_t dimension : layout.minor_to_major) state = mix_hash(state, dimension);
  for (const Dims& tile : layout.tiles)
    for (const std::int64_t size : tile) state = mix_hash(state, size);
  return mix_hash(mix_hash(mix_hash(state, layout.element_bits), layout.memory_space), layout.tail_padding);
}

}  // namespace detail

constexpr bool equal(const DynShape& a, const DynShape& b, const Equality& options = {}) {
  if (!a.is_array() || !b.is_array()) {
    if (a.element_type() != b.element_type() || a.elements().size() != b.elements().size()) return false;
    for (std::int64_t i = 0; i < a.elements().size(); ++i)
      if (!equal(a.elements()[i], b.elements()[i], options)) return false;
    return true;
  }
  const bool types_agree = options.ignore_float_precision
                               ? detail::same_but_for_precision(a.element_type(), b.element_type())
                               : a.element_type() == b.element_type();
  if (!(types_agree || options.ignore_element_type) || a.rank() != b.rank()) return false;
  for (std::int64_t i = 0; i < a.rank(); ++i)
    if (options.ignore_dynamic_marks ? !detail::same_but_for_marks(a.dims()[i], b.dims()[i])
                                     : a.dims()[i] != b.dims()[i])
      return false;
  if (options.ignore_layout || (a.has_default_layout() && b.has_default_layout())) return true;
  return a.has_layout() == b.has_layout() && detail::equal_layouts(a.layout(), b.layout(), options);
}

/// Equal but for layouts and dynamic marks: whether a value of one shape can stand for a value of the other.
constexpr bool compatible(const DynShape& a, const DynShape& b) {
  return equal(a, b, {.ignore_layout = true, .ignore_dynamic_marks = true});
}

/// a == b implies hash(a) == hash(b).
constexpr std::size_t hash(const DynShape& shape) { return static_cast<std::size_t>(detail::mix_hash(0, shape)); }

}  // namespace xshape

/// <string_view> declares the primary template.
template <>
struct std::hash<xshape::DynShape> {
  constexpr std::size_t operator()(const xshape::DynShape& shape) const { return xshape::hash(shape); }
};
