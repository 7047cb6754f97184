// Constraints and messages that several rules share. `op` is always the name that a message starts with.
#pragma once

#include <cstdint>

#include "xshape/core/result.hpp"
#include "xshape/core/span.hpp"
#include "xshape/shape/bindings.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/message.hpp"
#include "xshape/shape/program_shape.hpp"
#include "xshape/shape/validate.hpp"

namespace xshape::detail::rules {

using Shapes = Span<const DynShape>;

struct NamedShape {
  const char* role;
  const DynShape& shape;
};

constexpr Error not_an_array(const char* op, const char* role, const DynShape& shape) {
  return error("{}: {} {} is not an array", {op, role, shape});
}

constexpr Error prefixed(const char* op, const Error& cause) { return error("{}: {}", {op, cause.message()}); }

/// The last step of a rule whose result may be larger than its operands.
constexpr Result<DynShape> array_result(const char* op, ElementType type, const Sizes& dims) {
  if (!is_within_limits(type, dims)) return prefixed(op, beyond_limits({type, dims}));
  return {InPlace{}, type, dims};
}

constexpr Result<DynShape> tuple_result(const char* op, Shapes elements) {
  if (elements.size() > max_tuple_elements) return prefixed(op, too_many_elements());
  std::int64_t count = elements.size();
  Vector<DynShape> results;
  results.reserve(elements.size());
  for (const DynShape& element : elements) {
    const Result<void> valid = validate_at(element, 1, count);
    if (!valid) return prefixed(op, valid.error());
    results.push_back(element.with_default_layout());
  }
  return DynShape::tuple_of(detail::move(results));
}

/// A variadic op gives a tuple only if it has several results.
constexpr Result<DynShape> one_or_tuple(const char* op, Shapes results) {
  if (results.size() == 1) return array_result(op, results[0].element_type(), results[0].dims());
  return tuple_result(op, results);
}

// Element types

/// Orders types as XLA does: complex before real, then by range, by precision, by width and by sign.
constexpr int precision_rank(ElementType type) {
  const ElementInfo& real = info(real_type(type));
  int largest_exponent = real.exponent_bits == 0 ? 0 : 1 << (real.exponent_bits - 1);
  if (type == ElementType::f8e4m3fn || (real.kind == float_kind && real.bits < 8)) ++largest_exponent;  // no infinity
  if (type == ElementType::f8e4m3b11fnuz) largest_exponent = 5;
  const int width = real.kind == pred_kind ? 0 : 2 * real.bits + (real.kind == signed_kind ? 1 : 0);
  return (is_complex(type) ? 1 << 28 : 0) + (largest_exponent << 16) + (real.mantissa_bits << 8) + width;
}

constexpr ElementType wider_type(ElementType a, ElementType b) {
  return a == b || precision_rank(a) >= precision_rank(b) ? a : b;
}

constexpr Error types_differ(const char* op, const char* role, const DynShape& shape, const char* other_role,
                             const DynShape& other) {
  return error("{}: {} {} and {} {} have different element types; convert one of them",
               {op, role, shape, other_role, other});
}

constexpr Error wrong_kind(const char* op, const char* role, const DynShape& shape, Kinds kinds) {
  const char* wanted = "numeric";
  if (kinds == float_kind) wanted = "floating-point";
  if (kinds == complex_kind) wanted = "complex";
  if (kinds == integer_kinds) wanted = "integer";
  if (kinds == logical_kinds) wanted = "pred or integer";
  if (kinds == real_number_kinds) wanted = "integer or floating-point";
  if (kinds == inexact_kinds) wanted = "floating-point or complex";
  if (kinds == (signed_kind | inexact_kinds)) wanted = "signed integer, floating-point or complex";
  if (!shape.is_array()) return not_an_array(op, role, shape);
  return error("{}: {} {} must have {} elements", {op, role, shape, wanted});
}

// Sizes

/// What is known of two sizes that must be equal: `?` yields to anything, and a known size to a bound.
constexpr Dim merged(const Dim& a, const Dim& b) { return a == dyn || b.is_bounded() ? b : a; }

/// For sizes that must be equal, where XLA keeps the first: a `?` among them takes the other's name.
constexpr void adopt_names(Sizes& sizes, const Sizes& others) {
  for (std::int64_t i = 0; i < sizes.count && i < others.count; ++i)
    if (others[i].is_named() && sizes[i] == dyn) sizes[i] = others[i];
}

/// Of arrays of the same sizes.
constexpr Sizes common_sizes(Shapes operands) {
  Sizes sizes = operands[0].dims();
  for (const DynShape& operand : operands.subspan(1)) adopt_names(sizes, operand.dims());
  return sizes;
}

/// `size`, as dynamic as `model`.
constexpr Dim marked_like(const Dim& model, std::int64_t size) {
  if (model.is_static()) return size;
  return model.is_bounded() ? bounded(size) : dyn;
}

/// The formula of a size, or its bound.
constexpr Formula largest(const Dim& size) { return (size.is_bounded() ? Dim(size.size()) : size).formula(); }

/// Whether a dimension cannot hold `part` elements, whatever its names stand for.
constexpr bool exceeds(const Dim& part, const Dim& whole) {
  if (part.code != -1 && whole.code != -1) return part.size() > whole.size();
  if (part == dyn || whole == dyn) return false;
  return (largest(whole) - largest(part)).is_negative();
}
constexpr bool exceeds(std::int64_t size, const Dim& whole) {
  return whole.code == -1 ? size > 0 && exceeds(Dim(size), whole) : size > whole.size();
}

/// Whether the size can be a multiple of `count`, which is positive.
constexpr bool divides(std::int64_t count, const Dim& size) {
  if (size.is_named()) return count == 1 || !size.formula().is_never_multiple_of(count);
  return size == dyn || size.size() % count == 0;
}

constexpr Error sizes_differ(const char* op, const char* role, const DynShape& shape, std::int64_t dimension,
                             const char* other_role, const DynShape& other, std::int64_t other_dimension) {
  const Dim& size = shape.dims()[dimension];
  const Dim& other_size = other.dims()[other_dimension];
  if (size.is_named() || other_size.is_named())
    return error("{}: {} dimension {} is {}, but {} dimension {} is {}",
                 {op, shape, dimension, size, other, other_dimension, other_size});
  return error("{}: {} {} dimension {} has size {}, but {} {} dimension {} has size {}",
               {op, role, shape, dimension, size, other_role, other, other_dimension, other_size});
}

constexpr Error ranks_differ(const char* op, const char* role, const DynShape& shape, const char* other_role,
                             const DynShape& other) {
  return error("{}: {} {} has rank {}, but {} {} has rank {}",
               {op, role, shape, shape.rank(), other_role, other, other.rank()});
}

constexpr Result<void> check_same_sizes(const char* op, const char* role, const DynShape& shape, const char* other_role,
                                        const DynShape& other) {
  if (shape.rank() != other.rank()) return ranks_differ(op, role, shape, other_role, other);
  for (std::int64_t i = 0; i < shape.rank(); ++i)
    if (!same_but_for_marks(shape.dims()[i], other.dims()[i]))
      return sizes_differ(op, role, shape, i, other_role, other, i);
  return {};
}

constexpr Result<void> check_arrays(const char* op, Shapes operands, const char* role = "operand") {
  if (operands.empty()) return error("{}: needs at least one {}", {op, role});
  for (const DynShape& operand : operands)
    if (!operand.is_array()) return not_an_array(op, role, operand);
  return {};
}

/// At least one array, and all of the same sizes.
constexpr Result<void> check_alike(const char* op, Shapes operands, const char* role = "operand") {
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands, role));
  for (const DynShape& operand : operands.subspan(1))
    if (operand.rank() != operands[0].rank()) return ranks_differ(op, role, operands[0], role, operand);
  for (std::int64_t i = 0; i < operands[0].rank(); ++i) {
    const DynShape* model = operands.data();  // the first, until a name has taken the place of its `?`
    for (const DynShape& operand : operands.subspan(1)) {
      if (!same_but_for_marks(model->dims()[i], operand.dims()[i]))
        return sizes_differ(op, role, *model, i, role, operand, i);
      if (operand.dims()[i].is_named()) model = &operand;
    }
  }
  return {};
}

// Dimension numbers

constexpr bool has_dimension(const DynShape& shape, std::int64_t dimension) {
  return dimension >= 0 && dimension < shape.rank();
}

constexpr Error no_such_dimension(const char* op, const DynShape& shape, std::int64_t dimension) {
  return error("{}: {} has rank {}, so it has no dimension {}", {op, shape, shape.rank(), dimension});
}

/// A set of dimensions is a word, since no rank is above 64. It is empty for a dimension that `rank` does not have.
constexpr std::uint64_t dimension_bit(std::int64_t dimension, std::int64_t rank) {
  return dimension >= 0 && dimension < rank && dimension < max_rank ? std::uint64_t{1} << dimension : 0;
}

/// Whether each is below `rank`, and none is negative or repeated.
constexpr bool are_dimensions(const Dims& list, std::int64_t rank) {
  const std::int64_t* each = list.data();
  for (std::int64_t i = 0; i < list.count; ++i) {
    if (each[i] < 0 || each[i] >= rank) return false;
    for (std::int64_t j = 0; j < i; ++j)
      if (each[j] == each[i]) return false;
  }
  return true;
}

/// Why `are_dimensions` is false. `owner` says whose dimensions they are.
constexpr Error bad_dimensions(const char* op, const char* name, const Dims& list, std::int64_t rank, Quoted owner) {
  std::int64_t repeated = 0;
  for (std::int64_t i = 0; i < list.size(); ++i) {
    if (list[i] < 0 || list[i] >= rank)
      return error("{}: {} {} names dimension {}, but {} has rank {}", {op, name, list, list[i], owner, rank});
    repeated = list[i];
    if (list.index_of(repeated) < i) break;
  }
  return error("{}: {} {} names dimension {} of {} twice", {op, name, list, repeated, owner});
}

constexpr bool is_increasing(const Dims& list) {
  for (std::int64_t i = 1; i < list.size(); ++i)
    if (list[i - 1] >= list[i]) return false;
  return true;
}

constexpr Error not_increasing(const char* op, const char* name, const Dims& list) {
  return error("{}: {} {} must be in increasing order", {op, name, list});
}

/// For a list that needs one entry for each dimension of `shape`.
constexpr Error wrong_length(const char* op, const char* name, const Dims& list, const DynShape& shape) {
  return error("{}: {} {} has length {}, but {} has rank {}", {op, name, list, list.size(), shape, shape.rank()});
}

// Called computations

constexpr Error wrong_parameter_count(const char* op, const char* role, const ProgramShape& callee,
                                      std::int64_t count) {
  return error("{}: the parameter count of the {} is {}, but must be {}", {op, role, callee.parameters.size(), count});
}

/// Whether parameter `number` can receive one element of `array` at a time.
constexpr bool takes_element(const ProgramShape& callee, std::int64_t number, const DynShape& array) {
  const DynShape& parameter = callee.parameters[number];
  return parameter.is_scalar() && same_but_for_precision(parameter.element_type(), array.element_type());
}

/// Why `takes_element` is false.
constexpr Error wrong_parameter(const char* op, const char* role, const ProgramShape& callee, std::int64_t number,
                                const DynShape& array) {
  return error("{}: parameter {} of the {} is {}, but must be {}[] to take an element of {}",
               {op, number, role, callee.parameters[number], array.element_type(), array});
}

constexpr bool is_scalar_of(const DynShape& shape, ElementType type) {
  return shape.element_type() == type && shape.rank() == 0;
}

constexpr Result<void> check_gives_pred(const char* op, const char* role, const ProgramShape& callee) {
  if (is_scalar_of(callee.result, ElementType::pred)) return {};
  return error("{}: the {} gives {}, but must give pred[]", {op, role, callee.result});
}

}  // namespace xshape::detail::rules
