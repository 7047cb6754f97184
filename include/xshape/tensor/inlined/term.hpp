// Elementwise ops and reductions on small static tensors: their typed loops, inlined.
#pragma once

#include <cstddef>
#include <utility>

#include "xshape/tensor/inlined/facts.hpp"
#include "xshape/tensor/loops/choose.hpp"

namespace xshape::detail::inlined {

/// Those of one instruction on any processor.
using PlainOpcodes =
    kernels::Opcodes<Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::divide, Opcode::negate, Opcode::reduce>;

template <class C>
struct TermBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  using Family = loops::family_t<C>;
  using Operands = std::make_index_sequence<C::Inputs::count>;

  static constexpr bool suits() {
    const Index most = has_lanes<T> && PlainOpcodes::contains(F::opcode) ? most_plain_elements : most_elements;
    return Family::suits() && larger(F::count, F::counts[0]) <= most;
  }

  template <class... Us>
  static constexpr void run(T* __restrict out, const Us*... operands) {
    run_on(Operands{}, out, operands...);
  }

 private:
  template <std::size_t i>
  static constexpr bool has_one = F::counts[i] == 1;
  template <std::size_t i>
  static constexpr bool has_no_axis = F::template Form<i>::rank() == 0;

  template <std::size_t... i, class... Us>
  [[gnu::always_inline]] static constexpr void run_on(std::index_sequence<i...>, T* out, const Us*... operands) {
    if constexpr (F::opcode != Opcode::reduce && ((F::counts[i] == F::count || F::counts[i] == 1) && ...)) {
      using Line = loops::Numbers<F::count>;  // Where only scalars stretch, all is one row.
      loops::store_dense<loops::Small>(out, Family::node_of(term<Line, has_one<i>>(operands).node...), Line{});
    } else {
      // Not `const`: g++ would keep that in memory.
      auto whole = Family::term(term<loops::sizes_t<loops::operand_form_t<C, i>>, has_no_axis<i>>(operands)...);
      loops::store_dense<loops::Small>(out, whole.node, whole.sizes);
    }
  }

  template <class Sizes, bool is_scalar, class U>
  [[gnu::always_inline]] static constexpr auto term(const U* elements) {
    if constexpr (is_scalar) {
      return loops::constant(*elements);
    } else {
      return loops::Term<loops::dense_t<const U, Sizes>, Sizes>{loops::dense(elements, Sizes{}), {}};
    }
  }
};

}  // namespace xshape::detail::inlined
