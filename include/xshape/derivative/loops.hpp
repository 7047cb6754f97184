// Derivatives through a `while`. Forward mode carries the tangents in the state. Reverse mode keeps a row of residuals
// for each step, and goes back over them in a second loop, so it must know the number of steps.
//
// What the body only passes on, its invariants, is left out of the new loops' states.
#pragma once

#include "xshape/derivative/linearization.hpp"

namespace xshape::detail::derivative {

template <class V>
class Loop {
 public:
  using Values = Vector<V>;

  [[gnu::cold]] Loop(Context& context, const Application& at)
      : context_(context),
        recorder_(context.recorder),
        at_(at),
        initial_(at.operands),
        body_(at.op.callees[1]),
        varying_(places_in(at.is_made)) {
    const Mask is_active = context.dependence.active_state(body_, existing(initial_.tangents));
    for (const std::int64_t i : places_in(context.dependence.useful_state(body_, at.is_wanted)))
      if (is_active[i]) (at.is_made[i] ? carried_ : invariants_).push_back(i);
  }

  WithTangents results(Tape<V>* tape) const {
    if (carried_.empty()) return WithTangents::still(primal_results(recorder_, at_));
    return tape == nullptr ? in_forward_mode() : in_reverse_mode(*tape);
  }

 private:
  /// What the way back needs.
  struct Trail {
    CountedLoop counted{};
    Dims varying{};  // but for the counter
    Dims carried{}, invariants{};
    Values initial{};
    Linearization<V> step{};
    Values residuals{};  // with a row for each step
  };

  Mask carried_mask() const { return mask_of(carried_, initial_.primals.size()); }

  [[gnu::cold]] WithTangents in_forward_mode() const {
    const auto state_of = [&](const Values& arrays) {
      return WithTangents{with_values_at(initial_.primals, varying_, arrays),
                          with_values_at(initial_.tangents, carried_, arrays, varying_.size())};
    };
    const auto arrays_of = [&](const WithTangents& state) {
      return joined(permute(state.primals, varying_), or_zeros(state.tangents, state.primals, carried_));
    };
    const Sweep<V> sweep(context_);
    const auto goes_on = [&](const Values& now) {
      return sweep.primals_through(at_.op.callees[0], state_of(now).primals)[0];
    };
    const auto step = [&](const Values& now) { return arrays_of(sweep.through(body_, state_of(now), carried_mask())); };
    return state_of(loop(recorder_, arrays_of(initial_), goes_on, step));
  }

  [[gnu::cold]] WithTangents in_reverse_mode(Tape<V>& tape) const {
    Vector<KnownInteger> known;
    for (const V& each : initial_.primals) known.push_back(known_integer(each));
    Trail trail{LoopCounter(context_.flow, at_.op, known).counted(), {}, carried_, invariants_, initial_.primals};
    if (trail.counted.steps < 0)
      recorder_.fail(at_its_place(recorder_.module.file, at_.op,
                                  Error("while: a gradient needs to know the number of iterations; use scan, or count "
                                        "an integer up to a constant")));
    if (trail.counted.steps <= 0) return initial_;

    for (const std::int64_t i : varying_)
      if (i != trail.counted.counter) trail.varying.push_back(i);
    trail.step = linearized(trail.varying, trail.counted.counter);
    if (!recorder_.ok()) return initial_;
    trail.step.keep_for_steps(trail.varying.size());
    trail.step.put_off_products(invariants_.size());
    const Values last = there(trail);
    const auto pullback = [trail](const Values& cotangents, const Values& sums) {
      return back(trail, cotangents, sums);
    };
    return tape.with_pullback(initial_.tangents, last, carried_, pullback);
  }

  /// From the `varying` part of the state, and then the counter, to the next such part.
  Linearization<V> linearized(const Dims& varying, std::int64_t counter) const {
    const Roles roles{joined(varying, Dims{counter}), joined(carried_, invariants_), invariants_};
    const auto body = [&](const Sweep<V>& sweep, const WithTangents& state) {
      return sweep.through(body_, state, carried_mask()).at(varying);
    };
    return {context_,
            initial_.primals,
            roles,
            shapes_of(permute(initial_.primals, varying)),
            places_in(permute(carried_mask(), varying)),
            body};
  }

  /// Its value before step i.
  static V counter_at(const Trail& trail, const V& i) {
    const ElementType type = type_of(trail.initial[trail.counted.counter]);
    if (trail.counted.start == 0 && trail.counted.stride == 1) return converted(i, type);
    return converted(V(converted(i, ElementType::s64)) * trail.counted.stride + trail.counted.start, type);
  }

  enum class Order : bool { first_to_last, last_to_first };

  /// Sets the state to `body(i, state)` for each step i. The body gives more arrays after it, of the shapes `rows`,
  /// which are stacked.
  static Values each_step(const Trail& trail, Order order, Values state, const Vector<DynShape>& rows,
                          const auto& body) {
    Recorder& recorder = *state[0].recorder();
    const std::int64_t steps = trail.counted.steps, count = state.size();
    for (const DynShape& row : rows) state.push_back(rows_for(recorder, steps, row));
    return repeated(recorder, steps, state, [&](const V& done, const Values& now) {
      const V i = order == Order::first_to_last ? done : V(steps - 1 - done);
      Values next = body(i, part_of(now, 0, count));
      for (std::int64_t k = count; k < now.size(); ++k) next[k] = with_row(now[k], i, next[k]);
      return next;
    });
  }

  /// The loop itself, which gives the last state, and leaves the residuals in the trail.
  Values there(Trail& trail) const {
    const auto [steps, counter, start, stride] = trail.counted;
    const std::int64_t count = trail.varying.size();
    Values arrays = permute(initial_.primals, trail.varying);
    arrays = each_step(
        trail, Order::first_to_last, arrays, trail.step.residual_shapes(),
        [&](const V& i, const Values& now) { return trail.step.forward(joined(now, Values{counter_at(trail, i)})); });
    trail.residuals = part_of(arrays, count, arrays.size() - count);
    Values last = with_values_at(initial_.primals, trail.varying, arrays);
    last[counter] = filled_like(last[counter], Number::of_signed(start + steps * stride));
    return last;
  }

  /// The cotangent of an invariant adds up from step to step.
  [[gnu::cold]] static Values back(const Trail& trail, const Values& cotangents, Values sums) {
    Values linear =
        joined(or_zeros(cotangents, trail.initial, trail.carried), or_zeros(sums, trail.initial, trail.invariants));
    const std::int64_t count = linear.size();
    linear =
        each_step(trail, Order::last_to_first, linear, trail.step.factor_shapes(), [&](const V& i, const Values& now) {
          Values varying = Values::filled(trail.varying.size(), {}), residuals;
          varying.push_back(counter_at(trail, i));
          for (const V& rows : trail.residuals) residuals.push_back(row_of(rows, i));
          return trail.step.backward(varying, residuals, now);
        });
    for (std::int64_t k = 0; k < trail.carried.size(); ++k)
      sums[trail.carried[k]] = plus(sums[trail.carried[k]], linear[k]);
    const Values totals =
        trail.step.with_products(part_of(linear, trail.carried.size(), trail.invariants.size()),
                                 joined(trail.residuals, part_of(linear, count, linear.size() - count)));
    return with_values_at(sums, trail.invariants, totals);
  }

  Context& context_;
  Recorder& recorder_;
  const Application& at_;
  const WithTangents& initial_;
  std::int64_t body_;
  // Places in the state: all but the invariants; those of them with a tangent; and the invariants with one.
  Dims varying_, carried_, invariants_;
};

}  // namespace xshape::detail::derivative
