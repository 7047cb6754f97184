// One Executable serves every sequence length.
#include "attention.hpp"

#include <tuple>

#include "samples.hpp"

namespace xs = xshape;
using namespace xshape::types;

constexpr auto layer = attention<4, 16>;
using Sequence = Shape<f32, dyn, 64>;
using Square = Shape<f32, 64, 64>;
using Weights = Tuple<Square, Square, Square, Square>;
static_assert(layer(Sequence{}, Weights{}) == Sequence{});

int main() {
  xs::tensor_t<Weights> weights;
  int seed = 0;
  std::apply([&](auto&... each) { ((each = made_up(each, ++seed, 0.3)), ...); }, weights);
  const xs::Executable compiled = xs::compile(xs::trace(layer, Sequence{}, Weights{})).value();

  for (const int length : {1, 5, 33}) {
    const auto x = made_up(Tensor<f32, dyn, 64>(length), 35);
    Tensor<f32, dyn, 64> y(length);
    compiled.run(xs::inputs(x, weights), xs::outputs(y)).value();
    if (!xs::all_close(y, layer(x, weights), 1e-5, 1e-5)) return 1;
    show("start of the last row", y[length - 1].slice<0, 0, 6>());
  }
}
