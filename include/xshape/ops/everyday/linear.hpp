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

/// -1 if the type does not tell.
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

  static constexpr bool has_batch(Shapes x) { return x[0].rank() > 1 && x[1].rank() > 2; }

  /// Operand i to the batch that both stretch to.
  static constexpr BroadcastInDim with_batch(Shapes x, std::int64_t i) {
    const auto batch_of = [](const DynShape& each) {
      return DynShape(ElementType::f32, permute(each.dims(), range(0, each.rank() - 2)));
    };
    Sizes sizes = x[i].dims();
    if (has_batch(x) && batch_of(x[0]) != batch_of(x[1]))
      sizes = joined(Binary<Opcode::add, Trailing>{}.infer({batch_of(x[0]), batch_of(x[1])})->dims(),
                     {sizes[sizes.size() - 2], sizes.back()});
    return {{}, {sizes, range(sizes.size() - x[i].rank(), sizes.size())}};
  }

  static constexpr DotGeneral product(Shapes x) {
    const Dims batch = range(0, has_batch(x) ? x[1].rank() - 2 : 0);
    return {{}, {{x[0].rank() - 1}, {larger(x[1].rank() - 2, 0)}, batch, batch}};
  }

  template <class A, class B>
  static constexpr auto compose(const A& a, const B& b) {
    if constexpr (is_matrix_or_vector<A> && is_matrix_or_vector<B>) {
      return xshape::dot(a, b);
    } else {
      return step([](Shapes x) { return with_batch(x, 0); }, a, b).then(a, [&](const auto& lhs) {
        return step([](Shapes x) { return with_batch(x, 1); }, a, b).then(b, [&](const auto& rhs) {
          return step([](Shapes x) { return product(x); }, lhs, rhs)(lhs, rhs);
        });
      });
    }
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

  static constexpr auto compose(const auto& a, const auto& b) {
    constexpr auto to_matrix = [](Shapes x) { return with_unit_axes(x[1].dims(), range(x[1].rank(), x[0].rank())); };
    const auto restore = step([](Shapes x) { return Reshape{{}, x[1].dims()}; }, a, b);
    return step(to_matrix, a, b).then(b, [&](const auto& columns) { return restore.if_needed(solved(a, columns)); });
  }

  template <class A>
  static constexpr auto solved(const A& a, const auto& b) {
    if constexpr (is_positive_definite) {
      const auto lower = xshape::cholesky(a);
      const auto half = xshape::triangular_solve<>(lower, b);
      return xshape::triangular_solve<TriangularSolveOptions{.transpose_a = Transposition::adjoint}>(lower, half);
    } else {
      return eliminated(a, b);
    }
  }

  /// Gaussian elimination with partial pivoting. Rows are picked by masks, so that every step has the same shapes; one
  /// that has been a pivot is all zeros from then on.
  static constexpr auto eliminated(const auto& a, const auto& b) {
    constexpr auto over_rows = [](Shapes x) {
      const std::int64_t rows = x[0].rank() - 2;
      return DotGeneral{{}, {{rows}, {rows}, range(0, rows), range(0, rows)}};
    };
    const auto pick = step(over_rows, a);
    const auto as_mask = conversion<same_type>(a);
    const auto rows = IotaLike<-2>::compose(fold<true, -1>(a, 0, xshape::add));
    auto left = xshape::copy(a);
    auto right = xshape::copy(b);
    auto upper_left = zeros_like(a);
    auto upper_right = zeros_like(b);
    for (std::int64_t k = 0, size = Derivation([](Shapes x) { return x[0].sizes().back(); }, a).get(); k < size; ++k) {
      const auto here = as_mask(xshape::eq(rows, k));
      const auto column = Matmul::compose(left, here);
      const auto is_pivot = xshape::eq(rows, ArgExtremum<true, true, -2>::compose(xshape::abs(column)));
      const auto chosen = as_mask(is_pivot);
      const auto factors = xshape::select(is_pivot, chosen, column / pick(chosen, column));
      const auto take_pivot = [&](auto& rest, auto& upper) {
        const auto pivot = pick(chosen, rest);
        upper = upper + here * pivot;
        rest = rest - factors * pivot;
      };
      take_pivot(left, upper_left);
      take_pivot(right, upper_right);
    }
    return xshape::triangular_solve<TriangularSolveOptions{.lower = false}>(upper_left, upper_right);
  }
};

template <bool is_positive_definite>
struct Inverse : Composite<1> {
  static constexpr const char* name = "inverse";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (auto square = check_invertible_shape(name, x[0]); !square) return square.error();
    return x[0].with_default_layout();
  }
  constexpr auto compose(const auto& a) const { return Solve<is_positive_definite>::solved(a, EyeLike::compose(a)); }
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
