// Records grad, value_and_grad, jacobian or jvp of a function, as a call of a new one.
#pragma once

#include "xshape/derivative/control.hpp"
#include "xshape/ops/derivative.hpp"
#include "xshape/transform/specialize.hpp"

namespace xshape::detail::derivative {

/// It works in a module of its own, from which only what the result calls is taken.
template <class V>
class Differentiation {
 public:
  using Values = Vector<V>;

  Differentiation(Derivative kind, const Dims& which, const Vector<DynShape>& shapes, const DynShape& result)
      : kind_(kind), shapes_(shapes), result_(result) {
    Dims firsts{0};
    for (const DynShape& shape : shapes) firsts.push_back(firsts.back() + leaf_count(shape));
    for (const std::int64_t i : which) chosen_.append(range(firsts[i], firsts[i + 1]));
  }

  /// A function of `to`, which also holds the `original`.
  [[gnu::cold]] Result<Closure> of(Recorder& to, std::int64_t original, bool may_reverse = true) {
    const Handle<Recorder> recorder(new Recorder(""));
    recorder->module.file = to.module.file;
    function_ = Replay(*recorder, to.module).function(original, shapes_).function;
    if (recorder->ok()) check(*recorder);
    std::int64_t work = 0;
    const Sweep<V> sweep(*recorder, work);
    bool reverses = false;
    const Closure made = function_of<V>(*recorder, name_of(kind_), shapes_, [&](const Values& parameters) {
      Values x;
      for (const V& each : parameters) unpack(each, x);
      reverses =
          kind_ == Derivative::jacobian && may_reverse &&
          elements_in(leaves(recorder->signature({function_}).result)) < elements_in(shapes_of(permute(x, chosen_)));
      const Values results = kind_ == Derivative::jvp        ? along_directions(sweep, x)
                             : kind_ == Derivative::jacobian ? jacobian(sweep, x, reverses)
                                                             : gradient(sweep, x);
      const V* next = results.data();
      return recorder->ok() ? packed(*recorder, result_, next) : V();
    });
    if (!recorder->ok()) return reverses ? of(to, original, false) : recorder->status().error();
    if (const auto whole = check_none_is_missing(recorder->module, made.function); !whole) return whole.error();
    return Replay(to, recorder->module).function(made.function, shapes_);
  }

 private:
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
          recorder.fail(error("a function that has {} in it cannot be differentiated", op.opcode));
        if (op.opcode == Opcode::tuple || op.opcode == Opcode::get_tuple_element) continue;
        if (const auto runs = check_element_types(op, op.shape); !runs) recorder.fail(runs.error());
        if (is_factorisation(op))
          if (const auto fits = check_runnable(recorder.module, function, op); !fits) recorder.fail(fits.error());
        for (const DynShape& array : leaves(op.shape)) {
          if (!array.is_static())
            recorder.fail(error("{} has a bounded size, which cannot be differentiated; use dyn", array));
          if (array.is_static() && !is_moderate(array)) recorder.fail(error("{} is too large to differentiate", array));
        }
      }
    }
  }

  static Result<void> check_none_is_missing(const Module& module, std::int64_t entry) {
    auto is_called = Vector<bool>::filled(entry + 1, false);
    is_called[entry] = true;
    for (std::int64_t f = entry; f >= 0; --f) {
      for (const Instruction& op :
           is_called[f] ? Span<const Instruction>(module.functions[f].instructions) : Span<const Instruction>()) {
        if (is_missing(op)) return Error(op.attributes.get<std::string_view>(Key::backend_config));
        for (const std::int64_t callee : op.callees) is_called[callee] = true;
      }
    }
    return {};
  }

  static std::int64_t elements_in(const Vector<DynShape>& arrays) {
    std::int64_t count = 0;
    for (const DynShape& array : arrays) count += element_count(array);
    return count;
  }

  Dims moving(const Values& x) const {
    Dims places;
    for (const std::int64_t i : chosen_)
      if (is_one_of(type_of(x[i]), inexact_kinds)) places.push_back(i);
    return places;
  }

  Values gradient(const Sweep<V>& sweep, const Values& x) const {
    Values value;
    const V one = filled<V>(sweep.recorder, sweep.recorder.signature({function_}).result, 1);
    const Values gradients = spelled_out(sweep.pulled(function_, x, moving(x), {one}, &value), x, chosen_);
    return kind_ == Derivative::grad ? gradients : joined(value, gradients);
  }

  /// The directions follow the arguments.
  Values along_directions(const Sweep<V>& sweep, const Values& x) const {
    Moving<V> in(x);
    for (const std::int64_t i : moving(x)) in.changes[i] = x[chosen_.size() + i];
    const Moving<V> y = sweep.another().through(function_, in);
    return joined(y.values, spelled_out(y.changes, y.values, range(0, y.values.size())));
  }

  /// A block for each array of the result and each of the arguments, found a column or a row at a time.
  [[gnu::cold]] Values jacobian(const Sweep<V>& sweep, const Values& x, bool reverses) const {
    Recorder& recorder = sweep.recorder;
    const Vector<DynShape> ins = shapes_of(permute(x, chosen_)), outs = leaves(recorder.signature({function_}).result);
    const Vector<DynShape>&seeded = reverses ? outs : ins, &found = reverses ? ins : outs;
    Values blocks = Values::filled(ins.size() * outs.size(), {});
    for (std::int64_t k = 0; k < seeded.size() && recorder.ok(); ++k) {
      const std::int64_t count = element_count(seeded[k]);
      if (count > INT32_MAX) recorder.fail(error("{} has too many elements", seeded[k]));
      const auto step = [&](const V& i, Values rows) {
        const V unit = reshaped(converted(xshape::eq(positions<V>(recorder, {count}, 0), i), seeded[k].element_type()),
                                seeded[k].sizes());
        Moving<V> in(x), out(Values::filled(outs.size(), {}));
        (reverses ? out.changes[k] : in.changes[chosen_[k]]) = unit;
        const Values lines = reverses ? permute(sweep.pulled(function_, x, chosen_, out.changes), chosen_)
                                      : sweep.another().through(function_, in).changes;
        for (const std::int64_t j : existing(lines)) rows[j] = with_row(rows[j], i, lines[j]);
        return rows;
      };
      Values rows;
      for (const DynShape& each : found) rows.push_back(rows_for<V>(recorder, count, each));
      // Written out, a few steps share the function's value.
      for (int i = 0; i < count && count <= 8; ++i)
        rows = step(filled<V>(recorder, DynShape(ElementType::s32), i), rows);
      if (count > 8) rows = repeated(recorder, count, rows, step);
      for (std::int64_t j = 0; j < found.size(); ++j) {
        const std::int64_t in = reverses ? j : k, out = reverses ? k : j;
        const V block = reverses ? rows[j] : transposed(rows[j], joined(range(1, found[j].rank() + 1), Dims{0}));
        blocks[out * ins.size() + in] =
            converted(reshaped(block, joined(outs[out].sizes(), ins[in].sizes())), outs[out].element_type());
      }
    }
    return blocks;
  }

  Derivative kind_;
  Vector<DynShape> shapes_;
  DynShape result_;
  Dims chosen_;  // among the arrays of the operands
  std::int64_t function_ = -1;
};

/// `call` has the function as its callee, and waits until its operands have no `dyn` size.
template <class V>
[[gnu::cold]] Id expand(Recorder& recorder, const Instruction& call) {
  const Vector<DynShape> shapes = recorder.shapes(call.operands);
  const auto kind = call.attributes.get<Derivative>(Key::kind);
  const Dims which = call.attributes.list(Key::dimensions);
  if (!recorder.ok()) return no_id;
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
