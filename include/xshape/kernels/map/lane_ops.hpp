// What each elementwise opcode does to a register of lanes. Integer lanes that may wrap are unsigned.
#pragma once

#include <type_traits>

#include "xshape/infer/opcode.hpp"
#include "xshape/kernels/map/math.hpp"
#include "xshape/kernels/reach.hpp"

namespace xshape::detail::kernels {

/// Those that a chain keeps in registers.
using ChainOpcodes = Opcodes<Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::divide, Opcode::maximum,
                             Opcode::minimum, Opcode::abs, Opcode::negate>;
/// On floats, a plan also masks bits.
constexpr bool chains_floats(Opcode opcode) { return ChainOpcodes::contains(opcode) || opcode == Opcode::bit_and; }

/// And those on integers of 4 bytes, besides shifts by a constant.
using IntegerChainOpcodes =
    Opcodes<Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor>;
using ShiftOpcodes = Opcodes<Opcode::shift_left, Opcode::shift_right_logical, Opcode::shift_right_arithmetic>;
using FloatOpcodes =
    Opcodes<Opcode::sign, Opcode::floor, Opcode::ceil, Opcode::round_nearest_even, Opcode::round_nearest_afz,
            Opcode::sqrt, Opcode::rsqrt, Opcode::exponential, Opcode::exponential_minus_one, Opcode::log,
            Opcode::log_plus_one, Opcode::tanh, Opcode::logistic, Opcode::erf, Opcode::sine, Opcode::cosine>;
/// Those of them that networks spend their time in.
using InterleavedOpcodes = Opcodes<Opcode::exponential, Opcode::log, Opcode::tanh, Opcode::logistic, Opcode::erf>;
/// Those that act on an integer's bits alike whether it is signed or not.
using WrappingOpcodes =
    Opcodes<Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor,
            Opcode::shift_left, Opcode::shift_right_logical, Opcode::shift_right_arithmetic>;
using OrderOpcodes = Opcodes<Opcode::maximum, Opcode::minimum>;
/// Those that, like the last two, work on integers of 1 and 2 bytes without widening them.
using NarrowOpcodes = Opcodes<Opcode::add, Opcode::subtract, Opcode::multiply>;

/// Those that processors have no instruction for. But for atan2 and integers of 4 bytes, they go an element at a time.
using ScalarIntegerOpcodes = Opcodes<Opcode::divide, Opcode::remainder>;
using ScalarFloatOpcodes = Opcodes<Opcode::power, Opcode::remainder, Opcode::atan2>;

/// The lanes on which `opcode` works for elements of type T.
template <Opcode opcode, class T>
using LaneFor = std::conditional_t<std::is_floating_point_v<T> || OrderOpcodes::contains(opcode), T,
                                   simd::UnsignedOfSize<sizeof(T)>>;

template <Opcode opcode, class V>
[[gnu::always_inline]] inline V apply(const V& a) {
  using T = typename V::Lane;
  using Isa = typename V::Isa;
  using Math = math::Functions<V>;
  using simd::Rounding;
  // clang-format off
  if constexpr (opcode == Opcode::abs) return Math::abs(a);
  else if constexpr (opcode == Opcode::negate) return -a;
  else if constexpr (opcode == Opcode::sign) return simd::select(Math::abs(a) > T{0}, Math::sign_of(a) | T{1}, a);
  else if constexpr (opcode == Opcode::floor) return Isa::template round<Rounding::down>(a);
  else if constexpr (opcode == Opcode::ceil) return Isa::template round<Rounding::up>(a);
  else if constexpr (opcode == Opcode::round_nearest_even) return Isa::template round<Rounding::nearest_even>(a);
  else if constexpr (opcode == Opcode::sqrt) return Isa::sqrt(a);
  else if constexpr (opcode == Opcode::rsqrt) return V(T{1}) / Isa::sqrt(a);
  else if constexpr (opcode == Opcode::exponential) return Math::exp(a);
  else if constexpr (opcode == Opcode::exponential_minus_one) return Math::expm1(a);
  else if constexpr (opcode == Opcode::log) return Math::log(a);
  else if constexpr (opcode == Opcode::log_plus_one) return Math::log1p(a);
  else if constexpr (opcode == Opcode::tanh) return Math::tanh(a);
  else if constexpr (opcode == Opcode::logistic) return Math::logistic(a);
  else if constexpr (opcode == Opcode::erf) return Math::erf(a);
  else if constexpr (opcode == Opcode::sine) return Math::template sin<0>(a);
  else if constexpr (opcode == Opcode::cosine) return Math::template sin<1>(a);
  // clang-format on
  else {
    static_assert(opcode == Opcode::round_nearest_afz);
    const V whole = Isa::template round<Rounding::down>(Math::abs(a));
    return (whole + (simd::as<V>(Math::abs(a) - whole >= T{0.5}) & T{1})) | Math::sign_of(a);
  }
}

template <Opcode opcode, class V>
[[gnu::always_inline]] inline V extreme(const V& a, const V& b) {
  if constexpr (std::is_integral_v<typename V::Lane>) {
    return opcode == Opcode::maximum ? greater(a, b) : lesser(a, b);
  } else if constexpr (opcode == Opcode::maximum) {
    return V::Isa::maximum(a, b);
  } else {
    return V::Isa::minimum(a, b);
  }
}

/// Shifting by the width or more leaves zeros, or copies of the sign.
template <Opcode opcode, class V>
[[gnu::always_inline]] inline V shift(const V& a, const V& count) {
  using Signed = typename V::Mask;
  const V most = typename V::Lane{8 * sizeof(typename V::Lane) - 1};
  const V in_range = simd::as<V>((count & ~most) == V::zero());
  const V bounded = (count | ~in_range) & most;
  if constexpr (opcode == Opcode::shift_left) return V(a.raw << bounded.raw) & in_range;
  if constexpr (opcode == Opcode::shift_right_logical) return V(a.raw >> bounded.raw) & in_range;
  if constexpr (opcode == Opcode::shift_right_arithmetic)
    return simd::as<Signed>(a).raw >> simd::as<Signed>(bounded).raw;
}

template <Opcode opcode, class V>
[[gnu::always_inline]] inline V apply(const V& a, const V& b) {
  // clang-format off
  if constexpr (opcode == Opcode::add) return a + b;
  else if constexpr (opcode == Opcode::subtract) return a - b;
  else if constexpr (opcode == Opcode::multiply) return a * b;
  else if constexpr (opcode == Opcode::divide) return a / b;
  else if constexpr (opcode == Opcode::bit_and) return a & b;
  else if constexpr (opcode == Opcode::bit_or) return a | b;
  else if constexpr (opcode == Opcode::bit_xor) return a ^ b;
  else if constexpr (opcode == Opcode::atan2) return math::Functions<V>::atan2(a, b);
  else if constexpr (OrderOpcodes::contains(opcode)) return extreme<opcode>(a, b);
  else return shift<opcode>(a, b);
  // clang-format on
}

}  // namespace xshape::detail::kernels
