// The factorisations. HLO has no op for them, so they are the custom calls to LAPACK that XLA runs on a CPU.
#pragma once

#include "xshape/infer/algebra.hpp"
#include "xshape/infer/attribute_map.hpp"

namespace xshape::detail {

/// LU with row exchanges; QR as reflectors; Q from those; symmetric eigenvalues; singular values.
enum class Routine : std::uint8_t { none, getrf, geqrf, orgqr, syevd, gesdd };

/// By routine, for real and for complex elements.
inline constexpr const char* routine_names[][2] = {{"", ""},           {"getrf", "getrf"}, {"geqrf", "geqrf"},
                                                   {"orgqr", "ungqr"}, {"syevd", "heevd"}, {"gesdd", "gesdd"}};

/// The letter that LAPACK's names have for a type, or 0.
constexpr char lapack_letter(ElementType type) {
  using enum ElementType;
  return type == f32 ? 's' : type == f64 ? 'd' : type == c64 ? 'c' : type == c128 ? 'z' : '\0';
}

/// The routine in a target such as lapack_sgetrf_ffi.
constexpr std::string_view routine_in(std::string_view target) {
  return target.size() > 12 && target.starts_with("lapack_") && target.ends_with("_ffi")
             ? target.substr(8, target.size() - 12)
             : "";
}

/// Options are character codes: {mode = 86 : ui8, uplo = 76 : ui8}. It is 0 where there is none.
constexpr char lapack_option(std::string_view options, std::string_view name) {
  Scanner in(options);
  std::int64_t code = 0;
  while (!in.at_end() && !(in.word() == name && in.accept('=') && in.integer(code))) in.advance();
  return static_cast<char>(code);
}

struct Lapack {
  static constexpr Lapack of(Attributes attributes) {
    const auto options = attributes.get<std::string_view>(Key::backend_config);
    const std::string_view name = routine_in(attributes.get<std::string_view>(Key::custom_call_target));
    for (int i = 1; i <= static_cast<int>(Routine::gesdd); ++i)
      if (name == routine_names[i][0] || name == routine_names[i][1])
        return {static_cast<Routine>(i), lapack_option(options, "mode"), lapack_option(options, "uplo") != 'U'};
    return {};
  }

  constexpr void describe(auto& map, ElementType type) const {
    const char* name = routine_names[static_cast<int>(routine)][is_complex(type) ? 1 : 0];
    Writer options;
    if (mode != '\0') options << "mode = " << int{mode} << " : ui8";
    if (routine == Routine::syevd) options << ", uplo = " << int{is_lower ? 'L' : 'U'} << " : ui8";
    map.set(Key::custom_call_target, format("lapack_{}{}_ffi", lapack_letter(type), name));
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
  if (a.rank() < 2) return refusal("{}: matrix {} has rank {}, but needs at least 2", {op, a, a.rank()});
  for (const Dim& size : a.dims())
    if (size.is_bounded()) return refusal("{}: the sizes of matrix {} cannot be bounded ones", {op, a});
  return {};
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
///   orgqr  Q, of the two results of geqrf
constexpr Result<DynShape> lapack(const Lapack& call, Shapes x) {
  const char* op = routine_names[static_cast<int>(call.routine)][0];
  if (x.size() != (call.routine == Routine::orgqr ? 2 : 1)) return refusal("{}: has {} operands", {op, x.size()});
  if (auto suits = check_factorable(op, x[0]); !suits) return suits.error();
  if (lapack_letter(x[0].element_type()) == '\0')
    return refusal("{}: matrix {} must have f32, f64, c64 or c128 elements", {op, x[0]});
  const DynShape a = x[0].with_default_layout();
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
      return refusal("{}: {} and {} are not the reflectors and scales of a tall matrix", {op, a, x[1]});
    case Routine::syevd:
      if (auto square = check_square(op, a); !square) return square.error();
      return tuple_result(op, {a, values, status});
    default:
      return tuple_result(op, {a, values, batch_of(a, {rows, call.mode == 'A' ? rows : length}),
                               batch_of(a, {call.mode == 'A' ? columns : length, columns}), status});
  }
}

/// For a custom call that names one of these routines.
XSHAPE_COLD constexpr Result<void> check_lapack(Attributes attributes, Shapes operands, const DynShape& declared) {
  const Lapack call = Lapack::of(attributes);
  const char* op = routine_names[static_cast<int>(call.routine)][0];
  const bool is_known = call.routine == Routine::syevd ? call.mode == 'V' : call.mode == 'A' || call.mode == 'S';
  if (call.routine >= Routine::syevd && !is_known && call.mode != 'N')
    return refusal("{}: mode {} is none that xshape runs", {op, std::int64_t{call.mode}});
  const Result<DynShape> shape = lapack(call, operands);
  if (!shape) return shape.error();
  if (compatible(*shape, declared)) return {};
  // Vectors that are not wanted may be declared at either size.
  if (const Result<DynShape> full = lapack({call.routine, 'A'}, operands); call.mode == 'N' && full.ok())
    if (compatible(*full, declared)) return {};
  return refusal("{}: the result is declared as {}, but the operands give {}", {op, declared, *shape});
}

}  // namespace rules

}  // namespace xshape::detail
