#include <string>
#include <vector>

#include "samples.hpp"
#include "xshape/exec/executable.hpp"
#include "xshape/exec/walk.hpp"
#include "xshape/transform/specialize.hpp"
#include "xshape/xshape.hpp"

namespace {

bool holds(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

std::string place(int line) { return std::string(__FILE__) + ':' + std::to_string(line) + ": "; }

}  // namespace

TEST_CASE("an axpy of ten constants has no parameters, and runs") {
  xs::Builder builder("axpy");
  const auto x = builder.constant(sample<10>());
  const auto y = builder.constant(sample<10>(1));
  const auto result = builder.constant(2.0F) * x + y;
  static_assert(std::is_same_v<decltype(result), const xs::Value<Shape<f32, 10>>>);
  CHECK(xs::to_string(builder.program_shape().value()) == "() -> f32[10]");
  Tensor<f32, 10> out;
  xs::compile(builder.build()).value().run(xs::inputs(), xs::outputs(out)).value();
  CHECK(out == 2 * sample<10>() + sample<10>(1));
}

TEST_CASE("the program shape can be asked for at any point") {
  xs::Builder builder;
  CHECK_FALSE(builder.program_shape().ok());
  const auto second = builder.parameter(1, Shape<s32>{}, "n");
  CHECK(holds(builder.build().error().message(), "without gaps"));
  const xs::DynValue first = builder.parameter(0, xs::parse_shape("f32[2,3]"), "x");
  CHECK(builder.return_shape() == Shape<f32, 2, 3>{});
  const auto total = xs::sum<0>(first);
  CHECK(builder.shape(total) == Shape<f32, 3>{});
  CHECK(xs::to_string(builder.program_shape().value()) == "(x: f32[2,3], n: s32[]) -> f32[3]");
  CHECK(builder.program_shape(second)->result == Shape<s32>{});
}

TEST_CASE("the first error sticks, and names the user's line") {
  xs::Builder builder;
  const xs::DynValue x = builder.parameter(DynShape(Shape<f32, 2, 3>{}));
  const std::string sentence = xs::dot(x.shape(), x.shape()).error().message();
  const int line = __LINE__ + 1;
  const auto wrong = xs::dot(x, x);
  const auto later = xs::sum<5>(wrong) + x;
  CHECK_FALSE(later.ok());
  CHECK(builder.status().error().message() == place(line) + sentence);
  CHECK(builder.shape(x).error().message() == place(line) + sentence);
  CHECK(builder.program_shape().error().message() == place(line) + sentence);
  CHECK(builder.build().error().message() == place(line) + sentence);
}

TEST_CASE("operators and everyday functions name the user's line too") {
  const DynShape shape = Shape<f32, 2>{};
  const int line = __LINE__ + 1;
  const auto sum = xs::trace([](const auto& x) { return sample<3>() + x; }, shape);
  const auto soft = xs::trace([](const auto& x) { return xs::softmax<1>(x); }, shape);
  CHECK(sum.error().message().starts_with(place(line) + "add: lhs f32[3]"));
  CHECK(soft.error().message().starts_with(place(line + 1) + "softmax: axis 1"));
}

TEST_CASE("check_shape gives a value its static type") {
  xs::Builder builder;
  const xs::DynValue x = builder.parameter(DynShape(Shape<f32, 2, 3>{}));
  const xs::Value<Shape<f32, dyn, 3>> typed = builder.check_shape(x, Shape<f32, dyn, 3>{});
  CHECK(typed.ok());
  builder.check_shape(x, Shape<f32, 3, 2>{});
  CHECK(builder.status().error().message().ends_with("check_shape: expected f32[3,2], but the value is f32[2,3]"));
}

TEST_CASE("a value that is out of place is an error") {
  xs::Builder one("one");
  xs::Builder two("two");
  const auto x = one.parameter(Shape<f32>{});
  xs::add(two.parameter(Shape<f32>{}), x);
  CHECK(two.status().error().message().ends_with("an operand belongs to builder one, not to builder two"));
  CHECK((xs::DynValue() + 1).shape().error().message() == "the value belongs to no builder");

  const auto uses_x = [&](const auto& a, const auto& b) { return a + b * x; };
  xs::reduce<0>(one.parameter(Shape<f32, 2>{}), 0, uses_x);
  CHECK(holds(one.status().error().message(), "reduce: its function uses a traced value from outside"));

  xs::Builder three;
  xs::DynValue escaped;
  xs::call(
      [&]<class V>(const V& v) {
        if constexpr (std::is_base_of_v<xs::DynValue, V>) escaped = v;
        return v;
      },
      three.parameter(Shape<f32>{}));
  CHECK(three.build(escaped).error().message() == "a value is used after the end of the function that made it");
}

TEST_CASE("metadata goes on the ops that follow, as text") {
  xs::Builder builder;
  const auto x = builder.parameter(Shape<f32>{}, "odd name\"}");
  builder.set_metadata({.op_type = "Neg", .op_name = "a \"b\"}\n"});
  const auto negated = -x;
  builder.clear_metadata();
  xs::abs(negated);
  const std::string text = xs::to_hlo(builder.build().value()).value();
  CHECK(holds(text, R"(metadata={op_type="Neg" op_name="a \"b\"}\012"})"));
  CHECK(text.find("metadata") == text.rfind("metadata"));
  CHECK(xs::to_hlo(xs::parse_hlo(text).value()).value() == text);
}

TEST_CASE("infeeds, outfeeds and custom calls reach the user's callbacks in order") {
  xs::Builder builder;
  const auto first = builder.infeed(Shape<s32>{});
  const auto second = builder.infeed(Shape<s32>{});
  builder.outfeed(second - first);
  builder.outfeed(builder.custom_call("triple", Shape<s32>{}, {first}));
  int fed = 4;
  std::vector<int> received;
  xs::RunOptions options;
  options.infeed = [&](xs::Span<const xs::LiteralView> views) -> Result<void> {
    TensorView<s32>::from(views[0]) = fed;
    fed *= 10;
    return {};
  };
  options.outfeed = [&](xs::Span<const xs::LiteralView> views) -> Result<void> {
    received.push_back(TensorView<s32>::from(views[0])());
    return {};
  };
  options.custom_calls.push_back({"triple", [](const xs::CustomCall& call) -> Result<void> {
                                    TensorView<s32>::from(call.outputs[0]) = 3 * TensorView<s32>::from(call.inputs[0]);
                                    return {};
                                  }});
  Tensor<s32> out;
  xs::compile(builder.build(first)).value().run({}, xs::outputs(out), options).value();
  CHECK(received == std::vector<int>{36, 12});
}

TEST_CASE("a computation can be called from another") {
  const auto twice = xs::trace([](const auto& x) { return x * 2; }, Shape<f32, dyn>{}).value();
  const auto outer = xs::trace([&](const auto& x) { return x.builder().call(twice, {x}) + 1; }, Shape<f32, 3>{});
  Tensor<f32, 3> out;
  xs::compile(outer).value().run(xs::inputs(sample<3>()), xs::outputs(out)).value();
  CHECK(out == sample<3>() * 2 + 1);
  const auto wrong = xs::trace([&](const auto& x) { return x.builder().call(twice, {x}); }, Shape<s32, 3>{});
  CHECK(wrong.error().message().ends_with("call: argument 0 is s32[3], but the computation needs f32[?]"));
}

TEST_CASE("trace takes a tuple of weights, and gives several results") {
  const auto function = [](const auto& x, const auto& weights) {
    const auto& [w, b] = weights;
    return std::tuple(xs::dot(x, w) + b, xs::get<1>(weights));
  };
  const auto weights = std::tuple(sample<3, 2>(), sample<2>());
  const xs::Computation traced = xs::trace(function, Shape<f32, 3>{}, weights).value();
  CHECK(xs::to_string(traced.program_shape()) == "(p0: f32[3], p1: (f32[3,2], f32[2])) -> (f32[2], f32[2])");
  std::tuple<Tensor<f32, 2>, Tensor<f32, 2>> out;
  xs::compile(traced).value().run(xs::inputs(sample<3>(), weights), xs::outputs(out)).value();
  CHECK(xs::all_close(out, function(sample<3>(), weights)));
}
