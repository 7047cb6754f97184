// The code in the manual of release 0.1.0. It must go on compiling and running: do not edit it.
// NOLINTBEGIN(*-unused-*,performance-*)
#include <iostream>
#include <version>
#include <xshape/xshape.hpp>
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-local-typedefs"
#include <chrono>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>
#include <xshape/extras/npy.hpp>
#include <xshape/extras/threads.hpp>
#include <xshape/xshape.hpp>
namespace block_0 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // README.md
    constexpr auto layer = [](const auto& x, const auto& w, const auto& b) { return xs::tanh(xs::dot(x, w) + b); };
    using W = Shape<f32, 784, 10>;
    using B = Shape<f32, 10>;
    static_assert(layer(Shape<f32, 128, 784>{}, W{}, B{}) == Shape<f32, 128, 10>{});  // on shapes: no data exists

    Tensor<f32, dyn, 784> x(128);
    auto y = layer(x, Tensor<f32, 784, 10>(), Tensor<f32, 10>());    // on data: a Tensor<f32, dyn, 10>
    auto fast = xs::compile(xs::trace(layer, x, W{}, B{})).value();  // fused, planned once, run many times

    // layer(Shape<f32, 128, 100>{}, W{}, B{});  is rejected with one error:
    // "dot: lhs f32[128,100] dimension 1 has size 100, but rhs f32[784,10] dimension 0 has size 784"
  }
}
}  // namespace block_0
namespace block_1 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/accuracy.md
    xs::cap_instruction_set(xs::InstructionSet::avx2);  // or sse2, which every one has
    std::cout << xs::name_of(xs::instruction_set()) << '\n';
    xs::uncap_instruction_set();
  }
}
}  // namespace block_1
namespace block_2 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/building.md
    const auto model = [](const auto& x, const auto& weights) {
      const auto& [w, b] = weights;
      const auto y = xs::dot(x, w) + b;
      return xs::tuple(y, xs::argmax(y));
    };
    using Weights = Tuple<Shape<f32, 3, 2>, Shape<f32, 2>>;
    xs::Computation traced = xs::trace(model, Shape<f32, 3>{}, Weights{}).value();
    std::cout << traced.program_shape();  // (p0: f32[3], p1: (f32[3,2], f32[2])) -> (f32[2], s32[])
  }
}
}  // namespace block_2
namespace block_3 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/building.md
    xs::Builder builder("axpy");
    auto x = builder.parameter(Shape<f32, 10>{}, "x");
    auto y = builder.constant(Tensor<f32, 10>::filled(1));
    auto result = 2 * x + y;
    std::cout << builder.program_shape().value();  // (x: f32[10]) -> f32[10]
    Result<xs::Computation> built = builder.build();
  }
}
}  // namespace block_3
namespace block_4 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/building.md
    xs::Computation any_size = xs::trace([](auto x) { return x * 2; }, Shape<f32, dyn>{}).value();
    xs::Computation sized = xs::specialize(any_size, {Shape<f32, 8>{}}).value();
    std::string text = xs::to_hlo(sized).value();
  }
}
}  // namespace block_4
namespace block_5 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/building.md
    constexpr std::string_view text = R"(
  HloModule double
  ENTRY main {
    x = f32[4] parameter(0)
    ROOT y = f32[4] add(x, x)
  })";
    static_assert(xs::parse_hlo(text)->program_shape().result == Shape<f32, 4>{});
  }
}
}  // namespace block_5
namespace block_6 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/command.md
    static constexpr std::string_view model = R"(
ENTRY main {
  x = f32[8,784] parameter(0)
  w = f32[784,10] parameter(1)
  ROOT y = dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
})";
    static_assert(xs::parse_hlo(model).value().program_shape().parameters[0] == Shape<f32, 8, 784>{});
    static_assert(xs::parse_hlo(model).value().program_shape().result == Shape<f32, 8, 10>{});
  }
}
}  // namespace block_6
namespace block_7 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/everyday.md
    const auto x = Tensor<f32, 2, 3>::from({1, 2, 3, 4, 5, 6});
    float total = xs::sum(x);
    auto centred = x - xs::mean<1>(x, xs::keep_dims);
    Tensor<s32, 2> best = xs::argmax<-1>(x);
  }
}
}  // namespace block_7
namespace block_8 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/everyday.md
    const auto a = Tensor<f64, 2, 2>::from({4, 1, 1, 3});
    auto x = xs::solve(a, Tensor<f64, 2>::from({1, 2}), xs::positive_definite);
    auto trace = xs::einsum<"ii">(xs::matmul(a, xs::inverse(a)));
  }
}
}  // namespace block_8
namespace block_9 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/everyday.md
    constexpr Shape<f32, dyn, 32, 32, 4> images;
    constexpr Shape<f32, 3, 3, 4, 8> kernel;
    static_assert(xs::conv2d<2, xs::same>(images, kernel) == Shape<f32, dyn, 16, 16, 8>{});
    static_assert(xs::max_pool2d<3, 2>(images) == Shape<f32, dyn, 15, 15, 4>{});

    constexpr xs::Conv2d grouped{.strides = {1, 2}, .padding = xs::same, .dilation = {2, 2}, .groups = 4};
    static_assert(xs::conv2d<grouped>(images, Shape<f32, 3, 3, 1, 4>{}) == Shape<f32, dyn, 32, 16, 4>{});
    static_assert(xs::average_pool2d<xs::Pool2d{.window = {4, 2}}>(images) == Shape<f32, dyn, 8, 16, 4>{});
  }
}
}  // namespace block_9
namespace block_10 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/everyday.md
    constexpr auto causal = [](const auto& scores) {
      return xs::select(xs::iota_like<-1>(scores) <= xs::iota_like<-2>(scores), scores, -1e30);
    };
    static_assert(causal(Shape<f32, 12, dyn, dyn>{}) == Shape<f32, 12, dyn, dyn>{});

    const auto [q, k, v] = xs::split<3, -1>(Tensor<f32, dyn, 192>(10));
    auto heads = xs::reshape<dyn, 4, 16>(q);
  }
}
}  // namespace block_10
namespace block_11 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/expression.md
    xs::Builder builder;
    auto x = builder.parameter(Shape<f32, 3, bounded(8)>{});
    xs::Expression count(xs::get_dimension_size<0>(x) * xs::get_dimension_size<1>(x));

    std::cout << count.resolve_constant()->value();                             // 24
    std::cout << count.resolve_constant(xs::DynamicSizes::minus_one)->value();  // -3
    std::cout << xs::Expression(x).resolve_constant()->has_value();             // 0
  }
}
}  // namespace block_11
namespace block_12 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/expression.md
    xs::Builder builder;
    auto step = builder.parameter(Shape<f32, 4>{});
    xs::Resource weights(xs::ResourceKind::variable, "weights", builder.parameter(Shape<f32, 4>{}));
    xs::Resource history(xs::ResourceKind::stack, "history", builder, 10);

    history.push(weights.value());
    weights.assign(weights.value() - step);

    xs::DynValue root = xs::with_changed_resources(builder, {xs::sum(step)}, {weights, history});
    std::cout << xs::to_string(root.shape().value());  // (f32[], f32[4], (f32[10,4], s32[]))
  }
}
}  // namespace block_12
namespace block_13 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/expression.md
    xs::Builder builder;
    auto is_short = [](const xs::DynValue& state) { return xs::TensorList(state).length() < 3; };
    auto push_square = [](const xs::DynValue& state) {
      xs::TensorList list(state);
      return list.push(list.length() * list.length()).handle();
    };
    auto empty = xs::TensorList::empty(builder, 4, Shape<s32>{});
    xs::TensorList squares(xs::while_loop(is_short, push_square, empty.handle()));
    std::cout << xs::resolve_constant(squares.buffer())->value();  // [0 1 4 0]
  }
}
}  // namespace block_13
namespace block_14 {
// docs/jax.md

namespace xs = xshape;
using namespace xshape::types;

int main() {
  std::stringstream text;
  text << std::ifstream("model.hlo").rdbuf();
  const Result<xs::Executable> model = xs::compile(xs::parse_hlo(text.str(), "model.hlo"));
  if (!model.ok()) {
    std::cerr << model.error() << '\n';
    return 1;
  }
  std::cout << model->program_shape() << '\n';

  const xs::Literal weights = xs::load_npy("weights.npy").value();
  Tensor<f32, 1, 784> x;
  Tensor<f32, 1, 10> y;
  model->run(xs::inputs(weights, x), xs::outputs(y)).value();
  std::cout << y << '\n';
  return 0;
}

}  // namespace block_14
namespace block_15 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/limits.md

    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    xs::RunOptions options;
    options.max_loop_iterations = 1'000'000;
    options.cancelled = [deadline] { return std::chrono::steady_clock::now() > deadline; };
  }
}
}  // namespace block_15
namespace block_16 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    using xs::shape_t;
    static_assert(xs::transpose<1, 0>(shape_t<"f32[2,3]">{}) == shape_t<"f32[3,2]">{});  // static attributes
    static_assert(!xs::dot.accepts<shape_t<"f32[2,3]">, shape_t<"f32[4,5]">>);           // asks without an error

    Result<DynShape> x = xs::parse_shape("f32[2,3]");
    Result<DynShape> y = xs::transpose<>(x, {1, 0});  // run-time attributes come last
    std::cerr << xs::dot(y, y).error().message();
    // dot: lhs f32[3,2] dimension 1 has size 2, but rhs f32[3,2] dimension 0 has size 3
  }
}
}  // namespace block_16
namespace block_17 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    static_assert(xs::abs(Shape<c64, 4>{}) == Shape<f32, 4>{});
    static_assert(xs::add(Shape<f32, dyn, 1>{}, Shape<f16, 5, 3>{}) == Shape<f32, 5, 3>{});
    static_assert(xs::lt(Shape<s32, 4>{}, 0) == Shape<pred, 4>{});
    static_assert(Shape<f32, 2, 3>{} + Shape<f32, 3>{} == Shape<f32, 2, 3>{});
    static_assert(xs::add_in_dim<0>(Shape<f32, 2, 3>{}, Shape<f32, 2>{}) == Shape<f32, 2, 3>{});
    static_assert(xs::select(Shape<pred, 4>{}, Shape<f32, 4>{}, 0) == Shape<f32, 4>{});
    static_assert(xs::clamp(0, Shape<f32, 4>{}, 6) == Shape<f32, 4>{});
    static_assert(xs::convert<s8>(Shape<f32, 4>{}) == Shape<s8, 4>{});
    static_assert(xs::bitcast_convert<u8>(Shape<f32, 3>{}) == Shape<u8, 3, 4>{});
    static_assert(xs::reduce_precision<5, 10>(Shape<f32, 4>{}) == Shape<f32, 4>{});
  }
}
}  // namespace block_17
namespace block_18 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    constexpr Shape<f32, 2, 6> x;
    static_assert(xs::copy(Shape<f32, 2, 6>::with_layout<Layout<0, 1>>{}) == x);
    static_assert(xs::broadcast<4>(x) == Shape<f32, 4, 2, 6>{});
    static_assert(xs::broadcast_in_dim<xs::BroadcastDims{.sizes = {2, 4, 6}, .dimensions = {0, 2}}>(x) ==
                  Shape<f32, 2, 4, 6>{});
    static_assert(xs::reshape<dyn, 4>(x) == Shape<f32, 3, 4>{});
    static_assert(xs::reshape_in_order<xs::ReshapeDims{.dimensions = {1, 0}, .sizes = {12}}>(x) == Shape<f32, 12>{});
    static_assert(xs::transpose<1, 0>(x) == Shape<f32, 6, 2>{});
    static_assert(xs::reverse<1>(x) == x);
    static_assert(xs::slice<xs::Slice{.starts = {0, 1}, .limits = {2, 6}, .strides = {1, 2}}>(x) == Shape<f32, 2, 3>{});
    static_assert(xs::pad<xs::Padding{.low = {1, -1}, .interior = {0, 1}}>(x, 0) == Shape<f32, 3, 10>{});
    static_assert(xs::concatenate<0>(x, x, x) == Shape<f32, 6, 6>{});
    static_assert(xs::iota<1>(Shape<s32, 2, 6>{}) == Shape<s32, 2, 6>{});
  }
}
}  // namespace block_18
namespace block_19 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    constexpr Shape<f32, 10, 4> table;
    constexpr Shape<s32, 7> ids;
    static_assert(xs::dynamic_slice<2, 4>(table, Shape<s32>{}, 0) == Shape<f32, 2, 4>{});
    static_assert(xs::dynamic_update_slice(table, Shape<f32, 2, 4>{}, Shape<s32, 2>{}) == table);

    constexpr xs::GatherDims take{.offset_dims = {1},
                                  .collapsed_slice_dims = {0},
                                  .start_index_map = {0},
                                  .index_vector_dim = 1,
                                  .slice_sizes = {1, 4}};
    static_assert(xs::gather<take>(table, ids) == Shape<f32, 7, 4>{});
    constexpr xs::ScatterDims put{.update_window_dims = {1},
                                  .inserted_window_dims = {0},
                                  .scatter_dims_to_operand_dims = {0},
                                  .index_vector_dim = 1};
    static_assert(xs::scatter<put>(table, ids, Shape<f32, 7, 4>{}, xs::add) == table);

    static_assert(xs::get_dimension_size<0>(table) == Shape<s32>{});
    static_assert(xs::set_dimension_size<0>(table, Shape<s32>{}) == Shape<f32, bounded(10), 4>{});
  }
}
}  // namespace block_19
namespace block_20 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    constexpr Shape<f32, 5, 6> x;
    static_assert(xs::reduce<1>(x, 0, xs::add) == Shape<f32, 5>{});

    constexpr auto larger = [](auto best, auto at, auto value, auto index) {
      return xs::tuple(xs::maximum(best, value), xs::select(value > best, index, at));
    };
    static_assert(xs::reduce<1>(x, Shape<s32, 5, 6>{}, 0, 0, larger) == Tuple<Shape<f32, 5>, Shape<s32, 5>>{});

    constexpr xs::Window pool{.sizes = {2, 2}, .strides = {2, 2}};
    static_assert(xs::reduce_window<pool>(x, 0, xs::maximum) == Shape<f32, 2, 3>{});
    static_assert(xs::reduce_window<xs::same_padding({5, 6}, pool)>(x, 0, xs::maximum) == Shape<f32, 3, 3>{});
    static_assert(xs::select_and_scatter<pool>(x, Shape<f32, 2, 3>{}, 0, xs::ge, xs::add) == x);
    static_assert(xs::map(x, x, xs::lt) == Shape<pred, 5, 6>{});
    static_assert(xs::sort<1>(x, xs::lt) == x);
    static_assert(xs::topk<2>(x) == Tuple<Shape<f32, 5, 2>, Shape<s32, 5, 2>>{});
  }
}
}  // namespace block_20
namespace block_21 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    static_assert(xs::dot(Shape<f32, dyn, 3>{}, Shape<f32, 3, 4>{}) == Shape<f32, dyn, 4>{});
    constexpr xs::DotDims batched{.lhs_contracting = {2}, .rhs_contracting = {1}, .lhs_batch = {0}, .rhs_batch = {0}};
    static_assert(xs::dot_general<batched, xs::ElementType::s32>(Shape<s8, 7, 2, 3>{}, Shape<s8, 7, 3, 4>{}) ==
                  Shape<s32, 7, 2, 4>{});

    constexpr Shape<f32, 1, 28, 28, 4> image;
    static_assert(xs::convolution<xs::Window{.strides = {2, 2}}>(image, Shape<f32, 3, 3, 4, 8>{}) ==
                  Shape<f32, 1, 13, 13, 8>{});
    constexpr auto depthwise = xs::convolution<xs::Window{}, xs::nhwc, xs::ConvGroups{.feature = 4}>;
    static_assert(depthwise(image, Shape<f32, 3, 3, 1, 4>{}) == Shape<f32, 1, 26, 26, 4>{});

    static_assert(xs::fft<xs::FftType::rfft, 8>(Shape<f32, 2, 8>{}) == Shape<c64, 2, 5>{});
    static_assert(xs::triangular_solve<>(xs::cholesky(Shape<f32, 3, 3>{}), Shape<f32, 3, 5>{}) == Shape<f32, 3, 5>{});

    constexpr xs::BatchNorm channels{.feature = 3};
    constexpr Shape<f32, 4> v;
    static_assert(xs::batch_norm_training<channels>(image, v, v) == xs::tuple(image, v, v));
    static_assert(xs::batch_norm_inference<channels>(image, v, v, v, v) == image);
    static_assert(xs::batch_norm_grad<channels>(image, v, v, v, image) == xs::tuple(image, v, v));

    static_assert(xs::rng_bit_generator<xs::RandomBits{.sizes = {5}}>(Shape<u64, 2>{}) ==
                  Tuple<Shape<u64, 2>, Shape<u32, 5>>{});
  }
}
}  // namespace block_21
namespace block_22 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    constexpr Shape<f32, 3> x;
    constexpr Shape<pred> p;
    static_assert(xs::get_tuple_element<1>(xs::tuple(p, x)) == x);
    static_assert(xs::tuple_select(p, xs::tuple(x), xs::tuple(x)) == Tuple<Shape<f32, 3>>{});
    static_assert(xs::call(xs::dot, x, x) == Shape<f32>{});
    static_assert(xs::while_loop([](auto v) { return xs::dot(v, v) > 1; }, [](auto v) { return v / 2; }, x) == x);
    static_assert(xs::conditional(p, x, xs::negate, x, xs::tanh) == x);
  }
}
}  // namespace block_22
namespace block_23 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/ops.md
    constexpr Shape<f32, 8, 3> x;
    constexpr xs::Shards four{.dimension = 0, .count = 4};
    static_assert(xs::all_reduce(x, xs::add) == x);
    static_assert(xs::all_gather<four>(x) == Shape<f32, 32, 3>{});
    static_assert(xs::reduce_scatter<four>(x, xs::add) == Shape<f32, 2, 3>{});
    static_assert(xs::all_to_all<xs::AllToAll{.split_dimension = 0, .concat_dimension = 1, .count = 2}>(x) ==
                  Shape<f32, 4, 6>{});
    static_assert(xs::all_to_all_tuple(x, x) == xs::tuple(x, x));
    static_assert(xs::collective_permute<0, 1, 1, 0>(x) == x);
  }
}
}  // namespace block_23
namespace block_24 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/running.md
    constexpr auto layer = [](const auto& x, const auto& w) { return xs::tanh(xs::dot(x, w)); };
    const xs::Computation computation = xs::trace(layer, Shape<f32, 8, 16>{}, Shape<f32, 16, 4>{}).value();
    const xs::Executable executable = xs::compile(computation).value();

    Tensor<f32, 8, 16> x;
    Tensor<f32, 16, 4> w;
    Tensor<f32, 8, 4> y;
    const Result<void> done = executable.run(xs::inputs(x, w), xs::outputs(y));
    if (!done.ok()) std::cerr << done.error().message() << '\n';
  }
}
}  // namespace block_24
namespace block_25 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/running.md
    constexpr auto layer = [](const auto& x, const auto& w) { return xs::dot(x, w); };
    const auto computation = xs::trace(layer, Shape<f32, 8, 16>{}, Shape<f32, 16, 4>{});
    Tensor<f32, 8, 16> x;
    Tensor<f32, 16, 4> w;
    Tensor<f32, 8, 4> y;
    const xs::Executable executable = xs::compile(computation, {.fixed = {{1, w}}}).value();  // parameter 1 is w
    executable.run(xs::inputs(x), xs::outputs(y)).value();
  }
}
}  // namespace block_25
namespace block_26 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/running.md

    const auto square = xs::trace([](const auto& a) { return xs::dot(a, a); }, Shape<f32, 256, 256>{});
    xs::ThreadPool pool(4);  // the caller and three workers
    const xs::Executable executable = xs::compile(square, {.threads = &pool}).value();
  }
}
}  // namespace block_26
namespace block_27 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/running.md
    struct InTurn final : xs::ParallelFor {
      int thread_count() const override { return 4; }
      void for_each(int count, Task task) override {
        for (int i = 0; i < count; ++i) task(i);  // with OpenMP, a parallel for
      }
    };
  }
}
}  // namespace block_27
namespace block_28 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/running.md

    const auto smooth = [](const auto& last, const auto& next) { return last * 0.9 + next * 0.1; };
    const xs::Executable filter = xs::compile(xs::trace(smooth, Shape<f32, 64>{}, Shape<f32, 64>{})).value();
    std::vector<std::byte> workspace(static_cast<std::size_t>(filter.workspace_bytes()));

    Tensor<f32, 64> state, block;
    filter.run(xs::inputs(state, block), xs::outputs(state), workspace).value();
  }
}
}  // namespace block_28
namespace block_29 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/running.md
    const auto doubled = xs::trace([](const auto& x) { return x + x; }, Shape<f32, dyn, 3>{});
    const xs::Executable any_batch = xs::compile(doubled).value();

    const DynShape shapes[] = {xs::parse_shape("f32[5,3]").value()};
    std::cout << xs::to_string(any_batch.result_shape(shapes).value()) << '\n';  // f32[5,3]
    const xs::Executable five = any_batch.specialize(shapes).value();            // static: it never plans or locks
  }
}
}  // namespace block_29
namespace block_30 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/running.md

    const xs::Executable executable = xs::compile(xs::parse_hlo(R"(HloModule m
  ENTRY main {
    x = f32[4] parameter(0)
    ROOT y = f32[2] custom-call(x), custom_call_target="first_two"
  })"))
                                          .value();
    const auto first_two = [](const xs::CustomCall& call) {
      std::memcpy(call.outputs[0].data, call.inputs[0].data, 8);
    };
    const xs::RunOptions options{.custom_calls = {{"first_two", first_two}}};
    const xs::Literal y = executable.run({xs::Literal::from<f32>({4}, {1, 2, 3, 4})}, options).value();
  }
}
}  // namespace block_30
namespace block_31 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/shapes.md
    using Batch = xs::shape_t<"f32[?,784]">;  // text to type
    static_assert(Batch{} == Shape<f32, dyn, 784>{});

    DynShape known = Batch{};                                 // type to value
    DynShape made(xs::ElementType::f32, {128, 784});          // by hand
    Result<DynShape> read = xs::parse_shape("f32[128,784]");  // text to value
    Result<Batch> cast = xs::shape_cast<Batch>(read);         // value to type, checked
  }
}
}  // namespace block_31
namespace block_32 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/shapes.md
    using Tiled = Shape<f32, 3, 5>::with_layout<Layout<1, 0>::with_tiles<xs::Tile<2, 2>>>;
    static_assert(xs::slot_count(Tiled{}).value() == 24);
    static_assert(xs::offset_of(Tiled{}, {2, 3}).value() == 17);
    static_assert(xs::index_at(Tiled{}, 17).value() == xs::Dims{2, 3});
    static_assert(xs::element_strides(xs::shape_t<"f32[2,3]{0,1}">{}).value() == xs::Dims{1, 2});
  }
}
}  // namespace block_32
namespace block_33 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/shapes.md
    static_assert(xs::equal(Shape<f32, 8>{}, Shape<bf16, 8>{}, {.ignore_float_precision = true}));
    static_assert(xs::compatible(Shape<f32, 8, 3>{}, Shape<f32, bounded(8), dyn>{}));
  }
}
}  // namespace block_33
namespace block_34 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/shapes.md
    xs::ProgramShape program{.parameters = {Shape<f32, 2, 3>{}}, .result = Shape<f32, 2>{}, .parameter_names = {"x"}};
    xs::ComputationLayout layout(program);
    layout.parameters[0].reset_layout(Layout<0, 1>{}).value();
    std::cout << layout << '\n';  // (f32[2,3]{0,1})->f32[2]{0}
  }
}
}  // namespace block_34
namespace block_35 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/shapes.md
    std::string bytes = xs::to_proto(Shape<f32, bounded(8), dyn>{});
    DynShape again = xs::shape_from_proto(bytes).value();
  }
}
}  // namespace block_35
namespace block_36 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/tensors.md
    Tensor<f32, 2, 3> zeros;
    Tensor<f32, dyn, 3> rows(100);                        // the constructor takes the dyn and bounded sizes
    auto listed = Tensor<f32, 2, 2>::from({1, 2, 3, 4});  // or from any range, in row-major order
    auto counted = Tensor<s32, dyn>::from({1, 2, 3});     // a lone dyn size may be left out
    auto sevens = Tensor<f64, dyn, 2>::filled(7, 10);
    auto fixed = Tensor<f32, 100, 3>::from(rows);  // a checked copy of a tensor, a view or a Literal

    constexpr auto square = xs::dot(xs::eye<f32, 2>(), Tensor<f32, 2, 2>::from({1, 2, 3, 4}));
    static_assert(square(1, 0) == 3);
  }
}
}  // namespace block_36
namespace block_37 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/tensors.md
    float memory[12] = {};
    TensorView<f32, dyn, 4> by_rows(memory, 3);
    auto by_columns = TensorView<f32, 3, 4>::column_major(memory);
    auto backwards = TensorView<const f32, 6>::strided(memory + 11, {-2});  // strides are in elements
    auto whole = xs::view(memory);  // a C array of any rank, a std::span, a std::array or a std::vector
  }
}
}  // namespace block_37
namespace block_38 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/tensors.md
    Tensor<f32, 4, 4> x;
    x[0] = 1;
    x.take<1>(3) += x[0];  // and -= *= /= &= |=
    x.slice<0, 1, 4>() = x.slice<0, 0, 3>();
    xs::compute_into(x, xs::dot, x, x);
  }
}
}  // namespace block_38
namespace block_39 {
namespace xs = xshape;
using namespace xshape::types;
inline void statements() {
  {
    // docs/tensors.md
    const auto x = Tensor<f32, 4>::from({1, 2, 3, 4});
    Result<xs::Literal> y = xs::reshape<>(x, {2, 2}) + 1;
    float corner = y->get<f32>({1, 1});
    auto typed = Tensor<f32, dyn, 2>::from(y);
  }
}
}  // namespace block_39
namespace block_40 {
// docs/tutorial.md

namespace xs = xshape;
using namespace xshape::types;  // f32, s32, pred, dyn, Shape, Tensor, Result, ...

constexpr auto layer = [](const auto& x, const auto& w, const auto& b) { return xs::tanh(xs::dot(x, w) + b); };

using X = Shape<f32, dyn, 3>;  // any number of rows
using W = Shape<f32, 3, 2>;
using B = Shape<f32, 2>;

// 1. Static shapes. No data exists.
static_assert(layer(X{}, W{}, B{}) == Shape<f32, dyn, 2>{});

int main() {
  // 2. Run-time shapes. An op takes a Result too, and passes its first error on.
  const Result<DynShape> checked = layer(xs::parse_shape("f32[8,4]"), W{}, B{});
  std::cout << checked.error() << '\n';
  // dot: lhs f32[8,4] dimension 1 has size 4, but rhs f32[3,2] dimension 0 has size 3

  // 3. Data. Elements start at zero, and the constructor takes the dyn sizes.
  Tensor<f32, dyn, 3> x(4);
  x(0, 2) = 1;
  const auto w = Tensor<f32, 3, 2>::from({1, 2, 3, 4, 5, 6});
  const auto b = Tensor<f32, 2>::from({0.5, -0.5});
  const auto y = layer(x, w, b);  // Tensor<f32, dyn, 2>
  std::cout << y << '\n';

  // 4. Traced, planned once, and run as often as you like.
  const xs::Computation traced = xs::trace(layer, X{}, W{}, B{}).value();
  const xs::Executable compiled = xs::compile(traced).value();
  Tensor<f32, dyn, 2> out(4);
  compiled.run(xs::inputs(x, w, b), xs::outputs(out)).value();
  return xs::all_close(out, y) ? 0 : 1;
  return 0;
}

}  // namespace block_40
int main() {
  std::cout << "tutorial.md:15" << std::endl;
  if (block_40::main() != 0) return 1;
}
// NOLINTEND(*-unused-*,performance-*)
