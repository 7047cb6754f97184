// The transposes of the ops that slide a window: pooling and convolution.
#pragma once

#include "xshape/derivative/tangents.hpp"

namespace xshape::detail::derivative {

constexpr std::int64_t extent(std::int64_t size, std::int64_t dilation) { return (size - 1) * dilation + 1; }

/// The window that slides over a result of these sizes, and covers what each element of the operand went into.
inline Window turned_round(const Window& window, const Dims& operand, const Dims& result) {
  Window back{.sizes = window.sizes};
  for (std::int64_t k = 0; k < operand.size(); ++k) {
    const WindowDim each = window[k];
    back.strides.push_back(each.base_dilation);
    back.base_dilation.push_back(each.stride);
    back.window_dilation.push_back(each.window_dilation);
    back.padding_low.push_back(extent(each.size, each.window_dilation) - 1 - each.padding_low);
    back.padding_high.push_back(extent(operand[k], each.base_dilation) - extent(result[k], each.stride) +
                                each.padding_low);
    back.reversal.push_back(0);
  }
  return back;
}

template <class V>
V window_sum_transposed(V cotangent, const Window& window, const Dims& sizes) {
  Window back = turned_round(window, sizes, sizes_of(cotangent));
  const V zero = scalar_like(cotangent, 0);
  for (std::int64_t k = 0; k < sizes.size(); ++k) {
    cotangent = padded_along(cotangent, zero, k, 0, 0, back.base_dilation[k] - 1);
    back.base_dilation[k] = 1;
  }
  return record(Opcode::reduce_window, {cotangent, zero}, AttributeMap().set(back), {combiner(Opcode::add, zero)});
}

/// The element of `values` at the place that `select` chooses in each window of `keys`. It and select-and-scatter are
/// each other's transpose.
template <class V>
V selected_in_windows(const V& keys, const V& values, const AttributeMap& window, std::int64_t select) {
  Recorder& recorder = *keys.recorder();
  const V is_element = filled(recorder, DynShape(ElementType::pred, sizes_of(keys)), 1);
  const Vector<V> padding{scalar_like(keys, 0), scalar_like(values, 0), scalar_like(is_element, 0)};
  const Closure choose = function_of(recorder, "choose", shapes_of(joined(padding, padding)), [&](const Vector<V>& p) {
    const V keeps = p[2] & (~p[5] | record(Opcode::call, {p[0], p[3]}, {}, {select}));
    return tuple_of(recorder, {xshape::select(keeps, p[0], p[3]), xshape::select(keeps, p[1], p[4]), p[2] | p[5]});
  });
  return record(Opcode::reduce_window, joined(Vector<V>{keys, values, is_element}, padding), window, {choose.function})
      .element(1);
}

/// Cuts the axis `from` into groups, and joins them along the axis `to`.
template <class V>
V regrouped(const V& x, std::int64_t groups, std::int64_t from, std::int64_t to) {
  if (groups == 1) return x;
  Dims sizes = sizes_of(x);
  sizes[from] /= groups;
  Dims cut = sizes;
  cut.insert(from, groups);
  Dims order = complement({from}, cut.size());
  order.insert(to, from);
  sizes[to] *= groups;
  return reshaped(transposed(reshaped(x, cut), order), sizes);
}

/// The cotangent of operand i, which has these sizes.
template <class V>
[[gnu::cold]] V convolution_transposed(const Instruction& op, const V& other, const V& cotangent, std::int64_t i,
                                       const Dims& sizes) {
  const auto window = op.attributes.get<Window>();
  const auto d = op.attributes.get<ConvDims>();
  const auto groups = op.attributes.get<ConvGroups>();
  const Dims results = permute(op.shape.sizes(), d.output_spatial);
  Dims reversed;
  for (std::int64_t k = 0; k < results.size(); ++k)
    if (window[k].reversed == (i == 1)) reversed.push_back(d.kernel_spatial[k]);
  const auto mirrored = [&](const V& kernel) {
    return reversed.empty() ? kernel : record(Opcode::reverse, {kernel}, along(reversed));
  };
  const auto convolved = [](const V& x, const V& kernel, const Window& its_window, const ConvDims& dims,
                            ConvGroups its_groups) {
    return record(Opcode::convolution, {x, kernel}, AttributeMap().set(its_window).set(dims).set(its_groups));
  };

  if (i == 0) {
    const std::int64_t count = groups.feature * groups.batch;
    const V kernel = mirrored(regrouped(other, count, d.kernel_output_feature, d.kernel_input_feature));
    const ConvDims back{d.output_batch,          d.output_feature,       d.output_spatial,
                        d.kernel_output_feature, d.kernel_input_feature, d.kernel_spatial,
                        d.input_batch,           d.input_feature,        d.input_spatial};
    return regrouped(
        convolved(cotangent, kernel, turned_round(window, permute(sizes, d.input_spatial), results), back, {count}),
        groups.batch, d.input_feature, d.input_batch);
  }
  // The cotangent slides over the input, and the batch is what they contract.
  Window over{.sizes = results};
  for (std::int64_t k = 0; k < results.size(); ++k) {
    const WindowDim each = window[k];
    over.strides.push_back(each.window_dilation);
    over.base_dilation.push_back(each.base_dilation);
    over.window_dilation.push_back(each.stride);
    over.padding_low.push_back(each.padding_low);
    over.padding_high.push_back(extent(results[k], each.stride) + extent(each.size, each.window_dilation) - 1 -
                                extent(sizes_of(other)[d.input_spatial[k]], each.base_dilation) - each.padding_low);
    over.reversal.push_back(0);
  }
  const ConvDims across{d.input_feature,        d.input_batch,           d.input_spatial,
                        d.output_batch,         d.output_feature,        d.output_spatial,
                        d.kernel_input_feature, d.kernel_output_feature, d.kernel_spatial};
  return mirrored(convolved(other, cotangent, over, across, {groups.batch, groups.feature}));
}

}  // namespace xshape::detail::derivative
