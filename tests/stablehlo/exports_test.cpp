// What exporters write besides StableHLO's own ops, and what must not be read as something else.
#include <doctest/doctest.h>

#include <complex>
#include <string>

#include "xshape/xshape.hpp"

namespace exports {
namespace {

namespace xs = xshape;
using namespace xshape::types;
using doctest::Contains;

/// A function of %x whose result is %y.
std::string main_of(const std::string& from, const std::string& to, const std::string& lines) {
  return "func.func @main(%x: tensor<" + from + ">) -> tensor<" + to + "> {\n" + lines + "\nreturn %y : tensor<" + to +
         ">\n}";
}

xs::Literal result_of(const std::string& text, const xs::Literal& x) {
  return xs::compile(xs::parse_stablehlo(text).value()).value().run({x}).value();
}

doctest::String error(const std::string& text) {
  const auto computation = xs::parse_stablehlo(text);
  return computation ? "accepted" : computation.error().message().c_str();
}

}  // namespace

TEST_CASE("torch-mlir's sizes and broadcasts serve for any batch") {
  const std::string text = main_of("?x2xf32", "?xf32", R"(
      %zero = arith.constant 0 : index
      %two = arith.constant 2 : i64
      %bias = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
      %sum = chlo.broadcast_add %x, %bias : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
      %rows = tensor.dim %x, %zero : tensor<?x2xf32>
      %wide = arith.index_cast %rows : index to i64
      %count = arith.muli %wide, %two : i64
      %sizes = tensor.from_elements %count : tensor<1xi64>
      %y = stablehlo.dynamic_reshape %sum, %sizes : (tensor<?x2xf32>, tensor<1xi64>) -> tensor<?xf32>)");
  CHECK(result_of(text, xs::Literal::from<f32>({1, 2}, {1, 2})) == xs::Literal::from<f32>({2}, {11, 22}));
  CHECK(result_of(text, xs::Literal::from<f32>({2, 2}, {1, 2, 3, 4})) == xs::Literal::from<f32>({4}, {11, 22, 13, 24}));
}

TEST_CASE("a call that changes no value is the identity") {
  const xs::Literal x = xs::Literal::from<f32>({2}, {1, 2});
  for (const std::string target : {"Sharding", "LayoutConstraint", "annotate_device_placement"})
    CHECK(result_of(main_of("2xf32", "2xf32",
                            "%y = stablehlo.custom_call @" + target + "(%x) : (tensor<2xf32>) -> tensor<2xf32>"),
                    x) == x);
}

TEST_CASE("a factorisation heeds the layouts of its call, and tells where it failed") {
  const auto factor = [](const std::string& layout, const xs::Literal& x) {
    const std::string call = R"(func.func @main(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>) {
      %y:2 = stablehlo.custom_call @lapack_spotrf_ffi(%x) {mhlo.backend_config = {uplo = 76 : ui8}, operand_layouts = [)";
    return result_of(call + layout + "], result_layouts = [" + layout + R"(, dense<> : tensor<0xindex>]}
          : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
      return %y#0, %y#1 : tensor<2x2xf32>, tensor<i32> })",
                     x);
  };
  const std::string columns = "dense<[0, 1]> : tensor<2xindex>", rows = "dense<[1, 0]> : tensor<2xindex>";
  const xs::Literal x = xs::Literal::from<f32>({2, 2}, {4, 6, 8, 25});
  CHECK(factor(columns, x).elements()[0].values<f32>()[3] == 3);
  CHECK(factor(rows, x).elements()[0].values<f32>()[3] == 4);
  CHECK(factor(columns, x).elements()[1] == xs::Literal::scalar(0));
  CHECK(factor(columns, xs::Literal::from<f32>({2, 2}, {4, 8, 8, 1})).elements()[1] == xs::Literal::scalar(2));
}

TEST_CASE("special values that a plain formula gets wrong") {
  const std::string trigamma = main_of("f64", "f64", R"(%n = stablehlo.constant dense<1.0> : tensor<f64>
      %y = chlo.polygamma %n, %x : tensor<f64>, tensor<f64> -> tensor<f64>)");
  CHECK(result_of(trigamma, xs::Literal::scalar(-0.5)).values<f64>()[0] == doctest::Approx(8.934802200544679));
  const std::string square =
      main_of("complex<f32>", "f32", R"(%z = chlo.square %x : tensor<complex<f32>> -> tensor<complex<f32>>
      %y = stablehlo.real %z : (tensor<complex<f32>>) -> tensor<f32>)");
  CHECK(result_of(square, xs::Literal::scalar(c64{1e30F, 1e30F})) == xs::Literal::scalar(0.0F));
}

TEST_CASE("a module that could mean several things is refused") {
  const std::string body = "(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }\n";
  CHECK(error("func.func @one" + body + "func.func private @two" + body) == "accepted");
  CHECK(error("func.func @one" + body + "func.func @two" + body) == Contains("@main"));
  CHECK(error(main_of("1x4x1xf32", "1x1x1xf32", R"(%w = stablehlo.reshape %x : (tensor<1x4x1xf32>) -> tensor<4x1x1xf32>
      %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {strides = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x1xf32>, tensor<4x1x1xf32>) -> tensor<1x1x1xf32>)")) ==
        Contains("strides"));
  CHECK(error(main_of("2xf32", "2xf32", R"(%y = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"a"}]>]
      out_shardings=[<@mesh, [{"a"}]>] manual_axes={"a"} (%arg1: tensor<1xf32>) { sdy.return %arg1 : tensor<1xf32> }
      : (tensor<2xf32>) -> tensor<2xf32>)")) == Contains("shard_map"));
}

}  // namespace exports
