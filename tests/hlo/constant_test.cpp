#include <bit>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "hlo/support.hpp"

namespace {

/// Every pattern of bits if the type has few, and otherwise random ones, of which half are zeros, subnormals or NaNs.
xs::Literal bit_patterns(xs::ElementType type) {
  const int width = xs::byte_width(xs::real_type(type));
  xs::Literal array(xs::DynShape(type, {width <= 2 ? 1 << 8 * width : 5000}));
  const xs::detail::ElementInfo& format = xs::detail::info(xs::real_type(type));
  const std::uint64_t exponent = xs::detail::low_bits(format.exponent_bits) << format.mantissa_bits;
  std::mt19937_64 random(1);
  for (std::int64_t i = 0; i * width < array.bytes().size(); ++i) {
    std::uint64_t drawn = random();
    if (i % 4 == 0) drawn |= exponent;
    if (i % 4 == 1) drawn &= ~exponent;
    xs::detail::write_bits(&array.bytes()[i * width], width, width <= 2 ? static_cast<std::uint64_t>(i) : drawn);
  }
  return array;
}

}  // namespace

TEST_CASE("a constant is printed and read back exact to the bit, NaN payloads included") {
  using enum xs::ElementType;
  for (const xs::ElementType type : {s8, u8, s32, s64, u64, f8e4m3fn, f8e5m2, f16, bf16, f32, f64, c64, c128}) {
    CAPTURE(type);
    const xs::Literal value = bit_patterns(type);
    xs::detail::Writer text;
    xs::detail::hlo::write_constant(text, value);
    CHECK((constant(xs::to_string(value.shape()), text.text) == value));
  }
}

TEST_CASE("a decimal number is rounded as the C library rounds it") {
  std::vector<std::string> numbers = {"9007199254740993",
                                      "9007199254740993.000000000000000000000000000000001",
                                      "1.00000005960464477539062500000001",
                                      "2.4703282292062327e-324",
                                      "2.4703282292062328e-324",
                                      "1.7976931348623158e308",
                                      "1e-99999999999999999999",
                                      "0." + std::string(2000, '0') + "1e2001",
                                      "1." + std::string(2000, '9'),
                                      ".5",
                                      "5."};
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::uint64_t reach = i % 2 == 0 ? 30 : 300;
    const std::string digits = std::to_string(random()) + std::to_string(random());
    const std::size_t length = 1 + random() % 30;
    numbers.push_back("0." + digits.substr(0, length) + (i % 3 == 0 ? "e+" : "e-") + std::to_string(random() % reach));
  }
  for (const std::string& number : numbers) {
    CAPTURE(number);
    const double wide = std::strtod(number.c_str(), nullptr);
    CHECK(constant("f64[]", number).get<double>() == wide);
    if (wide < 3e38) CHECK(constant("f32[]", number).get<float>() == std::strtof(number.c_str(), nullptr));
  }
}

TEST_CASE("a constant's values stand in logical order, whatever its layout") {
  CHECK(constant("s32[2,3]{0,1}", "{ /*i0=0*/ {1, 2, 3}, {4, 5, 6} }") ==
        xs::Literal::from<std::int32_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
  CHECK(constant("f32[2,0]", "{ {}, {} }").size() == 0);
  CHECK(constant("pred[3]", "{true, 0, 1}") == xs::Literal::from<bool>({3}, {true, false, true}));
  CHECK(constant("(u8[], f32[1])", "(7, {-0})").elements()[1] == xs::Literal::from<float>({1}, {-0.0F}));
}

TEST_CASE("a constant that does not fit its shape is refused") {
  const char* const cases[][3] = {
      {"f32[3]", "{1, 2}", "dimension 0 of f32[3] needs 3 entries, but has 2"},
      {"f32[1,1]", "{{1, 2}}", "dimension 1 of f32[1,1] has more than 1 entries"},
      {"f32[1000000000000]", "{1}", "the text ends before the 1000000000000 elements"},
      {"f32[?]", "{1}", "needs known sizes"},
      {"s8[]", "128", "128 is out of range for s8"},
      {"u32[]", "-1", "-1 is out of range for u32"},
      {"s64[]", "99999999999999999999", "out of range"},
      {"s32[]", "1.5", "must be a whole number"},
      {"f16[]", "65520", "65520 is out of range for f16"},
      {"f32[]", "1.5f", "expected a comma or a bracket"},
      {"f32[]", "nan(0x800000)", "has 1 to 23 bits"},
      {"c64[]", "1", "expected '('"},
  };
  for (const auto& [shape, value, cause] : cases) CHECK(error(with_constant(shape, value)) == doctest::Contains(cause));
}

TEST_CASE("a constant that was shortened to {...} is accepted, and stays so") {
  CHECK(printed(with_constant("f32[1000000000000]", "{...}")).find("constant({...})") != std::string::npos);
}
