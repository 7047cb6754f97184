// Offsets and views under a static layout, against the offsets of the same shape at run time.
#include <algorithm>
#include <numeric>
#include <vector>

#include "samples.hpp"

namespace laid_out {

/// `actual` is S with numbers, and `open` the sizes that S leaves open.
template <xs::FixedText text>
void check_layout(const char* actual, auto... open) {
  using S = xs::shape_t<text>;
  INFO(std::string(text.view()));
  const DynShape stored = xs::parse_shape(actual).value();
  std::vector<s32> buffer(static_cast<std::size_t>(xs::slot_count(stored).value()));
  std::iota(buffer.begin(), buffer.end(), 0);
  const auto view = xs::view_as<S>(buffer, open...);
  const auto copy = xs::tensor_t<S>::from(view);
  xs::Dims index = xs::Dims::filled(3, 0);
  do {
    const std::int64_t offset = xs::offset_of(stored, index).value();
    CHECK(view(index[0], index[1], index[2]) == offset);
    CHECK(copy(index[0], index[1], index[2]) == offset);
    if (xs::offset_of(DynShape(S{}), index).ok())
      CHECK(xs::offset_of(S{}, {index[0], index[1], index[2]}).value() == offset);
  } while (xs::detail::advance(index, view.dims()));

  CHECK(view + view == copy * 2);
  CHECK(xs::sum<1>(view) == xs::sum<1>(copy));
  CHECK(xs::to_string(view) == xs::to_string(copy));
  view += copy;
  CHECK(view == copy * 2);
  view = 0;
  CHECK(std::count(buffer.begin(), buffer.end(), 0) == copy.size());  // Padding stays as it was.
}

TEST_CASE("a view honours its layout") {
  check_layout<"s32[2,3,4]">("s32[2,3,4]");
  check_layout<"s32[2,3,4]{0,2,1}">("s32[2,3,4]{0,2,1}");
  check_layout<"s32[?,3,n]{0,1,2}">("s32[2,3,5]{0,1,2}", 2, 5);
  check_layout<"s32[2,<=4,3]{1,0,2}">("s32[2,4,3]{1,0,2}", 3);
  check_layout<"s32[2,5,7]{2,1,0:T(2,4)}">("s32[2,5,7]{2,1,0:T(2,4)}");
  check_layout<"s32[3,n,7]{0,2,1:T(*,4,2)(2,1)L(16)}">("s32[3,5,7]{0,2,1:T(*,4,2)(2,1)L(16)}", 5);
}

TEST_CASE("a static offset checks its index, and a view its buffer") {
  using Tiled = xs::shape_t<"f32[3,5]{1,0:T(2,2)}">;
  static_assert(xs::offset_of(Shape<f32, "n", 5>{}, {7, 2}).value() == 37);
  CHECK(xs::offset_of(Tiled{}, {3, 0}).error().message() == "offset_of: index {3,0} is not in f32[3,5]");
  CHECK(xs::offset_of(Tiled{}, {0, -1}).error().message() == "offset_of: index {0,-1} is not in f32[3,5]");
  CHECK(xs::offset_of(Tiled{}, {1}).error().message() == "offset_of: index {1} is not in f32[3,5]");
  CHECK(!xs::offset_of(Shape<f32, "n", 5>{}, {INT64_MAX, 2}).ok());
  CHECK(!xs::offset_of(Shape<f32, 5, "n">{}, {1, 2}).ok());
  f32 few[15]{};
  CHECK(message_of([&] { xs::view_as<Tiled>(few); }) ==
        "view_as: f32[3,5]{1,0:T(2,2)} takes 24 elements, but the buffer has 15");
  CHECK(message_of([&] { return xs::view_as<Tiled>(+few)(0, 5); }) == "index 5 is outside dimension 1 of f32[3,5]");
}

}  // namespace laid_out
