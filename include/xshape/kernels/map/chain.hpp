// A run of cheap ops, interpreted on a strip of elements that stays in registers from op to op.
#pragma once

#include <cstdint>

#include "xshape/kernels/map/primitive.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

/// One instruction of a machine with one accumulator. A chain begins with a load, and ends with `finish` or `sum`.
struct Link {
  enum Action : std::uint8_t {
    // clang-format off
    load, add, subtract, subtract_from, multiply, divide, divide_into, bit_and, bit_or, bit_xor, maximum, minimum,
    square, abs, negate, shift_left, shift_right, shift_right_signed, rotate_left, store,
    less, more, at_most, at_least, equal,  // give 1 or 0, as an integer
    choose,         // by what is held, between this link's operand and the next one's
    keep_if,        // what is held where this link's operand is 1, and elsewhere the next one's
    replace_if,     // the other way round
    swap,    // a store, and then the load that follows it
    mix,     // a round of a hash: does what the next five links do, and skips them
    horner,  // a multiply, and then the uniform add that follows it
    finish,  // a store
    sum,     // stores the sum of each row
    // clang-format on
  };
  /// Added to an action up to `minimum` whose operand is one element that stands for a whole row.
  static constexpr int uniform = sum + 1;

  int action = load;
  int slot = 0;               // where the operand's address is kept, or how far a shift goes
  std::int64_t row_step = 0;  // in elements, from one row of the operand to the next
  bool repeats = false;       // the operand is a block of equal elements, whose start serves for any column
};

/// The most elements that a chain holds at a time.
inline constexpr std::int64_t longest_strip = 128;

/// There is at least one column.
using ChainFunction = void (*)(const Link* links, void* const* addresses, std::int64_t rows, std::int64_t columns);

template <class T>
struct Chain {
  template <class Isa>
  [[gnu::always_inline]] static void run(const Link* links, void* const* addresses, std::int64_t rows,
                                         std::int64_t columns) {
    using V = simd::Vec<Isa, T>;
    constexpr std::int64_t lanes = V::lanes;
    static_assert(8 * lanes <= longest_strip);
    for (std::int64_t row = 0; row < rows; ++row) {
      V total = nothing<V>();
      const Link* last = links;
      std::int64_t at = 0;
      if constexpr (Isa::id != InstructionSet::sse2) {  // SSE2 is only a last resort, and better small.
        for (; columns - at >= 8 * lanes; at += 8 * lanes)
          last = Machine<V, 8>(addresses, row, at, 8 * lanes).run(links, total);
      }
      for (; columns - at > lanes; at += 4 * lanes)
        last = Machine<V, 4>(addresses, row, at, columns - at).run(links, total);
      if (at < columns) last = Machine<V, 1>(addresses, row, at, columns - at).run(links, total);
      if (last->action == Link::sum) static_cast<T*>(addresses[last->slot])[row] = simd::sum(total);
    }
  }

 private:
  template <Opcode opcode>
  static constexpr bool has =
      std::is_floating_point_v<T>
          ? opcode == Opcode::copy || chains_floats(opcode)
          : opcode == Opcode::copy || IntegerChainOpcodes::contains(opcode) || OrderOpcodes::contains(opcode);

  /// What leaves a sum as it is.
  template <class V>
  [[gnu::always_inline]] static V nothing() {
    return std::is_floating_point_v<T> ? simd::sign_bit<V>() : V::zero();
  }

  template <class V, int length>
  class Machine {
   public:
    [[gnu::always_inline]] Machine(void* const* addresses, std::int64_t row, std::int64_t column, std::int64_t rest)
        : strip_(rest), slots_(addresses), row_(row), column_(column) {}

    /// Returns the last link. Each costs one jump, which takes about as long as its arithmetic.
    [[gnu::always_inline]] const Link* run(const Link* link, V& total) const {
      using enum Link::Action;
      constexpr int uniform = Link::uniform;
      V held[length];
      link->action == load ? each<Opcode::copy>(held, *link) : one<Opcode::copy>(held, *link);
      while (true) {
        switch ((++link)->action) {
          case swap: strip_.store(held, row_of(*link++) + column_); [[fallthrough]];
          case load: each<Opcode::copy>(held, *link); break;
          case add: each<Opcode::add>(held, *link); break;
          case subtract: each<Opcode::subtract>(held, *link); break;
          case subtract_from: each<Opcode::subtract, true>(held, *link); break;
          case multiply: each<Opcode::multiply>(held, *link); break;
          case divide: each<Opcode::divide>(held, *link); break;
          case divide_into: each<Opcode::divide, true>(held, *link); break;
          case bit_and: each<Opcode::bit_and>(held, *link); break;
          case bit_or: each<Opcode::bit_or>(held, *link); break;
          case bit_xor: each<Opcode::bit_xor>(held, *link); break;
          case maximum: each<Opcode::maximum>(held, *link); break;
          case minimum: each<Opcode::minimum>(held, *link); break;
          case uniform + load: one<Opcode::copy>(held, *link); break;
          case uniform + add: one<Opcode::add>(held, *link); break;
          case uniform + subtract: one<Opcode::subtract>(held, *link); break;
          case uniform + subtract_from: one<Opcode::subtract, true>(held, *link); break;
          case uniform + multiply: one<Opcode::multiply>(held, *link); break;
          case uniform + divide: one<Opcode::divide>(held, *link); break;
          case uniform + divide_into: one<Opcode::divide, true>(held, *link); break;
          case uniform + bit_and: one<Opcode::bit_and>(held, *link); break;
          case uniform + bit_or: one<Opcode::bit_or>(held, *link); break;
          case uniform + bit_xor: one<Opcode::bit_xor>(held, *link); break;
          case uniform + maximum: one<Opcode::maximum>(held, *link); break;
          case uniform + minimum: one<Opcode::minimum>(held, *link); break;
          case square: alone<Opcode::multiply>(held); break;
          case abs: alone<Opcode::abs>(held); break;
          case negate: alone<Opcode::negate>(held); break;
          case shift_left: shift<shift_left>(held, link->slot); break;
          case shift_right: shift<shift_right>(held, link->slot); break;
          case shift_right_signed: shift<shift_right_signed>(held, link->slot); break;
          case rotate_left: shift<rotate_left>(held, link->slot); break;
          case less: compare<Direction::lt>(held, *link); break;
          case more: compare<Direction::gt>(held, *link); break;
          case at_most: compare<Direction::le>(held, *link); break;
          case at_least: compare<Direction::ge>(held, *link); break;
          case equal: compare<Direction::eq>(held, *link); break;
          case choose: select<choose>(held, link++); break;
          case keep_if: select<keep_if>(held, link++); break;
          case replace_if: select<replace_if>(held, link++); break;
          case horner: link = polynomial(held, link); break;
          case mix: link = mixed(held, link); break;
          case store: strip_.store(held, row_of(*link) + column_); break;
          case finish: strip_.store(held, row_of(*link) + column_); return link;
          case sum:
            strip_.pad(held, nothing<V>());
            total = total + simd::fold_registers<simd::Plus>(held);
            return link;
          default: __builtin_unreachable();
        }
      }
    }

   private:
    using Mask = typename V::Mask;
    /// Integers are ordered as signed ones.
    using Ordered = std::conditional_t<std::is_integral_v<T>, Mask, V>;

    [[gnu::always_inline]] T* row_of(const Link& link) const {
      return static_cast<T*>(slots_[link.slot]) + row_ * link.row_step;
    }

    [[gnu::always_inline]] const T* block_of(const Link& link) const {
      return row_of(link) + (link.repeats ? 0 : column_);
    }

    template <Direction direction>
    [[gnu::always_inline]] void compare([[maybe_unused]] V (&held)[length], [[maybe_unused]] const Link& link) const {
      using enum Direction;
      if constexpr (sizeof(T) == 4 && (std::is_floating_point_v<T> || (direction != le && direction != ge))) {
        const T* operand = block_of(link);
#pragma GCC unroll 8
        for (int i = 0; i < length; ++i) {
          const auto a = simd::as<Ordered>(held[i]), b = simd::as<Ordered>(strip_.load(operand, i));
          if constexpr (direction == gt || direction == ge) {
            held[i] = simd::as<V>(Compare < direction == gt ? lt : le > ::apply(b, a));
          } else {
            held[i] = simd::as<V>(Compare<direction>::apply(a, b));
          }
        }
      }
    }

    template <Link::Action action>
    [[gnu::always_inline]] void select([[maybe_unused]] V (&held)[length], [[maybe_unused]] const Link* links) const {
      if constexpr (sizeof(T) == 4) {
        const T *first = block_of(links[0]), *second = block_of(links[1]);
#pragma GCC unroll 8
        for (int i = 0; i < length; ++i) {
          const V a = strip_.load(first, i), b = strip_.load(second, i);
          const Mask holds = -simd::as<Mask>(action == Link::choose ? held[i] : a);
          if (action == Link::choose) held[i] = simd::select(holds, a, b);
          if (action == Link::keep_if) held[i] = simd::select(holds, held[i], b);
          if (action == Link::replace_if) held[i] = simd::select(holds, b, held[i]);
        }
      }
    }

    template <Opcode opcode, bool reversed>
    [[gnu::always_inline]] static void update(V& held, const V& operand) {
      if constexpr (!has<opcode>) {
        __builtin_unreachable();
      } else if constexpr (opcode == Opcode::copy) {
        held = operand;
      } else if constexpr (OrderOpcodes::contains(opcode)) {
        held = simd::as<V>(apply<opcode>(simd::as<Ordered>(held), simd::as<Ordered>(operand)));
      } else if constexpr (reversed) {
        held = apply<opcode>(operand, held);
      } else {
        held = apply<opcode>(held, operand);
      }
    }

    template <Opcode opcode, bool reversed = false>
    [[gnu::always_inline]] void each(V (&held)[length], const Link& link) const {
      const T* operand = row_of(link) + column_;
#pragma GCC unroll 8
      for (int i = 0; i < length; ++i) update<opcode, reversed>(held[i], strip_.load(operand, i));
    }

    template <Opcode opcode, bool reversed = false>
    [[gnu::always_inline]] void one(V (&held)[length], const Link& link) const {
      const V operand = *row_of(link);
#pragma GCC unroll 8
      for (int i = 0; i < length; ++i) update<opcode, reversed>(held[i], operand);
    }

    template <Opcode opcode>
    [[gnu::always_inline]] static void alone(V (&held)[length]) {
#pragma GCC unroll 8
      for (int i = 0; i < length; ++i) {
        if constexpr (opcode == Opcode::multiply) {
          held[i] = held[i] * held[i];
        } else if constexpr (has<opcode>) {
          held[i] = apply<opcode>(held[i]);
        }
      }
    }

    template <Link::Action action>
    [[gnu::always_inline]] static void shift([[maybe_unused]] V (&held)[length], [[maybe_unused]] int count) {
      if constexpr (std::is_integral_v<T>) {
#pragma GCC unroll 8
        for (int i = 0; i < length; ++i) {
          if (action == Link::shift_left) held[i] = held[i] << count;
          if (action == Link::shift_right) held[i] = held[i] >> count;
          if (action == Link::shift_right_signed) held[i] = simd::as<V>(simd::as<typename V::Mask>(held[i]) >> count);
          if (action == Link::rotate_left) held[i] = held[i] << count | held[i] >> (32 - count);
        }
      }
    }

    /// Takes every such pair of links that follows, too.
    [[gnu::always_inline]] const Link* polynomial([[maybe_unused]] V (&held)[length], const Link* link) const {
      if constexpr (std::is_floating_point_v<T>) {
        // Adding a -0 that the compiler cannot see rounds each product, where it might fuse it with the next sum.
        const volatile T hidden = -T{};
        const V zero = T{hidden};
        for (; link->action == Link::horner; link += 2) {
          const T* operand = row_of(*link) + column_;
#pragma GCC unroll 8
          for (int i = 0; i < length; ++i) held[i] = fma(held[i], strip_.load(operand, i), zero);
          one<Opcode::add>(held, link[1]);
        }
      }
      return link - 1;
    }

    /// They are add, store, load, rotate_left and bit_xor. Apart, they make JAX's random bits take twice as long.
    [[gnu::always_inline]] const Link* mixed([[maybe_unused]] V (&held)[length], const Link* link) const {
      if constexpr (std::is_integral_v<T>) {
        const T* operand = row_of(link[1]) + column_;
        const int count = link[4].slot;
        V sums[length];
#pragma GCC unroll 8
        for (int i = 0; i < length; ++i) {
          sums[i] = held[i] + strip_.load(operand, i);
          held[i] = (held[i] << count | held[i] >> (32 - count)) ^ sums[i];
        }
        strip_.store(sums, row_of(link[2]) + column_);
      }
      return link + 5;
    }

    simd::Strip<V, length> strip_;
    void* const* slots_;
    std::int64_t row_;
    std::int64_t column_;
  };
};

}  // namespace xshape::detail::kernels
