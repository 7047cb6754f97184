// reduce-window on a dense array. A window is a box, so it can be folded one dimension at a time, outermost first.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/kernels/reduce/fold.hpp"

namespace xshape::detail::kernels {

/// Result i combines the operand's elements i * stride - padding_low + k * dilation for k < window, where they exist.
struct PoolDimension {
  std::int64_t size = 1;
  std::int64_t result_size = 1;
  std::int64_t window = 1;
  std::int64_t stride = 1;
  std::int64_t padding_low = 0;
  std::int64_t dilation = 1;

  std::int64_t extent() const { return (window - 1) * dilation + 1; }
  bool is_untouched() const { return window == 1 && stride == 1 && padding_low == 0 && result_size == size; }
  /// Whether each window holds all up to its own position, or all from it on: how HLO writes a cumulative sum.
  bool is_running() const {
    const bool is_one_sided = padding_low == 0 || padding_low == window - 1;
    return is_one_sided && stride == 1 && dilation == 1 && window >= size && result_size == size && size > 1;
  }
};

struct PoolPlan {
  struct Level : PoolDimension {
    /// The elements under one index of this dimension, in the operand and in the result.
    std::int64_t slab = 1;
    std::int64_t result_slab = 1;
    std::int64_t buffer = 0;  // bytes into the scratch
    std::int64_t piece = 1;   // how many results are worked on at a time

    /// In elements. A distance that leaves the operand is never taken, and must not overflow.
    std::int64_t distance(std::int64_t indices) const { return smaller(indices, size) * slab; }
  };

  /// The elements that the last level may fold before it drops those between strides.
  static constexpr std::int64_t line_buffer = 1024;

  std::int64_t tasks = 0;
  std::int64_t scratch_bytes = 0;

  Folds folds;
  CopyFunction copy = nullptr;
  /// The first is the leading untouched dimensions as one; the trailing untouched ones are the last level's slab.
  SmallVector<Level> levels;
  /// Tasks share out the pairs of an index of the first level and an index of the second.
  std::int64_t pairs_in_task = 1;
};

[[gnu::cold]] inline PoolPlan plan_pool(const Folds& folds, CopyFunction copy, Span<const PoolDimension> dimensions) {
  PoolPlan plan{.folds = folds, .copy = copy, .levels = {PoolPlan::Level{}}};
  Checked results = 1;
  bool is_empty = false;
  for (const PoolDimension& dimension : dimensions) {
    if (dimension.result_size == 0) return plan;
    results *= dimension.result_size;
    is_empty |= dimension.size == 0;
  }
  const PoolDimension only_padding{.size = 0, .result_size = results.value};
  if (is_empty) dimensions = {&only_padding, 1};

  std::int64_t begin = 0;
  std::int64_t end = dimensions.size();
  std::int64_t slab = 1;
  for (; end > 0 && dimensions[end - 1].is_untouched(); --end) slab *= dimensions[end - 1].size;
  for (; begin < end && dimensions[begin].is_untouched(); ++begin) plan.levels[0].size *= dimensions[begin].size;
  plan.levels[0].result_size = plan.levels[0].size;
  for (std::int64_t i = begin; i < end; ++i) plan.levels.push_back({dimensions[i]});
  if (begin == end) plan.levels.push_back({});

  std::int64_t result_slab = slab;
  for (std::int64_t i = plan.levels.size() - 1; i >= 0; --i) {
    PoolPlan::Level& level = plan.levels[i];
    level.padding_low = larger(level.padding_low, -level.size);  // To crop more than all changes nothing.
    level.slab = slab;
    level.result_slab = result_slab;
    level.buffer = plan.scratch_bytes;
    // What neighbouring pieces share is folded twice, so a piece spans several windows.
    level.piece = divide_up(larger(2048 / larger(1, slab), 4 * smaller(level.extent(), level.size) + 1), level.stride);
    std::int64_t buffered = i == 0 ? 0 : slab;
    if (i + 1 == plan.levels.size()) buffered = PoolPlan::line_buffer;
    plan.scratch_bytes += 64 * divide_up(buffered * folds.width, 64);
    slab *= level.size;
    result_slab *= level.result_size;
  }
  const PoolPlan::Level& second = plan.levels[1];
  plan.pairs_in_task = divide_up(elements_in_task, larger(1, second.slab * smaller(second.window, second.size)));
  if (second.is_running() && plan.levels.size() == 2)
    plan.pairs_in_task = second.size * divide_up(elements_in_task, second.size * second.slab);
  plan.tasks = divide_up(plan.levels[0].size * second.result_size, plan.pairs_in_task);
  return plan;
}

struct Pooler {
  const PoolPlan& plan;
  const void* init;
  std::byte* scratch;

  /// Results [begin, end) of one level. `operand` is that level's index `origin`, and `result` its index 0.
  void pool(std::int64_t depth, const std::byte* operand, std::int64_t origin, std::byte* result, std::int64_t begin,
            std::int64_t end) const {
    const PoolPlan::Level& level = plan.levels[depth];
    const std::int64_t width = plan.folds.width;
    const std::int64_t tap_stride = level.distance(level.dilation);
    const bool is_last = depth + 1 == plan.levels.size();
    if (is_last && level.is_running() && end - begin == level.size) return pool_running(level, operand, result);
    for (std::int64_t i = begin; i < end;) {
      const std::int64_t start = i * level.stride - level.padding_low;
      const std::int64_t first_tap = start >= 0 ? 0 : divide_up(-start, level.dilation);
      const std::int64_t room = level.size - start;
      const std::int64_t taps =
          larger(0, (level.extent() <= room ? level.window : divide_up(larger(0, room), level.dilation)) - first_tap);
      const std::byte* from =
          taps == 0 ? operand : operand + (start + first_tap * level.dilation - origin) * level.slab * width;
      std::byte* to = result + i * level.result_slab * width;

      if (is_last && taps == level.window) {
        i += pool_whole_windows(level, from, to, end - i, room);
        continue;
      }
      if (is_last || taps == 0) {
        plan.folds.columns_by_halves(to, {init}, {from, taps, level.result_slab, tap_stride});
      } else if (taps == 1) {
        pool(depth + 1, from, 0, to, 0, plan.levels[depth + 1].result_size);
      } else {
        pool_slabs(depth, from, taps, to);
      }
      ++i;
    }
  }

  void pool_running(const PoolPlan::Level& level, const std::byte* operand, std::byte* result) const {
    const std::int64_t width = plan.folds.width;
    const std::int64_t step = level.padding_low == 0 ? -level.slab : level.slab;
    std::int64_t at = step < 0 ? (level.size - 1) * level.slab * width : 0;
    if (level.slab < 8) {
      for (std::int64_t i = 0; i < level.slab; ++i, at += width)
        plan.folds.running(result + at, init, operand + at, level.size, step);
      return;
    }
    // Each block is folded by itself and then joined to the one before, so that a long sum does not drift.
    constexpr std::int64_t block = 1024;
    const auto place = [&](std::int64_t i) { return at + i * step * width; };
    for (std::int64_t first = 0; first < level.size; first += block) {
      const std::int64_t end = smaller(level.size, first + block);
      Seed seed{first == 0 ? init : plan.folds.identity};
      for (std::int64_t i = first; i < end; seed = {result + place(i++), true})
        plan.folds.columns(result + place(i), seed, {operand + place(i), 1, level.slab});
      for (std::int64_t i = first; i < end && first > 0; ++i)
        plan.folds.columns(result + place(i), {result + place(i), true}, {result + place(first - 1), 1, level.slab});
    }
  }

  /// Folds `taps` slabs into one and hands that to the next level, in pieces that stay in L1.
  void pool_slabs(std::int64_t depth, const std::byte* from, std::int64_t taps, std::byte* to) const {
    const PoolPlan::Level& level = plan.levels[depth];
    const PoolPlan::Level& next = plan.levels[depth + 1];
    const std::int64_t width = plan.folds.width;
    const std::int64_t tap_stride = level.distance(level.dilation);
    std::byte* folded = scratch + level.buffer;
    for (std::int64_t begin = 0, end = 0; begin < next.result_size; begin = end) {
      end = smaller(next.result_size, begin + next.piece);
      const std::int64_t low = larger(0, begin * next.stride - next.padding_low);
      const std::int64_t high = smaller(next.size, (end - 1) * next.stride - next.padding_low + next.extent());
      if (low < high) {
        const std::byte* first = from + low * next.slab * width;
        plan.folds.columns_by_halves(folded, {first, true},
                                     {first + tap_stride * width, taps - 1, (high - low) * next.slab, tap_stride});
      }
      pool(depth + 1, folded, low, to, begin, end);
    }
  }

  /// Some of the windows, at most `most`, that lie wholly within the next `room` indices; returns how many. Where a
  /// slab would not fill registers, every position is folded and each `stride`-th one kept.
  std::int64_t pool_whole_windows(const PoolPlan::Level& level, const std::byte* from, std::byte* to, std::int64_t most,
                                  std::int64_t room) const {
    const std::int64_t tap_stride = level.distance(level.dilation);
    const std::int64_t step = level.distance(level.stride);
    std::int64_t count = smaller(most, (room - level.extent()) / level.stride + 1);
    if (level.stride == 1) {
      plan.folds.columns_by_halves(to, {init}, {from, level.window, count * level.slab, tap_stride});
    } else if (step <= 16) {
      count = smaller(count, PoolPlan::line_buffer / step);
      std::byte* folded = scratch + level.buffer;
      plan.folds.columns_by_halves(folded, {init}, {from, level.window, (count - 1) * step + level.slab, tap_stride});
      plan.copy(folded, to,
                level.slab == 1 ? CopiedTile{1, count, {0, step}, {0, 1}}
                                : CopiedTile{count, level.slab, {step, 1}, {level.slab, 1}});
    } else {
      plan.folds.columns_by_halves(to, {init}, {from, level.window, level.slab, tap_stride, count, step});
    }
    return count;
  }
};

/// Padding takes no part. The initial value enters each result once.
class PoolKernel final : public Kernel {
 public:
  static constexpr const char* name = "pool";
  static constexpr bool needs_dense = true;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::reduce_window});

  static constexpr Working working(const Signature& op) {
    const ElementType type = widened(op.result);
    const bool suits = is_integer(type) || (is_floating(type) && ChainOpcodes::contains(op.reducer));
    const bool folds = op.operand == op.result && FoldOpcodes::contains(op.reducer);
    return folds && suits && byte_width(type) >= 4 ? Working{type} : Working{};
  }

  static bool accepts(const Call& call) {
    const Dims dilation = call.attributes.list(Key::window_base_dilation);
    return dilation == Dims::filled(dilation.size(), 1);
  }

  template <class Scope>
  PoolKernel(Scope, const Call& call)
      : PoolKernel(find_folds<PoolKernel, Scope>(call.reducer, call.results[0].type),
                   copy_function<PoolKernel, Scope>(call.results[0].type), call) {}

  void run(const Work& work) const override {
    const Range mine = work.share.of(plan_.tasks);
    if (mine.size() == 0) return;
    const Pooler pooler{plan_, work.operands[1], work.scratch};
    const PoolPlan::Level& outer = plan_.levels[0];
    const Index line = plan_.levels[1].result_size;
    const Index end = smaller(outer.size * line, mine.end * plan_.pairs_in_task);
    for (Index pair = mine.begin * plan_.pairs_in_task; pair < end; pair += line - pair % line) {
      const Index index = pair / line;
      pooler.pool(1, work.operand(0) + index * outer.slab * plan_.folds.width, 0,
                  work.result() + index * outer.result_slab * plan_.folds.width, pair % line,
                  smaller(line, end - index * line));
    }
  }

 private:
  [[gnu::cold]] PoolKernel(const Folds& folds, CopyFunction copy, const Call& call) {
    const auto window = call.attributes.get<Window>();
    SmallVector<PoolDimension> dimensions;
    for (const Index size : call.operands[0].sizes) {
      const WindowDim dim = window[dimensions.size()];
      dimensions.push_back(
          {size, call.results[0].sizes[dimensions.size()], dim.size, dim.stride, dim.padding_low, dim.window_dilation});
    }
    plan_ = plan_pool(folds, copy, dimensions);
    needs = Needs::for_tasks(plan_.tasks, plan_.scratch_bytes);
  }

  PoolPlan plan_;
};

}  // namespace xshape::detail::kernels
