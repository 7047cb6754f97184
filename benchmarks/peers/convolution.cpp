// Convolutions of one f32 image beside oneDNN's, and beside OpenBLAS and Eigen multiplying a matrix of its patches.
// Weights are rearranged ahead; the image and the result have the same order for everybody.
#include "xshape/kernels/convolution/convolution.hpp"

#include <dnnl.hpp>

#include "contest.hpp"
#include "products.hpp"
#include "xshape/core/dims.hpp"

namespace benchmarks {
namespace {

namespace kernels = xshape::detail::kernels;
using xshape::Dims;

/// A square image and window, padded so that the result's side is the image's over the stride.
struct Layer {
  const char* name;
  int side, in_features, out_features, window;
  int stride = 1;
  int groups = 1;
  bool channels_first = false;

  int out_side() const { return (side + stride - 1) / stride; }
  int padding() const { return std::max(0, (out_side() - 1) * stride + window - side); }
  int low() const { return padding() / 2; }
  int high() const { return padding() - low(); }
  int pixels() const { return out_side() * out_side(); }
  int depth() const { return window * window * in_features / groups; }
};

struct Arrays {
  Buffer<float> input, weights, out;
};

Rival xshape_convolution(const Layer& layer, const Arrays& arrays) {
  const auto image = [&](int side, int features) {
    return layer.channels_first ? Dims{1, features, side, side} : Dims{1, side, side, features};
  };
  const Dims input = image(layer.side, layer.in_features);
  const Dims out = image(layer.out_side(), layer.out_features);
  const int in_group = layer.in_features / layer.groups;
  const Dims weights = layer.channels_first ? Dims{layer.out_features, in_group, layer.window, layer.window}
                                            : Dims{layer.window, layer.window, in_group, layer.out_features};
  const xshape::Window window{.strides = {layer.stride, layer.stride},
                              .padding_low = {layer.low(), layer.low()},
                              .padding_high = {layer.high(), layer.high()}};
  const auto view = [](const Dims& sizes) {
    return xshape::LiteralView::row_major(xshape::ElementType::f32, nullptr, sizes);
  };
  xshape::detail::AttributeMap attributes;
  attributes.set(window).set(layer.channels_first ? xshape::nchw : xshape::nhwc).set(xshape::ConvGroups{layer.groups});
  const kernels::Scope<xshape::detail::simd::BuildFlags> scope;
  const xshape::LiteralView views[] = {view(input), view(weights), view(out)};
  const auto kernel = std::make_shared<kernels::ConvolutionKernel>(
      scope, kernels::Call{xshape::Opcode::convolution, attributes, {views, 2}, {views + 2, 1}});
  const auto scratch = std::make_shared<Buffer<char>>(kernel->needs.scratch_bytes);
  const auto packed = std::make_shared<Buffer<char>>(kernel->needs.packed_bytes);
  kernel->pack(arrays.weights.begin(), packed->begin());
  return repeated([&arrays, kernel, scratch, packed] {
    const void* const operands[] = {arrays.input.begin(), arrays.weights.begin()};
    void* const results[] = {arrays.out.begin()};
    kernel->run({operands, results, reinterpret_cast<std::byte*>(scratch->begin()), {}, packed->begin()});
  });
}

/// oneDNN works either on the images as they are, or in an order of its own choice, with copies before and after.
Rival onednn_convolution(const Layer& layer, const Arrays& arrays, bool own_order) {
  using Memory = dnnl::memory;
  using Tag = Memory::format_tag;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const auto wrap = [&](const Memory::dims& sizes, Tag tag, const Buffer<float>& data) {
    return Memory({sizes, Memory::data_type::f32, tag}, engine, data.begin());
  };
  const auto any_order = [](const Memory& memory) {
    return Memory::desc(memory.get_desc().get_dims(), Memory::data_type::f32, Tag::any);
  };
  const Tag image_tag = layer.channels_first ? Tag::nchw : Tag::nhwc;
  Memory input = wrap({1, layer.in_features, layer.side, layer.side}, image_tag, arrays.input);
  Memory out = wrap({1, layer.out_features, layer.out_side(), layer.out_side()}, image_tag, arrays.out);
  Memory weights = layer.groups == 1 ? wrap({layer.out_features, layer.in_features, layer.window, layer.window},
                                            layer.channels_first ? Tag::oihw : Tag::hwio, arrays.weights)
                                     : wrap({layer.groups, layer.out_features / layer.groups,
                                             layer.in_features / layer.groups, layer.window, layer.window},
                                            layer.channels_first ? Tag::goihw : Tag::hwigo, arrays.weights);
  const dnnl::convolution_forward::primitive_desc chosen(
      engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      own_order ? any_order(input) : input.get_desc(), any_order(weights), own_order ? any_order(out) : out.get_desc(),
      {layer.stride, layer.stride}, {layer.low(), layer.low()}, {layer.high(), layer.high()});

  const auto in_order = [&](const Memory& given, const Memory::desc& wanted) {
    return given.get_desc() == wanted ? given : Memory(wanted, engine);
  };
  Memory own_input = in_order(input, chosen.src_desc());
  Memory own_out = in_order(out, chosen.dst_desc());
  Memory own_weights(chosen.weights_desc(), engine);
  dnnl::reorder(weights, own_weights).execute(stream, weights, own_weights);
  const dnnl::reorder before(input, own_input);
  const dnnl::reorder after(own_out, out);
  return repeated([=, engine = engine, convolution = dnnl::convolution_forward(chosen)]() mutable {
    if (own_input != input) before.execute(stream, input, own_input);
    convolution.execute(stream, {{DNNL_ARG_SRC, own_input}, {DNNL_ARG_WEIGHTS, own_weights}, {DNNL_ARG_DST, own_out}});
    if (own_out != out) after.execute(stream, own_out, out);
  });
}

/// Copies every window: as a row of the matrix if channels are last, or as a column. Padding is left as it is.
void copy_patches(const Layer& layer, const float* input, float* patches) {
  const std::int64_t features = layer.in_features;
  const std::int64_t taps = std::int64_t{layer.window} * layer.window;
  const std::int64_t side = layer.out_side();
  for (std::int64_t plane = 0; plane < (layer.channels_first ? features : 1); ++plane) {
    for (std::int64_t line = 0; line < side; ++line) {
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        const std::int64_t y = line * layer.stride + tap / layer.window - layer.low();
        if (y < 0 || y >= layer.side) continue;
        std::int64_t x = tap % layer.window - layer.low();
        for (std::int64_t pixel = line * side; pixel < (line + 1) * side; ++pixel, x += layer.stride) {
          if (x < 0 || x >= layer.side) continue;
          const std::int64_t from = (plane * layer.side + y) * layer.side + x;
          if (layer.channels_first) {
            patches[(plane * taps + tap) * side * side + pixel] = input[from];
          } else {
            std::copy_n(input + from * features, features, patches + (pixel * taps + tap) * features);
          }
        }
      }
    }
  }
}

using Product = void (*)(int, int, int, const float*, const float*, float*);

Entrant product_of_patches(const Layer& layer, const Arrays& arrays, Product product) {
  if (layer.groups > 1) return {};
  const auto patches = std::make_shared<Buffer<float>>(std::int64_t{layer.pixels()} * layer.depth());
  std::fill(patches->begin(), patches->end(), 0.0F);
  return {repeated([&layer, &arrays, product, patches] {
    const bool is_matrix_already = layer.window == 1 && layer.stride == 1;
    if (!is_matrix_already) copy_patches(layer, arrays.input.begin(), patches->begin());
    const float* matrix = is_matrix_already ? arrays.input.begin() : patches->begin();
    if (layer.channels_first) {
      product(layer.out_features, layer.depth(), layer.pixels(), arrays.weights.begin(), matrix, arrays.out.begin());
    } else {
      product(layer.pixels(), layer.depth(), layer.out_features, matrix, arrays.weights.begin(), arrays.out.begin());
    }
  })};
}

void compare(const Layer& layer, const Options& options) {
  if (!options.wants(layer.name)) return;
  const Arrays arrays{Buffer<float>(std::int64_t{layer.side} * layer.side * layer.in_features),
                      Buffer<float>(std::int64_t{layer.depth()} * layer.out_features),
                      Buffer<float>(std::int64_t{layer.pixels()} * layer.out_features)};
  print_contest(layer.name, static_cast<double>(layer.pixels()) * layer.depth() * layer.out_features,
                {{xshape_convolution(layer, arrays)},
                 product_of_patches(layer, arrays, blas_product),
                 {onednn_convolution(layer, arrays, false), onednn_convolution(layer, arrays, true)},
                 product_of_patches(layer, arrays, eigen_product)},
                arrays.out, options);
}

constexpr Layer layers[] = {
    {"1x1, 56x56x64 to 256", 56, 64, 256, 1},
    {"3x3, 14x14x256 to 256", 14, 256, 256, 3},
    {"3x3, 56x56x64 to 64", 56, 64, 64, 3},
    {"7x7 stride 2, 224x224x3 to 64", 224, 3, 64, 7, 2},
    {"3x3 depthwise, 56x56x144", 56, 144, 144, 3, 1, 144},
    {"3x3 NCHW, 64x56x56 to 64", 56, 64, 64, 3, 1, 1, true},
    {"3x3, 7x7x512 to 512", 7, 512, 512, 3},
    {"3x3, 37x37x45 to 51", 37, 45, 51, 3},
    {"3x3 NCHW, 45x37x37 to 51", 37, 45, 51, 3, 1, 1, true},
    {"3x3 NCHW stride 2, 64x56x56 to 128", 56, 64, 128, 3, 2, 1, true},
    {"3x3 NCHW depthwise, 144x56x56", 56, 144, 144, 3, 1, 144, true},
    {"5x5 depthwise stride 2, 29x29x100", 29, 100, 100, 5, 2, 100},
    {"3x3 in 8 groups, 28x28x256 to 256", 28, 256, 256, 3, 1, 8},
};

}  // namespace
}  // namespace benchmarks

int main(int count, char** arguments) {
  const benchmarks::Options options(count, arguments);
  benchmarks::print_heading("f32 convolution (GFLOP/s)", {"xshape", "OpenBLAS", "oneDNN", "Eigen"});
  for (const benchmarks::Layer& layer : benchmarks::layers) benchmarks::compare(layer, options);
}
