#include <doctest/doctest.h>

#include <vector>

#include "exec/support.hpp"

namespace dynamic_test {

using namespace support;
using Floats = std::vector<float>;

xs::DynShape shape(const char* text) { return xs::parse_shape(text).value(); }

const std::string any_batch = R"(
  ENTRY main {
    x = f32[?,3] parameter(0)
    w = f32[3,2] parameter(1)
    y = f32[?,2] parameter(2)
    product = f32[?,2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT total = f32[?,2] add(product, y)
  })";

xs::Vector<xs::Literal> batch_of(std::int64_t rows, std::int64_t other_rows) {
  constexpr auto f32 = xs::ElementType::f32;
  xs::ProgramShape program;
  program.parameters = {{f32, xs::Dims{rows, 3}}, {f32, xs::Dims{3, 2}}, {f32, xs::Dims{other_rows, 2}}};
  return arguments_for(program);
}

TEST_CASE("one Executable serves any batch size, however many it has seen") {
  const xs::Computation computation = parsed(any_batch);
  const xs::Executable executable = xs::compile(computation).value();
  for (std::int64_t turn = 0; turn < 60; ++turn) {
    const std::int64_t rows = turn * 7 % 23;
    const auto arguments = batch_of(rows, rows);
    const xs::Literal want = xs::evaluate(computation, arguments).value();
    CHECK(executable.run(arguments).value() == want);
    const xs::Literal result(want.shape());
    executable.run(views_of(arguments), result.leaves()).value();
    CHECK(result == want);
  }
}

TEST_CASE("sizes are checked again by the rules") {
  const xs::Executable executable = compiled(any_batch);
  CHECK(xs::Text(error(executable.run(batch_of(4, 5)))).contains("add"));
  const xs::Literal too_short(shape("f32[3,2]"));
  CHECK(error(executable.run(views_of(batch_of(4, 4)), too_short.leaves())) ==
        "run: output 0 is f32[3,2], but the computation needs f32[4,2]");
}

TEST_CASE("an Executable says how large its outputs will be, and can be specialized") {
  const xs::Executable executable = compiled(any_batch);
  const xs::DynShape shapes[] = {shape("f32[5,3]"), shape("f32[3,2]"), shape("f32[5,2]")};
  CHECK(xs::to_string(executable.result_shape(shapes).value()) == "f32[5,2]");
  CHECK(error(executable.result_shape(executable.program_shape().parameters)).ends_with("with known sizes"));

  const xs::Executable five = executable.specialize(shapes).value();
  CHECK(five.workspace_bytes() > 0);
  CHECK(five.run(batch_of(5, 5)).value() == executable.run(batch_of(5, 5)).value());
  CHECK(!five.run(batch_of(6, 6)).ok());
}

TEST_CASE("a fixed parameter gives its sizes") {
  const auto arguments = batch_of(4, 4);
  const xs::Literal want = compiled(any_batch).run(arguments).value();
  const xs::Executable some = compiled(any_batch, {.fixed = {{0, arguments[0].view()}}});
  CHECK(some.run({arguments[1], arguments[2]}).value() == want);
  const xs::Executable all = compiled(any_batch, {.fixed = {{0, arguments[0].view()}, {2, arguments[2].view()}}});
  CHECK(xs::to_string(all.program_shape().result) == "f32[4,2]");
  CHECK(all.run({arguments[1]}).value() == want);
}

const std::string bounded = reducers + R"(
  ENTRY main {
    x = f32[4] parameter(0)
    n = s32[] parameter(1)
    head = f32[<=4] set-dimension-size(x, n), dimensions={0}
    twice = f32[<=4] add(head, head)
    zero = f32[] constant(0)
    total = f32[] reduce(twice, zero), dimensions={0}, to_apply=sum
    ROOT both = (f32[<=4], f32[]) tuple(twice, total)
  })";

TEST_CASE("a bounded size is honoured, on literals and on views") {
  const xs::Executable executable = compiled(bounded);
  const xs::Vector<xs::Literal> arguments{xs::Literal::from<float>({4}, {1, 2, 3, 4}), xs::Literal::scalar(2)};
  CHECK(executable.run(arguments).value() ==
        xs::Literal::tuple({xs::Literal::from<float>({2}, {2, 4}), xs::Literal::scalar(6.0F)}));

  Floats results(5);
  executable.run(views_of(arguments), {view_of(results, {2}), view_of(results, {}, 4)}).value();
  CHECK(results == Floats{2, 4, 0, 0, 6});
  CHECK(error(executable.run(views_of(arguments), {view_of(results, {4}), view_of(results, {}, 4)}))
            .starts_with("run: output 0 is f32[4], but the result is f32[2]"));
  CHECK(error(executable.run(views_of(arguments), {view_of(results, {2}), view_of(results, {}, 1)})) ==
        "run: outputs 0 and 1 overlap");
}

TEST_CASE("a bounded size runs on the kernels, whatever it is") {
  const xs::Computation computation =
      parsed(reducers + R"(ENTRY main { x = f32[40,30] parameter(0)  w = f32[30,20] parameter(1)
      n = s32[] parameter(2)  head = f32[<=40,30] set-dimension-size(x, n), dimensions={0}
      y = dot(head, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}  z = tanh(y)  zero = f32[] constant(0)
      total = reduce(z, zero), dimensions={0}, to_apply=sum  rows = get-dimension-size(z), dimensions={0}
      ROOT all = tuple(z, total, rows) })");
  const xs::Executable executable = xs::compile(computation).value();
  auto arguments = arguments_for(computation.program_shape());
  for (int turn = 0; turn < 90; ++turn) {
    arguments[2] = xs::Literal::scalar(turn * 7 % 41);
    CHECK(difference(executable.run(arguments).value(), xs::evaluate(computation, arguments).value(), 1e-5) == "");
  }
}

TEST_CASE("what plans share of their weights serves every size, also once the first plans are dropped") {
  const xs::Computation computation = parsed(R"(ENTRY main { x = f32[?,512] parameter(0)  w = f32[512,512] parameter(1)
      twice = add(w, w)  ROOT y = f32[?,512] dot(x, twice), lhs_contracting_dims={1}, rhs_contracting_dims={0} })");
  const auto arguments_of = [](std::int64_t rows) {
    return arguments_for({.parameters = {{xs::ElementType::f32, xs::Dims{rows, 512}}, shape("f32[512,512]")}});
  };
  const xs::Literal w = arguments_of(1)[1];
  const xs::Executable executable = xs::compile(computation, {.fixed = {{1, w.view()}}}).value();
  for (std::int64_t rows = 9; rows < 30; ++rows) {
    const xs::Literal x = arguments_of(rows)[0];
    CHECK(difference(executable.run({x}).value(), xs::evaluate(computation, {x, w}).value(), 1e-4) == "");
  }
}

TEST_CASE("a bounded parameter takes any size up to its bound") {
  const xs::Executable executable = compiled("ENTRY main { x = f32[<=2] parameter(0)  ROOT y = f32[<=2] negate(x) }");
  CHECK(executable.run({xs::Literal::from<float>({1}, {3})}).value() == xs::Literal::from<float>({1}, {-3}));
  CHECK(error(executable.run({xs::Literal(shape("f32[3]"))})) ==
        "run: argument 0 is f32[3], but the computation needs f32[<=2]");
}

}  // namespace dynamic_test
