// The elementwise ops on small static tensors.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/reference/elementwise.hpp"
#include "xshape/tensor/extents.hpp"
#include "xshape/tensor/inlined/facts.hpp"

namespace xshape::detail::inlined {

constexpr bool is_mapped(Opcode opcode) {
  return is_elementwise(opcode) || opcode == Opcode::convert || opcode == Opcode::bitcast_convert;
}

/// Whether C++ has the type, and does to it what the op does.
template <class T>
constexpr bool is_native_to(Opcode opcode) {
  if (!std::is_same_v<T, bool>) return std::is_arithmetic_v<T>;
  return kernels::Opcodes<Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor, Opcode::bit_not, Opcode::maximum,
                          Opcode::minimum, Opcode::compare, Opcode::select, Opcode::convert>::contains(opcode);
}

template <class C>
struct MapBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  static constexpr std::size_t arity = C::Inputs::count;
  using Last = native_t<operand_type<C, arity - 1>>;

  static constexpr auto op() {
    if constexpr (F::opcode == Opcode::compare) {
      return Elementwise<Opcode::compare, T, C::Rule::direction, C::Rule::ordering>{};
    } else {
      return Elementwise<F::opcode, T>{};
    }
  }

  static constexpr bool suits() {
    if (!std::is_arithmetic_v<T> || !is_native_to<Last>(F::opcode)) return false;
    if (F::count > (decltype(op())::is_plain ? most_plain_elements : most_elements)) return false;
    // A cast leaves open what becomes of a float that an integer cannot hold, and of a bool's other bits.
    if (F::opcode == Opcode::convert) return !std::is_floating_point_v<Last> || !index_type<T>;
    if (F::opcode == Opcode::bitcast_convert) return sizeof(T) == sizeof(Last) && !std::is_same_v<T, bool>;
    return F::opcode != Opcode::reduce_precision &&
           F::are_of(element_type_of<Last>, F::opcode == Opcode::select ? 1 : 0);
  }

  template <class... Us>
  [[gnu::always_inline]] static constexpr void run(T* out, const Us*... operands) {
    constexpr Loop<arity + 1> loop = plan(std::make_index_sequence<arity>{});
    map_rows<decltype(op()), loop>(std::make_index_sequence<arity>{}, out, operands...);
  }

 private:
  /// Most calls stretch nothing but scalars, and are spared the time that a sketch takes to compile.
  template <std::size_t... i>
  static constexpr Loop<arity + 1> plan(std::index_sequence<i...>) {
    if constexpr (((F::counts[i] == F::count || F::counts[i] == 1) && ...)) {
      return {1, F::count, {{}, {.step = F::counts[i] == F::count ? 1 : 0}...}};
    } else {
      const Sketch<C> sketch;
      return loop_over({sketch.result(), reference::stretched(sketch.call(), i)...});
    }
  }
};

}  // namespace xshape::detail::inlined
