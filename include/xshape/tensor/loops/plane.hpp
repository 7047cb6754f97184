// The kernels of the typed loops, each on one plane, and the ways to run one.
//
// A kernel is written once, for any `Cut` of a row into pieces. A cut has
//   Whole                                its largest piece
//   each_piece(row, columns, visit)      calls `visit(piece)` over a row
//   Rest, if the row may end within one  the piece for that
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/simd/dispatch.hpp"
#include "xshape/tensor/loops/elementwise.hpp"
#include "xshape/tensor/loops/move.hpp"

namespace xshape::detail::loops {

struct IntoElements {
  using Whole = Single;
  static constexpr Index length = open;

  [[gnu::always_inline]] static constexpr void each_piece(Index row, Index columns, const auto& visit) {
    for (Index column = 0; column < columns; ++column) visit(Single{row, column});
  }
};

template <class Isa, int width>
struct IntoRegisters {
  using Whole = Piece<Isa, width>;
  using Rest = Piece<Isa, width, Layout{Layout::as_counted}>;
  static constexpr Index length = open;

  [[gnu::always_inline]] static void each_piece(Index row, Index columns, const auto& visit) {
    const Index whole = columns & -Index{Whole::lanes};
    for (Index column = 0; column < whole; column += Whole::lanes) visit(Whole{row, column});
    if (whole != columns) visit(Rest{row, whole, static_cast<int>(columns - whole)});
  }
};

/// For floats of one type, and rows whose length is known. It takes the widest registers of the file's own flags that
/// suit `room` elements.
template <class T, Index its_length, Index room, bool is_costly>
struct IntoKnownPieces {
  using Whole = Piece<typename simd::NativeVec<T, room>::Isa, sizeof(T)>;
  static constexpr Index length = its_length;
  static constexpr int rest = length % Whole::lanes;
  using Rest = Piece<typename Whole::Isa, sizeof(T), Layout{rest == 0 ? Layout::all : rest}>;

  /// A costly op keeps to one instruction set, since another might round differently.
  [[gnu::always_inline]] static void each_piece(Index row, Index, const auto& visit) {
    if constexpr (is_costly) {
      for (Index column = 0; column < length - rest; column += Whole::lanes) visit(Whole{row, column});
      if constexpr (rest != 0) visit(Rest{row, length - rest});
    } else {
      simd::in_halves<Whole::lanes, length>([&]<class Part>(Part, Index column) __attribute__((always_inline)) {
        using V = simd::NativeVec<T, Part::width>;
        using Half = Piece<typename V::Isa, sizeof(T), Layout{Part::width == V::lanes ? Layout::all : Part::width}>;
        visit(std::conditional_t < Part::width == 1, Single, Half > {row, column});
      });
    }
  }
};

/// All values are computed before any is stored, so a target may be read in step.
template <class Piece, class Target, class Node, class Next>
[[gnu::always_inline]] constexpr void store_piece(const Store<Target, Node, Next>& store, const Piece& piece) {
  const auto value = store.b.on(piece);
  if constexpr (!std::is_same_v<Next, Nothing>) store_piece(store.c, piece);
  piece.store(store.a, value);
}

/// A kernel that knows of one row starts sooner.
enum class Rows : bool { any, one };

/// The base of a kernel, which gives it the `run` that simd/dispatch.hpp asks for.
template <class Kernel, class ItsPlane, Rows rows, class... Arguments>
struct PlaneKernel {  // NOLINT(*-crtp-*): it has only static members
  using Plane = ItsPlane;

  template <class Isa>
  [[gnu::always_inline]] static auto run(const Plane& given, Index count, Index columns, Arguments... arguments) {
    const Plane plane = given;  // A copy that no store can be thought to change.
    return Kernel::template by<IntoRegisters<Isa, Plane::traits.widest>>(plane, rows == Rows::one ? 1 : count, columns,
                                                                         arguments...);
  }
};

/// A short row that stands for all. As a value, unlike an array, it can stay in registers while a loop stores.
template <class T, int period>
struct CommonRow {
  using Value = T;
  static constexpr Traits traits = Traits::of<T>();

  [[gnu::always_inline]] auto on(const auto& piece) const { return piece.by_column(values); }

  T values[period];
};

template <int period>
struct ReadCommonRows {
  template <class A>
  [[gnu::always_inline]] auto operator()(const A& array) const {
    if constexpr (A::Strides::in_type[0] == 0 && std::is_const_v<typename A::Element>) {
      CommonRow<typename A::Value, period> row{};
#pragma GCC unroll 4
      for (int column = 0; column < period; ++column) row.values[column] = Single{0, column}.load(array);
      return row;
    } else {
      return array;
    }
  }
};

/// The plane is a Store. With a `period`, that is the number of columns, and a register holds parts of several rows.
template <class Plane, Rows known = Rows::any, int period = 0>
struct MapRows : PlaneKernel<MapRows<Plane, known, period>, Plane, known> {
  template <class Cut>
  [[gnu::always_inline]] static constexpr void by(const Plane& plane, Index rows, Index columns) {
    using Whole = typename Cut::Whole;
    const auto store = [&](const auto& piece) __attribute__((always_inline)) { store_piece(plane, piece); };
    if constexpr (period != 0 && Whole::lanes != 1) {
      const Index whole = rows & -Index{Whole::lanes};
      const auto hoisted = plane.moved(ReadCommonRows<period>{});
      for (Index row = 0; row < whole; row += Whole::lanes)
        store_rows<Whole>(hoisted, row, std::make_integer_sequence<int, period>{});
      for (Index row = whole; row < rows; ++row)
        for (int column = 0; column < period; column += Whole::lanes)
          store(typename Cut::Rest{row, column, static_cast<int>(smaller(period - column, Whole::lanes))});
    } else if constexpr (Cut::length != open) {
#pragma GCC unroll 4
      for (Index row = 0; row < rows; ++row) Cut::each_piece(row, columns, store);
    } else {
      for (Index row = 0; row < rows; ++row) Cut::each_piece(row, columns, store);
    }
  }

 private:
  template <class Whole, int... part>
  [[gnu::always_inline]] static void store_rows(const auto& plane, Index row, std::integer_sequence<int, part...>) {
    (store_piece(plane, Piece<typename Whole::Isa, Whole::width, Layout{Layout::all, period, part}>{row}), ...);
  }
};

/// A value that changes no fold. Some ops allow any `member` of it.
template <Opcode opcode, class T>
constexpr T neutral(T member) {
  if constexpr (opcode == Opcode::add || opcode == Opcode::bit_xor) return static_cast<T>(-T{0});
  return opcode == Opcode::multiply ? T{1} : member;
}

template <Opcode opcode, class T, class Piece>
struct Join {
  template <class V>
  [[gnu::always_inline]] static constexpr V apply(const V& a, const V& b) {
    return Arithmetic<opcode, T>::template of<Piece>(a, b, Nothing{});
  }
};

/// out[row] is `initial`, combined with all of that row.
template <Opcode opcode, class Plane, class T = typename Plane::Value>
struct FoldAlong : PlaneKernel<FoldAlong<opcode, Plane>, Plane, Rows::any, T*, T> {
  template <class Cut>
  [[gnu::always_inline]] static constexpr void by(const Plane& plane, Index rows, Index columns, T* out, T initial) {
    for (Index row = 0; row < rows; ++row)
      out[row] = Join<opcode, T, Single>::apply(initial, of_row<Cut>(plane, row, columns, neutral<opcode>(initial)));
  }

  template <class Cut>
  [[gnu::always_inline]] static constexpr T of_row(const Plane& plane, Index row, Index columns, T nothing) {
    using Whole = typename Cut::Whole;
    using Op = Join<opcode, T, Whole>;
    constexpr Index lanes = Whole::lanes;
    constexpr int ways = ways_for(Cut::length, lanes);
    constexpr bool is_short = Cut::length != open;  // Then one step fewer is worth the code.
    auto total = Whole::repeated(nothing);
    const Index in_ways = ways > 1 ? columns & -(ways * lanes) : 0, whole = columns & -lanes;
    if constexpr (ways > 1) {
      if (in_ways != 0) {
        decltype(total) totals[ways];
#pragma GCC unroll 4
        for (int way = 0; way < ways; ++way) totals[way] = is_short ? plane.on(Whole{row, way * lanes}) : total;
        for (Index at = is_short ? ways * lanes : 0; at < in_ways; at += ways * lanes) {
#pragma GCC unroll 4
          for (int way = 0; way < ways; ++way)
            totals[way] = Op::apply(totals[way], plane.on(Whole{row, at + way * lanes}));
        }
        total = simd::fold_registers<Op>(totals);
      }
    }
    for (Index at = in_ways; at < whole; at += lanes) total = Op::apply(total, plane.on(Whole{row, at}));
    if constexpr (lanes == 1) {
      return total;
    } else {
      if (whole != columns) {
        const typename Cut::Rest rest{row, whole, static_cast<int>(columns - whole)};
        total = Op::apply(total, rest.where_used(plane.on(rest), Whole::repeated(nothing)));
      }
      return static_cast<T>(simd::fold<Op>(total));
    }
  }

 private:
  /// Several totals hide the latency of the op, unless the term does that already.
  static constexpr int ways_for(Index length, Index lanes) {
    if (lanes == 1 || Plane::traits.is_costly || Plane::traits.nodes > 12) return 1;
    if (length == open || length >= 4 * lanes) return 4;
    return length >= 2 * lanes ? 2 : 1;
  }
};

/// The same for a plane of one row, whose result it returns.
template <Opcode opcode, class Plane, class T = typename Plane::Value>
struct FoldRow : PlaneKernel<FoldRow<opcode, Plane>, Plane, Rows::one, T> {
  template <class Cut>
  [[gnu::always_inline]] static T by(const Plane& plane, Index, Index columns, T initial) {
    T result;
    FoldAlong<opcode, Plane>::template by<Cut>(plane, 1, columns, &result, initial);
    return result;
  }
};

/// out[column] is `initial`, combined with all of that column.
template <Opcode opcode, class Plane, class T = typename Plane::Value>
struct FoldAcross : PlaneKernel<FoldAcross<opcode, Plane>, Plane, Rows::any, T*, T> {
  template <class Cut>
  [[gnu::always_inline]] static constexpr void by(const Plane& plane, Index rows, Index columns, T* out, T initial) {
    const Index group = Cut::length == open ? 8 : rows;  // A processor fetches ahead in only a few rows at once.
    const Array<T, 0, 1> totals{out, 0, {}};
    for (Index first = 0; first < rows; first += group) {
      const Index end = smaller(first + group, rows);
      Cut::each_piece(first, columns, [&]<class Piece>(Piece piece) __attribute__((always_inline)) {
        using Op = Join<opcode, T, Piece>;
        auto total = piece.repeated(neutral<opcode>(initial));
        if constexpr (Cut::length == open) {
          for (; piece.row < end; ++piece.row) total = Op::apply(total, plane.on(piece));
        } else {
#pragma GCC unroll 8
          for (; piece.row < end; ++piece.row) total = Op::apply(total, plane.on(piece));
        }
        piece.store(totals, Op::apply(first == 0 ? piece.repeated(initial) : piece.load(totals), total));
      });
    }
  }
};

// The ways to run a kernel.

/// Of the sets that a processor with `Isa` has, the one that repays its code for such a term.
template <class Isa, class Node>
using set_for = std::conditional_t<Node::traits.has_scalar_op, typename Isa::Fallback,
                                   std::conditional_t<Node::traits.is_costly, Isa, typename Isa::Narrower>>;

/// Where no plane can be loose, no code is compiled for that.
enum class Strides : std::uint8_t { as_in_types, stretched, any };

/// In the instruction set in use. Calls whose planes are alike share the code.
template <Strides strides = Strides::any, class Flags = simd::BuildFlags>
struct Dispatched {
  static constexpr bool may_be_loose = strides != Strides::as_in_types;

  template <class Kernel>
  [[gnu::always_inline]] static auto run(typename Kernel::Plane plane, auto... arguments) {
    return simd::dispatch<Flags>(Entry<Kernel>{})(plane, arguments...);
  }

 private:
  template <class Kernel>
  struct Entry {
    template <class Isa>
    auto operator()(Isa) const {
      return simd::entry<set_for<Isa, typename Kernel::Plane>, Kernel>;
    }
  };
};

/// Whether a fold has a kernel for arrays that lie in columns, as a transposed view does.
template <class Way>
inline constexpr bool takes_columns = false;
template <class Flags>
inline constexpr bool takes_columns<Dispatched<Strides::any, Flags>> = true;

/// Within a function that is compiled for `Isa`. Where the term was made there too, the compiler sees which of its
/// parts are the same, and computes those once.
template <class Isa>
struct Within {
  static constexpr bool may_be_loose = true;

  template <class Kernel>
  [[gnu::always_inline]] static auto run(const auto&... arguments) {
    return Kernel::template run<Isa>(arguments...);
  }
};

template <class Way>
inline constexpr bool is_within = false;
template <class Isa>
inline constexpr bool is_within<Within<Isa>> = true;

/// Inlined, for small arrays whose sizes and strides are all in their types.
struct Small {
  /// The rows have `length` columns, and a register should hold at most `room`.
  template <class Kernel, Index length, Index room>
  [[gnu::always_inline]] static constexpr void run(const typename Kernel::Plane& plane, Index rows, auto... arguments) {
    constexpr Traits traits = Kernel::Plane::traits;
    using T = std::conditional_t<traits.widest == 8, f64, f32>;
    // Two floats take longer to get into a register and out again than to compute apart.
    constexpr int most_apart = traits.is_costly || sizeof(T) == 8 ? 1 : 2;
    constexpr bool fills_lanes = simd::has_vectors && room > (traits.is_slow_alone ? 0 : most_apart);
    if constexpr (traits.types == Traits::of<T>().types && !traits.has_scalar_op && fills_lanes) {
      using Cut = IntoKnownPieces<T, length, traits.is_costly ? 2 * room - 1 : room, traits.is_costly>;
      if (!__builtin_is_constant_evaluated()) return Kernel::template by<Cut>(plane, rows, length, arguments...);
    }
    Kernel::template by<IntoElements>(plane, rows, length, arguments...);
  }
};

/// As if each plane were loose, which takes the least code.
struct Loosely {
  static constexpr bool may_be_loose = true;
};

/// Whether a plane has the strides that its type has.
struct IsRegular {
  [[gnu::always_inline]] constexpr bool operator()(const auto& array, const auto& sizes) const {
    return (sizes[0] == 1 || array.strides[0] == array.strides.actual[0]) &&
           (sizes[1] == 1 || array.strides[1] == array.strides.actual[1]);
  }
};

/// Whether the elements of a plane lie closer within a row than within a column.
struct LiesInRows {
  [[gnu::always_inline]] constexpr bool operator()(const auto& array, const auto&) const {
    const Index down = array.strides.actual[0], across = array.strides.actual[1];
    return down == 0 || larger(across, -across) <= larger(down, -down);
  }
};

template <class Way>
[[gnu::always_inline]] constexpr bool is_regular(const auto& plane, Index rows, Index columns) {
  return !Way::may_be_loose || plane.all_arrays(Numbers<open, open>{rows, columns}, IsRegular{});
}

// From a plane to a loose one.
using Loosen = Move<2, Source{0, open}, Source{1, open}>;
using LoosenAndTurn = Move<2, Source{1, open}, Source{0, open}>;

/// Turns a plane, with the type that it has if each array that moves both ways lies the other way.
struct TurnOver {
  template <class Element, Index down, Index across>
  [[gnu::always_inline]] auto operator()(const Array<Element, down, across>& array) const {
    using Turned =
        std::conditional_t<down == 0 || across == 0, Array<Element, across, down>, Array<Element, down, across>>;
    return Turned{array.base, array.offset, {{array.strides.actual[1], array.strides.actual[0]}}};
  }
};

template <class Kernel, class Flags = simd::BuildFlags>
void run_loose(const auto&... arguments) {
  simd::entry<simd::Baseline<Flags>, Kernel>(arguments...);
}

}  // namespace xshape::detail::loops
