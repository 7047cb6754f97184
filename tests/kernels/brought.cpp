// With the headers alone, a traced function has only the kernels that it brought, and runs as it does with all.
#include <doctest/doctest.h>

#include <string>

#include "exec/support.hpp"
#include "xshape/xshape.hpp"

namespace brought {

using namespace support;
using namespace xshape::types;

struct Outcome {
  std::string steps;
  xs::Literal result;
};

Outcome outcome_of(const xs::Computation& computation) {
  const xs::Executable executable = xs::compile(computation).value();
  const xs::Vector<xs::Literal> arguments = arguments_for(executable.program_shape());
  Outcome outcome{"", xs::Literal(executable.program_shape().result)};
  for (const auto times = executable.profile(views_of(arguments), outcome.result.leaves()); const auto& step : *times)
    outcome.steps += std::string(step.name.view()) + '\n';
  return outcome;
}

void check(const xs::Result<xs::Computation>& traced) {
  xs::detail::Module module = traced.value().module();
  module.brought = {};
  xs::detail::bringing::bring_everything<xs::detail::simd::BuildFlags>(module);
  const Outcome alone = outcome_of(*traced), with_all = outcome_of(xs::Computation(module));
  CHECK(alone.steps == with_all.steps);
  CHECK(!xs::Text(alone.steps).contains("no kernel"));
  CHECK_MESSAGE(difference(alone.result, with_all.result, 0) == "", alone.steps);
}

TEST_CASE_TEMPLATE("elementwise ops, folds and products", T, f32, bf16, u8, s64) {
  constexpr Shape<T, 40, 40> x;
  check(xs::trace([](const auto& a) { return xs::where(a > 1, a * a, a / xs::max<1>(a)); }, x));
  check(xs::trace(xs::dot, x, x));
}

TEST_CASE("what the planner recognises or adds") {
  constexpr Shape<f32, 40, 40> x;
  check(xs::trace([](const auto& a) { return xs::tuple(xs::max<0>(a), xs::argmax<1>(a)); }, x));
  check(xs::trace([](const auto& a) { return xs::argsort(a); }, x));
  check(xs::trace([](const auto& a) { return xs::sum(a); }, Shape<f32, 1 << 19>{}));
  check(xs::trace([](const auto& a, const auto& w) { return xs::dot(a, xs::convert<f32>(w)); }, Shape<f32, 1, 64>{},
                  Shape<s8, 64, 64>{}));
  check(
      xs::trace([](const auto& a) { return xs::shift_left(a, 3) | xs::shift_right_logical(a, 29); }, Shape<u32, 99>{}));
}

TEST_CASE("what a derivative adds") {
  check(xs::grad(
      xs::trace([](const auto& a) { return xs::mean(xs::sin(xs::max_pool2d(a))); }, Shape<f32, 1, 8, 8, 4>{})));
}

}  // namespace brought
