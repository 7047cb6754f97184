// The ways into a run, and what must hold on each of them.
#include <doctest/doctest.h>

#include <utility>

#include "exec/support.hpp"
#include "samples.hpp"
#include "xshape/xshape.hpp"

namespace edges_test {

using namespace support;

const xs::Span<const xs::Literal> no_arguments;

TEST_CASE("a fixed parameter with a bounded size gives what an argument does") {
  const auto w = Tensor<f32, dyn>::from({1, 2, 3});
  for (const std::string root :
       {"negate(w)", "concatenate(w, w), dimensions={0}", "get-dimension-size(w), dimensions={0}"}) {
    const xs::Computation computation = parsed("ENTRY e { w = f32[<=8] parameter(0)\n ROOT r = " + root + " }");
    CHECK(xs::compile(computation, {.fixed = {{0, w}}})->run(no_arguments).value() ==
          xs::evaluate(computation, {xs::Literal(w)}).value());
    CHECK_FALSE(xs::compile(computation, {.fixed = {{0, Tensor<f32, 9>()}}}).ok());
  }
}

TEST_CASE("a fixed parameter's ? is checked by every op") {
  const auto product = xs::trace(xs::dot, Shape<f32, 1, 4>{}, Shape<f32, dyn, 2>{});
  const auto x = sample<1, 4>();
  const auto wrong = Tensor<f32, dyn, 2>(6);
  Tensor<f32, 1, 2> y;
  CHECK(error(xs::compile(product, {.fixed = {{1, wrong}}})) ==
        error(xs::compile(product)->run(xs::inputs(x, wrong), xs::outputs(y))));
  xs::compile(product, {.fixed = {{1, sample<4, 2>()}}})->run(xs::inputs(x), xs::outputs(y)).value();
  CHECK(y == xs::dot(x, sample<4, 2>()));
}

TEST_CASE("options keep a temporary that is fixed, and refer to anything else") {
  auto w = Tensor<f32, dyn>::from({1, 2});
  const xs::CompileOptions options{.fixed = {{0, w + w}, {.number = 1, .value = w}}};
  CHECK(options.fixed[1].value.data == xs::LiteralView(w).data);
  const auto reusing = w * 50;
  const auto sum = xs::compile(xs::trace(xs::add, w, reusing), options)->run(no_arguments);
  CHECK(Tensor<f32, 2>::from(sum) == w * 3);
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST_CASE("a Computation, a Builder or an Executable that was moved from is empty") {
  xs::Builder builder("b");
  const auto x = builder.parameter(Shape<f32>{});
  const xs::Builder other = std::move(builder);
  CHECK(error(builder.build()) == "the Builder was moved from");
  CHECK_FALSE(builder.parameter(Shape<f32>{}).ok());
  xs::Computation computation = other.build(-x).value();
  xs::Executable executable = xs::compile(computation).value();
  const xs::Computation taken = std::move(computation);
  CHECK(computation.empty());
  CHECK(error(xs::to_hlo(computation)) == "to_hlo: the computation is empty");
  CHECK(error(xs::evaluate(computation, {})) == "evaluate: the computation is empty");
  const xs::Executable kept = std::move(executable);
  CHECK(error(executable.run({xs::Literal::scalar(1.F)})) == "the Executable is empty: get one from compile");
  CHECK(kept.run({xs::Literal::scalar(1.F)})->get<f32>() == -1);
}
// NOLINTEND(bugprone-use-after-move)

TEST_CASE("an empty bounded axis has no extreme") {
  const auto on_rows = [](const auto& function, std::int64_t rows) {
    return xs::compile(xs::trace(function, Shape<f32, bounded(6), 2>{}))->run({xs::Literal(Tensor<f32, dyn, 2>(rows))});
  };
  const auto largest = [](const auto& x) { return xs::max<0>(x); };
  CHECK(error(on_rows(largest, 0)) == "max: axis 0 of f32[0,2] has no elements to choose from");
  CHECK(error(on_rows([](const auto& x) { return xs::argmin(x); }, 0)).starts_with("argmin: axis 0 of f32[0,2]"));
  CHECK(on_rows(largest, 1)->size() == 2);
  CHECK(on_rows([](const auto& x) { return xs::max<1>(x); }, 0)->size() == 0);
  CHECK(on_rows([](const auto& x) { return xs::softmax<0>(x); }, 0)->size() == 0);
}

TEST_CASE("a position must fit in s32") {
  const auto shape = [](const char* text) { return xs::parse_shape(text).value(); };
  CHECK(error(xs::argmax(shape("u8[2,1073741825]"))) ==
        "argmax: the positions in u8[2,1073741825] do not fit in s32; search it in parts");
  CHECK(xs::argmax(shape("u8[2,1073741824]")).ok());
  CHECK(xs::argmax<0>(shape("u8[2,3000000000]")).ok());
}

TEST_CASE("any byte but 0 becomes a true pred") {
  for (const std::string op : {"bitcast-convert", "bitcast"}) {
    const xs::Computation computation = parsed("ENTRY e { x = s8[3] parameter(0)\n p = pred[3] " + op +
                                               "(x)\n n = not(p)\n c = s32[3] convert(p)\n r = tuple(p, n, c) }");
    const xs::Vector<xs::Literal> bytes{xs::Literal::from<s8>({3}, {0, 2, -128})};
    const xs::Literal want = xs::Literal::tuple({xs::Literal::from<pred>({3}, {false, true, true}),
                                                 xs::Literal::from<pred>({3}, {true, false, false}),
                                                 xs::Literal::from<s32>({3}, {0, 1, 1})});
    CHECK(xs::evaluate(computation, bytes).value() == want);
    CHECK(xs::compile(computation)->run(bytes).value() == want);
  }
}

}  // namespace edges_test
