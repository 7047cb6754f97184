// argmax and argmin along one dimension, as JAX defines them: the first NaN, or else the first extreme value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/core/dims.hpp"
#include "xshape/kernels/fold.hpp"
#include "xshape/kernels/walk.hpp"

namespace xshape::detail::kernels {

template <Opcode opcode, class T>
struct FindExtreme {
  /// A dense line is folded to its extreme, then searched for it.
  template <class Isa>
  [[gnu::always_inline]] static std::int64_t run(const void* line, std::int64_t size, std::int64_t stride) {
    using V = simd::Vec<Isa, T>;
    const T* values = static_cast<const T*>(line);
    if (stride != 1 || size < 2 * V::lanes) return scan(values, size, stride);
    T extreme;
    folds<Isa, opcode, T>.rows(&extreme, values, values, 1, size);
    std::int64_t at = 0;
    for (; at + V::lanes < size; at += V::lanes) {
      const V some = V::load(values + at);
      if (simd::any((some == V(extreme)) | (some != some))) break;  // NOLINT(misc-redundant-expression)
    }
    return at + scan(values + at, lesser(V::lanes, size - at), 1);
  }

 private:
  [[gnu::always_inline]] static std::int64_t scan(const T* values, std::int64_t size, std::int64_t stride) {
    std::int64_t best = 0;
    T extreme = values[0];
    for (std::int64_t i = 0; i < size; ++i) {
      const T value = values[i * stride];
      if constexpr (std::is_floating_point_v<T>) {
        if (__builtin_isnan(value)) return i;
      }
      const bool better = opcode == Opcode::maximum ? value > extreme : value < extreme;
      best = better ? i : best;
      extreme = better ? value : extreme;
    }
    return best;
  }
};

struct ArgReducePlan {
  using Find = std::int64_t (*)(const void* line, std::int64_t size, std::int64_t stride);

  std::int64_t tasks = 0;
  std::int64_t scratch_bytes = 0;

  Find find = nullptr;
  int value_width = 0;
  int index_width = 0;
  std::int64_t size = 0;
  std::int64_t stride = 0;
  Walk lines{};
  std::int64_t line_count = 0;
  std::int64_t lines_in_task = 1;
};

constexpr bool supports_arg_reduce(ElementType value, ElementType index) {
  const bool wide = byte_width(value) >= 4 && byte_width(index) >= 4;
  return wide && (is_floating(value) || is_signed_integer(value)) && is_integer(index);
}

template <class Isa, Opcode opcode>
ArgReducePlan::Find find_arg_reduce(ElementType type) {
  switch (type) {
    case ElementType::f32: return simd::entry<Isa, FindExtreme<opcode, f32>>;
    case ElementType::f64: return simd::entry<Isa, FindExtreme<opcode, f64>>;
    case ElementType::s32: return simd::entry<typename Isa::Fallback, FindExtreme<opcode, s32>>;
    default: return simd::entry<typename Isa::Fallback, FindExtreme<opcode, s64>>;
  }
}

/// `opcode` is maximum or minimum, and the dimension's size is not 0.
template <class Flags = simd::BuildFlags>
ArgReducePlan plan_arg_reduce(Opcode opcode, ElementType value, ElementType index, Integers sizes, Integers strides,
                              std::int64_t dimension) {
  ArgReducePlan plan{.value_width = byte_width(value),
                     .index_width = byte_width(index),
                     .size = sizes[dimension],
                     .stride = strides[dimension]};
  Dims kept = sizes;
  kept[dimension] = 1;
  plan.line_count = product(kept);
  if (plan.line_count == 0) return plan;
  plan.lines = Walk(kept, strides);
  plan.lines_in_task = pieces_of(elements_in_task, plan.size);
  plan.tasks = pieces_of(plan.line_count, plan.lines_in_task);
  plan.find = simd::dispatch<Flags>([=]<class Isa>(Isa) {
    return opcode == Opcode::maximum ? find_arg_reduce<Isa, Opcode::maximum>(value)
                                     : find_arg_reduce<Isa, Opcode::minimum>(value);
  });
  return plan;
}

/// Both results are dense and row-major; `values` may be null.
inline void run(const ArgReducePlan& plan, const void* operand, void* values, void* indices, std::int64_t first_task,
                std::int64_t end_task) {
  const std::int64_t end = lesser(plan.line_count, end_task * plan.lines_in_task);
  for (std::int64_t i = first_task * plan.lines_in_task; i < end; ++i) {
    const std::byte* line = static_cast<const std::byte*>(operand) + plan.lines.offset(i) * plan.value_width;
    const std::int64_t index = plan.find(line, plan.size, plan.stride);
    if (plan.index_width == 4) static_cast<s32*>(indices)[i] = static_cast<s32>(index);
    if (plan.index_width == 8) static_cast<s64*>(indices)[i] = index;
    if (values == nullptr) continue;
    __builtin_memcpy(static_cast<std::byte*>(values) + i * plan.value_width,
                     line + index * plan.stride * plan.value_width, static_cast<std::size_t>(plan.value_width));
  }
}

}  // namespace xshape::detail::kernels
