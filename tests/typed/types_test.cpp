// Shapes and layouts as types, and the way to them from text and from run-time shapes.
#include <doctest/doctest.h>

#include <string>

#include "ops/support.hpp"

// Each shape has one type.
static_assert(is<"f32[2,?,<=8]">(Shape<f32, 2, dyn, bounded(8)>{}) && is<"token[]">(Shape<xs::token>{}));
static_assert(is<"(pred[], (), (s4[1]))">(Tuple<Shape<pred>, Tuple<>, Tuple<Shape<s4, 1>>>{}));
static_assert(is<"f32[2,3]{1,0:L(1)S(0)}">(Shape<f32, 2, 3>{}));
static_assert(is<"f32[2,3]">(Shape<f32, 2, 3>::with_layout<Layout<0, 1>>::with_layout<Layout<1, 0>>{}));
static_assert(s<"f32[2]"> != s<"f32[<=2]"> && s<"f32[2,3]"> != s<"f32[2,3]{0,1}">);

using Tiled = Shape<f32, 3, 5>::with_layout<Layout<1, 0>::with_tiles<xs::Tile<2, 2>>>;
using Elaborate = Layout<0, 1>::with_tiles<xs::Tile<8, 128>, xs::Tile<xs::combine, 2>>::with_element_bits<
    4>::with_memory_space<1>::with_tail_padding<16>;
static_assert(is<"f32[3,5]{1,0:T(2,2)}">(Tiled{}));
static_assert(is<"s4[3,5]{0,1:T(8,128)(*,2)L(16)E(4)S(1)}">(Shape<s4, 3, 5>::with_layout<Elaborate>{}));
static_assert(std::is_same_v<Layout<1, 0>::with_memory_space<1>::with_memory_space<0>, Layout<1, 0>>);
static_assert(is<"f32[2,<=4]{0,1}">(xs::shape_t<"f32[2,3,<=4]{0,2,1}">::without_dimension<1>{}));
static_assert(is<"s8[?]">(Shape<f32, dyn>::with_element_type<s8>{}));

static_assert(xs::static_array_shape<Tiled> && !xs::static_array_shape<Tuple<>> && xs::static_shape<Tuple<>>);
static_assert(!xs::static_shape<DynShape>);
static_assert(Tiled::rank() == 2 && Tiled::dim(1) == 5 && Tiled::is_static() && !s<"(f32[], (f32[<=1]))">.is_static());

// Whatever takes a run-time shape takes a static one.
static_assert(xs::to_string(Tiled{}) == "f32[3,5]" && xs::to_string_with_layout(Tiled{}) == "f32[3,5]{1,0:T(2,2)}");
static_assert(xs::element_count(Tiled{}) == 15 && xs::byte_size(Tiled{}) == 60 && *xs::stored_byte_size(Tiled{}) == 96);
static_assert(*xs::offset_of(Tiled{}, {2, 3}) == 17 && *xs::index_at(Tiled{}, 17) == xs::Dims{2, 3});
static_assert(*xs::element_strides(s<"f32[2,3]{0,1}">) == xs::Dims{1, 2});
static_assert(xs::equal(Tiled{}, s<"f32[3,5]">, {.ignore_tiles = true}) && xs::compatible(Tiled{}, s<"f32[?,<=5]">));
static_assert(xs::hash(Tiled{}) != xs::hash(s<"f32[3,5]">));
static_assert(xs::subshape(s<"(s8[], (f32[2]))">, {1, 0}) == s<"f32[2]">);
static_assert(xs::shape_from_proto(xs::to_proto(Tiled{})) == Tiled{});
static_assert(xs::ShapeLayout(Tiled{}).matches_layout_in(s<"f32[3,5]">, {.minor_to_major_only = true}));

// A cast succeeds if every value of the given shape is a value of the wanted one.
template <xs::FixedText wanted>
constexpr bool casts(std::string_view given) {
  return xs::shape_cast<xs::shape_t<wanted>>(xs::parse_shape(given)).ok();
}
static_assert(casts<"f32[2,?,<=4]">("f32[2,7,3]") && casts<"f32[?,<=4]">("f32[?,<=3]") && casts<"(s8[?])">("(s8[1])"));
static_assert(!casts<"f32[2]">("f32[?]") && !casts<"f32[2]">("f32[<=2]") && !casts<"f32[<=4]">("f32[5]"));
static_assert(!casts<"f32[<=4]">("f32[?]") && !casts<"f32[?]">("f16[2]") && !casts<"(s8[])">("(s8[], s8[])"));
static_assert(casts<"f32[2,3]{0,1}">("f32[2,3]{0,1}") && !casts<"f32[2,3]">("f32[2,3]{0,1}") &&
              !casts<"f32[]">("f32["));

TEST_CASE("a failed cast names both shapes") {
  const auto why = [](const char* given) -> std::string {
    return xs::shape_cast<Shape<f32, dyn, 3>>(xs::parse_shape(given)).error().message();
  };
  CHECK(why("f32[2,4]") == "shape_cast: f32[2,4] does not fit f32[?,3]");
  CHECK(why("f32[2,3]{0,1}") == "shape_cast: f32[2,3]{0,1} does not have the layout of f32[?,3]{1,0}");
}
