// Derivatives through loops and conditionals. In reverse, their functions are computed again from their operands.
//
// A rehearsal records a function that nothing will call, to see which of its results move, or what it reads.
#pragma once

#include "xshape/derivative/sweep.hpp"

namespace xshape::detail::derivative {

/// In rising order.
inline Dims united(const Dims& a, const Dims& b, std::int64_t count) {
  return complement(complement(joined(a, b), count), count);
}

inline Dims shared(const Dims& a, const Dims& b, std::int64_t count) {
  return complement(joined(complement(a, count), complement(b, count)), count);
}

template <class V>
Vector<V> with_values_at(Vector<V> all, const Dims& places, const Vector<V>& values, std::int64_t first = 0) {
  for (const std::int64_t i : places) all[i] = values[first++];
  return all;
}

/// Those at `places`, with zeros for any that does not exist.
template <class V>
Vector<V> spelled_out(const Vector<V>& changes, const Vector<V>& models, const Dims& places) {
  Vector<V> some;
  for (const std::int64_t i : places) some.push_back(or_zeros(changes[i], models[i]));
  return some;
}

/// `play(parameters)` gives the values that count as read.
template <class V>
Closure rehearsed(Recorder& recorder, const Vector<V>& like, const auto& play) {
  return function_of<V>(recorder, "rehearsal", shapes_of(like), [&](const Vector<V>& p) {
    const Vector<V> results = play(p);
    return tuple_of(recorder, permute(results, existing(results)));
  });
}

template <class V>
class Branches {
 public:
  using Values = Vector<V>;

  Branches(Sweep<V>& sweep, const Instruction& op, const Vector<DynShape>& shapes, const Moving<V>& x)
      : sweep_(sweep), op_(op), shapes_(shapes), x_(x) {
    for (const DynShape& shape : shapes) firsts_.push_back(firsts_.back() + leaf_count(shape));
  }

  [[gnu::cold]] Moving<V> results() const {
    const std::int64_t count = leaf_count(op_.shape);
    Dims moving;
    for (std::int64_t b = 0; b < op_.callees.size(); ++b)
      rehearsed(sweep_.recorder, operand(b).values, [&](const Values& p) {
        moving = united(
            moving,
            existing(sweep_.another().through(op_.callees[b], with_stand_ins(p, existing(operand(b).changes))).changes),
            count);
        return Values{};
      });
    if (sweep_.is_reverse) {
      Moving<V> y = sweep_.unchanged(op_, shapes_, x_.values);
      if (sweep_.recorder.ok())
        sweep_.defer(x_.changes, y, moving, [*this](const Values& gradients) { return pulled(gradients); });
      return y;
    }
    const Values both = chosen([&](std::int64_t b) {
      const Moving<V> y = sweep_.another().through(op_.callees[b], operand(b));
      return joined(y.values, spelled_out(y.changes, y.values, moving));
    });
    if (!sweep_.recorder.ok()) return x_;
    Moving<V> y(permute(both, range(0, count)));
    y.changes = with_values_at(y.changes, moving, both, count);
    return y;
  }

 private:
  Moving<V> operand(std::int64_t branch) const {
    return x_.part(firsts_[branch + 1], firsts_[branch + 2] - firsts_[branch + 1]);
  }

  /// The branches take what they need from outside.
  Values chosen(const auto& branch) const {
    Recorder& recorder = sweep_.recorder;
    Vector<Closure> functions;
    for (std::int64_t b = 0; b < op_.callees.size(); ++b)
      functions.push_back(function_of<V>(recorder, "branch", {shapes_[0]},
                                         [&](const Values&) { return tuple_of(recorder, branch(b)); }));
    return control(recorder, Opcode::conditional, Values::filled(shapes_.size(), x_.values[0]), functions);
  }

  Values pulled(const Values& gradients) const {
    const Values none = Values::filled(x_.values.size(), {});
    const Dims moving = existing(x_.changes);
    const Values found = chosen([&](std::int64_t b) {
      const Values own = sweep_.pulled(op_.callees[b], operand(b).values, existing(operand(b).changes), gradients);
      return spelled_out(with_values_at(none, range(firsts_[b + 1], firsts_[b + 2]), own), x_.values, moving);
    });
    return sweep_.recorder.ok() ? with_values_at(none, moving, found) : none;
  }

  Sweep<V>& sweep_;
  Instruction op_;
  Vector<DynShape> shapes_;
  Moving<V> x_;
  Dims firsts_{0};
};

/// What the body only passes on is left out of the new loops' states.
template <class V>
class Loop {
 public:
  using Values = Vector<V>;

  [[gnu::cold]] Loop(Sweep<V>& sweep, const Instruction& op, const Moving<V>& x)
      : sweep_(sweep), recorder_(sweep.recorder), op_(op), x_(x), size_(x.values.size()) {
    moving_ = settled(existing(x.changes), [&](const Values& state, const Dims& moving) {
      const Moving<V> next = sweep.another().through(body(), with_stand_ins(state, moving));
      varying_ = {};
      for (std::int64_t i = 0; i < size_; ++i)
        if (!is_same_value(next.values[i], state[i])) varying_.push_back(i);
      return next.changes;
    });
  }

  [[gnu::cold]] Moving<V> results(const Vector<DynShape>& shapes) {
    if (!recorder_.ok()) return x_;
    if (!sweep_.is_reverse) return forwards();
    count_ = trip_count();
    Moving<V> y = count_ < 0 ? sweep_.unchanged(op_, shapes, x_.values) : Moving<V>(saving_states());
    if (!recorder_.ok()) return x_;
    sweep_.defer(x_.changes, y, moving_, [*this](const Values& gradients) { return backwards(gradients); });
    return y;
  }

 private:
  std::int64_t body() const { return op_.callees[1]; }

  /// Adds to `places` those that exist among what `step(a state, places)` gives, until there are no more.
  Dims settled(Dims places, const auto& step) const {
    for (std::int64_t before = -1; before != places.size() && recorder_.ok();) {
      before = places.size();
      rehearsed(recorder_, x_.values, [&](const Values& state) {
        places =
            united(places,
                   existing(step(varying_.empty() || moving_.empty() ? state : with_varying(permute(state, varying_)),
                                 places)),
                   size_);
        return Values{};
      });
    }
    return places;
  }

  Values with_varying(const Values& values) const { return with_values_at(x_.values, varying_, values); }

  Moving<V> forwards() const {
    const Dims carried = shared(moving_, varying_, size_);
    const auto state_of = [&](const Values& arrays) {
      Moving<V> state(with_varying(arrays));
      state.changes = with_values_at(x_.changes, carried, arrays, varying_.size());
      return state;
    };
    const auto arrays_of = [&](const Moving<V>& state) {
      return joined(permute(state.values, varying_), spelled_out(state.changes, state.values, carried));
    };
    return state_of(loop(
        recorder_, arrays_of(x_),
        [&](const Values& now) {
          return sweep_.another().through(op_.callees[0], Moving<V>(with_varying(now))).values[0];
        },
        [&](const Values& now) { return arrays_of(sweep_.another().through(body(), state_of(now))); }));
  }

  /// Of a loop that compares a counter with a constant, and adds a constant to it; otherwise -1.
  [[gnu::cold]] std::int64_t trip_count() const {
    std::int64_t count = -1;
    rehearsed(recorder_, permute(x_.values, varying_), [&](const Values& p) {
      const Moving<V> state(with_varying(p));
      const Values goes_on = sweep_.another().through(op_.callees[0], state).values,
                   next = sweep_.another().through(body(), state).values;
      for (const std::int64_t i : varying_)
        if (count < 0 && recorder_.ok()) count = count_by(x_.values[i], state.values[i], goes_on[0], next[i]);
      return Values{};
    });
    return count;
  }

  std::int64_t count_by(const V& initial, const V& counter, const V& goes_on, const V& next) const {
    const Id test_id = goes_on.id_in(recorder_), step_id = next.id_in(recorder_), own = counter.node().id;
    const Function& function = *recorder_.function_of(counter.node());
    const Instruction &test = function.instructions[test_id], &step = function.instructions[step_id];
    const auto with_constant = [&](const Instruction& op, std::int64_t& constant) {
      return op.operands.contains(own) && is_known(V(recorder_, op.operands[op.operands[0] == own ? 1 : 0]), constant);
    };
    std::int64_t start = 0, limit = 0, stride = 0;
    const bool subtracts = step.opcode == Opcode::subtract && step.operands[0] == own;
    if (test.opcode != Opcode::compare || (step.opcode != Opcode::add && !subtracts) || !is_known(initial, start) ||
        !with_constant(test, limit) || !with_constant(step, stride))
      return -1;
    const auto direction = test.attributes.get<Direction>(Key::direction);
    const std::int64_t rise = subtracts ? -stride : stride;
    const bool is_upwards = direction == Direction::ne ? rise > 0
                                                       : (direction == Direction::lt || direction == Direction::le) ==
                                                             (test.operands[0] == own);
    const std::int64_t pace = is_upwards ? rise : -rise;
    const std::int64_t distance = (is_upwards ? limit - start : start - limit) +
                                  (direction == Direction::le || direction == Direction::ge ? 1 : 0);
    if (direction == Direction::eq || pace <= 0 ||
        (direction == Direction::ne && (distance < 0 || distance % pace != 0)))
      return -1;
    return distance > INT32_MAX ? -1 : larger((distance + pace - 1) / pace, 0);
  }

  /// The loop itself, which also keeps each state that going back will read.
  [[gnu::cold]] Values saving_states() {
    const Closure step_back = rehearsed(recorder_, permute(x_.values, varying_), [&](const Values& p) {
      return sweep_.pulled(body(), with_varying(p), moving_,
                           with_values_at(Moving<V>(x_.values).changes, moving_,
                                          spelled_out(Moving<V>(x_.values).changes, x_.values, moving_)));
    });
    if (!recorder_.ok()) return x_.values;
    const Function& function = recorder_.module.functions[step_back.function];
    auto is_read = Vector<bool>::filled(function.instructions.size(), false);
    for (const Instruction& each : function.instructions)
      for (const Id operand : each.operands) is_read[operand] = true;
    for (std::int64_t k = 0; k < varying_.size(); ++k)
      if (is_read[function.parameters[k]]) saved_.push_back(varying_[k]);

    Values arrays = permute(x_.values, varying_);
    for (const std::int64_t i : saved_)
      arrays.push_back(rows_for<V>(recorder_, count_, rules::shape_now(x_.values[i])));
    arrays = repeated(recorder_, count_, arrays, [&](const V& i, const Values& now) {
      const Values state = with_varying(now);
      Values next = permute(sweep_.another().through(body(), Moving<V>(state)).values, varying_);
      for (const std::int64_t k : saved_) next.push_back(with_row(now[next.size()], i, state[k]));
      return next;
    });
    states_ = permute(arrays, range(varying_.size(), arrays.size()));
    return with_varying(arrays);
  }

  /// The gradient of what is only passed on adds up from step to step.
  [[gnu::cold]] Values backwards(const Values& gradients) const {
    if (count_ < 0) {
      recorder_.fail(at_its_place(recorder_.module, op_,
                                  Error("while: a gradient needs to know the number of iterations; use scan, or count "
                                        "an integer up to a constant")));
      return gradients;
    }
    const Values none = Moving<V>(x_.values).changes;
    const Dims carried = settled(existing(gradients), [&](const Values& state, const Dims& places) {
      return sweep_.pulled(body(), state, moving_, with_values_at(none, places, spelled_out(none, state, places)));
    });
    const Values found =
        repeated(recorder_, count_, spelled_out(gradients, x_.values, carried), [&](const V& i, const Values& now) {
          Values state = x_.values;
          for (std::int64_t k = 0; k < saved_.size(); ++k)
            state[saved_[k]] = row_of(states_[k], count_ - 1 - i, sizes_of(state[saved_[k]]));
          return spelled_out(sweep_.pulled(body(), state, moving_, with_values_at(none, carried, now)), state, carried);
        });
    return with_values_at(none, carried, found);
  }

  Sweep<V>& sweep_;
  Recorder& recorder_;
  Instruction op_;
  Moving<V> x_;
  std::int64_t size_;
  Dims varying_, moving_;  // places in the state
  std::int64_t count_ = -1;
  Dims saved_;
  Values states_;  // for each of those, a row for each iteration
};

}  // namespace xshape::detail::derivative
