// A Jacobian has a block for each array of the result and each differentiated array of the arguments. Forward mode
// finds it a column at a time, and reverse mode a row at a time.
#pragma once

#include "xshape/derivative/sweep.hpp"

namespace xshape::detail::derivative {

template <class V>
class Jacobian {
 public:
  using Values = Vector<V>;

  /// By the arrays `chosen` among `x`.
  Jacobian(Context& context, std::int64_t function, const Values& x, const Dims& chosen)
      : context_(context),
        recorder_(context.recorder),
        function_(function),
        x_(x),
        chosen_(chosen),
        inputs_(shapes_of(permute(x, chosen))),
        outputs_(leaves(recorder_.signature({function}).result)),
        blocks_(Values::filled(inputs_.size() * outputs_.size(), {})) {}

  bool has_fewer_rows() const { return elements_in(outputs_) < elements_in(inputs_); }

  [[gnu::cold]] Values by_columns() {
    for (std::int64_t in = 0; in < inputs_.size() && recorder_.ok(); ++in) {
      const Values columns = for_each_unit(inputs_[in], outputs_, [&](const V& unit) {
        WithTangents arguments = WithTangents::still(x_);
        arguments.tangents[chosen_[in]] = unit;
        return Sweep<V>(context_).through(function_, arguments, Mask::filled(outputs_.size(), true)).tangents;
      });
      for (std::int64_t out = 0; out < outputs_.size(); ++out)
        set_block(out, in, transposed(columns[out], joined(range(1, outputs_[out].rank() + 1), Dims{0})));
    }
    return blocks_;
  }

  [[gnu::cold]] Values by_rows() {
    for (std::int64_t out = 0; out < outputs_.size() && recorder_.ok(); ++out) {
      const Values rows = for_each_unit(outputs_[out], inputs_, [&](const V& unit) {
        Values seeds = Values::filled(outputs_.size(), {});
        seeds[out] = unit;
        return permute(PulledBack<V>(context_, function_, x_, chosen_, seeds).cotangents, chosen_);
      });
      for (std::int64_t in = 0; in < inputs_.size(); ++in) set_block(out, in, rows[in]);
    }
    return blocks_;
  }

 private:
  static std::int64_t elements_in(const Vector<DynShape>& arrays) {
    std::int64_t count = 0;
    for (const DynShape& array : arrays) count += element_count(array);
    return count;
  }

  /// Stacks the arrays of the shapes `found` that `find(unit)` gives, for each array of the shape `seeded` that has
  /// one 1.
  Values for_each_unit(const DynShape& seeded, const Vector<DynShape>& found, const auto& find) const {
    const std::int64_t count = element_count(seeded);
    if (count > INT32_MAX) recorder_.fail(error("{} has too many elements", {seeded}));
    const auto step = [&](const V& i, Values stacks) {
      const V is_here = xshape::eq(V(positions(recorder_, {count}, 0)), i);
      const Values lines = find(reshaped(converted(is_here, seeded.element_type()), seeded.sizes()));
      for (const std::int64_t k : places_in(existing(lines))) stacks[k] = with_row(stacks[k], i, lines[k]);
      return stacks;
    };
    Values stacks;
    for (const DynShape& each : found) stacks.push_back(rows_for(recorder_, count, each));

    // Written out, a few steps share the function's value.
    constexpr std::int64_t most_written_out = 8;
    if (count > most_written_out) return repeated(recorder_, count, stacks, step);
    for (int i = 0; i < count; ++i) stacks = step(filled(recorder_, DynShape(ElementType::s32), i), stacks);
    return stacks;
  }

  void set_block(std::int64_t out, std::int64_t in, const V& elements) {
    const Dims sizes = joined(outputs_[out].sizes(), inputs_[in].sizes());
    blocks_[out * inputs_.size() + in] = converted(reshaped(elements, sizes), outputs_[out].element_type());
  }

  Context& context_;
  Recorder& recorder_;
  std::int64_t function_;
  const Values& x_;
  const Dims& chosen_;
  Vector<DynShape> inputs_, outputs_;
  Values blocks_;
};

}  // namespace xshape::detail::derivative
