#include "xshape/kernels/matrix/dot.hpp"

#include "kernels/matrix/checks.hpp"

namespace matrix_tests {
namespace {

template <class T>
auto plan_of(Problem<T>& problem, const xshape::DotDims& dims) {
  return problem.template prepared<kernels::DotKernel>(xshape::Opcode::dot, detail::AttributeMap().set(dims));
}

/// For arrays that have no memory.
kernels::DotKernel dot_of(const detail::View& lhs, const detail::View& rhs, const Dims& sizes,
                          const xshape::DotDims& dims) {
  return {Everything{},
          {xshape::Opcode::dot,
           detail::AttributeMap().set(dims),
           {lhs, rhs},
           {detail::View::row_major(lhs.type, nullptr, sizes)}}};
}

template <class T>
void check_dot(Problem<T> problem, const xshape::DotDims& dims, Random& random) {
  const std::vector<T> expected =
      problem.template reference_result<xshape::Opcode::dot>(detail::AttributeMap().set(dims));
  problem.check(expected, [&] { return plan_of(problem, dims); }, random);
}

/// out[m, n] from operands that are each row-major or column-major.
template <class T>
void check_matrices(int64_t m, int64_t k, int64_t n, bool lhs_transposed, bool rhs_transposed) {
  INFO(m, " x ", k, " x ", n, ", transposed: ", lhs_transposed, " ", rhs_transposed);
  Random random(1);
  check_dot<T>({{lhs_transposed ? Dims{k, m} : Dims{m, k}, Order::row_major, random},
                {rhs_transposed ? Dims{n, k} : Dims{k, n}, Order::row_major, random},
                {{m, n}, Order::row_major, random}},
               {.lhs_contracting = {lhs_transposed ? 0 : 1}, .rhs_contracting = {rhs_transposed ? 1 : 0}}, random);
}

/// Up to `most_dims` sizes, whose product is at most `limit`.
Dims random_sizes(Random& random, int64_t most_dims, int64_t limit) {
  Dims sizes;
  for (int64_t count = random.between(0, most_dims); count > 0; --count) {
    sizes.push_back(random.one_in(60) ? 0 : random.between(1, random.one_in(2) ? limit : std::min<int64_t>(limit, 5)));
    limit /= std::max<int64_t>(sizes.back(), 1);
  }
  return sizes;
}

template <class T>
void check_random_dot(int seed) {
  INFO("seed ", seed);
  Random random(seed);
  const Dims batch = random_sizes(random, 2, 4);
  const Dims summed = random_sizes(random, 3, random.among({8, 80, 80, 700}));
  xshape::DotDims dims;
  Dims out_sizes = batch;
  const auto operand = [&](Dims& batch_dims, Dims& contracting_dims) {
    const Dims sizes = detail::joined(detail::joined(batch, summed), random_sizes(random, 3, 50));
    const Dims order = random.permutation(sizes.size());
    const Dims place = detail::inverse_permutation(order);
    batch_dims = detail::permute(place, detail::range(0, batch.size()));
    contracting_dims = detail::permute(place, detail::range(batch.size(), batch.size() + summed.size()));
    for (const int64_t dim : order) {
      if (dim >= batch.size() + summed.size()) out_sizes.push_back(sizes[dim]);
    }
    return Array<T>(detail::permute(sizes, order), random.one_in(3) ? Order::irregular : Order::row_major, random);
  };
  const Array<T> lhs = operand(dims.lhs_batch, dims.lhs_contracting);
  const Array<T> rhs = operand(dims.rhs_batch, dims.rhs_contracting);
  check_dot<T>({lhs, rhs, {out_sizes, random.one_in(3) ? Order::permuted : Order::row_major, random}}, dims, random);
}

TEST_CASE_TEMPLATE("dot equals the reference for random dimensions and strides", T, float, double) {
  for (int seed = 0; seed < 600; ++seed) check_random_dot<T>(seed);
}

TEST_CASE_TEMPLATE("dot equals the reference for every height and width of a tile", T, float, double) {
  for (int64_t n = 1; n <= 68; ++n) {
    for (const int64_t m : {3, 7, 15}) check_matrices<T>(m, 3, n, false, n % 3 == 0);
  }
}

TEST_CASE_TEMPLATE("dot equals the reference across the blocks of each side", T, float, double) {
  const Dims shapes[] = {{7, 601, 19}, {263, 37, 35}, {5, 9, 2100},  {11, 300, 150}, {259, 580, 3}, {3, 300, 70},
                         {1, 4200, 6}, {2, 700, 45},  {1, 20, 2100}, {2100, 70, 2},  {21, 70, 71}};
  for (const Dims& shape : shapes) {
    for (const int order : {0, 1, 2, 3})
      check_matrices<T>(shape[0], shape[1], shape[2], order / 2 == 1, order % 2 == 1);
  }
}

TEST_CASE("the last columns of a dot are right when its deep operands order their contracted dimensions differently") {
  Random random(2);
  check_dot<float>({{{9, 20, 30}, Order::row_major, random},
                    {{30, 20, 19}, Order::row_major, random},
                    {{9, 19}, Order::row_major, random}},
                   {.lhs_contracting = {1, 2}, .rhs_contracting = {1, 0}}, random);
}

TEST_CASE("dot equals the reference when blocks of rows share the packed panels") {
  // The reference takes its time, and is asked for only a few of the rows; the rest repeat them.
  constexpr int64_t m = 270, k = 590, n = 163, distinct = 9;
  for (const bool transposed : {false, true}) {
    Random random(5);
    const xshape::DotDims dims{.lhs_contracting = {1}, .rhs_contracting = {transposed ? 1 : 0}};
    Problem<double> problem{{{distinct, k}, Order::row_major, random},
                            {transposed ? Dims{n, k} : Dims{k, n}, Order::row_major, random},
                            {{distinct, n}, Order::row_major, random}};
    const std::vector<double> few_rows =
        problem.template reference_result<xshape::Opcode::dot>(detail::AttributeMap().set(dims));
    const std::vector<double> few_lhs = problem.lhs.memory;
    problem.lhs = {{m, k}, Order::row_major, random};
    problem.out = {{m, n}, Order::row_major, random};
    std::vector<double> expected;
    for (int64_t row = 0; row < m; ++row) {
      const int64_t source = random.between(0, distinct - 1);
      std::copy_n(few_lhs.begin() + source * k, k, problem.lhs.data() + row * k);
      expected.insert(expected.end(), few_rows.begin() + source * n, few_rows.begin() + (source + 1) * n);
    }
    const auto plan_with_narrow_blocks = [&] {
      auto kernel = plan_of(problem, dims);
      CHECK(kernel->plan.keeps_panels);
      kernel->plan.column_block = 2 * kernel->plan.kernels->panel_width;
      return kernel;
    };
    problem.check(expected, plan_with_narrow_blocks, random);
  }
}

TEST_CASE("an infinity in a dot reaches only its own row and column") {
  for (const int64_t m : {1, 3, 11}) {
    for (const Order order : {Order::row_major, Order::permuted}) {
      Random random(static_cast<int>(m));
      Problem<float> problem{{{m, 37}, order, random}, {{37, 21}, order, random}, {{m, 21}, Order::row_major, random}};
      problem.rhs.memory.back() = std::numeric_limits<float>::infinity();
      if (m > 1) problem.lhs.memory.back() = -std::numeric_limits<float>::infinity();
      check_dot(problem, {.lhs_contracting = {1}, .rhs_contracting = {0}}, random);
    }
  }
}

TEST_CASE("a dot with no terms is zero, however long its other contracted dimensions are") {
  constexpr int64_t far = int64_t{1} << 40;
  const detail::View empty{xshape::ElementType::f32, nullptr, {2, far, far, 0}, {0, 0, 0, 1}};
  const kernels::DotKernel plan =
      dot_of(empty, empty, {2, 2}, {.lhs_contracting = {1, 2, 3}, .rhs_contracting = {1, 2, 3}});
  std::vector<float> out(4, 1);
  const Workspace scratch(plan.needs.scratch_bytes);
  const void* const operands[] = {nullptr, nullptr};
  void* const results[] = {out.data()};
  plan.run({operands, results, scratch.data()});
  CHECK(out == std::vector<float>(4, 0));
}

TEST_CASE("a dot's scratch memory does not grow with its operands") {
  constexpr int64_t n = 100'000;
  const detail::View square = detail::View::row_major(xshape::ElementType::f64, nullptr, {n, n});
  const kernels::DotKernel plan =
      dot_of(detail::picked(square, {1, 0}), square, {n, n}, {.lhs_contracting = {1}, .rhs_contracting = {0}});
  CHECK(plan.needs.scratch_bytes < 3 << 20);
  CHECK(plan.needs.max_parts > 1);
}

}  // namespace
}  // namespace matrix_tests
