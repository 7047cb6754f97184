#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <xshape/literal/narrow_float.hpp>

namespace {

using xshape::bf16;
using xshape::f16;
using xshape::f8e4m3fn;
using xshape::f8e5m2;

static_assert(f16(1).bits() == 0x3c00 && f16(-2).bits() == 0xc000 && f16(65504).bits() == 0x7bff);
static_assert(bf16(1).bits() == 0x3f80 && f8e5m2(1).bits() == 0x3c && f8e4m3fn(448).bits() == 0x7e);
static_assert(f16::from_bits(1) == 0x1p-24F && f8e4m3fn::from_bits(1) == 0x1p-9F && bf16::from_bits(1) == 0x1p-133F);

/// Each number survives a trip through float, and what lies between two goes to the nearer or else the even one.
template <class T>
void check_rounding(unsigned largest) {
  int faults = 0;
  for (unsigned bits = 0; bits < largest; ++bits) {
    const double low = static_cast<float>(T::from_bits(static_cast<typename T::Bits>(bits)));
    const double high = static_cast<float>(T::from_bits(static_cast<typename T::Bits>(bits + 1)));
    const double middle = (low + high) / 2;
    faults += T(low).bits() != bits || T(middle).bits() != bits + bits % 2;
    faults += T(std::nextafter(middle, low)).bits() != bits || T(std::nextafter(middle, high)).bits() != bits + 1;
  }
  CHECK(faults == 0);
}

TEST_CASE("narrow floats round to the nearest, and ties to even") {
  check_rounding<f16>(0x7bff);
  check_rounding<bf16>(0x7f7f);
  check_rounding<f8e5m2>(0x7b);
  check_rounding<f8e4m3fn>(0x7e);
}

TEST_CASE("what is too large becomes infinity, or NaN where there is none") {
  CHECK(f16(65519).bits() == 0x7bff);
  CHECK(f16(65520).bits() == 0x7c00);
  CHECK(f8e4m3fn(464).bits() == 0x7e);
  CHECK(f8e4m3fn(465).bits() == 0x7f);
  CHECK(f8e4m3fn(-std::numeric_limits<double>::infinity()).bits() == 0xff);
  CHECK(std::isnan(static_cast<float>(f8e5m2(std::numeric_limits<double>::signaling_NaN()))));
  CHECK(f16(-1e-30).bits() == 0x8000);
}

TEST_CASE("a 64-bit integer is rounded once") {
  // Just above the tie between 2^62 and 2^62 + 2^55, by less than a double can hold.
  const std::int64_t above_tie = (std::int64_t{1} << 62) + (std::int64_t{1} << 54) + 1;
  CHECK(static_cast<float>(bf16(above_tie)) == 0x1.02p62F);
  CHECK(static_cast<float>(bf16(above_tie - 1)) == 0x1p62F);
}

}  // namespace
