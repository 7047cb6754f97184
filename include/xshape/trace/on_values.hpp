// Ops on traced values: each is recorded, and so is each function that it takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/everyday/derivative.hpp"
#include "xshape/graph/lowering.hpp"
#include "xshape/graph/value.hpp"
#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/outline.hpp"
#include "xshape/tensor/reducer.hpp"
#include "xshape/trace/bring.hpp"

namespace xshape::detail {

/// The recorder of the first operand that has one.
template <class T>
void find_recorder(Handle<Recorder>& found, [[maybe_unused]] const T& value) {
  if constexpr (std::is_base_of_v<DynValue, T>) {
    if (!found) found = value.recorder();
  } else if constexpr (is_standard_tuple<T>) {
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
  } else if constexpr (is_standard_tuple<T>) {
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

// These two are out of line, or each op would compile the making and the ending of an Instruction.

[[gnu::noinline, gnu::cold]] inline Id record_op(Recorder& recorder, Opcode opcode, const DynShape& shape,
                                                 const Dims& operands, const AttributeMap& attributes,
                                                 Span<const Closure> closures) {
  Instruction instruction{opcode, shape, operands, attributes};
#ifdef XSHAPE_SEPARATE
  return separate::record_primitive(recorder, instruction, closures);
#else
  return record_primitive(recorder, instruction, closures);
#endif
}

[[gnu::noinline, gnu::cold]] inline Id record_for_later(Recorder& recorder, const char* name, const DynShape& shape,
                                                        const Dims& operands,
                                                        decltype(Instruction::expansion) expansion) {
  return recorder.add(
      {.opcode = Opcode::call, .shape = shape, .operands = operands, .expansion = expansion, .name = name});
}

/// derivative/on_graphs.hpp defines it. V is BareValue.
template <class V>
Id record_derivative(Recorder& recorder, Derivative kind, const Dims& which, const Dims& operands,
                     const Closure& function);

/// The element types of a call on traced values, as far as the compiler knows them.
template <class C>
struct TypesOf;

template <class Maker, class Applieds, class... Operands>
struct TypesOf<Call<Maker, Applieds, Operands...>> {
  using C = Call<Maker, Applieds, Operands...>;
  using Rule = typename C::Rule;
  using Types = kernels::Types;

  /// What its result is, if that has no static shape.
  using Erased = erased_t<Operands...>;
  static constexpr bool is_step = !std::is_same_v<Erased, DynValue>;

  static constexpr Types operands = [] {
    Types found = (Types{} | ... | (use_of<Operands> == Use::scalar ? Types{} : bringing::types_in<form_t<Operands>>));
    if constexpr (C::has_static_operands && ((use_of<Operands> == Use::scalar) || ...))
      for (const ElementType adopted : operand_types<C>.of) found.add(adopted);
    return found;
  }();
  static constexpr Types results = bringing::types_in<decltype(C::form())>;

  static constexpr Types all = [] {
    if constexpr (is_step) {
      return types_among<Erased>;
    } else if constexpr (primitive<Rule>) {
      return operands | results;
    } else {
      return bringing::types_of_steps(operands, results, Rule::works_in_f64);
    }
  }();
};

/// For a primitive whose functions are `Fs`.
template <class C, class Fs>
void bring_code_of([[maybe_unused]] Module& module) {
  using Rule = typename C::Rule;
  using kernels::OpcodeSet;
  constexpr Opcode opcode = requires { Rule::stands_for_routine; } ? Opcode::custom_call : Rule::opcode;
  constexpr OpcodeSet named = reducer_of<Fs> == Opcode::call ? OpcodeSet::all() : OpcodeSet::of({reducer_of<Fs>});
  if constexpr (!std::is_same_v<typename TypesOf<C>::Erased, BareValue>)
    bringing::bring<opcode, TypesOf<C>::all, kernels::has_reducer(opcode) ? named : OpcodeSet{}>(module);
}

template <>
struct Backend<Use::traced> {
  template <class T>
  static erased_t<T> erase(const T& value) {
    Handle<Recorder> recorder;
    find_recorder(recorder, value);
    if (!recorder) return {};
    return {*recorder, lift(*recorder, value)};
  }

  template <class V>
  static erased_t<V> element(const V& tuple, std::int64_t i) {
    return tuple.element(i);
  }

  static DynValue tuple_of(std::int64_t count, const auto& make) {
    Vector<DynValue> members;
    for (std::int64_t i = 0; i < count; ++i) members.push_back(make(i));
    if (members.empty() || !members[0].recorder()) return {};
    Recorder& recorder = *members[0].recorder();
    Dims ids;
    for (const DynValue& member : members) ids.push_back(member.id_in(recorder));
    return {recorder, recorder.add(Opcode::tuple, ids)};
  }

  template <class Form, class V = DynValue>
  static auto dress(V value) {
    if constexpr (static_shape<Form>) {
      return Value<Form>::unchecked(detail::move(value));
    } else {
      return unshaped_t<V, Form>{detail::move(value)};
    }
  }

  template <class V>
  static V without_derivative(const V& value) {
    Recorder& recorder = *value.recorder();
    const AttributeMap mark = AttributeMap().set(Key::meaning, Meaning::stop_gradient);
    return {recorder, recorder.add({Opcode::copy, rules::shape_now(value), {value.id_in(recorder)}, mark})};
  }

  /// Recording happens once, so it is `cold`: g++ compiles it for size, and sooner. This function is not inlined, or
  /// the same would befall the code of its caller.
  template <class C>
  [[gnu::noinline]] static auto run(Location where, const typename C::Rule& rule, const auto& functions,
                                    const auto&... operands) {
    Handle<Recorder> recorder;
    (find_recorder(recorder, operands), ...);
    using V = typename TypesOf<C>::Erased;
    if (!recorder) return dress<decltype(C::form())>(V());
    return dress<decltype(C::form())>(V(*recorder, record<C>(*recorder, where, rule, functions, operands...)));
  }

 private:
  template <class C>
  [[gnu::cold]] static Id record(Recorder& recorder, Location where, const typename C::Rule& rule,
                                 const auto& functions, const auto&... operands) {
    using Rule = typename C::Rule;
    using Step = ValueAmong<TypesOf<C>::all>;
    const typename C::Inputs inputs(operands...);
    Dims ids;
    {
      const Recorder::At at(recorder, where.file(), where.line());
      if (!inputs.status.ok()) return recorder.fail(inputs.status.error());
      (ids.push_back(lift(recorder, operands, inputs.shapes[ids.size()].element_type())), ...);
    }

    Vector<Closure> closures;
    const Result<DynShape> shape = [&]<std::size_t... f>(std::index_sequence<f...>) -> Result<DynShape> {
      (closures.push_back(record_function<C, f>(recorder, inputs, functions)), ...);
      if (!recorder.ok()) return recorder.status().error();
      if constexpr (C::is_settled()) {
        return DynShape(C::form());
      } else {
        return C::infer(rule, inputs,
                        std::initializer_list<Result<DynShape>>{recorder.signature(closures[f]).result...});
      }
    }(std::make_index_sequence<C::function_count>{});

    const Recorder::At at(recorder, where.file(), where.line());
    if (!shape) return recorder.fail(shape.error());
    if constexpr (!TypesOf<C>::is_step && bringing::may_be_bounded<decltype(C::form())>)
      bringing::bring_walk(recorder.module);
    if constexpr (Rule::needs_sizes && C::Maker::is_fixed && !C::is_settled()) {
      if (has_unbounded_sizes(DynShape::tuple(inputs.shapes)))
        return record_for_later(recorder, Rule::name, *shape, ids, &expand<typename C::Maker, Step, C::Inputs::count>);
    }
    if constexpr (Rule::checks_actual_sizes) {
      constexpr auto guard = [](const DynShape& actual) { return C::Maker::rule().check({&actual, 1}); };
      if (!inputs.shapes[0].is_static())
        ids[0] =
            recorder.add({.opcode = Opcode::copy, .shape = inputs.shapes[0], .operands = {ids[0]}, .guard = guard});
    }
    if constexpr (primitive<Rule>) {
      AttributeMap attributes;
      rule.describe(attributes, inputs.shapes);
      bring_code_of<C, std::remove_cvref_t<decltype(functions)>>(recorder.module);
      return record_op(recorder, Rule::opcode, *shape, ids, attributes, closures);
    } else if constexpr (Rule::function_count != 0) {
      return record_derivative<BareValue>(recorder, Rule::kind, Rule::which(), ids, closures[0]);
    } else {
      return [&]<std::size_t... i>(std::index_sequence<i...>) {
        return lift(recorder, rule.compose(Step(recorder, ids[i])...));
      }(std::make_index_sequence<C::Inputs::count>{});
    }
  }

  template <class C, std::size_t f>
  [[gnu::cold]] static Closure record_function(Recorder& recorder, const typename C::Inputs& inputs,
                                               const auto& functions) {
    using Function = typename C::template Function<f>;
    recorder.open(format("{}_function", C::Rule::name));
    Dims parameters;
    for (int j = 0; j < Function::arity; ++j) parameters.push_back(recorder.parameter(j, inputs.parameter(f, j)));
    const auto argument = [&]<class Form>(Form, int j) {
      return dress<Form>(typename TypesOf<C>::Erased(recorder, parameters[j]));
    };
    return recorder.close(lift(recorder, invoke(Function{}, functions.template get<f>(), argument)));
  }

  /// Applies the op again, once the operands' sizes are known.
  template <class Maker, class V, std::size_t count>
  static Id expand(Recorder& recorder, const Instruction& call) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      using Again = PlainCall<Maker, std::conditional_t<(i < count), V, void>...>;
      return Again::run({}, V(recorder, call.operands[i])...).id_in(recorder);
    }(std::make_index_sequence<count>{});
  }
};

}  // namespace xshape::detail
