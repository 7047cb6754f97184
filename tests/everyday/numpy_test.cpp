// The functions that ported code asks for, against JAX.
#include <complex>

#include "agrees.hpp"

namespace {

const auto labels = Tensor<s32, 2, 3>::from({{2, 0, -1}, {1, 3, -4}});

}  // namespace

TEST_CASE("statistics agree with JAX") {
  agrees("prod", [](const auto& x) { return xs::prod<1>(x); }, cube);
  agrees_when_open("var", [](const auto& x) { return xs::var<0, 2>(x); }, cube);
  agrees("stddev", [](const auto& x) { return xs::stddev<-1>(x, xs::keep_dims); }, cube);
  agrees("norm", [](const auto& x) { return xs::norm(x); }, cube);
  agrees("norm of complex rows", [](const auto& x) { return xs::norm<-1>(xs::complex(x, x * x)); }, cube);
  agrees("logsumexp", [](const auto& x) { return xs::logsumexp<1>(x * 100); }, cube);
  agrees("log_softmax", [](const auto& x) { return xs::log_softmax(x * 10); }, cube);
}

TEST_CASE("indexing agrees with JAX") {
  const auto members = [](const auto& x) {
    return x[1].template slice<1, 1, 4, 2>() + x.template take<1>(2).template block<0, 1, -2, xs::to_end>();
  };
  agrees_when_open("members", members, cube);
  agrees_when_open("take one", [](const auto& x) { return xs::take<1>(x, -1); }, cube);
  agrees_when_open("take", xs::Op<xs::detail::rules::Take<-1>>{}, cube, labels);
  agrees("take from all", [](const auto& x, const auto& i) { return xs::take(x, i * 5); }, cube, labels);
  const auto two_smallest = [](const auto& x) {
    return xs::take_along_axis<1>(x, xs::block<0, xs::to_end, 0, 2>(xs::argsort<1>(x)));
  };
  agrees_when_open("take_along_axis", two_smallest, cube);
  const auto one_column = [](const auto& x, const auto& i) {
    return xs::take_along_axis(x, xs::expand_dims<2>(xs::block<0, 2, 0, 1>(i)));
  };
  agrees("take_along_axis stretched", one_column, cube, labels);
  agrees_when_open("block", xs::block<1, xs::to_end, 0, -1>, cube);
  agrees_when_open("update", [](const auto& x, const auto& v) { return xs::update<1>(x, 1, v); }, cube, sample<4>(1));
  agrees_when_open(
      "update_block", [](const auto& x) { return xs::update_block<0, xs::to_end, 1, 3, -1, xs::to_end>(x, 7); }, cube);
}

TEST_CASE("the functions of matrices agree with JAX") {
  agrees("transpose", xs::transpose<>, cube);
  agrees("matrix_transpose", xs::matrix_transpose, cube);
  agrees_when_open("cross", xs::cross, sample<2, 3>(), sample<3>(1));
  agrees_when_open("outer", xs::outer, sample<2>(), sample<3>(1));
  agrees_when_open("diag of a vector", xs::diag, sample<3>());
  agrees_when_open("diag of a matrix", xs::diag, sample<4, 3>());
  agrees("diagonal", xs::diagonal, cube);
  agrees("matrix_trace", xs::matrix_trace, square);
  agrees_when_open("det", xs::det, square);
  agrees("det of five", [](const auto& x) { return xs::det(x + xs::eye<f32, 5>()); }, sample<5, 5>());
  agrees("det of a singular matrix", [](const auto& x) { return xs::det(xs::triu<1>(x)); }, sample<4, 4>());
  agrees("tril", [](const auto& x) { return xs::tril(x); }, cube);
  agrees("triu", [](const auto& x) { return xs::triu<-1>(x); }, cube);
  const auto blocks = [](const auto& a, const auto& b) { return xs::block_matrix<2>(a, b, b, a); };
  agrees("block_matrix", blocks, sample<2, 3>(), sample<2, 1>(1));
}

TEST_CASE("choosing and ordering agree with JAX") {
  agrees_when_open(
      "where", [](const auto& a, const auto& b) { return xs::where(a > 0, b, -1); }, sample<3, 1>(), sample<4>(1));
  agrees("clip", [](const auto& x, const auto& high) { return xs::clip(x, -1, high); }, cube, sample<4>(1));
  agrees_when_open("one_hot", xs::one_hot<3>, labels);
  agrees_when_open("roll", xs::roll<-5, 1>, cube);
  agrees_when_open("roll all", xs::roll<3>, cube);
  agrees("argsort", [](const auto& x) { return xs::argsort(xs::log(xs::floor(x))); }, cube);
  const auto ramps = [](const auto& x) {
    return x + xs::arange<f32, 7, -3, -3>() * xs::linspace<f32, 4>(-1, 2) + xs::arange<f32, 4>();
  };
  agrees("arange and linspace", ramps, sample<4>());
}

TEST_CASE("conv1d agrees with JAX") {
  const auto strided = [](const auto& x, const auto& w) { return xs::conv1d<2, xs::same>(x, w); };
  agrees("conv1d", strided, sample<2, 7, 2>(), sample<3, 2, 3>(1));
  const auto in_full = [](const auto& x, const auto& w) {
    return xs::conv1d<xs::Conv1d{.dilation = 3, .groups = 2}, xs::nchw>(x, w);
  };
  agrees("conv1d in full", in_full, sample<2, 2, 7>(), sample<4, 1, 2>(1));
}
