#include <doctest/doctest.h>

#include <string>
#include <xshape/expression/expression.hpp>
#include <xshape/literal/print.hpp>
#include <xshape/shape/parse.hpp>

namespace lists {
namespace {

namespace xs = xshape;
using xs::Builder;
using xs::DynValue;
using xs::TensorList;

xs::DynShape shape(const char* text) { return xs::parse_shape(text).value(); }
std::string computed(const DynValue& value) { return to_string(*evaluate(*value.builder().build(value), {})); }
DynValue pair(Builder& builder, int a, int b) { return builder.constant(xs::Literal::from<int>({2}, {a, b})); }

TEST_CASE("push, pop, get and set") {
  Builder builder;
  const TensorList two =
      TensorList::empty(builder, 3, shape("s32[2]")).push(pair(builder, 1, 2)).push(pair(builder, 3, 4));
  CHECK(two.capacity() == 3);
  CHECK(two.element_shape() == shape("s32[2]"));
  CHECK(computed(two.handle()) == "([[1 2]\n [3 4]\n [0 0]], 2)");
  CHECK(computed(two.set(0, pair(builder, 5, 6)).get(builder.constant(xs::u8{0}))) == "[5 6]");
  const auto [one, last] = two.pop();
  CHECK(computed(last) == "[3 4]");
  CHECK(computed(one.length()) == "1");
  CHECK(computed(TensorList::from_tensor(pair(builder, 7, 8)).pop().element) == "8");
}

TEST_CASE("a list of lists has a length for each") {
  Builder builder;
  const TensorList big = TensorList::empty(builder, 5, shape("f32[7]"));
  CHECK(TensorList::empty(builder, 2, big.shape()).shape() == shape("(f32[2,5,7], s32[2], s32[])"));

  const TensorList full = TensorList::from_tensor(pair(builder, 7, 8));
  const TensorList both =
      TensorList::empty(builder, 2, full.shape()).push(full.handle()).push(full.pop().list.handle());
  CHECK(computed(both.handle()) == "([[7 8]\n [7 8]], [2 1], 2)");
  const TensorList deep = TensorList::empty(builder, 1, both.shape()).push(both.handle());
  CHECK(deep.shape() == shape("(s32[1,2,2], s32[1,2], s32[1], s32[])"));
  CHECK(computed(TensorList(TensorList(deep.get(0)).pop().element).pop().element) == "7");
}

TEST_CASE("a list is a loop's state, and an overflow there shows in its length") {
  const auto squares = [](int count) {
    const auto is_short = [&](const DynValue& list) { return TensorList(list).length() < count; };
    const auto push_square = [](const DynValue& state) {
      const TensorList list(state);
      return list.push(list.length() * list.length()).handle();
    };
    return computed(xs::while_loop(is_short, push_square, TensorList::empty(Builder(), 4, shape("s32[]")).handle()));
  };
  CHECK(squares(3) == "([0 1 4 0], 3)");
  CHECK(squares(5) == "([0 1 4 9], 5)");

  Builder builder;
  CHECK(computed(TensorList::from_tensor(pair(builder, 7, 8)).get(builder.constant(2))) == "-2147483648");
}

TEST_CASE("misuse of a list is the builder's error") {
  using doctest::Contains;
  const auto misuse = [](DynValue (*use)(Builder&, const TensorList&)) {
    Builder builder;
    use(builder, TensorList::from_tensor(pair(builder, 1, 2))).shape().value();
  };
  CHECK_THROWS_WITH(misuse([](Builder&, const TensorList& list) { return list.push(list.length()).pop().element; }),
                    Contains("push: the list is full at its capacity of 2"));
  CHECK_THROWS_WITH(misuse([](Builder&, const TensorList& list) { return list.set(0, list.buffer()).get(0); }),
                    Contains("set: the value is s32[2], but must be s32[]"));
  CHECK_THROWS_WITH(misuse([](Builder&, const TensorList& list) { return list.get(-1); }), Contains("list_test.cpp:"));
  CHECK_THROWS_WITH(misuse([](Builder& b, const TensorList& list) { return list.get(b.constant(1.0)); }),
                    Contains("the position must be an integer scalar, but is f64[]"));
  CHECK_THROWS_WITH(
      misuse([](Builder& b, const TensorList&) { return TensorList::empty(b, -1, shape("f32[]")).handle(); }),
      Contains("the capacity -1"));
  CHECK_THROWS_WITH(
      misuse([](Builder& b, const TensorList&) { return TensorList::empty(b, 1, shape("f32[?]")).length(); }),
      Contains("known sizes"));
  CHECK(!TensorList().get(0).ok());
}

}  // namespace
}  // namespace lists
