// The ops that exchange data between replicas. They run here for one replica; XLA runs an exported program for more.
#pragma once

#include <cstdint>

#include "xshape/ops/arrange.hpp"
#include "xshape/ops/op.hpp"

namespace xshape {

/// How an all_gather or a reduce_scatter divides its data.
struct Shards {
  std::int64_t dimension = 0;
  std::int64_t count = 1;  // of replicas in a group
  ReplicaGroups groups{};
};

struct AllToAll {
  std::int64_t split_dimension = 0;
  std::int64_t concat_dimension = 0;
  std::int64_t count = 1;  // of replicas in a group
  ReplicaGroups groups{};
};

namespace detail::rules {

/// `shape`, if the groups are valid.
constexpr Result<DynShape> within(const char* op, const ReplicaGroups& groups, const Result<DynShape>& shape) {
  XSHAPE_RETURN_IF_ERROR(check_replica_groups(op, groups));
  return shape;
}

/// A result for each operand.
template <Opcode code>
struct Collective : Primitive<code> {
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms)>();
  }
};

template <Opcode code>
struct ReducingCollective : Collective<code> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "at least one operand and a function";

  static constexpr int parameter_count(int) { return 2; }
  static constexpr int parameter_source(int, int, int) { return 0; }
};

struct AllReduce : ReducingCollective<Opcode::all_reduce> {
  using Braced = ReplicaGroups;
  ReplicaGroups groups{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return within(name, groups, infer::all_reduce(x, f[0]));
  }
  constexpr void describe(auto& map, Shapes) const { map.set(groups); }
};

struct AllGather : Collective<Opcode::all_gather> {
  using Braced = Shards;
  Shards shards{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return within(name, shards.groups, infer::all_gather(x, shards.dimension, shards.count));
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(shards.groups).set(Key::dimensions, Dims{shards.dimension});
  }
};

struct ReduceScatter : ReducingCollective<Opcode::reduce_scatter> {
  using Braced = Shards;
  Shards shards{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return within(name, shards.groups, infer::reduce_scatter(x, f[0], shards.dimension, shards.count));
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(shards.groups).set(Key::dimensions, Dims{shards.dimension});
  }
};

struct AllToAllTuple : Primitive<Opcode::all_to_all> {
  using Braced = ReplicaGroups;
  ReplicaGroups groups{};

  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return tuple_form(Forms{}...);
  }

  constexpr Result<DynShape> infer(Shapes x) const { return within(name, groups, infer::all_to_all_tuple(x)); }
  constexpr void describe(auto& map, Shapes) const { map.set(groups); }
};

/// HLO's array form, which puts the pieces back along the dimension that it split.
struct Exchange : Primitive<Opcode::all_to_all> {
  AllToAll how{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::all_to_all(x[0], how.split_dimension, how.split_dimension, how.count);
  }
  constexpr void describe(auto& map, Shapes) const {
    map.set(how.groups).set(Key::dimensions, Dims{how.split_dimension});
    if (how.groups.ids.empty()) map.set(ReplicaGroups{range(0, how.count), how.count});  // XLA needs them spelt out
  }
};

struct AllToAllArray : Composite<1> {
  static constexpr const char* name = "all-to-all";
  using Braced = AllToAll;
  AllToAll how{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return within(name, how.groups, infer::all_to_all(x[0], how.split_dimension, how.concat_dimension, how.count));
  }

  template <class X>
  constexpr dynamic_t<X> compose(const X& x) const {
    dynamic_t<X> exchanged = Op<Exchange>{}(x, how);
    if (how.split_dimension == how.concat_dimension) return exchanged;
    // The pieces get a dimension of their own, which moves in front of the one that they are joined along.
    const DynShape shape = *shape_of(x);
    Sizes pieces = shape.dims();
    pieces[how.split_dimension] = Dim::of(pieces[how.split_dimension].formula() / how.count);
    pieces.insert(how.split_dimension, how.count);
    Dims order = complement({how.split_dimension}, pieces.size());
    order.insert(how.concat_dimension, how.split_dimension);
    return xshape::reshape<>(xshape::transpose<>(xshape::reshape<>(exchanged, pieces), order), infer({shape})->dims());
  }
};

struct CollectivePermute : Collective<Opcode::collective_permute> {
  Dims pairs{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::collective_permute(x, pairs); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::source_target_pairs, pairs); }
};

}  // namespace detail::rules

/// (operands..., function[, ReplicaGroups])
inline constexpr Op<detail::rules::AllReduce> all_reduce{};

template <Shards... shards>
inline constexpr Op<detail::rules::AllGather, shards...> all_gather{};
/// (operands..., function)
template <Shards... shards>
inline constexpr Op<detail::rules::ReduceScatter, shards...> reduce_scatter{};

template <AllToAll... how>
inline constexpr Op<detail::rules::AllToAllArray, how...> all_to_all{};
/// (one operand for each replica of a group[, ReplicaGroups])
inline constexpr Op<detail::rules::AllToAllTuple> all_to_all_tuple{};

/// Attributes: source, target, source, target, ...
template <std::int64_t... pairs>
inline constexpr Op<detail::rules::CollectivePermute, detail::List<pairs...>{}> collective_permute{};

}  // namespace xshape
