// Orders elements without comparing them: each becomes an unsigned key, and keys are sorted by their digits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/map/program.hpp"

namespace xshape::detail::kernels {

/// Gives keys that rise in the order that a comparison puts elements in.
class Ranking {
 public:
  static constexpr bool supports(ElementType type) { return Program::supports(type); }

  Ranking(ElementType type, Comparison comparison)
      : width_(byte_width(type)),
        is_float_(is_floating(type)),
        is_total_(comparison.order == Order::total),
        sign_(is_float_ || is_signed_integer(type) ? std::uint64_t{1} << (8 * width_ - 1) : 0),
        infinity_(is_float_ ? sign_ - (std::uint64_t{1} << info(type).mantissa_bits) : 0),
        reversal_(comparison.direction == Direction::gt ? low_bits(8 * width_) : 0) {}

  int width() const { return width_; }

  /// False if it meets a NaN in an order that is not total. Such NaNs get the last key of all.
  bool operator()(const std::byte* from, Index step, Index count, std::uint64_t* keys) const {
    switch (width_) {
      case 1: return rank<u8>(from, step, count, keys);
      case 2: return rank<u16>(from, step, count, keys);
      case 4: return rank<u32>(from, step, count, keys);
      default: return rank<u64>(from, step, count, keys);
    }
  }

  /// A quick look at the next `count` elements, in the total order: how many surely have no key below `bar`.
  Index skippable(const std::byte* from, Index step, Index count, std::uint64_t bar) const {
    using Lanes = simd::Lanes<s32, 4>;
    if (width_ != 4 || step != 4) return 0;
    // Keys are compared as signed numbers here.
    const s32 magnitudes = is_float_ ? INT32_MAX : 0;
    const s32 flip = static_cast<s32>(sign_ ^ reversal_) ^ INT32_MIN;
    const s32 limit = static_cast<s32>(bar) ^ INT32_MIN;
    Index done = 0;
    for (; done + 32 <= count; done += 32) {
      Lanes::Raw below{};
#pragma GCC unroll 8
      for (Index i = 0; i < 32; i += 4) {
        const Lanes::Raw bits = reinterpret_cast<const Lanes::InMemory*>(from + 4 * (done + i))->raw;
        below |= (bits ^ flip ^ (bits >> 31 & magnitudes)) < limit;
      }
      if ((below[0] | below[1] | below[2] | below[3]) != 0) break;
    }
    return done;
  }

 private:
  template <class Word>
  bool rank(const std::byte* from, Index step, Index count, std::uint64_t* keys) const {
    const Ranking r = *this;  // A local copy, which no store can alias.
    const std::uint64_t magnitudes = r.is_float_ ? r.sign_ - 1 : 0;
    const auto bits_at = [=](Index i) -> std::uint64_t {
      Word bits;
      __builtin_memcpy(&bits, from + i * step, sizeof bits);
      return bits;
    };
    for (Index i = 0; i < count; ++i) {
      const std::uint64_t bits = bits_at(i);
      keys[i] = bits ^ (r.sign_ ^ r.reversal_) ^ (magnitudes & (0 - (bits >> (8 * sizeof(Word) - 1))));
    }
    bool are_numbers = true;
    for (Index i = 0; i < count && r.is_float_ && !r.is_total_; ++i) {
      const std::uint64_t magnitude = bits_at(i) & magnitudes;
      if (magnitude == 0) keys[i] = r.sign_ ^ r.reversal_;
      if (magnitude <= r.infinity_) continue;
      keys[i] = low_bits(8 * sizeof(Word));
      are_numbers = false;
    }
    return are_numbers;
  }

  int width_;
  bool is_float_;
  bool is_total_;
  std::uint64_t sign_;
  std::uint64_t infinity_;
  std::uint64_t reversal_;
};

/// Sorts stably by the lowest `digits` bytes of the upper halves. The result is in `items` or in `spare`.
inline std::uint64_t* sort_upper_halves(std::uint64_t* items, std::uint64_t* spare, Index count, int digits) {
  if (count <= 48) {
    for (Index i = 1; i < count; ++i) {
      const std::uint64_t item = items[i];
      Index at = i;
      for (; at > 0 && items[at - 1] >> 32 > item >> 32; --at) items[at] = items[at - 1];
      items[at] = item;
    }
    return items;
  }
  const auto digit_of = [](std::uint64_t item, int digit) { return item >> (32 + 8 * digit) & 255; };
  std::uint32_t starts[4][256] = {};
  for (Index i = 0; i < count; ++i) {
#pragma GCC unroll 4
    for (int digit = 0; digit < 4; ++digit) ++starts[digit][digit_of(items[i], digit)];
  }
  for (int digit = 0; digit < digits; ++digit) {
    if (starts[digit][digit_of(items[0], digit)] == count) continue;
    std::uint32_t total = 0;
    for (std::uint32_t& start : starts[digit]) {
      total += start;
      start = total - start;
    }
    for (Index i = 0; i < count; ++i) spare[starts[digit][digit_of(items[i], digit)]++] = items[i];
    std::uint64_t* sorted = spare;
    spare = items;
    items = sorted;
  }
  return items;
}

/// The positions of keys of `width` bytes in their stable order, somewhere in `room`, which holds two keys for each.
[[gnu::noinline]] inline const std::int32_t* sorted_positions(const std::uint64_t* keys, Index count, int width,
                                                              std::uint64_t* room) {
  const auto other_half = [=](const std::uint64_t* half) { return half == room ? room + count : room; };
  std::uint64_t* items = room;  // half of a key, and then its position
  for (Index i = 0; i < count; ++i) items[i] = keys[i] << 32 | static_cast<std::uint64_t>(i);
  items = sort_upper_halves(items, other_half(items), count, width < 4 ? width : 4);
  if (width == 8) {
    for (Index i = 0; i < count; ++i)
      items[i] = (keys[items[i] & low_bits(32)] & ~low_bits(32)) | (items[i] & low_bits(32));
    items = sort_upper_halves(items, other_half(items), count, 4);
  }
  using Position [[gnu::may_alias]] = std::int32_t;
  auto* positions = reinterpret_cast<Position*>(other_half(items));
  for (Index i = 0; i < count; ++i) positions[i] = static_cast<std::int32_t>(items[i]);
  return positions;
}

/// The lines of an array along one dimension.
struct LinesAlong {
  LinesAlong() = default;
  [[gnu::cold]] LinesAlong(const View& view, Index dimension)
      : width(byte_width(view.type)), step(reference::step_of(view, dimension)) {
    Dims sizes = view.sizes;
    sizes[dimension] = 1;
    starts = Walk(sizes, view.strides);
  }

  /// In bytes, as is the step.
  Index operator[](Index line) const { return starts.offset(line) * width; }

  Walk starts;
  Index width = 0;
  Index step = 0;
};

}  // namespace xshape::detail::kernels
