#include "reference/cases.hpp"

namespace {

const char* const counter = R"(
positive { n = s32[] parameter(0)
  zero = s32[] constant(0)
  z = compare(n, zero), direction=GT }
fewer { n = s32[] parameter(0)
  one = s32[] constant(1)
  z = subtract(n, one) }
)";

TEST_CASE("the loops of a run share a bound, and can be cancelled") {
  const auto twice = cases::parse(
      "n = s32[] parameter(0)\n a = while(n), condition=positive, body=fewer\n m = add(a, n)\n"
      "b = while(m), condition=positive, body=fewer",
      counter);
  const xshape::Literal five = xshape::Literal::scalar(5);
  cases::check_result(evaluate(twice, {five}, {.max_loop_iterations = 10}), "s32[] 0");
  cases::check_refusal(evaluate(twice, {five}, {.max_loop_iterations = 9}), "not done after max_loop_iterations = 9");
  int asked = 0;
  cases::check_refusal(evaluate(twice, {five}, {.cancelled = [&] { return ++asked == 3; }}), "cancelled");
  CHECK(asked == 3);
}

TEST_CASE("a long chain holds two values at a time") {
  std::string chain = "v0 = s32[4] iota(), iota_dimension=0\n";
  for (int i = 1; i <= 10001; ++i) chain += "v" + std::to_string(i) + " = negate(v" + std::to_string(i - 1) + ")\n";
  const auto computation = cases::parse(chain);
  cases::check_result(evaluate(computation, {}, {.memory_budget = 32}), "s32[4] {0, -1, -2, -3}");
  cases::check_refusal(evaluate(computation, {}, {.memory_budget = 31}),
                       "32 bytes of memory are needed, but the memory budget is 31");
}

TEST_CASE("memory is refused before it is allocated, scratch included") {
  const std::string huge = "x = f64[1000000,1000000,1000] iota(), iota_dimension=0\n";
  cases::check_refusal(evaluate(cases::parse(huge), {}), "8000000000000000 bytes of memory are needed");
  cases::check_result(evaluate(cases::parse(huge + "y = s32[] constant(1)"), {}), "s32[] 1");
  const auto transform =
      cases::parse("x = c64[1000] iota(), iota_dimension=0\n y = fft(x), fft_type=FFT, fft_length={1000}");
  cases::check_refusal(evaluate(transform, {}, {.memory_budget = 20000}), "fft: ");
}

TEST_CASE("empty arrays cost nothing, however long their other dimensions are") {
  const std::string empty = "x = f32[1000000000000000,0] iota(), iota_dimension=0\n y = reverse(x), dimensions={0}\n";
  const auto gram = cases::parse(empty + "z = dot(x, y), lhs_contracting_dims={0,1}, rhs_contracting_dims={0,1}");
  cases::check_result(evaluate(gram, {}), "f32[] 0");
}

TEST_CASE("reducers nest as deep as calls may") {
  std::string functions = cases::binary_function("f0", "s32", "z = add(x, y)");
  const auto reduce_with = [](std::int64_t i) {
    return "z = reduce(y, x), dimensions={}, to_apply=f" + std::to_string(i);
  };
  const std::int64_t deepest = xshape::max_call_depth - 2;
  for (std::int64_t i = 1; i <= deepest; ++i)
    functions += cases::binary_function("f" + std::to_string(i), "s32", reduce_with(i - 1));
  const auto nested = cases::parse("x = s32[] constant(2)\n y = s32[] constant(3)\n" + reduce_with(deepest), functions);
  cases::check_result(evaluate(nested, {}), "s32[] 5");
}

}  // namespace
