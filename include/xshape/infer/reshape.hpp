// The rules of ops that rearrange, repeat or number the elements of a whole array.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/core/dims.hpp"
#include "xshape/infer/checks.hpp"

namespace xshape::detail::rules {

/// The new dimensions come first.
constexpr Result<DynShape> broadcast(const DynShape& operand, const Sizes& leading) {
  if (!operand.is_array()) return not_an_array("broadcast", "operand", operand);
  return array_result("broadcast", operand.element_type(), joined(leading, operand.dims()));
}

/// Operand dimension i becomes result dimension dimensions[i], stretched if its size is 1.
constexpr Result<DynShape> broadcast_in_dim(const DynShape& operand, const Sizes& sizes, const Dims& dimensions) {
  const char* op = "broadcast";
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  const DynShape result = operand.with_dims(sizes);
  if (dimensions.size() != operand.rank()) return wrong_length(op, "dimensions", dimensions, operand);
  if (!are_dimensions(dimensions, result.rank()))
    return bad_dimensions(op, "dimensions", dimensions, result.rank(), result);
  for (std::int64_t i = 0; i < operand.rank(); ++i)
    if (operand.dims()[i] != 1 && !same_but_for_marks(operand.dims()[i], sizes[dimensions[i]]))
      return sizes_differ(op, "operand", operand, i, "result", result, dimensions[i]);
  return array_result(op, operand.element_type(), sizes);
}

/// The `sizes` of a valid broadcast of an operand that was `declared` so, now that it has the `actual` sizes. Those
/// that do not follow are `?`.
constexpr Sizes broadcast_sizes(const DynShape& declared, const Sizes& actual, const Sizes& sizes,
                                const Dims& dimensions, const Bindings& names) {
  Sizes result = names.value_of(sizes);
  for (std::int64_t i = 0; i < dimensions.size(); ++i)
    if (result[dimensions[i]] == dyn && declared.dims()[i] != 1) result[dimensions[i]] = actual[i];
  return result;
}

constexpr std::int64_t count_of_dyn(const Sizes& sizes) {
  std::int64_t count = 0;
  for (const Dim& size : sizes) count += size == dyn ? 1 : 0;
  return count;
}

/// The product of the known sizes and the bounds, and how many sizes are `?`.
struct Volume {
  std::int64_t known = 1;
  std::int64_t unknowns = 0;
  bool has_bound = false;

  /// The array must be within limits.
  constexpr explicit Volume(const DynShape& array) {
    for (const Dim& dim : array.dims()) {
      dim.is_unbounded() ? ++unknowns : known *= dim.size();
      has_bound = has_bound || dim.is_bounded();
    }
  }

  /// Whether some values of the unknown sizes give `count` elements.
  constexpr bool can_be(std::int64_t count) const {
    return unknowns == 0 || known == 0 ? count == known : count % known == 0;
  }
};

/// A bounded operand dimension makes the first result dimension that it flows into bounded too.
constexpr void carry_bounds(const Sizes& from, Sizes& to) {
  std::int64_t before = 1;  // the product of the operand's sizes so far
  for (const Dim& dim : from) {
    std::int64_t through = 1;
    for (std::int64_t i = 0; dim.is_bounded() && i < to.size(); ++i) {
      through *= to[i].size();
      if (through > before || (through == before && dim.size() == to[i].size()) || i + 1 == to.size()) {
        to[i] = bounded(to[i].size());
        break;
      }
    }
    before *= dim.size();
  }
}

/// Whether the open sizes of `from` and `to` pair up, with as many elements before and after each on both sides. Those
/// of `to` then become the `values` of their partners.
constexpr bool pair_open_sizes(const Sizes& from, const Sizes& values, Sizes& to) {
  std::int64_t i = 0;
  Checked before = 1;  // the products of the other sizes so far
  Checked passed = 1;
  const auto is_level = [&] {
    for (; i < from.size() && !from[i].is_unbounded(); ++i) before *= from[i].size();
    return before.value == passed.value && !passed.overflowed;
  };
  for (Dim& size : to) {
    if (!size.is_unbounded()) {
      passed *= size.size();
      continue;
    }
    if (!is_level() || i == from.size() || !same_but_for_marks(size, from[i])) return false;
    if (size.is_named() && size != from[i] && from.contains(size)) return false;  // Its partner is elsewhere.
    if (values[i] != dyn) size = values[i];
    ++i;
  }
  return is_level() && i == from.size();
}

/// `sizes`, with the open ones worked out if there is just one way to pair them with the operand's. One `?` may be left
/// over, and takes what remains of the known sizes. `values` has the operand's sizes as they are now.
constexpr Sizes following(const DynShape& operand, const Sizes& values, const Sizes& sizes) {
  const Volume from(operand);
  const Volume to(operand.with_dims(sizes));
  Sizes found = sizes;
  std::int64_t ways = 0;
  for (std::int64_t spare = -1; spare < sizes.size(); ++spare) {
    if (spare >= 0 && (sizes[spare] != dyn || to.known == 0 || from.has_bound)) continue;
    Sizes attempt = sizes;
    if (spare >= 0) attempt[spare] = from.known / to.known;
    if (!pair_open_sizes(operand.dims(), values, attempt)) continue;
    found = attempt;
    ++ways;
  }
  if (ways != 1) return sizes;
  return found;
}

/// The product of the sizes but for each `?`, with a bound for a bounded one.
constexpr Formula volume_formula(const Sizes& sizes) {
  Formula product = 1;
  for (const Dim& size : sizes)
    if (size != dyn) product = product * largest(size);
  return product;
}

/// Where the operand or the result has a name.
XSHAPE_COLD constexpr Result<DynShape> reshape_named(const DynShape& operand, const DynShape& result) {
  Sizes dims = following(operand, operand.dims(), result.dims());
  const std::int64_t open = count_of_dyn(dims);
  if (open > 1 || operand.dims().contains(dyn)) return operand.with_dims(dims);
  const Formula have = volume_formula(operand.dims());
  const Formula rest = volume_formula(dims);
  const bool has_bound = Volume(operand).has_bound;
  if (open == 1 && !has_bound && rest.is_number() && !rest.is_zero() && have.is_never_multiple_of(rest.constant()))
    return error("reshape: operand {} has {} elements, but result {} has a multiple of {}",
                 {operand, have, result, rest});
  if (open == 1 && !has_bound) dims[dims.index_of(dyn)] = Dim::of(have / rest);
  if (open == 0 && has_bound && !Volume(result).has_bound)
    return error("reshape: operand {} has a bounded size, so result {} needs one too", {operand, result});
  if (open == 0 && (have - rest).is_known() && !(have - rest).is_zero())
    return error("reshape: operand {} has {} elements, but result {} has {}", {operand, have, result, rest});
  return array_result("reshape", operand.element_type(), dims);
}

/// Keeps the elements in row-major order. A lone `dyn` in `sizes` is worked out, unless the operand has one too.
constexpr Result<DynShape> reshape(const DynShape& operand, const Sizes& sizes) {
  if (!operand.is_array()) return not_an_array("reshape", "operand", operand);
  DynShape result = operand.with_dims(sizes);
  if (!is_within_limits(operand)) return prefixed("reshape", beyond_limits(operand));
  if (!is_within_limits(result)) return prefixed("reshape", beyond_limits(result));
  const Volume from(operand);
  const Volume to(result);
  if (from.unknowns + to.unknowns > 0 && (has_names(operand) || has_names(result)))
    return reshape_named(operand, result);
  if (from.unknowns > 0) {
    if (to.unknowns == 0 && !from.can_be(to.known))
      return error("reshape: operand {} has a multiple of {} elements, but result {} has {}",
                   {operand, from.known, result, to.known});
    return result;
  }

  if (to.unknowns > 1 || (to.unknowns == 1 && to.known == 0))
    return error("reshape: the ? sizes of result {} do not follow from operand {}; give them", {result, operand});
  if (!to.can_be(from.known))
    return error("reshape: operand {} has {} elements, but result {} has {}{}",
                 {operand, from.known, result, to.unknowns > 0 ? "a multiple of " : "", to.known});
  Sizes dims = sizes;
  if (to.unknowns == 1) {
    const std::int64_t size = from.known / to.known;
    dims[dims.index_of(dyn)] = from.has_bound && !to.has_bound ? bounded(size) : Dim(size);
  } else if (from.has_bound && !to.has_bound) {
    carry_bounds(operand.dims(), dims);
  }
  return operand.with_dims(dims);
}

/// The `sizes` of a valid reshape of an operand that was `declared` so, now that it has the `actual` sizes. Those that
/// do not follow are `?`.
constexpr Sizes reshaped_sizes(const DynShape& declared, const Sizes& actual, const Sizes& sizes,
                               const Bindings& names) {
  const Result<DynShape> result = reshape(declared, sizes);
  if (!result) return sizes;
  return names.value_of(following(declared, actual, result->dims()));
}

constexpr Error not_a_permutation(const char* op, const Dims& list, const DynShape& operand) {
  return error("{}: {} is not a permutation of the {} dimensions of {}", {op, list, operand.rank(), operand});
}

/// Transposes by `dimensions` first.
constexpr Result<DynShape> reshape(const DynShape& operand, const Dims& dimensions, const Sizes& sizes) {
  if (!operand.is_array()) return not_an_array("reshape", "operand", operand);
  if (!is_permutation(dimensions, operand.rank())) return not_a_permutation("reshape", dimensions, operand);
  return reshape(operand.with_dims(permute(operand.dims(), dimensions)), sizes);
}

/// Result dimension i is operand dimension permutation[i].
constexpr Result<DynShape> transpose(const DynShape& operand, const Dims& permutation) {
  if (!operand.is_array()) return not_an_array("transpose", "operand", operand);
  if (!is_permutation(permutation, operand.rank())) return not_a_permutation("transpose", permutation, operand);
  return operand.with_dims(permute(operand.dims(), permutation));
}

constexpr Result<DynShape> reverse(const DynShape& operand, const Dims& dimensions) {
  if (!operand.is_array()) return not_an_array("reverse", "operand", operand);
  if (!are_dimensions(dimensions, operand.rank()))
    return bad_dimensions("reverse", "dimensions", dimensions, operand.rank(), operand);
  return operand.with_default_layout();
}

constexpr Result<DynShape> iota(const DynShape& shape, std::int64_t dimension) {
  if (!is_one_of(shape.element_type(), number_kinds)) return wrong_kind("iota", "result", shape, number_kinds);
  if (!has_dimension(shape, dimension)) return no_such_dimension("iota", shape, dimension);
  return array_result("iota", shape.element_type(), shape.dims());
}

/// Any shape. Only an instruction's declared shape can ask for another layout.
constexpr Result<DynShape> copy(const DynShape& operand) { return operand.with_default_layout(); }

/// The same memory under another shape. The result keeps its layout, which is part of the op's meaning.
constexpr Result<DynShape> bitcast(const DynShape& operand, const DynShape& result) {
  if (!operand.is_array()) return not_an_array("bitcast", "operand", operand);
  if (!result.is_array()) return not_an_array("bitcast", "result", result);
  const Result<void> valid = validate(result);
  if (!valid) return prefixed("bitcast", valid.error());
  const std::int64_t from = byte_size(operand);
  const std::int64_t to = byte_size(result);
  if ((has_names(operand) || has_names(result)) && !operand.dims().contains(dyn) && !result.dims().contains(dyn)) {
    const Formula have = volume_formula(operand.dims()) * byte_width(operand.element_type());
    const Formula wanted = volume_formula(result.dims()) * byte_width(result.element_type());
    if ((have - wanted).is_known() && !(have - wanted).is_zero())
      return error("bitcast: operand {} has {} bytes, but result {} has {}", {operand, have, result, wanted});
  }
  if (from >= 0 && to >= 0 && from != to)
    return error("bitcast: operand {} has {} bytes, but result {} has {}", {operand, from, result, to});
  return result;
}

/// A size is an s32 at run time.
constexpr Result<void> check_size_fits_s32(const char* op, const DynShape& operand, std::int64_t dimension) {
  if (!operand.is_array()) return not_an_array(op, "operand", operand);
  if (!has_dimension(operand, dimension)) return no_such_dimension(op, operand, dimension);
  if (operand.dims()[dimension].size() > INT32_MAX)
    return error("{}: the size of dimension {} of {} does not fit in s32", {op, dimension, operand});
  return {};
}

constexpr Result<DynShape> get_dimension_size(const DynShape& operand, std::int64_t dimension) {
  XSHAPE_RETURN_IF_ERROR(check_size_fits_s32("get-dimension-size", operand, dimension));
  return DynShape(ElementType::s32);
}

/// The dimension's size becomes its bound.
constexpr Result<DynShape> set_dimension_size(const DynShape& operand, const DynShape& size, std::int64_t dimension) {
  const char* op = "set-dimension-size";
  XSHAPE_RETURN_IF_ERROR(check_size_fits_s32(op, operand, dimension));
  if (!is_scalar_of(size, ElementType::s32)) return error("{}: size {} must be s32[]", {op, size});
  Sizes dims = operand.dims();
  if (dims[dimension].is_static()) dims[dimension] = bounded(dims[dimension].size());
  if (dims[dimension].is_named()) dims[dimension] = dyn;
  return operand.with_dims(dims);
}

}  // namespace xshape::detail::rules
