// Rewrites the ops that XLA cannot read, in either of its texts, as ones that it can.
#pragma once

#include "xshape/graph/lowering.hpp"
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
    if (!replaces(op)) return recorder_.add(detail::move(op));
    const Id x = op.operands[0];
    if (op.opcode == Opcode::atan) return apply(Opcode::atan2, x, like(x, 1));
    return op.opcode == Opcode::exp2 ? apply(Opcode::power, like(x, 2), x) : binary_logarithm(x);
  }

  ElementType type_of(Id id) const { return recorder_.shape(id).element_type(); }
  Id apply(Opcode opcode, Id a, Id b) { return recorder_.add(opcode, {a, b}); }

  Id converted(Id id, ElementType type) {
    return type_of(id) == type ? id
                               : recorder_.add({Opcode::convert, recorder_.shape(id).with_element_type(type), {id}});
  }

  /// `value` in each place of `model`.
  Id like(Id model, const Number& value) {
    const DynShape shape = recorder_.shape(model);
    Literal scalar{DynShape(shape.element_type())};
    store(shape.element_type(), scalar.bytes().data(), value);
    const Dims placement = range(0, shape.rank());
    return Lowering(recorder_).stretch(recorder_.constant(detail::move(scalar)), {}, shape.dims(), {model},
                                       {&placement, 1});
  }
  Id like(Id model, double value) { return like(model, Number::of_double(value)); }

 private:
  /// XLA compiles no `?`, so text that has one stays as it was read.
  static bool replaces(const Instruction& op) {
    const bool is_unknown_to_xla = op.opcode == Opcode::atan || op.opcode == Opcode::exp2 || op.opcode == Opcode::log2;
    return is_unknown_to_xla && !has_unbounded_sizes(op.shape);
  }

  /// A power of two keeps its whole number, which the quotient alone may miss.
  Id binary_logarithm(Id given) {
    const ElementType type = type_of(given);
    const Id x = converted(given, bit_width(type) < 32 ? ElementType::f32 : type);
    const Id quotient = apply(Opcode::divide, recorder_.add(Opcode::log, {x}), like(x, 0.6931471805599453));
    if (is_complex(type)) return quotient;
    const Id whole = recorder_.add(Opcode::round_nearest_even, {quotient});
    const Id is_exact = recorder_.add(Opcode::compare, {apply(Opcode::power, like(x, 2), whole), x},
                                      AttributeMap().set(Key::direction, Direction::eq));
    return converted(recorder_.add(Opcode::select, {is_exact, whole, quotient}), type);
  }
};

}  // namespace xshape::detail
