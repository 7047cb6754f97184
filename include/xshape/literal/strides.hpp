// Other views of the same elements: parts, and new orders and sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/literal/view.hpp"

namespace xshape::detail {

// A view that is only being planned for has no memory. Its address then counts bytes from the start of its array.
inline Index address_of(const std::byte* pointer) { return reinterpret_cast<std::intptr_t>(pointer); }
inline std::byte* address_at(Index bytes) { return reinterpret_cast<std::byte*>(static_cast<std::intptr_t>(bytes)); }

/// The indices first, first + step, ... of one dimension.
struct Positions {
  Index first = 0;
  Index count = 1;
  Index step = 1;
};

/// A range for each dimension.
using Box = SmallVector<Positions>;

/// Where the element that has `index` within the box lies in the whole array.
constexpr Dims index_in(const Box& box, Dims index) {
  for (Index i = 0; i < box.size(); ++i) index[i] = box[i].first + index[i] * box[i].step;
  return index;
}

[[gnu::noinline]] constexpr Dims sizes_of(const Box& box) {
  Dims sizes;
  for (const Positions& range : box) sizes.push_back(range.count);
  return sizes;
}

/// In elements, from the view's first element to the box's.
constexpr Index start_of(const View& view, const Box& box) {
  Index offset = 0;
  for (Index i = 0; i < box.size(); ++i) offset += box[i].first * view.strides[i];
  return offset;
}

/// The box must lie inside the view, unless it is empty.
[[gnu::noinline]] constexpr View part(const View& view, const Box& box) {
  View result{view.type, view.data, sizes_of(box), view.strides};
  if (result.sizes.contains(0)) return result;
  for (Index i = 0; i < box.size(); ++i)
    if (box[i].count > 1) result.strides[i] *= box[i].step;
  const Index bytes = start_of(view, box) * byte_width(view.type);
  result.data = __builtin_is_constant_evaluated() ? view.data + bytes : address_at(address_of(view.data) + bytes);
  return result;
}

[[gnu::noinline]] constexpr Box whole(const Dims& sizes) {
  Box box;
  for (const Index size : sizes) box.push_back({0, size});
  return box;
}

[[gnu::noinline]] constexpr View part(const View& view, Index dimension, Positions range) {
  Box box = whole(view.sizes);
  box[dimension] = range;
  return part(view, box);
}

/// Dimension i is the view's dimensions[i]. Those that are left out stay at index 0.
[[gnu::noinline]] constexpr View picked(const View& view, const Dims& dimensions) {
  return {view.type, view.data, permute(view.sizes, dimensions), permute(view.strides, dimensions)};
}

/// The view's dimension i becomes dimensions[i]. It repeats along the others, and where its own size is 1.
[[gnu::noinline]] constexpr View spread(const View& view, const Dims& sizes, const Dims& dimensions = {}) {
  View result{view.type, view.data, sizes, Dims::filled(sizes.size(), 0)};
  for (Index i = 0; i < view.rank(); ++i)
    if (view.sizes[i] != 1) result.strides[dimensions.empty() ? i : dimensions[i]] = view.strides[i];
  return result;
}

/// Whether the elements follow each other in memory.
constexpr bool is_row_major(const View& view) {
  if (view.sizes.contains(0)) return true;
  Index expected = 1;
  for (Index i = view.rank() - 1; i >= 0; expected *= view.sizes[i--])
    if (view.sizes[i] != 1 && view.strides[i] != expected) return false;
  return true;
}

/// Gives the same elements, in the same order, other sizes. False, with no change, if strides cannot say that.
constexpr bool restride(View& view, const Dims& sizes) {
  Dims strides = Dims::filled(sizes.size(), 0);
  Index source = view.rank();
  Index run = 1;  // so many evenly spaced positions, `stride` apart, are still to be shared out
  Index stride = 0;
  for (Index i = sizes.size() - 1; i >= 0; --i) {
    if (sizes[i] == 1) continue;
    while (run % sizes[i] != 0) {
      if (view.sizes[--source] == 1) continue;
      if (run == 1) stride = view.strides[source];
      if (view.strides[source] != stride * run) return false;
      run *= view.sizes[source];
    }
    strides[i] = stride;
    stride *= sizes[i];
    run /= sizes[i];
  }
  view.sizes = sizes;
  view.strides = strides;
  return true;
}

}  // namespace xshape::detail
