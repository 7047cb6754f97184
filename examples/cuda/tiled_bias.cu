// A CUDA kernel on a tiled buffer. `match` guards its launch, and a Mapping gives its offsets.
//
//   nvcc -std=c++20 -Iinclude examples/cuda/tiled_bias.cu -o tiled_bias
#include <cstdio>
#include <stdexcept>
#include <xshape/shapes.hpp>

namespace xs = xshape;
using namespace xshape::types;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Floats that the host and the GPU can both reach, under the layout of S.
template <class S>
struct DeviceArray {
  explicit DeviceArray(auto... open_sizes) : at(open_sizes...) {
    check(cudaMallocManaged(&data, sizeof(float) * at.slot_count()));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data); }

  xs::Mapping<S, int> at;
  float* data = nullptr;
};

template <class S>
struct xs::ArrayTraits<DeviceArray<S>> {
  using shape_type = S;
  static std::int64_t size(const DeviceArray<S>& array, std::int64_t i) { return array.at.dim(i); }
};

using Tiled = xs::shape_t<"f32[tokens,width]{1,0:T(8,128)}">;
using Offsets = xs::Mapping<Tiled, int>;

__global__ void add_to_rows(float* x, Offsets at, const float* bias) {
  const int row = blockIdx.x;
  for (int column = threadIdx.x; column < at.dim(1); column += blockDim.x) x[at(row, column)] += bias[column];
}

/// A bias with another name for its size does not compile, and one of another length is thrown.
template <class Bias>
void add_bias(DeviceArray<Tiled>& x, const DeviceArray<Bias>& bias) {
  const auto sizes = xs::match<"f32[n,d], f32[d]">(x, bias);
  add_to_rows<<<static_cast<unsigned>(sizes["n"]), 128>>>(x.data, x.at, bias.data);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

int main() try {
  DeviceArray<Tiled> x(20, 300);
  DeviceArray<Shape<f32, "width">> bias(300);
  for (int column = 0; column < 300; ++column) {
    bias.data[column] = static_cast<float>(column);
    for (int row = 0; row < 20; ++row) x.data[x.at(row, column)] = static_cast<float>(1000 * row);
  }

  add_bias(x, bias);
  const float last = x.data[x.at(19, 299)];
  std::printf("x[19, 299] is %g, in slot %d of %d\n", last, x.at(19, 299), x.at.slot_count());
  return last == 19299 ? 0 : 1;
} catch (const std::exception& error) {
  std::printf("%s\n", error.what());
  return 1;
}
