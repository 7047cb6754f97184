// The two owners of an Executable's memory: a block of aligned bytes, and a counted pointer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "xshape/exec/memory_budget.hpp"

namespace xshape::detail {

/// A cache line, and the widest vector.
inline constexpr std::int64_t alignment = 64;

/// Rounds up. A size that cannot be is too large for any budget, and stays so.
constexpr std::int64_t aligned(std::int64_t bytes) {
  return bytes > INT64_MAX - alignment ? INT64_MAX : divide_up(bytes, alignment) * alignment;
}

inline std::byte* aligned(std::byte* address) {
  return address + (0 - reinterpret_cast<std::uintptr_t>(address)) % std::uintptr_t{alignment};
}

/// Aligned bytes that are not initialised, so pages that are never used cost nothing.
class Block {
 public:
  Block() = default;
  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Block() { delete[] start_; }

  static Result<Block> allocate(std::int64_t size, MemoryBudget& budget) {
    if (auto taken = budget.take(size); !taken) return taken.error();
    Block block;
    if (size < INT64_MAX - alignment)
      block.start_ = new (std::nothrow) std::byte[static_cast<std::size_t>(size + alignment - 1)];
    if (block.start_ == nullptr) return error("the system refused {} bytes of memory", size);
    block.size_ = size;
    return block;
  }

  std::byte* data() const { return aligned(start_); }
  std::int64_t size() const { return size_; }

 private:
  void swap(Block& other) {
    std::byte* start = start_;
    const std::int64_t size = size_;
    start_ = other.start_;
    size_ = other.size_;
    other.start_ = start;
    other.size_ = size;
  }

  std::byte* start_ = nullptr;
  std::int64_t size_ = 0;
};

/// The base of whatever a Shared points to.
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

 private:
  mutable std::int64_t owners_ = 0;
};

/// std::shared_ptr to a constant object, without <memory>.
template <class T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(const T* object) : object_(object) {
    if (object_ != nullptr) object_->acquire();
  }
  Shared(const Shared& other) : Shared(other.object_) {}
  Shared(Shared&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  Shared& operator=(Shared other) noexcept {
    const T* old = object_;
    object_ = other.object_;
    other.object_ = old;
    return *this;
  }
  ~Shared() {
    if (object_ != nullptr) object_->release();
  }

  explicit operator bool() const { return object_ != nullptr; }
  const T& operator*() const { return *object_; }
  const T* operator->() const { return object_; }

 private:
  const T* object_ = nullptr;
};

}  // namespace xshape::detail
