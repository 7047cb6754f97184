// The type of every op object. It sorts a call's arguments into operands, functions and attributes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/ops/call.hpp"
#include "xshape/ops/on_shapes.hpp"

namespace xshape {
namespace detail {

enum class Role : std::uint8_t { operand, function, attribute };

/// Lists and enumerators are attributes, and so are structs of them; a closure is no aggregate.
template <class T>
concept attribute_like =
    !op_object<T> && (std::is_enum_v<T> || std::is_same_v<T, GivenSizes> || requires(const T& list) { list.begin(); } ||
                      (std::is_aggregate_v<T> && !std::is_empty_v<T>));

template <class T>
inline constexpr Role role_of = attribute_like<T> ? Role::attribute : Role::function;
template <operand T>
inline constexpr Role role_of<T> = Role::operand;

template <class Rule, bool is_open, class... Arguments>
struct Roles {
  static constexpr std::size_t total = sizeof...(Arguments);

  static constexpr Role of(std::size_t i) {
    constexpr Role by_type[] = {role_of<Arguments>...};
    if (!is_open) return by_type[i] == Role::attribute ? Role::function : by_type[i];
    // An integer attribute looks like a scalar operand, but stands last.
    const int integers_from =
        Rule::arity == variadic ? static_cast<int>(total) - Rule::integer_attributes : Rule::arity;
    return Rule::integer_attributes != 0 && static_cast<int>(i) >= integers_from ? Role::attribute : by_type[i];
  }
  static constexpr std::size_t count(Role role, std::size_t end = total) {
    std::size_t result = 0;
    for (std::size_t i = 0; i < end; ++i) result += of(i) == role ? 1U : 0U;
    return result;
  }
  static constexpr std::size_t position(Role role, std::size_t n) {
    std::size_t i = 0;
    while (of(i) != role || n-- != 0) ++i;
    return i;
  }
};

template <class Sorted, Role role, std::size_t... n>
auto positions(std::index_sequence<n...>) -> std::index_sequence<Sorted::position(role, n)...>;
template <class Sorted, Role role>
using positions_t = decltype(positions<Sorted, role>(std::make_index_sequence<Sorted::count(role)>{}));

/// `is_open`: no static attribute was given, so run-time ones may be.
template <class Maker, bool is_open, class... Arguments>
constexpr auto sort_arguments() {
  using Rule = typename Maker::Rule;
  if constexpr ((operand<Arguments> && ...) && !(is_open && Rule::integer_attributes != 0)) {
    if constexpr (takes<Rule>(sizeof...(Arguments), 0)) {
      return PlainCall<Maker, Arguments...>{};
    } else {
      return Miscounted<Rule, sizeof...(Arguments), 0>{};
    }
  } else if constexpr ((std::is_same_v<Arguments, Sameness> || ...)) {
    return GivenSameness<Rule>{};
  } else if constexpr (is_open && Rule::arity == variadic && Rule::integer_attributes != 0 &&
                       ((operand<Arguments> && !element<Arguments>) && ...)) {
    return LacksDimension<Rule>{};
  } else {
    using Sorted = Roles<Rule, is_open, Arguments...>;
    constexpr int operands = Sorted::count(Role::operand);
    constexpr int functions = Sorted::count(Role::function);
    if constexpr (takes<Rule>(operands, functions)) {
      return MixedCall<std::conditional_t<Sorted::count(Role::attribute) == 0, Maker, Open<Rule>>,
                       positions_t<Sorted, Role::operand>, positions_t<Sorted, Role::function>,
                       positions_t<Sorted, Role::attribute>, Arguments...>{};
    } else {
      return Miscounted<Rule, operands, functions>{};
    }
  }
}

template <class Maker, std::size_t count, bool is_on_shapes>
struct Dispatch {
  template <class... Arguments>
  using Call = decltype(sort_arguments<Maker, Maker::is_open, Arguments...>());
};
template <class Maker, std::size_t count>
  requires(takes<typename Maker::Rule>(count, 0) && !(Maker::is_open && Maker::Rule::integer_attributes != 0))
struct Dispatch<Maker, count, true> {
  template <class... Arguments>
  using Call = ShapeCall<Maker, Arguments...>;
};

template <class Rule, int f, class... Arguments, std::size_t... o, int... j>
auto parameter_types(std::index_sequence<o...>, std::integer_sequence<int, j...>)
    -> Nest<shape_argument_t<decltype(Parameter<Rule, f, j, nth_t<o, Arguments...>...>::form())>...>;

/// What argument i is first called with, if it is a function of the user's.
template <class Maker, std::size_t i, class... Arguments>
constexpr auto first_call() {
  using Rule = typename Maker::Rule;
  using Sorted = Roles<Rule, Maker::is_open, Arguments...>;
  constexpr int operands = Sorted::count(Role::operand);
  if constexpr (Sorted::of(i) == Role::function && !op_object<nth_t<i, Arguments...>> &&
                takes<Rule>(operands, Sorted::count(Role::function))) {
    return decltype(parameter_types<Rule, Sorted::count(Role::function, i), Arguments...>(
        positions_t<Sorted, Role::operand>{}, std::make_integer_sequence<int, Rule::parameter_count(operands)>{})){};
  } else {
    return Unknown{};
  }
}

/// Has the compiler read the function's body, so that a mistake in it is reported a step from the user's call, and not
/// from the depths of `Call`.
template <class F, class... Parameters>
constexpr auto read_body(const F& function, Nest<Parameters...>)
    -> decltype(void(function(std::declval<Parameters>()...))) {}
template <class F, class Any>
constexpr void read_body(const F&, Any) {}

/// A call that takes no run-time attributes.
template <class Maker, class... Arguments>
using call_t = decltype(sort_arguments<Maker, false, Arguments...>());

}  // namespace detail

template <class ItsRule, auto... attributes>
class Op {
  using Braced = typename ItsRule::Braced;
  using Location = detail::Location;

 public:
  // These three are for the library's own use.
  using Rule = ItsRule;
  using Maker = detail::Fixed<Rule, attributes...>;
  template <class... Arguments>
  using Call = typename detail::Dispatch<Maker, sizeof...(Arguments),
                                         (detail::is_static_array<Arguments> && ...)>::template Call<Arguments...>;

  /// Whether a call with arguments of these types compiles.
  template <class... Arguments>
  static constexpr bool accepts = !Call<std::remove_cvref_t<Arguments>...>::refused;

  // One overload for each count, since a default argument cannot follow a pack; and each refuses in its own body, since
  // compilers list every frame between the call and the error.
  // clang-format off
  template <class A>
  constexpr auto operator()(const A& a, Location where = Location::current()) const {
    if constexpr (Call<A>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A>>>*();
    else return Call<A>::run(where, a);
  }
  template <class A, class B = Braced>
  constexpr auto operator()(const A& a, const B& b, Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B>());
    }
    if constexpr (Call<A, B>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A, B>>>*();
    else return Call<A, B>::run(where, a, b);
  }
  template <class A, class B, class C = Braced>
  constexpr auto operator()(const A& a, const B& b, const C& c, Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B, C>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B, C>());
      detail::read_body(c, detail::first_call<Maker, 2, A, B, C>());
    }
    if constexpr (Call<A, B, C>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A, B, C>>>*();
    else return Call<A, B, C>::run(where, a, b, c);
  }
  template <class A, class B, class C, class D = Braced>
  constexpr auto operator()(const A& a, const B& b, const C& c, const D& d,
                            Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B, C, D>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B, C, D>());
      detail::read_body(c, detail::first_call<Maker, 2, A, B, C, D>());
      detail::read_body(d, detail::first_call<Maker, 3, A, B, C, D>());
    }
    if constexpr (Call<A, B, C, D>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<A, B, C, D>>>*();
    else return Call<A, B, C, D>::run(where, a, b, c, d);
  }
  template <class A, class B, class C, class D, class E = Braced>
  constexpr auto operator()(const A& a, const B& b, const C& c, const D& d, const E& e,
                            Location where = Location::current()) const {
    if constexpr (Rule::function_count != 0) {
      detail::read_body(a, detail::first_call<Maker, 0, A, B, C, D, E>());
      detail::read_body(b, detail::first_call<Maker, 1, A, B, C, D, E>());
      detail::read_body(c, detail::first_call<Maker, 2, A, B, C, D, E>());
      detail::read_body(d, detail::first_call<Maker, 3, A, B, C, D, E>());
      detail::read_body(e, detail::first_call<Maker, 4, A, B, C, D, E>());
    }
    using This = Call<A, B, C, D, E>;
    if constexpr (This::refused) return detail::Refuse{}.operator shape_error<detail::sentence<This>>*();
    else return This::run(where, a, b, c, d, e);
  }
  template <class... All>
    requires(sizeof...(All) == 0 || sizeof...(All) > 5)
  constexpr auto operator()(const All&... all) const {
    if constexpr (Call<All...>::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call<All...>>>*();
    else return Call<All...>::run({}, all...);
  }
  // clang-format on
};

}  // namespace xshape
