// Small tensors with known values, and the message of an error that is thrown.
#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <ostream>
#include <string>

#include "xshape/tensor.hpp"

namespace xs = xshape;
using namespace xshape::types;

/// Multiples of 1/8 from -2.5 to 2.5, in no simple order.
template <class T>
constexpr T filled_with_samples(T tensor, std::int64_t seed = 0) {
  std::int64_t i = 0;
  for (auto& value : tensor) {
    value = static_cast<typename T::value_type>(static_cast<double>((7 * i * i + 13 * i + 29 * seed) % 41 - 20) / 8);
    ++i;
  }
  return tensor;
}

template <xs::Dim... sizes>
constexpr Tensor<f32, sizes...> sample(std::int64_t seed = 0) {
  return filled_with_samples(Tensor<f32, sizes...>(), seed);
}

inline std::string message_of(const auto& action) {
  try {
    action();
  } catch (const xs::Error& error) {
    return error.message();
  }
  return "nothing was thrown";
}
