// Records grad, value_and_grad, jacobian or jvp of a function, as a call of a new one.
#pragma once

#include "xshape/derivative/branches.hpp"
#include "xshape/derivative/jacobian.hpp"
#include "xshape/derivative/loops.hpp"
#include "xshape/everyday/derivative.hpp"
#include "xshape/trace/bring.hpp"
#include "xshape/transform/specialize.hpp"

namespace xshape::detail::derivative {

/// It works in a module of its own, from which only what the result calls is taken.
template <class V>
class Differentiation {
 public:
  using Values = Vector<V>;

  Differentiation(Derivative kind, const Dims& which, const Vector<DynShape>& shapes, const DynShape& result)
      : kind_(kind), shapes_(shapes), result_(result) {
    const Dims starts = leaf_starts(shapes);
    for (const std::int64_t i : which) chosen_.append(range(starts[i], starts[i + 1]));
  }

  /// A function of `to`, which also holds the `original`. Forward mode takes some functions that reverse mode refuses.
  Result<Closure> of(Recorder& to, std::int64_t original) {
    Result<Closure> made = attempt(to, original);
    if (made || !is_by_rows_) return made;
    may_reverse_ = is_by_rows_ = false;
    return attempt(to, original);
  }

 private:
  [[gnu::cold]] Result<Closure> attempt(Recorder& to, std::int64_t original) {
    const Handle<Recorder> recorder(new Recorder(""));
    recorder->module.file = to.module.file;
    function_ = Replay(*recorder, to.module).function(original, shapes_).function;
    if (recorder->ok()) check(*recorder);
    Context context(*recorder);
    const Closure made = function_of(*recorder, name_of(kind_), shapes_, [&](const Values& parameters) {
      Values x;
      for (const V& each : parameters) unpack(each, x);
      const Values results = results_for(context, x);
      const V* next = results.data();
      return recorder->ok() ? packed(*recorder, result_, next) : V();
    });
    if (!recorder->ok()) return recorder->status().error();
    return Replay(to, recorder->module).function(made.function, shapes_);
  }

  Values results_for(Context& context, const Values& x) {
    if (kind_ == Derivative::jvp) return along_directions(context, x);
    if (kind_ != Derivative::jacobian) return gradient(context, x);
    Jacobian<V> jacobian(context, function_, x, chosen_);
    is_by_rows_ = may_reverse_ && jacobian.has_fewer_rows();
    return is_by_rows_ ? jacobian.by_rows() : jacobian.by_columns();
  }

  /// Far from the limits of a shape, so that none that a rule makes can pass them.
  static bool is_moderate(const DynShape& array) {
    double count = 1;
    for (const std::int64_t size : array.sizes()) count *= static_cast<double>(larger(size, 1));
    return array.rank() <= max_rank / 4 && count < 0x1p40;
  }

  static void check(Recorder& recorder) {
    for (const Function& function : recorder.module.functions) {
      for (const Instruction& op : function.instructions) {
        if (op.opcode == Opcode::infeed || op.opcode == Opcode::outfeed || op.opcode == Opcode::bitcast)
          recorder.fail(error("a function that has {} in it cannot be differentiated", {op.opcode}));
        if (op.opcode == Opcode::tuple || op.opcode == Opcode::get_tuple_element) continue;
        if (is_factorisation(op) || stands_for_routine(op))
          if (const auto fits = check_runnable(recorder.module, function, op); !fits) recorder.fail(fits.error());
        for (const DynShape& array : leaves(op.shape)) {
          if (!array.is_static())
            recorder.fail(error("{} has a bounded size, which cannot be differentiated; use dyn", {array}));
          if (array.is_static() && !is_moderate(array))
            recorder.fail(error("{} is too large to differentiate", {array}));
        }
      }
    }
  }

  Dims moving(const Values& x) const {
    Dims places;
    for (const std::int64_t i : chosen_)
      if (is_one_of(type_of(x[i]), inexact_kinds)) places.push_back(i);
    return places;
  }

  Values gradient(Context& context, const Values& x) const {
    const V one = filled(context.recorder, context.recorder.signature({function_}).result, 1);
    const PulledBack<V> pulled(context, function_, x, moving(x), {one});
    const Values gradients = or_zeros(pulled.cotangents, x, chosen_);
    return kind_ == Derivative::grad ? gradients : joined(pulled.results, gradients);
  }

  /// The directions follow the arguments.
  Values along_directions(Context& context, const Values& x) const {
    WithTangents in = WithTangents::still(x);
    for (const std::int64_t i : moving(x)) in.tangents[i] = x[chosen_.size() + i];
    const std::int64_t count = context.flow[function_].results.size();
    const WithTangents y = Sweep<V>(context).through(function_, in, Mask::filled(count, true));
    return joined(y.primals, or_zeros(y.tangents, y.primals, range(0, count)));
  }

  Derivative kind_;
  Vector<DynShape> shapes_;
  DynShape result_;
  Dims chosen_;  // among the arrays of the operands
  std::int64_t function_ = -1;
  bool may_reverse_ = true;
  bool is_by_rows_ = false;
};

/// `call` has the function as its callee, and waits until its operands have no `dyn` size.
template <class V>
[[gnu::cold]] Id expand(Recorder& recorder, const Instruction& call) {
  const Vector<DynShape> shapes = recorder.shapes(call.operands);
  const auto kind = call.attributes.get<Derivative>(Key::derivative);
  const Dims which = call.attributes.list(Key::by_arguments);
  if (!recorder.ok()) return no_id;
  bringing::bring_walk(recorder.module);
  const Result<DynShape> shape = rules::derivative(kind, which, shapes, recorder.signature({call.callees[0]}).result);
  if (!shape) return recorder.fail(shape.error());
  if (has_unbounded_sizes(DynShape::tuple(shapes))) {
    Instruction waiting = call;
    waiting.shape = *shape;
    waiting.expansion = expand<V>;
    return recorder.add(detail::move(waiting));
  }
  const Result<Closure> function = Differentiation<V>(kind, which, shapes, *shape).of(recorder, call.callees[0]);
  if (!function) return recorder.fail(rules::prefixed(name_of(kind), function.error()));
  return recorder.add(Opcode::call, call.operands, {}, {function->function});
}

}  // namespace xshape::detail::derivative
