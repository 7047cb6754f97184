// Choosing, bounding, encoding and reordering elements.
#pragma once

#include <cstdint>

#include "xshape/everyday/indexing.hpp"
#include "xshape/everyday/reductions.hpp"

namespace xshape {
namespace detail {
namespace rules {

/// Whether the operands, aligned at the last dimension, stretch to common sizes.
constexpr Result<void> check_align(const char* op, Shapes x, Span<const char* const> roles) {
  for (std::int64_t a = 0; a < x.size(); ++a)
    for (std::int64_t b = a + 1; b < x.size(); ++b)
      for (std::int64_t i = x[a].rank() - 1, j = x[b].rank() - 1; i >= 0 && j >= 0; --i, --j)
        if (x[a].dims()[i] != 1 && x[b].dims()[j] != 1 && !same_but_for_marks(x[a].dims()[i], x[b].dims()[j]))
          return sizes_differ(op, roles[a], x[a], i, roles[b], x[b], j);
  return {};
}

struct Where : FusedComposite<3> {
  static constexpr const char* name = "where";

  static constexpr int type_group(int position, int) { return position == 0 ? 0 : 1; }
  constexpr Result<void> check(Shapes x) const {
    if (x[1].element_type() != x[2].element_type()) return types_differ(name, "on_true", x[1], "on_false", x[2]);
    return check_align(name, x, {"condition", "on_true", "on_false"});
  }

  static constexpr auto compose(const auto& condition, const auto& on_true, const auto& on_false) {
    const auto truths = conversion<truth_type>(condition)(condition);
    const auto model = truths | xshape::eq(on_true, on_true) | xshape::eq(on_false, on_false);
    return xshape::select(stretched_like(truths, model), stretched_like(on_true, model),
                          stretched_like(on_false, model));
  }
};

struct Clip : FusedComposite<3> {
  static constexpr const char* name = "clip";

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<void> check(Shapes x) const { return check_align(name, x, {"operand", "low", "high"}); }

  static constexpr auto compose(const auto& x, const auto& low, const auto& high) {
    return Op<Binary<Opcode::minimum, Trailing>>{}(Op<Binary<Opcode::maximum, Trailing>>{}(x, low), high);
  }
};

template <std::int64_t classes, class T>
struct OneHot : Composite<1> {
  static constexpr const char* name = "one_hot";

  constexpr Result<void> check(Shapes x) const {
    if (classes < 0) return error("{}: there cannot be {} classes", {name, classes});
    return check_kind(name, x[0], integer_kinds);
  }

  static constexpr auto compose(const auto& labels) {
    constexpr auto repeat = [](Shapes in) {
      return BroadcastInDim{{}, {joined(in[0].dims(), {classes}), range(0, in[0].rank())}};
    };
    const auto all = step(repeat, labels)(xshape::convert<s64>(labels));
    return xshape::convert<T>(xshape::eq(all, IotaLike<-1, ElementType::s64>::compose(all)));
  }
};

template <std::int64_t shift, std::int64_t axis>
struct Roll : Composite<1> {
  static constexpr const char* name = "roll";

  constexpr Result<DynShape> infer(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_sized_axis(name, axis, x[0]));
    return x[0].with_default_layout();
  }

  /// The part that comes first in the result, or the other.
  static constexpr SliceOf part(const DynShape& x, bool is_first) {
    Slice cut{Dims::filled(x.rank(), 0), x.sizes()};
    const std::int64_t at = from_start(axis, x.rank());
    const std::int64_t size = larger(cut.limits[at], 1);
    (is_first ? cut.starts : cut.limits)[at] = (size - shift % size) % size;
    return {{}, cut};
  }

  static constexpr auto compose(const auto& x) {
    return xshape::concatenate<axis>(sized_step([](Shapes in) { return part(in[0], true); }, x)(x),
                                     sized_step([](Shapes in) { return part(in[0], false); }, x)(x));
  }
};

template <std::int64_t shift>
struct RollAll : Composite<1> {
  static constexpr const char* name = "roll";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[0].is_array()) return not_an_array(name, "operand", x[0]);
    for (std::int64_t i = 0; i < x[0].rank(); ++i) XSHAPE_RETURN_IF_ERROR(check_sized_axis(name, i, x[0]));
    return x[0].with_default_layout();
  }

  static constexpr auto compose(const auto& x) {
    const auto restore = sized_step([](Shapes in) { return Reshape{{}, in[0].dims()}; }, x);
    return restore(Roll<shift, 0>::compose(Flatten<>::compose(x)));
  }
};

/// A NaN comes after every number.
struct ComesFirst {
  constexpr auto operator()(const auto& a, const auto& b, const auto&, const auto&) const {
    return xshape::lt(a, b) | (xshape::eq(a, a) & xshape::ne(b, b));
  }
};

template <std::int64_t axis>
struct ArgSort : Composite<1> {
  static constexpr const char* name = "argsort";

  constexpr Result<void> check(Shapes x) const {
    XSHAPE_RETURN_IF_ERROR(check_kind(name, x[0], Kinds(logical_kinds | float_kind)));
    XSHAPE_RETURN_IF_ERROR(check_axes(name, {axis}, x[0]));
    if (x[0].dims()[from_start(axis, x[0].rank())].size() - 1 > INT32_MAX)
      return error("{}: the positions in {} do not fit in s32", {name, x[0]});
    return {};
  }

  static constexpr auto compose(const auto& x) {
    const auto sort = step([](Shapes in) { return Sort{{}, from_start(axis, in[0].rank())}; }, x);
    return xshape::get_tuple_element<1>(sort(x, IotaLike<axis>::compose(x), ComesFirst{}));
  }
};

}  // namespace rules

namespace qualified {

// clang-format off
/// `select`, but all three stretch as they do in NumPy, and any condition that is not zero holds.
template <class Condition, class A, class B>
constexpr auto where(const Condition& condition, const A& on_true, const B& on_false,
                     Location caller = Location::current()) {
  using Call = call_t<Fixed<rules::Where>, Condition, A, B>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(caller, condition, on_true, on_false);
}

/// The positions that would sort one axis, as s32. Equal elements keep their order.
template <std::int64_t axis = -1, class X>
constexpr auto argsort(const X& x, Location caller = Location::current()) {
  using Call = call_t<Fixed<rules::ArgSort<axis>>, X>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Call::run(caller, x);
}
// clang-format on

}  // namespace qualified
}  // namespace detail

/// (x, low, high)
inline constexpr Op<detail::rules::Clip> clip{};

/// Adds a last axis, with a 1 at each label. A label that is no class gives all zeros.
template <std::int64_t classes, element T = f32>
inline constexpr Op<detail::rules::OneHot<classes, T>> one_hot{};

/// Moves the elements `shift` places along one axis, and round its end; with none, along the flattened array.
template <std::int64_t shift, std::int64_t... axis>
  requires(sizeof...(axis) <= 1)
inline constexpr Op<std::conditional_t<sizeof...(axis) == 0, detail::rules::RollAll<shift>,
                                       detail::rules::Roll<shift, (0 + ... + axis)>>>
    roll{};

}  // namespace xshape
