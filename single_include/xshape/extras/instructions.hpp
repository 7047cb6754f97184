// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"

// ========================================== xshape/extras/instructions.hpp ===========================================
// Reads the instructions of a Computation, for a program that translates or analyses it.

#include <cstdint>
#include <string_view>

namespace xshape {

/// Whether each element of the op's result follows from the same element of each operand.
using detail::is_elementwise;

/// It refers to its Computation, which must outlive it.
class InstructionView {
 public:
  Opcode opcode() const { return own_->opcode; }
  const DynShape& shape() const { return own_->shape; }
  std::string_view name() const { return own_->name.view(); }

  /// Earlier instructions of the same function.
  const Dims& operands() const { return own_->operands; }
  /// Earlier functions of the same computation. A loop has its condition first.
  const Dims& callees() const { return own_->callees; }

  /// An attribute, by its name in HLO text. T is Dims, std::string_view, float, an integer, bool or an enumeration.
  /// Throws if the op has no such attribute.
  template <class T = std::int64_t>
  T attribute(std::string_view name, T otherwise = T{}) const {
    for (const detail::Key key : detail::info(opcode()).keys)
      if (key != detail::Key::none && name == detail::hlo::spelling_of(key).name)
        return own_->attributes.get<T>(key, otherwise);
    detail::raise(detail::error("{} has no attribute {}", {opcode(), Text(name)}));
  }

  /// Those that make a struct such as DotDims, Window, Slice or GatherDims.
  template <class Struct>
  Struct attributes() const {
    return own_->attributes.get<Struct>();
  }

  bool has_attributes_of(const InstructionView& other) const { return own_->attributes == other.own_->attributes; }

  /// The value of a constant.
  Result<Literal> constant() const {
    if (opcode() != Opcode::constant || own_->number < 0) return detail::error("{} has no value", {own_->name});
    return module_->constants[own_->number].literal();
  }

  /// Of a custom call that xshape runs by itself, the name that `lapack` takes. Otherwise empty.
  std::string_view lapack_routine() const {
    if (!detail::is_factorisation(*own_)) return {};
    return detail::routine_names[static_cast<int>(detail::lapack_of(own_->attributes).routine)][0];
  }

  /// Whether it is a custom call that gives its operand, as a sharding constraint does.
  bool is_identity_call() const { return detail::is_identity_call(*own_); }
  /// Whether it is a copy that no derivative passes through.
  bool stops_gradient() const { return detail::meaning_of(*own_) == detail::Meaning::stop_gradient; }

  /// Whether it is a reduce of values and positions whose function keeps the first `maximum`, or the first `minimum`.
  bool seeks(Opcode extreme) const {
    return opcode() == Opcode::reduce && operands().size() == 4 &&
           detail::plan::is_arg_reducer(module_->functions[callees()[0]], extreme,
                                        shape().elements()[0].element_type());
  }

  /// A computation of this op alone, with a parameter for each operand. Refuses one that has none or has callees.
  Result<Computation> alone() const {
    if (operands().empty() && opcode() != Opcode::iota) return detail::error("{} is no op on operands", {own_->name});
    if (!callees().empty()) return detail::error("{} cannot do without the functions that it calls", {own_->name});
    detail::Function function{.name = own_->name};
    for (const DynShape& shape : home_->shapes(operands())) {
      const std::int64_t number = function.parameters.size();
      function.instructions.push_back({.opcode = Opcode::parameter, .shape = shape, .number = number});
      function.parameters.push_back(number);
    }
    function.root = function.instructions.size();
    function.instructions.push_back(*own_).operands = function.parameters;
    return Computation(
        detail::Module{.name = own_->name, .functions = {function}, .entry = 0, .brought = module_->brought});
  }

 private:
  friend class FunctionView;

  InstructionView(const detail::Module& module, const detail::Function& home, const detail::Instruction& own)
      : module_(&module), home_(&home), own_(&own) {}

  const detail::Module* module_;
  const detail::Function* home_;
  const detail::Instruction* own_;
};

/// What HLO calls a computation. It refers to its Computation, which must outlive it.
class FunctionView {
 public:
  /// The one that a run starts with. Throws if the computation is empty.
  explicit FunctionView(const Computation& computation XSHAPE_LIFETIMEBOUND)
      : FunctionView(computation.module(), computation.module().entry) {}
  explicit FunctionView(Computation&&) = delete;

  /// One that an instruction lists among its `callees()`.
  FunctionView callee(std::int64_t number) const { return {*module_, number}; }

  std::string_view name() const { return own_->name.view(); }

  /// How many instructions there are.
  std::int64_t size() const { return own_->instructions.size(); }
  /// Throws if there is no such instruction.
  InstructionView operator[](std::int64_t i) const {
    if (i < 0 || i >= size()) detail::raise(detail::error("function {} has no instruction {}", {own_->name, i}));
    return {*module_, *own_, own_->instructions[i]};
  }

  /// The instruction of each parameter, and that of the result.
  const Dims& parameters() const { return own_->parameters; }
  std::int64_t root() const { return own_->root; }

 private:
  FunctionView(const detail::Module& module, std::int64_t number) : module_(&module) {
    if (number < 0 || number >= module.functions.size())
      detail::raise(detail::error("the computation has no function {}", {number}));
    own_ = &module.functions[number];
  }

  const detail::Module* module_;
  const detail::Function* own_ = nullptr;
};

}  // namespace xshape
