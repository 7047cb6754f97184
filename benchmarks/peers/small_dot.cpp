// Products of small static matrices beside Eigen's fixed-size ones, in one file and so with equal flags.
#include "xshape/kernels/small_dot.hpp"

#include <Eigen/Core>
#include <type_traits>

#include "contest.hpp"

namespace benchmarks {
namespace {

template <class T, int n>
void compare(const Options& options) {
  const std::string name = (std::is_same_v<T, float> ? "f32 " : "f64 ") + std::to_string(n) + "x" + std::to_string(n);
  if (!options.wants(name)) return;
  const Buffer<T> operands[] = {Buffer<T>(n * n), Buffer<T>(n * n)};
  const Buffer<T> result(n * n);
  const T* a = operands[0].begin();
  const T* b = operands[1].begin();
  T* out = result.begin();

  const Rival ours = repeated([=] {
    xshape::detail::kernels::small_dot<T, n, n, n>(a, b, out);
    keep(out);
  });
  const Rival eigen = repeated([=] {
    using Matrix = Eigen::Matrix<T, n, n, Eigen::RowMajor>;
    using Operand = Eigen::Map<const Matrix, Eigen::Aligned64>;
    Eigen::Map<Matrix, Eigen::Aligned64>(out).noalias() = Operand(a) * Operand(b);
    keep(out);
  });
  print_contest(name, n * n * n, {{ours}, {eigen}}, result, options);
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
