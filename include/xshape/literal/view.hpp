// An array of any element type in somebody else's memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/shape/dyn_shape.hpp"

namespace xshape {

/// Element `index` starts at byte `byte_width(type) * sum(index[i] * strides[i])` from `data`. Strides may be zero or
/// negative. A view of an input is never written through, though its pointer is not const.
struct LiteralView {
  ElementType type = ElementType::invalid;
  std::byte* data = nullptr;
  Dims sizes{};
  Dims strides{};

  static constexpr LiteralView row_major(ElementType type, std::byte* data, const Dims& sizes) {
    return {type, data, sizes, detail::row_major_strides(sizes)};
  }

  constexpr std::int64_t rank() const { return sizes.size(); }
  constexpr std::int64_t size() const { return detail::product(sizes); }
  constexpr DynShape shape() const { return {type, sizes}; }

  constexpr std::byte* at(const Dims& index) const {
    std::int64_t offset = 0;
    for (std::int64_t i = 0; i < index.size(); ++i) offset += index[i] * strides[i];
    return data + offset * byte_width(type);
  }
};

namespace detail {
using View = LiteralView;
}

}  // namespace xshape
