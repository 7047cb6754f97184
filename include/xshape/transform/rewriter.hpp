// Records a finished module again, one instruction at a time. A transformation says what each one becomes.
#pragma once

#include <cstdint>

#include "xshape/graph/recorder.hpp"

namespace xshape::detail {

/// `declared`, with the size that `given` has in place of each `?` and each name. For shapes of one structure.
[[gnu::cold]] inline DynShape with_known_sizes(const DynShape& declared, const DynShape& given) {
  if (!has_unbounded_sizes(declared)) return declared;
  Vector<DynShape> elements;
  for (const DynShape& element : declared.elements())
    elements.push_back(with_known_sizes(element, given.elements()[elements.size()]));
  if (declared.is_tuple()) return DynShape::tuple(elements);
  Sizes dims = declared.dims();
  for (std::int64_t i = 0; i < dims.size(); ++i)
    if (dims[i].is_unbounded()) dims[i] = given.dims()[i];
  return declared.with_dims(dims).with_layout(declared.layout());
}

class Rewriter {
 public:
  Rewriter(Recorder& recorder, const Module& module)
      : recorder_(recorder), module_(module), constants_(Dims::filled(module.constants.size(), -1)) {
    copies_.resize(module.functions.size());
    recorder.module.brought.add(module.brought);
  }

  /// Records the instructions of a function into the open one, and gives its result.
  [[gnu::cold]] Id inlined(const Function& function, const Dims& arguments) {
    Dims ids;
    for (const Instruction& instruction : function.instructions) {
      if (!recorder_.ok()) return no_id;
      const bool is_parameter = instruction.opcode == Opcode::parameter;
      ids.push_back(is_parameter ? arguments[instruction.number]
                                 : again(function, instruction, permute(ids, instruction.operands)));
    }
    return ids[function.root];
  }

  /// Adds the parameters of `function` to the open one, with the sizes of `shapes` for their `?`.
  [[gnu::cold]] Dims parameters(const Function& function, Span<const DynShape> shapes) {
    Dims ids;
    for (const Id original : function.parameters) {
      const Instruction& parameter = function.instructions[original];
      Instruction copy = parameter;
      if (ids.size() < shapes.size() && compatible(without_names(parameter.shape), shapes[ids.size()]))
        copy.shape = with_known_sizes(parameter.shape, shapes[ids.size()]);
      ids.push_back(recorder_.add(detail::move(copy)));
    }
    return ids;
  }

  /// A function of the module as one of the recorder's. It is recorded once for each set of shapes.
  [[gnu::noinline]] Closure function(std::int64_t number, const Vector<DynShape>& shapes) {
    for (const Copy& copy : copies_[number])
      if (copy.shapes == shapes) return copy.closure;
    const Function& original = module_.functions[number];
    recorder_.open(original.name, original.instructions.size());
    const Closure closure = recorder_.close(inlined(original, parameters(original, shapes)));
    return copies_[number].push_back({shapes, closure}).closure;
  }

 protected:
  ~Rewriter() = default;

  /// Records what `original`, of function `home`, becomes. `instruction` is its copy, whose operands, functions and
  /// constant are already the recorder's.
  virtual Id rewritten(const Function& home, const Instruction& original, Instruction instruction) = 0;

  Recorder& recorder_;

 private:
  struct Copy {
    Vector<DynShape> shapes{};
    Closure closure{};
  };

  [[gnu::cold]] Id again(const Function& home, const Instruction& original, const Dims& operands) {
    Instruction instruction = original;
    instruction.operands = operands;
    instruction.callees = {};
    for (const std::int64_t callee : original.callees)
      instruction.callees.push_back(function(callee, arguments_of(instruction, instruction.callees.size())).function);
    if (original.opcode == Opcode::constant && original.number >= 0) instruction.number = constant(original.number);
    const bool was_read = original.line != 0;
    const Recorder::At at(recorder_, was_read ? module_.file : original.metadata.source_file,
                          was_read ? original.line : original.metadata.source_line);
    return recorder_.ok() ? rewritten(home, original, detail::move(instruction)) : no_id;
  }

  /// The shapes that an instruction passes to its function `f`; none where they are scalars.
  Vector<DynShape> arguments_of(const Instruction& instruction, std::int64_t f) const {
    switch (instruction.opcode) {
      case Opcode::conditional: return {recorder_.shape(instruction.operands[f + 1])};
      case Opcode::call:
      case Opcode::fusion:
      case Opcode::while_loop: return recorder_.shapes(instruction.operands);
      default: return {};
    }
  }

  std::int64_t constant(std::int64_t number) {
    if (constants_[number] < 0) {
      constants_[number] = recorder_.module.constants.size();
      recorder_.module.constants.push_back(module_.constants[number]);
    }
    return constants_[number];
  }

  const Module& module_;
  Dims constants_;
  Vector<Vector<Copy>> copies_;
};

}  // namespace xshape::detail
