// Static shapes from text, and from run-time shapes.
#pragma once

#include <cstddef>
#include <string_view>

#include "xshape/shape/bindings.hpp"
#include "xshape/shape/parse.hpp"
#include "xshape/shape/print.hpp"
#include "xshape/typed/bridge.hpp"

namespace xshape {

/// A string literal as a template argument.
template <std::size_t size>
struct FixedText {
  constexpr FixedText(const char (&literal)[size]) {
    for (std::size_t i = 0; i < size; ++i) characters[i] = literal[i];
  }
  constexpr std::string_view view() const { return {characters, size - 1}; }

  char characters[size]{};
};

namespace detail {

template <FixedText text>
struct Parsed {
  static constexpr Result<DynShape> get() { return parse_shape(text.view()); }
};

/// Whether the types and ranks of two shapes are equal, and `agree` holds of each pair of sizes.
constexpr bool sizes_agree(const DynShape& a, const DynShape& b, bool (*agree)(const Dim&, const Dim&)) {
  if (a.element_type() != b.element_type() || a.rank() != b.rank() || a.elements().size() != b.elements().size())
    return false;
  for (std::int64_t i = 0; i < a.rank(); ++i)
    if (!agree(a.dims()[i], b.dims()[i])) return false;
  for (std::int64_t i = 0; i < a.elements().size(); ++i)
    if (!sizes_agree(a.elements()[i], b.elements()[i], agree)) return false;
  return true;
}

/// Whether every value of shape `given` is a value of shape `wanted`, layouts aside.
constexpr bool fits(const DynShape& wanted, const DynShape& given) {
  return sizes_agree(wanted, given, [](const Dim& room, const Dim& size) {
    if (room.is_static() || (room.is_named() && size.is_named())) return room == size;
    return !room.is_bounded() || room.admits(size.size());
  });
}

/// For shapes of one structure. An array without a layout may have any.
constexpr bool keeps_layouts(const DynShape& wanted, const DynShape& given) {
  for (std::int64_t i = 0; i < wanted.elements().size(); ++i)
    if (!keeps_layouts(wanted.elements()[i], given.elements()[i])) return false;
  return !given.is_array() || !given.has_layout() || wanted.layout() == given.layout();
}

}  // namespace detail

/// The type of a shape in XLA's text form: shape_t<"f32[2,?]"> is Shape<f32, 2, dyn>. The text is copied, or nvcc
/// would hand the host's compiler a name for it that it never declares.
template <FixedText text>
using shape_t = decltype(detail::expand_or_refuse<detail::Parsed<FixedText<sizeof text.characters>(text)>>());

/// Checks a run-time shape against a static one, whose `dyn`, named and bounded sizes stand for any size that they
/// admit.
template <static_shape Wanted>
constexpr Result<Wanted> shape_cast(const DynShape& shape) {
  const DynShape wanted = Wanted{};
  if (!detail::fits(wanted, shape)) return detail::error("shape_cast: {} does not fit {}", {shape, wanted});
  const Result<void> agrees = detail::Bindings().learn(wanted, shape, detail::Bindings::alone);
  if (!agrees) return detail::error("shape_cast: {} does not fit {}: {}", {shape, wanted, agrees.error().message()});
  if (!detail::keeps_layouts(wanted, shape))
    return detail::error("shape_cast: {} does not have the layout of {}",
                         {to_string_with_layout(shape), to_string_with_layout(wanted)});
  return Wanted{};
}

template <static_shape Wanted>
constexpr Result<Wanted> shape_cast(const Result<DynShape>& shape) {
  if (!shape.ok()) return shape.error();
  return shape_cast<Wanted>(*shape);
}

}  // namespace xshape
