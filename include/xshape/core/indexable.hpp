// The members that index a tensor, for shapes and traced values too, so that a generic function may use them.
#pragma once

#include <cstdint>

/// A namespace of its own, since a base class brings its namespace into argument-dependent lookup.
namespace xshape::detail::indexable {

/// Defined in everyday/indexing.hpp.
template <class Self>
struct Parts;

template <class Self>
struct Members {  // NOLINT(bugprone-crtp-constructor-accessibility): a Shape is an aggregate
  constexpr auto operator[](auto index) const { return Parts<Self>::template take<0>(self(), index); }

  template <std::int64_t axis>
  constexpr auto take(auto index) const {
    return Parts<Self>::template take<axis>(self(), index);
  }

  template <std::int64_t axis, std::int64_t start, std::int64_t limit, std::int64_t step = 1>
  constexpr auto slice() const {
    return Parts<Self>::template slice<axis, start, limit, step>(self());
  }

  template <std::int64_t... bounds>
  constexpr auto block() const {
    return Parts<Self>::template block<bounds...>(self());
  }

 private:
  constexpr const Self& self() const { return static_cast<const Self&>(*this); }
};

struct NoMembers {};

}  // namespace xshape::detail::indexable
