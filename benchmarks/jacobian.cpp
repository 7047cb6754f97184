// Static 6x6 Jacobians, beside Eigen's AutoDiffScalar. Prints xshape's time over Eigen's, once the results agree.
#include <Eigen/Dense>
#include <cstdio>
#include <cstdlib>
#include <unsupported/Eigen/AutoDiff>
#include <xshape/xshape.hpp>

#include "timing.hpp"

namespace xs = xshape;
using namespace xshape::types;

namespace {

using Square = Eigen::Matrix<double, 6, 6, Eigen::RowMajor>;
using Active = Eigen::AutoDiffScalar<Eigen::Matrix<double, 6, 1>>;
using State = Eigen::Matrix<Active, 6, 1>;

void race(const char* name, const auto& in_eigen, const auto& in_xshape) {
  const auto x = Tensor<f64, 6>::from({0.7, -0.4, 0.9, 0.2, -1.1, 0.5});
  const auto eigen = [&] {
    State seeded;
    for (int i = 0; i < 6; ++i) seeded[i] = Active(x(i), 6, i);
    const State y = in_eigen(seeded);
    Square jacobian;
    for (int i = 0; i < 6; ++i) jacobian.row(i) = y[i].derivatives();
    return jacobian;
  };
  const auto ours = [&] { return xs::jacobian(in_xshape)(x); };
  if (!eigen().isApprox(Square::Map(ours().data()))) {
    std::printf("%s differs\n", name);
    std::exit(1);
  }
  const auto rival = [&](const auto& function) {
    return benchmarks::repeated([&] {
      benchmarks::keep(&x);
      const auto result = function();
      benchmarks::keep(&result);
    });
  };
  const auto seconds = benchmarks::best_seconds({rival(eigen), rival(ours)}, 0.3);
  std::printf("%-24s%10.1f%11.1f%7.2f\n", name, 1e9 * seconds[0], 1e9 * seconds[1], seconds[1] / seconds[0]);
}

}  // namespace

int main() {
  std::printf("%-24s%10s%11s%7s\n", "model", "Eigen, ns", "xshape, ns", "ratio");
  race(
      "vehicle",
      [](const State& s) {
        return State{s[0] + 0.1 * s[3] * cos(s[2]),
                     s[1] + 0.1 * s[3] * sin(s[2]),
                     s[2] + 0.1 * s[4],
                     s[3] + 0.1 * s[5],
                     s[4],
                     s[5]};
      },
      [](const auto& s) {
        return xs::stack(s[0] + 0.1 * s[3] * xs::cos(s[2]), s[1] + 0.1 * s[3] * xs::sin(s[2]), s[2] + 0.1 * s[4],
                         s[3] + 0.1 * s[5], s[4], s[5]);
      });
  race(
      "orbit",
      [](const State& s) {
        const Active r = s.head<3>().norm();
        State next;
        next << s.head<3>() + 0.1 * s.tail<3>(), s.tail<3>() - s.head<3>() * Active(0.1 / (r * r * r));
        return next;
      },
      [](const auto& s) {
        const auto place = xs::block<0, 3>(s), speed = xs::block<3, 6>(s);
        const auto r = xs::norm(place);
        return xs::concatenate<0>(place + 0.1 * speed, speed - place * (0.1 / (r * r * r)));
      });
  const auto w = xs::random::normal<f64, 6, 6>(xs::random::key(1));
  const Square same = Square::Map(w.data());
  race(
      "dense layer",
      [&](const State& s) {
        return State(s + State(same * s).unaryExpr([](const Active& each) -> Active { return tanh(each); }));
      },
      [&](const auto& s) { return s + xs::tanh(xs::dot(w, s)); });
}
