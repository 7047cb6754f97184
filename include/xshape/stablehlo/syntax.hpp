// MLIR's tokens, types and dictionaries. An attribute is only found here, and is read where its meaning is known.
#pragma once

#include "xshape/shape/validate.hpp"
#include "xshape/stablehlo/spelling.hpp"
#include "xshape/text/cursor.hpp"

namespace xshape::detail::stablehlo {

/// Where the value of an attribute starts.
struct Entry {
  std::string_view name;
  std::size_t at = 0;
  bool must_be_known = false;  // Only an op's own dictionary may have attributes of others.
};

struct Entries : Vector<Entry> {
  /// 0 if there is none.
  std::size_t find(std::string_view name) const {
    for (const Entry& entry : *this)
      if (entry.name == name && !name.empty()) return entry.at;
    return 0;
  }
};

class Syntax : public Cursor {
 public:
  using Cursor::Cursor;

  /// An op, a key or a keyword; after its sigil, a value, a symbol or an alias. Empty if none comes next.
  std::string_view identifier(bool has_sigil = false) {
    const std::size_t start = has_sigil ? position() : mark();
    for (char c = peek_raw();
         is_letter(c) || c == '$' || ((has_sigil || position() > start) && (is_digit(c) || c == '.')) ||
         (has_sigil && c == '-' && peek_raw(1) != '>');
         c = peek_raw())
      advance();
    return since(start);
  }

  bool keyword(std::string_view wanted) {
    const std::size_t start = position();
    if (peek() == wanted[0] && identifier() == wanted) return true;
    seek(start);
    return false;
  }

  /// What stands between the quotes, with its escapes.
  bool raw_string(std::string_view& result) {
    const std::size_t start = mark();
    if (peek_raw() != '"') return expected("a string in double quotes");
    if (!skip_string()) return false;
    result = text().substr(start + 1, position() - start - 2);
    return true;
  }

  /// An escape is \\, \", \n, \t or two hexadecimal digits.
  static Text unescaped(std::string_view raw) {
    Text result;
    for (std::size_t i = 0; i < raw.size(); ++i) {
      if (raw[i] != '\\' || i + 1 == raw.size()) {
        result += raw[i];
      } else if (i + 2 < raw.size() && hex_value(raw[i + 1]) < 16 && hex_value(raw[i + 2]) < 16) {
        result += static_cast<char>(16 * hex_value(raw[i + 1]) + hex_value(raw[i + 2]));
        i += 2;
      } else {
        ++i;
        const char unless_break = raw[i] == 't' ? '\t' : raw[i];
        result += raw[i] == 'n' ? '\n' : unless_break;
      }
    }
    return result;
  }

  /// @name, @"name" or "name".
  bool symbol(std::string_view& result) {
    const bool has_sigil = accept('@');
    if (peek_raw() == '"') return raw_string(result);
    result = identifier(true);
    return (has_sigil && !result.empty()) || expected("a name that starts with @");
  }

  bool skip_piece() { return Cursor::skip_piece(Angles::are_brackets); }

  static constexpr bool is_closer(char c) { return c == ')' || c == ']' || c == '}' || c == '>'; }

  /// In a short form no comma need follow a value, so it is a word and the brackets that touch it.
  bool skip_brief_value() {
    const std::size_t start = mark();
    do {
      if (is_closer(peek_raw()) || !skip_piece()) return position() == start && expected("a value");
    } while (peek_raw() > ' ' && peek_raw() != ',' && peek_raw() != ':' && !is_closer(peek_raw()));
    return true;
  }

  enum class Keys : std::uint8_t { outermost, any, fixed };

  /// `key = value, ...` up to `close`. The lists inside an op's own structs are entered under their own keys too.
  bool entries(char close, Entries& found, Keys keys = Keys::outermost) {
    while (!accept(close)) {
      std::string_view name = identifier();
      if (name.empty() && !(peek_raw() == '"' ? raw_string(name) : expected("the name of an attribute"))) return false;
      accept('=');
      found.push_back({name, mark(), keys == Keys::fixed});
      if (keys == Keys::outermost && !enter(name, found)) return false;
      while (peek() != ',' && !is_closer(peek()))
        if (!skip_piece()) return false;
      if (!accept(',')) return expect(close);
    }
    return true;
  }

  /// Moves past the value of `name` if that is such a struct.
  bool enter(std::string_view name, Entries& found) {
    if (name == "window" || name == "mhlo.attributes")
      return !accept('{') || entries('}', found, name == "window" ? Keys::fixed : Keys::any);
    if (!name.ends_with("dimension_numbers") && name != "channel_handle") return true;
    const std::size_t start = position();
    if (accept('#') && !identifier().empty() && accept('<') && peek() != '[' && !keyword("raw"))
      return entries('>', found, Keys::fixed);
    seek(start);
    return true;
  }

  bool optional_dictionary(Entries& found) { return !accept('{') || entries('}', found); }

  /// <{...}>
  bool optional_properties(Entries& found) { return !accept('<') || (optional_dictionary(found) && expect('>')); }

  bool type(DynShape& result, std::int64_t depth = 0) {
    const std::size_t start = mark();
    if (accept("!stablehlo.token") || accept("!mhlo.token")) {
      result = DynShape(ElementType::token);
      return true;
    }
    if (accept("!shape.witness")) {
      result = DynShape(ElementType::pred);
      return true;
    }
    if (keyword("tuple")) {
      if (depth == max_tuple_depth) return fail_at(start, "tuples nest more than {} deep", {max_tuple_depth});
      Vector<DynShape> members;
      const auto member = [&] { return type(members.push_back({}), depth + 1); };
      if (!expect('<') || (peek() != '>' && !with_commas(member)) || !expect('>')) return false;
      result = DynShape::tuple_of(detail::move(members));
    } else if (!(keyword("tensor") ? tensor(result) : scalar(result))) {
      return false;
    }
    const Result<void> valid = depth == 0 ? validate(result) : Result<void>();
    return valid.ok() || fail_at(start, valid.error());
  }

  /// One or more.
  bool with_commas(const auto& read) {
    do {
      if (!read()) return false;
    } while (accept(','));
    return true;
  }

  /// One type or more, or any number in parentheses, where each may have attributes. `read` reads a type, and `found`
  /// receives the attributes of each.
  bool type_list(const auto& read, Vector<Entries>* found = nullptr) {
    if (!accept('(')) return with_commas(read);
    const auto with_attributes = [&] {
      Entries ignored;
      return read() && optional_dictionary(found == nullptr ? ignored : found->push_back({}));
    };
    return accept(')') || (with_commas(with_attributes) && expect(')'));
  }

  bool skip_types() {
    DynShape ignored;
    return type_list([&] { return type(ignored); });
  }

 private:
  /// The dialects that compute sizes have scalars that are no tensors.
  bool scalar(DynShape& result) {
    const std::size_t start = mark();
    result = DynShape(accept("!shape.size") ? ElementType::s64 : type_named(word()));
    if (result.is_array()) return true;
    seek(start);
    return expected("a tensor, tuple or token type");
  }

  bool tensor(DynShape& result) {
    Sizes sizes;
    if (!expect('<')) return false;
    if (peek() == '*') return fail("a tensor needs its rank");
    while (is_digit(peek()) || peek() == '?') {
      std::int64_t size = 0;
      if (sizes.size() == max_rank) return fail("a tensor has at most {} dimensions", {max_rank});
      if (accept('?')) {
        sizes.push_back(dyn);
      } else if (number(size)) {
        sizes.push_back(size);
      } else {
        return false;
      }
      if (!expect('x')) return false;
    }
    const std::size_t start = mark();
    if (peek_raw() == '!') return fail("quantized types are not supported; export integers and their scales");
    const bool has_parts = keyword("complex");
    if (has_parts && !expect('<')) return false;
    const std::string_view name = word();
    const ElementType element = has_parts ? complex_type(type_named(name)) : type_named(name);
    if (name.empty()) return expected("an element type");
    if (element == ElementType::invalid) return fail_at(start, "{} is not an element type", {excerpt(since(start))});
    if ((has_parts && !expect('>')) || (accept(',') && !bounds(sizes))) return false;
    result = DynShape(element, sizes);
    return expect('>');
  }

  /// #stablehlo.bounds<8, ?>
  bool bounds(Sizes& sizes) {
    if (!accept("#stablehlo.bounds<")) return expected("#stablehlo.bounds, the one encoding that xshape knows");
    for (std::int64_t i = 0, bound = 0; i < sizes.size(); ++i) {
      if (i > 0 && !expect(',')) return false;
      if (accept('?')) continue;
      if (!number(bound)) return false;
      if (bound < 0 || sizes[i] != dyn) return fail("only a ? can have a bound, which cannot be negative");
      sizes[i] = bounded(bound);
    }
    return expect('>');
  }
};

}  // namespace xshape::detail::stablehlo
