// Every op's derivative, at random sizes and attributes.
#include <algorithm>
#include <complex>

#include "derivative/differences.hpp"

namespace each_op {
namespace {

namespace xs = xshape;
using V = xs::DynValue;
using xs::Dims;
using xs::ElementType;

/// Makes one function, a parameter at a time.
struct Case {
  std::int64_t among(std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution(least, most)(random);
  }
  bool maybe() { return among(0, 1) == 1; }
  Dims list(std::int64_t count, std::int64_t least, std::int64_t most) {
    Dims all;
    while (all.size() < count) all.push_back(among(least, most));
    return all;
  }
  Dims shuffled(std::int64_t count) {
    Dims all = xs::detail::range(0, count);
    std::shuffle(all.begin(), all.end(), random);
    return all;
  }

  V x(const Dims& its_sizes) { return builder.parameter(xs::DynShape(type, its_sizes)); }
  V x() { return x(sizes); }
  V indices(const Dims& its_sizes, std::int64_t least, std::int64_t most) {
    return builder.constant(
        xs::Literal::from<std::int64_t>(its_sizes, list(xs::detail::product(its_sizes), least, most)));
  }
  V conjugate(const V& a) { return type == ElementType::c128 ? xs::complex(xs::real(a), -xs::imag(a)) : a; }
  V far_from_singular(std::int64_t rows, std::int64_t columns) {
    const V a = x({2, rows, columns});
    return a + xs::eye_like(a) * xs::convert<>(xs::iota_like<-1>(a) * 3 + 4, type);
  }

  std::mt19937& random;
  ElementType type;
  xs::Builder builder{};
  Dims sizes = list(among(1, 3), 1, 4);
  std::int64_t rank = sizes.size();
  std::int64_t axis = among(0, rank - 1);
};

enum Types : std::uint8_t { real, real_and_complex };

template <class Make>
void try_cases(Types types, const Make& make, int trials = 6) {
  static std::mt19937 random(1);
  for (int trial = 0; trial < trials; ++trial) {
    Case c{random, types == real_and_complex && trial % 3 == 2 ? ElementType::c128 : ElementType::f64};
    const xs::Computation computation = c.builder.build(make(c)).value();
    INFO(xs::to_hlo(computation).value());
    differences::check(computation, random);
  }
}

xs::Window window_for(Case& c, const Dims& sizes, bool dilates) {
  const std::int64_t rank = sizes.size(), most = dilates ? 2 : 1;
  xs::Window window{c.list(rank, 1, 3), c.list(rank, 1, 3),    c.list(rank, -1, 1),
                    c.list(rank, 0, 1), c.list(rank, 1, most), c.list(rank, 1, most)};
  for (std::int64_t k = 0; k < rank; ++k) {
    if (sizes[k] < 3) window.padding_low[k] = 0;
    window.padding_high[k] +=
        xs::detail::larger((window.sizes[k] - 1) * window.window_dilation[k] + 1 - sizes[k] - window.padding_low[k], 0);
  }
  return window;
}

const auto soft_maximum = [](const V& a, const V& b) { return xs::log(xs::exp(a) + xs::exp(b)); };

}  // namespace

TEST_CASE("elementwise ops") {
  for (const xs::detail::OpInfo& op : xs::detail::op_table) {
    if (op.family > xs::detail::Family::binary || !xs::detail::is_one_of(ElementType::f64, op.operand_kinds)) continue;
    using enum xs::Opcode;
    const bool is_ordered =
        op.opcode == maximum || op.opcode == minimum || op.opcode == remainder || op.opcode == atan2;
    const bool needs_more = op.opcode == acosh || op.opcode == log || op.opcode == log2 || op.opcode == sqrt ||
                            op.opcode == rsqrt || op.opcode == power;
    try_cases(
        is_ordered || !xs::detail::is_one_of(ElementType::c128, op.operand_kinds) ? Types::real : real_and_complex,
        [&](Case& c) {
          std::vector<V> operands{c.x() + (needs_more ? 2 : 0)};
          if (op.arity == 2) operands.push_back(c.maybe() ? c.x() : c.x({}));
          return c.builder.emit(op.opcode, operands, {});
        },
        3);
  }
  try_cases(real, [](Case& c) { return xs::clamp(c.x({}), c.x(), c.x()); });
  try_cases(real, [](Case& c) { return xs::select(c.x() > 0, c.x(), c.x({})); });
  try_cases(real_and_complex, [](Case& c) { return xs::convert<xs::c128>(xs::copy(c.x())); });
  try_cases(real, [](Case& c) { return xs::map(c.x(), c.x(), soft_maximum); });
}

TEST_CASE("ops that move elements") {
  try_cases(real, [](Case& c) {
    return xs::reverse<>(xs::transpose<>(xs::flatten<0, 0>(c.x()), c.shuffled(c.rank)), {c.axis});
  });
  try_cases(real, [](Case& c) {
    Dims to = c.list(c.rank + 1, 2, 3), placement = c.shuffled(c.rank + 1);
    placement.pop_back();
    for (std::int64_t k = 0; k < c.rank; ++k) to[placement[k]] = c.sizes[k] == 1 ? 2 : c.sizes[k];
    return xs::broadcast_in_dim<>(c.x(), xs::BroadcastDims{to, placement});
  });
  try_cases(
      real, [](Case& c) { return xs::slice<>(c.x(), xs::Slice{c.list(c.rank, 0, 1), c.sizes, c.list(c.rank, 1, 3)}); },
      12);
  try_cases(
      real,
      [](Case& c) {
        return xs::pad<>(c.x(), c.x({}),
                         xs::Padding{c.list(c.rank, -1, 2), c.list(c.rank, 0, 1), c.list(c.rank, 0, 2)});
      },
      12);
  try_cases(real, [](Case& c) { return xs::pad<>(c.x({4}), 0, xs::Padding{{c.among(-1, 1)}, {-2}, {c.among(0, 1)}}); });
  try_cases(real, [](Case& c) { return xs::concatenate<>(c.x(), xs::ones_like(c.x()), c.x(), c.axis); });
  try_cases(real, [](Case& c) {
    const V x = c.x({4, 3}), part = xs::dynamic_slice<>(x, c.indices({2}, -1, 4), c.list(2, 1, 3));
    return xs::dynamic_update_slice(x, part * part, c.indices({2}, -1, 4));
  });
}

TEST_CASE("gather and scatter, with repeated indices and ones out of range") {
  try_cases(real_and_complex, [](Case& c) {
    return xs::gather<>(c.x({2, 4, 3}), c.indices({2, 5, 2}, -1, 4),
                        xs::GatherDims{{c.among(0, 2)}, {2}, {2, 1}, 2, {1, c.among(1, 3), 1}, {0}, {0}});
  });
  try_cases(real, [](Case& c) { return xs::take<0>(c.x(), c.indices({3, 2}, -c.sizes[0], c.sizes[0] - 1)); });
  const auto scatter_by = [](const auto& combine) {
    try_cases(real, [&](Case& c) {
      return xs::scatter<>(c.x({4, 3}), c.indices({2, 7}, -1, 3), c.x({c.among(1, 2), 7}), combine,
                           xs::ScatterDims{{0}, {1}, {1, 0}, 0});
    });
  };
  scatter_by(xs::add);
  scatter_by(xs::maximum);
  scatter_by([](const V&, const V& update) { return update; });
}

TEST_CASE("reductions and windows") {
  const auto fold_by = [](const auto& combine, double initial) {
    try_cases(real, [&](Case& c) {
      return xs::reduce<>(c.x(), c.maybe() ? V(c.builder.constant(initial)) : c.x({}), combine,
                          c.maybe() ? Dims{c.axis} : c.shuffled(c.rank));
    });
    try_cases(
        real,
        [&](Case& c) {
          return xs::reduce_window<>(c.x(), c.maybe() ? V(c.builder.constant(initial)) : c.x({}), combine,
                                     window_for(c, c.sizes, c.maybe()));
        },
        16);
  };
  fold_by(xs::add, 0);
  fold_by(xs::multiply, 1);
  fold_by(xs::maximum, -1);
  fold_by(xs::minimum, 0.5);
  try_cases(real, [](Case& c) { return xs::reduce<0>(c.x({7, 2}), -1e3, soft_maximum); });
  try_cases(real, [](Case& c) { return xs::cumsum<-1>(c.x()); });
  try_cases(real, [](Case& c) {
    const xs::Window window = window_for(c, c.sizes, false);
    const V x = c.x();
    return xs::select_and_scatter<>(x, xs::reduce_window<>(x, 0, xs::add, window), c.x({}), xs::ge, xs::add, window);
  });
}

TEST_CASE("sorting") {
  try_cases(real, [](Case& c) -> V {
    return xs::sort<>(c.x(), c.x(), [](const V& a, const V& b, const V&, const V&) { return a < b; }, c.axis);
  });
  try_cases(real, [](Case& c) -> V { return xs::topk<>(c.x(), c.among(1, c.sizes.back())); });
}

TEST_CASE("dot") {
  try_cases(
      real_and_complex,
      [](Case& c) {
        const Dims sizes = c.list(6, 1, 3), left = c.shuffled(5), right = c.shuffled(4);
        const Dims lhs = xs::detail::permute(sizes, {0, 1, 2, 3, 4}), rhs = xs::detail::permute(sizes, {0, 1, 2, 5});
        const auto placed = [](const Dims& all, const Dims& places) {
          return xs::detail::permute(all, xs::detail::inverse_permutation(places));
        };
        return xs::dot_general<>(c.x(placed(lhs, left)), c.x(placed(rhs, right)),
                                 xs::DotDims{{left[1], left[2]}, {right[1], right[2]}, {left[0]}, {right[0]}});
      },
      12);
}

TEST_CASE("convolution") {
  try_cases(
      real_and_complex,
      [](Case& c) {
        const std::int64_t spatial = c.among(1, 2), groups = c.among(1, 3), features = c.among(1, 2);
        const bool groups_batch = c.maybe();
        const Dims image = c.list(spatial, 2, 5);
        xs::Window window = window_for(c, image, true);
        window.reversal = c.list(spatial, 0, 1);
        const Dims in = c.shuffled(spatial + 2), kernel = c.shuffled(spatial + 2), out = c.shuffled(spatial + 2);
        const auto rest = [&](const Dims& all) { return xs::detail::permute(all, xs::detail::range(2, spatial + 2)); };
        const auto placed = [&](const Dims& two, const Dims& others, const Dims& places) {
          return c.x(xs::detail::permute(xs::detail::joined(two, others), xs::detail::inverse_permutation(places)));
        };
        return xs::convolution<>(
            placed({groups_batch ? 2 * groups : 2, groups_batch ? features : features * groups}, image, in),
            placed({features, groups * c.among(1, 2)}, window.sizes, kernel), window,
            xs::ConvDims{in[0], in[1], rest(in), kernel[0], kernel[1], rest(kernel), out[0], out[1], rest(out)},
            groups_batch ? xs::ConvGroups{1, groups} : xs::ConvGroups{groups, 1});
      },
      30);
}

TEST_CASE("Fourier transforms") {
  for (const auto type : {xs::FftType::fft, xs::FftType::ifft, xs::FftType::rfft, xs::FftType::irfft})
    try_cases(real, [&](Case& c) {
      const Dims lengths = xs::detail::permute(c.sizes, xs::detail::range(c.axis, c.rank));
      if (type == xs::FftType::irfft) c.sizes.back() = c.sizes.back() / 2 + 1;
      if (type != xs::FftType::rfft) c.type = ElementType::c128;
      return xs::fft<>(c.x(), type, lengths);
    });
}

TEST_CASE("batch normalisation") {
  try_cases(
      real,
      [](Case& c) -> V {
        const V x = c.x({3, 2, 2}), scale = c.x({2});
        const auto [y, mean, variance] = xs::batch_norm_training<xs::BatchNorm{1, 0.1F}>(x, scale, c.x({2}));
        return xs::tuple(xs::batch_norm_inference<xs::BatchNorm{2, 0.1F}>(x, scale, mean, mean, variance),
                         xs::batch_norm_grad<xs::BatchNorm{1, 0.1F}>(x, scale, mean, variance, y * x));
      },
      1);
}

TEST_CASE("linear systems") {
  try_cases(real_and_complex, [](Case& c) {
    const V a = c.far_from_singular(3, 3);
    return c.maybe() ? xs::cholesky(a) : xs::cholesky_upper(a);
  });
  try_cases(
      real_and_complex,
      [](Case& c) {
        const xs::TriangularSolveOptions options{c.maybe(), c.maybe(), c.maybe(),
                                                 static_cast<xs::Transposition>(c.among(0, 2))};
        return xs::triangular_solve<>(c.far_from_singular(3, 3), c.x(options.left_side ? Dims{2, 3, 2} : Dims{2, 2, 3}),
                                      options);
      },
      24);
  try_cases(
      real_and_complex,
      [](Case& c) -> V {
        const V a = xs::reverse<1>(c.far_from_singular(3, 3));
        return xs::tuple(xs::solve(a, c.x({2, 3})), xs::det(a));
      },
      3);
}

// A vector of eigh or svd may turn by any phase, so it is held by what does not depend on that.
TEST_CASE("factorisations") {
  const auto any_matrix = [](Case& c) { return c.far_from_singular(c.among(2, 3), c.among(2, 3)); };
  try_cases(real_and_complex, [&](Case& c) -> V { return xs::lu(xs::reverse<1>(any_matrix(c))); });
  try_cases(real_and_complex, [&](Case& c) -> V { return xs::qr(any_matrix(c)); }, 9);
  try_cases(
      real_and_complex,
      [](Case& c) -> V {
        const auto [values, vectors] = xs::eigh(c.far_from_singular(3, 3));
        return xs::tuple(values, vectors * c.conjugate(xs::reverse<1>(vectors)));
      },
      3);
  try_cases(real_and_complex, [&](Case& c) -> V { return xs::pinv(any_matrix(c)); }, 9);
  try_cases(real_and_complex, [](Case& c) { return xs::lstsq(c.far_from_singular(3, c.among(2, 4)), c.x({2, 3})); });
}

TEST_CASE("loops and conditionals") {
  try_cases(
      real,
      [](Case& c) -> V {
        const V w = c.x();
        const auto step = [&](const auto& carry, const auto& x) {
          return xs::tuple(xs::tanh(carry * w + x), carry * x);
        };
        return xs::scan(step, c.x(), c.x(xs::detail::joined(Dims{c.among(1, 3)}, c.sizes)));
      },
      3);
  try_cases(
      real,
      [](Case& c) {
        const std::int64_t start = c.among(-2, 2), limit = c.among(-6, 6), stride = c.among(1, 3);
        const bool is_upwards = c.maybe();
        const auto goes_on = [&](const V& state) {
          return is_upwards ? state.element(0) <= limit : limit < state.element(0);
        };
        const auto body = [&](const V& state) -> V {
          const V i = state.element(0), a = state.element(1), b = state.element(2);
          const V next = xs::conditional(xs::eq(i & 1, 0), a, xs::sine, b, [&](const V& other) { return other * a; });
          return xs::tuple(is_upwards ? i + stride : i - stride, b, next);
        };
        return xs::while_loop(goes_on, body, V(xs::tuple(start, c.x(), xs::ones_like(c.x()))));
      },
      10);
}

TEST_CASE("a loop that multiplies by weights, from either side and in batches") {
  try_cases(
      real_and_complex,
      [](Case& c) -> V {
        const V w = c.x({4, 4}), each = c.x({2, 4, 4});
        const auto step = [&](const auto& carry, const auto& x) {
          const auto mixed = xs::matmul(each, xs::expand_dims<-1>(x));
          return xs::tuple(xs::tanh(xs::matmul(w, carry) / 4 + xs::sum<0, 2>(mixed) / 8), xs::matmul(carry, w) + w[0]);
        };
        return xs::scan(step, c.x({4}), c.x({3, 2, 4}));
      },
      3);
}

TEST_CASE("everyday functions") {
  try_cases(
      real,
      [](Case& c) -> V {
        const V x = c.x({2, 4, 4, 2});
        return xs::tuple(xs::softmax(x), xs::logsumexp<1>(x), xs::layer_norm(x, c.x({2})), xs::gelu(x),
                         xs::gelu_exact(x), xs::relu(x), xs::stddev<1>(x), xs::norm(x),
                         xs::max_pool2d<3, 2, xs::same>(x), xs::average_pool2d<3, 2, xs::same>(x));
      },
      2);
}

}  // namespace each_op
