// Finds consecutive groups that can run band by band, so that what passes between them stays in cache.
//
// The rows of an array are the positions of its outermost dimension longer than 1. In a softmax, a layer norm or the
// heads of an attention, row r of each group needs only row r of the earlier ones. A band of rows is then a small
// program of its own, which is planned like any other and run once for each band. Without this, a softmax of
// 32 MB takes 1.4 times as long.
#pragma once

#include "xshape/plan/fuse.hpp"
#include "xshape/plan/place.hpp"

namespace xshape::detail::plan {

inline Index row_dimension(const Access& access) {
  for (Index i = 0; i < access.rank(); ++i)
    if (access.sizes[i] != 1) return i;
  return none;
}

/// For each operand, the dimension that follows the result's rows, or `none`. Empty if the node cannot be cut.
[[gnu::cold]] inline Dims dimensions_to_cut(const Node& node) {
  const Index row = node.results.size() == 1 ? row_dimension(node.results[0]) : none;
  if (row == none) return {};
  if (node.is(Role::map)) return Dims::filled(node.operands.size(), row);
  if (node.is(Role::fold)) {
    const Index outermost = row_dimension(node.operands[0]);
    if (!node.attributes.list(Key::dimensions).contains(outermost)) return {outermost, none};
  }
  // Only along a batch: a band of a dot's other rows would pack the whole of the second operand again.
  if (node.is(Role::product) && node.opcode == Opcode::dot) {
    const Dims lhs_batch = node.attributes.list(Key::lhs_batch_dims);
    if (row < lhs_batch.size()) return {lhs_batch[row], node.attributes.list(Key::rhs_batch_dims)[row]};
  }
  return {};
}

/// The program of one band. Its arguments are the ports' arrays, each `strides[i]` bytes further for every row.
struct Band {
  Dataflow flow;
  Vector<Port> ports;
  Vector<Index> strides;
};

/// The longest run of groups, from the start of a list, that can be cut at the same rows.
class Pipeline {
 public:
  Pipeline(const Dataflow& flow, Span<const Group> groups) : flow_(flow) {
    for (const Group& group : groups.first(smaller(groups.size(), most_groups))) {
      const Node& leader = flow.nodes[group.leader];
      if (leader.essential) break;
      if (can_take(group)) {
        take(group);
      } else if (!members.empty() && bytes_written(leader) < widest_bytes_ && is_independent(group)) {
        before.push_back(&group);
      } else {
        break;
      }
    }
  }

  Vector<const Group*> before;  // small groups that stood among the members, and can run first
  Vector<const Group*> members;

  Index rows() const { return rows_; }
  Index rows_in_band() const { return larger(1, band_bytes / (widest_bytes_ / rows_)); }

  bool has_large_rows() const { return widest_bytes_ / rows_ >= 8 * band_bytes; }

  /// Whether at least two groups make a pass over large arrays. Plain passes stream from the last cache as fast as
  /// they compute, so their arrays must outgrow it.
  bool pays() const {
    Index passes = 0;
    bool has_dot = false;
    for (const Group* group : members) {
      passes += widest_bytes_of(*group) >= widest_bytes_ / 4 ? 1 : 0;
      has_dot = has_dot || group->matrix != none || flow_.nodes[group->leader].is(Role::product);
    }
    return passes >= 2 && widest_bytes_ >= (has_dot ? 4 * band_bytes : last_cache_bytes);
  }

  /// `last_readers` has a group for each array.
  [[gnu::cold]] Band band(Index rows, const Vector<const Group*>& last_readers) const {
    Band band;
    band.flow.supplies = flow_.supplies;
    band.flow.is_folded = flow_.is_folded;
    Vector<Renamed> names;
    Leaves results;
    for (const Group* group : members) {
      for (const Index number : group->nodes()) {
        Node node = flow_.nodes[number];
        const Dims dimensions = dimensions_to_cut(node);
        for (Index i = 0; i < dimensions.size(); ++i) cut_operand(node.operands[i], dimensions[i], rows, names, band);
        Access& result = node.results[0];
        const Index array = result.array;
        result = result.as(part(result, row_dimension(result), {0, rows}));
        result = band.flow.declare(result);
        names.push_back({array, row_bytes(array), result.array});
        results.push_back(result);
        node.block = 0;
        band.flow.source = node.source;
        band.flow.nodes.push_back(detail::move(node));
      }
    }

    for (Index i = 0; i < results.size(); ++i) {
      if (last_readers[written_[i]] <= members.back()) continue;
      band.flow.assign(band.flow.declare(results[i], Home::argument, band.ports.size()), results[i]);
      band.ports.push_back({written_[i], 0, true});
      band.strides.push_back(row_bytes(written_[i]));
    }
    return band;
  }

 private:
  static constexpr Index band_bytes = Index{64} << 10;
  static constexpr Index last_cache_bytes = 256 * band_bytes;
  /// These two keep planning linear.
  static constexpr Index most_groups = 32;
  static constexpr Index most_nodes = 512;

  /// An array of the whole program, read at this stride from row to row, is array `in_band` of the band's.
  struct Renamed {
    Index array = none;
    Index stride = 0;
    Index in_band = none;
  };

  Index row_bytes(Index array) const { return flow_.arrays[array].bytes() / rows_; }

  static Index bytes_written(const Node& node) {
    Index bytes = 0;
    for (const Access& result : node.results) bytes = larger(bytes, result.bytes());
    return bytes;
  }

  Index widest_bytes_of(const Group& group) const {
    const Node& leader = flow_.nodes[group.leader];
    return leader.is(Role::fold) ? leader.operands[0].bytes() : bytes_written(leader);
  }

  bool is_independent(const Group& group) const {
    for (const Index node : group.nodes())
      for (const Access& operand : flow_.nodes[node].operands)
        if (written_.contains(operand.array)) return false;
    return true;
  }

  /// Whether each position of `dimension` reads only the same row of its array.
  bool stays_in_row(const Access& access, Index dimension, Index rows) const {
    const Index width = byte_width(access.type);
    const Index row = flow_.arrays[access.array].count / rows;
    if (dimension == none || access.strides[dimension] != row) return false;
    Index lowest = access.offset() / width;
    Index highest = lowest;
    for (Index i = 0; i < access.rank(); ++i)
      if (i != dimension) (access.strides[i] < 0 ? lowest : highest) += (access.sizes[i] - 1) * access.strides[i];
    return lowest >= 0 && highest < row;
  }

  bool can_take(const Group& group) const {
    if (written_.size() + group.members.size() >= most_nodes) return false;
    Index rows = rows_;
    for (const Index number : group.nodes()) {
      const Node& node = flow_.nodes[number];
      const Dims dimensions = dimensions_to_cut(node);
      if (dimensions.empty()) return false;
      const Index own_rows = node.results[0].sizes[row_dimension(node.results[0])];
      if (rows != none && own_rows != rows) return false;
      rows = own_rows;
      for (Index i = 0; i < dimensions.size(); ++i)
        if (written_.contains(node.operands[i].array) && !stays_in_row(node.operands[i], dimensions[i], rows))
          return false;
    }
    return true;
  }

  void take(const Group& group) {
    const Access& result = flow_.nodes[group.leader].results[0];
    rows_ = result.sizes[row_dimension(result)];
    widest_bytes_ = larger(widest_bytes_, widest_bytes_of(group));
    members.push_back(&group);
    for (const Index node : group.nodes()) written_.push_back(flow_.nodes[node].results[0].array);
  }

  [[gnu::cold]] void cut_operand(Access& operand, Index dimension, Index rows, Vector<Renamed>& names,
                                 Band& band) const {
    const Index stride = dimension == none ? 0 : operand.strides[dimension] * byte_width(operand.type);
    if (dimension != none) operand = operand.as(part(operand, dimension, {0, rows}));
    for (const Renamed& name : names) {
      if (name.array != operand.array || name.stride != stride) continue;
      operand.array = name.in_band;
      return;
    }

    // A constant that every band reads alike stays one, so that it can be built into a kernel or packed.
    Array array = flow_.arrays[operand.array];
    if (stride != 0 || flow_.data_of(operand) == nullptr) {
      array = {array.type, array.count, Home::argument, band.ports.size()};
      band.ports.push_back({operand.array});
      band.strides.push_back(stride);
    }
    names.push_back({operand.array, stride, band.flow.arrays.size()});
    operand.array = band.flow.arrays.size();
    band.flow.arrays.push_back(array);
  }

  const Dataflow& flow_;
  Dims written_;  // the array of each of the members' nodes
  Index rows_ = none;
  Index widest_bytes_ = 0;
};

}  // namespace xshape::detail::plan
