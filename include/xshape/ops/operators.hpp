// The elementwise operators. They align trailing dimensions, as NumPy does, and then follow the op's rule.
#pragma once

#include "xshape/ops/elementwise.hpp"

namespace xshape {
namespace detail {

using Plus = Op<rules::Binary<Opcode::add, rules::Trailing>>;
using Minus = Op<rules::Binary<Opcode::subtract, rules::Trailing>>;
using Times = Op<rules::Binary<Opcode::multiply, rules::Trailing>>;
using Over = Op<rules::Binary<Opcode::divide, rules::Trailing>>;
using And = Op<rules::Binary<Opcode::bit_and, rules::Trailing>>;
using Or = Op<rules::Binary<Opcode::bit_or, rules::Trailing>>;
using Less = Op<rules::Compare<Direction::lt, Ordering::natural, rules::Trailing>>;
using AtMost = Op<rules::Compare<Direction::le, Ordering::natural, rules::Trailing>>;
using Greater = Op<rules::Compare<Direction::gt, Ordering::natural, rules::Trailing>>;
using AtLeast = Op<rules::Compare<Direction::ge, Ordering::natural, rules::Trailing>>;

/// A type whose operators are its own, because they note the caller's line.
template <class T>
concept located = requires { Operand<T>::is_located; };

template <class T>
concept arithmetic_operand = operand<T> && !is_standard_tuple<T> && !located<T>;

template <class A, class B>
concept arithmetic_operands = arithmetic_operand<A> && arithmetic_operand<B> && !(element<A> && element<B>);

}  // namespace detail

// Each operator refuses in its own body, which a function cannot do for it.
#define XSHAPE_OPERATOR(symbol, Name)                                          \
  template <class A, class B>                                                  \
    requires detail::arithmetic_operands<A, B>                                 \
  constexpr auto operator symbol(const A& a, const B& b) {                     \
    using Call = detail::Name::Call<A, B>;                                     \
    if constexpr (Call::refused) {                                             \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*(); \
    } else {                                                                   \
      return Call::run({}, a, b);                                              \
    }                                                                          \
  }

XSHAPE_OPERATOR(+, Plus)
XSHAPE_OPERATOR(-, Minus)
XSHAPE_OPERATOR(*, Times)
XSHAPE_OPERATOR(/, Over)
XSHAPE_OPERATOR(&, And)
XSHAPE_OPERATOR(|, Or)
XSHAPE_OPERATOR(<, Less)
XSHAPE_OPERATOR(<=, AtMost)
XSHAPE_OPERATOR(>, Greater)
XSHAPE_OPERATOR(>=, AtLeast)
#undef XSHAPE_OPERATOR

template <class A>
  requires detail::arithmetic_operands<A, A>
constexpr auto operator-(const A& a) {
  using Call = typename decltype(negate)::template Call<A>;
  if constexpr (Call::refused) {
    return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  } else {
    return Call::run({}, a);
  }
}

}  // namespace xshape
