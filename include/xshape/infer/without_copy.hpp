// Reshapes and transposes that move no element, because the two layouts put each in the same place. XLA calls such an
// op a bitcast.
#pragma once

#include <cstdint>

#include "xshape/infer/reshape.hpp"

namespace xshape {
namespace detail {

/// From minor to major, the dimensions whose order matters.
constexpr Dims order_in_memory(const DynShape& array) {
  const DynLayout layout = array.layout();
  Dims order;
  for (const std::int64_t i : layout.minor_to_major)
    if (array.dims()[i] != 1 || !layout.tiles.empty()) order.push_back(i);
  return order;
}

constexpr Result<void> check_laid_out(const char* function, const DynShape& shape) {
  const Result<void> valid = validate(shape);
  if (!valid) return rules::prefixed(function, valid.error());
  if (!shape.is_array() || !shape.has_layout()) return error("{}: {} is no array with a layout", {function, shape});
  return {};
}

constexpr bool lies_as(const Result<DynShape>& found, const DynShape& wanted) {
  if (!found || !check_laid_out("", wanted)) return false;
  DynLayout layout = found->layout();
  if (element_count(wanted) == 0 ||
      (found->dims() == wanted.dims() && order_in_memory(*found) == order_in_memory(wanted)))
    layout.minor_to_major = wanted.layout().minor_to_major;
  return found->with_layout(layout) == wanted;
}

}  // namespace detail

/// The transpose of `from`, with the layout that leaves each element where it is.
constexpr Result<DynShape> transpose_as_bitcast(const DynShape& from, const Dims& permutation) {
  using namespace detail;
  XSHAPE_RETURN_IF_ERROR(check_laid_out("transpose_as_bitcast", from));
  Result<DynShape> to = rules::transpose(from, permutation);
  if (!to) return to;
  DynLayout layout = from.layout();
  layout.minor_to_major = permute(inverse_permutation(permutation), layout.minor_to_major);
  return to->with_layout(layout);
}

/// The same for a reshape, if there is such a layout. Dimensions that follow each other in memory as they do in the
/// shape make a run, and each dimension of the result must lie within one.
constexpr Result<DynShape> reshape_as_bitcast(const DynShape& from, const Sizes& sizes) {
  using namespace detail;
  constexpr const char* function = "reshape_as_bitcast";
  XSHAPE_RETURN_IF_ERROR(check_laid_out(function, from));
  Result<DynShape> to = rules::reshape(from, sizes);
  if (!to) return to;
  DynLayout layout = from.layout();
  if (to->dims() == from.dims() && rules::count_of_dyn(sizes) <= 1) return from;
  for (const Dim& size : joined(from.dims(), to->dims()))
    if (!layout.tiles.empty() || !size.formula().is_known())
      return error("{}: {} and {} must have no tile, no ? and no bounded size", {function, from, *to});

  const Dims order = order_in_memory(from);
  const Dims in_shape = complement(complement(order, from.rank()), from.rank());
  Dims runs;  // for each dimension of the result, the place of its run in `order`
  Formula given = 1;
  Formula taken = 1;
  for (std::int64_t i = 0; i < in_shape.size() && element_count(from) != 0; ++i) {
    const std::int64_t place = order.index_of(in_shape[i]);
    given = given * from.dims()[in_shape[i]].formula();
    if (i + 1 < in_shape.size() && order.index_of(in_shape[i + 1]) == place - 1) continue;
    for (; runs.size() < to->rank() && !(given - taken).is_zero(); runs.push_back(place))
      taken = taken * to->dims()[runs.size()].formula();
    if (!(given - taken).is_zero())
      return error("{}: {} has the layout {}, so no layout of {} keeps its elements in place",
                   {function, from, layout.minor_to_major, *to});
  }
  runs.resize(to->rank(), runs.empty() ? 0 : runs.back());

  layout.minor_to_major.clear();
  for (std::int64_t place = 0; place <= order.size(); ++place)
    for (std::int64_t i = to->rank() - 1; i >= 0; --i)
      if (runs[i] == place) layout.minor_to_major.push_back(i);
  return to->with_layout(layout);
}

// Each of these two is false where the sizes or the tiles leave it open.

constexpr bool transpose_is_bitcast(const DynShape& from, const DynShape& to, const Dims& permutation) {
  return detail::lies_as(transpose_as_bitcast(from, permutation), to);
}

constexpr bool reshape_is_bitcast(const DynShape& from, const DynShape& to) {
  return detail::lies_as(reshape_as_bitcast(from, to.dims()), to);
}

}  // namespace xshape
