// Arithmetic on lists of dimension numbers.
#pragma once

#include <cstdint>

#include "xshape/core/small_vector.hpp"

namespace xshape::detail {

/// {start, ..., end - 1}.
XSHAPE_NOINLINE constexpr Dims range(std::int64_t start, std::int64_t end) {
  Dims result;
  for (std::int64_t i = start; i < end; ++i) result.push_back(i);
  return result;
}

/// The dimensions below `rank` that are not in `dims`, in order.
XSHAPE_NOINLINE constexpr Dims complement(const Dims& dims, std::int64_t rank) {
  Dims result;
  for (std::int64_t i = 0; i < rank; ++i)
    if (!dims.contains(i)) result.push_back(i);
  return result;
}

constexpr bool is_permutation(const Dims& dims, std::int64_t rank) {
  return dims.size() == rank && complement(dims, rank).empty();
}

/// result[i] == values[positions[i]].
template <class T>
XSHAPE_NOINLINE constexpr SmallVector<T> permute(const SmallVector<T>& values, const Dims& positions) {
  SmallVector<T> result;
  for (const std::int64_t position : positions) result.push_back(values[position]);
  return result;
}

/// permute(permute(values, p), inverse_permutation(p)) == values.
constexpr Dims inverse_permutation(const Dims& permutation) {
  Dims result = permutation;
  for (std::int64_t i = 0; i < permutation.size(); ++i) result[permutation[i]] = i;
  return result;
}

template <class T>
XSHAPE_NOINLINE constexpr SmallVector<T> joined(SmallVector<T> first, const SmallVector<T>& second) {
  first.append(second);
  return first;
}

/// For the sizes of a valid shape, whose product fits unless one of them is 0; then it is 0.
constexpr std::int64_t product(const Dims& sizes) {
  std::uint64_t result = 1;
  for (const std::int64_t size : sizes) result *= static_cast<std::uint64_t>(size);
  return static_cast<std::int64_t>(result);
}

/// In elements, for the sizes of a valid shape.
XSHAPE_NOINLINE constexpr Dims row_major_strides(const Dims& sizes) {
  Dims strides = sizes;
  std::uint64_t stride = 1;
  for (std::int64_t i = sizes.size() - 1; i >= 0; --i) {
    strides[i] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(sizes[i]);
  }
  return strides;
}

/// Steps `index` to the next one in row-major order. After the last it gives false, and all zeros again.
constexpr bool advance(Dims& index, const Dims& sizes) {
  for (std::int64_t i = sizes.size() - 1; i >= 0; --i) {
    if (++index[i] < sizes[i]) return true;
    index[i] = 0;
  }
  return false;
}

}  // namespace xshape::detail
