// Builds a module for each family of ops, and writes it with inputs and xshape's results for compare.py:
// FOLDER/NAME/module.hlo and FOLDER/NAME/replicaR/{in,planned,reference}I.npy.
#include <complex>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>
#include <xshape/extras/npy.hpp>
#include <xshape/xshape.hpp>

namespace {

namespace fs = std::filesystem;
namespace xs = xshape;
using namespace xshape::types;
using Literals = std::vector<xs::Literal>;

fs::path root;

/// Integers are from 0 to 7, and other numbers from -2 to 2.
Literals make_up(const xs::Computation& computation) {
  static std::mt19937 random;
  const auto next = [] { return static_cast<double>(random() % 4096) / 1024; };
  Literals arguments;
  for (const DynShape& shape : computation.program_shape().parameters) {
    const xs::LiteralView array = arguments.emplace_back(shape).view();
    const auto fill = [&](std::byte* at) {
      xs::detail::store(
          array.type, at,
          {xs::detail::complex_kind, 0, xs::is_integer(array.type) ? 2 * next() : next() - 2, next() - 2});
    };
    xs::detail::for_each_element(fill, array);
  }
  return arguments;
}

void save(const fs::path& folder, const std::string& prefix, const xs::Literal& value) {
  fs::create_directories(folder);
  int number = 0;
  for (const xs::LiteralView& array : value.leaves())
    xs::save_npy((folder / (prefix + std::to_string(number++) + ".npy")).string(), array).value();
}

void save_module(const std::string& name, const xs::Computation& computation) {
  fs::create_directories(root / name);
  std::ofstream(root / name / "module.hlo") << xs::to_hlo(computation).value();
}

void add_case(const std::string& name, const Result<xs::Computation>& computation) {
  save_module(name, *computation);
  const Literals arguments = make_up(*computation);
  xs::Vector<xs::Literal> all;
  all.append(arguments);
  save(root / name / "replica0", "in", xs::Literal::tuple(all));
  save(root / name / "replica0", "planned", xs::compile(computation)->run(arguments).value());
  save(root / name / "replica0", "reference", xs::evaluate(*computation, arguments).value());
}

void add_case(const std::string& name, const auto& function, const auto&... shapes) {
  add_case(name, xs::trace(function, shapes...));
}

using Matrix = Shape<f32, 4, 6>;

void elementwise() {
  add_case(
      "unary",
      [](const auto& x) {
        const auto positive = xs::abs(x) + 0.5;
        return xs::tuple(xs::tanh(x), xs::exponential(x), xs::log(positive), xs::rsqrt(positive), xs::erf(x),
                         xs::sine(x), xs::logistic(x), xs::cbrt(x), xs::sign(x), xs::round_nearest_even(x),
                         xs::is_finite(x), xs::tan(x * 0.5));
      },
      Matrix{});
  add_case(
      "binary_broadcasting",
      [](const auto& x, const auto& row, const auto& column, const auto& half) {
        return xs::tuple(x * row - 1, xs::add_in_dim<0>(x, column), xs::maximum(x, 0),
                         xs::atan2(x, xs::reshape<4, 1>(column)), xs::add(x, half), xs::select(x < row, x, 0.5),
                         xs::clamp(-1, x, 1), xs::remainder(x, 0.3));
      },
      Matrix{}, Shape<f32, 6>{}, Shape<f32, 4>{}, Shape<bf16, 4, 6>{});
  add_case(
      "integers",
      [](const auto& x, const auto& y) {
        return xs::tuple((x - 4) / y, xs::remainder(x - 4, y), xs::shift_left(x, y + y), xs::bit_xor(x, y),
                         xs::popcnt(x - y), xs::count_leading_zeros(x), xs::power(x, y),
                         xs::shift_right_arithmetic(-x, y));
      },
      Shape<s8, 40>{}, Shape<s8, 40>{});
  add_case(
      "complex",
      [](const auto& z, const auto& w) {
        return xs::tuple(z / w, xs::abs(z), xs::sqrt(z), xs::log_plus_one(z), xs::power(z, w),
                         xs::complex(xs::imag(z), xs::real(w)));
      },
      Shape<c128, 20>{}, Shape<c128, 20>{});
  add_case(
      "conversions_exact",
      [](const auto& x) {
        return xs::tuple(xs::convert<s8>(x * 128), xs::convert<f16>(x), xs::convert<f8e4m3fn>(x),
                         xs::bitcast_convert<u8>(x), xs::reduce_precision<3, 2>(x));
      },
      Matrix{});

  xs::Builder builder;
  const auto x = builder.parameter(Shape<f32>{});
  add_case("constants_exact",
           builder.build(xs::tuple(
               x, builder.constant(Tensor<f32, 5>::from({0.1F, -0.0F, 1e-45F, 3.4028235e38F, -__builtin_inff()})),
               builder.constant(Tensor<f64, 2>::from({0.1, 1e300})), builder.constant(bf16(3.14)),
               builder.constant(UINT64_MAX), builder.constant(c64(1.1F, -2.2F)), builder.iota(Shape<s16, 2, 3>{}, 1))));
}

void moving() {
  add_case(
      "arranging_exact",
      [](const auto& x) {
        return xs::tuple(xs::transpose<1, 0>(x), xs::reshape<3, 8>(x), xs::reverse<1>(x), xs::broadcast<2>(x),
                         xs::slice<xs::Slice{{1, 0}, {4, 6}, {2, 3}}>(x), xs::concatenate<1>(x, x),
                         xs::pad<xs::Padding{{1, -2}, {0, 1}, {1, 0}}>(x, 9),
                         xs::reshape_in_order<xs::ReshapeDims{{1, 0}, {24}}>(x),
                         xs::broadcast_in_dim<xs::BroadcastDims{{4, 2, 6}, {0, 2}}>(x));
      },
      Matrix{});
  add_case(
      "indexing",
      [](const auto& x, const auto& starts, const auto& rows, const auto& updates) {
        const auto part = xs::dynamic_slice<2, 3>(x, starts);
        return xs::tuple(part, xs::dynamic_update_slice(x, -part, 1, 5),
                         xs::gather<xs::GatherDims{{1}, {0}, {0}, 1, {1, 6}}>(x, rows),
                         xs::scatter<xs::ScatterDims{{1}, {0}, {0}, 1}>(x, rows, updates, xs::add),
                         xs::get_dimension_size<1>(x));
      },
      Matrix{}, Shape<s32, 2>{}, Shape<s32, 5>{}, Shape<f32, 5, 6>{});
}

void folding() {
  add_case(
      "reductions",
      [](const auto& x, const auto& source) {
        constexpr xs::Window window{.sizes = {2, 3}, .strides = {2, 2}, .padding_low = {0, 1}};
        const auto argmax = [](const auto& a, const auto& i, const auto& b, const auto& j) {
          return xs::tuple(xs::maximum(a, b), xs::select(a > b, i, j));
        };
        const auto [largest, place] = xs::reduce<1>(x, xs::iota<1>(x), -9, 0, argmax);
        return xs::tuple(xs::reduce<0>(x, 0, xs::add), largest, place, xs::reduce_window<window>(x, -9, xs::maximum),
                         xs::select_and_scatter<window>(x, source, 0, xs::ge, xs::add),
                         xs::map(x, x, [](const auto& a, const auto& b) { return a * b + 1; }));
      },
      Matrix{}, Shape<f32, 2, 3>{});
  add_case(
      "ordering_exact",
      [](const auto& keys, const auto& x) {
        const auto [sorted, moved] =
            xs::sort<1>(keys, x, [](const auto& a, const auto& b, const auto&, const auto&) { return a < b; });
        const auto [values, places] = xs::topk<3>(x);
        return xs::tuple(sorted, moved, values, places);
      },
      Shape<s32, 4, 6>{}, Matrix{});
  add_case(
      "batch_norm",
      [](const auto& x, const auto& scale, const auto& offset) {
        constexpr xs::BatchNorm how{.feature = 1, .epsilon = 0.01F};
        const auto [y, mean, variance] = xs::batch_norm_training<how>(x, scale, offset);
        const auto [of_x, of_scale, of_offset] = xs::batch_norm_grad<how>(x, scale, mean, variance, y * y);
        return xs::tuple(y, of_x, of_scale, of_offset,
                         xs::batch_norm_inference<how>(-x, scale, offset, mean, variance));
      },
      Shape<f64, 4, 6>{}, Shape<f64, 6>{}, Shape<f64, 6>{});
}

void algebra() {
  add_case(
      "dot",
      [](const auto& x, const auto& v, const auto& n) {
        return xs::tuple(xs::dot(x, v), xs::dot_general<xs::DotDims{{0}, {0}, {1}, {1}}>(x, x),
                         xs::dot_general<xs::DotDims{{0}, {0}}, xs::ElementType::s32>(n, n));
      },
      Matrix{}, Shape<f32, 6>{}, Shape<s8, 30, 2>{});
  add_case(
      "convolution",
      [](const auto& image, const auto& kernel, const auto& grouped) {
        constexpr xs::Window padded{.strides = {2, 1}, .padding_low = {1, -1}, .padding_high = {1, 2}};
        constexpr xs::Window dilated{.base_dilation = {2, 1}, .window_dilation = {1, 2}, .reversal = {1, 0}};
        return xs::tuple(xs::convolution<padded>(image, kernel), xs::convolution<dilated>(image, kernel),
                         xs::convolution<xs::Window{}, xs::nchw, xs::ConvGroups{.feature = 2}>(image, grouped));
      },
      Shape<f32, 2, 6, 7, 4>{}, Shape<f32, 3, 3, 4, 5>{}, Shape<f32, 4, 3, 2, 2>{});
  add_case(
      "triangular",
      [](const auto& x, const auto& b) {
        const auto factor = xs::cholesky(xs::dot(x, xs::transpose<1, 0>(x)));
        constexpr xs::TriangularSolveOptions from_the_right{.left_side = false,
                                                            .transpose_a = xs::Transposition::transpose};
        return xs::tuple(factor, xs::triangular_solve<xs::TriangularSolveOptions{}>(factor, b),
                         xs::triangular_solve<from_the_right>(factor, b));
      },
      Shape<f64, 4, 9>{}, Shape<f64, 4, 4>{});
  add_case(
      "fft",
      [](const auto& x, const auto& z) {
        const auto spectrum = xs::fft<xs::FftType::rfft, 4, 6>(x);
        return xs::tuple(spectrum, xs::fft<xs::FftType::irfft, 4, 6>(spectrum), xs::fft<xs::FftType::fft, 17>(z),
                         xs::fft<xs::FftType::ifft, 2, 17>(z));
      },
      Matrix{}, Shape<c64, 2, 17>{});
  add_case(
      "random_bits",
      [](const auto& state) {
        const auto [next, words] = xs::rng_bit_generator<xs::RandomBits{{3, 5}}>(state);
        const auto [last, bytes] =
            xs::rng_bit_generator<xs::RandomBits{{7}, xs::ElementType::u8, xs::RngAlgorithm::philox}>(next);
        return xs::tuple(words, bytes, last);
      },
      Shape<u64, 2>{});
}

void control() {
  add_case(
      "control_flow",
      [](const auto& x, const auto& n) {
        const auto goes_on = [&](const auto& state) { return xs::get_tuple_element<0>(state) < n + 2; };
        const auto step = [](const auto& state) {
          const auto [i, y] = state;
          return xs::tuple(i + 1, xs::tanh(y) * 2);
        };
        const auto twice = [](const auto& y) { return y + y; };
        return xs::tuple(xs::get_tuple_element<1>(xs::while_loop(goes_on, step, xs::tuple(0, x))), xs::call(twice, x),
                         xs::conditional(n > 3, x, twice, x, xs::negate),
                         xs::conditional(n, x, xs::abs, x, twice, x, xs::sine), xs::tuple_select(n < 2, x, -x));
      },
      Matrix{}, Shape<s32>{});
  add_case(
      "everyday",
      [](const auto& x, const auto& w) {
        return xs::tuple(xs::softmax<1>(x), xs::gelu(xs::matmul(x, w)), xs::einsum<"ij,kj->ki">(x, x), xs::mean<0>(x),
                         xs::argmax<1>(x));
      },
      Matrix{}, Shape<f32, 2, 6, 3>{});

  xs::Builder builder;
  const auto rows = xs::TensorList::from_tensor(builder.parameter(Matrix{}));
  const auto is_short = [](const xs::DynValue& list) { return xs::TensorList(list).length() < 3; };
  const auto copy_row = [&](const xs::DynValue& state) {
    const xs::TensorList list(state);
    return list.push(rows.get(3 - list.length())).handle();
  };
  add_case("tensor_list_exact",
           builder.build(
               xs::while_loop(is_short, copy_row, xs::TensorList::empty(builder, 5, rows.element_shape()).handle())));
}

/// XLA runs `collective` on two replicas. xshape runs `alone(x0, x1)`, which gives what each replica should have.
void add_two_replicas(const std::string& name, const auto& collective, const auto& alone) {
  xs::Builder builder;
  builder.set_replica_count(2);
  save_module(name, builder.build(collective(builder.parameter(Matrix{}))).value());
  const xs::Computation both = xs::trace(alone, Matrix{}, Matrix{}).value();
  const Literals arguments = make_up(both);
  for (const int replica : {0, 1}) {
    const fs::path folder = root / name / ("replica" + std::to_string(replica));
    save(folder, "in", arguments[static_cast<std::size_t>(replica)]);
    save(folder, "planned", xs::compile(both)->run(arguments)->elements()[replica]);
    save(folder, "reference", xs::evaluate(both, arguments)->elements()[replica]);
  }
}

void collectives() {
  constexpr auto top = xs::slice<xs::Slice{{0, 0}, {2, 6}}>;
  constexpr auto bottom = xs::slice<xs::Slice{{2, 0}, {4, 6}}>;
  add_two_replicas(
      "all_reduce_on_two", [](const auto& x) { return xs::all_reduce(x, xs::add); },
      [](const auto& x0, const auto& x1) { return xs::tuple(x0 + x1, x0 + x1); });
  add_two_replicas("all_gather_on_two", xs::all_gather<xs::Shards{1, 2}>, [](const auto& x0, const auto& x1) {
    return xs::tuple(xs::concatenate<1>(x0, x1), xs::concatenate<1>(x0, x1));
  });
  add_two_replicas(
      "reduce_scatter_on_two", [](const auto& x) { return xs::reduce_scatter<xs::Shards{0, 2}>(x, xs::add); },
      [&](const auto& x0, const auto& x1) { return xs::tuple(top(x0 + x1), bottom(x0 + x1)); });
  add_two_replicas("all_to_all_on_two", xs::all_to_all<xs::AllToAll{0, 1, 2}>, [&](const auto& x0, const auto& x1) {
    return xs::tuple(xs::concatenate<1>(top(x0), top(x1)), xs::concatenate<1>(bottom(x0), bottom(x1)));
  });
  add_two_replicas("collective_permute_on_two", xs::collective_permute<0, 1>,
                   [](const auto& x0, const auto& x1) { return xs::tuple(x1 * 0, x0); });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  root = argv[1];
  elementwise();
  moving();
  folding();
  algebra();
  control();
  collectives();
}
