// The one customisation point: a type becomes an operand by specialising Operand, and a new way to apply ops (to data,
// or to a graph) by specialising Backend.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/ops/structs.hpp"
#include "xshape/typed/bridge.hpp"

namespace xshape {
namespace detail {

/// What an op does with its operands. Where they differ the later one wins: a tensor among traced values becomes a
/// constant, and anything among shapes counts as its shape.
/// A `dual` is a small tensor with its derivatives.
enum class Use : std::uint8_t { scalar, tensor, traced, dual, shape };

constexpr bool is_data(Use use) { return use == Use::tensor || use == Use::dual; }

template <class... Uses>
constexpr Use strongest(Use use, Uses... others) {
  ((use = others > use ? others : use), ...);
  return use;
}

// An operand's Form is what its type tells of its shape: a static shape, nothing, or only how its tuples nest.
struct Unknown {};
template <class... Members>
struct Nest {};

template <class Form>
constexpr auto erased(Form) {
  return Unknown{};
}
template <class... Members>
constexpr auto erased(Nest<Members...> nest) {
  return nest;
}
template <class... Members>
constexpr auto erased(Tuple<Members...>) {
  return Nest<decltype(erased(Members{}))...>{};
}

/// The form of a tuple with members of these forms.
template <class... Forms>
constexpr auto tuple_form(Forms...) {
  if constexpr ((static_shape<Forms> && ...)) {
    return Tuple<Forms...>{};
  } else {
    return Nest<decltype(erased(Forms{}))...>{};
  }
}

/// -1 unless the type tells that it is a tuple.
template <class Form>
inline constexpr int member_count = -1;
template <class... Members>
inline constexpr int member_count<Tuple<Members...>> = sizeof...(Members);
template <class... Members>
inline constexpr int member_count<Nest<Members...>> = sizeof...(Members);

/// With the default layouts.
template <class Form>
struct InDefaultLayout {
  using Type = Form;
};
template <class Form>
using default_layout_t = typename InDefaultLayout<Form>::Type;
template <class Plain, class ItsLayout>
struct InDefaultLayout<ShapeWithLayout<Plain, ItsLayout>> : InDefaultLayout<Plain> {};
template <class... Members>
struct InDefaultLayout<Tuple<Members...>> {
  using Type = Tuple<default_layout_t<Members>...>;
};

/// A specialisation has `use`, `Form`, and `shape(value)`, which gives the sizes as they are at run time.
template <class T>
struct Operand {};

/// A specialisation has
///   erase(operand)      any operand of this use as a value whose form is Unknown,
///   element(tuple, i)   a member of such a value,
///   tuple_of(n, make)   the tuple of such values make(0) to make(n - 1),
///   dress<Form>(value)  such a value as the type for Form,
///   run<Call>(where, rule, functions, operands...),
/// and may have is_direct<Call, Operands...> and run_directly<Call>(operands...), for calls whose types tell all.
template <Use use>
struct Backend;

}  // namespace detail

/// What an op takes: a shape, a tensor, a traced value, a C++ scalar, a Result of one, or a tuple, a struct or a
/// std::array of them.
template <class T>
concept operand = requires { detail::Operand<std::remove_cvref_t<T>>::use; };

namespace detail {

template <class T>
using form_t = typename Operand<T>::Form;

template <class T>
inline constexpr Use use_of = Operand<T>::use;

/// A tuple whose shape is known only at run time, but whose members can be counted, so structured bindings work on it.
template <class Dynamic, class Form>
struct Unpackable;

template <class Dynamic, class... Members>
struct Unpackable<Dynamic, Nest<Members...>> : Dynamic {
  template <std::size_t i>
  constexpr auto get() const {
    using Own = Backend<use_of<Dynamic>>;
    return Own::template dress<nth_t<i, Members...>>(Own::element(*this, i));
  }
};

/// What Backend::dress gives for the forms that are no static shape.
template <class Dynamic, class Form>
using unshaped_t = std::conditional_t<std::is_same_v<Form, Unknown>, Dynamic, Unpackable<Dynamic, Form>>;

template <Use its_use, class ItsForm>
struct StaticOperand {
  static constexpr Use use = its_use;
  using Form = ItsForm;

  template <class T>
  static constexpr Result<DynShape> shape(const T&) {
    return DynShape(Form{});
  }
};

template <static_shape T>
struct Operand<T> : StaticOperand<Use::shape, T> {};

template <element T>
struct Operand<T> : StaticOperand<Use::scalar, Shape<native_t<element_type_of<T>>>> {};

/// A scalar that stands for the lowest or the highest value of whichever element type it takes.
struct Extreme {
  bool is_highest;
};
template <>
struct Operand<Extreme> : StaticOperand<Use::scalar, Shape<pred>> {};

template <>
struct Operand<DynShape> {
  static constexpr Use use = Use::shape;
  using Form = Unknown;
  static constexpr Result<DynShape> shape(const DynShape& value) { return value; }
};

template <operand T>
struct Operand<Result<T>> {
  static constexpr Use use = use_of<T>;
  using Form = Unknown;
  static constexpr Result<DynShape> shape(const Result<T>& value) {
    if (!value.ok()) return value.error();
    return Operand<T>::shape(*value);
  }
};

template <class Dynamic, class ItsForm>
struct Operand<Unpackable<Dynamic, ItsForm>> : Operand<Dynamic> {
  using Form = ItsForm;
};

constexpr bool keep_shape(Result<DynShape> shape, DynShape& to, Result<void>& status) {
  if (shape.ok()) to = detail::move(*shape);
  if (!shape.ok()) status = shape.error();
  return shape.ok();
}

/// Stores the shape of each operand, or gives the first error that one holds.
template <class... Operands>
constexpr Result<void> read_shapes([[maybe_unused]] DynShape* shapes, const Operands&... operands) {
  Result<void> status;
  static_cast<void>((keep_shape(Operand<Operands>::shape(operands), *shapes++, status) && ...));
  return status;
}

/// What `read_shapes` gives. Its code is shared by all ops.
template <std::size_t count>
struct ShapesOf {
  template <class... Operands>
  XSHAPE_NOINLINE constexpr explicit ShapesOf(const Operands&... operands) : status(read_shapes(shapes, operands...)) {}
  XSHAPE_NOINLINE constexpr ~ShapesOf() {}

  DynShape shapes[count];
  Result<void> status;
};

/// A std::tuple or std::pair of operands.
template <class T>
inline constexpr bool is_standard_tuple = false;
template <template <class...> class List, class... Members>
  requires requires { std::tuple_size<List<Members...>>::value; } && (!static_shape<List<Members...>>) &&
               (operand<Members> && ...)
inline constexpr bool is_standard_tuple<List<Members...>> = true;

/// An operand that is no C++ scalar. Structs and lists of those are attributes.
template <class T>
concept tree_operand = operand<T> && !element<std::remove_cvref_t<T>>;

/// The `Members` of a tree whose type is the user's own, as a Nest.
template <class T>
struct OwnTree {};

template <template <class, std::size_t> class Array, tree_operand Member, std::size_t count>
  requires(count > 0 && std::tuple_size<Array<Member, count>>::value == count)
struct OwnTree<Array<Member, count>> {
  template <std::size_t... i>
  static auto repeated(std::index_sequence<i...>) -> Nest<typename Numbered<i, Member>::Type...>;
  using Members = decltype(repeated(std::make_index_sequence<count>{}));
};

struct TypesOfFields {
  template <class... Fields>
  constexpr auto operator()(const Fields&...) const {
    return std::conditional_t<(tree_operand<Fields> && ...), Nest<Fields...>, Unknown>{};
  }
};

template <class T>
inline constexpr std::size_t field_count = count_fields<struct_of_t<T, Shape>>();
template <class T>
using fields_t = decltype(with_fields<field_count<T>>(std::declval<T&>(), TypesOfFields{}));

template <class T>
concept struct_of_arrays = requires { typename struct_of_t<T, Shape>; } && std::is_aggregate_v<T> &&
                           field_count<T> > 0 && field_count<T> <= most_fields && !std::is_same_v<fields_t<T>, Unknown>;

template <struct_of_arrays T>
struct OwnTree<T> {
  using Members = fields_t<T>;
};

/// Such a struct or std::array.
template <class T>
concept own_tree = requires { typename OwnTree<T>::Members; };

/// An operand whose members are C++ objects.
template <class T>
concept has_members = is_standard_tuple<T> || own_tree<T>;

template <class T>
struct MembersOf : OwnTree<T> {};
template <template <class...> class List, class... Each>
  requires is_standard_tuple<List<Each...>>
struct MembersOf<List<Each...>> {
  using Members = Nest<std::remove_cvref_t<Each>...>;
};
template <class... Each>
struct MembersOf<Nest<Each...>> {
  using Members = Nest<Each...>;
};
template <class T>
using members_t = typename MembersOf<T>::Members;

/// Gives `visit(members...)`.
template <class T, class Visit>
constexpr decltype(auto) with_members(T&& tree, Visit visit) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (struct_of_arrays<Plain>) {
    return with_fields<field_count<Plain>>(tree, visit);
  } else {
    return [&]<std::size_t... i>(std::index_sequence<i...>) -> decltype(auto) {
      return visit(xshape::get<i>(tree)...);
    }(std::make_index_sequence<std::tuple_size_v<Plain>>{});
  }
}

template <class T, class Members>
struct TreeOperand;

template <class T, class... Members>
struct TreeOperand<T, Nest<Members...>> {
  static constexpr Use use = strongest(Use::tensor, use_of<Members>...);
  using Form = decltype(tuple_form(form_t<Members>{}...));

  static constexpr Result<DynShape> shape(const T& tree) {
    Vector<DynShape> shapes = Vector<DynShape>::filled(sizeof...(Members), {});
    const auto read = [&](const auto&... members) { return read_shapes(shapes.data(), members...); };
    XSHAPE_RETURN_IF_ERROR(with_members(tree, read));
    return DynShape::tuple_of(detail::move(shapes));
  }
};

template <template <class...> class List, class... Members>
  requires is_standard_tuple<List<Members...>>
struct Operand<List<Members...>> : TreeOperand<List<Members...>, Nest<std::remove_cvref_t<Members>...>> {};

template <own_tree T>
struct Operand<T> : TreeOperand<T, members_t<T>> {};

template <std::size_t i, class First, class... Rest>
constexpr const auto& nth([[maybe_unused]] const First& first, [[maybe_unused]] const Rest&... rest) {
  if constexpr (i == 0) {
    return first;
  } else {
    return nth<i - 1>(rest...);
  }
}

template <std::size_t i>
struct NthField {
  template <class... Fields>
  constexpr const auto& operator()(const Fields&... fields) const {
    return nth<i>(fields...);
  }
};

/// Member i of any tree whose type tells how many it has.
template <std::size_t i, class T>
constexpr decltype(auto) member_at(T&& tree) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (struct_of_arrays<Plain>) {
    const auto& found = with_members(tree, NthField<i>{});
    using Field = std::conditional_t<std::is_const_v<std::remove_reference_t<T>>,
                                     std::remove_reference_t<decltype(found)>, std::remove_cvref_t<decltype(found)>>;
    return const_cast<std::conditional_t<std::is_reference_v<T>, Field&, Field&&>>(found);
  } else {
    return xshape::get<i>(std::forward<T>(tree));
  }
}

}  // namespace detail

/// The shape of any operand, with the sizes that it has now.
template <operand T>
constexpr Result<DynShape> shape_of(const T& value) {
  return detail::Operand<T>::shape(value);
}

/// An operand whose type tells its shape.
template <class T>
concept static_operand = operand<T> && static_shape<detail::form_t<std::remove_cvref_t<T>>>;

/// The Shape or Tuple of such an operand.
template <static_operand T>
using shape_of_t = detail::form_t<std::remove_cvref_t<T>>;

}  // namespace xshape

template <class Dynamic, class... Members>
struct std::tuple_size<xshape::detail::Unpackable<Dynamic, xshape::detail::Nest<Members...>>>
    : std::integral_constant<std::size_t, sizeof...(Members)> {};

template <std::size_t i, class Dynamic, class Form>
struct std::tuple_element<i, xshape::detail::Unpackable<Dynamic, Form>> {
  using type = decltype(std::declval<xshape::detail::Unpackable<Dynamic, Form>>().template get<i>());
};
