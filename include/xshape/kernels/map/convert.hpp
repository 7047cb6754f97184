// The primitives that change an element's type.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "xshape/kernels/map/primitive.hpp"
#include "xshape/shape/native_types.hpp"

namespace xshape::detail::kernels {

template <class V, class From>
[[gnu::always_inline]] inline V load_as(const From* from) {
  const auto lanes = reinterpret_cast<const typename simd::Lanes<From, V::lanes>::InMemory*>(from)->raw;
  return __builtin_convertvector(lanes, typename V::Raw);
}

template <class V, class To>
[[gnu::always_inline]] inline void store_as(const V& a, To* to) {
  using Narrow = simd::Lanes<To, V::lanes>;
  reinterpret_cast<typename Narrow::InMemory*>(to)->raw = __builtin_convertvector(a.raw, typename Narrow::Raw);
}

/// Each conversion names the types that memory holds, and converts `lanes_of` them at a time.
template <class Isa, class From, class To>
inline constexpr int lanes_of =
    sizeof(From) == 1 || sizeof(To) == 1 ? 16 : Isa::bytes / int{sizeof(From) > sizeof(To) ? sizeof(From) : sizeof(To)};

/// Serves wherever C++ and HLO agree.
template <class FromType, class ToType>
struct Cast {
  using From = FromType;
  using To = ToType;

  template <class Isa>
  [[gnu::always_inline]] static void convert(const From* from, To* to) {
    if constexpr (sizeof(From) == 1 || sizeof(To) == 1) {
      convert_sixteen(from, to);
    } else if constexpr (sizeof(From) <= sizeof(To)) {
      load_as<simd::Vec<Isa, To>>(from).store(to);
    } else {
      store_as(simd::Vec<Isa, From>::load(from), to);
    }
  }

 private:
  /// g++ vectorises this loop, but converts a vector to a quarter of its width one lane at a time.
  [[gnu::always_inline]] static void convert_sixteen(const From* __restrict from, To* __restrict to) {
    for (int lane = 0; lane < 16; ++lane)
      to[lane] = static_cast<To>(from[lane]);  // NOLINT(bugprone-signed-char-misuse)
  }
};

/// A NaN gives 0, and a value out of range the nearest integer in range.
template <class FromType, class ToType>
struct Saturate {
  using From = FromType;
  using To = ToType;

  template <class Isa>
  [[gnu::always_inline]] static void convert(const From* from, To* to) {
    using Limits = std::numeric_limits<To>;
    using V = simd::Vec<Isa, From>;
    constexpr auto lowest = static_cast<From>((Limits::min)());
    constexpr From too_large = 2 * static_cast<From>(To{1} << (Limits::digits - 1));
    if constexpr (sizeof(From) == sizeof(To)) {
      using Result = simd::Vec<Isa, To>;
      const V a = V::load(from);
      const V in_range = greater(V(lowest), a) & simd::as<V>(a < too_large);
      (simd::convert<Result>(in_range) | (simd::as<Result>(a >= too_large) & (Limits::max)())).store(to);
    } else if constexpr (sizeof(From) > sizeof(To)) {
      using Whole = std::conditional_t<std::is_same_v<To, u32>, s64, s32>;
      From in_range[lanes_of<Isa, From, To>];
      for (int lane = 0; lane < lanes_of<Isa, From, To>; lane += V::lanes) {
        const V a = V::load(from + lane);
        // NOLINTNEXTLINE(misc-redundant-expression)
        (lesser(greater(a, V(lowest)), V(too_large - 1)) & simd::as<V>(a == a)).store(in_range + lane);
      }
      for (int lane = 0; lane < lanes_of<Isa, From, To>; ++lane)
        to[lane] = static_cast<To>(static_cast<Whole>(in_range[lane]));
    } else {
      for (int lane = 0; lane < lanes_of<Isa, From, To>; ++lane) {
        const From a = from[lane];
        const To beyond = a >= too_large ? (Limits::max)() : a <= lowest ? (Limits::min)() : 0;
        to[lane] = a > lowest && a < too_large ? static_cast<To>(a) : beyond;
      }
    }
  }
};

template <ElementType type>
struct WidenHalf {
  using From = u16;
  using To = f32;

  template <class Isa>
  [[gnu::always_inline]] static void convert(const u16* from, f32* to) {
    using V = simd::Vec<Isa, f32>;
    using Bits = typename V::Bits;
    if constexpr (type == ElementType::bf16) {
      simd::as<V>(load_as<Bits>(from) << 16).store(to);
    } else if constexpr (Isa::has_f16) {
      Isa::template widen_f16<V>(from).store(to);
    } else {
      const Bits half = load_as<Bits>(from);
      const Bits magnitude = (half & 0x7fffU) << 13;
      const V normal = simd::as<V>(magnitude + (112U << 23));  // The exponents' biases differ by 112.
      const V subnormal = simd::as<V>(magnitude + (113U << 23)) - 0x1p-14F;
      const V not_finite = simd::as<V>(normal >= 0x1p16F) & math::Functions<V>::infinite();
      (simd::select(normal < 0x1p-14F, subnormal, normal) | not_finite | simd::as<V>(half >> 15 << 31)).store(to);
    }
  }
};

/// Rounds to nearest, ties to even.
template <ElementType type>
struct NarrowToHalf {
  using From = f32;
  using To = u16;

  template <class Isa>
  [[gnu::always_inline]] static void convert(const f32* from, u16* to) {
    using V = simd::Vec<Isa, f32>;
    using Bits = typename V::Bits;
    const V a = V::load(from);
    const auto is_nan = a != a;  // NOLINT(misc-redundant-expression)
    if constexpr (type == ElementType::bf16) {
      const Bits bits = simd::as<Bits>(a);
      store_as(simd::select(is_nan, bits >> 16 | 0x40U, drop_bits<16>(bits)), to);
    } else if constexpr (Isa::has_f16) {
      Isa::narrow_f16(a, to);
    } else {
      const V magnitude = lesser(math::Functions<V>::abs(a), V(0x1p16F));
      const Bits normal = drop_bits<13>(simd::as<Bits>(magnitude) - (112U << 23));
      // The last place of one half is that of a subnormal f16.
      const Bits subnormal = simd::as<Bits>(magnitude + 0.5F) & 0x7ffU;
      const Bits unsigned_half =
          simd::select(magnitude < 0x1p-14F, subnormal, normal) | (simd::as<Bits>(is_nan) & 0x200U);
      store_as(unsigned_half | simd::as<Bits>(a) >> 31 << 15, to);
    }
  }

 private:
  template <int count, class Bits>
  [[gnu::always_inline]] static Bits drop_bits(const Bits& bits) {
    return (bits + ((1U << (count - 1)) - 1) + (bits >> count & 1U)) >> count;
  }
};

template <class Conversion>
struct Convert {
  using From = typename Conversion::From;
  using To = typename Conversion::To;

  template <class Isa>
  [[gnu::always_inline]] static void run(void* result, const void* const* operands, std::int64_t count) {
    const From* from = static_cast<const From*>(operands[0]);
    for (std::int64_t i = 0; i < count; i += lanes_of<Isa, From, To>) {
      Conversion::template convert<Isa>(from + i, static_cast<To*>(result) + i);
    }
  }
};

template <class Isa, class Conversion, class From = typename Conversion::From, class To = typename Conversion::To>
inline constexpr Primitive convert_primitive{simd::entry<Isa, Convert<Conversion>>, lanes_of<Isa, From, To>, 1,
                                             sizeof(From), sizeof(To)};

/// The type whose lanes hold an element of `type` while ops work on it. A pred is 0 or 1 there.
constexpr ElementType lane_type(ElementType type) {
  if (byte_width(type) >= 4) return type;
  return is_floating(type) ? ElementType::f32 : ElementType::s32;
}

/// From an integer of 4 or 8 bytes to `Float` or, if `reversed`, back. Few processors have vectors for most of these.
template <class Isa, class Float, class Integer>
Primitive find_mixed_conversion(bool reversed) {
  using Set = std::conditional_t<std::is_same_v<Integer, s32> && sizeof(Float) == 4, Isa, typename Isa::Fallback>;
  return reversed ? convert_primitive<Set, Saturate<Float, Integer>> : convert_primitive<Set, Cast<Integer, Float>>;
}

template <class Isa, class Float>
Primitive find_mixed_conversion(ElementType integer, bool reversed) {
  switch (integer) {
    case ElementType::s32: return find_mixed_conversion<Isa, Float, s32>(reversed);
    case ElementType::u32: return find_mixed_conversion<Isa, Float, u32>(reversed);
    case ElementType::s64: return find_mixed_conversion<Isa, Float, s64>(reversed);
    default: return find_mixed_conversion<Isa, Float, u64>(reversed);
  }
}

/// Between a narrow type and its lane type, or between two lane types that differ in kind or in width.
template <class Isa>
[[gnu::cold]] Primitive find_conversion(ElementType from, ElementType to) {
  using Type = ElementType;
  switch (from) {
    case Type::pred:
    case Type::u8: return convert_primitive<Isa, Cast<u8, s32>>;
    case Type::s8: return convert_primitive<Isa, Cast<s8, s32>>;
    case Type::u16: return convert_primitive<Isa, Cast<u16, s32>>;
    case Type::s16: return convert_primitive<Isa, Cast<s16, s32>>;
    case Type::f16: return convert_primitive<Isa, WidenHalf<Type::f16>>;
    case Type::bf16: return convert_primitive<Isa, WidenHalf<Type::bf16>>;
    default: break;
  }
  if (to == Type::f16) return convert_primitive<Isa, NarrowToHalf<Type::f16>>;
  if (to == Type::bf16) return convert_primitive<Isa, NarrowToHalf<Type::bf16>>;
  if (byte_width(to) == 1) return convert_primitive<Isa, Cast<u32, u8>>;
  if (byte_width(to) == 2) return convert_primitive<Isa, Cast<u32, u16>>;

  if (is_floating(from) && is_floating(to)) {
    return to == Type::f64 ? convert_primitive<Isa, Cast<f32, f64>> : convert_primitive<Isa, Cast<f64, f32>>;
  }
  if (from == Type::f32 || to == Type::f32)
    return find_mixed_conversion<Isa, f32>(is_integer(to) ? to : from, is_integer(to));
  if (from == Type::f64 || to == Type::f64)
    return find_mixed_conversion<Isa, f64>(is_integer(to) ? to : from, is_integer(to));
  if (from == Type::s32) return convert_primitive<Isa, Cast<s32, s64>>;
  if (from == Type::u32) return convert_primitive<typename Isa::Fallback, Cast<u32, u64>>;
  return convert_primitive<Isa, Cast<u64, u32>>;
}

}  // namespace xshape::detail::kernels
