// An op on its way into a module. All that does not depend on the op's rule is here, so that it is compiled once.
#pragma once

#include <type_traits>

#include "xshape/graph/lowering.hpp"
#include "xshape/graph/value.hpp"
#include "xshape/tensor/cast.hpp"

namespace xshape::detail {

/// The recorder of the first operand that has one.
template <class T>
void find_recorder(Recorder*& found, [[maybe_unused]] const T& value) {
  if constexpr (std::is_base_of_v<DynValue, T>) {
    if (found == nullptr && value.recorder()) found = &*value.recorder();
  } else if constexpr (has_members<T>) {
    with_members(value, [&](const auto&... members) { (find_recorder(found, members), ...); });
  }
}

[[gnu::noinline, gnu::cold]] inline Id record_constant(Recorder& recorder, Result<Literal> value) {
  return value ? recorder.constant(detail::move(*value)) : recorder.fail(value.error());
}

/// Any operand but a shape, as an instruction of the open function. A C++ scalar takes the element type `type`.
template <class T>
Id lift(Recorder& recorder, const T& value, [[maybe_unused]] ElementType type = element_type_of<T>) {
  if constexpr (std::is_base_of_v<DynValue, T>) {
    return value.id_in(recorder);
  } else if constexpr (has_members<T>) {
    return with_members(
        value, [&](const auto&... members) { return recorder.add(Opcode::tuple, Dims{lift(recorder, members)...}); });
  } else if constexpr (use_of<T> == Use::shape) {
    return recorder.fail(error("a traced function gave a shape where it needs a value; use a tensor or a scalar"));
  } else if constexpr (use_of<T> == Use::scalar) {
    return record_constant(recorder, scalar_literal(value, type));
  } else {
    return record_constant(recorder, cast<Unknown>(value));
  }
}

/// Its operands are recorded first, then its functions, and once it has a shape, the op itself.
class PendingOp {
 public:
  template <class... Operands>
  [[gnu::noinline, gnu::cold]] PendingOp(Recorder& recorder, Location where, const char* name, TypeGroup group,
                                         const Operands&... values)
      : shapes(Vector<DynShape>::filled(sizeof...(Operands), {})), recorder_(recorder), where_(where), at_(recorder) {
    const Recorder::At at(recorder, where.file(), where.line());
    Result<void> status = read_shapes(shapes.data(), values...);
    if (status) status = adopt_scalar_types(name, group, shapes, {use_of<Operands>...});
    if (!status) recorder.fail(status.error());
    if (status) (operands.push_back(lift(recorder, values, shapes[operands.size()].element_type())), ...);
  }
  PendingOp(const PendingOp&) = delete;
  PendingOp& operator=(const PendingOp&) = delete;
  [[gnu::noinline, gnu::cold]] ~PendingOp() = default;

  /// False if there is none. From here on, errors name the op's line.
  [[gnu::noinline, gnu::cold]] bool take_shape(Result<DynShape>&& inferred) {
    at_.name(where_.file(), where_.line());
    if (inferred) shape_ = detail::move(*inferred);
    if (!inferred) recorder_.fail(inferred.error());
    return inferred.ok();
  }

  [[gnu::noinline, gnu::cold]] bool lacks_sizes() const {
    for (const DynShape& each : shapes)
      if (has_unbounded_sizes(each)) return true;
    return false;
  }

  /// Has a run check the actual sizes of the first operand.
  [[gnu::noinline, gnu::cold]] void guard(decltype(Instruction::guard) check) {
    if (shapes[0].is_static()) return;
    operands[0] =
        recorder_.add({.opcode = Opcode::copy, .shape = shapes[0], .operands = {operands[0]}, .guard = check});
  }

  [[gnu::noinline, gnu::cold]] Id record(Opcode opcode) {
    Instruction instruction{opcode, shape_, operands, attributes};
#ifdef XSHAPE_SEPARATE
    return separate::record_primitive(recorder_, instruction, functions);
#else
    return record_primitive(recorder_, instruction, functions);
#endif
  }

  [[gnu::noinline, gnu::cold]] Id record(const char* name, Shared<UserOp> op) {
    for (const DynShape& each : shapes)
      for (const Dim& size : each.dims())
        if (size.is_bounded()) return recorder_.fail(error("{}: operand {} cannot have a bounded size", {name, each}));
    Instruction instruction{Opcode::custom_call, shape_, operands, attributes};
    instruction.user_op = detail::move(op);
    return recorder_.add(detail::move(instruction));
  }

  /// As a call that `specialize` expands.
  [[gnu::noinline, gnu::cold]] Id record_for_later(const char* name, decltype(Instruction::expansion) expansion) {
    return recorder_.add(
        {.opcode = Opcode::call, .shape = shape_, .operands = operands, .expansion = expansion, .name = name});
  }

  Vector<DynShape> shapes;  // of the operands
  Dims operands;
  Vector<Closure> functions;
  AttributeMap attributes;

 private:
  Recorder& recorder_;
  Location where_;
  Recorder::At at_;
  DynShape shape_;
};

}  // namespace xshape::detail
