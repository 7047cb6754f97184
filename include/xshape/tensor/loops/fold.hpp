// Reductions, as a node of a term. A term has at most one, and is stored a block of its results at a time.
#pragma once

#include <type_traits>
#include <utility>

#include "xshape/tensor/loops/keeper.hpp"
#include "xshape/tensor/loops/nest.hpp"

namespace xshape::detail::loops {

/// The ops whose operands may be taken in any order.
using FoldOpcodes = kernels::Opcodes<Opcode::add, Opcode::multiply, Opcode::maximum, Opcode::minimum, Opcode::bit_and,
                                     Opcode::bit_or, Opcode::bit_xor>;

/// The most results that are worked on together.
inline constexpr Index block = 512;

template <Opcode opcode, class T>
inline constexpr bool drifts = opcode == Opcode::add && std::is_floating_point_v<T>;

/// Combines the folds of the parts of long runs. A sum of floats keeps what each addition loses, so that it does not
/// drift.
template <Opcode opcode, class T, Index most>
struct Parts {
  [[gnu::noinline]] constexpr void add_to(T* totals, Index count, bool is_first) {
    for (Index i = 0; i < count; ++i) {
      const T total = Arithmetic<opcode, T>::of_elements(totals[i], latest[i]);
      if constexpr (drifts<opcode, T>) {
        const T taken = total - totals[i];
        lost[i] = (is_first ? 0 : lost[i]) + ((totals[i] - (total - taken)) + (latest[i] - taken));
      }
      totals[i] = total;
    }
  }

  [[gnu::noinline]] constexpr void make_up_for_losses(T* totals, Index count) const {
    for (Index i = 0; i < count; ++i)
      if (lost[i] != 0 && reference::is_finite(lost[i])) totals[i] += lost[i];
  }

  T latest[most];
  T lost[drifts<opcode, T> ? most : 1];
};

/// For a plane with a row for each result.
template <Opcode opcode, bool may_have_many, class Plane, class T>
[[gnu::noinline]] void fold_loosely(Plane plane, Index results, Index length, T* out, T initial) {
  if constexpr (may_have_many) {
    const bool suits_rows = length >= 8 && plane.all_arrays(Numbers<open, open>{results, length}, LiesInRows{});
    if (!suits_rows && results > 1)
      return run_loose<FoldAcross<opcode, Plane>>(plane.moved(LoosenAndTurn{}), length, results, out, initial);
  }
  run_loose<FoldAlong<opcode, Plane>>(plane, results, length, out, initial);
}

/// By their types, what it costs to fill registers from the arrays of a node along an axis.
template <class Node, int axis>
inline constexpr int cost_along = [] {
  int cost = 0;
  Node{}.all_arrays(0, [&](const auto& array, int) {
    const Index stride = array.strides.in_type[larger(axis, 0)];
    if (stride != 0 && stride != 1) cost += stride > -16 && stride < 16 ? 1 : 100;
    return true;
  });
  return cost;
}();

/// The input has the `kept` axes of the result, and then those that are reduced, at least one. `Sizes` are those of
/// all.
template <Opcode opcode, int kept, class Input, class Sizes>
struct Folded {
  using Value = typename Input::Value;
  static constexpr Traits traits = Traits::of<Value>() + Traits{.nodes = Input::traits.nodes, .folds = 1};

  /// Only to a block, whose `results` are computed then.
  [[gnu::always_inline]] constexpr auto moved(const auto& block) const { return block.results(*this); }

  /// Each array gets the sizes of the result, and then its own.
  [[gnu::always_inline]] constexpr bool all_arrays(const auto& outer, const auto& holds) const {
    Box<rank> box(sizes);
#pragma GCC unroll 8
    for (int d = 0; d < kept; ++d) box.sizes[d] = outer[d];
    return input.all_arrays(box, holds);
  }

  /// The `count` results from `index` on, along the last axis.
  template <class Way>
  [[gnu::always_inline]] constexpr void compute(Value* out, const Index* index, Index count) const {
    Start at;
#pragma GCC unroll 8
    for (int d = 0; d < kept; ++d) at.starts[d] = index[d];
    Box<rank> box(sizes);
    box.template merge<last, kept>(input);
    if constexpr (is_within<Way>) {
      compute_in_parts<Way>(out, count, at, box);
    } else if (box[last] > 0 && box[last] <= longest_part && box.template has_only_last_of<kept>()) [[likely]] {
      fold_plane<Way>(input.moved(at), count, box[last], out, initial);
    } else {
      compute_apart<Way>(*this, out, count, at, box);
    }
  }

  /// All results, where the types tell all.
  [[gnu::always_inline]] constexpr void compute_small(Value* out) const {
    constexpr Index count = kept == 0 ? 1 : Sizes::in_type[larger(last_kept, 0)], length = Sizes::in_type[last];
    constexpr bool is_along = kept == 0 || (cost_along<Input, last> < cost_along<Input, last_kept> && length >= 4);
    PlaneAt<rank, is_along ? last_kept : last, is_along ? last : last_kept, true> at;
    using Plane = decltype(input.moved(at));
    const auto fold = [&](Value* to, Value from) __attribute__((always_inline)) {
      if constexpr (is_along) {
        Small::run<FoldAlong<opcode, Plane>, length, (length < 4 ? 0 : length / 2)>(input.moved(at), count, to, from);
      } else {
        Small::run<FoldAcross<opcode, Plane>, count, count>(input.moved(at), length, to, from);
      }
    };
    const Box<rank> box(sizes);
    do {
      fold(out, initial);
      if constexpr (kept < last) {
        while (box.template advance<kept, last>(at.starts)) {
          Value part[count];
          fold(part, neutral<opcode>(initial));
          for (Index i = 0; i < count; ++i) out[i] = Arithmetic<opcode, Value>::of_elements(out[i], part[i]);
        }
      }
      out += count;
    } while (box.template advance<0, last_kept>(at.starts));
  }

  Input input;
  Sizes sizes;
  Value initial;

 private:
  static constexpr int rank = Sizes::count, last = rank - 1, last_kept = kept - 1;

  /// Whether registers lie along the reduced axis, or else along the results.
  static constexpr bool goes_along =
      kept == 0 || (cost_along<Input, last> < cost_along<Input, last_kept> && cost_along<Input, last_kept> >= 100);

  using Start = PlaneAt<rank, goes_along ? last_kept : last, goes_along ? last : last_kept, false>;

  /// So many terms are added in turn, over all lanes or in groups.
  static constexpr Index longest_sum = goes_along ? 4096 : 512;
  static constexpr Index longest_part = drifts<opcode, Value> ? longest_sum : INT64_MAX;

  template <class Way>
  [[gnu::noinline]] static constexpr void compute_apart(Folded copy, Value* out, Index count, auto at, Box<rank> box) {
    copy.compute_in_parts<Way>(out, count, at, box);
  }

  template <class Way>
  [[gnu::always_inline]] constexpr void compute_in_parts(Value* out, Index count, auto at, const Box<rank>& box) const {
    bool is_empty = false;
#pragma GCC unroll 8
    for (int d = kept; d < rank; ++d) is_empty |= box[d] == 0;
    if (is_empty) {
      for (Index i = 0; i < count; ++i) out[i] = initial;
      return;
    }

    Parts<opcode, Value, kept == 0 ? 1 : block> parts;
    Index parts_done = 0;
    do {
      for (Index done = 0, length = 0; done < box[last]; done += length, ++parts_done) {
        length = smaller(box[last] - done, longest_part);
        at.starts[last] = done;
        const bool is_first = parts_done == 0;
        fold_plane<Way>(input.moved(at), count, length, is_first ? out : parts.latest,
                        is_first ? initial : neutral<opcode>(initial));
        if (!is_first) parts.add_to(out, count, parts_done == 1);
      }
    } while (box.template advance<kept, last>(at.starts));
    if constexpr (drifts<opcode, Value>)
      if (parts_done > 1) parts.make_up_for_losses(out, count);
  }

  template <class Way, class Plane>
  [[gnu::always_inline]] static constexpr void fold_plane(const Plane& plane, Index count, Index length, Value* out,
                                                          Value from) {
    const Index rows = goes_along ? count : length, columns = goes_along ? length : count;
    using ToLoose = std::conditional_t<goes_along, Loosen, LoosenAndTurn>;
    if (__builtin_is_constant_evaluated())
      return FoldAlong<opcode, decltype(plane.moved(ToLoose{}))>::template by<IntoElements>(plane.moved(ToLoose{}),
                                                                                            count, length, out, from);
    if constexpr (!std::is_same_v<Way, Loosely>) {
      if (is_regular<Way>(plane, rows, columns)) [[likely]] {
        if constexpr (kept == 0) {
          *out = Way::template run<FoldRow<opcode, Plane>>(plane, rows, columns, from);
        } else {
          using Kernel = std::conditional_t<goes_along, FoldAlong<opcode, Plane>, FoldAcross<opcode, Plane>>;
          Way::template run<Kernel>(plane, rows, columns, out, from);
        }
        return;
      }
    }
    if constexpr (takes_columns<Way> && kept != 0) {
      using Turned = decltype(plane.moved(TurnOver{}));
      using Kernel = std::conditional_t<goes_along, FoldAcross<opcode, Turned>, FoldAlong<opcode, Turned>>;
      if (const Turned turned = plane.moved(TurnOver{}); is_regular<Way>(turned, columns, rows))
        return Way::template run<Kernel>(turned, columns, rows, out, from);
    }
    if constexpr (Way::may_be_loose) fold_loosely<opcode, kept != 0>(plane.moved(ToLoose{}), count, length, out, from);
  }
};

template <class Node>
inline constexpr bool is_folded = false;
template <Opcode opcode, int kept, class Input, class Sizes>
inline constexpr bool is_folded<Folded<opcode, kept, Input, Sizes>> = true;

/// The move to a block of one row, in which each fold has become an array of its results.
template <class Way, int rank, class Stores>
struct BlockAt : PlaneAt<rank, -1, rank - 1, false> {
  template <class Fold, class T = typename Fold::Value>
  [[gnu::always_inline]] constexpr Array<const T, open, 1> results(const Fold& fold) const {
    T* const room = keeper->template room<T>(count);
    fold.template compute<Way>(room, this->starts, count);
    return {room, 0, {}};
  }

  using Rooms = Keeper<Stores::traits.folds * block * 8>;
  Rooms* keeper = nullptr;
  Index count = 0;
};

/// Runs any Store. Unless it is a map, its targets overlap nothing that is read.
template <class Way, class Stores, class Sizes>
[[gnu::always_inline]] constexpr void run(const Stores& stores, const Sizes& sizes) {
  if constexpr (Stores::traits.folds == 0) {
    map<Way>(stores, sizes);
  } else if (sizes.product() != 0) {
    constexpr int last = Sizes::count - 1;
    Box<Sizes::count> box(sizes);
    box.template merge<last>(stores);
    BlockAt<Way, Sizes::count, Stores> at;
    do {
      for (Index first = 0; first < box[last]; first += block) {
        at.starts[larger(last, 0)] = first;
        at.count = smaller(block, box[last] - first);
        typename decltype(at)::Rooms rooms;
        at.keeper = &rooms;
        map_plane<Way, Rows::one, 0>(stores.moved(at), 1, at.count);
      }
    } while (box.template advance<0, last>(at.starts));
  }
}

/// Stores a term in dense memory that it does not read.
template <class Way, class T, class Node, class Sizes>
[[gnu::always_inline]] constexpr void store_dense(T* out, const Node& node, const Sizes& sizes) {
  if constexpr (!is_folded<Node>) {
    run<Way>(Store<dense_t<T, Sizes>, Node>{dense(out, sizes), node}, sizes);
  } else if constexpr (std::is_same_v<Way, Small>) {
    node.compute_small(out);
  } else if (sizes.product() != 0) {
    constexpr int last = Sizes::count - 1;
    Box<Sizes::count> box(sizes);
    box.template merge<last>(node);
    Index index[Sizes::count + 1]{};
    do {
      for (Index first = 0; first < box[last]; first += block) {
        index[larger(last, 0)] = first;
        node.template compute<Way>(out + first, index, smaller(block, box[last] - first));
      }
      out += box[last];
    } while (box.template advance<0, last>(index));
  }
}

}  // namespace xshape::detail::loops
