// The rules of gather and scatter, which read and write the windows that an array of indices names.
#pragma once

#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/infer/reduce.hpp"
#include "xshape/infer/slice.hpp"

namespace xshape::detail::rules {

struct NamedDims {
  const char* name;
  const Dims& list;
};

/// The attributes that the two ops share, each under the op's own name for it.
struct Indexing {
  const char* op;
  NamedDims window;            // of gather's result or scatter's updates: those that run along a window
  NamedDims collapsed;         // of the operand: a window has one element and no dimension there
  NamedDims index_map;         // of the operand: where each entry of an index vector points
  NamedDims operand_batching;  // of the operand, paired with the next
  NamedDims indices_batching;
  std::int64_t index_vector_dim;

  constexpr Result<void> check(const DynShape& operand, const DynShape& indices) const {
    if (!is_integer(indices.element_type())) return wrong_kind(op, "indices", indices, integer_kinds);
    if (index_vector_dim < 0 || index_vector_dim > indices.rank())
      return error("{}: index_vector_dim is {}, but must be from 0 to {}, the rank of indices {}",
                   {op, index_vector_dim, indices.rank(), indices});
    const Dim length = index_vector_dim < indices.rank() ? indices.dims()[index_vector_dim] : Dim(1);
    if (!same_but_for_marks(length, index_map.list.size()))
      return error("{}: the index vectors in dimension {} of {} have length {}, but {} {} has length {}",
                   {op, index_vector_dim, indices, length, index_map.name, index_map.list, index_map.list.size()});
    for (const NamedDims& dims : {collapsed, index_map, operand_batching})
      if (!are_dimensions(dims.list, operand.rank()))
        return bad_dimensions(op, dims.name, dims.list, operand.rank(), operand);
    for (const NamedDims& dims : {window, collapsed})
      if (!is_increasing(dims.list)) return not_increasing(op, dims.name, dims.list);
    if (window.list.size() + collapsed.list.size() + operand_batching.list.size() != operand.rank())
      return error("{}: {} {}, {} {} and {} {} need {} entries in all, the rank of operand {}",
                   {op, window.name, window.list, collapsed.name, collapsed.list, operand_batching.name,
                    operand_batching.list, operand.rank(), operand});
    const std::int64_t rank = window.list.size() + indices.rank() - (index_vector_dim < indices.rank() ? 1 : 0);
    if (!are_dimensions(window.list, rank))
      return bad_dimensions(op, window.name, window.list, rank, "the array of all windows");
    return check_batching(operand, indices);
  }

  constexpr Result<void> check_batching(const DynShape& operand, const DynShape& indices) const {
    const Dims& in_operand = operand_batching.list;
    const Dims& in_indices = indices_batching.list;
    if (in_operand.size() != in_indices.size())
      return error("{}: {} {} and {} {} must be equally long",
                   {op, operand_batching.name, in_operand, indices_batching.name, in_indices});
    if (!are_dimensions(in_indices, indices.rank()))
      return bad_dimensions(op, indices_batching.name, in_indices, indices.rank(), indices);
    if (in_indices.contains(index_vector_dim))
      return error("{}: {} {} names dimension {} of {}, which holds the index vectors",
                   {op, indices_batching.name, in_indices, index_vector_dim, indices});
    for (std::int64_t i = 0; i < in_operand.size(); ++i) {
      for (const NamedDims& dims : {collapsed, index_map})
        if (dims.list.contains(in_operand[i]))
          return error("{}: dimension {} of operand {} is both in {} {} and in {} {}",
                       {op, in_operand[i], operand, dims.name, dims.list, operand_batching.name, in_operand});
      if (!same_but_for_marks(operand.dims()[in_operand[i]], indices.dims()[in_indices[i]]))
        return sizes_differ(op, "operand", operand, in_operand[i], "indices", indices, in_indices[i]);
    }
    return {};
  }

  /// For each dimension of the array of all windows, the dimension that it follows: the operand's if it is in `window`,
  /// else that of the indices.
  constexpr Dims origins(const DynShape& operand, const DynShape& indices) const {
    const Dims along_window = complement(joined(collapsed.list, operand_batching.list), operand.rank());
    Dims result = complement({index_vector_dim}, indices.rank());
    for (std::int64_t i = 0; i < along_window.size(); ++i) result.insert(window.list[i], along_window[i]);
    return result;
  }
};

/// The result has the slice's sizes at `offset_dims`, and the sizes of the indices, less the index vector, elsewhere.
constexpr Result<DynShape> gather(const DynShape& operand, const DynShape& indices, const GatherDims& dims) {
  const Indexing indexing{"gather",
                          {"offset_dims", dims.offset_dims},
                          {"collapsed_slice_dims", dims.collapsed_slice_dims},
                          {"start_index_map", dims.start_index_map},
                          {"operand_batching_dims", dims.operand_batching_dims},
                          {"start_indices_batching_dims", dims.start_indices_batching_dims},
                          dims.index_vector_dim};
  if (!operand.is_array()) return not_an_array("gather", "operand", operand);
  XSHAPE_RETURN_IF_ERROR(indexing.check(operand, indices));
  XSHAPE_RETURN_IF_ERROR(check_slice_sizes("gather", operand, dims.slice_sizes));
  for (const NamedDims& dropped : {indexing.collapsed, indexing.operand_batching})
    for (const std::int64_t i : dropped.list)
      if (dims.slice_sizes[i] > 1)
        return error("gather: dimension {} of {} is in {}, so its slice size must be at most 1, not {}",
                     {i, operand, dropped.name, dims.slice_sizes[i]});
  Sizes result;
  for (const std::int64_t origin : indexing.origins(operand, indices))
    result.push_back(dims.offset_dims.contains(result.size()) ? sliced(operand.dims()[origin], dims.slice_sizes[origin])
                                                              : indices.dims()[origin]);
  return array_result("gather", operand.element_type(), result);
}

/// The updates are laid out as the result of a gather would be. The results have the operands' shapes.
constexpr Result<DynShape> scatter(Shapes operands, const DynShape& indices, Shapes updates,
                                   const ProgramShape& combiner, const ScatterDims& dims) {
  const Indexing indexing{"scatter",
                          {"update_window_dims", dims.update_window_dims},
                          {"inserted_window_dims", dims.inserted_window_dims},
                          {"scatter_dims_to_operand_dims", dims.scatter_dims_to_operand_dims},
                          {"input_batching_dims", dims.input_batching_dims},
                          {"scatter_indices_batching_dims", dims.scatter_indices_batching_dims},
                          dims.index_vector_dim};
  XSHAPE_RETURN_IF_ERROR(check_alike("scatter", operands));
  if (updates.size() != operands.size())
    return error("scatter: {} operands need as many updates, not {}", {operands.size(), updates.size()});
  XSHAPE_RETURN_IF_ERROR(check_alike("scatter", updates, "update"));
  for (std::int64_t n = 0; n < operands.size(); ++n) {
    const DynShape& operand = operands[n];
    const DynShape& update = updates[n];
    XSHAPE_RETURN_IF_ERROR(indexing.check(operand, indices));
    const Dims origins = indexing.origins(operand, indices);
    if (update.rank() != origins.size())
      return error("scatter: update {} has rank {}, but indices {} and update_window_dims {} call for rank {}",
                   {update, update.rank(), indices, dims.update_window_dims, origins.size()});
    for (std::int64_t i = 0; i < origins.size(); ++i) {
      const bool is_window = dims.update_window_dims.contains(i);
      if (!is_window && !same_but_for_marks(update.dims()[i], indices.dims()[origins[i]]))
        return sizes_differ("scatter", "update", update, i, "indices", indices, origins[i]);
      if (is_window && exceeds(update.dims()[i].size(), operand.dims()[origins[i]]))
        return error("scatter: update {} dimension {} has size {}, but operand {} dimension {} has only {}",
                     {update, i, update.dims()[i], operand, origins[i], operand.dims()[origins[i]]});
    }
  }
  XSHAPE_RETURN_IF_ERROR(check_reducer("scatter", "combiner", combiner, operands, updates));
  return one_or_tuple("scatter", operands);
}

}  // namespace xshape::detail::rules
