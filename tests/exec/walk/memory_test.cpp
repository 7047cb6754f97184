#include <filesystem>
#include <fstream>
#include <random>

#include "reference/cases.hpp"

namespace memory_test {

namespace fs = std::filesystem;

/// Linux's files, in a folder of their own.
struct Machine {
  Machine() {
    write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
    write("proc/self/limits", "Max data size unlimited unlimited bytes\nMax address space unlimited unlimited bytes\n");
    write("proc/self/status", "VmSize: 21474836480 kB\nVmData: 21474836480 kB\n");
  }
  ~Machine() { fs::remove_all(root); }

  void write(const std::string& file, const std::string& text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  }
  std::int64_t left() const { return xshape::detail::memory_left(root.string()); }

  fs::path root = fs::temp_directory_path() / ("xshape_machine_" + std::to_string(std::random_device()()));
};

TEST_CASE_FIXTURE(Machine, "reserved addresses count only against a limit on them") {
  CHECK(left() == 8000 * 1024);
  write("proc/self/limits", "Max address space 21990232556520 unlimited bytes\n");
  CHECK(left() == 1000);
}

TEST_CASE_FIXTURE(Machine, "the process's control group and those above it bound the memory, less what they use") {
  write("proc/self/cgroup", "0::/outer/own\n");
  write("sys/fs/cgroup/outer/own/memory.max", "max\n");
  write("sys/fs/cgroup/outer/memory.max", "5000\n");
  write("sys/fs/cgroup/outer/memory.current", "4000\n");
  write("sys/fs/cgroup/outer/memory.stat", "anon 3700\ninactive_file 200\nactive_file 100\n");
  CHECK(left() == 1300);
  write("sys/fs/cgroup/outer/own/memory.max", "900\n");
  CHECK(left() == 900);

  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/own\n");
  write("sys/fs/cgroup/memory/own/memory.limit_in_bytes", "700\n");
  write("sys/fs/cgroup/memory/own/memory.usage_in_bytes", "100\n");
  CHECK(left() == 600);
}

TEST_CASE("memory that the system refuses is an Error") {
  const xshape::DynShape huge = xshape::parse_shape("u8[1000000000000000000]").value();
  CHECK_THROWS_WITH_AS(xshape::Literal{huge}, "the system refused 1000000000000000000 bytes of memory", xshape::Error);
  const auto computation = cases::parse("x = u8[1000000000000000000] iota(), iota_dimension=0");
  cases::check_refusal(evaluate(computation, {}, {.memory_budget = INT64_MAX}), "the system refused");
}

}  // namespace memory_test
