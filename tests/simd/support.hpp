// Runs a check on each instruction set that this processor has.
#pragma once

#include <doctest/doctest.h>

#include "xshape/simd/dispatch.hpp"

namespace simd_tests {

using xshape::InstructionSet;

/// This file's flags, with the portable kernels built too.
using Flags = xshape::detail::simd::FlagSet<xshape::detail::simd::build_flag_bits | xshape::detail::simd::portable_bit>;

/// A pointer to `Kernel::run` compiled for the set in use.
template <class Kernel, class BuiltWith = Flags>
auto dispatched() {
  namespace simd = xshape::detail::simd;
  return simd::dispatch<BuiltWith>([]<class Isa>(Isa) { return simd::entry<Isa, Kernel>; });
}

template <class Check>
void on_each_set(Check check) {
  struct Uncap {
    ~Uncap() { xshape::uncap_instruction_set(); }
  } uncap;
  for (int i = 0; i <= static_cast<int>(InstructionSet::neon); ++i) {
    const auto set = static_cast<InstructionSet>(i);
    if (!xshape::is_available<Flags>(set)) continue;
    INFO("on ", doctest::String(name_of(set)));
    xshape::cap_instruction_set(set);
    check();
  }
}

}  // namespace simd_tests
