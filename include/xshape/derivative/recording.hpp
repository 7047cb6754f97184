// Short ways to record instructions, functions and loops. V is always DynValue: as templates, these and all that uses
// them cost nothing to a file that takes no derivative.
#pragma once

#include <cstdint>

#include "xshape/graph/on_values.hpp"
#include "xshape/infer/lapack_call.hpp"

namespace xshape::detail::derivative {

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

/// A derivative that is known to be zero is a value that does not exist.
template <class V>
bool exists(const V& x) {
  return static_cast<bool>(x.recorder());
}

template <class V>
bool is_same_value(const V& a, const V& b) {
  return a.node().scope == b.node().scope && a.node().id == b.node().id;
}

template <class V>
Dims sizes_of(const V& x) {
  return rules::shape_now(x).sizes();
}

template <class V>
ElementType type_of(const V& x) {
  return rules::shape_now(x).element_type();
}

template <class V>
Vector<DynShape> shapes_of(const Vector<V>& values) {
  Vector<DynShape> shapes;
  for (const V& each : values) shapes.push_back(rules::shape_now(each));
  return shapes;
}

template <class V>
Dims ids_of(Recorder& recorder, const Vector<V>& values) {
  Dims ids;
  for (const V& each : values) ids.push_back(each.id_in(recorder));
  return ids;
}

/// The same op on other operands, of the same shapes.
template <class V>
V again(Recorder& recorder, Instruction instruction, const Vector<V>& operands) {
  instruction.operands = ids_of(recorder, operands);
  return {recorder, recorder.add(detail::move(instruction))};
}

template <class V>
V record(Opcode opcode, const Vector<V>& operands, const AttributeMap& attributes = {}, const Dims& callees = {}) {
  Recorder& recorder = *operands[0].recorder();
  return {recorder, recorder.add(opcode, ids_of(recorder, operands), attributes, callees)};
}

inline AttributeMap along(const Dims& dimensions) { return AttributeMap().set(Key::dimensions, dimensions); }

/// An op whose result has other sizes, which do not follow from its attributes.
template <class V>
V resized(Opcode opcode, const V& x, const Dims& sizes, const AttributeMap& attributes = {}) {
  return again<V>(*x.recorder(), {opcode, DynShape(type_of(x), sizes), {}, attributes}, {x});
}

template <class V>
V reshaped(const V& x, const Dims& sizes) {
  return sizes == sizes_of(x) ? x : resized(Opcode::reshape, x, sizes);
}

/// Dimension i of `x` lies along placement[i].
template <class V>
V spread(const V& x, const Dims& sizes, const Dims& placement = {}) {
  return placement == range(0, sizes.size()) && sizes == sizes_of(x)
             ? x
             : resized(Opcode::broadcast, x, sizes, along(placement));
}

template <class V>
V transposed(const V& x, const Dims& permutation) {
  return permutation == range(0, permutation.size()) ? x : record<V>(Opcode::transpose, {x}, along(permutation));
}

template <class V>
V converted(const V& x, ElementType type) {
  if (type_of(x) == type) return x;
  const V part = is_complex(type_of(x)) && !is_complex(type) ? record<V>(Opcode::real, {x}) : x;
  return again<V>(*x.recorder(), {Opcode::convert, DynShape(type, sizes_of(x))}, {part});
}

template <class V>
V conjugate(const V& x) {
  return is_complex(type_of(x)) ? xshape::complex(xshape::real(x), -xshape::imag(x)) : x;
}

/// An integer type takes the nearest value that it has.
template <class V>
V filled(Recorder& recorder, const DynShape& shape, double value) {
  Literal scalar(DynShape(shape.element_type()));
  store(shape.element_type(), scalar.view().data, Number::of_double(value));
  return spread(V(recorder, recorder.constant(detail::move(scalar))), shape.sizes());
}

template <class V>
V filled_like(const V& model, double value) {
  return filled<V>(*model.recorder(), rules::shape_now(model), value);
}

template <class V>
V scalar_like(const V& model, double value) {
  return filled<V>(*model.recorder(), DynShape(type_of(model)), value);
}

template <class V>
V or_zeros(const V& change, const V& model) {
  return exists(change) ? change : filled_like(model, 0);
}

template <class V>
V plus(const V& a, const V& b) {
  return !exists(a) ? b : !exists(b) ? a : a + b;
}

/// Each element's index along an axis.
template <class V>
V positions(Recorder& recorder, const Dims& sizes, std::int64_t axis, ElementType type = ElementType::s32) {
  return {recorder,
          recorder.add({Opcode::iota, DynShape(type, sizes), {}, AttributeMap().set(Key::iota_dimension, axis)})};
}

template <class V>
V part_along(const V& x, std::int64_t axis, std::int64_t start, std::int64_t limit, std::int64_t stride = 1) {
  const Dims sizes = sizes_of(x);
  Slice part{Dims::filled(sizes.size(), 0), sizes, Dims::filled(sizes.size(), 1)};
  part.starts[axis] = start;
  part.limits[axis] = limit;
  part.strides[axis] = stride;
  return record<V>(Opcode::slice, {x}, AttributeMap().set(part));
}

template <class V>
V padded_along(const V& x, const V& value, std::int64_t axis, std::int64_t low, std::int64_t high,
               std::int64_t interior = 0) {
  const Dims none = Dims::filled(sizes_of(x).size(), 0);
  Padding padding{none, none, none};
  padding.low[axis] = low;
  padding.high[axis] = high;
  padding.interior[axis] = interior;
  return low == 0 && high == 0 && interior == 0 ? x : record<V>(Opcode::pad, {x, value}, AttributeMap().set(padding));
}

/// Adds the arrays of a value to `arrays`, depth first.
template <class V>
void unpack(const V& tree, Vector<V>& arrays) {
  const DynShape shape = rules::shape_now(tree);
  if (!shape.is_tuple()) arrays.push_back(tree);
  for (std::int64_t i = 0; i < shape.elements().size(); ++i) unpack(tree.element(i), arrays);
}

template <class V>
Vector<V> unpacked(const V& tree) {
  Vector<V> arrays;
  unpack(tree, arrays);
  return arrays;
}

template <class V>
V tuple_of(Recorder& recorder, const Vector<V>& members) {
  return {recorder, recorder.add(Opcode::tuple, ids_of(recorder, members))};
}

/// A value whose tuples nest as those of `shape`, of the next arrays.
template <class V>
V packed(Recorder& recorder, const DynShape& shape, const V*& next) {
  if (!shape.is_tuple()) return *next++;
  Vector<V> members;
  for (const DynShape& member : shape.elements()) members.push_back(packed(recorder, member, next));
  return tuple_of(recorder, members);
}

/// In the place of a derivative that cannot be had stands a call to this target, which says why. It is an error only
/// if the result needs it.
inline constexpr std::string_view no_derivative = "xshape.no_derivative";

inline bool is_missing(const Instruction& instruction) {
  return instruction.opcode == Opcode::custom_call &&
         instruction.attributes.get<std::string_view>(Key::custom_call_target) == no_derivative;
}

/// Drops what the result does not need, but for the user's custom calls.
template <class = void>
[[gnu::cold]] void prune(Function& function) {
  auto is_needed = Vector<bool>::filled(function.instructions.size(), false);
  is_needed[function.root] = true;
  for (Id i = function.instructions.size() - 1; i >= 0; --i) {
    const Instruction& instruction = function.instructions[i];
    is_needed[i] = is_needed[i] || instruction.opcode == Opcode::parameter ||
                   (instruction.opcode == Opcode::custom_call && !is_missing(instruction) &&
                    lapack_of(instruction.attributes).routine == Routine::none);
    if (is_needed[i])
      for (const Id operand : instruction.operands) is_needed[operand] = true;
  }
  Vector<Instruction> kept;
  Dims places;
  for (Instruction& instruction : function.instructions) {
    places.push_back(kept.size());
    if (!is_needed[places.size() - 1]) continue;
    instruction.operands = permute(places, instruction.operands);
    kept.push_back(detail::move(instruction));
  }
  function = {function.name, detail::move(kept), permute(places, function.parameters), places[function.root]};
}

/// Records `body(parameters)`, which gives one value.
template <class V>
Closure function_of(Recorder& recorder, const char* name, const Vector<DynShape>& shapes, const auto& body) {
  recorder.open(name);
  Vector<V> parameters;
  for (const DynShape& shape : shapes) parameters.push_back({recorder, recorder.parameter(parameters.size(), shape)});
  const Closure closure = recorder.close(recorder.ok() ? body(parameters).id_in(recorder) : no_id);
  if (recorder.ok()) prune(recorder.module.functions[closure.function]);
  return closure;
}

/// For scalars of the type of `model`.
template <class V>
std::int64_t combiner(Opcode opcode, const V& model) {
  const DynShape scalar(type_of(model));
  return function_of<V>(*model.recorder(), info(opcode).name, {scalar, scalar},
                        [&](const Vector<V>& both) { return record(opcode, both); })
      .function;
}

template <class V>
V summed(const V& x, const Dims& axes) {
  return axes.empty() ? x : record<V>(Opcode::reduce, {x, scalar_like(x, 0)}, along(axes), {combiner(Opcode::add, x)});
}

/// A loop or a conditional, whose functions may use values from outside. Its result is a tuple of arrays.
template <class V>
Vector<V> control(Recorder& recorder, Opcode opcode, const Vector<V>& operands, const Vector<Closure>& functions) {
  if (!recorder.ok()) return {};
  Instruction instruction{opcode, recorder.signature(functions.back()).result, ids_of(recorder, operands)};
  return unpacked(V(recorder, Lowering(recorder).record(detail::move(instruction), functions)));
}

template <class V>
Vector<V> loop(Recorder& recorder, const Vector<V>& initial, const auto& goes_on, const auto& body) {
  const V state = tuple_of(recorder, initial);
  const Vector<DynShape> shape{rules::shape_now(state)};
  const Vector<Closure> functions{
      function_of<V>(recorder, "condition", shape, [&](const Vector<V>& p) { return goes_on(unpacked(p[0])); }),
      function_of<V>(recorder, "body", shape,
                     [&](const Vector<V>& p) { return tuple_of(recorder, body(unpacked(p[0]))); })};
  const Vector<V> last = control<V>(recorder, Opcode::while_loop, {state}, functions);
  return recorder.ok() ? last : initial;
}

/// Sets the state to `body(i, state)` for each i below `count`.
template <class V>
Vector<V> repeated(Recorder& recorder, std::int64_t count, Vector<V> state, const auto& body) {
  if (count == 0) return state;
  state.push_back(filled<V>(recorder, DynShape(ElementType::s32), 0));
  state = loop(
      recorder, state, [&](const Vector<V>& now) { return now.back() < count; },
      [&](Vector<V> now) {
        const V i = now.back();
        now.pop_back();
        now = body(i, now);
        now.push_back(i + 1);
        return now;
      });
  state.pop_back();
  return state;
}

/// Room for `count` arrays, as rows.
template <class V>
V rows_for(Recorder& recorder, std::int64_t count, const DynShape& row) {
  return filled<V>(recorder, DynShape(row.element_type(), joined(Dims{count}, row.sizes())), 0);
}

template <class V>
Vector<V> with_start(Vector<V> operands, const V& i) {
  operands.push_back(i);
  for (std::int64_t rest = sizes_of(operands[0]).size() - 1; rest > 0; --rest) operands.push_back(scalar_like(i, 0));
  return operands;
}

template <class V>
V with_row(const V& rows, const V& i, const V& row) {
  return record(Opcode::dynamic_update_slice, with_start<V>({rows, reshaped(row, joined(Dims{1}, sizes_of(row)))}, i));
}

template <class V>
V row_of(const V& rows, const V& i, const Dims& sizes) {
  const AttributeMap one_row = AttributeMap().set(Key::dynamic_slice_sizes, joined(Dims{1}, sizes));
  return reshaped(record(Opcode::dynamic_slice, with_start<V>({rows}, i), one_row), sizes);
}

}  // namespace xshape::detail::derivative
