// Householder's reflectors, 1 - tau v v^H with a 1 at the head of v, and the QR factorisation by them. The signs are
// LAPACK's.
#pragma once

#include "xshape/reference/linear_algebra/workspace.hpp"

namespace xshape::detail::reference::factor {

template <class T>
struct Reflector {
  T tau;
  double image;
};

/// Makes `x` the v of the reflector whose adjoint takes it to a real multiple of its first axis.
template <class Lines, class T>
Reflector<T> make_reflector(const Lines& lines, T* x, Columns columns) {
  constexpr double least = sizeof(Real<T>) == 4 ? 0x1p-76 : 0x1p-900;  // a sum of squares that has lost none
  T head = x[columns.begin];
  x[columns.begin] = T{};
  T tail{};
  const auto squares = [&] {
    lines.dots(&tail, {x, 0}, 1, x, columns);
    return parts(tail + head * conjugated(head)).real;
  };
  double sum = squares();
  double scale = 1;
  if (!(sum > least && sum < 1 / least)) {
    scale = float_binary(Opcode::maximum, largest_size(lines, x, columns), size_of(head));
    if (scale == 0) scale = 1;
    lines.divide(x, from_real<T>(scale), columns);
    head = over(head, from_real<T>(scale));
    sum = squares();
  }
  Reflector<T> result{T{}, parts(head).real * scale};
  if (tail != T{} || parts(head).imag != 0) {
    const T image = from_real<T>(-with_sign_of(square_root(sum), parts(head).real));
    lines.divide(x, head - image, columns);
    result = {over(image - head, image), parts(image).real * scale};
  }
  x[columns.begin] = from_real<T>(1);
  return result;
}

template <class Lines>
class Reflection : public Workspace<Lines> {
 public:
  using T = typename Lines::T;
  using Base = Workspace<Lines>;
  using Base::a, Base::lines, Base::m, Base::n, Base::room;

  explicit Reflection(const Base& workspace) : Base(workspace) {}

  /// Reflectors of `length` elements. Number k has its head at v(k, k), and the rest below.
  struct Product {
    Strided<T> v;
    const T* tau;
    Index length;
  };

  /// Multiplies `c` by the product of the reflectors from `begin` to `end`, or by its adjoint. If `c` starts as the
  /// identity, the columns before each reflector need no work.
  void apply(const Product& q, Index begin, Index end, Rows<T> c, Columns columns, bool is_adjoint,
             bool is_identity = false) const {
    const Index blocks = columns.begin < columns.end ? divide_up(end - begin, Lines::block) : 0;
    for (Index i = 0; i < blocks; ++i) {
      const Index first = begin + (is_adjoint ? i : blocks - 1 - i) * Lines::block;
      const Index left = is_identity ? first : columns.begin;
      apply_block(q, first, smaller(Lines::block, end - first), c.from(first, left), columns.end - left, is_adjoint);
    }
  }

  /// Of the loaded matrix. Two panels make a block.
  void qr(T* out, T* tau) const {
    const Index length = Base::problem.length;
    for (Index first = 0; first < length; first += panel_width) {
      factor_panel(first, smaller(panel_width, n - first), tau);
      const Index next = first + panel_width;
      const bool is_second = first / panel_width % 2 == 1;
      apply({{a.data, a.step, 1}, tau, m}, is_second ? first - panel_width : first, smaller(next, length), a,
            {next, is_second || next >= length ? n : smaller(n, next + panel_width)}, true);
    }
    Base::store(a, m, n, out);
  }

  /// The first columns of the product.
  void orthogonal_factor(const T* reflectors, const T* tau, T* out) const {
    if constexpr (Lines::block > 1)
      if (n <= panel_width / 2) return thin_orthogonal_factor(reflectors, tau, out);
    set_identity(a, m);
    apply({{reflectors, n, 1}, tau, m}, 0, Base::problem.length, a, {0, n}, false, true);
    Base::store(a, m, n, out);
  }

  /// It may be tall; ones then fall in the padding too, where they do no harm.
  static void set_identity(Rows<T> rows, Index height) {
    Base::clear(rows.data, height * rows.step);
    for (Index i = 0; i < smaller(height, rows.step); ++i) rows[i][i] = from_real<T>(1);
  }

 private:
  /// Rows this short would be mostly padding, so each column is a row of the panel. It holds its reflector at first.
  void thin_orthogonal_factor(const T* reflectors, const T* tau, T* out) const {
    const Rows<T> panel = Base::rows_at(room.panel, m);
    T* const weights = Base::vector(0);
    Base::clear(panel.data, n * panel.step);
    for (Index j = n - 1; j >= 0; --j) {
      panel[j][j] = from_real<T>(1);
      if (j >= Base::problem.length) continue;
      for (Index i = j + 1; i < m; ++i) panel[j][i] = reflectors[i * n + j];
      const Index rest = n - j - 1;
      lines.dots(weights, panel.from(j + 1), rest, panel[j], {j, m});
      for (Index k = 0; k < rest; ++k) weights[k] = -tau[j] * weights[k];
      lines.spread(panel.from(j + 1), rest, weights, panel[j], {j, m});
      for (Index i = j; i < m; ++i) panel[j][i] = -tau[j] * panel[j][i];
      panel[j][j] = panel[j][j] + from_real<T>(1);
    }
    for (Index j = 0; j < n; ++j)
      for (Index i = 0; i < m; ++i) out[i * n + j] = panel[j][i];
  }

  /// Adds v w to c, where the rows of w follow from v^H c and v^H v one after another.
  void apply_block(const Product& q, Index first, Index count, Rows<T> c, Index width, bool is_adjoint) const {
    const Index height = q.length - first;
    const Rows<T> v = Base::rows_at(room.reflectors, count);
    const Rows<T> overlaps = Base::rows_at(room.products, count);
    const Rows<T> w = Base::rows_at(room.weights, width);
    Base::clear(v.data, height * v.step);
    for (Index i = 0; i < height; ++i) {
      for (Index j = 0, end = smaller(i, count); j < end; ++j) v[i][j] = q.v(first + i, first + j);
      if (i < count) v[i][i] = from_real<T>(1);
    }
    const Strided<T> adjoint{v.data, 1, v.step, true};
    Base::clear(overlaps.data, count * overlaps.step);
    if (count > 1) lines.add_product(overlaps, adjoint, v, count, height, count);
    Base::clear(w.data, count * w.step);
    lines.add_product(w, adjoint, c, count, height, width);
    for (Index step = 0; step < count; ++step) {
      const Index j = is_adjoint ? step : count - 1 - step;
      const Index from = is_adjoint ? 0 : j;
      const T scale = -(is_adjoint ? conjugated(q.tau[first + j]) : q.tau[first + j]);
      for (Index i = from; i <= from + step; ++i) overlaps[j][i] = i == j ? scale : scale * overlaps[j][i];
      lines.combine(w[j], overlaps[j] + from, w.from(from), step + 1, {0, width});
    }
    lines.add_product(c, {v.data, v.step, 1}, w, height, count, width);
  }

  void factor_panel(Index first, Index count, T* tau) const {
    const Rows<T> panel = Base::take_panel(first, count);
    const Index height = m - first;
    T* const weights = Base::vector(0);
    for (Index j = 0; j < smaller(count, height); ++j) {
      const Reflector<T> reflector = make_reflector(lines, panel[j], {j, height});
      tau[first + j] = reflector.tau;
      a[first + j][first + j] = from_real<T>(reflector.image);
      const Index rest = count - j - 1;
      lines.dots(weights, panel.from(j + 1), rest, panel[j], {j, height});
      for (Index k = 0; k < rest; ++k) weights[k] = -conjugated(reflector.tau) * weights[k];
      lines.spread(panel.from(j + 1), rest, weights, panel[j], {j, height});
      Base::retire_row(panel, first, count, j);
    }
    Base::return_panel(panel, first, count);
  }
};

}  // namespace xshape::detail::reference::factor
