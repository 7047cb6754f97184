// The ways in which the evaluators walk, read and write views.
#pragma once

#include "xshape/core/checked.hpp"
#include "xshape/literal/number.hpp"
#include "xshape/literal/strides.hpp"
#include "xshape/reference/call.hpp"

namespace xshape::detail::reference {

/// Every index of an array of these sizes, in row-major order, for a range-based `for`.
class Indices {
 public:
  constexpr explicit Indices(const Dims& sizes)
      : sizes_(sizes), index_(Dims::filled(sizes.size(), 0)), has_more_(!sizes.contains(0)) {}

  struct End {};
  struct Iterator {
    constexpr const Dims& operator*() const { return indices->index_; }
    constexpr void operator++() { indices->has_more_ = advance(indices->index_, indices->sizes_); }
    constexpr bool operator==(End /*end*/) const { return !indices->has_more_; }

    Indices* indices;
  };
  constexpr Iterator begin() { return {this}; }
  constexpr End end() const { return {}; }

 private:
  Dims sizes_;
  Dims index_;
  bool has_more_;
};

/// With `dimension` moved to the end.
constexpr View with_last(const View& view, Index dimension) {
  return picked(view, joined(complement({dimension}, view.rank()), {dimension}));
}

constexpr Dims first_of(Dims list, Index count) {
  list.resize(count);
  return list;
}

/// In bytes.
constexpr Index step_of(const View& view, Index dimension) { return view.strides[dimension] * byte_width(view.type); }

constexpr Number value_at(const View& view, const Dims& index = {}) { return load(view.type, view.at(index)); }

/// Keeps the bits if the types are the same, and converts otherwise.
constexpr void move_element(ElementType from_type, const std::byte* from, ElementType to_type, std::byte* to) {
  if (from_type == to_type) return copy_element(from, to, byte_width(to_type));
  store(to_type, to, load(from_type, from));
}

[[gnu::noinline]] constexpr void move_elements(const View& from, const View& to) {
  if (from.type == to.type) return copy_elements(from, to);
  const auto move = [&](std::byte* target, const std::byte* source) {
    move_element(from.type, source, to.type, target);
  };
  for_each_element(move, to, from);
}

[[gnu::noinline]] constexpr void fill(const View& view, const Number& value) {
  std::byte element[16]{};
  store(view.type, element, value);
  copy_elements(spread(View{view.type, element}, view.sizes), view);
}

}  // namespace xshape::detail::reference
