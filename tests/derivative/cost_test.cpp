// What a derivative through loops and conditionals takes: memory, instructions and allocations.
#include <doctest/doctest.h>

#include <cmath>

#include "exec/allocations.hpp"
#include "xshape/xshape.hpp"

namespace cost {
namespace {

namespace xs = xshape;
using namespace xshape::types;
using V = xs::DynValue;

std::int64_t instructions_in(const xs::Computation& computation) {
  std::int64_t count = 0;
  for (const auto& function : computation.module().functions) count += function.instructions.size();
  return count;
}

/// Sets x to `body(i, x)` for each i of type T from `start` up to `limit`.
template <class T = s32>
V counted(T start, T limit, const V& x, const auto& body) {
  const auto goes_on = [&](const V& state) { return xs::ne(state.element(0), limit); };
  const auto step = [&](const V& state) -> V {
    return xs::tuple(state.element(0) + 1, body(state.element(0), state.element(1)));
  };
  return V(xs::while_loop(goes_on, step, V(xs::tuple(x.builder().constant(start), x)))).element(1);
}

xs::Result<xs::Computation> gradient_of(const auto& function, const xs::DynShape& shape) {
  xs::Builder builder;
  return xs::grad(builder.build(xs::sum(function(builder.parameter(shape)))));
}

double at(const xs::Computation& gradient, double x) {
  return xs::compile(gradient).value().run({xs::Literal(Tensor<f64>::filled(x))}).value().get<f64>();
}

/// k x for an x just below k, up to `depth`.
V chain(const V& x, int depth, int k = 1) {
  if (k > depth) return xs::sin(x);
  return xs::conditional(
      x < k, x, [=](const V& same) { return same * same * k; }, x,
      [=](const V& same) { return chain(xs::copy(same) * 1, depth, k + 1); });
}

V nested_loops(const V& x, int depth) {
  return depth == 0 ? V(xs::sin(x))
                    : counted(0, 2, x, [=](const V&, const V& y) { return nested_loops(y, depth - 1); });
}

}  // namespace

TEST_CASE("a loop keeps the rows that it reads of a table, and not the table") {
  const auto looked_up = [](const V& table) {
    return counted(0, 500, V(table[0]),
                   [&](const V& i, const V& h) { return xs::tanh(h * xs::take<0>(table, i & 255)); });
  };
  const xs::Executable gradient = xs::compile(gradient_of(looked_up, Shape<f32, 256, 256>{})).value();
  CHECK(gradient.workspace_bytes() < 4 * 500 * 256 * 4);
}

TEST_CASE("a loop that fills a buffer keeps no copies of it") {
  const auto filled = [](const V& x) {
    return counted(1, 1000, x, [](const V& i, const V& all) {
      return xs::update<0>(all, i, xs::sin(xs::take<0>(all, i - 1)) * xs::take<0>(all, i));
    });
  };
  CHECK(xs::compile(gradient_of(filled, Shape<f32, 1000, 8>{})).value().workspace_bytes() < 10 * 32'000);
}

TEST_CASE("each level of nested conditionals adds as much as the last") {
  const auto gradient = [](int depth) {
    return gradient_of([=](const V& x) { return chain(x, depth); }, Shape<f64>{}).value();
  };
  CHECK(instructions_in(gradient(24)) < 5 * instructions_in(gradient(12)));
  CHECK(at(gradient(24), 20.5) == 2 * 20.5 * 21);
  CHECK(at(gradient(24), 30) == doctest::Approx(std::cos(30)));
}

TEST_CASE("and so does each level of loops") {
  const auto gradient = [](int depth) {
    return gradient_of([=](const V& x) { return nested_loops(x, depth); }, Shape<f64>{}).value();
  };
  CHECK(instructions_in(gradient(10)) < 5 * instructions_in(gradient(5)));
  double x = 1, slope = 1;
  for (int i = 0; i < 1024; ++i, x = std::sin(x)) slope *= std::cos(x);
  CHECK(at(gradient(10), 1) == doctest::Approx(slope));
}

TEST_CASE("the gradient of a running maximum takes no room for its windows") {
  const auto running = [](const V& x) {
    return xs::reduce_window<>(x, -INFINITY, xs::maximum, xs::Window{{50'000}, {1}, {49'999}, {0}});
  };
  const xs::Executable gradient = xs::compile(gradient_of(running, Shape<f32, 50'000>{})).value();
  CHECK(gradient.workspace_bytes() < 10 * 200'000);
  const auto falling = -xs::arange<f32, 50'000>();
  CHECK(Tensor<f32, dyn>::from(gradient.run({xs::Literal(falling)}).value())(0) == 50'000);
}

TEST_CASE("a counter that wraps is not miscounted") {
  const auto scaled = [](s8 limit) {
    return gradient_of(
        [=](const V& x) { return counted<s8>(120, limit, x, [](const V&, const V& y) { return 2 * y; }); },
        Shape<f64>{});
  };
  CHECK(at(scaled(127).value(), 1) == 128);
  CHECK(doctest::String(scaled(-126).error().what()) == doctest::Contains("number of iterations"));
}

TEST_CASE("a gradient of tensors is kept for the next call, whatever the function has captured") {
  Tensor<f64, dyn> data(3);
  double scale = 0;
  int power = 1;
  const auto loss = [&](const auto& w) {
    auto product = w * data;
    for (int i = 1; i < power; ++i) product = product * w;
    return scale * xs::sum(product);
  };
  const auto allocations_at = [&](double element, double its_scale) {
    data(0) = element;
    scale = its_scale;
    const double expected = element * scale * power * std::pow(3, power - 1);
    return allocations::during([&] { CHECK(xs::grad(loss)(Tensor<f64>::filled(3))() == expected); });
  };
  const auto first = allocations_at(1, 2);
  CHECK(allocations_at(5, 2) < first / 4);
  allocations_at(5, 7);
  CHECK(allocations_at(6, 8) < first / 4);
  power = 2;
  allocations_at(6, 8);
  data = Tensor<f64, dyn>(40);
  allocations_at(2, 3);
}

}  // namespace cost
