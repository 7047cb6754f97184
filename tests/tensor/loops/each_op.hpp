// Every elementwise op and conversion on one element type. The types are spread over several files, since one would
// take g++ 15 GB.
#pragma once

#include <utility>

#include "tensor/loops/support.hpp"

namespace loop_tests {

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

template <class T>
void check_each_op() {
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

template <class T>
void check_each_conversion() {
  const auto x = drawn<Tensor<T, dyn>>(Values::with_edges, 333);
  [&]<class... To>(To...) { (check(xs::convert<To>, x), ...); }(pred{}, s8{}, u8{}, s16{}, u16{}, s32{}, u32{}, s64{},
                                                                u64{}, f32{}, f64{});
  check(xs::bitcast_convert<xs::detail::simd::SignedOfSize<sizeof(T)>>, x);
}

}  // namespace loop_tests
