// Whether views share memory.
#pragma once

#include <cstdint>

#include "xshape/core/checked.hpp"
#include "xshape/literal/view.hpp"
#include "xshape/shape/limits.hpp"

namespace xshape::detail {

/// Where a view's bytes begin and end. It has elements.
struct ByteRange {
  explicit ByteRange(const View& view) : first(reinterpret_cast<std::uintptr_t>(view.data)), end(first) {
    const Index width = byte_width(view.type);
    end += static_cast<std::uintptr_t>(width);
    for (Index i = 0; i < view.rank(); ++i) {
      const Index span = (view.sizes[i] - 1) * view.strides[i] * width;
      (span < 0 ? first : end) += static_cast<std::uintptr_t>(span);
    }
  }

  std::uintptr_t first, end;
};

/// Quick, and true for some views that only interleave, such as two columns of a matrix.
inline bool may_overlap(const View& a, const View& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const ByteRange first(a), second(b);
  return first.first < second.end && second.first < first.end;
}

/// The distances that some number of steps along each of several axes add up to.
class Distances {
 public:
  void add_axes_of(const View& view) {
    for (Index i = 0; i < view.rank(); ++i)
      if (view.sizes[i] > 1 && view.strides[i] != 0)
        add(larger(view.strides[i], -view.strides[i]) * byte_width(view.type), view.sizes[i] - 1);
  }

  /// Whether one lies from `low` to `high`. The longest steps are chosen first, which for the views of one array leaves
  /// two or three choices on each axis.
  bool has_one_within(Index low, Index high, Index axis = 0) const {
    Index reach = 0, divisor = 0;
    for (Index k = axis; k < count_; ++k) {
      reach += axes_[k].step * axes_[k].most;
      divisor = common_divisor(axes_[k].step, divisor);
    }
    if (high < 0 || low > reach) return false;
    if (low <= 0) return true;
    if (high / divisor * divisor < low) return false;

    const auto [step, most] = axes_[axis];
    const Index fewest = divide_up(larger(low - (reach - step * most), 0), step);
    for (Index taken = fewest; taken <= smaller(most, high / step); ++taken)
      if (has_one_within(low - taken * step, high - taken * step, axis + 1)) return true;
    return false;
  }

 private:
  struct Axis {
    Index step;  // in bytes
    Index most;  // steps
  };

  static Index common_divisor(Index a, Index b) { return b == 0 ? a : common_divisor(b, a % b); }

  void add(Index step, Index most) {
    Index place = 0;
    while (place < count_ && axes_[place].step > step) ++place;
    if (place < count_ && axes_[place].step == step) {
      axes_[place].most += most;
      return;
    }
    for (Index k = count_++; k > place; --k) axes_[k] = axes_[k - 1];
    axes_[place] = {step, most};
  }

  Axis axes_[2 * max_rank];  // the longest step first
  Index count_ = 0;
};

/// Whether the two share a byte. They do if steps up from the lowest element of `a`, and down from the highest of `b`,
/// can meet.
inline bool overlap(const View& a, const View& b) {
  if (!may_overlap(a, b)) return false;
  Distances steps;
  steps.add_axes_of(a);
  steps.add_axes_of(b);
  const auto last_byte = static_cast<Index>(ByteRange(b).end - 1 - ByteRange(a).first);
  return steps.has_one_within(last_byte - (byte_width(a.type) - 1) - (byte_width(b.type) - 1), last_byte);
}

/// Whether two indices name one element. If so, they can be taken to be 0 up to the first axis where they differ, and
/// one of them on that axis too.
inline bool overlaps_itself(View view) {
  if (view.size() == 0) return false;
  for (Index axis = 0; axis < view.rank(); ++axis) {
    if (view.sizes[axis] == 1) continue;
    View rest = view;
    rest.sizes[axis] -= 1;
    rest.data += view.strides[axis] * byte_width(view.type);
    view.sizes[axis] = 1;
    if (overlap(view, rest)) return true;
  }
  return false;
}

}  // namespace xshape::detail
