// Parts of views, and the ways to walk them.
#pragma once

#include "xshape/core/checked.hpp"
#include "xshape/literal/number.hpp"
#include "xshape/reference/call.hpp"

namespace xshape::detail::reference {

/// Every index of an array of these sizes, in row-major order, for a range-based `for`.
class Indices {
 public:
  constexpr explicit Indices(const Dims& sizes)
      : sizes_(sizes), index_(Dims::filled(sizes.size(), 0)), has_more_(!sizes.contains(0)) {}

  struct End {};
  struct Iterator {
    constexpr const Dims& operator*() const { return indices->index_; }
    constexpr void operator++() { indices->has_more_ = advance(indices->index_, indices->sizes_); }
    constexpr bool operator==(End /*end*/) const { return !indices->has_more_; }

    Indices* indices;
  };
  constexpr Iterator begin() { return {this}; }
  constexpr End end() const { return {}; }

 private:
  Dims sizes_;
  Dims index_;
  bool has_more_;
};

/// The indices first, first + step, ... of one dimension.
struct Range {
  Index first = 0;
  Index count = 1;
  Index step = 1;
};

/// A range for each dimension.
using Box = SmallVector<Range>;

/// Where the element that has `index` within the box lies in the whole array.
constexpr Dims index_in(const Box& box, Dims index) {
  for (Index i = 0; i < box.size(); ++i) index[i] = box[i].first + index[i] * box[i].step;
  return index;
}

constexpr Dims sizes_of(const Box& box) {
  Dims sizes;
  for (const Range& range : box) sizes.push_back(range.count);
  return sizes;
}

/// The box must lie inside the view, unless it is empty.
constexpr View part(const View& view, const Box& box) {
  View result{view.type, view.data, sizes_of(box), view.strides};
  if (result.sizes.contains(0)) return result;
  Index offset = 0;
  for (Index i = 0; i < box.size(); ++i) {
    offset += box[i].first * view.strides[i];
    if (box[i].count > 1) result.strides[i] *= box[i].step;
  }
  result.data += offset * byte_width(view.type);
  return result;
}

constexpr Box whole(const Dims& sizes) {
  Box box;
  for (const Index size : sizes) box.push_back({0, size});
  return box;
}

constexpr View part(const View& view, Index dimension, Range range) {
  Box box = whole(view.sizes);
  box[dimension] = range;
  return part(view, box);
}

/// Dimension i is the view's dimensions[i]. Those that are left out stay at index 0.
constexpr View picked(const View& view, const Dims& dimensions) {
  return {view.type, view.data, permute(view.sizes, dimensions), permute(view.strides, dimensions)};
}

/// The view's dimension i becomes dimensions[i]. It repeats along the others, and where its own size is 1.
constexpr View spread(const View& view, const Dims& sizes, const Dims& dimensions = {}) {
  View result{view.type, view.data, sizes, Dims::filled(sizes.size(), 0)};
  for (Index i = 0; i < view.rank(); ++i)
    if (view.sizes[i] != 1) result.strides[dimensions.empty() ? i : dimensions[i]] = view.strides[i];
  return result;
}

/// With `dimension` moved to the end.
constexpr View with_last(const View& view, Index dimension) {
  return picked(view, joined(complement({dimension}, view.rank()), {dimension}));
}

constexpr Dims first_of(Dims list, Index count) {
  list.resize(count);
  return list;
}

/// In bytes.
constexpr Index step_of(const View& view, Index dimension) { return view.strides[dimension] * byte_width(view.type); }

constexpr Number value_at(const View& view, const Dims& index = {}) { return load(view.type, view.at(index)); }

/// Keeps the bits if the types are the same, and converts otherwise.
constexpr void move_element(ElementType from_type, const std::byte* from, ElementType to_type, std::byte* to) {
  if (from_type == to_type) return copy_element(from, to, byte_width(to_type));
  store(to_type, to, load(from_type, from));
}

constexpr void move_elements(const View& from, const View& to) {
  if (from.type == to.type) return copy_elements(from, to);
  const auto move = [&](std::byte* target, const std::byte* source) {
    move_element(from.type, source, to.type, target);
  };
  for_each_element(move, to, from);
}

constexpr void fill(const View& view, const Number& value) {
  std::byte element[16]{};
  store(view.type, element, value);
  copy_elements(spread(View{view.type, element}, view.sizes), view);
}

}  // namespace xshape::detail::reference
