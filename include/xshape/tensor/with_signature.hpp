// `with_signature`: a generic function whose parameters and result have fixed shapes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "xshape/ops/expect.hpp"
#include "xshape/ops/signature.hpp"
#include "xshape/tensor/cast.hpp"

namespace xshape {
namespace detail {

/// A C++ scalar takes its parameter's element type, as it does in an op.
constexpr Result<DynShape> check_passed(Shapes parameters, Span<DynShape> given, Span<const Use> uses) {
  if (parameters.size() != given.size())
    return error("the function takes {} arguments, but was given {}", {parameters.size(), given.size()});
  for (std::int64_t i = 0; i < given.size(); ++i) {
    if (uses[i] == Use::scalar) {
      DynShape both[] = {given[i], parameters[i]};
      if (adopt_scalar_types("", [](int, int) { return 0; }, both, {Use::scalar, Use::tensor})) given[i] = both[0];
    }
    if (!may_match(parameters[i], given[i]))
      return error("argument {} is {}, but the function takes {}", {i, given[i], parameters[i]});
  }
  return DynShape();
}

template <class Parameters, class... Arguments>
struct Passing {
  static constexpr Result<DynShape> get() {
    const DynShape all = Parameters{};
    Vector<DynShape> given;
    // One whose type does not tell is checked by the run.
    [[maybe_unused]] const auto add = [&]<class Form>(Form) {
      if constexpr (static_shape<Form>) {
        given.push_back(Form{});
      } else {
        given.push_back(given.size() < all.elements().size() ? all.elements()[given.size()] : all);
      }
    };
    static_cast<void>(std::initializer_list<int>{(add(form_t<Arguments>{}), 0)...});
    return check_passed(all.elements(), given, {use_of<Arguments>...});
  }
};

/// Gives an argument the type that ops are quickest on: a Tensor if it is small, and else a view of static sizes.
template <class Parameter, class X>
constexpr decltype(auto) passed(const X& x) {
  using T = typename Parameter::value_type;
  constexpr bool is_exact = std::is_same_v<form_t<X>, Parameter>;
  if constexpr (use_of<X> == Use::traced && !is_exact) {
    using Traced = Backend<use_of<X>>;
    return Traced::template dress<Parameter>(Traced::erase(xshape::expect<Parameter>(x)));
  } else if constexpr (use_of<X> > Use::tensor || (is_exact && is_tensor<X>)) {
    return x;
  } else if constexpr (is_literal_only(element_type_of<T>)) {
    return xshape::expect<Parameter>(to_literal(x));
  } else if constexpr (!tensor_like<X> || inlined::is_small<Parameter>) {
    return cast<Parameter>(x);
  } else {
    using Static = typename ViewOf<const T, Parameter>::Type;
    if constexpr (is_exact) {
      return Static(brief_view(x));
    } else {
      return Static::from(LiteralView(brief_view(x)));
    }
  }
}

template <class Parameters, class Gives, class Function>
class WithSignature;

template <class... Parameters, class Gives, class Function>
class WithSignature<Tuple<Parameters...>, Gives, Function> {
 public:
  constexpr explicit WithSignature(const Function& function) : function_(function) {}

  template <operand... Xs>
  constexpr auto operator()(const Xs&... x) const {
    using Check = Passing<Tuple<Parameters...>, Xs...>;
    if constexpr (!is_accepted<Xs...>()) {
      return Refuse{}.operator shape_error<sentence<Check>>*();
    } else if constexpr (strongest(Use::tensor, use_of<Xs>...) != Use::shape) {
      using Given = Expecting<Gives, form_t<decltype(function_(passed<Parameters>(x)...))>>;
      if constexpr (!summary<Given>.ok) Refuse{}.operator shape_error<sentence<Given>>*();
      return function_(passed<Parameters>(x)...);
    } else if constexpr (static_shape<decltype(tuple_form(form_t<Xs>{}...))>) {
      return Gives{};
    } else {
      ShapesOf<sizeof...(Xs)> given(x...);
      if (!given.status) return Result<DynShape>(given.status.error());
      const Result<DynShape> checked = check_passed({DynShape(Parameters{})...}, given.shapes, {use_of<Xs>...});
      return checked ? Result<DynShape>(Gives{}) : checked;
    }
  }

 private:
  template <class... Xs>
  static constexpr bool is_accepted() {
    if constexpr (std::is_same_v<Nest<form_t<Xs>...>, Nest<Parameters...>>) {
      return true;
    } else {
      return summary<Passing<Tuple<Parameters...>, Xs...>>.ok;
    }
  }

  Function function_;
};

namespace qualified {

/// `function`, for arguments of the shapes in the Tuple `Parameters`. Any others are one compiler error, or where only
/// a run can tell, are thrown. On shapes it gives `Gives`, and does not call the function.
template <static_shape Parameters, static_shape Gives, class Function>
constexpr auto with_signature(const Function& function) {
  return WithSignature<Parameters, Gives, Function>(function);
}

}  // namespace qualified
}  // namespace detail
}  // namespace xshape
