// The instruction sets that the file's own flags allow, for code that is inlined into its caller and so cannot
// dispatch.
#pragma once

#include <cstddef>
#include <type_traits>

#include "xshape/simd/neon.hpp"
#include "xshape/simd/portable.hpp"
#include "xshape/simd/sse2.hpp"

#ifdef __AVX2__
#include "xshape/simd/avx512.hpp"
#endif

namespace xshape::detail::simd {

/// Microcontrollers have neither, and the compiler would emulate them.
#if defined(__arm__) && !(defined(__ARM_FP) && (__ARM_FP & 8)) || defined(__riscv) && !defined(__riscv_d)
inline constexpr bool has_doubles = false;
#else
inline constexpr bool has_doubles = true;
#endif
#if defined(__arm__) && !defined(__ARM_NEON) || defined(__riscv) && !defined(__riscv_vector)
inline constexpr bool has_vectors = false;
#else
inline constexpr bool has_vectors = true;
#endif

/// The set that every processor of this architecture has.
template <class Flags>
#if defined(__x86_64__)
using Baseline = Sse2<Flags>;
#elif defined(__aarch64__)
using Baseline = Neon<Flags>;
#else
using Baseline = Portable<Flags>;
#endif

/// The widest whose registers have at most `bytes`, or else the baseline.
template <std::size_t bytes, class Flags = BuildFlags>
constexpr auto native_set() {
#if defined(__x86_64__) && defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
  using Widest = Avx512<Flags>;
#else
  using Widest = Avx2<Flags>;
#endif
  return std::conditional_t <
         bytes<32 || !Flags::has_wide_sets, Baseline<Flags>, std::conditional_t<(bytes < 64), Avx2<Flags>, Widest>>{};
#else
  return Baseline<Flags>{};
#endif
}

/// The widest register of at most `count` lanes, but of no fewer than 16 bytes.
template <class T, std::size_t count>
using NativeVec = Vec<decltype(native_set<count * sizeof(T)>()), T>;

}  // namespace xshape::detail::simd
