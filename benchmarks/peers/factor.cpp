// The factorisations beside LAPACK's LU and QR, and beside Eigen's solvers for eigenvalues and singular values.
#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "contest.hpp"
#include "xshape/tensor.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void sgetrf_(const int*, const int*, float*, const int*, int*, int*);
void dgetrf_(const int*, const int*, double*, const int*, int*, int*);
void sgesv_(const int*, const int*, float*, const int*, int*, float*, const int*, int*);
void dgesv_(const int*, const int*, double*, const int*, int*, double*, const int*, int*);
void sgeqrf_(const int*, const int*, float*, const int*, float*, float*, const int*, int*);
void dgeqrf_(const int*, const int*, double*, const int*, double*, double*, const int*, int*);
void sorgqr_(const int*, const int*, const int*, float*, const int*, const float*, float*, const int*, int*);
void dorgqr_(const int*, const int*, const int*, double*, const int*, const double*, double*, const int*, int*);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

namespace xs = xshape;
using namespace benchmarks;

/// Each side gives one number of its result, and the two must agree in size.
void race(const char* name, int size, std::size_t bytes, const Options& options, auto ours, auto theirs) {
  const std::string row = name + std::string(bytes == 4 ? " f32 " : " f64 ") + std::to_string(size);
  if (!options.wants(row)) return;
  if (!(std::abs(std::abs(ours() / theirs()) - 1) < 0.01)) {
    std::fprintf(stderr, "%s: the libraries' results differ\n", row.c_str());
    std::exit(1);
  }
  const auto rival = [](auto work) {
    return repeated([work] {
      const auto number = work();
      keep(&number);
    });
  };
  const std::vector<double> seconds = best_seconds({rival(ours), rival(theirs)}, options.seconds);
  std::printf("%-36s%10.2f%10.2f%10.2f\n", row.c_str(), 1e6 * seconds[0], 1e6 * seconds[1], seconds[1] / seconds[0]);
  std::fflush(stdout);
}

/// Eigen gets fixed sizes up to 6, and sizes at run time above.
template <class T, int n>
struct Problem {
  using Matrix = Eigen::Matrix<T, (n <= 6 ? n : Eigen::Dynamic), (n <= 6 ? n : Eigen::Dynamic)>;

  Problem() {
    const Buffer<T> values(std::int64_t{n} * n);
    for (int i = 0; i < n * n; ++i) theirs(i / n, i % n) = ours.data()[i] = values.begin()[i];
  }

  xs::Tensor<T, n, n> ours;
  Matrix theirs = Matrix::Zero(n, n);
};

template <class T, int n>
void against_eigen(const Options& options) {
  Problem<T, n> a;
  using Matrix = typename Problem<T, n>::Matrix;
  using Svd = std::conditional_t<n <= 6, Eigen::JacobiSVD<Matrix>, Eigen::BDCSVD<Matrix>>;
  constexpr int vectors =
      n <= 6 ? Eigen::ComputeFullU | Eigen::ComputeFullV : Eigen::ComputeThinU | Eigen::ComputeThinV;
  const auto first = [](const auto& result) {
    keep(&result);
    return *xs::get<std::tuple_size_v<std::remove_cvref_t<decltype(result)>> - 2>(result).data();
  };
  Eigen::SelfAdjointEigenSolver<Matrix> symmetric(n);
  Svd singular(n, n, vectors);
  race(
      "eigh", n, sizeof(T), options, [&] { return first(xs::eigh(a.ours)); },
      [&] { return symmetric.compute(a.theirs).eigenvalues()[0]; });
  race(
      "svd", n, sizeof(T), options, [&] { return first(xs::svd(a.ours)); },
      [&] { return singular.compute(a.theirs, vectors).singularValues()[0]; });
}

template <class T, int n>
void against_lapack(const Options& options, auto getrf, auto geqrf, auto orgqr) {
  Problem<T, n> a;
  auto copy = a.theirs;
  std::vector<int> pivots(n);
  std::vector<T> scales(n), work(64 * n);
  const int size = n, room = 64 * n;
  int status = 0;
  const auto their_lu = [&] {
    getrf(&size, &size, (copy = a.theirs).data(), &size, pivots.data(), &status);
    return copy(0, 0);
  };
  const auto their_qr = [&] {
    geqrf(&size, &size, (copy = a.theirs).data(), &size, scales.data(), work.data(), &room, &status);
    orgqr(&size, &size, &size, copy.data(), &size, scales.data(), work.data(), &room, &status);
    return copy(0, 0);
  };
  // The first is the call that JAX exports. The second also builds the three matrices.
  constexpr xs::Op<xs::detail::rules::CallLapack<xs::detail::Routine::getrf>> packed_lu;
  race("getrf", n, sizeof(T), options, [&] { return *xs::get<0>(packed_lu(a.ours)).data(); }, their_lu);
  race("lu", n, sizeof(T), options, [&] { return *xs::get<2>(xs::lu(a.ours)).data(); }, their_lu);
  race("qr", n, sizeof(T), options, [&] { return *xs::get<0>(xs::qr(a.ours)).data(); }, their_qr);
}

/// With sizes at run time. Both sides leave their operands as they were.
template <class T>
void against_gesv(const Options& options, auto gesv, int n, int columns) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Buffer<T> values(std::int64_t{n} * n);
  const auto a = xs::Tensor<T, xs::dyn, xs::dyn>::from(xs::Span<const T>(values.begin(), std::int64_t{n} * n), n, n);
  const auto b = xs::Tensor<T, xs::dyn, xs::dyn>::filled(1, n, columns);
  const Matrix their_a = Eigen::Map<const Matrix>(a.data(), n, n).transpose(), their_b = Matrix::Ones(n, columns);
  Matrix factors = their_a, x = their_b;
  std::vector<int> pivots(static_cast<std::size_t>(n));
  const auto theirs = [&] {
    int status = 0;
    gesv(&n, &columns, (factors = their_a).data(), &n, pivots.data(), (x = their_b).data(), &n, &status);
    return x(0, 0);
  };
  race(
      columns == 1 ? "solve" : "solve, n columns", n, sizeof(T), options, [&] { return xs::solve(a, b)(0, 0); },
      theirs);
}

void systems(const Options& options) {
  print_heading("microseconds", {"xshape", "LAPACK"});
  for (const int n : {50, 400, 1000}) {
    for (const int columns : {1, n}) {
      against_gesv<float>(options, sgesv_, n, columns);
      against_gesv<double>(options, dgesv_, n, columns);
    }
  }
}

template <int... sizes>
void large(const Options& options) {
  print_heading("microseconds", {"xshape", "LAPACK"});
  (against_lapack<float, sizes>(options, sgetrf_, sgeqrf_, sorgqr_), ...);
  (against_lapack<double, sizes>(options, dgetrf_, dgeqrf_, dorgqr_), ...);
  print_heading("microseconds", {"xshape", "Eigen"});
  (against_eigen<float, sizes>(options), ...);
  (against_eigen<double, sizes>(options), ...);
}

template <int... sizes>
void small(const Options& options) {
  (against_eigen<float, sizes>(options), ...);
  (against_eigen<double, sizes>(options), ...);
}

}  // namespace

int main(int count, char** arguments) {
  const Options options(count, arguments);
  systems(options);
  large<32, 128, 512>(options);
  small<3, 4, 6>(options);
}
