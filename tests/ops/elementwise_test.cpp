// Elementwise ops on static shapes.
#include "support.hpp"

namespace {

/// Whether each op maps `good` to itself, and refuses `bad`.
constexpr bool unary_ops_take(auto good, auto bad, const auto&... ops) {
  return ((ops(good) == good && refuses(ops, bad)) && ...);
}

/// Likewise for pairs of them.
constexpr bool binary_ops_take(auto good, auto bad, const auto&... ops) {
  return ((ops(good, good) == good && refuses(ops, bad, bad) && refuses(ops, good, bad)) && ...);
}

constexpr bool compares(const auto&... ops) {
  return ((ops(s<"s32[2,?]">, s<"s32[1,3]">) == s<"pred[2,3]"> && refuses(ops, s<"s32[2]">, s<"s32[3]">)) && ...);
}

constexpr bool place_rows(const auto&... ops) {
  return ((ops(s<"f32[2,3]">, s<"f32[2]">) == s<"f32[2,3]"> && refuses(ops, s<"f32[2,3]">, s<"f32[3]">)) && ...);
}

}  // namespace

static_assert(unary_ops_take(s<"c64[2,?]">, s<"s32[2]">, xs::acos, xs::acosh, xs::asin, xs::asinh, xs::atanh, xs::cosh,
                             xs::cosine, xs::exponential, xs::exponential_minus_one, xs::log, xs::log_plus_one,
                             xs::logistic, xs::rsqrt, xs::sine, xs::sinh, xs::sqrt, xs::tan, xs::tanh));
static_assert(unary_ops_take(s<"bf16[<=2]">, s<"c64[2]">, xs::cbrt, xs::ceil, xs::erf, xs::floor, xs::round_nearest_afz,
                             xs::round_nearest_even));
static_assert(unary_ops_take(s<"u8[2]">, s<"pred[2]">, xs::count_leading_zeros, xs::popcnt, xs::negate));
static_assert(unary_ops_take(s<"s8[2]">, s<"u8[2]">, xs::abs, xs::sign));
static_assert(unary_ops_take(s<"f32[2]">, s<"s32[2]">, xs::real, xs::imag));
static_assert(unary_ops_take(s<"pred[2]">, s<"f32[2]">, xs::bit_not));
static_assert(is<"f64[2]">(xs::abs(s<"c128[2]">)) && is<"f32[2]">(xs::real(s<"c64[2]">)));
static_assert(is<"pred[2]">(xs::is_finite(s<"f16[2]">)) && refuses(xs::is_finite, s<"s32[2]">));
static_assert(is<"f32[2,3]">(xs::negate(s<"f32[2,3]{0,1:T(2)}">)));
static_assert(refuses(xs::tanh, s<"(f32[])">) && refuses(xs::tanh, s<"f32[]">, s<"f32[]">));

static_assert(binary_ops_take(s<"pred[2]">, s<"token[]">, xs::add, xs::multiply, xs::maximum, xs::minimum));
static_assert(binary_ops_take(s<"f32[<=2,?]">, s<"pred[2,3]">, xs::subtract, xs::divide, xs::remainder, xs::power));
static_assert(binary_ops_take(s<"pred[2]">, s<"f32[2]">, xs::bit_and, xs::bit_or, xs::bit_xor));
static_assert(binary_ops_take(s<"s32[2]">, s<"f32[2]">, xs::mulhi, xs::shift_left, xs::shift_right_arithmetic,
                              xs::shift_right_logical));
static_assert(binary_ops_take(s<"f32[2]">, s<"s32[2]">, xs::atan2));
static_assert(is<"c64[2]">(xs::complex(s<"f32[2]">, s<"f32[]">)) && refuses(xs::complex, s<"f16[]">, s<"f16[]">));

// Sizes of 1 stretch, `?` yields to anything else, a known size yields to a bound, and the wider float wins.
static_assert(is<"f32[2,3]">(xs::add(s<"f32[2,1]">, s<"f32[1,3]">)));
static_assert(is<"f32[5,?,<=4,<=4]">(xs::add(s<"f32[?,?,?,4]">, s<"f32[5,1,<=4,<=4]">)));
static_assert(is<"f64[2]">(xs::add(s<"f16[2]">, s<"f64[2]">)));
static_assert(refuses(xs::add, s<"f32[<=4]">, s<"f32[<=5]">) && refuses(xs::add, s<"f32[2,3]">, s<"f32[3]">));
static_assert(sentence(xs::add, s<"f32[2]">, s<"f32[3]">) ==
              "add: lhs f32[2] dimension 0 has size 2, but rhs f32[3] dimension 0 has size 3");

// A C++ scalar takes the array's element type.
static_assert(is<"f16[2]">(xs::multiply(s<"f16[2]">, 0.5)) && is<"u8[2]">(xs::maximum(0, s<"u8[2]">)));
static_assert(refuses(xs::multiply, s<"s32[2]">, 0.5));

// Operators align trailing dimensions.
static_assert(is<"f32[2,3]">(-(s<"f32[2,3]"> + s<"f32[3]"> * 2 - s<"f32[2,1]"> / s<"f32[]">)));
static_assert(is<"pred[2,3]">((s<"f32[3]"> < s<"f32[2,3]">)&(s<"f32[3]"> <= 1)));
static_assert(is<"pred[2,3]">((s<"f32[3]"> > s<"f32[2,3]">) | (s<"f32[3]"> >= 1)));

static_assert(place_rows(xs::add_in_dim<0>, xs::subtract_in_dim<0>, xs::multiply_in_dim<0>, xs::divide_in_dim<0>,
                         xs::remainder_in_dim<0>, xs::power_in_dim<0>, xs::maximum_in_dim<0>, xs::minimum_in_dim<0>,
                         xs::binary_in_dim<xs::Opcode::atan2, 0>));
static_assert(refuses(xs::add_in_dim<1, 0>, s<"f32[2,2,2]">, s<"f32[2,2]">));

static_assert(compares(xs::eq, xs::ne, xs::lt, xs::le, xs::gt, xs::ge, xs::compare<xs::Direction::lt>));
static_assert(is<"pred[]">(xs::eq(s<"c64[]">, s<"c64[]">)) && refuses(xs::lt, s<"c64[]">, s<"c64[]">));
static_assert(refuses(xs::compare<xs::Direction::lt, xs::Ordering::total>, s<"s32[]">, s<"s32[]">));
static_assert(is<"pred[2,3]">(xs::compare_in_dim<xs::Direction::ge, 0>(s<"f32[2]">, s<"f32[2,3]">)));
static_assert(refuses(xs::compare_in_dim<xs::Direction::ge, 1>, s<"f32[2]">, s<"f32[2,3]">));

static_assert(is<"f32[<=2]">(xs::select(s<"pred[<=2]">, s<"f32[2]">, 0)));
static_assert(refuses(xs::select, s<"s32[2]">, s<"f32[2]">, s<"f32[2]">));
static_assert(is<"f32[2,?]">(xs::clamp(0, s<"f32[2,?]">, s<"f32[2,3]">)));
static_assert(refuses(xs::clamp, s<"f32[3]">, s<"f32[2]">, s<"f32[]">));

static_assert(is<"s4[?]">(xs::convert<s4>(s<"f32[?]">)) && refuses(xs::convert<f32>, s<"token[]">));
static_assert(is<"u8[<=3,4]">(xs::bitcast_convert<u8>(s<"f32[<=3]">)));
static_assert(is<"f32[3]">(xs::bitcast_convert<f32>(s<"u8[3,4]">)) && refuses(xs::bitcast_convert<f32>, s<"u8[3]">));
static_assert(is<"f32[2]">(xs::reduce_precision<5, 10>(s<"f32[2]">)) &&
              refuses(xs::reduce_precision<0, 1>, s<"f32[2]">));
