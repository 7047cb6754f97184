// Values that take their sizes from another value, `dyn` ones included.
#pragma once

#include <cstdint>

#include "xshape/ops/everyday/common.hpp"

namespace xshape {
namespace detail::rules {

struct BroadcastLike : Composite<2> {
  static constexpr const char* name = "broadcast_like";

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<void> check(Shapes x) const { return check_stretches(name, "value", x[0], "model", x[1]); }
  constexpr auto compose(const auto& value, const auto& like) const { return stretched_like(value, like); }
};

struct FullLike : Composite<2> {
  static constexpr const char* name = "full_like";

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<void> check(Shapes x) const { return check_stretches(name, "value", x[1], "model", x[0]); }
  constexpr auto compose(const auto& like, const auto& value) const {
    return stretched_like(as_type(value, shape_now(like).element_type()), like);
  }
};

template <int value>
struct ConstantLike : Composite<1> {
  static constexpr const char* name = value == 0 ? "zeros_like" : "ones_like";

  constexpr auto compose(const auto& like) const { return Op<FullLike>{}(like, value); }
};

template <class X>
constexpr dynamic_t<X> indices_like(const X& like, std::int64_t axis, ElementType type = ElementType::s32) {
  return xshape::iota<>(like, from_start(axis, shape_now(like).rank()), type);
}

struct IotaLike : Composite<1> {
  static constexpr const char* name = "iota_like";
  std::int64_t axis{};
  ElementType type{};

  constexpr Result<void> check(Shapes x) const { return check_axes(name, {axis}, x[0]); }
  constexpr auto compose(const auto& like) const { return indices_like(like, axis, type); }
};

struct EyeLike : Composite<1> {
  static constexpr const char* name = "eye_like";

  constexpr Result<void> check(Shapes x) const {
    if (x[0].rank() < 2) return refusal("{}: operand {} must have rank 2 or more", {name, x[0]});
    return {};
  }
  constexpr auto compose(const auto& like) const {
    const DynShape shape = shape_now(like);
    const bool is_long = shape.rank() >= 2 && larger(shape.sizes().back(), shape.sizes()[shape.rank() - 2]) > INT32_MAX;
    const ElementType index = is_long ? ElementType::s64 : ElementType::s32;
    return as_type(xshape::eq(indices_like(like, -2, index), indices_like(like, -1, index)), shape.element_type());
  }
};

}  // namespace detail::rules

/// (value, model): the value, aligned at the last dimension and stretched to the model's sizes.
inline constexpr Op<detail::rules::BroadcastLike> broadcast_like{};

/// (model, value): the same, converted to the model's element type.
inline constexpr Op<detail::rules::FullLike> full_like{};
inline constexpr Op<detail::rules::ConstantLike<0>> zeros_like{};
inline constexpr Op<detail::rules::ConstantLike<1>> ones_like{};

/// Each element is its own index along `axis`.
template <std::int64_t axis, element T = s32>
inline constexpr Op<detail::rules::IotaLike, axis, element_type_of<T>> iota_like{};

/// Ones where the last two indices are equal.
inline constexpr Op<detail::rules::EyeLike> eye_like{};

}  // namespace xshape
