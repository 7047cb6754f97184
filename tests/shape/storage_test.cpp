// Strides, offsets and stored sizes.
#include "xshape/shape/storage.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "support.hpp"

static_assert(*xs::offset_of(shape("f32[3,5]{1,0:T(2,2)}"), {2, 3}) == 17);
static_assert(*xs::index_at(shape("f32[3,5]{1,0:T(2,2)}"), 17) == xs::Dims{2, 3});
static_assert(*xs::slot_count(shape("f32[3,5]{1,0:T(2,2)}")) == 24);
static_assert(*xs::element_strides(shape("f32[2,3,4]{0,2,1}")) == xs::Dims{1, 8, 2});

namespace {

/// A row-major array of element numbers, which tiling pads with -1. It moves data, where the library moves indices.
struct Numbered {
  xs::Dims sizes;
  std::vector<long> values;

  /// Each element of the result is the one here at from(index), if that is inside.
  void rearrange(const xs::Dims& new_sizes, auto from) {
    const xs::Dims strides = xs::detail::row_major_strides(sizes);
    std::vector<long> moved;
    xs::Dims index = xs::Dims::filled(new_sizes.size(), 0);
    do {
      const xs::Dims source = from(index);
      long offset = 0;
      for (long i = 0; i < source.size() && offset >= 0; ++i)
        offset = source[i] < sizes[i] ? offset + source[i] * strides[i] : -1;
      moved.push_back(offset < 0 ? -1 : values[static_cast<std::size_t>(offset)]);
    } while (xs::detail::advance(index, new_sizes));
    *this = {new_sizes, moved};
  }

  void transpose(const xs::Dims& order) {
    const xs::Dims back = xs::detail::inverse_permutation(order);
    rearrange(xs::detail::permute(sizes, order),
              [&](const xs::Dims& index) { return xs::detail::permute(index, back); });
  }

  /// Merges, pads, splits and transposes.
  void tile(xs::Dims extents) {
    while (sizes.size() < extents.size()) sizes.insert(0, 1);
    const long start = sizes.size() - extents.size();
    for (long i = extents.index_of(xs::combine); i >= 0; i = extents.index_of(xs::combine)) {
      sizes[start + i + 1] *= sizes[start + i];
      sizes.erase(start + i);
      extents.erase(i);
    }
    xs::Dims padded = sizes;
    for (long i = 0; i < extents.size(); ++i)
      while (padded[start + i] % extents[i] != 0) ++padded[start + i];
    rearrange(padded, [](const xs::Dims& index) { return index; });

    sizes.resize(start);
    xs::Dims outer = xs::detail::range(0, start);
    xs::Dims inner;
    for (long i = 0; i < extents.size(); ++i) {
      outer.push_back(sizes.size());
      inner.push_back(sizes.size() + 1);
      sizes.append(xs::Dims{padded[start + i] / extents[i], extents[i]});
    }
    transpose(xs::detail::joined(outer, inner));
  }
};

}  // namespace

TEST_CASE("offsets under random layouts are those of padding, reshaping and transposing") {
  std::mt19937 random(1);
  const auto from = [&](long low, long high) { return low + static_cast<long>(random() % 1024) % (high - low + 1); };
  for (int round = 0; round < 150; ++round) {
    xs::Dims sizes;
    for (long i = from(0, 3); i > 0; --i) sizes.push_back(from(1, 4));
    xs::Dims order = xs::detail::range(0, sizes.size());
    std::shuffle(order.begin(), order.end(), random);
    xs::DynLayout layout{.tail_padding = from(1, 3)};
    for (const long dimension : order) layout.minor_to_major.insert(0, dimension);

    const xs::Dims numbers = xs::detail::range(0, xs::detail::product(sizes));
    Numbered memory{sizes, {numbers.begin(), numbers.end()}};
    memory.transpose(order);
    for (long t = from(0, 2); t > 0; --t) {
      xs::Dims& tile = layout.tiles.push_back({from(1, 3)});
      for (long i = from(0, 2); i > 0; --i) tile.insert(0, from(0, 2) == 0 ? xs::combine : from(1, 3));
      memory.tile(tile);
    }
    while (std::ssize(memory.values) % layout.tail_padding != 0) memory.values.push_back(-1);

    const xs::DynShape array = xs::DynShape(xs::ElementType::f32, sizes).with_layout(layout);
    CAPTURE(array);
    REQUIRE(*xs::slot_count(array) == std::ssize(memory.values));
    const xs::Dims strides = xs::detail::row_major_strides(sizes);
    std::vector<long> found;
    for (long offset = 0; offset < std::ssize(memory.values); ++offset) {
      const xs::Result<xs::Dims> index = xs::index_at(array, offset);
      found.push_back(index.ok() ? 0 : -1);
      if (!index.ok()) continue;
      for (long i = 0; i < sizes.size(); ++i) found.back() += (*index)[i] * strides[i];
      REQUIRE(*xs::offset_of(array, *index) == offset);
    }
    REQUIRE(found == memory.values);
  }
}

TEST_CASE("stored bytes follow tiles, element bits, tail padding and bounds") {
  CHECK(*xs::stored_byte_size(shape("f32[3,5]{1,0:T(2,2)}")) == 96);
  CHECK(*xs::stored_byte_size(shape("s4[5]")) == 5);
  CHECK(*xs::stored_byte_size(shape("s4[5]{0:E(4)}")) == 3);
  CHECK(*xs::stored_byte_size(shape("u8[11]{0:E(12)}")) == 17);
  CHECK(*xs::stored_byte_size(shape("(f32[<=5]{0:L(4)}, token[], (u8[0,3]{1,0:T(8)}))")) == 32);
  CHECK(*xs::stored_byte_size(shape("u1[9223372036854775807]{0:E(1)}")) == 1152921504606846976);
}

TEST_CASE("what has no place in memory is an error") {
  const xs::DynShape tiled = shape("f32[3,5]{1,0:T(2,2)}");
  CHECK(message(xs::offset_of(tiled, {3, 0})) == "offset_of: index {3,0} is not in f32[3,5]");
  CHECK(!xs::offset_of(tiled, {0, -1}).ok());
  CHECK(!xs::offset_of(tiled, {0}).ok());
  CHECK(message(xs::index_at(tiled, 9)) == "index_at: offset 9 of f32[3,5] holds padding");
  CHECK(message(xs::index_at(tiled, 24)) == "index_at: offset 24 is not among the 24 places of f32[3,5]");
  CHECK(!xs::index_at(shape("f32[0]"), 0).ok());
  CHECK(message(xs::element_strides(tiled)) == "element_strides: f32[3,5] is tiled, so it has none; use offset_of");
  CHECK(message(xs::slot_count(shape("f32[?]"))) == "slot_count: f32[?] has a size that is not known");
  CHECK(message(xs::slot_count(shape("()"))) == "slot_count: () is not an array");
  CHECK(message(xs::slot_count(tiled.without_layout())) == "slot_count: f32[3,5] has no layout");
  CHECK(!xs::element_strides(tiled.with_layout({{7, 0}})).ok());
  for (const char* huge : {"f32[2,2]{1,0:T(4294967296,4294967296)}", "pred[9223372036854775807]{0:L(2)}",
                           "f32[9]{0:E(9223372036854775807)}"})
    CHECK(message(xs::stored_byte_size(shape(huge))).ends_with("overflows 64 bits under its layout"));
}
