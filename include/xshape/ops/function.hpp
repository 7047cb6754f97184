// The functions that ops such as reduce and while_loop take: their parameters, and their static signatures.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/ops/rule.hpp"

namespace xshape {
class DynValue;
}

namespace xshape::detail {

/// The function arguments of one call.
template <class... Fs>
struct Functions {
  template <std::size_t>
  void get() const;  // only named, where a pack turns out to be empty
};

template <class First, class... Rest>
struct Functions<First, Rest...> {
  constexpr explicit Functions(const First& head, const Rest&... tail) : first(head), rest{tail...} {}

  template <std::size_t i>
  constexpr const auto& get() const {
    if constexpr (i == 0) {
      return first;
    } else {
      return rest.template get<i - 1>();
    }
  }

  const First& first;
  Functions<Rest...> rest;
};

template <class F>
concept op_object = requires { typename F::Rule; };

/// The shapes of a call's operands, with the types that its C++ scalars adopt.
template <class Rule, class... Operands>
struct OperandShapes : ShapesOf<sizeof...(Operands)> {
  using Read = ShapesOf<sizeof...(Operands)>;
  static constexpr int count = sizeof...(Operands);

  /// From the operands' types.
  constexpr OperandShapes() : Read(form_t<Operands>{}...) { adopt(); }

  /// As they are at run time.
  constexpr explicit OperandShapes(const Operands&... operands) : Read(operands...) { adopt(); }

  constexpr void adopt() {
    if constexpr (((use_of<Operands> == Use::scalar) || ...))
      if (this->status.ok())
        this->status = adopt_scalar_types(Rule::name, Rule::type_group, this->shapes, {use_of<Operands>...});
  }
};

/// Of parameter `j` of a call's function `f`.
template <class Rule>
constexpr DynShape parameter_shape(Shapes operands, int f, int j) {
  const DynShape& source = operands[Rule::parameter_source(f, j, static_cast<int>(operands.size()))];
  if (!Rule::calls_on_scalars) return source.with_default_layout();
  // The rule will refuse an operand that is no array; until then any scalar will do.
  return DynShape(source.is_array() ? source.element_type() : ElementType::f32);
}

template <class Rule, int f, int j, class... Operands>
struct Parameter {
  static constexpr Result<DynShape> get() {
    const OperandShapes<Rule, Operands...> inputs;
    return parameter_shape<Rule>(inputs.shapes, f, j);
  }

  static constexpr auto form() {
    using Source = form_t<nth_t<Rule::parameter_source(f, j, sizeof...(Operands)), Operands...>>;
    if constexpr ((static_shape<form_t<Operands>> && ...) && !Rule::calls_on_scalars && is_static_tuple<Source>) {
      return default_layout_t<Source>{};
    } else if constexpr ((static_shape<form_t<Operands>> && ...)) {
      return expand_t<Parameter>{};
    } else if constexpr (Rule::calls_on_scalars) {
      return Unknown{};
    } else {
      return erased(Source{});
    }
  }
};

template <class Form>
using shape_argument_t = std::conditional_t<static_shape<Form>, Form, unshaped_t<Result<DynShape>, Form>>;

template <class F, class... Forms>
concept takes_shapes = requires(const F& function) {
  { function(std::declval<shape_argument_t<Forms>>()...) } -> operand;
};

/// A function F applied to parameters of these forms.
template <class F, class... Forms>
struct Applied {
  static constexpr int arity = sizeof...(Forms);

  /// A function that is only ever traced may name DynValue, and then use what only a recorded value has.
  template <Use use>
  static constexpr bool is_callable() {
    if constexpr (takes_shapes<F, Forms...> || use != Use::traced) {
      return takes_shapes<F, Forms...>;
    } else {
      return std::is_invocable_v<const F&, std::conditional_t<true, const DynValue&, Forms>...>;
    }
  }

  static constexpr auto result_form() {
    if constexpr (takes_shapes<F, Forms...>) {
      return form_t<std::remove_cvref_t<std::invoke_result_t<const F&, shape_argument_t<Forms>...>>>{};
    } else {
      return Unknown{};
    }
  }
  static constexpr bool is_static = static_shape<decltype(result_form())> && (static_shape<Forms> && ...);
  static constexpr Result<DynShape> result() { return DynShape(result_form()); }
};

/// An op object is asked, not called, so that its refusal becomes the outer op's.
template <op_object F, static_shape... Forms>
struct Applied<F, Forms...> {
  static constexpr int arity = sizeof...(Forms);
  static constexpr bool is_static = true;

  template <Use>
  static constexpr bool is_callable() {
    return true;
  }
  static constexpr Unknown result_form() { return {}; }
  static constexpr Result<DynShape> result() { return F::template Call<Forms...>::get(); }
};

/// Calls `function` with `make(form, j)` for each parameter j.
template <class F, class... Forms, class Make>
constexpr auto invoke(Applied<F, Forms...>, const F& function, Make make) {
  return [&]<int... j>(std::integer_sequence<int, j...>) {
    return function(make(Forms{}, std::integral_constant<int, j>{})...);
  }(std::make_integer_sequence<int, sizeof...(Forms)>{});
}

/// A function that takes only run-time shapes gets those. So does one in whose body the compiler has just reported a
/// mistake, which therefore stays the only error.
template <class F, class... Forms>
auto apply_to(Forms...) {
  if constexpr (op_object<F>) {
    return Applied<F, Forms...>{};
  } else if constexpr (takes_shapes<F, Forms...>) {
    return Applied<F, Forms...>{};
  } else {
    return Applied<F, decltype(erased(Forms{}))...>{};
  }
}

template <class Rule, int f, class F, class... Operands, int... j>
auto applied(std::integer_sequence<int, j...>) -> decltype(apply_to<F>(Parameter<Rule, f, j, Operands...>::form()...));

/// F as function number `f` of a call.
template <class Rule, int f, class F, class... Operands>
using applied_t = decltype(applied<Rule, f, F, Operands...>(
    std::make_integer_sequence<int, Rule::parameter_count(sizeof...(Operands))>{}));

}  // namespace xshape::detail
