// A finished plan: steps, the addresses that each is given, and the loop that runs them.
#pragma once

#include <chrono>
#include <cstddef>

#include "xshape/literal/handle.hpp"
#include "xshape/literal/memory_budget.hpp"
#include "xshape/plan/access.hpp"
#include "xshape/plan/compile_options.hpp"
#include "xshape/plan/options.hpp"

namespace xshape::detail::plan {

/// What all the steps of one run share, those of reducers and comparators too.
struct Run {
  const RunOptions& options;
  ParallelFor* threads = nullptr;
  Index iterations = 0;
};

/// What one step is given.
struct Frame {
  Run& run;
  void* const* reads = nullptr;
  void* const* writes = nullptr;
  std::byte* scratch = nullptr;
  void** arguments = nullptr;
  Index jump = none;  // a step sets a label here to go on from there
};

template <class Function>
ParallelFor::Task task_of(const Function& function) {
  return {[](const void* context, int i) { (*static_cast<const Function*>(context))(i); }, &function};
}

/// Does not change as it runs, so that many threads can run it.
class Step : public Counted {
 public:
  virtual Result<void> run(Frame& frame) const = 0;

  int parts = 1;           // so many threads share the work
  Index part_scratch = 0;  // in bytes, a multiple of `alignment`

 protected:
  /// Calls `work(share, scratch)` for each part.
  template <class Work>
  void in_parts(const Frame& frame, const Work& work) const {
    if (parts == 1) return work({}, frame.scratch);
    const auto part = [&](int i) { work({i, i + 1, parts}, frame.scratch + i * part_scratch); };
    const FaithfulTask faithful(task_of(part));  // a user's pool need not know of this
    frame.run.threads->for_each(parts, task_of(faithful));
  }
};

inline Index nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A workspace holds the addresses of the arena and the arguments, then those of the running step, then the arena.
struct Plan : Counted {
  struct Location {
    Index base = none;  // 0 for the arena, 1 + i for argument i; `none` for `constant`
    Index offset = 0;
    std::byte* constant = nullptr;
  };

  struct Entry {
    Shared<Step> step;
    Vector<Location> locations;  // the reads, the writes, then the scratch
    Index read_count = 0;
    Text name;
  };

  Vector<Entry> entries;
  Vector<Index> labels;  // the entry that each names
  Vector<Owner> constants;
  Index argument_count = 0;
  Index table_bytes = 0;
  Index workspace_bytes = 0;  // a multiple of `alignment`

  /// Where the caller of `run` puts the address of each dense argument.
  static void** arguments(std::byte* workspace) { return reinterpret_cast<void**>(workspace) + 1; }

  /// If given, nanoseconds[i] grows by the time that entry i takes.
  Result<void> run(std::byte* workspace, Run& state, Index* nanoseconds = nullptr) const {
    void** bases = reinterpret_cast<void**>(workspace);
    void** ports = bases + 1 + argument_count;
    bases[0] = workspace + table_bytes;

    for (Index next = 0; next < entries.size();) {
      const Entry& entry = entries[next];
      void** port = ports;
      for (const Location& at : entry.locations)
        *port++ = at.base == none ? at.constant : static_cast<std::byte*>(bases[at.base]) + at.offset;

      Frame frame{state, ports, ports + entry.read_count, static_cast<std::byte*>(port[-1]), bases + 1};
      const Index start = nanoseconds != nullptr ? nanoseconds_now() : 0;
      XSHAPE_RETURN_IF_ERROR(entry.step->run(frame));
      if (nanoseconds != nullptr) nanoseconds[next] += nanoseconds_now() - start;
      next = frame.jump == none ? next + 1 : labels[frame.jump];
    }
    return {};
  }
};

}  // namespace xshape::detail::plan
