// Writing into storage that exists: assignment to a view, and compute_into, which `+=` and its kin use.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/literal/overlap.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/tensor/on_tensors.hpp"

namespace xshape {
namespace detail {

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

template <class Target, class Source>
constexpr void assign(const Target& target, const Source& source) {
  static_assert(!std::is_const_v<std::remove_pointer_t<decltype(target.data())>>, "the view is read-only");
  static_assert(use_of<Source> <= Use::tensor, "only data can be assigned to a view");
  using Form = form_t<Target>;
  // A small source is read whole before any of the target is written, so the two may overlap.
  const auto write = [&](const auto& values) { inlined::exchange(target, values.data()); };
  if constexpr (!inlined::is_small<Form> || !inlined::is_small<form_t<Source>> || use_of<Source> > Use::tensor) {
    assign_by_strides(target, source);
  } else if constexpr (use_of<Source> == Use::scalar) {
    write(tensor_t<Form>::filled(scalar_as<typename Target::value_type>(source)));
  } else if constexpr (std::is_same_v<form_t<Source>, Form>) {
    write(copy_as<tensor_t<Form>>(source));
  } else {
    write(cast<Form>(rules::stretched_like(source, target)));
  }
}

/// Whether the op may write `out` while it reads `operand`. A kernel reads a block before it writes the same block.
template <class Rule, class Given>
bool is_safe_to_read([[maybe_unused]] const View& out, [[maybe_unused]] const Given& operand) {
  if constexpr (tensor_like<Given>) {
    const View read = brief_view(operand);
    const bool in_step = read.data == out.data && read.sizes == out.sizes && read.strides == out.strides;
    return !may_overlap(out, read) || (in_step && is_elementwise(Rule::opcode));
  } else {
    return false;
  }
}

/// False if the result must be made elsewhere first.
template <class C, class Target, class... Operands>
bool compute_in_place(Target& target, const Operands&... operands) {
  using Data = Backend<Use::tensor>;
  using T = typename Target::value_type;
  const View out = brief_view(target);
  const auto rule = C::Maker::rule();
  const bool is_one_type =
      ((use_of<Operands> == Use::scalar || form_t<Operands>::element_type() == element_type_of<T>) && ...);
  if (!is_one_type || !is_row_major(out) ||
      !((use_of<Operands> == Use::scalar || is_safe_to_read<typename C::Rule>(out, operands)) && ...) ||
      Data::result_shape<C>(rule, Functions<>{}, operands...).value() != out.shape())
    return false;
  Data::compute<C>({&out, 1}, rule, Functions<>{}, operands...).value();
  return true;
}

template <class F, class... Arguments>
constexpr bool can_compute_in_place() {
  if constexpr (op_object<F> && (static_operand<Arguments> && ...)) {
    using C = typename F::template Call<Arguments...>;
    if constexpr (primitive<typename F::Rule> && std::is_same_v<C, PlainCall<typename F::Maker, Arguments...>> &&
                  !C::refused)
      return (static_array_shape<form_t<Arguments>> && ...) && static_array_shape<decltype(C::form())> &&
             !is_structural<typename F::Rule> && !needs_resolving<typename C::Base, Arguments...> &&
             F::Rule::opcode != Opcode::set_dimension_size && !direct_call<typename C::Base, Arguments...>;
  }
  return false;
}

}  // namespace detail

/// Stores `function(arguments...)` in a tensor or a view of the result's sizes, which may overlap the arguments. An op
/// object without a function argument writes straight into a dense target where it safely can.
template <tensor_like Target, class Function, class... Arguments>
constexpr void compute_into(Target&& target, const Function& function, const Arguments&... arguments) {
  static_assert(!std::is_const_v<std::remove_pointer_t<decltype(target.data())>>,
                "compute_into: the target is read-only");
  using Plain = std::remove_cvref_t<Target>;
  using Computed = std::remove_cvref_t<decltype(function(arguments...))>;
  if constexpr (detail::assignment_t<Plain, Computed>::refused) {
    detail::Refuse{}.operator shape_error<detail::sentence<detail::assignment_t<Plain, Computed>>>*();
  } else {
    if constexpr (detail::can_compute_in_place<Function, Arguments...>()) {
      using Call = typename Function::template Call<Arguments...>::Base;
      if (!__builtin_is_constant_evaluated() && detail::compute_in_place<Call>(target, arguments...)) return;
    }
    if constexpr (detail::is_tensor<Plain> && std::is_same_v<Computed, Plain> && Plain::shape_type::is_static()) {
      const Plain result = function(arguments...);
      target = result;
    } else {
      detail::brief_view(target) = function(arguments...);
    }
  }
}

}  // namespace xshape
