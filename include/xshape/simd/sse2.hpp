// SSE2, which every x86-64 processor has.
#pragma once

#include "xshape/simd/portable.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>

namespace xshape::detail::simd {

template <class Flags>
struct Sse2 : Portable<Flags> {
  using Fallback = Sse2;
  using Narrower = Sse2;

  static constexpr InstructionSet id = InstructionSet::sse2;

  template <class V>
  [[gnu::always_inline]] static bool any(const V& mask) {
    return _mm_movemask_epi8(reinterpret_cast<__m128i>(mask.raw)) != 0;
  }

  template <class V>
  [[gnu::always_inline]] static V lesser(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return _mm_min_ps(a.raw, b.raw);
    else if constexpr (is_f64<V>)
      return _mm_min_pd(a.raw, b.raw);
    else
      return a.raw < b.raw ? a.raw : b.raw;
  }

  template <class V>
  [[gnu::always_inline]] static V greater(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return _mm_max_ps(a.raw, b.raw);
    else if constexpr (is_f64<V>)
      return _mm_max_pd(a.raw, b.raw);
    else
      return a.raw > b.raw ? a.raw : b.raw;
  }

  template <class V>
  [[gnu::always_inline]] static V pair_products(const V& a, const V& b) {
    return _mm_madd_epi16(reinterpret_cast<__m128i>(a.raw), reinterpret_cast<__m128i>(b.raw));
  }

  template <class V>
  [[gnu::always_inline]] static V sqrt(const V& a) {
    if constexpr (is_f32<V>)
      return _mm_sqrt_ps(a.raw);
    else
      return _mm_sqrt_pd(a.raw);
  }
};

}  // namespace xshape::detail::simd
#endif
