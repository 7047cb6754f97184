// The calls that a run makes to the user: whether its options hold them, and making them.
#pragma once

#include <string_view>

#include "xshape/plan/runnable.hpp"

namespace xshape {
namespace detail {

inline bool has_handler(Attributes attributes, const RunOptions& options) {
  return attributes.has(Key::custom_call_target) &&
         find_handler(options, attributes.get<std::string_view>(Key::custom_call_target)) != nullptr;
}

/// What else can be done about a target that JAX is known to write.
[[gnu::cold]] inline const char* remedy_for(std::string_view target) {
  const auto has = [&](const char* part) { return target.find(part) != Text::npos; };
  if (routine_in(target) == "potrf" || routine_in(target) == "trsm")
    return ", or export StableHLO, in which xshape runs it";
  if (has("lapack_") || has("blas_")) return ", or export with a newer JAX";
  if (has("python_cpu_callback")) return ", or export the function without its jax.debug.print or callback";
  if (has("SPMD")) return ", or export the function without shard_map";
  for (const char* foreign : {"cusolver", "cublas", "cudnn", "cu_", "hip", "tpu_", "__gpu$", "Eigh", "LuDecomposition"})
    if (target.starts_with(foreign)) return ", or export with platforms=[\"cpu\"]";
  return "";
}

/// For an instruction that `calls_the_user`: whether the options hold what it calls.
inline Result<void> check_handler(Opcode opcode, Attributes attributes, const RunOptions& options) {
  if (opcode != Opcode::custom_call) {
    if (opcode == Opcode::infeed ? options.infeed : options.outfeed) return {};
    return error("{}: nothing serves it; set RunOptions::{}", {opcode, opcode});
  }
  const auto target = attributes.get<std::string_view>(Key::custom_call_target);
  if (find_handler(options, target) != nullptr) return {};
  return error("custom-call: the target \"{}\" has no handler; add one to RunOptions::custom_calls{}",
               {target, remedy_for(target)});
}

inline Result<void> check_handlers(const Text& file, Span<const Instruction> calls, const RunOptions& options) {
  for (const Instruction& call : calls)
    if (auto checked = check_handler(call.opcode, call.attributes, options); !checked)
      return at_its_place(file, call, checked.error());
  return {};
}

/// On dense views.
inline Result<void> call_the_user(const reference::Call& call, const RunOptions& options) {
  XSHAPE_RETURN_IF_ERROR(check_handler(call.opcode, call.attributes, options));
  if (call.opcode == Opcode::outfeed) return options.outfeed(call.operands);
  const auto target = call.attributes.get<std::string_view>(Key::custom_call_target);
  const auto config = call.attributes.get<std::string_view>(Key::backend_config);
  Result<void> done = call.opcode == Opcode::infeed
                          ? options.infeed(call.results)
                          : find_handler(options, target)->run(CustomCall{target, config, call.operands, call.results});
  for (const View& result : call.results) reference::make_preds_valid(result);
  return done;
}

}  // namespace detail

/// The error that any run with these options would give, such as for a custom call that has no handler.
inline Result<void> check_can_run(const Computation& computation, const RunOptions& options = {}) {
  if (computation.empty()) return detail::error("check_can_run: the computation is empty");
  const detail::Module& module = computation.module();
  XSHAPE_RETURN_IF_ERROR(detail::check_runnable(module));
  return detail::check_handlers(module.file, detail::calls_to_user(module), options);
}

}  // namespace xshape
