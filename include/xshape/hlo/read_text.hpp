// From the bytes of a file to its module.
#pragma once

#include <string_view>

#include "xshape/hlo/encoding.hpp"
#include "xshape/hlo/read_module.hpp"

namespace xshape::detail::hlo {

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
