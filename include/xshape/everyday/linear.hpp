// Matrix products with NumPy's batching.
#pragma once

#include <cstdint>

#include "xshape/everyday/reductions.hpp"
#include "xshape/ops/algebra.hpp"

namespace xshape {
namespace detail::rules {

template <class X>
inline constexpr bool is_matrix_or_vector = static_rank<X> == 1 || static_rank<X> == 2;

struct Matmul : Composite<2> {
  static constexpr const char* name = "matmul";

  constexpr Result<void> check(Shapes x) const {
    for (const DynShape& each : x)
      if (each.rank() == 0) return error("{}: operand {} is a scalar; multiply with *", {name, each});
    const std::int64_t extra = x[0].rank() - x[1].rank();
    for (std::int64_t i = larger(extra, 0); i < x[0].rank() - 2; ++i) {
      const Dim left = x[0].dims()[i];
      const Dim right = x[1].dims()[i - extra];
      if (left != 1 && right != 1 && !same_but_for_marks(left, right))
        return sizes_differ(name, "lhs", x[0], i, "rhs", x[1], i - extra);
    }
    const std::int64_t left = x[0].rank() - 1;
    const std::int64_t right = larger(x[1].rank() - 2, 0);
    if (!same_but_for_marks(x[0].dims()[left], x[1].dims()[right]))
      return sizes_differ(name, "lhs", x[0], left, "rhs", x[1], right);
    return {};
  }

  static constexpr bool has_batch(Shapes x) { return x[0].rank() > 1 && x[1].rank() > 2; }

  /// Operand i to the batch that both stretch to.
  static constexpr BroadcastInDim with_batch(Shapes x, std::int64_t i) {
    const auto batch_in = [](const DynShape& each) {
      return DynShape(ElementType::f32, permute(each.dims(), range(0, each.rank() - 2)));
    };
    Sizes sizes = x[i].dims();
    if (has_batch(x) && batch_in(x[0]) != batch_in(x[1]))
      sizes = joined(Binary<Opcode::add, Trailing>{}.infer({batch_in(x[0]), batch_in(x[1])})->dims(),
                     {sizes[sizes.size() - 2], sizes.back()});
    return {{}, {sizes, range(sizes.size() - x[i].rank(), sizes.size())}};
  }

  static constexpr DotGeneral product(Shapes x) {
    const Dims batch = range(0, has_batch(x) ? x[1].rank() - 2 : 0);
    return {{}, {{x[0].rank() - 1}, {larger(x[1].rank() - 2, 0)}, batch, batch}};
  }

  template <class A, class B>
  static constexpr auto compose(const A& a, const B& b) {
    if constexpr (is_matrix_or_vector<A> && is_matrix_or_vector<B>) {
      return xshape::dot(a, b);
    } else {
      return step([](Shapes x) { return with_batch(x, 0); }, a, b).then(a, [&](const auto& lhs) {
        return step([](Shapes x) { return with_batch(x, 1); }, a, b).then(b, [&](const auto& rhs) {
          return step([](Shapes x) { return product(x); }, lhs, rhs)(lhs, rhs);
        });
      });
    }
  }
};

}  // namespace detail::rules

/// The last two axes hold matrices, and the others are a batch, in which a size of 1 stretches. A vector may stand on
/// either side.
inline constexpr Op<detail::rules::Matmul> matmul{};

}  // namespace xshape
