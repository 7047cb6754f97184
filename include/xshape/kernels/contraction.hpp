// Runs a planned contraction: cuts it into blocks, packs what the plan says, and calls the kernels.
#pragma once

#include "xshape/kernels/contraction_plan.hpp"

namespace xshape::detail::kernels::matrix {

class ContractionRun {
 public:
  ContractionRun(const ContractionPlan& plan, const Job& job)
      : plan_(plan),
        kernels_(*plan.kernels),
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
    const int64_t grain = cuts_columns ? kernels_.panel_width : tile_height;
    const int64_t pieces = divide_up(length, grain);
    const Range mine = job_.share.of(plan_.batch_count * pieces);
    if (mine.size() == 0) return;
    for (int64_t item = mine.begin / pieces; item * pieces < mine.end; ++item) {
      const Range cut{larger(mine.begin - item * pieces, 0) * grain,
                      smaller((mine.end - item * pieces) * grain, length)};
      multiply_item(item, cuts_columns ? Range{0, plan_.row_count} : cut,
                    cuts_columns ? cut : Range{0, plan_.column_count});
    }
  }

 private:
  int64_t* table(int64_t start) const { return at<int64_t>(job_.scratch, start); }

  void multiply_item(int64_t item, Range rows, Range columns) {
    const Steps start = offsets_at(plan_.batch, item);
    a_ = (plan_.swapped ? job_.b : job_.a) + start.a;
    b_ = (plan_.swapped ? job_.a : job_.b) + start.b;
    out_ = job_.out + start.out;
    const bool is_packed = job_.packed != nullptr && plan_.needs.packed_bytes != 0;
    packed_ = is_packed ? job_.packed + item * packed_item_bytes(plan_) : nullptr;

    for (int64_t column = columns.begin; column < columns.end; column += plan_.column_block) {
      columns_ = {column, smaller(column + plan_.column_block, columns.end)};
      // A sum of no terms still has one block, which writes zeros.
      for (int64_t k = 0; k == 0 || k < plan_.depth_count; k += plan_.depth_block) {
        depth_ = {k, smaller(k + plan_.depth_block, plan_.depth_count)};
        prepare_b();
        next_b_ = depth_.end < plan_.depth_count ? region_of_b(columns_.begin, depth_.end, columns.end) : region_of_b(columns_.end, 0, columns.end);
        rows_left_ = rows.size();
        for (int64_t row = rows.begin; row < rows.end;) {
          const int64_t end = rows.end - row <= plan_.row_block + extra_rows ? rows.end : row + plan_.row_block;
          multiply_rows({row, end});
          row = end;
        }
      }
    }
  }

  void prepare_b() {
    const int64_t element = kernels_.element;
    block_.depth = depth_.size();
    block_.columns = columns_.size();
    if (plan_.method == Method::inner_products) {
      const Offsets columns = b_columns_(columns_);
      block_.b = b_ + columns.start + depth_.begin * element;
      block_.b_offsets = columns.list;
    } else if (plan_.method == Method::scaled_rows) {
      const Offsets depth = b_depth_(depth_);
      block_.b = b_ + depth.start + columns_.begin * element;
      block_.b_offsets = depth.list;
    } else {
      prepare_panels();
    }
  }

  /// Leaves the whole panels in `block_`, and says where a last, narrower one is.
  void prepare_panels() {
    const int64_t row_bytes = kernels_.panel_width * kernels_.element;
    const int64_t whole_panels = columns_.size() / kernels_.panel_width;
    byte* const panels = job_.scratch + plan_.scratch.panels;
    block_.columns = whole_panels * kernels_.panel_width;
    block_.b_step = row_bytes;
    if (packed_ != nullptr) {
      block_.b = packed_ + columns_.begin * plan_.depth_count * kernels_.element + depth_.begin * row_bytes;
      block_.b_panel_step = plan_.depth_count * row_bytes;
    } else if (plan_.b_in_place) {
      block_.b_step = innermost(plan_.depth).step.b;
      block_.b = b_ + depth_.begin * block_.b_step + columns_.begin * kernels_.element;
      block_.b_panel_step = row_bytes;
      if (block_.columns < columns_.size()) pack_panels({columns_.begin + block_.columns, columns_.end}, panels);
      narrow_panel_ = panels;
      return;
    } else {
      pack_panels(columns_, panels);
      block_.b = panels;
      block_.b_panel_step = depth_.size() * row_bytes;
    }
    if (block_.columns < columns_.size()) narrow_panel_ = block_.b + whole_panels * block_.b_panel_step;
  }

  void pack_panels(Range range, byte* to) {
    const Offsets depth = b_depth_(depth_);
    const Offsets columns = b_columns_(range);
    plan_.pack_b({b_ + depth.start + columns.start, depth.list, depth_.size(), columns.list, range.size(), to,
                  kernels_.panel_width, depth_.size() * kernels_.panel_width * kernels_.element});
  }

  void prepare_a(Range range) {
    const Offsets rows = a_rows_(range);
    block_.a_rows = rows.list;
    block_.rows = range.size();
    if (plan_.method == Method::inner_products && plan_.pack_a == nullptr) {
      block_.a = a_ + rows.start + depth_.begin * kernels_.element;
      return;
    }
    const Offsets depth = a_depth_(depth_);
    block_.a = a_ + rows.start + depth.start;
    block_.a_depth = depth.list;
    if (plan_.pack_a == nullptr) return;

    // One panel as wide as the depth is a row-major copy. The spare line keeps its rows in different cache sets.
    const int64_t width = plan_.depth_block + cache_line / kernels_.element;
    byte* const copy = job_.scratch + plan_.scratch.copied_a;
    plan_.pack_a({block_.a, rows.list, range.size(), depth.list, depth_.size(), copy, width, 0});
    int64_t* const lists = table(plan_.scratch.copied_rows);
    block_.a = copy;
    block_.a_rows = list_multiples(lists, range.size(), width * kernels_.element);
    block_.a_depth = list_multiples(lists + range.size(), depth_.size(), kernels_.element);
  }

  static const int64_t* list_multiples(int64_t* list, int64_t count, int64_t step) {
    for (int64_t i = 0; i < count; ++i) list[i] = i * step;
    return list;
  }

  void multiply_rows(Range range) {
    prepare_a(range);
    const Offsets rows = out_rows_(range);
    const int64_t column_step = innermost(plan_.columns).step.out;
    byte* const out = out_ + rows.start + columns_.begin * column_step;
    const int64_t row_bytes = columns_.size() * kernels_.element;
    const bool accumulate = depth_.begin > 0;

    block_.accumulate = accumulate && !plan_.staged;
    block_.out = plan_.staged ? job_.scratch + plan_.scratch.staged_out : out;
    block_.out_rows = plan_.staged ? list_multiples(table(plan_.scratch.staged_rows), range.size(), row_bytes) : rows.list;
    if (plan_.method == Method::tiles) multiply_tiles();
    if (plan_.method == Method::inner_products) kernels_.inner_products(block_);
    if (plan_.method == Method::scaled_rows) kernels_.scaled_rows(block_);

    for (int64_t i = 0; plan_.staged && i < range.size(); ++i) {
      kernels_.scatter(block_.out + i * row_bytes, columns_.size(), out + rows.list[i], column_step, accumulate);
    }
    if (depth_.end < plan_.depth_count || !job_.finisher->is_wanted()) return;
    const int64_t runs = plan_.staged ? columns_.size() : 1;
    for (int64_t run = 0; run < runs; ++run) {
      for (int64_t i = 0; i < range.size(); ++i) {
        job_.finisher->add(out + rows.list[i] + run * column_step, plan_.staged ? kernels_.element : row_bytes);
      }
    }
  }

  /// The block of b with the given first column and depth, if it is a simple piece of memory.
  Lookahead region_of_b(int64_t column, int64_t k, int64_t column_end) const {
    const int64_t columns = smaller(plan_.column_block, column_end - column);
    const int64_t depth = smaller(plan_.depth_block, plan_.depth_count - k);
    if (columns == 0 || plan_.method != Method::tiles) return {};
    const int64_t element = kernels_.element;
    if (packed_ != nullptr) {
      const int64_t row_bytes = kernels_.panel_width * element;
      return {packed_ + column * plan_.depth_count * element + k * row_bytes, divide_up(columns, kernels_.panel_width),
              depth * row_bytes, plan_.depth_count * row_bytes};
    }
    const int64_t depth_step = innermost(plan_.depth).step.b;
    const int64_t column_step = innermost(plan_.columns).step.b;
    if (!has_even_step(plan_.depth, &Steps::b, depth_step) || !has_even_step(plan_.columns, &Steps::b, column_step)) return {};
    const byte* const first = b_ + k * depth_step + column * column_step;
    if (column_step == element) return {first, depth, columns * element, depth_step};
    if (depth_step == element) return {first, columns, depth * element, column_step};
    return {};
  }

  void look_ahead(Block& strip) {
    rows_left_ -= strip.rows;
    const int64_t next_rows = smaller(rows_left_, tile_height);
    std::intptr_t* end = ahead_;
    const Steps row_step = innermost(plan_.rows).step;
    if (plan_.x3) end = Lookahead(strip.out + strip.out_rows[strip.rows - 1] + row_step.out, next_rows, columns_.size() * kernels_.element, row_step.out).take(1024, end);
    if (plan_.x1) end = Lookahead(strip.a + strip.a_rows[strip.rows - 1] + strip.a_depth[0] + row_step.a, next_rows, depth_.size() * kernels_.element, row_step.a).take(1024, end);
    const int64_t strips = divide_up(rows_left_, tile_height) + 1;
    if (strips <= plan_.x2) end = next_b_.take(smaller(divide_up(next_b_.lines(), strips), 2048), end);
    strip.ahead = ahead_;
    strip.ahead_end = end;
  }

  void multiply_tiles() {
    Block whole = block_;
    Block narrow = block_;
    narrow.columns = columns_.size() - whole.columns;
    narrow.b = narrow_panel_;
    narrow.b_step = kernels_.panel_width * kernels_.element;
    narrow.out += whole.columns * kernels_.element;
    const int64_t whole_vectors = kernels_.panel_width / kernels_.lanes;
    const int64_t narrow_vectors = divide_up(narrow.columns, kernels_.lanes);

    // Low tiles wait on their own additions, so the last few are of nearly equal heights.
    int64_t tiles = divide_up(block_.rows, tile_height);
    for (int64_t row = 0; row < block_.rows; --tiles) {
      const int64_t left = block_.rows - row;
      const int64_t height = left > (tile_height - 1) * tiles ? smaller(tile_height, left) : divide_up(left, tiles);
      whole.rows = narrow.rows = height;
      whole.a_rows = narrow.a_rows = block_.a_rows + row;
      whole.out_rows = narrow.out_rows = block_.out_rows + row;
      look_ahead(whole);
      if (whole.columns > 0) kernels_.tiles[whole_vectors - 1][height - 1](whole);
      if (narrow.columns > 0) kernels_.tiles[narrow_vectors - 1][height - 1](narrow);
      row += height;
    }
  }

  const ContractionPlan& plan_;
  const Kernels& kernels_;
  const Job& job_;
  OffsetTable a_rows_, out_rows_, a_depth_, b_depth_, b_columns_;

  // The batch item in hand.
  const byte* a_ = nullptr;
  const byte* b_ = nullptr;
  const byte* packed_ = nullptr;
  byte* out_ = nullptr;

  // The block in hand.
  Range columns_, depth_;
  Block block_{};
  const byte* narrow_panel_ = nullptr;
  Lookahead next_b_;
  int64_t rows_left_ = 0;
  std::intptr_t ahead_[4096];
};

[[gnu::noinline]] inline void run_contraction(const ContractionPlan& plan, const Job& job) {
  if (plan.method != Method::nothing) ContractionRun(plan, job).run();
}

/// Writes `plan.needs.packed_bytes` bytes.
inline void pack_ahead(const ContractionPlan& plan, const byte* b, byte* packed) {
  if (plan.needs.packed_bytes == 0) return;
  constexpr int64_t side = 256;
  int64_t depth_list[side];
  int64_t column_list[side];
  OffsetTable depth_table(plan.depth, &Steps::b, depth_list);
  OffsetTable column_table(plan.columns, &Steps::b, column_list);
  const int64_t width = plan.kernels->panel_width;
  const int64_t element = plan.kernels->element;
  for (int64_t item = 0; item < plan.batch_count; ++item, packed += packed_item_bytes(plan)) {
    const byte* from = b + offsets_at(plan.batch, item).b;
    for (int64_t column = 0; column < plan.column_count; column += side) {
      const int64_t column_count = smaller(side, plan.column_count - column);
      const Offsets columns = column_table({column, column + column_count});
      for (int64_t k = 0; k < plan.depth_count; k += side) {
        const int64_t depth_count = smaller(side, plan.depth_count - k);
        const Offsets depth = depth_table({k, k + depth_count});
        plan.pack_b({from + depth.start + columns.start, depth.list, depth_count, columns.list, column_count,
                     packed + (column * plan.depth_count + k * width) * element, width,
                     plan.depth_count * width * element});
      }
    }
  }
}

}  // namespace xshape::detail::kernels::matrix
