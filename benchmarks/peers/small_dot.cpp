// Products of small static matrices beside Eigen's fixed-size ones, in one file and so with equal flags.
#include <Eigen/Core>
#include <array>
#include <type_traits>

#include "contest.hpp"
#include "xshape/tensor.hpp"

namespace benchmarks {
namespace {

/// Each product is a new value, as in `auto c = xs::dot(a, b)`. The last of a turn is copied to `out`.
template <class Matrix, class T, class Multiply>
Rival products(const Buffer<T>& lhs, const Buffer<T>& rhs, const Buffer<T>& out, Multiply multiply) {
  const auto operands = std::make_shared<std::array<Matrix, 2>>();
  std::copy(lhs.begin(), lhs.end(), (*operands)[0].data());
  std::copy(rhs.begin(), rhs.end(), (*operands)[1].data());
  return [operands, &out, multiply](long times) {
    const auto& [a, b] = *operands;
    for (long left = times; left > 0; --left) {
      const Matrix product = multiply(a, b);
      keep(product.data());
      if (left == 1) std::copy_n(product.data(), product.size(), out.begin());
    }
  };
}

template <class T, int n>
void compare(const Options& options) {
  const std::string name = (std::is_same_v<T, float> ? "f32 " : "f64 ") + std::to_string(n) + "x" + std::to_string(n);
  if (!options.wants(name)) return;
  constexpr std::int64_t size = std::int64_t{n} * n;
  const Buffer<T> a(size);
  const Buffer<T> b(size);
  const Buffer<T> out(size);
  const auto times = [](const auto& x, const auto& y) { return x * y; };
  print_contest(name, size * n,
                {{products<xshape::Tensor<T, n, n>>(a, b, out, xshape::dot)},
                 {products<Eigen::Matrix<T, n, n, Eigen::RowMajor>>(a, b, out, times)}},
                out, options);
}

template <class T, int... sizes>
void compare_all(const Options& options) {
  (compare<T, sizes>(options), ...);
}

}  // namespace
}  // namespace benchmarks

int main(int count, char** arguments) {
  const benchmarks::Options options(count, arguments);
  benchmarks::print_heading("static dot (GFLOP/s)", {"xshape", "Eigen"});
  benchmarks::compare_all<float, 4, 5, 6, 7, 8, 12, 16, 23, 32>(options);
  benchmarks::compare_all<double, 4, 5, 6, 7, 8, 12, 16, 23, 32>(options);
}
