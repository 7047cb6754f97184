// The table of compiled kernels for one element type and one instruction set.
#pragma once

#include <type_traits>

#include "xshape/kernels/matrix/packing.hpp"
#include "xshape/kernels/matrix/thin.hpp"
#include "xshape/kernels/matrix/tiles.hpp"

namespace xshape::detail::kernels::matrix {

/// Six rows by two vectors fill 16 registers, and six by four nearly fill 32. Tiles of fewer than four rows would
/// wait on their own additions.
inline constexpr int tile_height = 6;
inline constexpr int least_tile_height = 4;
inline constexpr int most_tile_vectors = 4;
inline constexpr int most_lanes = 16;

using TileKernel = void (*)(const Block&, Range rows, Lookahead&);
using ThinKernel = void (*)(const Block&, int64_t rows);
using PackKernel = void (*)(const Packing&);

/// Tiles of six, five and four rows. Each costs compile time, so where they would gain little the first two are null.
struct TileKernels {
  static constexpr int count = tile_height - least_tile_height + 1;
  TileKernel tallest_first[count];

  struct Ends {
    int64_t rows[count];
  };

  /// Where the tiles of each height end. The last may reach up to `most_repeats` past the last row.
  Ends cover(int64_t rows) const {
    if (tallest_first[1] == nullptr) rows += rows % 2;
    const int64_t tiles = divide_up(rows, tile_height);
    const int64_t missing = tiles * tile_height - rows;
    if (tallest_first[0] == nullptr || missing > 2 * tiles) return {{0, 0, round_up(rows, least_tile_height)}};
    const int64_t fours_begin = rows - missing / 2 * 4;
    return {{fours_begin - missing % 2 * 5, fours_begin, rows}};
  }
};

struct Kernels {
  int64_t element;  // bytes
  int64_t lanes;    // elements in a vector
  int64_t panel_vectors;
  int64_t panel_width;                   // elements
  TileKernels tiles[most_tile_vectors];  // by vectors - 1
  TileKernels copying_tiles;             // of a whole panel
  ThinKernel inner_products_of_one, inner_products, scaled_rows;
  PackKernel gather, transpose, copy;
  void (*carry)(byte* sums, double* totals, int64_t count, bool is_first, bool is_last);  // null if sums are exact
};

/// Adds sums to their totals. After the last, the totals take their place.
template <class T>
void carry(byte* sums, double* totals, int64_t count, bool is_first, bool is_last) {
  for (int64_t i = 0; i < count; ++i) {
    totals[i] = is_first ? at<T>(sums, 0)[i] : totals[i] + at<T>(sums, 0)[i];
    if (is_last) at<T>(sums, 0)[i] = static_cast<T>(totals[i]);
  }
}

template <class T, class Isa, int vectors, bool copies = false>
constexpr TileKernels tile_kernels() {
  if constexpr (vectors > Isa::registers / 8) {
    return {};
  } else {
    TileKernels kernels{{nullptr, nullptr, simd::entry<Isa, Tiles<T, 4, vectors, copies>>}};
    if constexpr (Isa::has_fma) kernels.tallest_first[0] = simd::entry<Isa, Tiles<T, 6, vectors, copies>>;
    if constexpr (Isa::has_fma && vectors == Isa::registers / 8)
      kernels.tallest_first[1] = simd::entry<Isa, Tiles<T, 5, vectors, copies>>;
    return kernels;
  }
}

template <class T, class Isa>
inline constexpr Kernels kernels_for{
    .element = sizeof(T),
    .lanes = simd::Vec<Isa, T>::lanes,
    .panel_vectors = Isa::registers / 8,
    .panel_width = Isa::registers / 8 * simd::Vec<Isa, T>::lanes,
    .tiles = {tile_kernels<T, Isa, 1>(), tile_kernels<T, Isa, 2>(), tile_kernels<T, Isa, 3>(),
              tile_kernels<T, Isa, 4>()},
    .copying_tiles = tile_kernels<T, Isa, Isa::registers / 8, true>(),
    .inner_products_of_one = simd::entry<Isa, InnerProducts<T, 1>>,
    .inner_products = simd::entry<Isa, InnerProducts<T, Isa::has_fma ? Isa::registers / 8 : 1>>,
    .scaled_rows = simd::entry<Isa, ScaledRows<T>>,
    .gather = simd::entry<Isa, PackByGathering<T>>,
    .transpose = simd::entry<Isa, PackByTransposing<T>>,
    .copy = simd::entry<Isa, PackByCopying<T>>,
    .carry = std::is_integral_v<T> ? nullptr : carry<T>};

/// Element j of row i of `from` becomes element i of row j of `to`.
struct Transposition {
  const byte* from;
  int64_t rows, from_step, columns;
  byte* to;
  int64_t to_step;
};

/// If it `pads`, it may write on to the end of each row's last vector.
[[gnu::noinline]] inline void transpose(const Kernels& kernels, const Transposition& whole, bool pads) {
  constexpr int64_t side = 128;
  const int64_t element = kernels.element;
  int64_t row_offsets[side];
  int64_t column_offsets[side];
  const Range all_rows{0, pads ? whole.rows : whole.rows - whole.rows % kernels.lanes};
  const Range all_columns{0, whole.columns};
  list_steps(row_offsets, smaller(side, whole.rows), 0, whole.from_step);
  list_steps(column_offsets, smaller(side, whole.columns), 0, element);
  for (Range rows = all_rows.first(side); rows.size() > 0; rows = all_rows.after(rows)) {
    for (Range columns = all_columns.first(side); columns.size() > 0; columns = all_columns.after(columns)) {
      kernels.transpose({whole.from + rows.begin * whole.from_step + columns.begin * element, column_offsets,
                         columns.size(), row_offsets, rows.size(),
                         whole.to + columns.begin * whole.to_step + rows.begin * element, whole.to_step});
    }
  }
  for (int64_t i = all_rows.end; i < whole.rows; ++i) {
    copy_elements(whole.from + i * whole.from_step, element, whole.to + i * element, whole.to_step, whole.columns,
                  element);
  }
}

/// SSE2 has nothing for these kernels that the portable code does not compile to.
template <class Isa, class Flags>
using Distinct = std::conditional_t<Isa::id == InstructionSet::sse2, simd::Portable<Flags>, Isa>;

/// `find(Isa{}, T{})` for the instruction set in use and the type that the kernel K works in.
template <class Found, class K, class Scope>
Found for_set_and_type(ElementType type, auto find) {
  using Flags = typename Scope::Flags;
  return for_type<Found, Scope::template types<K>, f32, f64>(type, [=](auto element) {
    return simd::dispatch<Flags>([=]<class Isa>(Isa) { return find(Distinct<Isa, Flags>{}, element); });
  });
}

template <class K, class Scope>
const Kernels& kernels_in_use(ElementType type) {
  return *for_set_and_type<const Kernels*, K, Scope>(type,
                                                     []<class Isa, class T>(Isa, T) { return &kernels_for<T, Isa>; });
}

}  // namespace xshape::detail::kernels::matrix
