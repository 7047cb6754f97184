// The encodings that a file of text may have, and the marks of the formats that are mistaken for each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "xshape/core/text.hpp"
#include "xshape/shape/scanner.hpp"

namespace xshape::detail {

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
    int rest = 0;
    for (const std::uint32_t longer_from : {0x80U, 0x800U, 0x10000U}) rest += code >= longer_from ? 1 : 0;
    text += static_cast<char>(leads[rest] | code >> (6 * rest));
    while (rest-- > 0) text += static_cast<char>(0x80 | (code >> (6 * rest) & 0x3f));
  }
  return text;
}

/// The text of a file with no byte-order mark. It may lie in `decoded`.
constexpr std::string_view as_utf8(std::string_view bytes, Text& decoded) {
  if (is_utf16(bytes)) bytes = decoded = utf8_from_utf16(bytes);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  return bytes;
}

constexpr bool starts_as_mlir(std::string_view text) {
  Scanner in(text);
  if (in.peek() == '#' || in.accept("\"builtin.module") || in.accept("\"func.func") || in.accept("func.func") ||
      in.accept("stablehlo.func"))
    return true;
  // An HLO computation may be called `module`, but no function or ENTRY comes next in it.
  return in.word() == "module" && (in.peek() == '@' || in.accept("attributes") ||
                                   (in.accept('{') && (in.accept("func.func") || in.accept("sdy."))));
}

inline constexpr const char* bytecode_advice =
    "this is MLIR bytecode, not text; save lowered.as_text() or exported.mlir_module() from JAX, or convert it with "
    "stablehlo-translate --deserialize";
inline constexpr const char* export_advice =
    "this is a serialized export, not text; save jax.export.deserialize(bytes).mlir_module()";

}  // namespace xshape::detail
