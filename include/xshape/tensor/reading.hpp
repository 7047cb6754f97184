// How an op that broadcasts or rearranges reads an operand: as a start and a stride for each dimension of the result.
#pragma once

#include <cstdint>

#include "xshape/ops/arrange.hpp"
#include "xshape/ops/elementwise.hpp"

namespace xshape::detail {

struct Reading {
  std::int64_t offset = 0;
  Dims strides{};
};

/// Operand dimension i lies along result dimension placement[i]. A size of 1 stretches.
constexpr Reading placed(const Dims& sizes, const Dims& strides, const Dims& placement, std::int64_t rank) {
  Reading result{0, Dims::filled(rank, 0)};
  for (std::int64_t i = 0; i < sizes.size(); ++i) result.strides[placement[i]] = sizes[i] == 1 ? 0 : strides[i];
  return result;
}

/// Whether the op only copies elements from the places that `reading` gives.
template <class Rule>
inline constexpr bool rearranges = Rule::opcode == Opcode::broadcast || Rule::opcode == Opcode::transpose ||
                                   Rule::opcode == Opcode::reverse || Rule::opcode == Opcode::slice;

/// For operand i, whose elements lie at `strides`, and a result of rank `rank` that is not empty.
template <class Rule>
constexpr Reading reading([[maybe_unused]] const Rule& rule, Shapes operands, std::int64_t i, const Dims& strides,
                          std::int64_t rank) {
  const Dims sizes = operands[i].sizes();
  Dims placement = range(rank - sizes.size(), rank);
  if constexpr (requires { rule.alignment; }) {
    if (const Dims given = rule.alignment.of(operands); given.size() == sizes.size()) placement = given;
  } else if constexpr (std::is_same_v<Rule, rules::BroadcastInDim>) {
    placement = rule.dims.dimensions;
  } else if constexpr (Rule::opcode == Opcode::transpose) {
    placement = inverse_permutation(rule.permutation);
  }
  Reading result = placed(sizes, strides, placement, rank);
  if constexpr (Rule::opcode == Opcode::reverse) {
    for (const std::int64_t dimension : rule.dimensions) {
      result.offset += (sizes[dimension] - 1) * strides[dimension];
      result.strides[dimension] *= -1;
    }
  } else if constexpr (Rule::opcode == Opcode::slice) {
    for (std::int64_t d = 0; d < rank; ++d) {
      result.offset += rule.part.starts[d] * strides[d];
      if (!rule.part.strides.empty()) result.strides[d] *= smaller(rule.part.strides[d], sizes[d]);
    }
  }
  return result;
}

}  // namespace xshape::detail
