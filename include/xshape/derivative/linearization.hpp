// The body of a loop or a branch, for reverse mode. Both passes are recorded once, as one function. The way forward and
// the way back are then copied out of that, each into the place where it runs, with the residuals between them.
#pragma once

#include "xshape/derivative/products.hpp"
#include "xshape/derivative/residuals.hpp"
#include "xshape/derivative/sweep.hpp"

namespace xshape::detail::derivative {

/// Places among a function's arguments.
struct Roles {
  Dims varying{};  // given anew on each way forward. The others are used as they are
  Dims moving{};   // have a cotangent
  Dims summed{};   // of those, the ones whose cotangent is added to a sum that exists already
};

template <class V>
class Linearization {
 public:
  using Values = Vector<V>;

  Linearization() = default;

  /// `body(sweep, arguments)` gives the results, which have the `shapes`. Those at `seeded` will be given cotangents.
  [[gnu::cold]] Linearization(Context& context, const Values& arguments, const Roles& roles,
                              const Vector<DynShape>& shapes, const Dims& seeded, const auto& body)
      : recorder_(&context.recorder), varying_count_(roles.varying.size()), result_count_(shapes.size()) {
    const Vector<DynShape> parameters =
        joined(joined(shapes_of(permute(arguments, roles.varying)), permute(shapes, seeded)),
               shapes_of(permute(arguments, roles.summed)));
    const Closure both = function_of(*recorder_, "linearized", parameters, [&](const Values& given) {
      const Values primals = with_values_at(arguments, roles.varying, given);
      const Values seeds = with_values_at(Values::filled(result_count_, {}), seeded, given, varying_count_);
      const Values sums = with_values_at(nothing_for(arguments), roles.summed, given, varying_count_ + seeded.size());
      Tape<V> tape(*recorder_);
      const WithTangents in = tape.with_stand_ins(primals, roles.moving);
      const WithTangents out = body(Sweep<V>(context, &tape), in);
      const Values cotangents = tape.transposed(in.tangents, sums, out.tangents, seeds);
      return tuple_of(*recorder_, joined(out.primals, or_zeros(cotangents, primals, roles.moving)));
    });
    function_ = both.function;
    linear_count_ = parameters.size() - varying_count_;
    for (const Id outer : both.captured) captured_.push_back({*recorder_, outer});
  }

  /// For a loop, where each residual takes a row for each step. The way back is given the varying argument `counter`.
  /// Costly results are kept too, unless that takes many times the memory.
  [[gnu::cold]] void keep_for_steps(std::int64_t counter) {
    constexpr double most_growth = 8;
    const Dims costs = costs_of_keeping();
    Mask sources = effects_and_varying_parameters();
    const Mask depends_on_step = depending_on(sources);
    sources[function().parameters[counter]] = false;
    const ResidualCut least(function(), costs, sources, read_on_way_back());
    for (const Id i : places_in(depends_on_step))
      sources[i] = sources[i] || is_costly(function().instructions[i].opcode);
    const ResidualCut quickest(function(), costs, sources, read_on_way_back());
    residuals_ = quickest.cost <= most_growth * least.cost ? quickest.kept : least.kept;
  }

  /// For a branch. The way back is given all the varying arguments, so a residual is worth it only if it is far
  /// smaller.
  [[gnu::cold]] void keep_for_branch() {
    Dims costs = costs_of_keeping();
    for (const Id parameter : function().parameters) costs[parameter] = divide_up(costs[parameter], 8);
    for (const Id i : ResidualCut(function(), costs, effects_and_varying_parameters(), read_on_way_back()).kept)
      if (function().instructions[i].opcode != Opcode::parameter) residuals_.push_back(i);
  }

  /// For a loop. The way back then leaves the thin products out of its last `count` cotangents, and gives those of
  /// their factors that are no residuals.
  void put_off_products(std::int64_t count) {
    const Dims all = cotangent_ids();
    products_ = thin_products(function(), permute(all, range(all.size() - count, all.size())));
    for (const ThinProduct& product : products_)
      for (const Id factor : function().instructions[product.dot].operands)
        if (!residuals_.contains(factor) && !factors_.contains(factor)) factors_.push_back(factor);
  }

  /// Those `sums` with what was left out. `stacks` has the residuals of all steps, and then the factors.
  Values with_products(Values sums, const Values& stacks) const {
    const Values known =
        with_values_at(Values::filled(function().instructions.size(), {}), joined(residuals_, factors_), stacks);
    for (const ThinProduct& product : products_)
      sums[product.sum] = plus(sums[product.sum], product.total(function(), known));
    return sums;
  }

  Vector<DynShape> factor_shapes() const { return function().shapes(factors_); }
  Vector<DynShape> residual_shapes() const { return function().shapes(residuals_); }

  /// The results, and then the residuals.
  Values forward(const Values& varying) const {
    Values known = parameters(varying, {});
    const Dims wanted = joined(permute(root().operands, range(0, result_count_)), residuals_);
    Mask needed = mask_of(wanted, known.size());
    for (Id i = 0; i < known.size(); ++i)
      needed[i] = needed[i] || has_effect(function().instructions[i], recorder_->effects());
    return permute(completed(detail::move(known), needed), wanted);
  }

  /// The cotangents of the moving arguments, and then any factors. `linear` has those of the seeded results and then
  /// the sums, any of which may not exist.
  Values backward(const Values& varying, const Values& residuals, const Values& linear) const {
    Values known = with_values_at(parameters(varying, linear), residuals_, residuals);
    const Dims wanted = joined(cotangent_ids(), factors_);
    const Mask needed = mask_of(wanted, known.size());
    return permute(completed(detail::move(known), needed), wanted);
  }

 private:
  const Function& function() const { return recorder_->module.functions[function_]; }
  const Instruction& root() const { return function().instructions[function().root]; }
  Dims cotangent_ids() const { return permute(root().operands, range(result_count_, root().operands.size())); }

  static bool is_costly(Opcode opcode) {
    using enum Opcode;
    for (const Opcode each :
         {call, cholesky, conditional, convolution, custom_call, dot, fft, sort, triangular_solve, while_loop})
      if (opcode == each) return true;
    return false;
  }

  Mask depending_on(Mask some) const {
    for (Id i = 0; i < some.size(); ++i)
      for (const Id operand : function().instructions[i].operands) some[i] = some[i] || some[operand];
    return some;
  }

  Mask among_parameters(std::int64_t first, std::int64_t count) const {
    return mask_of(permute(function().parameters, range(first, first + count)), function().instructions.size());
  }

  Mask linear_values() const { return depending_on(among_parameters(varying_count_, linear_count_)); }

  /// What calls the user must not run again.
  Mask effects_and_varying_parameters() const {
    Mask sources = among_parameters(0, varying_count_);
    for (Id i = 0; i < sources.size(); ++i)
      sources[i] = sources[i] || has_effect(function().instructions[i], recorder_->effects());
    return sources;
  }

  Mask read_on_way_back() const {
    Mask is_read = mask_of(cotangent_ids(), function().instructions.size());
    for (const Id i : places_in(linear_values()))
      if (i != function().root)
        for (const Id operand : function().instructions[i].operands) is_read[operand] = true;
    return is_read;
  }

  /// Its bytes, and some more for the steps that store and load it.
  Dims costs_of_keeping() const {
    const Mask is_linear = linear_values();
    Dims costs;
    for (const Instruction& op : function().instructions) {
      const std::int64_t cost = op.shape.is_array() ? 64 + byte_size(op.shape) : ResidualCut::cannot_be_kept;
      costs.push_back(is_linear[costs.size()] ? 0 : cost);
    }
    return costs;
  }

  /// A value for each instruction, of which only the parameters' exist.
  Values parameters(const Values& varying, Values linear) const {
    linear.resize(linear_count_);
    return with_values_at(Values::filled(function().instructions.size(), {}), function().parameters,
                          joined(joined(varying, linear), captured_));
  }

  /// Records the `needed` instructions, from the `known` ones. A parameter that is not known is zero, and so is a
  /// product that is put off.
  [[gnu::cold]] Values completed(Values known, const Mask& needed) const {
    const auto spelled_out = [&](Id i) {
      return exists(known[i]) ? known[i] : filled(*recorder_, function().instructions[i].shape, 0);
    };
    Mask is_given = existing(known);
    for (const ThinProduct& product : products_) is_given[product.term] = true;
    for (const Id i : places_in(with_dependencies(function(), needed, is_given))) {
      const Instruction op = function().instructions[i];
      if (is_given[i] || op.opcode == Opcode::parameter) continue;
      if (op.opcode == Opcode::add && exists(known[op.operands[0]]) != exists(known[op.operands[1]])) {
        known[i] = plus(known[op.operands[0]], known[op.operands[1]]);
        continue;
      }
      Values operands;
      for (const Id operand : op.operands) operands.push_back(spelled_out(operand));
      known[i] = again(*recorder_, op, operands);
    }
    for (const Id i : places_in(needed)) known[i] = spelled_out(i);
    return known;
  }

  Recorder* recorder_ = nullptr;
  std::int64_t function_ = -1;  // of (varying arguments, cotangents, sums, captured values) -> (results, cotangents)
  std::int64_t varying_count_ = 0, linear_count_ = 0, result_count_ = 0;
  Values captured_;
  Dims residuals_, factors_;
  Vector<ThinProduct> products_;
};

}  // namespace xshape::detail::derivative
