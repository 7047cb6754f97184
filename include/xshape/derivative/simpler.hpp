// Ops that have no derivative of their own, as others that have: folds by any function, and batch normalisation.
#pragma once

#include "xshape/derivative/context.hpp"
#include "xshape/derivative/windows.hpp"

namespace xshape::detail::derivative {

template <class V>
class Simpler {
 public:
  using Values = Vector<V>;

  static bool takes(const Instruction& op) {
    return op.opcode == Opcode::map || op.opcode == Opcode::reduce || op.opcode == Opcode::reduce_window ||
           op.attributes.has(Key::feature_index);
  }

  Simpler(Context& context, const Instruction& op, const Values& x)
      : context_(context), recorder_(context.recorder), op_(op), x_(x) {}

  [[gnu::cold]] Values results() const {
    if (op_.opcode == Opcode::map) return on_arrays(x_);
    if (op_.opcode != Opcode::reduce && op_.opcode != Opcode::reduce_window) return batch_norm();
    const Dims sizes = leaves(op_.shape)[0].sizes();
    Values all = permute(x_, range(0, count()));
    Values initial = each(all, [&](const V&, const V& start) { return spread(start, sizes); });
    if (op_.opcode == Opcode::reduce && sizes_of(x_[0]).contains(0)) return initial;
    if (op_.opcode == Opcode::reduce_window)
      all.push_back(filled(*x_[0].recorder(), DynShape(ElementType::pred, sizes_of(x_[0])), 1));
    // From the last axis, so that a function that prefers its first operand prefers the first element.
    for (std::int64_t axis = sizes_of(x_[0]).size() - 1; axis >= 0; --axis) {
      if (op_.opcode == Opcode::reduce_window) all = in_windows(all, axis, sizes[axis]);
      if (op_.attributes.list(Key::dimensions).contains(axis)) all = halved(all, axis);
    }
    if (all.size() > count()) initial.push_back(filled_like(all.back(), 1));
    return permute(combined(initial, each(all, [&](const V& x, const V&) { return reshaped(x, sizes); })),
                   range(0, count()));
  }

 private:
  /// Of the arrays that are folded. In windows one more follows them, which is false where there is only padding.
  std::int64_t count() const { return x_.size() / 2; }

  /// The op's function of scalars, applied to each element.
  Values on_arrays(const Values& arrays) const {
    const Values results = on_each_element(op_.callees[0], arrays, sizes_of(arrays[0]));
    return recorder_.ok() ? results : part_of(arrays, 0, leaf_count(op_.shape));
  }

  [[gnu::cold]] Values on_each_element(std::int64_t number, Values arrays, const Dims& sizes) const {
    const ArrayFlow::OfFunction& flow = context_.flow[number];
    arrays.resize(flow.arrays.size());
    for (std::int64_t i = 0; i < flow.given_by.size() && context_.count_instruction(); ++i) {
      const Instruction op = recorder_.module.functions[number].instructions[i];
      if (op.opcode == Opcode::parameter || !flow.makes_any(i)) continue;
      const Values operands = permute(arrays, flow.read_by(op));
      const Values results =
          is_plain_call(op) ? on_each_element(op.callees[0], operands, sizes) : Values{widened(op, operands, sizes)};
      if (recorder_.ok()) arrays = with_values_at(detail::move(arrays), flow.given_by[i], results);
    }
    return permute(arrays, flow.results);
  }

  /// An op on scalars, as the same op on arrays.
  V widened(Instruction op, const Values& operands, const Dims& sizes) const {
    using enum Opcode;
    const Opcode opcode = op.opcode;
    if (op.shape.is_scalar() && opcode == constant) return spread(again(recorder_, op, {}), sizes);
    if (op.shape.is_scalar() && (opcode == reshape || opcode == broadcast)) return operands[0];
    if (!op.shape.is_scalar() || !(is_elementwise(opcode) || opcode == bitcast_convert || opcode == copy))
      recorder_.fail(error("a function of scalars that uses {} has no derivative; use elementwise ops", {opcode}));
    op.shape = op.shape.with_dims(sizes);
    return again(recorder_, op, operands);
  }

  /// `make(array, its initial value)` for each.
  Values each(const Values& arrays, const auto& make) const {
    Values made;
    for (const V& array : arrays)
      made.push_back(make(array, made.size() < count() ? x_[count() + made.size()] : scalar_like(array, 0)));
    return made;
  }

  Values combined(const Values& a, const Values& b) const {
    Values both = on_arrays(joined(permute(a, range(0, count())), permute(b, range(0, count()))));
    if (a.size() == count()) return both;
    for (std::int64_t k = 0; k < count(); ++k)
      both[k] = xshape::select(b.back(), xshape::select(a.back(), both[k], b[k]), a[k]);
    both.push_back(a.back() | b.back());
    return both;
  }

  Values part(const Values& all, std::int64_t axis, std::int64_t start, std::int64_t number,
              std::int64_t stride = 1) const {
    return each(
        all, [&](const V& x, const V&) { return part_along(x, axis, start, start + extent(number, stride), stride); });
  }

  /// Neighbours are combined until one is left. An odd one out waits.
  Values halved(Values all, std::int64_t axis) const {
    Values rest;
    for (std::int64_t size = sizes_of(all[0])[axis]; size > 0; size /= 2) {
      if (size % 2 == 1)
        rest = rest.empty() ? part(all, axis, size - 1, 1) : combined(part(all, axis, size - 1, 1), rest);
      if (size > 1) all = combined(part(all, axis, 0, size / 2, 2), part(all, axis, 1, size / 2, 2));
    }
    return rest;
  }

  /// A window is made of runs whose lengths are powers of 2, and each of those of two shorter ones.
  Values in_windows(const Values& all, std::int64_t axis, std::int64_t number) const {
    const WindowDim window = op_.attributes.get<Window>()[axis];
    Values runs = each(all, [&](const V& x, const V& start) {
      return padded_along(x, start, axis, window.padding_low, window.padding_high, window.base_dilation - 1);
    });
    Values folded;
    for (std::int64_t length = 1; length <= window.size; length *= 2) {
      if ((window.size & length) != 0) {
        const Values next = part(runs, axis, window.size % length * window.window_dilation, number, window.stride);
        folded = folded.empty() ? next : combined(folded, next);
      }
      const std::int64_t shift = length * window.window_dilation, left = sizes_of(runs[0])[axis] - shift;
      if (2 * length <= window.size) runs = combined(part(runs, axis, 0, left), part(runs, axis, shift, left));
    }
    return folded;
  }

  Values batch_norm() const {
    const V& x = x_[0];
    const Dims sizes = sizes_of(x), feature{op_.attributes.get(Key::feature_index)},
               others = complement(feature, sizes.size());
    const std::int64_t number = product(permute(sizes, others));
    const auto all = [&](const V& one_each) { return spread(one_each, sizes, feature); };
    const auto inverse = [&](const V& variance) {
      return xshape::rsqrt(variance + double{op_.attributes.get<float>(Key::epsilon)});
    };
    if (op_.opcode == Opcode::batch_norm_grad) {
      const V normal = (x - all(x_[2])) * all(inverse(x_[3]));
      const V of_scale = summed(x_[4] * normal, others), of_offset = summed(x_[4], others);
      return {all(x_[1] * inverse(x_[3])) * (x_[4] - (all(of_offset) + normal * all(of_scale)) / number), of_scale,
              of_offset};
    }
    const bool is_training = op_.opcode == Opcode::batch_norm_training;
    const V mean = is_training ? summed(x, others) / number : x_[3];
    const V centred = x - all(mean);
    const V variance = is_training ? summed(centred * centred, others) / number : x_[4];
    const V y = centred * all(x_[1] * inverse(variance)) + all(x_[2]);
    return is_training ? Values{y, mean, variance} : Values{y};
  }

  Context& context_;
  Recorder& recorder_;
  const Instruction& op_;
  const Values& x_;
};

}  // namespace xshape::detail::derivative
