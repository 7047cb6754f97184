// Ops on terms. A loop makes a larger term, and any other op runs on what is stored.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/everyday/derivative.hpp"
#include "xshape/tensor/loops/lazy.hpp"

namespace xshape::detail::loops {

template <class X>
inline constexpr bool holds_terms = lazy<X>;
template <template <class...> class List, class... Members>
  requires is_standard_tuple<List<Members...>>
inline constexpr bool holds_terms<List<Members...>> = (holds_terms<std::remove_cvref_t<Members>> || ...);

template <class Rule>
inline constexpr bool passes_on =
    std::is_same_v<Rule, rules::MakeTuple> || std::is_same_v<Rule, rules::GetTupleElement> ||
    std::is_same_v<Rule, rules::Copy> || std::is_same_v<Rule, rules::StopGradient>;

template <class C, class... Operands>
concept call_on_terms =
    (lazy<Operands> || ...) || (passes_on<typename C::Rule> && C::is_static && (holds_terms<Operands> || ...));

template <class X>
inline constexpr int depth_of = 0;
template <lazy X>
inline constexpr int depth_of<X> = X::depth;

template <class X>
inline constexpr Traits traits_of{.nodes = 1};
template <lazy X>
inline constexpr Traits traits_of<X> = X::traits;
template <class... Members>
inline constexpr Traits traits_of<std::tuple<Members...>> = (Traits{} + ... + traits_of<Members>);

template <class First, class... Rest>
[[gnu::always_inline]] constexpr const auto& first_term([[maybe_unused]] const First& first,
                                                        [[maybe_unused]] const Rest&... rest) {
  if constexpr (lazy<First>) {
    return first;
  } else {
    return first_term(rest...);
  }
}

/// A composite whose steps are loops, on terms that are known to live long enough. Sizes that are equal and neither
/// empty nor huge pass every such composite's check.
template <class C, std::size_t... i>
[[gnu::always_inline]] constexpr auto composed(std::index_sequence<i...>, const auto&... x) {
  if constexpr (C::Rule::checks_actual_sizes || sizeof...(i) > 1) {
    constexpr int rank = [] {
      Index most = 0;
      ((most = larger(most, operand_form_t<C, i>::rank())), ...);
      return static_cast<int>(most);
    }();
    const Joint<true, Aligned<operand_form_t<C, i>, trailing(operand_form_t<C, i>::rank(), rank)>...> joint(
        x.term.sizes...);
    const Index count = joint.sizes.product();
    Check<C>::unless(joint.are_equal && count > 0 && count <= INT32_MAX && count == nth<0>(x...).size(),
                     x.term.sizes...);
  }
  return typename C::Rule{}.compose(x...);
}

template <class C, class Numbering, class... Operands>
class OnTerms;

template <class Maker, class Applieds, class... Operands, std::size_t... i>
class OnTerms<Call<Maker, Applieds, Operands...>, std::index_sequence<i...>> {
  using C = Call<Maker, Applieds, Operands...>;
  using Rule = typename C::Rule;

 public:
  /// Whether it needs no rule at run time.
  static constexpr bool is_direct() {
    if constexpr (passes_on<Rule>) return C::is_static;
    return is_term<C, Operands...>() || (Rule::is_fused && has_plain_types<C, Operands...>());
  }

  [[gnu::always_inline]] static constexpr auto run_directly(const Operands&... x) {
    if constexpr (std::is_same_v<Rule, rules::MakeTuple>) {
      return std::make_tuple(member(x)...);
    } else if constexpr (std::is_same_v<Rule, rules::GetTupleElement>) {
      return member(get<static_cast<std::size_t>(Maker::rule().index)>(x...));
    } else if constexpr (passes_on<Rule>) {
      return member(x...);
    } else if constexpr (is_term<C, Operands...>()) {
      return grown(first_term(x...), prepared<i>(first_term(x...), x)...);
    } else {
      return composed<C>(std::index_sequence<i...>{}, as_term<i>(first_term(x...), x)...);
    }
  }

  /// As on tensors. The result is a term again.
  [[gnu::always_inline]] static constexpr auto run(const Rule& rule, const auto& functions, const Operands&... x) {
    if constexpr (opcode_in<C> == Opcode::while_loop) first_term(x...).note_assignment();
    return on_stored(first_term(x...), rule, functions, in_memory(x)...);
  }

 private:
  static constexpr int depth = [] {
    int most = 0;
    ((most = depth_of<Operands> > most ? depth_of<Operands> : most), ...);
    return most;
  }();

  template <class X>
  [[gnu::always_inline]] static constexpr auto member(const X& x) {
    if constexpr (holds_terms<X>) {
      return x;
    } else {
      return cast<form_t<X>>(x);
    }
  }

  /// A tensor may change or end before the term is stored, so it is copied.
  template <std::size_t k, class Peer, class X>
  [[gnu::always_inline]] static constexpr auto as_term(const Peer& peer, const X& x) {
    if constexpr (lazy<X>) {
      return x;
    } else {
      return lazy_of<typename Peer::Fusion, 0, operand_form_t<C, k>>(operand_term<C, k>(x), peer.keeper).stored();
    }
  }

  /// Whether operand k would otherwise be computed many times over, or make the term too large.
  template <std::size_t k>
  static constexpr bool must_store() {
    using Family = family_t<C>;
    constexpr Traits own = traits_of<nth_t<k, Operands...>>, all = (traits_of<Operands> + ...);
    constexpr int folds_before = (0 + ... + (i < k ? traits_of<Operands>.folds : 0));
    if (own.folds != 0 && (folds_before != 0 || !Family::template keeps_axes<k>())) return true;
    if (Family::template repeats<k>() && (own.is_costly || own.nodes > most_nodes / 4)) return true;
    return all.nodes > most_nodes && own.nodes > most_nodes / int{sizeof...(i) + 1};
  }

  template <std::size_t k>
  [[gnu::always_inline]] static constexpr auto prepared(const auto& peer, const auto& x) {
    if constexpr (must_store<k>()) {
      return x.stored();
    } else {
      return as_term<k>(peer, x);
    }
  }

  template <class Peer, class... Terms>
  [[gnu::always_inline]] static constexpr auto grown(const Peer& peer, const Terms&... x) {
    constexpr int deepest = depth + (((Terms::depth > depth) || ...) ? 1 : 0);
    return lazy_of<typename Peer::Fusion, deepest, decltype(C::form())>(family_t<C>::term(x.term...), peer.keeper);
  }

  template <class X>
  [[gnu::always_inline]] static constexpr decltype(auto) in_memory(const X& x) {
    if constexpr (lazy<X>) {
      return x.in_memory();
    } else {
      return (x);
    }
  }

  template <class Peer, class... Stored>
  [[gnu::always_inline]] static constexpr auto on_stored(const Peer& peer, const Rule& rule, const auto& functions,
                                                         const Stored&... x) {
    using Result = decltype(on_tensors(rule, functions, x...));
    if constexpr (holds_terms<std::remove_cvref_t<decltype(borrowed<typename Peer::Fusion>(std::declval<Result>(),
                                                                                           nullptr))>>) {
      return borrowed<typename Peer::Fusion, depth + 1>(peer.keeper->keep(on_tensors(rule, functions, x...)),
                                                        peer.keeper);
    } else {
      return on_tensors(rule, functions, x...);
    }
  }

  template <class... Stored>
  [[gnu::noinline]] static constexpr auto on_tensors(const Rule& rule, const auto& functions, const Stored&... x) {
    return Backend<C::use>::template run<Call<Maker, Applieds, Stored...>>({}, rule, functions, x...);
  }
};

template <class C>
using on_terms_t = OnTerms<C, std::make_index_sequence<C::Inputs::count>>;

/// What a function of terms gave, as tensors.
template <class Way, class X>
[[gnu::always_inline]] constexpr auto finished(const X& x) {
  if constexpr (lazy<X>) {
    return tensor_of<tensor_t<form_t<X>>, std::conditional_t<X::rank() == 0, Small, Way>>(x.term);
  } else if constexpr (holds_terms<X>) {
    return with_members(x, [](const auto&... members) { return std::make_tuple(finished<Way>(members)...); });
  } else {
    return x;
  }
}

template <class Way>
struct FusionOfComposite {
  using WayToStore = Way;
};

/// A composite on tensors, as a term.
template <class C, std::size_t... i, class... Operands>
[[gnu::always_inline]] constexpr auto composed_on(std::index_sequence<i...> each, TermKeeper& keeper,
                                                  const Operands&... x) {
  using Fusion = FusionOfComposite<way_t<C, Operands...>>;
  return composed<C>(each, lazy_of<Fusion, 0, operand_form_t<C, i>>(operand_term<C, i>(x), &keeper)...);
}

}  // namespace xshape::detail::loops
