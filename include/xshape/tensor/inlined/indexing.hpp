// The ops that read or write a few elements at places that their operands give. The array itself may have any size.
#pragma once

#include <cstddef>
#include <type_traits>

#include "xshape/reference/indexing.hpp"
#include "xshape/tensor/inlined/facts.hpp"

namespace xshape::detail::inlined {

/// An index, moved to within 0 and `last`.
template <class I>
constexpr Index clamped(I index, Index last) {
  return std::is_unsigned_v<I> && static_cast<Index>(+index) < 0 ? last
                                                                 : reference::clamped(static_cast<Index>(+index), last);
}

/// dynamic-slice and dynamic-update-slice, on a tensor or a view.
template <class C>
struct PartBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  static constexpr bool takes_tensors = true;
  static constexpr bool updates = F::opcode == Opcode::dynamic_update_slice;
  static constexpr std::size_t arrays = updates ? 2 : 1;
  using Part = std::conditional_t<updates, typename F::template Form<arrays - 1>, decltype(C::form())>;

  static constexpr bool suits_in_place() {
    return is_small<Part> && F::are_of(element_type_of<T>, 0, arrays) && C::Inputs::count > arrays &&
           F::are_of(operand_type<C, C::Inputs::count - 1>, arrays);
  }
  static constexpr bool suits() { return suits_in_place() && F::count <= most_plain_elements; }

  template <class Whole>
  [[gnu::flatten]] static constexpr auto of(const Whole& whole, const auto&... others) {
    tensor_t<decltype(C::form())> result{Blank{}};
    if constexpr (updates) {
      exchange(brief_view(whole), result.data());
      update(result, others...);
    } else {
      exchange(part_of(brief_view(whole), others...), result.data());
    }
    return result;
  }

  /// The piece does not overlap the array.
  [[gnu::flatten]] static constexpr void update(const auto& whole, const auto& piece, const auto&... starts) {
    exchange(part_of(brief_view(whole), starts...), in_order<T>(piece).data());
  }

 private:
  /// The starts are one vector, or a scalar for each dimension.
  template <class Element, Dim... sizes>
  static constexpr auto part_of(const TensorView<Element, sizes...>& whole, const auto&... starts) {
    using I = native_t<operand_type<C, arrays>>;
    constexpr auto lengths = loops::as_integers(loops::sizes_t<Part>{});
    const auto from = [&](const auto&... dense) {
      const I* const all[] = {dense.data()...};
      IntegerArray<sizeof...(sizes)> strides;
      Index offset = 0, d = 0;
      ((strides.values[d] = whole.stride(d),
        offset +=
        clamped(sizeof...(starts) == 1 ? all[0][d] : *all[d], sizes.size() - lengths.values[d]) * strides.values[d],
        ++d),
       ...);
      return typename ViewOf<Element, Part>::Type(whole.data() + offset, lengths, strides);
    };
    return from(in_order<I>(starts)...);
  }
};

/// The windows that a gather reads or a scatter writes, in a dense array.
struct Windows {
  /// `packed` is the gather's result or the scatter's update.
  static constexpr Windows of(const View& array, const View& indices, const View& packed, const GatherDims& dims) {
    const reference::IndexedWindows windows(array, indices, packed, dims);
    const View positions = picked(packed, windows.position_dims);
    const Dims batch = complement({dims.index_vector_dim}, larger(indices.rank(), dims.index_vector_dim + 1));
    Dims places;
    for (const Index d : dims.start_indices_batching_dims) places.push_back(batch.index_of(d));
    View in_array = picked(array, windows.array_dims);
    in_array.sizes = windows.sizes;
    const View in_packed = picked(packed, dims.offset_dims);

    Windows all{loop_over({positions, picked(indices, batch),
                           spread(picked(array, dims.operand_batching_dims), positions.sizes, places)}),
                loop_over({in_packed, in_array}), loop_over({in_array, in_packed}),
                dims.index_vector_dim < indices.rank() ? indices.strides[dims.index_vector_dim] : 0};
    for (const Index d : dims.start_index_map) {
      all.lasts[all.count] = windows.last_start[d];
      all.strides[all.count++] = array.strides[d];
    }
    return all;
  }

  Loop<3> positions{};  // in the packed array, the indices, and the array's batch
  Loop<2> reading{};    // one window, to the packed array
  Loop<2> writing{};    // and from it
  Index index_step = 0;

  // For each number in an index vector: how far it may go, and what one step of it moves.
  int count = 0;
  Index lasts[Dims::inline_capacity]{};
  Index strides[Dims::inline_capacity]{};
};

/// Calls `visit(place in the packed array, place in the array, whether it needed no clamping)` for each window.
template <Windows windows, class I>
[[gnu::always_inline]] constexpr void for_each_window(const I* indices, const auto& visit) {
  constexpr int count = windows.count;
  constexpr Index positions = windows.positions.count();
#pragma GCC unroll 4
  for (Index at = 0; at < positions; ++at) {
    const I* const vector = indices + place_of<windows.positions, 1>(at);
    Index offset = place_of<windows.positions, 2>(at);
    bool fits = true;
#pragma GCC unroll 8
    for (int d = 0; d < count; ++d) {
      const I wanted = vector[d * windows.index_step];
      const Index start = clamped(wanted, windows.lasts[d]);
      fits &= start == static_cast<Index>(+wanted);
      offset += start * windows.strides[d];
    }
    visit(place_of<windows.positions, 0>(at), offset, fits);
  }
}

template <class C>
struct GatherBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;

  static constexpr bool suits() {
    return F::count <= most_plain_elements && !C::Maker::rule().dims.slice_sizes.contains(0);
  }

  template <class I>
  static constexpr void run(T* out, const T* array, const I* indices) {
    for_each_window<windows<>>(indices, [=](Index packed, Index place, bool) __attribute__((always_inline)) {
      copy_over<windows<>.reading>(out + packed, array + place);
    });
  }

 private:
  template <class Maker = typename C::Maker>
  static constexpr Windows windows = [] {
    const Sketch<C> sketch;
    return Windows::of(sketch.views[0], sketch.views[1], sketch.result(), Maker::rule().dims);
  }();
};

/// For one operand. No kernel takes a function that is no op, so for those the updates may have any size too.
template <class C>
struct ScatterBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  using Function = function_in<C>;

  static constexpr bool suits_in_place() {
    const bool keeps_type = C::template Function<0>::result()->element_type() == element_type_of<T>;
    return stateless<Function> && keeps_type && F::are_of(element_type_of<T>, 0, 1) &&
           F::are_of(element_type_of<T>, 2) &&
           (F::counts[2] <= most_plain_elements || opcode_of<Function> == Opcode::call);
  }
  static constexpr bool suits() {
    return suits_in_place() && (F::count <= most_plain_elements || opcode_of<Function> == Opcode::call);
  }

  template <class I>
  static constexpr void run(T* out, const T* array, const I* indices, const T* updates) {
    copy_row<F::count>(out, array);
    update(out, indices, updates);
  }

  /// The others do not overlap the array.
  template <class I>
  static constexpr void update(T* __restrict array, const I* indices, const T* updates) {
    for_each_window<windows<>>(indices, [=](Index packed, Index place, bool fits) __attribute__((always_inline)) {
      if (fits) update_window(array + place, updates + packed);
    });
  }

 private:
  template <class Maker = typename C::Maker>
  static constexpr Windows windows = [] {
    const Sketch<C> sketch;
    return Windows::of(sketch.views[0], sketch.views[1], sketch.views[2], reference::as_gather(Maker::rule().dims));
  }();

  [[gnu::always_inline]] static constexpr void update_window(T* to, const T* from) {
    constexpr Loop<2> loop = windows<>.writing;
    if constexpr (std::is_same_v<Function, Overwrite>) {
      copy_over<loop>(to, from);
    } else {
      for (Index at = 0; at < loop.count(); ++at) {
        T& target = to[place_of<loop, 0>(at)];
        target = cast<Shape<T>>(Function{}(Tensor<T>::filled(target), Tensor<T>::filled(from[place_of<loop, 1>(at)])));
      }
    }
  }
};

}  // namespace xshape::detail::inlined
