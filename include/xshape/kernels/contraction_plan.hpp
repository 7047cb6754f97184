// Plans a contraction: sums of products of two strided arrays. Every dot is one, and so is a convolution without
// padding. The plan sees it as a batch of matrix products, whose rows, columns and depth may each be several loops.
#pragma once

#include "xshape/kernels/matrix_kernels.hpp"
#include "xshape/kernels/matrix_loops.hpp"

#ifndef TUNE
#define TUNE(name, value) (value)
#endif

namespace xshape::detail::kernels::matrix {

/// For each iteration of `kept`, out is the sum of a * b over the iterations of `summed`.
struct Contraction {
  Loops kept;
  Loops summed;
};

enum class Method { nothing, tiles, inner_products, scaled_rows };

/// Where the pieces of the scratch memory start, in bytes.
struct ScratchLayout {
  int64_t a_rows, out_rows, a_depth, b_depth, b_columns, copied_rows, staged_rows;  // tables of offsets
  int64_t copied_a, panels, staged_out;
};

struct ContractionPlan {
  MatrixNeeds needs;
  const Kernels* kernels = nullptr;
  Method method = Method::nothing;
  bool swapped = false;  // a is the rhs, and b the lhs
  /// Rows step through a alone, and columns through b alone. Columns are evenly spaced in the output.
  Loops batch, rows, columns, depth;
  int64_t batch_count = 0, row_count = 0, column_count = 0, depth_count = 0;
  int64_t row_block = 0, column_block = 0, depth_block = 0;
  PackKernel pack_a = nullptr;  // null if a is read in place
  PackKernel pack_b = nullptr;
  bool b_in_place = false;  // tiles pack only the columns that do not fill a panel
  bool staged = false;      // the output's columns are not neighbours, so sums go through the scratch memory
  ScratchLayout scratch{};
  int64_t x1 = TUNE(PFA, 1), x2 = TUNE(PFB, 24), x3 = TUNE(PFC, 1);
};

/// Up to this many rows, tiles cannot repay the packing of b.
inline constexpr int64_t few_rows = 4;
/// A last block of rows takes up to this many more, so that its tiles can be of nearly equal heights.
inline constexpr int64_t extra_rows = int64_t{3} * tile_height;

/// Decides which operand is a. Vectors run along b's side: the output's minor one, unless inner products suit.
inline bool is_better_swapped(const Contraction& contraction, const Kernels& kernels) {
  struct Side {
    int64_t count = 1;
    int64_t least_step = INT64_MAX;
  };
  Side lhs;
  Side rhs;
  for (const Loop& loop : contraction.kept) {
    if (loop.size == 1 || (loop.step.a != 0 && loop.step.b != 0)) continue;
    Side& side = loop.step.b == 0 ? lhs : rhs;
    side = {side.count * loop.size, smaller(side.least_step, loop.step.out)};
  }
  const bool lhs_is_longer = lhs.count > rhs.count;
  if (smaller(lhs.count, rhs.count) <= few_rows) {
    const Array longer = lhs_is_longer ? &Steps::a : &Steps::b;
    Loops depth;
    for (const Loop& loop : contraction.summed) insert_sorted(depth, loop, longer);
    if (iterations(depth) >= 4 * kernels.lanes && has_even_step(depth, longer, kernels.element)) return lhs_is_longer;
  }
  return lhs.least_step < rhs.least_step;
}

inline void sort_loops(ContractionPlan& plan, const Contraction& contraction) {
  bool has_terms = true;
  for (const Loop& loop : contraction.summed) has_terms = has_terms && loop.size != 0;
  // Without terms the operands may be null, and every offset into them must be 0.
  const auto oriented = [&](const Loop& loop) {
    const Steps step = has_terms ? loop.step : Steps{0, 0, loop.step.out};
    return Loop{loop.size, plan.swapped ? Steps{step.b, step.a, step.out} : step};
  };
  for (const Loop& given : contraction.kept) {
    const Loop loop = oriented(given);
    const bool is_row = loop.step.b == 0 && (has_terms || loop.step.out != plan.kernels->element);
    insert_sorted(is_row ? plan.rows : loop.step.a == 0 ? plan.columns : plan.batch, loop, &Steps::out);
  }
  if (!has_terms) plan.depth.push_back({0, {}});
  // The depth follows the operand that is read in place: b if there are few rows, otherwise a.
  const Array leader = iterations(plan.rows) <= few_rows ? &Steps::b : &Steps::a;
  for (const Loop& loop : contraction.summed) {
    if (has_terms) insert_sorted(plan.depth, oriented(loop), leader);
  }
  for (Loops* loops : {&plan.rows, &plan.columns, &plan.depth}) merge_neighbours(*loops);
  plan.row_count = iterations(plan.rows);
  plan.depth_count = iterations(plan.depth);
}

inline void choose_method(ContractionPlan& plan) {
  const Kernels& kernels = *plan.kernels;
  const Loop column = innermost(plan.columns);
  plan.method = Method::tiles;
  if (plan.row_count <= few_rows && plan.depth_count >= kernels.lanes &&
      has_even_step(plan.depth, &Steps::b, kernels.element)) {
    plan.method = Method::inner_products;
  } else if (plan.row_count <= TUNE(SCALED, 2) && column.step.b == kernels.element && column.size >= kernels.lanes) {
    plan.method = Method::scaled_rows;
  }
  // Outer loops that do not fit the method join the batch.
  while (plan.columns.size() > 1 &&
         (plan.method == Method::scaled_rows || !has_even_step(plan.columns, &Steps::out, column.step.out))) {
    insert_sorted(plan.batch, plan.columns[0], &Steps::out);
    plan.columns.erase(0);
  }
  merge_neighbours(plan.batch);
  plan.batch_count = iterations(plan.batch);
  plan.column_count = iterations(plan.columns);
  plan.staged = plan.column_count > 1 && column.step.out != kernels.element;
}

inline PackKernel pack_kernel(const Kernels& kernels, const Loops& rows, const Loops& columns, Array array) {
  const Loop column = innermost(columns);
  if (column.step.*array == kernels.element && (columns.size() == 1 || column.size >= 4)) return kernels.copy;
  return has_even_step(rows, array, kernels.element) ? kernels.transpose : kernels.gather;
}

inline void choose_packing(ContractionPlan& plan) {
  const Kernels& kernels = *plan.kernels;
  const bool a_is_contiguous = has_even_step(plan.depth, &Steps::a, kernels.element);
  if (plan.method == Method::inner_products && !a_is_contiguous) plan.pack_a = kernels.gather;
  if (plan.method != Method::tiles) return;

  // A transposed a has a cache line for each step of the depth, which is too many to keep from one panel to the next.
  const bool a_is_transposed = magnitude(innermost(plan.depth).step.a) > 4 * cache_line;
  if ((a_is_transposed || TUNE(PA, 0)) && plan.depth_count > 32 && plan.column_count > 2 * kernels.panel_width) {
    plan.pack_a = pack_kernel(kernels, plan.rows, plan.depth, &Steps::a);
  }
  plan.pack_b = pack_kernel(kernels, plan.depth, plan.columns, &Steps::b);
  const int64_t b_step = innermost(plan.depth).step.b;
  const bool b_fits_level_one = magnitude(b_step) * plan.depth_count <= TUNE(INPLACE, 64 << 10);
  plan.b_in_place = (b_fits_level_one || plan.row_count <= TUNE(INPLACEROWS, tile_height)) &&
                    has_even_step(plan.columns, &Steps::b, kernels.element) &&
                    has_even_step(plan.depth, &Steps::b, b_step);
}

/// The size of the fewest equal blocks of about `limit` at most that cover `count`, in whole multiples.
constexpr int64_t even_block(int64_t count, int64_t limit, int64_t multiple) {
  return round_up(count <= limit ? larger(count, 1) : divide_up(count, divide_up(count, limit)), multiple);
}

/// A tile's rows of a stay in the first-level cache while the block of b streams by from the second.
inline void choose_blocks(ContractionPlan& plan) {
  const Kernels& kernels = *plan.kernels;
  int64_t depth_limit = TUNE(KB, 2304) / kernels.element;
  if (plan.method == Method::inner_products) depth_limit = (16 << 10) / kernels.element;
  if (plan.method == Method::tiles && plan.b_in_place && plan.row_count <= TUNE(INPLACEROWS, tile_height) && plan.column_count > 4 * kernels.panel_width) depth_limit = TUNE(THIN, 16);
  plan.depth_block = even_block(plan.depth_count, depth_limit, kernels.lanes);

  const int64_t column_limit = plan.method == Method::tiles ? TUNE(BB, 256 << 10) / (plan.depth_block * kernels.element) : 2048;
  plan.column_block = even_block(plan.column_count, smaller(column_limit, 2048), kernels.panel_width);
  plan.row_block = plan.column_block > 256 && plan.pack_a == nullptr ? TUNE(RB, 4 * tile_height) : TUNE(RB, 8 * tile_height);
}

inline void lay_out_scratch(ContractionPlan& plan) {
  int64_t& used = plan.needs.scratch_bytes;
  const auto take = [&used](int64_t bytes) {
    const int64_t start = used;
    used += round_up(bytes, cache_line);
    return start;
  };
  constexpr int64_t offset = sizeof(int64_t);
  const int64_t element = plan.kernels->element;
  const int64_t rows = smaller(plan.row_count, plan.row_block + extra_rows);
  const int64_t panel_columns = plan.b_in_place ? plan.kernels->panel_width : plan.column_block;
  plan.scratch = {.a_rows = take(rows * offset),
                  .out_rows = take(rows * offset),
                  .a_depth = take(plan.depth_block * offset),
                  .b_depth = take(plan.depth_block * offset),
                  .b_columns = take(plan.column_block * offset),
                  .copied_rows = take(plan.pack_a != nullptr ? (rows + plan.depth_block) * offset : 0),
                  .staged_rows = take(plan.staged ? rows * offset : 0),
                  .copied_a = take(plan.pack_a != nullptr ? rows * (plan.depth_block * element + cache_line) : 0),
                  .panels = take(plan.pack_b != nullptr ? plan.depth_block * panel_columns * element : 0),
                  .staged_out = take(plan.staged ? rows * plan.column_block * element : 0)};
}

/// The bytes of one batch item of b when it is packed ahead: panel after panel, each of the whole depth.
inline int64_t packed_item_bytes(const ContractionPlan& plan) {
  return round_up(plan.column_count, plan.kernels->panel_width) * plan.depth_count * plan.kernels->element;
}

inline void state_needs(ContractionPlan& plan) {
  const int64_t element = plan.kernels->element;
  // Reading b from memory takes as long as multiplying it by several rows.
  const int64_t outputs = plan.batch_count * larger(plan.row_count, few_rows) * plan.column_count;
  plan.needs.max_parts = parts_for(static_cast<double>(outputs) * static_cast<double>(plan.depth_count));

  bool repeats_b = false;
  for (const Loop& loop : plan.batch) repeats_b = repeats_b || loop.step.b == 0;
  const bool is_mostly_zeros = 4 * plan.column_count < plan.kernels->panel_width;
  if (plan.method == Method::tiles && !repeats_b && !is_mostly_zeros) {
    plan.needs.packed_bytes = plan.batch_count * packed_item_bytes(plan);
  }
  plan.needs.packed_operand = plan.swapped ? 0 : 1;

  int64_t run = plan.staged ? 1 : smaller(plan.column_count, plan.column_block);
  for (const Loops* loops : {&plan.rows, &plan.batch}) {
    if (innermost(*loops).step.out == run * element) run *= innermost(*loops).size;
  }
  plan.needs.epilogue_run = smaller(run, Finisher::run_bytes / element);
}

[[gnu::noinline]] inline ContractionPlan plan_contraction(const Contraction& contraction, const Kernels& kernels) {
  ContractionPlan plan;
  plan.kernels = &kernels;
  for (const Loop& loop : contraction.kept) {
    if (loop.size == 0) return plan;
  }
  plan.swapped = is_better_swapped(contraction, kernels);
  sort_loops(plan, contraction);
  choose_method(plan);
  choose_packing(plan);
  choose_blocks(plan);
  lay_out_scratch(plan);
  state_needs(plan);
  return plan;
}

}  // namespace xshape::detail::kernels::matrix
