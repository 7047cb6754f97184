// A cursor over HLO text. Every method but `peek_raw` and `advance` first skips blanks and comments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/compiler.hpp"

namespace xshape::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// text == word, in a fraction of the steps of constant evaluation.
constexpr bool spells(std::string_view text, const char* word) {
  const char* next = text.data();
  const char* const end = next + text.size();
  for (; next != end && *word != '\0' && *next == *word; ++next) ++word;
  return next == end && *word == '\0';
}

/// The kinds of character, as bits.
struct Characters {
  enum Kind : std::uint8_t { blanks = 1, digits = 2, letters = 4, joiners = 8 };

  constexpr Characters() {
    for (char c = 0; c <= 'z'; ++c) {
      if (is_blank(c)) kinds[+c] = blanks;
      if (is_digit(c)) kinds[+c] = digits;
      if (is_letter(c)) kinds[+c] = letters;
    }
    kinds[+'.'] = kinds[+'-'] = joiners;
  }

  Kind kinds[256]{};
};
inline constexpr Characters characters;

/// Cheap to copy, which is how to look ahead. Compilers limit the calls and statements of a constant evaluation, so the
/// common paths here have few of them.
class Scanner {
 public:
  constexpr explicit Scanner(std::string_view text) : data_(text.data()), size_(text.size()) {}

  constexpr std::string_view text() const { return {data_, size_}; }
  constexpr std::size_t position() const { return position_; }
  constexpr void seek(std::size_t position) { position_ = position < size_ ? position : size_; }
  constexpr void advance(std::size_t count = 1) { seek(position_ + count); }

  /// 0 past the end.
  constexpr char peek_raw(std::size_t ahead = 0) const {
    return position_ + ahead < size_ ? data_[position_ + ahead] : '\0';
  }

  /// Stops at a comment that is never closed, which nothing then accepts.
  constexpr void skip_blanks() { peek(); }

  constexpr char peek() {
    return position_ < size_ && data_[position_] > ' ' && data_[position_] != '/' ? data_[position_] : peek_further();
  }
  constexpr bool at_end() { return peek() == '\0' && position_ == size_; }

  /// Each of these two moves past its argument, if that comes next. It is printable, and starts no comment.
  constexpr bool accept(char wanted) {
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): one statement is one step
    return ((position_ < size_ && data_[position_] == wanted) || peek() == wanted) && ++position_ != 0;
  }
  constexpr bool accept(std::string_view wanted) {
    skip_blanks();
    for (std::size_t i = 0; i < wanted.size(); ++i)
      if (peek_raw(i) != wanted[i]) return false;
    advance(wanted.size());
    return true;
  }

  /// A run of letters, digits and underscores, which may be empty.
  constexpr std::string_view word() {
    peek();
    return run_of(Characters::letters | Characters::digits);
  }

  /// The characters from here on that are of these kinds.
  constexpr std::string_view run_of(int kinds) {
    const std::size_t start = position_;
    while (position_ < size_ && (characters.kinds[data_[position_] & 0xff] & kinds) != 0) ++position_;
    return {data_ + start, position_ - start};
  }

  /// Decimal digits with an optional minus sign. Stays put and gives false if there are none, or too many for 64 bits.
  constexpr bool integer(std::int64_t& value) {
    const bool negative = peek() == '-';
    const std::size_t first = position_ + (negative ? 1 : 0);
    std::size_t end = first;
    std::int64_t sum = 0;
    for (; end < size_ && data_[end] >= '0' && data_[end] <= '9'; ++end)
      if (multiply_overflows(sum, 10, sum) || add_overflows(sum, negative ? '0' - data_[end] : data_[end] - '0', sum))
        return false;
    if (end == first) return false;
    position_ = end;
    value = sum;
    return true;
  }

 private:
  constexpr char peek_further() {
    do {
      while (position_ < size_ && (characters.kinds[data_[position_] & 0xff] & Characters::blanks) != 0) ++position_;
    } while (position_ < size_ && data_[position_] == '/' && skip_comment());
    return position_ < size_ ? data_[position_] : '\0';
  }

  constexpr bool skip_comment() {
    if (peek_raw(1) == '/') {
      while (position_ < size_ && data_[position_] != '\n') ++position_;
      return true;
    }
    if (peek_raw(1) != '*') return false;
    for (std::size_t i = position_ + 2; i + 1 < size_; ++i) {
      if (data_[i] == '*' && data_[i + 1] == '/') {
        position_ = i + 2;
        return true;
      }
    }
    return false;
  }

  const char* data_;
  std::size_t size_;
  std::size_t position_ = 0;
};

}  // namespace xshape::detail
