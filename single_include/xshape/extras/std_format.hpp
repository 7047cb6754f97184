// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"

// =========================================== xshape/extras/std_format.hpp ============================================
// std::format for shapes, values and errors. Empty where the standard library has no std::format.

#include <version>

#ifdef __cpp_lib_format

#include <format>
#include <sstream>
#include <string_view>
#include <type_traits>

namespace xshape::detail {

template <class T, class... Types>
concept any_of = (std::is_same_v<T, Types> || ...);

template <class T>
concept formatted_as_printed = std::is_same_v<T, std::remove_cvref_t<T>> &&
                               (static_shape<T> || tensor_like<T> ||
                                any_of<T, ComputationLayout, Dim, DynLayout, DynShape, ElementType, Error, Literal,
                                       LiteralView, HeldView, ProgramShape, ShapeLayout, Text>);

}  // namespace xshape::detail

/// The text that `<<` prints, with the options of a string: {:>20}.
template <xshape::detail::formatted_as_printed T>
struct std::formatter<T, char> : std::formatter<std::string_view> {
  auto format(const T& value, auto& context) const {
    std::ostringstream text;
    text << value;
    return std::formatter<std::string_view>::format(text.view(), context);
  }
};

#ifdef __cpp_lib_format_ranges
/// Or a tensor would have two formatters, being a range too.
template <xshape::detail::formatted_as_printed T>
  requires std::ranges::input_range<T>
inline constexpr std::range_format std::format_kind<T> = std::range_format::disabled;
#endif

/// With the options of a float: {:.2f}.
template <xshape::ElementType type>
struct std::formatter<xshape::NarrowFloat<type>, char> : std::formatter<float> {
  auto format(xshape::NarrowFloat<type> value, auto& context) const {
    return std::formatter<float>::format(static_cast<float>(value), context);
  }
};

#endif
