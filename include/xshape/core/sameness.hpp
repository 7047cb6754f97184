// What `==` and `!=` give for whole arrays.
#pragma once

namespace xshape::detail {

/// A bool to everything but an op, which would take it for the elementwise answer that NumPy gives.
class Sameness {
 public:
  constexpr explicit Sameness(bool holds) : holds_(holds ? 1 : 0) {}

  constexpr operator bool() const { return holds_ != 0; }

  constexpr Sameness& operator=(bool holds) { return *this = Sameness(holds); }
  constexpr Sameness& operator&=(bool holds) { return *this = *this && holds; }
  constexpr Sameness& operator|=(bool holds) { return *this = *this || holds; }

  // Masks are combined with these, so they must not turn it into a number.
  constexpr Sameness operator!() const { return Sameness(holds_ == 0); }
  constexpr Sameness operator~() const { return !*this; }
  friend constexpr Sameness operator&(Sameness a, Sameness b) { return Sameness(a && b); }
  friend constexpr Sameness operator|(Sameness a, Sameness b) { return Sameness(a || b); }
  friend constexpr Sameness operator^(Sameness a, Sameness b) { return Sameness(a.holds_ != b.holds_); }

 private:
  int holds_;  // as printf takes a bool
};

}  // namespace xshape::detail
