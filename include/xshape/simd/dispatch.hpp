// From the instruction set in use to code compiled for it.
//
// A kernel is a struct with one function, `template <class Isa> [[gnu::always_inline]] static R run(arguments)`,
// written with `Vec<Isa, T>`. Whatever it calls that handles a Vec is always_inline too.
#pragma once

#include <type_traits>

#include "xshape/simd/avx2.hpp"
#include "xshape/simd/avx512.hpp"
#include "xshape/simd/instruction_set.hpp"
#include "xshape/simd/native.hpp"
#include "xshape/simd/pair.hpp"
#include "xshape/simd/portable.hpp"
#include "xshape/simd/shuffle.hpp"
#include "xshape/simd/sse2.hpp"
#include "xshape/simd/strip.hpp"
#include "xshape/simd/vec.hpp"

namespace xshape::detail::simd {

template <class Isa, class Kernel, class Signature>
struct Entry;

template <class Isa, class Kernel, class Return, class... Arguments>
struct Entry<Isa, Kernel, Return (*)(Arguments...)> {
  static constexpr auto function = &Isa::template enter<Isa, Kernel, Return, Arguments...>;
};

/// A pointer to `Kernel::run` compiled for `Isa`.
template <class Isa, class Kernel>
inline constexpr auto entry = Entry<Isa, Kernel, decltype(&Kernel::template run<Isa>)>::function;

/// Returns `visit(Isa{})` for the set in use. `visit` itself is ordinary code: it picks entries and block sizes.
template <class Flags, class Visit>
auto dispatch(Visit visit) {
  [[maybe_unused]] const unsigned allowed = allowed_sets<Flags>();
  if constexpr (Flags::has_portable) {
    if (allowed == bit_of(InstructionSet::portable)) return visit(Portable<Flags>{});
  }
#if defined(__x86_64__)
  if constexpr (Flags::has_wide_sets || Flags::emulates_avx512) {
    if (allowed >= bit_of(InstructionSet::avx512)) return visit(Avx512<Flags>{});
  }
  if constexpr (Flags::has_wide_sets && !Flags::skips_sse2) {
    if (allowed >= bit_of(InstructionSet::avx2)) return visit(Avx2<Flags>{});
  }
  return visit(std::conditional_t<Flags::skips_sse2, Avx2<Flags>, Baseline<Flags>>{});
#else
  return visit(Baseline<Flags>{});
#endif
}

}  // namespace xshape::detail::simd
