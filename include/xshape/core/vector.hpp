// A growing list that works in constant evaluation and costs a tenth of <vector> to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "xshape/core/compiler.hpp"

namespace xshape {
namespace detail {

/// std::move without <utility>.
template <class T>
constexpr T&& move(T& value) noexcept {
  return static_cast<T&&>(value);
}

}  // namespace detail

/// T needs a default constructor, and may be incomplete where the list is declared.
template <class T>
class Vector {
 public:
  using value_type = T;

  constexpr Vector() = default;
  constexpr Vector(std::initializer_list<T> values) { append(values); }

  static constexpr Vector filled(std::int64_t count, const T& value) {
    Vector result;
    result.reserve(count);
    result.size_ = count;
    for (T& each : result) each = value;
    return result;
  }

  constexpr Vector(const Vector& other) {
    if (other.size_ != 0) append(other);
  }
  constexpr Vector(Vector&& other) noexcept : data_(other.data_), size_(other.size_), capacity_(other.capacity_) {
    other.data_ = nullptr;
    other.size_ = other.capacity_ = 0;
  }
  /// `other` may be a list that one of this list's own elements holds. Two empty lists, the common case, cost constant
  /// evaluation next to nothing.
  constexpr Vector& operator=(const Vector& other) {
    return this == &other || (size_ | other.size_) == 0 ? *this : *this = Vector(other);
  }
  constexpr Vector& operator=(Vector&& other) noexcept {
    return (capacity_ | other.capacity_) == 0 ? *this : replace(other);
  }
  constexpr ~Vector() {
    if (capacity_ != 0) release();
  }

  constexpr std::int64_t size() const { return size_; }
  constexpr std::int64_t capacity() const { return capacity_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* data() { return data_; }
  constexpr const T* data() const { return data_; }
  constexpr T* begin() { return data_; }
  constexpr const T* begin() const { return data_; }
  constexpr T* end() { return data_ + size_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr T& operator[](std::int64_t i) { return data_[i]; }
  constexpr const T& operator[](std::int64_t i) const { return data_[i]; }
  constexpr T& back() { return data_[size_ - 1]; }
  constexpr const T& back() const { return data_[size_ - 1]; }

  XSHAPE_NOINLINE constexpr T& push_back(T value) {
    if (size_ == capacity_) reserve(size_ + 1);
    return data_[size_++] = detail::move(value);
  }
  constexpr void pop_back() { data_[--size_] = T(); }
  constexpr void clear() { resize(0); }

  /// `values` must not be part of this list.
  template <class Range>
  XSHAPE_NOINLINE constexpr void append(const Range& values) {
    reserve(size_ + static_cast<std::int64_t>(values.size()));
    T* to = data_ + size_;  // not through the members, which a store of a byte might change
    for (const auto& value : values) *to++ = value;
    size_ += static_cast<std::int64_t>(values.size());
  }

  /// New elements are T(), which every slot past the end holds.
  constexpr void resize(std::int64_t size) {
    reserve(size);
    while (size_ > size && size_ > 0) pop_back();  // without the second test, g++ warns of negative sizes
    size_ = size;
  }

  constexpr void reserve(std::int64_t size) {
    if (size > capacity_) grow(size);
  }

  friend constexpr bool operator==(const Vector& lhs, const Vector& rhs) {
    if (lhs.size_ != rhs.size_) return false;
    for (std::int64_t i = 0; i < lhs.size_; ++i)
      if (!(lhs.data_[i] == rhs.data_[i])) return false;
    return true;
  }

 private:
  // These are out of line, since lists are everywhere and their code would be most of a build.
  XSHAPE_NOINLINE constexpr void release() { delete[] data_; }

  XSHAPE_COLD XSHAPE_NOINLINE constexpr void grow(std::int64_t size) {
    const std::int64_t room = size > 2 * capacity_ ? size : 2 * capacity_;
    // Where size_t has 32 bits, a count that it cannot hold must not wrap to one that succeeds.
    T* larger = new T[static_cast<std::size_t>(sizeof(std::size_t) < 8 && room > PTRDIFF_MAX ? PTRDIFF_MAX : room)]();
    for (std::int64_t i = 0; i < size_; ++i) larger[i] = static_cast<T&&>(data_[i]);
    if (capacity_ != 0) release();
    data_ = larger;
    capacity_ = room;
  }

  XSHAPE_NOINLINE constexpr Vector& replace(Vector& other) {
    const std::int64_t size = other.size_, capacity = other.capacity_;
    T* const data = other.data_;
    other.data_ = nullptr;
    other.size_ = other.capacity_ = 0;
    if (capacity_ != 0) release();
    data_ = data;
    size_ = size;
    capacity_ = capacity;
    return *this;
  }

  T* data_ = nullptr;
  std::int64_t size_ = 0;
  std::int64_t capacity_ = 0;
};

}  // namespace xshape
