// The elements of an array: how many there are, the index of each, and the share of one device.
#pragma once

#include <cstdint>

#include "xshape/shape/storage.hpp"

namespace xshape {
namespace detail {

/// The product of the sizes; `dyn` if one of them is that, or bounded.
constexpr Dim size_of_all(const Sizes& sizes) {
  Formula product = 1;
  for (const Dim& size : sizes) product = product * size.formula();
  return Dim::of(product);
}

}  // namespace detail

/// `element_count` as a size, so that it may have names: 4*b*t for f32[b,t,4]. A `?` or a bounded size makes it `dyn`.
constexpr Dim element_count_as_size(const DynShape& shape) {
  detail::Formula count = shape.is_array() ? detail::size_of_all(shape.dims()).formula() : 0;
  for (const DynShape& element : shape.elements()) count = count + element_count_as_size(element).formula();
  return Dim::of(count);
}

/// Calls `visit(index)` for each element, with the layout's most minor dimension varying fastest.
template <class Visit>
constexpr Result<void> for_each_index(const DynShape& shape, Visit visit) {
  XSHAPE_RETURN_IF_ERROR(detail::check_stored("for_each_index", shape));
  const Dims order = detail::major_to_minor(shape.layout());
  const Dims sizes = shape.sizes();
  Dims index = Dims::filled(shape.rank(), 0);
  for (std::int64_t left = element_count(shape); left > 0; --left) {
    visit(static_cast<const Dims&>(index));
    for (std::int64_t i = order.size() - 1; i >= 0 && ++index[order[i]] == sizes[order[i]]; --i) index[order[i]] = 0;
  }
  return {};
}

/// Of one shard, where dimension i is cut into parts[i]. Sizes round up, since the last shard is padded.
constexpr Result<DynShape> shard_shape(const DynShape& shape, const Dims& parts) {
  using namespace detail;
  if (!shape.is_array()) return error("shard_shape: {} is not an array", {shape});
  Sizes sizes = shape.dims();
  for (std::int64_t i = 0; i < larger(parts.size(), shape.rank()); ++i) {
    if (parts.size() != shape.rank() || parts[i] < 1)
      return error("shard_shape: {} must be a positive count for each dimension of {}", {parts, shape});
    if (sizes[i].is_unbounded()) {
      sizes[i] = Dim::of(rounded_down(sizes[i].formula() + (parts[i] - 1), parts[i]));
    } else {
      const std::int64_t share = divide_up(sizes[i].size(), parts[i]);
      sizes[i] = sizes[i].is_bounded() ? bounded(share) : Dim(share);
    }
  }
  if (!shape.has_layout()) return shape.with_dims(sizes).without_layout();
  return shape.with_dims(sizes).with_layout(shape.layout());
}

}  // namespace xshape
