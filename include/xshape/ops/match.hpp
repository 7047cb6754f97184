// Signatures for functions on any array type: the compiler checks the types, and a run checks the sizes.
//
//   signature = shape {"," shape} ["->" shape]
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "xshape/infer/checks.hpp"
#include "xshape/ops/operand.hpp"
#include "xshape/typed/convert.hpp"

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

constexpr Result<ProgramShape> parse_signature(std::string_view text, const char* op = "match") {
  Scanner in(text);
  ProgramShape signature;
  for (bool is_result = false;; is_result = !in.accept(',')) {
    if (is_result && in.at_end()) return signature;
    Result<DynShape> shape = error("expected a comma, -> or the end");
    if (signature.parameters.empty() || !is_result || in.accept("->")) shape = read_shape(in);
    if (shape && is_result && !in.at_end()) shape = error("expected the end");
    if (shape && !is_result && *shape != shape->with_default_layout())
      shape = error("an argument cannot have a layout");
    if (!shape)
      return error("{}: signature {}, column {}: {}",
                   {op, Text(text), static_cast<std::int64_t>(in.position()) + 1, shape.error().message()});
    (is_result ? signature.result : signature.parameters.push_back({})) = *shape;
  }
}

/// Whether some value of shape `given` may be one of shape `wanted`, whatever the names of that stand for.
constexpr bool may_match(const DynShape& wanted, const DynShape& given) {
  return sizes_agree(wanted, given, [](const Dim& room, const Dim& size) {
    return room.is_static() ? !size.is_named() && size.admits(room.size())
                            : !size.is_static() || room.admits(size.size());
  });
}

XSHAPE_NOINLINE constexpr Result<void> match_argument(const char* op, Bindings& names, const DynShape& wanted,
                                                      const DynShape& given, std::int64_t place) {
  if (!may_match(wanted, given)) return error("{}: argument {} is {}, but must be {}", {op, place, given, wanted});
  const Result<void> agrees = names.learn(wanted, given, place);
  if (!agrees) return rules::prefixed(op, agrees.error());
  return {};
}

/// Throws unless an argument has sizes that its type admits.
XSHAPE_NOINLINE constexpr void check_own_sizes(Bindings& names, const DynShape& declared, const DynShape& actual,
                                               std::int64_t place) {
  if (!may_match(declared, actual))
    raise(error("match: argument {} is {}, but its type is {}", {place, actual, declared}));
  const Result<void> agrees = names.learn(declared, actual, place);
  if (!agrees) raise(rules::prefixed("match", agrees.error()));
}

template <FixedText text, std::size_t i>
struct SignatureParameter {
  static constexpr Result<DynShape> get() {
    const Result<ProgramShape> signature = parse_signature(text.view());
    return signature->parameters[i];
  }
};

template <FixedText text>
struct SignatureResult {
  static constexpr Result<DynShape> get() {
    const Result<ProgramShape> signature = parse_signature(text.view());
    return signature->result;
  }
};

/// The result's shape, from the types alone.
template <FixedText text, class... Arrays>
struct Matching {
  static constexpr Result<DynShape> get() {
    const Result<ProgramShape> signature = parse_signature(text.view());
    if (!signature) return signature.error();
    const Vector<DynShape>& wanted = signature->parameters;
    if (wanted.size() != sizeof...(Arrays))
      return error("match: {} has {} arguments, but {} were given",
                   {Text(text.view()), wanted.size(), std::int64_t{sizeof...(Arrays)}});
    Bindings names("argument");
    Result<void> status;
    std::int64_t place = 0;
    static_cast<void>(((status = check<Arrays>(names, wanted[place], place), ++place, status.ok()) && ...));
    if (!status) return status.error();
    Bindings all;
    for (const DynShape& each : wanted) static_cast<void>(all.learn(each, each, 0));
    if (all.value_of(signature->result) != signature->result)
      return error("match: the result {} does not follow from the arguments of {}",
                   {signature->result, Text(text.view())});
    return names.value_of(signature->result);
  }

  template <class A>
  static constexpr Result<void> check([[maybe_unused]] Bindings& names, [[maybe_unused]] const DynShape& wanted,
                                      [[maybe_unused]] std::int64_t place) {
    if constexpr (!foreign_array<A> && !operand<A>) {
      return error("match: argument {} is no array that xshape knows; specialise xs::ArrayTraits for it", {place});
    } else if constexpr (static_shape<decltype(matched_form<A>())>) {
      return match_argument("match", names, wanted, matched_form<A>(), place);
    } else {
      return {};
    }
  }
};

/// What `match` gives: the values of a signature's names in one call.
template <class Declared, class Known>
class Match {
 public:
  /// The result, with the sizes and the names that the arguments' types have.
  using shape_type = Known;

  constexpr explicit Match(const Bindings& names) : names_(names) {}

  /// Of a name or a formula. Throws unless the arguments make it a number.
  constexpr std::int64_t operator[](const Dim& size) const {
    const Dim value = names_.value_of(size);
    if (!value.is_static()) raise(error("match: the arguments give no number for {}", {size}));
    return value.size();
  }

  /// The result, with the sizes that the arguments have now.
  constexpr DynShape shape() const { return names_.value_of(DynShape(Declared{})); }

 private:
  Bindings names_;
};

template <FixedText text, std::size_t... i, class... Arrays>
constexpr Bindings matched(std::index_sequence<i...>, const Arrays&... arrays) {
  Bindings names("argument");
  Bindings own("argument");  // the names in the arguments' types
  const auto take = [&]<class A>(const A& array, const DynShape& wanted, std::int64_t place) {
    const DynShape actual = shape_to_match(array);
    if constexpr (static_shape<decltype(matched_form<A>())>) check_own_sizes(own, matched_form<A>(), actual, place);
    match_argument("match", names, wanted, actual, place).value();
  };
  (take(arrays, expand_t<SignatureParameter<text, i>>{}, std::int64_t{i}), ...);
  return names;
}

}  // namespace detail

/// Holds arrays against a signature such as "f32[b,t,d], f32[d,e] -> f32[b*t,e]", whose names are variables of this one
/// call. What the types contradict does not compile, and what the sizes contradict is thrown.
template <FixedText signature, class... Arrays>
constexpr auto match(const Arrays&... arrays) {
  using Check = detail::Matching<signature, Arrays...>;
  if constexpr (detail::summary<Check>.ok) {
    return detail::Match<detail::expand_t<detail::SignatureResult<signature>>, detail::expand_t<Check>>(
        detail::matched<signature>(std::index_sequence_for<Arrays...>{}, arrays...));
  } else {
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }
}

/// Whether `match` takes the type: void f(shaped<"f32[b,t,64]"> auto& x). It checks no size at run time.
template <class Array, FixedText signature>
concept shaped = detail::summary<detail::Matching<signature, std::remove_cvref_t<Array>>>.ok;

}  // namespace xshape
