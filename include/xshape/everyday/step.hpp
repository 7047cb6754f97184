// A composite is written once, for all four uses. Most of its ops have fixed attributes. One whose attributes follow
// from shapes is a *step*: a function from shapes to the op's rule.
//
//     const auto flatten = step([](Shapes in) { return Reshape{{}, {size_of_all(in[0].dims())}}; }, x);
//     return flatten(x);
//
// The function is the same whoever calls it, and only the time of the call differs.
//
//     x is a                  the function runs          and the result is a
//     Tensor<f32, 2, 3>       in the compiler            Tensor<f32, 6>
//     Tensor<f32, dyn, 3>     there, and again in a run  Tensor<f32, dyn>
//     Literal or DynValue     in a run                   Literal or DynValue
//
// Many steps change nothing, as a conversion of f32 to f32 does. Skipping one changes the type of what follows, so what
// follows is passed as a function: `widen.then(x, use)` is `use(widen(x))`, or `use(x)`.
#pragma once

#include <type_traits>
#include <utility>

#include "xshape/ops/arrange.hpp"
#include "xshape/ops/elementwise.hpp"
#include "xshape/ops/reduce.hpp"

namespace xshape::detail::rules {

/// A value that holds an error gives a scalar, and the next op passes the error on.
template <class X>
XSHAPE_NOINLINE constexpr DynShape shape_now(const X& x) {
  Result<DynShape> shape = shape_of(x);
  if (!shape.ok()) return DynShape(ElementType::f32);
  return detail::move(*shape);
}

constexpr bool changes_nothing(const Convert& op, const DynShape& x) { return op.type == x.element_type(); }
constexpr bool changes_nothing(const BroadcastInDim& op, const DynShape& x) { return op.dims.sizes == x.dims(); }
constexpr bool changes_nothing(const Reshape& op, const DynShape& x) { return op.to.sizes == x.dims(); }
constexpr bool changes_nothing(const Transpose& op, const DynShape& x) { return op.permutation == range(0, x.rank()); }
constexpr bool changes_nothing(const Reduce& op, const DynShape&) { return op.dimensions.empty(); }

/// `Maker` gives the type of the result, and `rule` has the attributes for the sizes as they are.
template <class Maker, class Held = typename Maker::Rule>
struct Step {
  using Rule = typename Maker::Rule;

  template <class... Arguments>
  constexpr auto operator()(const Arguments&... arguments) const {
    // An op may refuse a `dyn` that the composite admits. The run then tells.
    using Typed = call_t<Maker, Arguments...>;
    return std::conditional_t<Typed::refused, call_t<Open<Rule>, Arguments...>, Typed>::run_with(rule, {},
                                                                                                 arguments...);
  }

  /// `use` of the step's result; or of `x` itself, if the step would change nothing.
  template <class X>
  constexpr auto then(X&& x, const auto& use, const auto&... others) const {
    using Form = form_t<std::remove_cvref_t<X>>;
    if constexpr (is_needless<Form>()) {
      return use(std::forward<X>(x));
    } else if constexpr (is_needed<Form>()) {
      return use((*this)(x, others...));
    } else {
      if (changes_nothing(rule, shape_now(x))) return use(std::forward<X>(x));
      return use((*this)(x, others...));
    }
  }

  /// For an `x` that an op has just given.
  template <class X>
  constexpr auto if_needed(X&& x) const {
    return then(std::forward<X>(x), []<class Y>(Y&& result) { return std::forward<Y>(result); });
  }

  /// The same for what `make()` gives, which is not even moved where the types tell that the step is needless.
  constexpr auto after(const auto& make) const {
    if constexpr (is_needless<form_t<decltype(make())>>()) {
      return make();
    } else {
      return if_needed(make());
    }
  }

  // What the types tell of that. A broadcast to a `dyn` may or may not stretch.
  template <class Form>
  static constexpr bool is_needed() {
    if constexpr (Maker::is_fixed && static_shape<Form>) return !changes_nothing(Maker::rule(), Form{});
    return false;
  }
  template <class Form>
  static constexpr bool is_needless() {
    if constexpr (Maker::is_fixed && static_shape<Form>)
      return !is_needed<Form>() && (Form::is_static() || Rule::opcode != Opcode::broadcast);
    return false;
  }

  Held rule;
};

struct Itself {
  constexpr auto operator()(const auto& value) const { return value; }
};

/// A Maker: the `Part` of what `Make` works out from static shapes.
template <class Make, class Part, class... Forms>
struct Derived {
  using Rule = decltype(Part{}(Make{}(Shapes{})));
  static constexpr bool is_fixed = true;

  static constexpr Rule rule() {
    const DynShape shapes[] = {DynShape(Forms{})...};
    return Part{}(Make{}(shapes));
  }
};

template <class Maker>
inline constexpr typename Maker::Rule constant_of = Maker::rule();

/// Whether the type tells all sizes, and lists as long as its rank need no heap.
template <class X>
inline constexpr bool is_all_known = false;
template <static_operand X>
inline constexpr bool is_all_known<X> = form_t<X>::is_static() && DynShape(form_t<X>{}).rank() < Dims::inline_capacity;

template <class X>
inline constexpr bool is_rank_known = false;
template <static_operand X>
inline constexpr bool is_rank_known<X> = DynShape(form_t<X>{}).rank() < Dims::inline_capacity;

/// Marks a function of Shapes that reads no size.
template <class Make>
struct FromRanks : Make {};

template <class Make>
inline constexpr bool reads_sizes = true;
template <class Make>
inline constexpr bool reads_sizes<FromRanks<Make>> = false;

/// What `Make`, a function of Shapes that captures nothing, works out for some operands.
template <class Make, class... Sources>
class Derivation {
  static constexpr bool is_constant = ((reads_sizes<Make> ? is_all_known<Sources> : is_rank_known<Sources>) && ...);

 public:
  constexpr explicit Derivation(Make, [[maybe_unused]] const Sources&... sources) {
    if constexpr (!is_constant) {
      const ShapesOf<sizeof...(Sources)> read(sources...);
      if (read.status.ok()) value_ = Make{}(read.shapes);  // or else the next op passes the error on
    }
  }

  template <class Part>
  using Maker = Derived<Make, Part, form_t<Sources>...>;

  template <class Part = Itself>
  constexpr decltype(auto) get(Part = {}) const {
    if constexpr (is_constant) {
      return static_cast<const typename Maker<Part>::Rule&>(constant_of<Maker<Part>>);
    } else {
      return Part{}(value_);
    }
  }

  /// For a part that is a rule.
  template <class Part = Itself>
  constexpr auto step(Part part = {}) const {
    using Held = decltype(get(part));
    using Untyped = Open<std::remove_cvref_t<Held>>;
    return Step<std::conditional_t<(static_operand<Sources> && ...), Maker<Part>, Untyped>, Held>{get(part)};
  }

  /// The same for a rule that cannot say `dyn`: unless the types tell all sizes, they do not tell the result's.
  constexpr auto sized_step() const {
    using Held = decltype(get());
    return Step<std::conditional_t<is_constant, Maker<Itself>, Open<std::remove_cvref_t<Held>>>, Held>{get()};
  }

  /// For a part that is a position: that one of `values`. Unless the types tell which, they are all of one type.
  template <class Part, class... Values>
  constexpr const auto& pick(Part part, const Values&... values) const {
    if constexpr ((static_operand<Sources> && ...)) {
      return nth<static_cast<std::size_t>(Maker<Part>::rule())>(values...);
    } else {
      const nth_t<0, Values...>* const all[] = {&values...};
      return *all[get(part)];
    }
  }

 private:
  std::conditional_t<is_constant, Unknown, decltype(Make{}(Shapes{}))> value_{};
};

/// The op whose rule `make` works out from the shapes of `sources`.
constexpr auto step(auto make, const auto&... sources) { return Derivation(make, sources...).step(); }

/// The same where only their element types and ranks matter, so that `dyn` sizes cost nothing at run time.
template <class Make>
constexpr auto ranked_step(Make, const auto&... sources) {
  return step(FromRanks<Make>{}, sources...);
}

/// What `make` works out from those.
template <class Make>
constexpr auto from_ranks(Make, const auto&... sources) {
  return Derivation(FromRanks<Make>{}, sources...).get();
}

/// For a value that several steps read. In a fused call, it is stored rather than computed for each.
template <class X>
constexpr auto computed_once(X&& x) {
  if constexpr (requires { x.stored(); }) {
    return x.stored();
  } else {
    return std::forward<X>(x);
  }
}

/// For a rule that cannot say `dyn`. A composite that takes such a step has an `infer` of its own.
constexpr auto sized_step(auto make, const auto&... sources) { return Derivation(make, sources...).sized_step(); }

}  // namespace xshape::detail::rules
