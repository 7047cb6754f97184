// `fuse`: a function of tensors whose elementwise ops, moves and reductions run as one loop.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/tensor/assign.hpp"

namespace xshape {
namespace detail {

template <class X>
inline constexpr bool has_large_tensor = false;
template <loops::plain_tensor X>
inline constexpr bool has_large_tensor<X> = !inlined::is_small<form_t<X>>;
template <template <class...> class List, class... Members>
  requires is_standard_tuple<List<Members...>>
inline constexpr bool has_large_tensor<List<Members...>> = (has_large_tensor<std::remove_cvref_t<Members>> || ...);

template <class X>
concept no_data = operand<X> && (use_of<X> > Use::tensor || loops::holds_terms<X>);

/// One call of a fused function. The function itself is compiled for each instruction set, together with the loop.
template <class Function, class... Arguments>
class Fusion {
 public:
  template <class X>
  using Borrowed = decltype(loops::borrowed<Fusion>(std::declval<const X&>(), nullptr));
  using WayToStore = loops::Dispatched<>;

  /// False too if the compiler has just reported a mistake in the function's body.
  static constexpr bool is_callable = requires(const Function& function, Borrowed<Arguments>... x) { function(x...); };

  template <class F = Function>
  using Terms = std::remove_cvref_t<std::invoke_result_t<const F&, Borrowed<Arguments>...>>;

  /// `use.operator()<Way>(terms)` stores them.
  template <class Use, class Flags = simd::BuildFlags>
  static constexpr auto run(const Use& use, const Function& function, const Arguments&... arguments) {
    if (__builtin_is_constant_evaluated()) return by<loops::Loosely>(use, function, arguments...);
    return simd::dispatch<Flags>(Kernel<Use>{})(use, function, arguments...);
  }

 private:
  template <class Way>
  [[gnu::always_inline]] static constexpr auto by(const auto& use, const Function& function,
                                                  const Arguments&... arguments) {
    loops::TermKeeper keeper;
    XSHAPE_INLINE_CALLS return use.template operator()<Way>(function(loops::borrowed<Fusion>(arguments, &keeper)...));
  }

  template <class Use>
  struct Kernel {
    template <class Isa>
    [[gnu::always_inline]] static auto run(const Use& use, const Function& function, const Arguments&... arguments) {
      return by<loops::Within<Isa>>(use, function, arguments...);
    }

    template <class Isa>
    auto operator()(Isa) const {
      return simd::entry<std::conditional_t<loops::traits_of<Terms<>>.is_costly, Isa, typename Isa::Narrower>, Kernel>;
    }
  };
};

/// Small static tensors gain nothing, since their ops are inlined anyway. A function that is not generic takes no
/// terms.
template <class Function, class... Arguments>
concept may_take_terms =
    (has_large_tensor<Arguments> || ...) && !(no_data<Arguments> || ...) && !requires { &Function::operator(); };

template <class Function, class... Arguments>
concept makes_terms = may_take_terms<Function, Arguments...> && Fusion<Function, Arguments...>::is_callable &&
                      loops::holds_terms<typename Fusion<Function, Arguments...>::template Terms<>> &&
                      !loops::is_assigned_in<Fusion<Function, Arguments...>>;

/// Several terms, each for a target of its own.
template <class Way, class Numbering, class... Targets>
class Results;

template <class Way, std::size_t... i, class... Targets>
class Results<Way, std::index_sequence<i...>, Targets...> {
 public:
  /// In one loop if their sizes are equal. Each has the sizes of its target.
  [[gnu::always_inline]] static constexpr void write(const std::tuple<const Targets&...>& targets,
                                                     const auto&... terms) {
    std::tuple<loops::Destination<Targets>...> to{get<i>(targets)...};
    const auto& sizes = get<0>(to).sizes;
    constexpr bool may_be_equal =
        (std::is_same_v<typename loops::Destination<Targets>::Sizes, std::remove_cvref_t<decltype(sizes)>> && ...);
    bool is_one_loop = false;
    if constexpr (may_be_equal) is_one_loop = ((get<i>(to).sizes == sizes) && ...);
    (make_safe<i>(get<i>(to), is_one_loop, terms...), ...);
    if constexpr (may_be_equal)
      if (is_one_loop) loops::run<Way>(stores<0>(to, terms...), sizes);
    if (!is_one_loop) (store_alone<std::conditional_t<may_be_equal, loops::Loosely, Way>>(get<i>(to), terms), ...);
    (get<i>(to).finish(), ...);
  }

 private:
  template <std::size_t own>
  [[gnu::always_inline]] static constexpr void make_safe(auto& to, bool is_one_loop, const auto&... terms) {
    (to.make_safe_from(terms.node, terms.sizes, is_one_loop || i == own), ...);
  }

  template <std::size_t k>
  [[gnu::always_inline]] static constexpr auto stores(const auto& to, const auto& term, const auto&... others) {
    using Target = decltype(get<k>(to).array);
    if constexpr (sizeof...(others) == 0) {
      return loops::Store<Target, decltype(term.node)>{get<k>(to).array, term.node};
    } else {
      return loops::Store<Target, decltype(term.node), decltype(stores<k + 1>(to, others...))>{
          get<k>(to).array, term.node, stores<k + 1>(to, others...)};
    }
  }

  template <class Alone>
  [[gnu::always_inline]] static constexpr void store_alone(const auto& to, const auto& term) {
    loops::run<Alone>(loops::Store<decltype(to.array), decltype(term.node)>{to.array, term.node}, to.sizes);
  }
};

template <class X>
inline constexpr bool is_tuple_of_terms = false;
template <loops::lazy... Terms>
inline constexpr bool is_tuple_of_terms<std::tuple<Terms...>> = sizeof...(Terms) > 1;

/// Stores what a fused function gave in new tensors.
struct IntoNew {
  template <class Way, class X>
  [[gnu::always_inline]] constexpr auto operator()(const X& x) const {
    return loops::finished<Way>(x);
  }

  template <class Way, class... Terms>
    requires is_tuple_of_terms<std::tuple<Terms...>>
  [[gnu::always_inline]] constexpr auto operator()(const std::tuple<Terms...>& terms) const {
    return [&]<std::size_t... i>(std::index_sequence<i...> each) __attribute__((always_inline)) {
      std::tuple results{loops::blank<tensor_t<form_t<Terms>>>(get<i>(terms).term.sizes)...};
      Results<Way, decltype(each), tensor_t<form_t<Terms>>...>::write({get<i>(results)...}, get<i>(terms).term...);
      return results;
    }(std::index_sequence_for<Terms...>{});
  }
};

/// And in a target, or a tuple of them.
template <class Target>
struct Into {
  template <class Way, class X>
  [[gnu::always_inline]] constexpr void operator()(const X& x) const {
    if constexpr (loops::lazy<X>) {
      write_stretched<Way, typename assignment_t<Target, X>::Base>(target, x.term);
    } else {
      [&]<std::size_t... i>(std::index_sequence<i...> each) __attribute__((always_inline)) {
        Results<Way, decltype(each), std::remove_cvref_t<decltype(member_at<i>(target))>...>::write(
            {member_at<i>(target)...}, stretched(member_at<i>(target), get<i>(x))...);
      }(std::make_index_sequence<std::tuple_size_v<X>>{});
    }
  }

  template <class Member, class X>
  [[gnu::always_inline]] static constexpr auto stretched(const Member& member, const X& x) {
    using Family = loops::family_t<typename assignment_t<Member, X>::Base>;
    if constexpr (X::traits.folds != 0 && !Family::template keeps_axes<1>()) {
      return stretched(member, x.stored());
    } else {
      return Family::term(loops::term_of(member), x.term);
    }
  }

  const Target& target;
};

template <class Function>
class Fused {
 public:
  constexpr explicit Fused(const Function& its_function) : function(its_function) {}

  template <class... Arguments>
  constexpr auto operator()(const Arguments&... arguments) const {
    // Asked first and directly, so that the compiler lists few frames with a mistake in the function.
    if constexpr (decltype(has_mistake<Arguments...>(0))::value) {
      return function(to_literal(arguments)...);  // On Literals it compiles, so that error stays the only one.
    } else if constexpr (makes_terms<Function, Arguments...>) {
      return Fusion<Function, Arguments...>::run(IntoNew{}, function, arguments...);
    } else {
      return function(arguments...);
    }
  }

  Function function;

 private:
  template <class... Arguments>
  static constexpr bool is_tried =
      may_take_terms<Function, Arguments...> && (operand<Arguments> && ...) && std::is_class_v<Function>;

  template <class... Arguments, class = std::enable_if_t<is_tried<Arguments...>>>
  static auto has_mistake(int)
      -> decltype(void(std::declval<const Function&>()(
                      std::declval<typename Fusion<Function, Arguments...>::template Borrowed<Arguments>>()...)),
                  std::false_type{});
  template <class... Arguments>
  static std::bool_constant<is_tried<Arguments...>> has_mistake(long);
};

}  // namespace detail

/// A function that gives what `function` does, to rounding. On tensors, its elementwise ops, conversions, slices,
/// transposes, broadcasts and reductions run as one loop, with no temporaries. Any other op stores its operands.
template <class Function>
constexpr detail::Fused<Function> fuse(const Function& function) {
  return detail::Fused<Function>(function);
}

}  // namespace xshape
