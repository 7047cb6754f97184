// count_allocations FOLDER: runs each .hlo module in the folder, and fails if a run allocates or there is no module.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "exec/allocations.hpp"
#include "exec/support.hpp"
#include "xshape/extras/threads.hpp"

namespace xs = xshape;

namespace {

/// The very first run counts too.
bool runs_without_allocating(const std::filesystem::path& path, xs::ParallelFor* threads) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  const xs::Executable executable = xs::compile(xs::parse_hlo(text.str(), path.string()), {.threads = threads}).value();
  const auto arguments = support::arguments_for(executable.program_shape(), 1, 0.125);
  const xs::Literal result(executable.program_shape().result);
  const auto inputs = support::views_of(arguments);
  const auto outputs = result.leaves();

  const long count = allocations::during([&] { executable.run(inputs, outputs).value(); });
  std::cout << path.stem().string() << (threads != nullptr ? " on 2 threads: " : ": ") << count
            << " allocations, workspace " << executable.workspace_bytes() << " bytes\n";
  return count == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: count_allocations FOLDER\n";
    return 2;
  }
  std::set<std::filesystem::path> modules;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1]))
    if (entry.path().extension() == ".hlo") modules.insert(entry.path());
  if (modules.empty()) std::cerr << argv[1] << " holds no .hlo file\n";

  xs::ThreadPool pool(2);
  bool passed = !modules.empty();
  for (const auto& path : modules) {
    passed = runs_without_allocating(path, nullptr) && passed;
    passed = runs_without_allocating(path, &pool) && passed;
  }
  return passed ? 0 : 1;
}
