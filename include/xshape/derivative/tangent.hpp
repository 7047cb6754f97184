// The tangents of one op's results. Each rule is linear in those of the operands, so that reverse mode can transpose
// what it records.
#pragma once

#include <utility>

#include "xshape/derivative/matrices.hpp"
#include "xshape/derivative/partials.hpp"
#include "xshape/derivative/simpler.hpp"
#include "xshape/derivative/transpose.hpp"
#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/plan/runnable.hpp"
#include "xshape/reference/reduce.hpp"

namespace xshape::detail::derivative {

template <class V>
class Tangent {
 public:
  using Values = Vector<V>;

  /// The op gives `y` for the operands, some of which have tangents.
  Tangent(Recorder& recorder, const Instruction& op, const WithTangents& operands, const Values& y, const Mask& wanted)
      : recorder_(recorder),
        op_(op),
        x_(operands.primals),
        dx_(operands.tangents),
        y_(y),
        wanted_(wanted),
        reducer_(op.callees.empty() ? Opcode::call : sole_opcode(recorder.module.functions[op.callees.back()])) {}

  /// False for a fold that must be written as simpler ops first, and for the like.
  bool has_one() const {
    if (!Simpler<V>::takes(op_)) return true;
    if (op_.opcode != Opcode::reduce && op_.opcode != Opcode::reduce_window) return false;
    if (x_.size() != 2 || exists(dx_[1])) return false;
    return reducer_ == Opcode::add || (is_extreme() && (op_.opcode == Opcode::reduce || !is_dilated()));
  }

  /// For each result. If a wanted one has no derivative, the recorder fails.
  [[gnu::cold]] Values tangents() const {
    const Opcode opcode = op_.opcode;
    if (is_linear(opcode)) return {on_tangents()};
    if (is_elementwise(opcode)) return {elementwise()};
    switch (opcode) {
      case Opcode::copy: return nothing_for(y_);  // stop_gradient
      case Opcode::opt_barrier: return dx_;
      case Opcode::dot:
      case Opcode::convolution:
        return {plus(exists(dx_[0]) ? on({dx_[0], x_[1]}) : V(), exists(dx_[1]) ? on({x_[0], dx_[1]}) : V())};
      case Opcode::reduce:
      case Opcode::reduce_window: return {fold()};
      case Opcode::select_and_scatter:
        if (reducer_ != Opcode::add) break;
        return {plus(exists(dx_[1]) ? on({x_[0], dx_[1], scalar_like(x_[2], 0)}) : V(),
                     exists(dx_[2]) ? spread(dx_[2], sizes_of(y_[0])) : V())};
      case Opcode::scatter: return scatter();
      case Opcode::sort: return sort();
      case Opcode::topk: return {taken_along(dx_[0], y_[1], sizes_of(y_[1]).size() - 1), {}};
      case Opcode::cholesky: return {Matrices<V>::of_cholesky(y_[0], dx_[0], op_.attributes.get<bool>(Key::lower))};
      case Opcode::triangular_solve: return {triangular_solve()};
      case Opcode::call: return known_function();
      case Opcode::custom_call:
        if (op_.user_op) return of_user_op();
        if (is_identity_call(op_)) return dx_;
        if (is_factorisation(op_)) return factors();
        break;
      default: break;
    }
    return has_none();
  }

  /// The largest or the least of each window, which a sweep takes in its own way, with the next two.
  bool is_pooling() const { return op_.opcode == Opcode::reduce_window && is_extreme() && running_axis() < 0; }

  /// The function that chooses a window's element.
  std::int64_t chooser() const {
    const auto prefers = [&](const Values& p) { return reducer_ == Opcode::maximum ? p[0] >= p[1] : p[0] <= p[1]; };
    return function_of(recorder_, "prefers", shapes_of(Values{x_[1], x_[1]}), prefers).function;
  }

  /// An initial value that is finite may itself be the extreme.
  V unless_initial(const V& tangent) const {
    const std::byte* const initial = known_element(x_[1]);
    if (initial != nullptr && __builtin_isinf(load(type_of(x_[1]), initial).as_double()) != 0) return tangent;
    return only_where(xshape::ne(y_[0], x_[1]))(tangent);
  }

 private:
  Values refused(const Text& why) const {
    recorder_.fail(at_its_place(recorder_.module.file, op_, Error(why)));
    return nothing_for(y_);
  }

  Values has_none() const {
    const auto target = op_.attributes.get<std::string_view>(Key::custom_call_target);
    return refused(format("{}{}{} has no derivative; if it is to count as a constant, put it inside stop_gradient",
                          op_.opcode, target.empty() ? "" : " ", target));
  }

  Values of_user_op() const {
    const Values given = joined(x_, or_zeros(dx_, x_, range(0, x_.size())));
    const Id id = op_.user_op->tangent(recorder_, ids_of(recorder_, given));
    if (id == no_id) return has_none();
    if (compatible(recorder_.shape(id), op_.shape)) return members_of(id);
    return refused(format("{}: the jvp gives {}, but the op gives {}",
                          op_.attributes.get<std::string_view>(Key::custom_call_target), recorder_.shape(id),
                          op_.shape));
  }

  /// A tuple cannot be transposed, so the members of one that was just made are taken as they were.
  Values members_of(Id id) const {
    const Instruction made = recorder_.function_of(recorder_.node(id))->instructions[id];
    if (made.opcode != Opcode::tuple) return unpacked(V(recorder_, id));
    Values members;
    for (const Id member : made.operands) members.push_back({recorder_, member});
    return members;
  }

  bool is_extreme() const {
    return (reducer_ == Opcode::maximum || reducer_ == Opcode::minimum) && is_floating(type_of(y_[0]));
  }

  bool is_dilated() const {
    const auto window = op_.attributes.get<Window>();
    for (std::int64_t k = 0; k < window.sizes.size(); ++k)
      if (window[k].base_dilation != 1 || window[k].window_dilation != 1) return true;
    return false;
  }

  std::int64_t running_axis(bool backwards) const {
    return reference::running_dimension(op_.attributes.get<Window>(), sizes_of(x_[0]), backwards);
  }
  std::int64_t running_axis() const { return larger(running_axis(false), running_axis(true)); }

  V on(const Values& operands) const { return again(recorder_, op_, operands); }

  V on_tangents() const {
    Values operands = x_;
    for (std::int64_t i = 0; i < x_.size(); ++i)
      if (is_one_of(type_of(x_[i]), inexact_kinds)) operands[i] = or_zeros(dx_[i], x_[i]);
    return on(operands);
  }

  [[gnu::cold]] V elementwise() const {
    const V& y = y_[0];
    if (meaning_of(op_) == Meaning::relu && !exists(dx_[1])) return relu_partial(y)(dx_[0]);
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
  [[gnu::cold, gnu::noinline]] V sum_of_partials() const {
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

  V fold() const {
    if (reducer_ == Opcode::add) return on_tangents();
    if (op_.opcode == Opcode::reduce_window)
      return unless_initial(taken_along(dx_[0], running_positions(), running_axis()));
    const Dims sizes = sizes_of(x_[0]), axes = op_.attributes.list(Key::dimensions);
    const V spread_y = spread(y_[0], sizes, complement(axes, sizes.size()));
    const auto total = [&](const V& all) { return V(summed(all, axes)); };
    return extreme_partial(widened(y_[0]), widened(x_[0]), widened(spread_y), total)(widened(dx_[0]));
  }

  /// Ties are counted in at least f32.
  static V widened(const V& x) { return converted(x, rules::wide_type(type_of(x))); }

  /// Where each running extreme first stands. That is the last place so far where the extreme changed, or going
  /// backwards, where an element equalled it.
  V running_positions() const {
    const Dims sizes = sizes_of(x_[0]);
    const std::int64_t axis = running_axis(), last = sizes[axis] - 1;
    const V places = positions(recorder_, sizes, axis);
    const auto running = [&](Opcode opcode, const V& is_candidate, std::int64_t otherwise) {
      const V initial = scalar_like(places, static_cast<double>(otherwise));
      return record(Opcode::reduce_window, {xshape::select(is_candidate, places, initial), initial}, op_.attributes,
                    {combiner(opcode, places)});
    };
    if (running_axis(true) >= 0) return running(Opcode::minimum, xshape::eq(x_[0], y_[0]), last);
    const V before = padded_along(part_along(y_[0], axis, 0, last), scalar_like(y_[0], 0), axis, 1, 0);
    return running(Opcode::maximum, xshape::ne(y_[0], before), 0);
  }

  Values scatter() const {
    const Function& function = recorder_.module.functions[op_.callees[0]];
    if (x_.size() != 3 || !(reducer_ == Opcode::add || is_extreme() || replaces(function)))
      return refused(
          "scatter has a derivative only for one operand, whose elements it replaces, adds to or takes the extreme of");
    if (!is_extreme()) return {on_tangents()};

    const auto dims = op_.attributes.get<ScatterDims>();
    const V y = widened(y_[0]), &indices = x_[1];
    const V dx = widened(or_zeros(dx_[0], x_[0])), updates = widened(or_zeros(dx_[2], x_[2]));
    const Dims sizes = sizes_of(updates);
    if (sizes.contains(0)) return {dx};
    const V holds = as_number(xshape::eq(widened(x_[0]), y), y);
    const V updates_hold = as_number(xshape::eq(widened(x_[2]), scatter_targets(y, indices, sizes, dims)), y);
    return {scatter_added(V(dx * holds), indices, V(updates * updates_hold), dims) /
            scatter_added(holds, indices, updates_hold, dims)};
  }

  V triangular_solve() const {
    const auto options = op_.attributes.get<TriangularSolveOptions>();
    return on({x_[0], plus(dx_[1], exists(dx_[0]) ? Matrices<V>::of_triangular_solve(options, dx_[0], y_[0]) : V())});
  }

  /// A call with a Meaning. Text may claim one for any function.
  Values known_function() const {
    const Meaning meaning = meaning_of(op_);
    const bool has_right_side = meaning == Meaning::solve || meaning == Meaning::lstsq;
    const DynShape matrix = shape_in(x_[0]);
    if (x_.size() != (has_right_side ? 2 : 1) || y_.size() != (meaning == Meaning::lstsq ? 2 : 1) ||
        !rules::check_factorable("", matrix) || (meaning != Meaning::det && shape_in(y_[0]).rank() != matrix.rank()))
      return refused("a call is marked as a function of matrices that it cannot be");
    const auto times = [](const V& a, const V& b) { return exists(a) && exists(b) ? Matrices<V>::times(a, b) : V(); };
    if (meaning == Meaning::det) return {Matrices<V>::of_det(x_[0], y_[0], dx_[0])};
    if (meaning == Meaning::solve) return {on({x_[0], plus(dx_[1], exists(dx_[0]) ? V(-times(dx_[0], y_[0])) : V())})};
    const V of_inverse = exists(dx_[0]) ? Matrices<V>::of_pinv(x_[0], y_[0], dx_[0]) : V();
    if (meaning == Meaning::pinv) return {of_inverse};
    return {of_inverse, plus(times(of_inverse, x_[1]), times(y_[0], dx_[1]))};
  }

  static V taken_along(const V& x, const V& indices, std::int64_t axis) {
    const std::int64_t rank = sizes_of(x).size();
    const Dims others = complement({axis}, rank);
    return gathered(x, indices, {{}, {axis}, {axis}, rank, Dims::filled(rank, 1), others, others});
  }

  /// The positions are sorted along with the operands.
  Values sort() const {
    const std::int64_t axis = op_.attributes.list(Key::dimensions)[0];
    const Values operands = joined(x_, Values{positions(recorder_, sizes_of(x_[0]), axis)});
    Function less = recorder_.module.functions[op_.callees[0]];
    Vector<DynShape> scalars = less.program_shape().parameters;
    scalars = joined(scalars, Vector<DynShape>::filled(2, DynShape(ElementType::s32)));
    const Closure with_positions = function_of(recorder_, "less", scalars, [&](const Values& p) {
      Values all;
      for (const Instruction& each : less.instructions)
        all.push_back(each.opcode == Opcode::parameter ? p[each.number]
                                                       : again(recorder_, each, permute(all, each.operands)));
      return all[less.root];
    });
    const V order = record(Opcode::sort, operands, AttributeMap(op_.attributes).set(Key::is_stable, true),
                           {with_positions.function})
                        .element(x_.size());
    Values tangents;
    for (const V& each : dx_) tangents.push_back(exists(each) ? taken_along(each, order, axis) : each);
    return tangents;
  }

  /// The reflectors of QR have no derivative, only Q has. So the sweep gives orgqr the tangent of the matrix that they
  /// came from, in the place of that of their scales.
  Values factors() const {
    constexpr const char* no_reflectors = "qr: only Q and R have a derivative, and not the reflectors";
    const Lapack call = lapack_of(op_.attributes);
    if (is_imported(call.routine))
      return refused("this routine of LAPACK has no derivative here; export the derivative from JAX");
    if (call.routine == Routine::orgqr) {
      if (!exists(dx_[1]) || Matrices<V>::columns(y_[0]) != sizes_of(x_[1]).back()) return refused(no_reflectors);
      return {Matrices<V>::of_q(y_[0], x_[0], dx_[1])};
    }
    if (call.routine == Routine::geqrf && wanted_[1]) return refused(no_reflectors);
    Values tangents = Matrices<V>::of_routine(call, x_[0], y_, dx_[0]);
    for (const std::int64_t i : places_in(wanted_))
      if (exists(tangents[i]) && sizes_of(tangents[i]) != sizes_of(y_[i]))
        return refused("svd: only the thin form has a derivative");
    return tangents;
  }

  Recorder& recorder_;
  const Instruction& op_;
  const Values &x_, &dx_, &y_;
  const Mask& wanted_;
  Opcode reducer_;
};

}  // namespace xshape::detail::derivative
