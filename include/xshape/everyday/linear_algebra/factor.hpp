// Factorisations, and the least-squares solutions that follow from them. The last two axes hold the matrices.
#pragma once

#include <cstdint>

#include "xshape/everyday/indexing.hpp"
#include "xshape/everyday/linear_algebra/matrices.hpp"
#include "xshape/everyday/linear_algebra/solve.hpp"
#include "xshape/infer/linear_algebra/lapack.hpp"

namespace xshape {
namespace detail::rules {

/// For a result of `count` arrays.
template <std::size_t count>
struct Factorisation : Composite<1> {
  static constexpr auto result_form(auto, auto) { return results_form<count>(); }

  /// `factor` works in at least f32.
  static constexpr auto widened(const auto& narrow, const auto& factor) {
    return conversion<wide_type>(narrow).then(narrow, factor);
  }
  template <class X>
  static constexpr auto like(const auto& narrow, X&& x) {
    return conversion<same_type>(narrow).if_needed(std::forward<X>(x));
  }
};

constexpr DynShape tall_part(const DynShape& a) { return batch_of(a, {a.dims()[a.rank() - 2], diagonal_length(a)}); }
constexpr DynShape square_of(const DynShape& a) { return batch_of(a, Sizes::filled(2, a.dims()[a.rank() - 2])); }
constexpr DynShape wide_part(const DynShape& a) { return batch_of(a, {diagonal_length(a), a.dims().back()}); }

template <DynShape (*part)(const DynShape&)>
constexpr auto leading(const auto& a) {
  return sized_step([](Shapes x) { return SliceOf{{}, {Dims::filled(x[0].rank(), 0), part(x[0]).sizes()}}; }, a)(a);
}

struct Lu : Factorisation<3> {
  static constexpr const char* name = "lu";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_factorable(name, x[0]));
    return tuple_result(name, {square_of(x[0]), tall_part(x[0]), wide_part(x[0])});
  }

  template <class X>
  static constexpr auto compose(const X& narrow) {
    return widened(narrow, [&](const auto& a) {
      const auto [packed, pivots, status] = Op<CallLapack<Routine::getrf>>{}(a);
      auto l = like(narrow, leading<tall_part>(packed));
      auto u = like(narrow, leading<wide_part>(packed));
      if constexpr (use_of<X> == Use::traced) {
        return xshape::tuple(like(narrow, permutation(packed, pivots)),
                             xshape::select(EyeLike::is_on_diagonal(l), 1, Triangle<true, 0>::compose(l)),
                             Triangle<false, 0>::compose(u));
      } else {  // On data, those twenty passes would take four times as long as the factors.
        constexpr auto square = [](Shapes x) { return Broadcast{{}, square_of(x[0]).dims()}; };
        auto p = sized_step(square, a)(conversion<same_type>(narrow)(0));
        return Backend<use_of<X>>::unpacked_lu(pivots, detail::move(p), detail::move(l), detail::move(u));
      }
    });
  }

  static constexpr auto permutation(const auto& packed, const auto& pivots) {
    const auto places = IotaLike<-1>::compose(fold<false, -1>(packed, 0, xshape::add));
    auto rows = places;
    for (std::int64_t k = shape_now(pivots).sizes().back() - 1; k >= 0; --k) {
      const auto other = stretched_like(xshape::expand_dims<-1>(Op<Pick<-1>>{}(pivots, k)) - 1, rows);
      rows = xshape::select(xshape::eq(rows, k), other, xshape::select(xshape::eq(rows, other), k, rows));
    }
    return xshape::eq(xshape::expand_dims<-1>(places), xshape::expand_dims<-2>(rows));
  }
};

struct Qr : Factorisation<2> {
  static constexpr const char* name = "qr";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_factorable(name, x[0]));
    return tuple_result(name, {tall_part(x[0]), wide_part(x[0])});
  }

  static constexpr auto compose(const auto& narrow) {
    return widened(narrow, [&](const auto& a) {
      const auto [packed, scales] = Op<CallLapack<Routine::geqrf>>{}(a);
      return xshape::tuple(like(narrow, Op<CallLapack<Routine::orgqr>>{}(leading<tall_part>(packed), scales)),
                           like(narrow, Triangle<false, 0>::compose(leading<wide_part>(packed))));
    });
  }
};

constexpr DynShape values_of(const DynShape& a) {
  return batch_of(a, {diagonal_length(a)}, real_type(a.element_type()));
}

struct Eigh : Factorisation<2> {
  static constexpr const char* name = "eigh";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_factorable(name, x[0]));
    XSHAPE_RETURN_IF_ERROR(check_square(name, x[0]));
    return tuple_result(name, {values_of(x[0]), x[0].with_default_layout()});
  }

  static constexpr auto compose(const auto& narrow) {
    return widened(narrow, [&](const auto& a) {
      const auto [vectors, values, status] = Op<CallLapack<Routine::syevd, 'V'>>{}(a);
      return xshape::tuple(conversion<real_type>(narrow).if_needed(values), like(narrow, vectors));
    });
  }
};

struct Svd : Factorisation<3> {
  static constexpr const char* name = "svd";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_factorable(name, x[0]));
    return tuple_result(name, {tall_part(x[0]), values_of(x[0]), wide_part(x[0])});
  }

  static constexpr auto compose(const auto& narrow) {
    return widened(narrow, [&](const auto& a) {
      const auto [unused, values, u, adjoint_v, status] = Op<CallLapack<Routine::gesdd, 'S'>>{}(a);
      return xshape::tuple(like(narrow, u), conversion<real_type>(narrow).if_needed(values), like(narrow, adjoint_v));
    });
  }
};

/// Of a matrix whose elements are at most 1 in size, real or complex.
constexpr auto unit_adjoint(const auto& x) {
  return MatrixTranspose::compose(2 * conversion<same_type>(x)(xshape::real(x)) - x);
}

/// The rounding errors of an SVD grow with the longer side, until they hide true singular values of a matrix that is
/// far from square. Double precision keeps them below those of the elements themselves.
constexpr ElementType type_for_rank(const DynShape& a) {
  const std::int64_t rows = a.sizes()[a.rank() - 2], columns = a.sizes().back();
  if (a.is_static() && larger(rows, columns) <= larger(2 * smaller(rows, columns), 8)) return a.element_type();
  return is_complex(a.element_type()) ? ElementType::c128 : ElementType::f64;
}

/// The share of the largest singular value up to which another may be only rounding: of the elements of x[0], or in the
/// SVD of its copy x[1].
constexpr double rounding_share(Shapes x) {
  const auto epsilon = [](const DynShape& a) {
    return real_type(a.element_type()) == ElementType::f64 ? 0x1p-52 : 0x1p-23;
  };
  const std::int64_t rows = x[0].sizes()[x[0].rank() - 2], columns = x[0].sizes().back();
  const double of_elements = static_cast<double>(smaller(rows, columns)) * epsilon(x[0]);
  const double of_method = static_cast<double>(larger(rows, columns)) * epsilon(x[1]);
  return of_elements > of_method ? of_elements : of_method;
}

/// Gives `use(a, cutoff)`, for a copy of the matrix whose rank can be told, in the type of `given`. The cutoff is
/// `slack` times what rounding may make.
template <int slack>
constexpr auto with_cutoff(const auto& given, const auto& use) {
  const auto precise = step([](Shapes x) { return Convert{{}, type_for_rank(x[0])}; }, given);
  return conversion<same_type>(given).if_needed(precise.then(given, [&](const auto& a) {
    return use(a, slack * Derivation([](Shapes x) { return rounding_share(x); }, given, a).get());
  }));
}

/// Gives `use(left, right)`, whose product is the pseudo-inverse. A singular value counts as 0 up to the share `cutoff`
/// of the largest.
constexpr auto with_inverse_factors(const auto& a, double cutoff, const auto& use) {
  const auto [u, values, adjoint_v] = Op<Svd>{}(a);
  const auto counts = values > fold<true, -1>(values, 0, xshape::maximum) * cutoff;
  const auto inverses = xshape::select(counts, 1 / xshape::select(counts, values, 1), 0);
  return use(unit_adjoint(adjoint_v) * xshape::expand_dims<-2>(conversion<same_type>(a)(inverses)), unit_adjoint(u));
}

// Traced, each of the next two is a call with a Meaning, since the singular vectors have no derivative where two values
// meet.

struct PseudoInverse : Composite<1> {
  static constexpr bool works_in_f64 = true;
  static constexpr const char* name = "pinv";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_factorable(name, x[0]));
    return batch_of(x[0], {x[0].dims().back(), x[0].dims()[x[0].rank() - 2]});
  }

  static constexpr auto compose(const auto& narrow) {
    return in_wide_floats(narrow, [](const auto& wide) {
      return with_cutoff<10>(wide, []<class A>(const A& a, double cutoff) {
        const auto inverted = [cutoff](const A& matrix) { return with_inverse_factors(matrix, cutoff, Op<Matmul>{}); };
        if constexpr (use_of<A> == Use::traced) {
          return Op<CallMeaning<Meaning::pinv>>{}(inverted, a);
        } else {
          return inverted(a);
        }
      });
    });
  }
};

struct LeastSquares : Composite<2> {
  static constexpr bool works_in_f64 = true;
  static constexpr const char* name = "lstsq";

  static constexpr DynShape solution(Shapes x) {
    Sizes sizes = x[1].dims();
    sizes[x[0].rank() - 2] = x[0].dims().back();
    return x[1].with_dims(sizes);
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_factorable(name, x[0]));
    XSHAPE_RETURN_IF_ERROR(check_right_side(name, x[0], x[1]));
    return solution(x);
  }

  static constexpr auto compose(const auto& narrow_a, const auto& narrow_b) {
    const auto restore = sized_step([](Shapes x) { return Reshape{{}, solution(x).dims()}; }, narrow_a, narrow_b);
    return with_columns(narrow_a, narrow_b, [&](const auto& a, const auto& columns) {
      return restore(with_cutoff<1>(a, [&](const auto& precise, double cutoff) {
        return conversion<same_type>(precise).then(columns, [&](const auto& b) { return solved(precise, b, cutoff); });
      }));
    });
  }

 private:
  template <class A, class B>
  static constexpr auto solved(const A& a, const B& b, double cutoff) {
    const auto applied = [](const auto& left, const auto& right, const B& side) {
      return xshape::matmul(left, xshape::matmul(right, side));
    };
    if constexpr (use_of<A> == Use::traced) {
      const auto with_pseudo_inverse = [&](const A& matrix, const B& side) {  // which only a derivative reads
        return with_inverse_factors(matrix, cutoff, [&](const auto& left, const auto& right) {
          return xshape::tuple(xshape::matmul(left, right), applied(left, right, side));
        });
      };
      return xshape::get_tuple_element<1>(Op<CallMeaning<Meaning::lstsq>>{}(with_pseudo_inverse, a, b));
    } else {
      return with_inverse_factors(a, cutoff,
                                  [&](const auto& left, const auto& right) { return applied(left, right, b); });
    }
  }
};

}  // namespace detail::rules

namespace detail::qualified {

// Each takes the thin form, and gives NaNs for a matrix with an element that is not finite.

/// a -> (p, l, u), with a = p l u: a permutation, a lower triangle with a unit diagonal, and an upper one.
inline constexpr Op<rules::Lu> lu{};

/// a -> (q, r), with a = q r: orthonormal columns, and an upper triangle.
inline constexpr Op<rules::Qr> qr{};

/// A symmetric or Hermitian matrix, of which the lower triangle is read -> (its eigenvalues in rising order, an
/// eigenvector in each column).
inline constexpr Op<rules::Eigh> eigh{};

/// a -> (u, s, vh), with a = u diag(s) vh and s in falling order.
inline constexpr Op<rules::Svd> svd{};

/// (a, b) -> the shortest of the x that bring matmul(a, x) nearest to b.
inline constexpr Op<rules::LeastSquares> lstsq{};

/// The pseudo-inverse.
inline constexpr Op<rules::PseudoInverse> pinv{};

}  // namespace detail::qualified

}  // namespace xshape
