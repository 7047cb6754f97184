// An elementwise program as it runs: steps on one block of elements at a time, and where each block comes from and
// goes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/small_vector.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/map/chain.hpp"
#include "xshape/kernels/map/primitive.hpp"

namespace xshape::detail::kernels {

/// Each node has a slot, which holds the address of its elements for the current block.
struct ElementwisePlan {
  /// An input, a constant, an iota, a concatenation or an output.
  struct Stream {
    enum Access : std::uint8_t {
      direct,    // the slot points into the array
      repeated,  // a short period, laid out once in a buffer from which any block can be read
      staged,    // copied to or from a buffer for each block
    };

    Opcode source = Opcode::parameter;
    Access access = direct;
    int slot = 0;
    int array = 0;  // which input or output
    int buffer = 0;
    std::int64_t period = 0;
    bool is_one_strip = false;  // its elements are equal, and only chains read them
    Mover mover{};
    Dims runs{};  // as its node has them
    alignas(8) std::byte constant[8] = {};
  };

  /// A chain of links, or else a primitive.
  struct Step {
    ChainFunction chain = nullptr;
    std::int64_t first_link = 0;
    Primitive primitive{};
    int result = 0;
    int operands[3] = {};
  };

  struct Temporary {
    int slot = 0;
    int buffer = 0;
  };

  std::int64_t scratch_bytes = 0;

  std::int64_t size = 0;
  std::int64_t block = 0;
  std::int64_t row = 0;    // along a row, whatever a chain reads is dense or uniform
  std::int64_t sheet = 0;  // a multiple of `row`; no block crosses a multiple of this
  std::int64_t slot_bytes = 0;
  std::int64_t buffer_bytes = 0;
  SmallVector<Stream> fixed_sources;  // the same for every block
  SmallVector<Stream> sources;
  SmallVector<Stream> outputs;
  SmallVector<Temporary> temporaries;
  SmallVector<Step> steps;
  SmallVector<Link> links;
  int result = -1;         // the slot that a reduction reads
  bool sums_rows = false;  // that slot is the last, and holds the sum of each row of the block
};

}  // namespace xshape::detail::kernels
