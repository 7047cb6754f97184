// Calls on tensors whose sizes only a run knows, beside Eigen's, at a small, a middling and a large size. Prints
// Eigen's time over xshape's, once the results agree.
#include <Eigen/Dense>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>
#include <xshape/tensor.hpp>

#include "timing.hpp"

namespace xs = xshape;
using namespace xshape::types;

namespace {

using Index = std::int64_t;
using Grid = Tensor<f32, dyn, dyn>;
using Line = Tensor<f32, dyn>;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::VectorXf;

std::map<std::string, std::vector<double>> ratios;

/// Each function gives dense, row-major elements.
void race(const char* name, const auto& eigen, const auto& ours) {
  const auto expected = eigen();
  const auto actual = ours();
  for (Index i = 0; i < expected.size(); ++i) {
    if (std::abs(actual.data()[i] - expected.data()[i]) <= 1e-3 * (1 + std::abs(expected.data()[i]))) continue;
    std::printf("%s differs at element %td\n", name, i);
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
  ratios[name].push_back(seconds[0] / seconds[1]);
}

template <class X>
X drawn(auto... sizes) {
  static std::mt19937 random(1);  // NOLINT(cert-msc*)
  X x(sizes...);
  for (float& each : x) each = std::uniform_real_distribution<float>(0, 1)(random);
  return x;
}

auto one(float value) { return Eigen::Matrix<float, 1, 1>(value); }

// clang-format off
void race_all(Index rows, Index columns) {
  const auto x = drawn<Grid>(rows, columns), y = drawn<Grid>(rows, columns), z = drawn<Grid>(columns, rows);
  const auto row = drawn<Line>(columns), column = drawn<Line>(rows);
  const Matrix a = Matrix::Map(x.data(), rows, columns), b = Matrix::Map(y.data(), rows, columns);
  const Matrix c = Matrix::Map(z.data(), columns, rows);
  const Vector r = Vector::Map(row.data(), columns), v = Vector::Map(column.data(), rows);

  race("a + b", [&] { return Matrix(a + b); }, [&] { return x + y; });
  race("a + row", [&] { return Matrix(a.rowwise() + r.transpose()); }, [&] { return x + row; });
  race("a + transpose", [&] { return Matrix(a + c.transpose()); }, [&] { return x + z.transposed(); });
  race("transpose", [&] { return Matrix(a.transpose()); }, [&] { return xs::transpose<>(x); });
  race("reversed rows", [&] { return Matrix(a.rowwise().reverse()); }, [&] { return xs::reverse<1>(x); });
  race("exp", [&] { return Matrix(a.array().exp()); }, [&] { return xs::exp(x); });
  race("tanh", [&] { return Matrix(a.array().tanh()); }, [&] { return xs::tanh(x); });
  race("sum", [&] { return one(a.sum()); }, [&] { return xs::sum(x); });
  race("sums of rows", [&] { return Vector(a.rowwise().sum()); }, [&] { return xs::sum<1>(x); });
  race("sums of columns", [&] { return Vector(a.colwise().sum()); }, [&] { return xs::sum<0>(x); });
  race("maxima of rows", [&] { return Vector(a.rowwise().maxCoeff()); }, [&] { return xs::max<1>(x); });
  race("sums of a transpose", [&] { return Vector(c.colwise().sum()); },
       [&] { return xs::sum<1>(z.transposed()); });
  race("matrix times vector", [&] { return Vector(a * r); }, [&] { return xs::matmul(x, row); });
  race("vector times matrix", [&] { return Vector(a.transpose() * v); }, [&] { return xs::matmul(column, x); });
  race("transpose times vector", [&] { return Vector(c.transpose() * r); },
       [&] { return xs::matmul(z.transposed(), row); });
  race("matrix product", [&] { return Matrix(c * a); }, [&] { return xs::matmul(z, x); });
  race("variances of columns", [&] { return Vector((a.rowwise() - a.colwise().mean().eval()).array().square().colwise().mean()); },
       [&] { return xs::var<0>(x); });

  static constexpr auto logistic_map = [](const auto& p, const auto& q) { return 3.5F * p * (1 - p) + q * q; };
  const auto eigen_map = [&] { return Matrix(logistic_map(a.array(), b.array())); };
  race("five ops", eigen_map, [&] { return logistic_map(x, y); });
  static constexpr auto distances = [](const auto& p, const auto& q) { return xs::sqrt(xs::sum<1>((p - q) * (p - q))); };
  const auto eigen_distances = [&] { return Vector((a - b).rowwise().norm()); };
  race("distances of rows", eigen_distances, [&] { return distances(x, y); });
  race("five ops, fused", eigen_map, [&] { return xs::fuse(logistic_map)(x, y); });
  race("distances of rows, fused", eigen_distances, [&] { return xs::fuse(distances)(x, y); });
}
// clang-format on

}  // namespace

int main() {
  std::printf("%-26s", "call");
  for (const auto& [rows, columns] : {std::pair{7, 10}, {90, 75}, {20'000, 5}, {1100, 900}}) {
    std::printf("%6d x %-4d", rows, columns);
    race_all(rows, columns);
  }
  double log_sum = 0, count = 0, worst = 1e9;
  for (const auto& [name, each] : ratios) {
    std::printf("\n%-26s", name.c_str());
    for (const double ratio : each) {
      std::printf("%13.2f", ratio);
      log_sum += std::log(ratio);
      worst = std::min(worst, ratio);
      ++count;
    }
  }
  std::printf("\ngeometric mean %.2f, worst %.2f\n", std::exp(log_sum / count), worst);
}
