// The loops around the plane of a map.
#pragma once

#include <type_traits>

#include "xshape/kernels/copy/tile.hpp"
#include "xshape/tensor/loops/plane.hpp"

namespace xshape::detail::loops {

/// The sizes that loops go over, after axes have been merged.
template <int rank>
struct Box {
  template <class Sizes>
  [[gnu::always_inline]] constexpr explicit Box(const Sizes& given) {
#pragma GCC unroll 8
    for (int d = 0; d < rank; ++d) sizes[d] = given[d];
  }

  [[gnu::always_inline]] constexpr Index operator[](int d) const { return d < 0 ? 1 : sizes[d]; }

  /// Gives axis `into` the elements of the axes before it, from `first` on, for as long as they continue it in each
  /// array.
  template <int into, int first = 0, int axis = into - 1>
  [[gnu::always_inline]] constexpr void merge(const auto& node) {
    if constexpr (axis >= first) {
      if (sizes[axis] != 1 && !node.all_arrays(*this, Continues<axis, into>{})) return;
      sizes[into] *= sizes[axis];
      sizes[axis] = 1;
      merge<into, first, axis - 1>(node);
    }
  }

  /// Goes on to the next index along the axes from `first` up to `end`. False after the last, which leaves zeros.
  template <int first, int end>
  [[gnu::always_inline]] constexpr bool advance([[maybe_unused]] Index* index) const {
    if constexpr (first < end) {
      if (++index[end - 1] < sizes[end - 1]) return true;
      index[end - 1] = 0;
      return advance<first, end - 1>(index);
    }
    return false;
  }

  /// Whether all axes from `first` on, but for the last, have size 1.
  template <int first>
  [[gnu::always_inline]] constexpr bool has_only_last_of() const {
    bool holds = true;
#pragma GCC unroll 8
    for (int d = first; d < rank - 1; ++d) holds &= sizes[d] == 1;
    return holds;
  }

  Index sizes[rank == 0 ? 1 : rank]{};

 private:
  template <int axis, int into>
  struct Continues {
    [[gnu::always_inline]] constexpr bool operator()(const auto& array, const auto& sizes) const {
      return array.strides.actual[axis] == array.strides.actual[into] * sizes[into];
    }
  };
};

/// To the plane of two axes, of which any that is negative has size 1. Unless the kernel needs it, the stride of the
/// rows leaves the type, so that more calls share a kernel.
template <int rank, int row_axis, int column_axis, bool keeps_rows>
using PlaneAt = Move<rank, Source{row_axis < 0 ? Source::none : row_axis, 1, !keeps_rows},
                     Source{column_axis < 0 ? Source::none : column_axis}>;

/// An array that lies in columns is taken a few of them at a time, so that its cache lines are used up.
template <class Plane>
[[gnu::noinline]] void map_loosely(Plane plane, Index rows, Index columns) {
  const Numbers<open, open> sizes{rows, columns};
  const bool turns = smaller(rows, columns) < 8 ? rows > columns : !plane.a.all_arrays(sizes, LiesInRows{});
  const auto loose = turns ? plane.moved(LoosenAndTurn{}) : plane.moved(Loosen{});
  if (turns) std::swap(rows, columns);
  const Index band = rows == 1 || loose.all_arrays(sizes, LiesInRows{}) ? columns : 64;
  for (Index first = 0; first < columns; first += band)
    run_loose<MapRows<std::remove_const_t<decltype(loose)>>>(loose.moved(Loosen{{0, first}}), rows,
                                                             smaller(band, columns - first));
}

template <class Plane>
inline constexpr bool is_copy = false;
template <plain_element T, Index... to, Index... from>
inline constexpr bool is_copy<Store<Array<T, to...>, Array<const T, from...>>> = true;

/// By the kernel that a plan copies with, which transposes in registers.
template <class Plane, class Flags = simd::BuildFlags>
[[gnu::noinline]] void copy_plane(Plane plane, Index rows, Index columns) {
  if (plane.a.strides[0] == 1) {
    plane = plane.moved(LoosenAndTurn{});
    std::swap(rows, columns);
  }
  constexpr int width = sizeof(*plane.a.base);
  const auto copy =
      simd::dispatch<Flags>([]<class Isa>(Isa) { return kernels::find_copy<typename Isa::Narrower, width>(width); });
  copy(reinterpret_cast<const std::byte*>(plane.b.base + plane.b.offset),
       reinterpret_cast<std::byte*>(plane.a.base + plane.a.offset),
       {rows, columns, {plane.b.strides[0], plane.b.strides[1]}, {plane.a.strides[0], plane.a.strides[1]}});
}

template <class Way, Rows known, int period, class Plane>
[[gnu::always_inline]] constexpr void map_plane(const Plane& plane, Index rows, Index columns) {
  using Loose = decltype(plane.moved(Loosen{}));
  if (__builtin_is_constant_evaluated())
    return MapRows<Loose>::template by<IntoElements>(plane.moved(Loosen{}), rows, columns);
  if constexpr (is_copy<Plane> && known == Rows::any && period == 0) {
    copy_plane(plane.moved(Loosen{}), rows, columns);
  } else {
    if constexpr (!std::is_same_v<Way, Loosely>)
      if (is_regular<Way>(plane, rows, columns)) [[likely]]
        return Way::template run<MapRows<Plane, known, period>>(plane, rows, columns);
    if constexpr (Way::may_be_loose && known == Rows::one) {
      run_loose<MapRows<Loose, known>>(plane.moved(Loosen{}), rows, columns);
    } else if constexpr (Way::may_be_loose) {
      map_loosely(plane.moved(Loosen{}), rows, columns);
    }
  }
}

/// Whether, by their types, all arrays go on from the end of one row to the start of the next.
template <class Node, class Sizes>
constexpr bool has_dense_rows() {
  constexpr int last = Sizes::count - 1;
  return Node{}.all_arrays(Sizes{}, [](const auto& array, const auto&) {
    const Index* const strides = array.strides.in_type;
    return strides[last] != open && strides[last - 1] == strides[last] * Sizes::in_type[last] &&
           strides[last - 1] != open;
  });
}

/// A last axis this short is unrolled, and registers lie along the one before it.
inline constexpr Index longest_period = 4;

template <class Node, class Sizes>
constexpr int period_of() {
  if constexpr (Sizes::count >= 2) {
    constexpr Index columns = Sizes::in_type[Sizes::count - 1];
    if constexpr (columns >= 2 && columns <= longest_period) return has_dense_rows<Node, Sizes>() ? 0 : columns;
  }
  return 0;
}

/// The axes whose size in the type is not 1.
template <class Sizes>
constexpr Sources long_axes() {
  Sources sources;
  for (int d = 0; d < Sizes::count; ++d)
    if (Sizes::in_type[d] != 1) sources.add(d);
  return sources;
}

template <int rank, Source... sources, class Sizes>
[[gnu::always_inline]] constexpr auto sizes_along(const Move<rank, sources...>&, [[maybe_unused]] const Sizes& sizes) {
  return Numbers<Sizes::in_type[sources.axis]...>{{sizes[sources.axis]...}};
}

/// Runs a Store that has no fold. A target overlaps no array that is read, unless the two are in step.
template <class Way, class Stores, class Sizes>
[[gnu::always_inline]] constexpr void map(const Stores& stores, const Sizes& sizes) {
  constexpr int rank = Sizes::count, rows = rank - 2, columns = rank - 1;
  if constexpr (long_axes<Sizes>().count != rank) {
    const move_t<rank, long_axes<Sizes>()> squeeze;
    map<Way>(stores.moved(squeeze), sizes_along(squeeze, sizes));
  } else if constexpr (std::is_same_v<Way, Small>) {
    constexpr Index length = rank == 0 ? 1 : Sizes::in_type[columns];
    const Box<rank> box(sizes);
    PlaneAt<rank, rows, columns, true> at;
    using Kernel = MapRows<decltype(stores.moved(at))>;
    do Small::run<Kernel, length, length>(stores.moved(at), box[rows]);
    while (box.template advance<0, rows>(at.starts));
  } else if (sizes.product() != 0) {
    constexpr int period = period_of<Stores, Sizes>();
    Box<rank> box(sizes);
    if constexpr (period == 0) box.template merge<columns>(stores);
    if (box[rows] != 1) box.template merge<rows>(stores);
    PlaneAt<rank, rows, columns, period != 0> at;
    do map_plane<Way, (rank < 2 ? Rows::one : Rows::any), period>(stores.moved(at), box[rows], box[columns]);
    while (box.template advance<0, rows>(at.starts));
  }
}

}  // namespace xshape::detail::loops
