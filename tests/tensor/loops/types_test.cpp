// Every elementwise op, conversion and reduction on every element type that loops take.
#include <utility>

#include "tensor/loops/support.hpp"

namespace loop_tests {
namespace {

template <class Op, class... Xs>
void check_if_taken(const Op& op, const Xs&... x) {
  INFO(std::string(Op::Rule::name));
  if constexpr (Op::template accepts<Xs...>) check(op, x...);
}

template <xs::Opcode opcode, class X>
void check_opcode(const X& a, const X& b) {
  using namespace xs::detail;
  if constexpr (info(opcode).family == Family::unary) check_if_taken(xs::Op<rules::Unary<opcode>>{}, a);
  if constexpr (info(opcode).family == Family::binary && opcode != xs::Opcode::complex)
    check_if_taken(xs::Op<rules::Binary<opcode>>{}, a, b);
}

}  // namespace

#define ALL_TYPES pred, s8, u8, s16, u16, s32, u32, s64, u64, f32, f64

TEST_CASE_TEMPLATE("each elementwise op", T, ALL_TYPES) {
  using X = Tensor<T, dyn>;
  const X a = drawn<X>(Values::with_edges, 333), b = drawn<X>(Values::with_edges, 333);
  [&]<std::size_t... code>(std::index_sequence<code...>) {
    (check_opcode<xs::Opcode{code}>(a, b), ...);
  }(std::make_index_sequence<std::size(xs::detail::op_table)>{});
  check(xs::fuse([](const auto& x, const auto& y) {
          return xs::tuple(x<y, x <= y, x> y, x >= y, xs::eq(x, y), xs::ne(x, y), xs::select(x < y, y, x),
                           xs::clamp(y, x, xs::ones_like(x)));
        }),
        a, b);
  check_if_taken(xs::compare<xs::Direction::lt, xs::Ordering::total>, a, b);
}

TEST_CASE_TEMPLATE("each conversion", T, ALL_TYPES) {
  const auto x = drawn<Tensor<T, dyn>>(Values::with_edges, 333);
  [&]<class... To>(To...) { (check(xs::convert<To>, x), ...); }(pred{}, s8{}, u8{}, s16{}, u16{}, s32{}, u32{}, s64{},
                                                                u64{}, f32{}, f64{});
  check(xs::bitcast_convert<xs::detail::simd::SignedOfSize<sizeof(T)>>, x);
}

TEST_CASE_TEMPLATE("narrow types in wide lanes", T, pred, s8, u16, u32, f32) {
  using X = Tensor<T, dyn>;
  const auto beside = [](const auto& a, const auto& b, const auto& wide) {
    if constexpr (std::is_same_v<T, pred>) {
      return xs::tuple(wide + 1, a & ~b, xs::maximum(a, b), a < b, xs::convert<f32>(a));
    } else if constexpr (std::is_integral_v<T>) {
      return xs::tuple(wide + 1, a * b + a > -b, ~a / b, xs::abs(xs::convert<s16>(a - b)), xs::shift_left(a, b),
                       xs::shift_right_logical(a, b), xs::shift_right_arithmetic(a, b), xs::minimum(a + b, a),
                       xs::convert<f32>(a + b));
    } else {
      return xs::tuple(wide + 1, xs::convert<s32>(a), xs::convert<u8>(a),
                       xs::bitcast_convert<u32>(xs::floor(xs::select(a > b, a, 1))), xs::is_finite(a * 1e30 * 1e30));
    }
  };
  const X a = drawn<X>(Values::with_edges, 333), b = drawn<X>(Values::with_edges, 333);
  check(xs::fuse(beside), a, b, tame<Tensor<f32, dyn>>(333));
  check(xs::fuse(beside), a, b, tame<Tensor<f64, dyn>>(333));
}

TEST_CASE_TEMPLATE("each reduction", T, pred, s8, u16, s32, u64, f32, f64) {
  const auto x = drawn<Tensor<T, dyn, dyn>>(std::is_floating_point_v<T> ? Values::tame : Values::with_edges, 5, 37);
  const auto by = [&](const auto& op, T initial) {
    check([&](const auto& all) { return xs::tuple(xs::reduce<0>(all, initial, op), xs::reduce<1>(all, initial, op)); },
          x);
  };
  by(xs::maximum, 0);
  by(xs::minimum, 1);
  if constexpr (!std::is_same_v<T, pred>) {
    by(xs::add, 3);
    by(xs::multiply, 2);
  }
  if constexpr (std::is_integral_v<T>) {
    by(xs::bit_and, static_cast<T>(-1));
    by(xs::bit_or, 0);
    by(xs::bit_xor, 1);
  }
}

}  // namespace loop_tests
