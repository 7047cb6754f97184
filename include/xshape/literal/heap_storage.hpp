// Elements on the heap: the one place where data gets its memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/core/checked.hpp"
#include "xshape/core/result.hpp"
#include "xshape/literal/freed_blocks.hpp"
#include "xshape/shape/message.hpp"

namespace xshape::detail {

/// Aligned and not initialised, so pages that are never used cost nothing. One that was moved from is empty.
///
/// Once a view of the elements has been handed out, assigning as many again leaves them where they are.
template <class T>
class HeapStorage {
 public:
  constexpr HeapStorage() = default;

  /// Throws what `allocate` would return.
  constexpr explicit HeapStorage(std::int64_t count) {
    if (!take(count)) raise_refusal(count);
  }

  static constexpr Result<HeapStorage> allocate(std::int64_t count) {
    HeapStorage storage;
    if (!storage.take(count)) return refused(count);
    return storage;
  }

  constexpr HeapStorage(const HeapStorage& other) : HeapStorage(other.count_) { copy(other); }
  constexpr HeapStorage(HeapStorage&& other) noexcept { swap(other); }

  constexpr HeapStorage& operator=(const HeapStorage& other) {
    if (this == &other) return *this;
    if (capacity_ != other.count_) HeapStorage(other.count_).swap(*this);
    copy(other);
    return *this;
  }

  constexpr HeapStorage& operator=(HeapStorage&& other) noexcept {
    if (this != &other && capacity_ == other.count_ && is_viewed()) {
      copy(other);
      other.vacate();
    } else {
      HeapStorage(detail::move(other)).swap(*this);
    }
    return *this;
  }

  constexpr ~HeapStorage() {
    if (capacity_ == 0) return;
    __builtin_is_constant_evaluated() ? delete[] data_
                                      : give_back_block(data_, static_cast<std::size_t>(capacity_) * sizeof(T));
  }

  /// Threads may share a const tensor, so the mark is atomic.
  constexpr void note_view() const {
    if (!is_viewed()) __atomic_store_n(&is_viewed_, true, __ATOMIC_RELAXED);
  }

  /// Constant evaluation cannot read the mark, and takes the safe side.
  constexpr bool is_viewed() const {
    return __builtin_is_constant_evaluated() || __atomic_load_n(&is_viewed_, __ATOMIC_RELAXED);
  }

  constexpr T* data() const { return data_; }
  constexpr std::int64_t size() const { return count_; }

 private:
  static constexpr Error refused(std::int64_t count) {
    return error("the system refused {} bytes of memory", {count * std::int64_t{sizeof(T)}});
  }

  [[noreturn, gnu::noinline, gnu::cold]] static void raise_refusal(std::int64_t count) { raise(refused(count)); }

  constexpr bool take(std::int64_t count) {
    if (count == 0) return true;
    if (count > (PTRDIFF_MAX - alignment) / std::int64_t{sizeof(T)}) return false;
    const auto size = static_cast<std::size_t>(count);
    if (__builtin_is_constant_evaluated()) {
      data_ = new T[size];
    } else {
      data_ = static_cast<T*>(take_block(size * sizeof(T)));
      if (data_ == nullptr) return false;
    }
    count_ = capacity_ = count;
    return true;
  }

  /// Makes it empty. Memory that a view shows is kept.
  constexpr void vacate() {
    count_ = 0;
    if (!is_viewed()) HeapStorage().swap(*this);
  }

  constexpr void copy(const HeapStorage& other) {
    count_ = other.count_;
    if (__builtin_is_constant_evaluated()) {
      for (std::int64_t i = 0; i < count_; ++i) data_[i] = other.data_[i];
    } else if (count_ != 0) {
      __builtin_memcpy(static_cast<void*>(data_), other.data_, static_cast<std::size_t>(count_) * sizeof(T));
    }
  }

  constexpr void swap(HeapStorage& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(count_, other.count_);
    std::swap(capacity_, other.capacity_);
    if (!__builtin_is_constant_evaluated()) std::swap(is_viewed_, other.is_viewed_);
  }

  T* data_ = nullptr;
  std::int64_t count_ = 0;
  std::int64_t capacity_ = 0;  // the count, unless it was vacated
  mutable bool is_viewed_ = false;
};

/// A size that has overflowed is too large for any budget.
constexpr std::int64_t saturated(Checked bytes) { return bytes.overflowed ? INT64_MAX : bytes.value; }

/// Rounds up. A saturated size stays so.
constexpr std::int64_t aligned(std::int64_t bytes) {
  return bytes > INT64_MAX - alignment ? INT64_MAX : divide_up(bytes, alignment) * alignment;
}

inline std::byte* aligned(std::byte* address) {
  return address + (0 - reinterpret_cast<std::uintptr_t>(address)) % std::uintptr_t{alignment};
}

using Block = HeapStorage<std::byte>;

/// On the stack, if it is that small.
template <std::int64_t most_local>
class Scratch {
 public:
  constexpr explicit Scratch(std::int64_t bytes) : heap_(bytes > most_local ? bytes : 0) {}
  constexpr std::byte* data() { return heap_.size() == 0 ? local_ : heap_.data(); }

 private:
  alignas(alignment) std::byte local_[most_local];
  Block heap_;
};

}  // namespace xshape::detail
