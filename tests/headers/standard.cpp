// Shapes need only standard C++. This is built with -pedantic-errors, with and without XSHAPE_STANDARD_CPP.
#include <cstdint>
#include <string_view>
#include <xshape/shapes.hpp>

namespace xs = xshape;
using namespace xshape::types;
using xs::detail::Checked;

static_assert(!(Checked(INT64_MAX) + 0).overflowed && (Checked(INT64_MAX) + 1).overflowed);
static_assert(!(Checked(INT64_MIN) + 0).overflowed && (Checked(INT64_MIN) + -1).overflowed);
static_assert(!(Checked(-1) - INT64_MIN).overflowed && (Checked(0) - INT64_MIN).overflowed);
static_assert(!(Checked(-1) - INT64_MAX).overflowed && (Checked(-2) - INT64_MAX).overflowed);
static_assert((Checked(-1) * INT64_MIN).overflowed && (Checked(INT64_MIN) * -1).overflowed);
static_assert((Checked(INT64_MIN / 2) * 2).value == INT64_MIN && (Checked(1LL << 32) * (1LL << 31)).overflowed);
static_assert(!(Checked(0) * INT64_MIN).overflowed && (Checked(-3) * 7).value == -21);

static_assert(xs::softmax(xs::dot(Shape<f32, dyn, 3>{}, Shape<f32, 3, 4>{}) + 1) == xs::shape_t<"f32[?,4]">{});
static_assert(xs::reduce<0>(Shape<s32, 2, 3>{}, 0, xs::add) == Shape<s32, 3>{});
static_assert(xs::tuple() == Tuple<>{});
static_assert(!xs::add.accepts<Shape<f32, 2>, Shape<f32, 3>>);

int line_of(xs::detail::Location where = xs::detail::Location::current()) { return where.line(); }

int main() {
  const bool refuses =
      !xs::parse_shape("f32[9223372036854775808]").ok() && !xs::parse_shape("f32[4611686018427387904]").ok();
  return refuses && line_of() == __LINE__ && xs::transpose<1, 0>(xs::parse_shape("u8[2,3]")) == Shape<u8, 3, 2>{} ? 0
                                                                                                                  : 1;
}
