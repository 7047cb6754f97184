// What the evaluator of one op is given.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/result.hpp"
#include "xshape/core/span.hpp"
#include "xshape/infer/attribute_map.hpp"
#include "xshape/literal/view.hpp"

namespace xshape::detail::reference {

/// A sub-computation on scalars: a reducer, a comparator, the function of a map.
class Callee {
 public:
  /// One view for each parameter and for each leaf of the result. They are aligned, and none overlaps another.
  constexpr virtual Result<void> call(Span<const View> arguments, Span<const View> results) = 0;

  /// The type of a parameter or, counting on, of a result; it may be a float of another precision than the op's
  /// operand. ElementType::invalid says that it is the operand's.
  constexpr virtual ElementType type_at(Index /*position*/) const { return ElementType::invalid; }

 protected:
  ~Callee() = default;
};

/// How a comparator treats NaNs and zeros: as C++ does, in the total order, or with every NaN after every number.
enum class Order : std::uint8_t { unknown, plain, total, nans_last };

struct Comparison {
  Order order = Order::unknown;
  Direction direction = Direction::eq;

  friend constexpr bool operator==(Comparison, Comparison) = default;
};

/// The op's rule has accepted these sizes. Results overlap no operand, except that a scatter's may be the very same
/// view. An operand of a binary op, compare, select or clamp stretches where it has a size of 1, or no dimension.
struct Call {
  Opcode opcode;
  Attributes attributes;
  Span<const View> operands;
  Span<const View> results;  // the leaves, depth first

  /// The binary op, if all that the last callee does is to apply one to parameters 0 and 1 (in either order, where the
  /// op commutes). Reductions and scatters then need no callee, and keep sums and products of floats wide.
  Opcode reducer = Opcode::call;

  Span<Callee* const> callees{};
  std::byte* scratch = nullptr;  // scratch_bytes(call) of them, aligned for any element

  /// What the first callee does, if that is only to compare parameters 0 and 1. Kernels go by it; evaluators call.
  Comparison comparison{};
  /// A convolution may round otherwise for the sake of fewer multiplications. Its weights will be packed.
  bool multiplies_less = false;
};

/// An array of T in scratch memory. Constant evaluation cannot treat bytes as a T*.
template <class T>
struct Cells {
  static constexpr Index width = sizeof(T);

  constexpr T operator[](Index i) const {
    BytesOf<T> image{};
    copy_bytes(data + i * width, image.bytes, width);
    return __builtin_bit_cast(T, image);
  }
  constexpr void set(Index i, const T& value) const {
    const auto image = __builtin_bit_cast(BytesOf<T>, value);
    copy_bytes(image.bytes, data + i * width, width);
  }
  constexpr Cells from(Index i) const { return {data + i * width}; }

  std::byte* data;
};

}  // namespace xshape::detail::reference
