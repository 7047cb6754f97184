// A typed array that owns its elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "xshape/ops/match.hpp"
#include "xshape/ops/operators.hpp"
#include "xshape/tensor/kept_view.hpp"
#include "xshape/tensor/storage.hpp"

namespace xshape {
namespace detail {

/// Defined in cast.hpp.
template <class Target, class Source>
constexpr Target copy_as(const Source& source);

template <class X>
inline constexpr bool is_tensor = false;
template <class T, Dim... sizes>
inline constexpr bool is_tensor<Tensor<T, sizes...>> = true;

/// An array of data that a tensor of shape `Own` may hold, and is not just its twin.
template <class Source, class Own>
concept converts_to_tensor =
    array_operand<Source> && use_of<Source> == Use::tensor && summary<Holding<Own, Source>>.ok &&
    !(is_tensor<Source> && (std::is_same_v<form_t<Source>, Own> || are_twins<Own, form_t<Source>>));

}  // namespace detail

/// Dense and row-major. One that was moved from is empty, unless it holds its elements inline. If its sizes are
/// static, asking it for an element or a view then throws, until it is assigned to.
template <class T, Dim... sizes>
class Tensor : public detail::Extents<T, sizes...>,
               public detail::PartsOfTemporary<Tensor<T, sizes...>, sizeof...(sizes)> {
  static_assert(!std::is_const_v<T>, "make the Tensor const, not its elements");

  using Base = detail::Extents<T, sizes...>;
  using Parts = detail::PartsOfTemporary<Tensor, sizeof...(sizes)>;
  using Own = typename Base::shape_type;
  /// A list of narrow floats is written with ordinary numbers.
  using Written = std::conditional_t<is_floating(element_type_of<T>) && sizeof(T) < 4, double, T>;
  using Nested = std::conditional_t<is_complex(element_type_of<T>), detail::Braced<T>, Written>;
  template <class... Open>
  static constexpr bool are_enough =
      sizeof...(Open) == Base::open_count || (Base::open_count == 1 && sizeof...(Open) == 0);

 public:
  using Base::rank;

  /// The elements are zero. So are the `dyn`, named and bounded sizes, unless they are given.
  constexpr Tensor() : storage_(Base::size()) { fill(T()); }
  template <detail::index_type... Open>
    requires(sizeof...(Open) == Base::open_count)
  constexpr explicit Tensor(Open... open) : Tensor(detail::Blank{}, Base::with(open...)) {
    fill(T());
  }

  /// The values in row-major order, then the open sizes, of which a lone one may be left out. Throws if the count of
  /// values is wrong, where the compiler cannot tell.
  template <class Range = detail::NoValues, detail::index_type... Open>
    requires(!operand<Range> && are_enough<Open...>)
  static constexpr Tensor from(const Range& values, Open... open) {
    using Check = detail::Counting<Own, Range>;
    if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
    return listed(values, open...);
  }

  /// The same from braces.
  template <std::size_t count, detail::index_type... Open>
    requires are_enough<Open...>
  static constexpr Tensor from(const Written (&values)[count], Open... open) {
    using Check = detail::Counting<Own, Written[count]>;
    if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
    return listed(values, open...);
  }

  /// From nested braces, which give all the sizes. A column, {{1}, {2}}, is a plain list to C++.
  template <std::size_t rows, std::size_t columns>
    requires(sizeof...(sizes) > 1 && columns > 1)
  static constexpr Tensor from(const Nested (&values)[rows][columns]) {
    using Check = detail::Holding<Own, Tensor<T, rows, columns>>;
    if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
    return nested({rows, columns}, values);
  }
  template <std::size_t planes, std::size_t rows, std::size_t columns>
    requires(sizeof...(sizes) > 1)
  static constexpr Tensor from(const Nested (&values)[planes][rows][columns]) {
    using Check = detail::Holding<Own, Tensor<T, planes, rows, columns>>;
    if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
    return nested({planes, rows, columns}, values);
  }
  template <std::size_t rows>
    requires(!is_complex(element_type_of<T>))
  static Tensor from(const detail::AnyRow<Nested> (&)[rows]) {
    using Check = detail::Nesting<Own, rows>;
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }

  /// A copy of another tensor, a view, a Literal or a Result of one. Throws unless its type and sizes fit.
  template <operand Source>
  static constexpr Tensor from(const Source& source) {
    if constexpr (detail::summary<detail::Holding<Own, Source>>.ok) {
      return detail::copy_as<Tensor>(source);
    } else {
      return detail::Refuse{}.operator shape_error<detail::sentence<detail::Holding<Own, Source>>>*();
    }
  }

  template <detail::index_type... Open>
    requires(sizeof...(Open) == Base::open_count)
  static constexpr Tensor filled(T value, Open... open) {
    Tensor result(detail::Blank{}, Base::with(open...));
    result.fill(value);
    return result;
  }

  constexpr Tensor(const Tensor&) = default;
  constexpr Tensor(Tensor&&) noexcept
    requires(Base::open_count == 0)
  = default;
  constexpr Tensor& operator=(const Tensor&)
    requires(Base::open_count == 0)
  = default;
  constexpr Tensor& operator=(Tensor&&) noexcept
    requires(Base::open_count == 0)
  = default;

  // Open sizes change only together with the elements.
  constexpr Tensor(Tensor&& other) noexcept
    requires(Base::open_count != 0)
      : storage_(0) {
    *this = detail::move(other);
  }
  constexpr Tensor& operator=(const Tensor& other)
    requires(Base::open_count != 0)
  {  // NOLINT(bugprone-unhandled-self-assignment)
    storage_ = other.storage_;
    Base::operator=(other);
    return *this;
  }
  constexpr Tensor& operator=(Tensor&& other) noexcept
    requires(Base::open_count != 0)
  {
    const Base taken = other;
    other.forget_sizes();
    Base::operator=(taken);
    storage_ = detail::move(other.storage_);
    return *this;
  }

  /// From its twin, which has `dyn` in the place of a name, or a name in the place of `dyn`.
  template <Dim... others>
    requires detail::are_twins<Own, Shape<typename Own::value_type, others...>>
  constexpr Tensor(Tensor<T, others...> twin) : Tensor(detail::Blank{}, detail::move(twin)) {}

  /// As `from`, for a view, a tensor with other open sizes, or what an op with run-time attributes gives.
  template <detail::converts_to_tensor<Own> Source>
  constexpr Tensor(const Source& source) : Tensor(detail::copy_as<Tensor>(source)) {}

  /// A static vector, from its elements.
  template <class... Values>
    requires(sizeof...(sizes) == 1 && Base::open_count == 0 && sizeof...(Values) > 1 &&
             (std::is_arithmetic_v<Values> && ...))
  constexpr Tensor(Values... values) : Tensor(from({static_cast<Written>(values)...})) {}

  template <std::size_t count>
    requires(sizeof...(sizes) == 1)
  constexpr Tensor& operator=(const Written (&values)[count]) {
    using Check = detail::Counting<Own, Written[count]>;
    if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
    return *this = listed(values);
  }

  /// As `from`: the open sizes become the source's.
  template <operand Source>
  constexpr Tensor& operator=(const Source& source) {
    if constexpr (detail::summary<detail::Holding<Own, Source>>.ok) {
      return *this = detail::copy_as<Tensor>(source);
    } else {
      return detail::Refuse{}.operator shape_error<detail::sentence<detail::Holding<Own, Source>>>*();
    }
  }

#if defined(__GNUC__) && !defined(__clang__)
  /// Only so that `Tensor<f32, 3, 2> b = a` has a sentence: g++ cannot print the sizes of two tensors side by side.
  template <Dim... others, Say why = detail::sentence<detail::Holding<Own, Tensor<T, others...>>>>
    requires(sizeof...(others) == sizeof...(sizes) && !detail::summary<detail::Holding<Own, Tensor<T, others...>>>.ok)
  Tensor(const Tensor<T, others...>&) = delete;
#endif

  constexpr std::int64_t size() const {
    // A loop up to the size of a vector then needs no check of its index.
    if constexpr (detail::is_stored_inline<T, sizes...> || (rank() == 1 && Base::open_count == 1)) {
      return Base::size();
    } else {
      return storage_.size();
    }
  }
  constexpr bool empty() const { return size() == 0; }

  constexpr void fill(T value) {
    for (T& each : *this) each = value;
  }

  constexpr T* data() { return storage_.data(); }
  constexpr const T* data() const { return storage_.data(); }
  constexpr T* begin() { return data(); }
  constexpr const T* begin() const { return data(); }
  constexpr T* end() { return data() + this->size(); }
  constexpr const T* end() const { return data() + this->size(); }

  /// Throws if an index is out of range.
  template <detail::index_value... Index>
    requires(sizeof...(Index) == sizeof...(sizes))
  constexpr T& operator()(Index... index) {
    return element(static_cast<std::int64_t>(index)...);
  }
  template <detail::index_value... Index>
    requires(sizeof...(Index) == sizeof...(sizes))
  constexpr const T& operator()(Index... index) const {
    return element(static_cast<std::int64_t>(index)...);
  }

  /// The same with no check: an index out of range is undefined behaviour.
  template <detail::index_type... Index>
    requires(sizeof...(Index) == sizeof...(sizes))
  constexpr T& unchecked(Index... index) {
    return data()[unchecked_offset(index...)];
  }
  template <detail::index_type... Index>
    requires(sizeof...(Index) == sizeof...(sizes))
  constexpr const T& unchecked(Index... index) const {
    return data()[unchecked_offset(index...)];
  }

  /// A scalar is its one element.
  constexpr operator T() const
    requires(sizeof...(sizes) == 0)
  {
    return *data();
  }

  /// A view stays valid while the tensor lives and keeps its sizes, whatever is assigned to it.
  constexpr TensorView<T, sizes...> view() & XSHAPE_LIFETIMEBOUND { return lasting_view(); }
  constexpr TensorView<const T, sizes...> view() const& XSHAPE_LIFETIMEBOUND { return lasting_view(); }

  constexpr operator TensorView<T, sizes...>() & XSHAPE_LIFETIMEBOUND { return view(); }
  constexpr operator TensorView<const T, sizes...>() const XSHAPE_LIFETIMEBOUND { return view(); }

  template <class U, Dim... others>
    requires std::is_convertible_v<TensorView<T, sizes...>, TensorView<U, others...>> &&
             detail::are_twins<Own, Shape<typename Own::value_type, others...>>
             constexpr operator TensorView<U, others...>() & XSHAPE_LIFETIMEBOUND {
    return view();
  }
  template <Dim... others>
    requires detail::are_twins<Own, Shape<typename Own::value_type, others...>>
  constexpr operator TensorView<const T, others...>() const& XSHAPE_LIFETIMEBOUND {
    return view();
  }
  operator LiteralView() const XSHAPE_LIFETIMEBOUND { return view(); }

  // The rest are as on a view. On a temporary, they give a view that keeps its elements.
  using Parts::view, Parts::operator[], Parts::take, Parts::slice, Parts::block, Parts::transposed;

  constexpr decltype(auto) operator[](detail::index_value auto index) & { return subscript(*this, index); }
  constexpr decltype(auto) operator[](detail::index_value auto index) const& { return subscript(*this, index); }
  constexpr T& operator[](detail::index_value auto index) && requires(sizeof...(sizes) == 1) { return (*this)(index); }

      template <std::int64_t axis>
      constexpr auto take(detail::index_value auto index) & {
    return view().template take<axis>(index);
  }
  template <std::int64_t axis>
  constexpr auto take(detail::index_value auto index) const& {
    return view().template take<axis>(index);
  }

  template <std::int64_t... where>
  constexpr auto slice(auto... bounds) & {
    return view().template slice<where...>(static_cast<std::int64_t>(bounds)...);
  }
  template <std::int64_t... where>
  constexpr auto slice(auto... bounds) const& {
    return view().template slice<where...>(static_cast<std::int64_t>(bounds)...);
  }

  template <std::int64_t... bounds>
  constexpr auto block() & {
    return view().template block<bounds...>();
  }
  template <std::int64_t... bounds>
  constexpr auto block() const& {
    return view().template block<bounds...>();
  }

  template <std::int64_t...>
  auto block(detail::index_type auto, detail::index_type auto...) const {
    return detail::Refuse{}.operator shape_error<detail::sentence<detail::BlockAtRunTime<Own>>>*();
  }

  template <std::int64_t... permutation>
  constexpr auto transposed() & {
    return view().template transposed<permutation...>();
  }
  template <std::int64_t... permutation>
  constexpr auto transposed() const& {
    return view().template transposed<permutation...>();
  }

  // These six are for the library's own use.
  constexpr explicit Tensor(detail::Blank) : storage_(Base::size()) {}
  constexpr Tensor(detail::Blank, const Base& extents) : storage_(extents.size()) { Base::operator=(extents); }
  constexpr Tensor(detail::Blank, const Dims& all) : Base(all), storage_(Base::size()) {}

  /// Takes the elements of another tensor with open sizes. Throws unless those fit.
  template <Dim... others>
  constexpr Tensor(detail::Blank, Tensor<T, others...>&& other)
      : Base(other.dims()), storage_(detail::move(other.storage_)) {
    other.forget_sizes();
  }
  constexpr bool has_views() const { return storage_.is_viewed(); }

  /// `data()`, of a tensor that has the elements that its sizes promise.
  constexpr T* elements() const {
    if constexpr (Base::open_count == 0 && !detail::is_stored_inline<T, sizes...>)
      if (empty()) was_moved_from();
    return const_cast<T*>(storage_.data());
  }

 private:
  template <class, Dim...>
  friend class Tensor;

  [[noreturn, gnu::noinline]] static void was_moved_from() {
    detail::raise(detail::error("a tensor {} was moved from, and has no elements", {DynShape(Own{})}));
  }

  constexpr TensorView<T, sizes...> lasting_view() const {
    storage_.note_view();
    return {detail::Blank{}, elements(), *this};
  }

  template <class Range>
  static constexpr Tensor listed([[maybe_unused]] const Range& values, auto... open) {
    if constexpr (std::is_same_v<Range, detail::NoValues>) {
      return Tensor(detail::Blank{}, Base::holding(0, open...));
    } else {
      const auto count = static_cast<std::int64_t>(std::size(values));
      Tensor result(detail::Blank{}, Base::holding(count, open...));
      T* to = result.data();
      for (const auto& value : values) *to++ = static_cast<T>(value);
      return result;
    }
  }

  static constexpr Tensor nested(std::initializer_list<std::int64_t> all, const auto& values) {
    Tensor result(detail::Blank{}, Base::with_all(all));
    detail::write_nested(result.data(), values);
    return result;
  }

  static constexpr decltype(auto) subscript(auto& self, auto index) {
    if constexpr (rank() == 1) {
      return self(index);
    } else {
      return self.view()[index];
    }
  }

  /// All that is read comes before the check, where the compiler may hoist it.
  constexpr T& element(auto... index) const {
    T* const first = elements();
    const std::int64_t offset = unchecked_offset(index...);
    this->check(index...);
    return first[offset];
  }

  constexpr std::int64_t unchecked_offset(auto... index) const {
    std::uint64_t result = 0;  // which may wrap
    [[maybe_unused]] std::int64_t i = 0;
    ((result = result * static_cast<std::uint64_t>(this->extent(i++)) + static_cast<std::uint64_t>(index)), ...);
    return static_cast<std::int64_t>(result);
  }

  detail::storage_t<T, sizes...> storage_;
};

namespace detail {

template <class T>
inline constexpr bool is_tensor_view = false;
template <class T, Dim... sizes>
inline constexpr bool is_tensor_view<TensorView<T, sizes...>> = true;
template <class T, Dim... sizes>
inline constexpr bool is_tensor_view<KeptView<T, sizes...>> = true;

}  // namespace detail

/// A Tensor or a TensorView.
template <class T>
concept tensor_like = detail::is_tensor<std::remove_cvref_t<T>> || detail::is_tensor_view<std::remove_cvref_t<T>>;

namespace detail {

/// A view that ends with the library's own call, so a tensor need not remember it.
template <class T, Dim... sizes>
constexpr TensorView<T, sizes...> brief_view(const Tensor<T, sizes...>& tensor) {
  return {Blank{}, tensor.elements(), tensor};
}
template <class T, Dim... sizes>
constexpr TensorView<T, sizes...> brief_view(const TensorView<T, sizes...>& view) {
  return view;
}

/// The base of a view whose elements no strides describe. Whatever reads one asks for the copy that `untiled()` gives.
struct Tiled {};
template <class T>
concept tiled_view = std::is_base_of_v<Tiled, T>;

template <tensor_like T>
struct Operand<T> {
  static constexpr Use use = Use::tensor;
  using Form = typename T::shape_type;
  static constexpr Result<DynShape> shape(const T& value) { return value.shape(); }
};

}  // namespace detail

template <tensor_like T>
struct ArrayTraits<T> {
  using shape_type = typename T::shape_type;
  static constexpr std::int64_t size(const T& tensor, std::int64_t i) { return tensor.dim(i); }
};

}  // namespace xshape
