// Matrix products beside OpenBLAS, oneDNN and Eigen. Nobody packs an operand ahead of the timed call.
#include "xshape/kernels/matrix/dot.hpp"

#include <dnnl.hpp>
#include <type_traits>

#include "contest.hpp"
#include "products.hpp"

namespace benchmarks {
namespace {

namespace kernels = xshape::detail::kernels;

/// oneDNN has two interfaces, with different kernels behind them, and no f64 on processors.
Entrant onednn_products(int m, int k, int n, float* a, float* b, float* out) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto matrix = [&](int rows, int columns, float* data) {
    return dnnl::memory({{rows, columns}, dnnl::memory::data_type::f32, dnnl::memory::format_tag::ab}, engine, data);
  };
  const dnnl::memory lhs = matrix(m, k, a);
  const dnnl::memory rhs = matrix(k, n, b);
  const dnnl::memory result = matrix(m, n, out);
  const dnnl::matmul matmul({engine, lhs.get_desc(), rhs.get_desc(), result.get_desc()});
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, lhs}, {DNNL_ARG_WEIGHTS, rhs}, {DNNL_ARG_DST, result}};
  return {repeated([=] { dnnl::sgemm('N', 'N', m, n, k, 1, a, k, b, n, 0, out, n); }),
          repeated([engine, matmul, arguments, stream = dnnl::stream(engine)] { matmul.execute(stream, arguments); })};
}

template <class T>
void compare(int m, int k, int n, const Options& options) {
  const std::string name = (std::is_same_v<T, float> ? "f32 " : "f64 ") + std::to_string(m) + "x" + std::to_string(k) +
                           "x" + std::to_string(n);
  if (!options.wants(name)) return;
  const Buffer<T> a(std::int64_t{m} * k);
  const Buffer<T> b(std::int64_t{k} * n);
  const Buffer<T> out(std::int64_t{m} * n);
  const auto view = [](int rows, int columns) {
    return xshape::LiteralView::row_major(xshape::element_type_of<T>, nullptr, {rows, columns});
  };
  const kernels::DotKernel kernel(kernels::Scope<xshape::detail::simd::BuildFlags>{},
                                  {xshape::Opcode::dot,
                                   xshape::detail::AttributeMap().set(xshape::DotDims{{1}, {0}}),
                                   {view(m, k), view(k, n)},
                                   {view(m, n)}});
  const Buffer<char> scratch(kernel.needs.scratch_bytes);
  const void* const operands[] = {a.begin(), b.begin()};
  void* const results[] = {out.begin()};

  std::vector<Entrant> entrants{
      {repeated([&] { kernel.run({operands, results, reinterpret_cast<std::byte*>(scratch.begin())}); })},
      {repeated([&] { blas_product(m, k, n, a.begin(), b.begin(), out.begin()); })},
      {},
      {repeated([&] { eigen_product(m, k, n, a.begin(), b.begin(), out.begin()); })}};
  if constexpr (std::is_same_v<T, float>) entrants[2] = onednn_products(m, k, n, a.begin(), b.begin(), out.begin());
  print_contest(name, static_cast<double>(m) * k * n, entrants, out, options);
}

template <class T>
void compare_all(const Options& options) {
  for (const int size : {64, 67, 96, 100, 128, 199, 256, 333, 512, 769, 1024, 2048})
    compare<T>(size, size, size, options);
  compare<T>(128, 768, 3072, options);
  compare<T>(49, 4608, 512, options);
  compare<T>(8, 1024, 1024, options);
  compare<T>(1, 784, 512, options);
  compare<T>(2048, 1024, 1, options);
}

}  // namespace
}  // namespace benchmarks

int main(int count, char** arguments) {
  const benchmarks::Options options(count, arguments);
  benchmarks::print_heading("dot, M x K x N (GFLOP/s)", {"xshape", "OpenBLAS", "oneDNN", "Eigen"});
  benchmarks::compare_all<float>(options);
  benchmarks::compare_all<double>(options);
}
