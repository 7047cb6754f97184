// Assignment to a view.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/literal/overlap.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/tensor/on_tensors.hpp"

namespace xshape::detail {

template <class Target, class Source>
constexpr void assign_by_strides(const Target& target, const Source& source) {
  using C = typename assignment_t<Target, Source>::Base;
  static_cast<void>(Backend<Use::tensor>::result_shape<C>({}, Functions<>{}, target, source).value());

  Viewable held;
  View from;
  held.show(source, element_type_of<typename Target::value_type>, from).value();
  Literal copy;
  if (!__builtin_is_constant_evaluated() && may_overlap(target, from)) from = (copy = Literal(from)).view();
  from = spread(from, target.dims(), range(target.rank() - from.rank(), target.rank()));
  if (__builtin_is_constant_evaluated()) {
    auto to = target.begin();
    for_each_element([&](const std::byte* at) { *to++ = read_element<typename Target::value_type>(at); }, from);
  } else {
    copy_elements(from, target);
  }
}

/// C is the Assignment.
template <class Way, class C, class Target, class Node, class Sizes>
[[gnu::always_inline]] constexpr void write_stretched(const Target& target, const loops::Term<Node, Sizes>& source) {
  if constexpr (Node::traits.folds != 0 && !loops::family_t<C>::template keeps_axes<1>()) {
    const auto stored = loops::tensor_of<tensor_t<loops::operand_form_t<C, 1>>>(source);
    write_stretched<Way, C>(target, loops::term_of(stored));
  } else {
    loops::write<Way>(target, loops::family_t<C>::term(loops::term_of(target), source).node);
  }
}

template <class Target, class Source>
constexpr void assign(const Target& target, const Source& source) {
  static_assert(!std::is_const_v<std::remove_pointer_t<decltype(target.data())>>, "the view is read-only");
  static_assert(use_of<Source> <= Use::tensor, "only data can be assigned to a view");
  using Form = form_t<Target>;
  // A small source is read whole before any of the target is written, so the two may overlap.
  const auto write = [&](const auto& values) { inlined::exchange(target, values.data()); };
  using C = typename assignment_t<Target, Source>::Base;
  if constexpr (loops::lazy<Source> || !inlined::is_small<Form> || !inlined::is_small<form_t<Source>>) {
    if constexpr (loops::has_plain_types<C, Target, Source>()) {
      write_stretched<loops::Dispatched<>, C>(target, loops::operand_term<C, 1>(source));
    } else {
      assign_by_strides(target, source);
    }
  } else if constexpr (use_of<Source> > Use::tensor) {
    assign_by_strides(target, source);
  } else if constexpr (use_of<Source> == Use::scalar) {
    write(tensor_t<Form>::filled(scalar_as<typename Target::value_type>(source)));
  } else if constexpr (std::is_same_v<form_t<Source>, Form>) {
    write(copy_as<tensor_t<Form>>(source));
  } else {
    write(cast<Form>(rules::stretched_like(source, target)));
  }
}

}  // namespace xshape::detail
