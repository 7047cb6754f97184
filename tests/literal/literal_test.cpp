#include <doctest/doctest.h>

#include <complex>
#include <xshape/literal/literal.hpp>

namespace {

namespace xs = xshape;
using xs::ElementType;
using xs::Literal;

static_assert(Literal::from<int>({2, 2}, {1, 2, 3, 4}).get<int>({1, 0}) == 3);

TEST_CASE("a literal starts at zero and holds what is set") {
  Literal matrix(xs::DynShape(ElementType::c64, {2, 2}));
  matrix.set<xs::c64>({0, 1}, {1, -2});
  CHECK(matrix.values<xs::c64>() == xs::Vector<xs::c64>{{0, 0}, {1, -2}, {0, 0}, {0, 0}});
  CHECK(matrix.bytes().size() == 32);
}

TEST_CASE("a literal refuses the wrong type, index, count or shape") {
  const Literal row = Literal::from<float>({2}, {1, 2});
  CHECK_THROWS_WITH(row.get<double>({0}), "a literal f32[2] has no f64 elements");
  CHECK_THROWS_WITH(row.get<float>({2}), "index {2} is outside f32[2]");
  CHECK_THROWS_WITH(Literal::from<float>({3}, {1, 2}), "f32[3] has 3 elements, but 2 were given");
  CHECK_THROWS_WITH(Literal(xs::DynShape(ElementType::f32, {xs::dyn})), doctest::Contains("needs known sizes"));
  CHECK_THROWS_WITH(Literal(xs::DynShape(ElementType::f32, {INT64_MAX, 2})), doctest::Contains("too large"));
}

TEST_CASE("a literal copies a view with any strides") {
  const Literal source = Literal::from<xs::s16>({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto copy = [&](std::int64_t first, const xs::Dims& sizes, const xs::Dims& strides) {
    return Literal(xs::LiteralView{ElementType::s16, source.view().data + 2 * first, sizes, strides}).values<xs::s16>();
  };
  CHECK(copy(0, {3, 2}, {1, 3}) == xs::Vector<xs::s16>{1, 4, 2, 5, 3, 6});
  CHECK(copy(5, {2, 2}, {-3, -2}) == xs::Vector<xs::s16>{6, 4, 3, 1});
  CHECK(copy(3, {2, 3}, {0, 1}) == xs::Vector<xs::s16>{4, 5, 6, 4, 5, 6});
  CHECK(copy(0, {0, 3}, {3, 1}).empty());
}

TEST_CASE("literals are equal when their bits are, and a tuple's leaves are depth first") {
  CHECK(Literal::scalar(0.0) != Literal::scalar(-0.0));
  CHECK(Literal::scalar(__builtin_nan("")) == Literal::scalar(__builtin_nan("")));
  const Literal nested = Literal::tuple({Literal::tuple({Literal::scalar(1), Literal()}), Literal::scalar(true)});
  REQUIRE(nested.leaves().size() == 2);
  CHECK(nested.leaves()[0].type == ElementType::s32);
  CHECK(nested.leaves()[1].type == ElementType::pred);
}

}  // namespace
