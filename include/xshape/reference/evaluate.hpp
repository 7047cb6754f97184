// The reference evaluator: any op that computes or moves array data, on views. Up to rank 8 it allocates nothing.
#pragma once

#include "xshape/literal/heap_storage.hpp"
#include "xshape/reference/arrange.hpp"
#include "xshape/reference/batch_norm.hpp"
#include "xshape/reference/call.hpp"
#include "xshape/reference/contraction.hpp"
#include "xshape/reference/elementwise.hpp"
#include "xshape/reference/fft.hpp"
#include "xshape/reference/indexing.hpp"
#include "xshape/reference/linear_algebra/factor.hpp"
#include "xshape/reference/linear_algebra/triangular.hpp"
#include "xshape/reference/random.hpp"
#include "xshape/reference/reduce.hpp"
#include "xshape/reference/sort.hpp"

namespace xshape::detail::reference {

constexpr Checked no_scratch(const Call& /*call*/) { return 0; }

constexpr bool has_elements(Span<const View> results) {
  for (const View& result : results)
    if (!result.sizes.contains(0)) return true;
  return false;
}

/// Its functions may take for granted that some result has elements.
struct Evaluator {
  constexpr Result<void> operator()(const Call& call) const {
    if (!has_elements(call.results)) return {};
    return run(call);
  }

  /// INT64_MAX if 64 bits cannot count them. It reads no data.
  constexpr Index scratch_bytes(const Call& call) const {
    if (!has_elements(call.results)) return 0;
    return saturated(scratch(call));
  }

  Result<void> (*run)(const Call&);
  Checked (*scratch)(const Call&) = no_scratch;
};

constexpr Result<void> needs_a_graph(const Call& call) {
  return error("{}: the op runs only in a computation", {call.opcode});
}

constexpr Evaluator evaluator_of(Opcode opcode) {
  if (info(opcode).family == Family::unary) return {unary};
  if (info(opcode).family == Family::binary) return {binary};
  switch (opcode) {
    case Opcode::all_gather:
    case Opcode::all_reduce:
    case Opcode::all_to_all:
    case Opcode::convert:
    case Opcode::copy:
    case Opcode::opt_barrier:
    case Opcode::reduce_scatter: return {copy};
    case Opcode::broadcast:
    case Opcode::concatenate:
    case Opcode::pad:
    case Opcode::reverse:
    case Opcode::slice:
    case Opcode::transpose: return {rearrange};
    case Opcode::partition_id:
    case Opcode::replica_id: return {zeros};
    case Opcode::batch_norm_grad: return {batch_norm_grad};
    case Opcode::batch_norm_inference: return {batch_norm_inference};
    case Opcode::batch_norm_training: return {batch_norm_training};
    case Opcode::bitcast_convert: return {bitcast_convert};
    case Opcode::cholesky: return {cholesky, cholesky_scratch};
    case Opcode::clamp: return {clamp};
    case Opcode::collective_permute: return {collective_permute};
    case Opcode::compare: return {compare};
    case Opcode::convolution: return {convolution};
    case Opcode::custom_call: return {lapack, lapack_scratch};
    case Opcode::dot: return {dot};
    case Opcode::dynamic_slice: return {dynamic_slice};
    case Opcode::dynamic_update_slice: return {dynamic_update_slice};
    case Opcode::fft: return {fft, fft_scratch};
    case Opcode::gather: return {gather};
    case Opcode::get_dimension_size: return {get_dimension_size};
    case Opcode::iota: return {iota};
    case Opcode::map: return {map, map_scratch};
    case Opcode::reduce: return {reduce, reduce_scratch};
    case Opcode::reduce_precision: return {reduce_precision};
    case Opcode::reduce_window: return {reduce_window, reduce_scratch};
    case Opcode::reshape: return {reshape};
    case Opcode::rng_bit_generator: return {rng_bit_generator};
    case Opcode::scatter: return {scatter, scatter_scratch};
    case Opcode::select: return {select};
    case Opcode::select_and_scatter: return {select_and_scatter, select_and_scatter_scratch};
    case Opcode::set_dimension_size: return {set_dimension_size};
    case Opcode::sort: return {sort, sort_scratch};
    case Opcode::topk: return {topk, topk_scratch};
    case Opcode::triangular_solve: return {triangular_solve, triangular_solve_scratch};
    default: return {needs_a_graph};
  }
}

constexpr Result<void> evaluate(const Call& call) { return evaluator_of(call.opcode)(call); }
constexpr Index scratch_bytes(const Call& call) { return evaluator_of(call.opcode).scratch_bytes(call); }

}  // namespace xshape::detail::reference
