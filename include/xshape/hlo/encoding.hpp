// What a file holds when it is not plain HLO text: another encoding of it, or something often mistaken for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/text.hpp"
#include "xshape/shape/scanner.hpp"

namespace xshape::detail::hlo {

constexpr bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

/// `bytes` start with a byte-order mark, which is dropped.
[[gnu::cold]] constexpr Text utf8_from_utf16(std::string_view bytes) {
  const std::size_t high = bytes[0] == '\xff' ? 1 : 0;
  const auto unit = [&](std::size_t i) -> std::uint32_t {
    if (i + 1 >= bytes.size()) return 0;
    return 256U * static_cast<unsigned char>(bytes[i + high]) + static_cast<unsigned char>(bytes[i + 1 - high]);
  };
  Text text;
  for (std::size_t i = 2; i < bytes.size(); i += 2) {
    std::uint32_t code = unit(i);
    if (code >> 10 == 0x36 && unit(i + 2) >> 10 == 0x37) {
      i += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(i) & 0x3ff));
    }
    constexpr std::uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int rest = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(leads[rest] | code >> (6 * rest));
    while (rest-- > 0) text += static_cast<char>(0x80 | (code >> (6 * rest) & 0x3f));
  }
  return text;
}

/// What text that could not be read seems to be, and the remedy. Empty if it does seem to be HLO.
constexpr Text mistaken_format(std::string_view text) {
  Scanner in(text);
  if (in.at_end()) return "the text is empty; expected an HLO module, as JAX's as_text(\"hlo\") gives";
  const Text start = text.substr(in.position(), 400);
  if (start.starts_with("HloModule")) return {};

  if (start.starts_with("\x93NUMPY") || start.starts_with("PK\3\4"))
    return "this is a NumPy file, not HLO text; the module comes first, and then its inputs";
  if (start.starts_with("ML\xefR") || start.starts_with("module ") || start.starts_with("#loc") ||
      start.starts_with("\"builtin.module\"") || start.contains("func.func"))
    return "this is StableHLO (MLIR), not HLO text; export with as_text(\"hlo\") in place of as_text()";
  if (start.starts_with("b'HloModule") || start.starts_with("'HloModule") || start.starts_with("\"HloModule"))
    return "this is a quoted string, not HLO text; write the string itself to the file, not its repr";
  if (start.starts_with(std::string_view("H\0l\0", 4)) || start.starts_with(std::string_view("\0H\0l", 4)))
    return "this is UTF-16 without a byte-order mark; save the text as UTF-8";
  for (const char c : start)
    if (c >= '\0' && c < ' ' && !is_blank(c))
      return "this is binary data, perhaps a serialized HloModuleProto, not HLO text; export with as_text(\"hlo\")";
  if (start.starts_with("name: \""))
    return "this is an HloModuleProto in text form, not HLO text; export with as_text(\"hlo\")";
  return {};
}

}  // namespace xshape::detail::hlo
