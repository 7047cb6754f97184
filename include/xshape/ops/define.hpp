// An op of one's own: a signature, a kernel, and perhaps a derivative.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/ops/op.hpp"
#include "xshape/ops/signature.hpp"

namespace xshape {
namespace detail {

struct NoDerivative {};

template <class Kernel, class Jvp>
struct Bodies {
  XSHAPE_NO_UNIQUE_ADDRESS Kernel kernel;
  XSHAPE_NO_UNIQUE_ADDRESS Jvp jvp;
};

/// Whether the text is the signature of an op.
template <FixedText name, FixedText text>
struct Defining {
  static constexpr Result<DynShape> get() {
    const char* op = name.characters;
    const Result<CallPattern> signature = parse_signature(text.view(), op);
    if (!signature) return signature.error();
    const DynShape& result = signature->result.shape;
    bool suits = !signature->result.variables.empty() && result == result.with_default_layout();
    for (const ShapePattern& each : signature->parameters) suits = suits && each.shape.is_array();
    for (const DynShape& member : result.elements()) suits = suits && member.is_array();
    for (const DynShape& array : leaves(result))
      for (const Dim& size : array.dims()) suits = suits && array.is_array() && (size.is_static() || size.is_named());
    if (!suits)
      return error("{}: signature {} must take arrays, and give one or a tuple of them, with no layout, ? or bound",
                   {op, Text(text.view())});
    XSHAPE_RETURN_IF_ERROR(check_result_follows(op, text.view(), *signature));
    return DynShape();
  }
};

namespace rules {

template <FixedText its_name, FixedText text>
struct BySignature : Primitive<Opcode::custom_call> {
  template <std::int64_t i>
  using Part = SignaturePart<text, i>;

  static constexpr FixedText spelling = its_name;
  static constexpr const char* name = spelling.characters;
  static constexpr int arity = static_cast<int>(parse_signature(text.view())->parameters.size());
  static constexpr std::size_t result_count = Part<-1>::array_count;

  /// Those whose element types are spelled alike.
  static constexpr int type_group(int position, int) {
    return [=]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
      constexpr int groups[] = {256 * Part<i>::template variables<0>.type + static_cast<int>(summary<Part<i>>.type)...};
      return groups[position];
    }(std::make_integer_sequence<std::int64_t, arity>{});
  }

  static constexpr auto result_form(auto, auto) { return erased(expand_t<Part<-1>>{}); }

  static constexpr Result<DynShape> infer(Shapes x) {
    Matcher matcher(name);
    XSHAPE_RETURN_IF_ERROR([&]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
      Result<void> status;
      static_cast<void>(((status = matcher.take(Part<i>::ready(), x[i], i)).ok() && ...));
      return status;
    }(std::make_integer_sequence<std::int64_t, arity>{}));
    DynShape result = matcher.value_of(Part<-1>::ready());
    const Result<void> valid = validate(result);
    if (!valid) return prefixed(name, valid.error());
    return result;
  }

  static constexpr void describe(auto& map, Shapes) { map.set(Key::custom_call_target, spelling.view()); }
};

template <FixedText name, FixedText text, class ItsBodies>
struct Defined : BySignature<name, text> {
  const ItsBodies* bodies = nullptr;
};

}  // namespace rules

template <class Rule>
concept defined_by_user = requires { &Rule::bodies; };

/// What `define_op` gives: a function for all four uses.
template <FixedText name, FixedText text, class Kernel, class Jvp = NoDerivative>
class DefinedOp {
  using Own = rules::Defined<name, text, Bodies<Kernel, Jvp>>;

  template <class... Xs>
  using Checked = call_t<Fixed<rules::BySignature<name, text>>, Xs...>;

 public:
  constexpr DefinedOp(const Kernel& kernel, const Jvp& jvp) : bodies_{kernel, jvp} {}

  /// `jvp(operands..., their tangents...)` gives the tangent of the result. It is written with ops, and is linear in
  /// the tangents, so it serves `grad` too.
  template <class Function>
  constexpr auto with_jvp(Function jvp) const {
    return DefinedOp<name, text, Kernel, Function>(bodies_.kernel, jvp);
  }

  /// Whether a call with arguments of these types compiles.
  template <class... Xs>
  static constexpr bool accepts = !Checked<std::remove_cvref_t<Xs>...>::refused;

  // clang-format off
  template <class... Xs>
  constexpr auto operator()(const Xs&... xs) const {
    if constexpr (Checked<Xs...>::refused) return Refuse{}.operator shape_error<sentence<Checked<Xs...>>>*();
    else return call_t<Fixed<Own>, Xs...>::run_with(Own{{}, &bodies_}, {}, xs...);
  }
  // clang-format on

 private:
  XSHAPE_NO_UNIQUE_ADDRESS Bodies<Kernel, Jvp> bodies_;
};

}  // namespace detail

/// An op whose shapes are those of a signature, as `match` takes it. `kernel(results..., operands...)` gets a dense
/// TensorView of each, and must fill the results. A trace keeps a copy of it.
template <FixedText name, FixedText signature, class Kernel>
constexpr auto define_op(Kernel kernel) {
  using Check = detail::Defining<name, signature>;
  if constexpr (detail::summary<Check>.ok) {
    return detail::DefinedOp<name, signature, Kernel>(kernel, {});
  } else {
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }
}

}  // namespace xshape
