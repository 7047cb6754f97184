#include "xshape/stablehlo/print.hpp"

#include <doctest/doctest.h>

#include <regex>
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

TEST_CASE("a pred is reinterpreted as a byte, since an i1 has one bit") {
  const auto f = [](const auto& words) {
    const auto flags = xs::bitcast_convert<pred>(words);
    return xs::tuple(flags, xs::bitcast_convert<s32>(flags), xs::bitcast_convert<xs::f8e5m2>(flags));
  };
  const xs::Literal words = xs::Literal::from<s32>({2}, {0x0200ff00, 1});
  const xs::Computation traced = xs::trace(f, words).value();
  const std::string text = xs::to_stablehlo(traced).value();
  CHECK_FALSE(std::regex_search(text, std::regex("bitcast_convert.*xi1>")));
  CHECK(xs::evaluate(xs::parse_stablehlo(text).value(), {words}).value() == xs::evaluate(traced, {words}).value());
}

TEST_CASE("neither text has an op that XLA cannot read, and powers of two stay exact") {
  const auto f = [](const auto& x) { return xs::tuple(xs::log2(xs::exp2(x)), xs::atan(x)); };
  const auto x = xs::arange<f32, -100, 100>();
  const xs::Computation traced = xs::trace(f, x).value();
  const std::string hlo = xs::to_hlo(traced).value();
  CHECK_FALSE(std::regex_search(hlo, std::regex(R"( (atan|exp2|log2)\()")));
  for (const auto& read : {xs::parse_hlo(hlo), xs::parse_stablehlo(xs::to_stablehlo(traced).value())}) {
    const xs::Literal y = xs::evaluate(read.value(), {xs::Literal(x)}).value();
    CHECK(y.elements()[0] == xs::Literal(x));
    CHECK(xs::all_close(y.elements()[1], xs::atan(x)));
  }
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
