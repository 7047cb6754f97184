// Every everyday function on small static tensors allocates nothing, and gives what the reference evaluator gives.
#include <complex>

#include "small.hpp"

TEST_CASE("reductions") {
  CHECK_SMALL((sample<3, 5>(), sample_of<s8, 3, 5>()), xs::sum(a), xs::sum<0>(b), xs::mean<1>(a), xs::mean(b),
              xs::max<0>(a), xs::min(b), xs::argmax<1>(a), xs::argmin(a), xs::any<0>(b), xs::all(a), xs::cumsum<0>(a),
              xs::cumsum(b), xs::prod<1>(a), xs::var<0>(a), xs::stddev(a), xs::norm<1>(a, xs::keep_dims),
              xs::logsumexp<1>(a));
}

TEST_CASE("linear algebra") {
  CHECK_SMALL((sample_of<f64, 2, 4, 4>(), sample_of<f64, 2, 4, 3>(1)), xs::matmul(a, b),
              xs::einsum<"bij,bjk,bik->b">(a, b, b), xs::einsum<"bii->i">(a), xs::solve(a, b), xs::inverse(a),
              xs::solve(a[0], b[0].template take<1>(0)), xs::det(a), xs::det(xs::triu<1>(a)),
              xs::inverse(xs::matmul(a, xs::matrix_transpose(a)), xs::positive_definite));
  CHECK_SMALL((sample<4, 3>(), sample<3>(1)), xs::cross(a, b), xs::outer(a, b), xs::diag(a), xs::diag(b),
              xs::diagonal(a), xs::matrix_trace(a), xs::tril(a), xs::block_matrix<2>(a, a, a, -a));
}

TEST_CASE("neural networks") {
  CHECK_SMALL((sample<3, 6>(), sample<6>(1)), xs::exp(a), xs::expm1(a), xs::log1p(a), xs::sin(a), xs::cos(a),
              xs::pow(a, b), xs::sigmoid(a), xs::relu(a), xs::gelu(a), xs::gelu_exact(a), xs::softmax(a),
              xs::log_softmax<0>(a), xs::layer_norm(a, b, b), xs::softmax(xs::convert<f16>(a)));
  CHECK_SMALL((sample<1, 5, 5, 2>(), sample<3, 3, 2, 3>(1)), xs::conv2d<2, xs::same>(a, b), xs::conv1d(a[0], b[0]),
              xs::max_pool2d(a), xs::average_pool2d<3, 2, xs::same>(a));
}

TEST_CASE("making, arranging and choosing") {
  CHECK_SMALL((sample<3, 4>(), sample<4>(1)), xs::zeros_like(a), xs::ones_like(a), xs::full_like(a, 2),
              xs::iota_like<1>(a), xs::broadcast_like(b, a), xs::eye_like(a) + xs::eye<f32, 3, 4>(), xs::stack<1>(b, b),
              xs::split<2, 1>(a), xs::squeeze(xs::expand_dims<1>(a)), xs::flatten(a), xs::where(b > 0, a, 1),
              xs::clip(a, -1, b), xs::roll<1, 1>(a), xs::roll<-2>(a), xs::argsort(a),
              b + xs::arange<f32, 4>() * xs::linspace<f32, 4>(0, 1));
  CHECK_SMALL((sample<3, 4>(), Tensor<s8, 3, 2>::from({{2, -1}, {0, 3}, {-4, 1}})), xs::take<1>(a, b), xs::take(a, b),
              xs::take<0>(a, -1), xs::take_along_axis(a, b), xs::block<1, 3, 0, -1>(a), xs::update<1>(a, 2, 7),
              xs::update_block<1, 2>(a, a[0]), xs::one_hot<3>(b));
}

constexpr auto cell = [](const auto& h, const auto& x) { return xs::tuple(h + x, xs::tuple(h * x, xs::sum(x))); };

TEST_CASE("loops, trees and random numbers") {
  CHECK_SMALL((sample<3>(), sample<4, 3>(1)), xs::scan(cell, a, b),
              xs::tree_map(xs::negate, xs::tuple(a, xs::tuple(b))));
  CHECK_SMALL((xs::random::key(7), Tensor<s32>::filled(3)), xs::random::key(b), xs::random::split(a),
              xs::random::fold_in(a, b), xs::random::uniform<f32, 2, 3>(a, -1, 2), xs::random::normal<f64, 5>(a));
}

TEST_CASE("gelu_exact keeps its tail") {
  const auto x = xs::linspace<f64, 97>(-36, 12);
  const auto wide = xs::gelu_exact(x);
  const auto narrow = xs::gelu_exact(xs::convert<f32>(x));
  for (int i = 0; i < 97; ++i) {
    const long double exact = x(i) * __builtin_erfcl(-x(i) / __builtin_sqrtl(2)) / 2;
    CHECK(__builtin_fabsl(wide(i) - exact) <= 1e-15 * __builtin_fabsl(exact) * (1 + x(i) * x(i)));
    if (x(i) > -12) CHECK(__builtin_fabsl(narrow(i) - exact) <= 1e-6 * __builtin_fabsl(exact));
  }
}

TEST_CASE("narrow floats are widened through a whole function") {
  const auto large = Tensor<f16, 1, 2, 2, 1>::from({60000, 60000, 60000, 59968});
  CHECK(float(xs::average_pool2d(large)(0, 0, 0, 0)) == 60000);
  CHECK(float(xs::layer_norm(Tensor<f16, 2>::from({-1000, 1000}))(1)) == 1);
  CHECK(float(xs::stddev(Tensor<f16, 2>::from({-1000, 1000}))()) == 1000);
  CHECK(float(xs::norm(Tensor<f16, 2>::from({3000, 4000}))()) == 5000);
  CHECK(float(xs::softmax(Tensor<f16, dyn>::filled(f16(1), 1 << 17))(0)) == 0x1p-17F);
}

TEST_CASE("running sums of weights never fall") {
  const auto weights = xs::relu(xs::random::normal<f32, 1000>(xs::random::key(1)));
  const auto sums = xs::cumsum(Tensor<f32, dyn>::from(weights));
  CHECK(sums == xs::cumsum(weights));
  CHECK(xs::all(sums.block<1, xs::to_end>() >= sums.block<0, -1>())());
}

TEST_CASE("einsum takes the order that needs the least memory") {
  const auto chain = xs::trace(xs::einsum<"i,j,j->i">, Shape<f32, 1000>{}, Shape<f32, 2000>{}, Shape<f32, 2000>{});
  CHECK(xs::to_hlo(chain.value()).value().find("[1000,2000]") == std::string::npos);
}

TEST_CASE("nested braces") {
  static_assert(Tensor<s32, 2, 3>::from({{1, 2, 3}, {4, 5, 6}})(1, 0) == 4);
  static_assert(Tensor<f32, 2, 1, 2>::from({{{1, 2}}, {{3, 4}}})(1, 0, 1) == 4);
  CHECK(Tensor<f16, dyn, dyn>::from({{1, 2}, {3, 4}, {5, 6}}).shape() == Shape<f16, 3, 2>{});
  CHECK(Tensor<c64, 1, 2>::from({{1, 2}, {3, 4}})(0, 1) == c64(3, 4));
  CHECK(Tensor<c64, 2, 2>::from({{{0, 0}, {0, -1}}, {{0, 1}, {0, 0}}})(1, 0) == c64(0, 1));
}

TEST_CASE("a member's index is checked in every use") {
  CHECK(DynShape(xs::ElementType::f32, {2, 3})[2].error().message() == "index 2 is outside dimension 0 of f32[2,3]");
  const auto third = [](const auto& x) { return x[2]; };
  CHECK(!xs::trace(third, Shape<f32, 2>{}).ok());
  auto any_length = xs::compile(xs::trace(third, Shape<f32, dyn>{})).value();
  CHECK(any_length.run({as_literal(sample<3>())}).ok());
  CHECK(!any_length.run({as_literal(sample<2>())}).ok());
  CHECK(message_of([] { Shape<f32, 2, 3>{}.take<1>(-1); }) == "index -1 is outside dimension 1 of f32[2,3]");
  CHECK(message_of([] { static_cast<void>(Tensor<f32, dyn, 3>(2).block<0, 3>()); }) ==
        "block: 0 to 3 is no range within axis 0 of f32[2,3]");
}

namespace users {
constexpr int norm(const auto&) { return 1; }
constexpr int where(const auto&, const auto&, const auto&) { return 2; }
static_assert(norm(Tensor<f32, 2>()) + where(Shape<pred>{}, 1, 2) == 3, "a user's own functions keep their names");
}  // namespace users
