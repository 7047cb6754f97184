// StableHLO text to a verified Computation.
#pragma once

#include <string_view>

#include "xshape/core/linkage.hpp"
#include "xshape/graph/value.hpp"
#include "xshape/text/encoding.hpp"
#include "xshape/trace/bring.hpp"

#ifndef XSHAPE_SEPARATE
#include "xshape/stablehlo/read_text.hpp"
#endif

namespace xshape {

/// `text` is UTF-8, or UTF-16 with a byte-order mark. An error starts with `file_name:line:column: `. It is a template
/// so that only a file that calls it compiles it.
template <class V = detail::BareValue, class Flags = detail::simd::BuildFlags>
Result<Computation> parse_stablehlo(std::string_view text, std::string_view file_name = "<text>") {
#ifdef XSHAPE_SEPARATE
  return detail::separate::parse_stablehlo(text, file_name);
#else
  return detail::bringing::with_everything<Flags>(detail::stablehlo::read_text<V>(text, file_name));
#endif
}

/// Whether the text starts as MLIR does, and not as HLO.
constexpr bool is_stablehlo(std::string_view text) {
  Text decoded;
  return detail::starts_as_mlir(detail::as_utf8(text.substr(0, std::size_t{1} << 20), decoded));
}

}  // namespace xshape
