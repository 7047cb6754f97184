// A copyable function of a given signature: std::function, at a fraction of its cost to compile.
#pragma once

#include <type_traits>

#include "xshape/core/result.hpp"

namespace xshape {

template <class Signature>
class Callback;

/// Holds a copy of the function. Where the signature returns Result<void>, a function that cannot fail may return void.
template <class Returned, class... Arguments>
class Callback<Returned(Arguments...)> {
 public:
  Callback() = default;

  template <class Function>
    requires(!std::is_same_v<Function, Callback> && std::is_invocable_v<Function&, Arguments...>)
  Callback(Function function) : target_(new Holder<Function>(detail::move(function))) {}

  Callback(const Callback& other) : target_(other ? other.target_->copy() : nullptr) {}
  Callback(Callback&& other) noexcept : target_(other.target_) { other.target_ = nullptr; }
  Callback& operator=(Callback other) noexcept {
    Target* old = target_;
    target_ = other.target_;
    other.target_ = old;
    return *this;
  }
  ~Callback() { delete target_; }

  explicit operator bool() const { return target_ != nullptr; }

  /// Throws if there is no function.
  Returned operator()(Arguments... arguments) const {
    if (target_ == nullptr) detail::raise(Error("an empty Callback was called"));
    return target_->call(arguments...);
  }

 private:
  struct Target {
    virtual ~Target() = default;
    virtual Returned call(Arguments...) = 0;
    virtual Target* copy() const = 0;
  };

  template <class Function>
  struct Holder final : Target {
    explicit Holder(Function held) : function(detail::move(held)) {}

    Returned call(Arguments... arguments) override {
      if constexpr (std::is_same_v<Returned, Result<void>> && std::is_void_v<decltype(function(arguments...))>) {
        function(arguments...);
        return {};
      } else {
        return function(arguments...);
      }
    }
    Target* copy() const override { return new Holder(function); }

    Function function;
  };

  Target* target_ = nullptr;
};

}  // namespace xshape
