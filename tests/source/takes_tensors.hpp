// Compiles a function that `xshape print --cpp` wrote, and includes no more than any such header does.
#pragma once

#include "xshape/tensor.hpp"

template <class... Shapes, class Run>
constexpr bool takes_tensors(xshape::Tuple<Shapes...>, const Run&) {
  return requires(const Run& run, const xshape::tensor_t<Shapes>&... x) { run(x...); };
}
