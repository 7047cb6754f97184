// Rewrites the ops that XLA cannot read, in either of its texts, as ones that it can.
#pragma once

#include "xshape/graph/recording.hpp"
#include "xshape/transform/rewriter.hpp"

namespace xshape::detail {

class PortableOps : public Rewriter {
 public:
  using Rewriter::Rewriter;

  /// Whether the module has only such ops already.
  static bool suit(const Module& module) {
    for (const Function& function : module.functions)
      for (const Instruction& op : function.instructions)
        if (replaces(op)) return false;
    return true;
  }

  [[gnu::cold]] static Result<Module> applied_to(Module module) {
    const Handle<Recorder> recorder(new Recorder(module.name));
    module.entry = PortableOps(*recorder, module).function(module.entry, {}).function;
    if (!recorder->ok()) return recorder->status().error();
    module.functions = detail::move(recorder->module.functions);
    module.constants = detail::move(recorder->module.constants);
    return module;
  }

 protected:
  Id rewritten(const Function&, const Instruction&, Instruction op) override {
    return replaces(op) ? replacement(op.opcode, value(op.operands[0])).id_in(recorder_)
                        : recorder_.add(detail::move(op));
  }

  BareValue value(Id id) const { return {recorder_, id}; }

 private:
  /// XLA compiles no `?`, so text that has one stays as it was read.
  static bool replaces(const Instruction& op) {
    const bool is_unknown_to_xla = op.opcode == Opcode::atan || op.opcode == Opcode::exp2 || op.opcode == Opcode::log2;
    return is_unknown_to_xla && !has_unbounded_sizes(op.shape);
  }

  static BareValue replacement(Opcode opcode, const BareValue& x) {
    using namespace recording;
    if (opcode == Opcode::atan) return record(Opcode::atan2, {x, filled_like(x, 1)});
    if (opcode == Opcode::exp2) return record(Opcode::power, {filled_like(x, 2), x});
    const ElementType type = type_of(x);
    return converted(binary_logarithm(converted(x, bit_width(type) < 32 ? ElementType::f32 : type)), type);
  }

  /// A power of two keeps its whole number, which the quotient alone may miss, and its slope.
  static BareValue binary_logarithm(const BareValue& x) {
    using namespace recording;
    const auto quotient = [](const BareValue& of) {
      return record(Opcode::divide, {record(Opcode::log, {of}), filled_like(of, 0.6931471805599453)});
    };
    BareValue rough = quotient(x);
    if (is_complex(type_of(x))) return rough;
    const BareValue whole = record(Opcode::round_nearest_even, {rough});
    const BareValue rest = record(Opcode::divide, {x, replacement(Opcode::exp2, whole)});
    const BareValue is_exact = compared(rest, Direction::eq, filled_like(x, 1));
    return record(Opcode::select, {is_exact, record(Opcode::add, {whole, quotient(rest)}), rough});
  }
};

}  // namespace xshape::detail
