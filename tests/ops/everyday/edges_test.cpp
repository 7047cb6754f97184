// The everyday functions at the ends of their ranges, on tensors and compiled.
#include <cmath>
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
  CHECK((planned == walked || xs::all_close(planned, walked, 1e-3, 1e-30)));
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

}  // namespace edges_test
