// The order in which a reduction combines its elements: short runs in turn, then the runs pairwise.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/map/evaluator.hpp"
#include "xshape/kernels/reduce/fold.hpp"

namespace xshape::detail::kernels {

/// An operand as [outer, reduced, inner], once its dimensions are put in `order`. The result is [outer, inner].
struct ReduceShape {
  /// The most results that are worked on together.
  static constexpr std::int64_t band = 1024;

  Dims order;
  std::int64_t outer = 1;
  std::int64_t reduced = 1;
  std::int64_t inner = 1;

  ReduceShape() = default;
  [[gnu::cold]] ReduceShape(const Dims& sizes, const Dims& dimensions) {
    std::int64_t inner_start = sizes.size();
    while (inner_start > 0 && (sizes[inner_start - 1] == 1 || !dimensions.contains(inner_start - 1))) --inner_start;
    Dims groups[3];
    Checked products[3] = {1, 1, 1};  // These wrap only where another size is 0.
    for (std::int64_t i = 0; i < sizes.size(); ++i) {
      int group = dimensions.contains(i) ? 1 : 0;
      if (i >= inner_start) group = 2;
      groups[group].push_back(i);
      products[group] *= sizes[i];
    }
    // Rows too short to fill a register are better gathered as columns.
    const bool turns = products[2].value == 1 && products[1].value < 8 && products[0].value >= 32;
    outer = products[turns ? 2 : 0].value;
    reduced = products[1].value;
    inner = products[turns ? 0 : 2].value;
    for (const int group : {turns ? 1 : 0, turns ? 0 : 1, 2}) order.append(groups[group]);
  }

  std::int64_t results() const { return outer * inner; }

  /// How many of a result's elements are folded before pairing begins. Along a row they spread over many lanes.
  std::int64_t leaf() const { return inner == 1 ? 8192 : 128; }

  /// How many partial results, each of `lesser(inner, band)` elements, wait at once.
  std::int64_t depth() const {
    std::int64_t depth = 0;
    for (std::int64_t leaves = divide_up(reduced, leaf()); leaves > 1; leaves = divide_up(leaves, 2)) ++depth;
    return depth;
  }
};

/// A result's bits do not depend on which others are computed with it.
class Reducer {
 public:
  Reducer(const ReduceShape& shape, const Folds& folds, Evaluator& source, const void* init, std::byte* partials)
      : shape_(shape), folds_(folds), source_(source), init_(init), partials_(partials) {}

  /// Computes result `first` and some that follow it, at most `most`, and returns how many.
  std::int64_t compute(std::int64_t first, std::int64_t most, std::byte* results) {
    most = smaller(most, ReduceShape::band);
    if (shape_.reduced == 0) {
      folds_.columns(results, {init_}, {.columns = most});
      return most;
    }
    if (shape_.inner == 1) {
      const std::int64_t start = first * shape_.reduced;
      const std::int64_t rows = source_.reach(start, smaller(shape_.leaf(), most * shape_.reduced)) / shape_.reduced;
      if (rows > 0) {
        fold_rows(results, init_, start, rows, shape_.reduced);
        return rows;
      }
    }
    const std::int64_t column = first % shape_.inner;
    start_ = (first - column) * shape_.reduced + column;
    count_ = smaller(most, shape_.inner - column);
    pair_up(0, shape_.reduced, init_, results, partials_);
    return count_;
  }

 private:
  void pair_up(std::int64_t begin, std::int64_t end, const void* seed, std::byte* results, std::byte* partials) {
    if (end - begin <= shape_.leaf()) {
      return shape_.inner == 1 ? fold_along(begin, end, seed, results) : fold_down(begin, end, {seed}, results);
    }
    const std::int64_t middle = begin + divide_up(end - begin, 2 * shape_.leaf()) * shape_.leaf();
    pair_up(begin, middle, seed, results, partials);
    pair_up(middle, end, folds_.identity, partials, partials + count_ * folds_.width);
    folds_.columns(results, {results, true}, {partials, 1, count_});
  }

  void fold_rows(std::byte* results, const void* seed, std::int64_t first, std::int64_t rows, std::int64_t columns) {
    const void* block = source_.block(first, rows * columns);
    const std::int64_t values = source_.values_for(columns);
    values == 1 ? folds_.columns(results, {seed}, {block, 1, rows}) : folds_.rows(results, seed, block, rows, values);
  }

  void fold_along(std::int64_t begin, std::int64_t end, const void* seed, std::byte* result) {
    for (std::int64_t count = 0; begin < end; begin += count, seed = result) {
      count = source_.reach(start_ + begin, end - begin);
      fold_rows(result, seed, start_ + begin, 1, count);
    }
  }

  void fold_down(std::int64_t begin, std::int64_t end, Seed seed, std::byte* results) {
    // Columns are folded a strip at a time, and a processor fetches ahead in only a few long rows at once.
    const std::int64_t most_rows = larger(4, 4096 / count_);
    for (std::int64_t rows = 0; begin < end; begin += rows, seed = {results, true}) {
      const std::int64_t first = start_ + begin * shape_.inner;
      const std::int64_t wanted = smaller(end - begin, most_rows);
      rows = count_ == shape_.inner ? source_.reach(first, wanted * count_) / count_ : 0;
      if (rows > 0) {
        folds_.columns(results, seed, {source_.block(first, rows * count_), rows, count_, count_});
        continue;
      }
      rows = 1;
      for (std::int64_t done = 0, count = 0; done < count_; done += count) {
        count = source_.reach(first + done, count_ - done);
        std::byte* part = results + done * folds_.width;
        folds_.columns(part, seed.is_row ? Seed{part, true} : seed, {source_.block(first + done, count), 1, count});
      }
    }
  }

  const ReduceShape& shape_;
  const Folds& folds_;
  Evaluator& source_;
  const void* init_;
  std::byte* partials_;
  std::int64_t start_ = 0;  // the first element of the first result in hand
  std::int64_t count_ = 0;  // the results in hand
};

}  // namespace xshape::detail::kernels
