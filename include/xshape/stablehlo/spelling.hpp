// How StableHLO names types, ops and attributes, where that is not as HLO does. The reader and the writer share this.
#pragma once

#include <string_view>

#include "xshape/hlo/spelling.hpp"
#include "xshape/infer/attribute_map.hpp"
#include "xshape/text/names.hpp"

namespace xshape::detail::stablehlo {

/// i1, i32, ui8, bf16, f8E4M3FN, complex<f32>
inline Text type_name(ElementType type) {
  if (type == ElementType::pred) return "i1";
  if (is_complex(type)) return format("complex<{}>", real_type(type));
  if (is_integer(type)) return format("{}{}", is_signed_integer(type) ? "i" : "ui", bit_width(type));
  Text name;
  for (const char c : name_of(type)) name += name.size() >= 2 && bit_width(type) <= 8 && c >= 'a' ? char(c - 32) : c;
  return name;
}

/// The other way, for a type that is not complex.
inline ElementType type_named(std::string_view name) {
  if (name == "i1") return ElementType::pred;
  if (name == "index") return ElementType::s64;
  Text own = name.starts_with('i') || name.starts_with("si") ? "s" : "";
  if (name.starts_with("ui")) own = "u";
  for (const char c : name.substr(own.empty() ? 0 : name.find('i') + 1)) own += is_letter(c) ? char(c | 32) : c;
  const ElementType type = element_type_named(own);
  return is_one_of(type, own.starts_with("f") || own == "bf16" ? float_kind : integer_kinds) ? type : ElementType{};
}

struct OpName {
  Opcode opcode;
  std::string_view name;
};

/// Any other op has HLO's name, with _ for -. The first row of an opcode is the one that is written.
inline constexpr OpName op_names[] = {
    {Opcode::broadcast, "broadcast_in_dim"},
    {Opcode::dot, "dot_general"},
    {Opcode::opt_barrier, "optimization_barrier"},
    {Opcode::topk, "top_k"},
    {Opcode::conditional, "case"},
    {Opcode::conditional, "if"},
    {Opcode::after_all, "after_all"},
    {Opcode::after_all, "create_token"},
    {Opcode::call, "call"},
    {Opcode::call, "composite"},
    {Opcode::copy, "sharding_constraint"},
    {Opcode::copy, "reshard"},
    {Opcode::copy, "propagation_barrier"},
    // These take sizes as operands.
    {Opcode::broadcast, "dynamic_broadcast_in_dim"},
    {Opcode::reshape, "reshape"},
    {Opcode::reshape, "dynamic_reshape"},
    {Opcode::iota, "iota"},
    {Opcode::iota, "dynamic_iota"},
    {Opcode::pad, "pad"},
    {Opcode::pad, "dynamic_pad"},
    {Opcode::gather, "gather"},
    {Opcode::gather, "dynamic_gather"},
    {Opcode::convolution, "convolution"},
    {Opcode::convolution, "dynamic_conv"},
    {Opcode::slice, "slice"},
    {Opcode::slice, "real_dynamic_slice"},
    {Opcode::reduce_window, "reduce_window"},
    {Opcode::reduce_window, "dynamic_reduce_window"},
    {Opcode::topk, "dynamic_top_k"},
    {Opcode::rng_bit_generator, "rng_bit_generator"},
    {Opcode::rng_bit_generator, "dynamic_rng_bit_generator"},
};

/// `name` has no dialect.
inline bool find_opcode(std::string_view name, Opcode& opcode) {
  for (const OpName& row : op_names) {
    opcode = row.opcode;
    if (row.name == name) return true;
  }
  Text hyphenated;
  for (const char c : name) hyphenated += c == '_' ? '-' : c;
  using enum Opcode;
  return opcode_index.find(hyphenated, opcode) && opcode != parameter && opcode != fusion && opcode != conditional &&
         opcode != bitcast;
}

/// With its dialect.
inline Text op_name(Opcode opcode) {
  using enum Opcode;
  Text name = opcode == call ? "func." : "stablehlo.";
  for (const Opcode wider : {acos, acosh, asin, asinh, atan, atanh, cosh, sinh, erf, topk})
    if (opcode == wider) name = "chlo.";
  for (const OpName& row : op_names)
    if (row.opcode == opcode) return name + row.name;
  for (const char c : name_of(opcode)) name += c == '_' || c == '-' ? '_' : c;
  return name;
}

enum class Form : std::uint8_t {
  integer,  // 3 : i64
  narrow,   // 3 : i32
  single,   // the same, for a list of one
  boolean,
  real,
  list,    // array<i64: 1, 2>
  flags,   // array<i1: true>
  choice,  // #stablehlo<transpose ADJOINT>
  edges,   // dense<[[low, high], ...]>
  rows,    // dense<[[0, 1], [2, 3]]>
  labels,  // #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>
};

/// One attribute. `brief` is its name in the op's short form.
struct Field {
  Key key = Key::none;
  Form form = Form::list;
  std::string_view name{};
  std::string_view brief{};
  Opcode only = Opcode::call;  // if it is this op's alone
  Key part = key;              // where it is kept, if HLO's attribute is several here
  bool is_optional = false;
};

/// Any other attribute has HLO's name and form.
inline constexpr Field fields[] = {
    {Key::dimensions, Form::list, "broadcast_dimensions", "dims", Opcode::broadcast},
    {Key::dimensions, Form::list, "permutation", "dims", Opcode::transpose},
    {Key::dimensions, Form::list, "dimensions", "dims", Opcode::reverse},
    {Key::dimensions, Form::single, "dimension", "dim", Opcode::concatenate},
    {Key::dimensions, Form::single, "dimension", "dim", Opcode::get_dimension_size},
    {Key::dimensions, Form::single, "dimension", "dim", Opcode::set_dimension_size},
    {Key::dimensions, Form::single, "dimension", "", Opcode::sort, Key::dimensions, true},
    {Key::dimensions, Form::single, "all_gather_dim", "", Opcode::all_gather},
    {Key::dimensions, Form::single, "scatter_dimension", "", Opcode::reduce_scatter},
    {Key::dimensions, Form::single, "split_dimension", "", Opcode::all_to_all},
    {Key::algorithm, Form::choice, "rng_algorithm", "algorithm"},
    {Key::dim_labels, Form::labels, "dimension_numbers", "dim_numbers"},
    {Key::direction, Form::choice, "comparison_direction"},
    {Key::dynamic_slice_sizes, Form::list, "slice_sizes", "sizes"},
    {Key::exponent_bits, Form::narrow, "exponent_bits"},
    {Key::fft_length, Form::list, "fft_length", "length"},
    {Key::fft_type, Form::choice, "fft_type", "type"},
    {Key::index, Form::narrow, "index"},
    {Key::iota_dimension, Form::integer, "iota_dimension", "dim"},
    {Key::lhs_batch_dims, Form::list, "lhs_batching_dimensions"},
    {Key::lhs_contracting_dims, Form::list, "lhs_contracting_dimensions"},
    {Key::mantissa_bits, Form::narrow, "mantissa_bits"},
    {Key::padding, Form::list, "edge_padding_low", "low"},
    {Key::padding, Form::list, "edge_padding_high", "high", Opcode::call, Key::padding_high},
    {Key::padding, Form::list, "interior_padding", "interior", Opcode::call, Key::padding_interior},
    {Key::rhs_batch_dims, Form::list, "rhs_batching_dimensions"},
    {Key::rhs_contracting_dims, Form::list, "rhs_contracting_dimensions"},
    {Key::slice, Form::list, "start_indices"},
    {Key::slice, Form::list, "limit_indices", "", Opcode::call, Key::slice_limits},
    {Key::slice, Form::list, "strides", "", Opcode::call, Key::slice_strides},
    {Key::type, Form::choice, "compare_type"},
    {Key::window, Form::list, "window_dimensions", "", Opcode::reduce_window},
    {Key::window, Form::list, "window_dimensions", "", Opcode::select_and_scatter},
    {Key::window, Form::list, "window_strides", "stride", Opcode::call, Key::window_strides},
    {Key::window, Form::edges, "padding", "pad", Opcode::call, Key::window_padding_low},
    {Key::window, Form::list, "base_dilations", "", Opcode::reduce_window, Key::window_base_dilation},
    {Key::window, Form::list, "window_dilations", "", Opcode::reduce_window, Key::window_dilation},
    {Key::window, Form::list, "lhs_dilation", "lhs_dilate", Opcode::convolution, Key::window_base_dilation},
    {Key::window, Form::list, "rhs_dilation", "rhs_dilate", Opcode::convolution, Key::window_dilation},
    {Key::window, Form::flags, "window_reversal", "reverse", Opcode::convolution, Key::window_reversal},
};

/// Three ops keep their lists of dimensions in one attribute: `name = #stablehlo.tag<...>`.
struct Group {
  std::string_view name;
  std::string_view tag;
};

constexpr Group group_of(Opcode opcode, Key key) {
  if (opcode == Opcode::dot) return {"dot_dimension_numbers", "dot"};
  if (opcode == Opcode::scatter) return {"scatter_dimension_numbers", "scatter"};
  return opcode == Opcode::gather && key != Key::slice_sizes ? Group{"dimension_numbers", "gather"} : Group{};
}

/// The attributes of an op, by its row of the opcode table. Functions and a custom call's strings are left out.
inline SmallVector<Field> fields_of(Opcode opcode) {
  SmallVector<Field> result;
  for (const Key key : info(opcode).keys) {
    const hlo::Spelling& own = hlo::spelling_of(key);
    const std::int64_t before = result.size();
    for (const Field& field : fields)
      if (field.key == key && (field.only == opcode || field.only == Opcode::call)) result.push_back(field);
    if (result.size() == before && key != Key::none) {
      switch (own.form) {
        case hlo::Form::integer: result.push_back({key, Form::integer, own.name}); break;
        case hlo::Form::boolean: result.push_back({key, Form::boolean, own.name}); break;
        case hlo::Form::real: result.push_back({key, Form::real, own.name}); break;
        case hlo::Form::list: result.push_back({key, Form::list, own.name}); break;
        case hlo::Form::choice: result.push_back({key, Form::choice, own.name}); break;
        case hlo::Form::groups:
        case hlo::Form::pairs: result.push_back({key, Form::rows, own.name}); break;
        default: break;
      }
    }
    for (std::int64_t i = before; i < result.size(); ++i)
      result[i].is_optional |= own.optional || !group_of(opcode, key).name.empty();
  }
  return result;
}

/// The word for an enumerator, which is empty if there is none.
constexpr std::string_view choice_name(Key key, std::int64_t choice) {
  constexpr std::string_view algorithms[6] = {"DEFAULT", "THREE_FRY", "PHILOX"};
  if (key == Key::type && choice == 0) return "NOTYPE";
  return key == Key::algorithm ? algorithms[choice] : hlo::spelling_of(key).choices[choice];
}

}  // namespace xshape::detail::stablehlo
