// Names and formulas as sizes: their arithmetic, their text, and the rules' formulas.
#include <random>

#include "support.hpp"

static_assert(std::is_same_v<Shape<f32, b, t + 1>, Shape<f32, "b", "1 + t">>);
static_assert(
    std::is_same_v<xs::shape_t<"(f32[b,2*(t+n)], s32[?])">, Tuple<Shape<f32, b, 2 * n + t * 2>, Shape<s32, dyn>>>);
static_assert(b.is_named() && b.is_unbounded() && !b.is_static() && b.admits(0) && b != dyn && !dyn.is_named());
static_assert((b + 1) * (b - 1) / (b + 1) == b - 1 && b - b == 0 && b * t / t == b && xs::Dim("6") / 2 == 3);
static_assert(b / 2 == dyn && b + dyn == dyn && b / 0 == dyn && bounded(4) + 1 == dyn);
static_assert(xs::concatenate<1>(Shape<f32, b, t, 64>{}, Shape<f32, b, n, 64>{}) == Shape<f32, b, t + n, 64>{});
static_assert(xs::reshape<dyn, 16>(Shape<f32, b, t, 64>{}) == Shape<f32, 4 * b * t, 16>{});
static_assert(!xs::add.accepts<Shape<f32, b, t>, Shape<f32, t, b>> && !xs::add.accepts<Shape<f32, b>, Shape<f32, 2>>);
static_assert(Shape<f32, b, dyn>{} + Shape<f32, 1, t>{} == Shape<f32, b, t>{});

TEST_CASE("a formula has one spelling") {
  CHECK(outcome(xs::parse_shape("f32[t*b*4, 1+t+b*b, 5-(n+1), (b+t)*(b-t), 6*n/3, n+0, _x1]")) ==
        "f32[4*b*t,b*b+t+1,4-n,b*b-t*t,2*n,n,_x1]");
  CHECK(xs::hash(shape("f32[b]")) != xs::hash(shape("f32[t]")));
  CHECK(xs::shape_from_proto(xs::to_proto(shape("f32[b,3]"))).value() == shape("f32[?,3]"));
}

TEST_CASE("formulas agree with the arithmetic of their values") {
  std::mt19937 random(1);
  const auto pick = [&](unsigned count) { return static_cast<std::int64_t>(random() % count); };
  for (int trial = 0; trial < 2000; ++trial) {
    const xs::Dim names[] = {b, t, n};
    const std::int64_t values[] = {pick(7), pick(7), pick(7)};
    xs::detail::Bindings bound;
    for (int i = 0; i < 3; ++i) bound.learn(names[i], values[i], i).value();
    xs::Dim formula = 1;
    std::int64_t value = 1;
    for (int step = 0; step < 3; ++step) {
      const std::int64_t i = pick(3);
      const std::int64_t extra = pick(3);
      const bool adds = pick(2) == 0;
      const xs::Dim next = adds ? formula + names[i] * extra : formula * (names[i] + extra);
      if (next == dyn) break;
      if (!adds) CHECK(next / (names[i] + extra) == formula);
      formula = next;
      value = adds ? value + values[i] * extra : value * (values[i] + extra);
    }
    INFO(formula);
    CHECK(bound.value_of(formula) == value);
    CHECK(shape(xs::to_string(DynShape(xs::ElementType::f32, {formula}))).dim(0) == formula);
  }
}

TEST_CASE("the text of a named size has limits") {
  const auto why = [](const std::string& size) {
    const std::string message = outcome(xs::parse_shape("f32[" + size + "]"));
    return message.substr(message.rfind(": ") + 2);
  };
  CHECK(xs::parse_shape("f32[" + std::string(31, 'a') + "]").ok());
  CHECK(why(std::string(32, 'a')) == "a named size has at most 31 characters when it is multiplied out");
  CHECK(why("(a+b+c+d)*(e+f+g+h)") == "a named size has at most 31 characters when it is multiplied out");
  CHECK(why(std::string(17, '(') + "n" + std::string(17, ')')) == "the parentheses of a size nest too deep");
  CHECK(why("n/2") == "a division in a size must be exact");
  CHECK(why("n/0") == "a division in a size must be exact");
  CHECK(why("0-n") == "a size cannot be negative");
  CHECK(why("2*3") == "a size without a name must be a plain number");
  CHECK(why("n+") == "expected a name, a number or ( in the size");
  CHECK(why("(n") == "expected ) in the size");
  CHECK(why("n*99999999999999999999") == "this number does not fit in 64 bits");
  CHECK(why("<=n") == "expected a bound, but found n");
  CHECK(message_of([] { return xs::Dim("a b"); }) == "size a b: expected + - * or /");
  CHECK(xs::validate(DynShape(xs::ElementType::f32, {n / 2})).error().message() ==
        "a size of f32[?] is a formula that is inexact or too long to hold");
  CHECK(xs::parse_hlo("HloModule m\nENTRY e { x = f32[n] parameter(0) }")
            .error()
            .message()
            .contains("f32[n] has a named size, which HLO text cannot; write ?"));
}

TEST_CASE("a rule gives a formula where one is exact") {
  const DynShape zero = shape("f32[]");
  const DynShape image = shape("f32[b,2*t,n,3]");
  CHECK(outcome(xs::pad<xs::Padding{{1}, {2}}>(shape("f32[n]"), zero)) == "f32[n+3]");
  CHECK(outcome(xs::pad<xs::Padding{.interior = {1}}>(shape("f32[n]"), zero)) == "f32[2*n-1]");
  CHECK(outcome(xs::pad<xs::Padding{{1}, {1}, {1}}>(shape("f32[n]"), zero)) == "f32[?]");  // 2 if n is 0
  CHECK(outcome(xs::conv2d(image, shape("f32[3,3,3,8]"))) == "f32[b,2*t-2,n-2,8]");
  CHECK(outcome(xs::conv2d(image, shape("f32[k,1,3,c]"))) == "f32[b,2*t+1-k,n,c]");
  CHECK(outcome(xs::conv2d<xs::same>(image, shape("f32[k,k,3,c]"))) == "f32[b,2*t,n,c]");
  CHECK(outcome(xs::conv2d<2, xs::same>(image, shape("f32[3,3,3,8]"))) == "f32[b,t,?,8]");
  CHECK(outcome(xs::max_pool2d(image)) == "f32[b,t,?,3]");
  CHECK(outcome(xs::block<1, xs::to_end, 0, -2>(shape("f32[n,t]"))) == "f32[n-1,t-2]");
  CHECK(outcome(xs::split<2>(shape("f32[4*n]"))) == "(f32[2*n], f32[2*n])");
  CHECK(outcome(xs::split<2>(shape("f32[n]"))) == "(f32[?], f32[?])");
  CHECK(outcome(xs::flatten<1>(image)) == "f32[b,6*n*t]");
  CHECK(outcome(xs::reshape<dyn, dyn, 8, 8>(shape("f32[b,t,64]"))) == "f32[b,t,8,8]");
  CHECK(outcome(xs::reshape<b, dyn>(shape("f32[b*t+b,2]"))) == "f32[b,2*t+2]");
  CHECK(outcome(xs::flatten(shape("f32[a_rather_long_name,another_long_name]"))) == "f32[?]");
  CHECK(outcome(xs::set_dimension_size<0>(shape("f32[n]"), shape("s32[]"))) == "f32[?]");
  CHECK(outcome(xs::add(shape("f32[b,t,64]"), shape("f32[t,b,64]"))) ==
        "add: f32[b,t,64] dimension 0 is b, but f32[t,b,64] dimension 0 is t");
  CHECK(outcome(xs::stack(shape("f32[?]"), shape("f32[b]"), shape("f32[t]"))) ==
        "stack: f32[b] dimension 0 is b, but f32[t] dimension 0 is t");
}

TEST_CASE("shape_cast binds each name once") {
  using Square = Shape<f32, n, n + 1>;
  CHECK(xs::shape_cast<Square>(shape("f32[2,3]")).ok());
  CHECK(xs::shape_cast<Square>(shape("f32[?,n+1]")).ok());
  CHECK(!xs::shape_cast<Square>(shape("f32[b,b+1]")).ok());
  CHECK(xs::shape_cast<Square>(shape("f32[2,4]")).error().message() ==
        "shape_cast: f32[2,4] does not fit f32[n,n+1]: n+1 is 4, but its names make it 3");
}
