// Inlined code at lengths that end in each part of a register, against plain loops. Only this file is light enough to
// be built again with the flags for wider vectors.
#include "samples.hpp"

TEST_CASE_TEMPLATE("inlined code of any width", X, Tensor<f32, 3, 3>, Tensor<f32, 2, 13>, Tensor<f32, 5, 39>,
                   Tensor<f64, 3, 7>, Tensor<f64, 2, 21>) {
  const X x = filled_with_samples(X());
  const auto row = xs::copy(x[1]);
  const auto scaled = xs::tanh(x * row);
  const auto turned = xs::transpose<>(x);
  const auto products = xs::dot(x, row);
  const auto peaks = xs::max<1>(x);
  const auto lows = xs::min<0>(x);
  for (int i = 0; i < x.dim(0); ++i) {
    double product = 0;
    double peak = x(i, 0);
    for (int j = 0; j < x.dim(1); ++j) {
      CHECK(scaled(i, j) == doctest::Approx(__builtin_tanh(x(i, j) * row(j))).epsilon(1e-6));
      CHECK(turned(j, i) == x(i, j));
      CHECK(lows(j) <= x(i, j));
      product += x(i, j) * row(j);
      peak = x(i, j) > peak ? x(i, j) : peak;
    }
    CHECK(products(i) == product);
    CHECK(peaks(i) == peak);
  }
  CHECK(xs::all(xs::any<0>(xs::eq(x, xs::broadcast_like(lows, x))))());

  const auto square = xs::dot(turned, x).template block<0, 3, 0, 3>() + xs::eye<typename X::value_type, 3>();
  const auto sides = xs::dot(turned.template block<0, 3>(), x);
  CHECK(xs::all_close(xs::dot(square, xs::solve(square, sides)), sides, 1e-5, 1e-5));
}
