// Copies a two-dimensional tile of elements, by their width alone: a row at a time, or transposed in registers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/reach.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

/// In elements: from one row to the next, and from one column to the next.
struct TileSteps {
  std::int64_t row = 0;
  std::int64_t column = 0;
};

struct CopiedTile {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  TileSteps from;
  TileSteps to;
};

using CopyFunction = void (*)(const std::byte* from, std::byte* to, const CopiedTile& tile);

template <std::int64_t width>
struct CopyTile {
  template <class Isa>
  [[gnu::always_inline]] static void run(const std::byte* from, std::byte* to, const CopiedTile& given) {
    const CopiedTile tile = given;  // A copy that no store can be thought to change.
    if constexpr (width <= 8) {
      using V = simd::Vec<Isa, Word>;
      const auto* source = reinterpret_cast<const Word*>(from);
      auto* target = reinterpret_cast<Word*>(to);
      if (tile.to.column == 1 && tile.columns >= V::lanes) {
        if (tile.from.column == 1) return copy_rows<V, 1>(source, target, tile);
        if (tile.from.column == 0) return copy_rows<V, 0>(source, target, tile);
        if constexpr (width == 4) {
          if (tile.from.column == -1) return copy_rows<V, -1>(source, target, tile);
          if (tile.from.column == 2) return copy_rows<V, 2>(source, target, tile);
        }
        if (tile.from.row == 1 && tile.rows >= V::lanes) return transpose<V>(source, target, tile);
      } else if constexpr (Isa::bytes > 16) {
        const bool is_dense_or_repeated = tile.from.column == 0 || tile.from.column == 1;
        if (tile.to.column == 1 && tile.columns > 3 && is_dense_or_repeated)
          return copy_short_rows<V>(source, target, tile);
        if (try_repeats<V>(source, target, tile)) return;
      }
    }
    // The longer side is the inner loop, unless it is long enough either way.
    if (tile.columns < 8 && tile.rows > tile.columns) {
      copy_elements<Isa>(from, to,
                         {tile.columns, tile.rows, {tile.from.column, tile.from.row}, {tile.to.column, tile.to.row}});
    } else {
      copy_elements<Isa>(from, to, tile);
    }
  }

 private:
  using Word = simd::UnsignedOfSize<width>;

  template <class Isa>
  [[gnu::noinline]] static void copy_elements(const std::byte* from, std::byte* to, const CopiedTile tile) {
    for (std::int64_t row = 0; row < tile.rows; ++row) {
#pragma GCC unroll 2
      for (std::int64_t column = 0; column < tile.columns; ++column) {
        __builtin_memcpy(to + (row * tile.to.row + column * tile.to.column) * width,
                         from + (row * tile.from.row + column * tile.from.column) * width, width);
      }
    }
  }

  [[gnu::always_inline]] static Word word_at(const Word* from) {
    Word word;
    __builtin_memcpy(&word, reinterpret_cast<const std::byte*>(from), width);
    return word;
  }

  template <class V>
  [[gnu::always_inline]] static void copy_short_rows(const Word* from, Word* to, const CopiedTile& tile) {
    const auto columns = static_cast<int>(tile.columns);
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      const Word* source = from + row * tile.from.row;
      (tile.from.column == 0 ? V(word_at(source)) : V::load(source, columns)).store(to + row * tile.to.row, columns);
    }
  }

  /// from[0], from[step], ...; nothing is read beyond the last of them.
  template <class V, int step>
  [[gnu::always_inline]] static V load_every(const Word* from) {
    constexpr int last = V::lanes - 1;
    if constexpr (step == 0) return word_at(from);
    if constexpr (step == 1) return V::load(from);
    if constexpr (step == -1) return simd::shuffle<simd::partner_lane<last>>(V::load(from - last), V::zero());
    if constexpr (step == 2) return simd::shuffle<even_lane<V::lanes>>(V::load(from), V::load(from + last));
  }

  /// Of two registers that share one element.
  template <int lanes>
  static constexpr int even_lane(int lane) {
    return 2 * lane < lanes ? 2 * lane : 2 * lane + 1;
  }

  // Here and below, the last register of a line overlaps the one before it, so none is partly filled.
  template <class V, int step>
  [[gnu::always_inline]] static void copy_rows(const Word* from, Word* to, const CopiedTile& tile) {
    const std::int64_t last = tile.columns - V::lanes;
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      const Word* source = from + row * tile.from.row;
      Word* target = to + row * tile.to.row;
      const V end = load_every<V, step>(source + last * step);
      for (std::int64_t i = 0; i < last; i += V::lanes)
        (step == 0 ? end : load_every<V, step>(source + i * step)).store(target + i);
      end.store(target + last);
    }
  }

  template <int lanes, int count, int part>
  static constexpr int repeated_lane(int lane) {
    return (part * lanes + lane) / count;
  }

  /// As JAX spreads a key over the two or three that it splits into.
  template <class V>
  [[gnu::always_inline]] static bool try_repeats(const Word* from, Word* to, const CopiedTile& tile) {
    if constexpr (width == 4) {
      const bool repeats = tile.from.column == 0 && tile.from.row == 1 && tile.rows >= V::lanes;
      if (!repeats || tile.to.column != 1 || tile.to.row != tile.columns) return false;
      if (tile.columns == 2) repeat<V>(from, to, tile.rows, std::make_integer_sequence<int, 2>{});
      if (tile.columns == 3) repeat<V>(from, to, tile.rows, std::make_integer_sequence<int, 3>{});
      return tile.columns == 2 || tile.columns == 3;
    }
    return false;
  }

  /// Each element once for each part.
  template <class V, int... part>
  [[gnu::always_inline]] static void repeat(const Word* from, Word* to, std::int64_t size,
                                            std::integer_sequence<int, part...>) {
    constexpr int count = sizeof...(part);
    for (std::int64_t next = 0; next < size; next += V::lanes) {
      const std::int64_t i = smaller(next, size - V::lanes);
      const V elements = V::load(from + i);
      (simd::shuffle<repeated_lane<V::lanes, count, part>>(elements, elements).store(to + count * i + part * V::lanes),
       ...);
    }
  }

  /// In squares one cache line wide: at a stride that is a power of two, a line half used is gone before the next
  /// visit.
  template <class V>
  [[gnu::always_inline]] static void transpose(const Word* from, Word* to, const CopiedTile& tile) {
    constexpr std::int64_t side = width >= 4 ? 64 / width : 16;
    for (std::int64_t top = 0; top < tile.rows; top += side) {
      for (std::int64_t left = 0; left < tile.columns; left += side) {
        for (std::int64_t row = top; row < top + side && row < tile.rows; row += V::lanes) {
          for (std::int64_t column = left; column < left + side && column < tile.columns; column += V::lanes)
            transpose_registers<V>(from, to, tile, smaller(row, tile.rows - V::lanes),
                                   smaller(column, tile.columns - V::lanes));
        }
      }
    }
  }

  template <class V>
  [[gnu::always_inline]] static void transpose_registers(const Word* from, Word* to, const CopiedTile& tile,
                                                         std::int64_t row, std::int64_t column) {
    V square[V::lanes];
#pragma GCC unroll 16
    for (int i = 0; i < V::lanes; ++i) square[i] = V::load(from + (column + i) * tile.from.column + row);
    simd::transpose(square);
#pragma GCC unroll 16
    for (int i = 0; i < V::lanes; ++i) square[i].store(to + (row + i) * tile.to.row + column);
  }
};

/// For a width of 1, 2, 4, 8 or 16 bytes, which is one of the bits of `widths`.
template <class Isa, int widths>
CopyFunction find_copy(int width) {
  using Fallback = typename Isa::Fallback;
  // clang-format off
  if constexpr ((widths & 1) != 0) if (width == 1) return simd::entry<Fallback, CopyTile<1>>;
  if constexpr ((widths & 2) != 0) if (width == 2) return simd::entry<Fallback, CopyTile<2>>;
  if constexpr ((widths & 4) != 0) if (width == 4) return simd::entry<Isa, CopyTile<4>>;
  if constexpr ((widths & 8) != 0) if (width == 8) return simd::entry<typename Isa::Narrower, CopyTile<8>>;
  if constexpr ((widths & 16) != 0) if (width == 16) return simd::entry<Fallback, CopyTile<16>>;
  // clang-format on
  return nullptr;
}

/// For the type that the kernel K works in, and the instruction set in use.
template <class K, class Scope>
CopyFunction copy_function(ElementType type) {
  constexpr int widths = Scope::template types<K>.widths();
  return simd::dispatch<typename Scope::Flags>(
      [=]<class Isa>(Isa) { return find_copy<Isa, widths>(byte_width(type)); });
}

}  // namespace xshape::detail::kernels
