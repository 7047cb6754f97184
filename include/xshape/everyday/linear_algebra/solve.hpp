// Linear systems, inverses and determinants.
#pragma once

#include <cstdint>

#include "xshape/everyday/linear.hpp"
#include "xshape/everyday/linear_algebra/elimination.hpp"
#include "xshape/infer/linear_algebra/lapack.hpp"

namespace xshape {
namespace detail {

template <bool is_positive_definite>
struct MatrixKind {};

namespace rules {

constexpr Result<void> check_invertible_shape(const char* op, const DynShape& a) {
  if (!is_one_of(a.element_type(), inexact_kinds)) return wrong_kind(op, "matrix", a, inexact_kinds);
  if (a.rank() < 2 || !same_but_for_marks(a.dims()[a.rank() - 2], a.dims().back()))
    return error("{}: {} is not a square matrix, or a batch of them", {op, a});
  if (a.dims()[a.rank() - 2].is_bounded() || a.dims().back().is_bounded())
    return error("{}: the size of matrix {} cannot be a bounded one", {op, a});
  return {};
}

template <Routine routine, char mode = '\0'>
struct CallLapack : Primitive<Opcode::custom_call> {
  static constexpr Lapack call{routine, mode};
  static constexpr int arity = operand_count(routine);

  static constexpr auto result_form(auto, auto) {
    constexpr std::size_t counts[] = {0, 3, 2, 1, 3, 5, 1, 1};
    return results_form<counts[static_cast<int>(routine)]>();
  }
  constexpr Result<DynShape> infer(Shapes x) const { return lapack(call, x); }
  constexpr void describe(auto& map, Shapes x) const { call.describe(map, x[0].element_type()); }
};

/// Whether the compiler may have to work on such a matrix. It cannot run a routine.
template <class X>
inline constexpr bool may_be_constant = false;
template <static_operand X>
inline constexpr bool may_be_constant<X> = form_t<X>::is_static() && product(DynShape(form_t<X>{}).sizes()) > 0 &&
                                           product(DynShape(form_t<X>{}).sizes()) <= 4096;

/// `solve(a, b)` in at least f32, with a vector `b` as one column.
constexpr auto with_columns(const auto& narrow_a, const auto& narrow_b, const auto& solve) {
  constexpr auto to_matrix = [](Shapes x) { return with_unit_axes(x[1].dims(), range(x[1].rank(), x[0].rank())); };
  return in_wide_floats(narrow_a, [&](const auto& a) {
    return conversion<wide_type>(narrow_b).then(narrow_b, [&](const auto& b) {
      return step(to_matrix, a, b).then(b, [&](const auto& columns) { return solve(a, columns); });
    });
  });
}

template <bool is_positive_definite>
struct Solve : Composite<2> {
  static constexpr const char* name = "solve";

  constexpr Result<DynShape> infer(Shapes x) const {
    const DynShape& a = x[0];
    const DynShape& b = x[1];
    XSHAPE_RETURN_IF_ERROR(check_invertible_shape(name, a));
    XSHAPE_RETURN_IF_ERROR(check_right_side(name, a, b));
    return b.with_default_layout();
  }

  template <class A, class B>
  static constexpr auto compose(const A& narrow_a, const B& narrow_b) {
    if constexpr (is_positive_definite || use_of<A> == Use::traced || (may_be_constant<A> && may_be_constant<B>)) {
      const auto restore = step([](Shapes x) { return Reshape{{}, x[1].dims()}; }, narrow_a, narrow_b);
      return with_columns(narrow_a, narrow_b,
                          [&](const auto& a, const auto& columns) { return restore.if_needed(solved(a, columns)); });
    } else {
      return in_wide_floats(narrow_a, [&](const auto& a) {
        return conversion<wide_type>(narrow_b).then(narrow_b, [&](const auto& b) { return by_lu(a, b); });
      });
    }
  }

 private:
  static constexpr Op<CallLapack<Routine::solve>> by_lu{};

  template <class A, class B>
  static constexpr auto solved(const A& a, const B& b) {
    if constexpr (is_positive_definite) {
      const auto lower = xshape::cholesky(a);
      const auto half = xshape::triangular_solve<>(lower, b);
      return xshape::triangular_solve<TriangularSolveOptions{.transpose_a = Transposition::adjoint}>(lower, half);
    } else if constexpr (use_of<A> == Use::traced) {
      if (shape_now(b).sizes().contains(0)) return b;
      return Op<CallMeaning<Meaning::solve>>{}(
          [](const A& left, const B& right) { return solved_by_masks(left, right); }, a, b);
    } else {
      return std::is_constant_evaluated() ? solved_by_masks(a, b) : by_lu(a, b);
    }
  }
};

template <bool is_positive_definite>
struct Inverse : Composite<1> {
  static constexpr const char* name = "inverse";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_invertible_shape(name, x[0]));
    return x[0].with_default_layout();
  }
  static constexpr auto compose(const auto& a) { return Op<Solve<is_positive_definite>>{}(a, EyeLike::compose(a)); }
};

struct Determinant : Composite<1> {
  static constexpr const char* name = "det";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_invertible_shape(name, x[0]));
    return x[0].with_dims(permute(x[0].dims(), range(0, x[0].rank() - 2)));
  }

  static constexpr auto compose(const auto& narrow) {
    return in_wide_floats(narrow, []<class A>(const A& a) {
      constexpr Op<CallLapack<Routine::det>> by_lu;
      if constexpr (use_of<A> == Use::traced) {
        if (shape_now(a).sizes().contains(0)) return fold<false, -2, -1>(a, 1, xshape::multiply);
        return Op<CallMeaning<Meaning::det>>{}([](const A& matrix) { return determinant_by_masks(matrix); }, a);
      } else if constexpr (may_be_constant<A>) {
        return std::is_constant_evaluated() ? determinant_by_masks(a) : by_lu(a);
      } else {
        return by_lu(a);
      }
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
