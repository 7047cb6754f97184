// Views to and from std::mdspan, without copies. Empty where the standard library has no mdspan.
#pragma once

#include <version>

#include "xshape/everyday/images.hpp"
#include "xshape/tensor.hpp"

#ifdef __cpp_lib_mdspan

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mdspan>

namespace xshape {
namespace detail {

template <Dim... sizes>
auto mdspan_extents(const Dims& actual) {
  std::array<std::int64_t, sizeof...(sizes)> all{};
  std::copy(actual.begin(), actual.end(), all.begin());
  return std::extents<std::int64_t,
                      (sizes.is_static() ? static_cast<std::size_t>(sizes.size()) : std::dynamic_extent)...>(all);
}

/// What std::layout_stride requires: in some order, each stride is at least the one before it times that size.
inline bool strides_are_nested(const Dims& sizes, const Dims& strides) {
  Dims order = range(0, sizes.size());
  std::sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) { return strides[a] < strides[b]; });
  std::int64_t least = 1;
  for (const std::int64_t i : order) {
    if (sizes[i] == 1) continue;
    if (strides[i] < least) return false;
    least = strides[i] * sizes[i];
  }
  return true;
}

}  // namespace detail

/// Static extents stay static, and the others become `dyn`.
template <class T, class Index, std::size_t... extents, class Policy, class Accessor>
struct ArrayTraits<std::mdspan<T, std::extents<Index, extents...>, Policy, Accessor>> {
  using shape_type = Shape<native_t<element_type_of<T>>, (extents == std::dynamic_extent ? dyn : Dim(extents))...>;

  static constexpr std::int64_t size(const auto& span, std::int64_t i) {
    return static_cast<std::int64_t>(span.extent(static_cast<std::size_t>(i)));
  }
};

/// With that shape.
template <class T, class Index, std::size_t... extents, class Policy>
  requires(std::mdspan<T, std::extents<Index, extents...>, Policy>::is_always_strided())
auto view(const std::mdspan<T, std::extents<Index, extents...>, Policy>& span) {
  Dims sizes;
  Dims strides;
  if constexpr (sizeof...(extents) > 0) {
    for (std::size_t i = 0; i < sizeof...(extents); ++i) {
      sizes.push_back(static_cast<std::int64_t>(span.extent(i)));
      strides.push_back(static_cast<std::int64_t>(span.stride(i)));
    }
  }
  // A layout of the user's own may put the first element anywhere.
  T* const first = span.data_handle() + (span.empty() ? 0 : span.mapping()(static_cast<Index>(extents & 0U)...));
  return TensorView<T, (extents == std::dynamic_extent ? dyn : Dim(extents))...>(detail::Blank{}, first, sizes,
                                                                                 strides);
}

/// With std::layout_right. `dyn` and bounded sizes become dynamic extents.
template <class T, Dim... sizes>
auto to_mdspan(Tensor<T, sizes...>& tensor) {
  return std::mdspan(tensor.view().data(), detail::mdspan_extents<sizes...>(tensor.dims()));
}
template <class T, Dim... sizes>
auto to_mdspan(const Tensor<T, sizes...>& tensor) {
  return std::mdspan(tensor.view().data(), detail::mdspan_extents<sizes...>(tensor.dims()));
}
/// The mdspan would outlive the elements.
template <class T, Dim... sizes>
void to_mdspan(const Tensor<T, sizes...>&&) = delete;

/// With std::layout_stride. Throws if the view runs backwards, repeats elements or interleaves its dimensions, which
/// that layout cannot say.
template <class T, Dim... sizes>
auto to_mdspan(const TensorView<T, sizes...>& elements) {
  if (!elements.empty() && !detail::strides_are_nested(elements.dims(), elements.strides())) {
    detail::raise(
        detail::error("to_mdspan: {} has the strides {}, which std::layout_stride forbids; copy it to a Tensor",
                      {elements.shape(), elements.strides()}));
  }
  // A stride that is never taken may be anything here, but must keep to the rule there.
  std::array<std::int64_t, sizeof...(sizes)> strides{};
  const Dims nested = detail::row_major_strides(detail::rules::at_least_one(elements.dims()));
  std::int64_t i = 0;
  for (std::int64_t& stride : strides) {
    const std::int64_t own = elements.dim(i) == 1 ? 1 : elements.stride(i);
    stride = elements.empty() ? nested[i] : own;
    ++i;
  }
  const auto extents = detail::mdspan_extents<sizes...>(elements.dims());
  return std::mdspan(elements.data(), std::layout_stride::mapping(extents, strides));
}

}  // namespace xshape

#endif
