// A primitive applies one elementwise op to contiguous operands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/infer/attributes.hpp"
#include "xshape/kernels/map/lane_ops.hpp"
#include "xshape/reference/binary.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

struct Primitive {
  /// `count` is a multiple of `lanes`. The result may be an operand of the same width.
  void (*function)(void* result, const void* const* operands, std::int64_t count) = nullptr;
  int lanes = 1;
  int arity = 0;
  int operand_width = 0;
  int result_width = 0;

  /// For any count.
  void operator()(void* result, const void* const* operands, std::int64_t count) const {
    const std::int64_t whole = count & -std::int64_t{lanes};
    if (whole != 0) function(result, operands, whole);
    if (whole != count) finish(result, operands, whole, count - whole);
  }

 private:
  /// The last lanes go through a padded copy, which spares every function a second body.
  [[gnu::noinline]] void finish(void* result, const void* const* operands, std::int64_t done, std::int64_t rest) const {
    constexpr int register_bytes = 64;
    alignas(register_bytes) std::byte padded[4][4 * register_bytes];
    const void* padded_operands[] = {padded[0], padded[1], padded[2]};
    for (int i = 0; i < arity; ++i) {
      for (int at = 0; at < lanes * operand_width; at += register_bytes)
        __builtin_memset(&padded[i][at], 0, register_bytes);
      __builtin_memcpy(padded[i], static_cast<const std::byte*>(operands[i]) + done * operand_width,
                       static_cast<std::size_t>(rest * operand_width));
    }
    function(padded[3], padded_operands, lanes);
    __builtin_memcpy(static_cast<std::byte*>(result) + done * result_width, padded[3],
                     static_cast<std::size_t>(rest * result_width));
  }
};

template <Opcode opcode>
struct Apply {
  static constexpr int arity = info(opcode).arity;

  template <class... V>
  [[gnu::always_inline]] static auto apply(const V&... operands) {
    return kernels::apply<opcode>(operands...);
  }
};

/// What `Op` is applied to at a time: one register, or several for a long and common formula.
template <class Op, class V>
struct Batch {
  using Type = V;
};

template <Opcode opcode, class Isa>
  requires(InterleavedOpcodes::contains(opcode) && Isa::has_fma)
struct Batch<Apply<opcode>, simd::Vec<Isa, float>> {
  using Two = simd::Pair<simd::Vec<Isa, float>>;
  using Type = std::conditional_t<(Isa::registers == 32), simd::Pair<Two>, Two>;
};

/// The kernel that maps `Op::apply` over operands and a result whose lanes all have type T.
template <class Op, class T>
struct MapLanes {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* const* operands, std::int64_t count) {
    using V = typename Batch<Op, simd::Vec<Isa, T>>::Type;
    const T* a = static_cast<const T*>(operands[0]);
    const T* b = static_cast<const T*>(operands[Op::arity > 1 ? 1 : 0]);
    const T* c = static_cast<const T*>(operands[Op::arity - 1]);
    T* out = static_cast<T*>(result);
    for (std::int64_t i = 0; i < count; i += V::lanes) {
      if constexpr (Op::arity == 1) Op::apply(V::load(a + i)).store(out + i);
      if constexpr (Op::arity == 2) Op::apply(V::load(a + i), V::load(b + i)).store(out + i);
      if constexpr (Op::arity == 3) Op::apply(V::load(a + i), V::load(b + i), V::load(c + i)).store(out + i);
    }
  }
};

template <class Isa, class Op, class T>
inline constexpr Primitive map_primitive{simd::entry<Isa, MapLanes<Op, T>>, Batch<Op, simd::Vec<Isa, T>>::Type::lanes,
                                         Op::arity, sizeof(T), sizeof(T)};

template <Opcode opcode, class T>
struct MapScalars {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* const* operands, std::int64_t count) {
    using Word [[gnu::may_alias]] = T;  // A bitcast reads a buffer as another type than wrote it.
    const Word* a = static_cast<const Word*>(operands[0]);
    const Word* b = static_cast<const Word*>(operands[1]);
    for (std::int64_t i = 0; i < count; ++i)
      static_cast<Word*>(result)[i] = reference::binary_of<opcode, T>(a[i], b[i]);
  }
};

/// Of unsigned words, by way of doubles, where a quotient never rounds up to a whole number. A divisor of 0 gives all
/// ones.
struct DivideWords {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* const* operands, std::int64_t count) {
    using V = simd::Vec<Isa, f64>;
    using Bits = typename V::Bits;
    using Words = simd::Lanes<u32, V::lanes>;
    const V whole = 0x1p52;  // Its low bits count in ones.
    for (std::int64_t i = 0; i < count; i += V::lanes) {
      const auto number = [&](int operand) __attribute__((always_inline)) {
        return keep((simd::as<V>(simd::load_as<Bits>(static_cast<const u32*>(operands[operand]) + i)) | whole) - whole);
      };
      const V quotient = lesser(Isa::template round<simd::Rounding::down>(number(0) / number(1)), V(UINT32_MAX));
      reinterpret_cast<typename Words::InMemory*>(static_cast<u32*>(result) + i)->raw =
          __builtin_convertvector(simd::as<Bits>(quotient + whole).raw, typename Words::Raw);
    }
  }
};

/// Gives integers as wide as the operands: 1 where the comparison holds, else 0.
template <Direction direction>
struct Compare {
  static constexpr int arity = 2;

  template <class V>
  [[gnu::always_inline]] static V apply(const V& a, const V& b) {
    if constexpr (direction == Direction::eq) return (-(a == b)).raw;
    if constexpr (direction == Direction::lt) return (-(a < b)).raw;
    if constexpr (direction == Direction::le) return (-(a <= b)).raw;
  }
};

/// The condition is 0 or 1, as wide as the values.
struct Select {
  static constexpr int arity = 3;

  template <class V>
  [[gnu::always_inline]] static V apply(const V& condition, const V& on_true, const V& on_false) {
    return on_false ^ ((on_true ^ on_false) & -condition);
  }
};

}  // namespace xshape::detail::kernels
