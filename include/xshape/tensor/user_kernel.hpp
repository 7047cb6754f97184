// Calls the kernel of an op that `define_op` made, on views that have their types back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/ops/define.hpp"
#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/outline.hpp"

namespace xshape::detail {

/// A run has checked the names, and data has no bounds.
template <class Form>
struct WithPlainSizes : WithPlainSizes<default_layout_t<Form>> {};
template <class T, Dim... sizes>
struct WithPlainSizes<Shape<T, sizes...>> {
  using Type = Shape<T, (sizes.is_static() ? sizes : dyn)...>;
};
template <class Form>
using plain_sizes_t = typename WithPlainSizes<Form>::Type;

/// Array k of a part of a signature, with T for its type variable, and one axis for its `...`.
template <class Part, std::size_t k, class T>
struct AsWritten {
  static constexpr Variables own = Part::template variables<k>;

  static constexpr Result<DynShape> get() {
    const Vector<DynShape> arrays = leaves(Part::pattern().shape);
    Sizes sizes = arrays[k].dims();
    if (own.ellipsis >= 0) sizes.insert(own.ellipsis, dyn);
    return DynShape(own.type != '\0' ? element_type_of<T> : arrays[k].element_type(), sizes);
  }
};

/// C is the call.
template <class C, class Results = std::make_index_sequence<C::Rule::result_count>,
          class Operands = std::make_index_sequence<C::Rule::arity>>
class UserKernel;

template <class Maker, class... Xs, std::size_t... r, std::size_t... o>
class UserKernel<Call<Maker, Nest<>, Xs...>, std::index_sequence<r...>, std::index_sequence<o...>> {
  using C = Call<Maker, Nest<>, Xs...>;
  using Rule = typename Maker::Rule;
  using Gives = typename Rule::template Part<-1>;
  template <std::size_t i>
  using Takes = typename Rule::template Part<static_cast<std::int64_t>(i)>;

 public:
  /// The views are dense. A generic kernel gets the types of the call, if that has any, and else those of the
  /// signature.
  template <class Kernel>
  static Result<void> run(const Kernel& kernel, Span<const View> results, Span<const View> operands) {
    constexpr bool is_generic = std::is_class_v<Kernel> && !requires { &Kernel::operator(); };
    if constexpr (C::is_static && is_generic) {
      call(kernel, typed<false>(result_form<r>(), results[r])..., typed<true>(operand_form<o>(), operands[o])...);
      return {};
    } else {
      if (run_as_written<f32>(kernel, results, operands) || run_as_written<f64>(kernel, results, operands)) return {};
      return error(
          "{}: the kernel's types are those of the signature here, so each type variable must be f32, or each f64",
          {Rule::name});
    }
  }

  /// For a static call. A C++ scalar has taken its type.
  template <std::size_t i>
  static constexpr auto operand_form() {
    if constexpr (use_of<nth_t<i, Xs...>> == Use::scalar) {
      return Shape<native_t<operand_type<C, i>>>{};
    } else {
      return plain_sizes_t<form_t<nth_t<i, Xs...>>>{};
    }
  }

 private:
  template <std::size_t i>
  static constexpr auto result_form() {
    if constexpr (is_static_tuple<decltype(C::form())>) {
      return plain_sizes_t<decltype(get<i>(C::form()))>{};
    } else {
      return plain_sizes_t<decltype(C::form())>{};
    }
  }

  template <bool is_read, class T, Dim... sizes>
  static auto typed(Shape<T, sizes...>, const View& view) {
    return TensorView<std::conditional_t<is_read, const T, T>, sizes...>::from(view);
  }

  /// The axes of `...` become one.
  template <bool is_read, class Written>
  static auto merged(View view) {
    using Form = plain_sizes_t<expand_t<Written>>;
    if (constexpr std::int64_t at = Written::own.ellipsis; at >= 0) {
      const Dims open = range(at, at + view.rank() - Form::rank() + 1);
      const std::int64_t count = product(permute(view.sizes, open));
      view.sizes = permute(view.sizes, complement(open, view.rank()));
      view.sizes.insert(at, count);
      view.strides = row_major_strides(view.sizes);
    }
    return typed<is_read>(Form{}, view);
  }

  /// False if the operands, or the kernel, have other types.
  template <class T, class Kernel>
  static bool run_as_written(const Kernel& kernel, Span<const View> results, Span<const View> operands) {
    if constexpr (std::is_invocable_v<const Kernel&, decltype(merged<false, AsWritten<Gives, r, T>>({}))&...,
                                      decltype(merged<true, AsWritten<Takes<o>, 0, T>>({}))&...>) {
      if (((operands[o].type != summary<AsWritten<Takes<o>, 0, T>>.type) || ...)) return false;
      call(kernel, merged<false, AsWritten<Gives, r, T>>(results[r])...,
           merged<true, AsWritten<Takes<o>, 0, T>>(operands[o])...);
      return true;
    } else {
      static_assert(((Takes<o>::template variables<0>.type != '\0') || ...),
                    "define_op: the kernel must take a TensorView of each result, and then of each operand");
      return false;
    }
  }

  static void call(const auto& kernel, auto... views) { kernel(views...); }
};

/// On data, whose views may have any strides.
template <class C>
Result<void> run_user_kernel(const typename C::Rule& rule, Span<const View> results, const auto&... operands) {
  constexpr std::size_t count = sizeof...(operands);
  const typename C::Inputs inputs(operands...);
  Viewable held[count];
  View views[count];
  Literal copies[count];
  Result<void> status;
  std::size_t i = 0;
  static_cast<void>(
      ((status = held[i].show(operands, inputs.shapes[i].element_type(), views[i]), ++i, status.ok()) && ...));
  if (!status) return status;
  for (i = 0; i < count; ++i) {
    if (is_row_major(views[i])) continue;
    copies[i] = Literal(views[i]);
    views[i] = copies[i].view();
  }
  return UserKernel<C>::run(rule.bodies->kernel, results, views);
}

}  // namespace xshape::detail
