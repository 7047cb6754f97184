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

/// The op of `+=` and its kin: the result must be able to take the place of the left operand.
template <Opcode code>
struct Update : rules::Binary<code, rules::Trailing> {
  constexpr Result<DynShape> infer(Shapes x) const {
    Result<DynShape> result = rules::Binary<code, rules::Trailing>::infer(x);
    if (!result || compatible(*result, x[0])) return result;
    return error("{}: the result {} cannot be stored in lhs {}", {info(code).name, *result, x[0]});
  }
};

struct Negation : rules::Unary<Opcode::bit_not> {
  constexpr Result<DynShape> infer(Shapes x) const {
    if (x[0].element_type() == ElementType::pred) return Unary::infer(x);
    return error("!: operand {} must have pred elements; write xs::eq(x, 0)", {x[0]});
  }
};

/// A type whose operators are its own, because they note the caller's line.
template <class T>
concept located = requires { Operand<T>::is_located; };

/// What an operator takes; a Sameness only to refuse it.
template <class T>
concept operator_argument = operand<T> || std::is_same_v<T, Sameness>;

template <class T>
concept arithmetic_operand = operator_argument<T> && !has_members<T> && !located<T>;

/// An operand that is no C++ scalar.
template <class T>
concept array_operand = operand<T> && !element<T> && !has_members<T>;

template <class A, class B>
concept arithmetic_operands = arithmetic_operand<A> && arithmetic_operand<B> && (array_operand<A> || array_operand<B>);

/// For `==` on a traced value, which has no elements yet, or between an array and a number.
template <class A, class B>
struct NoEquality {
  static constexpr Result<DynShape> get() {
    return error("== and != compare two whole tensors; write xs::eq(a, b) or xs::ne(a, b) to compare each element");
  }
};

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

// A tensor or a view is updated in its own storage; a shape or a traced value is replaced.
#define XSHAPE_OPERATOR(symbol, opcode)                                        \
  template <operand A, detail::operator_argument B>                            \
    requires(!element<std::remove_cvref_t<A>>)                                 \
  constexpr decltype(auto) operator symbol(A&& a, const B& b) {                \
    using Update = Op<detail::Update<Opcode::opcode>>;                         \
    using Call = Update::Call<std::remove_cvref_t<A>, B>;                      \
    if constexpr (Call::refused) {                                             \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*(); \
    } else if constexpr (requires { a.data(); }) {                             \
      compute_into(a, Update{}, a, b);                                         \
      return std::forward<A>(a);                                               \
    } else {                                                                   \
      return a = Call::run({}, a, b);                                          \
    }                                                                          \
  }

XSHAPE_OPERATOR(+=, add)
XSHAPE_OPERATOR(-=, subtract)
XSHAPE_OPERATOR(*=, multiply)
XSHAPE_OPERATOR(/=, divide)
XSHAPE_OPERATOR(&=, bit_and)
XSHAPE_OPERATOR(|=, bit_or)
#undef XSHAPE_OPERATOR

#define XSHAPE_OPERATOR(symbol, opcode)                                        \
  template <operand A>                                                         \
    requires(!element<A> && !detail::has_members<A>)                           \
  constexpr auto operator symbol(const A& a) {                                 \
    using Call = Op<detail::rules::Unary<Opcode::opcode>>::Call<A>;            \
    if constexpr (Call::refused) {                                             \
      return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*(); \
    } else {                                                                   \
      return Call::run({}, a);                                                 \
    }                                                                          \
  }

XSHAPE_OPERATOR(-, negate)
XSHAPE_OPERATOR(~, bit_not)
#undef XSHAPE_OPERATOR

/// Of each element. A scalar tensor and a Result are a bool themselves.
template <operand A>
  requires(detail::array_operand<A> && !std::is_constructible_v<bool, const A&>)
constexpr auto operator!(const A& a) {
  using Call = Op<detail::Negation>::Call<A>;
  if constexpr (Call::refused) {
    return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  } else {
    return Call::run({}, a);
  }
}

}  // namespace xshape
