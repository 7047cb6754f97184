// An op that only moves elements, as pairs of views. Its evaluator, its kernel and the planner all start from these.
#pragma once

#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

/// Whether the op's result is one view of its one operand.
constexpr bool only_rearranges(Opcode opcode) {
  return opcode == Opcode::broadcast || opcode == Opcode::transpose || opcode == Opcode::reverse ||
         opcode == Opcode::slice;
}

/// The elements of its first operand that an op takes.
[[gnu::noinline]] constexpr Box taken(const Call& call) {
  Box box = whole(call.operands[0].sizes);
  if (call.opcode == Opcode::reverse)
    for (const Index i : call.attributes.list(Key::dimensions)) box[i] = {box[i].count - 1, box[i].count, -1};
  if (call.opcode != Opcode::slice) return box;
  const auto slice = call.attributes.get<Slice>();
  for (Index i = 0; i < box.size(); ++i)
    box[i] = {slice.starts[i], call.results[0].sizes[i], slice.strides.empty() ? 1 : slice.strides[i]};
  return box;
}

/// The result of an op that `only_rearranges`, or copies.
[[gnu::noinline]] constexpr View rearranged(const Call& call) {
  const View& operand = call.operands[0];
  const Dims dimensions = call.attributes.list(Key::dimensions);
  if (call.opcode == Opcode::broadcast) return spread(operand, call.results[0].sizes, dimensions);
  if (call.opcode == Opcode::transpose) return picked(operand, dimensions);
  return part(operand, taken(call));
}

/// Element i of the operand goes to low + i * (interior + 1), if that is inside the result.
template <class Visit>
[[gnu::cold]] constexpr void for_each_piece_of_pad(const Call& call, const Visit& visit) {
  const View& operand = call.operands[0];
  const View& result = call.results[0];
  const auto fill_with_value = [&](const View& to) { visit(1, spread(call.operands[1], to.sizes), to); };
  const auto padding = call.attributes.get<Padding>();
  Box kept;
  Box places;
  bool has_gaps = false;
  for (Index i = 0; i < operand.rank(); ++i) {
    const Index low = padding.low.empty() ? 0 : padding.low[i];
    const Index step = padding.interior.empty() || operand.sizes[i] <= 1 ? 1 : padding.interior[i] + 1;
    const Index cropped = low >= 0 ? -1 : -(low + 1) / step;  // the last element that falls before the result
    if (cropped >= operand.sizes[i] - 1) return fill_with_value(result);
    const Index first_place = low + (cropped + 1) * step;
    if (first_place >= result.sizes[i]) return fill_with_value(result);
    const Index count = smaller(operand.sizes[i] - cropped - 1, divide_up(result.sizes[i] - first_place, step));
    kept.push_back({cropped + 1, count});
    places.push_back({first_place, count, step});
    has_gaps = has_gaps || step > 1;
  }

  // Each dimension in turn has its borders filled, and leaves a smaller core. Gaps need all of it filled.
  if (has_gaps) fill_with_value(result);
  View core = result;
  for (Index i = 0; i < places.size() && !has_gaps; ++i) {
    const Index end = places[i].first + places[i].count;
    if (places[i].first > 0) fill_with_value(part(core, i, {0, places[i].first}));
    if (end < core.sizes[i]) fill_with_value(part(core, i, {end, core.sizes[i] - end}));
    core = part(core, i, places[i]);
  }
  visit(0, part(operand, kept), part(result, places));
}

/// Calls `visit(i, from, to)` for each part `from` of operand i that goes to the part `to` of the result. None is
/// empty, and only where a pad has gaps does one overwrite another. The result of a reshape must be row-major.
template <class Visit>
constexpr void for_each_piece(const Call& call, const Visit& visit) {
  const View& result = call.results[0];
  if (call.opcode == Opcode::pad) return for_each_piece_of_pad(call, visit);
  if (call.opcode == Opcode::reshape)
    return visit(0, call.operands[0], View::row_major(result.type, result.data, call.operands[0].sizes));
  if (call.opcode != Opcode::concatenate) return visit(0, rearranged(call), result);
  const Index dimension = call.attributes.get(Key::dimensions);
  for (Index i = 0, start = 0; i < call.operands.size(); start += call.operands[i++].sizes[dimension])
    if (const View& from = call.operands[i]; from.size() != 0)
      visit(i, from, part(result, dimension, {start, from.sizes[dimension]}));
}

}  // namespace xshape::detail::reference
