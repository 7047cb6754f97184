// Building matrices, and taking them apart. The last two axes hold the matrices, and any others are a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "xshape/everyday/choosing.hpp"
#include "xshape/infer/linear_algebra/lapack.hpp"

namespace xshape {
namespace detail {
namespace rules {

constexpr Result<void> check_matrix(const char* op, const DynShape& x) {
  if (x.rank() < 2) return error("{}: operand {} must have rank 2 or more", {op, x});
  return {};
}

struct MatrixTranspose : FusedComposite<1> {
  static constexpr const char* name = "matrix_transpose";

  constexpr Result<void> check(Shapes x) const { return check_matrix(name, x[0]); }
  static constexpr auto compose(const auto& x) {
    constexpr auto make = [](Shapes in) {
      const std::int64_t rows = in[0].rank() - 2;
      return Transpose{{}, joined(range(0, rows), {rows + 1, rows})};
    };
    return ranked_step(make, x)(x);
  }
};

struct Cross : Composite<2> {
  static constexpr const char* name = "cross";

  constexpr Result<void> check(Shapes x) const {
    for (const DynShape& each : x)
      if (each.rank() == 0 || (each.dims().back() != 3 && each.dims().back() != dyn))
        return error("{}: the last axis of {} must have size 3", {name, each});
    return check_align(name, x, {"lhs", "rhs"});
  }

  static constexpr auto compose(const auto& narrow_a, const auto& narrow_b) {
    constexpr Op<Roll<-1, -1>> next;
    return in_wide_floats(narrow_a, [&](const auto& a) {
      return conversion<wide_type>(narrow_b).then(narrow_b,
                                                  [&](const auto& b) { return next(a * next(b) - next(a) * b); });
    });
  }
};

struct Outer : Composite<2> {
  static constexpr const char* name = "outer";

  static constexpr int type_group(int, int) { return 0; }
  static constexpr auto compose(const auto& a, const auto& b) {
    return xshape::expand_dims<1>(Flatten<>::compose(a)) * xshape::expand_dims<0>(Flatten<>::compose(b));
  }
};

struct Diagonal : Composite<1> {
  static constexpr const char* name = "diagonal";

  static constexpr Result<DynShape> of(const char* op, const DynShape& x) {
    XSHAPE_RETURN_IF_ERROR(check_matrix(op, x));
    for (const std::int64_t axis : {-2, -1}) XSHAPE_RETURN_IF_ERROR(check_sized_axis(op, axis, x));
    return batch_of(x, {diagonal_length(x)});
  }
  constexpr Result<DynShape> infer(Shapes x) const { return of(name, x[0]); }

  /// In a flattened matrix, they lie a row and one more apart.
  static constexpr auto compose(const auto& x) {
    constexpr auto make = [](Shapes in) {
      Slice part{Dims::filled(in[0].rank() - 1, 0), of(name, in[0])->sizes(), Dims::filled(in[0].rank() - 1, 1)};
      part.strides.back() = in[0].sizes().back() + 1;
      part.limits.back() = larger((part.limits.back() - 1) * part.strides.back() + 1, 0);
      return SliceOf{{}, part};
    };
    return sized_step(make, x)(sized_step([](Shapes in) { return merging(in[0], -2, -1); }, x)(x));
  }
};

struct Diag : Composite<1> {
  static constexpr const char* name = "diag";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (x[0].rank() == 2) return Diagonal::of(name, x[0]);
    if (x[0].rank() != 1) return error("{}: operand {} must be a vector or a matrix", {name, x[0]});
    XSHAPE_RETURN_IF_ERROR(check_sized_axis(name, 0, x[0]));
    return array_result(name, x[0].element_type(), joined(x[0].dims(), x[0].dims()));
  }

  static constexpr auto as_matrix(const auto& x) {
    const auto spaced = sized_step([](Shapes in) { return Pad{{}, {.interior = in[0].sizes()}}; }, x)(x, 0);
    return sized_step([](Shapes in) { return Reshape{{}, joined(in[0].dims(), in[0].dims())}; }, x)(spaced);
  }

  template <class X>
  static constexpr auto compose(const X& x) {
    if constexpr (static_rank<X> == -1)
      if (shape_now(x).rank() == 2) return Diagonal::compose(x);
    if constexpr (static_rank<X> == 2) {
      return Diagonal::compose(x);
    } else {
      return as_matrix(x);
    }
  }
};

struct MatrixTrace : Composite<1> {
  static constexpr const char* name = "matrix_trace";

  static constexpr auto compose(const auto& x) { return Total<false, false, -1>::compose(Op<Diagonal>{}(x)); }
};

template <bool is_lower, std::int64_t offset>
struct Triangle : FusedComposite<1> {
  static constexpr const char* name = is_lower ? "tril" : "triu";

  constexpr Result<void> check(Shapes x) const { return check_matrix(name, x[0]); }
  static constexpr auto compose(const auto& x) {
    using Keeps = Op<Compare<is_lower ? Direction::le : Direction::ge>>;
    return xshape::select(Keeps{}(EyeLike::numbers<1>(x) - EyeLike::numbers<2>(x), offset), x, 0);
  }
};

template <std::size_t columns>
struct BlockMatrix : Composite<variadic> {
  static constexpr const char* name = "block_matrix";

  static constexpr bool takes(int count, int) { return columns > 0 && count > 0 && count % int{columns} == 0; }
  static constexpr Error why_not(std::int64_t count) {
    return error("{}: {} blocks do not make rows of {}", {name, count, std::int64_t{columns}});
  }

  constexpr Result<void> check(Shapes x) const {
    for (const DynShape& each : x) XSHAPE_RETURN_IF_ERROR(check_matrix(name, each));
    return {};
  }

  template <std::int64_t axis>
  static constexpr auto join(const auto& first, const auto&... others) {
    return step([](Shapes x) { return Concatenate{{}, x[0].rank() + axis}; }, first)(first, others...);
  }

  template <std::size_t row, std::size_t... column>
  static constexpr auto join_row(std::index_sequence<column...>, const auto&... blocks) {
    return join<-1>(nth<row * columns + column>(blocks...)...);
  }

  static constexpr auto compose(const auto&... blocks) {
    return [&]<std::size_t... row>(std::index_sequence<row...>) {
      return join<-2>(join_row<row>(std::make_index_sequence<columns>{}, blocks...)...);
    }(std::make_index_sequence<sizeof...(blocks) / columns>{});
  }
};

}  // namespace rules

namespace qualified {

// clang-format off
/// Zeros above the diagonal, or above the one that lies `offset` higher.
template <std::int64_t offset = 0, class X>
constexpr auto tril(const X& x, Location caller = Location::current()) {
  using Call = call_t<Fixed<rules::Triangle<true, offset>>, X>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(caller, x);
}

/// Zeros below it.
template <std::int64_t offset = 0, class X>
constexpr auto triu(const X& x, Location caller = Location::current()) {
  using Call = call_t<Fixed<rules::Triangle<false, offset>>, X>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(caller, x);
}
// clang-format on

}  // namespace qualified
}  // namespace detail

inline constexpr Op<detail::rules::MatrixTranspose> matrix_transpose{};
inline constexpr Op<detail::rules::Diagonal> diagonal{};
inline constexpr Op<detail::rules::MatrixTrace> matrix_trace{};

/// The matrix with a vector on its diagonal; of a matrix, its diagonal.
inline constexpr Op<detail::rules::Diag> diag{};

/// Along the last axis.
inline constexpr Op<detail::rules::Cross> cross{};

/// Of the flattened operands.
inline constexpr Op<detail::rules::Outer> outer{};

/// From its blocks, row by row, with so many in each.
template <std::size_t columns>
inline constexpr Op<detail::rules::BlockMatrix<columns>> block_matrix{};

}  // namespace xshape
