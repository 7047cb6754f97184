// A constant of a module. Copies of the module, and its plans, share the elements of a large one.
#pragma once

#include <cstdint>

#include "xshape/literal/literal.hpp"

namespace xshape::detail {

class Constant {
 public:
  /// How long the memory of a shared one lasts.
  enum class Life : std::uint8_t {
    with_owner,  // as long as any copy of `owner()`
    lent,        // until `compile` returns
    borrowed,    // as long as the Executable, which neither copies nor packs it
  };

  constexpr Constant() = default;

  constexpr Constant(Literal value) {
    if (!__builtin_is_constant_evaluated() && value.size() > most_copied) {
      share(detail::move(value));
    } else {
      own_ = detail::move(value);
    }
  }

  /// The elements are dense.
  Constant(const HeldView& elements, Life life) : shared_(elements), owner_(elements.owner()), life_(life) {}

  constexpr bool is_shared() const { return shared_.data != nullptr; }
  const Owner& owner() const { return owner_; }
  Life life() const { return life_; }

  constexpr DynShape shape() const { return is_shared() ? shared_.shape() : own_.shape(); }
  /// Of an array.
  constexpr View view() const { return is_shared() ? shared_ : own_.view(); }
  constexpr Vector<View> leaves() const { return is_shared() ? Vector<View>{shared_} : own_.leaves(); }
  /// A copy.
  constexpr Literal literal() const { return is_shared() ? Literal(shared_) : own_; }

  friend constexpr bool operator==(const Constant& a, const Constant& b) {
    return bool(a.is_shared() || b.is_shared() ? a.literal() == b.literal() : a.own_ == b.own_);
  }

 private:
  static constexpr std::int64_t most_copied = 64;

  [[gnu::noinline]] void share(Literal value) { shared_ = keep(detail::move(value), owner_).view(); }

  Literal own_;
  View shared_{};
  Owner owner_;
  Life life_ = Life::with_owner;
};

}  // namespace xshape::detail
