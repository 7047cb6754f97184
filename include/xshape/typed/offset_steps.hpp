// The compiler follows a static layout once, and notes the arithmetic. What is left for a run is what one would write.
#pragma once

#include <cstdint>

#include "xshape/shape/storage.hpp"
#include "xshape/typed/shape.hpp"

namespace xshape::detail {

/// A value is a number if it is not negative, and otherwise ~k for the result of step k.
class OffsetSteps {
 public:
  enum class Kind : std::uint8_t { index, open_size, sum, product, quotient, remainder };

  struct Step {
    Kind kind = Kind::index;
    std::int64_t a = 0;  // of the first two kinds: which one
    std::int64_t b = 0;
  };

  /// A bounded size takes the room of its bound, but is counted among the open ones.
  constexpr explicit OffsetSteps(const DynShape& shape) {
    Dims sizes;
    Dims index;
    std::int64_t open = 0;
    for (const Dim& size : shape.dims()) {
      sizes.push_back(size.is_unbounded() ? add({Kind::open_size, open}) : size.size());
      index.push_back(add({Kind::index, index.size()}));
      open += size.is_static() ? 0 : 1;
    }
    const DynLayout layout = shape.layout();
    Slot slot{permute(sizes, major_to_minor(layout)), permute(index, major_to_minor(layout))};
    for (const Dims& tile : layout.tiles) slot.apply(tile, *this);
    offset = slot.offset(*this);
    for (const std::int64_t size : slot.sizes) slot_count = product(slot_count, size);
    slot_count = product(quotient_up(slot_count, layout.tail_padding), layout.tail_padding);
  }

  constexpr std::int64_t sum(std::int64_t a, std::int64_t b) {
    if (a == 0 || b == 0) return a == 0 ? b : a;
    return add({Kind::sum, a, b});
  }
  constexpr std::int64_t product(std::int64_t a, std::int64_t b) {
    if (a == 0 || b == 0) return 0;
    if (a == 1 || b == 1) return a == 1 ? b : a;
    return a > 0 && b > 0 ? a * b : add({Kind::product, a, b});
  }
  constexpr std::int64_t quotient(std::int64_t a, std::int64_t tile) {
    return a >= 0 || tile == 1 ? a / tile : add({Kind::quotient, a, tile});
  }
  constexpr std::int64_t quotient_up(std::int64_t a, std::int64_t tile) {
    return a >= 0 ? divide_up(a, tile) : quotient(sum(a, tile - 1), tile);
  }
  constexpr std::int64_t remainder(std::int64_t a, std::int64_t tile) {
    return a >= 0 || tile == 1 ? a % tile : add({Kind::remainder, a, tile});
  }

  Vector<Step> steps;
  std::int64_t offset = 0;
  std::int64_t slot_count = 1;

 private:
  constexpr std::int64_t add(const Step& step) {
    steps.push_back(step);
    return ~(steps.size() - 1);
  }
};

/// The same with no heap.
template <class S>
struct StepsOf {
  constexpr StepsOf() {
    const OffsetSteps found(S{});
    for (std::int64_t k = 0; k < count; ++k) steps[k] = found.steps[k];
    offset = found.offset;
    slot_count = found.slot_count;
  }

  static constexpr std::int64_t count = OffsetSteps(S{}).steps.size();
  OffsetSteps::Step steps[count + 1]{};
  std::int64_t offset = 0;
  std::int64_t slot_count = 0;
};

template <class S>
inline constexpr StepsOf<S> steps_of{};

/// A value of those steps, in numbers of type T. Division is in Unsigned, where it is a shift.
template <class S, std::int64_t value, class T, class Unsigned = T>
XSHAPE_HOST_DEVICE constexpr T evaluated([[maybe_unused]] const T* index, [[maybe_unused]] const T* open_sizes) {
  if constexpr (value >= 0) {
    return static_cast<T>(value);
  } else {
    using Kind = OffsetSteps::Kind;
    constexpr Kind kind = steps_of<S>.steps[~value].kind;
    constexpr std::int64_t a = steps_of<S>.steps[~value].a;
    constexpr std::int64_t b = steps_of<S>.steps[~value].b;
    if constexpr (kind == Kind::index || kind == Kind::open_size) {
      return (kind == Kind::index ? index : open_sizes)[a];
    } else {
      const T left = evaluated<S, a, T, Unsigned>(index, open_sizes);
      const T right = evaluated<S, b, T, Unsigned>(index, open_sizes);
      // clang-format off
      if constexpr (kind == Kind::sum) return static_cast<T>(left + right);
      else if constexpr (kind == Kind::product) return static_cast<T>(left * right);
      else if constexpr (kind == Kind::quotient) return static_cast<T>(static_cast<Unsigned>(left) / static_cast<Unsigned>(right));
      else return static_cast<T>(static_cast<Unsigned>(left) % static_cast<Unsigned>(right));
      // clang-format on
    }
  }
}

}  // namespace xshape::detail
