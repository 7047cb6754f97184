#include <doctest/doctest.h>

#include <cmath>

#include "exec/allocations.hpp"
#include "xshape/xshape.hpp"

namespace uses {
namespace {

namespace xs = xshape;
using namespace xshape::types;
using Pair = Tensor<f64, 2>;
using Square = Tensor<f64, 2, 2>;

constexpr auto energy = [](const auto& w, const auto& x) { return xs::sum(xs::dot(x, w) * xs::dot(x, w)); };
constexpr auto cube = [](const auto& x) { return x * x * x; };
constexpr xs::Dim batch{"batch"};

static_assert(xs::grad(energy)(Shape<f64, 3>{}, Shape<f64, dyn, 3>{}) == Shape<f64, 3>{});
static_assert(xs::value_and_grad<1, 0>(energy)(Shape<f32, 3>{}, Shape<f32, batch, 3>{}) ==
              Tuple<Shape<f32>, Tuple<Shape<f32, batch, 3>, Shape<f32, 3>>>{});
static_assert(xs::jacobian(cube)(Shape<f32, batch, 2>{}) == Shape<f32, batch, 2, batch, 2>{});
static_assert(xs::jacobian(cube)(Tensor<f64>::filled(2))() == 12);

template <class T>
doctest::String error(const xs::Result<T>& result) {
  return result ? "accepted" : result.error().message().c_str();
}

/// By reverse mode on a graph.
Pair slope(const auto& function, double a, double b) {
  return xs::grad([&](const auto& x) { return xs::sum(function(x)); })(Pair::from({a, b}));
}

/// The tensors' own forward mode gives what a graph's does.
void check_small(const auto& function, const auto&... x) {
  const auto direct = xs::jacobian(function)(x...);
  const xs::Literal arguments[] = {xs::Literal(x)...};
  const auto recorded =
      decltype(direct)::from(xs::evaluate(xs::trace(xs::jacobian(function), x...).value(), arguments).value());
  CHECK(xs::max(xs::abs(direct - recorded))() < 1e-12);
  CHECK(xs::max(xs::abs(direct))() > 0);
}

}  // namespace

TEST_CASE("a gradient is the same on tensors and compiled, for any size") {
  const auto w = Pair::from({1, -1});
  const auto x = Tensor<f64, dyn, 2>::from({1, 2, 4, 1});
  CHECK(xs::grad(energy)(w, x) == Pair::from({22, 2}));
  const xs::Executable step = xs::compile(xs::trace(xs::value_and_grad(energy), w, Shape<f64, batch, 2>{})).value();
  Tensor<f64> value;
  Pair gradient;
  step.run(xs::inputs(w, x), xs::outputs(value, gradient)).value();
  CHECK((value() == 10 && gradient == Pair::from({22, 2})));
  step.run(xs::inputs(w, x.slice<0, 0, 1>()), xs::outputs(value, gradient)).value();
  CHECK((value() == 1 && gradient == Pair::from({-2, -4})));
}

TEST_CASE("run-time shapes are checked by the same rule") {
  const DynShape two = Shape<f32, 2>{};
  CHECK(xs::jacobian(cube)(two).value() == Shape<f32, 2, 2>{});
  CHECK(error(xs::grad(cube)(two)) == doctest::Contains("gives f32[2], but needs to give one floating scalar"));
  CHECK(error(xs::grad(cube)(DynShape(Shape<s32>{}))) == doctest::Contains("only floats"));
}

TEST_CASE("a tuple gets a tuple") {
  const auto loss = [](const auto& p, const auto& x) {
    const auto [w, b] = p;
    return xs::sum(w * x + b * b);
  };
  const auto p = std::tuple(Pair::from({1, 2}), Tensor<f64>::filled(3));
  const auto [by_p, by_x] = xs::grad<0, 1>(loss)(p, Pair::from({5, 7}));
  CHECK((get<0>(by_p) == Pair::from({5, 7}) && get<1>(by_p)() == 12 && by_x == Pair::from({1, 2})));
  const auto [by_w, by_b] = xs::jacobian(loss)(p, Pair::from({5, 7}));
  CHECK((by_w == Pair::from({5, 7}) && by_b() == 12));
  const auto [y, dy] = xs::jvp(loss, xs::tuple(p, by_x), xs::tuple(p, by_w));
  CHECK((y() == 23 && dy() == 60));
}

TEST_CASE("derivatives nest, and an inner one is not confused by what it captures") {
  CHECK(xs::grad(xs::grad(xs::grad(cube)))(2.0)() == 6);
  const auto both = [](const auto& x) { return x[0] * x[0] * x[1]; };
  CHECK(xs::jacobian(xs::grad(both))(Pair::from({3, 5})) == Square::from({10, 6, 6, 0}));
  const auto outer = [](const auto& x) { return x * xs::jacobian([&](const auto& y) { return x * y + y; })(1.0); };
  CHECK(xs::jacobian(outer)(3.0)() == 7);
  CHECK(xs::grad(outer)(3.0)() == 7);
}

TEST_CASE("text that xshape wrote has the same gradient, however often it is written") {
  const auto function = [](const auto& x) {
    const auto [fixed, count] = xs::stop_gradient(xs::tuple(x, 1));
    return xs::sum(x * fixed + xs::relu(x - 1));
  };
  xs::Computation hlo = xs::trace(function, Shape<f64, 2>{}).value(), stablehlo = hlo;
  for (int round = 0; round < 2; ++round) {
    hlo = xs::parse_hlo(xs::to_hlo(hlo).value()).value();
    stablehlo = xs::parse_stablehlo(xs::to_stablehlo(stablehlo).value()).value();
    for (const xs::Computation& read : {hlo, stablehlo})
      CHECK(Pair::from(xs::evaluate(xs::grad(read).value(), {xs::Literal::from<f64>({2}, {1, 3})})) ==
            Pair::from({1, 4}));
    std::swap(hlo, stablehlo);
  }
}

TEST_CASE("stop_gradient cuts a path, in HLO text too") {
  const auto half = [](const auto& x) { return xs::sum(x * xs::stop_gradient(x)); };
  const auto x = Pair::from({2, 3});
  CHECK(xs::jacobian(half)(x) == x);
  const auto parsed = xs::parse_hlo(xs::to_hlo(xs::trace(half, x).value()).value());
  CHECK(xs::evaluate(xs::grad(parsed).value(), {xs::Literal(x)}).value() == xs::Literal(x));
}

TEST_CASE("at a tie or a kink the slope is the mean of both sides, but for relu") {
  CHECK(slope([](const auto& x) { return xs::max(x); }, 4, 4) == Pair::from({0.5, 0.5}));
  CHECK(slope([](const auto& x) { return xs::maximum(x, 0); }, 0, -1) == Pair::from({0.5, 0}));
  CHECK(slope(xs::relu, 0, 2) == Pair::from({0, 1}));
  CHECK(slope(xs::abs, 0, -2) == Pair::from({0, -1}));
  CHECK(slope([](const auto& x) { return xs::clip(x, 0, 1); }, 0, 1) == Pair::from({0.5, 0.5}));
  CHECK(slope([](const auto& x) { return xs::norm(x) + xs::stddev(x); }, 0, 0) == Pair::from({0, 0}));
  CHECK(slope([](const auto& x) { return xs::pow(x[0], x[1]); }, 0, 2) == Pair::from({0, 0}));
}

TEST_CASE("the stable cases") {
  CHECK(slope([](const auto& x) { return xs::logsumexp(x); }, 1e300, 1e300) == Pair::from({0.5, 0.5}));
  CHECK(slope([](const auto& x) { return xs::softmax(x)[0]; }, 1e4, 1e4) == Pair::from({0.25, -0.25}));
  CHECK(slope([](const auto& x) { return xs::prod(x); }, 0, 3) == Pair::from({3, 0}));
  CHECK(slope([](const auto& x) { return xs::select(x > 0, xs::log(x), x); }, 2, -1) == Pair::from({0.5, 1}));
  CHECK(slope([](const auto& x) { return xs::select(x > 0, xs::sqrt(xs::select(x > 0, x, 1)), 0); }, 4, 0) ==
        Pair::from({0.25, 0}));
}

TEST_CASE("a loop of unknown length goes forwards only") {
  const auto grown = [](const auto& x) { return xs::while_loop([](const auto& y) { return y < 100; }, cube, x); };
  CHECK(xs::jacobian(grown)(2.0)() == 9 * 256);
  CHECK(error(xs::trace(xs::grad(grown), Shape<f64>{})) == doctest::Contains("use scan"));
  CHECK(xs::grad([&](const auto& x) { return x * xs::stop_gradient(grown(x)); })(2.0)() == 512);
}

TEST_CASE("a scan keeps the states that it needs, and not its outputs for every step") {
  const auto loss = [](const auto& xs_) {
    const auto step = [](const auto& carry, const auto& x) { return xs::tuple(xs::tanh(carry + x), carry); };
    return xs::sum(get<1>(xs::scan(step, xs_[0], xs_)));
  };
  CHECK(xs::compile(xs::trace(xs::grad(loss), Shape<f32, 1000, 16>{})).value().workspace_bytes() < 10 * 64'000);
}

TEST_CASE("an op with no derivative is refused by name, unless nothing needs it") {
  const auto with = [](const char* root) {
    return xs::parse_hlo(
        std::string("ENTRY m {\nx = f32[] parameter(0)\ny = f32[] custom-call(x), custom_call_target=\"mine\"\n") +
            root + "\n}",
        "m.hlo");
  };
  CHECK(error(xs::grad(with("z = add(x, y)"))) == doctest::Contains("m.hlo:3:1: custom-call mine has no derivative"));
  CHECK(error(xs::jvp(with("z = add(x, y)"))) == doctest::Contains("custom-call mine has no derivative"));
  CHECK(xs::grad(with("z = add(x, x)")).ok());
  CHECK(error(xs::trace(xs::grad([](const auto& x) { return xs::sum(x); }), Shape<f32, bounded(4)>{})) ==
        doctest::Contains("bounded"));
}

TEST_CASE("a Jacobian too long to write out is a loop, in either direction") {
  const auto x = xs::linspace<f64, 40>(1, 40);
  CHECK(xs::jacobian(cube)(x) == xs::diag(3 * x * x));
  const auto sums = [](const auto& all) { return xs::sum<1>(xs::reshape<10, 4>(all * all)); };
  CHECK(xs::sum<0>(xs::jacobian(sums)(x)) == 2 * x);
}

TEST_CASE("a small Jacobian allocates nothing, and agrees with a graph's") {
  const auto a = Square::from({3, 1, -1, 2});
  const auto model = [&](const auto& x, const auto& u) {
    auto y = u;
    for (int i = 0; i < 2; ++i) y = xs::tanh(xs::matmul(a, y) * x[0] + x.template block<1, 3>());
    const auto solved = xs::solve(a + xs::outer(y, u), xs::softmax(y));
    return xs::concatenate<0>(solved, xs::stack(xs::atan2(x[1], x[2]), xs::norm(xs::relu(x)) / 2));
  };
  const auto x = Tensor<f64, 3>::from({0.3, -0.2, 0.9});
  const auto u = Pair::from({0.1, 0.4});
  check_small(model, x, u);
  CHECK(allocations::during([&] { static_cast<void>(xs::jacobian(model)(x, u)); }) == 0);
  CHECK(allocations::during([&] {
          static_cast<void>(std::tuple(xs::lu(a), xs::qr(a), xs::eigh(a), xs::svd(a), xs::pinv(a), xs::lstsq(a, u)));
        }) == 0);
}

TEST_CASE("a small Jacobian takes a graph for an op that needs one") {
  const auto model = [](const auto& x) {
    auto y = x;
    y = xs::sort<0>(y * y, xs::gt);
    return y * xs::prod(x);
  };
  check_small(model, Pair::from({0.3, -0.8}));
}

}  // namespace uses
