// The ops that move elements to places that are known beforehand.
#pragma once

#include "xshape/reference/pieces.hpp"

namespace xshape::detail::reference {

/// Also `convert`, and the collectives that have nobody to exchange with.
constexpr Result<void> copy(const Call& call) {
  for (Index i = 0; i < call.results.size(); ++i) {
    if (call.operands[i].sizes != call.results[i].sizes)
      return error("{}: {} becomes {} only with several replicas, and xshape runs one; give the HLO text to XLA",
                   {call.opcode, call.operands[i].shape(), call.results[i].shape()});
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

[[gnu::cold]] constexpr Result<void> reshape(const Call& call) {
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

/// Between elements of less than a byte and wider ones, whose low bits come first.
constexpr void exchange_fields(const View& operand, const View& result) {
  const bool unpacks = bit_width(result.type) < bit_width(operand.type);
  const View& wide = unpacks ? operand : result;
  const View& narrow = unpacks ? result : operand;
  const int bits = bit_width(narrow.type);
  const auto mask = static_cast<std::byte>(low_bits(bits));
  const auto exchange = [&](std::byte* whole, std::byte* fields) {
    for (Index i = 0; i < narrow.sizes.back(); ++i) {
      std::byte& home = whole[i * bits / 8];
      std::byte& field = fields[i * narrow.strides.back()];
      const Index shift = i * bits % 8;
      if (unpacks) {
        field = home >> shift & mask;
      } else {
        home = (shift == 0 ? std::byte{0} : home) | (field & mask) << shift;
      }
    }
  };
  for_each_element(exchange, wide, picked(narrow, range(0, wide.rank())));
}

constexpr Result<void> bitcast_convert(const Call& call) {
  const View& operand = call.operands[0];
  const View& result = call.results[0];
  const ElementType narrow = bit_width(operand.type) < bit_width(result.type) ? operand.type : result.type;
  if (is_sub_byte(narrow) && operand.rank() != result.rank()) {
    exchange_fields(operand, result);
  } else {
    copy_elements(split(operand, narrow), split(result, narrow));
  }
  make_preds_valid(result);
  return {};
}

/// broadcast, concatenate, pad, reverse, slice and transpose.
constexpr Result<void> rearrange(const Call& call) {
  for_each_piece(call, [](Index /*operand*/, const View& from, const View& to) { move_elements(from, to); });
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
  if (size > INT32_MAX) return error("get-dimension-size: the size {} does not fit in s32", {size});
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
