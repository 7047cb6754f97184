// The sizes of a tensor or a view. Only one with a `dyn`, a named or a bounded size stores any.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "xshape/literal/number.hpp"
#include "xshape/shape/bindings.hpp"
#include "xshape/shape/validate.hpp"
#include "xshape/tensor/holding.hpp"
#include "xshape/typed/shape.hpp"

namespace xshape::detail {

template <class T>
concept index_type = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// An integer, or a tensor of rank 0 that holds one.
template <class T>
concept index_value = index_type<T> || (index_type<typename T::value_type> &&
                                        std::is_convertible_v<const T&, typename T::value_type> && T::rank() == 0);

template <std::size_t count>
struct IntegerArray {
  std::int64_t values[count]{};
};
template <>
struct IntegerArray<0> {
  static constexpr std::int64_t* values = nullptr;
};

/// Throws unless a tensor whose type declares the first sizes can have the second.
constexpr void admit(ElementType type, Span<const Dim> declared, const Dims& sizes) {
  bool admitted = sizes.size() == declared.size();
  bool is_open = false;
  for (std::int64_t i = 0; admitted && i < sizes.size(); ++i) {
    admitted = declared[i].admits(sizes[i]);
    is_open = is_open || !declared[i].is_static();
  }
  if (!admitted) raise(error("a tensor {} cannot have the sizes {}", {DynShape(type, Sizes(declared)), sizes}));
  if (!is_open) return;
  if (const DynShape now(type, sizes); !is_within_limits(now)) raise(beyond_limits(now));
}

/// Whether one size can contradict another, or its own formula.
template <Dim... sizes>
constexpr bool are_related() {
  [[maybe_unused]] const auto is_related = [](const Dim& size) {
    return size.is_named() && (!is_one_name(size.name()) || (0 + ... + (sizes == size ? 1 : 0)) > 1);
  };
  return (is_related(sizes) || ...);
}

XSHAPE_NOINLINE constexpr void admit_names(const DynShape& declared, const Dims& sizes) {
  if (const auto agree = Bindings().learn(declared, declared.with_dims(sizes), Bindings::alone); !agree)
    raise(error("a tensor {} cannot have the sizes {}: {}", {declared, sizes, agree.error().message()}));
}

template <class T, Dim... sizes>
class Extents {
  static_assert(has_values(element_type_of<T>) && !is_literal_only(element_type_of<T>),
                "a tensor holds pred, an integer of 8 to 64 bits, f8e5m2, f8e4m3fn, f16, bf16, f32, f64, c64 or c128");

 public:
  using value_type = T;
  /// With the `dyn`, named and bounded sizes of the type. `shape()` has the sizes that the tensor has now.
  using shape_type = Shape<native_t<element_type_of<T>>, sizes...>;

  static_assert(is_within_limits(shape_type{}), "the tensor's size in bytes overflows 64 bits");

  static constexpr std::int64_t rank() { return sizeof...(sizes); }

  /// Throws if there is no such dimension.
  constexpr std::int64_t dim(std::int64_t i) const {
    if (const std::int64_t end = rank(); i < 0 || i >= end) dimension_is_missing(*this, i);
    return extent(i);
  }
  constexpr Dims dims() const {
    Dims result;
    for (std::int64_t i = 0; i < rank(); ++i) result.push_back(extent(i));
    return result;
  }
  constexpr DynShape shape() const { return {element_type_of<T>, dims()}; }

  /// How many elements there are.
  constexpr std::int64_t size() const {
    std::int64_t result = 1;
    for (std::int64_t i = 0; i < rank(); ++i) result *= extent(i);
    return result;
  }
  constexpr bool empty() const { return size() == 0; }

  // These two are for the library's own use.
  [[gnu::always_inline]] static constexpr bool admits([[maybe_unused]] const IntegerArray<sizeof...(sizes)>& all) {
    [[maybe_unused]] std::size_t i = 0;
    return (sizes.admits(all.values[i++]) && ...);
  }

  /// Throws unless the type admits these sizes.
  [[gnu::always_inline]] static constexpr Extents admitted(const IntegerArray<sizeof...(sizes)>& all) {
    if constexpr (open_count != 0) {
      [[maybe_unused]] std::size_t k = 0;
      Checked bytes = sizeof(T);
      ((bytes *= larger(all.values[k++], 1), static_cast<void>(sizes)), ...);
      if (are_related<sizes...>() || bytes.overflowed || !admits(all)) [[unlikely]]
        admit_all(all);
    }
    return Extents(all);
  }

 protected:
  static constexpr std::size_t open_count = (std::size_t{0} + ... + (sizes.is_static() ? 0U : 1U));

  /// Each open size is 0.
  constexpr Extents() { forget_sizes(); }

  constexpr void forget_sizes() {
    if constexpr (open_count != 0)
      for (std::int64_t i = 0; i < rank(); ++i) now_.values[i] = larger(declared[i].code, 0);
  }

  /// Throws unless these are sizes that the type admits.
  constexpr explicit Extents(const Dims& all) {
    admit(element_type_of<T>, {declared, rank()}, all);
    if constexpr (are_related<sizes...>()) admit_names(shape_type{}, all);
    if constexpr (open_count != 0)
      for (std::int64_t i = 0; i < rank(); ++i) now_.values[i] = all[i];
  }

  /// For sizes that the type is known to admit.
  constexpr explicit Extents([[maybe_unused]] const IntegerArray<sizeof...(sizes)>& all) {
    if constexpr (open_count != 0) now_ = all;
  }

  /// Throws unless the type admits these open sizes.
  static constexpr Extents with([[maybe_unused]] auto... open) {
    if constexpr (open_count == 0) {
      return {};
    } else {
      const std::int64_t given[] = {static_cast<std::int64_t>(open)...};
      std::size_t used = 0;
      return admitted({{(sizes.is_static() ? sizes.code : given[used++])...}});
    }
  }

  /// From all the sizes, which the compiler has checked.
  static constexpr Extents with_all([[maybe_unused]] std::initializer_list<std::int64_t> all) {
    if constexpr (open_count == 0) {
      return {};
    } else {
      return Extents(Dims(all));
    }
  }

  /// All the sizes, from the open ones.
  static constexpr Dims completed(const Dims& open) {
    Dims all;
    std::int64_t used = 0;
    for (std::int64_t i = 0; i < rank(); ++i) all.push_back(declared[i].is_static() ? declared[i].code : open[used++]);
    return all;
  }

  /// For `count` elements. One open size may be left out, and is worked out. Throws if they differ.
  static constexpr Extents holding(std::int64_t count, auto... open) {
    if constexpr (sizeof...(open) < open_count) {
      const std::int64_t others = product(completed({1}));
      return holding(count, others == 0 ? 0 : count / others);
    } else {
      const Extents extents = with(open...);
      if (extents.size() != count) extents.count_is_wrong(count);
      return extents;
    }
  }

  constexpr std::int64_t extent(std::int64_t i) const {
    if constexpr (open_count == 0) {
      return declared[i].code;
    } else {
      return declared[i].is_static() ? declared[i].code : now_.values[i];
    }
  }

  /// Throws unless `index` is one of dimension i.
  constexpr std::int64_t checked(std::int64_t i, const index_value auto& index) const {
    const auto wide = static_cast<std::int64_t>(index);
    if (static_cast<std::uint64_t>(wide) >= static_cast<std::uint64_t>(extent(i))) [[unlikely]]
      index_is_out_of_range(copy(), wide, i);
    return wide;
  }

  /// The same for an index of each dimension. The earlier ones only change the limit of the last, so that in a loop
  /// over that, the compiler hoists all but one compare.
  [[gnu::always_inline]] constexpr void check(std::same_as<std::int64_t> auto... index) const {
    if constexpr (sizeof...(index) != 0) {
      const auto is_below = [](std::int64_t at, std::int64_t limit) {
        return static_cast<std::uint64_t>(at) < static_cast<std::uint64_t>(limit);
      };
      const std::int64_t all[] = {index...};
      std::int64_t limit = extent(rank() - 1);
#pragma GCC unroll 8
      for (std::int64_t i = 0; i + 1 < std::int64_t{sizeof...(index)}; ++i)
        limit &= -std::int64_t{is_below(all[i], extent(i))};
      if (!is_below(all[rank() - 1], limit)) [[unlikely]]
        some_index_is_out_of_range(copy(), index...);
    }
  }

 private:
  static constexpr Dim declared[sizeof...(sizes) + 1] = {sizes..., Dim()};

  [[gnu::noinline]] static constexpr void admit_all(IntegerArray<sizeof...(sizes)> all) {
    static_cast<void>(Extents(Dims(Span<const std::int64_t>(all.values, rank()))));
  }

  /// Size by size. After a copy of the whole, clang would take any store to change them.
  [[gnu::always_inline]] constexpr Extents copy() const {
    if constexpr (open_count == 0) {
      return {};
    } else {
      std::int64_t i = 0;
      return Extents(IntegerArray<sizeof...(sizes)>{{(static_cast<void>(sizes), extent(i++))...}});
    }
  }

  // These take a copy, so that a view can stay in registers.
  [[noreturn, gnu::noinline]] static void index_is_out_of_range(Extents own, std::int64_t index, std::int64_t i) {
    raise(error("index {} is outside dimension {} of {}", {index, i, own.shape()}));
  }

  [[noreturn, gnu::noinline]] static void some_index_is_out_of_range(Extents own, auto... index) {
    std::int64_t i = 0;
    (own.checked(i++, index), ...);
    __builtin_unreachable();
  }

  [[noreturn, gnu::noinline]] static void dimension_is_missing(Extents own, std::int64_t i) {
    raise(error("{} has no dimension {}", {own.shape(), i}));
  }

  [[noreturn, gnu::noinline]] void count_is_wrong(std::int64_t count) const {
    raise(may_have_elements(shape(), count).error());
  }

  [[no_unique_address]] IntegerArray<open_count == 0 ? 0 : sizeof...(sizes)> now_;
};

}  // namespace xshape::detail
