// How the factors of a matrix move with it. Where eigenvalues or singular values meet, their vectors have no
// derivative, and get infinities or NaNs.
#pragma once

#include "xshape/derivative/tangents.hpp"
#include "xshape/everyday/linear_algebra/factor.hpp"

namespace xshape::detail::derivative {

/// The last two axes hold the matrices. `da` is the tangent of `a`.
template <class V>
class Matrices {
 public:
  /// The tangent of the matrix, moved to the side of the right-hand side.
  static V of_triangular_solve(const TriangularSolveOptions& options, const V& da, const V& x) {
    const int skipped = options.unit_diagonal ? 1 : 0;
    V read = options.lower ? below(da, -skipped) : above(da, skipped);
    if (options.transpose_a != Transposition::none)
      read = options.transpose_a == Transposition::adjoint ? adjoint(read) : flipped(read);
    return -(options.left_side ? times(read, x) : times(x, read));
  }

  static V of_cholesky(const V& factor, const V& da, bool is_lower) {
    if (!is_lower) return adjoint(of_cholesky(adjoint(factor), adjoint(da), true));
    const V inner = solved(factor, solved(factor, hermitian(da, true), {}),
                           {.left_side = false, .transpose_a = Transposition::adjoint});
    return times(factor, below(inner, 0) - 0.5 * on_diagonal(inner));
  }

  /// For each result of the routine, where it has one. orgqr is `of_q`.
  [[gnu::cold]] static Vector<V> of_routine(const Lapack& call, const V& a, const Vector<V>& y, const V& da) {
    switch (call.routine) {
      case Routine::getrf: return {of_lu(y[0], y[1], da), {}, {}};
      case Routine::syevd:
        return of_eigh(call.mode == 'V' ? y : factored({call.routine, 'V', call.is_lower}, {a}),
                       hermitian(da, call.is_lower));
      case Routine::gesdd: return of_svd(call.mode == 'S' ? y : factored({call.routine, 'S'}, {a}), da);
      default: {
        const V q = factored({Routine::orgqr}, {with_sizes(y[0], rows(a), length(a)), y[1]})[0];
        const V dr =
            times(adjoint(q), da - times(of_q(q, y[0], da), above(with_sizes(y[0], length(a), columns(a)), 0)));
        return {with_sizes(above(dr, 0), rows(a), columns(a)), {}};
      }
    }
  }

  static V of_det(const V& a, const V& determinant, const V& da) {
    return summed(cofactors(a, determinant) * da, {rank(a) - 2, rank(a) - 1});
  }

  /// For a rank that does not change. `p` is the pseudo-inverse. No product is larger than the matrix.
  static V of_pinv(const V& a, const V& p, const V& da) {
    if (rows(a) < columns(a)) return adjoint(of_pinv(adjoint(a), adjoint(p), adjoint(da)));
    const V turned = times(p, da);
    const V beside_columns = times(times(p, adjoint(p)), adjoint(da) - times(times(adjoint(da), a), p));
    const V within_null_space = adjoint(turned) - times(times(p, a), adjoint(turned));
    return beside_columns + times(within_null_space - turned, p);
  }

  /// `packed` holds R.
  static V of_q(const V& q, const V& packed, const V& da) {
    const std::int64_t k = columns(q);
    const V x = solved(with_sizes(packed, k, k), with_sizes(da, rows(q), k), {.left_side = false, .lower = false});
    const V m = times(adjoint(q), x);
    return x - times(q, above(m, 1) + adjoint(below(m, -1)) + real_part(on_diagonal(m)));
  }

  static std::int64_t rows(const V& a) { return sizes_of(a)[rank(a) - 2]; }
  static std::int64_t columns(const V& a) { return sizes_of(a).back(); }

  static V times(const V& a, const V& b) {
    const Dims batch = range(0, rank(a) - 2);
    return record(Opcode::dot, {a, b}, AttributeMap().set(DotDims{{batch.size() + 1}, {batch.size()}, batch, batch}));
  }
  static V flipped(const V& a) { return transposed(a, joined(range(0, rank(a) - 2), Dims{rank(a) - 1, rank(a) - 2})); }

 private:
  /// They are the determinant times the transposed inverse, where a matrix has one.
  static V cofactors(const V& a, const V& determinant) {
    const auto in_each_place = [&](const V& one) { return spread(one, sizes_of(a), range(0, rank(a) - 2)); };
    const V regular = in_each_place(determinant) * flipped(xshape::inverse(a));
    const auto of_singular = [&](const V& matrix) {
      const Vector<V> svd = factored({Routine::gesdd, 'S'}, {matrix});
      const V &u = svd[2], &adjoint_v = svd[3];
      const V values = in_columns(converted(svd[1], type_of(a)), matrix);
      const V others = xshape::prod<-1>(xshape::select(xshape::eq(distances(matrix), 0), 1, values));
      const V phase = in_each_place(xshape::det(times(u, adjoint_v)));
      return phase * conjugate(times(u * in_columns(others, u), adjoint_v));
    };
    const V is_regular = xshape::all(xshape::is_finite(xshape::abs(regular))) & xshape::all(xshape::ne(determinant, 0));
    return branched(is_regular, 2, 1,
                    [&](std::int64_t branch) { return Vector<V>{branch == 0 ? regular : of_singular(a)}; })[0];
  }

  static V of_lu(const V& packed, const V& pivots, const V& da) {
    const std::int64_t m = rows(packed), n = columns(packed);
    const V strict_l = below(with_sizes(packed, m, m), -1), wide_u = above(with_sizes(packed, n, n), 0);
    const V l = strict_l + converted(xshape::eq(distances(strict_l), 0), type_of(packed));
    const V u = wide_u +
                on_diagonal(converted(positions(*da.recorder(), sizes_of(wide_u), rank(da) - 1) >= m, type_of(packed)));
    const V moved = times(flipped(converted(V(rules::Lu::permutation(packed, pivots)), type_of(packed))), da);
    const V inner = solved(u, solved(l, moved, {}), {.left_side = false, .lower = false});
    return times(l, below(inner, -1)) + times(above(inner, 0), u);
  }

  static Vector<V> of_eigh(const Vector<V>& y, const V& da) {
    const V inner = times(adjoint(y[0]), times(da, y[0]));
    return {times(y[0], inner * inverse_gaps(converted(y[1], type_of(da)), inner)), diagonal(inner), {}};
  }

  static Vector<V> of_svd(const Vector<V>& y, const V& da) {
    const V &u = y[2], v = adjoint(y[3]), s = converted(y[1], type_of(da));
    const V inner = times(adjoint(u), times(da, v));
    const V gaps = inverse_gaps(s * s, inner);
    const V right = inner * in_columns(s, inner), left = inner * flipped(in_columns(s, inner));
    const V inverse = xshape::select(xshape::eq(s, 0), s, 1 / (s + converted(xshape::eq(s, 0), type_of(s))));
    V du = times(
        u, gaps * (right + adjoint(right)) + on_diagonal(inner - adjoint(inner)) * in_columns(0.5 * inverse, inner));
    V dv = times(v, gaps * (left + adjoint(left)));
    if (rows(da) > columns(da)) du = du + (times(da, v) - times(u, inner)) / in_columns(s, u);
    if (rows(da) < columns(da)) dv = dv + (times(adjoint(da), u) - times(v, adjoint(inner))) / in_columns(s, v);
    return {{}, diagonal(inner), du, adjoint(dv), {}};
  }

  static Vector<V> factored(const Lapack& call, const Vector<V>& operands) {
    const Result<DynShape> shape = rules::lapack(call, shapes_of(operands));
    Instruction instruction{Opcode::custom_call, shape ? *shape : DynShape()};
    call.describe(instruction.attributes, type_of(operands[0]));
    return unpacked(again(*operands[0].recorder(), instruction, operands));
  }

  static std::int64_t rank(const V& a) { return sizes_of(a).size(); }
  static std::int64_t length(const V& a) { return smaller(rows(a), columns(a)); }

  /// Cut, or padded with zeros.
  static V with_sizes(const V& a, std::int64_t new_rows, std::int64_t new_columns) {
    const V zero = scalar_like(a, 0);
    return padded_along(padded_along(a, zero, rank(a) - 2, 0, new_rows - rows(a)), zero, rank(a) - 1, 0,
                        new_columns - columns(a));
  }

  static V solved(const V& a, const V& b, const TriangularSolveOptions& options) {
    return record(Opcode::triangular_solve, {a, b}, AttributeMap().set(options));
  }
  static V adjoint(const V& a) { return conjugate(flipped(a)); }
  static V real_part(const V& a) { return converted(converted(a, real_type(type_of(a))), type_of(a)); }

  /// How far each element lies above the diagonal.
  static V distances(const V& a) {
    return positions(*a.recorder(), sizes_of(a), rank(a) - 1) - positions(*a.recorder(), sizes_of(a), rank(a) - 2);
  }
  static V below(const V& a, int last) { return xshape::select(distances(a) <= last, a, 0); }
  static V above(const V& a, int first) { return xshape::select(distances(a) >= first, a, 0); }
  static V on_diagonal(const V& a) { return xshape::select(xshape::eq(distances(a), 0), a, 0); }
  static V diagonal(const V& a) { return summed(on_diagonal(a), {rank(a) - 1}); }

  /// The matrix that one triangle stands for.
  static V hermitian(const V& a, bool is_lower) {
    const V strict = is_lower ? below(a, -1) : above(a, 1);
    return strict + adjoint(strict) + real_part(on_diagonal(a));
  }

  /// Value j all down column j.
  static V in_columns(const V& values, const V& like) {
    return spread(values, sizes_of(like), complement({rank(like) - 2}, rank(like)));
  }

  /// 1 / (value j - value i), and 0 on the diagonal.
  static V inverse_gaps(const V& values, const V& like) {
    const V eye = converted(xshape::eq(distances(like), 0), type_of(like));
    return 1 / (in_columns(values, like) - flipped(in_columns(values, like)) + eye) - eye;
  }
};

}  // namespace xshape::detail::derivative
