// What the names in the types of tensors ask of a call when it runs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/ops/call.hpp"
#include "xshape/shape/bindings.hpp"

namespace xshape::detail {

template <class Form>
inline constexpr bool is_named = false;
template <class T, Dim... sizes>
inline constexpr bool is_named<Shape<T, sizes...>> = (sizes.is_named() || ...);
template <class... Forms>
inline constexpr bool is_named<Tuple<Forms...>> = (is_named<Forms> || ...);

/// Whether the rule's attributes may hold an open size that the operand's data tells.
template <class C, class... Operands>
inline constexpr bool needs_resolving = false;
template <class C, class Given>
  requires holds_sizes<typename C::Rule> && static_array_shape<form_t<Given>>
inline constexpr bool needs_resolving<C, Given> = !C::is_settled();

template <class Rule, class Given>
constexpr Rule resolved(Rule rule, const Given& operand) {
  static_cast<void>(rule.resolve(form_t<Given>{}, *shape_of(operand)));  // Or else the rule refuses the call.
  return rule;
}

/// `result`, if each name has one value throughout. `declared` has the operands' shapes, and then the result's.
XSHAPE_NOINLINE constexpr Result<DynShape> with_names_checked(const char* op, Shapes declared, Shapes actual,
                                                              const Result<DynShape>& result) {
  Bindings names;
  Result<void> agree;
  for (std::int64_t i = 0; agree && i < actual.size(); ++i) agree = names.learn(declared[i], actual[i], i);
  if (agree && result) agree = names.learn(declared.back(), *result, Bindings::in_result);
  if (!agree) return rules::prefixed(op, agree.error());
  return result;
}

template <class Form>
constexpr DynShape names_of() {
  if constexpr (is_named<Form>) return Form{};
  return {};
}

template <class... Operands>
constexpr Result<void> take_names_from(auto& rule, const Operands&... operands) {
  const ShapesOf<sizeof...(Operands)> actual(operands...);
  if (!actual.status) return actual.status;
  DynShape declared[] = {names_of<form_t<Operands>>()...};
  for (std::size_t i = 0; i < sizeof...(Operands); ++i)
    if (!has_names(declared[i])) declared[i] = actual.shapes[i];
  return rule.take_names(DynShape::tuple(declared), DynShape::tuple(actual.shapes));
}

template <class C, class Form, class... Operands>
constexpr Result<DynShape> with_names_checked(const Result<DynShape>& result, const Operands&... operands) {
  const DynShape declared[] = {names_of<form_t<Operands>>()..., names_of<Form>()};
  DynShape actual[sizeof...(Operands)];
  if (!read_shapes(actual, operands...)) return result;
  return with_names_checked(C::Rule::name, declared, actual, result);
}

}  // namespace xshape::detail
