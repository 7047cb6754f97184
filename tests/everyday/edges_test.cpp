// The everyday functions at the ends of their ranges, on tensors and compiled.
#include <cmath>
#include <complex>
#include <limits>

#include "agrees.hpp"

namespace edges_test {

using Floats = Tensor<f32, dyn>;
using Indices = Tensor<s32, dyn>;

/// As the plan computes it, which the reference walk must agree with to rounding.
template <class Function, class... Tensors>
auto compiled(const Function& function, const Tensors&... tensors) {
  const xs::Computation traced = xs::trace(function, tensors...).value();
  const xs::Literal arguments[] = {xs::Literal(xs::LiteralView(tensors))...};
  const xs::Literal planned = xs::compile(traced).value().run(arguments).value();
  const xs::Literal walked = xs::evaluate(traced, arguments).value();
  CHECK((planned == walked || xs::all_close(planned, walked, 1e-3, 1e-5)));
  return xs::detail::cast<decltype(function(typename Tensors::shape_type{}...))>(planned);
}

constexpr auto taken = [](const auto& x, const auto& at) { return xs::take<0>(x, at); };
constexpr auto taken_along = [](const auto& x, const auto& at) { return xs::take_along_axis<1>(x, at); };
constexpr auto updated = [](const auto& x, const auto& at) { return xs::update<0>(x, at, 9); };

TEST_CASE("on data, an index out of range is an error that gives the index and the size") {
  const auto x = Floats::from({1, 2, 3});
  CHECK(taken(x, Indices::from({-3, 2})) == Floats::from({1, 3}));
  CHECK(message_of([&] { return taken(x, Indices::from({0, 3, 7})); }) ==
        "take: index 3 is outside axis 0 of f32[3], whose size is 3");
  CHECK(message_of([&] { return taken(sample<3>(), -4); }) ==
        "take: index -4 is outside axis 0 of f32[3], whose size is 3");
  CHECK(message_of([&] { return xs::take(sample<2, 2>(), UINT64_MAX); }) ==
        "take: index 18446744073709551615 is outside axis 0 of f32[4], whose size is 4");
  CHECK(message_of([&] { return taken_along(sample<1, 2>(), Tensor<u8, 1, 1>::filled(200)); }) ==
        "take_along_axis: index 200 is outside axis 1 of f32[1,2], whose size is 2");
  CHECK(message_of([&] { return updated(x, 1000); }) ==
        "update: index 1000 is outside axis 0 of f32[3], whose size is 3");
  CHECK(taken(xs::Literal(x.view()), xs::Literal::scalar(5)).error().message() ==
        "take: index 5 is outside axis 0 of f32[3], whose size is 3");
  CHECK(message_of([&] { return xs::jacobian(taken)(sample<3>(), Tensor<s32, 1>::filled(3)); }) ==
        "take: index 3 is outside axis 0 of f32[3], whose size is 3");
}

TEST_CASE("in a graph, a take out of range fills and an update is dropped") {
  const auto at = Indices::from({-1, 2, -3, 0});
  const auto rows = compiled(taken, Tensor<f32, 2, 2>::from({1, 2, 3, 4}), at);
  CHECK(xs::is_finite(rows) == Tensor<pred, 4, 2>::from({1, 1, 0, 0, 0, 0, 1, 1}));
  CHECK(rows(0, 0) == 3);
  CHECK(compiled(taken, Tensor<s8, 2>::from({5, 6}), at) == Tensor<s8, 4>::from({6, -128, -128, 5}));
  CHECK(compiled(taken, Tensor<u8, 2>::from({5, 6}), Tensor<s64>::filled(2)) == 255);
  CHECK(compiled(taken_along, Tensor<pred, 2, 2>(), Tensor<u32, 1, 2>::from({1, 2})) ==
        Tensor<pred, 2, 2>::from({0, 1, 0, 1}));
  const auto x = Floats::from({1, 2, 3});
  CHECK(compiled(updated, x, Tensor<s32>::filled(-1)) == Floats::from({1, 2, 9}));
  for (const int outside : {3, -4}) CHECK(compiled(updated, x, Tensor<s32>::filled(outside)) == x);
}

TEST_CASE("a scan over nothing gives back its carry") {
  constexpr auto totals = [](const auto& start, const auto& rows) {
    return xs::scan([](const auto& total, const auto& x) { return xs::tuple(total + x + 1, total); }, start, rows);
  };
  const auto start = sample<3>();
  const auto nothing = std::tuple(start, Tensor<f32, 0, 3>());
  CHECK(totals(start, Tensor<f32, 0, 3>()) == nothing);
  CHECK(totals(start, Tensor<f32, dyn, 3>(0)) == nothing);
  CHECK(compiled(totals, start, Tensor<f32, 0, 3>()) == nothing);
  CHECK(compiled(totals, start, Tensor<f32, dyn, 3>(0)) == nothing);
}

constexpr auto solved = [](const auto& a, const auto& b) { return xs::solve(a, b); };
constexpr auto inverted = [](const auto& a) { return xs::inverse(a); };

/// Orthogonal, and its own inverse.
Tensor<f32, dyn, dyn> reflection(int size) {
  const auto v = filled_with_samples(Floats(size));
  const auto product = xs::outer(v, v);
  return xs::eye_like(product) - 2 * product / xs::sum(v * v);
}

/// What XLA would compute: the text, read as if it had no attribute of xshape's.
xs::Literal as_text_says(const auto& function, const auto&... tensors) {
  std::string text = xs::to_stablehlo(xs::trace(function, tensors.shape()...).value()).value();
  CHECK(text.find("custom_call") == std::string::npos);
  text.replace(text.find("xshape_function"), 6, "others");
  return xs::compile(xs::parse_stablehlo(text)).value().run({xs::Literal(tensors.view())...}).value();
}

TEST_CASE("a system of any size is solved, on tensors, compiled and as text") {
  for (const int size : {1, 2, 15, 16, 17, 33, 70}) {
    for (const int columns : {1, 5, 40}) {
      CAPTURE(size);
      CAPTURE(columns);
      const auto a = xs::roll<1, 0>(reflection(size));
      const auto x = filled_with_samples(Tensor<f32, dyn, dyn>(columns, size), 1);
      const auto b = xs::matmul(x, xs::transpose<>(a));
      const auto wanted = xs::transpose<>(x);
      CHECK(xs::all_close(solved(a, b.view().transposed()), wanted, 0, 1e-4));
      CHECK(xs::all_close(solved(a, b[0]), x[0], 0, 1e-4));
      CHECK(xs::all_close(compiled(solved, a, xs::transpose<>(b)), wanted, 0, 1e-4));
      CHECK(xs::all_close(as_text_says(solved, a, xs::transpose<>(b)), wanted, 0, 1e-4));
    }
  }
  CHECK(xs::det(Tensor<f32, dyn, dyn>()) == 1);
  CHECK(compiled(xs::det, Tensor<f32, 2, 0, 0>()) == Floats::from({1, 1}));
  CHECK(compiled(inverted, Tensor<f32, dyn, dyn>()).empty());
}

TEST_CASE("a determinant is finite where its value is") {
  const auto wide = xs::diag(Floats::from({1e25F, 1e25F, -1e-25F, 1e-25F}));
  CHECK(xs::all_close(xs::det(wide), -1));
  CHECK(xs::all_close(compiled(xs::det, wide), -1));
  CHECK(xs::all_close(as_text_says(xs::det, wide), -1, 1e-4));
  CHECK(xs::all_close(xs::det(xs::diag(Tensor<f64, 4>::from({1e-200, 1e-200, 1e200, 1e200}))), 1));
  CHECK(xs::all_close(xs::det(reflection(400)), -1, 1e-3));
}

TEST_CASE("an infinity on the diagonal has the inverse 0") {
  constexpr f32 infinity = std::numeric_limits<f32>::infinity();
  for (const int size : {2, 20, 50}) {
    for (const int place : {0, size - 1}) {
      auto variances = Floats::filled(2, size);
      variances(place) = infinity;
      const auto a = xs::diag(variances), wanted = xs::diag(1 / variances);
      CHECK(inverted(a) == wanted);
      CHECK(compiled(inverted, a) == wanted);
      CHECK(xs::all_close(as_text_says(inverted, a), wanted));
      CHECK(xs::det(a) == infinity);
    }
  }
  auto full = reflection(21);
  full(0, 1) = infinity;
  CHECK_FALSE(xs::all(xs::is_finite(inverted(full))));
}

constexpr auto turn = Tensor<c64, 2, 2>::from({{0, 0}, {0, 2}, {1, 0}, {0, 0}});
static_assert(xs::solve(turn, Tensor<c64, 2>::from({{0, 4}, {3, 0}})) == Tensor<c64, 2>::from({{3, 0}, {2, 0}}));
static_assert(xs::det(turn)() == c64(0, -2));

TEST_CASE_TEMPLATE("norm and stddev are right at any scale, row by row", T, f32, f64) {
  constexpr auto norms = [](const auto& x) { return xs::norm<1>(x); };
  constexpr auto deviations = [](const auto& x) { return xs::stddev<1>(x, xs::keep_dims); };
  using Limits = std::numeric_limits<T>;
  const auto scales =
      Tensor<T, dyn, 1>::from({1, 0, Limits::max() / 5, Limits::min(), std::sqrt(Limits::min()) / 1024});
  const auto x = scales * Tensor<T, 2>::from({3, 4});
  for (int rows = 1; rows <= 5; ++rows) {
    const auto some = Tensor<T, dyn, 2>::from(x.template slice<0>(0, rows));
    const auto unit = scales.template slice<0>(0, rows);
    CHECK(xs::all_close(norms(some) / 2, unit.template take<1>(0) * 2.5, 1e-6, 0));
    CHECK(xs::all_close(compiled(norms, some) / 2, unit.template take<1>(0) * 2.5, 1e-6, 0));
    CHECK(xs::all_close(deviations(some), unit / 2, 1e-6, 0));
    CHECK(xs::all_close(compiled(deviations, some), unit / 2, 1e-6, 0));
  }
  CHECK(xs::stddev(Tensor<T, 4>::filled(Limits::max())) == 0);
  CHECK(xs::norm(Tensor<T, 2>::from({1, -Limits::infinity()})) == Limits::infinity());
  CHECK(std::isnan(xs::norm(Tensor<T, 2>::from({1, Limits::quiet_NaN()}))()));
  CHECK(xs::norm(Tensor<T, dyn>()) == 0);
}

TEST_CASE("so is the norm of complex numbers, and of a Literal") {
  const auto z = Tensor<c64, 2>::from({{0, 3e30F}, {-4e30F, 0}});
  CHECK(xs::all_close(xs::norm(z), 5e30));
  CHECK(xs::all_close(xs::norm(xs::Literal(z.view())), 5e30));
}

TEST_CASE("wide integers keep their last digits in a mean and a variance") {
  const auto times = Tensor<s64, dyn>::from({1700000000, 1700000011, 1700000022});
  CHECK(xs::mean(times) == 1700000011.0);
  CHECK(xs::all_close(xs::var(times), 242 / 3.0, 1e-12));
  const Tensor<f32> spread = xs::stddev(xs::convert<u32>(times));
  CHECK(xs::all_close(spread, std::sqrt(242 / 3.0)));
}

static_assert(xs::linspace<f64, 101>(0, 100) == xs::arange<f64, 101>());
static_assert(xs::linspace<f64, 11>(0, 1)(3) == 0.3 && xs::linspace<f64, 50>(49, 0)(48) == 1);
static_assert(xs::linspace<f64, 5>(-0x1p1023, 0x1p1023)(3) == 0x1p1022);

TEST_CASE("least squares over many rows keeps a small singular value, and drops one that is only rounding") {
  constexpr int rows = 5000;
  constexpr auto fitted = [](const auto& a, const auto& b) { return xs::lstsq(a, b); };
  const auto x = xs::iota_like<0, f32>(Floats(rows));
  const auto line = xs::stack<1>(xs::ones_like(x), x);
  const auto wanted = Tensor<f32, 2>::from({50, 2});
  CHECK(xs::all_close(fitted(line, 50 + 2 * x), wanted));
  CHECK(xs::all_close(compiled(fitted, line, 50 + 2 * x), wanted));
  CHECK(xs::all_close(xs::matmul(xs::pinv(line), 50 + 2 * x), wanted, 1e-3));

  const auto is_odd = xs::remainder(x, 2);
  const auto dependent = xs::stack<1>(xs::ones_like(x), is_odd, 1 - is_odd);
  CHECK(xs::all_close(fitted(dependent, 3 * is_odd), Tensor<f32, 3>::from({1, 2, -1})));
}

}  // namespace edges_test
