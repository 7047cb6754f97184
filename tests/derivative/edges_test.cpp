// Every differentiable function at the points where training starts: zeros, whole numbers, ties, and the very large
// and small.
#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "xshape/xshape.hpp"

namespace edges {
namespace {

namespace xs = xshape;
using namespace xshape::types;
using V = xs::DynValue;
using Point = std::vector<double>;

const Point moderate = {0, 1, -1, 2, -2, 3, 0.5, -0.5};
const Point extreme = {1e-8, 1e-30, -1e-30, 1e-120, 9, 40, -40, 90, -90, 800, -800, 1e30, -1e30, 1e120};

/// What finite differences say of a slope, at one size of step.
struct Measured {
  double slope = 0;
  double error = INFINITY;  // which it stays where the function is not smooth
};

/// A function of one f64 vector. Its results are weighed to give a scalar, whose slopes are taken in every way there
/// is.
class Subject {
 public:
  Subject(std::int64_t size, const std::function<V(const V&)>& function) : size_(size) {
    xs::Builder builder;
    const V y =
        xs::flatten(xs::expand_dims<0>(function(builder.parameter(xs::DynShape(xs::ElementType::f64, {size})))));
    value_ = builder.build(xs::sum(y * (1.25 + xs::iota_like<0, f64>(y)))).value();
    reverse_ = xs::compile(xs::grad(value_)).value();
    forward_ = xs::jvp(value_).value();
    like_reverse_ = {xs::jacobian(value_).value(), xs::grad(xs::parse_hlo(xs::to_hlo(value_).value())).value(),
                     xs::grad(xs::parse_stablehlo(xs::to_stablehlo(value_).value())).value()};
  }

  /// Whether the function is smooth there.
  bool check_at(const Point& x) const {
    CAPTURE(literal(x));
    std::vector<Measured> measured;
    for (std::size_t i = 0; i < x.size(); ++i) {
      measured.push_back(best_measured(x, i));
      if (std::isinf(measured[i].error)) return false;
    }
    const xs::Literal gradient = reverse_.run({literal(x)}).value();
    std::vector<xs::Literal> others;
    others.reserve(like_reverse_.size());
    for (const xs::Computation& other : like_reverse_) others.push_back(xs::evaluate(other, {literal(x)}).value());
    for (std::size_t i = 0; i < x.size(); ++i) {
      CAPTURE(i);
      Point unit(x.size());
      unit[i] = 1;
      Point slopes{element(gradient, i),
                   xs::evaluate(forward_, {literal(x), literal(unit)}).value().elements()[1].get<f64>()};
      for (const xs::Literal& other : others) slopes.push_back(element(other, i));
      for (const double slope : slopes) CHECK(std::abs(slope - measured[i].slope) <= measured[i].error);
    }
    return true;
  }

  /// Each of the `values` in every place at once, and then seeded mixtures of moderate ones with one of them.
  void sweep(const Point& values) const {
    static std::mt19937 random(5);
    int smooth = 0;
    for (const double value : values) {
      Point x(static_cast<std::size_t>(size_), value);
      smooth += check_at(x) ? 1 : 0;
      for (int trial = 0; trial < 3 && size_ > 1; ++trial) {
        for (double& each : x) each = moderate[random() % moderate.size()];
        x[random() % x.size()] = value;
        smooth += check_at(x) ? 1 : 0;
      }
    }
    CHECK(smooth > 0);
  }

 private:
  static xs::Literal literal(const Point& x) { return xs::Literal::from<f64>({std::ssize(x)}, x); }
  static double element(const xs::Literal& x, std::size_t i) {
    return reinterpret_cast<const double*>(x.view().data)[i];
  }

  Measured measured(Point x, std::size_t i, double step) const {
    const double centre = x[i];
    const auto at = [&](double steps) {
      x[i] = centre + steps * step;
      return xs::evaluate(value_, {literal(x)}).value().get<f64>();
    };
    const double far_left = at(-2), left = at(-1), middle = at(0), right = at(1), far_right = at(2);
    const double slope = (right - left) / (2 * step), coarse = (far_right - far_left) / (4 * step);
    const double noise = 1e-13 * (std::abs(middle) + std::abs(right)) / step;
    const double drift = std::abs(slope - coarse);
    const double bend = std::abs(right - 2 * middle + left) / step;  // which shrinks with the step, except at a kink
    const double coarse_bend = std::abs(far_right - 2 * middle + far_left) / (2 * step);
    const bool is_smooth =
        std::isfinite(slope) && drift <= 1e-4 * std::abs(slope) + noise && bend <= 0.6 * coarse_bend + noise;
    return is_smooth ? Measured{slope, 1e-7 * std::abs(slope) + drift + noise + 1e-12} : Measured{};
  }

  /// A step that is too long may hide a pole, and one that is too short sees only rounding.
  Measured best_measured(const Point& x, std::size_t i) const {
    const Measured by_one = measured(x, i, 1e-6 * std::fmax(1, std::abs(x[i]) * 1e-4));
    if (x[i] == 0 || (std::abs(x[i]) > 1e-4 && std::abs(x[i]) < 1e4)) return by_one;
    const Measured by_size = measured(x, i, 1e-6 * std::abs(x[i]));
    if (std::isinf(by_size.error)) return by_size;
    return std::abs(x[i]) < 1 && by_one.error < by_size.error && std::abs(by_one.slope - by_size.slope) <= by_size.error
               ? by_one
               : by_size;
  }

  std::int64_t size_;
  xs::Computation value_, forward_;
  xs::Executable reverse_;
  std::vector<xs::Computation> like_reverse_;
};

void sweep(const char* name, std::int64_t size, const std::function<V(const V&)>& function,
           bool takes_extremes = true) {
  INFO(std::string(name));
  const Subject subject(size, function);
  subject.sweep(moderate);
  if (takes_extremes) subject.sweep(extreme);
}

/// A function of x and y, as JAX exports it, that gives %r. Each T stands for the type.
V exported(std::string body, const V& x, const V& y) {
  body = "func.func @main(%x: T, %y: T) -> T {\n" + body + "\nreturn %r : T\n}";
  std::string text;
  for (const char c : body) text += c == 'T' ? std::string("tensor<f64>") : std::string(1, c);
  return x.builder().call(xs::parse_stablehlo(text).value(), std::vector{x, y});
}

V square(const V& x) { return xs::reshape<2, 2>(x); }

}  // namespace

TEST_CASE("elementwise ops at special points") {
  for (const xs::detail::OpInfo& op : xs::detail::op_table) {
    using enum xs::Opcode;
    if (!xs::detail::derivative::has_partials(op.opcode)) continue;
    const bool is_periodic = op.opcode == sine || op.opcode == cosine || op.opcode == tan || op.opcode == remainder;
    const auto applied = [&](const V& x) {
      std::vector<V> operands;
      while (std::ssize(operands) < op.arity) operands.push_back(x[std::ssize(operands)]);
      return x.builder().emit(op.opcode, operands, {});
    };
    sweep(op.name, op.arity, applied, !is_periodic && op.opcode != power);
  }
  sweep("a power of a positive number", 2, [](const V& x) { return xs::pow(xs::sqrt(x[0]), x[1]); });
}

TEST_CASE("chlo functions at special points") {
  for (const char* name : {"square", "erfc", "erf_inv", "lgamma", "digamma", "bessel_i1e"})
    sweep(name, 1, [&](const V& x) { return exported("%r = chlo." + std::string(name) + " %x : T -> T", x[0], x[0]); });
  const auto binary = [](const std::string& name, const V& x, const V& y) {
    return exported("%r = chlo." + name + " %x, %y : T, T -> T", x, y);
  };
  for (const double order : {0, 1, 2})
    sweep("polygamma", 1, [&](const V& x) { return binary("polygamma", x.builder().constant(order), x[0]); });
  sweep("zeta", 2, [&](const V& x) { return binary("zeta", x[0] + 3.5, x[1] + 2.5); }, false);
  sweep("next_after", 1, [&](const V& x) { return binary("next_after", x[0], x.builder().constant(5.0)); });
}

TEST_CASE("JAX's smooth functions with kinks inside, and their second derivatives") {
  const auto log_add_exp = [](const V& a, const V& b) {
    return xs::maximum(a, b) + xs::log1p(xs::exp(-xs::abs(a - b)));
  };
  const auto softplus = [&](const V& x) { return log_add_exp(x[0], xs::zeros_like(x[0])); };
  const auto sigmoid = [](const V& x) { return 1 / (1 + xs::exp(-x[0])); };
  sweep("logaddexp", 2, [&](const V& x) { return log_add_exp(x[0], x[1]); }, false);
  sweep("softplus", 1, softplus);
  sweep("its slope", 1, [&](const V& x) { return xs::grad(softplus)(x); });
  sweep("sigmoid", 1, sigmoid);
  sweep("its slope", 1, [&](const V& x) { return xs::grad(sigmoid)(x); });
  sweep("silu", 1, [&](const V& x) { return x[0] * sigmoid(x); });
  sweep("a logistic loss", 1,
        [](const V& x) { return xs::maximum(x, 0) - 0.3 * x + xs::log(1 + xs::exp(-xs::abs(x))); });
  sweep("Huber's loss", 1, [](const V& x) { return xs::clip(x, -1, 1) * (x - 0.5 * xs::clip(x, -1, 1)); });
}

TEST_CASE("activations and reductions at special points") {
  sweep("relu", 1, xs::relu);
  sweep("gelu", 1, xs::gelu);
  sweep("gelu_exact", 1, xs::gelu_exact);
  sweep("its slope", 1, [](const V& x) { return xs::grad(xs::gelu_exact)(x[0]); });
  sweep("softmax", 3, [](const V& x) { return xs::softmax(x); });
  sweep("log_softmax", 3, [](const V& x) { return xs::log_softmax(x); });
  sweep("logsumexp", 3, [](const V& x) { return xs::logsumexp(x); });
  sweep("layer_norm", 3, [](const V& x) { return xs::layer_norm(x); }, false);
  sweep("sum and mean", 3, [](const V& x) { return xs::cumsum<0>(x) + xs::sum(x) * xs::mean(x); });
  sweep("max", 3, [](const V& x) { return xs::max(x); });
  sweep("min", 3, [](const V& x) { return xs::min(x); });
  sweep("prod", 3, [](const V& x) { return xs::prod(x); }, false);
  sweep("var", 3, [](const V& x) { return xs::var(x); }, false);
  sweep("stddev", 3, [](const V& x) { return xs::stddev(x); });
  sweep("norm", 2, [](const V& x) { return xs::norm(x); });
  sweep("sort", 3, [](const V& x) { return xs::sort<0>(x, xs::lt); });
  for (const bool is_backwards : {false, true})
    sweep("a running maximum", 4, [&](const V& x) {
      return xs::reduce_window<>(x, -INFINITY, xs::maximum,
                                 xs::Window{{4}, {1}, {is_backwards ? 0 : 3}, {is_backwards ? 3 : 0}});
    });
  sweep(
      "pooling and convolution", 4,
      [](const V& x) {
        const V image = xs::reshape<1, 2, 2, 1>(x);
        return xs::max_pool2d(image) + xs::average_pool2d(image) * xs::conv2d(image, xs::reshape<2, 2, 1, 1>(x));
      },
      false);
  sweep("indexing", 4,
        [](const V& x) { return xs::update<0>(xs::roll<1>(x), 2, x[0] * x[1]) * xs::where(x > 5, 0, x); });
}

TEST_CASE("functions of matrices at special points, singular ones included") {
  sweep("det", 4, [](const V& x) { return xs::det(square(x)); }, false);
  sweep("det of three", 9, [](const V& x) { return xs::det(xs::reshape<3, 3>(x)); }, false);
  sweep(
      "products", 4,
      [](const V& x) { return xs::matmul(square(x), xs::tril(square(x))) * xs::matrix_trace(square(x)); }, false);
  const auto near_identity = [](const V& x) { return square(x) / 8 + xs::eye_like(square(x)); };
  sweep("inverse", 4, [&](const V& x) { return xs::inverse(near_identity(x)); }, false);
  sweep("solve", 4, [&](const V& x) { return xs::solve(near_identity(x), square(x)); }, false);
  sweep("cholesky", 4, [&](const V& x) { return xs::cholesky(near_identity(x)); }, false);
  sweep("lu", 4, [&](const V& x) { return get<2>(xs::lu(near_identity(x))); }, false);
  sweep("pinv", 4, [&](const V& x) { return xs::pinv(near_identity(x)); }, false);
  const auto tall = [&](const V& x) { return xs::concatenate<0>(near_identity(x), square(x)); };
  sweep("qr", 4, [&](const V& x) { return xs::abs(get<1>(xs::qr(tall(x)))) * xs::eye_like(square(x)); }, false);
  sweep("pinv of a wide matrix", 4, [&](const V& x) { return xs::pinv(xs::matrix_transpose(tall(x))); }, false);
  sweep("lstsq", 4, [&](const V& x) { return xs::lstsq(tall(x), x + 1); }, false);
}

TEST_CASE("slopes whose squares are out of range") {
  const auto slope = [](const auto& function, auto... x) { return xs::grad(function)(Tensor<f32>::filled(x)...)(); };
  CHECK(slope(xs::asinh, -1e30f) * 1e30 == doctest::Approx(1));
  CHECK(slope(xs::atan2, 1e30f, 1e30f) * 1e30 == doctest::Approx(0.5));
  CHECK(slope(xs::atan2, 1e-30f, 1e-30f) * 1e-30 == doctest::Approx(0.5));
}

TEST_CASE("more ties than a narrow float can count share the whole slope") {
  const auto shares = xs::grad([](const auto& x) { return 1024 * xs::max(x); })(Tensor<f16, dyn>(131'072));
  CHECK(xs::sum(xs::convert<f32>(shares))() == 1024);
}

}  // namespace edges
