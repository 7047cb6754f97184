// What the everyday functions give and refuse, in constant evaluation.
#include "samples.hpp"

namespace {

template <xs::Dim... sizes>
constexpr Shape<f32, sizes...> floats{};
template <xs::Dim... sizes>
constexpr Shape<s32, sizes...> integers{};

/// A refused static call does not compile, so these ask the same rule through a run-time shape.
constexpr DynShape loose(const DynShape& shape) { return shape; }
constexpr bool refused(const Result<DynShape>& result, std::string_view sentence) {
  return !result.ok() && result.error().message() == sentence;
}

// clang-format off
static_assert(xs::sum<1>(floats<dyn, 3>) == floats<dyn>);
static_assert(xs::mean<0>(floats<dyn, 3>, xs::keep_dims) == floats<1, 3>);
static_assert(xs::max<-1>(floats<bounded(4), 3>, xs::keep_dims) == floats<bounded(4), 1>);
static_assert(xs::min(floats<dyn, 3>) == floats<>);
static_assert(xs::argmax<-1>(floats<dyn, 3>) == integers<dyn>);
static_assert(xs::argmin(floats<dyn, dyn>) == integers<>);
static_assert(xs::any<0>(floats<2, dyn>) == Shape<pred, dyn>{});
static_assert(xs::all(Shape<pred, 0>{}) == Shape<pred>{});
static_assert(xs::cumsum<0>(Shape<u8, dyn, 2>{}) == Shape<u32, dyn, 2>{});
static_assert(refused(xs::sum<2>(loose(floats<2, 3>)), "sum: axis 2 is out of range for f32[2,3], whose rank is 2"));
static_assert(refused(xs::mean<1, -1>(loose(floats<2, 3>)), "mean: axes {1,-1} name an axis of f32[2,3] twice"));
static_assert(refused(xs::max<1>(loose(floats<2, 0>)), "max: axis 1 of f32[2,0] has no elements to choose from"));
static_assert(!xs::min(loose(Shape<c64, 2>{})).ok());
static_assert(refused(xs::argmax<0, 1>(loose(floats<2, 3>)), "argmax: takes one axis of f32[2,3], or none, but was given {0,1}"));
static_assert(!xs::argmin(loose(floats<0>)).ok());
static_assert(!xs::any<-3>(loose(floats<2, 3>)).ok());
static_assert(refused(xs::all(loose(Tuple<>{})), "all: operand () is not an array"));
static_assert(!xs::cumsum<1>(loose(floats<2>)).ok());

static_assert(xs::matmul(floats<dyn, 1, 2, 3>, floats<5, 3, 4>) == floats<dyn, 5, 2, 4>);
static_assert(xs::matmul(floats<3>, floats<3>) == floats<>);
static_assert(!xs::matmul.accepts<Shape<f32, 2, 2, 3>, Shape<f32, 4, 3, 2>>);
static_assert(!xs::matmul.accepts<Shape<f32, 2>, float>);
static_assert(refused(xs::matmul(loose(floats<7, 2, 3>), floats<4, 5>), "matmul: lhs f32[7,2,3] dimension 2 has size 3, but rhs f32[4,5] dimension 0 has size 4"));
static_assert(xs::einsum<"qhd,khd->hqk">(floats<dyn, 4, 8>, floats<dyn, 4, 8>) == floats<4, dyn, dyn>);
static_assert(xs::einsum<"ii">(floats<3, 3>) == floats<>);
static_assert(xs::einsum<"i,j">(floats<2>, floats<3>) == floats<2, 3>);
static_assert(refused(xs::einsum<"ij,jk">(loose(floats<2, 3>), floats<4, 5>), "einsum: j has size 3 in operand 0, f32[2,3], but size 4 in operand 1, f32[4,5]"));
static_assert(refused(xs::einsum<"ijk">(loose(floats<2, 3>)), "einsum: ijk names 3 axes, but operand 0 is f32[2,3]"));
static_assert(!xs::einsum<"ij->k">.accepts<DynShape>);
static_assert(!xs::einsum<"ij->ii">.accepts<DynShape>);
static_assert(!xs::einsum<"i1">.accepts<DynShape>);
static_assert(!xs::einsum<"i,j">.accepts<DynShape>);
static_assert(!xs::einsum<"...i->i">.accepts<Shape<f32, 2, 3>>);
static_assert(xs::solve(floats<dyn, 500, 500>, floats<dyn, 500>) == floats<dyn, 500>);
static_assert(xs::inverse(floats<dyn, dyn>, xs::positive_definite) == floats<dyn, dyn>);
static_assert(refused(xs::solve(loose(floats<3, 3>), floats<4>), "solve: matrix f32[3,3] dimension 0 has size 3, but rhs f32[4] dimension 0 has size 4"));
static_assert(refused(xs::inverse(loose(floats<2, 3>)), "inverse: f32[2,3] is not a square matrix, or a batch of them"));
static_assert(!xs::inverse(loose(integers<2, 2>)).ok());

static_assert(xs::relu(integers<dyn>) == integers<dyn> && !xs::relu.accepts<Shape<c64, 2>>);
static_assert(xs::gelu(Shape<bf16, 2>{}) == Shape<bf16, 2>{} && !xs::gelu.accepts<Shape<s32, 2>>);
static_assert(xs::gelu_exact(floats<dyn>) == floats<dyn> && !xs::gelu_exact.accepts<Shape<s32, 2>>);
static_assert(xs::softmax<-1>(floats<dyn, dyn>) == floats<dyn, dyn> && !xs::softmax<2>(loose(floats<2, 3>)).ok());
static_assert(xs::layer_norm(floats<dyn, 8>, floats<8>, 0) == floats<dyn, 8>);
static_assert(refused(xs::layer_norm(loose(floats<2, 8>), floats<2>), "layer_norm: scale f32[2] dimension 0 has size 2, but operand f32[2,8] dimension 1 has size 8"));
static_assert(xs::exp(floats<2>) == floats<2> && xs::exp(loose(integers<2>)).error().message().starts_with("exp: "));
static_assert(xs::sin(floats<2>) == xs::cos(floats<2>) && !xs::sin.accepts<Shape<s32>> && !xs::cos.accepts<Shape<s32>>);

static_assert(xs::conv2d(floats<dyn, 28, 28, 1>, floats<5, 5, 1, 6>) == floats<dyn, 24, 24, 6>);
static_assert(xs::conv2d<2, xs::same>(floats<1, dyn, 7, 3>, floats<3, 3, 3, 8>) == floats<1, dyn, 4, 8>);
static_assert(xs::conv2d(loose(floats<1, 8, 8, 3>), floats<3, 3, 4, 8>).error().message().starts_with("conv2d: "));
static_assert(!xs::conv2d<0, xs::same>(loose(floats<1, 8, 8, 3>), floats<3, 3, 3, 8>).ok());
static_assert(!xs::conv2d(loose(floats<1, 8, 8, 3>), floats<3, 3>).ok());
static_assert(xs::max_pool2d(floats<dyn, 5, 4, 3>) == floats<dyn, 2, 2, 3> && !xs::max_pool2d(loose(floats<5, 4>)).ok());
static_assert(xs::average_pool2d<3, xs::same, xs::nchw>(floats<1, 2, 7, dyn>) == floats<1, 2, 3, dyn>);
static_assert(!xs::average_pool2d(loose(integers<1, 4, 4, 1>)).ok() && !xs::average_pool2d<0>(loose(floats<1, 4, 4, 1>)).ok());

static_assert(xs::zeros_like(integers<dyn, bounded(2)>) == integers<dyn, bounded(2)> && !xs::zeros_like.accepts<Tuple<>>);
static_assert(xs::ones_like(floats<dyn>) == floats<dyn> && !xs::ones_like.accepts<Tuple<>>);
static_assert(xs::full_like(floats<dyn>, 1) == floats<dyn> && !xs::full_like.accepts<Shape<s32, 2>, double>);
static_assert(xs::iota_like<-1>(floats<2, dyn>) == integers<2, dyn> && !xs::iota_like<2>.accepts<Shape<f32, 2, 3>>);
static_assert(xs::broadcast_like(integers<3>, floats<dyn, 3>) == integers<dyn, 3>);
static_assert(!xs::broadcast_like.accepts<Shape<f32, 2>, Shape<f32, 2, 3>>);
static_assert(xs::eye_like(floats<dyn, dyn>) == floats<dyn, dyn> && !xs::eye_like.accepts<Shape<f32, 2>>);
static_assert(xs::eye<s32, 2>() == Tensor<s32, 2, 2>::from({1, 0, 0, 1}));
static_assert(xs::stack(floats<dyn>, floats<dyn>) == floats<2, dyn> && !xs::stack(loose(floats<2>), floats<3>).ok());
static_assert(xs::split<2, 1>(floats<dyn, 4>) == Tuple<Shape<f32, dyn, 2>, Shape<f32, dyn, 2>>{});
static_assert(!xs::split<2>.accepts<Shape<f32, 3>> && !xs::split<0>.accepts<Shape<f32, 3>>);
static_assert(xs::squeeze(floats<1, 3, 1>) == floats<3> && xs::squeeze<0>(floats<dyn, dyn>) == floats<dyn>);
static_assert(refused(xs::squeeze<1>(loose(floats<1, 3>)), "squeeze: axis 1 of f32[1,3] has size 3, not 1"));
static_assert(!xs::squeeze(loose(floats<1, dyn>)).ok());
static_assert(xs::expand_dims<-1, 0>(floats<dyn>) == floats<1, dyn, 1> && !xs::expand_dims<2>.accepts<Shape<f32, 3>>);
static_assert(xs::flatten<1>(floats<dyn, 2, 3>) == floats<dyn, 6> && xs::flatten<0, 1>(floats<dyn, 2, 3>) == floats<dyn, 3>);
static_assert(xs::flatten(floats<>) == floats<1> && !xs::flatten<1, 0>(loose(floats<2, 3>)).ok());
static_assert(xs::reshape<dyn, 4, 16>(floats<dyn, 64>) == floats<dyn, 4, 16>);

// They work on small tensors in constant expressions too.
static_assert(xs::sum<0>(Tensor<s32, 2, 2>::from({1, 2, 3, 4})) == Tensor<s32, 2>::from({4, 6}));
static_assert(xs::argmax(Tensor<f32, 3>::from({1, 5, 2})) == 1);
// clang-format on

}  // namespace
