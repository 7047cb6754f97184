// Edits that leave text well formed more often than edits of bytes do, and so reach the code behind a parser.
#pragma once

#include <algorithm>
#include <cctype>
#include <random>
#include <string>
#include <vector>

namespace fuzz {

inline bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// The run of letters and digits that holds position `at`, or else the next one, as its start and length.
inline std::pair<std::size_t, std::size_t> word_at(const std::string& text, std::size_t at) {
  while (at < text.size() && !is_word_character(text[at])) ++at;
  while (at > 0 && is_word_character(text[at - 1])) --at;
  std::size_t end = at;
  while (end < text.size() && is_word_character(text[end])) ++end;
  return {at, end - at};
}

/// Another word of the same kind; or else any word of `text`, which is often another operand.
inline std::string akin_to(const std::string& word, const std::string& text, std::mt19937& random) {
  static const std::vector<std::string> kinds[] = {
      {"0", "1", "2", "3", "4", "5", "6", "7", "17", "65", "-1", "-3", "<=4", "?", "2147483648", "9223372036854775807"},
      {"pred", "s4", "s8", "s32", "s64", "u8", "u16", "u32", "u64", "f8e5m2", "f16", "bf16", "f32", "f64", "c64"},
      {"add", "subtract", "multiply", "divide", "maximum", "minimum", "power", "remainder", "and", "or", "atan2"},
      {"negate", "abs", "sign", "not", "copy", "convert", "reshape", "bitcast", "tanh", "real", "tuple"},
      {"true", "false"}};
  for (const std::vector<std::string>& kind : kinds)
    if (std::ranges::find(kind, word) != kind.end()) return kind[random() % kind.size()];
  const auto [start, length] = word_at(text, random() % text.size());
  return text.substr(start, length);
}

/// Changes one word, or that word wherever it stands.
inline void mutate_word(std::string& text, std::mt19937& random) {
  if (text.empty()) return;
  const auto [start, length] = word_at(text, random() % text.size());
  if (length == 0) return;
  const std::string word = text.substr(start, length);
  const std::string other = akin_to(word, text, random);
  if (random() % 2 == 0) {
    text.replace(start, length, other);
    return;
  }
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos;) {
    const bool is_whole = word_at(text, at) == std::pair(at, length);
    if (is_whole) text.replace(at, length, other);
    at += is_whole ? other.size() : length;
  }
}

}  // namespace fuzz
