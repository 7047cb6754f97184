// Values that take their sizes from another value, `dyn` ones included.
#pragma once

#include <cstdint>

#include "xshape/everyday/common.hpp"

namespace xshape {
namespace detail::rules {

struct BroadcastLike : Composite<2> {
  static constexpr const char* name = "broadcast_like";

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<void> check(Shapes x) const { return check_stretches(name, "value", x[0], "model", x[1]); }
  constexpr auto compose(const auto& value, const auto& like) const { return stretched_like(value, like); }
};

struct FullLike : FusedComposite<2> {
  static constexpr const char* name = "full_like";

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<void> check(Shapes x) const { return check_stretches(name, "value", x[1], "model", x[0]); }
  constexpr auto compose(const auto& like, const auto& value) const {
    return conversion<same_type>(like).then(value,
                                            [&](const auto& converted) { return stretched_like(converted, like); });
  }
};

template <int value>
struct ConstantLike : FusedComposite<1> {
  static constexpr const char* name = value == 0 ? "zeros_like" : "ones_like";

  constexpr auto compose(const auto& like) const { return Op<FullLike>{}(like, value); }
};

template <std::int64_t axis, ElementType type = ElementType::s32>
struct IotaLike : FusedComposite<1> {
  static constexpr const char* name = "iota_like";

  constexpr Result<void> check(Shapes x) const { return check_axes(name, {axis}, x[0]); }

  static constexpr auto compose(const auto& like) {
    return ranked_step([](Shapes x) { return Iota{{}, from_start(axis, x[0].rank()), type}; }, like)(like);
  }
};

struct EyeLike : FusedComposite<1> {
  static constexpr const char* name = "eye_like";

  constexpr Result<void> check(Shapes x) const {
    if (x[0].rank() < 2) return error("{}: operand {} must have rank 2 or more", {name, x[0]});
    return {};
  }
  static constexpr Iota counting(const DynShape& x, std::int64_t from_end) {
    bool is_long = false;
    for (const Dim& dim : x.dims()) is_long = is_long || dim.is_unbounded() || dim.size() > INT32_MAX;
    return {{}, x.rank() - from_end, is_long ? ElementType::s64 : ElementType::s32};
  }

  /// The number of each element's row, or of its column.
  template <std::int64_t from_end>
  static constexpr auto numbers(const auto& like) {
    return ranked_step([](Shapes x) { return counting(x[0], from_end); }, like)(like);
  }

  static constexpr auto is_on_diagonal(const auto& like) { return xshape::eq(numbers<2>(like), numbers<1>(like)); }
  static constexpr auto compose(const auto& like) {
    return conversion<same_type>(like).if_needed(is_on_diagonal(like));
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
inline constexpr Op<detail::rules::IotaLike<axis, element_type_of<T>>> iota_like{};

/// Ones where the last two indices are equal.
inline constexpr Op<detail::rules::EyeLike> eye_like{};

}  // namespace xshape
