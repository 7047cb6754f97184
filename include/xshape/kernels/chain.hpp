// A run of cheap floating-point ops, interpreted on a strip of elements that stays in registers from op to op.
#pragma once

#include <cstdint>

#include "xshape/kernels/lane_ops.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

/// One instruction of a machine with one accumulator.
struct Link {
  enum Action : std::uint8_t {
    // clang-format off
    load, store, add, subtract, subtract_from, multiply, divide, divide_into, maximum, minimum, square, abs, negate
    // clang-format on
  };

  Action action = load;
  bool uniform = false;  // the operand is one element that stands for all
  int slot = 0;          // where the operand's address is kept
};

/// The first link is a load and the last a store.
using ChainFunction = void (*)(const Link* first, const Link* last, void* const* slots, std::int64_t count);

template <class T>
struct Chain {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Link* first, const Link* last, void* const* slots, std::int64_t count) {
    using V = simd::Vec<Isa, T>;
    constexpr int length = 8;
    std::int64_t at = 0;
    for (; at + length * V::lanes <= count; at += length * V::lanes) {
      Strip<V, length>{slots, at, V::lanes}.run(first, last);
    }
    for (; at < count; at += V::lanes) {
      Strip<V, 1>{slots, at, count - at < V::lanes ? static_cast<int>(count - at) : V::lanes}.run(first, last);
    }
  }

 private:
  /// `length` registers, from element `at`. A strip of one register uses only its first `lanes`.
  template <class V, int length>
  struct Strip {
    void* const* slots;
    std::int64_t at;
    int lanes;

    [[gnu::always_inline]] void run(const Link* link, const Link* last) const {
      V held[length];
      combine<Opcode::copy>(held, *link);
      while (++link != last) {
        switch (link->action) {
          case Link::load: combine<Opcode::copy>(held, *link); break;
          case Link::store: store(held, *link); break;
          case Link::add: combine<Opcode::add>(held, *link); break;
          case Link::subtract: combine<Opcode::subtract>(held, *link); break;
          case Link::subtract_from: combine<Opcode::subtract, true>(held, *link); break;
          case Link::multiply: combine<Opcode::multiply>(held, *link); break;
          case Link::divide: combine<Opcode::divide>(held, *link); break;
          case Link::divide_into: combine<Opcode::divide, true>(held, *link); break;
          case Link::maximum: combine<Opcode::maximum>(held, *link); break;
          case Link::minimum: combine<Opcode::minimum>(held, *link); break;
          case Link::square: transform<Opcode::multiply>(held); break;
          case Link::abs: transform<Opcode::abs>(held); break;
          case Link::negate: transform<Opcode::negate>(held); break;
          default: __builtin_unreachable();
        }
      }
      store(held, *last);
    }

    template <Opcode opcode, bool reversed>
    [[gnu::always_inline]] static void update(V& held, const V& operand) {
      if constexpr (opcode == Opcode::copy) {
        held = operand;
      } else if constexpr (reversed) {
        held = apply<opcode>(operand, held);
      } else {
        held = apply<opcode>(held, operand);
      }
    }

    template <Opcode opcode, bool reversed = false>
    [[gnu::always_inline]] void combine(V (&held)[length], const Link& link) const {
      const T* operand = static_cast<const T*>(slots[link.slot]);
      if constexpr (length == 1) {
        update<opcode, reversed>(held[0], link.uniform ? V(*operand) : V::load(operand + at, lanes));
      } else if (link.uniform) {
        const V value = *operand;
#pragma GCC unroll 16
        for (int i = 0; i < length; ++i) update<opcode, reversed>(held[i], value);
      } else {
#pragma GCC unroll 16
        for (int i = 0; i < length; ++i) update<opcode, reversed>(held[i], V::load(operand + at + i * V::lanes));
      }
    }

    template <Opcode opcode>
    [[gnu::always_inline]] static void transform(V (&held)[length]) {
#pragma GCC unroll 16
      for (int i = 0; i < length; ++i) {
        if constexpr (opcode == Opcode::multiply) {
          held[i] = held[i] * held[i];
        } else {
          held[i] = apply<opcode>(held[i]);
        }
      }
    }

    [[gnu::always_inline]] void store(const V (&held)[length], const Link& link) const {
      T* to = static_cast<T*>(slots[link.slot]) + at;
      if constexpr (length == 1) {
        held[0].store(to, lanes);
      } else {
#pragma GCC unroll 16
        for (int i = 0; i < length; ++i) held[i].store(to + i * V::lanes);
      }
    }
  };
};

}  // namespace xshape::detail::kernels
