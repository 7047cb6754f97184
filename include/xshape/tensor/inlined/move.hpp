// The ops that move or count the elements of small static tensors.
#pragma once

#include <cstddef>
#include <utility>

#include "xshape/reference/indexing.hpp"
#include "xshape/reference/pieces.hpp"
#include "xshape/tensor/inlined/facts.hpp"

namespace xshape::detail::inlined {

constexpr bool is_moved(Opcode opcode) {
  return reference::only_rearranges(opcode) || opcode == Opcode::reshape || opcode == Opcode::concatenate ||
         opcode == Opcode::pad;
}

template <class C>
struct MoveBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;

  static constexpr bool suits() { return F::count <= most_plain_elements && F::are_of(element_type_of<T>); }

  template <class... Us>
  [[gnu::always_inline]] static constexpr void run(T* out, const Us*... operands) {
    copy_pieces(std::make_index_sequence<pieces<>.count>{}, out, operands...);
  }

 private:
  /// A pad has two borders in each dimension.
  struct Pieces {
    static constexpr int most = F::opcode == Opcode::pad ? 2 * Dims::inline_capacity + 1 : C::Inputs::count;

    constexpr Pieces() {
      if constexpr (F::opcode == Opcode::reshape) {
        loops[count++].columns = F::count;
      } else {
        reference::for_each_piece(Sketch<C>().call(), [this](Index i, const View& from, const View& to) {
          sources[count] = static_cast<std::size_t>(i);
          loops[count++] = loop_over({to, from});
        });
      }
    }

    std::size_t count = 0;
    std::size_t sources[most]{};
    Loop<2> loops[most]{};
  };
  template <class Those = Pieces>
  static constexpr Those pieces{};

  template <std::size_t... k, class... Us>
  [[gnu::always_inline]] static constexpr void copy_pieces(std::index_sequence<k...>, T* out, const Us*... operands) {
    (copy_over<pieces<>.loops[k]>(out, nth<pieces<>.sources[k]>(operands...)), ...);
  }
};

template <class C>
struct ReorderBody : MoveBody<C> {
  template <class T>
  static constexpr void run(T* out, const T* x) {
    constexpr Dims order = C::Maker::rule().dims.dimensions;
    copy_over<packing(picked(on_ruler(DynShape(typename Facts<C>::template Form<0>{}).sizes()), order))>(out, x);
  }
};

template <class C>
struct IotaBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;

  static constexpr bool suits() { return F::count <= most_elements && std::is_arithmetic_v<T>; }

  static constexpr void run(T* out, const auto* /*model*/) {
    constexpr Index dimension = C::Maker::rule().dimension;
    constexpr Index size = C::form().dim(dimension).size();
    constexpr Index stride = row_major_strides(DynShape(C::form()).sizes())[dimension];
    for (Index at = 0; at < F::count; ++at) out[at] = static_cast<T>(at / stride % size);
  }
};

/// An index, moved to within 0 and `last`.
template <class I>
constexpr Index clamped(I index, Index last) {
  return std::is_unsigned_v<I> && static_cast<Index>(+index) < 0 ? last
                                                                 : reference::clamped(static_cast<Index>(+index), last);
}

/// For each number in an index vector: how far it may go, and what one step of it moves.
struct Starts {
  int count = 0;
  Index lasts[Dims::inline_capacity]{};
  Index strides[Dims::inline_capacity]{};

  /// For a part of `array` that has these sizes, and whose start is given in `dimensions`.
  static constexpr Starts of(const View& array, const Dims& sizes, const Dims& dimensions) {
    Starts starts;
    for (const Index d : dimensions) {
      starts.lasts[starts.count] = array.sizes[d] - sizes[d];
      starts.strides[starts.count++] = array.strides[d];
    }
    return starts;
  }
};

template <Starts starts>
[[gnu::always_inline]] constexpr Index offset_by(const auto& index_at) {
  Index offset = 0;
  constexpr int count = starts.count;
#pragma GCC unroll 8
  for (int d = 0; d < count; ++d) offset += clamped(index_at(d), starts.lasts[d]) * starts.strides[d];
  return offset;
}

/// dynamic-slice and dynamic-update-slice.
template <class C>
struct PartBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  static constexpr bool updates = F::opcode == Opcode::dynamic_update_slice;
  static constexpr std::size_t arrays = updates ? 2 : 1;

  static constexpr bool suits() {
    return F::count <= most_plain_elements && F::are_of(element_type_of<T>, 0, arrays) && C::Inputs::count > arrays &&
           F::are_of(operand_type<C, C::Inputs::count - 1>, arrays);
  }

  template <class... Us>
  static constexpr void run(T* out, const T* whole, const Us*... others) {
    if constexpr (updates) {
      copy_row<F::count>(out, whole);
      put(out, others...);
    } else {
      copy_over<plan<>.loop>(out, whole + offset(others...));
    }
  }

 private:
  struct Plan {
    Loop<2> loop;
    Starts starts;
  };

  static constexpr Plan planned() {
    const Sketch<C> sketch;
    const View& array = sketch.views[0];
    const View& piece = updates ? sketch.views[1] : sketch.result();
    const View window = part(array, whole(piece.sizes));
    return {loop_over({updates ? window : piece, updates ? piece : window}),
            Starts::of(array, piece.sizes, range(0, array.rank()))};
  }

  template <class = void>
  static constexpr Plan plan = planned();

  /// From one vector, or a scalar for each dimension.
  template <class I, class... Is>
  static constexpr Index offset(const I* first, const Is*... others) {
    const I* const all[] = {first, others...};
    return offset_by<plan<>.starts>([&](int d) { return sizeof...(Is) == 0 ? first[d] : *all[d]; });
  }

  static constexpr void put(T* out, const T* update, const auto*... starts) {
    copy_over<plan<>.loop>(out + offset(starts...), update);
  }
};

template <class C>
struct GatherBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;

  static constexpr bool suits() { return F::count <= most_plain_elements && plan<>.is_whole; }

  template <class I>
  static constexpr void run(T* out, const T* array, const I* indices) {
    for (Index at = 0; at < plan<>.positions.count(); ++at) {
      const I* vector = indices + place_of<plan<>.positions, 1>(at);
      const Index offset = offset_by<plan<>.starts>([vector](int d) { return vector[d * plan<>.index_step]; });
      copy_over<plan<>.window>(out + place_of<plan<>.positions, 0>(at),
                               array + place_of<plan<>.positions, 2>(at) + offset);
    }
  }

 private:
  struct Plan {
    bool is_whole = false;  // no slice size is 0
    Loop<3> positions{};    // in the result, the indices, and the array's batch
    Loop<2> window{};
    Starts starts{};
    Index index_step = 0;
  };

  static constexpr Plan planned() {
    const Sketch<C> sketch;
    const View& array = sketch.views[0];
    const View& indices = sketch.views[1];
    const GatherDims dims = C::Maker::rule().dims;
    if (dims.slice_sizes.contains(0)) return {};
    const reference::IndexedWindows windows(array, indices, sketch.result(), dims);
    const View positions = picked(sketch.result(), windows.position_dims);
    const Dims batch = complement({dims.index_vector_dim}, larger(indices.rank(), dims.index_vector_dim + 1));
    Dims places;
    for (const Index d : dims.start_indices_batching_dims) places.push_back(batch.index_of(d));
    View window = picked(array, windows.array_dims);
    window.sizes = windows.sizes;
    return {true,
            loop_over({positions, picked(indices, batch),
                       spread(picked(array, dims.operand_batching_dims), positions.sizes, places)}),
            loop_over({picked(sketch.result(), dims.offset_dims), window}),
            Starts::of(array, dims.slice_sizes, dims.start_index_map),
            dims.index_vector_dim < indices.rank() ? indices.strides[dims.index_vector_dim] : 0};
  }

  template <class = void>
  static constexpr Plan plan = planned();
};

}  // namespace xshape::detail::inlined
