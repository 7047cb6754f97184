// A first pass over the text, which finds what may be named before it is defined: functions, locations and resources.
#pragma once

#include "xshape/stablehlo/syntax.hpp"

namespace xshape::detail::stablehlo {

/// What a loc(...) tells. Both strings still have their escapes.
struct Source {
  std::string_view name{};
  std::string_view file{};
  std::int64_t line = 0;
};

template <class T>
class Named {
 public:
  /// False if the name is there already.
  bool add(std::string_view name, T value) {
    if (name.empty() || !names_.add(name)) return false;
    all.push_back(detail::move(value));
    return true;
  }

  const T* find(std::string_view name) const {
    const std::int64_t number = names_.find(name);
    return number < 0 ? nullptr : &all[number];
  }

  Text advice_for(std::string_view name) const { return names_.advice_for(name); }

  Vector<T> all;

 private:
  NameTable names_;
};

struct Definition {
  std::string_view name;
  std::size_t at = 0;  // of its parameters; in the generic form, of its region
  bool is_public = true;
  std::size_t result_attributes = 0;  // where the generic form lists them
};

class Contents {
 public:
  explicit Contents(Syntax& in) : in_(in) {}

  bool read() {
    const auto next = [&] {
      if (in_.accept("{-#")) return metadata();
      return in_.accept('#') ? alias() : item(true);
    };
    while (!in_.at_end())
      if (!next()) return false;
    entry = functions.find("main");
    if (entry != nullptr) return true;
    for (const Definition& function : functions.all) {
      if (!function.is_public) continue;
      if (entry != nullptr)
        return in_.fail_at(function.at, "@{} and @{} are both public; name the one to run @main",
                           {excerpt(entry->name), excerpt(function.name)});
      entry = &function;
    }
    return entry != nullptr || in_.fail_at(0, "the text defines no public function, such as @main");
  }

  /// Reads any loc(...) that comes next. In a call stack, the innermost frame is the first.
  bool location(Source& result) {
    if (!in_.keyword("loc")) return true;
    const std::size_t start = in_.mark();
    if (in_.peek_raw() != '(') return in_.expected('(');
    if (!in_.skip_piece()) return false;
    const std::size_t end = in_.position();
    for (in_.seek(start); result.line == 0 && in_.mark() < end;) {
      Source found;
      if (in_.peek_raw() == '"') {
        in_.raw_string(found.name);
        if (in_.accept(':') && in_.integer(found.line)) std::swap(found.name, found.file);
      } else if (!in_.accept('#')) {
        in_.advance();
      } else if (const Source* known = sources_.find(in_.identifier(true))) {
        found = *known;
      }
      result = {result.name.empty() ? found.name : result.name, found.file, found.line};
    }
    in_.seek(end);
    return true;
  }

  std::string_view name;
  Entries attributes;  // the module's
  Named<Definition> functions;
  const Definition* entry = nullptr;
  Named<std::string_view> resources;

 private:
  bool alias() {
    const std::string_view own = in_.identifier(true);
    Source source;
    if (!in_.expect('=')) return false;
    if (Syntax ahead(in_.text().substr(in_.position())); !ahead.keyword("loc")) return in_.expected("loc(...)");
    if (!location(source)) return false;
    sources_.add(own, source);
    return true;
  }

  /// {-# dialect_resources: { builtin: { name: "0x..." } } #-}
  bool metadata() {
    for (std::string_view key, text; !in_.accept("#-}");) {
      if (in_.at_end()) return in_.expected("#-}");
      if (in_.peek_raw() == '"') {
        if (!in_.raw_string(text)) return false;
        in_.peek() == ':' ? void(key = text) : void(resources.add(key, text));
      } else if (const std::string_view word = in_.identifier(); !word.empty()) {
        key = word;
      } else {
        in_.advance();
      }
    }
    return true;
  }

  bool item(bool may_be_module) {
    const std::size_t start = in_.mark();
    const bool is_generic = in_.peek_raw() == '"';
    std::string_view op = in_.identifier();
    if (is_generic && !in_.raw_string(op)) return false;
    if (op == "stablehlo.func") op = "func.func";  // as older editions of the specification write it
    const bool is_module = may_be_module && (op == "module" || op == "builtin.module");
    if (!is_module && op != "func.func" && op != "sdy.mesh") {
      in_.seek(start);
      return in_.expected(may_be_module ? "a module or a func.func" : "a func.func or '}'");
    }
    if (is_module && !functions.all.empty()) return in_.fail_at(start, "a second module starts here; a file holds one");
    Definition own;
    Entries found;
    Source ignored;
    if (!(is_generic ? generic(is_module, own, found) : brief(op, is_module, own, found)) || !location(ignored))
      return false;
    if (is_module) {
      name = own.name;
      attributes = found;
    }
    return op != "func.func" || functions.add(own.name, own) ||
           in_.fail_at(start, "function @{} is defined twice, or has no name", {excerpt(own.name)});
  }

  bool body(bool is_module) {
    if (in_.peek() != '{') return in_.expected('{');
    if (!is_module) return in_.skip_piece();
    in_.advance();
    while (!in_.accept('}'))
      if (!item(false)) return false;
    return true;
  }

  bool brief(std::string_view op, bool is_module, Definition& own, Entries& found) {
    own.is_public = in_.keyword("public") || !in_.keyword("private");
    if ((!is_module || in_.peek() == '@') && !in_.symbol(own.name)) return false;
    if (op == "sdy.mesh") return in_.expect('=') && in_.skip_piece() && in_.optional_dictionary(found);
    own.at = in_.mark();
    if (!is_module && (!in_.skip_piece() || (in_.accept("->") && !in_.skip_types()))) return false;
    return (!in_.keyword("attributes") || in_.optional_dictionary(found)) && body(is_module);
  }

  bool generic(bool is_module, Definition& own, Entries& found) {
    if (!in_.expect('(') || !in_.expect(')') || !in_.optional_properties(found)) return false;
    if (in_.accept('(')) {
      own.at = in_.mark();
      if (!body(is_module) || !in_.expect(')')) return false;
    }
    if (!in_.optional_dictionary(found) || !in_.expect(':') || !in_.skip_types()) return false;
    if (!(in_.accept("->") ? in_.skip_types() : in_.expected("'->'"))) return false;
    const std::size_t end = in_.position();
    own.is_public = !in_.text().substr(found.find("sym_visibility")).starts_with("\"private");
    own.result_attributes = found.find("res_attrs");
    in_.seek(found.find("sym_name"));
    if (in_.position() != 0 && !in_.symbol(own.name)) return false;
    in_.seek(end);
    return true;
  }

  Syntax& in_;
  Named<Source> sources_;
};

}  // namespace xshape::detail::stablehlo
