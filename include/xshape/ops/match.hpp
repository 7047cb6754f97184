// Holds arrays of any type against a signature: the compiler checks the types, and a run checks the sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/ops/operand.hpp"
#include "xshape/ops/signature.hpp"

namespace xshape {

/// Specialise it to use an array type of your own with `match` and `shaped`:
///
///   using shape_type = ...;                                        a Shape
///   static std::int64_t size(const Array& array, std::int64_t i);  the size that dimension i has now
template <class Array>
struct ArrayTraits {};

namespace detail {

template <class A>
concept foreign_array = static_array_shape<typename ArrayTraits<A>::shape_type>;

template <class A>
constexpr auto matched_form() {
  if constexpr (foreign_array<A>) {
    return typename ArrayTraits<A>::shape_type{};
  } else {
    return form_t<A>{};
  }
}

template <class A>
constexpr DynShape shape_to_match(const A& array) {
  if constexpr (foreign_array<A>) {
    using Declared = typename ArrayTraits<A>::shape_type;
    Sizes sizes;
    for (std::int64_t i = 0; i < Declared::rank(); ++i) sizes.push_back(ArrayTraits<A>::size(array, i));
    return {Declared::element_type(), sizes};
  } else {
    return shape_of(array).value();
  }
}

/// Throws unless an argument has sizes that its type admits.
XSHAPE_NOINLINE constexpr void check_own_sizes(Bindings& names, const DynShape& declared, const DynShape& actual,
                                               std::int64_t place) {
  if (!may_match(declared, actual))
    raise(error("match: argument {} is {}, but its type is {}", {place, actual, declared}));
  const Result<void> agrees = names.learn(declared, actual, place);
  if (!agrees) raise(rules::prefixed("match", agrees.error()));
}

/// The result's shape, from the types alone.
template <FixedText text, class... Arrays>
struct Matching {
  static constexpr Result<DynShape> get() {
    const Result<CallPattern> signature = parse_signature(text.view());
    if (!signature) return signature.error();
    const Vector<ShapePattern>& wanted = signature->parameters;
    if (wanted.size() != sizeof...(Arrays))
      return error("match: {} has {} arguments, but {} were given",
                   {Text(text.view()), wanted.size(), std::int64_t{sizeof...(Arrays)}});
    Matcher matcher("match");
    Result<void> status;
    std::int64_t place = 0;
    static_cast<void>(((status = check<Arrays>(matcher, wanted[place], place), ++place, status.ok()) && ...));
    if (!status) return status.error();
    XSHAPE_RETURN_IF_ERROR(check_result_follows("match", text.view(), *signature));
    return matcher.value_of(signature->result);
  }

  template <class A>
  static constexpr Result<void> check([[maybe_unused]] Matcher& matcher, [[maybe_unused]] const ShapePattern& wanted,
                                      [[maybe_unused]] std::int64_t place) {
    if constexpr (!foreign_array<A> && !operand<A>) {
      return error("match: argument {} is no array that xshape knows; specialise xs::ArrayTraits for it", {place});
    } else if constexpr (static_shape<decltype(matched_form<A>())>) {
      return matcher.take(wanted, matched_form<A>(), place);
    } else {
      return {};
    }
  }

  /// A type cannot say that its element type or its rank is unknown.
  static constexpr bool has_type() {
    return (static_shape<decltype(matched_form<Arrays>())> && ...) ||
           !SignaturePart<text, -1>::pattern().has_variables();
  }
};

/// What `match` gives: the values of a signature's variables in one call.
template <class Declared, class Known>
class Match {
 public:
  /// The result, with the sizes and the names that the arguments' types have.
  using shape_type = Known;

  constexpr explicit Match(const Matcher& matcher) : matcher_(matcher) {}

  /// Of a name or a formula. Throws unless the arguments make it a number.
  constexpr std::int64_t operator[](const Dim& size) const {
    const Dim value = matcher_.names().value_of(size);
    if (!value.is_static()) raise(error("match: the arguments give no number for {}", {size}));
    return value.size();
  }

  /// The result, with the sizes that the arguments have now.
  constexpr DynShape shape() const { return matcher_.value_of(Declared::ready()); }

 private:
  Matcher matcher_;
};

template <FixedText text, std::size_t... i, class... Arrays>
constexpr Matcher matched(std::index_sequence<i...>, const Arrays&... arrays) {
  Matcher matcher("match");
  Bindings own("argument");  // the names in the arguments' types
  const auto take = [&]<class A>(const A& array, const ShapePattern& wanted, std::int64_t place) {
    const DynShape actual = shape_to_match(array);
    if constexpr (static_shape<decltype(matched_form<A>())>) check_own_sizes(own, matched_form<A>(), actual, place);
    matcher.take(wanted, actual, place).value();
  };
  (take(arrays, SignaturePart<text, i>::ready(), std::int64_t{i}), ...);
  return matcher;
}

}  // namespace detail

/// Holds arrays against a signature such as "f32[b,t,d], f32[d,e] -> f32[b*t,e]", whose names are variables of this one
/// call. So are a capital letter for an element type, and `...` for any axes. What the types contradict does not
/// compile, and what the sizes contradict is thrown.
template <FixedText signature, class... Arrays>
constexpr auto match(const Arrays&... arrays) {
  using Check = detail::Matching<signature, Arrays...>;
  if constexpr (detail::summary<Check>.ok) {
    using Known = std::conditional_t<Check::has_type(), detail::expand_t<Check>, DynShape>;
    return detail::Match<detail::SignaturePart<signature, -1>, Known>(
        detail::matched<signature>(std::index_sequence_for<Arrays...>{}, arrays...));
  } else {
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }
}

/// Whether `match` takes the type: void f(shaped<"f32[b,t,64]"> auto& x). It checks no size at run time.
template <class Array, FixedText signature>
concept shaped = detail::summary<detail::Matching<signature, std::remove_cvref_t<Array>>>.ok;

}  // namespace xshape
