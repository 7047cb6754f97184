// Matrix products with NumPy's batching, linear systems and inverses.
#pragma once

#include <cstdint>

#include "xshape/ops/algebra.hpp"
#include "xshape/ops/everyday/reductions.hpp"

namespace xshape {
namespace detail {

template <bool is_positive_definite>
struct MatrixKind {};

namespace rules {

/// -1 if the type does not tell. Tensors that keep their types skip the copies that Literals need.
template <class X>
inline constexpr std::int64_t static_rank = -1;
template <static_operand X>
inline constexpr std::int64_t static_rank<X> = form_t<X>::rank();

template <class X>
inline constexpr bool is_matrix_or_vector = static_rank<X> == 1 || static_rank<X> == 2;

struct Matmul : Composite<2> {
  static constexpr const char* name = "matmul";

  constexpr Result<void> check(Shapes x) const {
    for (const DynShape& each : x)
      if (each.rank() == 0) return refusal("{}: operand {} is a scalar; multiply with *", {name, each});
    const std::int64_t extra = x[0].rank() - x[1].rank();
    for (std::int64_t i = larger(extra, 0); i < x[0].rank() - 2; ++i) {
      const Dim left = x[0].dims()[i];
      const Dim right = x[1].dims()[i - extra];
      if (left != 1 && right != 1 && !same_but_for_marks(left, right))
        return sizes_differ(name, "lhs", x[0], i, "rhs", x[1], i - extra);
    }
    const std::int64_t left = x[0].rank() - 1;
    const std::int64_t right = larger(x[1].rank() - 2, 0);
    if (!same_but_for_marks(x[0].dims()[left], x[1].dims()[right]))
      return sizes_differ(name, "lhs", x[0], left, "rhs", x[1], right);
    return {};
  }

  template <class A, class B>
  constexpr auto compose(const A& a, const B& b) const {
    if constexpr (is_matrix_or_vector<A> && is_matrix_or_vector<B>) {
      return xshape::dot(a, b);
    } else {
      const DynShape lhs = shape_now(a);
      const DynShape rhs = shape_now(b);
      if (lhs.rank() == 1 || rhs.rank() <= 2)
        return xshape::dot_general<>(a, b, DotDims{{lhs.rank() - 1}, {larger(rhs.rank() - 2, 0)}});
      const std::int64_t batch = larger(lhs.rank(), rhs.rank()) - 2;
      const DotDims dims{{batch + 1}, {batch}, range(0, batch), range(0, batch)};
      const DynShape left = batch_of(lhs);
      const DynShape right = batch_of(rhs);
      if (left == right) return xshape::dot_general<>(a, b, dims);
      const Sizes both = Binary<Opcode::add, Trailing>{}.infer({left, right})->dims();
      return xshape::dot_general<>(with_batch(a, both), with_batch(b, both), dims);
    }
  }

  static constexpr DynShape batch_of(const DynShape& x) {
    return {ElementType::f32, permute(x.dims(), range(0, x.rank() - 2))};
  }

  template <class X>
  static constexpr dynamic_t<X> with_batch(const X& x, const Sizes& batch) {
    const Sizes own = shape_now(x).dims();
    const Sizes sizes = joined(batch, {own[own.size() - 2], own.back()});
    return xshape::broadcast_in_dim<>(x, BroadcastDims{sizes, range(sizes.size() - own.size(), sizes.size())});
  }
};

constexpr Result<void> check_invertible_shape(const char* op, const DynShape& a) {
  if (!is_one_of(a.element_type(), inexact_kinds)) return wrong_kind(op, "matrix", a, inexact_kinds);
  if (a.rank() < 2 || !same_but_for_marks(a.dims()[a.rank() - 2], a.dims().back()))
    return refusal("{}: {} is not a square matrix, or a batch of them", {op, a});
  if (a.dims()[a.rank() - 2].is_bounded() || a.dims().back().is_bounded())
    return refusal("{}: the size of matrix {} cannot be a bounded one", {op, a});
  return {};
}

template <bool is_positive_definite>
struct Solve : Composite<2> {
  static constexpr const char* name = "solve";

  constexpr Result<DynShape> infer(Shapes x) const {
    const DynShape& a = x[0];
    const DynShape& b = x[1];
    if (auto square = check_invertible_shape(name, a); !square) return square.error();
    if (a.element_type() != b.element_type()) return types_differ(name, "matrix", a, "rhs", b);
    if (b.rank() != a.rank() && b.rank() != a.rank() - 1)
      return refusal("{}: rhs {} must have the rank of matrix {}, or one less", {name, b, a});
    for (std::int64_t i = 0; i + 1 < a.rank(); ++i)
      if (!same_but_for_marks(a.dims()[i], b.dims()[i])) return sizes_differ(name, "matrix", a, i, "rhs", b, i);
    return b.with_default_layout();
  }

  template <class A, class B>
  constexpr auto compose(const A& a, const B& b) const {
    if constexpr (static_rank<A> >= 0 && static_rank<A> == static_rank<B>) {
      return solved(a, b);
    } else {
      const DynShape shape = shape_now(b);
      if (shape.rank() == shape_now(a).rank()) return solved(a, dynamic(b));
      return xshape::reshape<>(solved(a, with_unit_axes(b, {shape.rank()})), shape.dims());
    }
  }

  template <class A, class B>
  static constexpr auto solved(const A& a, const B& b) {
    if constexpr (is_positive_definite) {
      const auto lower = xshape::cholesky(a);
      const auto half = xshape::triangular_solve<>(lower, b);
      return xshape::triangular_solve<TriangularSolveOptions{.transpose_a = Transposition::adjoint}>(lower, half);
    } else {
      const std::int64_t columns = shape_now(a).rank() - 1;
      const std::int64_t size = shape_now(a).dims().back().size();
      if (size == 0) return dynamic(b);
      const dynamic_t<A> upper = eliminated(xshape::concatenate<>(a, b, columns), columns - 1, size);
      const auto right = part_along(upper, columns, size, size + shape_now(b).dims().back().size());
      return xshape::triangular_solve<>(part_along(upper, columns, 0, size), right,
                                        TriangularSolveOptions{.lower = false});
    }
  }

  /// Gaussian elimination with partial pivoting. Each step takes one row and one column from `rest`.
  template <class X>
  static constexpr X eliminated(X rest, std::int64_t rows, std::int64_t size) {
    const std::int64_t columns = rows + 1;
    const std::int64_t width = shape_now(rest).sizes().back();
    X upper = part_along(rest, rows, 0, 0);
    for (std::int64_t step = 0; step < size; ++step) {
      const X largest = ArgExtremum<true>::along(xshape::abs(part_along(rest, columns, 0, 1)), rows, true);
      const X is_pivot = xshape::eq(indices_like(rest, rows), largest);
      const X pivot = over<Sum>({rows}, true).compose(xshape::select(is_pivot, rest, 0));
      Padding zeros{Dims::filled(columns + 1, 0)};
      zeros.low[columns] = step;
      upper = xshape::concatenate<>(upper, xshape::pad<>(pivot, 0, zeros), rows);

      const X swapped = xshape::select(is_pivot, stretched_like(part_along(rest, rows, 0, 1), rest), rest);
      const X others = part_along(swapped, rows, 1, size - step);
      const X factors = part_along(others, columns, 0, 1) / part_along(pivot, columns, 0, 1);
      rest = part_along(others - factors * pivot, columns, 1, width - step);
    }
    return upper;
  }
};

template <bool is_positive_definite>
struct Inverse : Composite<1> {
  static constexpr const char* name = "inverse";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (auto square = check_invertible_shape(name, x[0]); !square) return square.error();
    return x[0].with_default_layout();
  }
  constexpr auto compose(const auto& a) const { return Solve<is_positive_definite>::solved(a, EyeLike{}.compose(a)); }
};

}  // namespace rules
}  // namespace detail

/// The last two axes hold matrices, and the others are a batch, in which a size of 1 stretches. A vector may stand on
/// either side.
inline constexpr Op<detail::rules::Matmul> matmul{};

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

}  // namespace xshape
