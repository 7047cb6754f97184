// Runs a planned contraction: cuts it into blocks, packs what the plan says, and calls the kernels.
#pragma once

#include "xshape/kernels/matrix/contraction_plan.hpp"

namespace xshape::detail::kernels::matrix {

/// From the outermost, the loops are over batch items, blocks of columns, of the depth and of rows, panels, and tiles.
class ContractionRun {
 public:
  ContractionRun(const ContractionPlan& plan, const Job& job)
      : plan_(plan),
        kernels_(*plan.kernels),
        element_(plan.kernels->element),
        job_(job),
        a_rows_(plan.rows, &Steps::a, table(plan.scratch.a_rows)),
        out_rows_(plan.rows, &Steps::out, table(plan.scratch.out_rows)),
        a_depth_(plan.depth, &Steps::a, table(plan.scratch.a_depth)),
        b_depth_(plan.depth, &Steps::b, table(plan.scratch.b_depth)),
        b_columns_(plan.columns, &Steps::b, table(plan.scratch.b_columns)) {}

  /// Does the job's share of the batch items, each cut into pieces along its longer side.
  void run() {
    const bool cuts_columns = plan_.column_count >= plan_.row_count;
    const int64_t length = cuts_columns ? plan_.column_count : plan_.row_count;
    const bool is_cut = job_.share.total > 1 && !plan_.is_tiny;
    const int64_t tile_side = cuts_columns ? kernels_.panel_width : tile_height;
    const int64_t grain = is_cut ? tile_side : length;
    const int64_t pieces = divide_up(length, grain);
    const Range mine = job_.share.of(plan_.batch_count * pieces);
    if (mine.size() == 0) return;
    const Loop inner = innermost(plan_.batch);
    for (int64_t item = mine.begin / pieces; item * pieces < mine.end; item += repeats_) {
      if (plan_.is_tiny) repeats_ = smaller(inner.size - item % inner.size, mine.end - item);
      const Range cut{larger(mine.begin - item * pieces, 0) * grain,
                      smaller((mine.end - item * pieces) * grain, length)};
      const Range rows = cuts_columns ? Range{0, plan_.row_count} : cut;
      all_columns_ = cuts_columns ? cut : Range{0, plan_.column_count};
      find_item(item);
      for (all_rows_ = rows.first(plan_.row_group); all_rows_.size() > 0; all_rows_ = rows.after(all_rows_)) {
        multiply_all();
      }
    }
  }

 private:
  int64_t* table(int64_t start) const { return at<int64_t>(job_.scratch, start); }

  void find_item(int64_t item) {
    const Steps start = offsets_at(plan_.batch, item);
    a_ = (plan_.swapped ? job_.b : job_.a) + start.a;
    b_ = (plan_.swapped ? job_.a : job_.b) + start.b;
    out_ = job_.out + start.out;
    const bool is_packed = job_.packed != nullptr && plan_.needs.packed_bytes != 0;
    packed_ = is_packed ? job_.packed + item * packed_item_bytes(plan_) : nullptr;
  }

  [[gnu::noinline]] void multiply_all() {
    const Range all_depth{0, plan_.depth_count};
    for (columns_ = all_columns_.first(plan_.column_block); columns_.size() > 0;
         columns_ = all_columns_.after(columns_)) {
      depth_ = all_depth.first(plan_.depth_block);
      do {  // A sum of no terms still has one block, which writes zeros.
        for (rows_.end = all_rows_.begin; rows_.end < all_rows_.end;) {
          const bool is_last = all_rows_.end - rows_.end <= plan_.row_block + extra_rows;
          rows_ = {rows_.end, is_last ? all_rows_.end : rows_.end + plan_.row_block};
          multiply_block();
        }
        depth_ = all_depth.after(depth_);
      } while (depth_.size() > 0);
      if (plan_.staged) unstage();
    }
  }

  void multiply_block() {
    block_.depth = depth_.size();
    block_.accumulate = (plan_.span == 0 ? depth_.begin : depth_.begin % plan_.span) > 0;
    find_a();
    find_out();
    if (plan_.method != Method::tiles) find_thin_b();
    const bool finishes = depth_.end == plan_.depth_count && !plan_.staged && job_.finisher->is_wanted();
    const Steps step = innermost(plan_.batch).step;
    for (int64_t done = 1;; ++done) {
      block_.out = block_out_;
      if (plan_.skips_zeros) {
        multiply_skipping_zeros();
      } else if (plan_.method == Method::tiles) {
        multiply_panels(rows_.size());
      } else {
        plan_.thin_kernel(block_, rows_.size());
      }
      if (plan_.span != 0) carry();
      if (finishes) finish_block();
      if (done == repeats_) return;
      block_.a += step.a;
      (plan_.method == Method::tiles ? b_ : block_.b) += step.b;
      block_out_ += step.out;
    }
  }

  [[gnu::noinline]] void carry() {
    const bool is_last = depth_.end == plan_.depth_count;
    if (!is_last && depth_.end % plan_.span != 0) return;
    double* totals = at<double>(job_.scratch, plan_.scratch.totals) + (rows_.begin - all_rows_.begin) * columns_.size();
    for (int64_t i = 0; i < rows_.size(); ++i, totals += columns_.size())
      kernels_.carry(block_out_ + block_.out_rows[i], totals, columns_.size(), depth_.end <= plan_.span, is_last);
  }

  void find_thin_b() {
    const bool by_columns = plan_.method == Method::inner_products;
    const Offsets offsets = by_columns ? b_columns_(columns_) : b_depth_(depth_);
    block_.columns = columns_.size();
    block_.b = b_ + offsets.start + (by_columns ? depth_ : columns_).begin * plan_.b_element;
    block_.b_offsets = offsets.list;
    block_.is_far = plan_.column_count * plan_.depth_count >= 1 << 19;
  }

  void find_a() {
    const Offsets rows = a_rows_.of_rows(rows_);
    block_.a_rows = rows.list;
    if (plan_.method == Method::inner_products && plan_.pack_a == nullptr) {
      block_.a = a_ + rows.start + depth_.begin * element_;
      return;
    }
    const Offsets depth = a_depth_(depth_);
    block_.a = a_ + rows.start + depth.start;
    block_.a_depth = depth.list;
    if (plan_.pack_a == nullptr) return;

    byte* const copy = job_.scratch + plan_.scratch.copied_a;
    plan_.pack_a({block_.a, rows.list, rows_.size(), depth.list, depth_.size(), copy, copied_row_bytes(plan_)});
    int64_t* const lists = table(plan_.scratch.copied_rows);
    block_.a = copy;
    block_.a_rows = with_repeats(list_steps(lists, rows_.size(), 0, copied_row_bytes(plan_)), rows_.size());
    block_.a_depth = list_steps(lists + rows_.size() + most_repeats, depth_.size(), 0, element_);
  }

  void find_out() {
    if (plan_.staged) {
      const int64_t step = staged_row_bytes(plan_);
      block_out_ = job_.scratch + plan_.scratch.staged_out + (rows_.begin - all_rows_.begin) * step;
      block_.out_rows = with_repeats(list_steps(table(plan_.scratch.staged_rows), rows_.size(), 0, step), rows_.size());
    } else {
      const Offsets rows = out_rows_.of_rows(rows_);
      block_out_ = out_ + rows.start + columns_.begin * element_;
      block_.out_rows = rows.list;
    }
  }

  void finish_block() {
    const int64_t row_bytes = columns_.size() * element_;
    if (has_even_step(plan_.rows, &Steps::out, row_bytes)) {
      return job_.finisher->add(block_out_ + block_.out_rows[0], rows_.size() * row_bytes);
    }
    for (int64_t i = 0; i < rows_.size(); ++i) job_.finisher->add(block_out_ + block_.out_rows[i], row_bytes);
  }

  /// Moves finished sums to an output whose columns are not neighbours. Where its rows are, that is a transposition.
  [[gnu::noinline]] void unstage() {
    const int64_t column_step = innermost(plan_.columns).step.out;
    const int64_t count = all_rows_.size();
    const Offsets rows = out_rows_(all_rows_);
    byte* const out = out_ + rows.start + columns_.begin * column_step;
    const byte* const sums = job_.scratch + plan_.scratch.staged_out;
    const bool rows_are_neighbours = has_even_step(plan_.rows, &Steps::out, element_);
    if (rows_are_neighbours) {
      transpose(kernels_, {sums, count, staged_row_bytes(plan_), columns_.size(), out + rows.list[0], column_step},
                false);
    }
    for (int64_t i = 0; !rows_are_neighbours && i < count; ++i) {
      copy_elements(sums + i * staged_row_bytes(plan_), element_, out + rows.list[i], column_step, columns_.size(),
                    element_);
    }
    const int64_t run = rows_are_neighbours ? count : 1;
    for (int64_t j = 0; job_.finisher->is_wanted() && j < columns_.size(); ++j) {
      for (int64_t i = 0; i < count; i += run) job_.finisher->add(out + j * column_step + rows.list[i], run * element_);
    }
  }

  /// Over one tap, the windows of many pixels are all padding. Such a row needs no products if b is finite, and it is
  /// if the sums of any other row are. The result has the same bits either way. Without this, a 3x3
  /// convolution takes 1.2 times as long on images of 7x7, and 1.3 times on 4x4.
  [[gnu::noinline]] void multiply_skipping_zeros() {
    const Block all = block_;
    const int64_t room = rows_.size() + most_repeats;
    int64_t* const lists = table(plan_.scratch.sorted_rows);
    struct Rows {
      int64_t *a, *out;
      int64_t count = 0;
    };
    Rows live{lists, lists + room};
    Rows zero{lists + 2 * room, lists + 3 * room};
    for (int64_t i = 0; i < rows_.size(); ++i) {
      Rows& kind = is_zero(all.a + all.a_rows[i] + all.a_depth[0], all.depth * element_) ? zero : live;
      kind.a[kind.count] = all.a_rows[i];
      kind.out[kind.count++] = all.out_rows[i];
    }
    for (const Rows* kind : {&live, &zero}) {
      if (kind->count == 0) continue;
      if (kind == &zero && live.count > 0 && is_finite(all.out + live.out[0], columns_.size(), element_))
        block_.depth = 0;
      block_.a_rows = with_repeats(kind->a, kind->count);
      block_.out_rows = with_repeats(kind->out, kind->count);
      multiply_panels(kind->count);
    }
    block_ = all;
  }

  [[gnu::noinline]] void multiply_panels(int64_t rows) {
    const Range tiled{columns_.begin, smaller(columns_.end, plan_.tiled_columns)};
    for (Range panel = tiled.first(kernels_.panel_width); panel.size() > 0; panel = tiled.after(panel)) {
      const int64_t vectors =
          panel.size() == kernels_.panel_width ? kernels_.panel_vectors : divide_up(panel.size(), kernels_.lanes);
      Lookahead ahead = plan_.looks_ahead && block_.depth > 0 ? look_ahead(panel, tiled, rows) : Lookahead{};
      block_.columns = panel.size();
      block_.out = block_out_ + (panel.begin - columns_.begin) * element_;
      bool copies = block_.depth > 0 && find_panel(panel, vectors * kernels_.lanes * element_);
      const TileKernels& tiles = kernels_.tiles[vectors - 1];
      const TileKernels::Ends ends = tiles.cover(rows);
      for (int64_t i = 0, row = 0; i < TileKernels::count; row = ends.rows[i++]) {
        if (copies && row < ends.rows[i]) {
          const int64_t height = tile_height - i;
          kernels_.copying_tiles.tallest_first[i](block_, {0, height}, ahead);
          row = height;
          block_.b = block_.b_copy;
          block_.b_step = kernels_.panel_width * element_;
          copies = false;
        }
        if (row < ends.rows[i]) tiles.tallest_first[i](block_, {row, ends.rows[i]}, ahead);
      }
    }
    if (tiled.end < columns_.end) multiply_last_columns({tiled.end, columns_.end});
  }

  /// The first block of rows packs the panel for the others. Returns whether its first tile is to do that in passing.
  bool find_panel(Range panel, int64_t row_bytes) {
    block_.b_step = row_bytes;
    if (packed_ != nullptr) {
      block_.b = packed_ + panel.begin * plan_.depth_count * element_ + depth_.begin * row_bytes;
      return false;
    }
    const int64_t slot = plan_.keeps_panels ? panel.begin - columns_.begin : 0;
    block_.b = block_.b_copy = job_.scratch + plan_.scratch.panels + slot * plan_.depth_block * element_;
    const bool is_readable = plan_.b_is_plain && panel.size() * element_ == row_bytes;
    const bool stays = is_readable && plan_.b_stays;
    if (rows_.begin > all_rows_.begin && !stays) return false;
    if (stays || (is_readable && panel.size() == kernels_.panel_width)) {
      block_.b_step = innermost(plan_.depth).step.b;
      block_.b = b_ + depth_.begin * block_.b_step + panel.begin * element_;
      return !stays;
    }
    const Offsets depth = b_depth_(depth_);
    const Offsets columns = b_columns_(panel);
    plan_.pack_b({b_ + depth.start + columns.start, depth.list, depth_.size(), columns.list, panel.size(),
                  block_.b_copy, row_bytes});
    return false;
  }

  /// The columns past `tiled_columns` are packed each as a row, for inner products.
  void multiply_last_columns(Range range) {
    const int64_t step = plan_.depth_block * element_;
    byte* const copy = job_.scratch + plan_.scratch.last_columns;
    if (rows_.begin == all_rows_.begin) {
      const Offsets depth = b_depth_(depth_);
      const Offsets columns = b_columns_(range);
      kernels_.gather(
          {b_ + depth.start + columns.start, columns.list, range.size(), depth.list, depth_.size(), copy, step});
    }
    int64_t offsets[most_last_columns];
    Block last = block_;
    last.columns = range.size();
    last.a += last.a_depth[0];
    last.b = copy;
    last.b_offsets = list_steps(offsets, range.size(), 0, step);
    last.out = block_out_ + (range.begin - columns_.begin) * element_;
    kernels_.inner_products(last, rows_.size());
  }

  /// What to prefetch during a panel: the next one if it is new, or else a piece of the next rows of a.
  Lookahead look_ahead(Range panel, Range tiled, int64_t rows) const {
    Lookahead ahead;
    // Short runs would waste the memory's bandwidth, so narrow panels are fetched in groups.
    const int64_t width =
        packed_ != nullptr ? kernels_.panel_width : larger(kernels_.panel_width, 4 * cache_line / element_);
    const Range group = Range{panel.begin - (panel.begin - tiled.begin) % width, tiled.end}.first(width);
    if (group.end < tiled.end ? rows_.begin == all_rows_.begin : rows_.end == all_rows_.end) {
      int64_t column = group.end;
      int64_t k = depth_.begin;
      if (group.end == tiled.end) {
        k = depth_.end < plan_.depth_count ? depth_.end : 0;
        column = k > 0 ? tiled.begin : tiled.end;
      }
      ahead = memory_of_b({column, smaller(column + width, smaller(all_columns_.end, plan_.tiled_columns))}, k);
      const Range runs = Share{panel.begin - group.begin, panel.end - group.begin, group.size()}.of(ahead.runs);
      ahead.address += runs.begin * ahead.run_step;
      ahead.runs = runs.size();
    } else if (rows_.end < all_rows_.end && plan_.column_count <= most_columns_to_prefetch_rows) {
      ahead = memory_of_next_rows(panel, tiled);
    }
    const int64_t steps = divide_up(rows, tile_height) * depth_.size();
    if (ahead.runs > 0) ahead.interval = larger(steps * 7 / (8 * ahead.runs), 1);
    ahead.includes_out = depth_.size() >= 64;
    return ahead;
  }

  Lookahead memory_of_b(Range range, int64_t k) const {
    const int64_t column = range.begin;
    const int64_t columns = range.size();
    const int64_t depth = smaller(plan_.depth_block, plan_.depth_count - k);
    if (columns <= 0) return {};
    if (packed_ != nullptr) {
      const int64_t row_bytes = round_up(columns, kernels_.lanes) * element_;
      return {address_of(packed_) + column * plan_.depth_count * element_ + k * row_bytes, depth, row_bytes, row_bytes};
    }
    const int64_t depth_step = innermost(plan_.depth).step.b;
    const int64_t column_step = innermost(plan_.columns).step.b;
    if (!has_even_step(plan_.depth, &Steps::b, depth_step) || !has_even_step(plan_.columns, &Steps::b, column_step))
      return {};
    const int64_t first = address_of(b_) + k * depth_step + column * column_step;
    if (column_step == element_) return {first, depth, columns * element_, depth_step};
    if (depth_step == element_) return {first, columns, depth * element_, column_step};
    return {};
  }

  /// Each panel takes the share of the depth that it has of the columns.
  Lookahead memory_of_next_rows(Range panel, Range tiled) const {
    if (plan_.rows.size() != 1 || plan_.depth.size() != 1 || plan_.depth[0].step.a != element_) return {};
    const Range depth = Share{panel.begin - tiled.begin, panel.end - tiled.begin, tiled.size()}.of(depth_.size());
    const int64_t row_step = plan_.rows[0].step.a;
    return {address_of(a_) + rows_.end * row_step + (depth_.begin + depth.begin) * element_,
            smaller(plan_.row_block, all_rows_.end - rows_.end), depth.size() * element_, row_step};
  }

  const ContractionPlan& plan_;
  const Kernels& kernels_;
  const int64_t element_;
  const Job& job_;
  OffsetTable a_rows_, out_rows_, a_depth_, b_depth_, b_columns_;

  // The batch item in hand, and the piece of it that is to be done.
  const byte* a_ = nullptr;
  const byte* b_ = nullptr;
  const byte* packed_ = nullptr;
  byte* out_ = nullptr;
  Range all_rows_, all_columns_;
  int64_t repeats_ = 1;  // tiny items that follow each other share the tables of their one block

  // The block in hand.
  Range rows_, columns_, depth_;
  byte* block_out_ = nullptr;
  Block block_{};
};

[[gnu::noinline]] inline void run_contraction(const ContractionPlan& plan, const Job& job) {
  if (plan.method != Method::nothing) ContractionRun(plan, job).run();
}

/// All that `pack_ahead` goes by.
[[gnu::cold]] inline void describe_packing(const ContractionPlan& plan, Dims& numbers) {
  numbers.append(Dims{plan.kernels->panel_width, plan.kernels->lanes, plan.tiled_columns, plan.needs.packed_bytes});
  for (const Loops* loops : {&plan.batch, &plan.columns, &plan.depth}) {
    numbers.push_back(loops->size());
    for (const Loop& loop : *loops) numbers.append(Dims{loop.size, loop.step.b});
  }
}

/// Writes `plan.needs.packed_bytes` bytes.
inline void pack_ahead(const ContractionPlan& plan, const byte* b, byte* packed) {
  if (plan.needs.packed_bytes == 0) return;
  constexpr int64_t most = 256;
  int64_t depth_list[most];
  int64_t column_list[most];
  OffsetTable depth_table(plan.depth, &Steps::b, depth_list);
  OffsetTable column_table(plan.columns, &Steps::b, column_list);
  const Range tiled{0, plan.tiled_columns};
  const Range all_depth{0, plan.depth_count};
  for (int64_t item = 0; item < plan.batch_count; ++item) {
    const byte* const from = b + offsets_at(plan.batch, item).b;
    for (Range panel = tiled.first(plan.kernels->panel_width); panel.size() > 0; panel = tiled.after(panel)) {
      const int64_t row_bytes = round_up(panel.size(), plan.kernels->lanes) * plan.kernels->element;
      const Offsets columns = column_table(panel);
      for (Range rows = all_depth.first(most); rows.size() > 0; rows = all_depth.after(rows)) {
        const Offsets depth = depth_table(rows);
        plan.pack_b({from + depth.start + columns.start, depth.list, rows.size(), columns.list, panel.size(), packed,
                     row_bytes});
        packed += rows.size() * row_bytes;
      }
    }
  }
}

}  // namespace xshape::detail::kernels::matrix
