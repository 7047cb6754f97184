#include "xshape/extras/mdspan.hpp"

#include <doctest/doctest.h>

#ifdef __cpp_lib_mdspan

namespace mdspan_test {

namespace xs = xshape;
using namespace xshape::types;
constexpr std::size_t open = std::dynamic_extent;

template <class T>
concept has_mdspan = requires(T&& value) { xs::to_mdspan(static_cast<T&&>(value)); };
static_assert(has_mdspan<Tensor<f32, 2>&> && has_mdspan<xs::TensorView<f32, 2>> && !has_mdspan<Tensor<f32, 2>>);

TEST_CASE("a Mapping is a layout") {
  float data[24] = {};
  const auto tiled = xs::to_mdspan(data, xs::Mapping<xs::shape_t<"f32[n,5]{1,0:T(2,2)}">, int>(3));
  tiled[2, 3] = 7;
  CHECK(data[17] == 7);
  CHECK((tiled.extent(0) == 3 && tiled.mapping().required_span_size() == 24));
  CHECK((!tiled.is_strided() && !tiled.is_exhaustive()));

  const auto columns = xs::to_mdspan(data, xs::Mapping<xs::shape_t<"f32[4,?]{0,1}">>(6));
  CHECK((columns.is_exhaustive() && columns.stride(1) == 4));
  CHECK(xs::view(columns)(1, 4) == 7);
}

TEST_CASE("a view of an mdspan keeps its static extents and shares its memory") {
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = xs::view(std::mdspan(data, std::extents<int, open, 3>(2)));
  static_assert(std::is_same_v<decltype(x), const xs::TensorView<f32, dyn, 3>>);
  CHECK(xs::dot(x, Tensor<f32, 3>::from({1, 10, 100})) == Tensor<f32, dyn>::from({321, 654}));
  x(1, 0) = 9;
  CHECK(data[3] == 9);
}

TEST_CASE("each standard layout is viewed") {
  const s32 data[] = {1, 2, 3, 4, 5, 6};
  using Square = std::extents<unsigned, 2, 2>;
  const auto left = xs::view(std::mdspan<const s32, Square, std::layout_left>(data));
  static_assert(std::is_same_v<decltype(left), const xs::TensorView<const s32, 2, 2>>);
  CHECK(left == Tensor<s32, 2, 2>::from({1, 3, 2, 4}));
  CHECK(xs::view(std::mdspan(data + 0, std::layout_stride::mapping(Square(), std::array{3, 2}))) ==
        Tensor<s32, 2, 2>::from({1, 3, 4, 6}));
  CHECK(xs::view(std::mdspan<const s32, std::extents<int>>(data + 4))() == 5);
  CHECK(xs::view(std::mdspan<const s32, std::dextents<int, 2>>(nullptr, 0, 3)).dims() == xs::Dims{0, 3});
}

TEST_CASE("an mdspan of a tensor keeps its static sizes and shares its memory") {
  Tensor<f64, dyn, 3, bounded(8)> x(2, 4);
  const auto span = xs::to_mdspan(x);
  static_assert(std::is_same_v<decltype(span), const std::mdspan<f64, std::extents<std::int64_t, open, 3, open>>>);
  static_assert(std::is_same_v<decltype(xs::to_mdspan(std::as_const(x)))::element_type, const f64>);
  CHECK(span.extents() == std::extents<int, 2, 3, 4>());
  span[1, 2, 3] = 7;
  CHECK(x(1, 2, 3) == 7);

  auto scalar = Tensor<s32>::from({5});
  CHECK(xs::to_mdspan(scalar)[] == 5);
  CHECK(xs::to_mdspan(scalar.view())[] == 5);
}

TEST_CASE("an mdspan of a view has its strides") {
  auto x = Tensor<s32, 2, 5>::from({0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  const auto part = x.slice<1, 2, 5>().transposed<1, 0>();
  const auto span = xs::to_mdspan(part);
  static_assert(decltype(span)::static_extent(0) == 3);
  CHECK(&span[2, 1] == &x(1, 4));
  CHECK(xs::view(span) == part);
  CHECK(xs::to_mdspan(xs::TensorView<s32, 1, 2>::strided(x.data(), {0, 3}))[0, 1] == 3);
}

TEST_CASE("a view that mdspan cannot describe is refused") {
  s32 data[4] = {};
  using View = xs::TensorView<s32, 2, 2>;
  CHECK_THROWS_WITH(xs::to_mdspan(View::strided(data, {0, 1})),
                    "to_mdspan: s32[2,2] has the strides {0,1}, which std::layout_stride forbids; copy it to a Tensor");
  CHECK_THROWS_AS(xs::to_mdspan(View::strided(data + 2, {-2, 1})), xs::Error);
  CHECK_THROWS_AS(xs::to_mdspan(View::strided(data, {1, 1})), xs::Error);
  s32 wider[10] = {};
  CHECK_THROWS_AS(xs::to_mdspan(xs::TensorView<s32, 2, 3>::strided(wider, {5, 2})), xs::Error);
}

TEST_CASE("an mdspan joins a signature") {
  s32 data[6] = {};
  const std::mdspan points(data, std::extents<int, std::dynamic_extent, 3>(2));
  static_assert(xs::shaped<decltype(points), "s32[n,3]"> && !xs::shaped<decltype(points), "s32[n,4]">);
  CHECK(xs::match<"s32[n,d]">(points)["n*d"] == 6);
}

}  // namespace mdspan_test

#endif
