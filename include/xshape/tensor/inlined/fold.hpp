// Reductions and pooling of small static tensors, by one binary op.
#pragma once

#include <type_traits>

#include "xshape/reference/reduce.hpp"
#include "xshape/simd/shuffle.hpp"
#include "xshape/tensor/callee.hpp"
#include "xshape/tensor/inlined/map.hpp"

namespace xshape::detail::inlined {

/// The ops whose operands may be taken in any order.
using FoldOpcodes = kernels::Opcodes<Opcode::add, Opcode::multiply, Opcode::maximum, Opcode::minimum, Opcode::bit_and,
                                     Opcode::bit_or, Opcode::bit_xor>;

/// A value that changes no fold. Some ops allow any `member` of it.
template <Opcode opcode, class T>
constexpr T neutral(T member) {
  if constexpr (opcode == Opcode::add || opcode == Opcode::bit_xor) return static_cast<T>(-T{0});
  return opcode == Opcode::multiply ? T{1} : member;
}

template <Opcode opcode>
struct Join {
  template <class V>
  [[gnu::always_inline]] static V apply(const V& a, const V& b) {
    return kernels::apply<opcode>(a, b);
  }
};

template <Opcode opcode, Index count, class T, class... Ts>
[[gnu::always_inline]] inline T folded_in_registers(const T* x, const Ts*... factors) {
  using V = simd::NativeVec<T, count / 2>;
  using Whole = Piece<V::lanes>;
  using Rest = Piece<V::lanes, count % V::lanes>;
  constexpr Index end = count - count % V::lanes;
  constexpr Index ways = smaller(count / V::lanes, 4);
  V totals[ways];
  const auto term = [=](Index at) __attribute__((always_inline)) {
    return V((Whole::load(x + at) * ... * Whole::load(factors + at)));
  };
#pragma GCC unroll 4
  for (Index way = 0; way < ways; ++way) totals[way] = term(way * V::lanes);
  for (Index at = ways * V::lanes; at < end; at += ways * V::lanes) {
#pragma GCC unroll 4
    for (Index way = 0; way < ways; ++way)
      if (at + way * V::lanes < end) totals[way] = Join<opcode>::apply(totals[way], term(at + way * V::lanes));
  }
  if constexpr (end != count) {
    const V rest((Rest::load(x + end, neutral<opcode>(*x)) * ... * Rest::load(factors + end)));
    totals[ways - 1] = Join<opcode>::apply(totals[ways - 1], rest);
  }
  return simd::fold<Join<opcode>>(simd::fold_registers<Join<opcode>>(totals));
}

/// The fold of `count` consecutive elements, each times the same element of any `factors`.
template <Opcode opcode, Index count, class T, class... Ts>
[[gnu::always_inline]] constexpr T folded(const T* x, const Ts*... factors) {
  if constexpr (has_lanes<T> && count >= 4)
    if (!__builtin_is_constant_evaluated()) return folded_in_registers<opcode, count>(x, factors...);
  const auto term = [=](Index at) __attribute__((always_inline)) {
    T value = x[at];
    ((value = reference::binary_of<Opcode::multiply>(value, factors[at])), ...);
    return value;
  };
  T total = term(0);
#pragma GCC unroll 4
  for (Index at = 1; at < count; ++at) total = reference::binary_of<opcode>(total, term(at));
  return total;
}

/// `outer` goes over the result and the first term of each, and `inner` from there over the terms.
template <Opcode opcode, Loop<2> outer, Loop<1> inner, class T>
constexpr void fold_rows(T* __restrict out, const T* x, T initial) {
  using Op = Elementwise<opcode, T>;
  if constexpr (inner.walks[0].step == 1 && (inner.columns >= 4 || outer.count() == 1)) {
    for (Index at = 0; at < outer.count(); ++at) {
      T total = initial;
      for (Index row = 0; row < inner.rows; ++row)
        total = Op::of(total, folded<opcode, inner.columns>(x + place_of<outer, 1>(at) + start_of_row<inner, 0>(row)));
      out[at] = total;
    }
  } else {
    constexpr Index step = outer.walks[1].step;
    for (Index row = 0; row < outer.rows; ++row) {
      Op::template for_each_piece<outer.columns>([&]<class P>(P, Index at) __attribute__((always_inline)) {
        const T* first = x + start_of_row<outer, 1>(row) + at * step;
        auto total = P::template load<0>(&initial);
        constexpr Index terms = inner.count();
#pragma GCC unroll 8
        for (Index term = 0; term < terms; ++term)
          total = Op::of(total, P::template load<step>(first + place_of<inner, 0>(term)));
        P::store(out + row * outer.columns + at, total);
      });
    }
  }
}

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

template <class C>
inline constexpr Opcode reducer_in = Opcode::call;
template <class Maker, class F, class... Forms, class Array, class Initial>
inline constexpr Opcode reducer_in<Call<Maker, Nest<Applied<F, Forms...>>, Array, Initial>> = opcode_of<F>;

/// reduce and reduce-window.
template <class C>
struct FoldBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  static constexpr Opcode reducer = reducer_in<C>;

  static constexpr bool suits() {
    return FoldOpcodes::contains(reducer) && is_native_to<T>(reducer) && F::are_of(element_type_of<T>) &&
           F::counts[0] <= (has_lanes<T> ? most_plain_elements : most_elements) && plan<>.count != 0;
  }

  [[gnu::always_inline]] static constexpr void run(T* out, const T* x, const T* initial) {
    if constexpr (plan<>.running_length != 0) {
      running_sums<F::count, plan<>.running_length, plan<>.running_stride>(out, x, *initial);
    } else {
      const Packed<T, plan<>.filling, plan<>.count> padded(x, neutral<reducer>(*initial));
      fold_rows<reducer, plan<>.outer, plan<>.inner>(out, padded.data(), *initial);
    }
  }

 private:
  struct Plan {
    Index count = 0;  // of the operand with its padding; 0 if the call does not suit
    Loop<2> filling{};
    Loop<2> outer{};
    Loop<1> inner{};
    Index running_length = 0;
    Index running_stride = 0;
  };

  static constexpr Plan planned() {
    const Sketch<C> sketch;
    const View& input = sketch.views[0];
    const View& result = sketch.result();
    if (F::opcode == Opcode::reduce) {
      const Dims kept = complement(sketch.call().attributes.list(Key::dimensions), input.rank());
      return {input.size(), packing(input), loop_over({result, picked(input, kept)}),
              loop_over({picked(input, complement(kept, input.rank()))})};
    }
    const auto window = sketch.call().attributes.template get<Window>();
    if (const Index along = reference::running_dimension(window, input.sizes); along >= 0 && reducer == Opcode::add)
      return {.count = input.size(), .running_length = input.sizes[along], .running_stride = input.strides[along]};
    const Padded padded(input, window, range(0, input.rank()));
    if (padded.count == 0 || result.size() * product(window.sizes) > Padded::most) return {};
    View firsts = padded.array;
    View terms = padded.array;
    for (Index d = 0; d < input.rank(); ++d) {
      firsts.sizes[d] = result.sizes[d];
      firsts.strides[d] *= window[d].stride;
      terms.sizes[d] = window[d].size;
      terms.strides[d] *= window[d].window_dilation;
    }
    return {padded.count, padded.filling, loop_over({result, firsts}), loop_over({terms})};
  }

  template <class = void>
  static constexpr Plan plan = planned();
};

}  // namespace xshape::detail::inlined
