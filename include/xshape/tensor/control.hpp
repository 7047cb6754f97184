// Tuples and control flow on data: plain C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "xshape/ops/control.hpp"
#include "xshape/tensor/cast.hpp"

namespace xshape::detail {

template <class Rule>
inline constexpr bool is_structural = Rule::opcode == Opcode::tuple || Rule::opcode == Opcode::get_tuple_element ||
                                      Rule::opcode == Opcode::copy || !Rule::calls_on_scalars;

constexpr Result<Literal> member_of(const Result<Literal>& tuple, std::int64_t i) {
  if (!tuple) return tuple.error();
  XSHAPE_RETURN_IF_ERROR(infer::get_tuple_element(tuple->shape(), i));
  return tuple->elements()[i];
}

/// The value of a scalar operand whose shape has been checked.
template <class T, class Given>
constexpr Result<T> scalar_of(const Given& given) {
  if constexpr (std::is_same_v<Given, Sameness>) {  // A loop may go on until two tensors are equal.
    return static_cast<T>(given);
  } else if constexpr (static_operand<Given> && !has_members<Given>) {
    return static_cast<T>(*cast<form_t<Given>>(given).data());
  } else {
    const Result<Literal> literal = to_literal(given);
    if (!literal) return literal.error();
    return static_cast<T>(load(literal->shape().element_type(), literal->view().data).as_signed());
  }
}

/// Calls the call's function f. `arguments` is a tuple with one for each parameter.
template <class C, std::size_t f>
constexpr auto call_on_data(const auto& functions, const auto& arguments) {
  const auto argument = [&]<class Form, class J>(Form, J) -> decltype(auto) {
    if constexpr (std::is_same_v<std::remove_cvref_t<decltype(std::get<J::value>(arguments))>, tensor_t<Form>>) {
      return std::get<J::value>(arguments);
    } else {
      return cast<Form>(std::get<J::value>(arguments));
    }
  };
  return invoke(typename C::template Function<f>{}, functions.template get<f>(), argument);
}

template <class C, class Form, class Initial>
constexpr tensor_t<Form> run_loop(const auto& functions, const Initial& initial) {
  using State = std::conditional_t<C::is_static, form_t<Initial>, decltype(erased(form_t<Initial>{}))>;
  tensor_t<State> state = cast<State>(initial);
  while (true) {
    const Result<bool> goes_on = scalar_of<bool>(call_on_data<C, 0>(functions, std::tie(state)));
    if (!goes_on) return cast<Form>(Result<Literal>(goes_on.error()));
    if (!*goes_on) return cast<Form>(detail::move(state));
    state = cast<State>(call_on_data<C, 1>(functions, std::tie(state)));
    if constexpr (!C::is_static)
      if (!state.ok()) return cast<Form>(detail::move(state));
  }
}

template <class C, class Form, std::size_t f = 0>
constexpr tensor_t<Form> run_branch([[maybe_unused]] std::int64_t chosen, const auto& functions,
                                    const auto&... operands) {
  if constexpr (f + 1 < C::function_count)
    if (chosen != f) return run_branch<C, Form, f + 1>(chosen, functions, operands...);
  return cast<Form>(call_on_data<C, f>(functions, std::tie(nth<f + 1>(operands...))));
}

template <class C, class Form>
constexpr tensor_t<Form> run_structural([[maybe_unused]] const typename C::Rule& rule,
                                        [[maybe_unused]] const auto& functions, const auto&... operands) {
  constexpr Opcode opcode = C::Rule::opcode;
  [[maybe_unused]] const auto& first = nth<0>(operands...);
  using First = std::remove_cvref_t<decltype(first)>;
  if constexpr (opcode == Opcode::tuple) {
    return cast<Form>(std::tie(operands...));
  } else if constexpr (opcode == Opcode::copy) {
    return cast<Form>(first);
  } else if constexpr (opcode == Opcode::get_tuple_element && C::is_static) {
    constexpr auto index = static_cast<std::size_t>(C::Maker::rule().index);
    return cast<Form>(member_at<index>(first));
  } else if constexpr (opcode == Opcode::get_tuple_element) {
    return member_of(to_literal(first), rule.index);
  } else if constexpr (opcode == Opcode::call) {
    return cast<Form>(call_on_data<C, 0>(functions, std::tie(operands...)));
  } else if constexpr (opcode == Opcode::while_loop) {
    return run_loop<C, Form>(functions, first);
  } else {
    const std::int64_t selector = *scalar_of<std::int64_t>(first);
    const bool is_pred = Operand<First>::shape(first)->element_type() == ElementType::pred;
    return run_branch<C, Form>(is_pred ? 1 - selector : selector, functions, operands...);
  }
}

}  // namespace xshape::detail
