// Records a function again, with the tangent of each value beside it. Alone, that is forward mode. With a tape, it is
// the first pass of reverse mode.
#pragma once

#include "xshape/derivative/context.hpp"
#include "xshape/derivative/idioms.hpp"
#include "xshape/derivative/simpler.hpp"
#include "xshape/derivative/tangent.hpp"
#include "xshape/derivative/tape.hpp"
#include "xshape/graph/counted_loop.hpp"

namespace xshape::detail::derivative {

/// One op of a function, as a sweep meets it.
struct Application {
  Instruction op{};
  Vector<DynShape> operand_shapes{};
  WithTangents operands{};
  Mask is_made{};    // for each result: whether it is not just an operand that is passed on
  Mask is_wanted{};  // and whether it is also useful
};

inline KnownInteger known_integer(const BareValue& value) {
  return KnownInteger::at(type_of(value), known_element(value));
}

/// The op as it is. Counters and limits become constants, so that a loop can be seen to be counted.
[[gnu::cold]] inline Values primal_results(Recorder& recorder, const Application& at) {
  const Instruction& op = at.op;
  const Values& x = at.operands.primals;
  KnownInteger folded;
  if (op.opcode == Opcode::get_dimension_size)
    folded = KnownInteger(sizes_of(x[0])[op.attributes.list(Key::dimensions)[0]]);
  if (is_elementwise(op.opcode) && op.shape.is_scalar())
    folded = KnownInteger::of(op.opcode, op.shape.element_type(), known_integer(x[0]), known_integer(x.back()));
  if (folded.is_known) return {filled(recorder, op.shape, Number::of_signed(folded.value))};

  const BareValue* next = x.data();
  Values operands;
  for (const DynShape& shape : at.operand_shapes) operands.push_back(packed(recorder, shape, next));
  return unpacked(again(recorder, op, operands));
}

template <class V>
class Loop;
template <class V>
class Branches;

template <class V>
class Sweep {
 public:
  using Values = Vector<V>;

  explicit Sweep(Context& context, Tape<V>* tape = nullptr)
      : context_(context), recorder_(context.recorder), tape_(tape) {}

  /// The function's results. Only the `wanted` ones get their tangents.
  [[gnu::cold]] WithTangents through(std::int64_t function, WithTangents arrays, const Mask& wanted) const {
    if (!recorder_.ok()) return failed(wanted.size());
    const ArrayFlow::OfFunction& flow = context_.flow[function];
    const Mask useful = context_.dependence.useful_arrays(function, wanted);
    arrays.primals.resize(flow.arrays.size());
    arrays.tangents.resize(flow.arrays.size());
    const Idioms<V> idioms(recorder_.module, function, flow, arrays);

    for (std::int64_t i = 0; i < flow.given_by.size() && context_.count_instruction(); ++i) {
      const Function& source = recorder_.module.functions[function];
      const Instruction& op = source.instructions[i];
      if (op.opcode == Opcode::parameter || (!flow.makes_any(i) && !has_effect(op, recorder_.effects()))) continue;
      const Dims read = flow.read_by(op);
      const Dims& given = flow.given_by[i];
      Application at{op, source.shapes(op.operands), arrays.at(read), {}, made_among(flow, i, useful)};
      for (std::int64_t leaf = 0; leaf < given.size(); ++leaf) at.is_made.push_back(flow.is_made(i, leaf));
      if (is_orgqr(op)) at.operands.tangents[1] = idioms.tangent_before_reflectors(read[1]);

      const WithTangents results = applied(at);  // which may move `source`
      if (!recorder_.ok()) break;
      for (const std::int64_t leaf : places_in(at.is_made)) {
        arrays.primals[given[leaf]] = results.primals[leaf];
        if (at.is_wanted[leaf]) arrays.tangents[given[leaf]] = results.tangents[leaf];
      }
      if (given.size() == 1 && exists(arrays.tangents[given[0]]))
        if (const V better = idioms.tangent_of(given[0]); exists(better)) arrays.tangents[given[0]] = better;
    }
    return recorder_.ok() ? arrays.at(flow.results) : failed(wanted.size());
  }

  /// The same with no tangent.
  Values primals_through(std::int64_t function, const Values& arguments) const {
    const std::int64_t count = recorder_.ok() ? context_.flow[function].results.size() : 0;
    return through(function, WithTangents::still(arguments), Mask::filled(count, false)).primals;
  }

 private:
  static bool is_orgqr(const Instruction& op) {
    return is_factorisation(op) && lapack_of(op.attributes).routine == Routine::orgqr;
  }

  WithTangents failed(std::int64_t count) const {
    return WithTangents::still(Values::filled(count, V(recorder_, no_id)));
  }

  [[gnu::cold]] WithTangents applied(const Application& at) const {
    const Instruction& op = at.op;
    if (is_plain_call(op)) return through(op.callees[0], at.operands, at.is_wanted);
    if (places_in(existing(at.operands.tangents)).empty() || places_in(at.is_wanted).empty())
      return WithTangents::still(primal_results(recorder_, at));
    if (op.opcode == Opcode::while_loop) return Loop<V>(context_, at).results(tape_);
    if (op.opcode == Opcode::conditional) return Branches<V>(context_, at).results(tape_);
    return of_plain_op(at);
  }

  /// Not inlined, so that its large frame is no part of the recursion.
  [[gnu::noinline, gnu::cold]] WithTangents of_plain_op(const Application& at) const {
    WithTangents y = WithTangents::still(primal_results(recorder_, at));
    if (!recorder_.ok()) return y;
    Mask wanted = at.is_wanted;
    for (std::int64_t i = 0; i < wanted.size(); ++i) wanted[i] = wanted[i] && !sizes_of(y.primals[i]).contains(0);
    if (places_in(wanted).empty()) return y;

    const Tangent<V> rule(recorder_, at.op, at.operands, y.primals, wanted);
    const Values tangents = rule.has_one() ? tangents_by(rule, at, y.primals) : of_simpler(at, wanted);
    for (const std::int64_t i : places_in(wanted))
      if (recorder_.ok() && exists(tangents[i])) y.tangents[i] = converted(tangents[i], type_of(y.primals[i]));
    return y;
  }

  /// Each mode has an op of its own for the extreme of a window.
  Values tangents_by(const Tangent<V>& rule, const Application& at, const Values& y) const {
    if (!rule.is_pooling()) return rule.tangents();
    const V& keys = at.operands.primals[0];
    const AttributeMap& window = at.op.attributes;
    const std::int64_t select = rule.chooser();
    if (tape_ == nullptr)
      return {rule.unless_initial(selected_in_windows(keys, at.operands.tangents[0], window, select))};
    const auto pullback = [=](const Values& cotangents, const Values& sums) {
      const Values operands{keys, cotangents[0], scalar_like(keys, 0)};
      return Values{
          plus(sums[0], record(Opcode::select_and_scatter, operands, window, {select, combiner(Opcode::add, keys)}))};
    };
    return {rule.unless_initial(tape_->with_pullback({at.operands.tangents[0]}, y, {0}, pullback).tangents[0])};
  }

  [[gnu::cold]] Values of_simpler(const Application& at, const Mask& wanted) const {
    const auto body = [&](const Values& operands) {
      return tuple_of(recorder_, Simpler<V>(context_, at.op, operands).results());
    };
    return through(function_of(recorder_, "simpler", shapes_of(at.operands.primals), body).function, at.operands,
                   wanted)
        .tangents;
  }

  Context& context_;
  Recorder& recorder_;
  Tape<V>* tape_;  // null in forward mode
};

/// Both passes of reverse mode: from `seeds`, the cotangents of a function's results, to those of its arguments at the
/// places `moving`.
template <class V>
struct PulledBack {
  [[gnu::cold]] PulledBack(Context& context, std::int64_t function, const Vector<V>& arguments, const Dims& moving,
                           const Vector<V>& seeds) {
    Tape<V> tape(context.recorder);
    const WithTangents in = tape.with_stand_ins(arguments, moving);
    const WithTangents out = Sweep<V>(context, &tape).through(function, in, existing(seeds));
    results = out.primals;
    cotangents = tape.transposed(in.tangents, nothing_for(arguments), out.tangents, seeds);
  }

  Vector<V> results, cotangents;
};

}  // namespace xshape::detail::derivative
