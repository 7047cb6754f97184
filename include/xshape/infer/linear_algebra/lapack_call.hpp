// Which routine of LAPACK a custom call names, and whether it suits its shapes. shapes.hpp does not need this.
#pragma once

#include "xshape/infer/attribute_map.hpp"
#include "xshape/infer/linear_algebra/lapack.hpp"

namespace xshape::detail {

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

constexpr Lapack lapack_of(Attributes attributes) {
  if (const Meaning meaning = attributes.get<Meaning>(Key::meaning);
      meaning == Meaning::solve || meaning == Meaning::det)
    return {meaning == Meaning::solve ? Routine::solve : Routine::det};
  const auto options = attributes.get<std::string_view>(Key::backend_config);
  const std::string_view name = routine_in(attributes.get<std::string_view>(Key::custom_call_target));
  for (int i = 1; i <= static_cast<int>(Routine::gesdd); ++i)
    if (name == routine_names[i][0] || name == routine_names[i][1])
      return {static_cast<Routine>(i), lapack_option(options, "mode"), lapack_option(options, "uplo") != 'U'};
  return {};
}

namespace rules {

/// For a custom call that names one of these routines.
XSHAPE_COLD constexpr Result<void> check_lapack(Attributes attributes, Shapes operands, const DynShape& declared) {
  const Lapack call = lapack_of(attributes);
  const char* op = routine_names[static_cast<int>(call.routine)][0];
  const bool is_known = call.routine == Routine::syevd ? call.mode == 'V' : call.mode == 'A' || call.mode == 'S';
  if (is_spectral(call.routine) && !is_known && call.mode != 'N')
    return error("{}: mode {} is none that xshape runs", {op, std::int64_t{call.mode}});
  const Result<DynShape> shape = lapack(call, operands);
  if (!shape) return shape.error();
  if (compatible(*shape, declared)) return {};
  // Vectors that are not wanted may be declared at either size.
  const Result<DynShape> full = lapack({call.routine, 'A'}, operands);
  if (call.mode == 'N' && full.ok())
    if (compatible(*full, declared)) return {};
  return error("{}: the result is declared as {}, but the operands give {}", {op, declared, *shape});
}

}  // namespace rules
}  // namespace xshape::detail
