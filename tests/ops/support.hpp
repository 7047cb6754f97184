// Short spellings for the tests that the compiler runs.
#pragma once

#include <string_view>
#include <type_traits>

#include "xshape/shapes.hpp"

namespace xs = xshape;

namespace statics {

using namespace xshape::types;

template <xs::FixedText text>
inline constexpr xs::shape_t<text> s{};

/// Whether the type of `result` is the shape in `text`.
template <xs::FixedText text, class Given>
constexpr bool is(const Given&) {
  return std::is_same_v<Given, xs::shape_t<text>>;
}

template <class Op, class... Arguments>
constexpr bool refuses(const Op&, const Arguments&...) {
  return !Op::template accepts<Arguments...>;
}

/// The sentence that the compiler quotes for a refused call.
template <class Op, class... Arguments>
constexpr std::string_view sentence(const Op&, const Arguments&...) {
  return xs::detail::sentence<typename Op::template Call<Arguments...>>.text;
}

}  // namespace statics

using namespace statics;
