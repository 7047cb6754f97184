// Which routine of LAPACK a custom call names, and whether it suits its shapes. shapes.hpp does not need this.
#pragma once

#include "xshape/infer/attribute_map.hpp"
#include "xshape/infer/linear_algebra/imported.hpp"

namespace xshape::detail {

/// The routine in a target such as lapack_sgetrf_ffi.
constexpr std::string_view routine_in(std::string_view target) {
  return target.size() > 12 && target.starts_with("lapack_") && target.ends_with("_ffi")
             ? target.substr(8, target.size() - 12)
             : "";
}

constexpr Lapack lapack_named(std::string_view name, LapackOptions options) {
  if (name == "gesvd") name = "gesdd";  // They differ only in their method.
  for (int i = 1; i <= static_cast<int>(Routine::geev); ++i) {
    const auto routine = static_cast<Routine>(i);
    if (routine == Routine::solve || routine == Routine::det) continue;
    if (name == routine_names[i][0] || name == routine_names[i][1])
      return {routine, static_cast<char>(options["mode"]), options["uplo"] != 'U'};
  }
  return {};
}

constexpr Dims as_numbers(const Lapack& call) { return {static_cast<int>(call.routine), call.mode, call.is_lower}; }

constexpr Lapack lapack_of(Attributes attributes) {
  if (const Dims numbers = attributes.list(Key::routine); !numbers.empty())
    return {static_cast<Routine>(numbers[0]), static_cast<char>(numbers[1]), numbers[2] != 0};
  if (const Meaning meaning = attributes.get<Meaning>(Key::meaning);
      meaning == Meaning::solve || meaning == Meaning::det)
    return {meaning == Meaning::solve ? Routine::solve : Routine::det};
  return lapack_named(routine_in(attributes.get<std::string_view>(Key::custom_call_target)),
                      {attributes.get<std::string_view>(Key::backend_config)});
}

/// The rank of a call's matrices. LAPACK wants the arrays of that rank by columns.
constexpr std::int64_t matrix_rank(Span<const DynShape> operands) {
  std::int64_t rank = 0;
  for (const DynShape& operand : operands) rank = larger(rank, operand.rank());
  return rank;
}

constexpr Dims lapack_order(std::int64_t rank, std::int64_t rank_of_matrices) {
  Dims order = DynLayout::row_major(rank).minor_to_major;
  if (rank == rank_of_matrices && rank >= 2) std::swap(order[0], order[1]);
  return order;
}

namespace rules {

constexpr Result<DynShape> any_routine(Routine routine, LapackOptions options, Shapes operands) {
  if (is_imported(routine)) return imported_routine(routine, options, operands);
  return lapack({routine, static_cast<char>(options["mode"])}, operands);
}

constexpr Result<void> check_mode(Routine routine, LapackOptions options) {
  const std::int64_t mode = options["mode"];
  const bool is_known = routine == Routine::syevd ? mode == 'V' : mode == 'A' || mode == 'S';
  if (!is_spectral(routine) || is_known || mode == 'N') return {};
  return error("{}: mode {} is none that xshape runs", {routine_names[static_cast<int>(routine)][0], mode});
}

XSHAPE_COLD constexpr Result<void> check_lapack(Routine routine, LapackOptions options, Shapes operands,
                                                const DynShape& declared) {
  const char* op = routine_names[static_cast<int>(routine)][0];
  const std::int64_t mode = options["mode"];
  XSHAPE_RETURN_IF_ERROR(check_mode(routine, options));
  const Result<DynShape> shape = any_routine(routine, options, operands);
  if (!shape) return shape.error();
  if (compatible(*shape, declared)) return {};
  // Vectors that are not wanted may be declared at either size.
  if (is_spectral(routine) && mode == 'N' && compatible(*lapack({routine, 'A'}, operands), declared)) return {};
  return error("{}: the result is declared as {}, but the operands give {}", {op, declared, *shape});
}

/// For a custom call that names one of these routines.
constexpr Result<void> check_lapack(Attributes attributes, Shapes operands, const DynShape& declared) {
  return check_lapack(lapack_of(attributes).routine, {attributes.get<std::string_view>(Key::backend_config)}, operands,
                      declared);
}

}  // namespace rules
}  // namespace xshape::detail
