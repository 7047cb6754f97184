// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"

// ============================================== xshape/extras/eigen.hpp ==============================================
// Eigen's matrices, maps and blocks as views, and as arrays that `match` and `shaped` take. Nothing is copied.

#include <Eigen/Core>
#include <cstdint>
#include <type_traits>

namespace xshape {
namespace detail {

template <class T>
concept eigen_dense = std::is_base_of_v<Eigen::DenseBase<T>, T>;

template <int size>
inline constexpr Dim eigen_size = size == Eigen::Dynamic ? dyn : Dim(larger(size, 0));

}  // namespace detail

/// Always of rank 2: a vector is a matrix with one column or one row. Fixed sizes stay static.
template <detail::eigen_dense Matrix>
struct ArrayTraits<Matrix> {
  using shape_type =
      Shape<native_t<element_type_of<typename Matrix::Scalar>>, detail::eigen_size<Matrix::RowsAtCompileTime>,
            detail::eigen_size<Matrix::ColsAtCompileTime>>;

  static std::int64_t size(const Matrix& matrix, std::int64_t i) { return i == 0 ? matrix.rows() : matrix.cols(); }
};

/// Of a matrix, a map or a block, in either storage order, and with that same shape. It must not outlive the elements.
template <class Matrix>
  requires detail::eigen_dense<std::remove_cvref_t<Matrix>> &&
           (std::is_reference_v<Matrix> || !std::is_base_of_v<Eigen::PlainObjectBase<Matrix>, Matrix>)
auto from_eigen(Matrix&& matrix) {
  using T = std::remove_pointer_t<decltype(matrix.data())>;
  using View = typename detail::ViewOf<T, typename ArrayTraits<std::remove_cvref_t<Matrix>>::shape_type>::Type;
  return View(detail::Blank{}, matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()});
}

}  // namespace xshape
