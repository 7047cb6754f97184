// Derivatives of tensors, computed at once. A small Jacobian takes Duals; anything else is traced and then run.
#pragma once

#include <tuple>
#include <utility>

#include "xshape/derivative/dual.hpp"
#include "xshape/derivative/kept.hpp"
#include "xshape/trace/builder.hpp"

namespace xshape::detail {

/// How many elements a tree of small arrays of native numbers has. For any other it is more than any of those.
template <class Form>
inline constexpr std::int64_t small_count = INT32_MAX;
template <small_form Form>
  requires std::is_arithmetic_v<typename tensor_t<Form>::value_type>
inline constexpr std::int64_t small_count<Form> = element_count(DynShape(Form{}));
template <class... Members>
inline constexpr std::int64_t small_count<Tuple<Members...>> = (0 + ... + small_count<Members>);

template <class Call, class Function, class... Xs>
class DerivativeTask {
  using Rule = typename Call::Rule;
  using Form = decltype(Call::Base::form());
  using Duals = Backend<Use::dual>;

  /// A function with no room for a reference has captured no large array.
  static constexpr bool is_small =
      sizeof(Function) < sizeof(void*) && (small_count<Form> + ... + small_count<form_t<Xs>>) < INT32_MAX;

  /// A struct of duals would have the function in its members' types, and g++ warns of that in a user's header.
  static constexpr bool takes_structs = has_own_tree<Nest<Xs...>>;

  static constexpr std::int64_t directions() {
    constexpr std::int64_t counts[] = {small_count<form_t<Xs>>...};
    std::int64_t sum = 0;
    for (const std::int64_t i : Rule::which()) sum += i >= 0 && i < std::int64_t{sizeof...(Xs)} ? counts[i] : 0;
    if (Rule::kind == Derivative::jvp) return 1;
    return Rule::kind == Derivative::jacobian ? sum : INT32_MAX;
  }

 public:
  static constexpr int most_directions = 32;
  static constexpr int count = static_cast<int>(smaller(directions(), most_directions));

  constexpr explicit DerivativeTask(const Function& function, const Xs&... xs) : function_(function), xs_(xs...) {}

  constexpr tensor_t<Form> result() {
    if constexpr ((small_count<form_t<Xs>> + ...) < INT32_MAX && Call::Base::is_static && !takes_structs &&
                  directions() <= most_directions) {
      return by_duals(std::index_sequence_for<Xs...>{});
    } else {
      return by_graph();
    }
  }

  [[gnu::noinline]] static void detour(void* task) {
    auto& self = *static_cast<DerivativeTask*>(task);
    *self.destination_ = self.by_graph();
  }

 private:
  tensor_t<Form> by_graph() const {
    static KeptDerivative<!is_small> kept;
    const auto recorded = [&](const Xs&... xs) { return xshape::trace(function_, xs...); };
    return cast<Form>(kept.run(Rule::kind, Rule::which(), with_members(xs_, recorded), to_literal(xs_)));
  }

  /// Calls `visit(array, others...)` for each array of trees that nest alike.
  template <class Tree>
  static constexpr void each_array(const auto& visit, Tree& tree, auto&... others) {
    if constexpr (is_standard_tuple<std::remove_const_t<Tree>>) {
      const auto member = [&]<std::size_t i>() { each_array(visit, get<i>(tree), get<i>(others)...); };
      [&]<std::size_t... i>(std::index_sequence<i...>) {
        (member.template operator()<i>(), ...);
      }(std::make_index_sequence<std::tuple_size_v<Tree>>{});
    } else {
      visit(tree, others...);
    }
  }

  /// With the function inlined, the compiler knows which values move, and whether any is lost.
  template <std::size_t... i>
  [[gnu::flatten]] constexpr tensor_t<Form> by_duals(std::index_sequence<i...>) {
    auto arguments = std::make_tuple(Duals::as<DerivativeTask, form_t<tensor_t<form_t<Xs>>>>(get<i>(xs_))...);
    seed(Rule{}, arguments);
    const auto y = Duals::as<DerivativeTask, decltype(Call::Base::template Function<0>::result_form())>(
        function_(std::as_const(get<i>(arguments))...));
    tensor_t<Form> result;
    if (const Detour lost = Duals::loss_in(y)) {
      destination_ = &result;
      lost(this);
    } else if constexpr (Rule::kind == Derivative::jvp) {
      each_array([](auto& value, auto& tangent, const auto& dual) { copy_out(value, tangent, dual); }, get<0>(result),
                 get<1>(result), y);
    } else {
      each_array([](const auto& dual, auto& blocks) { copy_out(blocks, dual); }, y, result);
    }
    return result;
  }

  /// Each element of the chosen arguments has a direction of its own.
  template <Derivative kind, std::int64_t... which>
  constexpr void seed(rules::Differentiate<kind, which...>, auto& arguments) const {
    if constexpr (kind == Derivative::jvp) {
      each_array([](auto& dual, const auto& direction) { dual.move_by([&](int) { return direction.value; }); },
                 get<0>(arguments), get<1>(arguments));
    } else {
      int next = 0;
      const auto set = [&](auto& dual) {
        dual.moves = true;
        constexpr std::int64_t size = small_count<form_t<std::remove_reference_t<decltype(dual)>>>;
#pragma GCC unroll 32
        for (std::int64_t k = 0; k < size; ++k) dual.tangents[next++].data()[k] = 1;
      };
      (each_array(set, get<which>(arguments)), ...);
    }
  }

  template <class Y>
  static constexpr void copy_out(auto& value, auto& tangent, const Y& y) {
    if constexpr (small_form<form_t<Y>>) {
      value = y.value;
      tangent = y.tangents[0];
    }
  }

  template <class Y>
  static constexpr void copy_out(auto& blocks, const Y& y) {
    if constexpr (small_form<form_t<Y>>) {
      const auto* tangent = y.tangents;
      each_array(
          [&](auto& block) {
            constexpr std::int64_t rows = small_count<form_t<Y>>;
            const std::int64_t columns = block.size() / rows;
#pragma GCC unroll 8
            for (std::int64_t row = 0; row < rows; ++row)
#pragma GCC unroll 8
              for (std::int64_t column = 0; column < columns; ++column)
                block.data()[row * columns + column] = tangent[column].data()[row];
            tangent += columns;
          },
          blocks);
    }
  }

  const Function& function_;
  std::tuple<const Xs&...> xs_;
  tensor_t<Form>* destination_ = nullptr;
};

template <class Call>
struct a_derivative_needs_derivatives_hpp {
  using Form = decltype(Call::Base::form());

  template <class Function, class... Xs>
  static constexpr auto run(const Function& function, const Xs&... xs) {
    constexpr Use use = use_with_captures<Function, Xs...>();
    if constexpr (Call::Base::use == Use::traced) {
      return Call::run({}, function, xs...);
    } else if constexpr (Call::Base::use == Use::dual) {
      return Backend<Use::dual>::lost<Form>(xs...);
    } else if constexpr (use == Use::dual) {
      return Backend<Use::dual>::lost<Form>(function(cast<form_t<Xs>>(xs)...));
    } else if constexpr (use == Use::traced) {
      const auto inside = [&](Builder builder) {
        return Differentiated<typename Call::Rule, Function>(function)(builder.constant(xs)...);
      };
      return inside(dynamic(function(cast<form_t<Xs>>(xs)...)).builder());
    } else {
      return DerivativeTask<Call, Function, Xs...>(function, xs...).result();
    }
  }

 private:
  /// A function may have captured the values of a trace, or of a derivative around this one.
  template <class Function, class... Xs>
  static constexpr Use use_with_captures() {
    if constexpr (std::is_empty_v<Function> || Call::Base::use != Use::tensor) {
      return Use::tensor;
    } else {
      return use_of<std::remove_cvref_t<std::invoke_result_t<const Function&, tensor_t<form_t<Xs>>...>>>;
    }
  }
};

}  // namespace xshape::detail
