// A computation on operands of other sizes: to give its `?` sizes, or to make it part of another.
#pragma once

#include <cstdint>

#include "xshape/graph/lowering.hpp"
#include "xshape/graph/value.hpp"
#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/transform/rewriter.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape {
namespace detail {

inline bool has_unbounded_sizes(const Module& module) {
  for (const Function& function : module.functions)
    for (const Instruction& instruction : function.instructions)
      if (has_unbounded_sizes(instruction.shape) || awaits_sizes(instruction)) return true;
  return false;
}

/// Works out each `?` and each name anew, and expands the composites that waited for them.
class Replay final : public Rewriter {
 public:
  using Rewriter::Rewriter;

  /// For an entry with parameters of these shapes, which have been checked; with none, for its own.
  Replay(Recorder& recorder, const Module& module, Span<const DynShape> shapes) : Rewriter(recorder, module) {
    const Vector<DynShape> declared = module.functions[module.entry].program_shape().parameters;
    static_cast<void>(learn_arguments(names_, declared, shapes.empty() ? declared : shapes));
  }

 private:
  [[gnu::cold]] Id rewritten(const Function& home, const Instruction& original, Instruction instruction) override {
    const Id id = recorded(home, original, detail::move(instruction));
    if (const auto agrees = names_.learn(original.shape, recorder_.shape(id), Bindings::in_result); !agrees) {
      const char* op = original.expansion != nullptr ? original.name.c_str() : info(original.opcode).name;
      return recorder_.fail(rules::prefixed(op, agrees.error()));
    }
    return id;
  }

  [[gnu::cold]] Id recorded(const Function& home, const Instruction& original, Instruction instruction) {
    if (original.expansion != nullptr) return original.expansion(recorder_, instruction);
    if (original.user_op) {
      const Result<DynShape> shape = original.user_op->infer(recorder_.shapes(instruction.operands));
      if (!shape) return recorder_.fail(shape.error());
      instruction.shape = *shape;
      return recorder_.add(detail::move(instruction));
    }
    // HLO text has no implicit broadcast; a builder's op has, should a `?` turn out to be 1.
    if (original.line == 0 && broadcasts(original.opcode)) return Lowering(recorder_).record(detail::move(instruction));
    if (has_unbounded_sizes(original.shape)) {
      const Result<DynShape> shape = resized(
          instruction, original.operands.empty() ? original.shape : home.instructions[original.operands[0]].shape);
      if (!shape) return recorder_.fail(shape.error());
      if (compatible(without_names(original.shape), *shape))
        instruction.shape = with_known_sizes(original.shape, *shape);
    }
    if (original.opcode == Opcode::custom_call && lapack_of(original.attributes).routine != Routine::none)
      if (const auto fits =
              rules::check_lapack(original.attributes, recorder_.shapes(instruction.operands), instruction.shape);
          !fits)
        return recorder_.fail(fits.error());
    return recorder_.add(detail::move(instruction));
  }

  /// The shape of an instruction that declares an open size, for the operands that it has now. The first had the shape
  /// `before`.
  [[gnu::cold]] Result<DynShape> resized(const Instruction& instruction, const DynShape& before) {
    const DynShape& declared = instruction.shape;
    if (instruction.opcode == Opcode::get_tuple_element)
      return recorder_.infer(instruction, false);  // with no copy of all
    DynShape first = recorder_.shape(instruction.operands.empty() ? no_id : instruction.operands[0]);
    switch (instruction.opcode) {
      case Opcode::convert: return infer::convert(first, declared.element_type());
      case Opcode::bitcast_convert: return infer::bitcast_convert(first, declared.element_type());
      case Opcode::reshape:
        return infer::reshape(first, rules::reshaped_sizes(before, first.dims(), declared.dims(), names_));
      case Opcode::broadcast: {
        Sizes dims = names_.value_of(declared.dims());
        const Dims placement = instruction.attributes.list(Key::dimensions);
        for (std::int64_t i = 0; i < placement.size(); ++i) dims[placement[i]] = first.dims()[i];
        return declared.with_dims(dims);
      }
      case Opcode::constant:
        return instruction.number < 0 ? declared : recorder_.module.constants[instruction.number].shape();
      case Opcode::custom_call:  // a result with a `?` is as large as the first operand
        if (has_names(declared)) return names_.value_of(declared);
        return first;
      case Opcode::bitcast:
      case Opcode::infeed:
      case Opcode::iota: return names_.value_of(declared);
      case Opcode::rng_bit_generator: return DynShape::tuple({first, names_.value_of(declared.elements()[1])});
      default: {
        Result<DynShape> inferred = recorder_.infer(instruction, false);
        if (!inferred || !inferred->is_array()) return inferred;
        return inferred->with_element_type(declared.element_type());
      }
    }
  }

  Bindings names_{"argument"};
};

/// The entry of a computation as a function of the recorder, for operands of these shapes.
inline Closure replayed(Recorder& recorder, const Computation& computation, const Vector<DynShape>& shapes) {
  return Replay(recorder, computation.module(), shapes).function(computation.module().entry, shapes);
}

}  // namespace detail

/// The same computation for parameters of these shapes. Each op is checked again, and no `?` is left.
[[gnu::noinline]] inline Result<Computation> specialize(const Computation& computation,
                                                        Span<const DynShape> parameter_shapes) {
  using namespace detail;
  XSHAPE_RETURN_IF_ERROR(check_arguments("specialize", computation, parameter_shapes));
  const Module& module = computation.module();
  const Function& entry = module.functions[module.entry];
  Vector<DynShape> shapes;
  for (const DynShape& declared : entry.program_shape().parameters) {
    const DynShape& given = parameter_shapes[shapes.size()];
    if (has_unbounded_sizes(given))
      return error("specialize: argument {} is {}, which still has a ?", {shapes.size(), given});
    shapes.push_back(with_known_sizes(declared, given));
  }

  const Handle<Recorder> recorder(new Recorder(entry.name));
  Replay replay(*recorder, module, shapes);
  const Id root = replay.inlined(entry, replay.parameters(entry, shapes));
  Result<Function> function = recorder->function_up_to(recorder->node(root));
  Module sized = module;
  sized.functions = detail::move(recorder->module.functions);
  sized.constants = detail::move(recorder->module.constants);
  sized.brought = detail::move(recorder->module.brought);
  Result<Computation> result = computation_of(detail::move(sized), detail::move(function));
  if (!result) return result;
  for (const Function& each : result->module().functions)
    for (const Instruction& instruction : each.instructions)
      if (has_unbounded_sizes(instruction.shape))
        return error("{}: the ? sizes of {} do not follow from the parameters",
                     {instruction.opcode, instruction.shape});
  return result;
}

/// The same with a size for each name: specialize(computation, {{"batch", 2}, {"past", 5}}). It is a template so that
/// empty braces mean the other.
template <class = void>
Result<Computation> specialize(const Computation& computation, Span<const Axis> sizes) {
  const auto shapes = detail::with_named_sizes(computation.program_shape().parameters, sizes);
  if (!shapes) return shapes.error();
  return specialize(computation, *shapes);
}

}  // namespace xshape
