// Gaussian elimination with partial pivoting, in plain ops. It is what text says of `solve` and `det`, since any
// backend of XLA can run it, and what the compiler evaluates. Everything else runs LU.
#pragma once

#include <cstdint>

#include "xshape/everyday/indexing.hpp"
#include "xshape/everyday/reductions.hpp"

namespace xshape::detail::rules {

/// Takes the pivot of column k. The state has k, the matrices and the sign of their exchanges so far. Rows are picked
/// by masks, so that every step has the same shapes.
inline constexpr auto eliminate_column = [](const auto& state) {
  const auto k = get<0>(state);
  const auto before = get<1>(state);
  const auto sign = get<2>(state);
  const auto rows = IotaLike<-2>::compose(before);
  const auto columns = IotaLike<-1>::compose(before);
  const auto column_of = [&](const auto& matrix) { return xshape::expand_dims<-1>(Op<Pick<-1>>{}(matrix, k)); };
  const auto in_each_row = [&](const auto& row) {
    return xshape::broadcast_like(fold<true, -2>(xshape::select(xshape::eq(rows, row), before, 0), 0, xshape::add),
                                  before);
  };

  const auto sizes = xshape::select(column_of(rows) >= k, xshape::abs(column_of(before)), -1);
  const auto best = ArgExtremum<true, true, -2>::compose(sizes);
  const auto pivot_row = in_each_row(best);
  const auto exchanged =
      xshape::select(xshape::eq(rows, k), pivot_row, xshape::select(xshape::eq(rows, best), in_each_row(k), before));

  const auto pivot = column_of(pivot_row);
  const auto factors = column_of(exchanged) / xshape::select(xshape::eq(pivot, 0), 1, pivot);
  const auto after = xshape::select((rows > k) & (columns > k), exchanged - factors * pivot_row, exchanged);
  return xshape::tuple(k + 1, after, xshape::select(xshape::eq(best, k), sign, -sign));
};

/// The last state. The upper triangle of its matrices is the upper factor, with any further columns eliminated too.
constexpr auto eliminated(const auto& matrices) {
  const auto count = static_cast<s32>(size_along<-2>(matrices));
  const auto goes_on = [count](const auto& state) { return get<0>(state) < count; };
  const auto ones = ones_like(fold<true, -2, -1>(matrices, 0, xshape::add));
  return xshape::while_loop(goes_on, eliminate_column, xshape::tuple(s32{0}, matrices, ones));
}

/// Of matrices that have elements; `b` has columns.
constexpr auto solved_by_masks(const auto& a, const auto& b) {
  const auto side_by_side = step([](Shapes) { return Concatenate{{}, -1}; }, a);
  const auto both = get<1>(eliminated(side_by_side(a, b)));
  constexpr auto left = [](Shapes x) { return SliceOf{{}, {Dims::filled(x[0].rank(), 0), x[0].sizes()}}; };
  constexpr auto right = [](Shapes x) {
    Slice part{Dims::filled(x[0].rank(), 0), x[1].sizes()};
    part.starts.back() = x[0].sizes().back();
    return SliceOf{{}, part};
  };
  return xshape::triangular_solve<TriangularSolveOptions{.lower = false}>(sized_step(left, a)(both),
                                                                          sized_step(right, a, both)(both));
}

/// Of matrices that have elements. Where the product of the pivots leaves the type's range on the way, a graph takes
/// that of their logarithms.
template <class A>
constexpr auto determinant_by_masks(const A& a) {
  const auto last = eliminated(a);
  const auto pivots = xshape::select(EyeLike::is_on_diagonal(a), get<1>(last), 1);
  const auto product = [](const auto& x) { return fold<false, -2, -1>(x, 1, xshape::multiply); };
  const auto plain = product(pivots);
  if constexpr (use_of<A> == Use::traced) {
    const auto size = xshape::exponential(fold<false, -2, -1>(xshape::log(xshape::abs(pivots)), 0, xshape::add));
    const auto safe = product(xshape::sign(pivots)) * conversion<same_type>(a)(size);
    return product(get<2>(last)) * xshape::select(xshape::abs(plain - safe) <= 0.01 * size, plain, safe);
  } else {
    return product(get<2>(last)) * plain;
  }
}

}  // namespace xshape::detail::rules
