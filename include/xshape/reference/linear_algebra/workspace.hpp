// One factorisation's sizes, and the memory that it works in.
#pragma once

#include "xshape/infer/linear_algebra/lapack.hpp"
#include "xshape/reference/linear_algebra/items.hpp"
#include "xshape/reference/linear_algebra/lines.hpp"
#include "xshape/shape/native_types.hpp"

namespace xshape::detail::reference::factor {

/// How many columns of LU or QR are factored at a time, each as a row of a panel.
inline constexpr Index panel_width = 16;

/// For one matrix of a batch.
struct Problem {
  constexpr Problem(const Lapack& its_call, Span<const View> operands, Span<const View> results)
      : call(its_call),
        rows(operands[0].sizes[operands[0].rank() - 2]),
        columns(operands[0].sizes.back()),
        item_bytes(Items::bytes(operands, results)) {
    const Index batch_rank = operands[0].rank() - 2;
    length = call.routine == Routine::orgqr ? operands[1].sizes.back() : smaller(rows, columns);
    if (call.routine == Routine::solve)
      right_sides = operands[1].rank() == batch_rank + 1 ? 1 : operands[1].sizes.back();
    items = product(permute(operands[0].sizes, range(0, batch_rank)));
    for (Index i = 0; i < results.size(); ++i)
      counts[i] = product(permute(results[i].sizes, range(batch_rank, results[i].rank())));
  }

  Lapack call;
  Index rows;
  Index columns;
  Checked item_bytes;  // of the copies that Items makes
  Index length = 0;    // how many pivots, reflectors or values there are
  Index right_sides = 0;
  Index items = 0;
  Index counts[5]{};  // the elements of each result
};

/// The right-hand sides stand beside the matrix, in panels of their own.
constexpr Index first_right_side(const Problem& p) { return divide_up(p.columns, panel_width) * panel_width; }

/// Where each array starts in the scratch memory, in elements.
template <class Lines>
struct Room {
  using T = typename Lines::T;

  /// Rows that lie a large power of two apart would share a few lines of the cache.
  static constexpr Index padded(Index count) {
    const Index units = divide_up(smaller(count, INT64_MAX / 2), Lines::unit);
    return (units + (Lines::unit > 1 && units % 8 == 0 ? 1 : 0)) * Lines::unit;
  }

  constexpr explicit Room(const Problem& p) {
    const Routine routine = p.call.routine;
    const bool is_spectral = detail::is_spectral(routine);
    const bool reflects = is_spectral || routine == Routine::geqrf || routine == Routine::orgqr;
    const bool has_vectors = is_spectral && p.call.mode != 'N';
    const Index longer = larger(p.rows, p.columns);
    height = is_spectral ? longer : p.rows;
    width = is_spectral ? p.length : p.columns;
    if (routine == Routine::solve) width = first_right_side(p) + p.right_sides;
    const Index vector_count = p.call.mode == 'A' ? height : width;

    Checked end;
    const auto take = [&](Index count, Index each) {
      const Index start = end.value;
      end += Checked(count) * padded(each);
      return start;
    };
    matrix = take(height, width);
    panel = take(is_spectral ? 0 : smaller(panel_width, width), height);
    vectors = take(6, longer);
    reflectors = take(reflects ? height : 0, Lines::block);
    products = take(Lines::block, Lines::block);
    weights = take(reflects ? Lines::block : 0, vector_count);
    bases = take(has_vectors ? 2 * width : 0, width);
    target = take(has_vectors ? height : 0, vector_count);
    end += end.value % 2;
    numbers = end.value;
    bytes = end * Index{sizeof(T)} + Checked(is_spectral ? width : 0) * (7 * 8);
  }

  Index height, width;  // of the matrix that is worked on; a wide one's singular values are those of its adjoint
  Index matrix, panel, vectors, reflectors, products, weights, bases, target, numbers;
  Checked bytes;
};

/// The base of each factorisation.
template <class Lines>
class Workspace {
 public:
  using T = typename Lines::T;

  /// `scratch` has the room's bytes, aligned for `lines`.
  Workspace(const Lines& its_lines, const Problem& its_problem, const Room<Lines>& its_room, T* scratch)
      : lines(its_lines), problem(its_problem), room(its_room), memory(scratch) {}

  Rows<T> rows_at(Index start, Index count) const { return {memory + start, room.padded(count)}; }

  static void clear(T* first, Index count) {
    for (Index i = 0; i < count; ++i) first[i] = T{};
  }

  /// One of six, each as long as the longer side.
  T* vector(Index i) const { return rows_at(room.vectors, larger(problem.rows, problem.columns))[i]; }

  /// Fills `a`, and gives the size of its largest element.
  Real<T> load(const T* from) const {
    fill_rows(from, n);
    return largest_size(lines, a.data, {0, m * a.step});
  }

  /// With rows of `width` elements, and zeros after them.
  void fill_rows(const T* from, Index width) const {
    for (Index i = 0; i < m; ++i) {
      clear(a[i] + width, a.step - width);
      copy_row(from + i * width, a[i], width);
    }
  }

  static void copy_row(const T* from, T* to, Index count) {
    if (count > 0) __builtin_memcpy(to, from, static_cast<std::size_t>(count) * sizeof(T));
  }

  static void store(Rows<T> from, Index height, Index width, T* to) {
    for (Index i = 0; i < height; ++i) copy_row(from[i], to + i * width, width);
  }

  /// The columns from `first` on, and from that row down, each as a row.
  Rows<T> take_panel(Index first, Index count) const {
    const Rows<T> panel = rows_at(room.panel, m - first);
    for (Index j = 0; j < count; ++j) clear(panel[j] + m - first, panel.step - (m - first));
    for (Index i = first; i < m; ++i)
      for (Index j = 0; j < count; ++j) panel[j][i - first] = a[i][first + j];
    return panel;
  }

  /// Puts row `j` of the upper factor in its place, and leaves zeros in the panel.
  void retire_row(Rows<T> panel, Index first, Index count, Index j) const {
    for (Index k = j + 1; k < count; ++k) {
      a[first + j][first + k] = panel[k][j];
      panel[k][j] = T{};
    }
  }

  /// What lies below the diagonal.
  void return_panel(Rows<T> panel, Index first, Index count) const {
    for (Index i = 1; i < m - first; ++i)
      for (Index j = 0, end = smaller(i, count); j < end; ++j) a[first + i][first + j] = panel[j][i];
  }

  const Lines& lines;
  const Problem& problem;
  const Room<Lines>& room;
  T* const memory;
  const Index m = room.height;
  const Index n = room.width;
  const Rows<T> a = rows_at(room.matrix, n);
};

}  // namespace xshape::detail::reference::factor
