// Reads functions, regions and statements, and records each as it comes. A function is read when it is first called.
//
//   statement = [result {"," result} "="] (generic | short) [location]
//   generic   = string "(" [value {"," value}] ")" ["<" dictionary ">"] ["(" region {"," region} ")"] [dictionary] ":"
//   types short     = name {value | key "=" attribute | symbol | dictionary | word | punctuation} [":" types] {region}
#pragma once

#include "xshape/stablehlo/ops.hpp"

namespace xshape::detail::stablehlo {

template <class V>
class ModuleReader {
 public:
  explicit ModuleReader(Reading& reading)
      : reading_(reading), in_(reading.in), contents_(reading.contents), recorder_(reading.recorder) {}

  struct Parameter {
    std::string_view value;
    DynShape type{};
    Instruction marks{};  // its name and annotations
  };

  /// The cursor stops at the function's result types, or in the generic form at its first statement.
  bool parameters(const Definition& function, Vector<Parameter>& result) {
    in_.seek(function.at);
    return in_.accept('{') ? block_header(result) : parameter_list(result);
  }

  /// Records the entry for arguments of these shapes.
  bool read(Span<const DynShape> shapes) {
    Recorded entry;
    if (!function(*contents_.entry, shapes, {}, entry)) return false;
    recorder_.module.entry = entry.closure.function;
    return true;
  }

 private:
  struct Recorded {
    Closure closure{};
    Vector<Item> results{};  // for what is known of them
    Vector<Text> names{};    // of its parameters
  };

  /// The values that one name stands for.
  struct Results {
    std::string_view name;
    std::int64_t count = 1;
  };

  bool parameter_list(Vector<Parameter>& result) {
    if (!in_.expect('(')) return false;
    if (in_.accept(')')) return true;
    do {
      Entries entries;
      Source source;
      if (!in_.expect('%')) return false;
      Parameter& parameter = result.push_back({in_.identifier(true)});
      if (!in_.expect(':') || !in_.type(parameter.type) || !in_.optional_dictionary(entries) ||
          !contents_.location(source))
        return false;
      const std::size_t end = in_.position();
      AttributeReader attributes(in_, contents_, entries);
      if (source.line == 0) parameter.marks.name = Syntax::unescaped(source.name);
      if ((attributes.at("jax.arg_info") && !attributes.string(parameter.marks.name)) ||
          !attributes.annotations(parameter.marks))
        return false;
      in_.seek(end);
    } while (in_.accept(','));
    return in_.expect(')');
  }

  /// ^bb0(%x: type, ...):
  bool block_header(Vector<Parameter>& result) {
    if (!in_.accept('^')) return true;
    in_.identifier(true);
    return (in_.peek() != '(' || parameter_list(result)) && in_.expect(':');
  }

  bool define(std::string_view name, Vector<Item> items, std::size_t where) {
    return scopes_.back().add(name, detail::move(items)) ||
           in_.fail_at(where, "%{} is defined twice, or is no name", {excerpt(name)});
  }

  /// %x or %x#1
  bool use(Vector<Item>& items) {
    const std::size_t start = in_.mark();
    if (!in_.expect('%')) return false;
    const std::string_view name = in_.identifier(true);
    std::int64_t i = 0;
    if (in_.peek_raw() == '#' && !(in_.accept('#') && in_.number(i))) return false;
    for (std::int64_t depth = scopes_.size() - 1; depth >= first_scope_; --depth) {
      const Vector<Item>* found = scopes_[depth].find(name);
      if (found == nullptr) continue;
      if (i < 0 || i >= found->size())
        return in_.fail_at(start, "%{} has only {} results", {excerpt(name), found->size()});
      items.push_back((*found)[i]);
      return true;
    }
    return in_.fail_at(start, "%{} is not defined above", {excerpt(name)});
  }

  /// Passes on the recorder's error.
  bool is_recorded(std::size_t where) { return recorder_.ok() || in_.fail_at(where, recorder_.status().error()); }

  bool open(const Text& name) {
    if (scopes_.size() == max_call_depth)
      return in_.fail("calls and regions nest more than {} deep; a function cannot call itself", {max_call_depth});
    recorder_.open(name);
    scopes_.push_back({});
    return true;
  }

  /// Reads statements up to the closing brace.
  bool close(bool gives_tuple, Recorded& result) {
    for (bool has_returned = false; !has_returned;) {
      if (in_.peek() == '}') return in_.fail("this block ends with no return");
      if (!statement(result.results, has_returned)) return false;
    }
    const std::size_t end = in_.mark();
    const Dims ids = reading_.ids_of(result.results);
    result.closure = recorder_.close(gives_tuple ? recorder_.add(Opcode::tuple, ids) : reading_.packed(ids));
    scopes_.pop_back();
    return is_recorded(end) && in_.expect('}');
  }

  bool fits(const Vector<Parameter>& declared, Span<const DynShape> shapes, std::size_t where) {
    if (declared.size() != shapes.size())
      return in_.fail_at(where, "there are {} parameters here, but {} arguments", {declared.size(), shapes.size()});
    for (std::int64_t i = 0; i < shapes.size(); ++i)
      if (!compatible(declared[i].type, shapes[i]))
        return in_.fail_at(where, "parameter {} is {}, but its argument is {}", {i, declared[i].type, shapes[i]});
    return true;
  }

  bool function(const Definition& definition, Span<const DynShape> shapes, Span<const Item> arguments,
                Recorded& result) {
    const std::size_t caller = in_.position();
    Vector<Parameter> declared;
    Vector<DynShape> promised;
    Entries ignored;
    if (!parameters(definition, declared) || !fits(declared, shapes, definition.at)) return false;
    const bool is_brief = in_.text()[definition.at] != '{';
    if (is_brief && ((in_.accept("->") && !in_.type_list(promised)) ||
                     (in_.keyword("attributes") && !in_.optional_dictionary(ignored)) || !in_.expect('{')))
      return false;
    const std::int64_t outer = first_scope_;
    first_scope_ = scopes_.size();
    if (!open(Syntax::unescaped(definition.name))) return false;
    for (std::int64_t i = 0; i < shapes.size(); ++i) {
      Instruction parameter = declared[i].marks;
      result.names.push_back(parameter.name);
      parameter.opcode = Opcode::parameter;
      parameter.shape = shapes[i];
      parameter.number = i;
      const Item item{recorder_.node(recorder_.add(parameter)),
                      arguments.empty() ? Shared<Known>() : arguments[i].known};
      if (!is_recorded(definition.at) || !define(declared[i].value, {item}, definition.at)) return false;
    }
    if (!close(false, result)) return false;
    first_scope_ = outer;
    const DynShape wanted = promised.size() == 1 ? promised[0] : DynShape::tuple(promised);
    if (const DynShape& given = recorder_.signature(result.closure).result; is_brief && !compatible(wanted, given))
      return in_.fail_at(definition.at, "@{} is declared to give {}, but returns {}",
                         {excerpt(definition.name), wanted, given});
    in_.seek(caller);
    return true;
  }

  /// Where sizes are folded, a function is recorded once for each set of shapes and known values.
  bool callee(std::string_view name, Span<const Item> arguments, std::size_t where, std::int64_t& number) {
    const Definition* definition = contents_.functions.find(name);
    if (definition == nullptr)
      return in_.fail_at(where, "there is no function @{}{}", {excerpt(name), contents_.functions.advice_for(name)});
    Vector<DynShape> shapes;
    for (const Item& argument : arguments) shapes.push_back(reading_.shape_of(argument));
    if (Vector<Parameter> own; arguments.empty()) {  // a reducer says what it takes
      if (!parameters(*definition, own)) return false;
      for (const Parameter& parameter : own) shapes.push_back(parameter.type);
    }
    Writer key;
    key << definition->at;
    for (std::int64_t i = 0; i < arguments.size() && reading_.folds; ++i) {
      key << ' ' << shapes[i];
      if (arguments[i].known) write_joined(key, arguments[i].known->formulas(), ",");
    }
    if (number = keys_.find(key.text); number >= 0) return true;
    Recorded recorded;
    if (!function(*definition, shapes, arguments, recorded)) return false;
    number = recorded_.size();
    recorded_.push_back(detail::move(recorded));
    return keys_.add(key_texts_.push_back(detail::move(key.text)));
  }

  bool call(Statement& op, Vector<Item>& results) {
    AttributeReader attributes(in_, contents_, op.entries);
    std::string_view name;
    std::int64_t number = 0;
    if (!attributes.at("decomposition") && !attributes.at("callee") && !attributes.at("@"))
      return in_.fail_at(op.start, "{} needs the function that it calls", {Text(op.name)});
    const Metadata own = recorder_.metadata;
    if (!in_.symbol(name) || !callee(name, op.operands, op.start, number)) return false;
    recorder_.metadata = own;
    const Recorded& target = recorded_[number];
    const Dims ids = reading_.ids_of(op.operands);
    Instruction marks{Opcode::call};
    if (!attributes.meaning(marks)) return false;
    const Id id = recorder_.add(Opcode::call, ids, marks.attributes, {target.closure.function});
    const DynShape declared = op.types.size() == 1 ? op.types[0] : DynShape::tuple(op.types);
    if (!is_recorded(op.start)) return false;
    if (target.results.size() != op.types.size() || !compatible(declared, recorder_.shape(id)))
      return in_.fail_at(op.start, "the call is declared to give {}, but @{} gives {}",
                         {declared, excerpt(name), recorder_.shape(id)});
    results = reading_.unpacked(id, op.types.size(), op.types.size() != 1);
    for (std::int64_t i = 0; i < results.size(); ++i) results[i].known = target.results[i].known;
    // In an export with symbolic sizes, only the function that @main wraps has the names of the arguments.
    for (std::int64_t i = 0; i < ids.size() && scopes_.size() == 1; ++i)
      if (ids[i] < entry_names.size() && entry_names[ids[i]].empty()) entry_names[ids[i]] = target.names[i];
    return true;
  }

  /// `declared` are the parameters that a short form has named before the brace.
  bool region(Statement& op, Vector<Parameter> declared = {}) {
    const std::size_t start = in_.mark();
    if (!in_.expect('{') || !block_header(declared) || !open(op.name)) return false;
    const bool is_loop = op.name == "while";
    Vector<Item> items;
    if (is_loop || op.name == "case" || op.name == "if") {
      Vector<DynShape> shapes;
      for (std::int64_t i = 0; is_loop && i < op.operands.size(); ++i)
        shapes.push_back(reading_.shape_of(op.operands[i]));
      if (!fits(declared, shapes, start)) return false;
      items = reading_.unpacked(recorder_.parameter(0, DynShape::tuple(shapes)), shapes.size(), true);
    }
    for (std::int64_t i = 0; i < declared.size(); ++i) {
      if (!is_loop) items.push_back({recorder_.node(recorder_.parameter(i, declared[i].type))});
      if (!define(declared[i].value, {items[i]}, start)) return false;
    }
    Recorded result;
    if (!is_recorded(start) || !close(is_loop && op.functions.size() == 1, result)) return false;
    op.functions.push_back(result.closure);
    return true;
  }

  bool generic_form(Statement& op) {
    if (!in_.expect('(')) return false;
    while (!in_.accept(')'))
      if ((!op.operands.empty() && !in_.expect(',')) || !use(op.operands)) return false;
    if (!in_.optional_properties(op.entries)) return false;
    if (in_.accept('(')) {
      do {
        if (!region(op)) return false;
      } while (in_.accept(','));
      if (!in_.expect(')')) return false;
    }
    return in_.optional_dictionary(op.entries) && (in_.peek() == ':' || in_.expected(':'));
  }

  /// What a short form says only by the place of a word.
  struct Asides {
    Vector<Parameter> carried;  // by a loop
    Vector<Item> initial;       // of a reduction
    std::string_view applies;
  };

  bool short_word(Statement& op, Asides& asides, std::size_t start) {
    const std::string_view word = in_.identifier();
    if (word.empty()) return in_.expected("an operand, an attribute or ':'");
    if (word == "init") return in_.expect(':') && use(asides.initial);
    if (word == "applies") {
      asides.applies = in_.identifier();
    } else if (in_.accept('=')) {
      const std::size_t value = op.entries.push_back({word, in_.mark()}).at;
      if (!in_.enter(word, op.entries) || (in_.position() == value && !in_.skip_brief_value())) return false;
      if (in_.keyword("x")) return in_.skip_brief_value();
    } else if (word.starts_with("dense")) {
      op.entries.push_back({"value", start});
      return in_.skip_piece();
    } else if (op.name == "compare") {
      op.entries.push_back({op.operands.empty() ? "comparison_direction" : "compare_type", start});
    } else if (word != "across") {
      in_.seek(start);
      return in_.expected("an operand, an attribute or ':'");
    }
    return true;
  }

  bool short_form(Statement& op, Asides& asides) {
    for (char c = in_.peek(); c != ':' && c != '}' && !Syntax(in_.text().substr(in_.position())).keyword("loc");
         c = in_.peek()) {
      const std::size_t start = in_.position();
      bool is_read = true;
      if (c == ',' || c == '(' || c == ')') {
        in_.advance();
      } else if (c == '%' && op.name == "while") {
        in_.advance();
        const std::string_view name = in_.identifier(true);
        is_read = in_.expect('=') && use(op.operands);
        if (is_read) asides.carried.push_back({name, reading_.shape_of(op.operands.back())});
      } else if (c == '%') {
        is_read = use(op.operands);
      } else if (c == '{') {
        is_read = in_.optional_dictionary(op.entries);
      } else if (std::string_view name; c == '@' || c == '"') {
        op.entries.push_back({"@", start});
        is_read = in_.symbol(name);
      } else if (c == '[' || c == '<') {
        op.entries.push_back({c == '[' ? "[" : "<", start});
        is_read = in_.skip_piece();
      } else {
        is_read = short_word(op, asides, start);
      }
      if (!is_read) return false;
    }
    op.operands.append(asides.initial);
    return true;
  }

  /// Those that follow the types of a short `while` or `reduce`.
  bool trailing_regions(Statement& op, const Asides& asides) {
    if (op.name == "while")
      return (!in_.keyword("attributes") || in_.optional_dictionary(op.entries)) &&
             (in_.keyword("cond") || in_.expected("cond")) && region(op, asides.carried) &&
             (in_.keyword("do") || in_.expected("do")) && region(op, asides.carried);
    if (op.name != "reduce") return true;
    if (Opcode opcode{}; !asides.applies.empty()) {
      if (asides.initial.size() != 1 || !find_opcode(asides.applies.substr(asides.applies.find('.') + 1), opcode) ||
          info(opcode).family != Family::binary)
        return in_.fail_at(op.start, "a reduce of one operand applies a binary op, not {}", {excerpt(asides.applies)});
      const DynShape scalar(reading_.shape_of(asides.initial[0]).element_type());
      recorder_.open(name_of(opcode));
      const Dims both{recorder_.parameter(0, scalar), recorder_.parameter(1, scalar)};
      op.functions.push_back(recorder_.close(recorder_.add(opcode, both)));
      return is_recorded(op.start);
    }
    if (!in_.keyword("reducer")) return in_.expected("reducer");
    Vector<Parameter> accumulators, elements;
    for (Vector<Parameter> pair; in_.peek() == '('; pair.clear()) {
      if (!parameter_list(pair)) return false;
      if (pair.size() != 2) return in_.fail("the parameters of a reducer come in pairs");
      accumulators.push_back(pair[0]);
      elements.push_back(pair[1]);
    }
    accumulators.append(elements);
    return region(op, accumulators);
  }

  /// `(operands) -> results`, or a list that ends with the results.
  bool signature(Statement& op, std::int64_t count) {
    const std::size_t start = in_.mark();
    Vector<DynShape> all;
    if (in_.accept(':') && !in_.type_list(all)) return false;
    if (!in_.accept("->")) {
      op.types.append(Span<const DynShape>(all).subspan(larger(all.size() - count, 0)));
    } else if (!in_.type_list(op.types)) {
      return false;
    } else if (all.size() != op.operands.size()) {
      return in_.fail_at(start, "{} has {} operands, but the types of {}",
                         {excerpt(op.name), op.operands.size(), all.size()});
    } else {
      for (std::int64_t i = 0; i < all.size(); ++i)
        if (const DynShape& actual = reading_.shape_of(op.operands[i]); !compatible(all[i], actual))
          return in_.fail_at(start, "operand {} is written as {}, but its shape is {}", {i, all[i], actual});
    }
    return count == 0 || op.types.size() == count ||
           in_.fail_at(start, "{} results are named, but {} have a type", {count, op.types.size()});
  }

  bool result_names(Vector<Results>& names, std::int64_t& count) {
    if (in_.peek() != '%') return true;
    do {
      if (!in_.expect('%')) return false;
      Results& each = names.push_back({in_.identifier(true)});
      if (in_.accept(':') && !in_.number(each.count)) return false;
      if (each.count < 1 || each.count > max_tuple_elements)
        return in_.fail("an op has 1 to {} results", {max_tuple_elements});
      count += each.count;
    } while (in_.accept(','));
    return in_.expect('=');
  }

  bool statement(Vector<Item>& returned, bool& has_returned) {
    Vector<Results> names;
    std::int64_t count = 0;
    if (!result_names(names, count)) return false;
    Statement op{in_.mark()};
    const bool is_generic = in_.peek_raw() == '"';
    op.name = in_.identifier();
    if (is_generic && !in_.raw_string(op.name)) return false;
    if (op.name.empty()) return in_.expected("an op");
    op.dialect = op.name.find('.') == Text::npos ? "func" : op.name.substr(0, op.name.find('.'));
    op.name.remove_prefix(op.name.find('.') + 1);
    Asides asides;
    Source source;
    if (!(is_generic ? generic_form(op) : short_form(op, asides)) || !signature(op, count) ||
        (!is_generic && !trailing_regions(op, asides)) || !contents_.location(source))
      return false;
    spare_text_ -= static_cast<std::int64_t>(op.functions.empty() ? in_.position() - op.start : 1);
    if (spare_text_ < 0)
      return in_.fail_at(op.start, "functions are called with too many different sizes for a module of this length");
    has_returned = op.name == "return";
    if (has_returned) returned = detail::move(op.operands);
    if (has_returned) return true;

    const std::size_t end = in_.position();
    Vector<Item> results;
    recorder_.metadata.source_file = Syntax::unescaped(source.file);
    recorder_.metadata.source_line = source.line;
    if (!translate(op, results) || !is_recorded(op.start)) {
      if (source.line != 0 && !is_traced_)
        in_.add_to_failure(format(" (from {}:{})", excerpt(source.file), source.line));
      is_traced_ = is_traced_ || source.line != 0;
      return false;
    }
    in_.seek(end);
    Span<const Item> rest = results;
    for (const Results& each : names) {
      Vector<Item> items;
      items.append(rest.first(each.count));
      rest = rest.subspan(each.count);
      if (!define(each.name, detail::move(items), op.start)) return false;
    }
    return true;
  }

  bool translate(Statement& op, Vector<Item>& results) {
    if (op.name == "call" || op.name == "composite") return call(op, results);
    const bool is_known =
        op.dialect == "stablehlo" || op.dialect == "chlo" || op.dialect == "mhlo" || op.dialect == "sdy";
    if (!is_known) return in_.fail_at(op.start, "xshape reads no op of the {} dialect", {excerpt(op.dialect)});
    if (AttributeReader(in_, contents_, op.entries).at("called_computations") && in_.accept('[') && in_.peek() == '@') {
      std::string_view name;
      std::int64_t number = 0;
      if (!in_.symbol(name) || !callee(name, {}, op.start, number)) return false;
      op.functions.push_back(recorded_[number].closure);
    }
    return translated(op, results);
  }

  /// Not inlined, so that its large frame is no part of the recursion.
  [[gnu::noinline]] bool translated(Statement& op, Vector<Item>& results) {
    Translation<V> translation(reading_, op);
    if (!translation.run()) return false;
    results = detail::move(translation.results);
    return true;
  }

 public:
  Vector<Text> entry_names;  // one for each parameter; a call may fill those that are empty

 private:
  Reading& reading_;
  Syntax& in_;
  Contents& contents_;
  Recorder& recorder_;
  Vector<Named<Vector<Item>>> scopes_;
  std::int64_t first_scope_ = 0;  // of the function in hand
  NameTable keys_;
  Vector<Text> key_texts_;
  Vector<Recorded> recorded_;
  std::int64_t spare_text_ = 64 * static_cast<std::int64_t>(in_.text().size());  // which keeps the work linear
  bool is_traced_ = false;                                                       // the failure names a line of Python
};

}  // namespace xshape::detail::stablehlo
