// The one table from an op to its kernel.
#pragma once

#include <new>

#include "xshape/kernels/convolution/convolution.hpp"
#include "xshape/kernels/convolution/winograd.hpp"
#include "xshape/kernels/copy/copy.hpp"
#include "xshape/kernels/copy/dynamic_slice.hpp"
#include "xshape/kernels/fourier/fourier.hpp"
#include "xshape/kernels/index/gather.hpp"
#include "xshape/kernels/index/scatter.hpp"
#include "xshape/kernels/index/select_and_scatter.hpp"
#include "xshape/kernels/linear_algebra/factor.hpp"
#include "xshape/kernels/linear_algebra/triangular.hpp"
#include "xshape/kernels/map/complex.hpp"
#include "xshape/kernels/map/map.hpp"
#include "xshape/kernels/matrix/complex_dot.hpp"
#include "xshape/kernels/matrix/dot.hpp"
#include "xshape/kernels/matrix/integer_dot.hpp"
#include "xshape/kernels/matrix/narrow_dot.hpp"
#include "xshape/kernels/matrix/paired.hpp"
#include "xshape/kernels/reduce/arg_reduce.hpp"
#include "xshape/kernels/reduce/pool.hpp"
#include "xshape/kernels/reduce/reduce.hpp"
#include "xshape/kernels/sort/sort.hpp"
#include "xshape/kernels/sort/top_k.hpp"

namespace xshape::detail::kernels {

/// Calls `visit.operator()<K>()` for each row K. The first that serves an op runs it.
constexpr void for_each_kernel(auto visit) {
  visit.template operator()<CopyKernel>();
  visit.template operator()<DynamicSliceKernel>();
  visit.template operator()<MapKernel>();
  visit.template operator()<IotaKernel>();
  visit.template operator()<ComplexKernel>();
  visit.template operator()<ReduceKernel>();
  visit.template operator()<ArgReduceKernel>();
  visit.template operator()<PoolKernel>();
  visit.template operator()<NarrowDotKernel>();
  visit.template operator()<DotKernel>();
  visit.template operator()<PairedKernel<DotKernel, Opcode::dot>>();
  visit.template operator()<IntegerDotKernel>();
  visit.template operator()<ComplexDotKernel>();
  visit.template operator()<WinogradKernel>();
  visit.template operator()<ConvolutionKernel>();
  visit.template operator()<PairedKernel<ConvolutionKernel, Opcode::convolution>>();
  visit.template operator()<GatherKernel>();
  visit.template operator()<ScatterKernel>();
  visit.template operator()<SelectAndScatterKernel>();
  visit.template operator()<SortKernel>();
  visit.template operator()<TopKKernel>();
  visit.template operator()<FourierKernel>();
  visit.template operator()<CholeskyKernel>();
  visit.template operator()<TriangularSolveKernel>();
  visit.template operator()<FactorKernel<f32>>();
  visit.template operator()<FactorKernel<f64>>();
}

inline constexpr std::size_t largest_kernel = [] {
  std::size_t most = 0;
  for_each_kernel([&]<class K>() { most = sizeof(K) > most ? sizeof(K) : most; });
  return most;
}();

template <class K>
concept may_decline = requires(const Call& call) { K::accepts(call); };

template <class K, class Scope>
Kernel* prepare(const Call& call, void* room) {
  return room == nullptr ? new K(Scope{}, call) : new (room) K(Scope{}, call);
}

template <class K, class Scope>
constexpr Table::Row row_of() {
  Table::Row row;
  // Not `{}` for the working types, which clang 14 cannot evaluate here.
  row.choice = {K::name, K::role, row.choice.working, K::needs_dense, K::widens_larger, prepare<K, Scope>};
  row.opcodes = K::opcodes;
  row.working = K::working;
  if constexpr (may_decline<K>) row.accepts = K::accepts;
  if constexpr (Scope::reach.is_planned && K::role == Role::map) row.toolbox = toolbox<K, Scope>;
  return row;
}

template <class Scope>
struct RowsWithin {
  static constexpr Index count = [] {
    Index found = 0;
    for_each_kernel([&]<class K>() { found += Scope::template types<K>.bits != 0 ? 1 : 0; });
    return found;
  }();

  constexpr RowsWithin() {
    Table::Row* next = rows;
    for_each_kernel([&]<class K>() {
      if constexpr (Scope::template types<K>.bits != 0) *next++ = row_of<K, Scope>();
    });
  }

  Table::Row rows[count == 0 ? 1 : count]{};
};

template <class Scope>
inline constexpr RowsWithin<Scope> rows_within;

template <class Scope>
inline constexpr Table table{{rows_within<Scope>.rows, RowsWithin<Scope>::count}};

}  // namespace xshape::detail::kernels
