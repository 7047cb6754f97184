// Which instruction set the kernels use: the best that the processor has, unless the user caps it.
#pragma once

#if defined(__NVCC__)
#error "nvcc can compile only <xshape/shapes.hpp>; use tensors and graphs in a .cpp file, and link that"
#endif

#include "xshape/core/linkage.hpp"

namespace xshape {

/// `avx2` includes FMA and F16C; `avx512` is the F, BW, DQ and VL subsets.
enum class InstructionSet { portable, sse2, avx2, avx512, neon };

namespace detail::simd {

inline constexpr unsigned fast_math_bit = 1U << 13;
inline constexpr unsigned simde_bit = 1U << 14;
inline constexpr unsigned portable_bit = 1U << 15;
inline constexpr unsigned baseline_bit = 1U << 16;
inline constexpr unsigned no_sse2_bit = 1U << 17;

constexpr unsigned build_flag_bits = 0U
#ifdef __SSE3__
                                     | 1U << 0
#endif
#ifdef __SSSE3__
                                     | 1U << 1
#endif
#ifdef __SSE4_1__
                                     | 1U << 2
#endif
#ifdef __SSE4_2__
                                     | 1U << 3
#endif
#ifdef __AVX__
                                     | 1U << 4
#endif
#ifdef __AVX2__
                                     | 1U << 5
#endif
#ifdef __FMA__
                                     | 1U << 6
#endif
#ifdef __BMI2__
                                     | 1U << 7
#endif
#ifdef __AVX512F__
                                     | 1U << 8
#endif
#ifdef __AVX512VL__
                                     | 1U << 9
#endif
#ifdef __AVX512VBMI__
                                     | 1U << 10
#endif
#ifdef __AVX512FP16__
                                     | 1U << 11
#endif
#ifdef __ARM_FEATURE_SVE
                                     | 1U << 12
#endif
// x87 arithmetic keeps more digits than a type has, which upsets the same formulas as regrouping does.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__ || __FLT_EVAL_METHOD__ == 2
                                     | fast_math_bit
#endif
#ifdef XSHAPE_USE_SIMDE
                                     | simde_bit
#endif
#if defined(XSHAPE_USE_PORTABLE) || !(defined(__x86_64__) || defined(__aarch64__))
                                     | portable_bit
#endif
// Without optimisation, wider vectors gain little and take long to compile. On Windows, g++ spills them with
// instructions that need more alignment than it gives the stack.
#if (!defined(__OPTIMIZE__) || (defined(_WIN64) && !defined(__clang__))) && !defined(XSHAPE_ALL_INSTRUCTION_SETS)
                                     | baseline_bit
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__) && !defined(XSHAPE_ALL_INSTRUCTION_SETS)
                                     | no_sse2_bit
#endif
    ;

template <unsigned bits>
struct FlagSet {
  static constexpr unsigned all = bits;
  static constexpr bool relaxes_math = (bits & fast_math_bit) != 0;
  static constexpr bool emulates_avx512 = (bits & simde_bit) != 0;
  /// Where SSE2 or NEON is certain, the portable kernels would only lengthen the build.
  static constexpr bool has_portable = (bits & portable_bit) != 0;
  /// Whether AVX2 and AVX-512 kernels are built.
  static constexpr bool has_wide_sets = (bits & baseline_bit) == 0;
  /// Whether the file itself needs AVX2, so that no processor that runs it would choose SSE2.
  static constexpr bool skips_sse2 = (bits & no_sse2_bit) != 0;
};

/// Part of every kernel's mangled name, so that the linker never lets a file built with, say, -mavx512f supply the
/// kernels of a file built without.
using BuildFlags = FlagSet<build_flag_bits>;

#if defined(__x86_64__)
/// Asked of the processor itself, since clang before 19 cannot name this feature.
inline bool has_f16c() {
  unsigned leaf = 1, b = 0, features = 0, d = 0;
  asm("cpuid" : "+a"(leaf), "=b"(b), "+c"(features), "=d"(d));
  return (features >> 29 & 1) != 0;
}
#endif

constexpr unsigned bit_of(InstructionSet set) { return 1U << static_cast<int>(set); }

/// Read and written atomically.
inline unsigned sets_within_cap = ~0U;

}  // namespace detail::simd

/// Whether kernels for `set` are built and this processor can run them. On x86-64 and AArch64 the portable ones are
/// built only if XSHAPE_USE_PORTABLE is defined.
template <class Flags = detail::simd::BuildFlags>
bool is_available(InstructionSet set) {
  using namespace detail::simd;
#ifdef XSHAPE_SEPARATE
  const unsigned bits = detail::separate::flag_bits();
#else
  const unsigned bits = Flags::all;
#endif
#if defined(__x86_64__)
  __builtin_cpu_init();  // A static initialiser may get here before the run-time library's own has run.
  if (set == InstructionSet::sse2) return (bits & no_sse2_bit) == 0;
  if (set == InstructionSet::avx512 && (bits & simde_bit) != 0) return true;
  if ((bits & baseline_bit) == 0 && (set == InstructionSet::avx2 || set == InstructionSet::avx512)) {
    const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c() &&
           (set == InstructionSet::avx2 || has_avx512);
  }
#elif defined(__aarch64__)
  if (set == InstructionSet::neon) return true;
#endif
  return set == InstructionSet::portable && (bits & portable_bit) != 0;
}

namespace detail::simd {

/// A bit for each available set, or none until that has been asked. Read and written atomically.
template <class Flags>
inline unsigned available_sets = 0;

template <class Flags>
[[gnu::noinline, gnu::cold]] unsigned find_allowed_sets(unsigned within_cap) {
  unsigned available = __atomic_load_n(&available_sets<Flags>, __ATOMIC_RELAXED);
  if (available == 0) {
    for (int set = 0; set <= static_cast<int>(InstructionSet::neon); ++set)
      if (is_available<Flags>(static_cast<InstructionSet>(set))) available |= 1U << set;
    __atomic_store_n(&available_sets<Flags>, available, __ATOMIC_RELAXED);
  }
  return (available & within_cap) != 0 ? available & within_cap : available & (0 - available);
}

/// The set in use is the last of these.
template <class Flags>
[[gnu::always_inline]] inline unsigned allowed_sets() {
  const unsigned within_cap = __atomic_load_n(&sets_within_cap, __ATOMIC_RELAXED);
  const unsigned allowed = __atomic_load_n(&available_sets<Flags>, __ATOMIC_RELAXED) & within_cap;
  return allowed != 0 ? allowed : find_allowed_sets<Flags>(within_cap);
}

}  // namespace detail::simd

/// The set in use: the last available one that is not past the cap, or if all are, the first.
template <class Flags = detail::simd::BuildFlags>
InstructionSet instruction_set() {
  return static_cast<InstructionSet>(31 - __builtin_clz(detail::simd::allowed_sets<Flags>()));
}

/// From now on, use no set that comes after `cap` in the enumeration. What is already compiled keeps its kernels.
inline void cap_instruction_set(InstructionSet cap) {
  __atomic_store_n(&detail::simd::sets_within_cap, 2 * detail::simd::bit_of(cap) - 1, __ATOMIC_RELAXED);
}

/// Undoes `cap_instruction_set`.
inline void uncap_instruction_set() { cap_instruction_set(InstructionSet::neon); }

/// The enumerator's name.
constexpr const char* name_of(InstructionSet set) {
  constexpr const char* names[] = {"portable", "sse2", "avx2", "avx512", "neon"};
  return names[static_cast<int>(set)];
}

}  // namespace xshape
