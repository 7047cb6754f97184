// Mixed widths and reductions, on the element types that loops take.
#include "tensor/loops/support.hpp"

namespace loop_tests {

TEST_CASE_TEMPLATE("narrow types in wide lanes", T, EACH_OF(pred, s8, u16, u32, f32)) {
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

TEST_CASE_TEMPLATE("each reduction", T, EACH_OF(pred, s8, u16, s32, u64, f32, f64)) {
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
