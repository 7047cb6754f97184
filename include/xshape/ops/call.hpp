// One call of an op, as a type: whether the compiler refuses it, the form of its result, and who runs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "xshape/core/sameness.hpp"
#include "xshape/ops/function.hpp"
#include "xshape/ops/models.hpp"

namespace xshape::detail {

/// The line that called an op, for a Builder's errors.
class Location {
 public:
  constexpr Location() = default;

  static constexpr Location current(SourceLine caller = SourceLine::current()) {
    Location here;
    here.file_ = caller.file;
    here.line_ = caller.line;
    return here;
  }

  constexpr const char* file() const { return file_; }
  constexpr int line() const { return line_; }  // 0 if unknown

 private:
  const char* file_ = "";
  int line_ = 0;
};

/// A rule whose attributes are template arguments.
template <class ItsRule, auto... attributes>
struct Fixed {
  using Rule = ItsRule;
  static constexpr bool is_fixed = true;
  static constexpr bool is_written = true;  // by the caller, and not worked out in a composite
  /// Whether no attribute was given, so that run-time ones may be.
  static constexpr bool is_open =
      !std::is_empty_v<Rule> && (std::is_same_v<std::remove_const_t<decltype(attributes)>, List<>> && ...);
  static constexpr Rule rule() { return {{}, attributes...}; }
};

/// A rule whose attributes come with the call.
template <class ItsRule>
struct Open {
  using Rule = ItsRule;
  static constexpr bool is_fixed = false;
};

template <class Rule>
constexpr bool takes(int operands, int functions) {
  return (Rule::function_count == variadic || functions == Rule::function_count) &&
         (Rule::arity == variadic ? Rule::takes(operands, functions) : operands == Rule::arity);
}

/// A call with the wrong number or kind of arguments.
template <class Rule, int operand_count, int function_count>
struct Miscounted {
  static constexpr bool refused = true;

  static constexpr Result<DynShape> get() {
    std::int64_t operands = operand_count;
    std::int64_t functions = function_count;
    if (Rule::function_count == 0 && functions > 0)
      return error("{}: an argument is not a shape, a tensor, a traced value or a scalar", {Rule::name});
    if constexpr (requires { Rule::why_not(operands); }) return Rule::why_not(operands);
    if (Rule::arity == variadic || Rule::function_count != 0)
      return error("{}: takes {}, but was given {} operands and {} functions",
                   {Rule::name, Rule::usage, operands, functions});
    return error("{}: takes {} operands, but was given {}", {Rule::name, std::int64_t{Rule::arity}, operands});
  }
};

/// A call whose last argument would have to be an integer attribute.
template <class Rule>
struct LacksDimension {
  static constexpr bool refused = true;

  static constexpr Result<DynShape> get() {
    return error("{}: the dimension is missing; give it in the angle brackets, or as the last argument", {Rule::name});
  }
};

/// A call that was given `a == b`.
template <class Rule>
struct GivenSameness {
  static constexpr bool refused = true;

  static constexpr Result<DynShape> get() {
    return error("{}: == and != compare whole arrays; write xs::eq(a, b) or xs::ne(a, b) to compare each element",
                 {Rule::name});
  }
};

template <class Form>
struct FirstArray {
  using Type = Form;
};
template <class First, class... Rest>
struct FirstArray<Tuple<First, Rest...>> : FirstArray<First> {};

/// What a rule that `passes_trees_on` sees of an operand: its first array, if that is of floats.
template <class Rule, class Given>
struct SeenBy {
  using Type = Given;
};
template <class Rule, static_operand Given>
  requires(Rule::passes_trees_on && is_static_tuple<form_t<Given>> &&
           is_floating(FirstArray<form_t<Given>>::Type::element_type()))
struct SeenBy<Rule, Given> : FirstArray<form_t<Given>> {};

/// `Applieds` are the call's functions, each an Applied.
template <class Maker, class Applieds, class... Operands>
struct Call;

template <class ItsMaker, class... Applieds, class... Operands>
struct Call<ItsMaker, Nest<Applieds...>, Operands...> {
  using Maker = ItsMaker;
  using Rule = typename Maker::Rule;
  using Inputs = OperandShapes<Rule, Operands...>;
  template <std::size_t f>
  using Function = nth_t<f, Applieds...>;

  static constexpr int function_count = sizeof...(Applieds);
  static constexpr Use use = strongest(Use::tensor, use_of<Operands>...);
  static constexpr bool has_static_operands = (static_shape<form_t<Operands>> && ...);
  static constexpr bool is_callable = (Applieds::template is_callable<use>() && ...);
  static constexpr bool is_static = Maker::is_fixed && has_static_operands && (Applieds::is_static && ...);

  /// The result's shape, from the types alone.
  static constexpr Result<DynShape> get() {
    if constexpr (!is_callable) {
      return error("{}: each function must take its arguments ({} of them) as auto, and return a value",
                   {Rule::name, Rule::parameter_count(Inputs::count)});
    } else {
      const OperandShapes<Rule, typename SeenBy<Rule, Operands>::Type...> inputs;
      if (!inputs.status.ok()) return inputs.status.error();
      if constexpr (use == Use::tensor && holds_sizes<Rule> && requires { Maker::is_written; }) {
        return infer_for_data(Maker::rule(), inputs.shapes[0]);
      } else if constexpr (is_data(use) && takes_names<Rule>) {
        const DynShape all = DynShape::tuple(inputs.shapes);
        XSHAPE_RETURN_IF_ERROR(Maker::rule().take_names(all, all));
        return Maker::rule().infer(inputs.shapes);
      } else if constexpr (function_count == 0) {
        return infer_with<Inputs::count>(Maker::rule(), inputs.shapes, {});
      } else {
        const Result<DynShape> results[] = {Applieds::result()...};
        return infer(Maker::rule(), inputs.shapes, results);
      }
    }
  }

  /// The result's shape, given what each function returns.
  static constexpr Result<DynShape> infer(const Rule& rule, Shapes operands, Span<const Result<DynShape>> results) {
    Vector<ProgramShape> signatures;
    for (int f = 0; f < function_count; ++f) {
      if (!results[f].ok()) return results[f].error();
      ProgramShape& signature = signatures.push_back({.result = *results[f]});
      for (int j = 0; j < Rule::parameter_count(Inputs::count); ++j)
        signature.parameters.push_back(parameter_shape<Rule>(operands, f, j));
    }
    return infer_with<Inputs::count>(rule, operands, signatures);
  }

  /// Whether the compiler has checked all that there is to check.
  static constexpr bool is_settled() {
    if constexpr (is_static) {
      return (form_t<Operands>::is_static() && ...) && decltype(form())::is_static();
    } else {
      return false;
    }
  }

  static constexpr auto form() {
    using Nested =
        decltype(Rule::result_form(Nest<form_t<Operands>...>{}, Nest<decltype(Applieds::result_form())...>{}));
    if constexpr (!is_static) {
      return erased(Nested{});
    } else if constexpr (Rule::passes_trees_on && static_shape<Nested>) {
      return default_layout_t<Nested>{};
    } else {
      return expand_t<Call>{};
    }
  }
};

template <class C, bool is_static = C::is_static>
inline constexpr bool breaks_rule = false;
template <class C>
inline constexpr bool breaks_rule<C, true> = !summary<C>.ok;

/// One that needs no rule at run time, and is spared the making of it.
template <class C, class... Operands>
concept direct_call = C::use == Use::tensor && Backend<C::use>::template is_direct<C, Operands...>;

/// A call whose arguments are all operands.
template <class Maker, class... Operands>
struct PlainCall : Call<Maker, Nest<>, Operands...> {
  using Base = Call<Maker, Nest<>, Operands...>;
  static constexpr bool refused = breaks_rule<Base>;

  static constexpr auto run([[maybe_unused]] Location where, [[maybe_unused]] const Operands&... operands) {
    if constexpr (Maker::Rule::passes_trees_on && has_own_tree<Nest<Operands...>>) {
      return like<Nest<Operands...>>(run_with(Maker::rule(), where, operands...));
    } else if constexpr (Base::is_static && Base::use == Use::shape) {
      return as_users_write(Base::form());
    } else if constexpr (direct_call<Base, Operands...>) {
      return Backend<Base::use>::template run_directly<Base>(operands...);
    } else {
      return Backend<Base::use>::template run<Base>(where, Maker::rule(), Functions<>{}, operands...);
    }
  }

  static constexpr auto run_with(const typename Maker::Rule& rule, Location where, const Operands&... operands) {
    return Backend<Base::use>::template run<Base>(where, rule, Functions<>{}, operands...);
  }
};

/// A static array without its layout, which rules ignore. It costs less to instantiate than a conversion to DynShape.
struct PlainArray {
  ElementType type;
  std::initializer_list<Dim> sizes;
};
template <class Array>
inline constexpr PlainArray plain_array{};
template <class T, Dim... sizes>
inline constexpr PlainArray plain_array<Shape<T, sizes...>> = {element_type_of<T>, {sizes...}};
template <class RowMajor, class ItsLayout>
inline constexpr PlainArray plain_array<ShapeWithLayout<RowMajor, ItsLayout>> = plain_array<RowMajor>;

template <class Maker, class... Plain>
constexpr Result<DynShape> infer_on(const Plain&... arrays) {
  const DynShape shapes[sizeof...(Plain) == 0 ? 1 : sizeof...(Plain)] = {{arrays.type, arrays.sizes}...};
  return infer_with<sizeof...(Plain)>(Maker::rule(), {shapes, sizeof...(Plain)}, {});
}

template <class Maker, class... Arrays>
struct ShapeCall;

/// Not through `get`: g++ would run the rule once more when it instantiates that.
template <class Maker, class... Arrays>
inline constexpr Summary<8> summary<ShapeCall<Maker, Arrays...>, 8> =
    summarize<8>(infer_on<Maker>(plain_array<Arrays>...));

/// A call on static array shapes alone. A file may have thousands, so it takes the fewest instantiations.
template <class Maker, class... Arrays>
struct ShapeCall {
  static constexpr Result<DynShape> get() { return infer_on<Maker>(plain_array<Arrays>...); }
  static constexpr bool refused = !summary<ShapeCall>.ok;

  static constexpr auto run(Location, const Arrays&...) { return as_users_write(expand_t<ShapeCall>{}); }
};

template <class T>
constexpr decltype(auto) as_attribute(const T& value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    return static_cast<std::int64_t>(value);
  } else {
    return (value);
  }
}

/// A call whose `Arguments` have its operands at the positions `o`, its functions at `f` and its attributes at `a`.
template <class Maker, class O, class F, class A, class... Arguments>
struct MixedCall;

template <class Maker, std::size_t... o, std::size_t... f, std::size_t... a, class... Arguments>
struct MixedCall<Maker, std::index_sequence<o...>, std::index_sequence<f...>, std::index_sequence<a...>, Arguments...> {
  using Rule = typename Maker::Rule;

  template <int... number>
  static auto functions(std::integer_sequence<int, number...>)
      -> Nest<applied_t<Rule, number, nth_t<f, Arguments...>, nth_t<o, Arguments...>...>...>;

  using Applieds = decltype(functions(std::make_integer_sequence<int, sizeof...(f)>{}));
  using Base = Call<Maker, Applieds, nth_t<o, Arguments...>...>;
  static constexpr bool refused = !Base::is_callable || breaks_rule<Base>;

  static constexpr Result<DynShape> get() { return Base::get(); }

  static constexpr auto run([[maybe_unused]] Location where, const Arguments&... arguments) {
    if constexpr (direct_call<Base, nth_t<o, Arguments...>...>) {
      return Backend<Base::use>::template run_directly<Base>(nth<o>(arguments...)...);
    } else if constexpr (Maker::is_fixed) {
      return run_with(Maker::rule(), where, arguments...);
    } else {
      return run_with(Rule{{}, as_attribute(nth<a>(arguments...))...}, where, arguments...);
    }
  }

  static constexpr auto run_with(const Rule& rule, Location where, const Arguments&... arguments) {
    return Backend<Base::use>::template run<Base>(
        where, rule, Functions<nth_t<f, Arguments...>...>{nth<f>(arguments...)...}, nth<o>(arguments...)...);
  }
};

}  // namespace xshape::detail
