#include "xshape/kernels/convolution/convolution.hpp"

#include "kernels/matrix/checks.hpp"

namespace matrix_tests {
namespace {

enum class Labels { channels_last, channels_first, shuffled };

/// `in_features` and `out_features` are those of one group, and `window.sizes` is always given.
struct Layer {
  int64_t images = 1;
  Dims image;
  int64_t in_features = 1;
  int64_t out_features = 1;
  xshape::Window window{};
  xshape::ConvGroups groups{};
};

int64_t output_size(int64_t input, const xshape::WindowDim& dim) {
  const int64_t padded = (input == 0 ? 0 : (input - 1) * dim.base_dilation + 1) + dim.padding_low + dim.padding_high;
  const int64_t extent = (dim.size - 1) * dim.window_dilation + 1;
  return padded < extent ? 0 : (padded - extent) / dim.stride + 1;
}

template <class T>
struct Convolution {
  Layer layer;
  xshape::ConvDims dims;
  Problem<T> problem;

  detail::AttributeMap attributes() const {
    return detail::AttributeMap().set(layer.window).set(dims).set(layer.groups);
  }
  auto plan() {
    return problem.template prepared<kernels::ConvolutionKernel>(xshape::Opcode::convolution, attributes());
  }

  void check(Random& random) {
    problem.check(
        problem.template reference_result<xshape::Opcode::convolution>(attributes()), [&] { return plan(); }, random);
  }
};

template <class T>
Convolution<T> make_convolution(const Layer& layer, Labels labels, Order order, Random& random) {
  const int64_t spatial = layer.image.size();
  const Dims from_two = detail::range(2, spatial + 2);
  // `sizes` has the two other dimensions first, then the spatial ones; so has `places`, which says where they go.
  const auto array = [&](const Dims& sizes, Dims places, Order array_order, int64_t& first, int64_t& second,
                         Dims& rest) {
    if (labels == Labels::shuffled) places = random.permutation(spatial + 2);
    first = places[0];
    second = places[1];
    rest = detail::permute(places, from_two);
    return Array<T>(detail::permute(sizes, detail::inverse_permutation(places)), array_order, random);
  };
  const bool last = labels == Labels::channels_last;
  const Dims image_places =
      last ? detail::joined({0, spatial + 1}, detail::range(1, spatial + 1)) : detail::range(0, spatial + 2);
  const Dims weight_places = last ? detail::joined({spatial + 1, spatial}, detail::range(0, spatial)) : image_places;

  const int64_t out_features = layer.out_features * layer.groups.feature * layer.groups.batch;
  Dims out_sizes{layer.images, out_features};
  for (int64_t i = 0; i < spatial; ++i) out_sizes.push_back(output_size(layer.image[i], layer.window[i]));
  xshape::ConvDims dims;
  Problem<T> problem{
      array(detail::joined({layer.images * layer.groups.batch, layer.in_features * layer.groups.feature}, layer.image),
            image_places, order, dims.input_batch, dims.input_feature, dims.input_spatial),
      array(detail::joined({out_features, layer.in_features}, layer.window.sizes), weight_places, order,
            dims.kernel_output_feature, dims.kernel_input_feature, dims.kernel_spatial),
      array(out_sizes, image_places, Order::row_major, dims.output_batch, dims.output_feature, dims.output_spatial)};
  return {layer, dims, problem};
}

Layer random_layer(Random& random) {
  const auto size = [&](int64_t most) { return random.one_in(80) ? 0 : random.between(1, most); };
  Layer layer{.images = size(2),
              .image = {},
              .in_features = random.one_in(40) ? 96 : size(6),
              .out_features = size(random.among({3, 20, 40}))};
  if (random.one_in(4)) {
    layer.in_features = layer.out_features = 1;
    layer.groups.feature = random.between(2, random.among({8, 70}));
  } else if (random.one_in(3)) {
    (random.one_in(2) ? layer.groups.feature : layer.groups.batch) = random.between(2, 3);
  }
  const int64_t spatial = random.among({0, 1, 1, 2, 2, 2, 3});
  xshape::Window& window = layer.window;
  for (int64_t i = 0; i < spatial; ++i) {
    const int longest = spatial == 2 ? 11 : 4;
    layer.image.push_back(size(spatial == 1 ? 50 : longest));
    window.sizes.push_back(random.between(1, spatial == 1 ? 7 : 3));
    window.strides.push_back(random.among({1, 1, 1, 2, 3}));
    window.padding_low.push_back(random.among({0, 0, 1, 1, 4, -1, -3}));
    window.padding_high.push_back(random.among({0, 0, 1, 1, 4, -1, 2}));
    window.base_dilation.push_back(random.among({1, 1, 1, 1, 1, 2, 3, 4}));
    window.window_dilation.push_back(random.among({1, 1, 1, 2, 3}));
    window.reversal.push_back(random.one_in(4) ? 1 : 0);
  }
  return layer;
}

const xshape::Window three_by_three{.sizes = {3, 3}, .padding_low = {1, 1}, .padding_high = {1, 1}};

TEST_CASE_TEMPLATE("convolution equals the reference for random windows, groups, labels and strides", T, float,
                   double) {
  for (int seed = 0; seed < 600; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const Layer layer = random_layer(random);
    const Order order = random.one_in(5) ? Order::irregular : Order::row_major;
    make_convolution<T>(layer, static_cast<Labels>(seed % 3), order, random).check(random);
  }
}

TEST_CASE("a convolution equals the reference when it is cut into bands of images, lines or pixels") {
  const xshape::Window sparse{.sizes = {2, 2}, .strides = {5, 9}, .padding_low = {1, 2}, .padding_high = {3, 1}};
  const Layer layers[] = {
      {.images = 7, .image = {30, 40}, .in_features = 8, .out_features = 5, .window = sparse},
      {.images = 2, .image = {110, 70}, .in_features = 8, .out_features = 5, .window = sparse},
      {.images = 1, .image = {6, 9000}, .in_features = 8, .out_features = 2, .window = sparse},
  };
  for (const Layer& layer : layers) {
    for (const Labels labels : {Labels::channels_last, Labels::channels_first}) {
      Random random(1);
      Convolution<double> convolution = make_convolution<double>(layer, labels, Order::row_major, random);
      CHECK(convolution.plan()->bands.copy_bytes < std::ssize(convolution.problem.lhs.memory) * 8);
      convolution.check(random);
    }
  }
}

TEST_CASE("a convolution equals the reference when its windows are deeper than a block") {
  const Layer layer{.image = {3, 5}, .in_features = 150, .out_features = 21, .window = three_by_three};
  for (const Labels labels : {Labels::channels_last, Labels::channels_first, Labels::shuffled}) {
    Random random(2);
    make_convolution<float>(layer, labels, Order::row_major, random).check(random);
  }
}

TEST_CASE("a convolution with channels first equals the reference when its sums are transposed in groups") {
  const Layer layer{.images = 2, .image = {37, 35}, .in_features = 4, .out_features = 32, .window = three_by_three};
  Random random(5);
  Convolution<float> convolution = make_convolution<float>(layer, Labels::channels_first, Order::row_major, random);
  const auto plan = convolution.plan();
  CHECK(plan->bands.whole.staged);
  CHECK(plan->bands.whole.row_group < plan->bands.whole.row_count);
  convolution.check(random);
}

TEST_CASE_TEMPLATE("a depthwise convolution equals the reference for each window that has a kernel", T, float, double) {
  for (const int64_t taps : {3, 4, 5}) {
    for (const int64_t stride : {1, 2}) {
      for (const int64_t width : {1, 7, 19, 530}) {
        INFO(taps, " taps, stride ", stride, ", width ", width);
        const xshape::Window window{
            .sizes = {2, taps}, .strides = {1, stride}, .padding_low = {1, 2}, .padding_high = {0, 2}};
        const Layer layer{.image = {2, width}, .window = window, .groups = {.feature = 19}};
        Random random(6);
        make_convolution<T>(layer, Labels::channels_last, Order::row_major, random).check(random);
        make_convolution<T>(layer, Labels::channels_first, Order::row_major, random).check(random);
      }
    }
  }
}

TEST_CASE("a depthwise convolution with channels first equals the reference when its planes are cut into bands") {
  const xshape::Window window{.sizes = {3, 2}, .strides = {2, 1}, .padding_low = {41, 1}, .padding_high = {1, 0}};
  const Layer layer{.images = 2, .image = {45, 70}, .window = window, .groups = {.feature = 17}};
  Random random(7);
  make_convolution<float>(layer, Labels::channels_first, Order::row_major, random).check(random);
}

TEST_CASE_TEMPLATE("skipping the padding of a small image changes nothing, whatever the weights", T, float, double) {
  const Layer layer{.image = {3, 5}, .in_features = 96, .out_features = 21, .window = three_by_three};
  for (const T weight : {T{1}, std::numeric_limits<T>::infinity(), std::numeric_limits<T>::quiet_NaN()}) {
    Random random(8);
    Convolution<T> convolution = make_convolution<T>(layer, Labels::channels_last, Order::row_major, random);
    convolution.problem.rhs.memory[20] = convolution.problem.rhs.memory.back() = weight;
    CHECK(convolution.plan()->bands.whole.skips_zeros);
    convolution.check(random);
    std::ranges::fill(convolution.problem.lhs.memory, T{0});
    convolution.check(random);
  }
}

TEST_CASE("an infinite weight times padding is NaN") {
  const Layer dense{.image = {5, 9}, .in_features = 3, .out_features = 10, .window = three_by_three};
  const Layer depthwise{.image = {5, 9}, .window = three_by_three, .groups = {.feature = 20}};
  for (const Layer& layer : {dense, depthwise}) {
    for (const Labels labels : {Labels::channels_last, Labels::channels_first}) {
      Random random(3);
      Convolution<float> convolution = make_convolution<float>(layer, labels, Order::row_major, random);
      convolution.problem.rhs.memory[0] = std::numeric_limits<float>::infinity();
      CHECK(std::isnan(convolution.problem.result(*convolution.plan(), 1)[0]));
      convolution.check(random);
    }
  }
}

TEST_CASE("a convolution with no input features is zero, however wide its window is") {
  constexpr int64_t far = int64_t{1} << 40;
  const Layer layer{.image = {far},
                    .in_features = 0,
                    .window = {.sizes = {far}, .padding_low = {1}, .base_dilation = {2}, .window_dilation = {2}}};
  Random random(9);
  Convolution<float> convolution = make_convolution<float>(layer, Labels::channels_last, Order::row_major, random);
  CHECK(convolution.problem.result(*convolution.plan(), 1) == std::vector<float>(2, 0));
}

TEST_CASE("a convolution's plan declines what it has no room for") {
  constexpr int64_t far = int64_t{1} << 40;
  const Layer layers[] = {
      {.image = {2, 2, 2, 2}, .window = {.sizes = {1, 1, 1, 1}}},
      {.image = {2}, .window = {.sizes = {1}, .strides = {far}, .padding_low = {far}}},
      {.image = {2, 2},
       .window = {.sizes = {2, 2}, .padding_low = {90'000, 90'000}, .window_dilation = {90'000, 90'000}}},
  };
  for (const Layer& layer : layers) {
    Random random(4);
    auto convolution = make_convolution<float>(layer, Labels::channels_last, Order::row_major, random);
    const bool accepts =
        kernels::ConvolutionKernel::accepts({xshape::Opcode::convolution, convolution.attributes(), {}, {}});
    CHECK_FALSE((accepts && convolution.plan()->needs.supported));
  }
}

}  // namespace
}  // namespace matrix_tests
