#include "xshape/kernels/matrix/small_dot.hpp"

#include "kernels/matrix/checks.hpp"

namespace matrix_tests {
namespace {

template <class T>
void check_small_product(int64_t m, int64_t k, int64_t n, void (*multiply)(const T*, const T*, T*)) {
  INFO(m, " x ", k, " x ", n);
  Random random(1);
  Problem<T> problem{
      {{m, k}, Order::row_major, random}, {{k, n}, Order::row_major, random}, {{m, n}, Order::row_major, random}};
  multiply(problem.lhs.data(), problem.rhs.data(), problem.out.data());
  const std::vector<T> result = problem.out.memory;
  const xshape::DotDims dims{.lhs_contracting = {1}, .rhs_contracting = {0}};
  CHECK(result == problem.template reference_result<xshape::Opcode::dot>(detail::AttributeMap().set(dims)));
}

template <class T, int m, int k, int n>
void check_small_dot() {
  check_small_product<T>(m, k, n, kernels::small_dot<T, m, k, n>);
}

TEST_CASE_TEMPLATE("small_dot equals the reference for every width of vector and remainder of rows", T, float, double) {
  check_small_dot<T, 1, 1, 1>();
  check_small_dot<T, 2, 2, 2>();
  check_small_dot<T, 3, 3, 3>();
  check_small_dot<T, 4, 4, 4>();
  check_small_dot<T, 2, 4, 4>();
  check_small_dot<T, 5, 4, 4>();
  check_small_dot<T, 5, 9, 1>();
  check_small_dot<T, 7, 5, 6>();
  check_small_dot<T, 1, 4, 13>();
  check_small_dot<T, 17, 2, 31>();
  check_small_dot<T, 32, 32, 32>();
}

}  // namespace
}  // namespace matrix_tests
