// The tokens that the readers of modules and of files share, and the first fault found in a text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "xshape/core/result.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/shape/bindings.hpp"
#include "xshape/shape/message.hpp"
#include "xshape/shape/parse.hpp"
#include "xshape/shape/scanner.hpp"

namespace xshape::detail {

constexpr bool is_name_character(char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '-'; }

/// 16 for what is no hexadecimal digit.
constexpr unsigned hex_value(char c) {
  if (is_digit(c)) return static_cast<unsigned>(c - '0');
  const int lower = c | 0x20;
  return lower >= 'a' && lower <= 'f' ? static_cast<unsigned>(lower - 'a' + 10) : 16;
}

/// A piece of the input, short and printable enough for a message.
[[gnu::cold]] constexpr Text excerpt(std::string_view text) {
  constexpr std::size_t longest = 80;
  Text result;
  for (const char c : text.substr(0, longest)) result += c >= ' ' && c <= '~' ? c : '?';
  return text.size() > longest ? result + "..." : result;
}

/// A method that gives false has recorded why, and where.
class Cursor : public Scanner {
 public:
  constexpr explicit Cursor(std::string_view text) : Scanner(text) {}

  /// Where the next token starts.
  constexpr std::size_t mark() {
    peek();
    return position();
  }
  constexpr std::string_view since(std::size_t start) const { return {text().data() + start, position() - start}; }

  /// A name without its optional %, an opcode or a keyword. Empty if none comes next.
  constexpr std::string_view name() {
    if (peek() == '%' && is_letter(peek_raw(1))) advance();
    if (!is_letter(peek_raw())) return {};
    return run_of(Characters::letters | Characters::digits | Characters::joiners);
  }

  /// Moves past `keyword` if it comes next as a whole name.
  constexpr bool accept_keyword(const char* keyword) {
    if (peek() != keyword[0]) return false;
    const std::size_t start = position();
    if (spells(name(), keyword)) return true;
    seek(start);
    return false;
  }

  constexpr bool shape_follows() {
    if (peek() == '(') return true;
    Scanner ahead = *this;
    return !ahead.word().empty() && ahead.peek() == '[';
  }

  constexpr bool shape(DynShape& result) {
    if (accept_plain_shape(result)) return true;
    skip_blanks();
    const std::size_t start = position();
    Result<DynShape> read = read_shape(*this);
    if (!read) return fail_at(position(), read.error());
    if (has_names(*read)) return fail_at(start, error("{} has a named size, which HLO text cannot; write ?", {*read}));
    result = detail::move(*read);
    return true;
  }

  /// A short cut for `read_shape`, for nearly every shape that XLA prints: f32[2,3]{1,0}, or f32[2,3], and a name.
  constexpr bool accept_plain_shape(DynShape& result) {
    const std::size_t start = position();
    const ElementType type = element_type_named(word());
    const char *next = text().data() + position(), *const end = text().data() + text().size();
    // A name must follow, so the last character is never taken.
    const auto take = [&](char wanted) {
      const bool found = end - next > 1 && *next == wanted;
      next += found ? 1 : 0;
      return found;
    };
    Sizes dims;
    bool plain = info(type).kind != no_kind && take('[');
    for (bool more = plain && *next != ']'; more; more = plain && dims.count < 8 && take(',')) {
      const char* const first = next;
      std::int64_t size = 0;
      while (next != end && *next >= '0' && *next <= '9' && next - first < 18) size = 10 * size + (*next++ - '0');
      plain = next != first;
      dims.push_back(size);
    }
    plain = plain && take(']');
    if (plain && dims.count > 0 && take('{'))
      for (std::int64_t i = dims.count - 1; plain && i >= 0; --i)
        plain = take(static_cast<char>('0' + i)) && take(i > 0 ? ',' : '}');
    plain = plain && take(' ') && (is_letter(*next) || *next == '%') && is_within_limits(result = DynShape(type, dims));
    seek(plain ? static_cast<std::size_t>(next - text().data()) : start);
    return plain;
  }

  constexpr bool number(std::int64_t& value) {
    if (integer(value)) return true;
    return is_digit(peek_raw(peek_raw() == '-' ? 1 : 0)) ? fail("this number does not fit in 64 bits")
                                                         : expected("a whole number");
  }

  /// Appends the numbers of `{1,2}`, or of a list in other brackets.
  constexpr bool list(Dims& values, char open = '{', char close = '}') {
    if (!expect(open)) return false;
    if (accept(close)) return true;
    std::int64_t value = 0;
    do {
      if (!number(value)) return false;
      values.push_back(value);
    } while (accept(','));
    return expect(close);
  }

  /// A string in double quotes, with C's escapes.
  constexpr bool string(Text& result) {
    const std::size_t start = mark();
    if (peek_raw() != '"') return expected("a string in double quotes");
    if (!skip_string()) return false;
    const std::size_t end = position() - 1;
    for (seek(start + 1); position() < end;) {
      const std::size_t plain = position();
      while (position() < end && peek_raw() != '\\') advance();
      result += since(plain);
      if (position() < end && !escape(result)) return false;
    }
    advance();
    return true;
  }

  /// Moves past the value of an attribute whose meaning does not matter: a string, a shape, or a word and any brackets
  /// that follow it directly.
  constexpr bool skip_value() {
    const std::size_t start = mark();
    if (peek_raw() == '"') return skip_string();
    for (char c = peek_raw(); c > ' ' && c != ',' && c != '}' && c != ')' && c != ']' && c != '"' && c != '/';
         c = peek_raw()) {
      if (c != '{' && c != '(' && c != '[') {
        advance();
      } else if (!skip_piece(Angles::are_plain)) {
        return false;
      }
    }
    return position() != start || expected("a value");
  }

  constexpr bool expect(char wanted) { return accept(wanted) || expected(wanted); }

  constexpr bool expected(char wanted) {
    const char quoted[] = {'\'', wanted, '\'', '\0'};
    return expected(quoted);
  }

  constexpr bool expected(const char* what) {
    if (at_end()) return fail("expected {}, but the text ends; is the file truncated?", {what});
    if (peek_raw() == '/' && peek_raw(1) == '*') return fail("this comment is never closed");
    if (peek_raw() < ' ' || peek_raw() > '~')
      return fail("expected {}, but found a character that is not printable ASCII", {what});
    std::size_t length = 1;
    while (is_name_character(peek_raw(length - 1)) && is_name_character(peek_raw(length))) ++length;
    return fail("expected {}, but found '{}'", {what, excerpt(text().substr(position(), length))});
  }

  constexpr bool fail(const char* pattern, std::initializer_list<Quoted> values = {}) {
    return fail_at(mark(), pattern, values);
  }
  constexpr bool fail_at(std::size_t where, const char* pattern, std::initializer_list<Quoted> values = {}) {
    return fail_at(where, error(pattern, values));
  }
  constexpr bool fail_at(std::size_t where, const Error& why) {
    failure_ = why;
    failure_position_ = where;
    return false;
  }

  constexpr const Error& cause() const { return failure_; }
  constexpr void add_to_failure(const Text& remark) { failure_ = Error(failure_.message() + remark); }

  struct Place {
    std::int64_t line = 1;
    std::int64_t column = 1;  // in bytes
  };

  constexpr Place place_of(std::size_t where) {
    if (line_starts_.empty())
      for (std::size_t start = 0; start <= text().size(); start = next_of('\n', start) + 1)
        line_starts_.push_back(start);
    const std::int64_t line = std::upper_bound(line_starts_.begin(), line_starts_.end(), where) - line_starts_.begin();
    return {line, static_cast<std::int64_t>(where - line_starts_[line - 1]) + 1};
  }

  /// file:line:column: cause
  constexpr Error failure(std::string_view file_name) {
    const Place place = place_of(failure_position_);
    // A word that was cut short would be reported only as a wrong one.
    const bool is_cut = !text().ends_with('}') && place_of(text().size()).line == place.line && failure_position_ > 0;
    const char* const doubt = is_cut && !failure_.message().ends_with("truncated?") ? "; is the file truncated?" : "";
    return error("{}:{}:{}: {}{}", {Text(file_name), place.line, place.column, failure_.message(), doubt});
  }

 protected:
  enum class Angles : bool { are_plain, are_brackets };

  /// At the opening quote.
  constexpr bool skip_string() {
    const std::size_t start = position();
    for (std::size_t end = next_of('"', start + 1); end < text().size(); end = next_of('"', end + 1)) {
      const std::size_t backslashes = end - 1 - text().find_last_not_of('\\', end - 1);
      if (backslashes % 2 != 0) continue;
      seek(end + 1);
      return true;
    }
    return fail_at(start, "this string is never closed; is the file truncated?");
  }

  /// Moves past a string, a pair of brackets with all that they hold, an arrow, or else one character.
  constexpr bool skip_piece(Angles angles) {
    const std::size_t start = mark();
    std::int64_t depth = 0;
    do {
      if (at_end())
        return depth == 0 ? expected("a value")
                          : fail_at(start, "this bracket is never closed; is the file truncated?");
      const char c = peek_raw();
      if (c == '/' && peek_raw(1) == '*') return fail("this comment is never closed");
      if (c == '"') {
        if (!skip_string()) return false;
        continue;
      }
      if (c == '{' || c == '(' || c == '[' || (c == '<' && angles == Angles::are_brackets)) ++depth;
      if (c == '}' || c == ')' || c == ']' || (c == '>' && angles == Angles::are_brackets)) --depth;
      advance(c == '-' && peek_raw(1) == '>' ? 2 : 1);
    } while (depth > 0);
    return true;
  }

 private:
  /// The end, if there is none. Under UndefinedBehaviorSanitizer, g++ cannot evaluate `find`.
  constexpr std::size_t next_of(char wanted, std::size_t from) const {
    if (!__builtin_is_constant_evaluated()) return (std::min)(text().find(wanted, from), text().size());
    while (from < text().size() && text()[from] != wanted) ++from;
    return from;
  }

  /// At a backslash.
  constexpr bool escape(Text& result) {
    constexpr std::string_view letters = "abfnrtv\\'\"?";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"?";
    const std::size_t start = position();
    advance();
    for (std::size_t i = 0; i < letters.size(); ++i) {
      if (peek_raw() != letters[i]) continue;
      result += meanings[i];
      advance();
      return true;
    }
    const unsigned base = peek_raw() == 'x' ? 16 : 8;
    if (base == 16) advance();
    unsigned code = 0;
    int digits = 0;
    for (; digits < (base == 16 ? 2 : 3) && hex_value(peek_raw()) < base; ++digits, advance())
      code = code * base + hex_value(peek_raw());
    if (digits == 0 || code > 255) return fail_at(start, "this escape is not valid; write a backslash as \\\\");
    result += static_cast<char>(code);
    return true;
  }

  Error failure_;
  std::size_t failure_position_ = 0;
  Vector<std::size_t> line_starts_;  // once a place has been asked for
};

}  // namespace xshape::detail
