// Plans a contraction: sums of products of two strided arrays. Every dot is one, and so is a convolution without
// padding. The plan sees it as a batch of matrix products, whose rows, columns and depth may each be several loops.
#pragma once

#include "xshape/kernels/matrix/loops.hpp"
#include "xshape/kernels/matrix/micro_kernels.hpp"

namespace xshape::detail::kernels::matrix {

/// An operand of narrower elements than the sums, and the kernels that read it as their b.
struct NarrowWeights {
  int64_t element = 0;  // bytes; 0 if there is none
  bool is_a = false;
  ThinKernel inner_products = nullptr, scaled_rows = nullptr;
};

/// For each iteration of `kept`, out is the sum of a * b over the iterations of `summed`.
struct Contraction {
  Loops kept;
  Loops summed;
  bool a_has_windows = false;  // so that packing it copies elements several times over, or one by one
  int64_t padded_run = 0;      // if a has padding: the steps of the depth that are all padding or none
  NarrowWeights narrow{};
};

enum class Method { nothing, tiles, inner_products, scaled_rows };

/// Where the pieces of the scratch memory start, in bytes.
struct ScratchLayout {
  int64_t a_rows, out_rows, a_depth, b_depth, b_columns, copied_rows, staged_rows, sorted_rows;  // tables of offsets
  int64_t copied_a, panels, last_columns, staged_out, totals;
};

struct ContractionPlan {
  Needs needs;
  const Kernels* kernels = nullptr;
  Method method = Method::nothing;
  bool swapped = false;  // a is the rhs, and b the lhs
  /// Rows step through a alone, and columns through b alone. Columns are evenly spaced in the output.
  Loops batch, rows, columns, depth;
  int64_t batch_count = 0, row_count = 0, column_count = 0, depth_count = 0;
  int64_t row_block = 0, column_block = 0, depth_block = 0;
  int64_t b_element = 0;  // bytes
  int64_t span = 0;       // if not 0, sums start again after so much of the depth, and are carried in double precision
  int64_t row_group = 0;  // rows that are finished before the next are begun
  int64_t tiled_columns = 0;  // the few after these would leave most of a vector empty, and go by inner products
  ThinKernel thin_kernel = nullptr;
  PackKernel pack_a = nullptr;  // null if a is read in place
  PackKernel pack_b = nullptr;
  bool b_is_plain = false;    // its rows are contiguous and evenly spaced, so that tiles can read whole vectors of it
  bool b_stays = false;       // and packing those would gain nothing
  bool keeps_panels = false;  // of a whole block of columns, for later blocks of rows
  bool looks_ahead = false;
  bool is_tiny = false;      // an item of the batch is one small block, which is read and written in place
  bool skips_zeros = false;  // some rows of a block are likely to be all zeros
  bool staged = false;       // the output's columns are not neighbours, so sums go through the scratch memory
  ScratchLayout scratch{};
};

// Sizes that were measured to suit first-level caches of 32 KiB and second-level ones of 512 KiB or more.
/// Up to this many rows are one block. Each panel is then used once, and b is read in shallower and wider blocks.
inline constexpr int64_t most_rows_at_once = 256;
inline constexpr int64_t rows_in_block = 96;
inline constexpr int64_t shallow_block = 288;
inline constexpr int64_t deep_block_bytes = 2304;
/// The panels of a block of columns. They stream well from the third-level cache, and a is read again for each block.
inline constexpr int64_t kept_panel_bytes = 2 << 20;
/// The sums of a block of columns, which stay in the second-level cache while the depth is gone through.
inline constexpr int64_t kept_sum_bytes = 256 << 10;
inline constexpr int64_t staged_bytes = 128 << 10;
/// A b that spans no more than this is read in place, or four times as much if its panels are wide and use all sets
/// of the cache.
inline constexpr int64_t most_bytes_in_place = 40 << 10;
/// Shallower blocks lose more on their sums than skipping padding gains.
inline constexpr int64_t least_run_to_skip = 96;
inline constexpr int64_t most_tiny_bytes = 8 << 10;
/// Smaller products find their operands in cache, and prefetching would only cost time.
inline constexpr int64_t least_bytes_to_look_ahead = 256 << 10;
/// With more, the wait for rows of a matters less than the cache that the next ones would take.
inline constexpr int64_t most_columns_to_prefetch_rows = 256;

/// A sum of many more terms than this would drift.
inline constexpr int64_t long_span = 4096;
/// The most rows and columns whose longer sums are carried at once.
inline constexpr int64_t carried_side = 384;

/// Up to this many rows, tiles cannot repay the packing of b.
inline constexpr int64_t few_rows = 4;
/// A last block of rows takes up to this many more, so that its tiles can be of nearly equal heights.
inline constexpr int64_t extra_rows = int64_t{3} * tile_height;

inline constexpr int64_t most_last_columns = int64_t{2} * inner_product_columns;

/// Decides which operand is a. Vectors run along b's side, which is as a rule the output's minor one.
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
  if (lhs.least_step > rhs.least_step) return false;
  if (!contraction.a_has_windows || lhs.least_step != kernels.element || rhs.count <= few_rows)
    return lhs.least_step < rhs.least_step;
  // Channels first. Packing a vector of windows, or transposing one of sums, takes as long as about ten multiply-adds.
  const auto depth = static_cast<double>(iterations(contraction.summed));
  const auto features = static_cast<double>(rhs.count);
  return depth * (features + 10) < depth * static_cast<double>(round_up(rhs.count, kernels.lanes)) + 10 * features;
}

inline void sort_loops(ContractionPlan& plan, const Contraction& contraction) {
  const bool has_terms = !has_no_iterations(contraction.summed);
  // Without terms the operands may be null, and every offset into them must be 0.
  const auto oriented = [&](const Loop& loop) {
    const Steps step = has_terms ? loop.step : Steps{0, 0, loop.step.out};
    return Loop{loop.size, plan.swapped ? Steps{step.b, step.a, step.out} : step};
  };
  for (const Loop& given : contraction.kept) {
    const Loop loop = oriented(given);
    const bool is_row = loop.step.b == 0 && (has_terms || loop.step.out != plan.kernels->element);
    auto& unless_row = loop.step.a == 0 ? plan.columns : plan.batch;
    insert_sorted(is_row ? plan.rows : unless_row, loop, &Steps::out);
  }
  if (!has_terms) append(plan.depth, {0, {}});
  // The depth follows the operand that is read in place: b if there are few rows, otherwise a.
  const Array leader = iterations(plan.rows) <= few_rows ? &Steps::b : &Steps::a;
  for (const Loop& loop : contraction.summed) {
    if (has_terms) insert_sorted(plan.depth, oriented(loop), leader);
  }
  for (Loops* loops : {&plan.rows, &plan.columns, &plan.depth}) merge_neighbours(*loops);
  plan.row_count = iterations(plan.rows);
  plan.depth_count = iterations(plan.depth);
}

inline void choose_method(ContractionPlan& plan, const NarrowWeights& narrow) {
  const Kernels& kernels = *plan.kernels;
  const Loop column = innermost(plan.columns);
  const bool is_too_small_to_pack =
      iterations(plan.columns) < kernels.lanes && plan.row_count <= 8 && plan.depth_count <= 8;
  plan.method = Method::tiles;
  plan.b_element = narrow.element != 0 ? narrow.element : kernels.element;
  if (narrow.element != 0) {
    const bool is_along_depth = has_even_step(plan.depth, &Steps::b, narrow.element);
    plan.method = is_along_depth ? Method::inner_products : Method::scaled_rows;
    plan.thin_kernel = is_along_depth ? narrow.inner_products : narrow.scaled_rows;
  } else if (plan.row_count <= few_rows && (plan.depth_count >= kernels.lanes || is_too_small_to_pack) &&
             has_even_step(plan.depth, &Steps::b, kernels.element)) {
    plan.method = Method::inner_products;
    plan.thin_kernel = plan.row_count == 1 ? kernels.inner_products_of_one : kernels.inner_products;
  } else if ((plan.row_count <= 2 || is_too_small_to_pack) && column.step.b == kernels.element && column.size > 1) {
    plan.method = Method::scaled_rows;
    plan.thin_kernel = kernels.scaled_rows;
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
  plan.tiled_columns = plan.column_count;
  const bool a_is_contiguous = has_even_step(plan.depth, &Steps::a, kernels.element);
  if (plan.method == Method::inner_products && !a_is_contiguous) plan.pack_a = kernels.gather;
  if (plan.method != Method::tiles) return;

  // A transposed a has a cache line for each step of the depth, which is too many to keep from one panel to the next.
  const bool a_is_transposed = magnitude(innermost(plan.depth).step.a) > 4 * cache_line;
  if (a_is_transposed && plan.depth_count > 32 && plan.column_count > kernels.panel_width) {
    plan.pack_a = pack_kernel(kernels, plan.rows, plan.depth, &Steps::a);
  }
  plan.pack_b = pack_kernel(kernels, plan.depth, plan.columns, &Steps::b);
  const int64_t b_step = innermost(plan.depth).step.b;
  plan.b_is_plain =
      has_even_step(plan.columns, &Steps::b, kernels.element) && has_even_step(plan.depth, &Steps::b, b_step);
  const int64_t panel_bytes = kernels.panel_width * kernels.element;
  const bool streams_well = panel_bytes > cache_line && b_step % (2 * panel_bytes) != 0;
  const int64_t most_bytes = (streams_well ? 4 : 1) * most_bytes_in_place;
  plan.b_stays = plan.row_count <= tile_height || magnitude(b_step) <= panel_bytes ||
                 magnitude(b_step) * plan.depth_count <= most_bytes;

  const int64_t rest = plan.column_count % kernels.lanes;
  const bool suits_inner_products =
      (a_is_contiguous || plan.pack_a != nullptr) && plan.depth_count >= 4 * kernels.lanes;
  if (suits_inner_products && 2 * round_up(rest, inner_product_columns) <= kernels.lanes) plan.tiled_columns -= rest;
}

/// The size of the fewest equal blocks of about `limit` at most that cover `count`, in whole multiples.
constexpr int64_t even_block(int64_t count, int64_t limit, int64_t multiple) {
  return round_up(count <= limit ? larger(count, 1) : divide_up(count, divide_up(count, limit)), multiple);
}

inline void choose_blocks(ContractionPlan& plan, int64_t padded_run) {
  const Kernels& kernels = *plan.kernels;
  const int64_t element = kernels.element;
  plan.keeps_panels = plan.row_count > most_rows_at_once;
  plan.row_block = plan.keeps_panels ? rows_in_block : plan.row_count;
  int64_t depth_limit = plan.keeps_panels ? deep_block_bytes / element : shallow_block;
  if (plan.method == Method::inner_products) depth_limit = (16 << 10) / element;
  plan.depth_block = even_block(plan.depth_count, depth_limit, kernels.lanes);

  // In a small image much is padding, which can be skipped if no block of the depth mixes taps.
  const int64_t tap_block = even_block(padded_run, depth_limit, kernels.lanes);
  const Loop inner = innermost(plan.depth);
  plan.skips_zeros = plan.method == Method::tiles && !plan.keeps_panels && padded_run >= least_run_to_skip &&
                     padded_run % tap_block == 0 && inner.step.a == element && inner.size % padded_run == 0 &&
                     plan.tiled_columns == plan.column_count;
  if (plan.skips_zeros) plan.depth_block = tap_block;
  if (plan.depth_count > 4 * long_span && kernels.carry != nullptr) plan.span = round_up(long_span, plan.depth_block);

  const int64_t column_limit = [&]() -> int64_t {
    if (!plan.keeps_panels) return kept_sum_bytes / (plan.row_count * element);
    return plan.span != 0 ? carried_side : kept_panel_bytes / (plan.depth_block * element);
  }();
  plan.column_block =
      even_block(plan.column_count, smaller(column_limit, plan.staged ? 128 : 2048), kernels.panel_width);
  plan.row_group = plan.row_count;
  if (plan.staged) {
    const int64_t row_limit = smaller(larger(staged_bytes / (plan.column_block * element), most_rows_at_once), 1024);
    plan.row_group = even_block(plan.row_count, row_limit, 3 * kernels.lanes);
  }
  if (plan.span != 0 && plan.row_group > carried_side)
    plan.row_group = even_block(plan.row_count, carried_side, 3 * kernels.lanes);
  const auto bytes = Checked(element) * (Checked(plan.row_count + plan.column_count) * plan.depth_count +
                                         plan.row_count * plan.column_count);
  plan.looks_ahead = bytes.overflowed || bytes.value > least_bytes_to_look_ahead;
  plan.is_tiny = plan.batch_count > 1 && !bytes.overflowed && bytes.value <= most_tiny_bytes &&
                 plan.depth_count <= plan.depth_block && plan.column_count <= plan.column_block && !plan.keeps_panels &&
                 !plan.staged && plan.pack_a == nullptr;
}

/// The spare line keeps the rows of these copies in different cache sets.
inline int64_t copied_row_bytes(const ContractionPlan& plan) {
  return plan.depth_block * plan.kernels->element + cache_line;
}
inline int64_t staged_row_bytes(const ContractionPlan& plan) {
  return plan.column_block * plan.kernels->element + cache_line;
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
  const int64_t rows = smaller(plan.row_count, plan.row_block + extra_rows) + most_repeats;
  const int64_t staged_rows = plan.staged ? smaller(plan.row_count, plan.row_group) : 0;
  const int64_t copied_rows = plan.pack_a != nullptr ? rows : 0;
  const int64_t panel_columns = plan.keeps_panels ? plan.column_block : plan.kernels->panel_width;
  plan.scratch = {.a_rows = take(rows * offset),
                  .out_rows = take(larger(rows, staged_rows) * offset),
                  .a_depth = take(plan.depth_block * offset),
                  .b_depth = take(plan.depth_block * offset),
                  .b_columns = take(plan.column_block * offset),
                  .copied_rows = take(copied_rows > 0 ? (rows + plan.depth_block) * offset : 0),
                  .staged_rows = take(plan.staged ? rows * offset : 0),
                  .sorted_rows = take(plan.skips_zeros ? 4 * rows * offset : 0),
                  .copied_a = take(copied_rows * copied_row_bytes(plan)),
                  .panels = take(plan.pack_b != nullptr ? plan.depth_block * panel_columns * element : 0),
                  .last_columns = take((plan.column_count - plan.tiled_columns) * plan.depth_block * element),
                  .staged_out = take(staged_rows * staged_row_bytes(plan)),
                  .totals = take(plan.span == 0 ? 0
                                                : plan.row_group * smaller(plan.column_block, plan.column_count) *
                                                      int64_t{sizeof(double)})};
}

/// The bytes of one batch item of b when it is packed ahead: panel after panel, each of the whole depth.
inline int64_t packed_item_bytes(const ContractionPlan& plan) {
  return round_up(plan.tiled_columns, plan.kernels->lanes) * plan.depth_count * plan.kernels->element;
}

inline void state_needs(ContractionPlan& plan) {
  const int64_t element = plan.kernels->element;
  // Reading b from memory takes as long as multiplying it by several rows.
  const int64_t outputs = plan.batch_count * larger(plan.row_count, few_rows) * plan.column_count;
  plan.needs.max_parts = parts_for(static_cast<double>(outputs) * static_cast<double>(plan.depth_count));

  bool repeats_b = false;
  for (const Loop& loop : plan.batch) repeats_b = repeats_b || loop.step.b == 0;
  const bool is_mostly_zeros = 4 * plan.column_count < plan.kernels->lanes;
  if (plan.method == Method::tiles && !repeats_b && !is_mostly_zeros && !plan.is_tiny) {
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
  if (has_no_iterations(contraction.kept)) return plan;
  const NarrowWeights& narrow = contraction.narrow;
  plan.swapped = narrow.element != 0
                     ? narrow.is_a
                     : !has_no_iterations(contraction.summed) && is_better_swapped(contraction, kernels);
  sort_loops(plan, contraction);
  choose_method(plan, narrow);
  choose_packing(plan);
  choose_blocks(plan, contraction.padded_run);
  lay_out_scratch(plan);
  state_needs(plan);
  return plan;
}

}  // namespace xshape::detail::kernels::matrix
