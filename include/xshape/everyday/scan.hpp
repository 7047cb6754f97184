// A loop over the leading axis that carries a state, and stacks what each step gives.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/everyday/folds.hpp"
#include "xshape/everyday/indexing.hpp"
#include "xshape/everyday/trees.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/subshape.hpp"

namespace xshape::detail {
namespace rules {

constexpr Dim leading_size(const DynShape& xs) { return xs.is_tuple() ? leading_size(xs.elements()[0]) : xs.dims()[0]; }

/// `first` is the first array, once one has been seen.
constexpr Result<void> check_leading_sizes(const DynShape& xs, const DynShape*& first) {
  for (const DynShape& each : xs.elements()) XSHAPE_RETURN_IF_ERROR(check_leading_sizes(each, first));
  if (!xs.elements().empty()) return {};
  if (xs.rank() == 0 || xs.dims()[0].is_bounded() || xs.dims()[0].size() > INT32_MAX)
    return error("scan: {} must have a leading axis of fewer than 2^31 elements, whose size is not bounded", {xs});
  if (first == nullptr) first = &xs;
  if (same_but_for_marks(first->dims()[0], xs.dims()[0])) return {};
  return sizes_differ("scan", "input", *first, 0, "input", xs, 0);
}

/// How many steps a scan takes.
struct ScanLength : Composite<1> {
  static constexpr const char* name = "scan";

  constexpr Result<DynShape> infer(Shapes x) const {
    const DynShape* first = nullptr;
    XSHAPE_RETURN_IF_ERROR(check_leading_sizes(x[0], first));
    return DynShape(ElementType::s32);
  }

  static constexpr s32 compose(const auto& xs) {
    return Derivation([](Shapes x) { return static_cast<s32>(leading_size(x[0]).size()); }, xs).get();
  }
};

/// (before, after): gives the first, in which a C++ scalar has taken the type of the second.
struct Unchanged : Composite<2> {
  static constexpr const char* name = "scan";
  static constexpr bool needs_sizes = false;

  static constexpr int type_group(int, int) { return 0; }
  template <class Before, class After>
  static constexpr auto result_form(Nest<Before, After>, auto) {
    return After{};
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (compatible(x[0], x[1])) return x[0].with_default_layout();
    return error("{}: each step must give the same shapes, but {} is followed by {}", {name, x[0], x[1]});
  }
  static constexpr auto compose(const auto& before, const auto&) { return before; }
};

/// (x, i): what step i gets. A scan over nothing still calls its function once, for the shapes, and gives it zeros.
struct RowOf : Composite<2> {
  static constexpr const char* name = "scan";

  constexpr Result<DynShape> infer(Shapes x) const { return x[0].with_dims(with_axis_as(x[0], 0, {})); }

  template <class X>
  static constexpr auto compose(const X& x, const auto& i) {
    const auto zeros = [&] { return fold<false, 0>(x, 0, xshape::add); };
    if constexpr (!static_operand<X>) {
      return size_along<0>(x) == 0 ? zeros() : Pick<0>::compose(x, i);
    } else if constexpr (form_t<X>::dim(0) == 0) {
      return zeros();
    } else if constexpr (form_t<X>::dim(0).is_static()) {
      return Op<Pick<0>>{}(x, i);
    } else {
      return size_along<0>(x) == 0 ? zeros() : Op<Pick<0>>{}(x, i);
    }
  }
};

/// (ys, i, y): with what step i gives. On data, a scan stores its rows itself.
struct WithRow : Composite<3> {
  static constexpr const char* name = "scan";

  constexpr Result<DynShape> infer(Shapes x) const { return x[0]; }

  template <class Traced>
  static Traced compose(const Traced& ys, const Traced& i, const Traced& y) {
    return size_along<0>(ys) == 0 ? ys : Put<0>::compose(ys, i, y);
  }
};

/// (y, xs, length): y once for each step.
struct Repeated : Composite<3> {
  static constexpr const char* name = "scan";

  static constexpr BroadcastInDim broadcast(Shapes x) {
    return {{}, {joined({leading_size(x[1])}, x[0].dims()), range(1, x[0].rank() + 1)}};
  }
  constexpr Result<DynShape> infer(Shapes x) const { return broadcast(x).infer(x); }

  static constexpr auto compose(const auto& y, const auto& xs, const auto&) {
    return sized_step([](Shapes x) { return broadcast(x); }, y, xs)(y);
  }
};

}  // namespace rules

template <class Function, class Initial, class Xs>
class Scan {
 public:
  constexpr Scan(const Function& function, const Xs& xs) : function_(function), xs_(xs) {}

  /// The first step shows the shapes. On data it also counts, while a graph makes no use of it.
  constexpr auto from(const Initial& initial) const {
    const auto length = Op<rules::ScanLength>{}(xs_);
    const auto first = step(initial, s32{0});
    using First = std::remove_const_t<decltype(first)>;
    static_assert(member_count<form_t<First>> == 2, "scan: the function must return xs::tuple(carry, output)");
    constexpr Use use = strongest(use_of<First>, use_of<Xs>, use_of<Initial>);
    using Check = call_t<Fixed<rules::Unchanged>, Initial, std::remove_cvref_t<decltype(get<0>(first))>>;
    using Model = Nest<Initial, Unknown>;
    const auto repeated = [&](const auto& y) { return Op<rules::Repeated>{}(y, xs_, length); };
    if constexpr (Check::refused) {
      return Refuse{}.operator shape_error<sentence<Check>>*();
    } else if constexpr (use == Use::traced || use == Use::dual) {
      const auto zeros = [&](const auto& y) { return repeated(zeros_like(y)); };
      return like<Model>(recorded(length, unchanged(initial, get<0>(first)), map_leaves(zeros, get<1>(first))));
    } else {
      auto carry = unchanged(get<0>(first), unchanged(initial, get<0>(first)));
      auto ys = map_leaves(repeated, get<1>(first));
      if constexpr (use == Use::tensor) {
        if (Backend<use>::count_in(length) == 0) carry = unchanged(initial, carry);
        for (s32 i = 1, end = Backend<use>::count_in(length); i < end; ++i) {
          const auto next = step(carry, i);
          carry = unchanged(get<0>(next), carry);
          Backend<use>::store_row(ys, i, unchanged(get<1>(next), get<1>(first)));
        }
      }
      return like<Model>(xshape::tuple(carry, ys));
    }
  }

 private:
  static constexpr Op<rules::Unchanged> unchanged{};

  constexpr auto step(const auto& carry, const auto& i) const {
    return function_(like<Initial>(carry), map_leaves([&](const auto& x) { return Op<rules::RowOf>{}(x, i); }, xs_));
  }

  auto recorded(const auto& length, const auto& carry, const auto& ys) const {
    const auto goes_on = [&](const auto& state) { return get<0>(state) < length; };
    const auto body = [&](const auto& state) {
      const auto i = get<0>(state);
      const auto next = step(get<1>(state), i);
      const auto store = [&](const auto& all, const auto& y) { return Op<rules::WithRow>{}(all, i, y); };
      return xshape::tuple(i + 1, get<0>(next), map_leaves(store, get<2>(state), get<1>(next)));
    };
    const auto last = xshape::while_loop(goes_on, body, xshape::tuple(s32{0}, carry, ys));
    return xshape::tuple(get<1>(last), get<2>(last));
  }

  const Function& function_;
  const Xs& xs_;
};

namespace qualified {

// clang-format off
/// `function(carry, x)` gives xs::tuple(the next carry, y) for each x along the leading axis of `xs`. The result is a
/// tuple of the last carry and the stacked y. Each of these may be a tree itself.
template <class Function, class Initial, class Xs>
constexpr auto scan(const Function& function, const Initial& initial, const Xs& xs) {
  using Call = call_t<Fixed<rules::ScanLength>, Xs>;
  if constexpr (Call::refused) return Refuse{}.operator shape_error<sentence<Call>>*();
  else return Scan<Function, Initial, Xs>(function, xs).from(initial);
}
// clang-format on

}  // namespace qualified
}  // namespace xshape::detail
