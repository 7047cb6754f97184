// compare, select and convert with no plan: the elementwise ops whose operands and result differ in type.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/kernels/eager.hpp"
#include "xshape/kernels/map/convert.hpp"

namespace xshape::detail::kernels {

/// Compilers vectorise bytes better than they do bools.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, pred>, u8, T>;

/// Maps a function of scalars, in loops of a fixed length, which compilers vectorise across widths even at -O2. The
/// result overlaps no operand.
template <class Function, class To, class... From>
struct Lanewise {
  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* const* operands, std::int64_t count) {
    unpack(static_cast<To*>(result), operands, count, std::index_sequence_for<From...>{});
  }

 private:
  static constexpr int length = 64;

  template <std::size_t... i>
  [[gnu::always_inline]] static void unpack(To* to, const void* const* operands, std::int64_t count,
                                            std::index_sequence<i...>) {
    loop(to, count, static_cast<const From*>(operands[i])...);
  }

  [[gnu::always_inline]] static void loop(To* __restrict to, std::int64_t count, const From*... from) {
    std::int64_t at = 0;
    for (; at + length <= count; at += length) {
      for (int lane = 0; lane < length; ++lane) to[at + lane] = static_cast<To>(Function{}(from[at + lane]...));
    }
    for (; at < count; ++at) to[at] = static_cast<To>(Function{}(from[at]...));
  }
};

template <class Flags, class Function, class To, class... From>
void map_lanewise(Integers sizes, To* result, Strided<From>... operands) {
  const auto find = []<class Isa>(Isa) { return simd::entry<Isa, Lanewise<Function, Stored<To>, Stored<From>...>>; };
  map_blocks<Flags>({simd::dispatch<Flags>(find)}, sizes, result, operands...);
}

template <Direction direction>
struct Holds {
  template <class T>
  [[gnu::always_inline]] bool operator()(T a, T b) const {
    if constexpr (direction == Direction::eq) return a == b;
    if constexpr (direction == Direction::ne) return a != b;
    if constexpr (direction == Direction::lt) return a < b;
    if constexpr (direction == Direction::le) return a <= b;
    if constexpr (direction == Direction::gt) return a > b;
    if constexpr (direction == Direction::ge) return a >= b;
  }
};

struct Choose {
  template <class T>
  [[gnu::always_inline]] T operator()(u8 condition, T on_true, T on_false) const {
    return condition != 0 ? on_true : on_false;
  }
};

template <class To>
struct StaticCast {
  template <class From>
  [[gnu::always_inline]] To operator()(From value) const {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
  }
};

/// Whether each T is an element type that C++ has.
template <class... T>
inline constexpr bool is_native = ((std::is_integral_v<T> || is_float_lane<T>) && ...);
template <class T>
inline constexpr bool is_half = std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

template <class From, class To>
inline constexpr bool has_convert =
    is_native<From, To> || (is_half<From> && std::is_same_v<To, f32>) || (is_half<To> && std::is_same_v<From, f32>);

// The results of these are dense and row-major, and overlap no operand.

template <Direction direction, class T, class Flags = simd::BuildFlags>
  requires is_native<T>
void compare(Integers sizes, pred* result, Strided<T> lhs, Strided<T> rhs) {
  map_lanewise<Flags, Holds<direction>>(sizes, result, lhs, rhs);
}

template <class T, class Flags = simd::BuildFlags>
  requires is_native<T>
void select(Integers sizes, T* result, Strided<pred> condition, Strided<T> on_true, Strided<T> on_false) {
  map_lanewise<Flags, Choose>(sizes, result, condition, on_true, on_false);
}

template <class From, class To, class Flags = simd::BuildFlags>
  requires has_convert<From, To>
void convert(Integers sizes, To* result, Strided<From> operand) {
  constexpr bool saturates = std::is_floating_point_v<From> && is_integer(element_type_of<To>);
  if constexpr (is_native<From, To> && !saturates) {
    map_lanewise<Flags, StaticCast<To>>(sizes, result, operand);
  } else {
    using Conversion = std::conditional_t<
        saturates, Saturate<From, To>,
        std::conditional_t<is_half<To>, NarrowToHalf<element_type_of<To>>, WidenHalf<element_type_of<From>>>>;
    const auto find = []<class Isa>(Isa) { return convert_primitive<Isa, Conversion>; };
    map_blocks<Flags>(simd::dispatch<Flags>(find), sizes, result, operand);
  }
}

}  // namespace xshape::detail::kernels
