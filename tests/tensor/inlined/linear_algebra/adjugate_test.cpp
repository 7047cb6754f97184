// Small inverses and determinants, against those of the same matrix with `dyn` sizes, which pivots in double precision.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <xshape/tensor.hpp>

namespace adjugate_test {

namespace xs = xshape;
using namespace xshape::types;

template <class T, int n>
using Square = Tensor<T, n, n>;

template <class T, int n>
Square<T, n> drawn(std::mt19937& random) {
  Square<T, n> a;
  for (T& each : a) each = std::normal_distribution<T>()(random);
  return a;
}

/// With row i times 2^rows[i] and column j times 2^columns[j], which changes the answers by powers of two alone.
template <class T, int n>
void check_scaled(const Square<T, n>& a, const int (&rows)[4], const int (&columns)[4]) {
  const Tensor<f64, dyn, dyn> wide = xs::convert<f64>(a);
  const auto want = xs::inverse(wide);
  const double size = xs::norm(want), error = 256 * std::numeric_limits<T>::epsilon() * xs::norm(wide)() * size;

  Square<T, n> scaled;
  int all = 0;
  for (int i = 0; i < n; ++i) {
    all += rows[i] + columns[i];
    for (int j = 0; j < n; ++j) scaled(i, j) = std::ldexp(a(i, j), rows[i] + columns[j]);
  }
  const auto got = xs::inverse(scaled);
  double worst = 0;
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) worst += std::abs(std::ldexp(double{got(i, j)}, columns[i] + rows[j]) - want(i, j));
  CHECK(worst <= error * size);

  if (std::abs(all) > std::numeric_limits<T>::max_exponent - 40) return;
  const double det = xs::det(wide);
  CHECK(std::abs(std::ldexp(double{xs::det(scaled)()}, -all) - det) <= error * std::abs(det));
}

template <class T, int n>
void check_matrices() {
  CAPTURE(n);
  std::mt19937 random(n);  // NOLINT(cert-msc*)
  std::uniform_int_distribution<int> exponent(-std::numeric_limits<T>::max_exponent * 3 / 4,
                                              std::numeric_limits<T>::max_exponent * 3 / 4);
  for (int round = 0; round < 2000; ++round) {
    CAPTURE(round);
    auto a = drawn<T, n>(random);
    check_scaled<T, n>(a, {}, {});
    const int scales[] = {exponent(random), exponent(random), exponent(random), exponent(random)};
    check_scaled<T, n>(a, {}, scales);
    if constexpr (sizeof(T) == 4) check_scaled<T, n>(a, scales, {});  // In f64, the ratio of two rows may underflow.

    // Nearly of rank 1, where each cofactor cancels too.
    const auto u = drawn<T, n>(random);
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) a(i, j) = u(0, i) * u(1, j) + a(i, j) / (sizeof(T) == 4 ? 3e2F : 1e9F);
    check_scaled<T, n>(a, {}, {});
  }
}

TEST_CASE_TEMPLATE("a small inverse or determinant is accurate at any scale and condition", T, f32, f64) {
  check_matrices<T, 2>();
  check_matrices<T, 3>();
  check_matrices<T, 4>();
}

TEST_CASE("a singular matrix has no finite inverse, and a constant one needs no run") {
  const auto flat = Square<f32, 3>::from({{1, 2, 3}, {2, 4, 6}, {0, 1, 5}});
  CHECK(xs::det(flat) == 0);
  CHECK_FALSE(xs::all(xs::is_finite(xs::inverse(flat)))());
  static_assert(xs::inverse(Square<f64, 2>::from({{2, 0}, {2, 4}}))(1, 0) == -0.25);
}

}  // namespace adjugate_test
