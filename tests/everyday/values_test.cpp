// The functions of networks and of linear algebra, against JAX.
#include "agrees.hpp"

namespace {

const auto image = sample<2, 5, 6, 2>();

constexpr auto definite = [](const auto& a) { return xs::matmul(a, xs::transpose<0, 2, 1>(a)) + xs::eye<f32, 4>(); };

}  // namespace

TEST_CASE("reductions agree with JAX") {
  agrees("sum", [](const auto& x) { return xs::sum(x); }, cube);
  agrees("sum of one axis", [](const auto& x) { return xs::sum<1>(x); }, cube);
  agrees("sum kept", [](const auto& x) { return xs::sum<-1, 0>(x, xs::keep_dims); }, cube);
  agrees("sum of pred", [](const auto& x) { return xs::sum<2>(x > 0); }, cube);
  agrees("mean", [](const auto& x) { return xs::mean<0, 2>(x); }, cube);
  agrees("mean of integers", [](const auto& x) { return xs::mean<-1>(xs::convert<s32>(x), xs::keep_dims); }, cube);
  agrees("max", [](const auto& x) { return xs::max<-2>(x); }, cube);
  agrees("min", [](const auto& x) { return xs::min(x); }, cube);
  agrees("min of integers", [](const auto& x) { return xs::min<1>(xs::convert<s8>(x)); }, cube);
  agrees("argmax", [](const auto& x) { return xs::argmax<1>(x); }, cube);
  agrees("argmax of all", [](const auto& x) { return xs::argmax(x, xs::keep_dims); }, cube);
  agrees("argmax with NaN", [](const auto& x) { return xs::argmax<-1>(xs::log(x)); }, cube);
  agrees("argmin", [](const auto& x) { return xs::argmin<-1>(x); }, cube);
  agrees("any", [](const auto& x) { return xs::any<2>(x > 1.5); }, cube);
  agrees("all", [](const auto& x) { return xs::all<1>(x > -1.5); }, cube);
  agrees("cumsum", [](const auto& x) { return xs::cumsum<-2>(x); }, cube);
  agrees("cumsum of all", [](const auto& x) { return xs::cumsum(x); }, cube);
}

TEST_CASE("products and linear systems agree with JAX") {
  agrees("matmul", xs::matmul, sample<2, 3>(), sample<3, 4>(1));
  agrees("matmul by a vector", xs::matmul, cube, sample<4>(1));
  agrees("matmul of a vector", xs::matmul, sample<3>(), sample<2, 3, 4>(1));
  agrees("matmul of batches", xs::matmul, sample<2, 1, 2, 3>(), sample<3, 3, 2>(1));
  agrees("einsum", xs::einsum<"qhd,khd->hqk">, cube, sample<5, 3, 4>(1));
  agrees("einsum of three", xs::einsum<"bi,ijk,bj->kb">, sample<2, 3>(), sample<3, 4, 2>(1), sample<2, 4>(2));
  agrees("einsum diagonal", xs::einsum<"bii->i">, square);
  agrees("einsum implicit", xs::einsum<"...kj,...ji">, sample<2, 1, 2, 3>(), sample<3, 3, 2>(1));
  agrees("solve", [](const auto& a, const auto& b) { return xs::solve(a, b); }, square, sample<2, 4, 3>(1));
  agrees("solve a vector", [](const auto& a, const auto& b) { return xs::solve(a, b); }, sample<4, 4>(), sample<4>(1));
  agrees(
      "solve positive definite",
      [](const auto& a, const auto& b) { return xs::solve(definite(a), b, xs::positive_definite); }, square,
      sample<2, 4, 3>(1));
  agrees("inverse", [](const auto& a) { return xs::inverse(a); }, square);
  agrees(
      "inverse positive definite", [](const auto& a) { return xs::inverse(definite(a), xs::positive_definite); },
      square);
}

TEST_CASE("activations agree with JAX") {
  agrees("relu", xs::relu, cube);
  agrees("gelu", xs::gelu, cube);
  agrees("gelu_exact", xs::gelu_exact, cube);
  agrees("softmax", [](const auto& x) { return xs::softmax(x); }, cube);
  agrees("softmax of large values", [](const auto& x) { return xs::softmax<1>(x * 100); }, cube);
  agrees("layer_norm", [](const auto& x) { return xs::layer_norm(x); }, cube);
  agrees(
      "layer_norm scaled", [](const auto&... x) { return xs::layer_norm<xs::LayerNorm{0.5}>(x...); }, cube,
      sample<4>(1), sample<4>(2));
  const auto mixture = [](const auto& x) {
    return xs::exp(xs::sin(x)) + xs::cos(x) * xs::log1p(xs::sigmoid(x)) - xs::pow(xs::expm1(x), 2);
  };
  agrees("names from C++", mixture, cube);
}

TEST_CASE("convolution and pooling agree with JAX") {
  static constexpr xs::Conv2d full{
      .strides = {1, 2}, .padding = xs::same, .dilation = {2, 1}, .groups = 2, .layout = xs::nchw};
  agrees("conv2d", [](const auto& x, const auto& w) { return xs::conv2d(x, w); }, image, sample<3, 2, 2, 3>(1));
  agrees(
      "conv2d same", [](const auto& x, const auto& w) { return xs::conv2d<2, xs::same>(x, w); }, image,
      sample<3, 2, 2, 3>(1));
  agrees(
      "conv2d in full", [](const auto& x, const auto& w) { return xs::conv2d<full>(x, w); }, sample<2, 2, 5, 6>(),
      sample<2, 1, 2, 2>(1));
  agrees("max_pool2d", [](const auto& x) { return xs::max_pool2d(x); }, image);
  agrees("max_pool2d same", [](const auto& x) { return xs::max_pool2d<3, 2, xs::same, xs::nchw>(x); }, image);
  agrees("average_pool2d", [](const auto& x) { return xs::average_pool2d<xs::Pool2d{.window = {2, 3}}>(x); }, image);
  agrees("average_pool2d same", [](const auto& x) { return xs::average_pool2d<3, 2, xs::same>(x); }, image);
}

TEST_CASE("making and arranging values agrees with JAX") {
  agrees("zeros_like", xs::zeros_like, cube);
  agrees("ones_like", [](const auto& x) { return xs::ones_like(x > 0); }, cube);
  agrees("full_like", [](const auto& x) { return xs::full_like(x, 2.5); }, cube);
  agrees("iota_like", xs::iota_like<-2>, cube);
  agrees("broadcast_like", xs::broadcast_like, sample<3, 1>(1), cube);
  agrees("eye", [](const auto& x) { return x + xs::eye<f32, 2, 3>(); }, sample<2, 3>());
  agrees("eye_like", xs::eye_like, cube);
  agrees("stack", [](const auto&... x) { return xs::stack<-1>(x...); }, sample<2, 3>(), sample<2, 3>(1));
  const auto difference_of_halves = [](const auto& x) {
    const auto [left, right] = xs::split<2, -1>(x);
    return right - left;
  };
  agrees("split", difference_of_halves, cube);
  agrees("squeeze", [](const auto& x) { return xs::squeeze<-3>(x); }, sample<2, 1, 3, 1>());
  agrees("expand_dims", xs::expand_dims<1, -1>, cube);
  agrees("flatten", [](const auto& x) { return xs::flatten(x); }, cube);
  agrees("flatten a batch", [](const auto& x) { return xs::flatten<1>(x); }, cube);
  agrees("reshape", xs::reshape<dyn, 3, 2>, cube);
}

TEST_CASE("a singular matrix gives values that are not finite") {
  const auto singular = Tensor<f32, 2, 2>::from({1, 2, 2, 4});
  CHECK_FALSE(xs::all(xs::is_finite(xs::inverse(singular))));
  CHECK_FALSE(xs::all(xs::is_finite(xs::inverse(-xs::eye<f32, 2>(), xs::positive_definite))));
}

TEST_CASE("a zero on the diagonal is pivoted away") {
  CHECK(xs::solve(Tensor<f32, 2, 2>::from({0, 2, 4, 0}), Tensor<f32, 2>::from({6, 8})) == Tensor<f32, 2>::from({2, 3}));
}

TEST_CASE("the functions honour a bounded size") {
  const auto function = [](const auto& x, const auto& count) {
    const auto rows = xs::set_dimension_size<0>(x, count);
    return xs::tuple(xs::mean<0>(rows), xs::softmax<0>(rows), xs::sum(xs::ones_like(rows)), xs::argmin<0>(rows - 9));
  };
  const auto x = sample<5, 2>();
  const auto three = Tensor<f32, 3, 2>::from(x.slice<0, 0, 3>());
  const auto expected = xs::tuple(xs::mean<0>(three), xs::softmax<0>(three), 6, xs::argmin<0>(three));
  CHECK(xs::all_close(function(x, 3), expected));
  const xs::Executable compiled = xs::compile(xs::trace(function, x, Shape<s32>{})).value();
  CHECK(xs::all_close(compiled.run({xs::Literal(xs::LiteralView(x)), xs::Literal::scalar(3)}), expected));
}
