// A way to read an array of the plan. Reshapes, transposes, broadcasts, slices and reversals only change the way.
//
// Planning happens once, so its basic functions are `cold`. g++ then compiles whatever calls them for size, and sooner.
#pragma once

#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/literal/strides.hpp"
#include "xshape/shape/subshape.hpp"

namespace xshape::detail::plan {

inline constexpr Index none = -1;

/// A view whose memory is not yet chosen. A dimension of size 1 has stride 0, so that equal views compare equal.
struct Access : View {
  Index array = none;  // a view of no elements has none

  /// In bytes, from the start of the array.
  Index offset() const { return address_of(data); }
  Index bytes() const { return size() * byte_width(type); }

  /// Another view of the same array.
  [[gnu::cold]] Access as(const View& view) const {
    Access result{view, array};
    for (Index i = 0; i < view.rank(); ++i)
      if (view.sizes[i] == 1 || view.size() == 0) result.strides[i] = 0;
    return result;
  }

  friend bool operator==(const Access& a, const Access& b) {
    return a.array == b.array && a.type == b.type && a.data == b.data && a.sizes == b.sizes && a.strides == b.strides;
  }
};

/// What a plan needs of the address of such elements.
constexpr Index alignment_of(ElementType type) { return smaller(byte_width(type), 8); }

/// As a shape is printed, but for any sizes, valid or not.
[[gnu::cold]] inline Text shape_text(ElementType type, const Dims& sizes) {
  Writer out;
  write_joined(out << type << '[', sizes, ",") << ']';
  return detail::move(out.text);
}

/// The arrays of a value, depth first. Tokens carry no data and have no entry.
using Leaves = Vector<Access>;

/// Row-major, in no array yet.
[[gnu::cold]] inline Access dense(ElementType type, const Dims& sizes) {
  return Access{}.as(View::row_major(type, nullptr, sizes));
}

[[gnu::cold]] inline void append_dense_leaves(const DynShape& shape, Leaves& leaves) {
  if (shape.is_array()) leaves.push_back(dense(shape.element_type(), shape.sizes()));
  for (const DynShape& element : shape.elements()) append_dense_leaves(element, leaves);
}

[[gnu::cold]] inline Leaves dense_leaves(const DynShape& shape) {
  Leaves leaves;
  append_dense_leaves(shape, leaves);
  return leaves;
}

[[gnu::cold]] inline Index array_count(const DynShape& shape) {
  Index count = shape.is_array() ? 1 : 0;
  for (const DynShape& element : shape.elements()) count += array_count(element);
  return count;
}

/// Whether every index reads the same element.
inline bool is_uniform(const Access& access) { return access.strides == Dims::filled(access.rank(), 0); }

/// Dimensions of size 1 grow to `sizes`.
[[gnu::cold]] inline Access stretched(Access access, const Dims& sizes) {
  access.sizes = sizes;
  access.strides.resize(sizes.size(), 0);
  return access;
}

}  // namespace xshape::detail::plan
