// Nests of loops over two operands and an output, and tables of the offsets they visit.
#pragma once

#include "xshape/core/checked.hpp"
#include "xshape/core/small_vector.hpp"
#include "xshape/kernels/matrix/job.hpp"

namespace xshape::detail::kernels::matrix {

constexpr int64_t round_up(int64_t n, int64_t multiple) { return divide_up(n, multiple) * multiple; }
constexpr int64_t magnitude(int64_t n) { return n < 0 ? -n : n; }

/// A distance in bytes within each of the three arrays.
struct Steps {
  int64_t a = 0;
  int64_t b = 0;
  int64_t out = 0;

  constexpr Steps operator*(int64_t n) const { return {a * n, b * n, out * n}; }
  constexpr Steps operator+(const Steps& other) const { return {a + other.a, b + other.b, out + other.out}; }
  constexpr bool operator==(const Steps&) const = default;
};

/// In bytes. Nothing steps through an empty array or along a dimension of size 1, whatever the stride says.
inline int64_t step_of(const View& view, int64_t dim) {
  return view.sizes[dim] == 1 || view.sizes.contains(0) ? 0 : reference::step_of(view, dim);
}

/// Names one of the three arrays.
using Array = int64_t Steps::*;

struct Loop {
  int64_t size = 1;
  Steps step{};

  constexpr bool operator==(const Loop&) const = default;
};

/// Outermost first. An index counts the iterations of the whole nest.
using Loops = SmallVector<Loop>;

/// Out of line, since a list that can grow makes a lot of code.
[[gnu::noinline]] inline void append(Loops& loops, const Loop& loop) { loops.push_back(loop); }

inline int64_t iterations(const Loops& loops) {
  int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.size;
  return count;
}

/// Beside a loop of size 0, the others may be too long to count.
inline bool has_no_iterations(const Loops& loops) {
  for (const Loop& loop : loops) {
    if (loop.size == 0) return true;
  }
  return false;
}

inline Loop innermost(const Loops& loops) { return loops.empty() ? Loop{} : loops.back(); }

inline Steps offsets_at(const Loops& loops, int64_t index) {
  Steps offsets;
  for (int64_t i = loops.size() - 1; i > 0; --i) {
    offsets = offsets + loops[i].step * (index % loops[i].size);
    index /= loops[i].size;
  }
  return loops.empty() ? offsets : offsets + loops[0].step * index;
}

/// Whether iteration i is at offset `i * step` of the array.
inline bool has_even_step(const Loops& loops, Array array, int64_t step) {
  for (int64_t i = loops.size() - 1; i >= 0; --i) {
    if (loops[i].step.*array != step) return false;
    step *= loops[i].size;
  }
  return true;
}

/// Adds a loop where it keeps the longest steps through the array outermost. A single iteration needs no loop.
[[gnu::noinline]] inline void insert_sorted(Loops& loops, const Loop& loop, Array array) {
  if (loop.size == 1) return;
  int64_t position = loops.size();
  append(loops, loop);
  for (; position > 0 && magnitude(loops[position - 1].step.*array) < magnitude(loop.step.*array); --position) {
    loops[position] = loops[position - 1];
  }
  loops[position] = loop;
}

/// Makes one loop of neighbours that step through all three arrays as one.
[[gnu::noinline]] inline void merge_neighbours(Loops& loops) {
  for (int64_t i = loops.size() - 1; i > 0; --i) {
    if (loops[i - 1].step != loops[i].step * loops[i].size) continue;
    loops[i - 1] = {loops[i - 1].size * loops[i].size, loops[i].step};
    loops.erase(i);
  }
}

/// list[i] = first + i * step
[[gnu::noinline]] inline int64_t* list_steps(int64_t* list, int64_t count, int64_t first, int64_t step) {
  using Pair [[gnu::vector_size(16)]] = int64_t;
  Pair pair{first, first + step};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4, pair += 4 * step) {
    const Pair next = pair + 2 * step;
    __builtin_memcpy(list + i, &pair, sizeof pair);
    __builtin_memcpy(list + i + 2, &next, sizeof next);
  }
  for (; i < count; ++i) list[i] = first + i * step;
  return list;
}

/// A list of rows ends in this many repeats of its last entry, which fill the last tile.
inline constexpr int64_t most_repeats = 3;

inline const int64_t* with_repeats(int64_t* list, int64_t count) {
  for (int64_t i = 0; i < most_repeats; ++i) list[count + i] = list[count - 1];
  return list;
}

/// Iteration i of some range is at `start + list[i]`.
struct Offsets {
  int64_t start = 0;
  const int64_t* list = nullptr;
};

/// Lists the offsets of ranges of a nest in borrowed memory, and reuses the last list where it can.
class OffsetTable {
 public:
  OffsetTable(const Loops& loops, Array array, int64_t* list)
      : loops_(loops), array_(array), list_(list), inner_(innermost(loops)) {}

  Offsets operator()(Range range) {
    // All ranges of a single loop have the same list, from different starts.
    const int64_t shift = loops_.size() <= 1 ? range.begin : 0;
    range = {range.begin - shift, range.end - shift};
    if (range.begin != listed_.begin || range.end > listed_.end) fill(range);
    return {shift * (inner_.step.*array_), list_};
  }

  Offsets of_rows(Range range) {
    const Offsets offsets = (*this)(range);
    listed_.end = listed_.begin + range.size();
    return {offsets.start, with_repeats(list_, range.size())};
  }

 private:
  [[gnu::noinline]] void fill(Range range) {
    const int64_t step = inner_.step.*array_;
    listed_ = range;
    if (loops_.size() <= 1) {
      list_steps(list_, range.size(), 0, step);
      return;
    }
    int64_t count = inner_.size - range.begin % inner_.size;
    for (int64_t index = range.begin; index < range.end; index += count, count = inner_.size) {
      list_steps(list_ + (index - range.begin), smaller(count, range.end - index), offsets_at(loops_, index).*array_,
                 step);
    }
  }

  const Loops& loops_;
  Array array_;
  int64_t* list_;
  Loop inner_;
  Range listed_;
};

}  // namespace xshape::detail::kernels::matrix
