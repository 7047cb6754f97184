// The elementwise ops on a piece. What an op does to one element comes from reference/, and what it does to a register
// from kernels/map/. One that has no such form takes the lanes one by one.
#pragma once

#include <limits>
#include <type_traits>

#include "xshape/kernels/map/convert.hpp"
#include "xshape/kernels/map/lane_ops.hpp"
#include "xshape/reference/arithmetic.hpp"
#include "xshape/tensor/loops/piece.hpp"

namespace xshape::detail::loops {

/// Whether C++ has the type, and does to it what the op does.
template <class T>
constexpr bool is_native_to(Opcode opcode) {
  if (!std::is_same_v<T, bool>) return plain_element<T>;
  return kernels::Opcodes<Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor, Opcode::bit_not, Opcode::maximum,
                          Opcode::minimum, Opcode::compare, Opcode::select, Opcode::convert>::contains(opcode);
}

/// Lanes that are wider than a T, as they would be if they had passed through one.
template <class T, class V>
[[gnu::always_inline]] inline auto fitted(const V& wide) {
  if constexpr (std::is_integral_v<T>) {
    return extended<T>(wide);
  } else if constexpr (sizeof(T) < sizeof(typename V::Lane)) {
    using Narrow = typename simd::Lanes<T, V::lanes>::Raw;
    return V(__builtin_convertvector(__builtin_convertvector(wide.raw, Narrow), typename V::Raw));
  } else {
    return wide;
  }
}

/// The base of an op from operands of type T. `Op` has `of_elements`, and where it `has_registers`, `of_registers`.
template <class Op, class ItsValue, class T>
struct OnPieces {  // NOLINT(*-crtp-*): it has only static members
  using Value = ItsValue;

  template <class Piece, class A, class B, class C>
  [[gnu::always_inline]] static constexpr auto of(const A& a, [[maybe_unused]] const B& b,
                                                  [[maybe_unused]] const C& c) {
    if constexpr (std::is_same_v<B, Nothing>) {
      return applied<Piece>(a);
    } else {
      return applied<Piece>(a, b);
    }
  }

 private:
  template <class Piece>
  [[gnu::always_inline]] static constexpr auto applied(const auto&... operands) {
    if constexpr (Piece::lanes == 1) {
      return Op::of_elements(operands...);
    } else if constexpr (Op::has_registers(Piece::width)) {
      return typename Piece::template Register<Value>(Op::of_registers(operands...).raw);
    } else {
      auto result = Piece::template Register<Value>::zero();
#pragma GCC unroll 1
      for (int lane = 0; lane < Piece::lanes; ++lane)
        result.raw[lane] = in_lane<Value, Piece::width>(Op::of_elements(static_cast<T>(operands[lane])...));
      return result;
    }
  }
};

/// The C library takes longer for one element than a whole register does.
using SlowAlone = kernels::Opcodes<Opcode::tanh, Opcode::erf, Opcode::exponential_minus_one>;

/// A unary or a binary op.
template <Opcode opcode, class T, class Value = T>
struct Arithmetic : OnPieces<Arithmetic<opcode, T, Value>, Value, T> {
  static constexpr bool has_registers(int) {
    using namespace kernels;
    if (std::is_floating_point_v<T>)
      return ChainOpcodes::contains(opcode) || FloatOpcodes::contains(opcode) || opcode == Opcode::is_finite ||
             opcode == Opcode::atan2;
    return WrappingOpcodes::contains(opcode) || OrderOpcodes::contains(opcode) ||
           Opcodes<Opcode::abs, Opcode::bit_not, Opcode::negate>::contains(opcode);
  }

  static constexpr Traits traits =
      Traits::of<Value>() +
      Traits{.widest = kernels::ShiftOpcodes::contains(opcode) ? 4 : 0,
             .is_costly = kernels::FloatOpcodes::contains(opcode) || opcode == Opcode::atan2 || !has_registers(0),
             .has_scalar_op = !has_registers(0),
             .is_slow_alone = SlowAlone::contains(opcode)};

  [[gnu::always_inline]] static constexpr Value of_elements(T a) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<Value>(reference::float_unary(std::integral_constant<Opcode, opcode>{}, a));
    } else {
      const Number number{info(element_type_of<T>).kind, static_cast<std::uint64_t>(+a)};
      return static_cast<Value>(reference::integer_unary(opcode, 8 * sizeof(T), number));
    }
  }

  [[gnu::always_inline]] static constexpr Value of_elements(T a, T b) { return reference::binary_of<opcode>(a, b); }

  template <class V>
  [[gnu::always_inline]] static auto of_registers(const V& a) {
    using Bits = typename V::Bits;
    if constexpr (opcode == Opcode::is_finite) {
      return kernels::apply<Opcode::abs>(a) < kernels::math::Functions<V>::infinite();
    } else if constexpr (std::is_floating_point_v<T>) {
      return fitted<T>(kernels::apply<opcode>(a));
    } else if constexpr (std::is_same_v<T, bool>) {
      return ~a;
    } else if constexpr (opcode == Opcode::abs) {
      return fitted<T>(simd::select(a < V::zero(), -simd::as<Bits>(a), simd::as<Bits>(a)));
    } else {
      return fitted<T>(opcode == Opcode::negate ? -simd::as<Bits>(a) : ~simd::as<Bits>(a));
    }
  }

  template <class V>
  [[gnu::always_inline]] static auto of_registers(const V& a, const V& b) {
    using Bits = typename V::Bits;
    if constexpr (std::is_same_v<T, bool>) {
      constexpr Opcode logical = opcode == Opcode::maximum ? Opcode::bit_or : Opcode::bit_and;
      return kernels::apply<(kernels::OrderOpcodes::contains(opcode) ? logical : opcode)>(a, b);
    } else if constexpr (kernels::OrderOpcodes::contains(opcode)) {
      return kernels::apply<opcode>(a, b);
    } else if constexpr (std::is_floating_point_v<T>) {
      return fitted<T>(kernels::apply<opcode>(a, b));
    } else if constexpr (kernels::ShiftOpcodes::contains(opcode)) {
      using Unsigned = std::make_unsigned_t<T>;
      using Shifted = std::conditional_t<opcode == Opcode::shift_right_arithmetic, std::make_signed_t<T>, Unsigned>;
      return fitted<T>(kernels::apply<opcode>(simd::as<Bits>(extended<Shifted>(a)), extended<Unsigned>(b)));
    } else {
      return fitted<T>(kernels::apply<opcode>(simd::as<Bits>(a), simd::as<Bits>(b)));
    }
  }
};

template <Direction direction, bool is_total, class T>
struct Comparison : OnPieces<Comparison<direction, is_total, T>, bool, T> {
  static constexpr bool has_registers(int) { return !is_total; }
  static constexpr Traits traits = Traits::of<bool>() + Traits{.has_scalar_op = is_total};

  [[gnu::always_inline]] static constexpr bool of_elements(T a, T b) {
    if constexpr (is_total)
      return reference::holds(direction, reference::total_order_key(a), reference::total_order_key(b));
    return reference::holds(direction, a, b);
  }

  template <class V>
  [[gnu::always_inline]] static auto of_registers(const V& first, const V& second) {
    // As lanes, true is less than false.
    const V& a = std::is_same_v<T, bool> ? second : first;
    const V& b = std::is_same_v<T, bool> ? first : second;
    // clang-format off
    if constexpr (direction == Direction::eq) return a == b;
    else if constexpr (direction == Direction::ne) return a != b;
    else if constexpr (direction == Direction::lt) return a < b;
    else if constexpr (direction == Direction::le) return a <= b;
    else if constexpr (direction == Direction::gt) return a > b;
    else return a >= b;
    // clang-format on
  }
};

template <class From, class To>
struct Conversion : OnPieces<Conversion<From, To>, To, From> {
  static constexpr bool is_truth = std::is_same_v<From, bool> || std::is_same_v<To, bool>;
  static constexpr bool saturates = std::is_floating_point_v<From> && std::is_integral_v<To> && !is_truth;

  /// Whether a float of `width` bytes holds every value of an integer type that an s32 does too.
  template <class Integer>
  static constexpr bool is_short(int width) {
    return std::numeric_limits<Integer>::digits <= (width == 8 ? 31 : 24);
  }

  /// An integer of 64 bits would be rounded twice on its way to an f32.
  static constexpr bool has_registers(int width) {
    if (saturates) return is_short<To>(width) || sizeof(To) == width;
    return !(std::is_integral_v<From> && sizeof(From) == 8 && std::is_same_v<To, float>);
  }
  static constexpr Traits traits = Traits::of<To>();

  [[gnu::always_inline]] static constexpr To of_elements(From a) {
    if constexpr (saturates) {
      return static_cast<To>(saturated(element_type_of<To>, a));
    } else {
      return static_cast<To>(a);  // NOLINT(bugprone-signed-char-misuse)
    }
  }

  template <class V>
  [[gnu::always_inline]] static auto of_registers(const V& a) {
    constexpr int width = sizeof(typename V::Lane);
    using Result = simd::Vec<typename V::Isa, lane_t<To, width>>;
    using Short = typename simd::Lanes<s32, V::lanes>::Raw;
    if constexpr (std::is_same_v<To, bool>) {
      return a != V::zero();
    } else if constexpr (std::is_same_v<From, bool>) {
      return simd::as<Result>(a) & Result(1);
    } else if constexpr (std::is_integral_v<From> == std::is_integral_v<To>) {
      return fitted<To>(a);
    } else if constexpr (std::is_integral_v<From> && is_short<From>(8)) {
      return fitted<To>(Result(__builtin_convertvector(__builtin_convertvector(a.raw, Short), typename Result::Raw)));
    } else if constexpr (std::is_integral_v<From>) {
      return fitted<To>(simd::convert<Result>(a));
    } else if constexpr (is_short<To>(width)) {
      using Limits = std::numeric_limits<To>;
      const V in_range = lesser(greater(a, V((Limits::min)())), V((Limits::max)())) & simd::as<V>(a == a);
      return Result(__builtin_convertvector(__builtin_convertvector(in_range.raw, Short), typename Result::Raw));
    } else {
      return kernels::saturated_to<Result>(a);
    }
  }
};

template <class From, class To>
struct Bitcast : OnPieces<Bitcast<From, To>, To, From> {
  static constexpr bool has_registers(int width) { return sizeof(To) == width; }
  static constexpr Traits traits = Traits::of<To>();

  [[gnu::always_inline]] static constexpr To of_elements(From a) { return __builtin_bit_cast(To, a); }
  [[gnu::always_inline]] static auto of_registers(const auto& a) { return a; }
};

template <class T>
struct Selection {
  using Value = T;
  static constexpr Traits traits = Traits::of<T>();

  template <class Piece, class V>
  [[gnu::always_inline]] static constexpr V of(const auto& holds, const V& on_true, const V& on_false) {
    if constexpr (Piece::lanes == 1) {
      return holds ? on_true : on_false;
    } else {
      return simd::select(holds, on_true, on_false);
    }
  }
};

/// The node's values as Ts.
template <class T, class Node>
[[gnu::always_inline]] constexpr auto converted(const Node& node) {
  if constexpr (std::is_same_v<typename Node::Value, T>) {
    return node;
  } else {
    return Mapped<Conversion<typename Node::Value, T>, Node>{node};
  }
}

template <Opcode opcode, class A, class B>
[[gnu::always_inline]] constexpr auto combined(const A& a, const B& b) {
  return Mapped<Arithmetic<opcode, typename A::Value>, A, B>{a, b};
}

}  // namespace xshape::detail::loops
