// Ops on traced values: each is recorded, and so is each function that it takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/everyday/derivative.hpp"
#include "xshape/tensor/outline.hpp"
#include "xshape/tensor/reducer.hpp"
#include "xshape/trace/bring.hpp"
#include "xshape/trace/kept_op.hpp"
#include "xshape/trace/pending_op.hpp"

namespace xshape::detail {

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
void bring_code_of(Module& module) {
  using Rule = typename C::Rule;
  using kernels::OpcodeSet;
  constexpr Opcode opcode = requires { Rule::stands_for_routine; } ? Opcode::custom_call : Rule::opcode;
  constexpr OpcodeSet named = reducer_of<Fs> == Opcode::call ? OpcodeSet::all() : OpcodeSet::of({reducer_of<Fs>});
  if constexpr (std::is_same_v<typename TypesOf<C>::Erased, BareValue>) {
    module.brought.add(kernels::supply_of_definitions<kernels::basic_ops>);
  } else {
    bringing::bring<opcode, TypesOf<C>::all, kernels::has_reducer(opcode) ? named : OpcodeSet{}>(module);
  }
}

template <>
struct Backend<Use::traced> {
  template <class T>
  static erased_t<T> erase(const T& value) {
    Recorder* recorder = nullptr;
    find_recorder(recorder, value);
    if (recorder == nullptr) return {};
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

  /// A value with a size of 0, and then these.
  template <class V>
  [[gnu::cold]] static V empty_beside(const V& peer, const Sizes& sizes) {
    Recorder& recorder = *peer.recorder();
    const DynShape shape(ElementType::pred, joined({0}, sizes));
    const AttributeMap nowhere = AttributeMap().set(Key::dimensions, Dims{});
    return {recorder, recorder.add({Opcode::broadcast, shape, {lift(recorder, false)}, nowhere})};
  }

  /// Refuses a value that is not as expected: now, or once its sizes are known.
  [[gnu::cold]] static void expect(const DynValue& value, const DynShape& wanted, const Result<void>& so_far) {
    if (!value.ok()) return;
    Recorder& recorder = *value.recorder();
    if (!so_far) recorder.fail(so_far.error());
    const Id id = value.id_in(recorder);
    if (has_unbounded_sizes(recorder.shape(id)) && compatible(recorder.shape(id), wanted))
      recorder.add({Opcode::copy, wanted.with_default_layout(), {id}});
  }

  /// Recording happens once, so it is `cold`: g++ compiles it for size, and sooner. This function is not inlined, or
  /// the same would befall the code of its caller.
  template <class C>
  [[gnu::noinline]] static auto run(Location where, const typename C::Rule& rule, const auto& functions,
                                    const auto&... operands) {
    Recorder* recorder = nullptr;
    (find_recorder(recorder, operands), ...);
    using V = typename TypesOf<C>::Erased;
    if (recorder == nullptr) return dress<decltype(C::form())>(V());
    return dress<decltype(C::form())>(V(*recorder, record<C>(*recorder, where, rule, functions, operands...)));
  }

 private:
  template <class C>
  [[gnu::cold]] static Id record(Recorder& recorder, Location where, const typename C::Rule& rule,
                                 const auto& functions, const auto&... operands) {
    using Rule = typename C::Rule;
    using Step = ValueAmong<TypesOf<C>::all>;
    PendingOp op(recorder, where, Rule::name, Rule::type_group, operands...);
    if (!recorder.ok() || !op.take_shape(shape_after_functions<C>(recorder, op, rule, functions))) return no_id;

    if constexpr (!TypesOf<C>::is_step && bringing::may_be_bounded<decltype(C::form())>)
      bringing::bring_walk(recorder.module);
    if constexpr (Rule::needs_sizes && C::Maker::is_fixed && !C::is_settled()) {
      if (op.lacks_sizes()) return op.record_for_later(Rule::name, &expand<typename C::Maker, Step, C::Inputs::count>);
    }
    if constexpr (Rule::checks_actual_sizes)
      op.guard([](const DynShape& actual) { return C::Maker::rule().check({&actual, 1}); });

    if constexpr (defined_by_user<Rule>) {
      rule.describe(op.attributes, op.shapes);
      bringing::bring_basics<TypesOf<C>::all>(recorder.module);
      recorder.module.brought.add(kernels::supply_of_rules<kernels::OpcodeSet::of({Opcode::custom_call})>);
      return op.record(Rule::name, KeptOp<C, Step, std::remove_cvref_t<decltype(*rule.bodies)>>::of(*rule.bodies));
    } else if constexpr (primitive<Rule>) {
      if constexpr (requires { requires is_imported(Rule::call.routine); })
        return recorder.fail(error("lapack: {} runs only on tensors, and in a module that was parsed",
                                   {routine_names[static_cast<int>(Rule::call.routine)][0]}));
      rule.describe(op.attributes, op.shapes);
      bring_code_of<C, std::remove_cvref_t<decltype(functions)>>(recorder.module);
      return op.record(Rule::opcode);
    } else if constexpr (Rule::function_count != 0) {
      return record_derivative<BareValue>(recorder, Rule::kind, Rule::which(), op.operands, op.functions[0]);
    } else {
      return [&]<std::size_t... i>(std::index_sequence<i...>) {
        return lift(recorder, rule.compose(Step(recorder, op.operands[i])...));
      }(std::make_index_sequence<C::Inputs::count>{});
    }
  }

  /// The op's shape. Its functions are recorded first, since that depends on what they give.
  template <class C>
  static Result<DynShape> shape_after_functions(Recorder& recorder, PendingOp& op, const typename C::Rule& rule,
                                                const auto& functions) {
    if constexpr (C::function_count != 0) {
      return [&]<std::size_t... f>(std::index_sequence<f...>) -> Result<DynShape> {
        (op.functions.push_back(record_function<C, f>(recorder, op.shapes, functions)), ...);
        if (!recorder.ok()) return recorder.status().error();
        const Result<DynShape> results[] = {recorder.signature(op.functions[f]).result...};
        return C::infer(rule, op.shapes, results);
      }(std::make_index_sequence<C::function_count>{});
    } else if constexpr (C::is_settled()) {
      return shape_of(C::form());
    } else {
      return infer_with<C::Inputs::count>(rule, op.shapes, {});
    }
  }

  template <class C, std::size_t f>
  [[gnu::cold]] static Closure record_function(Recorder& recorder, Shapes operands, const auto& functions) {
    using Function = typename C::template Function<f>;
    recorder.open(format("{}_function", C::Rule::name));
    Dims parameters;
    for (int j = 0; j < Function::arity; ++j)
      parameters.push_back(recorder.parameter(j, parameter_shape<typename C::Rule>(operands, f, j)));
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
