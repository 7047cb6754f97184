// An array of any element type in somebody else's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "xshape/core/dims.hpp"
#include "xshape/literal/bytes.hpp"
#include "xshape/shape/message.hpp"

namespace xshape {

/// Element `index` starts at byte `byte_width(type) * sum(index[i] * strides[i])` from `data`. Strides may be zero or
/// negative. A view of an input is never written through, though its pointer is not const.
struct LiteralView {
  ElementType type = ElementType::invalid;
  std::byte* data = nullptr;
  Dims sizes{};
  Dims strides{};

  static constexpr LiteralView row_major(ElementType type, std::byte* data, const Dims& sizes) {
    return {type, data, sizes, detail::row_major_strides(sizes)};
  }

  constexpr std::int64_t rank() const { return sizes.size(); }
  constexpr std::int64_t size() const { return detail::product(sizes); }
  constexpr DynShape shape() const { return {type, sizes}; }

  constexpr std::byte* at(const Dims& index) const {
    std::int64_t offset = 0;
    for (std::int64_t i = 0; i < index.size(); ++i) offset += index[i] * strides[i];
    return data + offset * byte_width(type);
  }
};

namespace detail {

using Index = std::int64_t;

/// The one description of a strided array, from the reference evaluator to the planner.
using View = LiteralView;

/// Steps up to four views through their rows together. The sizes are those of the first. It is no template and is not
/// inlined, so that each loop over elements adds only its own body to a program.
class Rows {
 public:
  [[gnu::noinline]] constexpr Rows(const View* const* views, int count) : views_(views), count_(count) {
    const Dims& sizes = views[0]->sizes;
    if (sizes.contains(0)) return;
    std::int64_t last = sizes.size() - 1;
    while (last > 0 && sizes[last] == 1) --last;
    length = last < 0 ? 1 : sizes[last];
    index_.resize(last < 0 ? 0 : last);
    for (int k = 0; k < count; ++k) {
      starts[k] = views[k]->data;
      steps[k] = length == 1 ? 0 : views[k]->strides[last] * byte_width(views[k]->type);
    }
  }

  /// False after the last row.
  [[gnu::noinline]] constexpr bool next() {
    for (std::int64_t i = index_.size() - 1; i >= 0; --i) {
      const std::int64_t change = index_[i] + 1 < views_[0]->sizes[i] ? 1 : -index_[i];
      index_[i] += change;
      for (int k = 0; k < count_; ++k) starts[k] += change * views_[k]->strides[i] * byte_width(views_[k]->type);
      if (change == 1) return true;
    }
    return false;
  }

  std::int64_t length = 0;
  std::byte* starts[4]{};
  std::int64_t steps[4]{};  // in bytes

 private:
  const View* const* views_;
  int count_;
  Dims index_;
};

/// Calls `visit(first, second, ...)` with the addresses of the elements that the views have at each index, in row-major
/// order. The sizes are those of the first.
template <class Visit, class... Views>
constexpr void for_each_element(Visit visit, const Views&... views) {
  static_assert(sizeof...(Views) <= 4);
  const View* const all[] = {&views...};
  Rows rows(all, sizeof...(Views));
  [&]<std::size_t... k>(std::index_sequence<k...>) {
    do {
      const std::int64_t length = rows.length;
      std::byte* const starts[] = {rows.starts[k]...};
      const std::int64_t steps[] = {rows.steps[k]...};
      for (std::int64_t i = 0; i < length; ++i) visit(starts[k] + i * steps[k]...);
    } while (rows.next());
  }(std::index_sequence_for<Views...>{});
}

/// For views of the same sizes and element width, which do not overlap.
[[gnu::noinline]] constexpr void copy_elements(const View& from, const View& to) {
  if (to.size() == 0) return;
  // Trailing dimensions that are dense in both views move as one run of bytes.
  std::int64_t outer = to.rank();
  std::int64_t run = 1;
  for (; outer > 0; --outer) {
    if (to.sizes[outer - 1] != 1 && (from.strides[outer - 1] != run || to.strides[outer - 1] != run)) break;
    run *= to.sizes[outer - 1];
  }
  const int width = byte_width(to.type);
  if (outer == 0) return copy_bytes(from.data, to.data, run * width);

  View starts = to;
  starts.sizes.resize(outer);
  const auto move_run = [=](std::byte* target, const std::byte* source) {
    run == 1 ? copy_element(source, target, width) : copy_bytes(source, target, run * width);
  };
  for_each_element(move_run, starts, from);
}

}  // namespace detail

}  // namespace xshape
