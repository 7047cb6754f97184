#include <xshape/shapes.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr auto keep = [](const auto& carry, const auto& row) { return xs::tuple(carry, row); };
constexpr auto total = [](const auto& carry, const auto& row) { return xs::tuple(carry + row, row); };

// clang-format off
void on_shapes(Shape<f32, 2, 3> x, Shape<f32, 3> v) {
#if MISTAKE == 1  // error: take: index f32[3] must have integer elements
  xs::take<0>(x, v);
#else
  xs::take<0>(x, 1);
#endif

#if MISTAKE == 2  // error: take_along_axis: index s32[3,3] dimension 0 has size 3, but operand f32[2,3] dimension 0 has size 2
  xs::take_along_axis(x, Shape<s32, 3, 3>{});
#else
  xs::take_along_axis(x, xs::argsort(x));
#endif

#if MISTAKE == 3  // error: block: 1 to 4 is no range within axis 1 of f32[2,3]
  xs::block<0, 2, 1, 4>(x);
#else
  xs::block<0, 2, 1, 3>(x);
#endif

#if MISTAKE == 4  // error: update_block: value f32[3] dimension 0 has size 3, but block f32[2,2] dimension 1 has size 2
  xs::update_block<0, 2, 0, 2>(x, v);
#else
  xs::update_block<0, 1>(x, v);
#endif

#if MISTAKE == 5  // error: cross: the last axis of f32[3,2] must have size 3
  xs::cross(xs::transpose<>(x), v);
#else
  xs::cross(x, v);
#endif

#if MISTAKE == 6  // error: det: f32[2,3] is not a square matrix, or a batch of them
  xs::det(x);
#else
  xs::det(xs::diag(v));
#endif

#if MISTAKE == 7  // error: tril: operand f32[3] must have rank 2 or more
  xs::tril(v);
#else
  xs::tril(x);
#endif

#if MISTAKE == 8  // error: block_matrix: 3 blocks do not make rows of 2
  xs::block_matrix<2>(x, x, x);
#else
  xs::block_matrix<3>(x, x, x);
#endif

#if MISTAKE == 9  // error: norm: axis 2 is out of range for f32[2,3], whose rank is 2
  xs::norm<2>(x);
#else
  xs::norm<1>(x);
#endif

#if MISTAKE == 10  // error: where: condition pred[3] dimension 0 has size 3, but on_true f32[3,2] dimension 1 has size 2
  xs::where(v > 0, xs::transpose<>(x), 0);
#else
  xs::where(v > 0, x, 0);
#endif

#if MISTAKE == 11  // error: conv1d: input f32[2,3] and kernel f32[3] must both have rank 3
  xs::conv1d(x, v);
#else
  xs::conv1d(xs::expand_dims<0>(x), xs::expand_dims<0, 2>(v));
#endif

#if MISTAKE == 12  // error: random::normal: key f32[3] must be u32[2], as xs::random::key gives
  xs::random::normal<f32, 4>(v);
#else
  xs::random::normal<f32, 4>(Shape<u32, 2>{});
#endif

#if MISTAKE == 13  // error: tree_map: the tuples of (f32[2,3], f32[3]) and f32[3] do not nest alike
  xs::tree_map(xs::add, xs::tuple(x, v), v);
#else
  xs::tree_map(xs::add, xs::tuple(x, v), xs::tuple(x, v));
#endif

#if MISTAKE == 14  // error: scan: input f32[2,3] dimension 0 has size 2, but input f32[3] dimension 0 has size 3
  xs::scan(keep, v, xs::tuple(x, v));
#else
  xs::scan(keep, v, xs::tuple(x, x));
#endif

#if MISTAKE == 15  // error: scan: each step must give the same shapes, but f32[] is followed by f32[3]
  xs::scan(total, 0, x);
#else
  xs::scan(total, v, x);
#endif

#if MISTAKE == 16  // error: grad: the function gives f32[3], but needs to give one floating scalar; sum it, or take its jacobian
  xs::grad(xs::tanh)(v);
#else
  xs::jacobian(xs::tanh)(v);
#endif

#if MISTAKE == 17  // error: value_and_grad: argument 0 is s32[], but only floats have derivatives
  xs::value_and_grad(xs::negate)(Shape<s32>{});
#else
  xs::value_and_grad(xs::negate)(Shape<f32>{});
#endif
}
// clang-format on
