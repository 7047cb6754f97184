// One op at a time on run-time sizes: odd and empty ones, any strides, and targets that overlap.
#include <functional>
#include <utility>

#include "tensor/loops/support.hpp"

namespace loop_tests {
namespace {

using Line = Tensor<f32, dyn>;
using Grid = Tensor<f32, dyn, dyn>;
using Shown = TensorView<const f32, dyn, dyn>;

/// The same sizes, in each way that strides can have them.
void each_view(std::int64_t rows, std::int64_t columns, const std::function<void(const Shown&)>& use) {
  const auto memory = tame<Line>(3 * (rows + 1) * (columns + 1));
  const f32* const first = memory.data();
  use(Shown(first, rows, columns));
  use(Shown::column_major(first, rows, columns));
  use(Shown::strided(first + 1, {3 * columns + 1, 3}, rows, columns));
  use(Shown::strided(first + rows * columns, {-columns, -1}, rows, columns));
  use(Shown::strided(first, {0, 1}, rows, columns));
}

doctest::String refusal_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const xs::Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("maps, moves and reductions of any view") {
  const auto calls = [](const auto& a, const auto& b) {
    return xs::tuple(a * b, xs::tanh(a), xs::transpose<>(a), xs::reverse<1>(a), xs::sum<0>(a), xs::sum<1>(a),
                     xs::sum(a), xs::dot(a, xs::sum<0>(b)), xs::dot(xs::sum<1>(b), a),
                     xs::matmul(a, xs::transpose<>(b)));
  };
  for (const auto& [rows, columns] :
       {std::pair{0, 3}, {3, 0}, {1, 1}, {1, 37}, {37, 1}, {7, 3}, {9, 16}, {70, 131}, {2, 600}})
    each_view(rows, columns, [&, b = tame<Grid>(rows, columns)](const Shown& a) { check(calls, a, b); });
}

TEST_CASE("a size of 1 stretches, in the type or only at run time") {
  const auto calls = [](const auto& a, const auto& b) { return a - b; };
  check(calls, tame<Grid>(9, 1), tame<Grid>(1, 21));
  check(calls, tame<Grid>(9, 21), tame<Line>(1));
  check(calls, tame<Grid>(9, 21), tame<Tensor<f32, dyn, 1>>(9));
  check(xs::add_in_dim<0>, tame<Grid>(9, 21), tame<Line>(9));
}

TEST_CASE_TEMPLATE("a short last axis", X, Tensor<f32, dyn, 3>, Tensor<f64, dyn, dyn, 2>, Tensor<u8, dyn, 4>) {
  const auto calls = [](const auto& x) {
    return xs::tuple(x - xs::max<0>(x), x + xs::min<-1>(x, xs::keep_dims), xs::reverse<1>(x));
  };
  for (const int count : {1, 7, 8, 45}) {
    if constexpr (X::rank() == 2) check(calls, tame<X>(count));
    if constexpr (X::rank() == 3) check(calls, tame<X>(3, count));
  }
}

TEST_CASE("composites, with NaNs and infinities too") {
  const auto calls = [](const auto& x, const auto& row) {
    return xs::tuple(xs::softmax(x), xs::layer_norm(x, row, row), xs::gelu(x), xs::gelu_exact(x), xs::var<0>(x),
                     xs::norm<1>(x), xs::argmax<1>(x), xs::max(x), xs::where(x > 0, row, 2), xs::tril(x),
                     xs::logsumexp<0>(x));
  };
  for (const Values values : {Values::tame, Values::with_edges})
    for (const int columns : {1, 3, 41}) check(calls, drawn<Grid>(values, 6, columns), tame<Line>(columns));
}

TEST_CASE("a long sum does not drift") {
  const auto tenths = Grid::filled(0.1F, 3'000'000, 2);
  const double each = 3e6 * 0.1F;
  simd_tests::on_each_set([&] {
    CHECK(xs::sum(tenths)() == doctest::Approx(2 * each).epsilon(3e-6));
    CHECK(xs::sum<0>(tenths)(1) == doctest::Approx(each).epsilon(1e-6));
    CHECK(xs::sum(tenths.take<1>(0))() == doctest::Approx(each).epsilon(3e-6));
  });
}

TEST_CASE("a target may overlap what is read") {
  const auto x = tame<Grid>(19, 19);
  const auto after = [&](const auto& change) {
    Grid y = x;
    change(y);
    return y;
  };
  CHECK(after([](Grid& y) { y += y; }) == 2 * x);
  CHECK(after([](Grid& y) { y += y[0]; }) == x + x[0]);
  CHECK(after([](Grid& y) { y -= y.transposed(); }) == x - x.transposed());
  CHECK(after([](Grid& y) { y.slice<1>(1, 19) = y.slice<1>(0, -1); }).slice<1>(1, 19) == x.slice<1>(0, 18));
  CHECK(after([](Grid& y) { xs::compute_into(y, xs::matmul, y, y); }) == xs::matmul(x, x));
  CHECK(after([](Grid& y) { xs::compute_into(y[18], xs::dot, y, y[18]); })[18] == xs::dot(x, x[18]));
  CHECK(after([](Grid& y) { xs::compute_into(y, xs::relu, y.transposed()); }) == xs::relu(x.transposed()));
  CHECK(after([](Grid& y) { TensorView<f32, dyn>::strided(y.data(), {0}, 40) += 1; })(0, 0) == x(0, 0) + 1);
}

TEST_CASE("an operator writes into a temporary, unless that is being viewed") {
  Line x = tame<Line>(100), kept = x;
  const f32* const memory = x.data();
  const Line y = 2 * std::move(x) + 1;
  CHECK((y.data() == memory && y == 2 * kept + 1));
  const auto view = kept.view();
  const f32 first = view(0);
  CHECK((std::move(kept) + 1)(0) == first + 1);
  CHECK(view(0) == first);
  CHECK((Line(1) + y) == y);
}

TEST_CASE("sizes that break the rule get its sentence") {
  static constexpr xs::Dim n{"n"};
  CHECK(refusal_of([] { Line(3) + Line(4); }) ==
        doctest::Contains("add: lhs f32[3] dimension 0 has size 3, but rhs f32[4]"));
  CHECK(refusal_of([] { Line(1) += Line(4); }) == doctest::Contains("cannot be stored in lhs f32[1]"));
  CHECK(refusal_of([] { Tensor<f32, n>(1) + Tensor<f32, n>(4); }) == doctest::Contains("add: "));
  CHECK(refusal_of([] { Tensor<f32, n, 1>(2) * Tensor<f32, 1, n>(4); }) == doctest::Contains("multiply: "));
  CHECK(refusal_of([] { xs::select(Tensor<pred, dyn>(1), Line(3), 0); }) == doctest::Contains("select: "));
  CHECK(refusal_of([] { xs::matmul(Grid(2, 1), Grid(3, 2)); }) ==
        doctest::Contains("matmul: lhs f32[2,1] dimension 1"));
  CHECK(refusal_of([] { xs::dot(Line(1), Line(3)); }) == doctest::Contains("dot: "));
  CHECK(refusal_of([] { xs::max(Line(0)); }) == doctest::Contains("max: axis 0 of f32[0] has no elements"));
  CHECK(refusal_of([] { xs::layer_norm(Grid(2, 1), Line(3)); }) == doctest::Contains("layer_norm: scale f32[3]"));
  CHECK(refusal_of([] { xs::block<1, -1>(Line(1)); }) == doctest::Contains("block: 1 to 0 is no range"));
  CHECK(refusal_of([] { Line(1).view() = Line(3); }) == doctest::Contains("assign: "));
}

}  // namespace loop_tests
