// Ops that call functions, tuples and collectives, on static shapes.
#include "support.hpp"

constexpr auto unchanged = [](auto x) { return x; };
constexpr auto doubled = [](auto x) { return xs::concatenate<0>(x, x); };
constexpr auto larger_with_index = [](auto best, auto at, auto value, auto index) {
  return xs::tuple(xs::maximum(best, value), xs::select(value > best, index, at));
};

static_assert(is<"f32[?,<=4]">(xs::reduce<1>(s<"f32[?,3,<=4]">, 0, xs::add)));
static_assert(is<"(f32[2], s32[2])">(xs::reduce<1>(s<"f32[2,3]">, s<"s32[2,3]">, 0, 0, larger_with_index)));
static_assert(refuses(xs::reduce<2>, s<"f32[2,3]">, 0, xs::add) &&
              refuses(xs::reduce<0>, s<"f32[2]">, s<"f32[1]">, xs::add));
static_assert(refuses(xs::reduce<0>, s<"f32[2]">, 0, xs::bit_and) && refuses(xs::reduce<0>, s<"f32[2]">, 0, unchanged));
static_assert(sentence(xs::reduce<0>, s<"f32[2]">, 0, xs::lt) ==
              "reduce: the reducer accumulates in parameter 0, which is f32[], but gives pred[] for it");

constexpr xs::Window two_by_two{.sizes = {2, 2}, .strides = {2, 2}};
static_assert(is<"f32[?,<=3]">(xs::reduce_window<two_by_two>(s<"f32[?,<=7]">, 0, xs::maximum)));
static_assert(is<"(f32[2,2], s32[2,2])">(xs::reduce_window<two_by_two>(s<"f32[4,4]">, s<"s32[4,4]">, 0, 0,
                                                                       larger_with_index)));
static_assert(refuses(xs::reduce_window<two_by_two>, s<"f32[4]">, 0, xs::maximum));
static_assert(is<"f32[4,?]">(xs::select_and_scatter<two_by_two>(s<"f32[4,?]">, s<"f32[2,3]">, 0, xs::ge, xs::add)));
static_assert(refuses(xs::select_and_scatter<two_by_two>, s<"f32[4,6]">, s<"f32[4,6]">, 0, xs::ge, xs::add));
static_assert(refuses(xs::select_and_scatter<two_by_two>, s<"f32[4,6]">, s<"f32[2,3]">, 0, xs::add, xs::add));

static_assert(is<"pred[<=2]">(xs::map(s<"f32[<=2]">, s<"f32[2]">, xs::lt)));
static_assert(refuses(xs::map, s<"f32[2]">, s<"f32[3]">, xs::lt) && refuses(xs::map, s<"f32[2]">, xs::broadcast<2>));
static_assert(is<"f32[2,?]">(xs::sort<1>(s<"f32[2,?]">, xs::lt)) && refuses(xs::sort<1>, s<"f32[2,3]">, xs::add));
static_assert(is<"(f32[5], s32[5])">(xs::sort<0>(s<"f32[5]">, s<"s32[5]">,
                                                 [](auto a, auto b, auto, auto) { return a < b; })));
static_assert(is<"(f32[?,3], s32[?,3])">(xs::topk<3>(s<"f32[?,<=9]">)) && refuses(xs::topk<3, false>, s<"f32[2]">));

static_assert(is<"(f32[?], (token[]))">(xs::tuple(s<"f32[?]">, s<"(token[])">)));
static_assert(refuses(xs::tuple, unchanged));
static_assert(is<"(s8[<=2])">(xs::get_tuple_element<1>(s<"(f32[], (s8[<=2]))">)));
static_assert(refuses(xs::get_tuple_element<1>, s<"(f32[])">) && refuses(xs::get_tuple_element<0>, s<"f32[2]">));
static_assert(is<"(f32[<=2])">(xs::tuple_select(s<"pred[]">, s<"(f32[2])">, s<"(f32[<=2])">)));
static_assert(refuses(xs::tuple_select, s<"pred[]">, s<"(f32[2])">, s<"(f32[3])">));

static_assert(is<"f32[2,4]">(xs::call(xs::dot, s<"f32[2,3]">, s<"f32[3,4]">)) &&
              is<"f32[?]">(xs::call(doubled, s<"f32[?]">)));
static_assert(refuses(xs::call, xs::dot, s<"f32[2]">, s<"f32[3]">) &&
              refuses(xs::call, unchanged, s<"f32[]">, s<"f32[]">));

constexpr auto always = [](auto) { return s<"pred[]">; };
static_assert(is<"(s32[], f32[?])">(xs::while_loop(always, unchanged, s<"(s32[], f32[?])">)));
static_assert(refuses(xs::while_loop, always, doubled, s<"f32[2]">) &&
              refuses(xs::while_loop, unchanged, unchanged, s<"f32[]">));

static_assert(is<"f32[4]">(xs::conditional(s<"pred[]">, s<"f32[2]">, doubled, s<"f32[4]">, unchanged)));
static_assert(is<"f32[<=8]">(xs::conditional(s<"s32[]">, s<"f32[8]">, unchanged, s<"f32[?]">, unchanged, s<"f32[4]">,
                                             doubled)));
static_assert(refuses(xs::conditional, s<"pred[]">, s<"f32[2]">, doubled, s<"f32[2]">, unchanged));
static_assert(refuses(xs::conditional, s<"pred[]">, s<"f32[2]">, unchanged));

constexpr xs::Shards four{.dimension = 0, .count = 4};
static_assert(is<"(f32[2], f32[?])">(xs::all_reduce(s<"f32[2]">, s<"f32[?]">, xs::add)));
static_assert(refuses(xs::all_reduce, s<"f32[2]">, xs::lt));
static_assert(is<"f32[8,<=3]">(xs::all_gather<four>(s<"f32[2,<=3]">)) && refuses(xs::all_gather<four>, s<"f32[]">));
static_assert(is<"f32[2,?]">(xs::reduce_scatter<four>(s<"f32[8,?]">, xs::add)));
static_assert(refuses(xs::reduce_scatter<four>, s<"f32[6]">, xs::add));
constexpr auto exchange = xs::all_to_all<xs::AllToAll{.split_dimension = 0, .concat_dimension = 1, .count = 2}>;
static_assert(is<"f32[2,6]">(exchange(s<"f32[4,3]">)) && is<"f32[?,6]">(exchange(s<"f32[?,3]">)) &&
              refuses(exchange, s<"f32[3,3]">));
static_assert(is<"(f32[2], f32[2])">(xs::all_to_all_tuple(s<"f32[2]">, s<"f32[2]">)));
static_assert(refuses(xs::all_to_all_tuple, s<"f32[2]">, s<"f32[3]">));
static_assert(is<"f32[<=2]">(xs::collective_permute<0, 1, 1, 0>(s<"f32[<=2]">)));
static_assert(refuses(xs::collective_permute<0, 1, 2, 1>, s<"f32[2]">));
