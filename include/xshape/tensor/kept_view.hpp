// The parts of a temporary. They keep a copy of their elements, so that none outlives its memory.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/tensor/view.hpp"

namespace xshape {

template <class T, Dim... sizes>
class Tensor;

namespace detail {

template <class T, Dim... sizes>
class KeptView;

/// A copy and not a move, since an rvalue may be asked for several of its parts.
template <class T, Dim... sizes>
constexpr auto kept(const TensorView<T, sizes...>& part) {
  return KeptView<std::remove_const_t<T>, sizes...>(part);
}

/// For an owner of elements: the members that give views, when they are called on an rvalue.
template <class Owner, std::size_t rank>
class PartsOfTemporary {
 public:
  constexpr auto view() const&& { return kept(whole()); }

  constexpr auto operator[](index_value auto index) const&&
    requires(rank > 1)
  {
    return kept(whole()[index]);
  }

  template <std::int64_t axis>
  constexpr auto take(index_value auto index) const&& {
    return kept(whole().template take<axis>(index));
  }

  template <std::int64_t... where>
  constexpr auto slice(auto... bounds) const&& {
    return kept(whole().template slice<where...>(static_cast<std::int64_t>(bounds)...));
  }

  template <std::int64_t... bounds>
  constexpr auto block() const&& {
    return kept(whole().template block<bounds...>());
  }

  template <std::int64_t... permutation>
  constexpr auto transposed() const&& {
    return kept(whole().template transposed<permutation...>());
  }

 private:
  friend Owner;
  constexpr PartsOfTemporary() = default;

  constexpr auto whole() const { return static_cast<const Owner&>(*this).view(); }
};

template <class Elements>
struct Keeping {
  Elements kept_elements;
};

/// A TensorView of elements that are its own, and that a copy of it copies.
template <class T, Dim... sizes>
class KeptView : private Keeping<Tensor<T, sizes...>>,
                 public TensorView<T, sizes...>,
                 public PartsOfTemporary<KeptView<T, sizes...>, sizeof...(sizes)> {
  using Elements = Tensor<T, sizes...>;
  using Shown = TensorView<T, sizes...>;
  using Parts = PartsOfTemporary<KeptView, sizeof...(sizes)>;

 public:
  constexpr explicit KeptView(const TensorView<const T, sizes...>& part)
      : Keeping<Elements>{Elements::from(part)}, Shown(this->kept_elements.view()) {}
  constexpr KeptView(const KeptView& other) : KeptView(other.view()) {}

  using Shown::operator=;
  constexpr const Shown& operator=(const KeptView& source) const& {  // NOLINT(*-self-assignment,*-assign-operator)
    return Shown::operator=(source.view());
  }

  using Parts::view, Parts::operator[], Parts::take, Parts::slice, Parts::block, Parts::transposed;
  using Shown::view, Shown::operator[], Shown::take, Shown::slice, Shown::block, Shown::transposed;
};

/// Whether a range's elements are its own, as a std::vector's are and a std::span's are not: they are const when it is.
template <class Range>
concept owning_range = !std::is_same_v<decltype(std::declval<std::remove_const_t<Range>&>().data()),
                                       decltype(std::declval<const Range&>().data())>;

}  // namespace detail

/// A std::span, std::array or std::vector as a vector, whose size is static if the type's is. Of a tensor, its view.
template <class Range>
  requires requires(Range& range) { range.data(); }
constexpr auto view(Range&& range) {
  if constexpr (operand<Range>) {
    return static_cast<Range&&>(range).view();
  } else {
    using T = std::remove_pointer_t<decltype(range.data())>;
    const TensorView<T, detail::static_length<std::remove_cvref_t<Range>>> elements(range);
    if constexpr (!std::is_reference_v<Range> && detail::owning_range<std::remove_reference_t<Range>>) {
      return detail::kept(elements);
    } else {
      return elements;
    }
  }
}

}  // namespace xshape
