// Rearranging, repeating and reducing axes by name, in the notation of einops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/everyday/folds.hpp"
#include "xshape/everyday/pattern.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape {
namespace detail::rules {

struct Rearranging {
  static constexpr const char* name = "rearrange";
};
struct Repeating {
  static constexpr const char* name = "repeat";
};

/// `Action` is one of those two, or the rule of a reduction.
template <class Action, FixedText text, Axis... axes>
struct ByPattern : Composite<1> {
  static constexpr const char* name = Action::name;
  static constexpr Pattern::Kind kind = [] {
    if (std::is_same_v<Action, Rearranging>) return Pattern::rearranges;
    return std::is_same_v<Action, Repeating> ? Pattern::repeats : Pattern::reduces;
  }();

  /// A trace keeps a name that is given as a size in its ops, and a tensor cannot tell what number that is.
  static constexpr bool needs_sizes = !(axes.size.is_named() || ...);
  static constexpr bool resolve(const DynShape&, const DynShape&) { return needs_sizes; }

  static constexpr Pattern pattern() {
    const Axis given[] = {axes..., {}};
    return {text.view(), kind, {given, sizeof...(axes)}};
  }

  constexpr Result<void> check(Shapes x) const {
    const Pattern read = pattern();
    if (!read.ok()) return prefixed(name, read.failure);
    const Rearrangement steps(read, x[0]);
    if (!steps.failure.message().empty()) return prefixed(name, steps.failure);
    return {};
  }

  template <class X>
  static constexpr auto compose(const X& x) {
    if constexpr (has_long_lists<X>()) {
      return compose(dynamic(x));
    } else {
      const Derivation steps([](Shapes in) { return Rearrangement(pattern(), in[0]); }, x);
      const auto split = steps.step([](const Rearrangement& all) { return Reshape{{}, all.split}; });
      const auto reorder = steps.step([](const Rearrangement& all) { return Transpose{{}, all.order}; });
      const auto merge = steps.step([](const Rearrangement& all) { return Reshape{{}, all.merged}; });
      return merge.after([&] {
        return split.then(x, [&](const auto& apart) {
          if constexpr (kind == Pattern::rearranges) {
            return reorder(apart);
          } else if constexpr (kind == Pattern::repeats) {
            return reorder.then(apart,
                                steps.step([](const Rearrangement& all) { return BroadcastInDim{{}, all.grown}; }));
          } else {
            return reorder.if_needed(reduced(apart, std::make_index_sequence<dropped_count()>{}));
          }
        });
      });
    }
  }

 private:
  /// No constant holds a list that needs the heap.
  template <class X>
  static constexpr bool has_long_lists() {
    if constexpr (static_operand<X>) {
      const Rearrangement steps(pattern(), form_t<X>{});
      return larger(larger(steps.split.size(), steps.grown.sizes.size()), steps.merged.size()) > Dims::inline_capacity;
    }
    return false;
  }

  static constexpr std::int64_t dropped(std::int64_t i) { return pattern().dropped()[i]; }
  static constexpr std::size_t dropped_count() {
    return static_cast<std::size_t>(larger(pattern().dropped().size(), 0));
  }

  template <std::size_t... i>
  static constexpr auto reduced(const auto& x, std::index_sequence<i...>) {
    return Op<typename Action::template Over<dropped(i)...>>{}(x);
  }
};

}  // namespace detail::rules

/// Splits, reorders and merges axes: rearrange<"b t (h d) -> b h t d", Axis{"h", 8}>(x).
template <FixedText pattern, Axis... sizes>
inline constexpr Op<detail::rules::ByPattern<detail::rules::Rearranging, pattern, sizes...>> rearrange{};

/// The same, with new axes along which the elements repeat: repeat<"t d -> t (n d)", Axis{"n", 4}>(x).
template <FixedText pattern, Axis... sizes>
inline constexpr Op<detail::rules::ByPattern<detail::rules::Repeating, pattern, sizes...>> repeat{};

// The same, with a reduction over the axes that are on the left alone: mean<"b t d -> b d">(x).
#define XSHAPE_REDUCTION(function, ...)                                                        \
  template <FixedText pattern, Axis... sizes, class X>                                         \
  constexpr auto(function)(const X& x, detail::Location where = detail::Location::current()) { \
    using Rule = detail::rules::ByPattern<detail::rules::__VA_ARGS__, pattern, sizes...>;      \
    using Call = detail::call_t<detail::Fixed<Rule>, X>;                                       \
    if constexpr (Call::refused) {                                                             \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();                 \
    } else {                                                                                   \
      return Call::run(where, x);                                                              \
    }                                                                                          \
  }

XSHAPE_REDUCTION(sum, Total<false, false>)
XSHAPE_REDUCTION(mean, Mean<false>)
XSHAPE_REDUCTION(max, Extremum<true, false>)
XSHAPE_REDUCTION(min, Extremum<false, false>)
XSHAPE_REDUCTION(any, Quantifier<true, false>)
XSHAPE_REDUCTION(all, Quantifier<false, false>)

namespace detail::qualified {
XSHAPE_REDUCTION(prod, Total<true, false>)
}  // namespace detail::qualified

#undef XSHAPE_REDUCTION

}  // namespace xshape
