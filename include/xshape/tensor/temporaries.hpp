// An operator writes its result over an operand that is a temporary, where that has the result's sizes.
#pragma once

#include <type_traits>
#include <utility>

#include "xshape/tensor/on_tensors.hpp"

namespace xshape {
namespace detail {

/// Of a forwarding reference: a Tensor on the heap that is about to end.
template <class X>
inline constexpr bool is_spare = false;
template <class T, Dim... sizes>
inline constexpr bool is_spare<Tensor<T, sizes...>> = !is_stored_inline<T, sizes...>;

template <class Call, class X>
concept can_take_result = is_spare<X> && std::is_same_v<X, tensor_t<decltype(Call::form())>>;

template <class Operator, class A, class B>
using operator_call_t = typename Operator::template Call<std::remove_cvref_t<A>, std::remove_cvref_t<B>>;

template <class Operator, class A, class B>
concept reuses_operand =
    (is_spare<A> || is_spare<B>) && operand<A> && operand<B> && !operator_call_t<Operator, A, B>::refused &&
    !loops::lazy<std::remove_cvref_t<A>> && !loops::lazy<std::remove_cvref_t<B>> &&
    loops::is_term<typename operator_call_t<Operator, A, B>::Base, std::remove_cvref_t<A>, std::remove_cvref_t<B>>() &&
    (can_take_result<operator_call_t<Operator, A, B>, A> || can_take_result<operator_call_t<Operator, A, B>, B>);

/// `spare` is one of the operands. A view of it must not see it change.
template <class Way, class Spare, class Other>
constexpr Spare stored_over(Spare& spare, const Other& other, const auto& term) {
  bool is_free = !spare.has_views() && spare.size() == term.sizes.product();
  if constexpr (is_tensor_view<Other>) {
    const auto read = loops::term_of(other);
    const auto own = loops::term_of(spare);
    is_free = is_free && read.node.all_arrays(read.sizes, loops::MayRead(own.node, own.sizes, false));
  }
  Spare result = is_free && !spare.empty() ? detail::move(spare) : loops::blank<Spare>(term.sizes);
  loops::store_dense<Way>(result.data(), term.node, term.sizes);
  return result;
}

template <class Operator, class A, class B>
constexpr auto reusing_operand(A&& a, B&& b) {
  using Call = operator_call_t<Operator, A, B>;
  using Way = loops::way_t<typename Call::Base, std::remove_cvref_t<A>, std::remove_cvref_t<B>>;
  const auto term = loops::term_for<typename Call::Base>(std::index_sequence<0, 1>{}, a, b);
  if constexpr (can_take_result<Call, A>) {
    return stored_over<Way>(a, b, term);
  } else {
    return stored_over<Way>(b, a, term);
  }
}

}  // namespace detail

#define XSHAPE_OPERATOR(symbol, Name)                                                     \
  template <class A, class B>                                                             \
    requires detail::reuses_operand<detail::Name, A, B>                                   \
  constexpr auto operator symbol(A&& a, B&& b) {                                          \
    return detail::reusing_operand<detail::Name>(std::forward<A>(a), std::forward<B>(b)); \
  }

XSHAPE_OPERATOR(+, Plus)
XSHAPE_OPERATOR(-, Minus)
XSHAPE_OPERATOR(*, Times)
XSHAPE_OPERATOR(/, Over)
XSHAPE_OPERATOR(&, And)
XSHAPE_OPERATOR(|, Or)
#undef XSHAPE_OPERATOR

}  // namespace xshape
