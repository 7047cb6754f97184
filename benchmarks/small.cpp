// Calls on small static tensors, beside Eigen's fixed sizes. Prints Eigen's time over xshape's, once the results agree.
#include <Eigen/Dense>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <xshape/tensor.hpp>

#include "timing.hpp"

namespace xs = xshape;
using namespace xshape::types;

namespace {

double log_sum = 0;
int races = 0;

/// Each function gives dense, row-major elements.
void race(const char* name, int size, const auto& eigen, const auto& ours) {
  const auto expected = eigen();
  const auto actual = ours();
  for (int i = 0; i < expected.size(); ++i) {
    if (std::abs(actual.data()[i] - expected.data()[i]) <= 1e-4 * (1 + std::abs(expected.data()[i]))) continue;
    std::printf("%s differs at element %d\n", name, i);
    std::exit(1);
  }
  const auto rival = [](const auto& function) {
    return benchmarks::repeated([&function] {
      benchmarks::keep(&function);
      const auto result = function();
      benchmarks::keep(&result);
    });
  };
  const auto seconds = benchmarks::best_seconds({rival(eigen), rival(ours)}, 0.1);
  log_sum += std::log(seconds[0] / seconds[1]);
  ++races;
  std::printf("%-24s%4d%10.1f%11.1f%7.2f\n", name, size, 1e9 * seconds[0], 1e9 * seconds[1], seconds[0] / seconds[1]);
}

template <int n>
void race_matrices() {
  using Matrix = Eigen::Matrix<double, n, n, Eigen::RowMajor>;
  using Vector = Eigen::Matrix<double, n, 1>;
  const auto x = xs::random::normal<f64, n, n>(xs::random::key(1));
  const auto y = xs::dot(x, xs::transpose<>(x)) + xs::eye<f64, n>();
  const auto z = xs::random::normal<f64, n>(xs::random::key(2));
  const Matrix a = Matrix::Map(x.data());
  const Matrix b = Matrix::Map(y.data());
  const Vector v = Vector::Map(z.data());

  race(
      "a b a^T + b", n, [&] { return Matrix(a * b * a.transpose() + b); },
      [&] { return xs::dot(xs::dot(x, y), xs::transpose<>(x)) + y; });
  race("matrix times vector", n, [&] { return Vector(a * v); }, [&] { return xs::dot(x, z); });
  race("column sums", n, [&] { return Vector(a.colwise().sum()); }, [&] { return xs::sum<0>(x); });
  race("normalising", n, [&] { return Vector(v / v.norm()); }, [&] { return z / xs::norm(z); });
  race("solve", n, [&] { return Vector(a.partialPivLu().solve(v)); }, [&] { return xs::solve(x, z); });
  race(
      "solve by Cholesky", n, [&] { return Vector(b.llt().solve(v)); },
      [&] { return xs::solve(y, z, xs::positive_definite); });
  race("inverse", n, [&] { return Matrix(a.inverse()); }, [&] { return xs::inverse(x); });
}

template <int n>
void race_vectors() {
  using Array = Eigen::Array<float, n, 1>;
  const auto x = xs::random::normal<f32, n>(xs::random::key(3));
  const Array a = Array::Map(x.data());
  const auto softmax = [&] {
    const Array powers = (a - a.maxCoeff()).exp();
    return Array(powers / powers.sum());
  };
  const auto layer_norm = [&] {
    const Array centred = a - a.mean();
    return Array(centred / std::sqrt(centred.square().mean() + 1e-5F));
  };
  race("tanh", n, [&] { return Array(a.tanh()); }, [&] { return xs::tanh(x); });
  race("sigmoid", n, [&] { return Array(1 / (1 + (-a).exp())); }, [&] { return xs::sigmoid(x); });
  race("softmax", n, softmax, [&] { return xs::softmax(x); });
  race("layer_norm", n, layer_norm, [&] { return xs::layer_norm(x); });
}

}  // namespace

int main() {
  std::printf("%-24s%4s%10s%11s%7s\n", "call", "size", "Eigen, ns", "xshape, ns", "ratio");
  race_matrices<3>();
  race_matrices<8>();
  race_vectors<10>();
  race_vectors<64>();
  std::printf("geometric mean %.2f\n", std::exp(log_sum / races));
}
