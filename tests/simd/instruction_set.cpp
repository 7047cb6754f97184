// Choosing and capping the instruction set.
#include "support.hpp"

namespace simd_tests {
namespace {

using namespace xshape::detail;

struct WhichSet {
  template <class Isa>
  [[gnu::always_inline]] static InstructionSet run() {
    return Isa::id;
  }
};

TEST_CASE("with no cap, the best available set is in use") {
  InstructionSet best{};
  on_each_set([&] { best = xshape::instruction_set<Flags>(); });
  MESSAGE("the best instruction set is ", doctest::String(name_of(best)));
  CHECK(xshape::instruction_set() == best);
}

TEST_CASE("a cap picks the last available set that is not past it, or else the first") {
  InstructionSet wanted = simd::BuildFlags::skips_sse2 ? InstructionSet::avx2 : simd::Baseline<simd::BuildFlags>::id;
  for (int i = 0; i <= static_cast<int>(InstructionSet::neon); ++i) {
    const auto cap = static_cast<InstructionSet>(i);
    if (xshape::is_available(cap)) wanted = cap;
    xshape::cap_instruction_set(cap);
    CHECK(xshape::instruction_set() == wanted);
    CHECK(dispatched<WhichSet, simd::BuildFlags>()() == wanted);
  }
  xshape::uncap_instruction_set();
}

TEST_CASE("a kernel that was chosen before a cap stays as it is") {
  const InstructionSet best = xshape::instruction_set<Flags>();
  const auto kernel = dispatched<WhichSet>();
  xshape::cap_instruction_set(InstructionSet::portable);
  CHECK(dispatched<WhichSet>()() == InstructionSet::portable);
  CHECK(kernel() == best);
  xshape::uncap_instruction_set();
}

}  // namespace
}  // namespace simd_tests
