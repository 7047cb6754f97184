// From the bytes of a file to its module.
#pragma once

#include <string_view>

#include "xshape/hlo/read_module.hpp"
#include "xshape/text/encoding.hpp"

namespace xshape::detail::hlo {

/// What text that could not be read seems to be, and the remedy. Empty if it does seem to be HLO.
constexpr Text mistaken_format(std::string_view text) {
  Scanner in(text);
  if (in.at_end()) return "the text is empty; expected an HLO module, as JAX's as_text(\"hlo\") gives";
  const Text start = text.substr(in.position(), 400);
  if (start.starts_with("HloModule")) return {};

  if (start.starts_with("\x93NUMPY") || start.starts_with("PK\3\4"))
    return "this is a NumPy file, not HLO text; the module comes first, and then its inputs";
  if (start.starts_with("ML\xefR")) return bytecode_advice;
  if (starts_as_mlir(text) || start.starts_with("module "))
    return "this is StableHLO (MLIR), not HLO text; read it with parse_stablehlo";
  if (Text(text).contains("ML\xefR")) return export_advice;
  if (start.starts_with("b'") || start.starts_with("'") || start.starts_with("\""))
    return "this is a quoted string, not HLO text; write the string itself to the file, not its repr";
  if (start.starts_with(std::string_view("H\0l\0", 4)) || start.starts_with(std::string_view("\0H\0l", 4)))
    return "this is UTF-16 without a byte-order mark; save the text as UTF-8";
  for (const char c : start)
    if (static_cast<unsigned char>(c) < ' ' && !is_blank(c))
      return "this is binary data, perhaps a serialized HloModuleProto, not HLO text; export with as_text(\"hlo\")";
  if (start.starts_with("name: \""))
    return "this is an HloModuleProto in text form, not HLO text; export with as_text(\"hlo\")";
  return {};
}

[[gnu::cold]] constexpr Result<Computation> read_text(std::string_view text, std::string_view file_name) {
  Text decoded;
  text = as_utf8(text, decoded);

  Cursor in(text);
  Module module{.file = file_name};
  if (ModuleReader(in, module).read()) return Computation(detail::move(module));
  if (const Text mistake = mistaken_format(text); !mistake.empty()) in.fail_at(0, Error(mistake));
  return in.failure(file_name);
}

}  // namespace xshape::detail::hlo
