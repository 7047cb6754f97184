// An array of any element type in somebody else's memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/literal/bytes.hpp"
#include "xshape/shape/dyn_shape.hpp"

namespace xshape {

/// Element `index` starts at byte `byte_width(type) * sum(index[i] * strides[i])` from `data`. Strides may be zero or
/// negative. A view of an input is never written through, though its pointer is not const.
struct LiteralView {
  ElementType type = ElementType::invalid;
  std::byte* data = nullptr;
  Dims sizes{};
  Dims strides{};

  static constexpr LiteralView row_major(ElementType type, std::byte* data, const Dims& sizes) {
    return {type, data, sizes, detail::row_major_strides(sizes)};
  }

  constexpr std::int64_t rank() const { return sizes.size(); }
  constexpr std::int64_t size() const { return detail::product(sizes); }
  constexpr DynShape shape() const { return {type, sizes}; }

  constexpr std::byte* at(const Dims& index) const {
    std::int64_t offset = 0;
    for (std::int64_t i = 0; i < index.size(); ++i) offset += index[i] * strides[i];
    return data + offset * byte_width(type);
  }
};

namespace detail {

using View = LiteralView;

/// Calls `visit(first, second, ...)` with the addresses of the elements that the views have at each index, in row-major
/// order. The sizes are those of `first`.
template <class Visit, class... Views>
constexpr void for_each_element(Visit visit, const View& first, const Views&... others) {
  if (first.size() == 0) return;
  std::int64_t last = first.rank() - 1;
  while (last > 0 && first.sizes[last] == 1) --last;
  const std::int64_t length = last < 0 ? 1 : first.sizes[last];

  struct Row {
    std::byte* start;
    std::int64_t step;
  };
  const auto visit_rows = [&](auto... rows) {
    for (std::int64_t i = 0; i < length; ++i) visit(rows.start + i * rows.step...);
  };
  Dims index = Dims::filled(last < 0 ? 0 : last, 0);
  const auto row_of = [&](const View& view) {
    return Row{view.at(index), last < 0 ? 0 : view.strides[last] * byte_width(view.type)};
  };
  Dims outer_sizes = first.sizes;
  outer_sizes.resize(index.size());
  do {
    visit_rows(row_of(first), row_of(others)...);
  } while (advance(index, outer_sizes));
}

/// For views of the same sizes and element width, which do not overlap.
constexpr void copy_elements(const View& from, const View& to) {
  if (to.size() == 0) return;
  // Trailing dimensions that are dense in both views move as one run of bytes.
  std::int64_t outer = to.rank();
  std::int64_t run = 1;
  for (; outer > 0; --outer) {
    if (to.sizes[outer - 1] != 1 && (from.strides[outer - 1] != run || to.strides[outer - 1] != run)) break;
    run *= to.sizes[outer - 1];
  }
  const int width = byte_width(to.type);
  if (outer == 0) return copy_bytes(from.data, to.data, run * width);

  View starts = to;
  starts.sizes.resize(outer);
  const auto move_run = [=](std::byte* target, const std::byte* source) {
    run == 1 ? copy_element(source, target, width) : copy_bytes(source, target, run * width);
  };
  for_each_element(move_run, starts, from);
}

}  // namespace detail

}  // namespace xshape
