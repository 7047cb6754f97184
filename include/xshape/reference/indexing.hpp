// The ops that read or write at places that their operands give.
#pragma once

#include "xshape/reference/combine.hpp"

namespace xshape::detail::reference {

/// An unsigned index is never negative.
constexpr Index read_index(ElementType type, const std::byte* at) {
  const std::uint64_t bits = read_bits(at, byte_width(type));
  if (is_signed_integer(type)) return sign_extended(bits, bit_width(type));
  return bits >> 63 != 0 ? INT64_MAX : static_cast<Index>(bits);
}

constexpr Index clamped(Index start, Index last) { return larger(0, smaller(start, last)); }

/// The part of `array` that has these sizes. `starts` is a scalar for each dimension, or one vector.
constexpr View part_at(const View& array, const Dims& sizes, Span<const View> starts) {
  Box box = whole(sizes);
  for (Index i = 0; i < box.size(); ++i) {
    const bool is_vector = starts[0].rank() == 1;
    const View& start = starts[is_vector ? 0 : i];
    box[i].first = clamped(read_index(start.type, is_vector ? start.at({i}) : start.data), array.sizes[i] - sizes[i]);
  }
  return part(array, box);
}

constexpr Result<void> dynamic_slice(const Call& call) {
  move_elements(part_at(call.operands[0], call.results[0].sizes, call.operands.subspan(1)), call.results[0]);
  return {};
}

constexpr Result<void> dynamic_update_slice(const Call& call) {
  move_elements(call.operands[0], call.results[0]);
  move_elements(call.operands[1], part_at(call.results[0], call.operands[1].sizes, call.operands.subspan(2)));
  return {};
}

/// The windows that a gather reads or a scatter writes: one for each position in the batch of index vectors.
class IndexedWindows {
 public:
  /// `packed` is the gather's result or the scatter's update, which has a window along `window_dims` at each position.
  constexpr IndexedWindows(const View& array, const View& indices, const View& packed, const GatherDims& dims)
      : array_dims(complement(joined(dims.collapsed_slice_dims, dims.operand_batching_dims), array.rank())),
        position_dims(complement(dims.offset_dims, packed.rank())),
        sizes(permute(packed.sizes, dims.offset_dims)),
        last_start(array.sizes),
        dims_(dims),
        indices_(indices) {
    if (dims.index_vector_dim < indices.rank()) {
      indices_ = with_last(indices, dims.index_vector_dim);
      index_step_ = step_of(indices, dims.index_vector_dim);
    }
    for (Index& last : last_start) --last;
    for (Index i = 0; i < sizes.size(); ++i) last_start[array_dims[i]] -= sizes[i] - 1;
  }

  /// Sets `start` to the window's first index in the array, clamped so that it fits. False if that moved it.
  constexpr bool find(const Dims& position, Dims& start) const {
    for (Index i = 0; i < dims_.operand_batching_dims.size(); ++i) {
      const Index dimension = dims_.start_indices_batching_dims[i];
      start[dims_.operand_batching_dims[i]] = position[dimension < dims_.index_vector_dim ? dimension : dimension - 1];
    }
    bool fits = true;
    for (Index i = 0; i < dims_.start_index_map.size(); ++i) {
      const Index dimension = dims_.start_index_map[i];
      const Index wanted = read_index(indices_.type, indices_.at(position) + i * index_step_);
      start[dimension] = clamped(wanted, last_start[dimension]);
      fits = fits && start[dimension] == wanted;
    }
    return fits;
  }

  Dims array_dims;     // the array's dimensions along which a window extends
  Dims position_dims;  // those of `packed` that tell the windows apart
  Dims sizes;          // of a window
  Dims last_start;     // along each dimension of the array

 private:
  const GatherDims& dims_;
  View indices_;  // with the index vector last
  Index index_step_ = 0;
};

[[gnu::cold]] constexpr Result<void> gather(const Call& call) {
  const View& operand = call.operands[0];
  const View& result = call.results[0];
  if (operand.size() == 0) {
    fill(result, {});
    return {};
  }
  const auto dims = call.attributes.get<GatherDims>();
  const IndexedWindows windows(operand, call.operands[1], result, dims);
  const View positions = picked(result, windows.position_dims);
  View from = picked(operand, windows.array_dims);
  View to = picked(result, dims.offset_dims);
  from.sizes = windows.sizes;
  Dims start = Dims::filled(operand.rank(), 0);
  for (const Dims& position : Indices(positions.sizes)) {
    windows.find(position, start);
    from.data = operand.at(start);
    to.data = positions.at(position);
    move_elements(from, to);
  }
  return {};
}

/// The gather that reads the windows that a scatter writes.
constexpr GatherDims as_gather(const ScatterDims& dims) {
  return {dims.update_window_dims,
          dims.inserted_window_dims,
          dims.scatter_dims_to_operand_dims,
          dims.index_vector_dim,
          {},
          dims.input_batching_dims,
          dims.scatter_indices_batching_dims};
}

constexpr Checked scatter_scratch(const Call& call) { return Combiner::bytes(call.results.size()); }

/// The windows are applied in row-major order of their positions. One that is partly outside is skipped.
[[gnu::cold]] constexpr Result<void> scatter(const Call& call) {
  const Index count = call.results.size();
  const Span<const View> updates = call.operands.subspan(count + 1);
  const View& result = call.results[0];
  for (Index i = 0; i < count; ++i)
    if (call.operands[i].data != call.results[i].data) move_elements(call.operands[i], call.results[i]);
  if (updates[0].size() == 0) return {};

  const GatherDims dims = as_gather(call.attributes.get<ScatterDims>());
  const IndexedWindows windows(result, call.operands[count], updates[0], dims);
  Combiner combiner(call, updates);
  const View positions = picked(updates[0], windows.position_dims);
  View from = picked(updates[0], dims.offset_dims);
  View to = picked(result, windows.array_dims);
  to.sizes = windows.sizes;
  Dims start = Dims::filled(result.rank(), 0);
  Dims source = Dims::filled(updates[0].rank(), 0);
  for (const Dims& position : Indices(positions.sizes)) {
    if (!windows.find(position, start)) continue;
    if (call.reducer != Opcode::call) {
      from.data = positions.at(position);
      to.data = result.at(start);
      for_each_element([&](std::byte* target, const std::byte* update) { combiner.update(target, update); }, to, from);
      continue;
    }
    Dims target = start;
    for (Index i = 0; i < position.size(); ++i) source[windows.position_dims[i]] = position[i];
    for (const Dims& offset : Indices(windows.sizes)) {
      for (Index i = 0; i < offset.size(); ++i) {
        source[dims.offset_dims[i]] = offset[i];
        target[windows.array_dims[i]] = start[windows.array_dims[i]] + offset[i];
      }
      XSHAPE_RETURN_IF_ERROR(combiner.update(target, source));
    }
  }
  return {};
}

}  // namespace xshape::detail::reference
