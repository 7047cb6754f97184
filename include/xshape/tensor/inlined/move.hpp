// The ops that move or count the elements of small static tensors.
#pragma once

#include <cstddef>
#include <utility>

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

  [[gnu::always_inline]] static constexpr void run(T* out, const auto* /*model*/) {
    copy_row<F::count>(out, +positions<>.all);
  }

 private:
  struct Positions {
    constexpr Positions() {
      const Index dimension = C::Maker::rule().dimension;
      const Index size = C::form().dim(dimension).size();
      const Index stride = row_major_strides(DynShape(C::form()).sizes())[dimension];
      for (Index at = 0; at < F::count; ++at) all[at] = static_cast<T>(at / stride % size);
    }

    T all[F::count]{};
  };
  template <class Those = Positions>
  static constexpr Those positions{};
};

}  // namespace xshape::detail::inlined
