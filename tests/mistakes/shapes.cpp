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

#if MISTAKE == 14  // error: expect: the value is f32[2,3], but should be f32[3,2]
auto expected = xs::expect<Shape<f32, 3, 2>>(matrix);
#else
auto expected = xs::expect<Shape<f32, 2, 3>>(matrix);
#endif

#if MISTAKE == 15  // error: get: a tuple of 4 has no member 4; they are counted from 0
auto fifth = xs::get<4>(xs::tuple(matrix, matrix, matrix, matrix));
#else
auto fourth = xs::get<3>(xs::tuple(matrix, matrix, matrix, matrix));
#endif

#if MISTAKE == 16  // error: reshape: size -1 is negative; xs::dyn stands for an unknown size
auto pairs = xs::reshape<-1, 2>(matrix);
#else
auto pairs = xs::reshape<dyn, 2>(matrix);
#endif

#if MISTAKE == 17  // error: concatenate: the dimension is missing; give it in the angle brackets, or as the last argument
auto both = xs::concatenate<>(matrix, matrix);
#elif MISTAKE == 18  // error: missing template arguments | clang: requires template arguments
auto both = xs::concatenate(matrix, matrix);
#else
auto both = xs::concatenate<-2>(matrix, matrix);
#endif

constexpr Shape<f32, 1, "H", "W", 4> picture;
constexpr auto returned = xs::repeat<"b h w c -> b (h 2) (w 2) c">(xs::max_pool2d(picture));
#if MISTAKE == 19  // error: add: f32[1,H,W,4] dimension 1 is H, but f32[1,2*(H/2),2*(W/2),4] dimension 1 is 2*(H/2)
auto skip = picture + returned;
#else
auto skip = xs::block<0, 1, 0, "2*(H/2)", 0, "2*(W/2)">(picture) + returned;
#endif

#if MISTAKE == 20  // error: split: axis 0 of f32[2*d+1] has size 2*d+1, which does not divide into 2 equal parts
auto halves = xs::split<2>(Shape<f32, "2*d+1">{});
#else
auto halves = xs::split<2>(Shape<f32, "2*d+2">{});
#endif

#if MISTAKE == 21  // error: dynamic-update-slice: update f32[L+1] dimension 0 has size L+1, but operand f32[L] has only L there
auto updated = xs::dynamic_update_slice(Shape<f32, "L">{}, Shape<f32, "L+1">{}, 0);
#else
auto updated = xs::dynamic_update_slice(Shape<f32, "L+1">{}, Shape<f32, "L">{}, 0);
#endif

#if MISTAKE == 22  // error: twice: the result f32[m] does not follow from the arguments of T[...,n] -> f32[m]
auto other = xs::define_op<"twice", "T[...,n] -> f32[m]">([](auto, auto) {});
#endif
constexpr auto twice = xs::define_op<"twice", "T[...,n] -> T[...,2*n]">([](auto, auto) {});
#if MISTAKE == 23  // error: twice: argument 0 is f32[], but must be T[...,n]
auto doubled = twice(Shape<f32>{});
#else
auto doubled = twice(matrix);
#endif

#if MISTAKE == 24  // error: Mapping: the offsets of f32[200,200]{1,0} do not fit in s16
xs::Mapping<Shape<f32, 200, 200>, short> at;
#else
xs::Mapping<Shape<f32, 200, 200>, int> at;
#endif
// clang-format on
