// Moves data between the types that can hold it: scalars, tensors, views, tuples of them, and Literals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/literal/literal.hpp"
#include "xshape/tensor/inlined/strided.hpp"
#include "xshape/tensor/loops/write.hpp"
#include "xshape/tensor/tensor.hpp"
#include "xshape/typed/convert.hpp"

namespace xshape {

namespace detail {

template <class Form>
struct Holder {
  using Type = unshaped_t<Result<Literal>, Form>;
};
template <class T, Dim... sizes>
struct Holder<Shape<T, sizes...>> {
  using Type = Tensor<T, sizes...>;
};
template <class RowMajor, class ItsLayout>
struct Holder<ShapeWithLayout<RowMajor, ItsLayout>> : Holder<RowMajor> {};
template <class... Shapes>
struct Holder<Tuple<Shapes...>> {
  using Type = std::tuple<typename Holder<Shapes>::Type...>;
};

struct TensorKind {
  template <class S>
  using Of = typename Holder<S>::Type;
};
template <>
struct ArraysOf<TensorKind> {
  template <class Struct>
  using In = struct_of_t<Struct, Tensor>;
};
template <class T, Dim... sizes>
struct KindOf<Tensor<T, sizes...>> {
  using Type = TensorKind;
};

}  // namespace detail

/// The Tensor for a Shape; a std::tuple of them for a Tuple.
template <class S>
using tensor_t = typename detail::Holder<std::remove_cvref_t<S>>::Type;

namespace detail {

template <class T>
concept result_like = requires(const T& result) { result.error(); };

/// An integer scalar must be a value of the integer type that it takes. Anything else may be rounded.
template <class Scalar>
constexpr bool is_value_of([[maybe_unused]] ElementType type, [[maybe_unused]] Scalar value) {
  if constexpr (index_type<Scalar>) {
    if (!is_one_of(type, logical_kinds)) return true;
    const int bits = type == ElementType::pred ? 1 : bit_width(type) - (is_signed_integer(type) ? 1 : 0);
    const auto wide = static_cast<std::uint64_t>(+value);
    const bool negative = std::is_signed_v<Scalar> && wide >> 63 != 0;
    return negative ? is_signed_integer(type) && ~wide <= low_bits(bits) : wide <= low_bits(bits);
  } else {
    return true;
  }
}

template <class Scalar>
constexpr Error no_value_of(ElementType type, [[maybe_unused]] Scalar value) {
  if constexpr (index_type<Scalar>) {
    return error("the scalar {} is no value of {}; convert the array to a wider type first", {+value, type});
  } else {
    return {};
  }
}

template <class Scalar>
constexpr Result<void> store_scalar(Scalar value, ElementType type, std::byte* to) {
  if (!has_values(type)) return error("a scalar cannot be a {}, which only shapes can have", {type});
  if (!is_value_of(type, value)) return no_value_of(type, value);
  std::byte bytes[sizeof(Scalar)]{};
  write_element(bytes, value);
  store(type, to, load(element_type_of<Scalar>, bytes));
  return {};
}

constexpr Result<void> store_scalar(Extreme extreme, ElementType type, std::byte* to) {
  if (type == ElementType::pred) return store_scalar(extreme.is_highest, type, to);
  double highest = __builtin_inf();  // integers saturate
  if (const FloatFormat format(type); is_floating(type) && format.specials != Specials::ieee) {
    highest = format.decode(format.first_special() - 1);
    if (format.is_scale() && !extreme.is_highest) return store_scalar(format.decode(0), type, to);
  }
  return store_scalar(extreme.is_highest ? highest : -highest, type, to);
}

template <class Scalar>
constexpr Result<Literal> scalar_literal(Scalar value, ElementType type) {
  std::byte element[16]{};
  XSHAPE_RETURN_IF_ERROR(store_scalar(value, type, element));
  return Literal(View{type, element});
}

template <class T, class Scalar>
constexpr T stored_as(Scalar value) {
  std::byte element[sizeof(T)]{};
  store_scalar(value, element_type_of<T>, element).value();
  return read_element<T>(element);
}

/// The same, in a form that the compiler sees through where C++ has both types.
template <class T, class Scalar>
constexpr T scalar_as(Scalar value) {
  if constexpr (std::is_same_v<T, Scalar>) {
    return value;
  } else if constexpr (std::is_same_v<Scalar, Extreme>) {
    constexpr T highest = stored_as<T>(Extreme{true});
    constexpr T lowest = stored_as<T>(Extreme{false});
    return value.is_highest ? highest : lowest;
  } else if constexpr (std::is_integral_v<Scalar> ? std::is_arithmetic_v<T>
                                                  : std::is_floating_point_v<Scalar> && std::is_floating_point_v<T>) {
    if (__builtin_is_constant_evaluated()) return stored_as<T>(value);
    if constexpr (std::is_integral_v<T>)
      if (!is_value_of(element_type_of<T>, value)) raise(no_value_of(element_type_of<T>, value));
    return static_cast<T>(value);
  } else {
    return stored_as<T>(value);
  }
}

/// A function of its own, since g++ 12 copies a result that is declared in an inner block.
template <class Target>
constexpr Target copy_of_small(const auto& view) {
  Target result{Blank{}};
  inlined::exchange(view, result.data());
  return result;
}

template <class Source, class Target>
concept copies_by_loop = loops::plain_tensor<Source> && summary<Holding<typename Target::shape_type, Source>>.ok;

template <class Form>
[[gnu::noinline, gnu::cold]] constexpr void refuse_to_hold(const auto& source) {
  static_cast<void>(may_hold("tensor", Form{}, source.shape()).value());
}

template <class Target>
constexpr Target copy_of_large(const auto& source) {
  using Sizes = loops::sizes_t<form_t<Target>>;
  const auto term = loops::term_of(source);
  if (!Target::admits(loops::as_integers(term.sizes))) [[unlikely]]
    refuse_to_hold<form_t<Target>>(source);
  return loops::tensor_of<Target>(
      loops::Term<decltype(term.node), Sizes>{term.node, loops::sizes_as<Sizes>(term.sizes)});
}

/// Throws unless the source's type and sizes fit.
template <class Target, class Source>
constexpr Target copy_as(const Source& source) {
  using T = typename Target::value_type;
  if constexpr (result_like<Source>) {
    return copy_as<Target>(source.value());
  } else if constexpr (tiled_view<Source>) {
    return copy_as<Target>(source.untiled());
  } else if constexpr (use_of<Source> == Use::scalar && Target::rank() == 0) {
    return Target::filled(scalar_as<T>(source));
  } else if constexpr (use_of<Source> == Use::scalar) {
    return copy_as<Target>(Tensor<T>::filled(scalar_as<T>(source)));
  } else if constexpr (tensor_like<Source> && std::is_same_v<form_t<Source>, form_t<Target>> &&
                       inlined::is_small<form_t<Target>>) {
    return copy_of_small<Target>(brief_view(source));
  } else if constexpr (copies_by_loop<Source, Target>) {
    return copy_of_large<Target>(source);
  } else {
    static_assert(use_of<Source> == Use::tensor && !has_members<Source>, "a tensor can only be made from an array");
    const DynShape& shape = source.shape();
    may_hold("tensor", typename Target::shape_type{}, shape).value();
    Target result(Blank{}, shape.sizes());
    T* to = result.data();
    if constexpr (tensor_like<Source>) {
      if (__builtin_is_constant_evaluated()) {
        for (const auto& value : source) *to++ = value;
      } else {
        copy_elements(brief_view(source), brief_view(result));
      }
    } else {
      View elements;
      if constexpr (std::is_same_v<Source, Literal>) {
        elements = source.view();
      } else {
        elements = source;
      }
      if (__builtin_is_constant_evaluated()) {
        for_each_element([&](const std::byte* at) { *to++ = read_element<T>(at); }, elements);
      } else {
        copy_elements(elements, brief_view(result));
      }
    }
    return result;
  }
}

template <class T>
constexpr Result<Literal> to_literal(const T& value) {
  if constexpr (std::is_base_of_v<Result<Literal>, T> || std::is_same_v<T, Literal>) {
    return value;
  } else if constexpr (result_like<T>) {
    if (!value.ok()) return value.error();
    return to_literal(*value);
  } else if constexpr (has_members<T>) {
    Vector<Literal> members;
    Result<void> status;
    const auto add = [&](Result<Literal> member) {
      member.ok() ? void(members.push_back(detail::move(*member))) : void(status = member.error());
      return member.ok();
    };
    with_members(value, [&](const auto&... each) { static_cast<void>((add(to_literal(each)) && ...)); });
    if (!status.ok()) return status.error();
    return Literal::tuple(detail::move(members));
  } else if constexpr (use_of<T> == Use::scalar) {
    return Literal::scalar(value);
  } else if constexpr (tiled_view<T>) {
    return to_literal(value.untiled());
  } else if constexpr (tensor_like<T>) {
    if (!__builtin_is_constant_evaluated()) return Literal(LiteralView(brief_view(value)));
    Literal result(value.shape());
    std::int64_t offset = 0;
    for (const auto& each : value) {
      write_element(result.bytes().data() + offset, each);
      offset += std::int64_t{sizeof(each)};
    }
    return result;
  } else {
    static_assert(std::is_base_of_v<LiteralView, T>,
                  "a function of tensors must return tensors, not shapes or traced values");
    return Literal(value);
  }
}

/// Whether a temporary's elements can become those of a tensor of another type.
template <class From, class To>
inline constexpr bool can_hand_over = false;
template <class T, Dim... from, Dim... to>
inline constexpr bool can_hand_over<Tensor<T, from...>, Tensor<T, to...>> =
    !(from.is_static() && ...) && !(to.is_static() && ...);

/// Any data as the type for Form. A static form has no room for an error, so there it is thrown.
template <class Form, class T>
constexpr tensor_t<Form> cast(T&& value) {
  using Given = std::remove_cvref_t<T>;
  if constexpr (std::is_same_v<Given, tensor_t<Form>>) {
    return std::forward<T>(value);
  } else if constexpr (!static_shape<Form>) {
    if constexpr (std::is_same_v<Given, Result<Literal>> || std::is_same_v<Given, Literal>) {
      return tensor_t<Form>{std::forward<T>(value)};
    } else {
      return tensor_t<Form>{to_literal(value)};
    }
  } else if constexpr (can_hand_over<T, tensor_t<Form>>) {
    return tensor_t<Form>(Blank{}, std::forward<T>(value));
  } else if constexpr (static_array_shape<Form>) {
    return copy_as<tensor_t<Form>>(value);
  } else if constexpr (result_like<Given>) {
    return cast<Form>(value.value());
  } else {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      if constexpr (has_members<Given>) {
        // NOLINTNEXTLINE(bugprone-use-after-move): each member is moved once
        return tensor_t<Form>{cast<std::tuple_element_t<i, Form>>(member_at<i>(std::forward<T>(value)))...};
      } else {
        if (value.elements().size() != Form::size())
          raise(error("a tuple {} cannot hold {}", {DynShape(Form{}), value.shape()}));
        return tensor_t<Form>{cast<std::tuple_element_t<i, Form>>(value.elements()[i])...};
      }
    }(std::make_index_sequence<Form::size()>{});
  }
}

/// Keeps the elements of an operand that are not in bytes already.
class Viewable {
 public:
  /// For an array operand that holds no error. A C++ scalar takes the element type `type`.
  template <class T>
  constexpr Result<void> show(const T& value, [[maybe_unused]] ElementType type, View& view) {
    if constexpr (result_like<T>) {
      return show(*value, type, view);
    } else if constexpr (std::is_same_v<T, Literal>) {
      view = value.view();
    } else if constexpr (std::is_base_of_v<LiteralView, T>) {
      view = value;
    } else if constexpr (use_of<T> == Use::scalar) {
      view = {type, scalar_};
      return store_scalar(value, type, scalar_);
    } else if (__builtin_is_constant_evaluated() || has_members<T> || tiled_view<T>) {
      copies_.push_back(to_literal(value).value());
      view = copies_.back().view();
    } else if constexpr (tensor_like<T>) {
      view = brief_view(value);
    }
    return {};
  }

 private:
  alignas(16) std::byte scalar_[16]{};
  Vector<Literal> copies_;
};

}  // namespace detail
}  // namespace xshape
