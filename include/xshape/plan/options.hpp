// What a caller lends to a run: handlers, feeds and limits.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/core/callback.hpp"
#include "xshape/core/result.hpp"
#include "xshape/core/span.hpp"
#include "xshape/literal/view.hpp"

namespace xshape {

/// The arrays of a custom-call's operands and of its result, depth first. Each is dense and row-major, and no output
/// overlaps an input.
struct CustomCall {
  std::string_view target;
  std::string_view backend_config;
  Span<const LiteralView> inputs;
  Span<const LiteralView> outputs;
};

struct CustomCallHandler {
  Text target{};
  Callback<Result<void>(const CustomCall&)> run{};
};

/// An error that a callback returns ends the run, and is its result.
struct RunOptions {
  /// `Sharding` needs none: it is the identity.
  Vector<CustomCallHandler> custom_calls{};

  /// Fills the dense, row-major arrays that an infeed asks for.
  Callback<Result<void>(Span<const LiteralView>)> infeed{};
  /// Receives the arrays of an outfeed, which live until it returns.
  Callback<Result<void>(Span<const LiteralView>)> outfeed{};

  /// The iterations that all the loops of one run may make together.
  std::int64_t max_loop_iterations = INT64_MAX;
  /// Asked before each iteration of a loop; true ends the run with an error. It may read a flag or a clock.
  Callback<bool()> cancelled{};

  /// The bytes of data that a run may hold at once. 0: what the machine and the process's limits can give.
  std::int64_t memory_budget = 0;
};

namespace detail {

/// nullptr if the target has none.
inline const CustomCallHandler* find_handler(const RunOptions& options, std::string_view target) {
  for (const CustomCallHandler& handler : options.custom_calls)
    if (handler.target == target && handler.run) return &handler;
  return nullptr;
}

/// To be called before each iteration of any loop, with the run's one counter.
inline Result<void> count_iteration(const RunOptions& options, std::int64_t& iterations) {
  if (options.cancelled && options.cancelled()) return error("while: the run was cancelled");
  if (iterations >= options.max_loop_iterations)
    return error("while: the loops are not done after max_loop_iterations = {}", {options.max_loop_iterations});
  ++iterations;
  return {};
}

}  // namespace detail
}  // namespace xshape
