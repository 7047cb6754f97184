// Views that keep a temporary alive, so that `auto` can hold what a function of the temporary gives.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "xshape/literal/handle.hpp"
#include "xshape/literal/view.hpp"

namespace xshape {
class Literal;
}

namespace xshape::detail {

/// Empty where the memory is the caller's.
using Owner = Shared<Counted>;

/// Moves a temporary to the heap, where it lasts as long as a copy of `owner` does.
template <class T>
T& keep(T&& temporary, Owner& owner) {
  struct Kept final : Counted {
    explicit Kept(T&& given) : value(detail::move(given)) {}
    T value;
  };
  Kept* const kept = new Kept(detail::move(temporary));
  owner = Owner(kept);
  return kept->value;
}

/// A `Shown`, such as a Span, with a share in the memory that it shows.
template <class Shown>
class Held : public Shown {
 public:
  Held() = default;
  Held(const Shown& shown, Owner owner = {}) : Shown(shown), owner_(detail::move(owner)) {}

  const Owner& owner() const { return owner_; }

 protected:
  Owner owner_;
};

/// A LiteralView that keeps a temporary tensor or Literal alive, and only refers to anything else.
class HeldView : public Held<LiteralView> {
 public:
  using Held::Held;
  HeldView(ElementType its_type, std::byte* first, const Dims& its_sizes = {}, const Dims& its_strides = {})
      : Held({its_type, first, its_sizes, its_strides}) {}

  template <class Array>
    requires std::is_convertible_v<Array&, LiteralView> && (!std::is_base_of_v<LiteralView, std::remove_cvref_t<Array>>)
  HeldView(Array&& array) {
    if constexpr (std::is_reference_v<Array>) {
      LiteralView::operator=(array);
    } else {
      LiteralView::operator=(keep(static_cast<Array&&>(array), owner_));
    }
  }

  template <class Array>
    requires std::is_same_v<Array, Literal>
  HeldView(Array&& array) {
    LiteralView::operator=(keep(static_cast<Array&&>(array), owner_).view());
  }
};

/// A temporary that owns characters, as a std::string does and a std::string_view does not.
template <class Bytes>
concept temporary_bytes = !std::is_reference_v<Bytes> && std::is_convertible_v<Bytes&, std::string_view> &&
                          !std::is_trivially_destructible_v<Bytes>;

}  // namespace xshape::detail
