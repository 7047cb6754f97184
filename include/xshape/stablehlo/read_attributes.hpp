// Reads the attributes that an op's row of the table asks for, in either form.
#pragma once

#include "xshape/graph/computation.hpp"
#include "xshape/hlo/meaning.hpp"
#include "xshape/stablehlo/read_constant.hpp"

namespace xshape::detail::stablehlo {

/// It moves the cursor to each value.
class AttributeReader {
 public:
  AttributeReader(Syntax& in, const Contents& contents, const Entries& entries)
      : in_(in), contents_(contents), entries_(entries) {}

  /// Those that `instruction` has already are not needed. A missing one is reported at `start`.
  bool read(Instruction& instruction, std::size_t start) {
    AttributeMap& map = instruction.attributes;
    const SmallVector<Field> own = fields_of(instruction.opcode);
    if (!knows_all(own) || !brief_forms(instruction.opcode, map)) return false;
    for (const Field& field : own) {
      if (at(field.name) || at(field.brief)) {
        if (!value(field, map)) return false;
      } else if (!field.is_optional && !map.has(field.part)) {
        return in_.fail_at(start, "{} needs the attribute {}", {op_name(instruction.opcode), Text(field.name)});
      } else if (field.form == Form::boolean && field.key != Key::largest) {
        map.set(field.key, false);
      }
    }
    return annotations(instruction);
  }

  /// Goes to the value, if there is one.
  bool at(std::string_view name) {
    const std::size_t position = entries_.find(name);
    if (position != 0) in_.seek(position);
    return position != 0;
  }

  /// The numbers of [1, 2], [[1, 2], [3, 4]], array<i64: 1, 2> or dense<...>, with the length of a row.
  bool numbers(Dims& values, std::int64_t* row_length = nullptr) {
    if (in_.peek() == 'd') return dense_numbers(values, row_length);
    const bool is_array = in_.keyword("array");
    if (is_array ? !in_.expect('<') || in_.word().empty() : !in_.expect('[')) return false;
    if (is_array && !in_.accept(':')) return in_.expect('>');
    for (std::int64_t depth = 1; depth > 0;) {
      if (in_.accept('[')) {
        ++depth;
      } else if (in_.accept(is_array ? '>' : ']')) {
        --depth;
      } else if (std::int64_t number = 0; !in_.accept(',')) {
        if (!flag_or_number(number)) return false;
        values.push_back(number);
      }
    }
    return true;
  }

  bool string(Text& result) {
    std::string_view raw;
    if (!in_.symbol(raw)) return false;
    result = Syntax::unescaped(raw);
    return true;
  }

  /// StableHLO has no copy, and a reshape that changes nothing stands for it.
  bool meaning(Instruction& instruction) {
    if (!at("mhlo.frontend_attributes")) return true;
    Entries frontend;
    if (!in_.optional_dictionary(frontend)) return false;
    if (!AttributeReader(in_, contents_, frontend).at(hlo::meaning_attribute)) return true;
    Text name;
    if (!string(name)) return false;
    if (name == "stop_gradient" && instruction.opcode == Opcode::reshape) instruction.opcode = Opcode::copy;
    hlo::set_meaning(instruction, name);
    return true;
  }

  /// What only XLA heeds, and HLO text can say.
  bool annotations(Instruction& instruction) {
    if (Text sharding; at("mhlo.sharding")) {
      if (!string(sharding)) return false;
      Cursor braces(sharding);
      if (sharding.starts_with("{") && braces.skip_value() && braces.position() == sharding.size())
        (instruction.annotations += ", sharding=") += sharding;
    }
    if (!meaning(instruction)) return false;
    if (!hlo::applies_to({"", hlo::collectives}, instruction.opcode)) return true;
    if (std::int64_t channel = 0; at("handle") && in_.integer(channel) && channel > 0)
      instruction.annotations += format(", channel_id={}", channel);
    if (at("use_global_device_ids")) instruction.annotations += ", use_global_device_ids=true";
    return true;
  }

  static void set_edges(AttributeMap& map, const Dims& pairs) {
    Dims edges[2];
    for (std::int64_t i = 0; i < pairs.size(); ++i) edges[i % 2].push_back(pairs[i]);
    map.set(Key::window_padding_low, edges[0]).set(Key::window_padding_high, edges[1]);
  }

 private:
  bool knows_all(Span<const Field> own) {
    constexpr std::string_view others[] = {"algorithm",     "allowed_direction",
                                           "batching_dims", "contracting_dims",
                                           "format",        "handle",
                                           "precision",     "sizes",
                                           "type",          "window"};
    for (const Entry& entry : entries_) {
      if (!entry.must_be_known) continue;
      SmallVector<std::string_view> names;
      for (const Field& field : own) names.append(SmallVector<std::string_view>{field.name, field.brief});
      names.append(others);
      if (names.contains(entry.name)) continue;
      Suggestion suggestion(entry.name);
      for (const std::string_view name : names) suggestion.consider(name);
      return in_.fail_at(entry.at, "{} is no attribute of this op{}", {excerpt(entry.name), suggestion.advice()});
    }
    return true;
  }

  bool flag_or_number(std::int64_t& number) {
    number = in_.keyword("true") ? 1 : 0;
    return number == 1 || in_.keyword("false") || in_.number(number);
  }

  bool dense_numbers(Dims& values, std::int64_t* row_length) {
    constexpr std::int64_t most_repeats = 2 * max_rank;
    const std::size_t start = in_.mark();
    DynShape shape;
    Literal value;
    if (!ConstantReader(in_, contents_).read(shape, value)) return false;
    const View view = value.view();
    if (!is_one_of(view.type, logical_kinds) || element_count(shape) > larger(view.size(), most_repeats))
      return in_.fail_at(start, "{} is no list of dimensions or replicas", {shape});
    for (std::int64_t i = 0, count = element_count(shape); i < count; ++i)
      values.push_back(load(view.type, view.data + (view.rank() == 0 ? 0 : i) * byte_width(view.type)).as_signed());
    if (row_length != nullptr && shape.rank() > 0) *row_length = shape.sizes().back();
    return true;
  }

  bool value(const Field& field, AttributeMap& map) {
    Dims values;
    std::int64_t number = 0;
    switch (field.form) {
      case Form::integer:
      case Form::narrow:
      case Form::single:
      case Form::boolean:
        if (!(field.form == Form::boolean ? flag_or_number(number) : in_.number(number))) return false;
        map.set(field.part, number);
        return true;
      case Form::real: {
        f32 real = 0;
        if (!ConstantReader(in_, contents_).real(real)) return false;
        map.set(field.part, real);
        return true;
      }
      case Form::choice: return choice(field.key, map);
      case Form::labels: return labels(map);
      default: break;
    }
    if (!numbers(values, &number)) return false;
    field.form == Form::edges ? set_edges(map, values) : void(map.set(field.part, values));
    if (field.key == Key::replica_groups) map.set(Key::replica_group_size, values.empty() ? 0 : number);
    return true;
  }

  /// LT, or #stablehlo<comparison_direction LT>
  bool choice(Key key, AttributeMap& map) {
    if (in_.accept('#') && !in_.identifier().empty() && in_.accept('<')) in_.word();
    const std::size_t start = in_.mark();
    const std::string_view word = in_.word();
    Text choices = "one of";
    for (std::int64_t i = 0; i < 6 && !choice_name(key, i).empty(); ++i) {
      (choices += ' ') += choice_name(key, i);
      if (word != choice_name(key, i)) continue;
      map.set(key, i);
      return true;
    }
    in_.seek(start);
    return in_.expected(choices.c_str());
  }

  bool labels(AttributeMap& map) {
    if (in_.accept('#') && (in_.identifier().empty() || !in_.accept('<'))) return in_.expected("#stablehlo.conv<");
    ConvDims dims;
    const bool is_read =
        in_.keyword("raw")
            ? named_labels(dims)
            : labels("bf", dims.input_batch, dims.input_feature, dims.input_spatial) && in_.expect('x') &&
                  labels("io", dims.kernel_input_feature, dims.kernel_output_feature, dims.kernel_spatial) &&
                  (in_.accept("->") || in_.expected("'->'")) &&
                  labels("bf", dims.output_batch, dims.output_feature, dims.output_spatial);
    map.set(dims);
    return is_read;
  }

  /// input_batch_dimension = 0, input_spatial_dimensions = [1, 2], ...
  bool named_labels(ConvDims& dims) {
    const auto one = [&](const char* name, std::int64_t& number) {
      return in_.keyword(name) && in_.expect('=') && in_.number(number);
    };
    const auto list = [&](const char* name, Dims& values) {
      return in_.keyword(name) && in_.expect('=') && numbers(values);
    };
    while (one("input_batch_dimension", dims.input_batch) || one("input_feature_dimension", dims.input_feature) ||
           one("kernel_input_feature_dimension", dims.kernel_input_feature) ||
           one("kernel_output_feature_dimension", dims.kernel_output_feature) ||
           one("output_batch_dimension", dims.output_batch) || one("output_feature_dimension", dims.output_feature) ||
           list("input_spatial_dimensions", dims.input_spatial) ||
           list("kernel_spatial_dimensions", dims.kernel_spatial) ||
           list("output_spatial_dimensions", dims.output_spatial))
      in_.accept(',');
    return in_.expect('>');
  }

  /// [b, 0, 1, f]. The rule checks that each is there once.
  bool labels(const char* letters, std::int64_t& first, std::int64_t& second, Dims& spatial) {
    Dims all;
    if (!in_.expect('[')) return false;
    do {
      std::int64_t label = in_.accept(letters[0]) ? -1 : 0;
      if (label == 0 && in_.accept(letters[1])) label = -2;
      if (label == 0 && !in_.number(label)) return false;
      all.push_back(label);
    } while (all.size() < max_rank && in_.accept(','));
    first = all.index_of(-1);
    second = all.index_of(-2);
    for (std::int64_t i = 0; i < all.size() - 2; ++i) spatial.push_back(all.index_of(i));
    return in_.expect(']');
  }

  /// The short forms that join several attributes in one.
  bool brief_forms(Opcode opcode, AttributeMap& map) {
    if (opcode == Opcode::dot)
      return both_sides("batching_dims", Key::lhs_batch_dims, Key::rhs_batch_dims, map) &&
             both_sides("contracting_dims", Key::lhs_contracting_dims, Key::rhs_contracting_dims, map);
    std::int64_t first = 0, second = 0;
    if (opcode == Opcode::reduce_precision && at("format")) {
      if (!in_.expect('e') || !in_.number(first) || !in_.expect('m') || !in_.number(second)) return false;
      map.set(Key::exponent_bits, first).set(Key::mantissa_bits, second);
    } else if (opcode == Opcode::get_tuple_element && at("[")) {
      if (!in_.expect('[') || !in_.number(first)) return false;
      map.set(Key::index, first);
    } else if (Slice slice; opcode == Opcode::slice && at("[")) {
      in_.advance();
      for (; !in_.accept(']'); in_.accept(',')) {
        std::int64_t stride = 1;
        if (!in_.number(first) || !in_.expect(':') || !in_.number(second) || (in_.accept(':') && !in_.number(stride)))
          return false;
        slice.starts.push_back(first);
        slice.limits.push_back(second);
        slice.strides.push_back(stride);
      }
      map.set(slice);
    }
    return true;
  }

  /// [1] x [0]
  bool both_sides(std::string_view name, Key left, Key right, AttributeMap& map) {
    Dims lhs, rhs;
    if (!at(name)) return true;
    if (!numbers(lhs) || !in_.expect('x') || !numbers(rhs)) return false;
    map.set(left, lhs).set(right, rhs);
    return true;
  }

  Syntax& in_;
  const Contents& contents_;
  const Entries& entries_;
};

}  // namespace xshape::detail::stablehlo
