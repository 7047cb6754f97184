// The ops that fold many elements into one. They take the elements in row-major order, but for one case.
#pragma once

#include "xshape/reference/combine.hpp"
#include "xshape/reference/window.hpp"

namespace xshape::detail::reference {

/// `start` and the view's elements under one op. A sum or a product is rounded only when it is stored.
[[gnu::noinline]] constexpr Number folded(Opcode opcode, ElementType type, Number start, const View& view) {
  const bool stays_wide = opcode == Opcode::add || opcode == Opcode::multiply;
  const auto take = [&](const std::byte* element) {
    start = apply(opcode, type, start, load(view.type, element));
    if (!stays_wide) start = converted(type, start);
  };
  for_each_element(take, view);
  return start;
}

constexpr Checked reduce_scratch(const Call& call) { return Combiner::bytes(call.results.size()); }

/// For reduce and reduce-window: `box_at(index)` is the elements that make the result at that index.
template <class BoxAt>
constexpr Result<void> reduce_boxes(const Call& call, BoxAt box_at) {
  const Index count = call.results.size();
  const View& result = call.results[0];
  for (Index i = 0; i < count; ++i) move_elements(spread(call.operands[count + i], result.sizes), call.results[i]);

  Combiner combiner(call, call.operands.first(count));
  for (const Dims& index : Indices(result.sizes)) {
    const Box box = box_at(index);
    if (call.reducer != Opcode::call) {
      const View elements = part(call.operands[0], box);
      store(result.type, result.at(index), folded(call.reducer, result.type, value_at(result, index), elements));
      continue;
    }
    for (const Dims& offset : Indices(sizes_of(box)))
      XSHAPE_RETURN_IF_ERROR(combiner.update(index, index_in(box, offset)));
  }
  return {};
}

[[gnu::cold]] constexpr Result<void> reduce(const Call& call) {
  const Dims kept = complement(call.attributes.list(Key::dimensions), call.operands[0].rank());
  return reduce_boxes(call, [&](const Dims& index) {
    Box box = whole(call.operands[0].sizes);
    for (Index i = 0; i < kept.size(); ++i) box[kept[i]] = {index[i]};
    return box;
  });
}

/// The dimension along which each window holds all up to its own position, or all from it on if it goes `backwards`,
/// and is one element wide in the others: how HLO writes a cumulative sum. Otherwise -1.
constexpr Index running_dimension(const Window& window, const Dims& sizes, bool backwards = false) {
  Index found = -1;
  for (Index i = 0; i < sizes.size(); ++i) {
    const WindowDim dim = window[i];
    const bool is_plain = dim.stride == 1 && dim.base_dilation == 1 && dim.window_dilation == 1;
    const bool is_one_sided =
        dim.padding_low == (backwards ? 0 : dim.size - 1) && dim.padding_high == (backwards ? dim.size - 1 : 0);
    if (!is_plain || !is_one_sided || (dim.size > 1 && (found >= 0 || dim.size < sizes[i]))) return -1;
    if (dim.size > 1) found = i;
  }
  return found;
}

/// Each window's result from that of the one before, which is one element shorter.
[[gnu::cold]] constexpr Result<void> fold_along(const Call& call, Index dimension, bool backwards) {
  const Index count = call.results.size();
  const View& result = call.results[0];
  const Index length = result.sizes[dimension];
  Dims lines = result.sizes;
  lines[dimension] = 1;
  Combiner combiner(call, call.operands.first(count));
  for (Dims index : Indices(lines)) {
    Number total = converted(result.type, value_at(call.operands[count]));
    for (Index step = 0; step < length; ++step) {
      const Dims before = index;
      index[dimension] = backwards ? length - 1 - step : step;
      if (call.reducer != Opcode::call) {
        total = folded(call.reducer, result.type, total, {call.operands[0].type, call.operands[0].at(index)});
        store(result.type, result.at(index), total);
        continue;
      }
      for (Index i = 0; i < count; ++i) {
        const View& to = call.results[i];
        const View& from = step == 0 ? call.operands[count + i] : to;
        move_element(from.type, step == 0 ? from.data : from.at(before), to.type, to.at(index));
      }
      XSHAPE_RETURN_IF_ERROR(combiner.update(index, index));
    }
  }
  return {};
}

/// Padding and holes take no part, and the initial value is used once for each window. A long line of windows that
/// reach to its end is folded from the end, which XLA allows, since row-major order would take quadratic time.
[[gnu::cold]] constexpr Result<void> reduce_window(const Call& call) {
  constexpr Index long_line = 256;
  const auto window = call.attributes.get<Window>();
  const Dims& sizes = call.operands[0].sizes;
  for (const bool backwards : {false, true})
    if (const Index running = running_dimension(window, sizes, backwards);
        running >= 0 && (!backwards || sizes[running] > long_line))
      return fold_along(call, running, backwards);
  return reduce_boxes(call, [&](const Dims& index) { return covered(window, sizes, index); });
}

constexpr Checked select_and_scatter_scratch(const Call& /*call*/) { return Combiner::bytes(1) + Caller::bytes(3); }

/// In each window the choice so far stays while select(it, the next element) holds. It then receives the source's
/// element for that window.
[[gnu::cold]] constexpr Result<void> select_and_scatter(const Call& call) {
  const View& operand = call.operands[0];
  const auto window = call.attributes.get<Window>();
  move_elements(spread(call.operands[2], operand.sizes), call.results[0]);

  Combiner scatter(call, call.operands.subspan(1, 1));
  Caller keeps(call.callees[0], call.scratch + Combiner::bytes(1), 2, 1,
               [&](Index i) { return i < 2 ? operand.type : ElementType::pred; });
  for (const Dims& position : Indices(call.operands[1].sizes)) {
    const Box box = covered(window, operand.sizes, position);
    const View elements = part(operand, box);
    if (elements.size() == 0) continue;
    Dims choice = Dims::filled(box.size(), 0);
    for (Dims next = choice; advance(next, elements.sizes);) {
      keeps.put(0, operand.type, elements.at(choice));
      keeps.put(1, operand.type, elements.at(next));
      XSHAPE_RETURN_IF_ERROR(keeps.call());
      if (!keeps.result_is_true()) choice = next;
    }
    XSHAPE_RETURN_IF_ERROR(scatter.update(index_in(box, choice), position));
  }
  return {};
}

}  // namespace xshape::detail::reference
