// A block of aligned bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "xshape/core/handle.hpp"
#include "xshape/exec/memory_budget.hpp"

namespace xshape::detail {

/// A cache line, and the widest vector.
inline constexpr std::int64_t alignment = 64;

/// A size that has overflowed is too large for any budget.
constexpr std::int64_t saturated(Checked bytes) { return bytes.overflowed ? INT64_MAX : bytes.value; }

/// Rounds up. A saturated size stays so.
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
  void swap(Block& other) noexcept {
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

}  // namespace xshape::detail
