#include <xshape/shapes.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr Shape<f32, 2, 3> matrix;
constexpr Shape<f32, 3> row;
constexpr Shape<f32, 1, 8, 8, 3> image;

// clang-format off
#if MISTAKE == 1  // error: dot: lhs f32[2,3] dimension 1 has size 3, but rhs f32[4,5] dimension 0 has size 4
auto product = xs::dot(matrix, Shape<f32, 4, 5>{});
#else
auto product = xs::dot(matrix, Shape<f32, 3, 5>{});
#endif

#if MISTAKE == 2  // error: add: lhs f32[2,3] dimension 1 has size 3, but rhs f32[2] dimension 0 has size 2
auto sum = matrix + Shape<f32, 2>{};
#else
auto sum = matrix + row;
#endif

#if MISTAKE == 3  // error: multiply: a floating scalar cannot take the element type of s32[2]; convert the array first
auto half = Shape<s32, 2>{} * 0.5;
#else
auto half = Shape<f32, 2>{} * 0.5;
#endif

#if MISTAKE == 4  // error: transpose: {1,1} is not a permutation of the 2 dimensions of f32[2,3]
auto turned = xs::transpose<1, 1>(matrix);
#else
auto turned = xs::transpose<1, 0>(matrix);
#endif

#if MISTAKE == 5  // error: reduce: takes n operands, n initial values and a function, but was given 1 operands and 1 functions
auto total = xs::reduce<1>(matrix, xs::add);
#else
auto total = xs::reduce<1>(matrix, 0, xs::add);
#endif

#if MISTAKE == 6  // error: reduce: the reducer accumulates in parameter 0, which is f32[], but gives pred[] for it
auto largest = xs::reduce<1>(matrix, 0, [](auto a, auto b) { return a > b; });
#else
auto largest = xs::reduce<1>(matrix, 0, [](auto a, auto b) { return xs::maximum(a, b); });
#endif

// The ops that follow a mistake add no error of their own.
constexpr auto layer = [](const auto& x, const auto& w) { return xs::tanh(xs::dot(x, w) + 1); };
#if MISTAKE == 7  // error in 1 function: dot: lhs f32[2,3] dimension 1 has size 3, but rhs f32[2,3] dimension 0 has size 2
auto output = layer(matrix, matrix);
#else
auto output = layer(matrix, row);
#endif

#if MISTAKE == 8  // error: conv2d: input f32[1,8,8,3] has 3 features in dimension 3, but kernel f32[3,3,4,8] takes 4 in dimension 2
auto features = xs::conv2d(image, Shape<f32, 3, 3, 4, 8>{});
#else
auto features = xs::conv2d(image, Shape<f32, 3, 3, 3, 8>{});
#endif

#if MISTAKE == 9  // error: sum: axis 2 is out of range for f32[2,3], whose rank is 2
auto sums = xs::sum<2>(matrix, xs::keep_dims);
#else
auto sums = xs::sum<1>(matrix, xs::keep_dims);
#endif

#if MISTAKE == 10  // error: einsum: j has size 3 in operand 0, f32[2,3], but size 2 in operand 1, f32[2,3]
auto gram = xs::einsum<"ij,jk->ik">(matrix, matrix);
#else
auto gram = xs::einsum<"ij,kj->ik">(matrix, matrix);
#endif

#if MISTAKE == 11  // error: einsum: ij->k has k in its output, but in no operand
auto columns = xs::einsum<"ij->k">(DynShape(matrix));
#else
auto columns = xs::einsum<"ij->j">(DynShape(matrix));
#endif

#if MISTAKE == 12  // error: layout {0,0} is not a permutation of the 2 dimensions of f32[2,3]
using Stored = Shape<f32, 2, 3>::with_layout<Layout<0, 0>>;
#else
using Stored = Shape<f32, 2, 3>::with_layout<Layout<0, 1>>;
#endif

// In a function that an op takes. The op and the function count as two.
#if MISTAKE == 13  // error in 2 functions: dot: lhs f32[2,3] dimension 1 has size 3, but rhs f32[2,3] dimension 0 has size 2
constexpr auto step = [](const auto& state) { return xs::dot(state, state); };
#else
constexpr auto step = [](const auto& state) { return state + state; };
#endif
auto last = xs::while_loop([](const auto& state) { return xs::sum(state) < 3; }, step, matrix);
// clang-format on
