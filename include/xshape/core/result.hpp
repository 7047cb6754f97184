// A value, or the Error that explains why there is none.
#pragma once

#include <type_traits>

#include "xshape/core/error.hpp"
#include "xshape/core/indexable.hpp"

// Not `if (auto status = ...; !status)`: in constant evaluation, nvcc 13 ends such a variable with the condition.
#define XSHAPE_RETURN_IF_ERROR(...)                   \
  do {                                                \
    const auto xshape_status = __VA_ARGS__;           \
    if (!xshape_status) return xshape_status.error(); \
  } while (false)

namespace xshape {

namespace detail {
struct InPlace {};
}  // namespace detail

template <class T>
class Result;

template <>
class XSHAPE_NODISCARD Result<void> {
 public:
  constexpr Result() = default;
  XSHAPE_NOINLINE constexpr Result(Error failure) : error_(detail::move(failure)), ok_(false) {}

  constexpr bool ok() const { return ok_; }
  constexpr explicit operator bool() const { return ok_; }

  /// Empty if all is well.
  constexpr const Error& error() const& XSHAPE_LIFETIMEBOUND { return error_; }
  constexpr Error error() && { return error_; }

  /// Throws the error, if there is one.
  constexpr void value() const {
    if (!ok_) detail::raise(error_);
  }

 private:
  Error error_;
  bool ok_ = true;
};

/// T needs a default constructor. If it can be indexed as a tensor can, so can the Result.
template <class T>
class XSHAPE_NODISCARD Result
    : public std::conditional_t<std::is_convertible_v<T*, const detail::indexable::Members<T>*>,
                                detail::indexable::Members<Result<T>>, detail::indexable::NoMembers> {
 public:
  using value_type = T;

  constexpr Result(const T& value) : value_(value) {}
  constexpr Result(T&& value) : value_(detail::move(value)) {}
  /// For the library's own use: the value is made where it stays.
  template <class A, class B>
  constexpr Result(detail::InPlace, const A& a, const B& b) : value_(a, b) {}
  XSHAPE_NOINLINE constexpr Result(Error failure) : error_(detail::move(failure)), ok_(false) {}

  constexpr bool ok() const { return ok_; }
  constexpr explicit operator bool() const { return ok_; }

  /// Empty if there is a value.
  constexpr const Error& error() const& XSHAPE_LIFETIMEBOUND { return error_; }
  constexpr Error error() && { return error_; }

  /// Each of these throws the error, if there is one.
  constexpr const T& value() const& XSHAPE_LIFETIMEBOUND {
    if (!ok_) detail::raise(error_);
    return value_;
  }
  constexpr T& value() & XSHAPE_LIFETIMEBOUND {
    if (!ok_) detail::raise(error_);
    return value_;
  }
  constexpr T value() && { return detail::move(value()); }
  constexpr const T& operator*() const& { return value(); }
  constexpr T& operator*() & { return value(); }
  constexpr T operator*() && { return detail::move(value()); }
  constexpr const T* operator->() const XSHAPE_LIFETIMEBOUND { return &value(); }
  constexpr T* operator->() XSHAPE_LIFETIMEBOUND { return &value(); }

 private:
  T value_{};
  Error error_;
  bool ok_ = true;
};

}  // namespace xshape
