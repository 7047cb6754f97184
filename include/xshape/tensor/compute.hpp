// One op on views: by its kernel where there is one, and else by the reference evaluator.
#pragma once

#include "xshape/core/linkage.hpp"
#include "xshape/kernels/reach.hpp"
#include "xshape/literal/heap_storage.hpp"
#include "xshape/reference/evaluate.hpp"

#ifndef XSHAPE_SEPARATE
#include "xshape/kernels/at_once.hpp"
#endif

namespace xshape::detail {

constexpr Result<void> run_reference(const reference::Evaluator& evaluator, reference::Call call) {
  const Block scratch(evaluator.scratch_bytes(call));
  call.scratch = scratch.data();
  return evaluator(call);
}

/// The results are dense and row-major, and have elements. The built-in, unlike the library's function, lets a build
/// with no optimisation drop the code that only constant evaluation needs.
template <kernels::Reach reach>
constexpr Result<void> run_call(const reference::Call& call) {
  if (!__builtin_is_constant_evaluated()) {
#ifdef XSHAPE_SEPARATE
    return separate::run_call(call);
#else
    constexpr bool is_certain = kernels::Outlook(reach).is_certain;
    if (kernels::run_at_once<reach>(call) || is_certain) return {};
#endif
  }
  constexpr reference::Evaluator evaluator = reference::evaluator_of(reach.op.opcode);
  return run_reference(evaluator, call);
}

}  // namespace xshape::detail
