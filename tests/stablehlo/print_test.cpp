#include "xshape/stablehlo/print.hpp"

#include <doctest/doctest.h>

#include <string>

#include "xshape/xshape.hpp"

namespace writing {

namespace xs = xshape;
using namespace xshape::types;

// tests/fuzz writes every op, and reads it again.

TEST_CASE("a traced function keeps its values") {
  const auto f = [](const auto& x, const auto& n) { return std::tuple(xs::softmax<1>(x), xs::mulhi(n, n)); };
  const auto x = Tensor<f32, 2, 2>::from({{1, 2}, {0, -1}});
  const auto n = Tensor<s64, 2>::from({INT64_MIN, -(std::int64_t{3} << 40)});
  const xs::Literal arguments[] = {xs::Literal(x), xs::Literal(n)};
  const xs::Computation traced = xs::trace(f, x, n).value();
  const std::string text = xs::to_stablehlo(traced).value();
  CHECK(text.find("mulhi") == std::string::npos);
  CHECK(xs::evaluate(xs::parse_stablehlo(text).value(), arguments).value() == xs::evaluate(traced, arguments).value());
}

TEST_CASE("names stay text") {
  xs::Builder builder("a\"} func.func @main");
  const auto x = builder.parameter(Shape<f32, 2>{}, "x\")\n%9 = \\");
  const xs::Computation again = xs::parse_stablehlo(xs::to_stablehlo(builder.build(-x).value()).value()).value();
  CHECK(again.name() == "a\"} func.func @main");
  CHECK(again.program_shape().parameter_names[0] == "x\")\n%9 = \\");
}

TEST_CASE("a size that is not known is refused, with the remedy") {
  const auto text = xs::to_stablehlo(xs::trace(xs::negate, Shape<f32, dyn>{}).value());
  CHECK(doctest::String(text.error().message().c_str()) == doctest::Contains("specialize"));
}

}  // namespace writing
