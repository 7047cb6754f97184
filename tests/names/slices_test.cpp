// Slices whose bounds are named, `expect`, and sizes that were rounded down, on data and in traces.
#include "support.hpp"

namespace slices {

constexpr auto with_positions = [](const auto& x, const auto& table) { return x + xs::block<0, t>(table, x); };
static_assert(with_positions(Shape<f32, t, 2>{}, Shape<f32, 64, 2>{}) == Shape<f32, t, 2>{});
static_assert(xs::block<n, n + t, "b", -1>(Shape<f32, 64, 8>{}) == Shape<f32, t, 7 - b>{});
static_assert(xs::dynamic_slice<t, 2>(Shape<f32, 64, 2>{}, 0, 0) == Shape<f32, t, 2>{});
static_assert(!xs::block<0, t>.accepts<Tensor<f32, 64>>);

TEST_CASE("a named bound comes from an operand, or from any parameter of a trace") {
  const auto table = Tensor<f32, 3, 2>::from({1, 2, 3, 4, 5, 6});
  const auto x = Tensor<f32, t, 2>::filled(10, 2);
  const auto expected = Tensor<f32, t, 2>::from({11, 12, 13, 14});
  CHECK(with_positions(x, table) == expected);
  CHECK(xs::compile(with_positions, x, table).value()(x, table) == expected);

  const auto from_second = [](const auto& a, const auto& all) { return a + xs::dynamic_slice<t, 2>(all, 1, 0); };
  const auto shifted = xs::compile(from_second, x, table).value();
  CHECK(shifted(x, table) == expected + 2);
  CHECK(xs::Text(message_of([&] { return shifted(Tensor<f32, t, 2>(4), table); })).contains("slice size 4 is larger"));
  CHECK(message_of([&] { return with_positions(Tensor<f32, t, 2>(4), table); }) ==
        "block: 0 to 4 is no range within axis 0 of f32[3,2]");

  const auto total = [](const auto& all, const auto& a) { return xs::sum(with_positions(a, all)); };
  CHECK(xs::grad(total)(table, x) == Tensor<f32, 3, 2>::from({1, 1, 1, 1, 0, 0}));
}

TEST_CASE("a size that was rounded down is checked by a run") {
  const auto half = xs::block<0, n / 2>(Tensor<f32, n>::from({1, 2, 3, 4, 5, 6, 7}));
  CHECK(xs::block<0, 2 * (n / 4)>(half) == Tensor<f32, 2 * (n / 4)>::from({1, 2}));
  CHECK(message_of([&] { return xs::concatenate<0>(Tensor<f32, n>(2), half); }) ==
        "concatenate: n/2 is 3 in operand 1, but its names make it 1");
}

TEST_CASE("a negative axis of concatenate counts from the end") {
  const auto x = Tensor<f32, 1, 2>::from({1, 2});
  const auto both = [](const auto& a) { return xs::concatenate<-2>(a, xs::concatenate<>(a, -2)); };
  CHECK(xs::concatenate<-1>(x, x) == Tensor<f32, 1, 4>::from({1, 2, 1, 2}));
  CHECK(xs::evaluate(xs::trace(both, x).value(), {xs::Literal(xs::LiteralView(x))})->shape() == shape("f32[2,2]"));
  CHECK(outcome(xs::concatenate<-3>(shape("f32[1,2]"))) ==
        "concatenate: f32[1,2] has rank 2, so it has no dimension -3");
}

TEST_CASE("expect gives its operand, and checks what the types leave open") {
  Tensor<f32, dyn, 2> x(3);
  CHECK(&xs::expect<Shape<f32, 3, dyn>>(x) == &x);
  static_assert(std::is_same_v<decltype(xs::expect<Shape<f32, t, 2>>(x + 1)), Tensor<f32, dyn, 2>>);
  CHECK(message_of([&] { return xs::expect<Shape<f32, 4, 2>>(x); }) ==
        "expect: the value is f32[3,2], but should be f32[4,2]");
  CHECK(message_of([&] { return xs::expect<Shape<f32, n, n>>(shape("f32[3,2]")); }) ==
        "expect: the value is f32[3,2], but should be f32[n,n]: n is both 3 and 2");

  const auto traced = xs::trace([](const auto& a) { return -xs::expect<Shape<f32, 3, dyn>>(a); }, x).value();
  CHECK(xs::specialize(traced, {shape("f32[3,2]")}).ok());
  CHECK(!xs::specialize(traced, {shape("f32[4,2]")}).ok());
  CHECK(!xs::trace([](const auto& a) { return xs::expect<Shape<f32, 3>>(a); }, shape("f32[4]")).ok());
}

}  // namespace slices
