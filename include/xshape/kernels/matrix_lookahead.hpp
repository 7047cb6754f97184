// Lists the cache lines that will soon be needed. Tiles prefetch them one by one between their multiplications, which
// hides the wait for memory; a burst of prefetches would only move it.
#pragma once

#include "xshape/kernels/matrix_loops.hpp"

namespace xshape::detail::kernels::matrix {

/// Steps of the depth from one prefetch to the next.
inline constexpr int64_t prefetch_interval = 4;

/// Evenly spaced runs of bytes. Addresses are integers, since those of whole lines may lie outside any array.
class Lookahead {
 public:
  Lookahead() = default;
  Lookahead(const byte* first, int64_t runs, int64_t run_bytes, int64_t run_step)
      : run_(reinterpret_cast<std::intptr_t>(first)), run_step_(run_step) {
    // Unless the runs all start alike, some reach into one more line.
    const int64_t skew = run_step % cache_line == 0 ? run_ % cache_line : cache_line - 1;
    run_lines_ = divide_up(skew + run_bytes, cache_line);
    lines_ = runs * run_lines_;
  }

  int64_t lines() const { return lines_; }

  /// Moves up to `count` lines to the list, and returns its new end.
  std::intptr_t* take(int64_t count, std::intptr_t* list) {
    count = smaller(count, lines_);
    lines_ -= count;
    std::intptr_t* const end = list + count;
    while (list != end) {
      const int64_t stop = smaller(run_lines_, line_ + (end - list));
      for (int64_t line = line_, run = run_; line < stop; ++line) *list++ = run + line * cache_line;
      line_ = stop < run_lines_ ? stop : 0;
      if (line_ == 0) run_ += run_step_;
    }
    return end;
  }

 private:
  std::intptr_t run_ = 0;
  int64_t run_step_ = 0;
  int64_t run_lines_ = 0;
  int64_t line_ = 0;  // the next one of the run
  int64_t lines_ = 0;
};

}  // namespace xshape::detail::kernels::matrix
