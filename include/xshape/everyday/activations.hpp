// Activations and normalisations, and the elementwise functions under C++'s names.
#pragma once

#include <cstdint>

#include "xshape/everyday/normal.hpp"
#include "xshape/everyday/reductions.hpp"

namespace xshape {

struct LayerNorm {
  double epsilon = 1e-5;
};

namespace detail::rules {

/// Another name for a rule, in its errors too.
template <class Rule, FixedText text>
struct Alias : Rule {
  static constexpr FixedText spelling = text;
  static constexpr const char* name = spelling.characters;

  constexpr Result<DynShape> infer(Shapes x) const {
    Result<DynShape> result = Rule::infer(x);
    if (!result) return renamed(name, result.error());
    return result;
  }
};

struct Rectify : Binary<Opcode::maximum> {
  constexpr void describe(auto& map, Shapes x) const {
    Binary::describe(map, x);
    map.set(Key::meaning, Meaning::relu);
  }
};

struct Relu : FusedComposite<1> {
  static constexpr const char* name = "relu";

  constexpr Result<void> check(Shapes x) const { return check_kind(name, x[0], Kinds(integer_kinds | float_kind)); }
  constexpr auto compose(const auto& x) const { return Op<Rectify>{}(x, 0); }
};

template <bool is_exact>
struct Gelu : FusedComposite<1> {
  static constexpr const char* name = is_exact ? "gelu_exact" : "gelu";

  constexpr Result<void> check(Shapes x) const { return check_kind(name, x[0], float_kind); }
  static constexpr auto compose(const auto& narrow) {
    return in_wide_floats(narrow, [](const auto& x) {
      if constexpr (is_exact) {
        return x * normal_cdf(x);
      } else {
        constexpr double root_of_two_over_pi = 0.7978845608028654;
        return x * (0.5 * (1 + xshape::tanh(root_of_two_over_pi * (x + 0.044715 * (x * x * x)))));
      }
    });
  }
};

template <std::int64_t axis, bool is_log = false>
struct Softmax : FusedComposite<1> {
  static constexpr const char* name = is_log ? "log_softmax" : "softmax";

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_kind(name, x[0], float_kind));
    return check_axes(name, {axis}, x[0]);
  }
  static constexpr auto compose(const auto& narrow) {
    return in_wide_floats(narrow, [](const auto& x) {
      const auto shifted = x - Extremum<true, true, axis>::compose(x);
      if constexpr (is_log) {
        return shifted - xshape::log(fold<true, axis>(xshape::exponential(shifted), 0, xshape::add));
      } else {
        const auto powers = computed_once(xshape::exponential(shifted));
        return powers / fold<true, axis>(powers, 0, xshape::add);
      }
    });
  }
};

template <LayerNorm options>
struct Standardize : FusedComposite<variadic> {
  static constexpr const char* name = "layer_norm";
  static constexpr const char* usage = "an operand, then optionally a scale and an offset";

  static constexpr bool takes(int operands, int) { return operands >= 1 && operands <= 3; }
  static constexpr int type_group(int, int) { return 0; }

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_kind(name, x[0], float_kind));
    XSHAPE_RETURN_IF_ERROR(check_axes(name, {-1}, x[0]));
    for (std::int64_t i = 1; i < x.size(); ++i)
      XSHAPE_RETURN_IF_ERROR(check_stretches(name, i == 1 ? "scale" : "offset", x[i], "operand", x[0]));
    return {};
  }

  static constexpr auto standardized(const auto& x) {
    const auto centred = x - Mean<true, -1>::compose(x);
    return centred * xshape::rsqrt(Mean<true, -1>::compose(centred * centred) + options.epsilon);
  }

  static constexpr auto standardized(const auto& x, const auto& scale, const auto&... offset) {
    return ((standardized(x) * scale) + ... + offset);
  }

  static constexpr auto compose(const auto& x, const auto&... others) {
    constexpr auto to_widest = [](Shapes in) {
      ElementType type = in[0].element_type();
      for (const DynShape& each : in) type = wider_type(type, each.element_type());
      return Convert{{}, type};
    };
    const auto widen = conversion<wide_type>(x);
    const auto to_result_type = ranked_step(to_widest, x, others...);
    const auto on_wide = [&](const auto& wide) { return standardized(wide, others...); };
    return to_result_type.if_needed(widen.then(x, on_wide));
  }
};

}  // namespace detail::rules

inline constexpr Op<detail::rules::Alias<detail::rules::Unary<Opcode::exponential>, "exp">> exp{};
inline constexpr Op<detail::rules::Alias<detail::rules::Unary<Opcode::exponential_minus_one>, "expm1">> expm1{};
inline constexpr Op<detail::rules::Alias<detail::rules::Unary<Opcode::log_plus_one>, "log1p">> log1p{};
inline constexpr Op<detail::rules::Alias<detail::rules::Unary<Opcode::sine>, "sin">> sin{};
inline constexpr Op<detail::rules::Alias<detail::rules::Unary<Opcode::cosine>, "cos">> cos{};
inline constexpr Op<detail::rules::Alias<detail::rules::Unary<Opcode::logistic>, "sigmoid">> sigmoid{};
inline constexpr Op<detail::rules::Alias<detail::rules::Binary<Opcode::power, detail::rules::Trailing>, "pow">> pow{};

inline constexpr Op<detail::rules::Relu> relu{};

/// `gelu` is the approximation by tanh, which is JAX's default; `gelu_exact` is the definition, and PyTorch's.
inline constexpr Op<detail::rules::Gelu<false>> gelu{};
inline constexpr Op<detail::rules::Gelu<true>> gelu_exact{};

// clang-format off
template <std::int64_t axis = -1, class X>
constexpr auto softmax(const X& x, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Softmax<axis>>, X>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, x);
}

namespace detail::qualified {

template <std::int64_t axis = -1, class X>
constexpr auto log_softmax(const X& x, Location where = Location::current()) {
  using Call = call_t<Fixed<rules::Softmax<axis, true>>, X>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(where, x);
}

}  // namespace detail::qualified

/// (x[, scale[, offset]]): mean 0 and variance 1 along the last axis, then scaled and shifted.
template <LayerNorm options = LayerNorm{}, class... Xs>
constexpr auto layer_norm(const Xs&... xs) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Standardize<options>>, Xs...>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run({}, xs...);
}
// clang-format on

}  // namespace xshape
