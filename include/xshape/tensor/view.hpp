// A typed array in somebody else's memory, with any strides.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/everyday/indexing.hpp"
#include "xshape/literal/view.hpp"
#include "xshape/tensor/extents.hpp"
#include "xshape/tensor/holding.hpp"
#include "xshape/tensor/iterator.hpp"

namespace xshape {

template <class T, Dim... sizes>
class TensorView;

namespace detail {

/// Asks a constructor to take all the sizes, and to leave the elements unset.
struct Blank {};

template <class T, class S>
struct ViewOf;
template <class T, class U, Dim... sizes>
struct ViewOf<T, Shape<U, sizes...>> {
  using Type = TensorView<T, sizes...>;
};

/// The source must stretch to the target's sizes, aligned at the last dimension, and have its element type.
struct Assignment : Composite<2> {
  static constexpr const char* name = "assign";

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const {
    if (x[0].element_type() != x[1].element_type()) return rules::types_differ(name, "source", x[1], "target", x[0]);
    XSHAPE_RETURN_IF_ERROR(rules::check_stretches(name, "source", x[1], "target", x[0]));
    return x[0];
  }
};

template <class Target, class Source>
using assignment_t = PlainCall<Fixed<Assignment>, Target, Source>;

/// Defined in assign.hpp.
template <class Target, class Source>
constexpr void assign(const Target& target, const Source& source);

template <class S, std::int64_t axis, std::int64_t start, std::int64_t limit, std::int64_t stride>
struct StaticSlice {
  static constexpr Result<DynShape> get() { return slice_along(S{}, axis, start, limit, stride); }
};

template <class S, std::int64_t axis>
struct OpenSlice {
  static constexpr Result<DynShape> get() {
    if (!rules::has_dimension(S{}, axis)) return rules::no_such_dimension("slice", S{}, axis);
    Sizes dims = S::dims();
    dims[axis] = dyn;
    return DynShape(S::element_type(), dims);
  }
};

}  // namespace detail

/// It goes wherever a Tensor does. Like a pointer it must not outlive the memory, and a const T forbids writing; unlike
/// one, assigning to it assigns the elements.
template <class T, Dim... sizes>
class TensorView : public detail::Extents<std::remove_const_t<T>, sizes...> {
  using Base = detail::Extents<std::remove_const_t<T>, sizes...>;
  using Own = typename Base::shape_type;

 public:
  using Base::rank;

  /// Row-major. After the pointer come the `dyn`, named and bounded sizes.
  template <detail::index_type... Open>
    requires(sizeof...(Open) == Base::open_count)
  constexpr explicit TensorView(T* first, Open... open) : TensorView(detail::Blank{}, first, Base::with(open...)) {
    check_pointer();
  }

  /// Row-major, over all of a std::span, a std::vector or the like. A lone `dyn` size may be left out.
  template <class Range, detail::index_type... Open>
    requires std::is_constructible_v<Span<T>, Range&> && (!std::is_array_v<std::remove_reference_t<Range>>) &&
             (!operand<Range>) &&
             (sizeof...(Open) == Base::open_count || (Base::open_count == 1 && sizeof...(Open) == 0))
  constexpr explicit TensorView(Range&& range, Open... open)
      : TensorView(detail::Blank{}, range.data(), Base::holding(Span<T>(range).size(), open...)) {
    check_pointer();
    using Check = detail::Counting<Own, std::remove_cvref_t<Range>>;
    if constexpr (!detail::summary<Check>.ok) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }

  template <detail::index_type... Open>
    requires(sizeof...(Open) == Base::open_count)
  static constexpr TensorView column_major(T* first, Open... open) {
    TensorView result(first, open...);
    std::int64_t stride = 1;
    for (std::int64_t i = 0; i < rank(); stride *= result.extent(i++)) result.strides_.values[i] = stride;
    return result;
  }

  /// Strides are in elements, and may be zero or negative.
  template <detail::index_type... Open>
    requires(sizeof...(Open) == Base::open_count)
  static constexpr TensorView strided(T* first, const Dims& strides, Open... open) {
    return {detail::Blank{}, first, Base::completed({static_cast<std::int64_t>(open)...}), strides};
  }

  template <std::size_t count, detail::index_type... Open>
    requires(count != sizeof...(sizes))
  static constexpr TensorView strided(T*, const std::int64_t (&)[count], Open...) {
    using Check = detail::Striding<Own, count>;
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }

  template <operand Source>
    requires(!detail::summary<detail::Holding<Own, Source, true>>.ok)
  static TensorView from(const Source&) {
    using Check = detail::Holding<Own, Source, true>;
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }

  /// Throws unless the elements have this type and sizes that fit.
  static TensorView from(const LiteralView& elements) {
    if (elements.type != element_type_of<T>)
      detail::raise(detail::error("a view {} cannot show {}", {DynShape(Own{}), elements.shape()}));
    return {detail::Blank{}, reinterpret_cast<T*>(elements.data), elements.sizes, elements.strides};
  }

  constexpr TensorView(const TensorView&) = default;

  /// A view that may write converts to one that may not.
  template <class Writable>
    requires std::is_same_v<const Writable, T> && (!std::is_const_v<Writable>)
  constexpr TensorView(const TensorView<Writable, sizes...>& other)
      : Base(other), first_(other.first_), strides_(other.strides_) {}

  /// From its twin, which has `dyn` in the place of a name, or a name in the place of `dyn`.
  template <class U, Dim... others>
    requires std::is_convertible_v<U (*)[], T (*)[]> &&
                 detail::are_twins<Own, Shape<typename Own::value_type, others...>>
  constexpr TensorView(const TensorView<U, others...>& twin)
      : Base(twin.dims()), first_(twin.first_), strides_(twin.strides_) {}

  /// Containers and algorithms assign like this to move an item, and would overwrite the elements that it shows.
  template <std::derived_from<TensorView> View>
  void operator=(const View&) & = delete;  // To copy the elements, write a.view() = b.

  /// Both copy elements. The source may be a scalar, may have fewer dimensions, and may overlap the view.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  constexpr const TensorView& operator=(const TensorView& source) const& {
    detail::assign(*this, source);
    return *this;
  }
  template <operand Source>
  constexpr const TensorView& operator=(const Source& source) const& {
    if constexpr (detail::assignment_t<TensorView, Source>::refused) {
      return detail::Refuse{}.operator shape_error<detail::sentence<detail::assignment_t<TensorView, Source>>>*();
    } else {
      detail::assign(*this, source);
      return *this;
    }
  }

  template <std::size_t count>
    requires(sizeof...(sizes) == 1)
  constexpr const TensorView& operator=(
      const typename Base::value_type (&values)[count]) const& {  // NOLINT(*-assign-operator)
    return *this = TensorView<const typename Base::value_type, count>(+values);
  }

  /// The first element.
  constexpr T* data() const { return first_; }
  constexpr std::int64_t stride(std::int64_t i) const {
    static_cast<void>(this->dim(i));
    return strides_.values[i];
  }
  constexpr Dims strides() const {
    Dims result;
    for (std::int64_t i = 0; i < rank(); ++i) result.push_back(strides_.values[i]);
    return result;
  }

  /// In row-major order.
  constexpr auto begin() const { return detail::StridedIterator<T, sizeof...(sizes)>(first_, *this); }
  constexpr auto end() const { return begin() + this->size(); }

  /// Every index is checked, here and below.
  template <detail::index_value... Index>
    requires(sizeof...(Index) == sizeof...(sizes))
  constexpr T& operator()(Index... index) const {
    T* const first = first_;  // All that is read comes before the check, where the compiler may hoist it.
    const std::int64_t offset = offset_of(static_cast<std::int64_t>(index)...);
    this->check(static_cast<std::int64_t>(index)...);
    return first[offset];
  }

  /// The same with no check: an index out of range is undefined behaviour.
  template <detail::index_type... Index>
    requires(sizeof...(Index) == sizeof...(sizes))
  constexpr T& unchecked(Index... index) const {
    return first_[offset_of(index...)];
  }

  /// An element of a vector; a row, as a view, of anything larger.
  constexpr decltype(auto) operator[](detail::index_value auto index) const&
    requires(sizeof...(sizes) > 0)
  {
    if constexpr (rank() == 1) {
      return (*this)(index);
    } else {
      return take<0>(index);
    }
  }

  /// The elements at one index of `axis`, without that dimension: take<1>(j) is a matrix's column.
  template <std::int64_t axis>
  constexpr auto take(detail::index_value auto index) const& {
    using Part = typename detail::ViewOf<T, typename Own::template without_dimension<axis>>::Type;
    return [&]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
      return picked<Part, (i < axis ? i : i + 1)...>(moved(axis, this->checked(axis, index)));
    }(std::make_integer_sequence<std::int64_t, Part::rank()>{});
  }

  /// The elements from `start` up to `limit` along `axis`. With run-time bounds that size is `dyn`, and a negative one
  /// counts from the end.
  template <std::int64_t axis, std::int64_t start, std::int64_t limit, std::int64_t step = 1>
  constexpr auto slice() const& {
    using Source = detail::StaticSlice<Own, axis, start, limit, step>;
    if constexpr (detail::summary<Source>.ok) {
      return sliced<detail::expand_t<Source>>(axis, start, limit, step);
    } else {
      return detail::Refuse{}.operator shape_error<detail::sentence<Source>>*();
    }
  }
  template <std::int64_t axis>
  constexpr auto slice(std::int64_t start, std::int64_t limit, std::int64_t step = 1) const& {
    using Part = decltype(detail::expand_or_refuse<detail::OpenSlice<Own, axis>>());
    const auto within_axis = [size = this->dim(axis)](std::int64_t bound) {
      return bound < -size ? bound : detail::rules::bound_within(bound, size);
    };
    return sliced<Part>(axis, within_axis(start), within_axis(limit), step);
  }

  /// A start and a limit for each of the first axes, as for xs::block.
  template <std::int64_t... bounds>
  constexpr auto block() const& {
    using Source = detail::ShapeCall<detail::Fixed<detail::rules::BlockOf<bounds...>>, Own>;
    if constexpr (Source::refused) {
      return detail::Refuse{}.operator shape_error<detail::sentence<Source>>*();
    } else {
      return within<typename detail::ViewOf<T, detail::expand_t<Source>>::Type, bounds...>();
    }
  }

  template <std::int64_t...>
  auto block(detail::index_type auto, detail::index_type auto...) const {
    return detail::Refuse{}.operator shape_error<detail::sentence<detail::BlockAtRunTime<Own>>>*();
  }

  /// The same elements, with dimension i standing for this view's dimension permutation[i]. With none given,
  /// they are reversed.
  template <std::int64_t... permutation>
  constexpr auto transposed() const& {
    using Part = typename detail::ViewOf<T, decltype(transpose<permutation...>(Own{}))>::Type;
    if constexpr (sizeof...(permutation) == 0 && rank() > 0) {
      return [&]<std::int64_t... i>(std::integer_sequence<std::int64_t, i...>) {
        return picked<Part, (rank() - 1 - i)...>(first_);
      }(std::make_integer_sequence<std::int64_t, rank()>{});
    } else {
      return picked<Part, permutation...>(first_);
    }
  }

  constexpr TensorView view() const& { return *this; }

  operator LiteralView() const {
    auto* bytes = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(first_));
    return {element_type_of<T>, bytes, this->dims(), strides()};
  }

  // These five are for the library's own use.
  constexpr TensorView(T* first, const detail::IntegerArray<sizeof...(sizes)>& all,
                       const detail::IntegerArray<sizeof...(sizes)>& strides)
      : Base(all), first_(first), strides_(strides) {}
  constexpr TensorView(detail::Blank, T* first, const Base& extents) : Base(extents), first_(first) {
    for (std::int64_t i = rank() - 1; i >= 0; --i)
      strides_.values[i] = i + 1 == rank() ? 1 : (detail::Checked(strides_.values[i + 1]) * this->extent(i + 1)).value;
  }
  constexpr TensorView(detail::Blank, const TensorView& same, const detail::IntegerArray<sizeof...(sizes)>& strides)
      : Base(same), first_(same.first_), strides_(strides) {}
  constexpr TensorView(detail::Blank blank, T* first, const Dims& all)
      : TensorView(blank, first, all, detail::row_major_strides(all)) {}
  constexpr TensorView(detail::Blank, T* first, const Dims& all, const Dims& strides) : Base(all), first_(first) {
    if (strides.size() != rank()) detail::raise(detail::may_have_strides(this->shape(), strides.size()).error());
    check_pointer();
    for (std::int64_t i = 0; i < rank(); ++i) strides_.values[i] = strides[i];
  }

 private:
  template <class, Dim...>
  friend class TensorView;
  using Integers = detail::IntegerArray<sizeof...(sizes)>;

  constexpr std::int64_t offset_of(auto... index) const {
    std::uint64_t offset = 0;  // which may wrap
    [[maybe_unused]] std::int64_t i = 0;
    ((offset += static_cast<std::uint64_t>(index) * static_cast<std::uint64_t>(strides_.values[i++])), ...);
    return static_cast<std::int64_t>(offset);
  }

  constexpr void check_pointer() const {
    if (!__builtin_is_constant_evaluated() && first_ == nullptr && !this->empty()) pointer_is_null(*this);
  }
  [[noreturn, gnu::noinline]] static void pointer_is_null(Base extents) {
    detail::raise(detail::error("a view {} cannot show a null pointer", {extents.shape()}));
  }

  /// A view of the dimensions `kept`.
  template <class Part, std::int64_t... kept>
  constexpr Part picked(T* first) const {
    using Each = typename Part::Integers;
    return Part(first, Each{this->extent(kept)...}, Each{strides_.values[kept]...});
  }

  template <class Part, std::int64_t... bounds>
  constexpr Part within() const {
    constexpr std::int64_t given[] = {bounds..., 0};
    constexpr std::int64_t count = rank();
    Integers all;
    std::int64_t offset = 0;
    bool is_empty = false;
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < count; ++i) {
      const bool is_cut = 2 * i < std::int64_t{sizeof...(bounds)};
      const std::int64_t start = is_cut ? detail::rules::bound_within(given[2 * i], this->extent(i)) : 0;
      all.values[i] = detail::rules::bound_within(is_cut ? given[2 * i + 1] : to_end, this->extent(i)) - start;
      if (start < 0 || all.values[i] < 0 || start + all.values[i] > this->extent(i)) [[unlikely]]
        refuse_block<bounds...>(*this);
      offset += start * strides_.values[i];
      is_empty = is_empty || all.values[i] == 0;
    }
    return Part(is_empty ? first_ : first_ + offset, all, strides_);
  }

  constexpr T* moved(std::int64_t axis, std::int64_t index) const {
    bool is_empty = index == this->extent(axis);
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < std::int64_t{sizeof...(sizes)}; ++i) is_empty |= i != axis && this->extent(i) == 0;
    return first_ + (is_empty ? 0 : index) * strides_.values[axis];
  }

  template <class S>
  constexpr auto sliced(std::int64_t axis, std::int64_t start, std::int64_t limit, std::int64_t step) const {
    if constexpr (!S::is_static() || !Own::is_static())  // or else the compiler has checked it
      if (start < 0 || start > limit || limit > this->extent(axis) || step < 1) [[unlikely]]
        refuse_slice(*this, axis, start, limit, step);
    Integers all;
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < std::int64_t{sizeof...(sizes)}; ++i) all.values[i] = this->extent(i);
    all.values[axis] = detail::divide_up(limit - start, step);
    Integers steps = strides_;
    if (all.values[axis] > 1) steps.values[axis] *= step;
    return typename detail::ViewOf<T, S>::Type(moved(axis, start), all, steps);
  }

  // These two throw the rule's sentence.
  [[gnu::noinline, gnu::cold]] static constexpr void refuse_slice(Base extents, std::int64_t axis, std::int64_t start,
                                                                  std::int64_t limit, std::int64_t step) {
    static_cast<void>(detail::slice_along(extents.shape(), axis, start, limit, step).value());
  }
  template <std::int64_t... bounds>
  [[gnu::noinline, gnu::cold]] static constexpr void refuse_block(Base extents) {
    static_cast<void>(detail::rules::block_of("block", {bounds...}, extents.shape()).value());
  }

  T* first_;
  [[no_unique_address]] detail::IntegerArray<sizeof...(sizes)> strides_;
};

/// Exchanges the elements, as assignment copies them. Throws unless the sizes are the same.
template <class T, Dim... sizes>
constexpr void swap(const TensorView<T, sizes...>& a, const TensorView<T, sizes...>& b) {  // NOLINT(*-noexcept-swap)
  static_assert(!std::is_const_v<T>, "swap: the views are read-only");
  if (a.dims() != b.dims())
    detail::raise(detail::error("swap: the views {} and {} differ in size", {a.shape(), b.shape()}));
  auto other = b.begin();
  for (T& element : a) element = std::exchange(*other++, element);
}

/// Or std::swap would be the better match, and its temporary would be one more view of the same elements.
template <class T, Dim... sizes>
constexpr void swap(TensorView<T, sizes...>& a, TensorView<T, sizes...>& b) {  // NOLINT(*-noexcept-swap)
  xshape::swap(std::as_const(a), std::as_const(b));
}

/// A C array of any rank, with its sizes.
template <class Array>
  requires std::is_bounded_array_v<Array>
auto view(Array& array) {
  using T = std::remove_all_extents_t<Array>;
  return [&]<unsigned... i>(std::integer_sequence<unsigned, i...>) {
    return TensorView<T, std::extent_v<Array, i>...>(reinterpret_cast<T*>(&array));
  }(std::make_integer_sequence<unsigned, std::rank_v<Array>>{});
}

}  // namespace xshape

/// So that a call that names std::swap loses no data either.
namespace std {  // NOLINT(cert-dcl58-cpp)
using xshape::swap;
}
