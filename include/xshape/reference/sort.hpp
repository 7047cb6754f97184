// The ops that order elements: sort and topk.
#pragma once

#include "xshape/reference/arithmetic.hpp"
#include "xshape/reference/caller.hpp"

namespace xshape::detail::reference {

/// Stable, and safe even if `precedes` is no order. `spare` has room for `count` more; the result is one of the two.
template <class T, class Precedes>
constexpr Cells<T> merge_sorted(Cells<T> items, Cells<T> spare, Index count, Precedes precedes) {
  for (Index run = 1; run < count; run *= 2) {
    for (Index start = 0; start < count; start += 2 * run) {
      const Index middle = smaller(start + run, count);
      const Index end = smaller(middle + run, count);
      for (Index left = start, right = middle, next = start; next < end; ++next) {
        const bool takes_right = left == middle || (right < end && precedes(items[right], items[left]));
        spare.set(next, items[takes_right ? right++ : left++]);
      }
    }
    const Cells<T> merged = spare;
    spare = items;
    items = merged;
  }
  return items;
}

constexpr Checked sort_scratch(const Call& call) {
  const Index length = call.operands[0].sizes[call.attributes.get(Key::dimensions)];
  return Checked(length) * 2 * Cells<Index>::width + Caller::bytes(2 * call.operands.size() + 1);
}

/// Always stable.
[[gnu::cold]] constexpr Result<void> sort(const Call& call) {
  const Index count = call.operands.size();
  const Index dimension = call.attributes.get(Key::dimensions);
  Dims lines = call.operands[0].sizes;
  const Index length = lines[dimension];
  lines[dimension] = 1;

  Caller comparator(call.callees[0], call.scratch, 2 * count, 1,
                    [&](Index i) { return i < 2 * count ? call.operands[i / 2].type : ElementType::pred; });
  const Cells<Index> positions{call.scratch + Caller::bytes(2 * count + 1)};
  Result<void> outcome;
  for (const Dims& line : Indices(lines)) {
    const auto element = [&](const View& view, Index i) { return view.at(line) + i * step_of(view, dimension); };
    const auto precedes = [&](Index a, Index b) {
      if (!outcome) return false;
      for (Index k = 0; k < count; ++k) {
        comparator.put(2 * k, call.operands[k].type, element(call.operands[k], a));
        comparator.put(2 * k + 1, call.operands[k].type, element(call.operands[k], b));
      }
      if (auto called = comparator.call(); !called) outcome = called;
      return outcome && comparator.result_is_true();
    };
    for (Index i = 0; i < length; ++i) positions.set(i, i);
    const Cells<Index> order = merge_sorted(positions, positions.from(length), length, precedes);
    if (!outcome) break;
    for (Index k = 0; k < count; ++k) {
      const View& from = call.operands[k];
      const View& to = call.results[k];
      for (Index i = 0; i < length; ++i) move_element(from.type, element(from, order[i]), to.type, element(to, i));
    }
  }
  return outcome;
}

struct Ranked {
  Index key;
  Index position;
};

constexpr Checked topk_scratch(const Call& call) {
  return Checked(call.results[0].sizes.back()) * 4 * Cells<Ranked>::width;
}

/// Floats are in their total order, and of equal elements the earlier comes first. It keeps up to 2k candidates, and
/// drops the worse half whenever there are that many.
[[gnu::cold]] constexpr Result<void> topk(const Call& call) {
  const View& operand = call.operands[0];
  const View& values = call.results[0];
  const View& positions = call.results[1];
  if (is_complex(operand.type)) return error("topk: {} is complex and so has no order", {operand.shape()});
  const bool largest = call.attributes.get<bool>(Key::largest, true);
  const Index last = operand.rank() - 1;
  const Index k = values.sizes[last];
  const Cells<Ranked> candidates{call.scratch};

  for (const Dims& line : Indices(first_of(operand.sizes, last))) {
    const auto element = [&](const View& view, Index i) { return view.at(line) + i * step_of(view, last); };
    Index count = 0;
    bool has_best = false;
    for (Index i = 0; i < operand.sizes[last]; ++i) {
      const Index rising = order_key(load(operand.type, element(operand, i)));
      const Index key = largest ? ~rising : rising;
      if (!has_best || key < candidates[k - 1].key) candidates.set(count++, {key, i});
      if (count < 2 * k && i + 1 < operand.sizes[last]) continue;
      const Cells<Ranked> sorted =
          merge_sorted(candidates, candidates.from(2 * k), count, [](Ranked a, Ranked b) { return a.key < b.key; });
      for (count = 0; count < k; ++count) candidates.set(count, sorted[count]);
      has_best = true;
    }
    for (Index i = 0; i < k; ++i) {
      move_element(operand.type, element(operand, candidates[i].position), values.type, element(values, i));
      store(positions.type, element(positions, i), Number::of_signed(candidates[i].position));
    }
  }
  return {};
}

}  // namespace xshape::detail::reference
