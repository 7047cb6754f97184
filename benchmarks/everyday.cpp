// Times the attention example, and the Kalman step beside Eigen's fixed-size matrices. everyday.py adds jax.jit.
#include <Eigen/Dense>
#include <cstdio>
#include <cstring>
#include <tuple>

#include "../examples/attention.hpp"
#include "../examples/kalman.hpp"
#include "../examples/samples.hpp"
#include "timing.hpp"

namespace xs = xshape;
using namespace xshape::types;
using benchmarks::keep;
using benchmarks::repeated;

namespace {

void time_attention() {
  using Square = Tensor<f32, 768, 768>;
  const std::tuple weights(made_up(Square(), 1, 0.05), made_up(Square(), 2, 0.05), made_up(Square(), 3, 0.05),
                           made_up(Square(), 4, 0.05));
  const auto x = made_up(Tensor<f32, dyn, 768>(128), 0);
  Tensor<f32, dyn, 768> y(128);
  const xs::Executable compiled = xs::compile(xs::trace(attention<12, 64>, x, weights)).value();
  const auto run = [&] { compiled.run(xs::inputs(x, weights), xs::outputs(y)).value(); };
  const double seconds = benchmarks::best_seconds({repeated(run)}, 0.5)[0];
  std::printf("attention %.4f ms, last value %.6f\n", 1e3 * seconds, static_cast<double>(y(127, 767)));
}

template <int rows, int columns>
Eigen::Matrix<double, rows, columns> to_eigen(const auto& tensor) {
  return Eigen::Matrix<double, columns, rows>(tensor.data()).transpose();
}

bool time_kalman() {
  const std::tuple model(xs::eye<f64, 6>() + made_up(Tensor<f64, 6, 6>(), 1, 0.01), 0.01 * xs::eye<f64, 6>(),
                         made_up(Tensor<f64, 3, 6>(), 2), 0.25 * xs::eye<f64, 3>());
  const auto z = made_up(Tensor<f64, 3>(), 3);
  const auto x = made_up(Tensor<f64, 6>(), 4);
  const auto p = xs::eye<f64, 6>();
  std::tuple<Tensor<f64, 6>, Tensor<f64, 6, 6>> at_once;
  auto planned = at_once;
  const xs::Executable step = xs::compile(xs::trace(kalman_step, x, p, z, model)).value();

  const auto f = to_eigen<6, 6>(std::get<0>(model));
  const auto q = to_eigen<6, 6>(std::get<1>(model));
  const auto h = to_eigen<3, 6>(std::get<2>(model));
  const auto r = to_eigen<3, 3>(std::get<3>(model));
  const auto eigen_z = to_eigen<3, 1>(z);
  const auto eigen_x = to_eigen<6, 1>(x);
  const auto eigen_p = to_eigen<6, 6>(p);
  Eigen::Matrix<double, 6, 1> next_x;
  Eigen::Matrix<double, 6, 6> next_p;
  for (const void* data :
       std::initializer_list<const void*>{&model, &z, &x, &p, &f, &q, &h, &r, &eigen_z, &eigen_x, &eigen_p, &next_p})
    keep(data);

  const auto with_eigen = [&] {
    const Eigen::Matrix<double, 6, 1> guess = f * eigen_x;
    const Eigen::Matrix<double, 6, 6> doubt = f * eigen_p * f.transpose() + q;
    const Eigen::Matrix<double, 3, 6> seen = h * doubt;
    const Eigen::Matrix<double, 6, 3> gain = (seen * h.transpose() + r).llt().solve(seen).transpose();
    next_x = guess + gain * (eigen_z - h * guess);
    next_p = doubt - gain * seen;
    keep(&next_x);
  };
  const auto on_tensors = [&] {
    at_once = kalman_step(x, p, z, model);
    keep(&at_once);
  };
  const auto compiled = [&] { step.run(xs::inputs(x, p, z, model), xs::outputs(planned)).value(); };
  const auto seconds = benchmarks::best_seconds({repeated(with_eigen), repeated(on_tensors), repeated(compiled)}, 0.5);
  std::printf("Kalman step: Eigen %.0f ns, on tensors %.0f ns, compiled %.0f ns\n", 1e9 * seconds[0], 1e9 * seconds[1],
              1e9 * seconds[2]);
  const std::tuple expected(TensorView<f64, 6>(next_x.data()), TensorView<f64, 6, 6>::column_major(next_p.data()));
  return xs::all_close(at_once, expected) && xs::all_close(planned, expected);
}

}  // namespace

int main(int count, char** arguments) {
  time_attention();
  if (count > 1 && std::strcmp(arguments[1], "attention") == 0) return 0;
  return time_kalman() ? 0 : 1;
}
