// Derivatives of traced values, and of a whole Computation.
#pragma once

#include "xshape/core/linkage.hpp"
#include "xshape/everyday/derivative.hpp"
#include "xshape/transform/specialize.hpp"

#ifndef XSHAPE_SEPARATE
#include "xshape/derivative/differentiate.hpp"
#endif

namespace xshape::detail {

template <class V>
Id record_derivative(Recorder& recorder, Derivative kind, const Dims& which, const Dims& operands,
                     const Closure& function) {
  Instruction call{Opcode::call, {}, joined(operands, function.captured), {}, {function.function}};
  call.attributes.set(Key::derivative, kind).set(Key::by_arguments, which);
  call.name = name_of(kind);
#ifdef XSHAPE_SEPARATE
  return separate::expand_derivative(recorder, call);
#else
  return derivative::expand<V>(recorder, call);
#endif
}

template <class V>
Result<Computation> derivative_of(const Result<Computation>& computation, Derivative kind, const Dims& which) {
  if (!computation) return computation.error();
  if (computation->empty()) return error("{}: the computation is empty", {name_of(kind)});
  const ProgramShape program = computation->program_shape();
  const Handle<Recorder> recorder(new Recorder(format("{}_{}", name_of(kind), computation->name())));
  recorder->module.file = computation->module().file;
  recorder->module.replica_count = computation->module().replica_count;
  recorder->module.partition_count = computation->module().partition_count;
  Dims operands;
  for (const DynShape& shape : program.parameters)
    operands.push_back(recorder->parameter(operands.size(), shape, program.parameter_names[operands.size()]));
  Closure function = replayed(*recorder, *computation, program.parameters);
  if (kind == Derivative::jvp && recorder->ok()) {  // It takes a tuple of the arguments, and one of the directions.
    Dims directions, members;
    for (const DynShape& shape : program.parameters)
      directions.push_back(recorder->parameter(recorder->parameter_count(), shape));
    operands = {recorder->add(Opcode::tuple, operands), recorder->add(Opcode::tuple, directions)};
    recorder->open("on_members");
    const Id all = recorder->parameter(0, DynShape::tuple(program.parameters));
    recorder->parameter(1, DynShape::tuple(program.parameters));
    while (members.size() < directions.size()) members.push_back(recorder->element(all, members.size()));
    function = recorder->close(recorder->add(Opcode::call, members, {}, {function.function}));
  }
  const Id root = record_derivative<V>(*recorder, kind, which.empty() ? Dims{0} : which, operands, function);
  return computation_of(recorder->module, recorder->function_up_to(recorder->node(root)));
}

namespace qualified {

// Each gives a computation with the same parameters. The numbers may come at run time: grad(computation, {0, 2}).

template <std::int64_t... which, class V = BareValue>
Result<Computation> grad(const Result<Computation>& computation, const Dims& numbers = {which...}) {
  return derivative_of<V>(computation, Derivative::grad, numbers);
}

template <std::int64_t... which, class V = BareValue>
Result<Computation> value_and_grad(const Result<Computation>& computation, const Dims& numbers = {which...}) {
  return derivative_of<V>(computation, Derivative::value_and_grad, numbers);
}

template <std::int64_t... which, class V = BareValue>
Result<Computation> jacobian(const Result<Computation>& computation, const Dims& numbers = {which...}) {
  return derivative_of<V>(computation, Derivative::jacobian, numbers);
}

/// After its own parameters, it takes a direction for each.
template <class V = BareValue>
Result<Computation> jvp(const Result<Computation>& computation) {
  return derivative_of<V>(computation, Derivative::jvp, {});
}

}  // namespace qualified
}  // namespace xshape::detail
