// The rules of matrix products.
#pragma once

#include <cstdint>

#include "xshape/infer/attributes.hpp"
#include "xshape/infer/checks.hpp"

namespace xshape::detail::rules {

/// 0 for pred, then integers, floats and complex numbers. Each tier can hold the values of those before it.
constexpr int tier_of(ElementType type) {
  if (is_complex(type)) return 3;
  if (is_floating(type)) return 2;
  return is_integer(type) ? 1 : 0;
}

/// The element type of a dot or a convolution: `preferred` if there is one, else the wider of the operands' types.
constexpr Result<ElementType> product_type(const char* op, const DynShape& lhs, const DynShape& rhs,
                                           ElementType preferred) {
  const ElementType wider = wider_type(lhs.element_type(), rhs.element_type());
  if (preferred == ElementType::invalid) {
    if (tier_of(lhs.element_type()) != tier_of(rhs.element_type())) return types_differ(op, "lhs", lhs, "rhs", rhs);
    return wider;
  }
  const bool is_narrower_integer =
      is_integer(preferred) && is_integer(wider) && bit_width(preferred) < bit_width(wider);
  if (!is_one_of(preferred, all_kinds) || tier_of(preferred) < tier_of(wider) || is_narrower_integer)
    return error("{}: result type {} cannot hold the products of lhs {} and rhs {}", {op, preferred, lhs, rhs});
  return preferred;
}

/// `product_type`'s common case needs no Result, which is costly in constant evaluation.
constexpr Result<DynShape> product_result(const char* op, const DynShape& lhs, const DynShape& rhs,
                                          ElementType preferred, const Sizes& dims) {
  const ElementType type = lhs.element_type();
  if (preferred == ElementType::invalid && type == rhs.element_type()) return array_result(op, type, dims);
  const Result<ElementType> mixed = product_type(op, lhs, rhs, preferred);
  if (!mixed) return mixed.error();
  return array_result(op, *mixed, dims);
}

/// Appends the operand's sizes that are neither batch nor contracting. False unless those two lists name distinct
/// dimensions of it.
constexpr bool append_free_sizes(Sizes& result, const Sizes& operand, const Dims& batch, const Dims& contracting) {
  std::int64_t named = batch.count + contracting.count;
  for (std::int64_t i = 0; i < operand.count; ++i) {
    if (contracting.index_of(i) >= 0 || batch.index_of(i) >= 0) {
      --named;
    } else {
      result.push_back(operand[i]);
    }
  }
  return named == 0;
}

XSHAPE_COLD constexpr Error bad_dot_dimensions(const char* side, const DynShape& operand, const Dims& batch,
                                               const Dims& contracting) {
  const std::int64_t rank = operand.rank();
  const Text name = side;
  if (!are_dimensions(batch, rank)) return bad_dimensions("dot", (name + "_batch").c_str(), batch, rank, operand);
  if (!are_dimensions(contracting, rank))
    return bad_dimensions("dot", (name + "_contracting").c_str(), contracting, rank, operand);
  return error("dot: {} {} has a dimension that is both in its batch list {} and in its contracting list {}",
               {side, operand, batch, contracting});
}

/// The result has the batch dimensions, then lhs's free ones, then rhs's.
constexpr Result<DynShape> dot_general(const DynShape& lhs, const DynShape& rhs, const DotDims& dims,
                                       ElementType preferred = ElementType::invalid) {
  if (!lhs.is_array()) return not_an_array("dot", "lhs", lhs);
  if (!rhs.is_array()) return not_an_array("dot", "rhs", rhs);
  const std::int64_t batch_count = dims.lhs_batch.size();
  const std::int64_t contracting_count = dims.lhs_contracting.size();
  if (contracting_count != dims.rhs_contracting.size())
    return error("dot: lhs {} contracts dimensions {} and rhs {} contracts {}, but the lists must be equally long",
                 {lhs, dims.lhs_contracting, rhs, dims.rhs_contracting});
  if (batch_count != dims.rhs_batch.size())
    return error("dot: lhs {} has batch dimensions {} and rhs {} has {}, but the lists must be equally long",
                 {lhs, dims.lhs_batch, rhs, dims.rhs_batch});

  const Sizes& left = lhs.dims();
  const Sizes& right = rhs.dims();
  Sizes result;
  result.resize(batch_count);
  if (!append_free_sizes(result, left, dims.lhs_batch, dims.lhs_contracting))
    return bad_dot_dimensions("lhs", lhs, dims.lhs_batch, dims.lhs_contracting);
  if (!append_free_sizes(result, right, dims.rhs_batch, dims.rhs_contracting))
    return bad_dot_dimensions("rhs", rhs, dims.rhs_batch, dims.rhs_contracting);

  for (std::int64_t i = 0; i < contracting_count + batch_count; ++i) {
    const std::int64_t batch = i - contracting_count;
    const std::int64_t in_lhs = batch < 0 ? dims.lhs_contracting[i] : dims.lhs_batch[batch];
    const std::int64_t in_rhs = batch < 0 ? dims.rhs_contracting[i] : dims.rhs_batch[batch];
    if (!same_but_for_marks(left[in_lhs], right[in_rhs]))
      return sizes_differ("dot", "lhs", lhs, in_lhs, "rhs", rhs, in_rhs);
    if (batch >= 0) result[batch] = right[in_rhs].is_named() ? right[in_rhs] : left[in_lhs];
  }
  return product_result("dot", lhs, rhs, preferred, result);
}

constexpr Error not_a_matrix(const char* side, const DynShape& operand) {
  if (!operand.is_array()) return not_an_array("dot", side, operand);
  return error("dot: {} {} has rank {}, but must be a vector or a matrix; use dot_general",
               {side, operand, operand.rank()});
}

/// For vectors and matrices: contracts the last dimension of lhs with the first of rhs.
constexpr Result<DynShape> dot(const DynShape& lhs, const DynShape& rhs) {
  const Sizes& left = lhs.dims();
  const Sizes& right = rhs.dims();
  if (left.count != 1 && left.count != 2) return not_a_matrix("lhs", lhs);
  if (right.count != 1 && right.count != 2) return not_a_matrix("rhs", rhs);
  if (!same_but_for_marks(left[left.count - 1], right[0]))
    return sizes_differ("dot", "lhs", lhs, left.count - 1, "rhs", rhs, 0);
  Sizes result;
  if (left.count == 2) result.push_back(left[0]);
  if (right.count == 2) result.push_back(right[1]);
  return product_result("dot", lhs, rhs, ElementType::invalid, result);
}

}  // namespace xshape::detail::rules
