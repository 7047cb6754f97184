// NEON, which every AArch64 processor has.
#pragma once

#include <cstdint>

#include "xshape/simd/portable.hpp"

#if defined(__aarch64__)
#include <arm_neon.h>

namespace xshape::detail::simd {

template <class Flags>
struct Neon : Portable<Flags> {
  using Fallback = Neon;
  using Narrower = Neon;

  static constexpr InstructionSet id = InstructionSet::neon;
  static constexpr int registers = 32;
  static constexpr bool has_fma = true;
  static constexpr bool has_f16 = true;

  template <class V>
  [[gnu::always_inline]] static bool any(const V& mask) {
    return vmaxvq_u32(reinterpret_cast<uint32x4_t>(mask.raw)) != 0;
  }

  template <class V>
  [[gnu::always_inline]] static V maximum(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return vmaxq_f32(a.raw, b.raw);
    else
      return vmaxq_f64(a.raw, b.raw);
  }

  template <class V>
  [[gnu::always_inline]] static V minimum(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return vminq_f32(a.raw, b.raw);
    else
      return vminq_f64(a.raw, b.raw);
  }

  template <class V>
  [[gnu::always_inline]] static V fma(const V& a, const V& b, const V& c) {
    if constexpr (is_f32<V>)
      return vfmaq_f32(c.raw, a.raw, b.raw);
    else if constexpr (is_f64<V>)
      return vfmaq_f64(c.raw, a.raw, b.raw);
    else
      return a.raw * b.raw + c.raw;
  }

  template <class V>
  [[gnu::always_inline]] static V sqrt(const V& a) {
    if constexpr (is_f32<V>)
      return vsqrtq_f32(a.raw);
    else
      return vsqrtq_f64(a.raw);
  }

  template <Rounding rounding, class V>
  [[gnu::always_inline]] static V round(const V& a) {
    constexpr bool down = rounding == Rounding::down;
    constexpr bool up = rounding == Rounding::up;
    if constexpr (is_f32<V>) {
      if (down) return vrndmq_f32(a.raw);
      return up ? vrndpq_f32(a.raw) : vrndnq_f32(a.raw);
    } else {
      if (down) return vrndmq_f64(a.raw);
      return up ? vrndpq_f64(a.raw) : vrndnq_f64(a.raw);
    }
  }

  template <class V>
  [[gnu::always_inline]] static V widen_f16(const std::uint16_t* from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
  }

  template <class V>
  [[gnu::always_inline]] static void narrow_f16(const V& a, std::uint16_t* to) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(a.raw)));
  }
};

}  // namespace xshape::detail::simd
#endif
