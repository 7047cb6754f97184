// Reductions and sorts that call a function of the user's. No kernel can, and the evaluator calls it through a pointer.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include "xshape/tensor/inlined/facts.hpp"

namespace xshape::detail::inlined {

template <class T>
constexpr Tensor<T> tensor_at(const T* element) {
  return Tensor<T>::filled(*element);
}

/// The base of a body that takes `n` arrays of the same sizes, and gives as many.
template <class C, std::size_t n, class Numbering = std::make_index_sequence<n>>
struct OnLines;

template <class C, std::size_t n, std::size_t... i>
struct OnLines<C, n, std::index_sequence<i...>> {
  static constexpr bool takes_tensors = true;
  using Function = function_in<C>;
  using Results = std::conditional_t<n == 1, Tuple<decltype(C::form())>, decltype(C::form())>;
  template <std::size_t k>
  using T = native_t<operand_type<C, k>>;

  /// Gives the results that `Body::run(results, operands)` fills, each a tuple of pointers.
  template <class Body, class... Operands>
  static constexpr auto results_of(const Operands&... operands) {
    tensor_t<Results> results{(void(i), Blank{})...};
    [&]<std::size_t... k>(std::index_sequence<k...>) {
      Body::run(std::tuple{get<i>(results).data()...}, std::tuple{in_order<T<k>>(operands).data()...});
    }(std::index_sequence_for<Operands...>{});
    if constexpr (n == 1) {
      return get<0>(detail::move(results));
    } else {
      return results;
    }
  }

  /// Over all the elements of an operand, with these axes last.
  static constexpr Loop<2> with_last(const Dims& axes) {
    const typename C::Inputs inputs;
    const View array = on_ruler(inputs.shapes[0].sizes());
    const Dims others = complement(axes, array.rank());
    return packing(picked(array, joined(others, complement(others, array.rank()))));
  }
};

template <class C, class Numbering = std::make_index_sequence<C::Inputs::count / 2>>
struct FoldBody;

/// It takes the elements in row-major order, as the evaluator does.
template <class C, std::size_t... i>
struct FoldBody<C, std::index_sequence<i...>> : OnLines<C, sizeof...(i)> {
  static constexpr std::size_t n = sizeof...(i);
  using Base = OnLines<C, n>;

  static constexpr bool suits() {
    return stateless<typename Base::Function> && ((operand_type<C, i> == operand_type<C, n + i>) && ...) &&
           ((operand_type<C, i> == std::tuple_element_t<i, typename Base::Results>::element_type()) && ...);
  }

  static constexpr auto of(const auto&... operands) { return Base::template results_of<FoldBody>(operands...); }

  static constexpr void run(const auto& results, const auto& operands) {
    constexpr Loop<2> loop = Base::with_last(C::Maker::rule().dimensions);
    constexpr Index lines = count_of<std::tuple_element_t<0, typename Base::Results>>, length = loop.count() / lines;
    using Totals = Tuple<Shape<typename Base::template T<i>>...>;
    for (Index line = 0; line < lines; ++line) {
      tensor_t<Totals> totals{tensor_at(get<n + i>(operands))...};
      for (Index k = 0; k < length; ++k) {
        const Index at = place_of<loop, 1>(line * length + k);
        const auto next = typename Base::Function{}(get<i>(totals)..., tensor_at(get<i>(operands) + at)...);
        if constexpr (has_members<std::remove_const_t<decltype(next)>>) {
          totals = cast<Totals>(next);
        } else {
          get<0>(totals) = next;
        }
      }
      ((get<i>(results)[line] = get<i>(totals)), ...);
    }
  }
};

template <class C, class Numbering = std::make_index_sequence<C::Inputs::count>>
struct SortBody;

/// By insertion, which is stable.
template <class C, std::size_t... i>
struct SortBody<C, std::index_sequence<i...>> : OnLines<C, sizeof...(i)> {
  using Base = OnLines<C, sizeof...(i)>;
  static constexpr Index axis = C::Maker::rule().dimension;
  static constexpr Index length = std::tuple_element_t<0, typename Base::Results>::dim(axis).size();

  /// A kernel sorts longer lines sooner, if it knows the comparison.
  static constexpr bool suits() {
    return stateless<typename Base::Function> && length <= (op_object<typename Base::Function> ? 16 : 64);
  }

  static constexpr auto of(const auto&... operands) { return Base::template results_of<SortBody>(operands...); }

  static constexpr void run(const auto& results, const auto& operands) {
    constexpr Loop<2> loop = Base::with_last({axis});
    constexpr Index step = length == 1 ? 0 : place_of<loop, 1>(1);
    for (Index line = 0; line < loop.count() / length; ++line) {
      const Index first = place_of<loop, 1>(line * length);
      for (Index next = first, k = 0; k < length; ++k, next += step) {
        Index to = next;
        for (; to != first && comes_first(operands, next, results, to - step); to -= step)
          ((get<i>(results)[to] = get<i>(results)[to - step]), ...);
        ((get<i>(results)[to] = get<i>(operands)[next]), ...);
      }
    }
  }

 private:
  /// The function takes the two elements of each array in turn.
  static constexpr bool comes_first(const auto& lhs, Index at, const auto& rhs, Index other) {
    return [&]<std::size_t... j>(std::index_sequence<j...>) -> bool {
      return cast<Shape<pred>>(typename Base::Function{}(
          (j % 2 == 0 ? tensor_at(get<j / 2>(lhs) + at) : tensor_at(get<j / 2>(rhs) + other))...));
    }(std::make_index_sequence<2 * sizeof...(i)>{});
  }
};

}  // namespace xshape::detail::inlined
