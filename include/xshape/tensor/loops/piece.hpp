// A piece is the part of a plane that a loop takes at a time: one element, or the lanes of one register.
//
// All the registers of a loop have lanes of one width, that of its widest type. A narrower integer is extended, an f32
// among f64 is a double that has been rounded, and a pred is all ones or all zeros.
#pragma once

#include <type_traits>
#include <utility>

#include "xshape/simd/partial.hpp"
#include "xshape/simd/shuffle.hpp"
#include "xshape/tensor/loops/term.hpp"

namespace xshape::detail::loops {

template <class T, int width>
using lane_t = std::conditional_t<std::is_floating_point_v<T>, std::conditional_t<width == 8, double, float>,
                                  std::conditional_t<std::is_signed_v<T> || std::is_same_v<T, bool>,
                                                     simd::SignedOfSize<width>, simd::UnsignedOfSize<width>>>;

template <class T, int width>
[[gnu::always_inline]] constexpr lane_t<T, width> in_lane(T value) {
  return static_cast<lane_t<T, width>>(std::is_same_v<T, bool> ? -value : +value);
}

/// Lanes whose low bits hold a T, as those of T should be.
template <class T, class Isa, class Lane>
[[gnu::always_inline]] inline auto extended(const simd::Vec<Isa, Lane>& bits) {
  using V = simd::Vec<Isa, lane_t<T, sizeof(Lane)>>;
  using Bits = typename V::Bits;
  constexpr int spare = 8 * (sizeof(Lane) - sizeof(T));
  if constexpr (spare == 0) {
    return simd::as<V>(bits);
  } else if constexpr (std::is_signed_v<T>) {
    return simd::as<V>(simd::as<Bits>(bits) << spare) >> spare;
  } else {
    return simd::as<V>(bits) & V(static_cast<T>(-1));
  }
}

struct Single {
  static constexpr int lanes = 1;

  [[gnu::always_inline]] constexpr Index place_in(const auto& array) const {
    return array.offset + row * array.strides[0] + column * array.strides[1];
  }
  [[gnu::always_inline]] constexpr auto load(const auto& array) const { return array.at(place_in(array)); }
  [[gnu::always_inline]] constexpr void store(const auto& array, auto value) const {
    array.base[place_in(array)] = value;
  }
  [[gnu::always_inline]] static constexpr auto repeated(auto value) { return value; }

  Index row = 0;
  Index column = 0;
};

/// Which elements the lanes of a piece hold.
struct Layout {
  static constexpr int all = -1;
  static constexpr int as_counted = 0;  // at run time

  int used = all;
  // If not 0, each row has this many columns. As many rows as there are lanes then fill that many registers, of which
  // this is one `part`.
  int period = 0;
  int part = 0;
};

template <class ItsIsa, int its_width, Layout layout = Layout{}>
struct Piece {
  using Isa = ItsIsa;
  static constexpr int width = its_width;
  static constexpr int lanes = Isa::bytes / width;
  template <class T>
  using Register = simd::Vec<Isa, lane_t<T, width>>;

  template <class T>
  [[gnu::always_inline]] static Register<T> repeated(T value) {
    return in_lane<T, width>(value);
  }

  /// `value` in the lanes that are used, and `otherwise` in the others.
  template <class V>
  [[gnu::always_inline]] V where_used(const V& value, const V& otherwise) const {
    using Mask = typename V::Mask;
    return simd::select(Mask::iota() < Mask(static_cast<typename Mask::Lane>(count)), value, otherwise);
  }

  /// Each lane has the value of its column.
  template <class T>
  [[gnu::always_inline]] static Register<T> by_column(const T (&values)[layout.period == 0 ? 1 : layout.period]) {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) __attribute__((always_inline)) {
      return Register<T>(
          typename Register<T>::Raw{in_lane<T, width>(values[(layout.part * lanes + lane) % layout.period])...});
    }(std::make_integer_sequence<int, lanes>{});
  }

  template <class A>
  [[gnu::always_inline]] Register<typename A::Value> load(const A& array) const {
    using T = typename A::Value;
    constexpr Index step = step_in<A>();
    const Index first = place_in(array);
    if constexpr (step == 0) {
      return repeated(array.at(first));
    } else if constexpr (!A::has_memory && step == 1) {
      return extended<T>(Words::iota() + Words(static_cast<typename Words::Lane>(first + lane_offset(array, 0))));
    } else if constexpr (layout.period > 1 && A::Strides::in_type[1] == 0 && width >= 4) {
      return by_row<row_of(0), row_of(lanes - 1)>(array, first);
    } else if constexpr (A::has_memory && layout.used == Layout::all && layout.period == 0 && step == -1) {
      const auto backwards = widened<T>(array.base + first - (lanes - 1));
      return simd::shuffle<simd::partner_lane<lanes - 1>>(backwards, backwards);
    } else if constexpr (A::has_memory && layout.used == Layout::all && layout.period == 0 && interleaves(step)) {
      const auto all = interleaved<T, step>(array.base + first);
      return simd::shuffle<interleaved_lane<step>>(all, all);
    } else if constexpr (layout.used == Layout::all) {
      if constexpr (A::has_memory)
        if (is_contiguous(array)) return widened<T>(array.base + first + lane_offset(array, 0));
      return gathered(array, first, std::make_integer_sequence<int, lanes>{});
    } else if constexpr (layout.used != Layout::as_counted) {
      return simd::Partial<lanes, layout.used>::template load<step>(array.base + first);
    } else if constexpr (A::has_memory && step == 1 && sizeof(T) == width && !std::is_same_v<T, bool>) {
      return Register<T>::load(reinterpret_cast<const lane_t<T, width>*>(array.base + first), count);
    } else {
      lane_t<T, width> each[lanes]{};
#pragma GCC unroll 1
      for (int lane = 0; lane < count; ++lane)
        each[lane] = in_lane<T, width>(array.at(first + lane_offset(array, lane)));
      return Register<T>::load(each);
    }
  }

  template <class A>
  [[gnu::always_inline]] void store(const A& array, const Register<typename A::Value>& value) const {
    using T = typename A::Value;
    constexpr Index step = step_in<A>();
    auto* const first = array.base + place_in(array);
    if constexpr (layout.used == Layout::all) {
      if (is_contiguous(array)) return store_narrowed<T>(first + lane_offset(array, 0), value);
#pragma GCC unroll 16
      for (int lane = 0; lane < lanes; ++lane) first[lane_offset(array, lane)] = static_cast<T>(value[lane]);
    } else if constexpr (layout.used != Layout::as_counted) {
      simd::Partial<lanes, layout.used>::template store<step>(first, value.raw);
    } else if constexpr (step == 1 && sizeof(T) == width && !std::is_same_v<T, bool>) {
      value.store(reinterpret_cast<lane_t<T, width>*>(first), count);
    } else {
#pragma GCC unroll 1
      for (int lane = 0; lane < count; ++lane) first[lane_offset(array, lane)] = static_cast<T>(value[lane]);
    }
  }

  Index row = 0;
  Index column = 0;
  int count = layout.used > 0 ? layout.used : lanes;

 private:
  using Words = simd::Vec<Isa, simd::UnsignedOfSize<width>>;

  /// From one lane to the next, or `open` if that varies.
  template <class A>
  static constexpr Index step_in() {
    const Index down = A::Strides::in_type[0], across = A::Strides::in_type[1];
    if (layout.period == 0) return across;
    return across != open && down == across * layout.period ? across : open;
  }

  template <class A>
  [[gnu::always_inline]] static bool is_contiguous(const A& array) {
    if constexpr (layout.period == 0) return array.strides[1] == 1;
    return std::bool_constant<step_in<A>() == 1>();
  }

  [[gnu::always_inline]] Index place_in(const auto& array) const {
    return array.offset + row * array.strides[0] + column * array.strides[1];
  }

  [[gnu::always_inline]] static Index lane_offset(const auto& array, int lane) {
    if constexpr (layout.period == 0) {
      return lane * array.strides[1];
    } else {
      const int element = layout.part * lanes + lane;
      return element / layout.period * array.strides[0] + element % layout.period * array.strides[1];
    }
  }

  // Elements a few apart lie in as many registers, each of which starts where the one before ends. If they fall in
  // different lanes there, blends and one shuffle gather them.
  static constexpr bool interleaves(Index step) {
    return Isa::bytes > 16 && width >= 4 && step >= 2 && step <= 4 && (lanes - 1) % step != 0;
  }

  template <Index step>
  static constexpr int interleaved_lane(int element) {
    return element == lanes - 1 ? element : static_cast<int>(element * step % (lanes - 1));
  }

  /// Of the registers before number `last`, or else of that one.
  template <Index step, Index last>
  static constexpr int lane_from(int lane) {
    for (int element = 0; element < lanes; ++element)
      if (interleaved_lane<step>(element) == lane && element * step >= last * (lanes - 1)) return lane + lanes;
    return lane;
  }

  template <class T, Index step, Index last = step - 1>
  [[gnu::always_inline]] static Register<T> interleaved(const auto* first) {
    const Register<T> own = widened<T>(first + last * (lanes - 1));
    if constexpr (last == 0) {
      return own;
    } else {
      return simd::shuffle<lane_from<step, last>>(interleaved<T, step, last - 1>(first), own);
    }
  }

  static constexpr int row_of(int lane) { return (layout.part * lanes + lane) / layout.period; }

  /// As a mask, not a shuffle, which g++ would take apart into its lanes.
  template <int top, class Mask, int... lane>
  [[gnu::always_inline]] static Mask lanes_from_row(std::integer_sequence<int, lane...>) {
    return typename Mask::Raw{(row_of(lane) < top ? 0 : -1)...};
  }

  /// For an array with one value in each row.
  template <int top, int bottom, class A>
  [[gnu::always_inline]] static Register<typename A::Value> by_row(const A& array, Index first) {
    const auto last = repeated(array.at(first + bottom * array.strides[0]));
    if constexpr (top == bottom) {
      return last;
    } else {
      const auto is_last = lanes_from_row<bottom, typename Words::Mask>(std::make_integer_sequence<int, lanes>{});
      return simd::select(is_last, last, by_row<top, bottom - 1>(array, first));
    }
  }

  template <class A, int... lane>
  [[gnu::always_inline]] static Register<typename A::Value> gathered(const A& array, Index first,
                                                                     std::integer_sequence<int, lane...>) {
    using T = typename A::Value;
    return typename Register<T>::Raw{in_lane<T, width>(array.at(first + lane_offset(array, lane)))...};
  }

  /// The compiler's vector of as many lanes, each of so many bytes.
  template <class T, int bytes>
  using Narrow = simd::Lanes<lane_t<T, bytes>, lanes>;

  /// By doubling or halving the width, since g++ takes any larger step a lane at a time.
  template <class T, int from, int to>
  [[gnu::always_inline]] static void resize(const typename Narrow<T, from>::Raw& given,
                                            typename Narrow<T, to>::Raw& result) {
    if constexpr (from == to) {
      result = given;
    } else {
      constexpr int next = from < to ? 2 * from : from / 2;
      resize<T, next, to>(__builtin_convertvector(given, typename Narrow<T, next>::Raw), result);
    }
  }

  template <class T>
  [[gnu::always_inline]] static Register<T> widened(const void* from) {
    Register<T> result;
    if constexpr (width == 4 && sizeof(T) < 4 && Isa::bytes > 16) {
      using Stored = std::conditional_t<sizeof(T) == 1, s8, u16>;
      result = Isa::template extend<Register<T>>(static_cast<const Stored*>(from));
      if constexpr (!std::is_same_v<T, Stored> && !std::is_same_v<T, bool>) result = extended<T>(result);
    } else {
      const typename Narrow<T, sizeof(T)>::Raw stored =
          static_cast<const typename Narrow<T, sizeof(T)>::InMemory*>(from)->raw;
      resize<T, sizeof(T), width>(stored, result.raw);
    }
    if constexpr (std::is_same_v<T, bool>) return -result;
    return result;
  }

  template <class T>
  [[gnu::always_inline]] static void store_narrowed(void* to, Register<T> value) {
    if constexpr (std::is_same_v<T, bool>) value = -value;
    typename Narrow<T, sizeof(T)>::Raw stored;
    resize<T, width, sizeof(T)>(value.raw, stored);
    static_cast<typename Narrow<T, sizeof(T)>::InMemory*>(to)->raw = stored;
  }
};

}  // namespace xshape::detail::loops
