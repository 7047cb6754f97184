// The largest shapes that are valid. The limits keep recursion shallow and memory small whatever the input.
#pragma once

#include <cstdint>

namespace xshape {

inline constexpr std::int64_t max_rank = 64;

/// `f32[]` has depth 0 and `(f32[])` depth 1.
inline constexpr std::int64_t max_tuple_depth = 64;

/// Counted at all depths. Without it, each `tuple(t, t)` in a row would double the memory that a shape takes.
inline constexpr std::int64_t max_tuple_elements = 65536;

/// The characters of a named size in its one spelling, which leave a Dim 64 bytes; and how deep its parentheses nest.
inline constexpr std::int64_t max_formula_length = 55;
inline constexpr std::int64_t max_formula_depth = 16;

}  // namespace xshape
