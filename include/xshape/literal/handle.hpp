// Shared ownership without <memory>.
#pragma once

#include <cstdint>

namespace xshape::detail {

/// The base of whatever a Handle points to.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  void acquire() const { __atomic_add_fetch(&owners_, 1, __ATOMIC_RELAXED); }
  [[gnu::noinline]] void release() const {
    if (__atomic_sub_fetch(&owners_, 1, __ATOMIC_ACQ_REL) == 0) delete this;
  }
  bool has_one_owner() const { return __atomic_load_n(&owners_, __ATOMIC_ACQUIRE) == 1; }

 private:
  mutable std::int64_t owners_ = 0;
};

/// An empty one serves in constant evaluation too.
template <class T>
class Handle {
 public:
  Handle() = default;
  constexpr explicit Handle(T* object) : object_(object) {
    if (object_ != nullptr) object_->acquire();
  }
  constexpr Handle(const Handle& other) : Handle(other.object_) {}
  constexpr Handle(Handle&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  constexpr Handle& operator=(Handle other) noexcept {
    T* old = object_;
    object_ = other.object_;
    other.object_ = old;
    return *this;
  }
  constexpr ~Handle() {
    if (object_ != nullptr) object_->release();
  }

  constexpr explicit operator bool() const { return object_ != nullptr; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  bool operator==(const Handle&) const = default;

 private:
  T* object_ = nullptr;
};

/// A Handle to an object that no longer changes.
template <class T>
using Shared = Handle<const T>;

}  // namespace xshape::detail
