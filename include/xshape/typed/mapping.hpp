// Offsets for an inner loop, on the host, on a GPU or on a microcontroller.
//
// Code for a GPU can call only what is marked for it, and can read only constants that are scalars.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "xshape/shape/bindings.hpp"
#include "xshape/shape/print.hpp"
#include "xshape/typed/bridge.hpp"
#include "xshape/typed/offset_steps.hpp"

namespace xshape {
namespace detail {

template <class Index>
inline constexpr std::uint64_t highest = static_cast<std::make_unsigned_t<Index>>(-1) >>
                                         (std::is_signed_v<Index> || sizeof(Index) == 8 ? 1 : 0);

/// A number that stays too large once it has passed `most`.
template <std::uint64_t most>
struct Limited {
  XSHAPE_HOST_DEVICE constexpr Limited(std::uint64_t number = 0) : value(number) {}
  XSHAPE_HOST_DEVICE constexpr bool fits() const { return value <= most; }

  XSHAPE_HOST_DEVICE friend constexpr Limited operator+(Limited a, Limited b) {
    return a.fits() && b.fits() ? a.value + b.value : most + 1;
  }
  XSHAPE_HOST_DEVICE friend constexpr Limited operator*(Limited a, Limited b) {
    return a.fits() && b.fits() && (b.value == 0 || a.value <= most / b.value) ? a.value * b.value : most + 1;
  }
  XSHAPE_HOST_DEVICE friend constexpr Limited operator/(Limited a, Limited b) {
    return a.fits() && b.fits() ? a.value / b.value : most + 1;
  }

  std::uint64_t value;
};

template <class S, class Index>
constexpr Error offsets_overflow(const DynShape& actual) {
  return error("Mapping: the offsets of {} do not fit in {}",
               {to_string_with_layout(actual.with_layout(S::layout())), element_type_of<Index>});
}

/// Whether the offsets can fit, with 1 for each open size.
template <class S, class Index>
struct MappingOf {
  static constexpr Result<DynShape> get() {
    Sizes sizes = S::dims();
    for (Dim& size : sizes) size = size.is_unbounded() ? 1 : larger(size.size(), 1);
    const Result<std::int64_t> count = slot_count(DynShape(S::element_type(), sizes).with_layout(S::layout()));
    if (!count || static_cast<std::uint64_t>(*count) > highest<Index>) return offsets_overflow<S, Index>(S{});
    return DynShape();
  }
};

/// What the type says of dimension i.
template <class S, std::size_t i>
struct DimensionOf {
  static constexpr std::int64_t open_before(std::int64_t end) {
    std::int64_t count = 0;
    for (std::int64_t k = 0; k < end; ++k) count += S::dim(k).is_static() ? 0 : 1;
    return count;
  }

  static constexpr bool is_static = S::dim(i).is_static();
  static constexpr std::int64_t size = S::dim(i).size();
  static constexpr std::int64_t place = open_before(i);  // among the open sizes
  /// That of the first size that must equal it.
  static constexpr std::int64_t twin = S::dim(i).is_named() ? open_before(S::dims().index_of(S::dim(i))) : place;
};

template <class T, std::size_t count>
struct OpenSizes {
  T values[count]{};
};
template <class T>
struct OpenSizes<T, 0> {
  static constexpr const T* values = nullptr;
};

}  // namespace detail

/// From an index to its slot under the layout of S, in numbers of type Index. It is trivially copyable, and holds only
/// the sizes that S leaves open.
template <static_array_shape S, class Index = std::int64_t>
class Mapping {
  static_assert(std::is_integral_v<Index> && !std::is_same_v<Index, bool>, "the offsets of a Mapping are integers");

  using Check = detail::MappingOf<S, Index>;
  using Unsigned = std::make_unsigned_t<Index>;
  using Limited = detail::Limited<detail::highest<Index>>;
  using Dimensions = std::make_index_sequence<S::rank()>;

  static constexpr bool can_fit = detail::summary<Check>.ok;
  static constexpr std::size_t dimension_count = S::rank();
  static constexpr std::size_t open_count = [] {
    std::size_t count = 0;
    for (std::int64_t i = 0; i < S::rank(); ++i) count += S::dim(i).is_static() ? 0U : 1U;
    return count;
  }();

 public:
  using shape_type = S;
  using index_type = Index;

  /// Each open size is 0.
  XSHAPE_HOST_DEVICE constexpr Mapping() {
    if constexpr (!can_fit) detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  }

  /// From a number for each `dyn`, named and bounded size. Throws unless it `admits` them. On a GPU, and on a machine
  /// with no exceptions and no operating system, it traps.
  template <class... Open>
    requires(open_count != 0 && sizeof...(Open) == open_count && (std::is_integral_v<Open> && ...))
  XSHAPE_HOST_DEVICE constexpr explicit Mapping(Open... sizes) : Mapping() {
    if (!admits(sizes...)) XSHAPE_RAISE_OR_TRAP(why_not({static_cast<std::int64_t>(sizes)...}));
    open_ = {{static_cast<Index>(sizes)...}};
  }

  /// Whether S can have these sizes, and all its offsets then fit in Index.
  template <class... Open>
    requires(sizeof...(Open) == open_count && (std::is_integral_v<Open> && ...))
  XSHAPE_HOST_DEVICE static constexpr bool admits(Open... sizes) {
    const Limited open[] = {static_cast<std::uint64_t>(sizes)..., 0};
    return suit(open, Dimensions{}) && detail::evaluated<S, count_step(), Limited>(nullptr, open).fits();
  }

  /// The index is not checked.
  template <class... Position>
    requires(sizeof...(Position) == dimension_count && (std::is_integral_v<Position> && ...))
  XSHAPE_HOST_DEVICE constexpr Index operator()(Position... index) const {
    const Index all[] = {static_cast<Index>(index)..., 0};
    constexpr std::int64_t offset = detail::steps_of<S>.offset;
    return detail::evaluated<S, offset, Index, Unsigned>(all, open_.values);
  }

  XSHAPE_HOST_DEVICE static constexpr std::int64_t rank() { return dimension_count; }

  /// 1 for a dimension that it lacks.
  XSHAPE_HOST_DEVICE constexpr Index dim(std::int64_t i) const { return size_at(i, Dimensions{}); }

  /// How many elements the buffer needs, with the layout's padding.
  XSHAPE_HOST_DEVICE constexpr Index slot_count() const {
    return detail::evaluated<S, count_step(), Index, Unsigned>(nullptr, open_.values);
  }

 private:
  XSHAPE_HOST_DEVICE static constexpr std::int64_t count_step() {
    constexpr std::int64_t step = detail::steps_of<S>.slot_count;
    return step;
  }

  template <std::size_t i>
  XSHAPE_HOST_DEVICE constexpr Index size() const {
    using Own = detail::DimensionOf<S, i>;
    if constexpr (Own::is_static) {
      return static_cast<Index>(Own::size);
    } else {
      return open_.values[Own::place];
    }
  }

  template <std::size_t... i>
  XSHAPE_HOST_DEVICE constexpr Index size_at([[maybe_unused]] std::int64_t wanted, std::index_sequence<i...>) const {
    Index found = 1;
    ((found = wanted == static_cast<std::int64_t>(i) ? size<i>() : found), ...);
    return found;
  }

  template <class Own>
  XSHAPE_HOST_DEVICE static constexpr bool suits(const Limited* open) {
    const Limited given = open[Own::place];
    const bool is_within_bound = given.value <= static_cast<std::uint64_t>(Own::size);
    return Own::is_static || (given.fits() && is_within_bound && given.value == open[Own::twin].value);
  }

  template <std::size_t... i>
  XSHAPE_HOST_DEVICE static constexpr bool suit([[maybe_unused]] const Limited* open, std::index_sequence<i...>) {
    return (suits<detail::DimensionOf<S, i>>(open) && ...);
  }

  XSHAPE_COLD XSHAPE_NOINLINE static Error why_not(std::initializer_list<std::int64_t> open) {
    Sizes sizes = S::dims();
    const std::int64_t* next = open.begin();
    bool are_admitted = true;
    for (Dim& size : sizes) {
      if (size.is_static()) continue;
      are_admitted = are_admitted && size.admits(*next);
      size = detail::larger(*next++, 0);
    }
    const DynShape actual(S::element_type(), sizes);
    if (are_admitted && detail::Bindings().learn(S{}, actual, 0)) return detail::offsets_overflow<S, Index>(actual);
    return detail::error("Mapping: {} cannot have the open sizes {}", {DynShape(S{}), Dims(open)});
  }

  XSHAPE_NO_UNIQUE_ADDRESS detail::OpenSizes<Index, open_count> open_;
};

}  // namespace xshape
