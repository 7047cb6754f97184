// Threefry-2x32 with 20 rounds (Salmon et al., 2011), on 32-bit words or on arrays of them.
#pragma once

#include <cstdint>

namespace xshape::detail {

inline constexpr std::uint32_t threefry_parity = 0x1bd11bda;

/// Encrypts the counter (a, b). The third key is the exclusive or of the other two and the parity, and
/// `mix(b, count, a)` is that of `a` and of `b` rotated to the left.
template <class Words, class Key>
constexpr void threefry(Words& a, Words& b, const Key (&keys)[3], const auto& mix) {
  constexpr std::uint32_t rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  for (std::uint32_t injection = 0;; ++injection) {
    a = a + keys[injection % 3];
    b = b + (keys[(injection + 1) % 3] + injection);
    if (injection == 5) return;
    for (std::uint32_t round = 4 * injection; round < 4 * injection + 4; ++round) {
      a = a + b;
      b = mix(b, rotations[round % 8], a);
    }
  }
}

}  // namespace xshape::detail
