// The table of compiled kernels for one element type and one instruction set.
#pragma once

#include <type_traits>

#include "xshape/kernels/matrix_blocks.hpp"
#include "xshape/kernels/matrix_packing.hpp"

namespace xshape::detail::kernels::matrix {

/// Six rows by two vectors fill 16 registers, and six by four nearly fill 32.
inline constexpr int tile_height = 6;
inline constexpr int most_tile_vectors = 4;

using BlockKernel = void (*)(const Block&);
using PackKernel = void (*)(const Packing&);

struct Kernels {
  int64_t element;                                    // bytes
  int64_t lanes;                                      // elements in a vector
  int64_t panel_width;                                // elements
  BlockKernel tiles[most_tile_vectors][tile_height];  // by vectors - 1 and rows - 1
  BlockKernel inner_products, scaled_rows;
  PackKernel gather, transpose, copy;
  void (*scatter)(const byte* from, int64_t count, byte* to, int64_t step, bool accumulate);
};

/// Each height costs compile time, so lower tiles share the code of taller ones.
template <class Isa>
constexpr int compiled_height(int rows) {
  if (Isa::id == InstructionSet::avx2) return rows <= 2 ? 2 : rows <= 4 ? 4 : rows;
  return rows <= 4 && Isa::has_fma ? 4 : tile_height;
}

template <class T, class Isa, int vectors, int... row>
constexpr void list_tiles(Kernels& kernels, std::integer_sequence<int, row...> rows) {
  ((kernels.tiles[vectors - 1][row] = simd::entry<Isa, Tiles<T, compiled_height<Isa>(row + 1), vectors>>), ...);
  if constexpr (vectors > 1) list_tiles<T, Isa, vectors - 1>(kernels, rows);
}

template <class T, class Isa, class Flags>
inline constexpr Kernels kernels_for = [] {
  constexpr int vectors = Isa::registers / 8;
  constexpr int64_t lanes = simd::Vec<Isa, T>::lanes;
  Kernels kernels{.element = sizeof(T),
                  .lanes = lanes,
                  .panel_width = vectors * lanes,
                  .tiles = {},
                  .inner_products = simd::entry<Isa, InnerProducts<T>>,
                  .scaled_rows = simd::entry<Isa, ScaledRows<T>>,
                  .gather = simd::entry<Isa, PackByGathering<T>>,
                  .transpose = simd::entry<Isa, PackByTransposing<T>>,
                  .copy = simd::entry<Isa, PackByCopying<T>>,
                  .scatter = scatter_row<T, Flags>};
  list_tiles<T, Isa, vectors>(kernels, std::make_integer_sequence<int, tile_height>{});
  return kernels;
}();

/// SSE2 has nothing for these kernels that the portable code does not compile to.
template <class Isa, class Flags>
using Distinct = std::conditional_t<Isa::id == InstructionSet::sse2, simd::Portable<Flags>, Isa>;

template <class T, class Flags>
const Kernels& kernels_in_use() {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
  return *simd::dispatch<Flags>([]<class Isa>(Isa) { return &kernels_for<T, Distinct<Isa, Flags>, Flags>; });
}

}  // namespace xshape::detail::kernels::matrix
