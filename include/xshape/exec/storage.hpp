// A block of aligned bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/literal/handle.hpp"
#include "xshape/literal/heap_storage.hpp"
#include "xshape/literal/memory_budget.hpp"

namespace xshape::detail {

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

inline Result<Block> allocate_block(std::int64_t size, MemoryBudget& budget) {
  if (auto taken = budget.take(size); !taken) return taken.error();
  return Block::allocate(size);
}

}  // namespace xshape::detail
