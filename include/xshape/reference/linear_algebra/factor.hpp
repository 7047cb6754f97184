// The routines of infer/lapack.hpp, on one matrix and on views.
#pragma once

#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/reference/call.hpp"
#include "xshape/reference/linear_algebra/lu.hpp"
#include "xshape/reference/linear_algebra/spectrum.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

namespace factor {

/// Matrix number `item` of dense operands and results. In any factorisation but LU, an element that is not finite
/// makes every float a NaN.
template <Routine routine, class Lines>
void factorise(const Workspace<Lines>& work, const void* const* operands, void* const* results, Index item) {
  using T = typename Lines::T;
  const Problem& p = work.problem;
  const auto result = [&]<class U>(U, int i) { return static_cast<U*>(results[i]) + item * p.counts[i]; };
  const auto fill = [&]<class U>(U value, int i) {
    for (Index k = 0; k < p.counts[i]; ++k) result(value, i)[k] = value;
  };
  const T* const matrix = static_cast<const T*>(operands[0]) + item * p.rows * p.columns;
  const auto real_nan = static_cast<Real<T>>(not_a_number);
  const T nan = from_real<T>(1) * real_nan;

  if constexpr (routine == Routine::solve) {
    Elimination<Lines>(work).solve(matrix, static_cast<const T*>(operands[1]) + item * p.counts[0], result(T{}, 0));
  } else if constexpr (routine == Routine::det) {
    *result(T{}, 0) = Elimination<Lines>(work).determinant(matrix);
  } else if constexpr (routine == Routine::getrf) {
    if (is_finite(work.load(matrix)))
      return fill(Elimination<Lines>(work).factors(result(T{}, 0), result(s32{}, 1)), 2);
    Workspace<Lines>::copy_row(matrix, result(T{}, 0), p.counts[0]);
    fill(eliminate_plainly(Rows<T>{result(T{}, 0), p.columns}, p.rows, result(s32{}, 1)), 2);
  } else if constexpr (routine == Routine::geqrf) {
    if (is_finite(work.load(matrix))) return Reflection<Lines>(work).qr(result(T{}, 0), result(T{}, 1));
    for (const int i : {0, 1}) fill(nan, i);
  } else if constexpr (routine == Routine::orgqr) {
    Reflection<Lines>(work).orthogonal_factor(matrix, static_cast<const T*>(operands[1]) + item * p.length,
                                              result(T{}, 0));
  } else if constexpr (routine == Routine::syevd) {
    const bool exists = Spectrum<Lines>(work).eigen(matrix, result(T{}, 0), result(Real<T>{}, 1));
    if (!exists) fill(real_nan, 1);
    if (!exists || p.call.mode == 'N') fill(nan, 0);
    fill(s32{!exists}, 2);
  } else {
    const bool exists = Spectrum<Lines>(work).singular(matrix, result(Real<T>{}, 1), result(T{}, 2), result(T{}, 3));
    fill(T{}, 0);
    if (!exists) fill(real_nan, 1);
    if (!exists || p.call.mode == 'N')
      for (const int i : {2, 3}) fill(nan, i);
    fill(s32{!exists}, 4);
  }
}

template <class Lines>
using Factorise = void (*)(const Workspace<Lines>&, const void* const*, void* const*, Index);

/// `only` is the routine, if it is known.
template <class Lines, Routine only = Routine::none>
Factorise<Lines> function_of([[maybe_unused]] Routine routine) {
  using enum Routine;
  if constexpr (only != none) {
    return factorise<only, Lines>;
  } else {
    constexpr Factorise<Lines> all[] = {factorise<getrf, Lines>, factorise<geqrf, Lines>, factorise<orgqr, Lines>,
                                        factorise<syevd, Lines>, factorise<gesdd, Lines>, factorise<solve, Lines>,
                                        factorise<det, Lines>};
    return all[static_cast<int>(routine) - 1];
  }
}

/// The evaluator computes every type as a complex number in double precision, one matrix at a time.
using Exact = PlainLines<Cartesian>;

constexpr Checked exact_bytes(const Problem& problem) { return problem.item_bytes + Room<Exact>(problem).bytes; }

[[gnu::noinline, gnu::cold]] inline void factorise_exactly(const Lapack& call, Span<const View> operands,
                                                           Span<const View> results, std::byte* scratch) {
  const Problem problem(call, operands, results);
  const Room<Exact> room(problem);
  const Items items(operands, results, scratch, is_spectral(call.routine) ? 1 : -1);
  const Exact lines;
  const Workspace<Exact> work(lines, problem, room, items.spare());
  items.for_each([&] { function_of<Exact>(call.routine)(work, items.operands(), items.results(), 0); });
}

}  // namespace factor

/// For dense arrays. `p` holds zeros, and `l` and `u` each hold both triangles.
inline void unpack_lu(const View& pivots, const View& p, const View& l, const View& u) {
  const Index m = p.sizes.back(), length = l.sizes.back(), n = u.sizes.back(), width = byte_width(p.type);
  std::byte one[16];
  store(p.type, one, Number::of_signed(1));
  for (Index row = 0, rows = m == 0 ? 0 : p.size() / m; row < rows; ++row) {
    const Index item = row / m, i = row % m;
    const s32* const others = reinterpret_cast<const s32*>(pivots.data) + item * length;
    Index source = i;  // No pivot lies above its row, so only the first i + 1 can have moved this one.
    for (Index k = smaller(i, length - 1); k >= 0; --k) {
      const Index partner = others[k] - 1;
      if (source == k) {
        source = partner;
      } else if (source == partner) {
        source = k;
      }
    }
    copy_bytes(one, p.data + ((item * m + source) * m + i) * width, width);
    if (i >= length) continue;
    zero_bytes(l.data + (row * length + i) * width, (length - i) * width);
    copy_bytes(one, l.data + (row * length + i) * width, width);
    zero_bytes(u.data + (item * length + i) * n * width, i * width);
  }
}

constexpr Checked lapack_scratch(const Call& call) {
  return factor::exact_bytes({lapack_of(call.attributes), call.operands, call.results});
}

inline Result<void> lapack(const Call& call) {
  factor::factorise_exactly(lapack_of(call.attributes), call.operands, call.results, call.scratch);
  return {};
}

}  // namespace xshape::detail::reference
