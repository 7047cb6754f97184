// Chooses the primals that the way forward keeps for the way back, which computes the others again from them.
//
// Some values exist only on the way forward, and some are read on the way back. Every path from the first kind to the
// second must pass a value that is kept, so the cheapest choice is a minimum cut. A loop that reads one row of a table
// then keeps that row, and one that reads a vector ten times keeps that vector.
#pragma once

#include <cstdint>

#include "xshape/derivative/tangents.hpp"

namespace xshape::detail::derivative {

class ResidualCut {
 public:
  static constexpr std::int64_t cannot_be_kept = std::int64_t{1} << 50;

  /// Each list has an entry for each instruction. One that is no primal has the cost 0.
  [[gnu::cold]] ResidualCut(const Function& function, const Dims& costs, const Mask& is_source, const Mask& is_read)
      : source_(2 * costs.size()), sink_(source_ + 1), edges_of_(Vector<Dims>::filled(sink_ + 1, {})) {
    for (Id i = 0; i < costs.size(); ++i) {
      if (costs[i] == 0) continue;
      connect(before(i), after(i), costs[i]);
      if (is_source[i]) connect(source_, before(i), INT64_MAX);
      if (is_read[i]) connect(after(i), sink_, INT64_MAX);
      for (const Id operand : function.instructions[i].operands) connect(after(operand), before(i), INT64_MAX);
    }
    Dims onward = ways_to_sink();
    for (; onward[source_] != none; onward = ways_to_sink()) saturate(onward);

    // Of equal cuts, this is the last, which leaves the least to compute again.
    for (Id i = 0; i < costs.size(); ++i) {
      if (costs[i] == 0 || onward[before(i)] != none || onward[after(i)] == none) continue;
      kept.push_back(i);
      cost += static_cast<double>(costs[i]);
    }
  }

  Dims kept;
  double cost = 0;

 private:
  static constexpr std::int64_t none = -1;

  /// Edge e ^ 1 is the reverse of edge e.
  struct Edge {
    std::int64_t to = 0;
    std::int64_t room = 0;
  };

  // A value is an edge between two nodes, so that it can be cut.
  static std::int64_t before(Id value) { return 2 * value; }
  static std::int64_t after(Id value) { return 2 * value + 1; }

  void connect(std::int64_t from, std::int64_t to, std::int64_t room) {
    edges_of_[from].push_back(edges_.size());
    edges_.push_back({to, room});
    edges_of_[to].push_back(edges_.size());
    edges_.push_back({from, 0});
  }

  /// For each node, the first edge of a shortest path with room to the sink, or `none`.
  Dims ways_to_sink() const {
    Dims onward = Dims::filled(sink_ + 1, none);
    Dims reached{sink_};
    for (std::int64_t next = 0; next < reached.size(); ++next) {
      for (const std::int64_t back : edges_of_[reached[next]]) {
        const std::int64_t node = edges_[back].to;
        if (node == sink_ || onward[node] != none || edges_[back ^ 1].room == 0) continue;
        onward[node] = back ^ 1;
        if (node != source_) reached.push_back(node);
      }
    }
    return onward;
  }

  /// Sends what fits along the path from each source.
  void saturate(const Dims& onward) {
    for (const std::int64_t first : edges_of_[source_]) {
      if (onward[edges_[first].to] == none) continue;
      Dims path{first};
      while (edges_[path.back()].to != sink_) path.push_back(onward[edges_[path.back()].to]);
      std::int64_t flow = INT64_MAX;
      for (const std::int64_t edge : path) flow = smaller(flow, edges_[edge].room);
      for (const std::int64_t edge : path) {
        edges_[edge].room -= flow;
        edges_[edge ^ 1].room += flow;
      }
    }
  }

  std::int64_t source_, sink_;
  Vector<Dims> edges_of_;  // each node
  Vector<Edge> edges_;
};

}  // namespace xshape::detail::derivative
