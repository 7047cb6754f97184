#include "xshape/stablehlo/parse.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <string>

#include "stablehlo/samples.hpp"
#include "xshape/xshape.hpp"

namespace reading {
namespace {

namespace xs = xshape;
using namespace xshape::types;

/// What the plan gives, which the walk must give too.
template <class T>
xs::Literal result_of(std::string_view text, const T& x) {
  const xs::Computation computation = xs::parse_stablehlo(text).value();
  const xs::Literal arguments[] = {xs::Literal(x)};
  xs::Literal planned = xs::compile(computation).value().run(arguments).value();
  CHECK(xs::evaluate(computation, arguments).value().shape() == planned.shape());
  return planned;
}

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  return text.replace(text.find(old), old.size(), with);
}

doctest::String error(std::string_view text) {
  const auto computation = xs::parse_stablehlo(text, "m.mlir");
  return computation ? "accepted" : computation.error().message().c_str();
}

double special(const std::string& op, double x) {
  const std::string text = "func.func @main(%x: tensor<f64>) -> tensor<f64> {\n%0 = chlo." + op +
                           " %x : tensor<f64> -> tensor<f64>\nreturn %0 : tensor<f64>\n}";
  return result_of(text, Tensor<f64>::filled(x)).template values<double>()[0];
}

}  // namespace

TEST_CASE("the short forms give the values that they spell") {
  CHECK(result_of(samples::dense_layer, Tensor<f32, 2, 3>::from({{1, 2, 3}, {-9, 5, 1}})) ==
        xs::Literal(Tensor<f32, 2>::from({7, 4})));
  CHECK(result_of(samples::powers, Tensor<f32, 3>::from({1, 2, 3})) == xs::Literal(Tensor<f32, 3>::from({27, 8, 1})));
  CHECK(result_of(samples::windows, xs::reshape<1, 4, 1>(Tensor<f32, 4>::from({1, 2, 4, 7}))) ==
        xs::Literal(Tensor<f32, 3>::from({-3, 9, -10})));
  const xs::Literal largest = result_of(samples::composites, Tensor<f32, 4>::from({1, -3, 2, 0.5F}));
  CHECK(largest.elements()[0] == xs::Literal(Tensor<f32, 2>::from({9, 4})));
  CHECK(largest.elements()[1] == xs::Literal(Tensor<s32, 2>::from({1, 2})));
}

TEST_CASE("a symbolic size has its name, runs at any value, and keeps its assertion") {
  const xs::Computation computation = xs::parse_stablehlo(samples::symbolic).value();
  CHECK(xs::to_string(computation.program_shape()) == "(x: f32[rows,2]) -> f32[rows,2]");
  const xs::Executable executable = xs::compile(computation).value();
  const auto run = [&](std::int64_t rows) {
    const xs::Literal arguments[] = {xs::Literal(Tensor<f32, dyn, 2>(rows))};
    return executable.run(arguments);
  };
  CHECK(run(2).value() == xs::Literal(Tensor<f32, 2, 2>::from({{0, 0}, {1, 1}})));
  CHECK(run(3).value() == xs::Literal(Tensor<f32, 3, 2>::from({{0, 0}, {1, 1}, {2, 2}})));
  CHECK(doctest::String(run(1).error().message().c_str()) == doctest::Contains("'rows' = 1"));
}

TEST_CASE("what a symbolic module cannot run is refused once it has its sizes") {
  const xs::Computation computation =
      xs::parse_stablehlo(replaced(samples::symbolic, "@shape_assertion", "@mine")).value();
  const xs::Literal arguments[] = {xs::Literal(Tensor<f32, 2, 2>())};
  CHECK(xs::evaluate(computation, arguments).error().message().contains("has no handler"));
  CHECK(xs::compile(computation).value().run(arguments).error().message().contains("has no handler"));
}

TEST_CASE("chlo's special functions agree with the C library") {
  for (const double x : {-7.5, -0.3, 1e-9, 0.4, 1.5, 3.0, 11.25, 24.0}) {
    CAPTURE(x);
    CHECK(special("erfc", x) / std::erfc(x) == doctest::Approx(1).epsilon(1e-12));
    CHECK(special("lgamma", x) == doctest::Approx(std::lgamma(x)).epsilon(1e-12));
    CHECK(special("digamma", x + 1) - special("digamma", x) == doctest::Approx(1 / x).epsilon(1e-11));
    if (std::abs(x) < 2) CHECK(special("erf_inv", std::erf(x)) / x == doctest::Approx(1).epsilon(1e-12));
  }
}

TEST_CASE("an error gives the place, the cause and the line of Python") {
  using doctest::Contains;
  const doctest::String unfit = error(replaced(samples::dense_layer, "[1] x [0]", "[0] x [0]"));
  CHECK(unfit == Contains("m.mlir:5:"));
  CHECK(unfit == Contains("f32[2,3] dimension 0 has size 2"));
  CHECK(unfit == Contains("model.py:12"));
  CHECK(error(replaced(samples::dense_layer, "stablehlo.maximum", "stablehlo.maximun")) == Contains("maximun"));
  CHECK(error(replaced(samples::dense_layer, "%arg0, %0 :", "%arg0, %7 :")) == Contains("%7"));
  CHECK(error(replaced(samples::dense_layer, "stablehlo.maximum %arg0, %0 : tensor<2x2xf32>",
                       "call @relu(%0) : (tensor<2x2xf32>) -> tensor<2x2xf32>")) == Contains("itself"));
  CHECK(error(replaced(samples::dense_layer, "[2.0, -1.0]", "[2.0]")) == Contains("m.mlir:4:"));
  CHECK(error(replaced(samples::windows, "-> tensor<2xf32>", "-> tensor<3xf32>")) == Contains("f32[2]"));
  CHECK(error("ML\xefR\1StableHLO") == Contains("bytecode"));
  CHECK(error("HloModule m") == Contains("parse_hlo"));
  CHECK(error("") == Contains("empty"));
}

TEST_CASE("a truncated module is refused") {
  for (const std::string_view text : samples::short_forms)
    for (std::size_t size = 0; size < text.rfind('}'); ++size) REQUIRE(error(text.substr(0, size)) != "accepted");
}

}  // namespace reading
