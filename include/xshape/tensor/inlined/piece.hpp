// A run of elements whose length the compiler knows, cut into pieces that each fit a register, and the elementwise ops
// on a piece. What an op does to one element comes from reference/, and what it does to a register from kernels/map/.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/kernels/map/lane_ops.hpp"
#include "xshape/reference/arithmetic.hpp"
#include "xshape/simd/native.hpp"

namespace xshape::detail::inlined {

template <class T>
inline constexpr bool has_lanes = std::is_same_v<T, float> || std::is_same_v<T, double>;

/// `count` elements in a register of `width` lanes. One of a single lane is a plain scalar.
template <int its_width, int count = its_width>
struct Piece {
  static constexpr int width = its_width;

  /// The elements lie `step` apart. The other lanes hold `fill`.
  template <Index step = 1, class T>
  [[gnu::always_inline]] static constexpr auto load(const T* from, [[maybe_unused]] T fill = {}) {
    if constexpr (width == 1) {
      return *from;
    } else if constexpr (step == 1 && count == width) {
      using Lanes = simd::Lanes<T, width>;
      return typename Lanes::Raw(reinterpret_cast<const typename Lanes::InMemory*>(from)->raw);
    } else if constexpr (step == 1 && width * sizeof(T) > 16) {
      return joined(Low::load(from, fill), High::load(from + low_count, fill), lanes<width>);
    } else {
      return gathered<step>(from, fill, lanes<width>);
    }
  }

  template <Index step = 1, class T>
  [[gnu::always_inline]] static constexpr void store(T* to, const auto& value) {
    if constexpr (width == 1) {
      *to = value;
    } else if constexpr (step == 1 && count == width) {
      reinterpret_cast<typename simd::Lanes<T, width>::InMemory*>(to)->raw = value;
    } else if constexpr (step == 1 && width * sizeof(T) > 16) {
      Low::store(to, half_of<0>(value, lanes<width / 2>));
      High::store(to + low_count, half_of<width / 2>(value, lanes<width / 2>));
    } else {
#pragma GCC unroll 16
      for (Index lane = 0; lane < count; ++lane) to[lane * step] = value[lane];
    }
  }

 private:
  // A part of a register moves in halves, as it was last stored: a load that spans two stores has to wait for both.
  static constexpr int low_count = count < width / 2 ? count : width / 2;
  using Low = Piece<width / 2, low_count>;
  using High = Piece<width / 2, count - low_count>;

  template <int n>
  static constexpr std::make_integer_sequence<int, n> lanes{};

  template <Index step, class T, int... lane>
  [[gnu::always_inline]] static auto gathered(const T* from, T fill, std::integer_sequence<int, lane...>) {
    return typename simd::Lanes<T, width>::Raw{(lane < count ? from[lane * step] : fill)...};
  }

  template <class Half, int... lane>
  [[gnu::always_inline]] static auto joined(const Half& low, const Half& high, std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(low, high, lane...);
  }

  template <int first, class Whole, int... lane>
  [[gnu::always_inline]] static auto half_of(const Whole& whole, std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(whole, whole, (first + lane)...);
  }
};

/// Those that the compiler's operators do on a vector of any width.
using PlainOpcodes =
    kernels::Opcodes<Opcode::copy, Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::divide, Opcode::negate>;

/// An elementwise op whose result has elements of type T. A `copy` stands for any op that only moves them.
template <Opcode opcode, class T, Direction direction = Direction::eq, Ordering ordering = Ordering::natural>
struct Elementwise {
  static constexpr bool is_plain = has_lanes<T> && PlainOpcodes::contains(opcode);
  static constexpr bool is_in_registers =
      has_lanes<T> && (kernels::ChainOpcodes::contains(opcode) || kernels::FloatOpcodes::contains(opcode));

  template <class A>
  [[gnu::always_inline]] static constexpr auto of(const A& a) {
    if constexpr (opcode == Opcode::copy) {
      return a;
    } else if constexpr (is_plain) {
      return -a;
    } else if constexpr (!std::is_arithmetic_v<A>) {
      return kernels::apply<opcode>(Register<A>(a)).raw;
    } else if constexpr (opcode == Opcode::convert) {
      return static_cast<T>(a);
    } else if constexpr (opcode == Opcode::bitcast_convert) {
      return __builtin_bit_cast(T, a);
    } else if constexpr (std::is_floating_point_v<A>) {
      return static_cast<T>(reference::float_unary(opcode, a));
    } else {
      const Number number{info(element_type_of<A>).kind, static_cast<std::uint64_t>(+a)};
      return static_cast<T>(reference::integer_unary(opcode, 8 * sizeof(A), number));
    }
  }

  template <class A>
  [[gnu::always_inline]] static constexpr auto of(const A& a, const A& b) {
    if constexpr (ordering == Ordering::total && std::is_floating_point_v<A>) {
      return reference::holds(direction, reference::total_order_key(a), reference::total_order_key(b));
    } else if constexpr (opcode == Opcode::compare) {
      return reference::holds(direction, a, b);
    } else if constexpr (std::is_arithmetic_v<A>) {
      return reference::binary_of<opcode>(a, b);
    } else if constexpr (is_plain) {
      return kernels::apply<opcode>(a, b);
    } else {
      return kernels::apply<opcode>(Register<A>(a), Register<A>(b)).raw;
    }
  }

  [[gnu::always_inline]] static constexpr T of(auto first, T second, T third) {
    if constexpr (opcode == Opcode::select) {
      return first ? second : third;
    } else {
      return reference::binary_of<Opcode::minimum>(reference::binary_of<Opcode::maximum>(first, second), third);
    }
  }

  /// Calls `visit(piece, position)` for the pieces that this op takes `count` elements in.
  template <Index count, class Visit>
  [[gnu::always_inline]] static constexpr void for_each_piece(const Visit& visit) {
    if (__builtin_is_constant_evaluated()) {
      for (Index at = 0; at < count; ++at) visit(Piece<1>{}, at);
    } else if constexpr (is_plain) {
      in_halves<simd::NativeVec<T, count>::lanes, 0, count>(visit);
    } else if constexpr (is_in_registers) {
      // All in one instruction set, since another might round differently.
      constexpr int width = simd::NativeVec<T, 2 * count - 1>::lanes;
      constexpr Index rest = count - count % width;
      if constexpr (kernels::ChainOpcodes::contains(opcode) || rest == 0) {
        in_halves<width, 0, rest>(visit);
      } else {
        for (Index at = 0; at < rest; at += width) visit(Piece<width>{}, at);  // too long to unroll
      }
      if constexpr (rest != count) visit(Piece<width, count - rest>{}, rest);
    } else {
      for (Index at = 0; at < count; ++at) visit(Piece<1>{}, at);
    }
  }

 private:
  template <class Raw>
  using Register = simd::NativeVec<T, sizeof(Raw) / sizeof(T)>;

  template <int width, Index start, Index end, class Visit>
  [[gnu::always_inline]] static constexpr void in_halves(const Visit& visit) {
    constexpr Index rest = end - (end - start) % width;
    if constexpr (rest != start) {
#pragma GCC unroll 8
      for (Index at = start; at < rest; at += width) visit(Piece<width>{}, at);
    }
    if constexpr (rest != end) in_halves<width / 2, rest, end>(visit);
  }
};

}  // namespace xshape::detail::inlined
