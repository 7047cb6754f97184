// Combines the rows, or the columns, of a matrix in memory: what reductions and pooling are made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/kernels/map/convert.hpp"
#include "xshape/kernels/map/lane_ops.hpp"
#include "xshape/kernels/map/primitive.hpp"
#include "xshape/kernels/reduce/fold_scalars.hpp"
#include "xshape/shape/native_types.hpp"

namespace xshape::detail::kernels {

using FoldOpcodes =
    Opcodes<Opcode::add, Opcode::multiply, Opcode::maximum, Opcode::minimum, Opcode::bit_and, Opcode::bit_or>;

/// result[r] = *seed combined with every element of row r. The rows are dense.
template <Opcode opcode, class T>
struct FoldRows {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* seed, const void* matrix, std::int64_t rows,
                                         std::int64_t columns) {
    using V = simd::Vec<Isa, T>;
    using Mask = typename V::Mask;
    T first;
    __builtin_memcpy(&first, seed, sizeof first);
    const V neutral = V::from_bits(identity<opcode, T>);
    const V start = simd::select(Mask::iota() == Mask::zero(), V(first), neutral);
    const simd::Strip<V, 1> rest(columns % V::lanes);
    for (std::int64_t row = 0; row < rows; ++row) {
      const T* next = static_cast<const T*>(matrix) + row * columns;
      const T* end = next + (columns - rest.span);
      V total = start;
      for (; end - next >= ways * V::lanes; next += ways * V::lanes) {
        V parts[ways];
#pragma GCC unroll 8
        for (int i = 0; i < ways; ++i) parts[i] = V::load(next + i * V::lanes);
        total = apply<opcode>(total, simd::fold_registers<Apply<opcode>>(parts));
      }
      for (; next != end; next += V::lanes) total = apply<opcode>(total, V::load(next));
      if (rest.span != 0) {
        V last[] = {rest.load(next, 0)};
        rest.pad(last, neutral);
        total = apply<opcode>(total, last[0]);
      }
      const T folded = simd::fold<Apply<opcode>>(total);
      __builtin_memcpy(static_cast<T*>(result) + row, &folded, sizeof folded);
    }
  }

 private:
  static constexpr int ways = 4;
};

/// result[m][c] = the seed combined with each element of column c of matrix m in turn. The seed may be the result.
template <Opcode opcode, class T>
struct FoldColumns {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, Seed seed, const Matrices& given) {
    using V = simd::Vec<Isa, T>;
    const Matrices matrices = given;
    std::int64_t at = 0;
    while (matrices.columns - at > V::lanes)
      at = fold_strips(simd::Strip<V, 4>(matrices.columns - at), at, result, seed, matrices);
    if (at < matrices.columns) fold_strips(simd::Strip<V, 1>(matrices.columns - at), at, result, seed, matrices);
  }

 private:
  /// Folds as many strips as fit from column `begin` on, and returns where they end.
  template <class V, int length>
  [[gnu::always_inline]] static std::int64_t fold_strips(const simd::Strip<V, length>& strip, std::int64_t begin,
                                                         void* result, Seed seed, const Matrices& matrices) {
    T first;
    __builtin_memcpy(&first, seed.data, sizeof first);
    std::int64_t at = begin;
    for (std::int64_t matrix = 0; matrix < matrices.count; ++matrix) {
      for (at = begin; at + strip.span <= matrices.columns; at += strip.span) {
        V parts[length];
#pragma GCC unroll 4
        for (int i = 0; i < length; ++i)
          parts[i] = seed.is_row ? strip.load(static_cast<const T*>(seed.data) + at, i) : V(first);
        for (std::int64_t row = 0; row < matrices.rows; ++row) {
          const T* in =
              static_cast<const T*>(matrices.data) + (matrix * matrices.spacing + row * matrices.row_stride + at);
#pragma GCC unroll 4
          for (int i = 0; i < length; ++i) parts[i] = apply<opcode>(parts[i], strip.load(in, i));
        }
        strip.store(parts, static_cast<T*>(result) + matrix * matrices.columns + at);
      }
    }
    return at;
  }
};

/// One op's folds on one lane type.
struct Folds {
  void (*rows)(void* result, const void* seed, const void* matrix, std::int64_t rows, std::int64_t columns) = nullptr;
  void (*columns)(void* result, Seed seed, const Matrices& matrices) = nullptr;
  void (*running)(void* result, const void* seed, const void* line, std::int64_t count, std::int64_t step) = nullptr;
  void (*scattered)(std::byte* array, const Places& places, const std::byte* line, std::int64_t step) = nullptr;
  const void* identity = nullptr;
  int width = 0;

  /// As `columns`, but long ones are folded in halves, so that a sum does not drift.
  void columns_by_halves(void* result, Seed seed, const Matrices& all) const {
    if (all.rows <= 256) return columns(result, seed, all);
    const std::int64_t half = all.rows / 2;
    columns_by_halves(result, seed, {all.data, half, all.columns, all.row_stride, all.count, all.spacing});
    alignas(64) std::byte partial[512];
    for (std::int64_t matrix = 0; matrix < all.count; ++matrix) {
      for (std::int64_t column = 0, count = 0; column < all.columns; column += count) {
        count = smaller(all.columns - column, std::int64_t{sizeof partial} / width);
        const std::int64_t first = matrix * all.spacing + half * all.row_stride + column;
        columns_by_halves(
            partial, {identity},
            {static_cast<const std::byte*>(all.data) + first * width, all.rows - half, count, all.row_stride});
        std::byte* to = static_cast<std::byte*>(result) + (matrix * all.columns + column) * width;
        columns(to, {to, true}, {partial, 1, count});
      }
    }
  }
};

template <class Isa, Opcode opcode, class T>
constexpr Folds folds() {
  using Lane = LaneFor<opcode, T>;
  using Fallback = typename Isa::Fallback;
  using Scalars = ScalarFolds<opcode, Lane>;
  constexpr auto running = simd::entry<Fallback, typename Scalars::Running>;
  if constexpr (opcode == Opcode::multiply || (std::is_integral_v<T> && sizeof(T) == 8)) {
    return {simd::entry<Fallback, typename Scalars::Rows>,
            simd::entry<Fallback, typename Scalars::Columns>,
            running,
            Scalars::scattered,
            &identity<opcode, Lane>,
            sizeof(T)};
  } else {
    // Memory bounds a fold, so only the commonest repay code for the widest registers.
    using Set = std::conditional_t<
        std::is_integral_v<T>, Fallback,
        std::conditional_t<sizeof(T) == 4 && opcode != Opcode::minimum, Isa, typename Isa::Narrower>>;
    return {simd::entry<Set, FoldRows<opcode, Lane>>,
            simd::entry<Set, FoldColumns<opcode, Lane>>,
            running,
            Scalars::scattered,
            &identity<opcode, Lane>,
            sizeof(T)};
  }
}

/// For a reducer that is one of `reducers`.
template <class Isa, class T, OpcodeSet reducers, Opcode... each>
Folds folds_among(Opcode reducer, Opcodes<each...>) {
  Folds found;
  const auto attempt = [&]<Opcode opcode>() {
    constexpr bool is_logical = opcode == Opcode::bit_and || opcode == Opcode::bit_or;
    if constexpr (reducers.contains(opcode) && (std::is_integral_v<T> || !is_logical))
      if (reducer == opcode) found = folds<Isa, opcode, T>();
  };
  (attempt.template operator()<each>(), ...);
  return found;
}

/// For lanes of 4 or 8 bytes that the kernel K works in, and the instruction set in use.
template <class K, class Scope>
[[gnu::cold]] Folds find_folds(Opcode reducer, ElementType lanes) {
  constexpr Types reached = [] {
    Types all;
    Scope::template types<K>.for_each([&](ElementType type) { all.add(lane_type(type)); });
    return all;
  }();
  return for_type<Folds, reached, f32, f64, s32, u32, s64, u64>(lanes, [=]<class T>(T) {
    return simd::dispatch<typename Scope::Flags>([=]<class Isa>(Isa) {
      constexpr OpcodeSet reducers =
          K::opcodes.contains(Opcode::dot) ? Opcodes<Opcode::add>::set : Scope::reach.reducers;
      return folds_among<Isa, T, reducers>(reducer, FoldOpcodes{});
    });
  });
}

}  // namespace xshape::detail::kernels
