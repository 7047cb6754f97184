// How much memory a run may take, checked before it is allocated.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string_view>

#include "xshape/core/checked.hpp"
#include "xshape/core/result.hpp"
#include "xshape/literal/heap_storage.hpp"

namespace xshape {
namespace detail {

/// Calls `visit` with each line of the file, if there is one, until that gives true.
template <class Visit>
void find_line(const Text& path, Visit visit) {
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return;
  char line[4096];
  while (std::fgets(line, sizeof line, file) != nullptr && !visit(std::string_view(line))) continue;
  std::fclose(file);
}

/// The number that follows `label` at the start of a line, or `otherwise`: for "max" and "unlimited" too.
inline std::int64_t number_in_file(const Text& path, std::string_view label, std::int64_t otherwise) {
  long long number = otherwise;
  find_line(path, [&](std::string_view line) {
    return line.starts_with(label) && std::sscanf(line.data() + label.size(), "%lld", &number) == 1;
  });
  return number;
}

inline constexpr std::int64_t unlimited = INT64_MAX;

/// The least that is left in a control group and in those above it. Cached files give way, so they count as free.
inline std::int64_t left_in_groups(const Text& mount, std::string_view group, bool is_version_2) {
  std::int64_t least = unlimited;
  for (std::size_t end = group.size(); end != Text::npos; end = group.rfind('/')) {
    group = group.substr(0, end);
    const auto read = [&](const char* file, const char* label, std::int64_t otherwise) {
      return number_in_file(mount + group + "/memory." + file, label, otherwise);
    };
    const std::int64_t limit = read(is_version_2 ? "max" : "limit_in_bytes", "", unlimited);
    const std::int64_t cached = read("stat", is_version_2 ? "active_file " : "total_active_file ", 0) +
                                read("stat", is_version_2 ? "inactive_file " : "total_inactive_file ", 0);
    least = smaller(least, limit - larger(read(is_version_2 ? "current" : "usage_in_bytes", "", 0) - cached, 0));
  }
  return least;
}

/// What Linux's files under `root` say that this process can still get.
inline std::int64_t memory_left(const Text& root) {
  const auto under_limit = [&](const char* limit, const char* kibibytes_used) {
    return number_in_file(root + "/proc/self/limits", limit, unlimited) -
           1024 * number_in_file(root + "/proc/self/status", kibibytes_used, 0);
  };
  std::int64_t least = 1024 * number_in_file(root + "/proc/meminfo", "MemAvailable:", std::int64_t{1} << 30);
  least = smaller(least, smaller(under_limit("Max address space", "VmSize:"), under_limit("Max data size", "VmData:")));
  find_line(root + "/proc/self/cgroup", [&](std::string_view line) {
    const std::string_view group = line.substr(0, line.find('\n')).substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) least = smaller(least, left_in_groups(root + "/sys/fs/cgroup", group, true));
    if (line.find(":memory:") != Text::npos)
      least = smaller(least, left_in_groups(root + "/sys/fs/cgroup/memory", group, false));
    return false;
  });
  return larger(least, 0);
}

}  // namespace detail

/// The bytes that this process can still get, as Linux reports them; a terabyte where the system does not say.
inline std::int64_t available_memory() {
  const std::int64_t left = detail::smaller(detail::memory_left(""), PTRDIFF_MAX);
  return left - left / 16;  // the rest is for the allocator, the stack and the graph itself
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
      return error("{} bytes of memory are needed, but the memory budget is {} bytes", {total.value, limit_});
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

inline Result<Block> allocate_block(std::int64_t size, MemoryBudget& budget) {
  XSHAPE_RETURN_IF_ERROR(budget.take(size));
  return Block::allocate(size);
}

}  // namespace detail
}  // namespace xshape
