// Copies one strided array to another: a slice, a broadcast, a reversal or a transposition.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/copy/tile.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/kernel.hpp"

namespace xshape::detail::kernels {

struct CopyPlan {
  struct Axis {
    std::int64_t size = 1;
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  std::int64_t tasks = 0;

  CopyFunction copy = nullptr;
  int width = 0;
  /// The plane that is cut into tiles, and the size of a whole tile.
  Axis rows, columns;
  std::int64_t tile_rows = 1;
  std::int64_t tile_columns = 1;
  /// Innermost first. The first two step from tile to tile within the plane.
  SmallVector<Axis> outer;
  std::int64_t tiles = 0;
  std::int64_t tiles_in_task = 1;
};

/// The axes in the order of the target's memory, innermost first, merged where both arrays allow it.
[[gnu::cold]] inline SmallVector<CopyPlan::Axis> copy_axes(Integers sizes, Integers from_strides, Integers to_strides) {
  const auto magnitude = [](std::int64_t stride) { return larger(stride, -stride); };
  SmallVector<CopyPlan::Axis> axes;
  for (std::int64_t i = 0; i < sizes.size(); ++i) {
    std::int64_t place = 0;
    while (place < axes.size() && magnitude(axes[place].to) < magnitude(to_strides[i])) ++place;
    if (sizes[i] != 1) axes.insert(place, {sizes[i], from_strides[i], to_strides[i]});
  }
  for (std::int64_t i = axes.size() - 1; i > 0; --i) {
    CopyPlan::Axis& inner = axes[i - 1];
    if (axes[i].from != inner.size * inner.from || axes[i].to != inner.size * inner.to) continue;
    inner.size *= axes[i].size;
    axes.erase(i);
  }
  while (axes.size() < 2) axes.push_back({});
  return axes;
}

/// The arrays have the same sizes and width, and do not overlap.
[[gnu::cold]] inline CopyPlan plan_copy(CopyFunction copy, const View& from, const View& to) {
  CopyPlan plan;
  if (to.sizes.contains(0)) return plan;
  plan.copy = copy;
  plan.width = byte_width(to.type);

  // Columns run along the target's memory. In a transposition, rows run along the source's.
  SmallVector<CopyPlan::Axis> axes = copy_axes(to.sizes, from.strides, to.strides);
  std::int64_t row_axis = 1;
  bool transposes = false;
  for (std::int64_t i = 1; i < axes.size() && axes[0].from != 0 && axes[0].from != 1; ++i) {
    if (axes[i].from != 1) continue;
    row_axis = i;
    transposes = true;
  }
  plan.columns = axes[0];
  plan.rows = axes[row_axis];
  plan.tile_columns =
      smaller(plan.columns.size, transposes ? larger(1024, elements_in_task / plan.rows.size) : elements_in_task);
  plan.tile_rows = smaller(plan.rows.size, larger(transposes ? 16 : 1, elements_in_task / plan.tile_columns));

  const auto in_steps_of = [](const CopyPlan::Axis& axis, std::int64_t step) {
    return CopyPlan::Axis{divide_up(axis.size, step), axis.from * step, axis.to * step};
  };
  plan.outer = {in_steps_of(plan.columns, plan.tile_columns), in_steps_of(plan.rows, plan.tile_rows)};
  for (std::int64_t i = 1; i < axes.size(); ++i) {
    if (i != row_axis) plan.outer.push_back(axes[i]);
  }
  plan.tiles = 1;
  for (const CopyPlan::Axis& axis : plan.outer) plan.tiles *= axis.size;
  plan.tiles_in_task = divide_up(elements_in_task, plan.tile_rows * plan.tile_columns);
  plan.tasks = divide_up(plan.tiles, plan.tiles_in_task);
  return plan;
}

inline void run(const CopyPlan& plan, const void* from, void* to, Share share) {
  const auto [first_task, end_task] = share.of(plan.tasks);
  const std::int64_t end = smaller(plan.tiles, end_task * plan.tiles_in_task);
  for (std::int64_t tile = first_task * plan.tiles_in_task; tile < end; ++tile) {
    std::int64_t from_offset = 0;
    std::int64_t to_offset = 0;
    std::int64_t in_plane[2] = {};
    for (std::int64_t i = 0, rest = tile; rest != 0; rest /= plan.outer[i++].size) {
      const std::int64_t index = rest % plan.outer[i].size;
      from_offset += index * plan.outer[i].from;
      to_offset += index * plan.outer[i].to;
      if (i < 2) in_plane[i] = index;
    }
    plan.copy(static_cast<const std::byte*>(from) + from_offset * plan.width,
              static_cast<std::byte*>(to) + to_offset * plan.width,
              {smaller(plan.tile_rows, plan.rows.size - in_plane[1] * plan.tile_rows),
               smaller(plan.tile_columns, plan.columns.size - in_plane[0] * plan.tile_columns),
               {plan.rows.from, plan.columns.from},
               {plan.rows.to, plan.columns.to}});
  }
}

}  // namespace xshape::detail::kernels
