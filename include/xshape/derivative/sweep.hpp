// Records a function again, with the change of each value beside it. That is forward mode. Reverse mode gives it
// stand-ins for the changes of the arguments, and then transposes all that it recorded from those, last to first.
#pragma once

#include "xshape/derivative/simpler.hpp"
#include "xshape/derivative/tangent.hpp"

namespace xshape {

/// With every call inlined. Each takes about 2 kB.
inline constexpr std::int64_t max_differentiated_instructions = 1'000'000;

namespace detail::derivative {

/// Arrays, with tuples taken apart, and the change of each.
template <class V>
struct Moving {
  explicit Moving(const Vector<V>& own = {}) : values(own), changes(Vector<V>::filled(own.size(), {})) {}

  Moving part(std::int64_t first, std::int64_t count) const {
    Moving some(permute(values, range(first, first + count)));
    some.changes = permute(changes, range(first, first + count));
    return some;
  }
  void append(const Moving& more) {
    for (const V& each : more.values) values.push_back(each);
    for (const V& each : more.changes) changes.push_back(each);
  }

  Vector<V> values, changes;
};

template <class V>
Dims existing(const Vector<V>& changes) {
  Dims places;
  for (std::int64_t i = 0; i < changes.size(); ++i)
    if (exists(changes[i])) places.push_back(i);
  return places;
}

/// A change that is nothing in particular, and no other value.
template <class V>
V stand_in(const V& value) {
  return record<V>(Opcode::copy, {value});
}

template <class V>
Moving<V> with_stand_ins(const Vector<V>& values, const Dims& moving) {
  Moving<V> all(values);
  for (const std::int64_t i : moving) all.changes[i] = stand_in(values[i]);
  return all;
}

/// NaN unless it is a constant scalar.
template <class V>
double known_value(const V& value) {
  if (!value.ok()) return reference::not_a_number;
  const Instruction& source = value.recorder()->function_of(value.node())->instructions[value.node().id];
  if (source.opcode != Opcode::constant || source.number < 0 || !source.shape.is_scalar())
    return reference::not_a_number;
  return load(type_of(value), value.recorder()->module.constants[source.number].view().data).as_double();
}

/// Whether it is a constant integer of moderate size.
template <class V>
bool is_known(const V& value, std::int64_t& number) {
  const double known = is_integer(type_of(value)) ? known_value(value) : reference::not_a_number;
  number = known >= INT32_MIN && known <= INT32_MAX ? static_cast<std::int64_t>(known) : INT64_MAX;
  return number != INT64_MAX;
}

template <class V>
class Loop;
template <class V>
class Branches;

template <class V>
class Sweep {
 public:
  using Values = Vector<V>;
  using Pull = Callback<Values(const Values& gradients)>;

  /// `work` counts the instructions of all sweeps.
  Sweep(Recorder& its_recorder, std::int64_t& work, bool reverses = false)
      : recorder(its_recorder), is_reverse(reverses), work_(work) {}

  /// One for another function, or for another pass.
  Sweep another(bool reverses = false) const { return {recorder, work_, reverses}; }

  /// With `sizes`, a function of scalars is applied to each element of arrays.
  [[gnu::cold]] Moving<V> through(std::int64_t number, const Moving<V>& arguments, const Dims* sizes = nullptr) {
    if (!recorder.ok()) return Moving<V>();
    const Function function = recorder.module.functions[number];  // a copy, since the module grows
    Dims firsts{0};
    for (const Id parameter : function.parameters)
      firsts.push_back(firsts.back() + leaf_count(function.instructions[parameter].shape));
    Vector<Moving<V>> all;
    for (const Instruction& op : function.instructions) {
      const std::int64_t count = leaf_count(op.shape);
      if (op.opcode == Opcode::parameter) {
        all.push_back(arguments.part(firsts[op.number], count));
      } else if (op.opcode == Opcode::get_tuple_element) {
        const DynShape& tuple = function.instructions[op.operands[0]].shape;
        all.push_back(all[op.operands[0]].part(leaves_before(tuple, op.attributes.get(Key::index)), count));
      } else {
        Moving<V> operands;
        for (const Id operand : op.operands) operands.append(all[operand]);
        all.push_back(applied(op, function.shapes(op.operands), operands, sizes));
      }
      if (++work_ > max_differentiated_instructions)
        recorder.fail(
            error("the function has more than {} instructions once its calls are inlined, too many to differentiate",
                  max_differentiated_instructions));
      if (!recorder.ok()) break;
    }
    if (recorder.ok()) return all[function.root];
    return Moving<V>(Values::filled(leaf_count(function.instructions[function.root].shape), V(recorder, no_id)));
  }

  /// The gradients of the arguments `moving`, given those of the results. Any of either may not exist.
  [[gnu::cold]] Values pulled(std::int64_t function, const Values& arguments, const Dims& moving,
                              const Values& gradients, Values* results = nullptr) const {
    Sweep sweep = another(true);
    const Moving<V> in = with_stand_ins(arguments, moving);
    const Moving<V> out = sweep.through(function, in);
    if (results != nullptr) *results = out.values;
    return recorder.ok() ? sweep.transposed(in.changes, out.changes, gradients) : in.changes;
  }

  /// For reverse mode: changes of `out` at the places `moving`, whose gradients `pull` takes to those of `in`.
  void defer(const Values& in, Moving<V>& out, const Dims& moving, const Pull& pull) {
    out = with_stand_ins(out.values, moving);
    if (!moving.empty()) deferred_.push_back({out.changes[moving[0]].node().id, in, out.changes, pull});
  }

  /// The op as it is.
  Moving<V> unchanged(const Instruction& op, const Vector<DynShape>& shapes, const Values& arrays) const {
    const V* next = arrays.data();
    Values operands;
    for (const DynShape& shape : shapes) operands.push_back(packed(recorder, shape, next));
    return Moving<V>(unpacked(again(recorder, op, operands)));
  }

  Recorder& recorder;
  const bool is_reverse;

 private:
  struct Deferred {
    Id first = no_id;  // of `out`
    Values in{}, out{};
    Pull pull{};
  };

  [[gnu::cold]] Moving<V> applied(Instruction op, Vector<DynShape> shapes, const Moving<V>& x, const Dims* sizes) {
    const Opcode opcode = op.opcode;
    if (opcode == Opcode::tuple || (opcode == Opcode::copy && meaning_of(op) == Meaning::none)) return x;
    if (opcode == Opcode::fusion || (opcode == Opcode::call && meaning_of(op) == Meaning::none))
      return through(op.callees[0], x, sizes);
    if (sizes != nullptr) {
      if (op.shape.is_scalar() && opcode == Opcode::constant)
        return Moving<V>({spread(again<V>(recorder, op, {}), *sizes)});
      if (op.shape.is_scalar() && (opcode == Opcode::reshape || opcode == Opcode::broadcast)) return x;
      if (!op.shape.is_scalar() ||
          !(is_elementwise(opcode) || opcode == Opcode::bitcast_convert || opcode == Opcode::copy))
        recorder.fail(error("a function of scalars that uses {} has no derivative; use elementwise ops", opcode));
      if (!recorder.ok()) return x;
      op.shape = op.shape.with_dims(*sizes);
    }
    if (existing(x.changes).empty())
      return sizes == nullptr ? folded(op, shapes, x.values) : unchanged(op, shapes, x.values);
    if (opcode == Opcode::while_loop) return Loop<V>(*this, op, x).results(shapes);
    if (opcode == Opcode::conditional) return Branches<V>(*this, op, shapes, x).results();

    Moving<V> y = unchanged(op, shapes, x.values);
    Dims moving;
    for (std::int64_t i = 0; i < y.values.size(); ++i)
      if (is_one_of(type_of(y.values[i]), inexact_kinds) && !sizes_of(y.values[i]).contains(0)) moving.push_back(i);
    if (moving.empty() || !recorder.ok()) return y;
    const Tangent<V> tangent(recorder, op, x.values, x.changes, y.values);
    if (const std::int64_t select = tangent.chooser(); select >= 0) return pooled(op, x, y, select);
    Values changes = tangent.changes();
    if (changes.empty()) changes = of_simpler(op, x);
    for (const std::int64_t i : moving) {
      if (changes.empty())
        y.changes[i] = tangent.missing(i, why_not(op));
      else if (exists(changes[i]))
        y.changes[i] = converted(changes[i], type_of(y.values[i]));
    }
    return y;
  }

  static Text why_not(const Instruction& op) {
    if (op.opcode == Opcode::scatter)
      return "scatter has a derivative only for one operand, whose elements it replaces, adds to or takes the extreme "
             "of";
    const auto target = op.attributes.get<std::string_view>(Key::custom_call_target);
    return format("{}{}{} has no derivative; if it is to count as a constant, put it inside stop_gradient", op.opcode,
                  target.empty() ? "" : " ", target);
  }

  /// Counters and limits become constants, so that a loop can be seen to be counted.
  Moving<V> folded(const Instruction& op, const Vector<DynShape>& shapes, const Values& x) const {
    using enum Opcode;
    std::int64_t a = 0, b = 0;
    const bool is_arithmetic =
        op.opcode == add || op.opcode == subtract || op.opcode == multiply || op.opcode == convert;
    if (op.opcode == get_dimension_size)
      a = sizes_of(x[0])[op.attributes.list(Key::dimensions)[0]];
    else if (!is_arithmetic || !is_integer(op.shape.element_type()) || !is_known(x[0], a) || !is_known(x.back(), b))
      return unchanged(op, shapes, x);
    Literal value(op.shape);
    store(op.shape.element_type(), value.view().data,
          Number::of_signed(op.opcode == add        ? a + b
                            : op.opcode == subtract ? a - b
                            : op.opcode == multiply ? a * b
                                                    : a));
    return Moving<V>({V(recorder, recorder.constant(detail::move(value)))});
  }

  /// Each direction has an op of its own for the extreme of a window.
  Moving<V> pooled(const Instruction& op, const Moving<V>& x, Moving<V> y, std::int64_t select) {
    if (!is_reverse) y.changes[0] = selected_in_windows(x.values[0], x.changes[0], op.attributes, select);
    if (is_reverse)
      defer({x.changes[0]}, y, {0}, [keys = x.values[0], window = op.attributes, select](const Values& gradients) {
        return Values{record<V>(Opcode::select_and_scatter, {keys, gradients[0], scalar_like(keys, 0)}, window,
                                {select, combiner(Opcode::add, keys)})};
      });
    // An initial value that is finite may itself be the extreme.
    if (__builtin_isinf(known_value(x.values[1])) == 0)
      y.changes[0] = only_where(xshape::ne(y.values[0], x.values[1]))(y.changes[0]);
    return y;
  }

  [[gnu::cold]] Values of_simpler(const Instruction& op, const Moving<V>& x) {
    using enum Opcode;
    const Opcode opcode = op.opcode;
    if (opcode != map && opcode != reduce && opcode != reduce_window && !op.attributes.has(Key::feature_index))
      return {};
    const auto on_arrays = [&](const Values& arrays) {
      const Dims sizes = sizes_of(arrays[0]);
      const Values results = another().through(op.callees[0], Moving<V>(arrays), &sizes).values;
      return recorder.ok() ? results : permute(arrays, range(0, leaf_count(op.shape)));
    };
    const auto body = [&](const Values& operands) {
      return tuple_of(recorder, Simpler<V>(op, operands, on_arrays).results());
    };
    return through(function_of<V>(recorder, "simpler", shapes_of(x.values), body).function, x).changes;
  }

  [[gnu::cold]] Values transposed(const Values& in, const Values& out, const Values& seeds) {
    const Node last = recorder.node(recorder.last());
    const auto instruction = [&](Id id) -> const Instruction& { return recorder.function_of(last)->instructions[id]; };
    auto is_linear = Vector<bool>::filled(last.id + 1, false);
    auto is_stand_in = is_linear;
    const auto mark = [&](const Values& stand_ins) {
      for (const std::int64_t i : existing(stand_ins))
        is_linear[stand_ins[i].node().id] = is_stand_in[stand_ins[i].node().id] = true;
    };
    mark(in);
    for (const Deferred& each : deferred_) mark(each.out);
    for (Id id = 0; id <= last.id; ++id)
      for (const Id operand : instruction(id).operands) is_linear[id] = is_linear[id] || is_linear[operand];

    Values gradients = Values::filled(last.id + 1, {});
    const auto give = [&](const Values& changes, const Values& more) {
      for (const std::int64_t i : existing(changes))
        gradients[changes[i].node().id] = plus(gradients[changes[i].node().id], more[i]);
    };
    const auto of = [&](Values changes) {
      for (const std::int64_t i : existing(changes)) changes[i] = gradients[changes[i].node().id];
      return changes;
    };
    give(out, seeds);
    for (Id id = last.id; id >= 0 && recorder.ok(); --id) {
      if (!deferred_.empty() && deferred_.back().first == id) {
        if (const Values known = of(deferred_.back().out); !existing(known).empty())
          give(deferred_.back().in, deferred_.back().pull(known));
        deferred_.pop_back();
      }
      if (!exists(gradients[id]) || !is_linear[id] || is_stand_in[id]) continue;
      const Instruction op = instruction(id);
      if (is_missing(op)) recorder.fail(Error(op.attributes.get<std::string_view>(Key::backend_config)));
      Values operands;
      for (const Id operand : op.operands) operands.push_back({recorder, operand});
      for (std::int64_t i = 0; i < operands.size() && recorder.ok() && element_count(op.shape) != 0; ++i)
        if (V& sum = gradients[op.operands[i]]; is_linear[op.operands[i]] && !sizes_of(operands[i]).contains(0))
          sum = Transpose<V>(op, operands, i, gradients[id]).added_to(sum);
    }
    return of(in);
  }

  std::int64_t& work_;
  Vector<Deferred> deferred_;
};

}  // namespace detail::derivative
}  // namespace xshape
