// Derivatives of a function: their shapes, and the calls that take them. derivative/ records and computes them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/everyday/trees.hpp"

namespace xshape {
class Computation;
}

namespace xshape::detail {

enum class Derivative : std::uint8_t { grad, value_and_grad, jacobian, jvp };

constexpr const char* name_of(Derivative kind) {
  constexpr const char* names[] = {"grad", "value_and_grad", "jacobian", "jvp"};
  return names[static_cast<int>(kind)];
}

namespace rules {

constexpr std::int64_t count_of_kind(const DynShape& tree, Kinds kinds) {
  std::int64_t count = is_one_of(tree.element_type(), kinds) ? 1 : 0;
  for (const DynShape& member : tree.elements()) count += count_of_kind(member, kinds);
  return count;
}

/// In the place of each array of `y`, the tree `x`, whose arrays have the sizes of that one before their own.
constexpr DynShape jacobian_shape(const DynShape& y, const DynShape& x) {
  if (y.is_array() && x.is_array()) return {y.element_type(), joined(y.dims(), x.dims())};
  Vector<DynShape> members;
  for (const DynShape& member : (y.is_tuple() ? y : x).elements())
    members.push_back(jacobian_shape(y.is_tuple() ? member : y, y.is_tuple() ? x : member));
  return DynShape::tuple(members);
}

/// Of a function that gives `y` for `x`, by the arguments `which`. For jvp, `x` is the arguments and the directions.
constexpr Result<DynShape> derivative(Derivative kind, const Dims& which, Shapes x, const DynShape& y) {
  const char* op = name_of(kind);
  if (kind == Derivative::jvp) {
    if (compatible(x[0], x[1])) return tuple_result(op, {y.with_default_layout(), y.with_default_layout()});
    return error("{}: the directions {} must have the shapes of the arguments {}", {op, x[1], x[0]});
  }
  Vector<DynShape> chosen;
  for (const std::int64_t i : which) {
    if (i < 0 || i >= x.size()) return error("{}: there is no argument {}; the function has {}", {op, i, x.size()});
    if (which.index_of(i) != chosen.size()) return error("{}: argument {} is named twice", {op, i});
    if (count_of_kind(x[i], inexact_kinds) == 0)
      return error("{}: argument {} is {}, but only floats have derivatives", {op, i, x[i]});
    chosen.push_back(x[i].with_default_layout());
  }
  DynShape by = DynShape::tuple(chosen);  // No `?:` between shapes, whose temporaries g++ 12 frees twice.
  if (chosen.size() == 1) by = chosen[0];
  if (kind == Derivative::jacobian) {
    chosen.push_back(y);
    for (const DynShape& tree : chosen)
      if (count_of_kind(tree, float_kind) != leaf_count(tree))
        return error("{}: arguments and results must be real floats, but one is {}", {op, tree});
    DynShape result = jacobian_shape(y, by);
    const Result<void> valid = validate(result);
    if (!valid) return prefixed(op, valid.error());
    return result;
  }
  if (!y.is_scalar() || !is_floating(y.element_type()))
    return error("{}: the function gives {}, but needs to give one floating scalar; sum it, or take its jacobian",
                 {op, y});
  if (kind == Derivative::grad) return by;
  return tuple_result(op, {y, by});
}

template <Derivative its_kind, std::int64_t... numbers>
struct Differentiate : RuleDefaults {
  static constexpr Derivative kind = its_kind;
  static constexpr const char* name = name_of(kind);
  static constexpr int arity = variadic;
  static constexpr int function_count = 1;
  static constexpr bool calls_on_scalars = false;
  static constexpr bool passes_trees_on = kind == Derivative::grad || kind == Derivative::value_and_grad;
  static constexpr const char* usage = "a function, and then its arguments";

  static constexpr Dims which() { return {numbers...}; }

  template <class... Xs, class Y>
  static constexpr auto result_form(Nest<Xs...>, Nest<Y>) {
    if constexpr (kind == Derivative::jvp) {
      return tuple_form(Y{}, Y{});
    } else if constexpr (kind == Derivative::jacobian ||
                         ((numbers < 0 || numbers >= std::int64_t{sizeof...(Xs)}) || ...)) {
      return Unknown{};
    } else {
      using By = std::conditional_t<sizeof...(numbers) == 1, nth_t<0, nth_t<numbers, Xs...>...>,
                                    decltype(tuple_form(nth_t<numbers, Xs...>{}...))>;
      return std::conditional_t<kind == Derivative::grad, By, decltype(tuple_form(Y{}, By{}))>{};
    }
  }

  /// Which structs the result has, for arguments of these types.
  template <class... Xs>
  static constexpr auto result_model() {
    if constexpr (!passes_trees_on || ((numbers < 0 || numbers >= std::int64_t{sizeof...(Xs)}) || ...)) {
      return std::type_identity<Unknown>{};
    } else {
      using By = std::conditional_t<sizeof...(numbers) == 1, nth_t<0, nth_t<numbers, Xs...>...>,
                                    Nest<nth_t<numbers, Xs...>...>>;
      return std::type_identity<std::conditional_t<kind == Derivative::grad, By, Nest<Unknown, By>>>{};
    }
  }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return derivative(kind, which(), x, f[0].result); }
};

/// A copy that no derivative passes through.
struct StopGradient : Composite<1> {
  static constexpr const char* name = "stop_gradient";
  static constexpr bool needs_sizes = false;

  template <class Form>
  static constexpr Form result_form(Nest<Form>, auto) {
    return {};
  }
  constexpr Result<DynShape> infer(Shapes x) const { return x[0].with_default_layout(); }

  template <class X>
  static constexpr auto compose(const X& x) {
    return Backend<use_of<X>>::without_derivative(x);
  }
};

}  // namespace rules

/// derivative/on_data.hpp defines it. A compiler that lacks the definition prints the name.
template <class Call>
struct a_derivative_needs_derivatives_hpp;

/// What `grad` and its kin give: a function for all four uses.
template <class Rule, class Function>
class Differentiated {
 public:
  constexpr explicit Differentiated(const Function& function) : function_(function) {}

  // clang-format off
  template <class... Xs>
  constexpr auto operator()(const Xs&... xs) const {
    using Plain = std::conditional_t<has_own_tree<Nest<Xs...>>, OnModels<Function, Xs...>, Function>;
    using Model = typename decltype(Rule::template result_model<Xs...>())::type;
    std::conditional_t<has_own_tree<Nest<Xs...>>, const Plain, const Plain&> function(function_);
    read_body(function, first_call<Fixed<Rule>, 0, Plain, Xs...>());
    using Call = call_t<Fixed<Rule>, Plain, Xs...>;
    if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
    else if constexpr (Call::Base::use == Use::shape) return like<Model>(Call::run({}, function, xs...));
    else return like<Model>(a_derivative_needs_derivatives_hpp<Call>::run(function, xs...));
  }
  // clang-format on

 private:
  Function function_;
};

/// With no number, it is by the first argument.
template <Derivative kind, class Function, std::int64_t... which>
using differentiated_t = Differentiated<
    std::conditional_t<sizeof...(which) == 0, rules::Differentiate<kind, 0>, rules::Differentiate<kind, which...>>,
    Function>;

/// Calls a function on the members of a tuple. The second parameter stands for the directions.
template <class Function>
class OnMembers {
 public:
  constexpr explicit OnMembers(const Function& function) : function_(function) {}
  constexpr auto operator()(const auto& tuple, const auto&) const { return with_members(tuple, function_); }

 private:
  Function function_;
};

template <class T>
concept function_of_operands = !std::is_same_v<T, Computation> && !std::is_same_v<T, Result<Computation>>;

namespace qualified {

/// A function that gives the gradient of `function`, whose result is one scalar: by the first argument, by another, or
/// a tuple of those by several.
template <std::int64_t... which, function_of_operands Function>
constexpr auto grad(const Function& function) {
  return differentiated_t<Derivative::grad, Function, which...>(function);
}

/// The same, giving (the value, the gradient).
template <std::int64_t... which, function_of_operands Function>
constexpr auto value_and_grad(const Function& function) {
  return differentiated_t<Derivative::value_and_grad, Function, which...>(function);
}

/// The same for any result. It has the result's sizes, and then the argument's.
template <std::int64_t... which, function_of_operands Function>
constexpr auto jacobian(const Function& function) {
  return differentiated_t<Derivative::jacobian, Function, which...>(function);
}

/// (function, xs::tuple(arguments...), xs::tuple(directions...)) -> (the value, its derivative along the directions)
template <class Function, operand Arguments, operand Directions>
constexpr auto jvp(const Function& function, const Arguments& arguments, const Directions& directions) {
  static_assert(member_count<form_t<Arguments>> >= 0,
                "jvp: give the arguments as xs::tuple(x, ...), and the directions likewise");
  return differentiated_t<Derivative::jvp, OnMembers<Function>>(OnMembers<Function>(function))(arguments, directions);
}

inline constexpr Op<rules::StopGradient> stop_gradient{};

}  // namespace qualified
}  // namespace xshape::detail
