// The factorisations. HLO has no op for them, so they are the custom calls to LAPACK that XLA runs on a CPU.
#pragma once

#include "xshape/infer/algebra.hpp"
#include "xshape/infer/opcode.hpp"

namespace xshape::detail {

enum class Routine : std::uint8_t {
  none,
  getrf,  // LU with row exchanges
  geqrf,  // QR as reflectors
  orgqr,  // Q from those
  syevd,  // symmetric eigenvalues
  gesdd,  // singular values
  // These two are built on LU. XLA has no such calls, so a graph says them as a Meaning, of a call that any backend can
  // run.
  solve,
  det,
  // No function records the rest, which only imported modules call.
  geqp3,  // QR with column exchanges
  ormqr,  // a product with the Q of reflectors
  gehrd,  // the Hessenberg form
  sytrd,  // the tridiagonal form
  gtsv,   // a tridiagonal system
  gees,   // the Schur form
  geev,   // eigenvalues of any square matrix
};

constexpr bool is_spectral(Routine routine) { return routine == Routine::syevd || routine == Routine::gesdd; }
constexpr bool is_imported(Routine routine) { return routine > Routine::det; }

/// By routine, for real and for complex elements.
inline constexpr const char* routine_names[][2] = {
    {"", ""},           {"getrf", "getrf"}, {"geqrf", "geqrf"}, {"orgqr", "ungqr"}, {"syevd", "heevd"},
    {"gesdd", "gesdd"}, {"solve", "solve"}, {"det", "det"},     {"geqp3", "geqp3"}, {"ormqr", "unmqr"},
    {"gehrd", "gehrd"}, {"sytrd", "hetrd"}, {"gtsv", "gtsv"},   {"gees", "gees"},   {"geev", "geev"}};

/// The letter that LAPACK's names have for a type, or 0.
constexpr char lapack_letter(ElementType type) {
  using enum ElementType;
  if (type == f32) return 's';
  if (type == f64) return 'd';
  if (type == c64) return 'c';
  return type == c128 ? 'z' : '\0';
}

/// lapack_sgetrf_ffi
constexpr Text lapack_target(Routine routine, ElementType type) {
  return format("lapack_{}{}_ffi", lapack_letter(type),
                routine_names[static_cast<int>(routine)][is_complex(type) ? 1 : 0]);
}

struct Lapack {
  constexpr void describe(auto& map, ElementType type) const {
    if (routine == Routine::solve || routine == Routine::det) {
      map.set(Key::meaning, routine == Routine::solve ? Meaning::solve : Meaning::det);
      return;
    }
    Writer options;
    if (mode != '\0') options << "mode = " << int{mode} << " : ui8";
    if (routine == Routine::syevd) options << ", uplo = " << int{is_lower ? 'L' : 'U'} << " : ui8";
    map.set(Key::custom_call_target, lapack_target(routine, type));
    map.set(Key::backend_config, format("{{}}", options.text));
  }

  Routine routine = Routine::none;
  char mode = '\0';  // which vectors: 'N' none; of syevd, 'V' all; of gesdd, 'A' all and 'S' as many as values
  bool is_lower = true;
};

namespace rules {

/// A batch of matrices, whose own two sizes are not bounded.
constexpr Result<void> check_factorable(const char* op, const DynShape& a) {
  if (!is_one_of(a.element_type(), inexact_kinds)) return wrong_kind(op, "matrix", a, inexact_kinds);
  if (a.rank() < 2) return error("{}: matrix {} has rank {}, but needs at least 2", {op, a, a.rank()});
  for (const Dim& size : a.dims())
    if (size.is_bounded()) return error("{}: the sizes of matrix {} cannot be bounded ones", {op, a});
  return {};
}

constexpr Result<void> check_lapack_matrix(const char* op, const DynShape& a) {
  XSHAPE_RETURN_IF_ERROR(check_factorable(op, a));
  if (lapack_letter(a.element_type()) != '\0') return {};
  return error("{}: matrix {} must have f32, f64, c64 or c128 elements", {op, a});
}

constexpr Result<void> check_right_side(const char* op, const DynShape& a, const DynShape& b) {
  if (a.element_type() != b.element_type()) return types_differ(op, "matrix", a, "rhs", b);
  if (b.rank() != a.rank() && b.rank() != a.rank() - 1)
    return error("{}: rhs {} must have the rank of matrix {}, or one less", {op, b, a});
  for (std::int64_t i = 0; i + 1 < a.rank(); ++i)
    if (!same_but_for_marks(a.dims()[i], b.dims()[i])) return sizes_differ(op, "matrix", a, i, "rhs", b, i);
  return {};
}

constexpr int operand_count(Routine routine) {
  if (routine == Routine::gtsv) return 4;
  if (routine == Routine::ormqr) return 3;
  return routine == Routine::orgqr || routine == Routine::solve || routine == Routine::geqp3 ? 2 : 1;
}

/// The smaller of the last two sizes.
constexpr Dim diagonal_length(const DynShape& a) {
  const Dim& rows = a.dims()[a.rank() - 2];
  const Dim& columns = a.dims().back();
  if (rows == columns) return rows;
  return rows.is_static() && columns.is_static() ? smaller(rows.size(), columns.size()) : dyn;
}

/// The batch of `a`, with an array of these sizes in the place of each matrix.
constexpr DynShape batch_of(const DynShape& a, const Sizes& sizes, ElementType type = ElementType::invalid) {
  return {type == ElementType::invalid ? a.element_type() : type,
          joined(permute(a.dims(), range(0, a.rank() - 2)), sizes)};
}

/// The first result takes the place of the matrix. A last one of s32 scalars is 0 where all went well.
///   getrf  (L and U, pivots that count from 1, status)    syevd  (vectors, values, status)
///   geqrf  (R and the reflectors, their scales)           gesdd  (unspecified, values, U, V^H, status)
///   orgqr  Q, of the two results of geqrf                 solve, det  as the everyday functions
constexpr Result<DynShape> lapack(const Lapack& call, Shapes x) {
  const char* op = routine_names[static_cast<int>(call.routine)][0];
  if (x.size() != operand_count(call.routine)) return error("{}: has {} operands", {op, x.size()});
  XSHAPE_RETURN_IF_ERROR(check_lapack_matrix(op, x[0]));
  DynShape a = x[0].with_default_layout();
  const Dim& rows = a.dims()[a.rank() - 2];
  const Dim& columns = a.dims().back();
  const Dim length = diagonal_length(a);
  const DynShape status = batch_of(a, {}, ElementType::s32);
  const DynShape values = batch_of(a, {length}, real_type(a.element_type()));
  switch (call.routine) {
    case Routine::getrf: return tuple_result(op, {a, batch_of(a, {length}, ElementType::s32), status});
    case Routine::geqrf: return tuple_result(op, {a, batch_of(a, {length})});
    case Routine::orgqr:
      if (x[1].rank() > 0 && compatible(x[1], batch_of(a, {x[1].dims().back()})) &&
          !exceeds(x[1].dims().back().size(), columns) && !exceeds(columns.size(), rows))
        return a;
      return error("{}: {} and {} are not the reflectors and scales of a tall matrix", {op, a, x[1]});
    case Routine::syevd: XSHAPE_RETURN_IF_ERROR(check_square(op, a)); return tuple_result(op, {a, values, status});
    case Routine::solve:
      XSHAPE_RETURN_IF_ERROR(check_square(op, a));
      XSHAPE_RETURN_IF_ERROR(check_right_side(op, a, x[1]));
      return x[1].with_default_layout();
    case Routine::det: XSHAPE_RETURN_IF_ERROR(check_square(op, a)); return batch_of(a, {});
    default:
      return tuple_result(op, {a, values, batch_of(a, {rows, call.mode == 'A' ? rows : length}),
                               batch_of(a, {call.mode == 'A' ? columns : length, columns}), status});
  }
}

}  // namespace rules

}  // namespace xshape::detail
