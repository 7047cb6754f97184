// Formatting in constant evaluation. A type joins by overloading `operator<<(Writer&, const T&)` in `detail`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "xshape/core/small_vector.hpp"
#include "xshape/core/span.hpp"
#include "xshape/core/text.hpp"

namespace xshape::detail {

struct Writer {
  Text text;
};

constexpr Writer& operator<<(Writer& out, std::string_view text) {
  out.text += text;
  return out;
}
constexpr Writer& operator<<(Writer& out, const char* text) { return out << std::string_view(text); }
constexpr Writer& operator<<(Writer& out, const Text& text) { return out << text.view(); }
template <standard_string String>
constexpr Writer& operator<<(Writer& out, const String& text) {
  return out << std::string_view(text);
}

constexpr Writer& write_integer(Writer& out, bool negative, std::uint64_t magnitude) {
  char digits[21]{};
  std::size_t start = sizeof digits;
  do {
    digits[--start] = static_cast<char>('0' + magnitude % 10);
    magnitude /= 10;
  } while (magnitude != 0);
  if (negative) digits[--start] = '-';
  return out << view_of(digits + start, sizeof digits - start);
}

template <class Integer>
  requires std::is_integral_v<Integer>
constexpr Writer& operator<<(Writer& out, Integer value) {
  if constexpr (std::is_same_v<Integer, bool>) {
    return out << (value ? "true" : "false");
  } else if constexpr (std::is_same_v<Integer, char>) {
    return out << view_of(&value, 1);
  } else if constexpr (std::is_signed_v<Integer>) {
    const auto bits = static_cast<std::uint64_t>(std::int64_t{value});
    return write_integer(out, value < 0, value < 0 ? 0 - bits : bits);
  } else {
    return write_integer(out, false, value);
  }
}

template <class Range>
constexpr Writer& write_joined(Writer& out, const Range& values, std::string_view separator) {
  std::string_view before;
  for (const auto& value : values) {
    out << before << value;
    before = separator;
  }
  return out;
}

/// As HLO writes a list: {1,0}.
template <class T>
constexpr Writer& operator<<(Writer& out, const SmallVector<T>& values) {
  return write_joined(out << '{', values, ",") << '}';
}

/// Writes `pattern` up to its next {}, and drops that much of it.
constexpr Writer& write_until_field(Writer& out, std::string_view& pattern) {
  std::size_t end = 0;
  while (end < pattern.size() && !(pattern[end] == '{' && end + 1 < pattern.size() && pattern[end + 1] == '}')) ++end;
  out << pattern.substr(0, end);
  pattern.remove_prefix(end < pattern.size() ? end + 2 : end);
  return out;
}

/// `pattern` with each {} replaced by the next argument. Other braces stand for themselves.
/// An object, so that argument-dependent lookup never finds std::format instead.
inline constexpr auto format = [](std::string_view pattern, const auto&... arguments) -> Text {
  Writer out;
  ((write_until_field(out, pattern) << arguments), ...);
  out << pattern;
  return detail::move(out.text);
};

}  // namespace xshape::detail
