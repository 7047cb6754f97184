// Sums of products in Einstein's notation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/everyday/equation.hpp"
#include "xshape/everyday/reductions.hpp"
#include "xshape/ops/algebra.hpp"

namespace xshape {
namespace detail::rules {

template <FixedText text>
struct Einsum : Composite<variadic> {
  static constexpr const char* name = "einsum";

  static constexpr bool takes(int operands, int) {
    const Result<Equation> equation = Equation::parse(text.view());
    return equation.ok() && equation->inputs.size() == operands;
  }
  static constexpr Error why_not(std::int64_t operands) {
    const Result<Equation> equation = Equation::parse(text.view());
    if (!equation) return equation.error();
    return error("einsum: {} has {} operands, but {} were given",
                 {Text(text.view()), equation->inputs.size(), operands});
  }

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(Equation::parse(text.view())->bound_to(x));
    return {};
  }

  template <class... Xs>
  static constexpr auto compose(const Xs&... xs) {
    if constexpr (types_tell_recipe<Xs...>()) {
      return follow(std::index_sequence_for<Xs...>{}, xs...);
    } else {
      return follow(std::index_sequence_for<Xs...>{}, dynamic(xs)...);
    }
  }

 private:
  struct RecipeFor {
    constexpr Recipe operator()(Shapes x) const { return Recipe(*Equation::parse(text.view())->bound_to(x), x); }
  };

  /// The order of three or more factors depends on their sizes, and a `dyn` under `...` may turn out to stretch.
  template <class... Xs>
  static constexpr bool types_tell_recipe() {
    if constexpr ((static_operand<Xs> && ...)) {
      const DynShape shapes[] = {DynShape(form_t<Xs>{})...};
      const Equation equation = *Equation::parse(text.view())->bound_to(shapes);
      Dims labels;
      for (std::int64_t i = 0; i < equation.inputs.size(); ++i) {
        for (std::int64_t axis = 0; axis < shapes[i].rank(); ++axis) {
          const std::int64_t label = equation.inputs[i][axis];
          if (shapes[i].dims()[axis].is_unbounded() && (sizeof...(Xs) > 2 || (label < 0 && equation.uses(label) > 1)))
            return false;
          if (!labels.contains(label)) labels.push_back(label);
        }
      }
      return labels.size() <= Dims::inline_capacity;
    } else {
      return false;
    }
  }

  /// How many letters of operand i stand there again.
  static constexpr std::int64_t repeats(std::int64_t i) {
    const Equation equation = *Equation::parse(text.view());
    std::int64_t count = 0;
    for (std::int64_t k = 0; k < equation.inputs[i].size(); ++k)
      count += equation.inputs[i].index_of(equation.inputs[i][k]) != k ? 1 : 0;
    return count;
  }

  template <std::size_t... i>
  static constexpr auto follow(std::index_sequence<i...>, const auto&... xs) {
    const Derivation recipe(RecipeFor{}, xs...);
    const auto arrange = recipe.step([](const Recipe& all) { return Transpose{{}, all.order}; });
    return arrange.after([&] { return multiplied<0, sizeof...(xs) - 1>(recipe, simplified<i>(recipe, xs)...); });
  }

  /// A view of a tensor that outlives the call; anything else as it is.
  template <class X>
  static constexpr auto borrowed(X&& x) {
    if constexpr (std::is_lvalue_reference_v<X> && requires { brief_view(x); }) {
      return brief_view(x);
    } else {
      return std::forward<X>(x);
    }
  }

  /// A repeated letter keeps the diagonal, and zeros elsewhere, for the sum.
  template <std::int64_t i, std::int64_t k = 0, class X>
  static constexpr auto simplified(const auto& recipe, const X& x) {
    if constexpr (k < repeats(i)) {
      const auto first = recipe.step([](const Recipe& all) { return all.counting(i, 2 * k); })(x);
      const auto second = recipe.step([](const Recipe& all) { return all.counting(i, 2 * k + 1); })(x);
      return simplified<i, k + 1>(recipe, xshape::select(xshape::eq(first, second), x, 0));
    } else {
      const auto sum = recipe.step([](const Recipe& all) { return all.sum(i); });
      return sum.then(x, [](auto&& each) { return borrowed(static_cast<decltype(each)>(each)); }, 0, xshape::add);
    }
  }

  /// Appends product k to the values, and so on to the last.
  template <std::int64_t k, std::int64_t count, class... Values>
  static constexpr auto multiplied(const auto& recipe, const Values&... values) {
    if constexpr (count == 0) {
      return xshape::copy(values...);
    } else {
      const auto multiply = recipe.step([](const Recipe& all) { return DotGeneral{{}, all.product(k).dims}; });
      const auto& lhs = recipe.pick([](const Recipe& all) { return all.product(k).lhs; }, values...);
      const auto& rhs = recipe.pick([](const Recipe& all) { return all.product(k).rhs; }, values...);
      if constexpr (k + 1 == count) {
        return multiply(lhs, rhs);
      } else {
        return multiplied<k + 1, count>(recipe, values..., multiply(lhs, rhs));
      }
    }
  }
};

}  // namespace detail::rules

/// NumPy's notation, for any number of operands: einsum<"qhd,khd->hqk">(q, k).
template <FixedText equation>
inline constexpr Op<detail::rules::Einsum<equation>> einsum{};

}  // namespace xshape
