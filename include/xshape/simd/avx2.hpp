// AVX2 with FMA and F16C. Each function names its target, so no compiler flag is needed.
#pragma once

#include <cstdint>

#include "xshape/simd/portable.hpp"
#include "xshape/simd/sse2.hpp"

#if defined(__x86_64__)
#include <immintrin.h>

#define XSHAPE_AVX2 gnu::target("avx2,fma,f16c")

namespace xshape::detail::simd {

template <class Flags>
struct Avx2 : Portable<Flags> {
  using Fallback = Sse2<Flags>;
  using Narrower = Avx2;

  static constexpr InstructionSet id = InstructionSet::avx2;
  static constexpr int bytes = 32;
  static constexpr bool has_fma = true;
  static constexpr bool has_f16 = true;

  template <class Isa, class Kernel, class Return, class... Arguments>
  [[XSHAPE_AVX2, gnu::flatten, gnu::noinline]] static Return enter(Arguments... arguments) {
    return Kernel::template run<Isa>(arguments...);
  }

  template <class V>
  [[XSHAPE_AVX2]] static void broadcast(V& to, typename V::Lane value) {
    to.raw = value - typename V::Raw{};
  }

  template <class V>
  [[XSHAPE_AVX2]] static V load(const typename V::Lane* from, int count) {
    if constexpr (sizeof(*from) < 4)
      return Portable<Flags>::template load<V>(from, count);
    else
      return _mm256_maskload_ps(reinterpret_cast<const float*>(from), first_words(count * 8 / V::lanes));
  }

  /// In pieces of 16, 8 and 4 bytes: AMD processors take longer over one masked store.
  template <class V>
  [[XSHAPE_AVX2]] static void store(const V& a, typename V::Lane* to, int count) {
    if constexpr (sizeof(*to) < 4) return Portable<Flags>::store(a, to, count);
    if (count == V::lanes) return a.store(to);
    const int size = count * static_cast<int>(sizeof(*to));
    char* next = reinterpret_cast<char*>(to);
    __m128i rest = _mm256_castsi256_si128(reinterpret_cast<__m256i>(a.raw));
    if ((size & 16) != 0) {
      __builtin_memcpy(next, &rest, 16);
      rest = _mm256_extracti128_si256(reinterpret_cast<__m256i>(a.raw), 1);
      next += 16;
    }
    if ((size & 8) != 0) {
      _mm_storeu_si64(next, rest);
      rest = _mm_unpackhi_epi64(rest, rest);
      next += 8;
    }
    if ((size & 4) != 0) _mm_storeu_si32(next, rest);
  }

  template <class V>
  [[XSHAPE_AVX2]] static V select(const typename V::Mask& mask, const V& a, const V& b) {
    return mask.raw < 0 ? a.raw : b.raw;
  }

  template <class V>
  [[XSHAPE_AVX2]] static bool any(const V& mask) {
    return _mm256_movemask_epi8(reinterpret_cast<__m256i>(mask.raw)) != 0;
  }

  template <class V>
  [[XSHAPE_AVX2]] static V lesser(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return _mm256_min_ps(a.raw, b.raw);
    else if constexpr (is_f64<V>)
      return _mm256_min_pd(a.raw, b.raw);
    else
      return a.raw < b.raw ? a.raw : b.raw;
  }

  template <class V>
  [[XSHAPE_AVX2]] static V greater(const V& a, const V& b) {
    if constexpr (is_f32<V>)
      return _mm256_max_ps(a.raw, b.raw);
    else if constexpr (is_f64<V>)
      return _mm256_max_pd(a.raw, b.raw);
    else
      return a.raw > b.raw ? a.raw : b.raw;
  }

  template <class V>
  [[XSHAPE_AVX2]] static V fma(const V& a, const V& b, const V& c) {
    if constexpr (is_f32<V>)
      return _mm256_fmadd_ps(a.raw, b.raw, c.raw);
    else if constexpr (is_f64<V>)
      return _mm256_fmadd_pd(a.raw, b.raw, c.raw);
    else
      return a.raw * b.raw + c.raw;
  }

  template <class V, class Narrow>
  [[XSHAPE_AVX2]] static V extend(const Narrow* from) {
    if constexpr (sizeof(Narrow) == 1)
      return _mm256_cvtepi8_epi32(_mm_loadu_si64(from));
    else
      return _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }

  template <class V>
  [[XSHAPE_AVX2]] static V pair_products(const V& a, const V& b) {
    return _mm256_madd_epi16(reinterpret_cast<__m256i>(a.raw), reinterpret_cast<__m256i>(b.raw));
  }

  template <class V>
  [[XSHAPE_AVX2]] static V sqrt(const V& a) {
    if constexpr (is_f32<V>)
      return _mm256_sqrt_ps(a.raw);
    else
      return _mm256_sqrt_pd(a.raw);
  }

  template <Rounding rounding, class V>
  [[XSHAPE_AVX2]] static V round(const V& a) {
    constexpr int mode = static_cast<int>(rounding) | _MM_FROUND_NO_EXC;
    if constexpr (is_f32<V>)
      return _mm256_round_ps(a.raw, mode);
    else
      return _mm256_round_pd(a.raw, mode);
  }

  template <class V>
  [[XSHAPE_AVX2]] static V widen_f16(const std::uint16_t* from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }

  template <class V>
  [[XSHAPE_AVX2]] static void narrow_f16(const V& a, std::uint16_t* to) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_cvtps_ph(a.raw, _MM_FROUND_TO_NEAREST_INT));
  }

 private:
  [[XSHAPE_AVX2]] static __m256i first_words(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
};

}  // namespace xshape::detail::simd

#undef XSHAPE_AVX2
#endif
