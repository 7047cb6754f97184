// The peers' products of dense row-major matrices: out[m, n] = a[m, k] * b[k, n].
#pragma once

#include <cblas.h>

namespace benchmarks {

/// Eigen has no run-time dispatch, so these are in a file of their own that is built for this very processor.
void eigen_product(int m, int k, int n, const float* a, const float* b, float* out);
void eigen_product(int m, int k, int n, const double* a, const double* b, double* out);

inline void blas_product(int m, int k, int n, const float* a, const float* b, float* out) {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, out, n);
}

inline void blas_product(int m, int k, int n, const double* a, const double* b, double* out) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, out, n);
}

}  // namespace benchmarks
