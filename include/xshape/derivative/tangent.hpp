// How the results of one op move with its operands. Each rule is linear in the operands' changes, so that reverse mode
// can transpose what it records.
#pragma once

#include <utility>

#include "xshape/derivative/matrices.hpp"
#include "xshape/derivative/partials.hpp"
#include "xshape/derivative/transpose.hpp"
#include "xshape/infer/lapack_call.hpp"
#include "xshape/plan/runnable.hpp"

namespace xshape::detail::derivative {

template <class V>
class Tangent {
 public:
  using Values = Vector<V>;

  /// The op gives `y` for `x`, some of whose changes `dx` exist.
  Tangent(Recorder& recorder, const Instruction& op, const Values& x, const Values& dx, const Values& y)
      : recorder_(recorder),
        op_(op),
        x_(x),
        dx_(dx),
        y_(y),
        reducer_(op.callees.empty() ? Opcode::call : sole_opcode(recorder.module.functions[op.callees.back()])) {}

  /// The change of each result; none at all if the op has no rule here.
  [[gnu::cold]] Values changes() const {
    const Opcode opcode = op_.opcode;
    if (is_linear(opcode)) return {on_changes()};
    if (is_elementwise(opcode)) return {elementwise()};
    switch (opcode) {
      case Opcode::copy: return meaning_of(op_) == Meaning::stop_gradient ? Values::filled(y_.size(), {}) : dx_;
      case Opcode::opt_barrier: return dx_;
      case Opcode::dot:
      case Opcode::convolution:
        return {plus(exists(dx_[0]) ? on({dx_[0], x_[1]}) : V(), exists(dx_[1]) ? on({x_[0], dx_[1]}) : V())};
      case Opcode::reduce:
      case Opcode::reduce_window: return x_.size() == 2 && !exists(dx_[1]) ? fold() : Values{};
      case Opcode::select_and_scatter:
        if (reducer_ != Opcode::add) return {};
        return {plus(exists(dx_[1]) ? on({x_[0], dx_[1], scalar_like(x_[2], 0)}) : V(),
                     exists(dx_[2]) ? spread(dx_[2], sizes_of(y_[0])) : V())};
      case Opcode::scatter: return x_.size() == 3 ? scatter() : Values{};
      case Opcode::sort: return sort();
      case Opcode::topk: return {taken_along(dx_[0], y_[1], sizes_of(y_[1]).size() - 1), {}};
      case Opcode::cholesky: return {Matrices<V>::of_cholesky(y_[0], dx_[0], op_.attributes.get<bool>(Key::lower))};
      case Opcode::triangular_solve:
        return {
            on({x_[0], plus(dx_[1], exists(dx_[0]) ? Matrices<V>::of_triangular_solve(
                                                         op_.attributes.get<TriangularSolveOptions>(), dx_[0], y_[0])
                                                   : V())})};
      case Opcode::call:
        if (meaning_of(op_) == Meaning::det) return {Matrices<V>::of_det(x_[0], y_[0], dx_[0])};
        return {on({x_[0], plus(dx_[1], exists(dx_[0]) ? -Matrices<V>::times(dx_[0], y_[0]) : V())})};
      case Opcode::custom_call: return is_sharding(op_) ? dx_ : is_factorisation(op_) ? factors() : Values{};
      default: return {};
    }
  }

  /// In the place of the change of result i.
  V missing(std::int64_t i, const Text& why) const {
    Values changes;
    for (const V& each : dx_)
      if (exists(each)) changes.push_back(each);
    Instruction call{Opcode::custom_call, rules::shape_now(y_[i])};
    call.attributes.set(Key::custom_call_target, no_derivative)
        .set(Key::backend_config, at_its_place(recorder_.module, op_, Error(why)).message());
    return again(recorder_, call, changes);
  }

  /// For the largest or the least of each window, the function that chooses its place; otherwise -1.
  std::int64_t chooser() const {
    if (op_.opcode != Opcode::reduce_window || x_.size() != 2 || exists(dx_[1]) || !is_extreme()) return -1;
    const auto window = op_.attributes.get<Window>();
    for (std::int64_t k = 0; k < window.sizes.size(); ++k)
      if (window[k].base_dilation != 1 || window[k].window_dilation != 1) return -1;
    return function_of<V>(recorder_, "prefers", shapes_of(Values{x_[1], x_[1]}),
                          [&](const Values& p) { return reducer_ == Opcode::maximum ? p[0] >= p[1] : p[0] <= p[1]; })
        .function;
  }

 private:
  bool is_extreme() const {
    return (reducer_ == Opcode::maximum || reducer_ == Opcode::minimum) && is_floating(type_of(y_[0]));
  }

  V on(const Values& operands) const { return again(recorder_, op_, operands); }

  V on_changes() const {
    Values operands = x_;
    for (std::int64_t i = 0; i < x_.size(); ++i)
      if (is_one_of(type_of(x_[i]), inexact_kinds)) operands[i] = or_zeros(dx_[i], x_[i]);
    return on(operands);
  }

  V elementwise() const {
    const V& y = y_[0];
    if (meaning_of(op_) == Meaning::relu) return relu_partial(y)(dx_[0]);
    if (is_complex(type_of(x_[0])) && (op_.opcode == Opcode::abs || op_.opcode == Opcode::sign)) {
      const V size = converted(xshape::abs(x_[0]), type_of(x_[0])), safe = size + as_number(xshape::eq(size, 0), size);
      const V growth = xshape::real(dx_[0] * (conjugate(x_[0]) / safe));
      return op_.opcode == Opcode::abs ? growth : (dx_[0] - converted(growth, type_of(y)) * y) * (size / (safe * safe));
    }
    return [&]<std::size_t... code>(std::index_sequence<code...>) {
      V sum;
      static_cast<void>(((op_.opcode == Opcode{code} && (sum = sum_of_partials<Opcode{code}>(), true)) || ...));
      return sum;
    }(std::make_index_sequence<std::size(op_table)>{});
  }

  template <Opcode code>
  V sum_of_partials() const {
    if constexpr (has_partials(code)) {
      return [&]<int... i>(std::integer_sequence<int, i...>) __attribute__((cold)) {
        const auto term = [&]<int by>() {
          return exists(dx_[by]) ? V(partial<code, by>(y_[0], x_[i]...)(dx_[by])) : V();
        };
        V sum;
        ((sum = plus(sum, term.template operator()<i>())), ...);
        return sum;
      }(std::make_integer_sequence<int, info(code).arity>{});
    } else {
      return {};
    }
  }

  Values fold() const {
    if (reducer_ == Opcode::add) return {on_changes()};
    if (op_.opcode != Opcode::reduce || !is_extreme()) return {};
    const Dims sizes = sizes_of(x_[0]), axes = op_.attributes.list(Key::dimensions);
    const V spread_y = spread(y_[0], sizes, complement(axes, sizes.size()));
    return {extreme_partial(y_[0], x_[0], spread_y, [&](const V& all) { return summed(all, axes); })(dx_[0])};
  }

  Values scatter() const {
    if (reducer_ == Opcode::add) return {on_changes()};
    const auto dims = op_.attributes.get<ScatterDims>();
    const V &y = y_[0], &indices = x_[1], dx = or_zeros(dx_[0], x_[0]), updates = or_zeros(dx_[2], x_[2]);
    const Dims sizes = sizes_of(updates);
    if (sizes.contains(0)) return {dx};
    if (is_extreme()) {
      const V holds = as_number(xshape::eq(x_[0], y), y);
      const V updates_hold = as_number(xshape::eq(x_[2], scatter_targets(y, indices, sizes, dims)), y);
      return {scatter_added(dx * holds, indices, updates * updates_hold, dims) /
              scatter_added(holds, indices, updates_hold, dims)};
    }
    const Function& function = recorder_.module.functions[op_.callees[0]];
    if (function.root != function.parameters[1]) return {};
    // The updates replace elements, and the same scatter of their numbers tells which came last.
    const DynShape number(ElementType::s64);
    const std::int64_t replace =
        function_of<V>(recorder_, "replace", {number, number}, [](const Values& p) { return p[1]; }).function;
    const V numbers = reshaped(positions<V>(recorder_, {product(sizes)}, 0, ElementType::s64) + 1, sizes);
    const V last =
        record<V>(Opcode::scatter, {filled<V>(recorder_, number.with_dims(sizes_of(y)), 0), indices, numbers},
                  op_.attributes, {replace});
    const V stays = xshape::eq(scatter_targets(last, indices, sizes, dims), numbers);
    return {
        scatter_added(xshape::select(xshape::eq(last, 0), dx, 0), indices, xshape::select(stays, updates, 0), dims)};
  }

  static V taken_along(const V& x, const V& indices, std::int64_t axis) {
    const std::int64_t rank = sizes_of(x).size();
    const Dims others = complement({axis}, rank);
    return gathered(x, indices, {{}, {axis}, {axis}, rank, Dims::filled(rank, 1), others, others});
  }

  /// The positions are sorted along with the operands.
  Values sort() const {
    const std::int64_t axis = op_.attributes.list(Key::dimensions)[0];
    const Values operands = joined(x_, Values{positions<V>(recorder_, sizes_of(x_[0]), axis)});
    Function less = recorder_.module.functions[op_.callees[0]];
    Vector<DynShape> scalars = less.program_shape().parameters;
    scalars = joined(scalars, Vector<DynShape>::filled(2, DynShape(ElementType::s32)));
    const Closure with_positions = function_of<V>(recorder_, "less", scalars, [&](const Values& p) {
      Values all;
      for (const Instruction& each : less.instructions)
        all.push_back(each.opcode == Opcode::parameter ? p[each.number]
                                                       : again(recorder_, each, permute(all, each.operands)));
      return all[less.root];
    });
    const V order = record(Opcode::sort, operands, AttributeMap(op_.attributes).set(Key::is_stable, true),
                           {with_positions.function})
                        .element(x_.size());
    Values changes;
    for (const V& each : dx_) changes.push_back(exists(each) ? taken_along(each, order, axis) : each);
    return changes;
  }

  /// The reflectors of QR have no derivative, only Q has. So what stands for that of their scales passes the change of
  /// the matrix on to orgqr.
  Values factors() const {
    const Lapack call = lapack_of(op_.attributes);
    if (call.routine == Routine::orgqr) {
      if (!exists(dx_[1]) || Matrices<V>::columns(y_[0]) != sizes_of(x_[1]).back()) return {};
      const Instruction& source = recorder_.function_of(dx_[1].node())->instructions[dx_[1].node().id];
      if (!is_missing(source) || !source.attributes.get<std::string_view>(Key::backend_config).ends_with(no_reflectors))
        return {};
      return {Matrices<V>::of_q(y_[0], x_[0], V(recorder_, source.operands[0]))};
    }
    Values changes = Matrices<V>::of_routine(call, x_[0], y_, dx_[0]);
    if (call.routine == Routine::geqrf) changes[1] = missing(1, no_reflectors);
    for (std::int64_t i = 0; i < y_.size(); ++i)
      if (exists(changes[i]) && sizes_of(changes[i]) != sizes_of(y_[i]))
        changes[i] = missing(i, "svd: only the thin form has a derivative");
    return changes;
  }

  static constexpr const char* no_reflectors = "qr: only Q and R have a derivative, and not the reflectors";

  Recorder& recorder_;
  const Instruction& op_;
  const Values &x_, &dx_, &y_;
  Opcode reducer_;
};

}  // namespace xshape::detail::derivative
