// Short ways to record instructions, functions and loops of static sizes, for the library's own transformations.
#pragma once

#include <cstdint>

#include "xshape/graph/lowering.hpp"
#include "xshape/graph/value.hpp"

namespace xshape::detail::recording {

using Values = Vector<BareValue>;

using detail::joined, detail::permute;

template <class T>
Vector<T> permute(const Vector<T>& all, const Dims& places) {
  Vector<T> some;
  for (const std::int64_t i : places) some.push_back(all[i]);
  return some;
}

template <class T>
Vector<T> joined(Vector<T> first, const Vector<T>& second) {
  for (const T& each : second) first.push_back(each);
  return first;
}

/// After an error it is a scalar, and the next op passes the error on.
[[gnu::noinline]] inline DynShape shape_in(const BareValue& x) {
  Result<DynShape> shape = x.shape();
  return shape ? detail::move(*shape) : DynShape(ElementType::f32);
}

inline Dims sizes_of(const BareValue& x) { return shape_in(x).sizes(); }
inline ElementType type_of(const BareValue& x) { return shape_in(x).element_type(); }

inline Vector<DynShape> shapes_of(const Values& values) {
  Vector<DynShape> shapes;
  for (const BareValue& each : values) shapes.push_back(shape_in(each));
  return shapes;
}

inline Dims ids_of(Recorder& recorder, const Values& values) {
  Dims ids;
  for (const BareValue& each : values) ids.push_back(each.id_in(recorder));
  return ids;
}

/// What is recorded here may be any basic op.
inline Recorder& with_basics(Recorder& recorder) {
  recorder.module.brought.add(kernels::supply_of_definitions<kernels::basic_ops>);
  return recorder;
}

/// The same op on other operands, of the same shapes.
[[gnu::cold]] inline BareValue again(Recorder& recorder, Instruction instruction, const Values& operands) {
  instruction.operands = ids_of(recorder, operands);
  return {recorder, with_basics(recorder).add(detail::move(instruction))};
}

[[gnu::cold]] inline BareValue record(Opcode opcode, const Values& operands, const AttributeMap& attributes = {},
                                      const Dims& callees = {}) {
  Recorder& recorder = *operands[0].recorder();
  return {recorder, with_basics(recorder).add(opcode, ids_of(recorder, operands), attributes, callees)};
}

inline AttributeMap along(const Dims& dimensions) { return AttributeMap().set(Key::dimensions, dimensions); }

inline BareValue compared(const BareValue& a, Direction direction, const BareValue& b) {
  return record(Opcode::compare, {a, b}, AttributeMap().set(Key::direction, direction));
}

inline BareValue reshaped(const BareValue& x, const Dims& sizes) {
  return sizes == sizes_of(x) ? x : again(*x.recorder(), {Opcode::reshape, DynShape(type_of(x), sizes)}, {x});
}

/// Dimension i of `x` lies along placement[i].
inline BareValue spread(const BareValue& x, const Dims& sizes, const Dims& placement = {}) {
  if (placement == range(0, sizes.size()) && sizes == sizes_of(x)) return x;
  return again(*x.recorder(), {Opcode::broadcast, DynShape(type_of(x), sizes), {}, along(placement)}, {x});
}

inline BareValue transposed(const BareValue& x, const Dims& permutation) {
  return permutation == range(0, permutation.size()) ? x : record(Opcode::transpose, {x}, along(permutation));
}

/// The elements as they lie in one layout, read in another with these sizes. Each is given from its minor dimension.
[[gnu::cold]] inline BareValue with_memory_order(const BareValue& x, const Dims& from, const Dims& sizes,
                                                 const Dims& to) {
  const auto major_first = [](const Dims& minor_first) {
    Dims order;
    for (const std::int64_t dimension : minor_first) order.insert(0, dimension);
    return order;
  };
  const Dims order = major_first(to);
  return transposed(reshaped(transposed(x, major_first(from)), permute(sizes, order)), inverse_permutation(order));
}

inline BareValue converted(const BareValue& x, ElementType type) {
  if (type_of(x) == type) return x;
  const BareValue part = is_complex(type_of(x)) && !is_complex(type) ? record(Opcode::real, {x}) : x;
  return again(*x.recorder(), {Opcode::convert, shape_in(x).with_element_type(type)}, {part});
}

inline BareValue conjugate(const BareValue& x) {
  if (!is_complex(type_of(x))) return x;
  return record(Opcode::complex, {record(Opcode::real, {x}), record(Opcode::negate, {record(Opcode::imag, {x})})});
}

[[gnu::cold]] inline BareValue filled(Recorder& recorder, const DynShape& shape, const Number& value) {
  Literal scalar(DynShape(shape.element_type()));
  store(shape.element_type(), scalar.view().data, value);
  return spread(BareValue(recorder, recorder.constant(detail::move(scalar))), shape.sizes());
}

/// An integer type takes the nearest value that it has.
inline BareValue filled(Recorder& recorder, const DynShape& shape, double value) {
  return filled(recorder, shape, Number::of_double(value));
}

/// With the model's bounded sizes too.
inline BareValue filled_like(const BareValue& model, const Number& value) {
  Recorder& recorder = *model.recorder();
  const DynShape shape = shape_in(model);
  if (shape.is_static()) return filled(recorder, shape, value);
  const Dims all = range(0, shape.rank());
  const Id scalar = filled(recorder, DynShape(shape.element_type()), value).id_in(recorder);
  return {recorder, Lowering(recorder).stretch(scalar, {}, shape.dims(), {model.id_in(recorder)}, {&all, 1})};
}
inline BareValue filled_like(const BareValue& model, double value) {
  return filled_like(model, Number::of_double(value));
}

inline BareValue scalar_like(const BareValue& model, double value) {
  return filled(*model.recorder(), DynShape(type_of(model)), value);
}

/// Each element's index along an axis.
inline BareValue positions(Recorder& recorder, const Dims& sizes, std::int64_t axis,
                           ElementType type = ElementType::s32) {
  return again(recorder, {Opcode::iota, DynShape(type, sizes), {}, AttributeMap().set(Key::iota_dimension, axis)}, {});
}

inline BareValue part_along(const BareValue& x, std::int64_t axis, std::int64_t start, std::int64_t limit,
                            std::int64_t stride = 1) {
  const Dims sizes = sizes_of(x);
  Slice part{Dims::filled(sizes.size(), 0), sizes, Dims::filled(sizes.size(), 1)};
  part.starts[axis] = start;
  part.limits[axis] = limit;
  part.strides[axis] = stride;
  return record(Opcode::slice, {x}, AttributeMap().set(part));
}

inline BareValue padded_along(const BareValue& x, const BareValue& value, std::int64_t axis, std::int64_t low,
                              std::int64_t high, std::int64_t interior = 0) {
  const Dims none = Dims::filled(sizes_of(x).size(), 0);
  Padding padding{none, none, none};
  padding.low[axis] = low;
  padding.high[axis] = high;
  padding.interior[axis] = interior;
  return low == 0 && high == 0 && interior == 0 ? x : record(Opcode::pad, {x, value}, AttributeMap().set(padding));
}

// Tuples.

/// Adds the arrays of a value to `arrays`, depth first.
inline void unpack(const BareValue& tree, Values& arrays) {
  const DynShape shape = shape_in(tree);
  if (!shape.is_tuple()) arrays.push_back(tree);
  for (std::int64_t i = 0; i < shape.elements().size(); ++i) unpack(tree.element(i), arrays);
}

inline Values unpacked(const BareValue& tree) {
  Values arrays;
  unpack(tree, arrays);
  return arrays;
}

inline BareValue tuple_of(Recorder& recorder, const Values& members) {
  return {recorder, recorder.add(Opcode::tuple, ids_of(recorder, members))};
}

/// A value whose tuples nest as those of `shape`, of the next arrays.
inline BareValue packed(Recorder& recorder, const DynShape& shape, const BareValue*& next) {
  if (!shape.is_tuple()) return *next++;
  Values members;
  for (const DynShape& member : shape.elements()) members.push_back(packed(recorder, member, next));
  return tuple_of(recorder, members);
}

// Functions and control flow.

/// Records `body(parameters)`, which gives one value, without what that does not need.
Closure function_of(Recorder& recorder, const char* name, const Vector<DynShape>& shapes, const auto& body) {
  recorder.open(name);
  Values parameters;
  for (const DynShape& shape : shapes) parameters.push_back({recorder, recorder.parameter(parameters.size(), shape)});
  const Closure closure = recorder.close(recorder.ok() ? body(parameters).id_in(recorder) : no_id);
  if (recorder.ok()) prune(recorder.module.functions[closure.function], recorder.effects());
  return closure;
}

/// For scalars of the type of `model`.
inline std::int64_t combiner(Opcode opcode, const BareValue& model) {
  const DynShape scalar(type_of(model));
  const auto body = [&](const Values& both) { return record(opcode, both); };
  return function_of(*model.recorder(), info(opcode).name, {scalar, scalar}, body).function;
}

inline BareValue summed(const BareValue& x, const Dims& axes) {
  return axes.empty() ? x : record(Opcode::reduce, {x, scalar_like(x, 0)}, along(axes), {combiner(Opcode::add, x)});
}

/// A loop or a conditional, whose functions may use values from outside, and give a tuple of `count` arrays.
[[gnu::cold]] inline Values control(Opcode opcode, const Values& operands, const Vector<Closure>& functions,
                                    std::int64_t count) {
  Recorder& recorder = *operands[0].recorder();
  Values results;
  if (recorder.ok()) {
    Instruction instruction{opcode, recorder.signature(functions.back()).result, ids_of(recorder, operands)};
    results =
        unpacked(BareValue(recorder, Lowering(with_basics(recorder)).record(detail::move(instruction), functions)));
  }
  return recorder.ok() ? results : Values::filled(count, BareValue(recorder, no_id));
}

/// The `count` arrays that `branch(b)` gives, for the one of so many `branches` that `selector` chooses.
Values branched(const BareValue& selector, std::int64_t branches, std::int64_t count, const auto& branch) {
  Recorder& recorder = *selector.recorder();
  Vector<Closure> functions;
  for (std::int64_t b = 0; b < branches; ++b)
    functions.push_back(function_of(recorder, "branch", {shape_in(selector)},
                                    [&](const Values&) { return tuple_of(recorder, branch(b)); }));
  return control(Opcode::conditional, Values::filled(branches + 1, selector), functions, count);
}

Values loop(Recorder& recorder, const Values& initial, const auto& goes_on, const auto& body) {
  const BareValue state = tuple_of(recorder, initial);
  const Vector<DynShape> shape{shape_in(state)};
  const Vector<Closure> functions{
      function_of(recorder, "condition", shape, [&](const Values& p) { return goes_on(unpacked(p[0])); }),
      function_of(recorder, "body", shape, [&](const Values& p) { return tuple_of(recorder, body(unpacked(p[0]))); })};
  return control(Opcode::while_loop, {state}, functions, initial.size());
}

/// Sets the state to `body(i, state)` for each s32 i below `count`.
Values repeated(Recorder& recorder, std::int64_t count, Values state, const auto& body) {
  if (count == 0) return state;
  state.push_back(filled(recorder, DynShape(ElementType::s32), 0));
  const auto goes_on = [&](const Values& now) {
    return compared(now.back(), Direction::lt, scalar_like(now.back(), static_cast<double>(count)));
  };
  state = loop(recorder, state, goes_on, [&](Values now) {
    const BareValue i = now.back();
    now.pop_back();
    now = body(i, now);
    now.push_back(record(Opcode::add, {i, scalar_like(i, 1)}));
    return now;
  });
  state.pop_back();
  return state;
}

// The rows of a buffer. A position outside it stands for the nearest.

/// Zeros for `count` arrays, as rows.
inline BareValue rows_for(Recorder& recorder, std::int64_t count, const DynShape& row) {
  return filled(recorder, DynShape(row.element_type(), joined(Dims{count}, row.sizes())), 0);
}

/// `operands`, and then the starts of row i of the first.
inline Values with_start(Values operands, const BareValue& i) {
  operands.push_back(i);
  for (std::int64_t rest = sizes_of(operands[0]).size() - 1; rest > 0; --rest) operands.push_back(scalar_like(i, 0));
  return operands;
}

inline BareValue with_row(const BareValue& rows, const BareValue& i, const BareValue& row) {
  return record(Opcode::dynamic_update_slice, with_start({rows, reshaped(row, joined(Dims{1}, sizes_of(row)))}, i));
}

inline BareValue row_of(const BareValue& rows, const BareValue& i) {
  const Dims all = sizes_of(rows), sizes = permute(all, range(1, all.size()));
  const AttributeMap one_row = AttributeMap().set(Key::dynamic_slice_sizes, joined(Dims{1}, sizes));
  return reshaped(record(Opcode::dynamic_slice, with_start({rows}, i), one_row), sizes);
}

}  // namespace xshape::detail::recording
