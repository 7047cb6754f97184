// Names and formulas as sizes: their arithmetic, their text, and the rules' formulas.
#include <random>
#include <utility>

#include "support.hpp"

static_assert(std::is_same_v<Shape<f32, b, t + 1>, Shape<f32, "b", "1 + t">>);
static_assert(
    std::is_same_v<xs::shape_t<"(f32[b,2*(t+n)], s32[?])">, Tuple<Shape<f32, b, 2 * n + t * 2>, Shape<s32, dyn>>>);
static_assert(b.is_named() && b.is_unbounded() && !b.is_static() && b.admits(0) && b != dyn && !dyn.is_named());
static_assert((b + 1) * (b - 1) / (b + 1) == b - 1 && b - b == 0 && b * t / t == b && xs::Dim("6") / 2 == 3);
static_assert(b / t == dyn && b + dyn == dyn && b / 0 == dyn && bounded(4) + 1 == dyn);
static_assert(xs::concatenate<1>(Shape<f32, b, t, 64>{}, Shape<f32, b, n, 64>{}) == Shape<f32, b, t + n, 64>{});
static_assert(xs::reshape<dyn, 16>(Shape<f32, b, t, 64>{}) == Shape<f32, 4 * b * t, 16>{});
static_assert(!xs::add.accepts<Shape<f32, b, t>, Shape<f32, t, b>> && !xs::add.accepts<Shape<f32, b>, Shape<f32, 2>>);
static_assert(Shape<f32, b, dyn>{} + Shape<f32, 1, t>{} == Shape<f32, b, t>{});

static_assert(n / 2 / 2 == n / 4 && (2 * n + 1) / 2 == n && 2 * (n / 2) != n && xs::Dim(7) / 2 == 3);
static_assert(n - n / 2 == (n + 1) / 2 && n / 2 + (n + 1) / 2 == n && ((n + 1) / 2 + 1) / 2 == (n + 3) / 4);
static_assert(xs::flatten<0, 1>(Shape<f32, "batch_size", "past_len+seq_len", 4>{}).dim(0).is_named());

TEST_CASE("a quotient has one spelling") {
  CHECK(outcome(xs::parse_shape("f32[(n-1)/2, 3*n/2, (4*n+2*t+3)/8, (n/2)*(t/2)*4, (n/3+t)/2, (10-n)/2]")) ==
        "f32[(n+1)/2-1,n/2+n,(2*n+t+1)/4,4*(n/2)*(t/2),(n+3*t)/6,5-(n+1)/2]");
}

TEST_CASE("a long formula has its common factors taken out") {
  for (const std::string text :
       {"batch_size*num_heads*(past_len+seq_len+1)", "(batch_size+1)*(past_len+1)*(seq_len+1)",
        "batch_size*((height/4)-1)*(64*(width/4)-64)", "batch_size*num_heads*(past_len+seq_len)-(past_len+1)"}) {
    const xs::Dim size(text);
    CHECK(size + 0 == size);
    CHECK(xs::Dim(size.name()) == size);
    CHECK(xs::detail::format("{}", size.formula()).size() > xs::max_formula_length);
  }
  CHECK(xs::Dim("(seq_len+1)*(past_len+1)*(batch_size+1)").name() == "(batch_size+1)*(past_len+1)*(seq_len+1)");
}

TEST_CASE("a size follows from formulas whose names have no values") {
  const auto follows = [](const xs::Dim& sought, const xs::Dim& known, const xs::Dim& value) {
    xs::detail::Bindings names;
    names.learn(known, value, 0).value();
    return names.value_of(sought);
  };
  CHECK(follows(2 * (n / 4), n / 2, 7) == 6);
  CHECK(follows((n + 3) / 4, (n + 1) / 2 - 1, 4) == 3);
  CHECK(follows(n, n / 2, 7) == dyn);
  CHECK(follows((n + 1) / 4, n / 2, 7) == dyn);
  CHECK(follows(3 * b * t, 2 * b * t + 1, 2 * t + 1) == 3 * t);
  CHECK(message_of([&] { return follows(n, 2 * (n / 2), 7); }) == "2*(n/2) is 7 in operand 0, which no size n/2 gives");
}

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
    for (int step = 0; step < 5; ++step) {
      const std::int64_t i = pick(3);
      const std::int64_t extra = pick(3);
      const std::pair<xs::Dim, std::int64_t> choices[] = {{formula + names[i] * extra, value + values[i] * extra},
                                                          {formula * (names[i] + extra), value * (values[i] + extra)},
                                                          {formula / (extra + 2), value / (extra + 2)},
                                                          {formula - formula / 2, value - value / 2}};
      const auto& [next, next_value] = choices[pick(4)];
      if (next == dyn) break;
      formula = next;
      value = next_value;
    }
    CHECK(formula + 0 == formula);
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
  CHECK(xs::parse_shape("f32[" + std::string(55, 'a') + "]").ok());
  CHECK(why(std::string(56, 'a')) == "a named size has at most 55 characters, and 32 terms");
  CHECK(why("(a+b+c+d+e+f)*(g+h+i+j+k+l)") == "a named size has at most 55 characters, and 32 terms");
  CHECK(why(std::string(17, '(') + "n" + std::string(17, ')')) == "the parentheses of a size nest too deep");
  CHECK(why("n/t") == "a divisor must be a positive number, or divide exactly");
  CHECK(why("n/0") == "a divisor must be a positive number, or divide exactly");
  CHECK(why("0-n") == "a size cannot be negative");
  CHECK(why("2*3") == "a size without a name must be a plain number");
  CHECK(why("n+") == "expected a name, a number or ( in the size");
  CHECK(why("(n") == "expected ) in the size");
  CHECK(why("n*99999999999999999999") == "this number does not fit in 64 bits");
  CHECK(why("<=n") == "expected a bound, but found n");
  CHECK(message_of([] { return xs::Dim("a b"); }) == "size a b: expected + - * or /");
  CHECK(xs::validate(DynShape(xs::ElementType::f32, {n / t})).error().message() ==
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
  CHECK(outcome(xs::pad<xs::Padding{{1}, {1}, {1}}>(shape("f32[n]"), zero)) == "f32[2*n+1]");
  CHECK(outcome(xs::conv2d(image, shape("f32[3,3,3,8]"))) == "f32[b,2*t-2,n-2,8]");
  CHECK(outcome(xs::conv2d(image, shape("f32[k,1,3,c]"))) == "f32[b,2*t+1-k,n,c]");
  CHECK(outcome(xs::conv2d<xs::same>(image, shape("f32[k,k,3,c]"))) == "f32[b,2*t,n,c]");
  CHECK(outcome(xs::conv2d<2, xs::same>(image, shape("f32[3,3,3,8]"))) == "f32[b,t,(n+1)/2,8]");
  CHECK(outcome(xs::max_pool2d(image)) == "f32[b,t,n/2,3]");
  CHECK(outcome(xs::block<1, xs::to_end, 0, -2>(shape("f32[n,t]"))) == "f32[n-1,t-2]");
  CHECK(outcome(xs::split<2>(shape("f32[4*n]"))) == "(f32[2*n], f32[2*n])");
  CHECK(outcome(xs::split<2>(shape("f32[n]"))) == "(f32[?], f32[?])");
  CHECK(outcome(xs::flatten<1>(image)) == "f32[b,6*n*t]");
  CHECK(outcome(xs::reshape<dyn, dyn, 8, 8>(shape("f32[b,t,64]"))) == "f32[b,t,8,8]");
  CHECK(outcome(xs::reshape<n, dyn>(shape("f32[?,n]"))) == "f32[n,?]");
  CHECK(outcome(xs::reshape<b, dyn>(shape("f32[b*t+b,2]"))) == "f32[b,2*t+2]");
  CHECK(outcome(xs::flatten(shape("f32[a_rather_long_name_for_a_size,another_long_name_for_a_size]"))) == "f32[?]");
  CHECK(outcome(xs::set_dimension_size<0>(shape("f32[n]"), shape("s32[]"))) == "f32[?]");
  CHECK(outcome(xs::add(shape("f32[b,t,64]"), shape("f32[t,b,64]"))) ==
        "add: f32[b,t,64] dimension 0 is b, but f32[t,b,64] dimension 0 is t");
  CHECK(outcome(xs::stack(shape("f32[?]"), shape("f32[b]"), shape("f32[t]"))) ==
        "stack: f32[b] dimension 0 is b, but f32[t] dimension 0 is t");
}

TEST_CASE("a call that is wrong for every value is refused") {
  const DynShape start = shape("s32[]");
  const auto is_refused = [](const Result<DynShape>& result) { return !result.ok(); };
  CHECK(is_refused(xs::split<2>(shape("f32[2*n+1]"))));
  CHECK(is_refused(xs::reshape<dyn, 6>(shape("f32[4*n+1]"))));
  CHECK(is_refused(xs::rearrange<"(a b) -> a b", xs::Axis{"b", 2}>(shape("f32[2*n+1]"))));
  CHECK(is_refused(xs::reduce_scatter<xs::Shards{0, 2}>(shape("f32[2*n+1]"), xs::add)));
  CHECK(is_refused(xs::dynamic_update_slice(shape("f32[n]"), shape("f32[n+1]"), start)));
  CHECK(is_refused(xs::dynamic_update_slice(shape("f32[8]"), shape("f32[n+9]"), start)));
  CHECK(is_refused(xs::dynamic_slice<n + 1>(shape("f32[n]"), start)));
  CHECK(is_refused(xs::block<0, 2 * n>(shape("f32[n]"))));
  CHECK(is_refused(xs::block<n + 1, n>(shape("f32[t]"))));
  CHECK(is_refused(xs::block<0, dyn>(shape("f32[t]"))));
  CHECK(!is_refused(xs::split<3>(shape("f32[2*n+1]"))));
  CHECK(!is_refused(xs::dynamic_update_slice(shape("f32[n]"), shape("f32[t+1]"), start)));
}

TEST_CASE("shape_cast binds each name once") {
  using Square = Shape<f32, n, n + 1>;
  CHECK(xs::shape_cast<Square>(shape("f32[2,3]")).ok());
  CHECK(xs::shape_cast<Square>(shape("f32[?,n+1]")).ok());
  CHECK(!xs::shape_cast<Square>(shape("f32[b,b+1]")).ok());
  CHECK(xs::shape_cast<Square>(shape("f32[2,4]")).error().message() ==
        "shape_cast: f32[2,4] does not fit f32[n,n+1]: n+1 is 4, but its names make it 3");
}
