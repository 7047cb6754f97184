// The parts of a shape: those of a nested tuple, named by their paths, and an array less one dimension.
#pragma once

#include <cstdint>

#include "xshape/core/result.hpp"
#include "xshape/shape/message.hpp"

namespace xshape {

/// A path into nested tuples: {} is the whole shape, and {1, 0} is element 0 of its element 1.
using ShapeIndex = Dims;

namespace detail {

template <class Visit>
constexpr void visit_subshapes(const DynShape& shape, ShapeIndex& path, Visit& visit) {
  visit(shape, static_cast<const ShapeIndex&>(path));
  for (std::int64_t i = 0; i < shape.elements().size(); ++i) {
    path.push_back(i);
    visit_subshapes(shape.elements()[i], path, visit);
    path.pop_back();
  }
}

constexpr void append_leaves(const DynShape& shape, Vector<DynShape>& found) {
  if (!shape.is_tuple()) found.push_back(shape);
  for (const DynShape& element : shape.elements()) append_leaves(element, found);
}

/// The arrays, tokens and opaque handles, depth first.
constexpr Vector<DynShape> leaves(const DynShape& shape) {
  Vector<DynShape> found;
  append_leaves(shape, found);
  return found;
}

/// The path from position `depth` on must exist in `shape`.
constexpr DynShape replace_at(const DynShape& shape, const ShapeIndex& path, std::int64_t depth, const DynShape& part) {
  if (depth == path.size()) return part;
  Vector<DynShape> elements;
  elements.append(shape.elements());
  elements[path[depth]] = replace_at(shape.elements()[path[depth]], path, depth + 1, part);
  return DynShape::tuple_of(detail::move(elements));
}

}  // namespace detail

constexpr Result<DynShape> subshape(const DynShape& shape, const ShapeIndex& path) {
  const DynShape* part = &shape;
  for (const std::int64_t i : path) {
    if (i < 0 || i >= part->elements().size())
      return detail::error("subshape: path {} is not in {}, since {} has no element {}", {path, shape, *part, i});
    part = &part->elements()[i];
  }
  return *part;
}

/// subshape(with_subshape(shape, path, part), path) == part.
constexpr Result<DynShape> with_subshape(const DynShape& shape, const ShapeIndex& path, const DynShape& part) {
  XSHAPE_RETURN_IF_ERROR(subshape(shape, path));
  return detail::replace_at(shape, path, 0, part);
}

/// The array without one of its dimensions. The layout keeps the order of the others, and all else.
constexpr Result<DynShape> delete_dimension(const DynShape& shape, std::int64_t dimension) {
  if (!shape.is_array()) return detail::error("delete_dimension: {} is not an array", {shape});
  if (dimension < 0 || dimension >= shape.rank())
    return detail::error("delete_dimension: {} has rank {}, so it has no dimension {}",
                         {shape, shape.rank(), dimension});
  Sizes dims = shape.dims();
  dims.erase(dimension);
  if (!shape.has_layout()) return shape.with_dims(dims).without_layout();
  DynLayout layout = shape.layout();
  Dims order;
  for (const std::int64_t each : layout.minor_to_major)
    if (each != dimension) order.push_back(each > dimension ? each - 1 : each);
  layout.minor_to_major = order;
  return shape.with_dims(dims).with_layout(layout);
}

/// Calls visit(part, path) for the shape and everything in it, each tuple before its elements.
template <class Visit>
constexpr void for_each_subshape(const DynShape& shape, Visit visit) {
  ShapeIndex path;
  detail::visit_subshapes(shape, path, visit);
}

/// How many arrays, tokens and opaque handles there are.
constexpr std::int64_t leaf_count(const DynShape& shape) {
  std::int64_t count = shape.is_tuple() ? 0 : 1;
  for (const DynShape& element : shape.elements()) count += leaf_count(element);
  return count;
}

namespace detail {

constexpr std::int64_t leaves_before(const DynShape& tuple, std::int64_t index) {
  std::int64_t count = 0;
  for (const DynShape& element : tuple.elements().first(index)) count += leaf_count(element);
  return count;
}

}  // namespace detail
}  // namespace xshape
