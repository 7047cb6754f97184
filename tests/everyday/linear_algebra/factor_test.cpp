// The factorisations, by their residuals: planned on every instruction set, on the evaluator, and on tensors.
#include <doctest/doctest.h>

#include <algorithm>
#include <complex>
#include <functional>
#include <random>
#include <vector>

#include "difference.hpp"
#include "xshape/xshape.hpp"

namespace factor_tests {
namespace {

namespace xs = xshape;
using namespace xs::types;
using Index = std::int64_t;
using Number = std::complex<double>;

struct Matrix {
  Matrix(Index height, Index width) : rows(height), columns(width), values(static_cast<std::size_t>(height * width)) {}

  /// Of a matrix, or of a vector as a diagonal; over `scale`.
  explicit Matrix(const xs::LiteralView& view, double scale = 1) : Matrix(view.sizes[0], view.sizes.back()) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns; ++j) {
        if (view.rank() == 1 && i != j) continue;
        const auto number = xs::detail::load(view.type, view.at(view.rank() == 1 ? xs::Dims{i} : xs::Dims{i, j}));
        at(i, j) = {number.real / scale, number.imag / scale};
      }
    }
  }

  Number& at(Index i, Index j) { return values[static_cast<std::size_t>(i * columns + j)]; }
  Number at(Index i, Index j) const { return values[static_cast<std::size_t>(i * columns + j)]; }

  Matrix adjoint() const {
    Matrix result(columns, rows);
    for (Index i = 0; i < rows * columns; ++i) result.at(i % columns, i / columns) = conj(at(0, i));
    return result;
  }

  xs::Literal literal(xs::ElementType type, double scale = 1) const {
    xs::Literal result(DynShape(type, {rows, columns}));
    for (Index i = 0; i < rows * columns; ++i)
      xs::detail::store(type, result.bytes().data() + i * xs::byte_width(type),
                        xs::detail::Number::of_complex(at(0, i).real() * scale, at(0, i).imag() * scale));
    return result;
  }

  Index rows, columns;
  std::vector<Number> values;
};

Matrix operator*(const Matrix& a, const Matrix& b) {
  const auto product = xs::dot(a.literal(xs::ElementType::c128), b.literal(xs::ElementType::c128));
  return Matrix(product->view());
}

/// A NaN counts as far.
double distance(const Matrix& a, const Matrix& b) {
  REQUIRE((a.rows == b.rows && a.columns == b.columns));
  double sum = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) sum += norm(a.values[i] - b.values[i]);
  return std::isnan(sum) ? INFINITY : std::sqrt(sum);
}

double from_orthonormal(const Matrix& q) {
  Matrix identity(q.columns, q.columns);
  for (Index i = 0; i < q.columns; ++i) identity.at(i, i) = 1;
  return distance(q.adjoint() * q, identity);
}

bool is_upper(const Matrix& a) {
  for (Index i = 0; i < a.rows; ++i)
    for (Index j = 0; j < std::min(i, a.columns); ++j)
      if (a.at(i, j) != 0.0) return false;
  return true;
}

enum class Kind : std::uint8_t { plain, graded, low_rank, repeated, ones, zeros, bidiagonal, huge, tiny };

Matrix sample(Kind kind, Index rows, Index columns, bool is_complex, std::mt19937& random) {
  std::normal_distribution<double> normal;
  const auto draw = [&] { return Number(normal(random), is_complex ? normal(random) : 0); };
  Matrix a(rows, columns);
  const Matrix left = kind == Kind::low_rank ? sample(Kind::plain, rows, 2, is_complex, random) : a;
  if (kind == Kind::low_rank) return left * sample(Kind::plain, 2, columns, is_complex, random);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) {
      Number& value = a.at(i, j) = draw();
      if (kind == Kind::graded) value *= std::pow(10.0, -12.0 * double(rows - i + j) / double(rows + columns));
      if (kind == Kind::repeated) value = i == j ? 3 : 1;
      if (kind == Kind::ones || kind == Kind::zeros) value = kind == Kind::ones ? 1 : 0;
      if (kind == Kind::bidiagonal && j != i + 1 && (j != i || i % 3 == 1)) value = 0;
    }
  }
  return a;
}

constexpr auto factor_all = [](const auto& a, const auto& hermitian) {
  return xs::tuple(xs::lu(a), xs::qr(a), xs::svd(a), xs::eigh(hermitian));
};

/// The arguments were multiplied by `scale`.
void check_residuals(const xs::Literal& given, const xs::Literal& hermitian, const xs::Literal& result, double scale) {
  const xs::Vector<xs::LiteralView> parts = result.leaves();
  const Matrix a(given.view(), scale), h(hermitian.view(), scale);
  const double epsilon = xs::real_type(given.shape().element_type()) == xs::ElementType::f32 ? 1.2e-7 : 2.3e-16;
  const double error = 5 * epsilon * double(std::max(a.rows, a.columns) + 2);
  const double size = distance(a, Matrix(a.rows, a.columns));

  const Matrix p(parts[0]), l(parts[1]), u(parts[2], scale);
  CHECK(distance(p * (l * u), a) <= error * size);
  CHECK((from_orthonormal(p) == 0 && is_upper(l.adjoint()) && is_upper(u)));
  CHECK(std::ranges::all_of(l.values, [](Number x) { return abs(x) < 1.42; }));

  const Matrix q(parts[3]), r(parts[4], scale);
  CHECK(distance(q * r, a) <= error * size);
  CHECK((from_orthonormal(q) <= error && is_upper(r)));

  const Matrix left(parts[5]), values(parts[6], scale), right(parts[7]);
  CHECK(distance(left * values * right, a) <= error * size);
  CHECK(from_orthonormal(left) <= error);
  CHECK(from_orthonormal(right.adjoint()) <= error);
  for (Index i = 0; i < values.rows; ++i)
    CHECK(values.at(i, i).real() >= (i + 1 < values.rows ? values.at(i + 1, i + 1).real() : 0));

  const Matrix eigenvalues(parts[8], scale), vectors(parts[9]);
  CHECK(distance(h * vectors, vectors * eigenvalues) <= error * distance(h, Matrix(h.rows, h.rows)));
  CHECK(from_orthonormal(vectors) <= error);
  for (Index i = 1; i < h.rows; ++i) CHECK(eigenvalues.at(i - 1, i - 1).real() <= eigenvalues.at(i, i).real());
}

using Factor = std::function<xs::Literal(const xs::Literal&, const xs::Literal&)>;

void check_kinds(xs::ElementType type, Index rows, Index columns, const Factor& factor, int kinds = 9) {
  std::mt19937 random(static_cast<unsigned>(100 * rows + columns));
  for (int number = 0; number < kinds; ++number) {
    const Kind kind{static_cast<std::uint8_t>(number)};
    INFO(std::string(xs::name_of(type)), " ", rows, "x", columns, " of kind ", number);
    const double far = xs::real_type(type) == xs::ElementType::f32 ? 0x1p110 : 0x1p990;
    double scale = kind == Kind::huge ? far : 1;
    if (kind == Kind::tiny) scale = 1 / far;
    Matrix h = sample(kind, rows, rows, xs::is_complex(type), random);
    const Matrix mirror = h.adjoint();
    for (std::size_t i = 0; i < h.values.size(); ++i) h.values[i] += mirror.values[i];
    const xs::Literal a = sample(kind, rows, columns, xs::is_complex(type), random).literal(type, scale);
    check_residuals(a, h.literal(type, scale), factor(a, h.literal(type, scale)), scale);
  }
}

xs::Computation traced(xs::ElementType type, Index rows, Index columns) {
  return xs::trace(factor_all, DynShape(type, {rows, columns}), DynShape(type, {rows, rows})).value();
}

TEST_CASE("factors have small residuals, however ill-conditioned, deficient, repeated, huge or tiny the matrix") {
  using enum xs::ElementType;
  for (const xs::ElementType type : {f32, f64, c64, c128}) {
    for (const auto& [rows, columns] : {std::pair{1, 1}, {0, 3}, {2, 0}, {2, 2}, {7, 3}, {5, 19}, {35, 18}}) {
      const xs::Computation computation = traced(type, rows, columns);
      const xs::Executable planned = xs::compile(computation).value();
      check_kinds(type, rows, columns, [&](const auto& a, const auto& h) { return planned.run({a, h}).value(); });
      if (type == f64)
        check_kinds(type, rows, columns,
                    [&](const auto& a, const auto& h) { return *xs::evaluate(computation, {a, h}); });
    }
  }
}

TEST_CASE("the kernel factors matrices of several blocks on every instruction set") {
  using enum xs::InstructionSet;
  for (const xs::InstructionSet set : {portable, sse2, avx2, avx512, neon}) {
    if (!xs::is_available(set)) continue;
    CAPTURE(std::string(xs::name_of(set)));
    for (const auto& [type, rows, columns] :
         {std::tuple{xs::ElementType::f32, 101, 70}, {xs::ElementType::f64, 49, 67}}) {
      xs::cap_instruction_set(set);
      const xs::Executable planned = xs::compile(traced(type, rows, columns)).value();
      xs::uncap_instruction_set();
      check_kinds(type, rows, columns, [&](const auto& a, const auto& h) { return planned.run({a, h}).value(); }, 3);
    }
  }
}

TEST_CASE("tensors are factored at once, small static ones and those of any size") {
  check_kinds(xs::ElementType::f32, 4, 3, [](const auto& a, const auto& h) {
    return *xs::detail::to_literal(factor_all(xs::Tensor<f32, 4, 3>::from(a), xs::Tensor<f32, 4, 4>::from(h)));
  });
  check_kinds(xs::ElementType::c64, 3, 5, [](const auto& a, const auto& h) { return *factor_all(a, h); });
}

TEST_CASE("a matrix that is not finite gives NaNs, and leaves the rest of its batch alone") {
  const auto batch = xs::Tensor<f64, dyn, 2, 2>::from({1, 0, NAN, 1, 2, 0, 0, 3, INFINITY, 0, 0, 1});
  const xs::Literal a = *xs::detail::to_literal(batch);
  const xs::Computation computation = xs::trace(factor_all, batch, batch).value();
  const xs::Literal result = xs::compile(computation).value().run({a, a}).value();
  CHECK(support::difference(result, xs::evaluate(computation, {a, a}).value(), 1e-12) == "");
  const xs::Vector<f64> upper = xs::Literal(result.leaves()[2]).values<f64>();
  CHECK((upper[0] == 1 && std::isnan(upper[3]) && std::isinf(upper[8]) &&
         upper[11] == 1));  // LU spoils only what it must
  for (const int part : {4, 6, 8}) {
    const xs::Vector<f64> values = xs::Literal(result.leaves()[part]).values<f64>();
    CHECK((std::isnan(values[0]) && std::isnan(values.back()) && std::isfinite(values[values.size() / 2])));
  }
}

TEST_CASE("lstsq gives the shortest best solution, and pinv the inverse of what can be inverted") {
  const auto line = xs::Tensor<f64, 3, 2>::from({1, 0, 1, 1, 1, 2}), twice = xs::Tensor<f64, 3, 2>::filled(1);
  const auto y = xs::Tensor<f64, 3>::from({0, 0, 6});
  CHECK(xs::norm(xs::lstsq(line, y) - xs::Tensor<f64, 2>::from({-1, 3})).data()[0] < 1e-14);
  CHECK(xs::norm(xs::lstsq(twice, y) - 1).data()[0] < 1e-14);
  CHECK(xs::norm(xs::pinv(twice) - 1.0 / 6).data()[0] < 1e-15);

  std::mt19937 random(1);
  const Matrix a = sample(Kind::low_rank, 5, 4, true, random);
  const Matrix inverse(xs::pinv(a.literal(xs::ElementType::c128))->view());
  CHECK(distance(a * inverse * a, a) < 1e-13);
  CHECK(distance((a * inverse).adjoint(), a * inverse) < 1e-13);
}

TEST_CASE("a handler for a LAPACK routine is called in the place of xshape's own") {
  const xs::Literal a = xs::Literal::from<f32>({1, 1}, {2});
  const auto computation = xs::parse_hlo(xs::to_hlo(*xs::trace(xs::eigh, a.shape())).value());
  int calls = 0;
  const xs::RunOptions options{.custom_calls = {{"lapack_ssyevd_ffi", [&](const xs::CustomCall&) { ++calls; }}}};
  CHECK(xs::compile(computation)->run({a})->elements()[0].get<f32>({0}) == 2);
  CHECK((xs::compile(computation)->run({a}, options).ok() && xs::evaluate(*computation, {a}, options).ok()));
  CHECK(calls == 2);
}

TEST_CASE("the shapes of factors follow from types, names included") {
  constexpr xs::Dim n{"n"};
  static_assert(xs::svd(Shape<c64, dyn, 5, 3>{}) ==
                Tuple<Shape<c64, dyn, 5, 3>, Shape<f32, dyn, 3>, Shape<c64, dyn, 3, 3>>{});
  static_assert(xs::eigh(Shape<bf16, n, n>{}) == Tuple<Shape<bf16, n>, Shape<bf16, n, n>>{});
  static_assert(xs::lstsq(Shape<f32, n, 4>{}, Shape<f32, n, 2>{}) == Shape<f32, 4, 2>{});
  CHECK(xs::eigh(DynShape(Shape<f32, 2, 3>{})).error().message() ==
        "eigh: matrix f32[2,3] must be square, but is 2 by 3");
}

}  // namespace
}  // namespace factor_tests
