// Eigen's matrices as operands and results of xshape's ops, and a tensor as an Eigen matrix. Nothing is copied to
// convert.
#include <Eigen/Core>
#include <iostream>
#include <xshape/extras/eigen.hpp>

namespace xs = xshape;
using namespace xshape::types;

int main() {
  Eigen::Matrix<float, Eigen::Dynamic, 3> points(2, 3);
  points << 1, 2, 3, 4, 5, 6;
  const Eigen::Matrix3f swap_xy{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}};

  // Eigen to xshape. With a Matrix4f, this line would not compile.
  Tensor<f32, dyn, 3> moved = xs::dot(xs::from_eigen(points), xs::from_eigen(swap_xy));
  std::cout << xs::to_string(moved.shape()) << '\n' << moved << '\n';

  // A signature checks Eigen's types and sizes as they are.
  std::cout << xs::match<"f32[n,d], f32[d,d] -> f32[n,d]">(points, swap_xy)["n*d"] << " coordinates\n";

  // Assigning to a view writes into Eigen's memory.
  xs::from_eigen(points) = xs::maximum(moved, 3);
  std::cout << points << '\n';

  // xshape to Eigen: a tensor is dense and row-major.
  const Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, 3, Eigen::RowMajor>> mapped(moved.data(), moved.dim(0), 3);
  std::cout << mapped.colwise().sum() << '\n';
}
