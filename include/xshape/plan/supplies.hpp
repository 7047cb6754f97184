// Finds kernels and evaluators in the code that a module's ops have brought.
#pragma once

#include "xshape/graph/computation.hpp"

namespace xshape::detail::plan {

class Supplies {
 public:
  [[gnu::cold]] explicit Supplies(const Module& module) : all_(module.brought.supplies) {
    for (const kernels::Supply* supply : all_) {
      for (const auto& [opcode, rule, evaluator] : supply->code->definitions)
        if (supply->evaluated.contains(opcode)) evaluators_[static_cast<int>(opcode)] = &evaluator;
      if (supply->evaluated == kernels::OpcodeSet::all()) break;  // It alone has every routine of LAPACK.
    }
  }

  bool covers(const reference::Call& call) const { return covering(kernels::signature_of(call)) != nullptr; }

  /// What the whole table would choose.
  kernels::Choice choose(const reference::Call& call) const {
    const kernels::Signature op = kernels::signature_of(call);
    if (const kernels::Supply* supply = covering(op)) return supply->code->table.choose(call);
    raise(not_brought(format("{} from {} to {} by {}", op.opcode, op.operand, op.result, op.reducer)));
  }

  const reference::Evaluator& evaluator(Opcode opcode) const {
    const reference::Evaluator* found = evaluators_[static_cast<int>(opcode)];
    if (found == nullptr) raise(not_brought(info(opcode).name));
    return *found;
  }

 private:
  const kernels::Supply* covering(const kernels::Signature& op) const {
    for (const kernels::Supply* supply : all_)
      if (supply->reach.covers(op)) return supply;
    return nullptr;
  }

  Span<const kernels::Supply* const> all_;
  const reference::Evaluator* evaluators_[sizeof op_table / sizeof(OpInfo)]{};
};

}  // namespace xshape::detail::plan
