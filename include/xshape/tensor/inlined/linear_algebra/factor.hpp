// Factors and linear systems of small static matrices, computed in double precision as the evaluator does, where the
// processor has that.
#pragma once

#include <type_traits>

#include "xshape/everyday/linear_algebra/solve.hpp"
#include "xshape/reference/linear_algebra/lu.hpp"
#include "xshape/tensor/inlined/facts.hpp"
#include "xshape/tensor/inlined/linear_algebra/adjugate.hpp"

namespace xshape::detail::inlined {

template <class T>
using Wide = std::conditional_t<simd::has_doubles, double, T>;

/// Row by row, in the pieces that the rows are later read in.
template <Index rows, Index columns, class To, class From>
[[gnu::always_inline]] constexpr void convert_rows(To* to, const From* from) {
  if constexpr (std::is_same_v<To, From>) {
    for (Index i = 0; i < rows; ++i) copy_row<columns>(to + i * columns, from + i * columns);
  } else {
    for (Index i = 0; i < rows * columns; ++i) to[i] = static_cast<To>(from[i]);
  }
}

template <Index width, class W>
[[gnu::always_inline]] constexpr void swap_rows(W* rows, Index i, Index k) {
  for_each_part<W, width>([=]<class P>(P, Index at) __attribute__((always_inline)) {
    const auto kept = P::load(rows + i * width + at);
    P::store(rows + i * width + at, P::load(rows + k * width + at));
    P::store(rows + k * width + at, kept);
  });
}

/// Takes `factor` times row k from row i.
template <Index width, class W>
[[gnu::always_inline]] constexpr void subtract_row(W* rows, Index i, Index k, W factor) {
  for_each_part<W, width>([=]<class P>(P, Index at) __attribute__((always_inline)) {
    P::store(rows + i * width + at, P::load(rows + i * width + at) - factor * P::load(rows + k * width + at));
  });
}

/// Solves a x = b, where `x` holds b at first. `a` is triangular, and its element (i, k) is at i * down + k * across.
template <Index n, Index columns, Index down, Index across, bool is_lower, bool is_unit, class W, class T>
constexpr void substitute(W* __restrict x, const T* a) {
  const auto row = [](Index step) { return is_lower ? step : n - 1 - step; };
#pragma GCC unroll 4
  for (Index step = 0; step < n; ++step) {
    const Index i = row(step);
    for_each_part<W, columns>([&]<class P>(P, Index at) __attribute__((always_inline)) {
      auto rest = P::load(x + i * columns + at);
      for (Index k = 0; k < step; ++k) rest -= W{a[i * down + row(k) * across]} * P::load(x + row(k) * columns + at);
      const W diagonal = is_unit ? 1 : a[i * (down + across)];
      if constexpr (P::width == 1) {
        x[i * columns + at] = reference::binary_of<Opcode::divide>(rest, diagonal);
      } else {
        P::store(x + i * columns + at, rest / diagonal);
      }
    });
  }
}

/// Gaussian elimination with partial pivoting, of `a` and of any right-hand side. Gives the determinant of the
/// exchanges.
template <Index n, Index columns, class W>
constexpr W eliminate(W* __restrict a, auto*... b) {
  W sign = 1;
  for (Index k = 0; k + 1 < n; ++k) {
    Index best = k;
    W largest = reference::magnitude(a[k * n + k]);
    for (Index i = k + 1; i < n; ++i) {
      const W size = reference::magnitude(a[i * n + k]);
      best = size > largest ? i : best;
      largest = size > largest ? size : largest;
    }
    if (best != k) {
      sign = -sign;
      swap_rows<n>(a, best, k);
      (swap_rows<columns>(b, best, k), ...);
    }
    const W divisor = largest == 0 ? 1 : a[k * n + k];
    for (Index i = k + 1; i < n; ++i) {
      const W factor = a[i * n + k] / divisor;
      subtract_row<n>(a, i, k, factor);
      (subtract_row<columns>(b, i, k, factor), ...);
    }
  }
  return sign;
}

/// For an op whose first operand is a batch of square matrices. `Body::one` takes one of them.
template <class C, class Body>
struct MatrixBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;
  static constexpr Index n = F::template Form<0>::dims().back().size();
  static constexpr Index batch = F::counts[0] / (n * n);
  static constexpr Index columns = F::count / batch / n;

  static constexpr bool suits() {
    return has_lanes<T> && F::are_of(element_type_of<T>) && n <= 32 && n * columns <= most_plain_elements;
  }

  template <class... Ts>
  [[gnu::always_inline]] static constexpr void run(T* out, const T* a, const Ts*... b) {
    constexpr Index each = F::count / batch;
    for (Index i = 0; i < batch; ++i) Body::template one<n, columns>(out + i * each, a + i * n * n, (b + i * each)...);
  }
};

/// The upper factor of a matrix is the transposed lower factor of the transposed matrix.
template <bool is_lower>
struct CholeskyFactor {
  template <Index n, Index, class T>
  static constexpr void one(T* __restrict out, const T* a) {
    const auto place = [](Index i, Index j) { return is_lower ? i * n + j : j * n + i; };
    Wide<T> factor[n][n];
#pragma GCC unroll 4
    for (Index j = 0; j < n; ++j) {
      Wide<T> pivot = 0;
      for (Index i = j; i < n; ++i) {
        Wide<T> rest = a[place(i, j)];
        for (Index k = 0; k < j; ++k) rest -= factor[i][k] * factor[j][k];
        if (i == j && !(rest > 0)) {
          for (Index at = 0; at < n * n; ++at) out[at] = static_cast<T>(reference::not_a_number);
          return;
        }
        factor[i][j] = i == j ? pivot = reference::square_root(rest) : rest / pivot;
        out[place(j, i)] = 0;
        out[place(i, j)] = static_cast<T>(factor[i][j]);
      }
    }
  }
};

template <bool is_lower, bool is_transposed, bool is_unit>
struct Substitution {
  template <Index n, Index columns, class T>
  static constexpr void one(T* __restrict out, const T* a, const T* b) {
    Wide<T> x[n * columns];
    convert_rows<n, columns>(+x, b);
    substitute<n, columns, is_transposed ? 1 : n, is_transposed ? n : 1, is_lower != is_transposed, is_unit>(x, a);
    convert_rows<n, columns>(out, +x);
  }
};

struct Elimination {
  template <Index n, Index columns, class T>
  static constexpr void one(T* __restrict out, const T* a, const T* b) {
    Wide<T> rows[n * n];
    Wide<T> x[n * columns];
    convert_rows<n, n>(+rows, a);
    convert_rows<n, columns>(+x, b);
    eliminate<n, columns>(rows, +x);
    substitute<n, columns, n, 1, false, false>(x, +rows);
    convert_rows<n, columns>(out, +x);
  }
};

/// `Body::from` takes the cofactors, where they are accurate. Other matrices go to `Body::by_pivots`.
template <class Body>
struct FromCofactors {  // NOLINT(*-crtp-*): it has only static members
  template <Index n, Index, class T>
  [[gnu::always_inline]] static constexpr void one(T* __restrict out, const T* a) {
    if constexpr (n >= 2 && n <= 4) {
      if (!__builtin_is_constant_evaluated() && take(Cofactors<T, n>(a), out)) [[likely]]
        return;
    }
    Body::template by_pivots<n>(out, a);
  }

 private:
  [[gnu::always_inline]] static bool take(const auto& cofactors, auto* out) {
    if (!cofactors.is_accurate()) return false;
    Body::from(cofactors, out);
    return true;
  }
};

struct Inverse : FromCofactors<Inverse> {
  [[gnu::always_inline]] static void from(const auto& cofactors, auto* out) { cofactors.store_inverse(out); }

  template <Index n, class T>
  [[gnu::noinline]] static constexpr void by_pivots(T* __restrict out, const T* a) {
    T identity[n * n]{};
    for (Index i = 0; i < n; ++i) identity[i * n + i] = 1;
    Elimination::one<n, n>(out, a, +identity);
  }
};

struct Determinant : FromCofactors<Determinant> {
  [[gnu::always_inline]] static void from(const auto& cofactors, auto* out) { *out = cofactors.det; }

  template <Index n, class T>
  [[gnu::noinline]] static constexpr void by_pivots(T* __restrict out, const T* a) {
    Wide<T> rows[n * n];
    convert_rows<n, n>(+rows, a);
    const Wide<T> sign = eliminate<n, 0>(rows);
    const auto pivot = [&](Index i) { return rows[i * n + i]; };
    *out = static_cast<T>(sign * reference::factor::balanced_product<Wide<T>>(n, pivot));
  }
};

}  // namespace xshape::detail::inlined
