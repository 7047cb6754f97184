// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"

// ============================================= xshape/extras/mdspan.hpp ==============================================
// Views to and from std::mdspan, without copies. Empty where the standard library has no mdspan.

#include <version>

#ifdef __cpp_lib_mdspan

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mdspan>
#include <tuple>
#include <type_traits>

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

/// A layout for std::mdspan whose offsets are those of a Mapping of S.
template <static_array_shape S>
struct MdspanLayout {
  template <class Extents>
  class mapping {
   public:
    using extents_type = Extents;
    using index_type = typename Extents::index_type;
    using size_type = typename Extents::size_type;
    using rank_type = typename Extents::rank_type;
    using layout_type = MdspanLayout;

    constexpr mapping() : mapping(Mapping<S, index_type>()) {}
    constexpr mapping(const Mapping<S, index_type>& at) : at_(at), extents_(sizes_of(at)) {}

    constexpr const Extents& extents() const { return extents_; }
    constexpr index_type operator()(auto... index) const { return at_(static_cast<index_type>(index)...); }

    /// With the padding.
    constexpr index_type required_span_size() const { return at_.slot_count(); }

    static constexpr bool is_always_unique() { return true; }
    static constexpr bool is_always_strided() { return std::bool_constant<!is_tiled()>(); }
    static constexpr bool is_always_exhaustive() { return false; }
    static constexpr bool is_unique() { return true; }
    static constexpr bool is_strided() { return is_always_strided(); }
    constexpr bool is_exhaustive() const {
      index_type count = 1;
      for (const index_type size : sizes_of(at_)) count *= size;
      return count == at_.slot_count();
    }

    /// If it is strided.
    constexpr index_type stride(rank_type r) const {
      std::array<index_type, Extents::rank()> step{};
      step[r] = 1;
      return std::apply(at_, step);
    }

    friend constexpr bool operator==(const mapping& lhs, const mapping& rhs) { return lhs.extents_ == rhs.extents_; }

   private:
    static constexpr bool is_tiled() { return !S::layout().tiles.empty(); }

    static constexpr auto sizes_of(const Mapping<S, index_type>& at) {
      std::array<index_type, Extents::rank()> sizes{};
      std::int64_t i = 0;
      for (index_type& size : sizes) size = at.dim(i++);
      return sizes;
    }

    Mapping<S, index_type> at_;
    Extents extents_;
  };
};

/// A buffer of `at.slot_count()` elements, under that mapping.
template <class T, class S, class Index>
auto to_mdspan(T* buffer, const Mapping<S, Index>& at) {
  return []<class Element, Dim... sizes>(Shape<Element, sizes...>, T* first, const Mapping<S, Index>& offsets) {
    using Extents =
        std::extents<Index, (sizes.is_static() ? static_cast<std::size_t>(sizes.size()) : std::dynamic_extent)...>;
    return std::mdspan<T, Extents, MdspanLayout<S>>(first,
                                                    typename MdspanLayout<S>::template mapping<Extents>(offsets));
  }(detail::default_layout_t<S>{}, buffer, at);
}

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
