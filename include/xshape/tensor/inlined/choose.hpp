// Ops on small tensors whose sizes are all known: code that the compiler sees through, with no dispatch and no shape at
// run time. This file says which body an op has.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/inlined/applied.hpp"
#include "xshape/tensor/inlined/indexing.hpp"
#include "xshape/tensor/inlined/linear_algebra/factor.hpp"
#include "xshape/tensor/inlined/linear_algebra/lapack.hpp"
#include "xshape/tensor/inlined/move.hpp"
#include "xshape/tensor/inlined/product.hpp"
#include "xshape/tensor/inlined/search.hpp"
#include "xshape/tensor/inlined/term.hpp"

namespace xshape::detail::inlined {

struct NoBody {
  static constexpr bool suits() { return false; }
};

template <class C>
constexpr auto body_of() {
  using Rule = typename C::Rule;
  constexpr Opcode opcode = opcode_in<C>;
  if constexpr (calls_lapack<C>) {
    return LapackBody<C>{};
  } else if constexpr (opcode == Opcode::reduce && reducer_in<C> == Opcode::call) {
    return FoldBody<C>{};
  } else if constexpr (opcode == Opcode::sort) {
    return SortBody<C>{};
  } else if constexpr (count_of<decltype(C::form())> == 0) {
    return NoBody{};
  } else if constexpr (opcode == Opcode::scatter) {
    return ScatterBody<C>{};
  } else if constexpr (opcode == Opcode::dynamic_slice || opcode == Opcode::dynamic_update_slice) {
    return PartBody<C>{};
  } else if constexpr (opcode == Opcode::gather) {
    return GatherBody<C>{};
  } else if constexpr (!Facts<C>::fits_ruler()) {
    return NoBody{};
  } else if constexpr (loops::is_mapped(opcode) || opcode == Opcode::reduce) {
    return std::conditional_t<loops::has_plain_forms<C>(), TermBody<C>, NoBody>{};
  } else if constexpr (is_moved(opcode)) {
    return MoveBody<C>{};
  } else if constexpr (std::is_same_v<Rule, rules::ReshapeInOrder>) {
    return ReorderBody<C>{};
  } else if constexpr (opcode == Opcode::iota) {
    return IotaBody<C>{};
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
  } else if constexpr (searches_one_axis<Rule>) {
    return SearchBody<C>{};
  } else {
    return NoBody{};
  }
}

/// A view is copied unless it is dense, so it must be small. A slice reads its array where that lies.
template <class C, class Given>
inline constexpr bool can_be_read =
    use_of<Given> == Use::scalar ||
    (tensor_like<Given> && count_of<form_t<Given>> != 0 &&
     (is_tensor<Given> || is_small<form_t<Given>> || opcode_in<C> == Opcode::dynamic_slice));

template <class C, class... Operands>
constexpr bool suits() {
  if constexpr (C::is_static && (can_be_read<C, Operands> && ...)) return decltype(body_of<C>())::suits();
  return false;
}

template <class C, std::size_t... i, class... Operands>
  requires(decltype(body_of<C>())::takes_tensors)
[[gnu::always_inline]] constexpr auto run(std::index_sequence<i...>, const Operands&... operands) {
  return decltype(body_of<C>())::of(operands...);
}

template <class C, std::size_t... i, class... Operands>
[[gnu::always_inline]] constexpr auto run(std::index_sequence<i...>, const Operands&... operands) {
  tensor_t<decltype(C::form())> result{Blank{}};
  decltype(body_of<C>())::run(result.data(), in_order<native_t<operand_type<C, i>>>(operands).data()...);
  return result;
}

}  // namespace xshape::detail::inlined
