// A loop over arrays whose sizes and strides are all constants. It is a template argument, so calls that loop alike
// share their code.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/literal/strides.hpp"
#include "xshape/simd/native.hpp"
#include "xshape/simd/partial.hpp"

namespace xshape::detail::inlined {

/// Past these, a kernel with wider vectors makes up for its dispatch: for an op of one instruction, and for any other.
inline constexpr Index most_plain_elements = 1024;
inline constexpr Index most_elements = 256;

/// What the compiler's views point into, so that the evaluator's own arithmetic gives their offsets. No code uses it.
inline constexpr Index longest_operand = 1 << 16;
inline std::byte ruler[longest_operand];

constexpr View on_ruler(const Dims& sizes) { return View::row_major(ElementType::u8, ruler, sizes); }

/// How a loop moves through one array.
struct Walk {
  Index first = 0;
  Index step = 1;  // from one column to the next
  // The dimensions that rows are counted in, from the innermost. A size of 0 ends them.
  Index sizes[Dims::inline_capacity + 1]{};
  Index strides[Dims::inline_capacity + 1]{};
};

template <std::size_t arrays>
struct Loop {
  Index rows = 1;
  Index columns = 1;
  Walk walks[arrays]{};

  constexpr Index count() const { return rows * columns; }
  constexpr bool is_in_order(std::size_t i) const { return rows == 1 && walks[i].first == 0 && walks[i].step == 1; }
};

/// For views on the ruler that have the same sizes. A row is as long as all of them allow.
template <std::size_t arrays>
constexpr Loop<arrays> loop_over(const View (&views)[arrays]) {
  const Dims& sizes = views[0].sizes;
  Loop<arrays> loop;
  Index outer = sizes.size();
  for (; outer > 0; loop.columns *= sizes[--outer]) {
    if (sizes[outer - 1] == 1) continue;
    bool goes_on = true;
    for (std::size_t i = 0; i < arrays; ++i) {
      if (loop.columns == 1) loop.walks[i].step = views[i].strides[outer - 1];
      goes_on = goes_on && views[i].strides[outer - 1] == loop.walks[i].step * loop.columns;
    }
    if (!goes_on) break;
  }
  loop.rows = product(sizes) / loop.columns;
  for (std::size_t i = 0; i < arrays; ++i) {
    Walk& walk = loop.walks[i];
    walk.first = views[i].data - ruler;
    for (Index d = outer - 1, last = -1; d >= 0; --d) {
      if (sizes[d] == 1) continue;
      if (last >= 0 && views[i].strides[d] == walk.strides[last] * walk.sizes[last]) {
        walk.sizes[last] *= sizes[d];
      } else {
        walk.sizes[++last] = sizes[d];
        walk.strides[last] = views[i].strides[d];
      }
    }
  }
  return loop;
}

/// Where a row starts in array i.
template <auto loop, std::size_t i, int d = 0>
[[gnu::always_inline]] constexpr Index start_of_row([[maybe_unused]] Index row) {
  constexpr Index size = loop.walks[i].sizes[d];
  constexpr Index stride = loop.walks[i].strides[d];
  if constexpr (size == 0) {
    return loop.walks[i].first;
  } else if constexpr (loop.walks[i].sizes[d + 1] == 0) {
    return loop.walks[i].first + row * stride;
  } else {
    return row % size * stride + start_of_row<loop, i, d + 1>(row / size);
  }
}

/// Where an element is in array i, by its position in the loop.
template <auto loop, std::size_t i>
[[gnu::always_inline]] constexpr Index place_of(Index position) {
  return start_of_row<loop, i>(position / loop.columns) + position % loop.columns * loop.walks[i].step;
}

template <class T>
inline constexpr bool has_lanes = std::is_same_v<T, float> || std::is_same_v<T, double>;

/// Calls `visit(part, position)` for each simd::Partial of a row of `count` elements.
template <class T, Index count>
[[gnu::always_inline]] constexpr void for_each_part(const auto& visit) {
  if constexpr (has_lanes<T>)
    if (!__builtin_is_constant_evaluated()) return simd::in_halves<simd::NativeVec<T, count>::lanes, count>(visit);
  for (Index at = 0; at < count; ++at) visit(simd::Partial<1>{}, at);
}

/// The elements of each array lie a step apart.
template <Index count, Index to_step = 1, Index from_step = 1, class T>
[[gnu::always_inline]] constexpr void copy_row(T* to, const T* from) {
  for_each_part<T, count>([=]<class P>(P, Index at) __attribute__((always_inline)) {
    P::template store<to_step>(to + at * to_step, P::template load<from_step>(from + at * from_step));
  });
}

/// The loop's first array is `to`. The two do not overlap.
template <Loop<2> loop, class T>
constexpr void copy_over(T* __restrict to, const T* from) {
  constexpr Index rows = loop.rows;
#pragma GCC unroll 8
  for (Index row = 0; row < rows; ++row)
    copy_row<loop.columns, loop.walks[0].step, loop.walks[1].step>(to + start_of_row<loop, 0>(row),
                                                                   from + start_of_row<loop, 1>(row));
}

/// The loop that copies a view's elements into row-major order.
constexpr Loop<2> packing(const View& view) { return loop_over({on_ruler(view.sizes), view}); }

/// What a loop copies, in an array of `count` elements. If that would change nothing, it is the source itself.
template <class T, Loop<2> loop, Index count = loop.count()>
class Packed {
 public:
  static constexpr bool is_needless = count == loop.count() && loop.is_in_order(1);

  /// Elements that the loop leaves out are `fill`.
  [[gnu::always_inline]] constexpr explicit Packed(const T* source, [[maybe_unused]] T fill = {}) : source_(source) {
    if constexpr (count != loop.count()) copy_row<count, 1, 0>(+copy_, &fill);
    if constexpr (!is_needless) copy_over<loop>(+copy_, source);
  }

  constexpr const T* data() const { return is_needless ? source_ : copy_; }

 private:
  alignas(16) T copy_[is_needless ? 1 : count];
  const T* source_;
};

}  // namespace xshape::detail::inlined
