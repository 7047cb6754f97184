// The ops that move elements to places that are known beforehand.
#pragma once

#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

/// Also `convert`, and the collectives that have nobody to exchange with.
constexpr Result<void> copy(const Call& call) {
  for (Index i = 0; i < call.results.size(); ++i) {
    if (call.operands[i].sizes != call.results[i].sizes)
      return error("{}: {} becomes {} only with several replicas, and xshape runs one; give the HLO text to XLA",
                   call.opcode, call.operands[i].shape(), call.results[i].shape());
    move_elements(call.operands[i], call.results[i]);
  }
  return {};
}

/// The one replica and the one partition have the number 0.
constexpr Result<void> zeros(const Call& call) {
  for (const View& result : call.results) fill(result, {});
  return {};
}

/// A replica that is no target receives zeros.
constexpr Result<void> collective_permute(const Call& call) {
  return call.attributes.list(Key::source_target_pairs).empty() ? zeros(call) : copy(call);
}

constexpr Result<void> broadcast(const Call& call) {
  const View& result = call.results[0];
  move_elements(spread(call.operands[0], result.sizes, call.attributes.list(Key::dimensions)), result);
  return {};
}

constexpr Result<void> transpose(const Call& call) {
  move_elements(picked(call.operands[0], call.attributes.list(Key::dimensions)), call.results[0]);
  return {};
}

constexpr bool is_row_major(const View& view) {
  const Dims strides = row_major_strides(view.sizes);
  for (Index i = 0; i < view.rank(); ++i)
    if (view.sizes[i] != 1 && view.strides[i] != strides[i]) return false;
  return true;
}

constexpr Result<void> reshape(const Call& call) {
  const View& operand = call.operands[0];
  const View& result = call.results[0];
  if (is_row_major(result)) {
    move_elements(operand, View::row_major(result.type, result.data, operand.sizes));
    return {};
  }
  Dims target = Dims::filled(result.rank(), 0);
  for (const Dims& source : Indices(operand.sizes)) {
    move_element(operand.type, operand.at(source), result.type, result.at(target));
    advance(target, result.sizes);
  }
  return {};
}

/// The view's bytes as elements of `type`, which is no wider. The parts of an element lie along a new last dimension.
constexpr View split(const View& view, ElementType type) {
  const Index parts = byte_width(view.type) / byte_width(type);
  View result{type, view.data, view.sizes, view.strides};
  if (parts == 1) return result;
  for (Index& stride : result.strides) stride *= parts;
  result.sizes.push_back(parts);
  result.strides.push_back(1);
  return result;
}

/// Any byte but 0 is true, but a bool must be 0 or 1.
constexpr void make_preds_valid(const View& view) {
  if (view.type == ElementType::pred)
    for_each_element([](std::byte* flag) { write_element(flag, read_element<bool>(flag)); }, view);
}

constexpr Result<void> bitcast_convert(const Call& call) {
  const View& operand = call.operands[0];
  const View& result = call.results[0];
  const ElementType narrow = byte_width(operand.type) < byte_width(result.type) ? operand.type : result.type;
  copy_elements(split(operand, narrow), split(result, narrow));
  make_preds_valid(result);
  return {};
}

constexpr Result<void> reverse(const Call& call) {
  Box box = whole(call.operands[0].sizes);
  for (const Index i : call.attributes.list(Key::dimensions)) box[i] = {box[i].count - 1, box[i].count, -1};
  move_elements(part(call.operands[0], box), call.results[0]);
  return {};
}

constexpr Result<void> slice(const Call& call) {
  const auto limits = call.attributes.get<Slice>();
  Box box = whole(call.results[0].sizes);
  for (Index i = 0; i < box.size(); ++i) {
    box[i].first = limits.starts[i];
    if (!limits.strides.empty()) box[i].step = limits.strides[i];
  }
  move_elements(part(call.operands[0], box), call.results[0]);
  return {};
}

constexpr Result<void> concatenate(const Call& call) {
  const Index dimension = call.attributes.get(Key::dimensions);
  Index start = 0;
  for (const View& operand : call.operands) {
    move_elements(operand, part(call.results[0], dimension, {start, operand.sizes[dimension]}));
    start += operand.sizes[dimension];
  }
  return {};
}

/// Element i of the operand goes to low + i * (interior + 1), if that is inside the result.
constexpr Result<void> pad(const Call& call) {
  const View& operand = call.operands[0];
  const View& result = call.results[0];
  move_elements(spread(call.operands[1], result.sizes), result);

  const auto padding = call.attributes.get<Padding>();
  Box kept;
  Box places;
  for (Index i = 0; i < operand.rank(); ++i) {
    const Index low = padding.low.empty() ? 0 : padding.low[i];
    const Index step = padding.interior.empty() || operand.sizes[i] <= 1 ? 1 : padding.interior[i] + 1;
    const Index cropped = low >= 0 ? -1 : -(low + 1) / step;  // the last element that falls before the result
    if (cropped >= operand.sizes[i] - 1) return {};
    const Index first_place = low + (cropped + 1) * step;
    if (first_place >= result.sizes[i]) return {};
    const Index count = smaller(operand.sizes[i] - cropped - 1, divide_up(result.sizes[i] - first_place, step));
    kept.push_back({cropped + 1, count});
    places.push_back({first_place, count, step});
  }
  move_elements(part(operand, kept), part(result, places));
  return {};
}

constexpr Result<void> iota(const Call& call) {
  const View result = with_last(call.results[0], call.attributes.get(Key::iota_dimension));
  const Index length = result.sizes.back();
  Index position = 0;
  const auto count = [&](std::byte* to) {
    store(result.type, to, Number::of_signed(position));
    if (++position == length) position = 0;
  };
  for_each_element(count, result);
  return {};
}

constexpr Result<void> get_dimension_size(const Call& call) {
  const Index size = call.operands[0].sizes[call.attributes.get(Key::dimensions)];
  if (size > INT32_MAX) return error("get-dimension-size: the size {} does not fit in s32", size);
  fill(call.results[0], Number::of_signed(size));
  return {};
}

/// The result has the new size already. Elements that the operand lacks are 0.
constexpr Result<void> set_dimension_size(const Call& call) {
  const Index dimension = call.attributes.get(Key::dimensions);
  const View& result = call.results[0];
  const Index kept = smaller(call.operands[0].sizes[dimension], result.sizes[dimension]);
  move_elements(part(call.operands[0], dimension, {0, kept}), part(result, dimension, {0, kept}));
  fill(part(result, dimension, {kept, result.sizes[dimension] - kept}), {});
  return {};
}

}  // namespace xshape::detail::reference
