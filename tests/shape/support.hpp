// What the tests of shapes and of rules share.
#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <string>
#include <string_view>

#include "xshape/shape/parse.hpp"
#include "xshape/shape/print.hpp"

namespace xs = xshape;

namespace support {

constexpr xs::DynShape shape(std::string_view text) { return xs::parse_shape(text).value(); }

inline std::string text(const xs::DynShape& value) { return xs::to_string_with_layout(value); }

/// Empty if there is no error.
template <class T>
std::string message(const xs::Result<T>& result) {
  return result.error().message();
}

inline std::string repeated(std::string_view part, long count) {
  std::string all;
  for (long i = 0; i < count; ++i) all += part;
  return all;
}

}  // namespace support

using namespace support;
