// How much memory a run may take, checked before it is allocated.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string_view>

#include "xshape/core/checked.hpp"
#include "xshape/core/result.hpp"

namespace xshape {
namespace detail {

/// The number that follows `label` at the start of a line of the file, or `otherwise`.
inline std::int64_t number_in_file(const char* path, std::string_view label, std::int64_t otherwise) {
  std::FILE* file = std::fopen(path, "r");
  if (file == nullptr) return otherwise;
  long long number = otherwise;
  char line[256];
  while (std::fgets(line, sizeof line, file) != nullptr)
    if (std::string_view(line).starts_with(label) && std::sscanf(line + label.size(), "%lld", &number) == 1) break;
  std::fclose(file);
  return number;
}

}  // namespace detail

/// The bytes that this process can still get, as Linux reports them; a terabyte where the system does not say.
inline std::int64_t available_memory() {
  using namespace detail;
  constexpr std::int64_t unknown = std::int64_t{1} << 40;
  const auto in_use = [](std::string_view label) { return 1024 * number_in_file("/proc/self/status", label, 0); };
  const std::int64_t bounds[] = {
      1024 * number_in_file("/proc/meminfo", "MemAvailable:", unknown / 1024),
      number_in_file("/proc/self/limits", "Max address space", unknown) - in_use("VmSize:"),
      number_in_file("/proc/self/limits", "Max data size", unknown) - in_use("VmData:"),
      number_in_file("/sys/fs/cgroup/memory.max", "", unknown) - in_use("VmRSS:"),
      number_in_file("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", unknown) - in_use("VmRSS:"),
  };
  std::int64_t least = INT64_MAX;
  for (const std::int64_t bound : bounds) least = smaller(least, bound);
  return larger(least - least / 16, 0);  // the rest is for the allocator, the stack and the graph itself
}

namespace detail {

class MemoryBudget {
 public:
  /// `limit` is RunOptions::memory_budget.
  explicit MemoryBudget(std::int64_t limit) : limit_(limit > 0 ? limit : unasked), ask_machine_(limit <= 0) {}

  /// Counts `bytes` as held, if they fit.
  Result<void> take(Checked bytes) {
    const Checked total = bytes + held_;
    if (total.overflowed) return error("more memory is needed than 64 bits can count");
    if (total.value > limit_ && ask_machine_) {
      limit_ = held_ + available_memory();
      ask_machine_ = false;
    }
    if (total.value > limit_)
      return error("{} bytes of memory are needed, but the memory budget is {} bytes", total.value, limit_);
    held_ = total.value;
    return {};
  }

  void give_back(std::int64_t bytes) { held_ -= bytes; }

 private:
  /// A run that needs less than this does not spend time on asking the machine.
  static constexpr std::int64_t unasked = std::int64_t{16} << 20;

  std::int64_t limit_;
  bool ask_machine_;
  std::int64_t held_ = 0;
};

}  // namespace detail
}  // namespace xshape
