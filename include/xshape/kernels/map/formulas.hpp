// Ops that a program computes from others, so that they run in vectors and have no machine code of their own.
// docs/accuracy.md states the error of each function.
#pragma once

#include "xshape/kernels/reach.hpp"
#include "xshape/literal/number.hpp"

namespace xshape::detail::kernels {

using FormulaOpcodes = Opcodes<Opcode::tan, Opcode::atan, Opcode::asin, Opcode::acos, Opcode::sinh, Opcode::cosh,
                               Opcode::asinh, Opcode::acosh, Opcode::atanh>;

/// On values of one lane type.
template <class Program>
class Formulas {
 public:
  using Value = typename Program::Value;

  constexpr Formulas(Program& program, ElementType type) : program_(program), type_(type) {}

  [[gnu::cold]] constexpr Value function(Opcode opcode, Value x) const {
    switch (opcode) {
      case tan: return of(divide, of(sine, x), of(cosine, x));
      case atan: return of(atan2, x, number(1));
      case asin: return of(atan2, x, other_leg(x));
      case acos: return of(atan2, other_leg(x), x);
      case cosh: return hyperbolic_cosine(of(abs, x));
      case acosh:
        return area(x, of(multiply, of(sqrt, of(subtract, x, number(1))), of(sqrt, of(add, x, number(1)))),
                    of(subtract, x, number(1)));
      default: return of(multiply, of_magnitude(opcode, of(abs, x)), of(sign, x));
    }
  }

  /// divide or remainder, of integers of 4 bytes.
  [[gnu::cold]] constexpr Value division(Opcode opcode, Value a, Value b) const {
    const Value quotient = type_ == ElementType::u32 ? program_.unsigned_quotient(a, b) : signed_quotient(a, b);
    return opcode == divide ? quotient : of(subtract, a, of(multiply, quotient, b));
  }

 private:
  using enum Opcode;

  /// The odd functions, from 0 up.
  constexpr Value of_magnitude(Opcode opcode, Value x) const {
    const Value one = number(1);
    if (opcode == atanh) return half(of(log_plus_one, of(divide, of(add, x, x), of(subtract, one, x))));
    if (opcode == asinh) {
      const Value square = of(multiply, x, x);
      return area(x, of(divide, square, of(add, of(sqrt, of(add, square, one)), one)), x);
    }
    // Twice the product of the sinh and the cosh of half the argument, which overflows only when it must.
    const Value rise = of(exponential_minus_one, half(of(minimum, x, number(type_ == ElementType::f32 ? 170 : 1416))));
    const Value root = of(add, rise, one);
    return of(multiply, half(of(add, of(divide, rise, root), rise)), of(add, of(divide, one, root), root));
  }

  constexpr Value hyperbolic_cosine(Value x) const {
    const Value root = of(exponential, half(x));
    return of(add, of(multiply, half(root), root), of(divide, of(divide, number(0.5), root), root));
  }

  /// log(1 + first + second), which is log(2 x) where the terms might overflow.
  constexpr Value area(Value x, Value first, Value second) const {
    const Value is_large = program_.compare(Direction::gt, x, number(0x1p60));
    const Value logarithm = of(log_plus_one, program_.apply(select, is_large, x, of(add, first, second)));
    return of(add, logarithm, program_.apply(select, is_large, number(0.6931471805599453), number(0)));
  }

  /// Of a right triangle whose hypotenuse is 1.
  constexpr Value other_leg(Value x) const {
    return of(sqrt, of(multiply, of(subtract, number(1), x), of(add, x, number(1))));
  }

  constexpr Value signed_quotient(Value a, Value b) const {
    const Value magnitude = program_.unsigned_quotient(of(abs, a), of(abs, b));
    const Value flips = of(shift_right_arithmetic, of(bit_xor, a, b), number(31));
    const Value quotient = of(subtract, of(bit_xor, magnitude, flips), flips);
    return program_.apply(select, program_.compare(Direction::eq, b, number(0)), number(-1), quotient);
  }

  [[gnu::noinline]] constexpr Value number(double value) const {
    std::byte element[8]{};
    store(type_, element, Number::of_double(value));
    return program_.constant(type_, read_bits(element, 8));
  }

  constexpr Value half(Value x) const { return of(multiply, x, number(0.5)); }
  constexpr Value of(Opcode opcode, Value a) const { return program_.apply(opcode, a); }
  constexpr Value of(Opcode opcode, Value a, Value b) const { return program_.apply(opcode, a, b); }

  Program& program_;
  ElementType type_;
};

}  // namespace xshape::detail::kernels
