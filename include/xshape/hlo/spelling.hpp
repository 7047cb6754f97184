// How HLO text spells each attribute. The opcode table says which ones an op has; the reader and the printer share
// this.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/infer/opcode.hpp"

namespace xshape::detail::hlo {

enum class Form : std::uint8_t {
  integer,     // 3
  boolean,     // true
  real,        // 1e-05
  list,        // {1,0}
  choice,      // one of `choices`, kept as its position there
  word,        // kLoop
  string,      // "a", or any text in braces
  callee,      // add.1
  callees,     // {a, b}
  window,      // {size=3x3 stride=2x2 pad=0_1x0_1}
  dim_labels,  // b01f_01io->b01f
  slice,       // {[0:4], [1:9:2]}
  padding,     // 0_1x2_2_1
  groups,      // {{0,1},{2,3}}, [2,2]<=[4] or mesh['x'=2,'y'=2] {'y'}
  pairs,       // {{0,1},{1,0}}
};

struct Spelling {
  Key key = Key::none;
  const char* name = "";
  Form form = Form::integer;
  bool optional = false;
  std::string_view choices[6]{};  // in the order of the enumeration
};

/// Indexed by Key.
inline constexpr Spelling spellings[] = {
    {},
    {Key::algorithm, "algorithm", Form::choice, false, {"rng_default", "rng_three_fry", "rng_philox"}},
    {Key::backend_config, "backend_config", Form::string, true},
    {Key::batch_group_count, "batch_group_count", Form::integer, true},
    {Key::body, "body", Form::callee},
    {Key::branch_computations, "branch_computations", Form::callees},
    {Key::calls, "calls", Form::callee},
    {Key::collapsed_slice_dims, "collapsed_slice_dims", Form::list},
    {Key::condition, "condition", Form::callee},
    {Key::custom_call_target, "custom_call_target", Form::string},
    {Key::dim_labels, "dim_labels", Form::dim_labels},
    {Key::dimensions, "dimensions", Form::list},
    {Key::direction, "direction", Form::choice, false, {"EQ", "NE", "LT", "LE", "GT", "GE"}},
    {Key::dynamic_slice_sizes, "dynamic_slice_sizes", Form::list},
    {Key::epsilon, "epsilon", Form::real},
    {Key::exponent_bits, "exponent_bits", Form::integer},
    {Key::feature_group_count, "feature_group_count", Form::integer, true},
    {Key::feature_index, "feature_index", Form::integer},
    {Key::fft_length, "fft_length", Form::list},
    {Key::fft_type, "fft_type", Form::choice, false, {"FFT", "IFFT", "RFFT", "IRFFT"}},
    {Key::index, "index", Form::integer},
    {Key::index_vector_dim, "index_vector_dim", Form::integer},
    {Key::input_batching_dims, "input_batching_dims", Form::list, true},
    {Key::inserted_window_dims, "inserted_window_dims", Form::list},
    {Key::iota_dimension, "iota_dimension", Form::integer},
    {Key::is_stable, "is_stable", Form::boolean, true},
    {Key::k, "k", Form::integer},
    {Key::kind, "kind", Form::word},
    {Key::largest, "largest", Form::boolean, true},
    {Key::left_side, "left_side", Form::boolean, true},
    {Key::lhs_batch_dims, "lhs_batch_dims", Form::list, true},
    {Key::lhs_contracting_dims, "lhs_contracting_dims", Form::list, true},
    {Key::lower, "lower", Form::boolean, true},
    {Key::mantissa_bits, "mantissa_bits", Form::integer},
    {Key::offset_dims, "offset_dims", Form::list},
    {Key::operand_batching_dims, "operand_batching_dims", Form::list, true},
    {Key::padding, "padding", Form::padding},
    {Key::replica_groups, "replica_groups", Form::groups, true},
    {Key::rhs_batch_dims, "rhs_batch_dims", Form::list, true},
    {Key::rhs_contracting_dims, "rhs_contracting_dims", Form::list, true},
    {Key::scatter, "scatter", Form::callee},
    {Key::scatter_dims_to_operand_dims, "scatter_dims_to_operand_dims", Form::list},
    {Key::scatter_indices_batching_dims, "scatter_indices_batching_dims", Form::list, true},
    {Key::select, "select", Form::callee},
    {Key::slice, "slice", Form::slice},
    {Key::slice_sizes, "slice_sizes", Form::list},
    {Key::source_target_pairs, "source_target_pairs", Form::pairs},
    {Key::start_index_map, "start_index_map", Form::list},
    {Key::start_indices_batching_dims, "start_indices_batching_dims", Form::list, true},
    {Key::to_apply, "to_apply", Form::callee},
    {Key::transpose_a, "transpose_a", Form::choice, true, {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}},
    {Key::type, "type", Form::choice, true, {"", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}},
    {Key::unit_diagonal, "unit_diagonal", Form::boolean, true},
    {Key::update_window_dims, "update_window_dims", Form::list},
    {Key::window, "window", Form::window, true},
};

constexpr const Spelling& spelling_of(Key key) { return spellings[static_cast<int>(key)]; }

constexpr bool is_optional(Key key, Opcode opcode) {
  return spelling_of(key).optional ||
         (key == Key::dimensions &&
          (opcode == Opcode::broadcast || opcode == Opcode::map || opcode == Opcode::all_to_all));
}

/// An attribute that leaves an op's meaning alone. It is kept as text, and printed again for XLA.
struct Annotation {
  std::string_view name;
  std::string_view opcodes{};  // between spaces; empty for any
  bool is_kept = true;
};

inline constexpr std::string_view collectives = " all-gather all-reduce all-to-all collective-permute reduce-scatter ";

inline constexpr Annotation annotations[] = {
    {"sharding"},
    {"frontend_attributes"},
    {"backend_config"},
    {"control-predecessors"},  // side effects happen in the order of the text, where these come first
    {"statistics"},
    {"origin"},
    {"result_accuracy"},
    {"parameter_replication", " parameter "},
    {"operand_precision", " dot convolution custom-call "},
    {"algorithm", " dot convolution "},
    {"convolution_kind", " convolution "},
    {"indices_are_sorted", " gather scatter "},
    {"unique_indices", " scatter "},
    {"is_composite", " call "},
    {"inferred_dimension", " reshape "},
    {"channel_id", collectives},
    {"use_global_device_ids", collectives},
    {"constrain_layout", collectives},
    {"mode", " all-reduce reduce-scatter "},
    {"infeed_config", " infeed "},
    {"outfeed_config", " outfeed "},
    {"outfeed_shape", " outfeed "},
    {"output_to_operand_aliasing", " custom-call fusion call "},
    {"api_version", " custom-call "},
    {"batch_group_count", " custom-call "},
    {"called_computations", " custom-call "},
    {"custom_call_has_side_effect", " custom-call "},
    {"dim_labels", " custom-call "},
    {"feature_group_count", " custom-call "},
    {"literal", " custom-call "},
    {"operand_layout_constraints", " custom-call "},
    {"padding_type", " custom-call "},
    {"schedule", " custom-call "},
    {"to_apply", " custom-call "},
    {"window", " custom-call "},
    // These are dropped. A topk is always stable here, and the others belong to a `-start`, which is not printed.
    {"is_stable", " topk ", false},
    {"async_execution_thread", {}, false},
    {"cross_program_prefetch_index", " copy ", false},
};

constexpr bool applies_to(const Annotation& annotation, Opcode opcode) {
  return annotation.opcodes.empty() || Text(annotation.opcodes).contains(Text(" ") + name_of(opcode) + " ");
}

inline constexpr std::string_view module_annotations[] = {
    "alias_passthrough_params",
    "allow_spmd_sharding_propagation_to_output",
    "allow_spmd_sharding_propagation_to_parameters",
    "buffer_donor",
    "frontend_attributes",
    "input_output_alias",
    "is_scheduled",
    "origin_recovery_table",
};

}  // namespace xshape::detail::hlo
