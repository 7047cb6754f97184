// Any bytes as the text of a shape, or as its proto.
#include "fuzz/targets.hpp"
#include "xshape/shape/bindings.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/parse.hpp"
#include "xshape/shape/print.hpp"
#include "xshape/shape/proto.hpp"

namespace fuzz {
namespace {

using xshape::detail::without_names;

bool check_shape(const xshape::Result<xshape::DynShape>& shape) {
  if (!accepted(shape)) return false;
  require(xshape::validate(*shape).ok(), "a shape that is read is valid");
  require(xshape::shape_from_proto(xshape::to_proto(*shape)).value() == without_names(*shape),
          "a proto gives the shape back, but for its names");
  require(xshape::parse_shape(xshape::to_string(*shape)).value() == shape->with_default_layout(),
          "text without layouts gives the row-major shape");
  const xshape::DynShape again = xshape::parse_shape(xshape::to_string_with_layout(*shape)).value();
  require(!shape->has_layout() || (again == *shape && xshape::hash(again) == xshape::hash(*shape)),
          "text with layouts gives the shape back");
  require(xshape::byte_size(*shape) >= -1 && xshape::element_count(*shape) >= -1, "a size does not wrap");
  return true;
}

std::vector<std::string> shape_seeds() {
  return {"f32[]",
          "pred[2,3]{0,1}",
          "bf16[8,<=128,?]{2,1,0:T(8,128)(2,1)L(4)E(16)S(1)}",
          "s4[3,5,7]{0,2,1:T(*,2,2)E(4)}",
          "f32[batch, 2*(past+fresh)-1, (n*n-1)/(n+1), 4611686018427387904*k]{0,1,2,3}",
          "c128[1,1,1,1,1,1,1,1,0,9223372036854775]",
          "(s32[], /*index=1*/ (token[], opaque[], ()), f8e4m3fn[4]{0}) // the end"};
}

std::vector<std::string> proto_seeds() {
  std::vector<std::string> seeds;
  for (const std::string& text : shape_seeds()) {
    const xshape::DynShape shape = xshape::parse_shape(text).value();
    seeds.emplace_back(xshape::to_proto(shape));
    seeds.emplace_back(xshape::to_proto(shape.without_layout()));
  }
  return seeds;
}

}  // namespace

const Target shape_text = {[](std::string_view text) { return check_shape(xshape::parse_shape(text)); }, shape_seeds};
const Target proto = {[](std::string_view bytes) { return check_shape(xshape::shape_from_proto(bytes)); }, proto_seeds};

}  // namespace fuzz
