// A Mapping gives the offsets that the layout defines.
#include <doctest/doctest.h>

#include <cstdint>
#include <type_traits>

#include "xshape/shape_core.hpp"

namespace mapping_test {

namespace xs = xshape;
using namespace xshape::types;

using Tiled = xs::Mapping<xs::shape_t<"f32[n,m]{1,0:T(8,128)}">, int>;
static_assert(std::is_trivially_copyable_v<Tiled> && sizeof(Tiled) == 2 * sizeof(int));
static_assert(Tiled(9, 130)(8, 129) == 3 * 1024 + 1 && xs::Mapping<Shape<f32, 2, 3>>()(1, 2) == 5);
static_assert(xs::Mapping<Shape<f32>>()() == 0 && xs::Mapping<Shape<f32>>().slot_count() == 1);

template <xs::FixedText text, class Index>
void check(const xs::Dims& sizes, const xs::Dims& room, auto... open) {
  using S = xs::shape_t<text>;
  const xs::Mapping<S, Index> at(open...);
  const DynShape stored = DynShape(S::element_type(), room).with_layout(S::layout());
  CHECK(static_cast<std::int64_t>(at.slot_count()) == *xs::slot_count(stored));
  for (int i = 0; i < 3; ++i) CHECK(static_cast<std::int64_t>(at.dim(i)) == sizes[i]);
  xs::for_each_index(DynShape(S::element_type(), sizes), [&](const xs::Dims& i) {
    REQUIRE(static_cast<std::int64_t>(at(i[0], i[1], i[2])) == *xs::offset_of(stored, i));
  }).value();
}

TEST_CASE("a Mapping agrees with offset_of") {
  for (const int n : {0, 1, 5, 8}) {
    check<"f32[?,3,?]", std::uint8_t>({n, 3, 4}, {n, 3, 4}, n, 4);
    check<"f32[2,n,m]{0,2,1:L(7)}", unsigned>({2, n, 3}, {2, n, 3}, n, 3);
    check<"f32[a,n,m]{2,1,0:T(2,4)(2,1)}", short>({3, 5, n}, {3, 5, n}, 3, 5, n);
    check<"f32[n,3,n]{1,2,0:T(2,*,*,4)}", std::int64_t>({n, 3, n}, {n, 3, n}, n, n);
    check<"f32[2,3,<=8]{2,1,0:T(2,3)}", std::uint64_t>({2, 3, n}, {2, 3, 8}, n);
  }
}

TEST_CASE("a Mapping refuses sizes whose offsets do not fit") {
  CHECK(Tiled::admits(46000, 46000));
  CHECK(!Tiled::admits(1, 1 << 28));  // only once it is padded
  CHECK(!Tiled::admits(0, std::int64_t{1} << 32));
  CHECK(!xs::Mapping<Shape<f32, dyn, dyn>>::admits(INT64_MAX, INT64_MAX));
  CHECK_THROWS_WITH(Tiled(1 << 16, 1 << 16),
                    "Mapping: the offsets of f32[65536,65536]{1,0:T(8,128)} do not fit in s32");
  CHECK_THROWS_WITH(Tiled(-1, 4), "Mapping: f32[n,m] cannot have the open sizes {-1,4}");
  using Square = xs::Mapping<Shape<f32, "n", "n", bounded(4)>>;
  CHECK_THROWS_WITH(Square(2, 3, 4), "Mapping: f32[n,n,<=4] cannot have the open sizes {2,3,4}");
  CHECK_THROWS_WITH(Square(2, 2, 5), "Mapping: f32[n,n,<=4] cannot have the open sizes {2,2,5}");
}

}  // namespace mapping_test
