// The table of compiled kernels for one element type and one instruction set.
#pragma once

#include <type_traits>

#include "xshape/kernels/matrix_packing.hpp"
#include "xshape/kernels/matrix_thin.hpp"
#include "xshape/kernels/matrix_tiles.hpp"

namespace xshape::detail::kernels::matrix {

/// Six rows by two vectors fill 16 registers, and six by four nearly fill 32. Tiles of fewer than four rows would
/// wait on their own additions.
inline constexpr int tile_height = 6;
inline constexpr int least_tile_height = 4;
inline constexpr int most_tile_vectors = 4;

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
  int64_t element;                       // bytes
  int64_t lanes;                         // elements in a vector
  int64_t panel_width;                   // elements
  TileKernels tiles[most_tile_vectors];  // by vectors - 1
  TileKernels copying_tiles;             // of a whole panel
  ThinKernel inner_products_of_one, inner_products, scaled_rows;
  PackKernel gather, transpose, copy;
};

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
    .panel_width = Isa::registers / 8 * simd::Vec<Isa, T>::lanes,
    .tiles = {tile_kernels<T, Isa, 1>(), tile_kernels<T, Isa, 2>(), tile_kernels<T, Isa, 3>(),
              tile_kernels<T, Isa, 4>()},
    .copying_tiles = tile_kernels<T, Isa, Isa::registers / 8, true>(),
    .inner_products_of_one = simd::entry<Isa, InnerProducts<T, 1>>,
    .inner_products = simd::entry<Isa, InnerProducts<T, Isa::has_fma ? Isa::registers / 8 : 1>>,
    .scaled_rows = simd::entry<Isa, ScaledRows<T>>,
    .gather = simd::entry<Isa, PackByGathering<T>>,
    .transpose = simd::entry<Isa, PackByTransposing<T>>,
    .copy = simd::entry<Isa, PackByCopying<T>>};

/// SSE2 has nothing for these kernels that the portable code does not compile to.
template <class Isa, class Flags>
using Distinct = std::conditional_t<Isa::id == InstructionSet::sse2, simd::Portable<Flags>, Isa>;

template <class T, class Flags>
const Kernels& kernels_in_use() {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
  return *simd::dispatch<Flags>([]<class Isa>(Isa) { return &kernels_for<T, Distinct<Isa, Flags>>; });
}

}  // namespace xshape::detail::kernels::matrix
