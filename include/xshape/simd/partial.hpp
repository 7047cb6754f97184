// Registers that are partly used, for runs of elements whose length the compiler knows.
#pragma once

#include <cstdint>
#include <utility>

#include "xshape/simd/vec.hpp"

namespace xshape::detail::simd {

/// `count` elements in one of the compiler's vectors of `width` lanes. One of a single lane is a plain scalar.
template <int its_width, int count = its_width>
struct Partial {
  static constexpr int width = its_width;

  /// The elements lie `step` apart. The other lanes hold `fill`.
  template <std::int64_t step = 1, class T>
  [[gnu::always_inline]] static constexpr auto load(const T* from, [[maybe_unused]] T fill = {}) {
    if constexpr (width == 1) {
      return *from;
    } else if constexpr (step == 1 && count == width) {
      return typename Lanes<T, width>::Raw(reinterpret_cast<const typename Lanes<T, width>::InMemory*>(from)->raw);
    } else if constexpr (step == 1 && width * sizeof(T) > 16) {
      return joined(Low::load(from, fill), High::load(from + low_count, fill), lanes<width>);
    } else {
      return gathered<step>(from, fill, lanes<width>);
    }
  }

  template <std::int64_t step = 1, class T>
  [[gnu::always_inline]] static constexpr void store(T* to, const auto& value) {
    if constexpr (width == 1) {
      *to = value;
    } else if constexpr (step == 1 && count == width) {
      reinterpret_cast<typename Lanes<T, width>::InMemory*>(to)->raw = value;
    } else if constexpr (step == 1 && width * sizeof(T) > 16) {
      Low::store(to, half_of<0>(value, lanes<width / 2>));
      High::store(to + low_count, half_of<width / 2>(value, lanes<width / 2>));
    } else {
#pragma GCC unroll 16
      for (std::int64_t lane = 0; lane < count; ++lane) to[lane * step] = value[lane];
    }
  }

 private:
  // A part of a register moves in halves, as it was last stored: a load that spans two stores has to wait for both.
  static constexpr int low_count = count < width / 2 ? count : width / 2;
  using Low = Partial<width / 2, low_count>;
  using High = Partial<width / 2, count - low_count>;

  template <int n>
  static constexpr std::make_integer_sequence<int, n> lanes{};

  template <std::int64_t step, class T, int... lane>
  [[gnu::always_inline]] static auto gathered(const T* from, T fill, std::integer_sequence<int, lane...>) {
    return typename Lanes<T, width>::Raw{(lane < count ? from[lane * step] : fill)...};
  }

  template <class Half, int... lane>
  [[gnu::always_inline]] static auto joined(const Half& low, const Half& high, std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(low, high, lane...);
  }

  template <int first, class Whole, int... lane>
  [[gnu::always_inline]] static auto half_of(const Whole& whole, std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(whole, whole, (first + lane)...);
  }
};

/// Calls `visit(Partial<n>{}, position)` over the positions from `start` to `end`: with n at `width` while that many
/// are left, and then with ever smaller powers of two.
template <int width, std::int64_t end, std::int64_t start = 0, class Visit>
[[gnu::always_inline]] constexpr void in_halves(const Visit& visit) {
  constexpr std::int64_t rest = end - (end - start) % width;
  if constexpr (rest != start) {
#pragma GCC unroll 8
    for (std::int64_t at = start; at < rest; at += width) visit(Partial<width>{}, at);
  }
  if constexpr (rest != end) in_halves<width / 2, end, rest>(visit);
}

}  // namespace xshape::detail::simd
