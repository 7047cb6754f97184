// rearrange, repeat and the reductions by pattern, against the ops that they stand for.
#include "support.hpp"

namespace patterns {

const auto cube = sample<2, 3, 4>();

/// On static and named tensors, on a Literal, and traced with names.
void gives(const auto& function, const xs::LiteralView& wanted) {
  const xs::Literal expected(wanted);
  const xs::Literal argument{xs::LiteralView(cube)};
  CHECK(xs::Literal(xs::LiteralView(function(cube))) == expected);
  CHECK(xs::Literal(xs::LiteralView(function(Tensor<f32, b, t, 4>::from(cube)))) == expected);
  CHECK(function(argument).value() == expected);
  CHECK(xs::evaluate(xs::trace(function, Shape<f32, b, t, dyn>{}).value(), {argument}).value() == expected);
}

static_assert(xs::rearrange<"b t (h d) -> b h t d", xs::Axis{"h", 8}>(Shape<f32, b, t, 64>{}) ==
              Shape<f32, b, 8, t, 8>{});
static_assert(xs::rearrange<"b ... -> (...) 1 b">(Shape<f32, b, t, n>{}) == Shape<f32, n * t, 1, b>{});
static_assert(xs::rearrange<"(b t) d -> b t d", xs::Axis{"b", b}>(Shape<f32, b * t, 3>{}) == Shape<f32, b, t, 3>{});
static_assert(xs::repeat<"t -> b t", xs::Axis{"b", b}>(Shape<s32, t>{}) == Shape<s32, b, t>{});
static_assert(xs::sum<"b (t 2) ... -> ... t">(Shape<pred, b, 2 * t, 5>{}) == Shape<s32, 5, t>{});
static_assert(xs::rearrange<"(a b c) (d e f) (g h i) -> (i f c) (h e b) (g d a)", xs::Axis{"a", 2}, xs::Axis{"b", 2},
                            xs::Axis{"d", 1}, xs::Axis{"e", 2}, xs::Axis{"g", 3}, xs::Axis{"h", 1}>(
                  Shape<f32, 8, 2, 3>{}) == Shape<f32, 2, 4, 6>{});
static_assert(!xs::repeat<"t -> b t", xs::Axis{"b", b}>.accepts<Tensor<f32, t>>);

TEST_CASE("a pattern moves the elements as reshape and transpose do") {
  gives(xs::rearrange<"b t (h d) -> b h t d", xs::Axis{"h", 2}>,
        xs::transpose<0, 2, 1, 3>(xs::reshape<2, 3, 2, 2>(cube)));
  gives(xs::rearrange<"b ... -> (... b) ()">, xs::reshape<24, 1>(xs::transpose<1, 2, 0>(cube)));
  gives(xs::repeat<"b t d -> t (n b) (d 2)", xs::Axis{"n", 3}>,
        xs::reshape<3, 6, 8>(xs::broadcast_in_dim<xs::BroadcastDims{{3, 3, 2, 4, 2}, {2, 0, 3}}>(cube)));
  gives([](const auto& x) { return xs::max<"... (d 2) -> d ...">(x); },
        xs::transpose<2, 0, 1>(xs::max<3>(xs::reshape<2, 3, 2, 2>(cube))));
  gives([](const auto& x) { return xs::sum<"b ... -> 1 b">(x); }, xs::reshape<1, 2>(xs::sum<1, 2>(cube)));
}

TEST_CASE("a pattern of more than eight axes runs on static tensors") {
  const auto wide = xs::rearrange<"(a b) (c d) (e f g h i) -> (b a c d e f g h i)", xs::Axis{"a", 2}, xs::Axis{"c", 1},
                                  xs::Axis{"e", 1}, xs::Axis{"f", 1}, xs::Axis{"g", 1}, xs::Axis{"h", 2}>(cube);
  CHECK(wide == xs::flatten(cube));
}

TEST_CASE("a named size in a pattern is bound by the trace") {
  const auto function = [](const auto& x) {
    return xs::rearrange<"(b t) d -> t b d", xs::Axis{"b", b}>(xs::flatten<0, 1>(x)) +
           xs::repeat<"d -> t 1 d", xs::Axis{"t", t}>(xs::sum<0, 1>(x));
  };
  const auto traced = xs::trace(function, Shape<f32, b, t, 4>{}).value();
  CHECK(xs::evaluate(traced, {xs::Literal(xs::LiteralView(cube))}).value() ==
        xs::Literal(xs::LiteralView(xs::transpose<1, 0, 2>(cube) + xs::sum<0, 1>(cube))));
}

TEST_CASE("a wrong pattern is refused with its cause") {
  const DynShape x = shape("f32[b,6]");
  CHECK(outcome(xs::rearrange<"a b">(x)) == "rearrange: pattern a b has no ->");
  CHECK(outcome(xs::rearrange<"a (b -> a b">(x)) == "rearrange: a (b has a ( that is never closed");
  CHECK(outcome(xs::rearrange<"a, b -> a b">(x)) ==
        "rearrange: a, b must be names, numbers and ..., some of them in one pair of parentheses");
  CHECK(outcome(xs::rearrange<"a a -> a">(x)) == "rearrange: a a has a twice");
  CHECK(outcome(xs::rearrange<"a b -> a">(x)) ==
        "rearrange: b is on the left alone; a reduction such as xs::sum drops an axis");
  CHECK(outcome(xs::rearrange<"a b -> a b c">(x)) == "rearrange: c is on the right alone; xs::repeat adds an axis");
  CHECK(outcome(xs::rearrange<"(...) -> ...">(x)) == "rearrange: ... must stand on the left, outside parentheses");
  CHECK(outcome(xs::rearrange<"a b c -> c b a">(x)) == "rearrange: a b c names 3 axes, but the operand is f32[b,6]");
  CHECK(outcome(xs::rearrange<"a (b c) -> a b c">(x)) ==
        "rearrange: b and c share axis 1 of f32[b,6]; give the size of one with xs::Axis");
  CHECK(outcome(xs::rearrange<"a (b c) -> a b c", xs::Axis{"c", 0}>(x)) ==
        "rearrange: axis 1 of f32[b,6] has size 6, which does not divide by 0");
  CHECK(outcome(xs::rearrange<"1 b -> b">(x)) ==
        "rearrange: axis 0 of f32[b,6] has size b, but the pattern makes it 1");
  CHECK(outcome(xs::rearrange<"a b -> b a", xs::Axis{"z", 2}>(x)) ==
        "rearrange: a size is given for z, which the pattern does not have");
  CHECK(outcome(xs::rearrange<"a b -> (a b)">(shape("f32[<=2,6]"))) ==
        "rearrange: a bounded size of f32[<=2,6] cannot be merged");
  CHECK(outcome(xs::repeat<"a b -> a b c">(x)) == "repeat: the new axis c needs a size; give it with xs::Axis");
  CHECK(outcome(xs::mean<"a b -> b a">(x)) == "mean: the pattern drops no axis of a b");
}

}  // namespace patterns
