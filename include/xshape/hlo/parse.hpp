// HLO text to a verified Computation.
#pragma once

#include <string_view>

#include "xshape/hlo/encoding.hpp"
#include "xshape/hlo/read_module.hpp"

namespace xshape {

/// `text` is UTF-8, or UTF-16 with a byte-order mark. An error starts with `file_name:line:column: `.
constexpr Result<Computation> parse_hlo(std::string_view text, std::string_view file_name = "<text>") {
  Text decoded;
  if (detail::hlo::is_utf16(text)) {
    decoded = detail::hlo::utf8_from_utf16(text);
    text = decoded;
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);

  detail::hlo::Cursor in(text);
  detail::Module module{.file = file_name};
  if (detail::hlo::ModuleReader(in, module).read()) return Computation(detail::move(module));
  if (const Text mistake = detail::hlo::mistaken_format(text); !mistake.empty()) in.fail_at(0, Error(mistake));
  return in.failure(file_name);
}

}  // namespace xshape
