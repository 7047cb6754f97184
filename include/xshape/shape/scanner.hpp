// A cursor over HLO text. Every method but `peek_raw` and `advance` first skips blanks and comments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xshape::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Cheap to copy, which is how to look ahead.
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
  constexpr void skip_blanks() {
    while (position_ < size_) {
      if (is_blank(data_[position_])) {
        ++position_;
      } else if (data_[position_] != '/' || !skip_comment()) {
        return;
      }
    }
  }

  constexpr char peek() {
    skip_blanks();
    return peek_raw();
  }
  constexpr bool at_end() {
    skip_blanks();
    return position_ == size_;
  }

  /// Each of these two moves past its argument, if that comes next.
  constexpr bool accept(char wanted) {
    if (at_end() || data_[position_] != wanted) return false;
    ++position_;
    return true;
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
    skip_blanks();
    const std::size_t start = position_;
    while (position_ < size_ && (is_letter(data_[position_]) || is_digit(data_[position_]))) ++position_;
    return {data_ + start, position_ - start};
  }

  /// Decimal digits with an optional minus sign. Stays put and gives false if there are none, or too many for 64 bits.
  constexpr bool integer(std::int64_t& value) {
    const bool negative = peek() == '-';
    std::size_t length = negative ? 1 : 0;
    if (!is_digit(peek_raw(length))) return false;
    std::int64_t sum = 0;
    for (; is_digit(peek_raw(length)); ++length) {
      const int digit = peek_raw(length) - '0';
      if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, negative ? -digit : digit, &sum))
        return false;
    }
    position_ += length;
    value = sum;
    return true;
  }

 private:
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
