// What dlpack_numpy.py calls through ctypes.
#include "xshape/extras/dlpack.hpp"

namespace xs = xshape;

/// The same memory, by way of a LiteralView.
extern "C" DLManagedTensor* round_trip(const DLManagedTensor* array) {
  return xs::to_dlpack(xs::from_dlpack(array->dl_tensor).value()).value();
}

/// A copy in row-major order, which the caller owns.
extern "C" DLManagedTensor* copy(const DLManagedTensor* array) {
  return xs::to_dlpack(xs::Literal(xs::from_dlpack(array->dl_tensor).value())).value();
}
