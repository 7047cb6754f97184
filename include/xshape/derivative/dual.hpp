// A small tensor with its derivatives along a few directions, and the ops on it: forward mode with no graph.
//
// Where an op has no such form, its result is lost, and says how to take the whole derivative through a graph. So only
// a function that has such an op compiles that way.
#pragma once

#include <tuple>
#include <utility>

#include "xshape/derivative/partials.hpp"
#include "xshape/graph/value.hpp"
#include "xshape/tensor.hpp"

namespace xshape::detail {

using Detour = void (*)(void* task);

template <class Form>
concept small_form = inlined::is_small<Form>;

/// Task has the `count` of directions, and the `detour`. One whose form is not small is always lost.
template <class Task, class Form>
struct Dual : indexable::Members<Dual<Task, Form>> {
  template <data_of<Form> X>
  constexpr Dual& operator=(const X&) {
    return *this;
  }

  Detour lost = nullptr;
};

template <class Task, small_form Form>
struct Dual<Task, Form> {
  using Array = tensor_t<Form>;
  static constexpr int count = std::is_floating_point_v<typename Array::value_type> ? Task::count : 0;

  template <data_of<Form> X>
  constexpr Dual& operator=(const X& constant) {
    return *this = Dual{.value = cast<Form>(constant), .lost = lost};
  }

  // As a tensor's members, which are quicker than the ops.
  constexpr auto operator[](auto index) const { return take<0>(index); }
  template <std::int64_t axis>
  constexpr auto take(auto index) const {
    return mapped([&](const Array& each) { return each.template take<axis>(index); });
  }
  template <std::int64_t... where>
  constexpr auto slice() const {
    return mapped([](const Array& each) { return each.template slice<where...>(); });
  }
  template <std::int64_t... bounds>
  constexpr auto block() const {
    return mapped([](const Array& each) { return each.template block<bounds...>(); });
  }

  /// Sets each tangent to `of(direction)`.
  constexpr void move_by(const auto& of) {
    moves = count != 0;
    [&]<int... k>(std::integer_sequence<int, k...>) {
      ((tangents[k] = cast<Form>(of(k))), ...);
    }(std::make_integer_sequence<int, count>{});
  }

  Array value{};
  Array tangents[count == 0 ? 1 : count]{};
  bool moves = false;  // If not, the tangents are zeros that no infinity can turn into NaNs.
  Detour lost = nullptr;

 private:
  constexpr auto mapped(const auto& part) const {
    using Part = form_t<decltype(part(value))>;
    Dual<Task, Part> result{.value = cast<Part>(part(value)), .lost = lost};
    if (moves) result.move_by([&](int k) { return part(tangents[k]); });
    return result;
  }
};

/// What is left of one whose shape its type does not tell. The first argument lets it find the operators.
using Lost = Dual<DynShape, Unknown>;

template <class Task, class ItsForm>
struct Operand<Dual<Task, ItsForm>> {
  static constexpr Use use = Use::dual;
  using Form = ItsForm;

  static constexpr Result<DynShape> shape(const Dual<Task, Form>&) {
    if constexpr (static_shape<Form>) return DynShape(Form{});
    return Error("the shape is not known while a small derivative is tried");
  }
};

template <class T>
struct TaskOf {
  using Type = DynShape;
};
template <class Task, class Form>
struct TaskOf<Dual<Task, Form>> {
  using Type = Task;
};
template <class First, class... Rest>
struct TaskOf<Nest<First, Rest...>> {
  using Own = typename TaskOf<First>::Type;
  using Type = std::conditional_t<std::is_same_v<Own, DynShape>, typename TaskOf<Nest<Rest...>>::Type, Own>;
};
template <has_members Tree>
struct TaskOf<Tree> : TaskOf<members_t<Tree>> {};

/// That of the first that has one; DynShape if none has.
template <class... Operands>
using task_t = typename TaskOf<Nest<Operands...>>::Type;

template <>
struct Backend<Use::dual> {
  using Dynamic = Lost;

  static constexpr Lost erase(const auto& value) { return lost<Unknown>(value); }
  static constexpr Lost element(const Lost& tuple, std::int64_t) { return tuple; }
  static constexpr Lost tuple_of(std::int64_t, const auto& make) { return make(0); }

  template <class Form>
  static constexpr auto dress(const Lost& value) {
    return unshaped_t<Lost, Form>{value};
  }

  template <class X>
  static constexpr auto without_derivative(const X& x) {
    if constexpr (has_members<X>) {
      return with_members(x, [](const auto&... members) { return std::tuple{without_derivative(members)...}; });
    } else if constexpr (use_of<X> == Use::dual && small_form<form_t<X>>) {
      return X{.value = x.value, .lost = x.lost};
    } else {
      return x;
    }
  }

  static constexpr bool are_within(const auto& x, double low, double high) {
    if constexpr (requires { x.value; }) return Backend<Use::tensor>::are_within(x.value, low, high);
    return true;
  }

  /// The result of an op that needs a graph.
  template <class Form, class... Operands>
  static constexpr auto lost(const Operands&... operands) {
    using Task = task_t<Operands...>;
    if constexpr (std::is_same_v<Task, DynShape>) {
      return marked<Task>(Form{}, loss_in(operands...));
    } else {
      return marked<Task>(Form{}, Task::detour);
    }
  }

  /// Any value of that form, as a Dual or a tuple of them.
  template <class Task, class Form, class X>
  static constexpr auto as(const X& x) {
    if constexpr (std::is_same_v<X, Dual<Task, Form>>) {
      return x;
    } else if constexpr (has_members<X> && is_static_tuple<Form>) {
      return [&]<std::size_t... i>(std::index_sequence<i...>) {
        return std::tuple{as<Task, std::tuple_element_t<i, Form>>(member_at<i>(x))...};
      }(std::make_index_sequence<Form::size()>{});
    } else if constexpr (use_of<X> <= Use::tensor && small_form<Form>) {
      return Dual<Task, Form>{.value = cast<Form>(x)};
    } else {
      return marked<Task>(Form{}, Task::detour);
    }
  }

  template <class C, class... Operands>
  static constexpr auto run(Location, const typename C::Rule&, [[maybe_unused]] const auto& functions,
                            const Operands&... operands) {
    using Task = task_t<Operands...>;
    using Form = decltype(C::form());
    using Rule = typename C::Rule;
    if constexpr (!C::is_settled()) {
      return lost<Form>(operands...);
    } else if constexpr (std::is_same_v<Rule, rules::MakeTuple>) {
      return as<Task, Form>(std::tie(operands...));
    } else if constexpr (std::is_same_v<Rule, rules::GetTupleElement>) {
      return as<Task, Form>(member_at<static_cast<std::size_t>(C::Maker::rule().index)>(operands...));
    } else if constexpr (std::is_same_v<Rule, rules::Copy> || std::is_same_v<Rule, rules::StopGradient>) {
      return as<Task, Form>(std::is_same_v<Rule, rules::Copy> ? nth<0>(operands...) : without_derivative(operands...));
    } else if constexpr (!has_small_form<C, Task, Operands...>()) {
      return lost<Form>(operands...);
    } else {
      return [&]<std::size_t... i>(std::index_sequence<i...>) {
        return Small<C, Task>::run(functions, promoted<Task, Shape<native_t<operand_type<C, i>>>>(operands)...);
      }(std::index_sequence_for<Operands...>{});
    }
  }

  template <class... Operands>
  static constexpr Detour loss_in(const Operands&... operands) {
    Detour found = nullptr;
    const auto look = [&]<class X>(const X& x) {
      if constexpr (has_members<X>) {
        if (found == nullptr) found = with_members(x, [](const auto&... members) { return loss_in(members...); });
      } else if constexpr (use_of<X> == Use::dual) {
        if (found == nullptr) found = x.lost;
      }
    };
    (look(operands), ...);
    return found;
  }

 private:
  template <class C, class Task>
  struct Small;

  template <class Task, class Form>
  static constexpr auto marked(Form, Detour detour) {
    if constexpr (!static_shape<Form>) {
      return dress<Form>({{}, detour});
    } else if constexpr (is_static_tuple<Form>) {
      return
          [&]<class... Members>(Tuple<Members...>) { return std::tuple{marked<Task>(Members{}, detour)...}; }(Form{});
    } else {
      Dual<Task, Form> result;
      result.lost = detour;
      return result;
    }
  }

  /// A C++ scalar takes the form that the call gives it.
  template <class Task, class Scalar, class X>
  static constexpr decltype(auto) promoted(const X& x) {
    if constexpr (use_of<X> == Use::dual) {
      return x;
    } else {
      return as<Task, std::conditional_t<use_of<X> == Use::scalar, Scalar, form_t<tensor_t<form_t<X>>>>>(x);
    }
  }

  template <class C, class Task, class... Operands>
  static constexpr bool has_small_form() {
    using Rule = typename C::Rule;
    if constexpr (!Rule::calls_on_scalars || std::is_same_v<Rule, rules::Lu> || defined_by_user<Rule> ||
                  !(small_form<form_t<Operands>> && ...)) {
      return false;
    } else if constexpr (!((use_of<Operands> <= Use::tensor || std::is_same_v<task_t<Operands>, Task>) && ...)) {
      return false;
    } else {
      for (const DynShape& array : leaves(DynShape::tuple({DynShape(C::form()), DynShape(form_t<Operands>{})...})))
        if (is_complex(array.element_type()) || rules::wide_type(array.element_type()) != array.element_type())
          return false;
      return !primitive<Rule> || small_form<decltype(C::form())>;
    }
  }
};

template <class C, class Task>
struct Backend<Use::dual>::Small {
  using Rule = typename C::Rule;
  using Form = decltype(C::form());
  using Result = Dual<Task, Form>;

  template <class... Fs, class... Xs>
  static constexpr auto run([[maybe_unused]] const Functions<Fs...>& functions, const Xs&... x) {
    constexpr Opcode reducer = reducer_of<Functions<Fs...>>;
    if constexpr (std::is_same_v<Rule, rules::Solve<false>>) {
      return solution(x...);
    } else if constexpr (std::is_same_v<Rule, rules::Determinant>) {
      return determinant(x...);
    } else if constexpr (!primitive<Rule>) {
      if constexpr (requires { Rule::indexed_axis; })
        if (!loss_in(x...) && !are_indices_inside<Rule>(x.value...)) raise(index_outside<Rule>(x.value...));
      return as<Task, Form>(C::Maker::rule().compose(x...));
    } else if constexpr (sizeof...(Fs) > (reducer == Opcode::call ? 0 : 1)) {
      return lost<Form>(x...);
    } else if constexpr (Result::count == 0 || ((Xs::count == 0) && ...) || Rule::opcode == Opcode::iota) {
      return Result{.value = on(x.value..., Fs{}...), .lost = loss_in(x...)};
    } else if constexpr (!has_rule(reducer)) {
      return lost<Form>(x...);
    } else {
      Result y{.value = on(x.value..., Fs{}...), .lost = loss_in(x...)};
      if ((x.moves || ...)) move<Fs...>(y, std::index_sequence_for<Xs...>{}, x...);
      return y;
    }
  }

 private:
  static constexpr auto on(const auto&... arguments) {
    return call_t<typename C::Maker, std::remove_cvref_t<decltype(arguments)>...>::run({}, arguments...);
  }

  static constexpr bool is_product() { return Rule::opcode == Opcode::dot || Rule::opcode == Opcode::convolution; }

  static constexpr bool has_rule(Opcode reducer) {
    if (Rule::opcode == Opcode::reduce && (reducer == Opcode::maximum || reducer == Opcode::minimum)) return true;
    if (reducer != Opcode::call)
      return reducer == Opcode::add && Rule::opcode != Opcode::map && Rule::opcode != Opcode::select_and_scatter;
    return is_elementwise(Rule::opcode) || derivative::is_linear(Rule::opcode) || is_product();
  }

  template <class... Fs, std::size_t... i, class... Xs>
  static constexpr void move(Result& y, std::index_sequence<i...>, const Xs&... x) {
    constexpr Opcode reducer = reducer_of<Functions<Fs...>>;
    const auto& first = nth<0>(x...);
    if constexpr (std::is_same_v<Rule, rules::Rectify>) {
      y.move_by([&, part = derivative::relu_partial(y.value)](int k) { return part(first.tangents[k]); });
    } else if constexpr (derivative::has_partials(Rule::opcode)) {
      const auto add_partial = [&]<std::size_t by>(const auto& operand) {
        const auto part = derivative::partial<Rule::opcode, by>(y.value, stretched(x.value)...);
        add(y, [&](int k) { return part(stretched(operand.tangents[k])); });
      };
      ((x.moves ? add_partial.template operator()<i>(x) : void()), ...);
    } else if constexpr (is_product()) {
      const auto& second = nth<1>(x...);
      if (first.moves) add(y, [&](int k) { return on(first.tangents[k], second.value); });
      if (second.moves) add(y, [&](int k) { return on(first.value, second.tangents[k]); });
    } else if constexpr (reducer == Opcode::maximum || reducer == Opcode::minimum) {
      constexpr auto spreading = [](Shapes in) {
        return rules::BroadcastInDim{{}, {in[0].dims(), complement(C::Maker::rule().dimensions, in[0].rank())}};
      };
      const auto total = [](const auto& all) { return on(all, 0, xshape::add); };
      const auto part =
          derivative::extreme_partial(y.value, first.value, rules::step(spreading, first.value)(y.value), total);
      const auto& initial = nth<1>(x...);
      y.move_by([&](int k) {
        return xshape::select(xshape::eq(y.value, initial.value) & initial.moves, initial.tangents[k],
                              part(first.tangents[k]));
      });
    } else if constexpr (derivative::is_linear(Rule::opcode) || reducer == Opcode::add) {
      y.move_by([&](int k) { return on((Xs::count == 0 ? x.value : x.tangents[k])..., Fs{}...); });
    }
  }

  static constexpr void add(Result& y, const auto& term) {
    y.moves ? y.move_by([&](int k) { return y.tangents[k] + term(k); }) : y.move_by(term);
  }

  /// An operand of an elementwise op, with the sizes of the result.
  template <class X>
  static constexpr decltype(auto) stretched(const X& x) {
    if constexpr (std::is_same_v<form_t<X>, Form>) {
      return x;
    } else {
      constexpr auto make = [](Shapes in) {
        Dims placement = range(0, in[0].rank());
        if constexpr (Rule::arity == 2)
          if (const typename C::Inputs inputs; in[0].rank() != 0 && in[0].rank() != Form::rank())
            placement = C::Maker::rule().alignment.of(inputs.shapes);
        return rules::BroadcastInDim{{}, {DynShape(Form{}).dims(), placement}};
      };
      return rules::step(make, x)(xshape::convert<typename Result::Array::value_type>(x));
    }
  }

  /// It is linear in each row, singular or not.
  static constexpr Result determinant(const auto& a) {
    Result y{.value = on(a.value), .lost = a.lost};
    const auto rows = xshape::iota_like<-2>(a.value);
    for (s32 i = 0; a.moves && i < a.value.dim(a.value.rank() - 1); ++i)
      add(y, [&](int k) { return on(xshape::select(xshape::eq(rows, i), a.tangents[k], a.value)); });
    return y;
  }

  static constexpr Result solution(const auto& a, const auto& b) {
    Result x{.value = on(a.value, b.value), .lost = loss_in(a, b)};
    constexpr auto applied = [](Shapes in) {
      const Dims batch = range(0, in[0].rank() - 2);
      return rules::DotGeneral{{}, {{batch.size() + 1}, {batch.size()}, batch, batch}};
    };
    if (a.moves || b.moves)
      x.move_by(
          [&](int k) { return on(a.value, b.tangents[k] - rules::step(applied, a.value)(a.tangents[k], x.value)); });
    return x;
  }
};

}  // namespace xshape::detail
