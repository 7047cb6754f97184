// Ops on small tensors whose sizes are all known: code that the compiler sees through, with no dispatch and no shape at
// run time. This file says which body an op has.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/inlined/linear_algebra/factor.hpp"
#include "xshape/tensor/inlined/linear_algebra/lapack.hpp"
#include "xshape/tensor/inlined/move.hpp"
#include "xshape/tensor/inlined/product.hpp"
#include "xshape/tensor/inlined/term.hpp"

namespace xshape::detail::inlined {

struct NoBody {
  static constexpr bool suits() { return false; }
};

template <class C>
constexpr auto body_of() {
  using Rule = typename C::Rule;
  constexpr Opcode opcode = Facts<C>::opcode;
  if constexpr (loops::is_mapped(opcode) || opcode == Opcode::reduce) {
    return std::conditional_t<loops::has_plain_forms<C>(), TermBody<C>, NoBody>{};
  } else if constexpr (is_moved(opcode)) {
    return MoveBody<C>{};
  } else if constexpr (std::is_same_v<Rule, rules::ReshapeInOrder>) {
    return ReorderBody<C>{};
  } else if constexpr (opcode == Opcode::iota) {
    return IotaBody<C>{};
  } else if constexpr (opcode == Opcode::dynamic_slice || opcode == Opcode::dynamic_update_slice) {
    return PartBody<C>{};
  } else if constexpr (opcode == Opcode::gather) {
    return GatherBody<C>{};
  } else if constexpr (opcode == Opcode::reduce_window) {
    return WindowBody<C>{};
  } else if constexpr (opcode == Opcode::dot || opcode == Opcode::convolution) {
    return ProductBody<C>{};
  } else if constexpr (opcode == Opcode::cholesky) {
    return MatrixBody<C, CholeskyFactor<std::is_same_v<Rule, rules::Cholesky<true>>>>{};
  } else if constexpr (opcode == Opcode::triangular_solve) {
    constexpr TriangularSolveOptions options = C::Maker::rule().options;
    using Body = Substitution<options.lower, options.transpose_a != Transposition::none, options.unit_diagonal>;
    return std::conditional_t<options.left_side, MatrixBody<C, Body>, NoBody>{};
  } else if constexpr (std::is_same_v<Rule, rules::Solve<false>>) {
    return MatrixBody<C, Elimination>{};
  } else if constexpr (std::is_same_v<Rule, rules::Inverse<false>>) {
    return MatrixBody<C, Inverse>{};
  } else if constexpr (std::is_same_v<Rule, rules::Determinant>) {
    return MatrixBody<C, Determinant>{};
  } else {
    return NoBody{};
  }
}

template <class Given>
inline constexpr bool can_be_read =
    use_of<Given> == Use::scalar || (is_tensor<Given> && count_of<form_t<Given>> <= longest_operand) ||
    (is_tensor_view<Given> && is_small<form_t<Given>> && count_of<form_t<Given>> <= longest_operand);

template <class C, class... Operands>
constexpr bool suits() {
  if constexpr (C::is_static && (can_be_read<Operands> && ...)) {
    if constexpr (calls_lapack<C>) {
      return LapackBody<C>::suits();
    } else if constexpr (count_of<decltype(C::form())> <= longest_operand) {
      return decltype(body_of<C>())::suits();
    }
  }
  return false;
}

template <calls_lapack C, std::size_t... i, class... Operands>
auto run(std::index_sequence<i...>, const Operands&... operands) {
  return LapackBody<C>::run(operands...);
}

template <class C, std::size_t... i, class... Operands>
[[gnu::always_inline]] constexpr auto run(std::index_sequence<i...>, const Operands&... operands) {
  tensor_t<decltype(C::form())> result{Blank{}};
  decltype(body_of<C>())::run(result.data(), in_order<native_t<operand_type<C, i>>>(operands).data()...);
  return result;
}

}  // namespace xshape::detail::inlined
