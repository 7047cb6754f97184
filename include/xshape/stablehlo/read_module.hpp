// Reads functions, regions and statements into a Tree. Only the entry is read, and the functions that it comes to call.
//
//   statement = [result {"," result} "="] (generic | short | of sizes) [location]
//   generic   = string "(" values ")" ["<" dictionary ">"] ["(" region {"," region} ")"] [dictionary] ":" types
//   short     = name {value | key "=" attribute | symbol | dictionary | word | punctuation} [":" types] {region}
//   of sizes  = name [constant | word ","] values ["[" values "]"] [string] [dictionary] [":" types ["to" type]]
#pragma once

#include "xshape/stablehlo/read_op.hpp"

namespace xshape::detail::stablehlo {

template <class V>
class ModuleReader {
 public:
  ModuleReader(Syntax& in, Contents& contents, Tree& tree) : in_(in), contents_(contents), tree_(tree) {}

  bool read() {
    tree_.name = Syntax::unescaped(contents_.name.empty() ? "main" : contents_.name);
    tree_.functions.resize(contents_.functions.all.size());
    is_wanted_ = Vector<bool>::filled(tree_.functions.size(), false);
    tree_.entry = want(*contents_.entry);
    for (Index i = 0; i < wanted_.size(); ++i)
      if (!function(wanted_[i])) return false;
    return count("mhlo.num_replicas", tree_.replica_count) && count("mhlo.num_partitions", tree_.partition_count);
  }

 private:
  /// The values that one name stands for.
  struct Values {
    std::string_view name;
    Index count = 1;
    Index first = 0;
  };

  /// A parameter, before its block has begun.
  struct Declared {
    std::string_view value;
    Parameter parameter{};
  };

  /// What is gathered while a statement is read.
  struct Draft {
    Statement& op;
    std::size_t start = 0;
    Entries entries{};
    Vector<Declared> carried{};  // by a loop
    Dims initial{};              // of a reduction
    std::string_view applies{};
  };

  bool count(const char* name, Index& result) {
    if (!AttributeReader(in_, contents_, contents_.attributes).at(name)) return true;
    return in_.number(result) && (result >= 1 || in_.fail("this count must be 1 or more"));
  }

  Index want(const Definition& function) {
    const Index number = &function - contents_.functions.all.data();
    if (!std::exchange(is_wanted_[number], true)) wanted_.push_back(number);
    return number;
  }

  // Types and values.

  /// Each spelling is kept once.
  bool type(Index& number) {
    const std::size_t start = in_.mark();
    DynShape shape;
    if (!in_.type(shape)) return false;
    if (type_names_.add(in_.since(start))) tree_.types.push_back(detail::move(shape));
    number = type_names_.find(in_.since(start));
    return true;
  }

  bool type_list(Dims& numbers, Vector<Entries>* attributes = nullptr) {
    const auto next = [&] {
      numbers.push_back(0);
      return type(numbers.back());
    };
    return in_.type_list(next, attributes);
  }

  bool define(Values& values, std::size_t where) {
    values.first = std::exchange(value_count_, value_count_ + values.count);
    return scopes_.back().add(values.name, values) ||
           in_.fail_at(where, "%{} is defined twice, or is no name", {excerpt(values.name)});
  }

  /// %x or %x#1
  bool use(Dims& values) {
    const std::size_t start = in_.mark();
    if (!in_.expect('%')) return false;
    const std::string_view name = in_.identifier(true);
    Index i = 0;
    if (in_.peek_raw() == '#' && !(in_.accept('#') && in_.number(i))) return false;
    for (Index depth = scopes_.size() - 1; depth >= 0; --depth) {
      const Values* found = scopes_[depth].find(name);
      if (found == nullptr) continue;
      if (i < 0 || i >= found->count)
        return in_.fail_at(start, "%{} has only {} results", {excerpt(name), found->count});
      values.push_back(found->first + i);
      return true;
    }
    return in_.fail_at(start, "%{} is not defined above", {excerpt(name)});
  }

  /// Any number, up to `close`.
  bool uses(Dims& values, char close) {
    return in_.accept(close) || (in_.with_commas([&] { return use(values); }) && in_.expect(close));
  }

  // Blocks.

  bool parameter(Declared& declared) {
    Entries entries;
    Source source;
    if (!in_.expect('%')) return false;
    declared.value = in_.identifier(true);
    Parameter& parameter = declared.parameter;
    if (!in_.expect(':') || !type(parameter.type) || !in_.optional_dictionary(entries) || !contents_.location(source))
      return false;
    const std::size_t end = in_.position();
    AttributeReader attributes(in_, contents_, entries);
    Instruction marks;
    if (source.line == 0) parameter.name = Syntax::unescaped(source.name);
    const bool has_name = attributes.at("jax.arg_info") || attributes.at("jax.global_constant");
    if ((has_name && !attributes.string(parameter.name)) || !attributes.annotations(marks)) return false;
    parameter.annotations = detail::move(marks.annotations);
    in_.seek(end);
    return true;
  }

  bool parameter_list(Vector<Declared>& result) {
    const auto next = [&] { return parameter(result.push_back({})); };
    return in_.expect('(') && (in_.accept(')') || (in_.with_commas(next) && in_.expect(')')));
  }

  /// {^bb0(%x: type, ...): statements}. `declared` are the parameters that were named before the brace.
  bool block(Block& result, Vector<Declared> declared = {}) {
    const std::size_t start = in_.mark();
    if (!in_.expect('{')) return false;
    if (in_.accept('^')) {
      in_.identifier(true);
      if ((in_.peek() == '(' && !parameter_list(declared)) || !in_.expect(':')) return false;
    }
    if (scopes_.size() == max_call_depth) return in_.fail("regions nest more than {} deep", {max_call_depth});
    scopes_.push_back({});
    for (Declared& each : declared) {
      Values value{each.value};
      if (!define(value, start)) return false;
      result.parameters.push_back(detail::move(each.parameter)).value = value.first;
    }
    for (bool has_returned = false; !has_returned;) {
      if (in_.peek() == '}') return in_.fail("this block ends with no return");
      Statement& op = result.statements.push_back({});
      if (!statement(op)) return false;
      has_returned = is_return(op);
    }
    result.start = in_.place_of(start);
    result.end = in_.place_of(in_.mark());
    scopes_.pop_back();
    return in_.expect('}');
  }

  bool function(Index number) {
    const Definition& definition = contents_.functions.all[number];
    Block& result = tree_.functions[number];
    result.name = Syntax::unescaped(definition.name);
    Vector<Declared> declared;
    Vector<Entries> result_attributes;
    in_.seek(definition.at);
    value_count_ = 0;
    result.declares_results = in_.peek() != '{';
    if (Entries ignored; result.declares_results) {
      if (!parameter_list(declared) || (in_.accept("->") && !type_list(result.result_types, &result_attributes)) ||
          (in_.keyword("attributes") && !in_.optional_dictionary(ignored)))
        return false;
    }
    if (!block(result, detail::move(declared))) return false;
    result.start = in_.place_of(definition.at);
    result.value_count = value_count_;
    return number != tree_.entry || result_names(definition, detail::move(result_attributes));
  }

  /// They are kept if every result has one.
  bool result_names(const Definition& entry, Vector<Entries> attributes) {
    const auto next = [&] { return in_.optional_dictionary(attributes.push_back({})); };
    in_.seek(entry.result_attributes);
    if (entry.result_attributes != 0 && in_.accept('[') && !in_.with_commas(next)) return false;
    Vector<Text> names;
    for (const Entries& each : attributes) {
      AttributeReader reader(in_, contents_, each);
      if (!reader.at("jax.result_info")) return true;
      if (!reader.string(names.push_back({}))) return false;
    }
    tree_.result_names = detail::move(names);
    return true;
  }

  // Statements.

  bool region(Statement& op, Vector<Declared> declared = {}) {
    Block& result = op.regions.push_back({op.name});
    return block(result, detail::move(declared));
  }

  bool generic_form(Draft& draft) {
    Statement& op = draft.op;
    if (!in_.expect('(') || !uses(op.operands, ')') || !in_.optional_properties(draft.entries)) return false;
    if (in_.accept('(') && !(in_.with_commas([&] { return region(op); }) && in_.expect(')'))) return false;
    return in_.optional_dictionary(draft.entries) && (in_.peek() == ':' || in_.expected(':')) && signature(op);
  }

  bool short_word(Draft& draft, std::size_t start) {
    Entries& entries = draft.entries;
    const std::string_view word = in_.identifier();
    if (word.empty()) return in_.expected("an operand, an attribute or ':'");
    if (word == "init") return in_.expect(':') && use(draft.initial);
    if (word == "applies") {
      draft.applies = in_.identifier();
    } else if (in_.accept('=')) {
      const std::size_t value = entries.push_back({word, in_.mark(), true}).at;
      if (!in_.enter(word, entries) || (in_.position() == value && !in_.skip_brief_value())) return false;
      if (in_.keyword("x")) return in_.skip_brief_value();
    } else if (word.starts_with("dense")) {
      entries.push_back({"value", start});
      return in_.skip_piece();
    } else if (draft.op.name == "compare") {
      entries.push_back({draft.op.operands.empty() ? "comparison_direction" : "compare_type", start});
    } else if (word != "across") {
      in_.seek(start);
      return in_.expected("an operand, an attribute or ':'");
    }
    return true;
  }

  bool short_piece(Draft& draft) {
    const std::size_t start = in_.mark();
    const char c = in_.peek_raw();
    if (c == ',' || c == '(' || c == ')') return in_.accept(c);
    if (c == '%' && draft.op.name == "while") {
      in_.advance();
      draft.carried.push_back({in_.identifier(true)});
      return in_.expect('=') && use(draft.op.operands);
    }
    if (c == '%') return use(draft.op.operands);
    if (c == '{') return in_.optional_dictionary(draft.entries);
    if (std::string_view name; c == '@' || c == '"') {
      draft.entries.push_back({"@", start});
      return in_.symbol(name);
    }
    if (c != '[' && c != '<') return short_word(draft, start);
    draft.entries.push_back({c == '[' ? "[" : "<", start});
    return in_.skip_piece();
  }

  bool short_form(Draft& draft) {
    while (in_.peek() != ':' && in_.peek() != '}' && !Syntax(in_.text().substr(in_.position())).keyword("loc"))
      if (!short_piece(draft)) return false;
    Statement& op = draft.op;
    op.operands.append(draft.initial);
    if (!signature(op)) return false;
    if (op.name == "reduce") return reducer(draft);
    if (op.name != "while") return true;
    return (!in_.keyword("attributes") || in_.optional_dictionary(draft.entries)) &&
           (in_.keyword("cond") || in_.expected("cond")) && region(op, draft.carried) &&
           (in_.keyword("do") || in_.expected("do")) && region(op, draft.carried);
  }

  bool reducer(const Draft& draft) {
    if (const std::string_view name = draft.applies; !name.empty()) {
      Opcode& opcode = draft.op.applies;
      if (draft.initial.size() == 1 && find_opcode(name.substr(name.find('.') + 1), opcode) &&
          info(opcode).family == Family::binary)
        return true;
      return in_.fail_at(draft.start, "a reduce of one operand applies a binary op, not {}", {excerpt(name)});
    }
    if (!in_.keyword("reducer")) return in_.expected("reducer");
    Vector<Declared> accumulators, elements;
    for (Vector<Declared> pair; in_.peek() == '('; pair.clear()) {
      if (!parameter_list(pair)) return false;
      if (pair.size() != 2) return in_.fail("the parameters of a reducer come in pairs");
      accumulators.push_back(pair[0]);
      elements.push_back(pair[1]);
    }
    accumulators.append(elements);
    return region(draft.op, accumulators);
  }

  /// Such a statement may end with no type, so nothing is taken that could start the next.
  bool form_of_sizes(Draft& draft) {
    Statement& op = draft.op;
    if (op.kind == Kind::constant || op.opcode == Opcode::compare) {
      draft.entries.push_back({op.kind == Kind::constant ? "value" : "predicate", in_.mark()});
      if (!in_.skip_brief_value() || (op.kind != Kind::constant && !in_.expect(','))) return false;
    }
    const auto operand = [&] {
      if (in_.peek() != '"') return use(op.operands);
      draft.entries.push_back({"msg", in_.position()});
      return in_.skip_piece();
    };
    if (op.kind != Kind::constant && in_.peek() == '%' && !in_.with_commas(operand)) return false;
    if (op.kind == Kind::inlined_region) return (!in_.accept("->") || type_list(op.types)) && region(op);
    if ((in_.accept('[') && !uses(op.operands, ']')) || !in_.optional_dictionary(draft.entries)) return false;
    Dims written;
    if (!in_.accept(':')) return true;
    if (!type_list(written)) return false;
    if (in_.accept("->") || in_.keyword("to")) return type_list(op.types);
    if (op.kind == Kind::join) op.types = written;
    return true;
  }

  /// `(operands) -> results`, or a list that ends with the results.
  bool signature(Statement& op) {
    const std::size_t start = in_.mark();
    Dims all;
    if (in_.accept(':') && !type_list(all)) return false;
    if (!in_.accept("->")) {
      op.types = permute(all, range(larger(all.size() - op.named_results, 0), all.size()));
    } else if (!type_list(op.types)) {
      return false;
    } else if (op.operand_types = all; all.size() != op.operands.size()) {
      return in_.fail_at(start, "{} has {} operands, but the types of {}",
                         {excerpt(op.name), op.operands.size(), all.size()});
    }
    return op.named_results == 0 || op.types.size() == op.named_results ||
           in_.fail_at(start, "{} results are named, but {} have a type", {op.named_results, op.types.size()});
  }

  bool names_of_results(Vector<Values>& names, Index& count) {
    const auto next = [&] {
      if (!in_.expect('%')) return false;
      Values& each = names.push_back({in_.identifier(true)});
      if (in_.accept(':') && !in_.number(each.count)) return false;
      if (each.count < 1 || each.count > max_tuple_elements - count)
        return in_.fail("an op has 1 to {} results", {max_tuple_elements});
      count += each.count;
      return true;
    };
    return in_.peek() != '%' || (in_.with_commas(next) && in_.expect('='));
  }

  bool statement(Statement& op) {
    Vector<Values> names;
    if (!names_of_results(names, op.named_results)) return false;
    Draft draft{op, in_.mark()};
    op.place = in_.place_of(draft.start);
    const bool is_generic = in_.peek_raw() == '"';
    std::string_view name = in_.identifier();
    if (is_generic && !in_.raw_string(name)) return false;
    if (name.empty()) return in_.expected("an op");
    op.dialect = name.find('.') == Text::npos ? "func" : name.substr(0, name.find('.'));
    op.name = name.substr(name.find('.') + 1);

    OpReader<V> reader(in_, contents_, draft.entries, draft.start, tree_, op);
    const auto brief_form = [&] { return computes_sizes(op.dialect) ? form_of_sizes(draft) : short_form(draft); };
    Source source;
    if (!reader.is_supported() || !(is_generic ? generic_form(draft) : brief_form()) || !contents_.location(source))
      return false;
    op.length = op.regions.empty() ? static_cast<Index>(in_.position() - draft.start) : 1;
    op.source_file = Syntax::unescaped(source.file);
    op.source_line = source.line;
    if (is_return(op)) return true;
    if (!meaning(reader, draft)) {
      in_.add_to_failure(python_line(op));
      return false;
    }
    op.first_result = value_count_;
    for (Values& each : names)
      if (!define(each, draft.start)) return false;
    return true;
  }

  /// Not inlined, so that its large frame is no part of the recursion.
  [[gnu::noinline]] bool meaning(OpReader<V>& reader, const Draft& draft) {
    const std::size_t end = in_.position();
    std::string_view callee;
    if (!reader.read(callee)) return false;
    in_.seek(end);
    if (callee.empty() && draft.op.kind != Kind::call) return true;
    const Definition* definition = contents_.functions.find(callee);
    if (definition == nullptr)
      return in_.fail_at(draft.start, "there is no function @{}{}",
                         {excerpt(callee), contents_.functions.advice_for(callee)});
    draft.op.callee = want(*definition);
    return true;
  }

  Syntax& in_;
  Contents& contents_;
  Tree& tree_;
  Dims wanted_;  // functions, in the order that they are read
  Vector<bool> is_wanted_;
  NameTable type_names_;
  Vector<Named<Values>> scopes_;
  Index value_count_ = 0;  // of the function in hand
};

}  // namespace xshape::detail::stablehlo
