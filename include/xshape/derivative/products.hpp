// The gradient of a weight that a loop multiplies by is a sum of thin products, one for each step. That is far quicker
// as one product, after the loop, of their stacked factors.
#pragma once

#include <cstdint>

#include "xshape/derivative/tangents.hpp"

namespace xshape::detail::derivative {

/// A term of a sum that a function gives.
struct ThinProduct {
  /// Of all steps at once. In the places of its factors, `stacks` has a row for each step.
  BareValue total(const Function& function, const Values& stacks) const {
    Instruction op = function.instructions[dot];
    const Instruction after = function.instructions[term];
    auto dims = op.attributes.get<DotDims>();
    for (Dims* axes : {&dims.lhs_contracting, &dims.rhs_contracting, &dims.lhs_batch, &dims.rhs_batch})
      for (std::int64_t& axis : *axes) ++axis;
    dims.lhs_contracting.insert(0, 0);
    dims.rhs_contracting.insert(0, 0);
    op.attributes.set(dims);
    Recorder& recorder = *stacks[op.operands[0]].recorder();
    const BareValue product = again(recorder, op, permute(stacks, op.operands));
    return term == dot ? product : again(recorder, after, {product});
  }

  std::int64_t sum = 0;  // among the sums
  Id term = no_id;       // the dot, or its transpose
  Id dot = no_id;
};

/// Those that nothing but one of the `sums` reads, and whose factors are smaller than they are.
[[gnu::cold]] inline Vector<ThinProduct> thin_products(const Function& function, const Dims& sums) {
  Dims uses = Dims::filled(function.instructions.size(), 0);
  for (const Instruction& op : function.instructions)
    for (const Id operand : op.operands) ++uses[operand];
  const auto is_own = [&](Id i, Opcode opcode) { return uses[i] == 1 && function.instructions[i].opcode == opcode; };
  const auto size = [&](Id i) { return element_count(function.instructions[i].shape); };

  Vector<ThinProduct> products;
  for (std::int64_t sum = 0; sum < sums.size(); ++sum) {
    Dims terms{sums[sum]};
    for (std::int64_t next = 0; next < terms.size(); ++next) {
      const Id term = terms[next];
      if (is_own(term, Opcode::add)) terms.append(function.instructions[term].operands);
      const Id dot = is_own(term, Opcode::transpose) ? function.instructions[term].operands[0] : term;
      const Dims& factors = function.instructions[dot].operands;
      if (is_own(dot, Opcode::dot) && size(factors[0]) + size(factors[1]) < size(dot))
        products.push_back({sum, term, dot});
    }
  }
  return products;
}

}  // namespace xshape::detail::derivative
