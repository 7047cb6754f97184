// Writes the attributes of an instruction as HLO text spells them.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/graph/computation.hpp"
#include "xshape/hlo/spelling.hpp"
#include "xshape/hlo/write_constant.hpp"

namespace xshape::detail::hlo {

/// In double quotes. Whatever is not printable ASCII becomes an octal escape.
inline Writer& write_string(Writer& out, std::string_view text) {
  out << '"';
  for (const char c : text) {
    const int code = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      out << '\\' << c;
    } else if (c >= ' ' && c <= '~') {
      out << c;
    } else {
      out << '\\' << code / 64 << code / 8 % 8 << code % 8;
    }
  }
  return out << '"';
}

/// Fields that hold only their default are left out.
inline Writer& write_window(Writer& out, const Window& window) {
  const auto differs = [](const Dims& values, std::int64_t usual) {
    return values != Dims::filled(values.size(), usual);
  };
  out << '{';
  if (!window.sizes.empty()) write_joined(out << "size=", window.sizes, "x");
  if (differs(window.strides, 1)) write_joined(out << " stride=", window.strides, "x");
  if (differs(window.padding_low, 0) || differs(window.padding_high, 0))
    for (std::int64_t i = 0; i < window.sizes.size(); ++i)
      out << (i == 0 ? " pad=" : "x") << window[i].padding_low << '_' << window[i].padding_high;
  if (differs(window.base_dilation, 1)) write_joined(out << " lhs_dilate=", window.base_dilation, "x");
  if (differs(window.window_dilation, 1)) write_joined(out << " rhs_dilate=", window.window_dilation, "x");
  if (differs(window.reversal, 0)) write_joined(out << " rhs_reversal=", window.reversal, "x");
  return out << '}';
}

inline Writer& write_labels(Writer& out, const char* letters, std::int64_t first, std::int64_t second,
                            const Dims& spatial) {
  for (std::int64_t i = 0; i < spatial.size() + 2; ++i) {
    if (i == first || i == second) {
      out << letters[i == first ? 0 : 1];
    } else {
      out << spatial.index_of(i);
    }
  }
  return out;
}

inline Writer& write_dim_labels(Writer& out, const ConvDims& dims) {
  write_labels(out, "bf", dims.input_batch, dims.input_feature, dims.input_spatial) << '_';
  write_labels(out, "io", dims.kernel_input_feature, dims.kernel_output_feature, dims.kernel_spatial) << "->";
  return write_labels(out, "bf", dims.output_batch, dims.output_feature, dims.output_spatial);
}

inline Writer& write_slice(Writer& out, const Slice& slice) {
  out << '{';
  for (std::int64_t i = 0; i < slice.starts.size(); ++i) {
    out << (i == 0 ? "[" : ", [") << slice.starts[i] << ':' << slice.limits[i];
    if (!slice.strides.empty() && slice.strides[i] != 1) out << ':' << slice.strides[i];
    out << ']';
  }
  return out << '}';
}

inline Writer& write_padding(Writer& out, const Padding& padding, std::int64_t rank) {
  const auto at = [](const Dims& values, std::int64_t i) { return values.empty() ? 0 : values[i]; };
  for (std::int64_t i = 0; i < rank; ++i) {
    out << (i == 0 ? "" : "x") << at(padding.low, i) << '_' << at(padding.high, i);
    if (at(padding.interior, i) != 0) out << '_' << padding.interior[i];
  }
  return out;
}

/// `lengths` is the length of every list; or, for uneven replica groups, their total and then each one's.
inline Writer& write_lists(Writer& out, const Dims& values, const Dims& lengths) {
  out << '{';
  for (std::int64_t start = 0, list = 1; start < values.size(); ++list) {
    const std::int64_t length = lengths.size() > 1 ? lengths[list] : lengths[0];
    write_joined(out << (start == 0 ? "{" : ",{"), Span<const std::int64_t>(values).subspan(start, length), ",") << '}';
    start += length;
  }
  return out << '}';
}

class AttributeWriter {
 public:
  AttributeWriter(Writer& out, const Function& function, const Instruction& instruction, Span<const Text> callee_names)
      : out_(out), function_(function), instruction_(instruction), map_(instruction.attributes), names_(callee_names) {}

  /// Those of the op itself: all but annotations and metadata.
  void write() {
    if (instruction_.opcode == Opcode::conditional && operand(0).element_type() == ElementType::pred) {
      out_ << ", true_computation=" << callee(0) << ", false_computation=" << callee(1);
      return;
    }
    for (const Key key : info(instruction_.opcode).keys) {
      if (key == Key::none || goes_without_saying(key)) continue;
      out_ << ", " << spelling_of(key).name << '=';
      value(spelling_of(key));
    }
  }

 private:
  const DynShape& operand(std::int64_t i) const { return function_.instructions[instruction_.operands[i]].shape; }
  const Text& callee(std::int64_t i) const { return names_[instruction_.callees[i]]; }

  bool goes_without_saying(Key key) const {
    if (!is_optional(key, instruction_.opcode) || instruction_.opcode == Opcode::broadcast) return false;
    switch (spelling_of(key).form) {
      case Form::window: return window().sizes.empty();
      case Form::list: return map_.list(key).empty();
      case Form::integer: return map_.get(key, std::int64_t{1}) == 1;
      case Form::choice: return key == Key::type && map_.get<Ordering>(key) == Ordering::natural;
      default: return !map_.has(key);
    }
  }

  /// A builder may leave a convolution's window sizes to its kernel.
  Window window() const {
    Window result = map_.get<Window>();
    if (instruction_.opcode == Opcode::convolution && result.sizes.empty())
      result.sizes = permute(operand(1).sizes(), map_.get<ConvDims>().kernel_spatial);
    return result;
  }

  Writer& value(const Spelling& spelling) {
    const Key key = spelling.key;
    switch (spelling.form) {
      case Form::integer: return out_ << map_.get(key);
      case Form::boolean: return out_ << map_.get<bool>(key);
      case Form::real: return write_float(out_, ElementType::f32, map_.get<std::uint32_t>(key));
      case Form::list: return out_ << map_.list(key);
      case Form::choice: return out_ << spelling.choices[map_.get(key)];
      case Form::word: return out_ << map_.get<std::string_view>(key, "kLoop");
      case Form::string: return write_string(out_, map_.get<std::string_view>(key));
      case Form::callee: return out_ << callee(callees_written_++);
      case Form::callees:
        for (std::int64_t i = 0; i < instruction_.callees.size(); ++i) out_ << (i == 0 ? "{" : ", ") << callee(i);
        return out_ << '}';
      case Form::window: return write_window(out_, window());
      case Form::dim_labels: return write_dim_labels(out_, map_.get<ConvDims>());
      case Form::slice: return write_slice(out_, map_.get<Slice>());
      case Form::padding: return write_padding(out_, map_.get<Padding>(), instruction_.shape.rank());
      case Form::groups: return write_lists(out_, map_.list(key), map_.list(Key::replica_group_size));
      case Form::pairs: return write_lists(out_, map_.list(key), {2});
    }
    return out_;
  }

  Writer& out_;
  const Function& function_;
  const Instruction& instruction_;
  const AttributeMap& map_;
  Span<const Text> names_;
  std::int64_t callees_written_ = 0;
};

inline Writer& write_metadata(Writer& out, const Metadata& metadata) {
  Writer fields;
  if (!metadata.op_type.empty()) write_string(fields << " op_type=", metadata.op_type);
  if (!metadata.op_name.empty()) write_string(fields << " op_name=", metadata.op_name);
  if (!metadata.source_file.empty()) write_string(fields << " source_file=", metadata.source_file);
  if (metadata.source_line != 0) fields << " source_line=" << metadata.source_line;
  return fields.text.empty() ? out : out << ", metadata={" << fields.text.view().substr(1) << '}';
}

}  // namespace xshape::detail::hlo
