// AVX-512 (F, BW, DQ and VL). Defining XSHAPE_USE_SIMDE runs the same code on any x86-64 processor, through SIMDe.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/simd/avx2.hpp"
#include "xshape/simd/portable.hpp"
#include "xshape/simd/sse2.hpp"

#if defined(__x86_64__)
#include <immintrin.h>

#ifdef XSHAPE_USE_SIMDE
#include <simde/x86/avx512.h>
#define XSHAPE_AVX512
#define XSHAPE_MM512(name) simde_mm512_##name
#else
#define XSHAPE_AVX512 gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c")
#define XSHAPE_MM512(name) _mm512_##name
#endif

namespace xshape::detail::simd {

// The zero-masking intrinsics with a full mask give the same instructions as the plain ones, of which g++ 12 warns
// that they read an uninitialised value.
template <class Flags>
struct Avx512 : Portable<Flags> {
  using Fallback = Sse2<Flags>;
  using Narrower = std::conditional_t<Flags::emulates_avx512, Fallback, Avx2<Flags>>;

  static constexpr InstructionSet id = InstructionSet::avx512;
  static constexpr int bytes = 64;
  static constexpr int registers = 32;
  static constexpr bool has_fma = !Flags::emulates_avx512;
  static constexpr bool has_f16 = !Flags::emulates_avx512;
  static constexpr bool has_scale = !Flags::emulates_avx512;

  template <class Isa, class Kernel, class Return, class... Arguments>
  [[XSHAPE_AVX512, gnu::flatten, gnu::noinline]] static Return enter(Arguments... arguments) {
    return Kernel::template run<Isa>(arguments...);
  }

  template <class V>
  [[XSHAPE_AVX512]] static void broadcast(V& to, typename V::Lane value) {
    to.raw = value - typename V::Raw{};
  }

  // SIMDe 0.7 has no masked memory access and no conversion of 16 halves, and its scaling overflows too soon.
#ifndef XSHAPE_USE_SIMDE
  template <class V>
  [[XSHAPE_AVX512]] static V scale(const V& a, const V& n) {
    if constexpr (is_f32<V>)
      return _mm512_maskz_scalef_ps(0xffff, a.raw, n.raw);
    else
      return _mm512_maskz_scalef_pd(0xff, a.raw, n.raw);
  }

  template <class V>
  [[XSHAPE_AVX512]] static V maximum(const V& a, const V& b) {
    return range<0b0101>(a, b);
  }

  template <class V>
  [[XSHAPE_AVX512]] static V minimum(const V& a, const V& b) {
    return range<0b0100>(a, b);
  }

  /// The instruction orders zeros by their signs, but passes over a NaN.
  template <int mode, class V>
  [[XSHAPE_AVX512]] static V range(const V& a, const V& b) {
    const V nan = ~V::zero();
    if constexpr (is_f32<V>)
      return _mm512_mask_range_ps(nan.raw, _mm512_cmp_ps_mask(a.raw, b.raw, _CMP_ORD_Q), a.raw, b.raw, mode);
    else
      return _mm512_mask_range_pd(nan.raw, _mm512_cmp_pd_mask(a.raw, b.raw, _CMP_ORD_Q), a.raw, b.raw, mode);
  }

  template <class V>
  [[XSHAPE_AVX512]] static V load(const typename V::Lane* from, int count) {
    if constexpr (sizeof(*from) == 8)
      return _mm512_maskz_loadu_epi64(static_cast<__mmask8>((1U << count) - 1), from);
    else if constexpr (sizeof(*from) == 4)
      return _mm512_maskz_loadu_epi32(static_cast<__mmask16>((1U << count) - 1), from);
    else
      return Portable<Flags>::template load<V>(from, count);
  }

  template <class V>
  [[XSHAPE_AVX512]] static void store(const V& a, typename V::Lane* to, int count) {
    const auto words = reinterpret_cast<__m512i>(a.raw);
    if constexpr (sizeof(*to) == 8)
      _mm512_mask_storeu_epi64(to, static_cast<__mmask8>((1U << count) - 1), words);
    else if constexpr (sizeof(*to) == 4)
      _mm512_mask_storeu_epi32(to, static_cast<__mmask16>((1U << count) - 1), words);
    else
      Portable<Flags>::store(a, to, count);
  }

  template <class V, class Narrow>
  [[XSHAPE_AVX512]] static V extend(const Narrow* from) {
    if constexpr (sizeof(Narrow) == 1)
      return _mm512_maskz_cvtepi8_epi32(0xffff, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    else
      return _mm512_maskz_cvtepu16_epi32(0xffff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }

  template <class V>
  [[XSHAPE_AVX512]] static V pair_products(const V& a, const V& b) {
    return _mm512_maskz_madd_epi16(0xffff, reinterpret_cast<__m512i>(a.raw), reinterpret_cast<__m512i>(b.raw));
  }

  template <class V>
  [[XSHAPE_AVX512]] static V widen_f16(const std::uint16_t* from) {
    return _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }

  template <class V>
  [[XSHAPE_AVX512]] static void narrow_f16(const V& a, std::uint16_t* to) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm512_maskz_cvtps_ph(0xffff, a.raw, _MM_FROUND_TO_NEAREST_INT));
  }
#endif

  // g++ compares lane by lane unless the comparison itself is written under this target.
  template <class V>
  [[XSHAPE_AVX512]] static typename V::Mask equal(const V& a, const V& b) {
    return a.raw == b.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static typename V::Mask unequal(const V& a, const V& b) {
    return a.raw != b.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static typename V::Mask less(const V& a, const V& b) {
    return a.raw < b.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static typename V::Mask less_equal(const V& a, const V& b) {
    return a.raw <= b.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static V select(const typename V::Mask& mask, const V& a, const V& b) {
    return mask.raw != 0 ? a.raw : b.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static bool any(const V& mask) {
    const Vec<Avx512, long long> words = mask.raw;
    return XSHAPE_MM512(test_epi32_mask)(words.raw, words.raw) != 0;
  }

  template <class V>
  [[XSHAPE_AVX512]] static V lesser(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return XSHAPE_MM512(maskz_min_ps)(0xffff, a.raw, b.raw);
    else if constexpr (is_f64<V>)
      return XSHAPE_MM512(maskz_min_pd)(0xff, a.raw, b.raw);
    else
      return a.raw < b.raw ? a.raw : b.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static V greater(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return XSHAPE_MM512(maskz_max_ps)(0xffff, a.raw, b.raw);
    else if constexpr (is_f64<V>)
      return XSHAPE_MM512(maskz_max_pd)(0xff, a.raw, b.raw);
    else
      return a.raw > b.raw ? a.raw : b.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static V fma(const V& a, const V& b, const V& c) {
    if constexpr (is_f32<V>)
      return XSHAPE_MM512(fmadd_ps)(a.raw, b.raw, c.raw);
    else if constexpr (is_f64<V>)
      return XSHAPE_MM512(fmadd_pd)(a.raw, b.raw, c.raw);
    else
      return a.raw * b.raw + c.raw;
  }

  template <class V>
  [[XSHAPE_AVX512]] static V sqrt(const V& a) {
    if constexpr (is_f32<V>)
      return XSHAPE_MM512(mask_sqrt_ps)(a.raw, 0xffff, a.raw);
    else
      return XSHAPE_MM512(mask_sqrt_pd)(a.raw, 0xff, a.raw);
  }
};

}  // namespace xshape::detail::simd

#undef XSHAPE_AVX512
#undef XSHAPE_MM512
#endif
