// Checks of what a caller passes to a run, and how the memory of two views relates.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "xshape/core/result.hpp"
#include "xshape/literal/literal.hpp"
#include "xshape/literal/overlap.hpp"
#include "xshape/plan/access.hpp"
#include "xshape/shape/program_shape.hpp"

namespace xshape::detail {

inline void append_arrays(const DynShape& shape, Vector<DynShape>& arrays) {
  if (shape.is_array()) arrays.push_back(shape);
  for (const DynShape& element : shape.elements()) append_arrays(element, arrays);
}

inline bool admits(const DynShape& array, ElementType type, const Dims& sizes) {
  if (array.element_type() != type || array.rank() != sizes.size()) return false;
  for (std::int64_t i = 0; i < sizes.size(); ++i)
    if (!array.dims()[i].admits(sizes[i])) return false;
  return true;
}

/// `role` is "input" or "output".
inline Result<void> check_views(const char* role, Span<const View> views, Span<const DynShape> arrays) {
  if (views.size() != arrays.size())
    return error("run: the computation has {} {}s, but {} were given", {arrays.size(), role, views.size()});
  for (std::int64_t i = 0; i < views.size(); ++i) {
    const View& view = views[i];
    if (!admits(arrays[i], view.type, view.sizes))
      return error("run: {} {} is {}, but the computation needs {}",
                   {role, i, plan::shape_text(view.type, view.sizes), arrays[i]});
    if (view.strides.size() != view.rank())
      return error("run: {} {} has {} sizes but {} strides", {role, i, view.rank(), view.strides.size()});
    if (view.data == nullptr && !view.sizes.contains(0)) return error("run: {} {} has no data", {role, i});
  }
  return {};
}

/// `shape` with the sizes of the next views, which it uses up.
inline DynShape with_sizes_of(const DynShape& shape, Span<const View>& views) {
  if (shape.is_array()) {
    const View& view = views[0];
    views = views.subspan(1);
    return view.shape();
  }
  Vector<DynShape> elements;
  for (const DynShape& element : shape.elements()) elements.push_back(with_sizes_of(element, views));
  return shape.is_tuple() ? DynShape::tuple(elements) : shape;
}

/// Copies of the views, as arguments for these parameters.
inline Vector<Literal> literals_of(Span<const DynShape> parameters, Span<const View> views) {
  Vector<Literal> arguments;
  for (const DynShape& parameter : parameters) {
    const Span<const View> own = views;
    const Vector<View> leaves = arguments.push_back(Literal(with_sizes_of(parameter, views))).leaves();
    for (std::int64_t i = 0; i < leaves.size(); ++i) copy_elements(own[i], leaves[i]);
  }
  return arguments;
}

/// Whether a plan can use the view's memory as it is: row-major, and aligned for its elements.
inline bool is_direct(const View& view) {
  const auto width = static_cast<std::uintptr_t>(plan::alignment_of(view.type));
  return view.sizes.contains(0) ||
         ((reinterpret_cast<std::uintptr_t>(view.data) & (width - 1)) == 0 && is_row_major(view));
}

inline Error outputs_overlap(std::int64_t i, std::int64_t j) {
  return error("run: outputs {} and {} overlap", {smaller(i, j), larger(i, j)});
}

/// `Overlaps` does the rest, for the outputs that are direct.
inline Result<void> check_outputs(Span<const View> outputs, Span<const DynShape> arrays) {
  XSHAPE_RETURN_IF_ERROR(check_views("output", outputs, arrays));
  for (std::int64_t i = 0; i < outputs.size(); ++i) {
    if (is_direct(outputs[i])) continue;
    if (overlaps_itself(outputs[i]))
      return error("run: output {} has the strides {}, so its elements overlap", {i, outputs[i].strides});
    for (std::int64_t j = 0; j < outputs.size(); ++j)
      if (j != i && overlap(outputs[i], outputs[j])) return outputs_overlap(i, j);
  }
  return {};
}

/// Finds which direct arguments share memory, by sorting their addresses.
class Overlaps {
 public:
  struct Extent {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    std::int64_t output = plan::none;  // `none` for an input
  };

  /// With room for an Extent for each view.
  explicit Overlaps(Extent* room) : extents_(room) {}

  void add(const View& dense, std::int64_t output = plan::none) {
    const auto start = reinterpret_cast<std::uintptr_t>(dense.data);
    const auto bytes = static_cast<std::uintptr_t>(dense.size() * byte_width(dense.type));
    if (bytes != 0) extents_[count_++] = {start, start + bytes, output};
  }

  /// Calls `note(i)`, once or more, if output i overlaps an input. Two outputs that overlap are an error.
  template <class Note>
  Result<void> find(Note note) {
    std::sort(extents_, extents_ + count_, [](const Extent& a, const Extent& b) { return a.start < b.start; });
    std::uintptr_t end_of_inputs = 0;
    Extent last;  // of the outputs
    for (const Extent& next : Span<const Extent>(extents_, count_)) {
      if (next.output == plan::none) {
        if (next.start < last.end) note(last.output);
        if (next.end > end_of_inputs) end_of_inputs = next.end;
        continue;
      }
      if (next.start < last.end) return outputs_overlap(last.output, next.output);
      if (next.start < end_of_inputs) note(next.output);
      last = next;
    }
    return {};
  }

 private:
  Extent* extents_;
  std::int64_t count_ = 0;
};

}  // namespace xshape::detail
