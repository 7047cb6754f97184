// Between a small view, whose strides are run-time values, and elements in row-major order. Where the view was made
// in sight of the compiler, no test of a stride is left.
#pragma once

#include "xshape/tensor/inlined/loop.hpp"
#include "xshape/tensor/view.hpp"

namespace xshape::detail::inlined {

template <class Form>
inline constexpr bool is_small = false;
template <class T, Dim... sizes>
inline constexpr bool is_small<Shape<T, sizes...>> =
    ((sizes.is_static() && sizes.size() > 0) && ...) && (Index{1} * ... * sizes.size()) <= most_plain_elements;

/// Copies from the view to `dense`; or, if those are const, from them to the view. The two do not overlap.
template <class Element, Dim... sizes, class Dense>
constexpr void exchange(const TensorView<Element, sizes...>& view, Dense* dense) {
  constexpr Index rank = sizeof...(sizes);
  constexpr Index all[] = {1, sizes.size()...};
  constexpr Index columns = all[rank];
  constexpr Index rows = (Index{1} * ... * sizes.size()) / columns;
  const Index step = columns == 1 ? 1 : view.stride(rank - 1);
#pragma GCC unroll 4
  for (Index row = 0; row < rows; ++row, dense += columns) {
    Element* first = view.data();
    Index rest = row;
#pragma GCC unroll 8
    for (Index d = rank - 1; d > 0; rest /= all[d--]) first += (d == 1 ? rest : rest % all[d]) * view.stride(d - 1);
    if constexpr (std::is_const_v<Dense>) {
      if (step == 1) copy_row<columns>(first, dense);
      for (Index at = 0; step != 1 && at < columns; ++at) first[at * step] = dense[at];
    } else {
      if (step == 1) copy_row<columns>(dense, first);
      for (Index at = 0; step != 1 && at < columns; ++at) dense[at] = first[at * step];
    }
  }
}

/// A view's elements in row-major order: where they are, if they lie so.
template <class T, Dim... sizes>
class InOrder {
 public:
  template <class Element>
  [[gnu::always_inline]] constexpr explicit InOrder(const TensorView<Element, sizes...>& view) : data_(view.data()) {
    bool is_dense = !__builtin_is_constant_evaluated();
    [[maybe_unused]] Index d = 0;
    [[maybe_unused]] Index inner = count;
    ((inner /= sizes.size(), is_dense &= sizes.size() == 1 || view.stride(d) == inner, ++d), ...);
    if (is_dense) return;
    exchange(view, +copy_);
    data_ = copy_;
  }
  InOrder(const InOrder&) = delete;
  InOrder& operator=(const InOrder&) = delete;

  constexpr const T* data() const { return data_; }

 private:
  static constexpr Index count = (Index{1} * ... * sizes.size());

  alignas(16) T copy_[count];
  const T* data_;
};

}  // namespace xshape::detail::inlined
