// Made-up data for the examples, and a way to show results. numpy/samples.py is its twin.
#pragma once

#include <cstdint>
#include <cstdio>

/// Fills a tensor with values between -scale and scale.
template <class Tensor>
Tensor made_up(Tensor tensor, std::int64_t seed, double scale = 1) {
  std::int64_t i = 0;
  for (auto& value : tensor) {
    const std::int64_t step = (7 * i * i + 13 * i + 29 * seed) % 1009;
    value = static_cast<typename Tensor::value_type>(scale * static_cast<double>(step - 504) / 504);
    ++i;
  }
  return tensor;
}

inline void show(const char* label, const auto& values) {
  std::printf("%s:", label);
  for (const auto value : values) std::printf(" %.3f", static_cast<double>(value));
  std::printf("\n");
}
