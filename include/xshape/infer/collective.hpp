// The rules of ops that exchange data between replicas. `count` is how many replicas a group has.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/infer/reduce.hpp"

namespace xshape::detail::rules {

constexpr Result<void> check_combines_each(const char* op, Shapes operands, const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  for (const DynShape& operand : operands)
    XSHAPE_RETURN_IF_ERROR(check_reducer(op, "reducer", reducer, {&operand, 1}, {&operand, 1}));
  return {};
}

/// Each operand, with its size in `dimension` divided by `pieces` and multiplied by `copies`.
constexpr Result<DynShape> resharded(const char* op, Shapes operands, std::int64_t dimension, std::int64_t pieces,
                                     std::int64_t copies) {
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  if (pieces < 1 || copies < 1)
    return error("{}: a group of {} replicas cannot share {}", {op, smaller(pieces, copies), operands[0]});
  Vector<DynShape> results;
  for (const DynShape& operand : operands) {
    if (!has_dimension(operand, dimension)) return no_such_dimension(op, operand, dimension);
    Sizes dims = operand.dims();
    const Dim dim = dims[dimension];
    if (!divides(pieces, dim))
      return error("{}: {} dimension {} has size {}, which does not divide among {} replicas",
                   {op, operand, dimension, dim, pieces});
    const Checked size = Checked(dim.size() / pieces) * copies;
    if (size.overflowed)
      return error("{}: {} times the size of {} dimension {} overflows 64 bits", {op, copies, operand, dimension});
    dims[dimension] = dim.is_named() ? Dim::of(dim.formula() * copies / pieces) : marked_like(dim, size.value);
    results.push_back(operand.with_dims(dims));
  }
  return one_or_tuple(op, results);
}

/// The one reducer serves each operand by itself.
constexpr Result<DynShape> all_reduce(Shapes operands, const ProgramShape& reducer) {
  XSHAPE_RETURN_IF_ERROR(check_combines_each("all-reduce", operands, reducer));
  return one_or_tuple("all-reduce", operands);
}

constexpr Result<DynShape> all_gather(Shapes operands, std::int64_t dimension, std::int64_t count) {
  return resharded("all-gather", operands, dimension, 1, count);
}

constexpr Result<DynShape> reduce_scatter(Shapes operands, const ProgramShape& reducer, std::int64_t dimension,
                                          std::int64_t count) {
  XSHAPE_RETURN_IF_ERROR(check_combines_each("reduce-scatter", operands, reducer));
  return resharded("reduce-scatter", operands, dimension, count, 1);
}

/// Cuts the operand into `count` pieces along one dimension, and joins as many along another.
constexpr Result<DynShape> all_to_all(const DynShape& operand, std::int64_t split_dimension,
                                      std::int64_t concat_dimension, std::int64_t count) {
  for (const Dim& dim : operand.dims())
    if (dim.is_bounded()) return error("all-to-all: operand {} cannot have a bounded size", {operand});
  Result<DynShape> piece = resharded("all-to-all", {&operand, 1}, split_dimension, count, 1);
  if (!piece) return piece;
  if (!has_dimension(operand, concat_dimension)) return no_such_dimension("all-to-all", operand, concat_dimension);
  return resharded("all-to-all", {&*piece, 1}, concat_dimension, 1, count);
}

/// An operand for each replica of a group, all of one shape. The result is always a tuple.
constexpr Result<DynShape> all_to_all_tuple(Shapes operands) {
  XSHAPE_RETURN_IF_ERROR(check_alike("all-to-all", operands));
  for (const DynShape& operand : operands)
    if (operand.element_type() != operands[0].element_type())
      return types_differ("all-to-all", "operand", operands[0], "operand", operand);
  return tuple_result("all-to-all", operands);
}

/// `pairs` is source, target, source, target, ... No replica sends twice or receives twice.
constexpr Result<DynShape> collective_permute(Shapes operands, const Dims& pairs = {}) {
  const char* op = "collective-permute";
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, operands));
  if (pairs.size() % 2 != 0) return error("{}: {} is not a list of sources and targets", {op, pairs});
  // An open-addressed set of positions in `pairs`, since the ids may be any numbers.
  Dims seen = Dims::filled(2 * pairs.size(), -1);
  for (std::int64_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i] < 0) return error("{}: replica {} is negative", {op, pairs[i]});
    auto slot = static_cast<std::int64_t>(mix_hash(0, pairs[i]) >> 1) % seen.size();
    for (; seen[slot] >= 0; slot = (slot + 1) % seen.size())
      if (pairs[seen[slot]] == pairs[i] && seen[slot] % 2 == i % 2)
        return error("{}: replica {} is a {} twice", {op, pairs[i], i % 2 == 0 ? "source" : "target"});
    seen[slot] = i;
  }
  return one_or_tuple(op, operands);
}

/// The groups are equally large, and hold each replica from 0 up once.
constexpr Result<void> check_replica_groups(const char* op, const ReplicaGroups& groups) {
  const std::int64_t count = groups.ids.size();
  if (count == 0) return {};
  if (groups.size < 1 || count % groups.size != 0)
    return error("{}: {} replicas do not divide into groups of {}", {op, count, groups.size});
  Dims seen = Dims::filled(count, 0);
  for (const std::int64_t id : groups.ids) {
    if (id < 0 || id >= count)
      return error("{}: the groups name replica {}, but must hold those from 0 to {}", {op, id, count - 1});
    if (seen[id]++ != 0) return error("{}: the groups name replica {} twice", {op, id});
  }
  return {};
}

}  // namespace xshape::detail::rules
