// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"

// ============================================== xshape/extras/json.hpp ===============================================
// As much of JSON as the header of a safetensors file and the index of a checkpoint need.

namespace xshape::detail {

class Json : public Cursor {
 public:
  using Cursor::Cursor;

  bool string(Text& result) {
    if (!expect('"')) return false;
    for (char c = peek_raw(); c != '"'; c = peek_raw()) {
      if (c >= '\0' && c < ' ') return fail_at(position(), "a string is never closed, or holds a control character");
      if (c == '\\') {
        if (!escape(result)) return false;
      } else {
        result += c;
        advance();
      }
    }
    return accept('"');
  }

  /// Calls `member(key)` before each value.
  bool object(auto member) {
    if (!expect('{')) return false;
    if (accept('}')) return true;
    do {
      Text key;
      if (!string(key) || !expect(':') || !member(key)) return false;
    } while (accept(','));
    return expect('}');
  }

 private:
  /// A run of \uXXXX is UTF-16.
  bool escape(Text& result) {
    if (const std::size_t known = std::string_view("\"\\/bfnrt").find(peek_raw(1)); known != Text::npos) {
      result += "\"\\/\b\f\n\r\t"[known];
      advance(2);
      return true;
    }
    Text units = "\xfe\xff";
    for (; peek_raw() == '\\' && peek_raw(1) == 'u'; advance(6)) {
      for (const std::size_t i : {2U, 4U}) {
        const unsigned high = hex_value(peek_raw(i)), low = hex_value(peek_raw(i + 1));
        if ((high | low) > 15) return fail("\\u needs four hexadecimal digits");
        units += static_cast<char>(16 * high + low);
      }
    }
    result += utf8_from_utf16(units);
    return units.size() > 2 || fail("a string has an escape that JSON has not");
  }
};

}  // namespace xshape::detail
