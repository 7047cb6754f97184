// An array type and a kernel of one's own, with xshape for the checks alone.
#include <cstdint>
#include <iostream>
#include <vector>
#include <xshape/shapes.hpp>

namespace xs = xshape;
using namespace xshape::types;

/// It stands for memory that xshape never sees, such as a GPU's.
template <class S>
struct DeviceArray {
  explicit DeviceArray(const xs::Dims& all) : sizes(all) {
    memory.resize(static_cast<std::size_t>(xs::element_count(DynShape(S::element_type(), all))), 1);
  }

  xs::Dims sizes;
  std::vector<float> memory;
};

template <class S>
struct xs::ArrayTraits<DeviceArray<S>> {
  using shape_type = S;
  static std::int64_t size(const DeviceArray<S>& array, std::int64_t i) { return array.sizes[i]; }
};

/// It trusts its sizes, as kernels do.
void multiply(const float* x, const float* w, float* y, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    y[i] = 0;
    for (std::int64_t k = 0; k < depth; ++k) y[i] += x[i / columns * depth + k] * w[k * columns + i % columns];
  }
}

auto project(const xs::shaped<"f32[b,t,d]"> auto& x, const auto& w) {
  const auto sizes = xs::match<"f32[b,t,d], f32[d,e] -> f32[b*t,e]">(x, w);
  DeviceArray<typename decltype(sizes)::shape_type> y(sizes.shape().sizes());
  multiply(x.memory.data(), w.memory.data(), y.memory.data(), sizes["b*t"], sizes["d"], sizes["e"]);
  return y;
}

int main() {
  const DeviceArray<Shape<f32, "batch", "time", 64>> x({2, 5, 64});
  const DeviceArray<Shape<f32, "batch*time", 16>> y = project(x, DeviceArray<Shape<f32, 64, 16>>({64, 16}));
  std::cout << y.sizes[0] << " by " << y.sizes[1] << ", each " << y.memory[0] << '\n';

  // With a Shape<f32, 32, 16> this would not compile, and would give the same sentence.
  try {
    project(x, DeviceArray<Shape<f32, dyn, 16>>({32, 16}));
  } catch (const xs::Error& error) {
    std::cout << error << '\n';
  }
}
