// Where a layout puts each element. Memory is a row of slots, each holding one element or padding; a bounded size
// takes the room of its bound.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/core/dims.hpp"
#include "xshape/shape/validate.hpp"

namespace xshape {
namespace detail {

/// Arithmetic on positions and sizes that are numbers. typed/offset_steps.hpp has another.
struct PlainArithmetic {
  static constexpr std::int64_t sum(std::int64_t a, std::int64_t b) { return a + b; }
  static constexpr std::int64_t product(std::int64_t a, std::int64_t b) { return a * b; }
  static constexpr std::int64_t quotient(std::int64_t a, std::int64_t tile) { return a / tile; }
  static constexpr std::int64_t quotient_up(std::int64_t a, std::int64_t tile) { return divide_up(a, tile); }
  static constexpr std::int64_t remainder(std::int64_t a, std::int64_t tile) { return a % tile; }
};

/// An index into an array of `sizes`, both from major to minor.
struct Slot {
  Dims sizes{};
  Dims index{};

  /// A tile may be longer than the rank; the dimensions that it lacks have size 1.
  constexpr void extend_to(std::int64_t rank) {
    while (sizes.size() < rank) {
      sizes.insert(0, 1);
      index.insert(0, 0);
    }
  }

  /// The dimensions become (untouched, which tile, where in the tile). The product of the sizes must fit in 64 bits.
  constexpr void apply(const Dims& tile, auto&& math) {
    extend_to(tile.size());
    const std::int64_t start = sizes.size() - tile.size();
    Slot inner;
    std::int64_t end = start;
    std::int64_t size = 1;
    std::int64_t position = 0;
    for (std::int64_t i = 0; i < tile.size(); ++i) {
      size = math.product(size, sizes[start + i]);
      position = math.sum(math.product(position, sizes[start + i]), index[start + i]);
      if (tile[i] == combine) continue;
      sizes[end] = math.quotient_up(size, tile[i]);
      index[end++] = math.quotient(position, tile[i]);
      inner.sizes.push_back(tile[i]);
      inner.index.push_back(math.remainder(position, tile[i]));
      size = 1;
      position = 0;
    }
    sizes.resize(end);
    index.resize(end);
    sizes.append(inner.sizes);
    index.append(inner.index);
  }

  constexpr std::int64_t offset(auto&& math) const {
    std::int64_t result = 0;
    for (std::int64_t i = 0; i < sizes.size(); ++i) result = math.sum(math.product(result, sizes[i]), index[i]);
    return result;
  }

  /// Sets the index to the one that `apply(tile)` turns into `tiled`. False if there is none, since that is padding.
  constexpr bool undo(const Dims& tile, const Dims& tiled) {
    const std::int64_t missing = larger(tile.size() - sizes.size(), 0);
    extend_to(tile.size());
    const std::int64_t start = sizes.size() - tile.size();
    std::int64_t inner = tiled.size();
    std::int64_t outer = (start + inner) / 2;
    std::int64_t position = 0;
    for (std::int64_t i = tile.size() - 1; i >= 0; --i) {
      if (tile[i] != combine) {
        if (position != 0) return false;
        position = tiled[--outer] * tile[i];
        position += tiled[--inner];
      }
      index[start + i] = position % sizes[start + i];
      position /= sizes[start + i];
    }
    for (std::int64_t i = 0; i < start; ++i) index[i] = tiled[i];
    for (std::int64_t i = 0; i < missing; ++i) index.erase(0);
    return position == 0;
  }
};

constexpr Dims major_to_minor(const DynLayout& layout) {
  Dims order;
  for (std::int64_t i = layout.minor_to_major.size() - 1; i >= 0; --i) order.push_back(layout.minor_to_major[i]);
  return order;
}

/// The dimension that varies most slowly, if its size is named; or else -1.
constexpr std::int64_t named_major(const DynShape& shape) {
  if (!has_unbounded(shape.dims()) || !validate(shape)) return -1;
  const std::int64_t major = shape.layout().minor_to_major.back();
  return shape.dims()[major].is_named() ? major : -1;
}

/// With `size` in the place of such a name.
constexpr DynShape with_major_size(const DynShape& shape, std::int64_t size) {
  const std::int64_t major = named_major(shape);
  if (major < 0 || !shape.has_layout()) return shape;
  Sizes sizes = shape.dims();
  sizes[major] = size;
  return shape.with_dims(sizes).with_layout(shape.layout());
}

constexpr Result<void> check_stored(const char* function, const DynShape& shape) {
  if (!shape.is_array()) return error("{}: {} is not an array", {function, shape});
  const Result<void> valid = validate(shape);
  if (!valid) return error("{}: {}", {function, valid.error().message()});
  if (!shape.has_layout()) return error("{}: {} has no layout", {function, shape});
  if (has_unbounded(shape.dims())) return error("{}: {} has a size that is not known", {function, shape});
  return {};
}

constexpr Error storage_overflows(const char* function, const DynShape& shape) {
  return error("{}: the storage of {} overflows 64 bits under its layout", {function, shape});
}

/// Follows the element at `index` through the layout: the slot before any tile, and the slot after each.
XSHAPE_COLD constexpr Result<Vector<Slot>> tiling_steps(const char* function, const DynShape& shape,
                                                        const Dims& index) {
  const DynLayout layout = shape.layout();
  const Dims order = major_to_minor(layout);
  Vector<Slot> steps;
  steps.push_back({permute(shape.sizes(), order), permute(index, order)});
  for (const Dims& tile : layout.tiles) {
    Slot& slot = steps.push_back(steps.back());
    slot.apply(tile, PlainArithmetic{});
    Checked count = 1;
    for (const std::int64_t size : slot.sizes) count *= size;
    if (count.overflowed) return storage_overflows(function, shape);
  }
  return steps;
}

}  // namespace detail

/// How many slots an array takes, with the padding of its tiles and of its tail.
constexpr Result<std::int64_t> slot_count(const DynShape& shape) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("slot_count", shape));
  if (element_count(shape) == 0) return 0;
  const auto steps = detail::tiling_steps("slot_count", shape, Dims::filled(shape.rank(), 0));
  if (!steps) return steps.error();
  const std::int64_t multiple = shape.layout().tail_padding;
  const auto count = detail::Checked(detail::divide_up(detail::product(steps->back().sizes), multiple)) * multiple;
  if (count.overflowed) return detail::storage_overflows("slot_count", shape);
  return count.value;
}

/// The bytes of those slots, at the layout's element bits; summed over a tuple.
constexpr Result<std::int64_t> stored_byte_size(const DynShape& shape) {
  detail::Checked bytes = 0;
  if (shape.is_array()) {
    Result<std::int64_t> places = slot_count(shape);
    if (!places) return places;
    const std::int64_t given = shape.layout().element_bits;
    const std::int64_t bits = given != 0 ? given : std::int64_t{8} * byte_width(shape.element_type());
    bytes = detail::Checked(*places) * (bits / 8) + *places / 8 * (bits % 8) +
            detail::divide_up(*places % 8 * (bits % 8), 8);
  }
  for (const DynShape& element : shape.elements()) {
    Result<std::int64_t> part = stored_byte_size(element);
    if (!part) return part;
    bytes += *part;
  }
  if (bytes.overflowed) return detail::storage_overflows("stored_byte_size", shape);
  return bytes.value;
}

/// How many slots apart the neighbours along each dimension are. A tiled array has no strides.
constexpr Result<Dims> element_strides(const DynShape& shape) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("element_strides", shape));
  const DynLayout layout = shape.layout();
  if (!layout.tiles.empty())
    return detail::error("element_strides: {} is tiled, so it has none; use offset_of", {shape});
  const Dims order = detail::major_to_minor(layout);
  return detail::permute(detail::row_major_strides(detail::permute(shape.sizes(), order)),
                         detail::inverse_permutation(order));
}

/// The slot of the element at `index`. The most major size may be named, since no offset depends on it.
constexpr Result<std::int64_t> offset_of(const DynShape& declared, const Dims& index) {
  const std::int64_t major = index.size() == declared.rank() ? detail::named_major(declared) : -1;
  const std::int64_t reached = major < 0 ? 0 : detail::larger(detail::smaller(index[major], INT64_MAX - 1), 0);
  const DynShape shape = detail::with_major_size(declared, reached + 1);
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("offset_of", shape));
  bool is_inside = index.size() == shape.rank();
  for (std::int64_t i = 0; is_inside && i < index.size(); ++i)
    is_inside = index[i] >= 0 && index[i] < shape.dim(i).size();
  if (!is_inside) return detail::error("offset_of: index {} is not in {}", {index, declared});
  const auto steps = detail::tiling_steps("offset_of", shape, index);
  if (!steps) return steps.error();
  return steps->back().offset(detail::PlainArithmetic{});
}

/// index_at(shape, offset_of(shape, index)) == index. A slot of padding is an error.
constexpr Result<Dims> index_at(const DynShape& shape, std::int64_t offset) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("index_at", shape));
  const Result<std::int64_t> places = slot_count(shape);
  if (!places) return detail::storage_overflows("index_at", shape);
  if (offset < 0 || offset >= *places)
    return detail::error("index_at: offset {} is not among the {} places of {}", {offset, *places, shape});

  const DynLayout layout = shape.layout();
  Vector<detail::Slot> steps = *detail::tiling_steps("index_at", shape, Dims::filled(shape.rank(), 0));
  detail::Slot& last = steps.back();
  std::int64_t rest = offset;
  for (std::int64_t i = last.sizes.size() - 1; i >= 0; --i) {
    last.index[i] = rest % last.sizes[i];
    rest /= last.sizes[i];
  }
  bool is_element = rest == 0;
  for (std::int64_t i = layout.tiles.size() - 1; is_element && i >= 0; --i)
    is_element = steps[i].undo(layout.tiles[i], steps[i + 1].index);
  if (!is_element) return detail::error("index_at: offset {} of {} holds padding", {offset, shape});
  return detail::permute(steps[0].index, detail::inverse_permutation(detail::major_to_minor(layout)));
}

}  // namespace xshape
