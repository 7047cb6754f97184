// Reads replica groups in their three spellings, each as all the ids and the length of every group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/dims.hpp"
#include "xshape/hlo/read_compound.hpp"
#include "xshape/text/names.hpp"

namespace xshape::detail::hlo {

/// The two short spellings are expanded, up to this many ids.
inline constexpr std::int64_t max_replica_ids = 1 << 16;

/// {{0,1},{2}} gives the values {0,1,2} and the lengths {2,1}.
[[gnu::cold]] constexpr bool read_lists(Cursor& in, Dims& values, Dims& lengths) {
  if (!in.expect('{')) return false;
  if (in.accept('}')) return true;
  do {
    const std::int64_t before = values.size();
    if (!in.list(values)) return false;
    lengths.push_back(values.size() - before);
  } while (in.accept(','));
  return in.expect('}');
}

/// The ids from 0 up, shaped as `sizes` and transposed by `order`. `start` is where a fault is reported.
[[gnu::cold]] constexpr bool count_ids(Cursor& in, std::size_t start, const Dims& sizes, const Dims& order, Dims& ids) {
  Checked count = 1;
  for (const std::int64_t size : sizes) count *= larger(size, 0);
  if (count.overflowed || count.value > max_replica_ids || sizes.size() > max_rank)
    return in.fail_at(start, "replica groups can have {} ids at most", {max_replica_ids});
  if (count.value == 0 || !is_permutation(order, sizes.size()))
    return in.fail_at(start, "{} does not describe groups of replicas", {excerpt(in.since(start))});

  const Dims strides = permute(row_major_strides(sizes), order);
  const Dims turned = permute(sizes, order);
  Dims index = Dims::filled(sizes.size(), 0);
  do {
    ids.push_back(0);
    for (std::int64_t i = 0; i < index.size(); ++i) ids.back() += index[i] * strides[i];
  } while (advance(index, turned));
  return true;
}

/// [2,3]<=[3,2]T(1,0): the ids shaped as 3x2, transposed, and cut into 2 groups of 3.
[[gnu::cold]] constexpr bool read_counted_groups(Cursor& in, Dims& ids, Dims& lengths) {
  const std::size_t start = in.mark();
  Dims groups;
  Dims sizes;
  Dims order;
  if (!in.list(groups, '[', ']') || !(in.accept("<=") || in.expected("'<='")) || !in.list(sizes, '[', ']'))
    return false;
  if (accept_joint(in, 'T') && !in.list(order, '(', ')')) return false;
  if (order.empty()) order = range(0, sizes.size());
  if (!count_ids(in, start, sizes, order, ids)) return false;
  if (groups.size() != 2 || groups[0] < 1 || ids.size() % groups[0] != 0 || ids.size() / groups[0] != groups[1])
    return in.fail_at(start, "{} does not describe groups of replicas", {excerpt(in.since(start))});
  lengths = Dims::filled(groups[0], groups[1]);
  return true;
}

constexpr bool read_axis_name(Cursor& in, std::string_view& name) {
  if (!in.expect('\'')) return false;
  name = in.word();
  return in.expect('\'');
}

/// After `mesh`, ['x'=2,'y'=3] {'x'}: the members of a group differ only along the axes in braces, major ones first.
[[gnu::cold]] constexpr bool read_mesh_groups(Cursor& in, Dims& ids, Dims& lengths) {
  const std::size_t start = in.mark();
  NameTable axes;
  std::string_view name;
  Dims sizes;
  if (!in.expect('[')) return false;
  do {
    if (!read_axis_name(in, name) || !in.expect('=') || !append_number(in, sizes)) return false;
    if (!axes.add(name)) return in.fail_at(start, "the mesh has two axes {}", {excerpt(name)});
    if (sizes.size() > max_rank) return in.fail_at(start, "the mesh has more than {} axes", {max_rank});
  } while (in.accept(','));
  if (!in.expect(']')) return false;
  if (in.peek() == ',') return in.fail("replica groups on a mesh with device_ids are not supported");
  if (!in.expect('{')) return false;

  Dims within;
  for (; !in.accept('}'); in.accept(',')) {
    if (!read_axis_name(in, name)) return false;
    if (in.peek() == ':') return in.fail("replica groups along a part of a mesh axis are not supported");
    within.push_back(axes.find(name));
  }
  if (!count_ids(in, start, sizes, joined(complement(within, sizes.size()), within), ids)) return false;
  const std::int64_t length = product(permute(sizes, within));
  lengths = Dims::filled(ids.size() / length, length);
  return true;
}

constexpr bool read_groups(Cursor& in, Dims& ids, Dims& lengths) {
  if (in.accept_keyword("mesh")) return read_mesh_groups(in, ids, lengths);
  return in.peek() == '[' ? read_counted_groups(in, ids, lengths) : read_lists(in, ids, lengths);
}

}  // namespace xshape::detail::hlo
