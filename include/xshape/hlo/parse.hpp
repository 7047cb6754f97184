// HLO text to a verified Computation.
#pragma once

#include <string_view>

#include "xshape/core/linkage.hpp"
#include "xshape/trace/bring.hpp"

#ifndef XSHAPE_SEPARATE
#include "xshape/hlo/read_text.hpp"
#endif

namespace xshape {

/// `text` is UTF-8, or UTF-16 with a byte-order mark. An error starts with `file_name:line:column: `.
#ifdef XSHAPE_SEPARATE
inline Result<Computation> parse_hlo(std::string_view text, std::string_view file_name = "<text>") {
  return detail::separate::parse(text, file_name);
}
#else
template <class Flags = detail::simd::BuildFlags>
constexpr Result<Computation> parse_hlo(std::string_view text, std::string_view file_name = "<text>") {
  return detail::bringing::with_everything<Flags>(detail::hlo::read_text(text, file_name));
}
#endif

}  // namespace xshape
