// Reads the `, name=value` list that ends an instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/graph/computation.hpp"
#include "xshape/hlo/lapack_layouts.hpp"
#include "xshape/hlo/meaning.hpp"
#include "xshape/hlo/read_compound.hpp"
#include "xshape/hlo/read_constant.hpp"
#include "xshape/hlo/read_groups.hpp"
#include "xshape/hlo/spelling.hpp"
#include "xshape/text/names.hpp"

namespace xshape::detail::hlo {

/// Reads `name=`.
constexpr bool read_attribute_name(Cursor& in, std::string_view& name) {
  name = in.name();
  return (!name.empty() || in.expected("an attribute")) && in.expect('=');
}

/// Skips the value of `name`, and keeps both as text.
constexpr bool keep_annotation(Cursor& in, std::string_view name, Text& kept) {
  const std::size_t start = in.mark();
  if (!in.skip_value()) return false;
  (((kept += ", ") += name) += '=') += in.since(start);
  return true;
}

class AttributeReader {
 public:
  constexpr AttributeReader(Cursor& in, const NameTable& functions, Instruction& instruction,
                            ElementType operand_type = ElementType::invalid)
      : in_(in),
        functions_(functions),
        instruction_(instruction),
        op_(info(instruction.opcode)),
        operand_type_(operand_type) {}

  /// `start` is where a missing attribute is reported.
  constexpr bool read(std::size_t start) {
    // Unlike TriangularSolveOptions, HLO takes an absent flag as false.
    if (op_.opcode == Opcode::triangular_solve)
      instruction_.attributes.set(TriangularSolveOptions{.left_side = false, .lower = false});
    while (in_.accept(','))
      if (!attribute()) return false;

    if (op_.opcode == Opcode::custom_call && has_other_layouts(instruction_))
      return in_.fail_at(start, "this call to LAPACK has matrices that do not lie by columns; export it as StableHLO");
    if (on_true_ >= 0 && on_false_ >= 0) {
      if (!instruction_.callees.empty()) return in_.fail_at(start, "conditional: the branches are given twice");
      instruction_.callees = {on_true_, on_false_};
      return true;
    }
    for (int i = 0; i < slot_count && op_.keys[i] != Key::none; ++i) {
      if (!seen_[i] && !is_optional(op_.keys[i], op_.opcode))
        return in_.fail_at(start, "{} needs the attribute {}", {op_.name, spelling_of(op_.keys[i]).name});
      if (spelling_of(op_.keys[i]).form == Form::callee) instruction_.callees.push_back(callees_[i]);
    }
    return true;
  }

  /// Of a phase of an op. Only a start has the op's own attributes, and `async-start` is a fusion with no `kind`.
  constexpr bool read_phase(std::size_t start, std::string_view name, bool is_start) {
    if (!name.starts_with("async-")) return read(start);
    while (in_.accept(','))
      if (!attribute()) return false;
    constexpr int calls = 1;
    if (is_start && !seen_[calls]) return in_.fail_at(start, "async-start needs the attribute calls");
    if (is_start) instruction_.callees = {callees_[calls]};
    if (!is_start) instruction_.attributes = {};
    return true;
  }

 private:
  static constexpr int slot_count = sizeof(OpInfo::keys) / sizeof(Key);

  // The templates come first: clang cannot call one in constant evaluation from above its definition.
  template <class T>
  constexpr bool keep(Key key, const T& value) {
    instruction_.attributes.set(key, value);
    return true;
  }

  template <class Struct>
  [[gnu::cold]] constexpr bool compound(bool (*read_fields)(Cursor&, Struct&)) {
    Struct fields;
    if (!read_fields(in_, fields)) return false;
    instruction_.attributes.set(detail::move(fields));
    return true;
  }

  constexpr bool attribute() {
    const std::size_t start = in_.mark();
    std::string_view name;
    if (!read_attribute_name(in_, name)) return false;
    for (int i = 0; i < slot_count && op_.keys[i] != Key::none; ++i) {
      const Spelling& spelling = spelling_of(op_.keys[i]);
      if (!spells(name, spelling.name)) continue;
      if (seen_[i]) return in_.fail_at(start, "the attribute {} is given twice", {Text(name)});
      seen_[i] = true;
      return spelling.form == Form::callee ? callee(callees_[i]) : value(spelling);
    }
    if (spells(name, "metadata")) return metadata();
    if (op_.opcode == Opcode::compare && name == "order") return order();
    if (op_.opcode == Opcode::conditional && name == "true_computation") return callee(on_true_);
    if (op_.opcode == Opcode::conditional && name == "false_computation") return callee(on_false_);
    if (name == "frontend_attributes") return frontend_attributes(name);
    for (const Annotation& annotation : annotations)
      if (annotation.name == name && applies_to(annotation, op_.opcode))
        return annotation.is_kept ? keep_annotation(in_, name, instruction_.annotations) : in_.skip_value();
    return unknown(start, name);
  }

  constexpr bool frontend_attributes(std::string_view name) {
    const std::size_t start = in_.mark();
    if (!keep_annotation(in_, name, instruction_.annotations)) return false;
    read_meaning(instruction_, in_.since(start));
    return true;
  }

  [[gnu::cold]] constexpr bool unknown(std::size_t start, std::string_view name) {
    Suggestion suggestion(name);
    suggestion.consider("metadata");
    for (const Key key : op_.keys)
      if (key != Key::none) suggestion.consider(spelling_of(key).name);
    for (const Annotation& annotation : annotations)
      if (applies_to(annotation, op_.opcode)) suggestion.consider(annotation.name);
    return in_.fail_at(start, "{} has no attribute {} that xshape knows{}",
                       {op_.name, excerpt(name), suggestion.advice()});
  }

  constexpr bool value(const Spelling& spelling) {
    const Key key = spelling.key;
    switch (spelling.form) {
      case Form::integer: {
        std::int64_t number = 0;
        return in_.number(number) && keep(key, number);
      }
      case Form::list: {
        Dims list;
        return in_.list(list) && keep(key, list);
      }
      case Form::boolean:
        if (in_.accept_keyword("true")) return keep(key, true);
        return in_.accept_keyword("false") ? keep(key, false) : in_.expected("true or false");
      case Form::real: return real(key);
      case Form::choice: return choice(spelling);
      case Form::word: {
        const std::string_view word = in_.name();
        return word.empty() ? in_.expected("a word") : keep(key, word);
      }
      case Form::string: return string(key);
      case Form::callee:
      case Form::callees: return branches();
      case Form::window: return compound(read_window);
      case Form::dim_labels: return compound(read_dim_labels);
      case Form::slice: return compound(read_slice);
      case Form::padding: return compound<Padding>([](Cursor& in, Padding& to) { return read_padding(in, to, true); });
      case Form::groups: return groups();
      case Form::pairs: return pairs(key);
    }
    return false;
  }

  /// Newer XLA's spelling of `type=`. Integers have only their total order.
  constexpr bool order() {
    if (in_.accept_keyword("PARTIAL")) return true;
    if (!in_.accept_keyword("TOTAL")) return in_.expected("TOTAL or PARTIAL, the orders that xshape supports");
    return is_one_of(operand_type_, logical_kinds) || keep(Key::type, Ordering::total);
  }

  constexpr bool real(Key key) {
    Literal number;
    if (in_.peek() == '{') return in_.expected("a number");
    return ConstantReader(in_).read(DynShape(ElementType::f32), number) && keep(key, number.get<float>());
  }

  constexpr bool choice(const Spelling& spelling) {
    const std::size_t start = in_.mark();
    const std::string_view word = in_.word();
    for (int i = 0; i < 6 && !word.empty(); ++i)
      if (same_but_for_case(word, spelling.choices[i])) return keep(spelling.key, i);
    Text choices = "one of";
    for (const std::string_view each : spelling.choices)
      if (!each.empty()) (choices += ' ') += each;
    in_.seek(start);
    return in_.expected(choices.c_str());
  }

  static constexpr bool same_but_for_case(std::string_view a, std::string_view b) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i)
      if ((a[i] | 0x20) != (b[i] | 0x20)) return false;
    return true;
  }

  constexpr bool string(Key key) {
    const std::size_t start = in_.mark();
    if (key == Key::backend_config && in_.peek_raw() == '{') return in_.skip_value() && keep(key, in_.since(start));
    Text text;
    return in_.string(text) && keep(key, text);
  }

  [[gnu::cold]] constexpr bool callee(std::int64_t& function) {
    const std::size_t start = in_.mark();
    const std::string_view name = in_.name();
    if (name.empty()) return in_.expected("the name of a computation");
    function = functions_.find(name);
    return function >= 0 ||
           in_.fail_at(start, "no computation {} is defined above{}", {excerpt(name), functions_.advice_for(name)});
  }

  constexpr bool branches() {
    if (!in_.expect('{')) return false;
    if (in_.accept('}')) return true;
    do {
      instruction_.callees.push_back(0);
      if (!callee(instruction_.callees.back())) return false;
    } while (in_.accept(','));
    return in_.expect('}');
  }

  [[gnu::cold]] constexpr bool groups() {
    const std::size_t start = in_.mark();
    Dims ids;
    Dims lengths;
    if (!read_groups(in_, ids, lengths)) return false;
    if (lengths.contains(0)) return in_.fail_at(start, "{}: a replica group is empty", {op_.name});
    instruction_.attributes.set(ReplicaGroups{ids, lengths.empty() ? 0 : lengths[0]});
    if (lengths.empty() || lengths == Dims::filled(lengths.size(), lengths[0])) return true;
    if (op_.opcode != Opcode::all_reduce)
      return in_.fail_at(start, "{}: the replica groups have the sizes {}, which must be equal", {op_.name, lengths});
    // To the rule, whose result does not depend on them, uneven groups are one. Their sizes follow, for the printer.
    return keep(Key::replica_group_size, joined(Dims{ids.size()}, lengths));
  }

  [[gnu::cold]] constexpr bool pairs(Key key) {
    const std::size_t start = in_.mark();
    Dims ids;
    Dims lengths;
    if (!read_lists(in_, ids, lengths)) return false;
    if (lengths == Dims::filled(lengths.size(), 2)) return keep(key, ids);
    return in_.fail_at(start, "{}: each pair needs one source and one target", {op_.name});
  }

  constexpr bool metadata() {
    if (!in_.expect('{')) return false;
    Metadata& kept = instruction_.metadata;
    while (!in_.accept('}')) {
      std::string_view name;
      if (!read_attribute_name(in_, name)) return false;
      const bool ok = [&] {
        if (spells(name, "op_name")) return in_.string(kept.op_name = {});
        if (spells(name, "op_type")) return in_.string(kept.op_type = {});
        if (spells(name, "source_file")) return in_.string(kept.source_file = {});
        return spells(name, "source_line") ? in_.number(kept.source_line) : in_.skip_value();
      }();
      if (!ok) return false;
    }
    return true;
  }

  Cursor& in_;
  const NameTable& functions_;
  Instruction& instruction_;
  const OpInfo& op_;
  ElementType operand_type_;  // of the first
  bool seen_[slot_count]{};   // by position in the op's keys, like callees_
  std::int64_t callees_[slot_count]{};
  std::int64_t on_true_ = -1;
  std::int64_t on_false_ = -1;
};

}  // namespace xshape::detail::hlo
