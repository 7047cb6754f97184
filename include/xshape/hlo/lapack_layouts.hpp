// The layouts that HLO text gives a call to LAPACK.
#pragma once

#include "xshape/graph/computation.hpp"
#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/text/cursor.hpp"

namespace xshape::detail::hlo {

/// As LAPACK wants them: the arrays of this rank, which hold the matrices, by columns.
inline DynShape by_columns(const DynShape& shape, std::int64_t rank) {
  Vector<DynShape> elements;
  for (const DynShape& element : shape.elements()) elements.push_back(by_columns(element, rank));
  if (shape.is_tuple()) return DynShape::tuple(elements);
  return shape.with_layout({lapack_order(shape.rank(), rank)});
}

/// A factorisation that was not read from HLO text lacks what XLA needs to call it.
inline bool lacks_layouts(const Instruction& instruction) {
  return instruction.opcode == Opcode::custom_call && instruction.annotations.empty() &&
         !instruction.operands.empty() && lapack_of(instruction.attributes).routine != Routine::none;
}

/// Whether a call that states its layouts has any other. LAPACK would then see other matrices than the operands.
[[gnu::cold]] constexpr bool has_other_layouts(const Instruction& call) {
  constexpr std::string_view key = ", operand_layout_constraints={";
  if (!call.annotations.contains(key) || lapack_of(call.attributes).routine == Routine::none) return false;
  Cursor in(call.annotations);
  while (!in.text().substr(in.position()).starts_with(key)) in.advance();
  in.advance(key.size());
  Vector<DynShape> arrays;
  for (DynShape operand; in.shape(operand); in.accept(',')) arrays.push_back(operand);
  const std::int64_t rank = matrix_rank(arrays);
  arrays.append(leaves(call.shape));
  for (const DynShape& array : arrays)
    if (array.layout().minor_to_major != lapack_order(array.rank(), rank)) return true;
  return false;
}

}  // namespace xshape::detail::hlo
