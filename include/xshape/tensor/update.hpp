// A dynamic-update-slice or a scatter into its own operand, which costs only what it changes.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/literal/overlap.hpp"
#include "xshape/tensor/assign.hpp"

namespace xshape::detail {

/// A call of such an op on data, whose result is like its first operand.
template <class F, class... Arguments>
concept updating_call =
    op_object<F> && (F::Rule::opcode == Opcode::dynamic_update_slice || F::Rule::opcode == Opcode::scatter) &&
    !F::template Call<Arguments...>::refused && F::template Call<Arguments...>::Base::use == Use::tensor &&
    tensor_like<nth_t<0, Arguments...>> &&
    std::is_same_v<decltype(F::template Call<Arguments...>::Base::form()), form_t<nth_t<0, Arguments...>>>;

template <class F, class Whole, class... Others>
class Updating {
  using C = typename F::template Call<Whole, Others...>::Base;
  static constexpr bool scatters = F::Rule::opcode == Opcode::scatter;

 public:
  template <class Target>
  static constexpr void into(Target& target, const Whole& whole, const Others&... others) {
    if constexpr (!is_inlined<Target>()) {
      if (!__builtin_is_constant_evaluated() && by_kernel(target, whole, others...)) return;
      brief_view(target) = F{}(whole, others...);
    } else if constexpr (scatters) {
      scatter_into(target, whole, others...);
    } else {
      [&]<std::size_t... i>(std::index_sequence<i...>) {
        put_into(target, whole, kept<i + 1>(others)...);
      }(std::index_sequence_for<Others...>{});
    }
  }

 private:
  template <class Target>
  static constexpr bool is_inlined() {
    if constexpr (C::is_settled() && inlined::count_of<form_t<Whole>> != 0 && (is_few<Others>() && ...) &&
                  (is_tensor<Target> || !scatters)) {
      return decltype(inlined::body_of<C>())::suits_in_place();
    }
    return false;
  }

  /// Those are copied first, since they may be parts of the target.
  template <class X>
  static constexpr bool is_few() {
    if constexpr (operand<X>) return (tensor_like<X> || use_of<X> == Use::scalar) && inlined::is_small<form_t<X>>;
    return true;
  }

  static constexpr void start_from(auto& target, const Whole& whole) {
    bool is_same = !__builtin_is_constant_evaluated() && target.data() == whole.data();
    for (Index d = 0; d < Whole::rank(); ++d) is_same &= brief_view(target).stride(d) == brief_view(whole).stride(d);
    if (!is_same) [[unlikely]]
      copy_whole(target, whole);
  }

  template <class Target>
  [[gnu::noinline]] static constexpr void copy_whole(Target& target, const Whole& whole) {
    if constexpr (std::is_same_v<Target, Whole> && is_tensor<Target>) {
      target = whole;
    } else {
      brief_view(target) = whole;
    }
  }

  static constexpr void put_into(auto& target, const Whole& whole, const auto&... others) {
    start_from(target, whole);
    inlined::PartBody<C>::update(target, others...);
  }

  static constexpr void scatter_into(auto& target, const Whole& whole, const auto& indices, const auto& updates,
                                     const auto& /*function*/) {
    const auto kept_indices = kept<1>(indices);
    const auto kept_updates = kept<2>(updates);
    start_from(target, whole);
    inlined::ScatterBody<C>::update(target.elements(), kept_indices.data(), kept_updates.data());
  }

  /// With the type that a C++ scalar takes.
  template <std::size_t i>
  static constexpr auto kept(const auto& operand) {
    return copy_as<tensor_t<loops::operand_form_t<C, i>>>(operand);
  }

  /// Kernels and evaluators leave an operand alone that is their result. False if it is not, or another overlaps it.
  static bool by_kernel(const auto& target, const Whole& whole, const Others&... others) {
    const View out = brief_view(target), in = brief_view(whole);
    const auto is_apart = [&]<class X>([[maybe_unused]] const X& x) {
      if constexpr (tensor_like<X>) return !may_overlap(out, brief_view(x));
      return !operand<X> || element<X>;
    };
    if (out.data != in.data || out.sizes != in.sizes || out.strides != in.strides || !is_row_major(out) ||
        !(is_apart(others) && ...))
      return false;
    if constexpr (scatters) {
      compute(out, Functions<nth_t<2, Others...>>(nth<2>(others...)), whole, nth<0>(others...), nth<1>(others...));
    } else {
      compute(out, Functions<>{}, whole, others...);
    }
    return true;
  }

  static void compute(const View& out, const auto& functions, const auto&... operands) {
    using Data = Backend<Use::tensor>;
    static_cast<void>(Data::result_shape<C>(C::Maker::rule(), functions, operands...).value());
    Data::compute<C>({&out, 1}, C::Maker::rule(), functions, operands...).value();
  }
};

}  // namespace xshape::detail
