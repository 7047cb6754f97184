// Checks of what a caller passes to a run, and how the memory of two views relates.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/core/result.hpp"
#include "xshape/exec/plan/access.hpp"
#include "xshape/literal/literal.hpp"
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
    return error("run: the computation has {} {}s, but {} were given", arrays.size(), role, views.size());
  for (std::int64_t i = 0; i < views.size(); ++i) {
    const View& view = views[i];
    if (!admits(arrays[i], view.type, view.sizes))
      return error("run: {} {} is {}, but the computation needs {}", role, i, plan::shape_text(view.type, view.sizes),
                   arrays[i]);
    if (view.strides.size() != view.rank())
      return error("run: {} {} has {} sizes but {} strides", role, i, view.rank(), view.strides.size());
    if (view.data == nullptr && !view.sizes.contains(0)) return error("run: {} {} has no data", role, i);
  }
  return {};
}

/// The same tuples, and arrays that fit.
inline bool admits(const DynShape& declared, const DynShape& actual) {
  if (declared.is_array()) return admits(declared, actual.element_type(), actual.sizes());
  if (declared.element_type() != actual.element_type() || declared.elements().size() != actual.elements().size())
    return false;
  for (std::int64_t i = 0; i < declared.elements().size(); ++i)
    if (!admits(declared.elements()[i], actual.elements()[i])) return false;
  return true;
}

inline Result<void> check_shapes(const char* caller, Span<const DynShape> shapes, const ProgramShape& program) {
  if (shapes.size() != program.parameters.size())
    return error("{}: the computation has {} parameters, but {} arguments were given", caller,
                 program.parameters.size(), shapes.size());
  for (std::int64_t i = 0; i < shapes.size(); ++i)
    if (!shapes[i].is_static() || !admits(program.parameters[i], shapes[i]))
      return error("{}: argument {} is {}, but the computation needs {}{}", caller, i, shapes[i], program.parameters[i],
                   shapes[i].is_static() ? "" : " with known sizes");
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

/// Whether a plan can use the view's memory as it is: row-major, and aligned for its elements.
inline bool is_direct(const View& view) {
  const auto width = static_cast<std::uintptr_t>(smaller(byte_width(view.type), 8));
  if (view.sizes.contains(0)) return true;
  return (reinterpret_cast<std::uintptr_t>(view.data) & (width - 1)) == 0 &&
         plan::is_row_major(view.sizes, view.strides);
}

/// Whether two indices of the view name one element for the plainest of reasons: a stride of 0.
inline bool is_broadcast(const View& view) {
  for (std::int64_t i = 0; i < view.rank(); ++i)
    if (view.sizes[i] > 1 && view.strides[i] == 0) return !view.sizes.contains(0);
  return false;
}

inline std::int64_t dense_bytes(const View& view) { return view.size() * byte_width(view.type); }

inline bool overlap(const void* a, std::int64_t a_bytes, const void* b, std::int64_t b_bytes) {
  const auto a_start = reinterpret_cast<std::uintptr_t>(a);
  const auto b_start = reinterpret_cast<std::uintptr_t>(b);
  return a_start < b_start + static_cast<std::uintptr_t>(b_bytes) &&
         b_start < a_start + static_cast<std::uintptr_t>(a_bytes) && a_bytes != 0 && b_bytes != 0;
}

/// Strided outputs may interleave, so only dense ones are held against each other.
inline Result<void> check_outputs(Span<const View> outputs, Span<const DynShape> arrays) {
  if (auto checked = check_views("output", outputs, arrays); !checked) return checked;
  for (std::int64_t i = 0; i < outputs.size(); ++i) {
    const View& output = outputs[i];
    if (is_broadcast(output)) return error("run: output {} has a stride of 0, so its elements overlap", i);
    for (std::int64_t k = 0; k < i; ++k)
      if (overlap(output.data, dense_bytes(output), outputs[k].data, dense_bytes(outputs[k])) && is_direct(output) &&
          is_direct(outputs[k]))
        return error("run: outputs {} and {} overlap", k, i);
  }
  return {};
}

}  // namespace xshape::detail
