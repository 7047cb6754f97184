// Which calls are terms, and a plain op on tensors as a term of one node.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/loops/moves.hpp"

namespace xshape::detail::loops {

/// The base of an operand that is a term already.
struct IsLazy : Tiled {};
template <class X>
concept lazy = std::is_base_of_v<IsLazy, X>;

template <class X>
concept plain_operand = plain_tensor<X> || lazy<X> || use_of<X> == Use::scalar;

constexpr bool is_mapped(Opcode opcode) {
  return is_elementwise(opcode) || opcode == Opcode::convert || opcode == Opcode::bitcast_convert;
}

struct NoTerm {
  static constexpr bool suits() { return false; }
};

template <class C>
concept multiplies_matrices =
    std::is_same_v<typename C::Rule, rules::Dot> || std::is_same_v<typename C::Rule, rules::DotGeneral> ||
    (std::is_same_v<typename C::Rule, rules::Matmul> && operand_form_t<C, 0>::rank() <= 2 &&
     operand_form_t<C, 1>::rank() <= 2);

template <class C>
constexpr auto family_of() {
  using Rule = typename C::Rule;
  constexpr Opcode opcode = opcode_in<C>;
  if constexpr (is_mapped(opcode)) {
    return ElementwiseCall<C>{};
  } else if constexpr (opcode == Opcode::reduce && C::Inputs::count == 2) {
    return ReduceCall<C>{};
  } else if constexpr (opcode == Opcode::iota) {
    return IotaCall<C>{};
  } else if constexpr (multiplies_matrices<C>) {
    return DotCall<C>{};
  } else if constexpr (std::is_same_v<Rule, rules::BroadcastLike>) {
    return StretchCall<C, 0>{};
  } else if constexpr (std::is_same_v<Rule, Assignment>) {
    return StretchCall<C, 1>{};
  } else if constexpr (moves_ranges<Rule>) {
    return MoveCall<C>{};
  } else {
    return NoTerm{};
  }
}
template <class C>
using family_t = decltype(family_of<C>());

template <class C>
constexpr bool has_plain_forms() {
  return is_plain<decltype(C::form())> && []<std::size_t... i>(std::index_sequence<i...>) {
    return (is_plain<operand_form_t<C, i>> && ...);
  }(std::make_index_sequence<C::Inputs::count>{});
}

/// Whether the types tell all but sizes, and loops take those types.
template <class C, class... Operands>
constexpr bool has_plain_types() {
  if constexpr (C::is_static && (plain_operand<Operands> && ...)) return has_plain_forms<C>();
  return false;
}

template <class C, class... Operands>
constexpr bool is_term() {
  if constexpr (has_plain_types<C, Operands...>()) return family_t<C>::suits();
  return false;
}

/// Strides differ from those in a type only in a view, or where a size turns out to be 1 and stretches.
template <class C, class... Operands>
constexpr Strides strides_in() {
  constexpr int arrays = (0 + ... + (form_t<Operands>::rank() != 0 ? 1 : 0));
  const bool may_stretch =
      !C::is_settled() && (opcode_in<C> == Opcode::broadcast || (arrays > 1 && !multiplies_matrices<C>));
  if ((is_tensor_view<Operands> || ...)) return Strides::any;
  return may_stretch ? Strides::stretched : Strides::as_in_types;
}

template <class C, class... Operands>
using way_t = Dispatched<strides_in<C, Operands...>()>;

/// Operand i of the call.
template <class C, std::size_t i, class X>
[[gnu::always_inline]] constexpr auto operand_term(const X& x) {
  if constexpr (use_of<X> == Use::scalar) {
    return constant(scalar_as<typename operand_form_t<C, i>::value_type>(x));
  } else if constexpr (lazy<X>) {
    return x.term;
  } else {
    return term_of(x);
  }
}

template <class C, std::size_t... i>
[[gnu::always_inline]] constexpr auto term_for(std::index_sequence<i...>, const auto&... operands) {
  return family_t<C>::term(operand_term<C, i>(operands)...);
}

}  // namespace xshape::detail::loops
