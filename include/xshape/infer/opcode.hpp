// The opcodes, and the one table of what is known of each.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/core/format.hpp"
#include "xshape/shape/element_type.hpp"

namespace xshape {

/// HLO's names in snake_case; `bit_` or `_loop` is added where that is a C++ keyword.
enum class Opcode : std::uint8_t {
  // clang-format off
  abs, acos, acosh, asin, asinh, atanh, cbrt, ceil, cosh, cosine, count_leading_zeros, erf, exponential,
  exponential_minus_one, floor, imag, is_finite, log, log_plus_one, logistic, negate, bit_not, popcnt, real,
  round_nearest_afz, round_nearest_even, rsqrt, sign, sine, sinh, sqrt, tan, tanh,

  add, bit_and, atan2, complex, divide, maximum, minimum, mulhi, multiply, bit_or, power, remainder, shift_left,
  shift_right_arithmetic, shift_right_logical, subtract, bit_xor,

  clamp, compare, convert, reduce_precision, select,

  after_all, all_gather, all_reduce, all_to_all, batch_norm_grad, batch_norm_inference, batch_norm_training, bitcast,
  bitcast_convert, broadcast, call, cholesky, collective_permute, concatenate, conditional, constant, convolution,
  copy, custom_call, dot, dynamic_slice, dynamic_update_slice, fft, fusion, gather, get_dimension_size,
  get_tuple_element, infeed, iota, map, opt_barrier, outfeed, pad, parameter, partition_id, reduce, reduce_scatter,
  reduce_window, replica_id, reshape, reverse, rng_bit_generator, scatter, select_and_scatter, set_dimension_size,
  slice, sort, topk, transpose, triangular_solve, tuple, while_loop,
  atan, exp2, log2,  // A new one comes last, so that the others keep their numbers.
  // clang-format on
};

namespace detail {

enum class Key : std::uint8_t {
  // clang-format off
  none,

  // Attributes under their names in HLO text. A compound one (window, dim_labels, slice, padding, replica_groups) keeps
  // its first field here. Called computations are listed in the order that an instruction keeps them in.
  algorithm, backend_config, batch_group_count, body, branch_computations, calls, collapsed_slice_dims, condition,
  custom_call_target, dim_labels, dimensions, direction, dynamic_slice_sizes, epsilon, exponent_bits,
  feature_group_count, feature_index, fft_length, fft_type, index, index_vector_dim, input_batching_dims,
  inserted_window_dims, iota_dimension, is_stable, k, kind, largest, left_side, lhs_batch_dims, lhs_contracting_dims,
  lower, mantissa_bits, offset_dims, operand_batching_dims, padding, replica_groups, rhs_batch_dims,
  rhs_contracting_dims, scatter, scatter_dims_to_operand_dims, scatter_indices_batching_dims, select, slice,
  slice_sizes, source_target_pairs, start_index_map, start_indices_batching_dims, to_apply, transpose_a, type,
  unit_diagonal, update_window_dims, window,

  // The other fields of the compound attributes.
  window_strides, window_padding_low, window_padding_high, window_base_dilation, window_dilation, window_reversal,
  input_feature, input_spatial, kernel_input_feature, kernel_output_feature, kernel_spatial, output_batch,
  output_feature, output_spatial, slice_limits, slice_strides, padding_high, padding_interior, replica_group_size,

  // Only a builder sets this one: where a binary op's operand of lower rank lies in the other.
  broadcast_dimensions,
  // A Meaning.
  meaning,
  // Of a derivative that waits for its sizes: its kind, and the arguments that it is by.
  derivative, by_arguments,
  // In a plan: the bits of a small literal, or else its address.
  literal,
  // On tensors: a call to LAPACK as numbers, since its text would need the heap.
  routine,
  // clang-format on
};

/// The function that an instruction stands for, where there is more to know of it than its ops tell: a quicker way to
/// run it, or its true derivative. The instruction gives the right values without.
enum class Meaning : std::uint8_t { none, relu, stop_gradient, solve, det, pinv, lstsq };

/// Every unary op shares one rule, and so does every binary op. The other elementwise ops have their own.
enum class Family : std::uint8_t { unary, binary, elementwise, other };

inline constexpr int variadic = -1;

struct OpInfo {
  Opcode opcode;
  const char* name;
  int arity;
  Family family;
  Kinds operand_kinds;  // for the unary and binary rules
  Key keys[7]{};
};

/// Indexed by Opcode.
inline constexpr OpInfo op_table[] = {
    // clang-format off
    {Opcode::abs, "abs", 1, Family::unary, Kinds(signed_kind | inexact_kinds)},
    {Opcode::acos, "acos", 1, Family::unary, inexact_kinds},
    {Opcode::acosh, "acosh", 1, Family::unary, inexact_kinds},
    {Opcode::asin, "asin", 1, Family::unary, inexact_kinds},
    {Opcode::asinh, "asinh", 1, Family::unary, inexact_kinds},
    {Opcode::atanh, "atanh", 1, Family::unary, inexact_kinds},
    {Opcode::cbrt, "cbrt", 1, Family::unary, float_kind},
    {Opcode::ceil, "ceil", 1, Family::unary, float_kind},
    {Opcode::cosh, "cosh", 1, Family::unary, inexact_kinds},
    {Opcode::cosine, "cosine", 1, Family::unary, inexact_kinds},
    {Opcode::count_leading_zeros, "count-leading-zeros", 1, Family::unary, integer_kinds},
    {Opcode::erf, "erf", 1, Family::unary, float_kind},
    {Opcode::exponential, "exponential", 1, Family::unary, inexact_kinds},
    {Opcode::exponential_minus_one, "exponential-minus-one", 1, Family::unary, inexact_kinds},
    {Opcode::floor, "floor", 1, Family::unary, float_kind},
    {Opcode::imag, "imag", 1, Family::unary, inexact_kinds},
    {Opcode::is_finite, "is-finite", 1, Family::unary, float_kind},
    {Opcode::log, "log", 1, Family::unary, inexact_kinds},
    {Opcode::log_plus_one, "log-plus-one", 1, Family::unary, inexact_kinds},
    {Opcode::logistic, "logistic", 1, Family::unary, inexact_kinds},
    {Opcode::negate, "negate", 1, Family::unary, number_kinds},
    {Opcode::bit_not, "not", 1, Family::unary, logical_kinds},
    {Opcode::popcnt, "popcnt", 1, Family::unary, integer_kinds},
    {Opcode::real, "real", 1, Family::unary, inexact_kinds},
    {Opcode::round_nearest_afz, "round-nearest-afz", 1, Family::unary, float_kind},
    {Opcode::round_nearest_even, "round-nearest-even", 1, Family::unary, float_kind},
    {Opcode::rsqrt, "rsqrt", 1, Family::unary, inexact_kinds},
    {Opcode::sign, "sign", 1, Family::unary, Kinds(signed_kind | inexact_kinds)},
    {Opcode::sine, "sine", 1, Family::unary, inexact_kinds},
    {Opcode::sinh, "sinh", 1, Family::unary, inexact_kinds},
    {Opcode::sqrt, "sqrt", 1, Family::unary, inexact_kinds},
    {Opcode::tan, "tan", 1, Family::unary, inexact_kinds},
    {Opcode::tanh, "tanh", 1, Family::unary, inexact_kinds},
    {Opcode::add, "add", 2, Family::binary, all_kinds},
    {Opcode::bit_and, "and", 2, Family::binary, logical_kinds},
    {Opcode::atan2, "atan2", 2, Family::binary, inexact_kinds},
    {Opcode::complex, "complex", 2, Family::binary, float_kind},
    {Opcode::divide, "divide", 2, Family::binary, number_kinds},
    {Opcode::maximum, "maximum", 2, Family::binary, all_kinds},
    {Opcode::minimum, "minimum", 2, Family::binary, all_kinds},
    {Opcode::mulhi, "mulhi", 2, Family::binary, integer_kinds},
    {Opcode::multiply, "multiply", 2, Family::binary, all_kinds},
    {Opcode::bit_or, "or", 2, Family::binary, logical_kinds},
    {Opcode::power, "power", 2, Family::binary, number_kinds},
    {Opcode::remainder, "remainder", 2, Family::binary, number_kinds},
    {Opcode::shift_left, "shift-left", 2, Family::binary, integer_kinds},
    {Opcode::shift_right_arithmetic, "shift-right-arithmetic", 2, Family::binary, integer_kinds},
    {Opcode::shift_right_logical, "shift-right-logical", 2, Family::binary, integer_kinds},
    {Opcode::subtract, "subtract", 2, Family::binary, number_kinds},
    {Opcode::bit_xor, "xor", 2, Family::binary, logical_kinds},
    {Opcode::clamp, "clamp", 3, Family::elementwise, all_kinds},
    {Opcode::compare, "compare", 2, Family::elementwise, all_kinds, {Key::direction, Key::type}},
    {Opcode::convert, "convert", 1, Family::elementwise, all_kinds},
    {Opcode::reduce_precision, "reduce-precision", 1, Family::elementwise, all_kinds, {Key::exponent_bits,
     Key::mantissa_bits}},
    {Opcode::select, "select", 3, Family::elementwise, all_kinds},
    {Opcode::after_all, "after-all", variadic, Family::other, all_kinds},
    {Opcode::all_gather, "all-gather", variadic, Family::other, all_kinds, {Key::replica_groups, Key::dimensions}},
    {Opcode::all_reduce, "all-reduce", variadic, Family::other, all_kinds, {Key::replica_groups, Key::to_apply}},
    {Opcode::all_to_all, "all-to-all", variadic, Family::other, all_kinds, {Key::replica_groups, Key::dimensions}},
    {Opcode::batch_norm_grad, "batch-norm-grad", 5, Family::other, all_kinds, {Key::epsilon, Key::feature_index}},
    {Opcode::batch_norm_inference, "batch-norm-inference", 5, Family::other, all_kinds, {Key::epsilon,
     Key::feature_index}},
    {Opcode::batch_norm_training, "batch-norm-training", 3, Family::other, all_kinds, {Key::epsilon,
     Key::feature_index}},
    {Opcode::bitcast, "bitcast", 1, Family::other, all_kinds},
    {Opcode::bitcast_convert, "bitcast-convert", 1, Family::other, all_kinds},
    {Opcode::broadcast, "broadcast", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::call, "call", variadic, Family::other, all_kinds, {Key::to_apply}},
    {Opcode::cholesky, "cholesky", 1, Family::other, all_kinds, {Key::lower}},
    {Opcode::collective_permute, "collective-permute", variadic, Family::other, all_kinds, {Key::source_target_pairs}},
    {Opcode::concatenate, "concatenate", variadic, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::conditional, "conditional", variadic, Family::other, all_kinds, {Key::branch_computations}},
    {Opcode::constant, "constant", 0, Family::other, all_kinds},
    {Opcode::convolution, "convolution", 2, Family::other, all_kinds, {Key::window, Key::dim_labels,
     Key::feature_group_count, Key::batch_group_count}},
    {Opcode::copy, "copy", 1, Family::other, all_kinds},
    {Opcode::custom_call, "custom-call", variadic, Family::other, all_kinds, {Key::custom_call_target,
     Key::backend_config}},
    {Opcode::dot, "dot", 2, Family::other, all_kinds, {Key::lhs_batch_dims, Key::lhs_contracting_dims,
     Key::rhs_batch_dims, Key::rhs_contracting_dims}},
    {Opcode::dynamic_slice, "dynamic-slice", variadic, Family::other, all_kinds, {Key::dynamic_slice_sizes}},
    {Opcode::dynamic_update_slice, "dynamic-update-slice", variadic, Family::other, all_kinds},
    {Opcode::fft, "fft", 1, Family::other, all_kinds, {Key::fft_type, Key::fft_length}},
    {Opcode::fusion, "fusion", variadic, Family::other, all_kinds, {Key::kind, Key::calls}},
    {Opcode::gather, "gather", 2, Family::other, all_kinds, {Key::offset_dims, Key::collapsed_slice_dims,
     Key::start_index_map, Key::operand_batching_dims, Key::start_indices_batching_dims, Key::index_vector_dim,
     Key::slice_sizes}},
    {Opcode::get_dimension_size, "get-dimension-size", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::get_tuple_element, "get-tuple-element", 1, Family::other, all_kinds, {Key::index}},
    {Opcode::infeed, "infeed", 1, Family::other, all_kinds},
    {Opcode::iota, "iota", 0, Family::other, all_kinds, {Key::iota_dimension}},
    {Opcode::map, "map", variadic, Family::other, all_kinds, {Key::dimensions, Key::to_apply}},
    {Opcode::opt_barrier, "opt-barrier", 1, Family::other, all_kinds},
    {Opcode::outfeed, "outfeed", 2, Family::other, all_kinds},
    {Opcode::pad, "pad", 2, Family::other, all_kinds, {Key::padding}},
    {Opcode::parameter, "parameter", 0, Family::other, all_kinds},
    {Opcode::partition_id, "partition-id", 0, Family::other, all_kinds},
    {Opcode::reduce, "reduce", variadic, Family::other, all_kinds, {Key::dimensions, Key::to_apply}},
    {Opcode::reduce_scatter, "reduce-scatter", variadic, Family::other, all_kinds, {Key::replica_groups,
     Key::dimensions, Key::to_apply}},
    {Opcode::reduce_window, "reduce-window", variadic, Family::other, all_kinds, {Key::window, Key::to_apply}},
    {Opcode::replica_id, "replica-id", 0, Family::other, all_kinds},
    {Opcode::reshape, "reshape", 1, Family::other, all_kinds},
    {Opcode::reverse, "reverse", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::rng_bit_generator, "rng-bit-generator", 1, Family::other, all_kinds, {Key::algorithm}},
    {Opcode::scatter, "scatter", variadic, Family::other, all_kinds, {Key::update_window_dims,
     Key::inserted_window_dims, Key::scatter_dims_to_operand_dims, Key::input_batching_dims,
     Key::scatter_indices_batching_dims, Key::index_vector_dim, Key::to_apply}},
    {Opcode::select_and_scatter, "select-and-scatter", 3, Family::other, all_kinds, {Key::window, Key::select,
     Key::scatter}},
    {Opcode::set_dimension_size, "set-dimension-size", 2, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::slice, "slice", 1, Family::other, all_kinds, {Key::slice}},
    {Opcode::sort, "sort", variadic, Family::other, all_kinds, {Key::dimensions, Key::is_stable, Key::to_apply}},
    {Opcode::topk, "topk", 1, Family::other, all_kinds, {Key::k, Key::largest}},
    {Opcode::transpose, "transpose", 1, Family::other, all_kinds, {Key::dimensions}},
    {Opcode::triangular_solve, "triangular-solve", 2, Family::other, all_kinds, {Key::left_side, Key::lower,
     Key::unit_diagonal, Key::transpose_a}},
    {Opcode::tuple, "tuple", variadic, Family::other, all_kinds},
    {Opcode::while_loop, "while", 1, Family::other, all_kinds, {Key::condition, Key::body}},
    {Opcode::atan, "atan", 1, Family::unary, inexact_kinds},
    {Opcode::exp2, "exp2", 1, Family::unary, inexact_kinds},
    {Opcode::log2, "log2", 1, Family::unary, inexact_kinds},
    // clang-format on
};

constexpr const OpInfo& info(Opcode opcode) { return op_table[static_cast<int>(opcode)]; }

constexpr bool is_elementwise(Opcode opcode) { return info(opcode).family != Family::other; }

constexpr Writer& operator<<(Writer& out, Opcode opcode) { return out << info(opcode).name; }

}  // namespace detail

/// As HLO text spells it.
constexpr std::string_view name_of(Opcode opcode) { return detail::info(opcode).name; }

}  // namespace xshape
