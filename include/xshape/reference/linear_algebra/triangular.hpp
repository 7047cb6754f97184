// Cholesky factors and triangular systems, computed in double precision. Neither reads the unused triangle.
#pragma once

#include "xshape/reference/complex_math.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

/// The last two dimensions of a view at one batch index.
struct Matrix {
  constexpr Matrix(const View& view, const Dims& batch, bool transposed)
      : type(view.type),
        data(view.at(batch)),
        rows(view.sizes[batch.size() + (transposed ? 1 : 0)]),
        columns(view.sizes[batch.size() + (transposed ? 0 : 1)]),
        row_step(step_of(view, batch.size() + (transposed ? 1 : 0))),
        column_step(step_of(view, batch.size() + (transposed ? 0 : 1))) {}

  constexpr Cartesian get(Index i, Index j) const {
    return Cartesian::of(load(type, data + i * row_step + j * column_step));
  }
  constexpr void set(Index i, Index j, Cartesian value) const {
    store(type, data + i * row_step + j * column_step, value.number());
  }

  ElementType type;
  std::byte* data;
  Index rows;
  Index columns;
  Index row_step;
  Index column_step;
};

/// Real elements stay out of complex products, in which an infinity would meet the imaginary zero and give NaN.
constexpr Cartesian times(bool is_real, Cartesian a, Cartesian b) {
  return is_real ? Cartesian{a.real * b.real} : a * b;
}

constexpr Checked cholesky_scratch(const Call& call) {
  const Index n = call.results[0].sizes.back();
  return Checked(n) * n * Cells<Cartesian>::width;
}

/// The lower factor, row by row. False unless the matrix is positive definite.
constexpr bool factorize(const Matrix& a, Cells<Cartesian> factor) {
  const Index n = a.rows;
  const bool is_real = !is_complex(a.type);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      Cartesian rest = a.get(i, j);
      for (Index k = 0; k < j; ++k) rest = rest - times(is_real, factor[i * n + k], conjugate(factor[j * n + k]));
      if (j == i && !(rest.real > 0)) return false;
      const double pivot = j == i ? square_root(rest.real) : factor[j * n + j].real;
      factor.set(i * n + j, j == i ? Cartesian{pivot} : Cartesian{rest.real / pivot, rest.imag / pivot});
    }
  }
  return true;
}

/// The other triangle of the result is 0. A matrix that is not positive definite gives NaN everywhere.
[[gnu::cold]] constexpr Result<void> cholesky(const Call& call) {
  const View& operand = call.operands[0];
  // The upper factor of a matrix is the transposed lower factor of the transposed matrix.
  const bool is_upper = !call.attributes.get<bool>(Key::lower, false);
  const Cells<Cartesian> factor{call.scratch};
  for (const Dims& batch : Indices(first_of(operand.sizes, operand.rank() - 2))) {
    const Matrix result(call.results[0], batch, is_upper);
    const Index n = result.rows;
    const bool exists = factorize(Matrix(operand, batch, is_upper), factor);
    const auto entry = [&](Index i, Index j) { return j <= i ? factor[i * n + j] : Cartesian{}; };
    for (Index i = 0; i < n; ++i)
      for (Index j = 0; j < n; ++j) result.set(i, j, exists ? entry(i, j) : Cartesian{not_a_number, not_a_number});
  }
  return {};
}

constexpr Checked triangular_solve_scratch(const Call& call) {
  return Checked(call.operands[0].sizes.back()) * Cells<Cartesian>::width;
}

/// x op(a) = b is op(a) x = b with every matrix transposed.
constexpr bool transposes_a(const TriangularSolveOptions& options) {
  return (options.transpose_a != Transposition::none) == options.left_side;
}
constexpr bool goes_down(const TriangularSolveOptions& options) { return options.lower != transposes_a(options); }

/// By substitution.
[[gnu::cold]] constexpr Result<void> triangular_solve(const Call& call) {
  const auto options = call.attributes.get<TriangularSolveOptions>();
  const View& result = call.results[0];
  const bool is_real = !is_complex(result.type);
  const Cells<Cartesian> solution{call.scratch};

  for (const Dims& batch : Indices(first_of(result.sizes, result.rank() - 2))) {
    const Matrix a(call.operands[0], batch, transposes_a(options));
    const Matrix b(call.operands[1], batch, !options.left_side);
    const Matrix x(result, batch, !options.left_side);
    const auto coefficient = [&](Index i, Index j) {
      return options.transpose_a == Transposition::adjoint ? conjugate(a.get(i, j)) : a.get(i, j);
    };
    const auto row = [&](Index step) { return goes_down(options) ? step : a.rows - 1 - step; };
    for (Index column = 0; column < b.columns; ++column) {
      for (Index step = 0; step < a.rows; ++step) {
        const Index i = row(step);
        Cartesian rest = b.get(i, column);
        for (Index k = 0; k < step; ++k) rest = rest - times(is_real, coefficient(i, row(k)), solution[k]);
        if (!options.unit_diagonal)
          rest = is_real ? Cartesian{quotient(rest.real, a.get(i, i).real)} : quotient(rest, coefficient(i, i));
        solution.set(step, rest);
        x.set(i, column, rest);
      }
    }
  }
  return {};
}

}  // namespace xshape::detail::reference
