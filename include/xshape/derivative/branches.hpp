// Derivatives through a `conditional`. Forward mode gives the tangents as more results. Reverse mode gives residuals,
// and goes back through a second conditional that takes the same branch.
#pragma once

#include "xshape/derivative/linearization.hpp"

namespace xshape::detail::derivative {

template <class V>
class Branches {
 public:
  using Values = Vector<V>;

  [[gnu::cold]] Branches(Context& context, const Application& at)
      : context_(context), at_(at), selector_(at.operands.primals[0]), made_(places_in(at.is_made)) {
    const Dims starts = leaf_starts(at.operand_shapes);
    Mask is_active = Mask::filled(at.is_made.size(), false);
    for (std::int64_t b = 0; b < count(); ++b) {
      Dims& places = arguments_of_.push_back({});
      for (std::int64_t k = starts[b + 1]; k < starts[b + 2]; ++k) places.push_back(place_of_operand(k));
      const Mask own = existing(permute(distinct_.tangents, places));
      Dependence::add_to(is_active, context.dependence.active_results(at.op.callees[b], own));
    }
    for (std::int64_t k = 0; k < made_.size(); ++k)
      if (is_active[made_[k]] && at.is_wanted[made_[k]]) moving_.push_back(k);
  }

  WithTangents results(Tape<V>* tape) const {
    if (moving_.empty()) return WithTangents::still(primal_results(context_.recorder, at_));
    const WithTangents made = tape == nullptr ? in_forward_mode() : in_reverse_mode(*tape);
    const Values none = Values::filled(at_.is_made.size(), {});
    return {with_values_at(none, made_, made.primals), with_values_at(none, made_, made.tangents)};
  }

 private:
  /// What the way back needs.
  struct Trail {
    V selector{};
    Values varying{};
    Dims moving_operands{}, moving_results{};
    Vector<Linearization<V>> branches{};
    Vector<Values> residuals{};  // of each branch
  };

  std::int64_t count() const { return at_.op.callees.size(); }

  /// Among the distinct ones. Branches that share an operand then add to one sum.
  std::int64_t place_of_operand(std::int64_t k) {
    const V &primal = at_.operands.primals[k], &tangent = at_.operands.tangents[k];
    for (std::int64_t i = 0; i < distinct_.primals.size(); ++i)
      if (is_same_value(distinct_.primals[i], primal) && is_same_value(distinct_.tangents[i], tangent)) return i;
    distinct_.primals.push_back(primal);
    distinct_.tangents.push_back(tangent);
    return distinct_.primals.size() - 1;
  }

  /// The results that are not just passed on.
  WithTangents through_branch(const Sweep<V>& sweep, std::int64_t b, const WithTangents& operands) const {
    return sweep.through(at_.op.callees[b], operands.at(arguments_of_[b]), at_.is_wanted).at(made_);
  }

  [[gnu::cold]] WithTangents in_forward_mode() const {
    const Values both = branched(selector_, count(), made_.size() + moving_.size(), [&](std::int64_t b) {
      const WithTangents y = through_branch(Sweep<V>(context_), b, distinct_);
      return joined(y.primals, or_zeros(y.tangents, y.primals, moving_));
    });
    const Values primals = part_of(both, 0, made_.size());
    return {primals, with_values_at(nothing_for(primals), moving_, both, made_.size())};
  }

  [[gnu::cold]] WithTangents in_reverse_mode(Tape<V>& tape) const {
    Roles roles{{}, places_in(existing(distinct_.tangents)), places_in(existing(distinct_.tangents))};
    for (std::int64_t i = 0; i < distinct_.primals.size(); ++i)
      if (known_element(distinct_.primals[i]) == nullptr) roles.varying.push_back(i);  // A loop's limit stays in sight.
    Trail trail{selector_, permute(distinct_.primals, roles.varying), roles.moving, moving_};
    const Vector<DynShape> shapes = permute(leaves(at_.op.shape), made_);
    for (std::int64_t b = 0; b < count(); ++b) {
      const auto body = [&](const Sweep<V>& sweep, const WithTangents& x) { return through_branch(sweep, b, x); };
      trail.branches.push_back({context_, distinct_.primals, roles, shapes, moving_, body});
      if (!context_.recorder.ok()) return WithTangents::still(Values::filled(made_.size(), {}));
      trail.branches.back().keep_for_branch();
    }
    const Values results = there(trail);
    const auto pullback = [trail](const Values& cotangents, const Values& sums) {
      return back(trail, cotangents, sums);
    };
    return tape.with_pullback(distinct_.tangents, results, moving_, pullback);
  }

  /// The conditional itself, which leaves the residuals in the trail. Those of the branches not taken are zeros.
  Values there(Trail& trail) const {
    Vector<DynShape> residual_shapes;
    Dims starts{0};
    for (const Linearization<V>& branch : trail.branches) {
      residual_shapes = joined(residual_shapes, branch.residual_shapes());
      starts.push_back(residual_shapes.size());
    }
    const Values all = branched(selector_, count(), made_.size() + starts.back(), [&](std::int64_t b) {
      const Values own = trail.branches[b].forward(trail.varying);
      Values residuals;
      for (const DynShape& shape : residual_shapes) residuals.push_back(filled(context_.recorder, shape, 0));
      return joined(part_of(own, 0, made_.size()),
                    with_values_at(residuals, range(starts[b], starts[b + 1]), own, made_.size()));
    });
    for (std::int64_t b = 0; b < count(); ++b)
      trail.residuals.push_back(part_of(all, made_.size() + starts[b], starts[b + 1] - starts[b]));
    return part_of(all, 0, made_.size());
  }

  [[gnu::cold]] static Values back(const Trail& trail, const Values& cotangents, const Values& sums) {
    const Values linear = joined(permute(cotangents, trail.moving_results), permute(sums, trail.moving_operands));
    const auto branch = [&](std::int64_t b) {
      return trail.branches[b].backward(trail.varying, trail.residuals[b], linear);
    };
    return with_values_at(sums, trail.moving_operands,
                          branched(trail.selector, trail.branches.size(), trail.moving_operands.size(), branch));
  }

  Context& context_;
  const Application& at_;
  V selector_;
  WithTangents distinct_;      // the operands of all branches
  Vector<Dims> arguments_of_;  // each branch, among those
  Dims made_;                  // the results that are not just passed on
  Dims moving_;                // among those, the ones with a tangent
};

}  // namespace xshape::detail::derivative
