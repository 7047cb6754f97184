// The names that these tests share.
#pragma once

#include "samples.hpp"
#include "xshape/xshape.hpp"

inline constexpr xs::Dim b{"b"}, t{"t"}, n{"n"};

inline DynShape shape(std::string_view text) { return xs::parse_shape(text).value(); }

/// The shape, or the sentence that refuses it.
inline std::string outcome(const Result<DynShape>& result) {
  return result.ok() ? xs::to_string(*result) : result.error().message();
}
