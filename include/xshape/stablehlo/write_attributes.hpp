// Writes types, constants and the attributes of an op, in the generic form.
#pragma once

#include <charconv>

#include "xshape/graph/computation.hpp"
#include "xshape/hlo/meaning.hpp"
#include "xshape/hlo/print.hpp"
#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/stablehlo/spelling.hpp"

namespace xshape::detail::stablehlo {

inline Writer& write_hexadecimal(Writer& out, std::uint64_t bits, int bytes) {
  for (int digit = 2 * bytes - 1; digit >= 0; --digit) out << "0123456789ABCDEF"[bits >> 4 * digit & 15];
  return out;
}

/// In double quotes. Whatever is not plain ASCII becomes an escape.
inline Writer& write_string(Writer& out, std::string_view text) {
  out << '"';
  for (const char c : text)
    c >= ' ' && c <= '~' && c != '"' && c != '\\' ? out << c
                                                  : write_hexadecimal(out << '\\', static_cast<unsigned char>(c), 1);
  return out << '"';
}

/// Of an array or a token.
inline Writer& write_type(Writer& out, const DynShape& shape) {
  if (!shape.is_array()) return out << "!stablehlo.token";
  out << "tensor<";
  for (const Dim& size : shape.dims()) (size.is_static() ? out << size : out << '?') << 'x';
  out << type_name(shape.element_type());
  for (std::int64_t i = 0; i < shape.rank() && !shape.is_static(); ++i) {
    out << (i == 0 ? ", #stablehlo.bounds<" : ", ");
    shape.dims()[i].is_static() ? out << '?' : out << shape.dims()[i].size();
  }
  return out << (shape.is_static() ? ">" : ">>");
}

/// A float is exact, and one that is not finite is written as its bits.
inline Writer& write_element(Writer& out, ElementType type, const std::byte* at) {
  if (is_complex(type))
    return write_element(write_element(out << '(', real_type(type), at) << ", ", real_type(type),
                         at + byte_width(type) / 2)
           << ')';
  if (!is_floating(type)) return hlo::write_number(out, type, at);
  const double value = load_float(type, at);
  if (value - value != 0) return write_hexadecimal(out << "0x", read_bits(at, byte_width(type)), byte_width(type));
  char digits[32];
  const int precision = type == ElementType::f64 ? 16 : 8;
  const char* end = std::to_chars(digits, digits + sizeof digits, value, std::chars_format::scientific, precision).ptr;
  return out << view_of(digits, static_cast<std::size_t>(end - digits));
}

inline Writer& write_rows(Writer& out, const View& array, std::int64_t dimension, const std::byte*& next) {
  if (dimension == array.rank())
    return write_element(out, array.type, (next += byte_width(array.type)) - byte_width(array.type));
  out << '[';
  for (std::int64_t i = 0; i < array.sizes[dimension]; ++i)
    write_rows(i > 0 ? out << ", " : out, array, dimension + 1, next);
  return out << ']';
}

/// `array` is dense. A long one is written as its bytes.
inline Writer& write_dense(Writer& out, const View& array) {
  const ElementType type = array.type;
  const std::byte* next = array.data;
  out << "dense<";
  if (array.size() > 64 && type != ElementType::pred && bit_width(type) >= 8) {
    out << "\"0x";
    for (Index i = 0, end = array.size() * byte_width(type); i < end; ++i)
      write_hexadecimal(out, read_bits(next + i, 1), 1);
    out << '"';
  } else if (array.size() > 0) {
    write_rows(out, array, 0, next);
  }
  return write_type(out << "> : ", {type, array.sizes});
}

/// The value of `name` among an instruction's annotations; empty if it has none.
inline std::string_view annotation(const Instruction& instruction, std::string_view name) {
  Cursor in(instruction.annotations);
  while (in.accept(',')) {
    const bool is_wanted = in.name() == name;
    in.accept('=');
    const std::size_t start = in.mark();
    if (in.skip_value() && is_wanted) return in.since(start);
  }
  return {};
}

class AttributeWriter {
 public:
  AttributeWriter(const Function& function, const Instruction& instruction)
      : function_(function), op_(instruction), map_(instruction.attributes) {}

  /// With commas between; empty if there are none.
  Text text() {
    Writer grouped;
    Group group;
    for (const Field& field : fields_of(op_.opcode)) {
      if (const Group own = group_of(op_.opcode, field.key); !own.name.empty()) {
        group = own;
        if (field.form == Form::list && map_.list(field.key).empty()) continue;
        grouped << (grouped.text.empty() ? "" : ", ") << field.name << " = ";
        field.form == Form::list ? write_joined(grouped << '[', map_.list(field.key), ", ") << ']'
                                 : grouped << map_.get(field.key);
      } else {
        write(field);
      }
    }
    if (!group.name.empty()) named(group.name) << "#stablehlo." << group.tag << '<' << grouped.text << '>';
    if (op_.opcode == Opcode::all_to_all) {
      const std::int64_t count = larger(map_.get(Key::replica_group_size), 1);
      named("concat_dimension") << map_.get(Key::dimensions) << " : i64, split_count = " << count << " : i64";
    }
    if (op_.opcode == Opcode::custom_call) custom_call();
    if (const std::string_view name = hlo::spelled_meaning(op_); !name.empty())
      named("mhlo.frontend_attributes") << '{' << hlo::meaning_attribute << " = \"" << name << "\"}";
    if (const auto sharding = annotation(op_, "sharding"); !sharding.empty())
      write_string(named("mhlo.sharding"), sharding);
    if (std::int64_t channel = 0; Scanner(annotation(op_, "channel_id")).integer(channel))
      named("channel_handle") << "#stablehlo.channel_handle<handle = " << channel << ", type = 1>";
    if (annotation(op_, "use_global_device_ids") == "true") named("use_global_device_ids") << "unit";
    return detail::move(out_.text);
  }

 private:
  Writer& named(std::string_view name) { return out_ << (out_.text.empty() ? "" : ", ") << name << " = "; }

  /// A builder may leave a list empty for its default.
  Dims full_list(Key key) const {
    if (!map_.list(key).empty()) return map_.list(key);
    const std::int64_t rank = op_.operands.empty() ? 0 : function_.instructions[op_.operands[0]].shape.rank();
    const std::int64_t count = rank - (op_.opcode == Opcode::convolution ? 2 : 0);
    if (op_.opcode == Opcode::map) return range(0, rank);
    if (key == Key::window_strides || key == Key::slice_strides || key == Key::window_dilation ||
        key == Key::window_base_dilation)
      return Dims::filled(count, 1);
    const bool is_padding =
        op_.opcode == Opcode::pad || key == Key::window_padding_low || key == Key::window_padding_high;
    return Dims::filled(is_padding || key == Key::window_reversal ? count : 0, 0);
  }

  void write_table(Dims values, std::int64_t columns) {
    const Dims sizes{columns == 0 ? 0 : values.size() / columns, columns};
    write_dense(out_, View::row_major(ElementType::s64, reinterpret_cast<std::byte*>(values.data()), sizes));
  }

  void write_labels(const char* letters, std::int64_t first, std::int64_t second, const Dims& spatial) {
    for (std::int64_t i = 0; i < spatial.size() + 2; ++i) {
      out_ << (i == 0 ? "[" : ", ");
      if (i == first || i == second) {
        out_ << letters[i == first ? 0 : 1];
      } else {
        out_ << spatial.index_of(i);
      }
    }
    out_ << ']';
  }

  void write(const Field& field) {
    const Key key = field.part;
    if (key == Key::largest || (key == Key::type && map_.get<Ordering>(key) != Ordering::total)) return;
    named(field.name);
    Dims values = full_list(key);
    switch (field.form) {
      case Form::integer:
      case Form::single: out_ << map_.get(key, std::int64_t{1}) << " : i64"; break;
      case Form::narrow: out_ << map_.get(key) << " : i32"; break;
      case Form::boolean: out_ << map_.get<bool>(key); break;
      case Form::real: write_hexadecimal(out_ << "0x", map_.get<std::uint32_t>(key), 4) << " : f32"; break;
      case Form::list: write_joined(out_ << (values.empty() ? "array<i64" : "array<i64: "), values, ", ") << '>'; break;
      case Form::flags:
        out_ << "array<i1";
        for (std::int64_t i = 0; i < values.size(); ++i) out_ << (i == 0 ? ": " : ", ") << (values[i] != 0);
        out_ << '>';
        break;
      case Form::choice: {
        std::string_view tag = field.name;
        if (key == Key::type) tag = "comparison_type";
        if (key == Key::transpose_a) tag = "transpose";
        out_ << "#stablehlo<" << tag << ' ' << choice_name(key, map_.get(key)) << '>';
        break;
      }
      case Form::edges: {
        const Dims high = full_list(Key::window_padding_high);
        for (std::int64_t i = 0; i < high.size(); ++i) values.insert(2 * i + 1, high[i]);
        write_table(values, 2);
        break;
      }
      case Form::rows: write_table(values, key == Key::replica_groups ? map_.get(Key::replica_group_size) : 2); break;
      case Form::labels: {
        const auto dims = map_.get<ConvDims>();
        out_ << "#stablehlo.conv<";
        write_labels("bf", dims.input_batch, dims.input_feature, dims.input_spatial);
        out_ << 'x';
        write_labels("io", dims.kernel_input_feature, dims.kernel_output_feature, dims.kernel_spatial);
        out_ << "->";
        write_labels("bf", dims.output_batch, dims.output_feature, dims.output_spatial);
        out_ << '>';
      }
    }
  }

  void write_layouts(std::string_view name, const Vector<DynShape>& shapes, std::int64_t rank) {
    named(name) << '[';
    for (std::int64_t i = 0; i < shapes.size(); ++i) {
      const Dims order = lapack_order(shapes[i].rank(), rank);
      write_joined(out_ << (i == 0 ? "" : ", ") << (order.empty() ? "dense<" : "dense<["), order, ", ");
      out_ << (order.empty() ? "" : "]") << "> : tensor<" << order.size() << "xindex>";
    }
    out_ << ']';
  }

  /// A handler always runs, whether or not its result is used.
  void custom_call() {
    const auto target = map_.get<std::string_view>(Key::custom_call_target);
    write_string(named("call_target_name"), target);
    const Lapack call = lapack_of(map_);
    if (call.routine == Routine::none || op_.operands.empty()) {
      write_string(named("backend_config"), map_.get<std::string_view>(Key::backend_config));
      named("has_side_effect") << (target != "Sharding");
      return;
    }
    const Vector<DynShape> operands = function_.shapes(op_.operands);
    const LapackOptions options{map_.get<std::string_view>(Key::backend_config)};
    named("api_version") << "4 : i32, backend_config = " << options.spelled_for(call.routine);
    write_layouts("operand_layouts", operands, matrix_rank(operands));
    write_layouts("result_layouts", leaves(op_.shape), matrix_rank(operands));
  }

  const Function& function_;
  const Instruction& op_;
  const AttributeMap& map_;
  Writer out_;
};

}  // namespace xshape::detail::stablehlo
