// Records a finished computation again, on other operands: to give its `?` sizes, or to make it part of another.
#pragma once

#include <cstdint>

#include "xshape/graph/lowering.hpp"
#include "xshape/graph/value.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape {
namespace detail {

inline bool has_unbounded_sizes(const Module& module) {
  for (const Function& function : module.functions)
    for (const Instruction& instruction : function.instructions)
      if (has_unbounded_sizes(instruction.shape) || awaits_sizes(instruction)) return true;
  return false;
}

/// `declared`, with the size that `given` has in place of each `?`. For shapes of one structure.
inline DynShape with_known_sizes(const DynShape& declared, const DynShape& given) {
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

class Replay {
 public:
  Replay(Recorder& recorder, const Module& module)
      : recorder_(recorder), module_(module), constants_(Dims::filled(module.constants.size(), -1)) {
    copies_.resize(module.functions.size());
  }

  /// Records the instructions of a function into the open one, and gives its result.
  Id inlined(const Function& function, const Dims& arguments) {
    Dims ids;
    for (const Instruction& instruction : function.instructions) {
      if (!recorder_.ok()) return no_id;
      const bool is_parameter = instruction.opcode == Opcode::parameter;
      ids.push_back(is_parameter ? arguments[instruction.number]
                                 : again(instruction, permute(ids, instruction.operands)));
    }
    return ids[function.root];
  }

  /// Adds the parameters of `function` to the open one, with the sizes of `shapes` for their `?`.
  Dims parameters(const Function& function, Span<const DynShape> shapes) {
    Dims ids;
    for (const Id original : function.parameters) {
      const Instruction& parameter = function.instructions[original];
      Instruction copy = parameter;
      if (ids.size() < shapes.size() && compatible(parameter.shape, shapes[ids.size()]))
        copy.shape = with_known_sizes(parameter.shape, shapes[ids.size()]);
      ids.push_back(recorder_.add(detail::move(copy)));
    }
    return ids;
  }

  /// A function of the module as one of the recorder's. It is recorded once for each set of shapes.
  Closure function(std::int64_t number, const Vector<DynShape>& shapes) {
    for (const Copy& copy : copies_[number])
      if (copy.shapes == shapes) return copy.closure;
    const Function& original = module_.functions[number];
    recorder_.open(original.name);
    const Closure closure = recorder_.close(inlined(original, parameters(original, shapes)));
    return copies_[number].push_back({shapes, closure}).closure;
  }

 private:
  struct Copy {
    Vector<DynShape> shapes{};
    Closure closure{};
  };

  Id again(const Instruction& original, const Dims& operands) {
    Instruction instruction = original;
    instruction.operands = operands;
    instruction.callees = {};
    for (const std::int64_t callee : original.callees)
      instruction.callees.push_back(function(callee, arguments_of(instruction, instruction.callees.size())).function);

    const bool was_read = original.line != 0;
    const Recorder::At at(recorder_, was_read ? module_.file : original.metadata.source_file,
                          was_read ? original.line : original.metadata.source_line);
    if (!recorder_.ok()) return no_id;
    if (original.expansion != nullptr) {
      Vector<DynValue> values;
      for (const Id operand : operands) values.push_back({recorder_, operand});
      return original.expansion(values).id_in(recorder_);
    }
    if (original.opcode == Opcode::constant && original.number >= 0) instruction.number = constant(original.number);
    // HLO text has no implicit broadcast; a builder's op has, should a `?` turn out to be 1.
    if (!was_read && broadcasts(original.opcode)) return Lowering(recorder_).record(detail::move(instruction));
    if (has_unbounded_sizes(original.shape)) {
      const Result<DynShape> shape = resized(instruction);
      if (!shape) return recorder_.fail(shape.error());
      if (compatible(original.shape, *shape)) instruction.shape = with_known_sizes(original.shape, *shape);
    }
    return recorder_.add(detail::move(instruction));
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

  /// The shape of an instruction that declares a `?`, for the operands that it has now.
  Result<DynShape> resized(const Instruction& instruction) {
    const DynShape& declared = instruction.shape;
    DynShape first = recorder_.shape(instruction.operands.empty() ? no_id : instruction.operands[0]);
    switch (instruction.opcode) {
      case Opcode::convert: return infer::convert(first, declared.element_type());
      case Opcode::bitcast_convert: return infer::bitcast_convert(first, declared.element_type());
      case Opcode::reshape: return infer::reshape(first, declared.dims());
      case Opcode::broadcast: {
        Sizes dims = declared.dims();
        const Dims placement = instruction.attributes.list(Key::dimensions);
        for (std::int64_t i = 0; i < placement.size(); ++i) dims[placement[i]] = first.dims()[i];
        return declared.with_dims(dims);
      }
      case Opcode::constant:
        return instruction.number < 0 ? declared : recorder_.module.constants[instruction.number].shape();
      case Opcode::custom_call: return first;  // a result with a `?` is as large as the first operand
      case Opcode::bitcast:
      case Opcode::infeed:
      case Opcode::iota:
      case Opcode::rng_bit_generator: return declared;
      default: {
        Result<DynShape> inferred = recorder_.infer(instruction, false);
        if (!inferred || !inferred->is_array()) return inferred;
        return inferred->with_element_type(declared.element_type());
      }
    }
  }

  std::int64_t constant(std::int64_t number) {
    if (constants_[number] < 0) {
      constants_[number] = recorder_.module.constants.size();
      recorder_.module.constants.push_back(module_.constants[number]);
    }
    return constants_[number];
  }

  Recorder& recorder_;
  const Module& module_;
  Dims constants_;
  Vector<Vector<Copy>> copies_;
};

/// The recorder's module, with `entry` as its entry computation.
inline Result<Computation> computation_of(Module module, Result<Function> entry) {
  if (!entry) return entry.error();
  module.entry = module.functions.size();
  module.functions.push_back(detail::move(*entry));
  return Computation(detail::move(module));
}

}  // namespace detail

/// The same computation for parameters of these shapes. Each op is checked again, and no `?` is left.
inline Result<Computation> specialize(const Computation& computation, Span<const DynShape> parameter_shapes) {
  using namespace detail;
  if (auto suited = check_arguments("specialize", computation, parameter_shapes); !suited) return suited.error();
  const Module& module = computation.module();
  const Function& entry = module.functions[module.entry];
  Vector<DynShape> shapes;
  for (const DynShape& declared : entry.program_shape().parameters) {
    const DynShape& given = parameter_shapes[shapes.size()];
    if (has_unbounded_sizes(given))
      return error("specialize: argument {} is {}, which still has a ?", shapes.size(), given);
    shapes.push_back(with_known_sizes(declared, given));
  }

  const Handle<Recorder> recorder(new Recorder(entry.name));
  Replay replay(*recorder, module);
  const Id root = replay.inlined(entry, replay.parameters(entry, shapes));
  Result<Function> function = recorder->function_up_to(recorder->node(root));
  Module sized = module;
  sized.functions = detail::move(recorder->module.functions);
  sized.constants = detail::move(recorder->module.constants);
  Result<Computation> result = computation_of(detail::move(sized), detail::move(function));
  if (!result) return result;
  for (const Function& each : result->module().functions)
    for (const Instruction& instruction : each.instructions)
      if (has_unbounded_sizes(instruction.shape))
        return error("{}: the ? sizes of {} do not follow from the parameters", instruction.opcode, instruction.shape);
  return result;
}

}  // namespace xshape
