// A reshape or a transpose is a bitcast just where each element keeps its offset.
#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "xshape/shape_core.hpp"

namespace without_copy_test {

namespace xs = xshape;
using xs::Dims;
using xs::DynShape;

DynShape shape(const char* text) { return xs::parse_shape(text).value(); }

std::vector<DynShape> in_each_order(const Dims& sizes) {
  std::vector<DynShape> all;
  Dims order = xs::detail::range(0, sizes.size());
  do {
    all.push_back(DynShape(xs::ElementType::f32, sizes).with_layout({order}));
  } while (std::next_permutation(order.begin(), order.end()));
  return all;
}

/// Of the elements in row-major order.
std::vector<std::int64_t> offsets_in(const DynShape& array) {
  std::vector<std::int64_t> offsets;
  xs::for_each_index(array.with_default_layout(), [&](const Dims& i) {
    offsets.push_back(*xs::offset_of(array, i));
  }).value();
  return offsets;
}

TEST_CASE("reshapes, under every order of the dimensions") {
  const Dims ways[] = {{12}, {3, 4}, {2, 6}, {6, 2}, {2, 2, 3}, {2, 3, 2}, {1, 12, 1}, {3, 1, 2, 2}};
  for (const Dims& before : ways) {
    for (const DynShape& from : in_each_order(before)) {
      for (const Dims& after : ways) {
        bool has_layout = false;
        for (const DynShape& to : in_each_order(after)) {
          const bool stays = offsets_in(from) == offsets_in(to);
          REQUIRE(xs::reshape_is_bitcast(from, to) == stays);
          has_layout |= stays;
        }
        REQUIRE(xs::reshape_as_bitcast(from, after).ok() == has_layout);
      }
    }
  }
}

TEST_CASE("transposes, under every order of the dimensions") {
  const Dims permutation{2, 0, 1};
  for (const DynShape& from : in_each_order({2, 1, 3})) {
    for (const DynShape& to : in_each_order({3, 2, 1})) {
      bool stays = true;
      xs::for_each_index(from, [&](const Dims& i) {
        stays &= *xs::offset_of(from, i) == *xs::offset_of(to, xs::detail::permute(i, permutation));
      }).value();
      CHECK(xs::transpose_is_bitcast(from, to, permutation) == stays);
    }
  }
}

TEST_CASE("names, tiles and other types") {
  CHECK(xs::reshape_as_bitcast(shape("f32[b,t,64]{1,0,2}"), {"b*t", 8, 8}) == shape("f32[b*t,8,8]{0,2,1}"));
  CHECK(xs::transpose_as_bitcast(shape("f32[9,5]{1,0:T(8,2)}"), {1, 0}) == shape("f32[5,9]{0,1:T(8,2)}"));
  CHECK(!xs::reshape_is_bitcast(shape("f32[8,4]{1,0:T(2,2)}"), shape("f32[4,8]{1,0:T(2,2)}")));
  CHECK(!xs::reshape_is_bitcast(shape("f32[8]"), shape("s32[8]")));
  CHECK(!xs::reshape_is_bitcast(shape("f32[8]"), shape("f32[9]")));
  CHECK(xs::reshape_is_bitcast(shape("f32[0,2]{0,1}"), shape("f32[3,0]{0,1}")));
  CHECK(xs::reshape_as_bitcast(shape("f32[2,3]{0,1}"), {6}).error().message() ==
        "reshape_as_bitcast: f32[2,3] has the layout {0,1}, so no layout of f32[6] keeps its elements in place");
}

TEST_CASE("counts, indices and shards") {
  CHECK(xs::element_count_as_size(shape("(f32[b,t,4], s32[])")) == "4*b*t+1");
  CHECK(xs::element_count_as_size(shape("f32[?,4]")) == xs::dyn);
  CHECK(xs::shard_shape(shape("f32[b,9,<=5,?]{0,1,2,3}"), {2, 4, 2, 3}) == shape("f32[(b+1)/2,3,<=3,?]{0,1,2,3}"));
  CHECK(!xs::shard_shape(shape("f32[4]"), {0}).ok());
  CHECK(!xs::shard_shape(shape("f32[4]"), {2, 2}).ok());
  std::vector<Dims> visited;
  xs::for_each_index(shape("f32[2,2]{0,1}"), [&](const Dims& i) { visited.push_back(i); }).value();
  CHECK(visited == std::vector<Dims>{{0, 0}, {1, 0}, {0, 1}, {1, 1}});
  CHECK(!xs::for_each_index(shape("f32[n]"), [](const Dims&) {}).ok());
}

}  // namespace without_copy_test
