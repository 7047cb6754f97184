// The shapes that both libraries are timed on.
#pragma once

#include <vector>

#include "../timing.hpp"

namespace benchmarks::inference {

inline constexpr const char* image = "f32[8,56,56,64]";
inline constexpr const char* kernel = "f32[3,3,64,128]";
inline constexpr const char* lhs = "f32[8,128,64]";
inline constexpr const char* rhs = "f32[8,64,256]";
inline constexpr const char* text = "f32[8,56,56,64]{3,2,1,0}";

/// image + image; lhs times rhs, batched; image and kernel convolved, with stride 2 and padding 1; parsing text.
std::vector<Rival> xla_rivals();

}  // namespace benchmarks::inference
