// Folds that take one element at a time: running ones, and those that are too rare to repay vector code.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "xshape/kernels/copy/places.hpp"
#include "xshape/kernels/map/lane_ops.hpp"
#include "xshape/reference/binary.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

/// The bits of the value that leaves any other as it is.
template <Opcode opcode, class T>
inline constexpr auto identity = [] {
  using Word = simd::UnsignedOfSize<sizeof(T)>;
  if constexpr (opcode == Opcode::multiply) {
    return __builtin_bit_cast(Word, T{1});
  } else if constexpr (std::is_floating_point_v<T>) {
    using Bits = simd::FloatBits<T>;
    return (opcode == Opcode::minimum ? 0 : Bits::sign) | (opcode == Opcode::add ? 0 : Bits::infinity);
  } else {
    using Limits = std::numeric_limits<T>;
    const bool is_highest = opcode == Opcode::minimum || opcode == Opcode::bit_and;
    if (is_highest) return static_cast<Word>((Limits::max)());
    return static_cast<Word>(opcode == Opcode::maximum ? (Limits::min)() : 0);
  }
}();

/// What the fold of each column starts from: one element for all, or a row.
struct Seed {
  const void* data = nullptr;
  bool is_row = false;
};

/// `count` matrices, each `spacing` elements after the one before.
struct Matrices {
  const void* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 0;
  std::int64_t count = 1;
  std::int64_t spacing = 0;
};

template <Opcode opcode, class T>
struct ScalarFolds {
  using Element [[gnu::may_alias]] = T;

  /// As FoldRows.
  struct Rows {
    template <class Isa>
    [[gnu::always_inline]] static void run(void* result, const void* seed, const void* matrix, std::int64_t rows,
                                           std::int64_t columns) {
      const T first = *static_cast<const Element*>(seed);
      const Element* next = static_cast<const Element*>(matrix);
      for (std::int64_t row = 0; row < rows; ++row) {
        T total = first;
        for (const Element* end = next + columns; next != end; ++next)
          total = reference::binary_of<opcode, T>(total, *next);
        static_cast<Element*>(result)[row] = total;
      }
    }
  };

  /// As FoldColumns.
  struct Columns {
    template <class Isa>
    [[gnu::always_inline]] static void run(void* result, Seed seed, const Matrices& matrices) {
      Element* out = static_cast<Element*>(result);
      for (std::int64_t matrix = 0; matrix < matrices.count; ++matrix) {
        for (std::int64_t column = 0; column < matrices.columns; ++column) {
          T total = static_cast<const Element*>(seed.data)[seed.is_row ? column : 0];
          for (std::int64_t row = 0, at = matrix * matrices.spacing + column; row < matrices.rows; ++row)
            total = reference::binary_of<opcode, T>(
                total, static_cast<const Element*>(matrices.data)[at + row * matrices.row_stride]);
          *out++ = total;
        }
      }
    }
  };

  /// Combines the element at each place with the next of a line, whose step is in bytes.
  static void scattered(std::byte* array, const Places& given, const std::byte* line, std::int64_t step) {
    const Places places = given;
    const auto combine = [&](std::int64_t place_step, auto update) {
#pragma GCC unroll 2
      for (std::int64_t i = 0; i < places.count; ++i) {
        if (!places.is_inside(i)) continue;
        Element& element = *reinterpret_cast<Element*>(array + places.list[i] * place_step);
        element = reference::binary_of<opcode, T>(element, update(i));
      }
    };
    const auto update = [=](std::int64_t i) -> T { return *reinterpret_cast<const Element*>(line + i * step); };
    const bool counts = opcode == Opcode::add && step == 0 && places.step == sizeof(T);  // as a histogram does
    counts ? combine(sizeof(T), [one = update(0)](std::int64_t) { return one; }) : combine(places.step, update);
  }

  /// result[i * step] = *seed combined with line[0], line[step], ..., line[i * step]. A sum of f32 is kept in f64.
  struct Running {
    template <class Isa>
    [[gnu::always_inline]] static void run(void* result, const void* seed, const void* line, std::int64_t count,
                                           std::int64_t step) {
      using Total = std::conditional_t<std::is_floating_point_v<T> && opcode == Opcode::add, double, T>;
      Total total = *static_cast<const Element*>(seed);
      for (std::int64_t i = 0; i < count; ++i) {
        total = reference::binary_of<opcode, Total>(total, static_cast<const Element*>(line)[i * step]);
        static_cast<Element*>(result)[i * step] = static_cast<T>(total);
      }
    }
  };
};

}  // namespace xshape::detail::kernels
