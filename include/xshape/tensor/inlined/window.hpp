// Pooling and running sums of small static tensors.
#pragma once

#include <type_traits>
#include <utility>

#include "xshape/reference/reduce.hpp"
#include "xshape/tensor/inlined/facts.hpp"
#include "xshape/tensor/loops/calls.hpp"

namespace xshape::detail::inlined {

/// Each sum from the one before, and as wide as the evaluator keeps it.
template <Index count, Index length, Index stride, class T>
constexpr void running_sums(T* __restrict out, const T* x, T initial) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  for (Index line = 0; line < count / length; ++line) {
    Wide total = initial;
    for (Index i = 0, at = line / stride * stride * length + line % stride; i < length; ++i, at += stride)
      out[at] = static_cast<T>(total = reference::binary_of<Opcode::add, Wide>(total, x[at]));
  }
}

/// An array with a window's padding around it, in which all the windows together are one view.
struct Padded {
  /// The window moves along `dimensions`. One that crops or leaves holes has no such array.
  constexpr Padded(const View& input, const Window& window, const Dims& dimensions) {
    Dims sizes = input.sizes;
    Box inside = whole(sizes);
    for (Index i = 0; i < dimensions.size(); ++i) {
      const WindowDim dim = window[i];
      if (smaller(dim.padding_low, dim.padding_high) < 0 || dim.base_dilation != 1) return;
      if (larger(larger(dim.padding_low, dim.padding_high), larger(dim.stride, dim.window_dilation)) > most) return;
      inside[dimensions[i]].first = dim.padding_low;
      sizes[dimensions[i]] += dim.padding_low + dim.padding_high;
    }
    if (input.rank() > 4 || product(sizes) > most) return;
    array = on_ruler(sizes);
    count = array.size();
    filling = loop_over({part(array, inside), input});
  }

  /// Of the elements that are copied to the stack, or read window by window.
  static constexpr Index most = 2048;

  View array;
  Index count = 0;
  Loop<2> filling;
};

/// All windows together are one array, which a typed loop reduces.
template <class C>
struct WindowBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  static constexpr Opcode reducer = reducer_in<C>;

  static constexpr bool suits() {
    return loops::FoldOpcodes::contains(reducer) && loops::is_native_to<T>(reducer) && F::are_of(element_type_of<T>) &&
           F::counts[0] <= (has_lanes<T> ? most_plain_elements : most_elements) && plan<>.count != 0;
  }

  [[gnu::always_inline]] static constexpr void run(T* out, const T* x, const T* initial) {
    if constexpr (plan<>.running_length != 0) {
      running_sums<F::count, plan<>.running_length, plan<>.running_stride>(out, x, *initial);
    } else {
      const Packed<T, plan<>.filling, plan<>.count> padded(x, loops::neutral<reducer>(*initial));
      fold(std::make_integer_sequence<int, plan<>.rank>{}, out, padded.data(), *initial);
    }
  }

 private:
  struct Plan {
    /// Those of size 1 are left out.
    constexpr void add_axis(Index size, Index stride) {
      if (size == 1) return;
      sizes[rank] = size;
      strides[rank++] = stride;
    }

    Index count = 0;  // of the operand with its padding; 0 if the call does not suit
    Loop<2> filling{};
    int kept = 0, rank = 0;  // the axes of the result, and then those of a window
    Index sizes[8]{};
    Index strides[8]{};
    Index running_length = 0;
    Index running_stride = 0;
  };

  template <int... d>
  static constexpr void fold(std::integer_sequence<int, d...>, T* __restrict out, const T* x, T initial) {
    const loops::Array<const T, plan<>.strides[d]...> windows{x, 0, {}};
    const auto node = loops::reduced<reducer, plan<>.kept>(windows, loops::Numbers<plan<>.sizes[d]...>{}, initial);
    [&]<int... k>(std::integer_sequence<int, k...>) __attribute__((always_inline)) {
      loops::store_dense<loops::Small>(out, node, loops::Numbers<plan<>.sizes[k]...>{});
    }(std::make_integer_sequence<int, plan<>.kept>{});
  }

  static constexpr Plan planned() {
    const Sketch<C> sketch;
    const View& input = sketch.views[0];
    const View& result = sketch.result();
    const auto window = sketch.call().attributes.template get<Window>();
    if (const Index along = reference::running_dimension(window, input.sizes); along >= 0 && reducer == Opcode::add)
      return {.count = input.size(), .running_length = input.sizes[along], .running_stride = input.strides[along]};
    const Padded padded(input, window, range(0, input.rank()));
    if (padded.count == 0 || result.size() * product(window.sizes) > Padded::most) return {};
    Plan plan{padded.count, padded.filling};
    for (Index d = 0; d < input.rank(); ++d) plan.add_axis(result.sizes[d], padded.array.strides[d] * window[d].stride);
    plan.kept = plan.rank;
    for (Index d = 0; d < input.rank(); ++d)
      plan.add_axis(window[d].size, padded.array.strides[d] * window[d].window_dilation);
    return plan;
  }

  template <class = void>
  static constexpr Plan plan = planned();
};

}  // namespace xshape::detail::inlined
