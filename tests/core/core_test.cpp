#include <doctest/doctest.h>

#include <cstdint>
#include <exception>
#include <string>

#include "xshape/core/checked.hpp"
#include "xshape/core/dims.hpp"
#include "xshape/core/result.hpp"

using xshape::Dims;
using xshape::Text;
using namespace xshape::detail;

static_assert((Checked(INT64_MAX) + 1 - 1).overflowed, "an overflow is not forgotten");
static_assert(!(Checked(INT32_MAX) * INT32_MAX).overflowed);
static_assert(divide_up(INT64_MAX, 2) == INT64_MAX / 2 + 1);
static_assert(format("{} of {}, {x}", INT64_MIN, Dims{1, 0}) == "-9223372036854775808 of {1,0}, {x}");
static_assert(Text("a: b: c").substr(3, 1) == "b" && Text("a: b: c").rfind(": ") == 4 && Text("a").substr(5).empty());
static_assert(permute(Dims{5, 6, 7}, inverse_permutation({1, 2, 0})) == Dims{7, 5, 6});
static_assert(range(0, 20).back() == 19, "a list spills to the heap in constant evaluation too");

TEST_CASE("a small vector keeps its values as it spills and shrinks") {
  Dims list = range(0, 8);
  list.insert(1, 50);
  Dims copy = list;
  list.erase(0);
  CHECK(list == joined({50}, range(1, 8)));
  CHECK(copy.size() == 9);
  copy = Dims{3};
  CHECK(copy == Dims{3});
}

TEST_CASE("text can be appended to itself") {
  Text text = "ab";
  for (int i = 0; i < 3; ++i) text += text;
  CHECK(std::string(text) == "abababababababab");
}

TEST_CASE("the value of an error is thrown, as an Error and as a std::exception") {
  const xshape::Result<int> failed = xshape::Error("no 7");
  CHECK_THROWS_AS(static_cast<void>(failed.value()), xshape::Error);
  CHECK_THROWS_WITH_AS(static_cast<void>(*failed), "no 7", std::exception);
  CHECK(xshape::Result<int>(3).value() == 3);
}
