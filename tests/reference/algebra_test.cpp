#include <complex>
#include <numbers>
#include <vector>

#include "reference/cases.hpp"

namespace {

TEST_CASE("dot sums wide, and integers wrap to the result's type") {
  const std::string vectors = "dot(a, b), lhs_contracting_dims={0}, rhs_contracting_dims={0}";
  const char* square = "f32[2,2] {{1, 2}, {3, 4}}";
  cases::check({
      {"dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={0}", {square}, "f32[2,2] {{7, 10}, {15, 22}}"},
      {"dot(a, a), lhs_batch_dims={1}, rhs_batch_dims={0}, lhs_contracting_dims={0}, rhs_contracting_dims={1}",
       {square},
       "f32[2] {7, 22}"},
      {"dot(a, b)", {"s32[2] {1, 2}", "s32[1] {5}"}, "s32[2,1] {{5}, {10}}"},
      {vectors, {"s8[2] {100, 100}", "s8[2] {2, 1}"}, "s8[] 44"},
      {vectors, {"s8[2] {100, 100}", "s8[2] {2, 1}"}, "s32[] 300"},
      {vectors, {"bf16[3] {256, 1, 1}", "bf16[3] {1, 1, 1}"}, "bf16[] 258"},
      {vectors, {"c64[2] {(0, 1), (1, 0)}", "c64[2] {(0, 1), (3, 4)}"}, "c64[] (2, 4)"},
      {vectors, {"f32[0] {}", "f32[0] {}"}, "f32[] 0"},
  });
}

TEST_CASE("convolution with strides, dilations, reversal and groups") {
  const auto convolve = [](const std::string& window, const std::string& more = "") {
    return "convolution(a, b), dim_labels=bf0_oi0->bf0, window={size=2 " + window + "}" + more;
  };
  const std::initializer_list<const char*> plain = {"f32[1,1,3] {{{1, 2, 3}}}", "f32[1,1,2] {{{10, 1}}}"};
  const char* two_filters = "f32[2,1,2] {{{10, 1}}, {{100, 1}}}";
  cases::check({
      {convolve("pad=1_1"), plain, "f32[1,1,4] {{{1, 12, 23, 30}}}"},
      {convolve("rhs_reversal=1 pad=0_1 stride=2"), plain, "f32[1,1,2] {{{21, 3}}}"},
      {convolve("lhs_dilate=2 pad=-1_0"), plain, "f32[1,1,3] {{{2, 20, 3}}}"},
      {convolve("rhs_dilate=2"), plain, "f32[1,1,1] {{{13}}}"},
      {convolve("", ", feature_group_count=2"),
       {"f32[1,2,2] {{{1, 2}, {3, 4}}}", two_filters},
       "f32[1,2,1] {{{12}, {304}}}"},
      {convolve("", ", batch_group_count=2"),
       {"f32[2,1,2] {{{1, 2}}, {{3, 4}}}", two_filters},
       "f32[1,2,1] {{{12}, {304}}}"},
      {convolve("pad=1_1"), {"f32[1,1,1] {{{2}}}", "f32[1,1,2] {{{inf, 1}}}"}, "f32[1,1,2] {{{nan, inf}}}"},
  });
}

TEST_CASE("cholesky and triangular-solve never read the unused triangle") {
  const char* lower = "f64[2,2] {{2, nan}, {1, 4}}";
  const auto solve = [](const std::string& options) { return "triangular-solve(a, b), lower=true, " + options; };
  cases::check({
      {"cholesky(a), lower=true", {"f32[2,2] {{4, nan}, {2, 10}}"}, "f32[2,2] {{2, 0}, {1, 3}}"},
      {"cholesky(a)",
       {"c64[2,2] {{(4, 0), (0, 2)}, {(nan, nan), (10, 0)}}"},
       "c64[2,2] {{(2, 0), (0, 1)}, {(0, 0), (3, 0)}}"},
      {"cholesky(a), lower=true", {"f32[2,1,1] {{{-1}}, {{9}}}"}, "f32[2,1,1] {{{nan}}, {{3}}}"},
      {solve("left_side=true"), {lower, "f64[2,1] {{2}, {9}}"}, "f64[2,1] {{1}, {2}}"},
      {solve("left_side=true, transpose_a=TRANSPOSE"), {lower, "f64[2,1] {{4}, {8}}"}, "f64[2,1] {{1}, {2}}"},
      {solve("left_side=false"), {lower, "f64[1,2] {{4, 8}}"}, "f64[1,2] {{1, 2}}"},
      {solve("left_side=true, unit_diagonal=true"), {lower, "f64[2,1] {{2}, {9}}"}, "f64[2,1] {{2}, {7}}"},
      {solve("left_side=true, transpose_a=ADJOINT"),
       {"c64[1,1] {{(0, 1)}}", "c64[1,1] {{(2, -1)}}"},
       "c64[1,1] {{(1, 2)}}"},
  });
}

TEST_CASE("real and many-dimensional transforms") {
  const char* signal = "f32[2,3] {{1, 2, 3}, {1, 1, 1}}";
  const char* spectrum = "c64[2,2] {{(9, 0), (-1.5, 0.8660254)}, {(3, 0), (-1.5, 0.8660254)}}";
  cases::check({
      {"fft(a), fft_type=RFFT, fft_length={4}", {"f32[4] {1, 2, 3, 4}"}, "c64[3] {(10, 0), (-2, 2), (-2, 0)}", 1e-7},
      {"fft(a), fft_type=IRFFT, fft_length={4}", {"c64[3] {(10, 7), (-2, 2), (-2, 7)}"}, "f32[4] {1, 2, 3, 4}", 1e-7},
      {"fft(a), fft_type=RFFT, fft_length={2,3}", {signal}, spectrum, 1e-6},
      {"fft(a), fft_type=IRFFT, fft_length={2,3}", {spectrum}, signal, 1e-6},
  });
}

xshape::Literal transformed(const std::string& type, const xshape::Literal& line) {
  const std::string n = std::to_string(line.size());
  const std::string op = "y = fft(x), fft_type=" + type + ", fft_length={" + n + "}";
  return xshape::evaluate(cases::parse("x = c128[" + n + "] parameter(0)\n" + op), {line}).value();
}

TEST_CASE("a transform of any length is the sum that defines it, and the inverse undoes it") {
  // At the last, a prime, that sum would take minutes for the whole line.
  for (const std::int64_t n : {1, 2, 3, 4, 5, 8, 12, 16, 31, 32, 100, 30011}) {
    std::vector<xshape::c128> x;
    x.reserve(static_cast<std::size_t>(n));
    for (std::int64_t j = 0; j < n; ++j) x.emplace_back(j * j % 7, j % 5 - 2);
    const xshape::Literal spectrum = transformed("FFT", xshape::Literal::from<xshape::c128>({n}, x));
    const xshape::Literal back = transformed("IFFT", spectrum);
    double worst = 0;
    for (std::int64_t k = 0; k < n; k += 1 + n / 20) {
      xshape::c128 sum;
      for (std::int64_t j = 0; j < n; ++j)
        sum += x[static_cast<std::size_t>(j)] * std::polar(1.0, -2 * std::numbers::pi * double(j * k % n) / double(n));
      worst += std::abs(spectrum.get<xshape::c128>({k}) - sum) / double(n);
      worst += std::abs(back.get<xshape::c128>({k}) - x[static_cast<std::size_t>(k)]);
    }
    CHECK_MESSAGE(worst < 1e-13, "length ", n);
  }
}

TEST_CASE("the generators give their published words for a key and a counter of zero") {
  const std::string threefry = "rng-bit-generator(a), algorithm=rng_three_fry";
  const std::string philox = "rng-bit-generator(a), algorithm=rng_philox";
  cases::check({
      {threefry, {"u64[2] {0, 0}"}, "(u64[2], u32[2]) ({0, 1}, {1797259609, 2579123966})"},  // 6b200159 99ba4efe
      {threefry, {"u64[2] {0, 0}"}, "(u64[2], u8[2,1]) ({0, 1}, {{89}, {254}})"},
      {philox,
       {"u64[3] {0, 0, 0}"},  // 6627e8d5 e169c58d bc57ac4c 9b00dbd8
       "(u64[3], u32[4]) ({0, 1, 0}, {1713891541, 3781805453, 3159862348, 2600524760})"},
      {philox, {"u64[3] {5, 18446744073709551615, 0}"}, "(u64[3], u32[0]) ({5, 18446744073709551615, 0}, {})"},
  });
  const auto carried = cases::run({philox, {"u64[3] {5, 18446744073709551615, 0}"}, "(u64[3], u64[3]) ()"});
  CHECK(carried->elements()[0] == cases::literal("u64[3] {5, 1, 1}"));
}

}  // namespace
