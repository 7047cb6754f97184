#include <doctest/doctest.h>

#include <vector>

#include "exec/support.hpp"

namespace control_test {

using namespace support;
using Floats = std::vector<float>;

const std::string count_down = R"(
  positive { n = s32[] parameter(0)  zero = s32[] constant(0)  ROOT p = pred[] compare(n, zero), direction=GT }
  less { n = s32[] parameter(0)  one = s32[] constant(1)  ROOT m = s32[] subtract(n, one) }
  ENTRY main { n = s32[] parameter(0)  ROOT end = s32[] while(n), condition=positive, body=less })";

TEST_CASE("a loop can be bounded or cancelled, and the Executable then runs again") {
  const xs::Executable executable = compiled(count_down);
  const xs::Literal ten = xs::Literal::scalar(10);
  CHECK(error(executable.run({ten}, {.max_loop_iterations = 9})) ==
        "while: the loops are not done after max_loop_iterations = 9");
  int asked = 0;
  CHECK(error(executable.run({ten}, {.cancelled = [&] { return ++asked == 3; }})) == "while: the run was cancelled");
  CHECK(asked == 3);
  CHECK(executable.run({ten}, {.max_loop_iterations = 10})->get<int>() == 0);
}

TEST_CASE("a loop's variables all change at once") {
  CHECK(difference_from_walk(R"(
    test {
      s = (s32[], f32[3,3], f32[3,3], f32[3,3]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] constant(5)
      ROOT p = pred[] compare(i, n), direction=LT
    }
    rotate {
      s = (s32[], f32[3,3], f32[3,3], f32[3,3]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      a = f32[3,3] get-tuple-element(s), index=1
      b = f32[3,3] get-tuple-element(s), index=2
      c = f32[3,3] get-tuple-element(s), index=3
      one = s32[] constant(1)
      j = s32[] add(i, one)
      turned = f32[3,3] transpose(c), dimensions={1,0}
      total = f32[3,3] add(a, turned)
      ROOT next = (s32[], f32[3,3], f32[3,3], f32[3,3]) tuple(j, b, turned, total)
    }
    ENTRY main {
      s = (s32[], f32[3,3], f32[3,3], f32[3,3]) parameter(0)
      ROOT end = (s32[], f32[3,3], f32[3,3], f32[3,3]) while(s), condition=test, body=rotate
    })") == "");
}

const std::string custom_call = R"(
  ENTRY main {
    x = f32[2,2] parameter(0)
    turned = f32[2,2] transpose(x), dimensions={1,0}
    placed = f32[2,2] custom-call(turned), custom_call_target="Sharding"
    row = f32[2] custom-call(placed), custom_call_target="first_row", backend_config="please"
    ROOT negated = f32[2] negate(row)
  })";

TEST_CASE("a custom-call's handler gets dense arrays and its configuration") {
  const auto first_row = [](const xs::CustomCall& call) {
    CHECK(call.backend_config == "please");
    CHECK(call.inputs[0].strides == xs::Dims{2, 1});
    std::memcpy(call.outputs[0].data, call.inputs[0].data, 2 * sizeof(float));
  };
  const auto result =
      compiled(custom_call)
          .run({xs::Literal::from<float>({2, 2}, {1, 2, 3, 4})}, {.custom_calls = {{"first_row", first_row}}});
  CHECK(result.value() == xs::Literal::from<float>({2}, {-1, -3}));
}

TEST_CASE("a missing handler is named, and a handler's error is the run's") {
  const xs::Executable executable = compiled(custom_call);
  const auto arguments = arguments_for(executable.program_shape());
  CHECK(xs::Text(error(executable.run(arguments))).contains("first_row"));
  const auto fail = [](const xs::CustomCall&) -> xs::Result<void> { return xs::Error("no rows today"); };
  CHECK(error(executable.run(arguments, {.custom_calls = {{"first_row", fail}}})).ends_with("no rows today"));
}

TEST_CASE("a handler may run the Executable that called it") {
  const xs::Executable executable = compiled(custom_call);
  const xs::Literal x = xs::Literal::from<float>({2, 2}, {1, 2, 3, 4});
  const auto first_row = [](const xs::CustomCall& call) {
    std::memcpy(call.outputs[0].data, call.inputs[0].data, 2 * sizeof(float));
  };
  const auto after_another_run = [&](const xs::CustomCall& call) {
    executable.run({xs::Literal(x.shape())}, {.custom_calls = {{"first_row", first_row}}}).value();
    first_row(call);
  };
  CHECK(executable.run({x}, {.custom_calls = {{"first_row", after_another_run}}}).value() ==
        xs::Literal::from<float>({2}, {-1, -3}));
}

TEST_CASE("feeds run in order, and are neither merged nor dropped") {
  const xs::Executable executable = compiled(R"(
    relay {
      t = token[] parameter(0)
      fed = (f32[], token[]) infeed(t)
      x = f32[] get-tuple-element(fed), index=0
      y = f32[] negate(x)
      ROOT sent = token[] outfeed(y, t), outfeed_shape=f32[]
    }
    ENTRY main {
      t = token[] after-all()
      first = token[] call(t), to_apply=relay
      second = token[] call(t), to_apply=relay
      ROOT nothing = () tuple()
    })");
  Floats received;
  const auto infeed = [&](xs::Span<const xs::LiteralView> arrays) {
    xs::detail::write_element(arrays[0].data, static_cast<float>(received.size() + 1));
  };
  const auto outfeed = [&](xs::Span<const xs::LiteralView> arrays) {
    received.push_back(xs::Literal(arrays[0]).get<float>());
  };
  const xs::Vector<xs::Literal> none;
  executable.run(none, {.infeed = infeed, .outfeed = outfeed}).value();
  CHECK(received == Floats{-1, -2});
  CHECK(xs::Text(error(executable.run(none, {.outfeed = outfeed}))).contains("infeed"));
}

}  // namespace control_test
