// argmax and argmin along one axis of a small static tensor. Their steps would make six passes.
#pragma once

#include "xshape/everyday/folds.hpp"
#include "xshape/tensor/inlined/facts.hpp"

namespace xshape::detail::inlined {

template <class Rule>
inline constexpr bool searches_one_axis = false;
template <bool is_max, bool keeps, Index axis>
inline constexpr bool searches_one_axis<rules::ArgExtremum<is_max, keeps, axis>> = true;

template <class C, class Rule = typename C::Rule>
struct SearchBody;

template <class C, bool is_max, bool keeps, Index given_axis>
struct SearchBody<C, rules::ArgExtremum<is_max, keeps, given_axis>> : Facts<C> {
  using F = Facts<C>;
  using Searched = typename F::template Form<0>;
  static constexpr Index axis = given_axis < 0 ? given_axis + Searched::rank() : given_axis;
  static constexpr Index length = Searched::dim(axis).size();
  static constexpr Index width = row_major_strides(DynShape(Searched{}).sizes())[axis];

  static constexpr bool suits() { return loops::is_plain<Searched> && F::counts[0] <= most_plain_elements; }

  /// The first NaN, or else the first extreme. The innermost loop has no branch, and goes across the lines.
  template <class T>
  static constexpr void run(s32* __restrict out, const T* x) {
    for (Index first = 0; first < F::count; first += width, out += width, x += length * width) {
      T best[width];
      for (Index j = 0; j < width; ++j) {
        best[j] = x[j];
        out[j] = 0;
      }
      for (s32 k = 1; k < length; ++k) {
        for (Index j = 0; j < width; ++j) {
          const T next = x[k * width + j], so_far = best[j];
          const bool wins = !(is_max ? next <= so_far : next >= so_far) & (so_far == so_far);
          best[j] = wins ? next : so_far;
          out[j] ^= (out[j] ^ k) & -s32{wins};
        }
      }
    }
  }
};

}  // namespace xshape::detail::inlined
