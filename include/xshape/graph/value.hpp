// The handles that a Builder gives out, and that ops take and return while a function is traced.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "xshape/graph/recorder.hpp"
#include "xshape/ops/control.hpp"
#include "xshape/ops/operators.hpp"

namespace xshape {

class Builder;

namespace detail {

/// A tensor, a view or a C++ scalar of just that shape.
template <class X, class S>
concept data_of = use_of<X> <= Use::tensor && std::is_same_v<form_t<X>, S>;

/// An operator has no default argument to note its caller's line in, but the conversion of an operand to this has.
template <class T>
struct Located {
  template <class Same>
    requires std::is_same_v<Same, T>
  Located(const Same& given, Location caller = Location::current()) : value(given), where(caller) {}

  const T& value;
  Location where;
};

// As in ops/operators.hpp, each refuses in its own body.
#define XSHAPE_OPERATOR(symbol, Name)                                         \
  template <operator_argument B>                                              \
  friend auto operator symbol(Located<Self> a, const B& b) {                  \
    if constexpr (Name::Call<Self, B>::refused) {                             \
      return Refuse{}.operator shape_error<sentence<Name::Call<Self, B>>>*(); \
    } else {                                                                  \
      return Name::Call<Self, B>::run(a.where, a.value, b);                   \
    }                                                                         \
  }                                                                           \
  template <arithmetic_operand A>                                             \
  friend auto operator symbol(const A& a, Located<Self> b) {                  \
    if constexpr (Name::Call<A, Self>::refused) {                             \
      return Refuse{}.operator shape_error<sentence<Name::Call<A, Self>>>*(); \
    } else {                                                                  \
      return Name::Call<A, Self>::run(b.where, a, b.value);                   \
    }                                                                         \
  }

template <class Self>
class TracedOperators {
  friend Self;
  TracedOperators() = default;

  XSHAPE_OPERATOR(+, Plus)
  XSHAPE_OPERATOR(-, Minus)
  XSHAPE_OPERATOR(*, Times)
  XSHAPE_OPERATOR(/, Over)
  XSHAPE_OPERATOR(&, And)
  XSHAPE_OPERATOR(|, Or)
  XSHAPE_OPERATOR(<, Less)
  XSHAPE_OPERATOR(<=, AtMost)
  XSHAPE_OPERATOR(>, Greater)
  XSHAPE_OPERATOR(>=, AtLeast)

  /// Only to name the remedy.
  template <operand B>
  friend bool operator==(const Self&, const B&) {
    return Refuse{}.operator shape_error<sentence<NoEquality<Self, B>>>*();
  }
};
#undef XSHAPE_OPERATOR

}  // namespace detail

/// The result of a recorded op. It keeps its builder's graph alive.
class DynValue : public detail::TracedOperators<DynValue>, public detail::indexable::Members<DynValue> {
 public:
  /// Belongs to no builder: an op that takes it fails.
  DynValue() = default;

  /// False once its builder has an error.
  bool ok() const { return recorder_ && recorder_->ok(); }

  /// Or its builder's first error.
  Result<DynShape> shape() const {
    if (!recorder_) return detail::error("the value belongs to no builder");
    if (!ok()) return recorder_->status().error();
    const detail::Function* function = recorder_->function_of(node_);
    if (function == nullptr) return detail::error("a value is used after the end of the function that made it");
    return function->instructions[node_.id].shape;
  }

  /// For adding constants and custom calls to the function that is being traced.
  Builder builder() const;

  // The rest is for the library's own use.
  DynValue(detail::Recorder& recorder, detail::Id id) : recorder_(&recorder), node_(recorder.node(id)) {}
  const detail::Handle<detail::Recorder>& recorder() const { return recorder_; }
  detail::Node node() const { return node_; }

  /// The same value in the open function of `recorder`, which fails if it cannot be had.
  detail::Id id_in(detail::Recorder& recorder) const {
    if (!recorder_) return recorder.fail(detail::error("an operand belongs to no builder"));
    if (&*recorder_ != &recorder)
      return recorder.fail(detail::error("an operand belongs to builder {}, not to builder {}",
                                         {recorder_->module.name, recorder.module.name}));
    return recorder.local(node_);
  }

  DynValue element(std::int64_t i) const {
    if (!recorder_) return {};
    return {*recorder_, recorder_->element(id_in(*recorder_), i)};
  }

 private:
  detail::Handle<detail::Recorder> recorder_;
  detail::Node node_;
};

/// One whose shape the compiler knows, and checks ops on. Structured bindings take a Value of a Tuple apart.
template <static_shape S>
class Value : public DynValue, public detail::TracedOperators<Value<S>>, public detail::indexable::Members<Value<S>> {
  using Typed = detail::indexable::Members<Value>;

 public:
  Value() = default;

  /// Becomes that constant, in the same builder.
  template <detail::data_of<S> X>
  Value& operator=(const X& constant) {
    return *this = xshape::get_tuple_element<0>(xshape::tuple(constant, *this));
  }

  using Typed::operator[], Typed::take, Typed::slice, Typed::block;

  template <std::size_t i>
    requires detail::is_static_tuple<S>
  auto get() const {
    return Value<std::tuple_element_t<i, S>>::unchecked(element(i));
  }

  /// For the library's own use: Builder::check_shape is the checked way from a DynValue.
  static Value unchecked(DynValue value) {
    Value result;
    static_cast<DynValue&>(result) = detail::move(value);
    return result;
  }
};

namespace detail {

/// A DynValue inside the library, whose element type is among `types`. Ops on it bring code for those alone, and give
/// such values again.
template <kernels::Types types>
class ValueAmong : public DynValue,
                   public TracedOperators<ValueAmong<types>>,
                   public indexable::Members<ValueAmong<types>> {
  using Own = indexable::Members<ValueAmong>;

 public:
  using DynValue::DynValue;
  ValueAmong() = default;
  ValueAmong(DynValue value) : DynValue(detail::move(value)) {}

  using Own::operator[], Own::take, Own::slice, Own::block;

  ValueAmong element(std::int64_t i) const { return DynValue::element(i); }
};

/// Ops on it bring no kernel. It is for transformations, whose ops are basic, or companions of those that they read.
using BareValue = ValueAmong<kernels::Types{}>;

template <class ItsForm>
struct TracedOperand {
  static constexpr Use use = Use::traced;
  static constexpr bool is_located = true;
  using Form = ItsForm;

  static Result<DynShape> shape(const DynValue& value) { return value.shape(); }
};

template <>
struct Operand<DynValue> : TracedOperand<Unknown> {};
template <class S>
struct Operand<Value<S>> : TracedOperand<S> {};
template <kernels::Types types>
struct Operand<ValueAmong<types>> : TracedOperand<Unknown> {};

/// The ValueAmong in the first of the operands that has one; otherwise DynValue.
template <class... Operands>
struct Erased {
  using Type = DynValue;
};
template <class... Operands>
using erased_t = typename Erased<std::remove_cvref_t<Operands>...>::Type;

template <class First, class... Rest>
struct Erased<First, Rest...> : Erased<Rest...> {};
template <kernels::Types types, class... Rest>
struct Erased<ValueAmong<types>, Rest...> {
  using Type = ValueAmong<types>;
};
template <class Dynamic, class Form, class... Rest>
struct Erased<Unpackable<Dynamic, Form>, Rest...> : Erased<Dynamic, Rest...> {};
template <has_members Tree, class... Rest>
struct Erased<Tree, Rest...> : Erased<members_t<Tree>, Rest...> {};
template <class... Members, class... Rest>
struct Erased<Nest<Members...>, Rest...> : Erased<Members..., Rest...> {};

struct TracedKind {
  template <class S>
  using Of = Value<S>;
};
template <class S>
struct KindOf<Value<S>> {
  using Type = TracedKind;
};

template <class V>
inline constexpr kernels::Types types_among = kernels::Types::all();
template <kernels::Types types>
inline constexpr kernels::Types types_among<ValueAmong<types>> = types;

}  // namespace detail
}  // namespace xshape

template <class... Shapes>
struct std::tuple_size<xshape::Value<xshape::Tuple<Shapes...>>> : std::tuple_size<xshape::Tuple<Shapes...>> {};

template <std::size_t i, class... Shapes>
struct std::tuple_element<i, xshape::Value<xshape::Tuple<Shapes...>>> {
  using type = xshape::Value<xshape::detail::nth_t<i, Shapes...>>;
};
