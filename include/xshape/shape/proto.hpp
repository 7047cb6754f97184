// ShapeProto and ProgramShapeProto, read and written.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/core/result.hpp"
#include "xshape/shape/program_shape.hpp"
#include "xshape/shape/validate.hpp"
#include "xshape/shape/wire.hpp"

namespace xshape {
namespace detail::proto {

// The numbers of the fields.
enum ShapeField : std::uint8_t { element_type = 2, dimensions, tuple_shapes, layout, is_dynamic_dimension };
enum TileField : std::uint8_t { tile_dimensions = 1 };
enum ProgramField : std::uint8_t { parameters = 1, result, parameter_names };
enum LayoutField : std::uint8_t {
  minor_to_major = 1,
  storage_format = 4,
  tiles = 6,
  element_size_in_bits,
  memory_space,
  dim_level_types,
  physical_shape,
  index_primitive_type,
  pointer_primitive_type,
  dim_unique,
  dim_ordered,
  dynamic_shape_metadata_prefix_bytes,
  tail_padding_alignment_in_elements,
  split_configs,
};

/// What stands for `?` among the dimensions.
inline constexpr std::int64_t unbounded_size = INT64_MIN;

constexpr Text write_layout(const DynLayout& order) {
  Text out;
  put_list(out, minor_to_major, order.minor_to_major);
  for (const Dims& sizes : order.tiles) {
    Text tile;
    put_list(tile, tile_dimensions, sizes);
    put_bytes(out, tiles, tile);
  }
  put_number(out, element_size_in_bits, order.element_bits);
  put_number(out, memory_space, order.memory_space);
  put_number(out, tail_padding_alignment_in_elements, order.tail_padding);
  return out;
}

constexpr Text write_shape(const DynShape& shape) {
  Dims sizes;
  Dims marks;
  for (const Dim& dim : shape.dims()) {
    sizes.push_back(dim.is_unbounded() ? unbounded_size : dim.size());
    marks.push_back(dim.is_static() ? 0 : 1);
  }
  Text out;
  put_number(out, element_type, static_cast<std::int64_t>(shape.element_type()));
  put_list(out, dimensions, sizes);
  for (const DynShape& element : shape.elements()) put_bytes(out, tuple_shapes, write_shape(element));
  if (shape.is_array() && shape.has_layout()) put_bytes(out, layout, write_layout(shape.layout()));
  put_list(out, is_dynamic_dimension, marks);
  return out;
}

/// Whether the field says that the layout is sparse, physical, split or prefixed. Old writers spell out a dense one.
constexpr bool is_beyond_dense(Fields& in) {
  const std::int64_t field = in.field();
  if (field == physical_shape || field == split_configs) return true;
  if (field == storage_format) return in.number() > 1;
  if (field < dim_level_types || field > dynamic_shape_metadata_prefix_bytes) return false;
  Dims values;
  in.append_list(values);
  for (const std::int64_t value : values)
    if (value != (field == dim_unique || field == dim_ordered ? 1 : 0)) return true;
  return false;
}

constexpr void read_layout(Fields in, DynLayout& order) {
  while (in.next()) {
    if (in.field() == minor_to_major) in.append_list(order.minor_to_major);
    if (in.field() == element_size_in_bits) order.element_bits = in.number();
    if (in.field() == memory_space) order.memory_space = in.number();
    if (in.field() == tail_padding_alignment_in_elements) order.tail_padding = in.number() == 0 ? 1 : in.number();
    if (in.field() == tiles) {
      if (order.tiles.size() == max_rank) return in.fail(error("a layout has more than {} tiles", {max_rank}));
      Dims& sizes = order.tiles.push_back({});
      for (Fields tile = in.message(); tile.next();)
        if (tile.field() == tile_dimensions) tile.append_list(sizes);
    }
    if (is_beyond_dense(in))
      in.fail(error("layout field {} describes a sparse, physical or split layout, and xshape has only dense ones",
                    {in.field()}));
  }
}

/// The fields of one ShapeProto. As in protobuf, a message that comes in several parts is their merger.
struct ShapeFields {
  std::int64_t type = 0;
  Dims sizes{};
  Dims marks{};
  Vector<DynShape> elements{};
  bool has_layout = false;
  DynLayout order{};

  /// `spare` is how many more tuple elements there may be.
  constexpr void read(Fields in, std::int64_t depth, std::int64_t& spare) {
    while (in.next()) {
      if (in.field() == element_type) type = in.number();
      if (in.field() == dimensions) in.append_list(sizes);
      if (in.field() == is_dynamic_dimension) in.append_list(marks);
      if (in.field() == layout) read_layout(in.message(), order);
      has_layout = has_layout || in.field() == layout;
      if (in.field() != tuple_shapes) continue;
      if (depth >= max_tuple_depth) return in.fail(nested_too_deep());
      if (--spare < 0) return in.fail(too_many_elements());
      ShapeFields element;
      element.read(in.message(), depth + 1, spare);
      elements.push_back(in.checked(element.shape()));
    }
  }

  constexpr Result<DynShape> shape() {
    const auto known = static_cast<ElementType>(type > 0 && type < element_type_count ? type : 0);
    if (name_of(known) == "invalid") return error("{} is not the number of an element type", {type});
    if (!marks.empty() && marks.size() != sizes.size())
      return error("{} dimensions have {} dynamic marks, but need none or one each", {sizes.size(), marks.size()});
    if (known != ElementType::tuple && !elements.empty()) return error("{} shapes have no tuple elements", {known});
    if (known == ElementType::tuple && sizes.empty()) return DynShape::tuple_of(detail::move(elements));

    Sizes dims;
    for (const std::int64_t size : sizes) {
      const bool is_dynamic = !marks.empty() && marks[dims.size()] != 0;
      if (size < 0 && !(size == unbounded_size && is_dynamic)) return error("size {} is negative", {size});
      const auto sized = [&] { return is_dynamic ? bounded(size) : Dim(size); };
      dims.push_back(size < 0 ? dyn : sized());
    }
    const DynShape plain(known, dims);
    if (has_layout && plain.is_array()) return plain.with_layout(order);
    return plain.without_layout();
  }

  constexpr Result<DynShape> valid_shape() {
    Result<DynShape> whole = shape();
    if (!whole) return whole;
    XSHAPE_RETURN_IF_ERROR(validate(*whole));
    return whole;
  }
};

}  // namespace detail::proto

/// The bytes of a ShapeProto, as XLA serialises it.
constexpr Text to_proto(const DynShape& shape) { return detail::proto::write_shape(shape); }

/// The bytes of a ProgramShapeProto.
constexpr Text to_proto(const ProgramShape& program) {
  namespace proto = detail::proto;
  Text out;
  for (const DynShape& parameter : program.parameters) proto::put_bytes(out, proto::parameters, to_proto(parameter));
  proto::put_bytes(out, proto::result, to_proto(program.result));
  for (const Text& name : program.parameter_names) proto::put_bytes(out, proto::parameter_names, name);
  return out;
}

/// Unknown fields are skipped. An array whose proto has no layout has none.
constexpr Result<DynShape> shape_from_proto(std::string_view bytes) {
  Result<void> status;
  detail::proto::Fields in(bytes, status);
  detail::proto::ShapeFields fields;
  std::int64_t spare = max_tuple_elements;
  fields.read(in, 0, spare);
  DynShape shape = in.checked(fields.valid_shape());
  if (!status) return detail::error("ShapeProto: {}", {status.error().message()});
  return shape;
}

constexpr Result<ProgramShape> program_shape_from_proto(std::string_view bytes) {
  namespace proto = detail::proto;
  Result<void> status;
  ProgramShape program;
  proto::ShapeFields result;
  std::int64_t spare_in_result = max_tuple_elements;
  proto::Fields in(bytes, status);
  while (in.next()) {
    if (in.field() == proto::result) result.read(in.message(), 0, spare_in_result);
    if (in.field() == proto::parameter_names) program.parameter_names.push_back(in.bytes());
    if (in.field() != proto::parameters) continue;
    proto::ShapeFields parameter;
    std::int64_t spare = max_tuple_elements;
    parameter.read(in.message(), 0, spare);
    program.parameters.push_back(in.checked(parameter.valid_shape()));
  }
  program.result = in.checked(result.valid_shape());
  if (program.parameter_names.size() > program.parameters.size())
    in.fail(detail::error("{} parameters have {} names", {program.parameters.size(), program.parameter_names.size()}));
  if (!status) return detail::error("ProgramShapeProto: {}", {status.error().message()});
  return program;
}

}  // namespace xshape
