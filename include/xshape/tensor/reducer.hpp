// What the types of a call tell of its op, and of the function that it takes.
#pragma once

#include "xshape/infer/opcode.hpp"
#include "xshape/ops/call.hpp"

namespace xshape::detail {

struct Overwrite {
  constexpr auto operator()(const auto& /*old*/, const auto& update) const { return update; }
};

namespace qualified {

/// The function of a scatter whose updates replace what is there.
inline constexpr Overwrite overwrite{};

}  // namespace qualified

/// Opcode::call for a composite.
template <class C>
inline constexpr Opcode opcode_in = Opcode::call;
template <class C>
  requires primitive<typename C::Rule>
inline constexpr Opcode opcode_in<C> = C::Rule::opcode;

/// The binary op that F is, or Opcode::call.
template <class F>
inline constexpr Opcode opcode_of = Opcode::call;
template <op_object F>
  requires(info(F::Rule::opcode).family == Family::binary)
inline constexpr Opcode opcode_of<F> = F::Rule::opcode;

/// That of the last of a call's functions.
template <class Fs>
inline constexpr Opcode reducer_of = Opcode::call;
template <class F>
inline constexpr Opcode reducer_of<Functions<F>> = opcode_of<F>;
template <class Select, class F>
inline constexpr Opcode reducer_of<Functions<Select, F>> = opcode_of<F>;

/// A call's one function.
template <class C>
struct FunctionIn;
template <class Maker, class F, class... Forms, class... Operands>
struct FunctionIn<Call<Maker, Nest<Applied<F, Forms...>>, Operands...>> {
  using Type = F;
};
template <class C>
using function_in = typename FunctionIn<C>::Type;

/// A function that its type alone tells, such as a lambda that captures nothing.
template <class F>
concept stateless = std::is_empty_v<F> && std::is_default_constructible_v<F>;

/// That of a reduction of one array.
template <class C>
inline constexpr Opcode reducer_in = Opcode::call;
template <class Maker, class F, class... Forms, class Array, class Initial>
inline constexpr Opcode reducer_in<Call<Maker, Nest<Applied<F, Forms...>>, Array, Initial>> = opcode_of<F>;

}  // namespace xshape::detail
