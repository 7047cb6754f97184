// rng-bit-generator: the counter-based generators of Salmon et al., with their bits in the places that XLA gives them.
#pragma once

#include <cstdint>

#include "xshape/core/threefry.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

constexpr u32 low_word(u64 words) { return static_cast<u32>(words); }
constexpr u32 high_word(u64 words) { return static_cast<u32>(words >> 32); }
constexpr u64 from_words(u32 low, u32 high) { return u64{high} << 32 | low; }

constexpr u64 threefry(u64 key, u64 counter) {
  const u32 keys[] = {low_word(key), high_word(key), low_word(key) ^ high_word(key) ^ threefry_parity};
  u32 a = low_word(counter);
  u32 b = high_word(counter);
  detail::threefry(a, b, keys, [](u32 x, u32 count, u32 y) { return (x << count | x >> (32 - count)) ^ y; });
  return from_words(a, b);
}

struct Bits128 {
  friend constexpr Bits128 operator+(Bits128 bits, u64 more) {
    return {bits.low + more, bits.high + (bits.low + more < more ? 1 : 0)};
  }

  u64 low;
  u64 high;
};

/// Philox-4x32 with 10 rounds.
constexpr Bits128 philox(u64 key, Bits128 counter) {
  for (u32 round = 0; round < 10; ++round) {
    const u64 first = u64{0xd2511f53} * low_word(counter.low);
    const u64 second = u64{0xcd9e8d57} * low_word(counter.high);
    counter = {
        from_words(high_word(second) ^ high_word(counter.low) ^ (low_word(key) + round * 0x9e3779b9), low_word(second)),
        from_words(high_word(first) ^ high_word(counter.high) ^ (high_word(key) + round * 0xbb67ae85),
                   low_word(first))};
  }
  return counter;
}

/// Returns how many counters it used. A 64-bit element takes one. Narrower ones share it in pairs, along the first
/// dimension of even size or else the first of the largest.
constexpr u64 fill_by_threefry(const View& result, u64 key, u64 counter) {
  const int width = byte_width(result.type);
  Index paired = -1;
  for (Index i = 0; i < result.rank() && width < 8; ++i) {
    if (paired >= 0 && result.sizes[paired] % 2 == 0) break;
    if (paired < 0 || result.sizes[i] % 2 == 0 || result.sizes[i] > result.sizes[paired]) paired = i;
  }
  Dims blocks = result.sizes;
  if (paired >= 0) blocks[paired] = divide_up(blocks[paired], 2);
  for (Dims index : Indices(blocks)) {
    const u64 bits = threefry(key, counter++);
    if (paired >= 0) index[paired] *= 2;
    write_bits(result.at(index), width, bits);
    if (paired >= 0 && ++index[paired] < result.sizes[paired]) write_bits(result.at(index), width, high_word(bits));
  }
  return static_cast<u64>(product(blocks));
}

/// Returns how many counters it used. Each gives two 64-bit elements, or four narrower ones.
constexpr u64 fill_by_philox(const View& result, u64 key, Bits128 counter) {
  const int width = byte_width(result.type);
  u64 used = 0;
  int word = 0;
  Bits128 bits{};
  const auto next = [&](std::byte* to) {
    if (word == 0) bits = philox(key, counter + used++);
    write_bits(to, width, (word < 2 ? bits.low : bits.high) >> (word % 2 * 32));
    word = (word + (width == 8 ? 2 : 1)) % 4;
  };
  for_each_element(next, result);
  return used;
}

/// The state is the key and then the counter. Philox is the default; given only two words, it takes the key as the
/// counter's upper half too.
constexpr Result<void> rng_bit_generator(const Call& call) {
  const View& state = call.operands[0];
  const View& next_state = call.results[0];
  const View& result = call.results[1];
  const bool is_threefry = call.attributes.get<RngAlgorithm>(Key::algorithm) == RngAlgorithm::three_fry;
  if (state.type != ElementType::u64 || state.rank() != 1 || (state.size() != 2 && (is_threefry || state.size() != 3)))
    return error("rng-bit-generator: the state is {}, but must be u64[2]{}",
                 {state.shape(), is_threefry ? "" : " or u64[3]"});
  if (!is_integer(result.type) && !is_floating(result.type))
    return error("rng-bit-generator: it cannot fill {}; ask for unsigned integers", {result.shape()});

  const u64 key = value_at(state, {0}).integer;
  Bits128 counter{value_at(state, {1}).integer, state.size() == 3 ? value_at(state, {2}).integer : key};
  counter = counter + (is_threefry ? fill_by_threefry(result, key, counter.low) : fill_by_philox(result, key, counter));
  const u64 words[] = {key, counter.low, counter.high};
  for (Index i = 0; i < state.size(); ++i) write_element(next_state.at({i}), words[i]);
  return {};
}

}  // namespace xshape::detail::reference
