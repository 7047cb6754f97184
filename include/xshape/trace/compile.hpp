// Traces a function and compiles it, in one call that keeps the types.
#pragma once

#include <type_traits>

#include "xshape/exec/typed_executable.hpp"
#include "xshape/trace/builder.hpp"

namespace xshape {
namespace detail {

template <class Function>
struct Untyped {
  static constexpr Result<DynShape> get() {
    return error(
        "compile: the types must tell the shapes of the parameters and of the result; otherwise, write "
        "xs::compile(xs::trace(function, shapes...))");
  }
};

template <class S>
using parameter_t = decltype(like<S>(std::declval<const Value<form_t<S>>&>()));

/// True too if the compiler has just reported a mistake in the function's body.
template <class Function, class... Shapes>
concept cannot_take = (static_operand<Shapes> && ...) &&
                      !requires(const Function& function, const parameter_t<Shapes>&... x) { function(x...); };

template <class Function, class... Shapes>
using traced_t = std::remove_cvref_t<std::invoke_result_t<const Function&, const parameter_t<Shapes>&...>>;

template <class Function, class... Shapes>
concept keeps_types = (static_operand<Shapes> && ...) && static_operand<traced_t<Function, Shapes...>>;

}  // namespace detail

/// A TypedExecutable, for arguments of these shapes. A tensor counts as its type's shape.
template <class Function, operand First, operand... Rest>
auto compile(const CompileOptions& options, const Function& function, const First& first, const Rest&... rest) {
  if constexpr (detail::cannot_take<Function, First, Rest...>) {
    // With no types a generic function compiles, so its mistake stays the only error.
    return xshape::compile(xshape::trace(function, shape_of(first), shape_of(rest)...));
  } else if constexpr (detail::keeps_types<Function, First, Rest...>) {
    using Traced = detail::traced_t<Function, First, Rest...>;
    using Gives = decltype(detail::like<Traced>(shape_of_t<Traced>{}));
    using Typed = TypedExecutable<Gives, shape_of_t<First>, shape_of_t<Rest>...>;
    if (!options.fixed.empty())
      return Result<Typed>(
          Error("compile: a typed call takes every parameter; to fix one, capture it in the function"));
    return Typed::checked("compile", xshape::compile(xshape::trace(function, first, rest...), options));
  } else {
    return detail::Refuse{}.operator shape_error<detail::sentence<detail::Untyped<Function>>>*();
  }
}

template <class Function, operand First, operand... Rest>
auto compile(const Function& function, const First& first, const Rest&... rest) {
  return xshape::compile(CompileOptions{}, function, first, rest...);
}

}  // namespace xshape
