// The routines that only imported modules call. A program that parses none and names none has none of this code.
#pragma once

#include "xshape/reference/evaluate.hpp"
#include "xshape/reference/linear_algebra/eigenvectors.hpp"
#include "xshape/reference/linear_algebra/factor.hpp"

namespace xshape::detail::reference {

namespace factor {

/// Elimination with row exchanges, in place. Row i holds below[i], diagonal[i] and above[i]. Gives the number of the
/// first pivot that is 0, counting from 1, or else 0.
inline s32 eliminate_tridiagonal(Cartesian* below, Cartesian* diagonal, Cartesian* above, Dense<Cartesian> b) {
  const Index n = b.rows;
  Cartesian* const beyond = below + 1;  // each element that is eliminated makes room for one of U's third diagonal
  for (Index i = 0; i < n; ++i) {
    if (i + 1 == n) return diagonal[i] == Cartesian{} ? static_cast<s32>(n) : 0;
    Cartesian upper[] = {diagonal[i], above[i], {}};
    Cartesian lower[] = {below[i + 1], diagonal[i + 1], i + 2 < n ? above[i + 1] : Cartesian{}};
    if (size_of(lower[0]) > size_of(upper[0])) {
      std::swap(upper, lower);
      b.exchange_rows(i, i + 1);
    }
    if (upper[0] == Cartesian{}) return static_cast<s32>(i + 1);
    const Cartesian factor = -quotient(lower[0], upper[0]);
    diagonal[i] = upper[0];
    above[i] = upper[1];
    beyond[i] = upper[2];
    diagonal[i + 1] = lower[1] + factor * upper[1];
    if (i + 2 < n) above[i + 1] = lower[2] + factor * upper[2];
    Exact::spread(b.from(i + 1), 1, &factor, b[i], {0, b.columns()});
  }
  return 0;
}

/// What is left to do after that.
inline void substitute_tridiagonal(const Cartesian* beyond, const Cartesian* diagonal, const Cartesian* above,
                                   Dense<Cartesian> b) {
  for (Index i = b.rows - 1; i >= 0; --i) {
    const Cartesian inverse = quotient(Cartesian{1}, diagonal[i]);
    for (Index j = 0; j < b.columns(); ++j) {
      Cartesian rest = b[i][j];
      if (i + 1 < b.rows) rest = rest - above[i] * b[i + 1][j];
      if (i + 2 < b.rows) rest = rest - beyond[i] * b[i + 2][j];
      b[i][j] = rest * inverse;
    }
  }
}

class ImportedRoutine {
 public:
  /// Besides the items, there is room for three lines, and for two copies of a lone matrix.
  static constexpr Checked bytes(const Call& call) {
    const Index n = call.operands.size() == 1 ? call.operands[0].sizes.back() : 0;
    return Items::bytes(call.operands, call.results) +
           (Checked(n) * n * 2 + Checked(longest(call)) * 3) * Index{sizeof(Cartesian)};
  }

  explicit ImportedRoutine(const Call& call)
      : routine_(lapack_of(call.attributes).routine),
        options_{call.attributes.get<std::string_view>(Key::backend_config)},
        type_(call.operands[0].type),
        last_result_(call.results.size() - 1),
        longest_(longest(call)),
        items_(call.operands, call.results, call.scratch) {}

  [[gnu::cold]] void run() const {
    items_.for_each([this] { compute(); });
  }

 private:
  static constexpr Index longest(const Call& call) {
    Index most = 0;
    for (const View& operand : call.operands)
      for (Index i = larger(operand.rank() - 2, 0); i < operand.rank(); ++i) most = larger(most, operand.sizes[i]);
    return most;
  }

  static Dense<Cartesian> matrix(const View& view) {
    return {{reinterpret_cast<Cartesian*>(view.data), view.sizes[1]}, view.sizes[0]};
  }
  Cartesian* line(Index result) const { return static_cast<Cartesian*>(items_.results()[result]); }
  s32& status() const { return *static_cast<s32*>(items_.results()[last_result_]); }

  Cartesian* spare_line(Index i) const { return items_.spare() + i * longest_; }
  Dense<Cartesian> spare_matrix(Index i) const {
    const Index n = items_.operand(0).sizes[0];
    return {{spare_line(3) + i * n * n, n}, n};
  }

  /// Most results start as copies of the operands.
  [[gnu::cold]] void compute() const {
    for (Index i = 0; i <= last_result_; ++i) fill(items_.result(i), {});
    if (routine_ == Routine::gees || routine_ == Routine::geev) return eigenvalues();
    for (Index i = 0; i < (routine_ == Routine::gtsv ? 4 : 1); ++i)
      copy_elements(items_.operand(routine_ == Routine::ormqr ? 2 : i), items_.result(i));
    const Dense<Cartesian> a = matrix(items_.result(routine_ == Routine::gtsv ? 3 : 0));
    Mirror<Cartesian> mirror(spare_line(0), longest_);
    switch (routine_) {
      case Routine::geqp3:
        return pivoted_qr(a, static_cast<const s32*>(items_.operands()[1]), static_cast<s32*>(items_.results()[1]),
                          line(2), mirror);
      case Routine::ormqr:
        return multiply_by_reflectors(matrix(items_.operand(0)),
                                      {static_cast<const Cartesian*>(items_.operands()[1]), items_.operand(1).size()},
                                      options_["left"] != 0, options_["transpose"] != 0, a, mirror);
      case Routine::gehrd:
        return to_hessenberg(a, {options_["low"] - 1, options_["high"]}, mirror,
                             [&](Index k) { line(1)[k] = mirror.tau; });
      case Routine::sytrd:
        return to_tridiagonal(a, options_["uplo"] != 'U', spare_matrix(0), mirror, {line(1), line(2), line(3)});
      default:
        status() = eliminate_tridiagonal(line(0), line(1), line(2), a);
        if (status() == 0) substitute_tridiagonal(line(0) + 1, line(1), line(2), a);
    }
  }

  /// The matrix is first scaled by a power of two, so that no square of an element overflows.
  [[gnu::cold]] void eigenvalues() const {
    const Dense<Cartesian> t = matrix(items_.operand(0));
    const Index n = t.rows;
    const double largest = largest_size(Exact{}, t.data, {0, n * n});
    if (!is_finite(largest)) return give_up();
    const double scale = largest == 0 ? 1 : __builtin_ldexp(1.0, __builtin_ilogb(largest));
    Exact::divide(t.data, {scale}, {0, n * n});

    BalancedRow* const rows = reinterpret_cast<BalancedRow*>(spare_line(2));
    for (Index i = 0; i < n; ++i) rows[i] = {i, 1};
    const Columns rest = isolate_eigenvalues(t, rows);
    if (routine_ == Routine::geev) equalise(t, rest, rows);

    Dense<Cartesian> z = spare_matrix(0);
    if (!wants("mode") && !wants("compute_left") && !wants("compute_right")) z.rows = 0;
    if (!(is_complex(type_) ? Schur(t, z, {spare_line(0), n}, epsilon()).factorise() : real_schur(t, z)))
      return give_up();

    const SchurForm form(t, z, !is_complex(type_), epsilon());
    const Index values = routine_ == Routine::gees ? 2 : 0;
    for (Index k = 0; k < n; ++k) {
      line(values)[k] = form.eigenvalue(k) * scale;
      if (!is_complex(type_)) line(values + 1)[k] = {line(values)[k].imag};
    }
    if (routine_ == Routine::geev) return eigenvectors(form, rows);
    for (Index i = 0; i < n * n; ++i) line(0)[i] = t.data[i] * scale;
    for (Index i = 0; i < z.rows; ++i) Workspace<Exact>::copy_row(z[i], line(1) + rows[i].origin * n, n);
  }

  bool wants(std::string_view vectors) const { return options_[vectors] == 'V'; }
  double epsilon() const { return real_type(type_) == ElementType::f32 ? 0x1p-24 : 0x1p-52; }

  /// On copies of the real parts.
  bool real_schur(Dense<Cartesian> t, Dense<Cartesian> z) const {
    const Index n = t.rows;
    double* const parts = reinterpret_cast<double*>(spare_matrix(1).data);
    for (Index i = 0; i < n * n; ++i) parts[i] = t.data[i].real;
    const Mirror<double> mirror(reinterpret_cast<double*>(spare_line(0)), n);
    if (!Schur<double>({{parts, n}, n}, {{parts + n * n, n}, z.rows}, mirror, epsilon()).factorise()) return false;
    for (Index i = 0; i < n * n; ++i) t.data[i] = {parts[i]};
    for (Index i = 0; i < z.rows * n; ++i) z.data[i] = {parts[n * n + i]};
    return true;
  }

  void eigenvectors(const SchurForm& form, BalancedRow* rows) const {
    if (wants("compute_right")) form.find_vectors(matrix(items_.result(last_result_ - 1)), rows, spare_line(0));
    if (!wants("compute_left")) return;
    const Dense<Cartesian> left = matrix(items_.result(last_result_ - 2));
    form.take_adjoint(rows);
    form.find_vectors(left, rows, spare_line(0));
    for (Index j = 0; j < left.rows / 2; ++j) left.exchange_columns(j, left.rows - 1 - j);
  }

  void give_up() const {
    for (Index i = 0; i < last_result_; ++i) fill(items_.result(i), Number::of_complex(not_a_number, not_a_number));
    status() = 1;
  }

  Routine routine_;
  LapackOptions options_;
  ElementType type_;
  Index last_result_;
  Index longest_;
  Items items_;
};

}  // namespace factor

constexpr Checked any_lapack_scratch(const Call& call) {
  return is_imported(lapack_of(call.attributes).routine) ? factor::ImportedRoutine::bytes(call) : lapack_scratch(call);
}

inline Result<void> any_lapack(const Call& call) {
  if (!is_imported(lapack_of(call.attributes).routine)) return lapack(call);
  factor::ImportedRoutine(call).run();
  return {};
}

constexpr Evaluator any_evaluator_of(Opcode opcode) {
  return opcode == Opcode::custom_call ? Evaluator{any_lapack, any_lapack_scratch} : evaluator_of(opcode);
}

}  // namespace xshape::detail::reference
