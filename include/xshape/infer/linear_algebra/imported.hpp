// The options of a call to LAPACK, and the rules of the routines that only imported modules call.
#pragma once

#include "xshape/infer/linear_algebra/lapack.hpp"

namespace xshape::detail {

/// {mode = 86 : ui8, left = true}. Most are the codes of characters.
struct LapackOptions {
  /// 0 where there is none.
  XSHAPE_NOINLINE constexpr std::int64_t operator[](std::string_view name) const {
    for (Scanner in(text); !in.at_end(); in.advance()) {
      if (in.word() != name || !in.accept('=')) continue;
      std::int64_t value = 0;
      return in.integer(value) ? value : std::int64_t{in.word() == "true"};
    }
    return 0;
  }

  /// Those that the routine has, and nothing else of the text.
  constexpr Text spelled_for(Routine routine) const {
    using enum Routine;
    constexpr struct {
      Routine routine;
      const char *name, *type;
    } all[] = {{syevd, "mode", "ui8"},   {syevd, "uplo", "ui8"},        {gesdd, "mode", "ui8"},
               {ormqr, "left", nullptr}, {ormqr, "transpose", nullptr}, {gehrd, "high", "i32"},
               {gehrd, "low", "i32"},    {sytrd, "uplo", "ui8"},        {gees, "mode", "ui8"},
               {gees, "sort", "ui8"},    {geev, "compute_left", "ui8"}, {geev, "compute_right", "ui8"}};
    Writer out;
    for (const auto& [owner, name, type] : all) {
      if (owner != routine) continue;
      std::int64_t value = (*this)[name];
      if (spells("uplo", name) && value != 'U') value = 'L';
      out << (out.text.empty() ? "" : ", ") << name << " = ";
      type == nullptr ? out << (value != 0) : out << value << " : " << type;
    }
    return format("{{}}", out.text);
  }

  std::string_view text;
};

namespace rules {

constexpr Result<void> check_operand(const char* op, Shapes x, std::int64_t i, const DynShape& wanted) {
  if (compatible(x[i], wanted)) return {};
  return error("{}: operand {} is {}, but must be {}", {op, i, x[i], wanted});
}

/// (the reflectors, their scales, a matrix) -> its product with Q
XSHAPE_COLD constexpr Result<DynShape> product_with_reflectors(const char* op, bool is_left, Shapes x) {
  const DynShape& a = x[0];
  const Dim& length = a.dims()[a.rank() - 2];
  XSHAPE_RETURN_IF_ERROR(check_operand(op, x, 1, batch_of(a, {dyn})));
  XSHAPE_RETURN_IF_ERROR(check_operand(op, x, 2, batch_of(a, is_left ? Sizes{length, dyn} : Sizes{dyn, length})));
  if (exceeds(x[1].dims().back().size(), diagonal_length(a)))
    return error("{}: matrix {} holds fewer reflectors than {} has scales", {op, a, x[1]});
  return x[2].with_default_layout();
}

/// A real matrix has its eigenvalues as two arrays, of real and of imaginary parts.
XSHAPE_COLD constexpr Result<DynShape> on_square_matrix(const char* op, Routine routine, LapackOptions options,
                                                        const DynShape& a) {
  XSHAPE_RETURN_IF_ERROR(check_square(op, a));
  const Dim& n = a.dims().back();
  const Dim shorter = n.is_static() ? Dim(larger(n.size() - 1, 0)) : dyn;
  const ElementType real = real_type(a.element_type());
  const DynShape status = batch_of(a, {}, ElementType::s32);
  if (routine == Routine::sytrd)
    return tuple_result(op, {a, batch_of(a, {n}, real), batch_of(a, {shorter}, real), batch_of(a, {shorter}), status});
  if (routine == Routine::gehrd) {
    if (options["low"] >= 1 && options["low"] - 1 <= options["high"] && !exceeds(options["high"], n))
      return tuple_result(op, {a, batch_of(a, {shorter}), status});
    return error("{}: rows {} to {} are not within {}", {op, options["low"], options["high"], a});
  }

  Vector<DynShape> results;
  if (routine == Routine::gees) results = {a, a};
  for (int part = real == a.element_type() ? 2 : 1; part > 0; --part) results.push_back(batch_of(a, {n}));
  if (routine == Routine::gees) {
    if (options["sort"] != 'N') return error("{}: xshape does not sort the eigenvalues", {op});
    results.push_back(status);
  } else {
    for (int side = 0; side < 2; ++side) results.push_back(a.with_element_type(complex_type(real)));
  }
  results.push_back(status);
  return tuple_result(op, results);
}

///   geqp3  (a, which columns lead) -> (R and the reflectors, the columns' order from 1, scales)
///   gtsv   (the three diagonals, from the lowest; b) -> (those of U; x; status)
///   gehrd  -> (H and the reflectors, scales, status)     sytrd  -> (reflectors, diagonal, beside it, scales, status)
///   gees   -> (T, Z, values, 0, status)                  geev   -> (values, left vectors, right vectors, status)
XSHAPE_COLD constexpr Result<DynShape> imported_routine(Routine routine, LapackOptions options, Shapes x) {
  const char* op = routine_names[static_cast<int>(routine)][0];
  if (x.size() != operand_count(routine)) return error("{}: has {} operands", {op, x.size()});
  const DynShape a = x[routine == Routine::gtsv ? 3 : 0].with_default_layout();
  XSHAPE_RETURN_IF_ERROR(check_lapack_matrix(op, a));
  if (routine == Routine::ormqr) return product_with_reflectors(op, options["left"] != 0, x);
  if (routine == Routine::geqp3) {
    const DynShape order = batch_of(a, {a.dims().back()}, ElementType::s32);
    XSHAPE_RETURN_IF_ERROR(check_operand(op, x, 1, order));
    return tuple_result(op, {a, order, batch_of(a, {diagonal_length(a)})});
  }
  if (routine != Routine::gtsv) return on_square_matrix(op, routine, options, a);
  const DynShape diagonal = batch_of(a, {a.dims()[a.rank() - 2]});
  for (std::int64_t i = 0; i < 3; ++i) XSHAPE_RETURN_IF_ERROR(check_operand(op, x, i, diagonal));
  return tuple_result(op, {diagonal, diagonal, diagonal, a, batch_of(a, {}, ElementType::s32)});
}

}  // namespace rules
}  // namespace xshape::detail
