#include "xshape/literal/overlap.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace overlap_test {

namespace xs = xshape;
using xs::ElementType;

std::byte memory[4096];

xs::LiteralView random_view(std::mt19937& random) {
  constexpr ElementType types[] = {ElementType::u8, ElementType::s16, ElementType::f32, ElementType::f64};
  xs::LiteralView view{types[random() % 4], memory + 2000 + random() % 40};
  for (auto rank = random() % 4; rank > 0; --rank) {
    view.sizes.push_back(static_cast<std::int64_t>(random() % 5));
    view.strides.push_back(static_cast<std::int64_t>(random() % 25) - 12);
  }
  return view;
}

/// How many elements hold each byte.
std::vector<int> uses_of(const xs::LiteralView& view) {
  std::vector<int> uses(sizeof memory);
  const auto count = [&](const std::byte* element) {
    for (int i = 0; i < xs::byte_width(view.type); ++i) ++uses[static_cast<std::size_t>(element - memory + i)];
  };
  xs::detail::for_each_element(count, view);
  return uses;
}

TEST_CASE("views overlap just where they share a byte") {
  std::mt19937 random(1);
  int interleaved = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const xs::LiteralView a = random_view(random), b = random_view(random);
    const std::vector<int> first = uses_of(a), second = uses_of(b);
    const bool is_shared = !std::ranges::equal(first, second, [](int x, int y) { return x * y == 0; });
    REQUIRE(xs::detail::overlap(a, b) == is_shared);
    REQUIRE(xs::detail::overlaps_itself(a) == (std::ranges::max(first) > 1));
    interleaved += !is_shared && xs::detail::may_overlap(a, b) ? 1 : 0;
  }
  CHECK(interleaved > 100);
}

}  // namespace overlap_test
