// The sums of products: dot and convolution. A sum is rounded only when it is stored.
#pragma once

#include "xshape/reference/complex_math.hpp"
#include "xshape/reference/window.hpp"

namespace xshape::detail::reference {

/// Of two views of the same sizes. Integers wrap.
constexpr Number sum_of_products(const View& lhs, const View& rhs, ElementType type) {
  const auto any_is = [&](Kinds kinds) {
    return is_one_of(lhs.type, kinds) || is_one_of(rhs.type, kinds) || is_one_of(type, kinds);
  };
  const auto real_kind = any_is(float_kind) ? float_kind : signed_kind;
  Number sum{any_is(complex_kind) ? complex_kind : real_kind};
  const auto add_product = [&](const std::byte* a, const std::byte* b) {
    const Number x = load(lhs.type, a);
    const Number y = load(rhs.type, b);
    if (sum.kind == float_kind) {
      sum.real += x.as_double() * y.as_double();
    } else if (sum.kind == complex_kind) {
      sum = (Cartesian::of(sum) + Cartesian::of(x) * Cartesian::of(y)).number();
    } else {
      sum.integer += x.integer * y.integer;
    }
  };
  for_each_element(add_product, lhs, rhs);
  return sum;
}

[[gnu::cold]] constexpr Result<void> dot(const Call& call) {
  const View& lhs = call.operands[0];
  const View& rhs = call.operands[1];
  const View& result = call.results[0];
  if (lhs.size() == 0 || rhs.size() == 0) {
    fill(result, {});
    return {};
  }
  const auto dims = call.attributes.get<DotDims>();
  const Dims lhs_kept = joined(dims.lhs_batch, complement(joined(dims.lhs_batch, dims.lhs_contracting), lhs.rank()));
  const Dims rhs_kept = joined(dims.rhs_batch, complement(joined(dims.rhs_batch, dims.rhs_contracting), rhs.rank()));
  const Dims rhs_places = joined(range(0, dims.rhs_batch.size()), range(lhs_kept.size(), result.rank()));

  View lhs_terms = picked(lhs, dims.lhs_contracting);
  View rhs_terms = picked(rhs, dims.rhs_contracting);
  const auto compute = [&](std::byte* to, std::byte* lhs_start, std::byte* rhs_start) {
    lhs_terms.data = lhs_start;
    rhs_terms.data = rhs_start;
    store(result.type, to, sum_of_products(lhs_terms, rhs_terms, result.type));
  };
  for_each_element(compute, result, spread(picked(lhs, lhs_kept), result.sizes),
                   spread(picked(rhs, rhs_kept), result.sizes, rhs_places));
  return {};
}

/// The sums over the input's own elements. Output feature f belongs to group f / (features / groups), which has its own
/// share of the input's features or of its batch. The views are `convolution`'s.
[[gnu::cold]] constexpr void convolve(const Window& window, ConvGroups groups, const View& input, const View& kernel,
                                      const View& result) {
  const Index spatial = input.rank() - 2;
  const Index batch = result.sizes[spatial];
  const Index features = result.sizes.back();
  const Index depth = kernel.sizes.back();

  Box elements = whole(input.sizes);
  Box taps = whole(kernel.sizes);
  elements[spatial] = taps[spatial] = {0, 1};
  elements.back() = {0, depth};
  for (const Dims& position : Indices(first_of(result.sizes, spatial))) {
    for (Index i = 0; i < spatial; ++i) {
      WindowDim along = window[i];
      along.size = kernel.sizes[i];
      const Coverage both = coverage(along, input.sizes[i], position[i]);
      elements[i] = both.elements;
      taps[i] =
          along.reversed ? Positions{along.size - 1 - both.taps.first, both.taps.count, -both.taps.step} : both.taps;
    }
    View patch = part(input, elements);
    View weights = part(kernel, taps);
    std::byte* const first_patch = patch.data;
    std::byte* const first_weights = weights.data;
    for (Index n = 0; n < batch; ++n) {
      for (Index f = 0; f < features; ++f) {
        const Index batch_group = f / (features / groups.batch);
        const Index feature_group = f / (features / groups.feature);
        patch.data = first_patch + (batch_group * batch + n) * step_of(input, spatial) +
                     feature_group * depth * step_of(input, spatial + 1);
        weights.data = first_weights + f * step_of(kernel, spatial);
        std::byte* to = result.at(position) + n * step_of(result, spatial) + f * step_of(result, spatial + 1);
        store(result.type, to, sum_of_products(patch, weights, result.type));
      }
    }
  }
}

/// Whether a tap falls outside the input, and in no hole of the base dilation if that went on.
constexpr bool is_on_padding(const Window& window, const View& input, const View& kernel, const Dims& position,
                             const Dims& tap) {
  bool is_outside = false;
  for (Index i = 0; i < tap.size(); ++i) {
    const WindowDim along = window[i];
    const Index offset = along.reversed ? kernel.sizes[i] - 1 - tap[i] : tap[i];
    const Checked place = Checked(position[i]) * along.stride - along.padding_low + offset * along.window_dilation;
    if (place.value % along.base_dilation != 0) return false;
    is_outside =
        is_outside || place.overflowed || place.value < 0 || place.value / along.base_dilation >= input.sizes[i];
  }
  return is_outside;
}

/// Padding is zeros, which show only when a weight is not finite: then the sum is NaN. The views are `convolution`'s.
[[gnu::cold]] constexpr void multiply_padding(const Window& window, const View& input, const View& kernel,
                                              const View& result) {
  if (!is_one_of(kernel.type, inexact_kinds)) return;
  const Index spatial = kernel.rank() - 2;
  for (const Dims& weight : Indices(kernel.sizes)) {
    if (is_finite(Cartesian::of(value_at(kernel, weight)))) continue;
    for (const Dims& index : Indices(first_of(result.sizes, spatial + 1)))
      if (is_on_padding(window, input, kernel, index, first_of(weight, spatial)))
        store(result.type, result.at(joined(index, {weight[spatial]})), Number::of_complex(not_a_number, not_a_number));
  }
}

[[gnu::cold]] constexpr Result<void> convolution(const Call& call) {
  const auto dims = call.attributes.get<ConvDims>();
  const auto window = call.attributes.get<Window>();
  // With the spatial dimensions first, then the batch or the output feature, then the feature that is left.
  const View input = picked(call.operands[0], joined(dims.input_spatial, {dims.input_batch, dims.input_feature}));
  const View kernel =
      picked(call.operands[1], joined(dims.kernel_spatial, {dims.kernel_output_feature, dims.kernel_input_feature}));
  const View result = picked(call.results[0], joined(dims.output_spatial, {dims.output_batch, dims.output_feature}));
  if (input.size() == 0 || kernel.size() == 0) {
    fill(result, {});
  } else {
    convolve(window, call.attributes.get<ConvGroups>(), input, kernel, result);
  }
  multiply_padding(window, input, kernel, result);
  return {};
}

}  // namespace xshape::detail::reference
