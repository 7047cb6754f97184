// Walks the elements of a view in row-major order, whatever its strides.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace xshape::detail {

template <class T, std::size_t rank>
class StridedIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::int64_t;
  using pointer = T*;
  using reference = T&;

  constexpr StridedIterator() = default;
  constexpr StridedIterator(T* first, const auto& view) : first_(first) {
    for (std::size_t i = 0; i != rank; ++i) {
      sizes_[i] = view.dim(static_cast<std::int64_t>(i));
      strides_[i] = view.stride(static_cast<std::int64_t>(i));
    }
  }

  constexpr T& operator[](difference_type step) const {
    std::int64_t rest = position_ + step;
    std::int64_t offset = 0;
    for (std::size_t i = rank; i > 1; --i) {
      offset += rest % sizes_[i - 1] * strides_[i - 1];
      rest /= sizes_[i - 1];
    }
    return first_[offset + rest * strides_[0]];
  }
  constexpr T& operator*() const { return (*this)[0]; }
  constexpr T* operator->() const { return &(*this)[0]; }

  constexpr StridedIterator& operator+=(difference_type step) {
    position_ += step;
    return *this;
  }
  constexpr StridedIterator& operator-=(difference_type step) { return *this += -step; }
  constexpr StridedIterator& operator++() { return *this += 1; }
  constexpr StridedIterator& operator--() { return *this -= 1; }
  constexpr StridedIterator operator++(int) { return ++*this - 1; }
  constexpr StridedIterator operator--(int) { return --*this + 1; }

  friend constexpr StridedIterator operator+(StridedIterator at, difference_type step) { return at += step; }
  friend constexpr StridedIterator operator+(difference_type step, StridedIterator at) { return at += step; }
  friend constexpr StridedIterator operator-(StridedIterator at, difference_type step) { return at -= step; }
  friend constexpr difference_type operator-(const StridedIterator& a, const StridedIterator& b) {
    return a.position_ - b.position_;
  }
  friend constexpr bool operator==(const StridedIterator& a, const StridedIterator& b) { return a - b == 0; }
  friend constexpr auto operator<=>(const StridedIterator& a, const StridedIterator& b) { return a - b <=> 0; }

 private:
  T* first_ = nullptr;
  std::int64_t position_ = 0;
  std::int64_t sizes_[rank + 1]{};
  std::int64_t strides_[rank + 1]{};
};

}  // namespace xshape::detail
