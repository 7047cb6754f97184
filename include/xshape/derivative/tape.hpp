// The second pass of reverse mode. All that a sweep has recorded from the tape's stand-ins is linear in them, and the
// tape transposes it, last to first.
#pragma once

#include <utility>

#include "xshape/core/callback.hpp"
#include "xshape/derivative/transpose.hpp"

namespace xshape::detail::derivative {

template <class V>
class Tape {
 public:
  using Values = Vector<V>;

  /// Takes the cotangents of an op's results, and the sums so far of those of its operands, and gives the new sums. It
  /// is given the sums so that a part of one can be added to in place.
  using Pullback = Callback<Values(const Values& cotangents, const Values& sums)>;

  explicit Tape(Recorder& recorder) : recorder_(recorder) {}

  /// The primals, of which those at `moving` have a tangent that is nothing in particular.
  WithTangents with_stand_ins(const Values& primals, const Dims& moving) {
    WithTangents all = WithTangents::still(primals);
    for (const std::int64_t i : moving) stand_ins_.push_back((all.tangents[i] = filled_like(primals[i], 0)).node().id);
    return all;
  }

  /// The same for the results of an op that is transposed as a whole.
  WithTangents with_pullback(const Values& operand_tangents, const Values& results, const Dims& moving,
                             const Pullback& pullback) {
    WithTangents all = with_stand_ins(results, moving);
    if (!moving.empty())
      deferred_.push_back({all.tangents[moving[0]].node().id, operand_tangents, all.tangents, pullback});
    return all;
  }

  /// The cotangents of the stand-ins `in`, added to `sums`, given those of the tangents `out`.
  [[gnu::cold]] Values transposed(const Values& in, const Values& sums, const Values& out, const Values& cotangents) {
    if (!recorder_.ok()) return sums;
    last_ = recorder_.node(recorder_.last());
    find_linear_values();
    cotangents_ = Values::filled(last_.id + 1, {});
    add(in, sums);
    add(out, cotangents);
    for (Id id = last_.id; id >= 0 && recorder_.ok(); --id) {
      if (!deferred_.empty() && deferred_.back().first_result == id) {
        pull_back(deferred_.back());
        deferred_.pop_back();
      }
      if (exists(cotangents_[id]) && is_linear_[id]) transpose(id);
    }
    return cotangents_of(in);
  }

 private:
  struct Deferred {
    Id first_result = no_id;
    Values operands{}, results{};  // their tangents
    Pullback pullback{};
  };

  const Instruction& instruction(Id id) const { return recorder_.function_of(last_)->instructions[id]; }

  void find_linear_values() {
    is_linear_ = mask_of(stand_ins_, last_.id + 1);
    for (Id id = 0; id <= last_.id; ++id)
      for (const Id operand : instruction(id).operands) is_linear_[id] = is_linear_[id] || is_linear_[operand];
  }

  void add(const Values& tangents, const Values& more) {
    for (const std::int64_t i : places_in(existing(tangents))) {
      V& sum = cotangents_[tangents[i].node().id];
      sum = plus(sum, more[i]);
    }
  }

  Values cotangents_of(Values tangents) const {
    for (const std::int64_t i : places_in(existing(tangents))) tangents[i] = cotangents_[tangents[i].node().id];
    return tangents;
  }

  void pull_back(const Deferred& op) {
    const Values cotangents = cotangents_of(op.results);
    if (places_in(existing(cotangents)).empty()) return;
    Values sums = nothing_for(op.operands);  // Each is taken out, so an operand that stands twice gets it once.
    for (const std::int64_t i : places_in(existing(op.operands)))
      sums[i] = std::exchange(cotangents_[op.operands[i].node().id], V());
    add(op.operands, op.pullback(cotangents, sums));
  }

  /// The operands are taken last to first. So an update reads its part of the cotangent before that is cleared, and a
  /// plan can clear it in place.
  void transpose(Id id) {
    const Instruction op = instruction(id);
    if (element_count(op.shape) == 0) return;
    Values operands;
    for (const Id operand : op.operands) operands.push_back({recorder_, operand});
    for (std::int64_t i = operands.size() - 1; i >= 0 && recorder_.ok(); --i) {
      if (!is_linear_[op.operands[i]] || sizes_of(operands[i]).contains(0)) continue;
      V& sum = cotangents_[op.operands[i]];
      sum = Transpose<V>(op, operands, i, cotangents_[id]).added_to(sum);
    }
  }

  Recorder& recorder_;
  Dims stand_ins_;
  Vector<Deferred> deferred_;
  Node last_;  // of the sweep
  Mask is_linear_;
  Values cotangents_;
};

}  // namespace xshape::detail::derivative
