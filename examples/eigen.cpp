// Eigen's matrices as operands and results of xshape's ops, and a tensor as an Eigen matrix. Nothing is copied to
// convert.
#include <Eigen/Core>
#include <iostream>
#include <xshape/tensor.hpp>

namespace xs = xshape;
using namespace xshape::types;

constexpr xs::Dim size_of(int eigen_size) { return eigen_size == Eigen::Dynamic ? dyn : xs::Dim(eigen_size); }

/// A matrix, a map or a block, in either storage order. Its fixed sizes stay static.
template <class Matrix>
auto view_of(Matrix& matrix) {
  using T = std::remove_pointer_t<decltype(matrix.data())>;
  using View = xs::TensorView<T, size_of(Matrix::RowsAtCompileTime), size_of(Matrix::ColsAtCompileTime)>;
  return View::from({.type = xs::element_type_of<T>,
                     .data = reinterpret_cast<std::byte*>(const_cast<typename Matrix::Scalar*>(matrix.data())),
                     .sizes = {matrix.rows(), matrix.cols()},
                     .strides = {matrix.rowStride(), matrix.colStride()}});
}

int main() {
  Eigen::Matrix<float, Eigen::Dynamic, 3> points(2, 3);
  points << 1, 2, 3, 4, 5, 6;
  const Eigen::Matrix3f swap_xy{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}};

  // Eigen to xshape. With a Matrix4f, this line would not compile.
  Tensor<f32, dyn, 3> moved = xs::dot(view_of(points), view_of(swap_xy));
  std::cout << xs::to_string(moved.shape()) << '\n' << moved << '\n';

  // Assigning to a view writes into Eigen's memory.
  view_of(points) = xs::maximum(moved, 3);
  std::cout << points << '\n';

  // xshape to Eigen: a tensor is dense and row-major.
  const Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, 3, Eigen::RowMajor>> mapped(moved.data(), moved.dim(0), 3);
  std::cout << mapped.colwise().sum() << '\n';
}
