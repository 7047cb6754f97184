// The rule of convolution.
#pragma once

#include <cstdint>

#include "xshape/infer/dot.hpp"
#include "xshape/infer/window.hpp"

namespace xshape::detail::rules {

/// Whether the two numbers and the list name each of the dimensions below `rank` once.
constexpr bool label_all(std::int64_t first, std::int64_t second, const Dims& spatial, std::int64_t rank) {
  if (spatial.count + 2 != rank || rank > max_rank) return false;
  std::uint64_t seen = dimension_bit(first, rank) | dimension_bit(second, rank);
  for (std::int64_t i = 0; i < spatial.count; ++i) seen |= dimension_bit(spatial[i], rank);
  return seen == ~std::uint64_t{0} >> (64 - rank);
}

constexpr Error bad_labels(const char* role, Quoted owner, std::int64_t rank, std::int64_t first, std::int64_t second,
                           const Dims& spatial) {
  return error("convolution: {} {} has rank {}, so {}, {} and spatial {} do not name each of its dimensions once",
               {role, owner, rank, first, second, spatial});
}

constexpr Error not_divisible(const char* role, const DynShape& shape, std::int64_t dimension, const char* what,
                              const char* kind, std::int64_t count) {
  return error("convolution: {} {} has {} {} in dimension {}, which do not divide into {} {} groups",
               {role, shape, shape.dims()[dimension], what, dimension, count, kind});
}

constexpr Result<void> check_groups(const DynShape& input, const DynShape& kernel, const ConvDims& dims,
                                    const ConvGroups& groups) {
  if (groups.feature < 1 || groups.batch < 1 || (groups.feature > 1 && groups.batch > 1))
    return error(
        "convolution: input {} has {} feature groups and {} batch groups, but one must be 1 and the other "
        "positive",
        {input, groups.feature, groups.batch});
  const Dim& features = input.dims()[dims.input_feature];
  const Dim& taken = kernel.dims()[dims.kernel_input_feature];
  if (!divides(groups.feature, features))
    return not_divisible("input", input, dims.input_feature, "features", "feature", groups.feature);
  if (!divides(groups.batch, input.dims()[dims.input_batch]))
    return not_divisible("input", input, dims.input_batch, "batch elements", "batch", groups.batch);
  if (!divides(groups.feature * groups.batch, kernel.dims()[dims.kernel_output_feature]))
    return not_divisible("kernel", kernel, dims.kernel_output_feature, "output features",
                         groups.batch > 1 ? "batch" : "feature", groups.feature * groups.batch);
  if (features == dyn || taken == dyn) return {};
  if (groups.feature > 1 && (features.is_named() || taken.is_named())) {
    if ((features.formula() - taken.formula() * groups.feature).is_zero()) return {};
    return error("convolution: input {} has {} features in {} groups, but kernel {} takes {} in each",
                 {input, features, groups.feature, kernel, taken});
  }
  if (groups.feature == 1 && !same_but_for_marks(features, taken))
    return error("convolution: input {} has {} features in dimension {}, but kernel {} takes {} in dimension {}",
                 {input, features, dims.input_feature, kernel, taken, dims.kernel_input_feature});
  if (groups.feature > 1 && features.size() / groups.feature != taken.size())
    return error("convolution: input {} has {} features in each of {} groups, but kernel {} takes {} in dimension {}",
                 {input, features.size() / groups.feature, groups.feature, kernel, taken, dims.kernel_input_feature});
  return {};
}

/// The result has batch / groups.batch batch elements, the kernel's output features, and a spatial element for each
/// place of the window.
constexpr Result<DynShape> convolution(const DynShape& input, const DynShape& kernel, const Window& window = {},
                                       const ConvDims& dims = nhwc, const ConvGroups& groups = {},
                                       ElementType preferred = ElementType::invalid) {
  const char* op = "convolution";
  if (!input.is_array()) return not_an_array(op, "input", input);
  if (!kernel.is_array()) return not_an_array(op, "kernel", kernel);
  const std::int64_t rank = input.rank();
  if (kernel.rank() != rank) return ranks_differ(op, "input", input, "kernel", kernel);
  if (!label_all(dims.input_batch, dims.input_feature, dims.input_spatial, rank))
    return bad_labels("input", input, rank, dims.input_batch, dims.input_feature, dims.input_spatial);
  if (!label_all(dims.kernel_input_feature, dims.kernel_output_feature, dims.kernel_spatial, rank))
    return bad_labels("kernel", kernel, rank, dims.kernel_input_feature, dims.kernel_output_feature,
                      dims.kernel_spatial);
  if (!label_all(dims.output_batch, dims.output_feature, dims.output_spatial, rank))
    return bad_labels("the result for", input, rank, dims.output_batch, dims.output_feature, dims.output_spatial);
  XSHAPE_RETURN_IF_ERROR(check_window(op, window, rank - 2, input));
  XSHAPE_RETURN_IF_ERROR(check_groups(input, kernel, dims, groups));
  if (kernel.dims()[dims.kernel_output_feature].is_bounded())
    return error("{}: the output features of kernel {} cannot have a bounded size", {op, kernel});

  Sizes result = input.dims();
  const Dim& batch = input.dims()[dims.input_batch];
  Dim& group = result[dims.output_batch] = batch;
  if (groups.batch != 1)
    group =
        batch.is_named() ? Dim::of(batch.formula() / groups.batch) : marked_like(batch, batch.size() / groups.batch);
  result[dims.output_feature] = kernel.dims()[dims.kernel_output_feature];
  for (std::int64_t i = 0; i < rank - 2; ++i) {
    const Dim& size = input.dims()[dims.input_spatial[i]];
    const Dim& extent = kernel.dims()[dims.kernel_spatial[i]];
    WindowDim along = window[i];
    if (window.sizes.empty()) along.size = extent.size();
    if (along.size == 0 || (along.size != extent.size() && !extent.is_unbounded()))
      return error("{}: kernel {} dimension {} has size {}, but the window {} {}",
                   {op, kernel, dims.kernel_spatial[i], extent, along.size == 0 ? "needs at least" : "has size",
                    larger(along.size, 1)});
    Dim& places = result[dims.output_spatial[i]];
    places = dyn;
    if (size.is_named() || (extent.is_named() && along.size < 0))
      places = named_places(size, along.size < 0 || extent.is_bounded() ? extent : along.size, along);
    if (size.is_unbounded() || along.size < 0) continue;
    const std::int64_t count = window_places(size.size(), along);
    if (count < 0) return window_overflows(op, input, dims.input_spatial[i]);
    places = size.is_bounded() || extent.is_bounded() ? bounded(count) : Dim(count);
  }
  return product_result(op, input, kernel, preferred, result);
}

}  // namespace xshape::detail::rules
