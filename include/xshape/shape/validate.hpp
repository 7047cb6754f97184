// What makes a shape valid, and how large a valid one is.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/core/compiler.hpp"
#include "xshape/core/dims.hpp"
#include "xshape/core/result.hpp"
#include "xshape/shape/limits.hpp"
#include "xshape/shape/message.hpp"

namespace xshape {
namespace detail {

/// Whether an array keeps to the rank limit and its bytes can be counted in 64 bits. Sizes of 0 and `?` count as 1, so
/// that no product of some of the sizes overflows either.
constexpr bool is_within_limits(ElementType type, const Sizes& dims) {
  std::int64_t bytes = (info(type).bits + 7) / 8;
  const Dim* each = dims.data();
  for (std::int64_t i = 0; i < dims.count; ++i) {
    const std::int64_t size = each[i].code >= 0 ? each[i].code : each[i].size();
    if (size > 1 && multiply_overflows(bytes, size, bytes)) return false;
  }
  return dims.count <= max_rank;
}
constexpr bool is_within_limits(const DynShape& array) { return is_within_limits(array.element_type(), array.dims()); }

/// Why `is_within_limits` is false.
constexpr Error beyond_limits(const DynShape& array) {
  if (array.rank() > max_rank) return error("rank {} is above the limit of {}", {array.rank(), max_rank});
  return error("{} is too large: its size in bytes overflows 64 bits", {array});
}

constexpr Error nested_too_deep() { return error("tuples are nested more than {} deep", {max_tuple_depth}); }
constexpr Error too_many_elements() { return error("a tuple has more than {} elements in all", {max_tuple_elements}); }

constexpr Result<void> validate_layout(const DynShape& array, const DynLayout& layout) {
  if (!is_permutation(layout.minor_to_major, array.rank()))
    return error("layout {} is not a permutation of the {} dimensions of {}",
                 {layout.minor_to_major, array.rank(), array});
  if (layout.tiles.size() > max_rank) return error("the layout of {} has more than {} tiles", {array, max_rank});
  for (const Dims& tile : layout.tiles) {
    if (tile.empty() || tile.size() > max_rank)
      return error("a tile of {} has {} sizes, but needs 1 to {}", {array, tile.size(), max_rank});
    for (const std::int64_t size : tile)
      if (size < 1 && size != combine) return error("tile size {} of {} is not positive", {size, array});
    if (tile.back() == combine) return error("a tile of {} ends in *, which has nothing to merge into", {array});
  }
  if (layout.element_bits < 0) return error("element size {} of {} is negative", {layout.element_bits, array});
  if (layout.memory_space < 0) return error("memory space {} of {} is negative", {layout.memory_space, array});
  if (layout.tail_padding < 1) return error("tail padding {} of {} is not positive", {layout.tail_padding, array});
  return {};
}

/// `elements` counts the tuple elements seen so far.
constexpr Result<void> validate_at(const DynShape& shape, std::int64_t depth, std::int64_t& elements) {
  if (shape.is_array()) {
    if (!is_within_limits(shape)) return beyond_limits(shape);
    for (const Dim& size : shape.dims())
      if (size.has_decayed()) return error("a size of {} is a formula that is inexact or too long to hold", {shape});
    if (shape.has_default_layout() || !shape.has_layout()) return {};
    return validate_layout(shape, shape.layout());
  }
  if (!shape.is_tuple() && !shape.is_token() && !shape.is_opaque()) return error("the element type is invalid");
  if (shape.rank() != 0) return error("{} shapes have no dimensions", {shape.element_type()});
  if (!shape.has_default_layout()) return error("{} shapes have no layout", {shape.element_type()});
  if (shape.is_tuple() && depth >= max_tuple_depth) return nested_too_deep();
  elements += shape.elements().size();
  if (elements > max_tuple_elements) return too_many_elements();
  for (const DynShape& element : shape.elements()) XSHAPE_RETURN_IF_ERROR(validate_at(element, depth + 1, elements));
  return {};
}

/// The elements of all the arrays, or their bytes; -1 if that is unknown or overflows.
constexpr std::int64_t total_size(const DynShape& shape, bool in_bytes) {
  Checked total = 0;
  if (shape.is_array()) total = in_bytes ? byte_width(shape.element_type()) : 1;
  if (shape.dims().contains(0)) return 0;
  if (has_unbounded(shape.dims())) return -1;
  for (const Dim& dim : shape.dims()) total *= dim.size();
  for (const DynShape& element : shape.elements()) {
    const std::int64_t part = total_size(element, in_bytes);
    if (part < 0) return -1;
    total += part;
  }
  return total.overflowed ? -1 : total.value;
}

}  // namespace detail

/// The shapes that the readers and the rules give are valid; one made by hand may not be.
constexpr Result<void> validate(const DynShape& shape) {
  std::int64_t elements = 0;
  return detail::validate_at(shape, 0, elements);
}

/// Summed over a tuple. A bounded size counts as its bound. -1 if a `?` leaves it unknown, or if it overflows.
constexpr std::int64_t element_count(const DynShape& shape) { return detail::total_size(shape, false); }

/// Likewise in bytes, with whole bytes for each element and no padding. `stored_byte_size` heeds the layout.
constexpr std::int64_t byte_size(const DynShape& shape) { return detail::total_size(shape, true); }

}  // namespace xshape
