// Computing into storage that exists, as `+=` and its kin do.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/tensor/fuse.hpp"
#include "xshape/tensor/update.hpp"

namespace xshape {
namespace detail {

/// Whether a kernel may write `out` while it reads `operand`. It reads a block before it writes the same block.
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

/// By a kernel. False if the result must be made elsewhere first.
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

/// The same for a product of matrices.
template <class C, class Target, class A, class B>
bool multiply_in_place(Target& target, const A& a, const B& b) {
  const MatrixProduct<C, A, B> product(a, b);
  const loops::Destination<Target> to(target);
  if (to.sizes.product() == 0 || to.sizes[0] != product.sizes()[0] || to.sizes[1] != product.sizes()[1]) return false;
  const loops::MayRead may_read(to.target, to.sizes, false);
  const auto lhs = loops::term_of(a);
  const auto rhs = loops::term_of(b);
  if (to.target.strides != loops::dense(to.target.base, to.sizes).strides || !may_read(lhs.node, lhs.sizes) ||
      !may_read(rhs.node, rhs.sizes))
    return false;
  product.store(to.target.base);
  return true;
}

template <class Target, class Source>
constexpr void store_in(Target& target, const Source& source) {
  if constexpr (has_members<Target>) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      (store_in(member_at<i>(target), member_at<i>(source)), ...);
    }(std::make_index_sequence<member_count<form_t<Target>>>{});
  } else if constexpr (is_tensor<Target> && std::is_same_v<Source, Target> && form_t<Target>::is_static()) {
    target = source;
  } else {
    brief_view(target) = source;
  }
}

/// What `compute_into` does with any function: it makes the result, and assigns that.
template <class Function, class... Arguments>
struct Computing {
  using Result = std::remove_cvref_t<std::invoke_result_t<const Function&, const Arguments&...>>;

  template <class Target>
  static constexpr void into(Target& target, const Function& function, const Arguments&... arguments) {
    store_in(target, function(arguments...));
  }
};

template <class Function, class... Arguments>
  requires makes_terms<Function, Arguments...>
struct Computing<Fused<Function>, Arguments...> {
  using Terms = typename Fusion<Function, Arguments...>::template Terms<>;
  using Result = tensor_t<form_t<Terms>>;

  template <class Target>
  static constexpr void into(Target& target, const Fused<Function>& fused, const Arguments&... arguments) {
    if constexpr (loops::lazy<Terms> || is_tuple_of_terms<Terms>) {
      Fusion<Function, Arguments...>::run(Into<Target>{target}, fused.function, arguments...);
    } else {
      store_in(target, fused(arguments...));
    }
  }
};

template <class Rule>
inline constexpr bool is_update = false;
template <Opcode opcode>
inline constexpr bool is_update<Update<opcode>> = true;

/// An op object on arrays, with no function among its arguments.
template <class F, class... Arguments>
concept plain_op_call =
    op_object<F> && (static_array_shape<form_t<Arguments>> && ...) &&
    std::is_same_v<typename F::template Call<Arguments...>, PlainCall<typename F::Maker, Arguments...>> &&
    !F::template Call<Arguments...>::refused && F::template Call<Arguments...>::use == Use::tensor &&
    static_array_shape<decltype(F::template Call<Arguments...>::form())>;

template <class F, class... Arguments>
  requires(plain_op_call<F, Arguments...> && !updating_call<F, Arguments...>)
struct Computing<F, Arguments...> {
  using C = typename F::template Call<Arguments...>::Base;
  using Result = tensor_t<decltype(C::form())>;

  template <class Target>
  static constexpr void into(Target& target, const F& op, const Arguments&... arguments) {
    using Assign = typename assignment_t<Target, Result>::Base;
    constexpr Route route = route_of<C, Arguments...>();
    constexpr std::index_sequence_for<Arguments...> each;
    if constexpr (route == Route::loop) {
      // The result of `+=` and its kin has the target's sizes, but that of another op may stretch to them.
      constexpr bool adds_no_strides = is_tensor<Target> && is_update<typename F::Rule>;
      using Way = std::conditional_t<adds_no_strides, loops::way_t<C, Arguments...>, loops::Dispatched<>>;
      write_stretched<Way, Assign>(target, loops::term_for<C>(each, arguments...));
    } else if constexpr (route == Route::fused) {
      loops::TermKeeper keeper;
      assign(brief_view(target), loops::composed_on<C>(each, keeper, arguments...));
    } else {
      if constexpr (route == Route::product && Target::rank() == 2)
        if (!__builtin_is_constant_evaluated() && multiply_in_place<C>(target, arguments...)) return;
      if constexpr (route == Route::general && has_kernel())
        if (!__builtin_is_constant_evaluated() && compute_in_place<C>(target, arguments...)) return;
      store_in(target, op(arguments...));
    }
  }

 private:
  static constexpr bool has_kernel() {
    if constexpr (primitive<typename F::Rule>)
      return !is_structural<typename F::Rule> && !needs_resolving<C, Arguments...> &&
             F::Rule::opcode != Opcode::set_dimension_size;
    return false;
  }
};

template <class F, class Whole, class... Others>
  requires updating_call<F, Whole, Others...>
struct Computing<F, Whole, Others...> {
  using Result = tensor_t<form_t<Whole>>;

  template <class Target>
  static constexpr void into(Target& target, const F& op, const Whole& whole, const Others&... others) {
    if constexpr (std::is_same_v<form_t<Target>, form_t<Whole>>) {
      Updating<F, Whole, Others...>::into(target, whole, others...);
    } else {
      store_in(target, op(whole, others...));
    }
  }
};

/// An Assignment for each of a tuple of targets.
struct Filling : Composite<2> {
  static constexpr const char* name = "compute_into";

  constexpr Result<DynShape> infer(Shapes x) const {
    const DynShape &target = x[0], &result = x[1];
    if (!target.is_tuple() && !result.is_tuple()) return Assignment{}.infer(x);
    if (!target.is_tuple() || !result.is_tuple() || target.elements().size() != result.elements().size())
      return error("{}: the function gives {}, but the targets are {}", {name, result, target});
    for (std::int64_t i = 0; i < target.elements().size(); ++i)
      XSHAPE_RETURN_IF_ERROR(infer({target.elements()[i], result.elements()[i]}));
    return target;
  }
};

template <class Target>
inline constexpr bool is_writable = !std::is_const_v<std::remove_pointer_t<decltype(std::declval<Target&>().data())>>;
template <class... Members>
inline constexpr bool is_writable<std::tuple<Members...>> = (is_writable<std::remove_reference_t<Members>> && ...);
template <class... Members>
inline constexpr bool is_writable<Nest<Members...>> = (is_writable<Members> && ...);
template <class Tree>
  requires own_tree<std::remove_const_t<Tree>>
inline constexpr bool is_writable<Tree> = !std::is_const_v<Tree> && is_writable<members_t<std::remove_const_t<Tree>>>;

template <class X>
inline constexpr bool is_targets = tensor_like<X>;
template <class... Members>
inline constexpr bool is_targets<std::tuple<Members...>> = (is_targets<std::remove_cvref_t<Members>> && ...);
template <class... Members>
inline constexpr bool is_targets<Nest<Members...>> = (is_targets<Members> && ...);
template <own_tree Tree>
inline constexpr bool is_targets<Tree> = is_targets<members_t<Tree>>;

}  // namespace detail

/// Stores `function(arguments...)` in a tensor or a view of the result's sizes, or in a struct or a std::tie of them. A
/// target may overlap the arguments. An op or a fused function writes straight into it where that is safe.
template <class Target, class Function, class... Arguments>
  requires detail::is_targets<std::remove_cvref_t<Target>>
constexpr void compute_into(Target&& target, const Function& function, const Arguments&... arguments) {
  using Plain = std::remove_cvref_t<Target>;
  static_assert(
      detail::is_writable<std::conditional_t<detail::is_standard_tuple<Plain>, Plain, std::remove_reference_t<Target>>>,
      "compute_into: the target is read-only");
  using Computing = detail::Computing<Function, Arguments...>;
  using Result = typename Computing::Result;
  using Check = std::conditional_t<tensor_like<Plain>, detail::assignment_t<Plain, Result>,
                                   detail::PlainCall<detail::Fixed<detail::Filling>, Plain, Result>>;
  if constexpr (Check::refused) {
    detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  } else {
    Computing::into(const_cast<Plain&>(target), function, arguments...);
  }
}

/// So that a generic function may use it: a traced value is replaced.
template <operand Target, class Function, class... Arguments>
  requires(detail::use_of<std::remove_const_t<Target>> > detail::Use::tensor)
constexpr void compute_into(Target& target, const Function& function, const Arguments&... arguments) {
  target = function(arguments...);
}

}  // namespace xshape
