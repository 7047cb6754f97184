// Tuples and control flow.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/ops/op.hpp"

namespace xshape {
namespace detail::rules {

struct MakeTuple : Primitive<Opcode::tuple> {
  static constexpr bool passes_trees_on = true;

  static constexpr bool takes(int, int) { return true; }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return tuple_form(Forms{}...);
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::tuple(x); }
};

struct GetTupleElement : Primitive<Opcode::get_tuple_element> {
  static constexpr int integer_attributes = 1;
  std::int64_t index{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::get_tuple_element(x[0], index); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::index, index); }
};

/// An op whose functions take its operands whole, and whose result is that of its last function.
template <Opcode code>
struct ControlFlow : Primitive<code> {
  static constexpr bool calls_on_scalars = false;

  template <class... Results>
  static constexpr auto result_form(auto, Nest<Results...>) {
    return nth_t<sizeof...(Results) - 1, Results...>{};
  }
};

struct CallFunction : ControlFlow<Opcode::call> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "a function and its operands";

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::call(x, f[0]); }
};

/// A call of a function that stands for `meaning`.
template <Meaning meaning>
struct CallMeaning : CallFunction {
  static constexpr bool stands_for_routine = true;

  constexpr void describe(auto& map, Shapes) const { map.set(Key::meaning, meaning); }
};

struct While : ControlFlow<Opcode::while_loop> {
  static constexpr int function_count = 2;
  static constexpr const char* usage = "a condition, a body and one initial state (xs::tuple joins several values)";

  static constexpr int parameter_count(int) { return 1; }
  static constexpr int parameter_source(int, int, int) { return 0; }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::while_loop(f[0], f[1], x[0]); }
};

struct Conditional : ControlFlow<Opcode::conditional> {
  static constexpr int function_count = variadic;
  static constexpr const char* usage = "a pred or an index, and an operand and a function for each branch";

  static constexpr bool takes(int operands, int functions) { return functions > 0 && operands == functions + 1; }
  static constexpr int parameter_count(int) { return 1; }
  static constexpr int parameter_source(int function, int, int) { return function + 1; }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::conditional(x[0], f, x.subspan(1)); }
};

}  // namespace detail::rules

inline constexpr Op<detail::rules::MakeTuple> tuple{};
template <std::int64_t... index>
inline constexpr Op<detail::rules::GetTupleElement, index...> get_tuple_element{};

/// (function, operands...)
inline constexpr Op<detail::rules::CallFunction> call{};

/// (condition, body, initial state)
inline constexpr Op<detail::rules::While> while_loop{};

/// (pred, true operand, true function, false operand, false function), or an s32 index and any number of branches. An
/// index out of range takes the last branch.
inline constexpr Op<detail::rules::Conditional> conditional{};

namespace detail::rules {

struct TupleSelect : Composite<3> {
  static constexpr const char* name = "tuple-select";
  static constexpr bool needs_sizes = false;

  template <class Which, class OnTrue, class OnFalse>
  static constexpr OnTrue result_form(Nest<Which, OnTrue, OnFalse>, auto) {
    return {};
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::tuple_select(x[0], x[1], x[2]); }
  constexpr auto compose(const auto& which, const auto& on_true, const auto& on_false) const {
    constexpr auto same = [](const auto& value) { return value; };
    return xshape::conditional(which, on_true, same, on_false, same);
  }
};

}  // namespace detail::rules

/// (pred scalar, on true, on false), for operands of any one shape.
inline constexpr Op<detail::rules::TupleSelect> tuple_select{};

}  // namespace xshape
