// Ops that move elements, on static shapes.
#include "support.hpp"

static_assert(is<"(f32[2,3], token[])">(xs::copy(s<"(f32[2,3]{0,1}, token[])">)));
static_assert(refuses(xs::copy, s<"f32[]">, s<"f32[]">));

static_assert(is<"f32[4,?,<=2]">(xs::broadcast<4, dyn>(s<"f32[<=2]">)));
static_assert(refuses(xs::broadcast<4294967296, 4294967296>, s<"f32[]">));
constexpr auto spread = xs::broadcast_in_dim<xs::BroadcastDims{.sizes = {2, 3, 4}, .dimensions = {2, 0}}>;
static_assert(is<"f32[2,3,4]">(spread(s<"f32[?,1]">)) && refuses(spread, s<"f32[2,4]">));

static_assert(is<"f32[4,6]">(xs::reshape<4, 6>(s<"f32[2,3,4]">)) && refuses(xs::reshape<5, 5>, s<"f32[2,3,4]">));
static_assert(is<"f32[6,4]">(xs::reshape<dyn, 4>(s<"f32[2,3,4]">)) &&
              is<"f32[?,4]">(xs::reshape<dyn, 4>(s<"f32[?,8]">)));
static_assert(is<"f32[<=6,4]">(xs::reshape<6, 4>(s<"f32[<=2,3,4]">)) && is<"f32[]">(xs::reshape<>(s<"f32[1,1]">)));
static_assert(is<"f32[1,1,1,1,1,1,1,1,1,2]">(xs::reshape<1, 1, 1, 1, 1, 1, 1, 1, 1, 2>(s<"f32[2]">)));
constexpr auto by_columns = xs::reshape_in_order<xs::ReshapeDims{.dimensions = {1, 0}, .sizes = {6}}>;
static_assert(is<"f32[6]">(by_columns(s<"f32[2,3]">)) && refuses(by_columns, s<"f32[6]">));

static_assert(is<"f32[?,2,<=3]">(xs::transpose<2, 0, 1>(s<"f32[2,<=3,?]">)) &&
              refuses(xs::transpose<0, 0>, s<"f32[2,3]">));
static_assert(is<"f32[9,8,7,6,5,4,3,2,1]">(xs::transpose<8, 7, 6, 5, 4, 3, 2, 1, 0>(s<"f32[1,2,3,4,5,6,7,8,9]">)));
static_assert(is<"f32[2,?]">(xs::reverse<1>(s<"f32[2,?]">)) && refuses(xs::reverse<2>, s<"f32[2,3]">));
static_assert(is<"s32[2,3]">(xs::iota<1>(s<"s32[2,3]">)) && refuses(xs::iota<1>, s<"s32[2]">));

constexpr auto every_third = xs::slice<xs::Slice{.starts = {1}, .limits = {8}, .strides = {3}}>;
static_assert(is<"f32[3]">(every_third(s<"f32[?]">)) && is<"f32[<=3]">(every_third(s<"f32[<=8]">)));
static_assert(refuses(every_third, s<"f32[7]">));

constexpr auto spaced = xs::pad<xs::Padding{.low = {-3}, .high = {1}, .interior = {2}}>;
static_assert(is<"f32[8]">(spaced(s<"f32[4]">, 0)) && is<"f32[?]">(spaced(s<"f32[?]">, s<"f32[]">)));
static_assert(refuses(spaced, s<"f32[1]">, 0) && refuses(spaced, s<"u8[4611686018427387904]">, 0));

static_assert(is<"f32[<=7,3]">(xs::concatenate<0>(s<"f32[1,?]">, s<"f32[<=2,3]">, s<"f32[4,3]">)));
static_assert(is<"f32[?]">(xs::concatenate<0>(s<"f32[1]">, s<"f32[?]">)));
static_assert(refuses(xs::concatenate<0>, s<"f32[1,2]">, s<"f32[1,3]">));

static_assert(is<"f32[2,3]">(xs::dynamic_slice<2, 3>(s<"f32[?,3]">, s<"u8[]">, 0)));
static_assert(is<"f32[2,<=3]">(xs::dynamic_slice<2, 3>(s<"f32[4,<=3]">, s<"s32[2]">)));
static_assert(refuses(xs::dynamic_slice<5>, s<"f32[4]">, 0) && refuses(xs::dynamic_slice<2>, s<"f32[4]">));
static_assert(is<"f32[?,3]">(xs::dynamic_update_slice(s<"f32[?,3]">, s<"f32[2,2]">, 0, 1)));
static_assert(is<"f32[4,3]">(xs::dynamic_update_slice(s<"f32[4,3]">, s<"f32[2,2]">, s<"s32[2]">)));
static_assert(refuses(xs::dynamic_update_slice, s<"f32[4]">, s<"f32[5]">, 0));

constexpr auto take_rows = xs::gather<xs::GatherDims{{1}, {0}, {0}, 1, {1, 4}}>;
static_assert(is<"f32[?,4]">(take_rows(s<"f32[10,4]">, s<"s32[?]">)) &&
              refuses(take_rows, s<"f32[10,3]">, s<"s32[7]">));
constexpr auto put_rows = xs::scatter<xs::ScatterDims{{1}, {0}, {0}, 1}>;
static_assert(is<"f32[10,4]">(put_rows(s<"f32[10,4]">, s<"s32[<=7]">, s<"f32[<=7,4]">, xs::add)));
static_assert(is<"(f32[9,4], s8[9,4])">(put_rows(s<"f32[9,4]">, s<"s8[9,4]">, s<"s32[7]">, s<"f32[7,4]">, s<"s8[7,4]">,
                                                 [](auto, auto, auto x, auto y) { return xs::tuple(x, y); })));
static_assert(refuses(put_rows, s<"f32[10,4]">, s<"s32[7]">, s<"f32[6,4]">, xs::add));

static_assert(is<"s32[]">(xs::get_dimension_size<1>(s<"f32[2,?]">)) && refuses(xs::get_dimension_size<1>, s<"f32[2]">));
static_assert(is<"f32[2,<=3]">(xs::set_dimension_size<1>(s<"f32[2,3]">, s<"s32[]">)));
static_assert(refuses(xs::set_dimension_size<1>, s<"f32[2,3]">, s<"s64[]">));
