// The primitives that change an element's type.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "xshape/kernels/map/primitive.hpp"
#include "xshape/shape/native_types.hpp"

namespace xshape::detail::kernels {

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
    if constexpr (sizeof(From) == 1 && sizeof(To) == 4 && Isa::bytes > 16) {
      using V = simd::Vec<Isa, To>;
      for (int lane = 0; lane < 16; lane += V::lanes)
        (Isa::template extend<V>(reinterpret_cast<const s8*>(from) + lane) & To{std::is_signed_v<From> ? -1 : 255})
            .store(to + lane);
    } else if constexpr (sizeof(From) == 1 || sizeof(To) == 1) {
      convert_sixteen(from, to);
    } else if constexpr (sizeof(From) <= sizeof(To)) {
      simd::load_as<simd::Vec<Isa, To>>(from).store(to);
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

/// To integers of the same width. A NaN gives 0, and a value out of range the nearest integer in range.
template <class Result, class V>
[[gnu::always_inline]] inline Result saturated_to(const V& a) {
  using From = typename V::Lane;
  using Limits = std::numeric_limits<typename Result::Lane>;
  constexpr auto half = (Limits::max)() / 2 + 1;
  constexpr From too_large = 2 * static_cast<From>(half);
  const V in_range = greater(V(static_cast<From>((Limits::min)())), a) & simd::as<V>(a < too_large);
  return simd::convert<Result>(in_range) | (simd::as<Result>(a >= too_large) & (Limits::max)());
}

/// The same for any widths.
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
      saturated_to<simd::Vec<Isa, To>>(V::load(from)).store(to);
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
        const To below = a <= lowest ? (Limits::min)() : 0;
        const To beyond = a >= too_large ? (Limits::max)() : below;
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
      simd::as<V>(Isa::template extend<Bits>(from) << 16).store(to);
    } else if constexpr (Isa::has_f16) {
      Isa::template widen_f16<V>(from).store(to);
    } else {
      const Bits half = Isa::template extend<Bits>(from);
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

/// Between a narrow type and its lane type, or between two lane types that differ in kind or in width.
template <class Isa, ElementType from, ElementType to>
constexpr Primitive conversion_for() {
  using From = native_t<from == ElementType::pred ? ElementType::u8 : from>;
  using To = native_t<to>;
  // Few processors have vectors for the other conversions between integers and floats.
  constexpr bool is_common =
      (from == ElementType::s32 && to == ElementType::f32) || (from == ElementType::f32 && to == ElementType::s32);
  using Mixed = std::conditional_t<is_common, Isa, typename Isa::Fallback>;
  if constexpr (is_half(from)) {
    return convert_primitive<Isa, WidenHalf<from>>;
  } else if constexpr (is_half(to)) {
    return convert_primitive<Isa, NarrowToHalf<to>>;
  } else if constexpr (is_floating(from) != is_floating(to)) {
    return convert_primitive<Mixed, std::conditional_t<is_floating(to), Cast<From, To>, Saturate<From, To>>>;
  } else if constexpr (is_floating(from) || sizeof(From) < 4) {
    return convert_primitive<Isa, Cast<From, To>>;
  } else if constexpr (sizeof(From) > sizeof(To)) {
    return convert_primitive<Isa, Cast<std::make_unsigned_t<From>, simd::UnsignedOfSize<sizeof(To)>>>;
  } else {
    return convert_primitive<std::conditional_t<std::is_signed_v<From>, Isa, Mixed>, Cast<From, s64>>;
  }
}

}  // namespace xshape::detail::kernels
