// Combines the rows, or the columns, of a matrix in memory: what reductions and pooling are made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "xshape/kernels/lane_ops.hpp"
#include "xshape/kernels/primitive.hpp"
#include "xshape/shape/native_types.hpp"

namespace xshape::detail::kernels {

using FoldOpcodes =
    Opcodes<Opcode::add, Opcode::multiply, Opcode::maximum, Opcode::minimum, Opcode::bit_and, Opcode::bit_or>;

template <Opcode opcode, class T>
inline constexpr T identity = [] {
  using Limits = std::numeric_limits<T>;
  constexpr bool floating = std::is_floating_point_v<T>;
  if constexpr (opcode == Opcode::maximum) return floating ? -Limits::infinity() : Limits::min();
  if constexpr (opcode == Opcode::minimum) return floating ? Limits::infinity() : Limits::max();
  if constexpr (opcode == Opcode::multiply) return T{1};
  if constexpr (opcode == Opcode::bit_and) return Limits::max();
  if constexpr (opcode == Opcode::add || opcode == Opcode::bit_or) return static_cast<T>(-T{0});
}();

/// Floats are folded in four registers at once, to hide the latency of each op.
template <Opcode opcode, class T>
inline constexpr bool folds_four = std::is_floating_point_v<T> && opcode != Opcode::multiply;

/// result[r] = *seed combined with every element of row r. The rows are dense.
template <Opcode opcode, class T>
struct FoldRows {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* seed, const void* matrix, std::int64_t rows,
                                         std::int64_t columns) {
    using V = simd::Vec<Isa, T>;
    using Mask = typename V::Mask;
    const V neutral = identity<opcode, T>;
    T first;
    __builtin_memcpy(&first, seed, sizeof first);
    const V start = simd::select(Mask::iota() == Mask::zero(), V(first), neutral);
    const int rest = static_cast<int>(columns % V::lanes);
    const Mask in_rest = Mask::iota() < Mask(rest);
    for (std::int64_t row = 0; row < rows; ++row) {
      const T* next = static_cast<const T*>(matrix) + row * columns;
      const T* end = next + (columns - rest);
      V total = start;
      if (folds_four<opcode, T> && end - next >= 4 * V::lanes) {
        V parts[] = {start, neutral, neutral, neutral};
        for (; end - next >= 4 * V::lanes; next += 4 * V::lanes) {
#pragma GCC unroll 4
          for (int i = 0; i < 4; ++i) parts[i] = apply<opcode>(parts[i], V::load(next + i * V::lanes));
        }
        total = apply<opcode>(apply<opcode>(parts[0], parts[1]), apply<opcode>(parts[2], parts[3]));
      }
      for (; next != end; next += V::lanes) total = apply<opcode>(total, V::load(next));
      if (rest != 0) total = apply<opcode>(total, simd::select(in_rest, V::load(next, rest), neutral));
      const T folded = simd::fold<Apply<opcode>>(total);
      __builtin_memcpy(static_cast<T*>(result) + row, &folded, sizeof folded);
    }
  }
};

/// result[c] = *seed, or with no seed result[c] itself, combined with each element of column c in turn.
template <Opcode opcode, class T>
struct FoldColumns {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* seed, const void* matrix, std::int64_t rows,
                                         std::int64_t columns, std::int64_t row_stride) {
    using V = simd::Vec<Isa, T>;
    T* out = static_cast<T*>(result);
    const T* in = static_cast<const T*>(matrix);
    T first{};
    if (seed != nullptr) __builtin_memcpy(&first, seed, sizeof first);
    const V start = first;
    std::int64_t at = 0;
    for (; folds_four<opcode, T> && at + 4 * V::lanes <= columns; at += 4 * V::lanes) {
      V parts[4];
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) parts[i] = seed != nullptr ? start : V::load(out + at + i * V::lanes);
      for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i)
          parts[i] = apply<opcode>(parts[i], V::load(in + row * row_stride + at + i * V::lanes));
      }
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) parts[i].store(out + at + i * V::lanes);
    }
    for (; at < columns; at += V::lanes) {
      const int lanes = columns - at < V::lanes ? static_cast<int>(columns - at) : V::lanes;
      V part = seed != nullptr ? start : V::load(out + at, lanes);
      for (std::int64_t row = 0; row < rows; ++row)
        part = apply<opcode>(part, V::load(in + row * row_stride + at, lanes));
      part.store(out + at, lanes);
    }
  }
};

/// One op's two folds on one lane type.
struct Folds {
  void (*rows)(void* result, const void* seed, const void* matrix, std::int64_t rows, std::int64_t columns) = nullptr;
  void (*columns)(void* result, const void* seed, const void* matrix, std::int64_t rows, std::int64_t columns,
                  std::int64_t row_stride) = nullptr;
  const void* identity = nullptr;
  int width = 0;
};

/// The lanes on which `opcode` works for elements of type T.
template <Opcode opcode, class T>
using LaneFor = std::conditional_t<std::is_floating_point_v<T>, T,
                                   std::conditional_t<std::is_signed_v<T> && OrderOpcodes::contains(opcode),
                                                      simd::SignedOfSize<sizeof(T)>, simd::UnsignedOfSize<sizeof(T)>>>;

template <class Isa, Opcode opcode, class T, class Lane = LaneFor<opcode, T>>
inline constexpr Folds folds{simd::entry<Isa, FoldRows<opcode, Lane>>, simd::entry<Isa, FoldColumns<opcode, Lane>>,
                             &identity<opcode, Lane>, sizeof(T)};

/// Only the common folds of floats are compiled for every instruction set.
template <class Isa, class T>
Folds find_folds(Opcode opcode) {
  using Fallback = typename Isa::Fallback;
  using Set = std::conditional_t<std::is_floating_point_v<T>, Isa, Fallback>;
  if constexpr (std::is_integral_v<T>) {
    if (opcode == Opcode::bit_and) return folds<Set, Opcode::bit_and, T>;
    if (opcode == Opcode::bit_or) return folds<Set, Opcode::bit_or, T>;
  }
  if (opcode == Opcode::maximum) return folds<Set, Opcode::maximum, T>;
  if (opcode == Opcode::minimum) return folds<Set, Opcode::minimum, T>;
  return opcode == Opcode::add ? folds<Set, Opcode::add, T> : folds<Fallback, Opcode::multiply, T>;
}

/// For a type of 4 or 8 bytes.
template <class Isa>
Folds find_folds(Opcode opcode, ElementType lanes) {
  switch (lanes) {
    case ElementType::f32: return find_folds<Isa, f32>(opcode);
    case ElementType::f64: return find_folds<Isa, f64>(opcode);
    case ElementType::s32: return find_folds<Isa, s32>(opcode);
    case ElementType::u32: return find_folds<Isa, u32>(opcode);
    case ElementType::s64: return find_folds<Isa, s64>(opcode);
    default: return find_folds<Isa, u64>(opcode);
  }
}

}  // namespace xshape::detail::kernels
