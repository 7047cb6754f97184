// A JAX function inside a C++ program. jax/export.py wrote the model, and the compiler holds it against the tensors.
#include <string_view>
#include <xshape/xshape.hpp>

#include "samples.hpp"

namespace xs = xshape;
using namespace xshape::types;

constexpr std::string_view model =
#include "jax/model.inc"
    ;

using Input = Shape<f32, 2, 4>;
using Output = Shape<f32, 2, 3>;
static_assert(xs::parse_hlo(model)->program_shape().parameters[0] == Input{});
static_assert(xs::parse_hlo(model)->program_shape().result == Output{});

int main() {
  const xs::Executable classify = xs::compile(xs::parse_hlo(model)).value();
  const auto x = xs::tensor_t<Input>::from({1, 2, 3, 4, 0.5, 0, -1, 0});
  xs::tensor_t<Output> chances;
  classify.run(xs::inputs(x), xs::outputs(chances)).value();
  show("row 0", chances[0]);
  show("row 1", chances[1]);
}
