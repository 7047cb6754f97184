// An op of one's own works in all four uses, and has the derivative that it was given.
#include <cmath>
#include <memory>

#include "samples.hpp"
#include "xshape/xshape.hpp"

namespace define_test {

constexpr auto twice = xs::define_op<"twice", "T[...,n] -> T[...,2*n]">([](auto out, auto x) {
                         const std::int64_t n = x.dim(x.rank() - 1);
                         for (std::int64_t i = 0; i < out.size(); ++i)
                           out.data()[i] = x.data()[i / (2 * n) * n + i % n];
                       }).with_jvp([](const auto&, const auto& dx) { return xs::concatenate<-1>(dx, dx); });

static_assert(twice(Shape<s8, "b", 3, "n">{}) == Shape<s8, "b", 3, "2*n">{} && !twice.accepts<Shape<f32>>);

TEST_CASE("shapes, data and traces") {
  const auto x = Tensor<f32, 2, 2>::from({1, 2, 3, 4});
  const auto expected = Tensor<f32, 2, 4>::from({1, 2, 1, 2, 3, 4, 3, 4});
  CHECK(twice(x.shape()) == expected.shape());
  CHECK(twice(DynShape(xs::ElementType::f32)).error().message() == "twice: argument 0 is f32[], but must be T[...,n]");
  CHECK(twice(x) == expected);
  CHECK(twice(xs::TensorView<const f32, 2, 2>::column_major(x.data())) == twice(xs::transpose<1, 0>(x)));
  CHECK(twice(Tensor<s32, "n">::from({7})) == Tensor<s32, "2*n">::from({7, 7}));
  const xs::Literal untyped{xs::LiteralView(x)};
  CHECK(twice(untyped).value() == xs::Literal(xs::LiteralView(expected)));

  const auto around = [](const auto& a) { return twice(xs::transpose<1, 0>(xs::transpose<1, 0>(a) + 1)) - 1; };
  CHECK(xs::compile(around, Shape<f32, dyn, "n">{}).value()(x) == expected);
  CHECK(xs::evaluate(xs::trace(twice, x.shape()).value(), {untyped}).value() == twice(untyped).value());
  const auto large = Tensor<f32, dyn, 2>::from(x);
  CHECK(xs::fuse(around)(large) == expected);
  CHECK(!xs::trace(twice, Shape<f32, bounded(4)>{}).ok());
}

TEST_CASE("derivatives in both modes, and of the second order") {
  constexpr auto scaled_sine =
      xs::define_op<"scaled_sine", "f64[n], f64[] -> (f64[n], s32[])">([](auto out, auto count, auto x, auto scale) {
        for (std::int64_t i = 0; i < x.size(); ++i) out(i) = scale() * std::sin(x(i));
        count() = static_cast<s32>(x.size());
      }).with_jvp([](const auto& x, const auto& scale, const auto& dx, const auto& change) {
        return xs::tuple(scale * xs::cos(x) * dx + change * xs::sin(x), 0);
      });
  const auto own = [=](const auto& x) { return xs::sum(twice(get<0>(scaled_sine(x, 3))) * twice(x)); };
  const auto plain = [](const auto& x) { return xs::sum(6 * xs::sin(x) * x); };
  const auto x = Tensor<f64, 3>::from({0.5, -1, 2});
  CHECK(get<1>(scaled_sine(x, 3))() == 3);
  CHECK(xs::all_close(xs::grad(own)(x), xs::grad(plain)(x), 1e-12, 1e-12));
  CHECK(xs::all_close(xs::jacobian(xs::grad(own))(x), xs::jacobian(xs::grad(plain))(x), 1e-12, 1e-12));
  CHECK(xs::jacobian(twice)(Tensor<f32, 1>()) == Tensor<f32, 2, 1>::filled(1));
}

TEST_CASE("a trace keeps what the kernel captured, and an op with no derivative says so") {
  const auto traced = [] {
    const auto shift = xs::define_op<"shift", "f32[n] -> f32[n]">(
        [by = std::make_shared<f32>(2)](xs::TensorView<f32, dyn> out, xs::TensorView<const f32, dyn> x) {
          out = x + *by;
        });
    return xs::trace([&](const auto& x) { return xs::sum(shift(x)); }, Shape<f32, 3>{});
  }();
  const auto run = xs::compile(traced).value().as<"f32[3] -> f32[]">().value();
  CHECK(run(Tensor<f32, 3>())() == 6);
  CHECK(xs::grad(traced).error().message().contains("shift has no derivative"));
}

}  // namespace define_test
