// A derivative of tensors is kept from one call to the next. The function is still recorded each time, since what it
// captured may have changed, but while that gives the same ops, they are not differentiated or planned again.
#pragma once

#include <cstdint>
#include <mutex>
#include <utility>

#include "xshape/derivative/on_graphs.hpp"
#include "xshape/exec/executable.hpp"
#include "xshape/exec/walk.hpp"

namespace xshape::detail {

/// It is never destroyed, so it can be used until the program ends. A plan takes far longer to compile than the
/// reference evaluator does, so only a derivative that `is_planned` has one.
template <bool is_planned, class Flags = simd::BuildFlags>
class KeptDerivative {
 public:
  [[gnu::noinline]] Result<Literal> run(Derivative kind, const Dims& which, Result<Computation> function,
                                        Result<Literal> given) {
    if (!given) return given;
    if (!function) return function.error();
    Module module = detail::move(*function).module();
    Vector<Literal> arguments = detail::move(*given).elements();
    Shared<Entry> entry = last();
    take_out_captures(module, entry ? Span<const Constant>(entry->function.module().constants) : Span<const Constant>(),
                      arguments);
    if (!entry || !entry->serves(module, arguments)) {
      const Result<Shared<Entry>> made =
          entry_for(kind, which, Computation(detail::move(module)), shapes_of(arguments));
      if (!made) return made.error();
      entry = *made;
      keep(entry->bytes() <= most_bytes ? &*entry : nullptr);
    }
    if constexpr (is_planned) {
      return entry->executable.run(arguments);
    } else {
      return xshape::evaluate(entry->derivative, arguments);
    }
  }

 private:
  static constexpr std::int64_t most_bytes = 16 << 20;  // A larger one takes far longer to run than to make.

  struct Entry final : Counted {
    bool serves(const Module& other, const Vector<Literal>& arguments) const {
      return instruction_set == xshape::instruction_set<Flags>() && shapes == shapes_of(arguments) &&
             has_same_ops(function.module(), other);
    }

    std::int64_t bytes() const {
      std::int64_t sum = executable.workspace_bytes();
      for (const Constant& constant : function.module().constants) sum += byte_size(constant.shape());
      return sum;
    }

    Computation function;
    Vector<DynShape> shapes;
    InstructionSet instruction_set = xshape::instruction_set<Flags>();
    Computation derivative;  // or else
    Executable executable;
  };

  /// What the function captured becomes arguments, so that the values may change: each array, and each float that
  /// differs from the constant that was in its place `before`. What is taken out leaves an empty one there.
  static void take_out_captures(Module& module, Span<const Constant> before, Vector<Literal>& arguments) {
    const auto may_change = [&](const Instruction& constant) {
      if (constant.shape.rank() != 0) return true;
      return is_floating(constant.shape.element_type()) && before.size() == module.constants.size() &&
             before[constant.number] != module.constants[constant.number];
    };
    Dims uses = Dims::filled(module.constants.size(), 0);
    for (const Function& function : module.functions)
      for (const Instruction& op : function.instructions)
        if (op.opcode == Opcode::constant && op.number >= 0) ++uses[op.number];

    Function& entry = module.functions[module.entry];
    for (std::int64_t i = 0; i < entry.instructions.size(); ++i) {
      Instruction& op = entry.instructions[i];
      if (op.opcode != Opcode::constant || op.number < 0 || uses[op.number] != 1 || !may_change(op)) continue;
      arguments.push_back(std::exchange(module.constants[op.number], {}).literal());
      op.opcode = Opcode::parameter;
      op.number = entry.parameters.size();
      entry.parameters.push_back(i);
    }
  }

  static bool is_same_op(const Instruction& a, const Instruction& b) {
    return a.opcode == b.opcode && a.operands == b.operands && a.shape == b.shape && a.attributes == b.attributes &&
           a.callees == b.callees && a.number == b.number && a.expansion == b.expansion && a.guard == b.guard &&
           a.user_op == b.user_op && a.unsized == b.unsized;
  }

  static bool has_same_ops(const Module& a, const Module& b) {
    if (a.functions.size() != b.functions.size() || a.constants != b.constants) return false;
    for (std::int64_t f = 0; f < a.functions.size(); ++f) {
      const Function &one = a.functions[f], &other = b.functions[f];
      if (one.root != other.root || one.instructions.size() != other.instructions.size()) return false;
      for (std::int64_t i = 0; i < one.instructions.size(); ++i)
        if (!is_same_op(one.instructions[i], other.instructions[i])) return false;
    }
    return true;
  }

  [[gnu::cold]] static Result<Shared<Entry>> entry_for(Derivative kind, const Dims& which, Computation function,
                                                       const Vector<DynShape>& shapes) {
    XSHAPE_RETURN_IF_ERROR(check_arguments(name_of(kind), function, shapes, true));
    const Handle<Entry> entry(new Entry);
    const Handle<Recorder> recorder(new Recorder(name_of(kind)));
    Dims operands;
    for (const DynShape& shape : shapes) operands.push_back(recorder->parameter(operands.size(), shape));
    const Id root =
        record_derivative<BareValue>(*recorder, kind, which, operands, replayed(*recorder, function, shapes));
    Result<Computation> derivative = computation_of(recorder->module, recorder->function_up_to(recorder->node(root)));
    if (!derivative) return derivative.error();
    if constexpr (is_planned) {
      Result<Executable> executable = xshape::compile(*derivative);
      if (!executable) return executable.error();
      entry->executable = detail::move(*executable);
    } else {
      entry->derivative = detail::move(*derivative);
    }
    entry->function = detail::move(function);
    entry->shapes = shapes;
    return Shared<Entry>(&*entry);
  }

  Shared<Entry> last() {
    const std::lock_guard lock(mutex_);
    return Shared<Entry>(last_);
  }

  void keep(const Entry* entry) {
    if (entry != nullptr) entry->acquire();
    {
      const std::lock_guard lock(mutex_);
      std::swap(entry, last_);
    }
    if (entry != nullptr) entry->release();
  }

  const Entry* last_ = nullptr;
  std::mutex mutex_;  // never held while planning or running
};

}  // namespace xshape::detail
