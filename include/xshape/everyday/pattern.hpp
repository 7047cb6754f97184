// A pattern in the notation of einops, and the sizes that it gives to an operand's axes.
//
//   pattern = side "->" side
//   side    = {axis | "(" {axis} ")"}
//   axis    = name | number | "..."
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/everyday/common.hpp"

namespace xshape::detail::rules {

/// An axis is known by its position in `names`. A 1 is no axis, and each other number is one of its own.
struct Pattern {
  /// What may stand on one side alone.
  enum Kind : std::uint8_t { rearranges, repeats, reduces };

  struct Side {
    Vector<Dims> groups{};
    Dims axes{};             // of all the groups, in order
    std::int64_t open = -1;  // the group that is a `...` outside parentheses
    std::string_view text{};
  };

  Side left;
  Side right;
  Vector<Text> names;
  Sizes given;  // for each name, or `?`
  std::int64_t ellipsis = -1;
  Error failure;

  constexpr bool ok() const { return failure.message().empty(); }

  constexpr Pattern(std::string_view text, Kind kind, Span<const Axis> axes) {
    const std::size_t arrow = text.find("->");
    if (arrow == std::string_view::npos) {
      failure = error("pattern {} has no ->", {Text(text)});
    } else if (read(left, text.substr(0, arrow)) && read(right, text.substr(arrow + 2)) && check_sides(kind)) {
      for (const Axis& axis : axes) give(axis);
    }
  }

  /// Those on the left alone, as positions among its axes: from the end, after a `...` that stays.
  constexpr Dims dropped() const {
    const std::int64_t gap = right.axes.contains(ellipsis) ? left.axes.index_of(ellipsis) : INT64_MAX;
    Dims positions;
    for (std::int64_t i = 0; i < left.axes.size(); ++i)
      if (!right.axes.contains(left.axes[i])) positions.push_back(i < gap ? i : i - left.axes.size());
    return positions;
  }

 private:
  constexpr bool fail(const Error& why) {
    if (ok()) failure = why;
    return false;
  }

  constexpr std::int64_t find(std::string_view name) const {
    std::int64_t i = names.size() - 1;
    while (i >= 0 && names[i].view() != name) --i;
    return i;
  }

  constexpr bool read(Side& side, std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    side.text = text;
    Scanner in(text);
    bool is_inside = false;
    while (!in.at_end()) {
      if (in.accept(is_inside ? ')' : '(')) {
        is_inside = !is_inside;
        if (is_inside) side.groups.push_back({});
        continue;
      }
      if (!is_inside) side.groups.push_back({});
      const std::string_view name = in.accept("...") ? "..." : in.word();
      std::int64_t number = 0;
      Scanner digits(name);
      const bool is_number = digits.integer(number) && digits.at_end();
      if (name != "..." && !is_number && !is_one_name(name))
        return fail(error("{} must be names, numbers and ..., some of them in one pair of parentheses", {Text(text)}));
      if (number == 1) continue;
      std::int64_t axis = is_number ? -1 : find(name);
      if (side.axes.contains(axis)) return fail(error("{} has {} twice", {Text(text), Text(name)}));
      if (axis < 0) {
        axis = names.size();
        names.push_back(name);
        given.push_back(is_number ? number : dyn);
      }
      if (name == "...") ellipsis = axis;
      if (name == "..." && !is_inside) side.open = side.groups.size() - 1;
      side.axes.push_back(axis);
      side.groups.back().push_back(axis);
    }
    return !is_inside || fail(error("{} has a ( that is never closed", {Text(text)}));
  }

  constexpr bool check_sides(Kind kind) {
    if (ellipsis >= 0 && left.open < 0) return fail(error("... must stand on the left, outside parentheses"));
    for (std::int64_t axis = 0; axis < names.size(); ++axis) {
      if (!right.axes.contains(axis) && kind != reduces)
        return fail(error("{} is on the left alone; a reduction such as xs::sum drops an axis", {names[axis]}));
      if (!left.axes.contains(axis) && kind != repeats)
        return fail(error("{} is on the right alone; xs::repeat adds an axis", {names[axis]}));
    }
    return kind != reduces || !dropped().empty() || fail(error("the pattern drops no axis of {}", {Text(left.text)}));
  }

  constexpr bool give(const Axis& axis) {
    const std::int64_t i = find(axis.name.name());
    if (i < 0) return fail(error("a size is given for {}, which the pattern does not have", {axis.name}));
    if (given[i] != dyn) return fail(error("the size of {} is given twice", {axis.name}));
    if (!axis.size.is_static() && !axis.size.is_named())
      return fail(error("the size of {} must be a number or a name, not {}", {axis.name, axis.size}));
    given[i] = axis.size;
    return true;
  }
};

/// The steps of a pattern on one operand: split its axes, drop some, reorder them, add some, and merge them.
struct Rearrangement {
  Sizes split;
  Dims order;
  BroadcastDims grown;
  Sizes merged;
  Error failure;

  constexpr Rearrangement() = default;

  /// The pattern has no error.
  constexpr Rearrangement(const Pattern& pattern, const DynShape& x) {
    Vector<Sizes> sizes;  // of each axis; `...` has any number
    for (const Dim& size : pattern.given) sizes.push_back({size});
    if (!measure(pattern, x, sizes)) return;
    Dims starts = Dims::filled(sizes.size(), -1);  // among the axes that stay
    std::int64_t kept = 0;
    for (const std::int64_t axis : pattern.left.axes) {
      const bool stays = pattern.right.axes.contains(axis);
      if (!stays && axis == pattern.ellipsis && !merge(sizes[axis], x, split)) return;
      if (stays || axis != pattern.ellipsis) split.append(sizes[axis]);
      if (stays) starts[axis] = kept;
      if (stays) kept += sizes[axis].size();
    }
    for (std::int64_t g = 0; g < pattern.right.groups.size(); ++g) {
      Sizes group;
      for (const std::int64_t axis : pattern.right.groups[g]) {
        if (starts[axis] < 0 && sizes[axis][0] == dyn) {
          failure = error("the new axis {} needs a size; give it with xs::Axis", {pattern.names[axis]});
          return;
        }
        if (starts[axis] >= 0) order.append(range(starts[axis], starts[axis] + sizes[axis].size()));
        if (starts[axis] >= 0)
          grown.dimensions.append(range(grown.sizes.size(), grown.sizes.size() + sizes[axis].size()));
        grown.sizes.append(sizes[axis]);
        group.append(sizes[axis]);
      }
      if (g == pattern.right.open) merged.append(group);
      if (g != pattern.right.open && !merge(group, x, merged)) return;
    }
  }

 private:
  constexpr bool fail(const Error& why) {
    failure = why;
    return false;
  }

  constexpr bool merge(const Sizes& group, const DynShape& x, Sizes& to) {
    for (const Dim& size : group)
      if (size.is_bounded() && group.size() > 1) return fail(error("a bounded size of {} cannot be merged", {x}));
    to.push_back(group.size() == 1 ? group[0] : size_of_all(group));
    return true;
  }

  constexpr bool measure(const Pattern& pattern, const DynShape& x, Vector<Sizes>& sizes) {
    const Pattern::Side& left = pattern.left;
    const std::int64_t count = left.groups.size() - (left.open < 0 ? 0 : 1);
    if (left.open < 0 ? x.rank() != count : x.rank() < count)
      return fail(error("{} names {} axes, but the operand is {}", {Text(left.text), count, x}));
    for (std::int64_t g = 0; g < left.groups.size(); ++g) {
      const std::int64_t at = left.open < 0 || g <= left.open ? g : g + x.rank() - count - 1;
      if (g == left.open) sizes[pattern.ellipsis] = permute(x.dims(), range(g, g + x.rank() - count));
      if (g != left.open && !divide(pattern, left.groups[g], x, at, sizes)) return false;
    }
    return true;
  }

  /// Shares dimension `at` among the axes of a group.
  constexpr bool divide(const Pattern& pattern, const Dims& group, const DynShape& x, std::int64_t at,
                        Vector<Sizes>& sizes) {
    const Dim& whole = x.dims()[at];
    Sizes known;
    std::int64_t sought = -1;
    for (const std::int64_t axis : group) {
      if (pattern.given[axis] != dyn) known.push_back(pattern.given[axis]);
      if (pattern.given[axis] == dyn && sought >= 0)
        return fail(error("{} and {} share axis {} of {}; give the size of one with xs::Axis",
                          {pattern.names[sought], pattern.names[axis], at, x}));
      if (pattern.given[axis] == dyn) sought = axis;
    }
    if (sought >= 0) sizes[sought][0] = whole;
    if (sought >= 0 && known.empty()) return true;
    const Dim part = size_of_all(known);
    if (whole.is_bounded()) return fail(error("axis {} of {} cannot have a bounded size", {at, x}));
    if (sought < 0)
      return same_but_for_marks(whole, part) ||
             fail(error("axis {} of {} has size {}, but the pattern makes it {}", {at, x, whole, part}));
    sizes[sought][0] = Dim::of(whole.formula() / part.formula());
    const bool may_divide =
        part.is_static() ? part != 0 && divides(part.size(), whole) : !whole.is_static() || sizes[sought][0] != dyn;
    return may_divide || fail(error("axis {} of {} has size {}, which does not divide by {}", {at, x, whole, part}));
  }
};

}  // namespace xshape::detail::rules
