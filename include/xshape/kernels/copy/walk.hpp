// Where the elements of a strided array lie, when they are numbered in row-major order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/core/small_vector.hpp"
#include "xshape/core/span.hpp"
#include "xshape/kernels/copy/tile.hpp"

namespace xshape::detail::kernels {

using Integers = Span<const std::int64_t>;

/// About how many elements are worth handing to another thread.
inline constexpr std::int64_t elements_in_task = 16384;

/// Runs shorter than this are cheaper to copy together than to visit one by one.
inline constexpr std::int64_t long_run = 1024;

class Walk {
 public:
  Walk() = default;

  /// No size is 0. Neighbouring dimensions that step as one are merged.
  [[gnu::noinline]] Walk(Integers sizes, Integers strides) {
    for (std::int64_t i = sizes.size() - 1; i >= 0; --i) {
      if (sizes[i] == 1) continue;
      if (!sizes_.empty() && strides[i] == sizes_.back() * strides_.back()) {
        sizes_.back() *= sizes[i];
      } else {
        sizes_.push_back(sizes[i]);
        strides_.push_back(strides[i]);
      }
    }
    if (sizes_.empty()) {
      sizes_.push_back(1);
      strides_.push_back(1);
    }
  }

  /// The elements come in runs of this length, and `step` apart within each.
  std::int64_t run() const { return sizes_[0]; }
  std::int64_t step() const { return strides_[0]; }
  bool is_one_run() const { return sizes_.size() == 1; }

  /// Runs that leave no registers partly filled are worth a visit sooner.
  bool has_long_runs() const { return is_one_run() || run() >= (run() % 64 == 0 ? long_run / 4 : long_run); }

  /// For a divisor of `run()`: within how many elements the rows of that length are equally far apart.
  std::int64_t sheet(std::int64_t row) const { return row < run() || is_one_run() ? run() : run() * sizes_[1]; }

  /// Whether neighbours in memory are in neighbouring runs, as after a transposition.
  bool is_transposed() const { return !is_one_run() && strides_[1] == 1 && step() > 1; }

  /// After this many elements the same ones come again, or the array ends.
  std::int64_t period() const {
    std::int64_t period = 1;
    for (std::int64_t i = 0; i < sizes_.size() - (strides_.back() == 0 ? 1 : 0); ++i) period *= sizes_[i];
    return period;
  }

  std::int64_t offset(std::int64_t element) const {
    std::int64_t offset = 0;
    for (std::int64_t i = 0; i + 1 < sizes_.size(); ++i) {
      offset += element % sizes_[i] * strides_[i];
      element /= sizes_[i];
    }
    return offset + element * strides_.back();
  }

  /// The largest tile that starts at element `first` and has at most `count` elements, copied to dense memory.
  CopiedTile tile(std::int64_t first, std::int64_t count) const {
    const std::int64_t column = is_one_run() ? 0 : first % run();
    if (is_one_run() || column != 0 || count < run()) return {1, smaller(count, run() - column), {0, step()}, {0, 1}};
    const std::int64_t rows = smaller(count / run(), sizes_[1] - first / run() % sizes_[1]);
    return {rows, run(), {strides_[1], step()}, {run(), 1}};
  }

 private:
  Dims sizes_;  // innermost first
  Dims strides_;
};

/// For a width of 4 or 8 bytes.
inline void copy_word(const void* from, void* to, std::int64_t width) {
  width == 4 ? __builtin_memcpy(to, from, 4) : __builtin_memcpy(to, from, 8);
}

/// Moves a range of an array's elements to or from dense memory.
struct Mover {
  Walk walk;
  int width = 0;
  CopyFunction copy = nullptr;

  void gather(const std::byte* array, std::int64_t first, std::int64_t count, std::byte* dense) const {
    for (std::int64_t done = 0; done < count;) {
      const CopiedTile tile = walk.tile(first + done, count - done);
      copy(array + walk.offset(first + done) * width, dense + done * width, tile);
      done += tile.rows * tile.columns;
    }
  }

  void scatter(const std::byte* dense, std::int64_t first, std::int64_t count, std::byte* array) const {
    for (std::int64_t done = 0; done < count;) {
      const CopiedTile tile = walk.tile(first + done, count - done);
      copy(dense + done * width, array + walk.offset(first + done) * width,
           {tile.rows, tile.columns, tile.to, tile.from});
      done += tile.rows * tile.columns;
    }
  }
};

}  // namespace xshape::detail::kernels
