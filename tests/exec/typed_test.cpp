// Executables that keep their types.
#include <doctest/doctest.h>

#include <tuple>
#include <type_traits>

#include "exec/allocations.hpp"
#include "xshape/xshape.hpp"

namespace typed_executables {

namespace xs = xshape;
using namespace xshape::types;

constexpr xs::Dim batch{"batch"};
constexpr auto layer = [](const auto& x, const auto& w, const auto& b) { return xs::tanh(xs::dot(x, w) + b); };
const auto w = Tensor<f32, 3, 2>::from({1, 2, 3, -4, 5, 6});
const auto b = Tensor<f32, 2>::from({0.5, -0.5});

TEST_CASE("a call gives a tensor with the sizes and the names of its arguments") {
  const auto fast = xs::compile(layer, Shape<f32, batch, 3>{}, w, b).value();
  const auto named = Tensor<f32, batch, 3>::filled(0.1F, 5);
  const auto known = Tensor<f32, 4, 3>::filled(-0.2F);
  static_assert(std::is_same_v<decltype(fast(named, w, b)), Tensor<f32, batch, 2>>);
  static_assert(std::is_same_v<decltype(fast(known, w, b)), Tensor<f32, 4, 2>>);
  CHECK(xs::all_close(fast(named, w, b), layer(named, w, b)));
  CHECK(xs::all_close(fast(known.slice<0>(1, 4, 2), w, b), layer(known.slice<0>(1, 4, 2), w, b)));
  CHECK(fast(Tensor<f32, dyn, 3>(0), w, b).empty());
  CHECK_THROWS_WITH(fast(Tensor<f32, dyn, dyn>(2, 4), w, b),
                    "run: input 0 is f32[2,4], but the computation needs f32[batch,3]");
}

TEST_CASE("tuples, scalars and names that must agree") {
  using Line = Tensor<f32, dyn>;
  const auto step = [](const auto& state, const auto& dt) {
    const auto& [place, speed] = state;
    return xs::tuple(place + dt * speed, xs::sum(speed));
  };
  const auto fast = xs::compile(step, Tuple<Shape<f32, batch>, Shape<f32, batch>>{}, 0.1F).value();
  const auto [place, total] = fast(std::tuple{Line::from({1, 2}), Line::from({4, 8})}, 0.5);
  CHECK((place == Line::from({3, 6}) && total() == 12));
  CHECK_THROWS_WITH(fast(std::tuple{Line(2), Line(3)}, 1), "run: batch is 2 in argument 0, but 3 in argument 1");
}

TEST_CASE("a call into a target allocates nothing once its size is planned") {
  const auto fast = xs::compile(layer, Shape<f32, batch, 3>{}, w, b).value();
  const auto x = Tensor<f32, batch, 3>::filled(0.1F, 300);
  Tensor<f32, batch, 2> y(300);
  xs::compute_into(y, fast, x, w, b);
  y.fill(0);
  CHECK(allocations::during([&] { xs::compute_into(y, fast, x, w, b); }) == 0);
  CHECK(xs::all_close(y, layer(x, w, b)));

  Tensor<f32, 7, 1, 2> stretched;
  xs::compute_into(stretched, fast, x.slice<0, 0, 1>(), w, b);
  CHECK(stretched(6, 0, 1) == doctest::Approx(y(0, 1)));
  Tensor<f32, dyn, 2> shorter(299);
  CHECK_THROWS(xs::compute_into(shorter, fast, x, w, b));
}

TEST_CASE("a bounded result has the size that its run gives") {
  const auto first = [](const auto& x, const auto& count) { return xs::set_dimension_size<0>(x, count) * 2; };
  const auto x = Tensor<f32, 4>::from({1, 2, 3, 4});
  CHECK(xs::compile(first, x, 0).value()(x, 3) == Tensor<f32, 3>::from({2, 4, 6}));
}

TEST_CASE("options come first") {
  CHECK(!xs::compile({.memory_budget = 1}, layer, Shape<f32, 900, 3>{}, w, b).ok());
  CHECK(xs::compile({.fixed = {{1, w}}}, layer, Shape<f32, 9, 3>{}, w, b).error().message().contains("capture"));
}

TEST_CASE("a parsed model is checked once against a signature") {
  const xs::Executable model =
      xs::compile(xs::parse_hlo("ENTRY e {\n x = f32[?,4] parameter(0)\n y = f32[?,4] add(x, x)\n"
                                " ROOT r = (f32[?,4]) tuple(y)\n}"))
          .value();
  const auto x = Tensor<f32, 2, 4>::filled(3);
  const Tensor<f32, 2, 4> doubled = model.as<"f32[b,4] -> f32[b,4]">().value()(x);
  CHECK(doubled == x * 2);
  CHECK(model.as<"f32[b,5] -> f32[b,4]">().error().message() == "as: argument 0 is f32[b,5], but must be f32[?,4]");
  CHECK(model.as<"f32[b,4] -> s32[b,4]">().error().message() ==
        "as: the signature has s32[b,4] for output 0, but that is f32[?,4]");
  CHECK(!model.as<"f32[b,4], f32[] -> f32[b,4]">().ok());
  CHECK(!xs::Executable().as<"f32[] -> f32[]">().ok());

  // What the `?` hides, a call finds.
  CHECK_THROWS_WITH(model.as<"f32[b,4] -> f32[2*b,4]">().value()(x), doctest::Contains("2*b is 2"));
  CHECK_THROWS_WITH(model.as<"f32[b,4] -> f32[3,4]">().value()(x), doctest::Contains("the signature has f32[3,4]"));
}

}  // namespace typed_executables
