// One op on views: by its kernel where there is one, and else by the reference evaluator.
#pragma once

#include "xshape/core/linkage.hpp"
#include "xshape/kernels/reach.hpp"
#include "xshape/literal/heap_storage.hpp"
#include "xshape/reference/evaluate.hpp"
#include "xshape/reference/linear_algebra/imported.hpp"

#ifndef XSHAPE_SEPARATE
#include "xshape/kernels/at_once.hpp"
#endif

namespace xshape::detail {

/// Not inlined: evaluators are `cold`, and so would be the code of its caller.
[[gnu::noinline]] constexpr Result<void> run_reference(const reference::Evaluator& evaluator, reference::Call call) {
  Scratch<16 << 10> scratch(evaluator.scratch_bytes(call));
  call.scratch = scratch.data();
  return evaluator(call);
}

/// A constant, so that a program holds the code of no other op.
template <kernels::Reach reach>
inline constexpr reference::Evaluator evaluator_within =
    (is_imported(reach.details.routine) ? reference::any_evaluator_of : reference::evaluator_of)(reach.details.opcode);

/// The results are dense and row-major, and have elements. The built-in, unlike the library's function, lets a build
/// with no optimisation drop the branch that only constant evaluation takes.
template <kernels::Reach reach>
constexpr Result<void> run_call(const reference::Call& call) {
  if (__builtin_is_constant_evaluated()) return run_reference(evaluator_within<reach>, call);
#ifdef XSHAPE_SEPARATE
  return separate::run_call(call);
#else
  [[maybe_unused]] const bool is_done = kernels::run_at_once<reach>(call);
  if constexpr (!kernels::Outlook(reach).is_certain)
    if (!is_done) return run_reference(evaluator_within<reach>, call);
  return {};
#endif
}

}  // namespace xshape::detail
