// A way to read an array of the plan. Reshapes, transposes, broadcasts, slices and reversals only change the way.
//
// Planning happens once, so its basic functions are `cold`. g++ then compiles whatever calls them for size, and sooner.
#pragma once

#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/infer/attributes.hpp"
#include "xshape/shape/subshape.hpp"

namespace xshape::detail::plan {

using Index = std::int64_t;
inline constexpr Index none = -1;

/// A view whose memory is not yet chosen. A dimension of size 1 has stride 0, so that equal views compare equal.
struct Access {
  ElementType type = ElementType::invalid;
  Index array = none;  // a view of no elements has none
  Index offset = 0;    // in bytes
  Dims sizes{};
  Dims strides{};  // in elements

  Index rank() const { return sizes.size(); }
  Index count() const { return product(sizes); }
  Index bytes() const { return count() * byte_width(type); }

  friend bool operator==(const Access&, const Access&) = default;
};

/// As a shape is printed, but for any sizes, valid or not.
[[gnu::cold]] inline Text shape_text(ElementType type, const Dims& sizes) {
  Writer out;
  write_joined(out << type << '[', sizes, ",") << ']';
  return detail::move(out.text);
}

/// The arrays of a value, depth first. Tokens carry no data and have no entry.
using Leaves = Vector<Access>;

inline Access normalized(Access access) {
  const bool empty = access.count() == 0;
  for (Index i = 0; i < access.rank(); ++i)
    if (empty || access.sizes[i] == 1) access.strides[i] = 0;
  return access;
}

/// Row-major, in no array yet.
[[gnu::cold]] inline Access dense(ElementType type, const Dims& sizes) {
  return normalized({type, none, 0, sizes, row_major_strides(sizes)});
}

inline void append_dense_leaves(const DynShape& shape, Leaves& leaves) {
  if (shape.is_array()) leaves.push_back(dense(shape.element_type(), shape.sizes()));
  for (const DynShape& element : shape.elements()) append_dense_leaves(element, leaves);
}

[[gnu::cold]] inline Leaves dense_leaves(const DynShape& shape) {
  Leaves leaves;
  append_dense_leaves(shape, leaves);
  return leaves;
}

inline Index array_count(const DynShape& shape) {
  Index count = shape.is_array() ? 1 : 0;
  for (const DynShape& element : shape.elements()) count += array_count(element);
  return count;
}

/// Whether these strides visit consecutive elements. For sizes that are not 0.
inline bool is_row_major(const Dims& sizes, const Dims& strides) {
  Index expected = 1;
  for (Index i = sizes.size() - 1; i >= 0; --i) {
    if (sizes[i] != 1 && strides[i] != expected) return false;
    expected *= sizes[i];
  }
  return true;
}

inline bool is_dense(const Access& access) { return access.count() == 0 || is_row_major(access.sizes, access.strides); }

/// Whether every index reads the same element.
inline bool is_uniform(const Access& access) { return access.strides == Dims::filled(access.rank(), 0); }

/// Dimension i becomes dimension dimensions[i] of `sizes`.
inline Access broadcast(Access access, const Dims& sizes, const Dims& dimensions) {
  Dims strides = Dims::filled(sizes.size(), 0);
  for (Index i = 0; i < dimensions.size(); ++i) strides[dimensions[i]] = access.strides[i];
  access.sizes = sizes;
  access.strides = strides;
  return access;
}

/// Dimensions of size 1 grow to `sizes`.
[[gnu::cold]] inline Access stretched(Access access, const Dims& sizes) {
  access.sizes = sizes;
  access.strides.resize(sizes.size(), 0);
  return access;
}

[[gnu::cold]] inline Access transposed(Access access, const Dims& permutation) {
  access.sizes = permute(access.sizes, permutation);
  access.strides = permute(access.strides, permutation);
  return access;
}

inline Access reversed(Access access, const Dims& dimensions) {
  for (const Index i : dimensions) {
    access.offset += (access.sizes[i] - 1) * access.strides[i] * byte_width(access.type);
    access.strides[i] = -access.strides[i];
  }
  return access;
}

/// Keeps `size` positions of a dimension, `step` apart from `start`.
inline void narrow(Access& access, Index dimension, Index start, Index size, Index step = 1) {
  access.offset += start * access.strides[dimension] * byte_width(access.type);
  access.sizes[dimension] = size;
  access.strides[dimension] *= size == 1 ? 0 : step;
}

/// Gives the same elements, in the same order, other sizes. False, with no change, if strides cannot say that.
inline bool restride(Access& access, const Dims& sizes) {
  Dims strides = Dims::filled(sizes.size(), 0);
  Index source = access.rank();
  Index run = 1;  // so many evenly spaced positions, `stride` apart, are still to be shared out
  Index stride = 0;
  for (Index i = sizes.size() - 1; i >= 0; --i) {
    if (sizes[i] == 1) continue;
    while (run % sizes[i] != 0) {
      if (access.sizes[--source] == 1) continue;
      if (run == 1) stride = access.strides[source];
      if (access.strides[source] != stride * run) return false;
      run *= access.sizes[source];
    }
    strides[i] = stride;
    stride *= sizes[i];
    run /= sizes[i];
  }
  access.sizes = sizes;
  access.strides = strides;
  return true;
}

}  // namespace xshape::detail::plan
