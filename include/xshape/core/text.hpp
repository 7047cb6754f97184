// A string that works in constant evaluation on every supported compiler and converts to std::string.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include "xshape/core/compiler.hpp"
#include "xshape/core/vector.hpp"

namespace xshape {
namespace detail {

/// std::string, recognised without including <string>.
template <class String>
concept standard_string = std::is_same_v<typename String::traits_type, std::char_traits<char>> &&
                          requires(const String& string) { string.c_str(); };

/// For each other pair of argument types, the constructor would have the compiler work through the iterator concepts.
constexpr std::string_view view_of(const char* first, std::size_t count) { return {first, count}; }

}  // namespace detail

class Text {
 public:
  static constexpr std::size_t npos = std::string_view::npos;

  constexpr Text() = default;
  XSHAPE_NOINLINE constexpr Text(std::string_view text) {
    const auto count = static_cast<std::int64_t>(text.size());
    if (count == 0) return;
    characters_.resize(count + 1);
    char* const to = characters_.data();
    const char* const from = text.data();
    for (std::int64_t i = 0; i < count; ++i) to[i] = from[i];
  }
  constexpr Text(const char* text) : Text(std::string_view(text)) {}
  template <detail::standard_string String>
  constexpr Text(const String& text) : Text(std::string_view(text)) {}

  constexpr std::size_t size() const { return empty() ? 0 : static_cast<std::size_t>(characters_.size() - 1); }
  constexpr std::size_t length() const { return size(); }
  constexpr bool empty() const { return characters_.empty(); }
  constexpr const char* data() const { return empty() ? "" : characters_.data(); }
  constexpr const char* c_str() const XSHAPE_LIFETIMEBOUND { return data(); }
  constexpr const char* begin() const { return view().data(); }
  constexpr const char* end() const { return view().data() + size(); }
  constexpr char operator[](std::size_t i) const { return data()[i]; }

  constexpr std::string_view view() const XSHAPE_LIFETIMEBOUND {
    return {empty() ? nullptr : characters_.data(), size()};
  }
  constexpr operator std::string_view() const XSHAPE_LIFETIMEBOUND { return view(); }
  template <detail::standard_string String>
  constexpr operator String() const {
    return String(data(), size());
  }

  constexpr std::size_t find(std::string_view part, std::size_t from = 0) const {
    // Not string_view::find: g++ 12 rejects its null test of a heap pointer in constant evaluation.
    for (std::size_t i = from; i <= size() && part.size() <= size() - i; ++i)
      if (view().substr(i, part.size()) == part) return i;
    return npos;
  }
  constexpr std::size_t find(char character, std::size_t from = 0) const {
    return find(detail::view_of(&character, 1), from);
  }
  constexpr std::size_t rfind(std::string_view part, std::size_t from = npos) const { return view().rfind(part, from); }
  /// Empty if `start` is past the end.
  constexpr Text substr(std::size_t start, std::size_t count = npos) const {
    return view().substr(start < size() ? start : size(), count);
  }
  constexpr bool contains(std::string_view part) const { return find(part) != npos; }
  constexpr bool starts_with(std::string_view part) const { return view().starts_with(part); }
  constexpr bool ends_with(std::string_view part) const { return view().ends_with(part); }

  constexpr Text& operator+=(char character) { return *this += detail::view_of(&character, 1); }
  constexpr Text& operator+=(std::string_view text) {
    if (text.empty()) return *this;
    const auto start = static_cast<std::int64_t>(size());
    const std::int64_t needed = start + static_cast<std::int64_t>(text.size()) + 1;
    // `text` may be a part of this string, so the old characters live until it has been copied.
    Vector<char> larger;
    if (needed > characters_.capacity()) {
      larger.reserve(needed > 2 * start ? needed : 2 * start);
      larger.append(view());
    }
    Vector<char>& target = larger.capacity() != 0 ? larger : characters_;
    target.resize(needed);
    char* to = target.data() + start;
    for (const char character : text) *to++ = character;
    if (larger.capacity() != 0) characters_ = detail::move(larger);
    return *this;
  }

  friend constexpr bool operator==(const Text& lhs, const Text& rhs) { return lhs.view() == rhs.view(); }
  template <class Other>
    requires(std::is_convertible_v<const Other&, std::string_view> && !std::is_same_v<Other, Text>)
  friend constexpr bool operator==(const Text& lhs, const Other& rhs) {
    return lhs.view() == std::string_view(rhs);
  }
  friend constexpr Text operator+(Text lhs, const Text& rhs) {
    lhs += rhs.view();
    return lhs;
  }
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Text& text) {
    return out << std::basic_string_view<char, Traits>(text.data(), text.size());
  }

 private:
  Vector<char> characters_;  // empty, or ends with '\0'
};

}  // namespace xshape
