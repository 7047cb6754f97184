// What the evaluator of one op is given.
#pragma once

#include <cstddef>

#include "xshape/core/result.hpp"
#include "xshape/core/span.hpp"
#include "xshape/infer/attribute_map.hpp"
#include "xshape/literal/view.hpp"

namespace xshape::detail::reference {

/// A sub-computation on scalars: a reducer, a comparator, the function of a map.
class Callee {
 public:
  /// One view for each parameter and for each leaf of the result. Results never overlap arguments.
  constexpr virtual Result<void> call(Span<const View> arguments, Span<const View> results) = 0;

  /// The binary op, if all that the callee does is to apply one to parameters 0 and 1 (in either order, where the op
  /// commutes); else Opcode::call. Reductions then apply the op themselves, and keep sums and products of floats wide.
  constexpr virtual Opcode sole_opcode() const { return Opcode::call; }

 protected:
  ~Callee() = default;
};

/// The op's rule has accepted these sizes. Results overlap no operand, and an elementwise op's operands already have
/// the result's sizes (a zero stride stretches one), except where HLO itself allows a scalar.
struct Call {
  Opcode opcode;
  const AttributeMap& attributes;
  Span<const View> operands;
  Span<const View> results;  // the leaves, depth first
  Span<Callee* const> callees{};
  std::byte* scratch = nullptr;  // scratch_bytes(call) of them, aligned for any element
};

}  // namespace xshape::detail::reference
