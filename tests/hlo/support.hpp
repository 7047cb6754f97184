// What the tests of the reader and the printer share.
#pragma once

#include <doctest/doctest.h>

#include <string>

#include "hlo/samples.hpp"
#include "xshape/hlo/parse.hpp"
#include "xshape/hlo/print.hpp"

namespace xs = xshape;

inline std::string printed(const std::string& text) { return xs::to_hlo(xs::parse_hlo(text).value()).value(); }

/// Empty if the text is accepted.
inline doctest::String error(const std::string& text) { return xs::parse_hlo(text, "m.hlo").error().what(); }

inline std::string with_constant(const std::string& shape, const std::string& value) {
  return "main { c = " + shape + " constant(" + value + ") }";
}

inline xs::Literal constant(const std::string& shape, const std::string& value) {
  return xs::parse_hlo(with_constant(shape, value)).value().module().constants[0].literal();
}
