// Linear systems, inverses and determinants.
#pragma once

#include <cstdint>

#include "xshape/ops/everyday/linear.hpp"

namespace xshape {
namespace detail {

template <bool is_positive_definite>
struct MatrixKind {};

namespace rules {

constexpr Result<void> check_invertible_shape(const char* op, const DynShape& a) {
  if (!is_one_of(a.element_type(), inexact_kinds)) return wrong_kind(op, "matrix", a, inexact_kinds);
  if (a.rank() < 2 || !same_but_for_marks(a.dims()[a.rank() - 2], a.dims().back()))
    return refusal("{}: {} is not a square matrix, or a batch of them", {op, a});
  if (a.dims()[a.rank() - 2].is_bounded() || a.dims().back().is_bounded())
    return refusal("{}: the size of matrix {} cannot be a bounded one", {op, a});
  return {};
}

constexpr Result<void> check_right_side(const char* op, const DynShape& a, const DynShape& b) {
  if (a.element_type() != b.element_type()) return types_differ(op, "matrix", a, "rhs", b);
  if (b.rank() != a.rank() && b.rank() != a.rank() - 1)
    return refusal("{}: rhs {} must have the rank of matrix {}, or one less", {op, b, a});
  for (std::int64_t i = 0; i + 1 < a.rank(); ++i)
    if (!same_but_for_marks(a.dims()[i], b.dims()[i])) return sizes_differ(op, "matrix", a, i, "rhs", b, i);
  return {};
}

/// `solve(a, b)` in at least f32, with a vector `b` as one column.
constexpr auto with_columns(const auto& narrow_a, const auto& narrow_b, const auto& solve) {
  constexpr auto to_matrix = [](Shapes x) { return with_unit_axes(x[1].dims(), range(x[1].rank(), x[0].rank())); };
  return in_wide_floats(narrow_a, [&](const auto& a) {
    return conversion<wide_type>(narrow_b).then(narrow_b, [&](const auto& b) {
      return step(to_matrix, a, b).then(b, [&](const auto& columns) { return solve(a, columns); });
    });
  });
}

/// The row of `rows` that a column of one 1 and zeros chooses.
constexpr auto chosen_row(const auto& mask, const auto& rows) {
  constexpr auto over_rows = [](Shapes x) {
    const std::int64_t axis = x[0].rank() - 2;
    return DotGeneral{{}, {{axis}, {axis}, range(0, axis), range(0, axis)}};
  };
  return step(over_rows, mask)(mask, rows);
}

/// The number of each row, as a column.
constexpr auto row_numbers(const auto& a) { return IotaLike<-2>::compose(fold<true, -1>(a, 0, xshape::add)); }

/// Gaussian elimination with partial pivoting. Rows are picked by masks, so that every step has the same shapes; one
/// that has been a pivot is all zeros from then on. For each pivot it calls `visit(position, chosen, take_pivot)`,
/// with the row's number, its mask, and a function that does the same step to another pair of matrices.
constexpr auto eliminated(const auto& a, const auto& visit) {
  const auto as_mask = conversion<same_type>(a);
  const auto rows = row_numbers(a);
  auto left = xshape::copy(a);
  auto upper_left = zeros_like(a);
  for (std::int64_t k = 0, size = Derivation([](Shapes x) { return x[0].sizes().back(); }, a).get(); k < size; ++k) {
    const auto here = as_mask(xshape::eq(rows, k));
    const auto column = Matmul::compose(left, here);
    const auto position = ArgExtremum<true, true, -2>::compose(xshape::abs(column));
    const auto is_pivot = xshape::eq(rows, position);
    const auto chosen = as_mask(is_pivot);
    const auto value = chosen_row(chosen, column);
    const auto factors = xshape::select(is_pivot, chosen, column / xshape::select(xshape::eq(value, 0), 1, value));
    const auto take_pivot = [&](auto& rest, auto& upper) {
      const auto pivot = chosen_row(chosen, rest);
      upper = upper + here * pivot;
      rest = rest - factors * pivot;
    };
    take_pivot(left, upper_left);
    visit(position, chosen, take_pivot);
  }
  return upper_left;
}

template <bool is_positive_definite>
struct Solve : Composite<2> {
  static constexpr const char* name = "solve";

  constexpr Result<DynShape> infer(Shapes x) const {
    const DynShape& a = x[0];
    const DynShape& b = x[1];
    if (auto square = check_invertible_shape(name, a); !square) return square.error();
    if (auto suits = check_right_side(name, a, b); !suits) return suits.error();
    return b.with_default_layout();
  }

  static constexpr auto compose(const auto& narrow_a, const auto& narrow_b) {
    const auto restore = step([](Shapes x) { return Reshape{{}, x[1].dims()}; }, narrow_a, narrow_b);
    return with_columns(narrow_a, narrow_b,
                        [&](const auto& a, const auto& columns) { return restore.if_needed(solved(a, columns)); });
  }

  static constexpr auto solved(const auto& a, const auto& b) {
    if constexpr (is_positive_definite) {
      const auto lower = xshape::cholesky(a);
      const auto half = xshape::triangular_solve<>(lower, b);
      return xshape::triangular_solve<TriangularSolveOptions{.transpose_a = Transposition::adjoint}>(lower, half);
    } else {
      auto right = xshape::copy(b);
      auto upper_right = zeros_like(b);
      const auto upper_left =
          eliminated(a, [&](const auto&, const auto&, const auto& take_pivot) { take_pivot(right, upper_right); });
      return xshape::triangular_solve<TriangularSolveOptions{.lower = false}>(upper_left, upper_right);
    }
  }
};

template <bool is_positive_definite>
struct Inverse : Composite<1> {
  static constexpr const char* name = "inverse";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (auto square = check_invertible_shape(name, x[0]); !square) return square.error();
    return x[0].with_default_layout();
  }
  static constexpr auto compose(const auto& a) { return Op<Solve<is_positive_definite>>{}(a, EyeLike::compose(a)); }
};

struct Determinant : Composite<1> {
  static constexpr const char* name = "det";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (auto square = check_invertible_shape(name, x[0]); !square) return square.error();
    return x[0].with_dims(permute(x[0].dims(), range(0, x[0].rank() - 2)));
  }

  /// Among the rows that are left, the signs alternate.
  static constexpr auto compose(const auto& narrow) {
    return in_wide_floats(narrow, [](const auto& a) {
      const auto rows = row_numbers(a);
      auto signs = conversion<same_type>(a)(1 - 2 * (rows & 1));
      auto sign = fold<true, -2>(signs * signs, 1, xshape::multiply);
      const auto upper = eliminated(a, [&](const auto& position, const auto& chosen, const auto&) {
        sign = sign * chosen_row(chosen, signs);
        signs = xshape::select(rows > position, -signs, signs);
      });
      const auto pivots = xshape::select(EyeLike::is_on_diagonal(upper), upper, 1);
      return fold<false, -2, -1>(pivots, 1, xshape::multiply) * fold<false, -2, -1>(sign, 1, xshape::multiply);
    });
  }
};

}  // namespace rules
}  // namespace detail

/// As the last argument of `solve` or `inverse`: use Cholesky's method, which reads only the lower triangle.
inline constexpr detail::MatrixKind<true> positive_definite{};

// clang-format off
/// The x for which matmul(a, x) is b. A singular matrix gives infinities or NaNs, or huge values where rounding hides
/// that it is singular; one that is wrongly called positive definite gives NaNs.
template <class A, class B, bool kind = false>
constexpr auto solve(const A& a, const B& b, detail::MatrixKind<kind> = {},
                     detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Solve<kind>>, A, B>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, a, b);
}

template <class A, bool kind = false>
constexpr auto inverse(const A& a, detail::MatrixKind<kind> = {},
                       detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::Inverse<kind>>, A>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, a);
}
// clang-format on

/// Of each matrix.
inline constexpr Op<detail::rules::Determinant> det{};

}  // namespace xshape
