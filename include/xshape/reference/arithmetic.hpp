// The elementwise ops on one element. Results are wide: storing one rounds it or wraps it to its type.
#pragma once

#include <cstdint>

#include "xshape/infer/attributes.hpp"
#include "xshape/reference/binary.hpp"
#include "xshape/reference/complex_math.hpp"

namespace xshape::detail::reference {

// The C library's function for a T.
#define XSHAPE_C(name, x) \
  (sizeof(T) == 4 ? static_cast<T>(__builtin_##name##f(static_cast<float>(x))) : static_cast<T>(__builtin_##name(x)))

/// An `opcode` that is a type lets the compiler drop the other cases.
template <real_number T>
T transcendental(auto opcode, T x) {
  switch (Opcode{opcode}) {
    case Opcode::acos: return XSHAPE_C(acos, x);
    case Opcode::acosh: return XSHAPE_C(acosh, x);
    case Opcode::asin: return XSHAPE_C(asin, x);
    case Opcode::asinh: return XSHAPE_C(asinh, x);
    case Opcode::atan: return XSHAPE_C(atan, x);
    case Opcode::atanh: return XSHAPE_C(atanh, x);
    case Opcode::cbrt: return XSHAPE_C(cbrt, x);
    case Opcode::cosh: return XSHAPE_C(cosh, x);
    case Opcode::cosine: return XSHAPE_C(cos, x);
    case Opcode::erf: return XSHAPE_C(erf, x);
    case Opcode::exp2: return XSHAPE_C(exp2, x);
    case Opcode::exponential: return XSHAPE_C(exp, x);
    case Opcode::exponential_minus_one: return XSHAPE_C(expm1, x);
    case Opcode::log: return XSHAPE_C(log, x);
    case Opcode::log2: return XSHAPE_C(log2, x);
    case Opcode::log_plus_one: return XSHAPE_C(log1p, x);
    case Opcode::logistic: return x < -40 ? XSHAPE_C(exp, x) : 1 / (1 + XSHAPE_C(exp, -x));
    case Opcode::sine: return XSHAPE_C(sin, x);
    case Opcode::sinh: return XSHAPE_C(sinh, x);
    case Opcode::tan: return XSHAPE_C(tan, x);
    default: return XSHAPE_C(tanh, x);
  }
}
#undef XSHAPE_C

template <real_number T>
constexpr T float_unary(auto opcode, T x) {
  switch (Opcode{opcode}) {
    case Opcode::abs: return magnitude(x);
    case Opcode::ceil: return rounded(x, [x](T fraction, bool) { return fraction > 0 && x > 0; });
    case Opcode::floor: return rounded(x, [x](T fraction, bool) { return fraction > 0 && x < 0; });
    case Opcode::imag: return 0;
    case Opcode::is_finite: return is_finite(x) ? 1 : 0;
    case Opcode::negate: return -x;
    case Opcode::real: return x;
    case Opcode::round_nearest_afz: return rounded(x, [](T fraction, bool) { return fraction >= T{0.5}; });
    case Opcode::round_nearest_even:
      return rounded(x, [](T fraction, bool is_odd) { return fraction > T{0.5} || (fraction == T{0.5} && is_odd); });
    case Opcode::rsqrt: return quotient(1, square_root(x));
    case Opcode::sign: return x == 0 || is_nan(x) ? x : with_sign_of(1, x);
    case Opcode::sqrt: return square_root(x);
    default: return transcendental(opcode, x);
  }
}

constexpr Cartesian complex_unary(Opcode opcode, Cartesian z) {
  switch (opcode) {
    case Opcode::abs: return {magnitude(z)};
    case Opcode::imag: return {z.imag};
    case Opcode::negate: return -z;
    case Opcode::real: return {z.real};
    case Opcode::sign: return z == Cartesian{} ? z : Cartesian{z.real / magnitude(z), z.imag / magnitude(z)};
    default: return transcendental(opcode, z);
  }
}

constexpr std::uint64_t integer_unary(Opcode opcode, int width, const Number& x) {
  const std::uint64_t bits = x.integer & low_bits(width);
  switch (opcode) {
    case Opcode::abs: return x.as_signed() < 0 ? 0 - x.integer : x.integer;
    case Opcode::bit_not: return x.kind == pred_kind ? x.integer ^ 1 : ~x.integer;
    case Opcode::count_leading_zeros:
      return static_cast<std::uint64_t>(bits == 0 ? width : __builtin_clzll(bits) - (64 - width));
    case Opcode::negate: return 0 - x.integer;
    case Opcode::popcnt: return static_cast<std::uint64_t>(__builtin_popcountll(bits));
    default: return x.as_signed() < 0 ? low_bits(64) : std::uint64_t{x.integer != 0};
  }
}

/// `x` is an element of `type`.
constexpr Number apply(Opcode opcode, ElementType type, const Number& x) {
  if (x.kind == float_kind) return Number::of_double(float_unary(opcode, x.real));
  if (x.kind == complex_kind) return complex_unary(opcode, Cartesian::of(x)).number();
  return {x.kind, integer_unary(opcode, bit_width(type), x)};
}

constexpr Cartesian complex_binary(Opcode opcode, Cartesian a, Cartesian b) {
  switch (opcode) {
    case Opcode::add: return a + b;
    case Opcode::atan2: return arc_tangent(a, b);
    case Opcode::divide: return quotient(a, b);
    case Opcode::maximum:
    case Opcode::minimum:
      if (a != a || b != b) return a != a ? a : b;
      return (a.real != b.real ? a.real < b.real : a.imag < b.imag) == (opcode == Opcode::maximum) ? b : a;
    case Opcode::multiply: return a * b;
    case Opcode::power: return power(a, b);
    default: return a - b;
  }
}

/// `type` is that of both operands, but for a float's precision. There is no remainder of complex numbers.
constexpr Number apply(Opcode opcode, ElementType type, const Number& lhs, const Number& rhs) {
  if (opcode == Opcode::complex) return Number::of_complex(lhs.real, rhs.real);
  if (lhs.kind == float_kind) return Number::of_double(float_binary(opcode, lhs.real, rhs.real));
  if (lhs.kind == complex_kind) return complex_binary(opcode, Cartesian::of(lhs), Cartesian::of(rhs)).number();
  const int width = bit_width(type);
  if (lhs.kind != signed_kind) return {lhs.kind, integer_binary(opcode, width, lhs.integer, rhs.integer)};
  return Number::of_signed(integer_binary(opcode, width, lhs.as_signed(), rhs.as_signed()));
}

/// Rises with a real number, in the total order if it is a float.
constexpr std::int64_t order_key(const Number& x) {
  if (x.kind == float_kind) return total_order_key(x.real);
  return static_cast<std::int64_t>(x.kind == signed_kind ? x.integer : x.integer ^ ~low_bits(63));
}

constexpr bool holds(Direction direction, Ordering ordering, const Number& a, const Number& b) {
  if (a.kind == complex_kind) return (Cartesian::of(a) == Cartesian::of(b)) == (direction == Direction::eq);
  if (a.kind == float_kind && ordering != Ordering::total) return holds(direction, a.real, b.real);
  return holds(direction, order_key(a), order_key(b));
}

}  // namespace xshape::detail::reference
