// The transpose of each linear op: from the cotangent of its result to that of one operand. As in JAX, none conjugates.
#pragma once

#include "xshape/derivative/matrices.hpp"
#include "xshape/derivative/tangents.hpp"
#include "xshape/derivative/windows.hpp"

namespace xshape::detail::derivative {

/// Starts moved to where their slices lie inside an array of these sizes, as a gather moves them.
template <class V>
V clamped_starts(const V& indices, const GatherDims& dims, const Dims& sizes) {
  const Dims own = sizes_of(indices);
  Vector<V> limits;
  for (const std::int64_t axis : dims.start_index_map)
    limits.push_back(reshaped(scalar_like(indices, static_cast<double>(sizes[axis] - dims.slice_sizes[axis])), {1}));
  if (limits.empty()) return indices;
  const V limit = dims.index_vector_dim == own.size()
                      ? reshaped(limits[0], {})
                      : spread(record(Opcode::concatenate, limits, along({0})), own, {dims.index_vector_dim});
  return xshape::minimum(xshape::maximum(indices, 0), limit);
}

template <class V>
V gathered(const V& x, const V& indices, const GatherDims& dims) {
  return record(Opcode::gather, {x, indices}, AttributeMap().set(dims));
}

template <class V>
V scatter_added(const V& x, const V& indices, const V& updates, const ScatterDims& dims) {
  return record(Opcode::scatter, {x, indices, updates}, AttributeMap().set(dims), {combiner(Opcode::add, x)});
}

/// The elements of `x` that a scatter's updates go to; 0 for those that it leaves out.
template <class V>
V scatter_targets(const V& x, const V& indices, const Dims& updates, const ScatterDims& to) {
  const Dims sizes = sizes_of(x);
  GatherDims from{
      to.update_window_dims,         to.inserted_window_dims, to.scatter_dims_to_operand_dims, to.index_vector_dim,
      Dims::filled(sizes.size(), 1), to.input_batching_dims,  to.scatter_indices_batching_dims};
  const std::int64_t* window = to.update_window_dims.data();
  for (const std::int64_t axis : complement(joined(to.inserted_window_dims, to.input_batching_dims), sizes.size()))
    from.slice_sizes[axis] = updates[*window++];
  const V is_moved = converted(xshape::ne(indices, clamped_starts(indices, from, sizes)), ElementType::s32);
  const V moves = summed(is_moved, to.index_vector_dim < sizes_of(indices).size() ? Dims{to.index_vector_dim} : Dims{});
  return xshape::select(spread(xshape::eq(moves, 0), updates, complement(to.update_window_dims, updates.size())),
                        gathered(x, indices, from), 0);
}

/// Whether a scatter's function gives the update.
inline bool replaces(const Function& function) {
  return function.parameters.size() == 2 && function.root == function.parameters[1];
}

/// Where each of the axes comes among them in rising order.
inline Dims ranks_of(const Dims& axes) {
  Dims ranks = Dims::filled(axes.size(), 0);
  for (std::int64_t i = 0; i < axes.size(); ++i)
    for (const std::int64_t other : axes) ranks[i] += other < axes[i] ? 1 : 0;
  return ranks;
}

template <class V>
class Transpose {
 public:
  /// Of `x`, the operands, only the shape of the linear one `i` is read.
  Transpose(const Instruction& op, const Vector<V>& x, std::int64_t i, const V& cotangent)
      : op_(op), attributes_(op.attributes), x_(x), i_(i), sizes_(sizes_of(x[i])), g_(cotangent) {}

  /// `sum`, which may not exist, plus the operand's cotangent. A part of it is added where it lies.
  [[gnu::cold]] V added_to(const V& sum) const {
    if (op_.opcode == Opcode::gather) {
      const auto from = attributes_.get<GatherDims>();
      return scatter_added(or_zeros(sum, x_[0]), clamped_starts(x_[1], from, sizes_), g_,
                           {from.offset_dims, from.collapsed_slice_dims, from.start_index_map, from.index_vector_dim,
                            from.operand_batching_dims, from.start_indices_batching_dims});
    }
    if (op_.opcode != Opcode::dynamic_slice) return plus(sum, converted(of_operand(), type_of(x_[i_])));
    return at_starts(
        Opcode::dynamic_update_slice,
        {or_zeros(sum, x_[0]), exists(sum) ? g_ + at_starts(Opcode::dynamic_slice, {sum}, 1, attributes_) : g_}, 1);
  }

 private:
  [[gnu::cold]] V of_operand() const {
    const Dims axes = attributes_.list(Key::dimensions);
    const std::int64_t rank = sizes_.size();
    switch (op_.opcode) {
      case Opcode::subtract: return i_ == 0 ? g_ : -g_;
      case Opcode::negate: return -g_;
      case Opcode::multiply: return g_ * x_[1 - i_];
      case Opcode::divide: return g_ / x_[1];
      case Opcode::select:
        return i_ == 1 ? xshape::select(x_[0], g_, filled_like(g_, 0)) : xshape::select(x_[0], filled_like(g_, 0), g_);
      case Opcode::imag:
        return is_complex(type_of(x_[0])) ? xshape::complex(filled_like(g_, 0), -g_) : filled_like(g_, 0);
      case Opcode::complex: return i_ == 0 ? xshape::real(g_) : -xshape::imag(g_);
      case Opcode::reduce_precision:
      case Opcode::reverse: return record(op_.opcode, {g_}, attributes_);
      case Opcode::reshape: return reshaped(g_, sizes_);
      case Opcode::transpose: return transposed(g_, inverse_permutation(axes));
      case Opcode::broadcast: return of_broadcast(axes);
      case Opcode::reduce: return spread(g_, sizes_, complement(axes, rank));
      case Opcode::reduce_window: return window_sum_transposed(g_, attributes_.get<Window>(), sizes_);
      case Opcode::select_and_scatter: return selected_in_windows(x_[0], g_, attributes_, op_.callees[0]);
      case Opcode::convolution: return convolution_transposed(op_, converted(x_[1 - i_], type_of(g_)), g_, i_, sizes_);
      case Opcode::slice: return of_slice();
      case Opcode::pad: return of_pad();
      case Opcode::concatenate: {
        std::int64_t start = 0;
        for (std::int64_t k = 0; k < i_; ++k) start += sizes_of(x_[k])[axes[0]];
        return part_along(g_, axes[0], start, start + sizes_[axes[0]]);
      }
      case Opcode::dynamic_update_slice:
        if (i_ == 0) return at_starts(Opcode::dynamic_update_slice, {g_, filled_like(x_[1], 0)}, 2);
        return at_starts(Opcode::dynamic_slice, {g_}, 2, AttributeMap().set(Key::dynamic_slice_sizes, sizes_));
      case Opcode::scatter: return of_scatter();
      case Opcode::dot: return of_dot();
      case Opcode::fft: return of_fft();
      case Opcode::triangular_solve: return of_triangular_solve();
      case Opcode::call: return again(*g_.recorder(), op_, {Matrices<V>::flipped(x_[0]), g_});  // a solve
      case Opcode::add:
      case Opcode::convert:
      case Opcode::real: return g_;
      default:
        g_.recorder()->fail(error("{} has no transpose, so it cannot be applied to a tangent", {op_.opcode}));
        return x_[i_];
    }
  }

  V at_starts(Opcode opcode, Vector<V> operands, std::int64_t first, const AttributeMap& attributes = {}) const {
    for (std::int64_t k = first; k < x_.size(); ++k) operands.push_back(x_[k]);
    return record(opcode, operands, attributes);
  }

  /// One that adds its updates, or that replaces elements with them.
  V of_scatter() const {
    Recorder& recorder = *g_.recorder();
    const auto dims = attributes_.get<ScatterDims>();
    const V& indices = x_[1];
    const bool adds = !replaces(recorder.module.functions[op_.callees[0]]);
    if (i_ == 0) return adds ? g_ : again(recorder, op_, {g_, indices, filled_like(x_[2], 0)});
    V targets = scatter_targets(g_, indices, sizes_, dims);
    if (adds || product(permute(sizes_, dims.update_window_dims)) == product(sizes_)) return targets;

    // Of several updates to one element only the last stays, and the same scatter of their numbers tells which that is.
    const DynShape number(ElementType::s64);
    const Closure replace = function_of(recorder, "replace", {number, number}, [](const Vector<V>& p) { return p[1]; });
    const V numbers = reshaped(positions(recorder, {product(sizes_)}, 0, ElementType::s64), sizes_);
    const V last = record(Opcode::scatter, {filled(recorder, number.with_dims(sizes_of(g_)), 0), indices, numbers},
                          attributes_, {replace.function});
    return xshape::select(xshape::eq(scatter_targets(last, indices, sizes_, dims), numbers), targets, 0);
  }

  V of_broadcast(const Dims& placement) const {
    Dims kept;
    for (std::int64_t k = 0; k < sizes_.size(); ++k)
      if (sizes_[k] != 1) kept.push_back(placement[k]);
    return reshaped(transposed(summed(g_, complement(kept, op_.shape.rank())), ranks_of(kept)), sizes_);
  }

  V of_slice() const {
    const auto part = attributes_.get<Slice>();
    Padding padding{part.starts};
    for (std::int64_t k = 0; k < sizes_.size(); ++k) {
      const std::int64_t count = op_.shape.sizes()[k], stride = count == 1 ? 1 : part.strides[k];
      padding.high.push_back(sizes_[k] - part.starts[k] - (count - 1) * stride - 1);
      padding.interior.push_back(stride - 1);
    }
    return record(Opcode::pad, {g_, scalar_like(g_, 0)}, AttributeMap().set(padding));
  }

  V of_pad() const {
    if (i_ == 1) {
      const V is_padding = record(Opcode::pad, {filled_like(x_[0], 0), scalar_like(x_[0], 1)}, attributes_);
      return summed(xshape::select(xshape::eq(is_padding, 0), filled_like(g_, 0), g_), range(0, op_.shape.rank()));
    }
    const auto padding = attributes_.get<Padding>();
    V inner = g_;
    for (std::int64_t k = 0; k < sizes_.size(); ++k) {
      const std::int64_t step = sizes_[k] == 1 ? 1 : padding.interior[k] + 1, start = larger(padding.low[k], 0);
      inner = padded_along(inner, scalar_like(g_, 0), k, start - padding.low[k], larger(-padding.high[k], 0));
      inner = part_along(inner, k, start, start + (sizes_[k] - 1) * step + 1, step);
    }
    return inner;
  }

  /// The cotangent stands in the place of the linear operand, so that a matrix product needs no transpose.
  V of_dot() const {
    const auto dims = attributes_.get<DotDims>();
    const Dims batches[] = {dims.lhs_batch, dims.rhs_batch}, depths[] = {dims.lhs_contracting, dims.rhs_contracting};
    const V other = converted(x_[1 - i_], type_of(g_));
    const Dims own_free = complement(joined(batches[i_], depths[i_]), sizes_.size());
    const Dims other_free = complement(joined(batches[1 - i_], depths[1 - i_]), sizes_of(other).size());
    const Dims batch = range(0, dims.lhs_batch.size());
    const std::int64_t first = batch.size() + (i_ == 0 ? own_free.size() : 0);
    const Dims shared = range(first, first + other_free.size());
    const Dims depth = permute(depths[i_], inverse_permutation(ranks_of(depths[1 - i_])));
    const V product =
        i_ == 0 ? record(Opcode::dot, {g_, other}, AttributeMap().set(DotDims{shared, other_free, batch, batches[1]}))
                : record(Opcode::dot, {other, g_}, AttributeMap().set(DotDims{other_free, shared, batches[0], batch}));
    return transposed(
        product, inverse_permutation(joined(batches[i_], i_ == 0 ? joined(own_free, depth) : joined(depth, own_free))));
  }

  V of_fft() const {
    const auto type = attributes_.get<FftType>(Key::fft_type);
    const Dims lengths = attributes_.list(Key::fft_length);
    const auto transform = [&](const V& x, FftType other) {
      return record(Opcode::fft, {x}, AttributeMap(attributes_).set(Key::fft_type, other));
    };
    const std::int64_t last = sizes_.size() - 1;
    if (type == FftType::fft || type == FftType::ifft) return transform(g_, type);
    if (type == FftType::rfft)
      return transform(padded_along(g_, scalar_like(g_, 0), last, 0, sizes_[last] - sizes_of(g_)[last]), FftType::fft);
    // All but the first frequency and the middle one stand for two.
    const V k = positions(*g_.recorder(), sizes_, last, ElementType::s64);
    const V has_mirror = converted((0 < k) & (k * 2 < lengths.back()), type_of(x_[0]));
    return conjugate(transform(g_, FftType::rfft)) * ((1 + has_mirror) / product(lengths));
  }

  V of_triangular_solve() const {
    const auto was = attributes_.get<Transposition>(Key::transpose_a);
    const auto flipped =
        AttributeMap(attributes_)
            .set(Key::transpose_a, was == Transposition::none ? Transposition::transpose : Transposition::none);
    return record(Opcode::triangular_solve, {was == Transposition::adjoint ? conjugate(x_[0]) : x_[0], g_}, flipped);
  }

  const Instruction& op_;
  const AttributeMap& attributes_;
  const Vector<V>& x_;
  std::int64_t i_;
  Dims sizes_;  // of the linear operand
  V g_;         // the cotangent of the result
};

}  // namespace xshape::detail::derivative
