// Tensors as text, the way NumPy prints them.
#pragma once

#include <iosfwd>

#include "xshape/literal/print.hpp"
#include "xshape/tensor/tensor.hpp"

namespace xshape {

template <tensor_like T>
Text to_string(const T& tensor) {
  return to_string(LiteralView(detail::brief_view(tensor)));
}

template <class Traits, tensor_like T>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const T& tensor) {
  return out << to_string(tensor);
}

}  // namespace xshape
