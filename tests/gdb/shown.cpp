// Values for the debugger's printers. Each comment is what `print` must show.
#include <xshape/tensor.hpp>

namespace xs = xshape;
using namespace xshape::types;

namespace shown {

void stop(const auto&...) {}

void show() {
  const Shape<f32, 8, "batch", dyn, bounded(4)> shape;                                   // f32[8,batch,?,<=4]
  const DynShape parsed = *xs::parse_shape("(s8[n/2,3]{0,1}, pred[])");                  // (s8[n/2,3]{0,1}, pred[])
  const auto small = Tensor<f32, 2, 2>::from({1, 2, 3, 4.5});                            // f32[2,2] {{1, 2}, {3, 4.5}}
  const auto named = Tensor<u8, "n", 2>::from({1, 2, 3, 4});                             // u8[n=2,2] {{1, 2}, {3, 4}}
  const auto half = Tensor<bf16>::filled(bf16(1.5));                                     // bf16[] 1.5
  const auto turned = xs::TensorView<const f32, 2, dyn>::column_major(small.data(), 2);  // f32[2,2] {{1, 3}, {2, 4.5}}
  const Result<DynShape> good = parsed.elements()[1];                                    // ok = {value = pred[]}
  const Result<void> bad = xs::Error("it failed");                                       // error: it failed
  stop(shape, parsed, small, named, half, turned, good, bad);
}

}  // namespace shown

int main() { shown::show(); }
