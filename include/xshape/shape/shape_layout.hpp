// A fixed shape whose layouts may change, and one of those for each parameter and the result of a computation.
#pragma once

#include <cstdint>
#include <iosfwd>

#include "xshape/shape/equality.hpp"
#include "xshape/shape/print.hpp"
#include "xshape/shape/subshape.hpp"
#include "xshape/shape/validate.hpp"

namespace xshape {
namespace detail {

/// For compatible shapes.
constexpr DynShape with_layouts_of(const DynShape& shape, const DynShape& model) {
  if (shape.is_array() && model.has_layout()) return shape.with_layout(model.layout());
  if (!shape.is_tuple()) return shape.without_layout();
  Vector<DynShape> elements;
  for (const DynShape& element : shape.elements())
    elements.push_back(with_layouts_of(element, model.elements()[elements.size()]));
  return DynShape::tuple_of(detail::move(elements));
}

constexpr bool has_tiles(const DynShape& shape) {
  for (const DynShape& element : shape.elements())
    if (has_tiles(element)) return true;
  return !shape.layout().tiles.empty();
}

}  // namespace detail

struct LayoutMatch {
  bool minor_to_major_only = false;
  bool ignore_fully_empty_tiling = false;  // the same, but only if one of the two shapes has no tile anywhere
};

/// An operation that fails changes nothing.
class ShapeLayout {
 public:
  constexpr ShapeLayout() = default;
  constexpr explicit ShapeLayout(DynShape shape) : shape_(detail::move(shape)) {}

  constexpr const DynShape& shape() const XSHAPE_LIFETIMEBOUND { return shape_; }

  /// Whether every array in the shape has a layout.
  constexpr bool layout_is_set() const { return shape_.has_layout(); }

  constexpr Result<DynLayout> layout() const {
    if (!shape_.is_array()) return detail::error("layout: {} is not an array", {shape_});
    if (!layout_is_set()) return detail::error("layout: the layout of {} is not set", {shape_});
    return shape_.layout();
  }

  constexpr void clear() { shape_ = shape_.without_layout(); }
  constexpr void set_to_default_layout() { shape_ = shape_.with_default_layout(); }

  /// Of the array at `path`.
  constexpr Result<void> reset_layout(const DynLayout& layout, const ShapeIndex& path = {}) {
    const Result<DynShape> part = subshape(shape_, path);
    if (!part) return part.error();
    if (!part->is_array()) return detail::error("reset_layout: {} is not an array", {*part});
    const Result<void> valid = detail::validate_layout(*part, layout);
    if (!valid) return detail::error("reset_layout: {}", {valid.error().message()});
    shape_ = detail::replace_at(shape_, path, 0, part->with_layout(layout));
    return {};
  }

  /// Each of these two needs a compatible shape, and moves only layouts.
  constexpr Result<void> copy_layout_from(const DynShape& other) { return transfer("copy_layout_from", other, shape_); }
  constexpr Result<void> assign_layout_to(DynShape& other) const { return transfer("assign_layout_to", shape_, other); }

  /// Whether `other` is this shape with these layouts, dynamic marks aside.
  constexpr bool matches_layout_in(const DynShape& other, const LayoutMatch& options = {}) const {
    const bool is_excused =
        options.ignore_fully_empty_tiling && !(detail::has_tiles(shape_) && detail::has_tiles(other));
    return equal(shape_, other,
                 {.minor_to_major_only = options.minor_to_major_only || is_excused, .ignore_dynamic_marks = true});
  }

  friend constexpr bool operator==(const ShapeLayout& lhs, const ShapeLayout& rhs) {
    return lhs.matches_layout_in(rhs.shape_);
  }

 private:
  static constexpr Result<void> transfer(const char* function, const DynShape& from, DynShape& to) {
    if (!compatible(from, to)) return detail::error("{}: {} is not compatible with {}", {function, from, to});
    to = detail::with_layouts_of(to, from);
    return {};
  }

  DynShape shape_;
};

struct ComputationLayout {
  constexpr ComputationLayout() = default;

  /// Keeps the layouts that the program's shapes have.
  constexpr explicit ComputationLayout(const ProgramShape& program) : result(program.result) {
    for (const DynShape& parameter : program.parameters) parameters.push_back(ShapeLayout(parameter));
  }

  constexpr bool layout_is_set() const {
    for (const ShapeLayout& parameter : parameters)
      if (!parameter.layout_is_set()) return false;
    return result.layout_is_set();
  }

  constexpr void set_to_default_layout() {
    for (ShapeLayout& parameter : parameters) parameter.set_to_default_layout();
    result.set_to_default_layout();
  }

  /// With these layouts, and with no names.
  constexpr ProgramShape program_shape() const {
    ProgramShape program;
    for (const ShapeLayout& parameter : parameters) program.parameters.push_back(parameter.shape());
    program.result = result.shape();
    return program;
  }

  friend constexpr bool operator==(const ComputationLayout&, const ComputationLayout&) = default;

  Vector<ShapeLayout> parameters;
  ShapeLayout result;
};

/// f32[2,3]{1,0}
constexpr Text to_string(const ShapeLayout& layout) { return to_string_with_layout(layout.shape()); }

/// (f32[2,3]{1,0}, s32[])->f32[2]{0}
constexpr Text to_string(const ComputationLayout& layout) {
  const ProgramShape program = layout.program_shape();
  return to_string_with_layout(DynShape::tuple(program.parameters)) + "->" + to_string_with_layout(program.result);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const ShapeLayout& layout) {
  return out << to_string(layout);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const ComputationLayout& layout) {
  return out << to_string(layout);
}

}  // namespace xshape
