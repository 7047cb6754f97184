// Binary ops that processors have no vectors for. They go an element at a time, but fuse like any other.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/kernels/map/primitive.hpp"

namespace xshape::detail::kernels {

using ScalarIntegerOpcodes = Opcodes<Opcode::divide, Opcode::remainder>;
using ScalarFloatOpcodes = Opcodes<Opcode::power, Opcode::remainder, Opcode::atan2>;

template <Opcode opcode, class T>
struct MapScalars {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* const* operands, std::int64_t count) {
    using Word [[gnu::may_alias]] = T;  // A bitcast reads a buffer as another type than wrote it.
    const Word* a = static_cast<const Word*>(operands[0]);
    const Word* b = static_cast<const Word*>(operands[1]);
    for (std::int64_t i = 0; i < count; ++i) static_cast<Word*>(result)[i] = apply(a[i], b[i]);
  }

 private:
  [[gnu::always_inline]] static T apply(T a, T b) {
    constexpr bool is_f32 = std::is_same_v<T, float>;
    if constexpr (std::is_integral_v<T>) {
      constexpr bool divides = opcode == Opcode::divide;
      constexpr auto all_ones = static_cast<T>(-1);
      if (b == 0) return divides ? all_ones : a;
      if (std::is_signed_v<T> && b == all_ones) return divides ? static_cast<T>(-std::make_unsigned_t<T>(a)) : 0;
      return divides ? a / b : a % b;
    } else if constexpr (opcode == Opcode::power) {
      if constexpr (is_f32)
        return __builtin_powf(a, b);
      else
        return __builtin_pow(a, b);
    } else if constexpr (opcode == Opcode::remainder) {
      if constexpr (is_f32)
        return __builtin_fmodf(a, b);
      else
        return __builtin_fmod(a, b);
    } else {
      if constexpr (is_f32)
        return __builtin_atan2f(a, b);
      else
        return __builtin_atan2(a, b);
    }
  }
};

template <class Isa, class T, Opcode... opcodes>
Primitive find_scalar_map(Opcode opcode, Opcodes<opcodes...>) {
  Primitive primitive{nullptr, 1, 2, sizeof(T), sizeof(T)};
  ((primitive.function = opcode == opcodes ? simd::entry<Isa, MapScalars<opcodes, T>> : primitive.function), ...);
  return primitive;
}

}  // namespace xshape::detail::kernels
