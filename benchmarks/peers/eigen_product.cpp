// Eigen's product of matrices whose sizes are known at run time.
#include <Eigen/Core>

#include "products.hpp"

namespace benchmarks {
namespace {

template <class T>
void multiply(int m, int k, int n, const T* a, const T* b, T* out) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Matrix>(out, m, n).noalias() = Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, k, n);
}

}  // namespace

void eigen_product(int m, int k, int n, const float* a, const float* b, float* out) { multiply(m, k, n, a, b, out); }
void eigen_product(int m, int k, int n, const double* a, const double* b, double* out) { multiply(m, k, n, a, b, out); }

}  // namespace benchmarks
