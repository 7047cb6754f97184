// What `compile` can be told: threads, parameters that never change, and a limit on memory.
#pragma once

#include <cstdint>

#include "xshape/core/vector.hpp"
#include "xshape/literal/view.hpp"

namespace xshape {

/// The way to a pool of threads. extras/threads.hpp has one; derive from this class to use another.
class ParallelFor {
 public:
  /// Two pointers, valid until `for_each` returns. It never throws.
  struct Task {
    void operator()(int index) const { call(context, index); }

    void (*call)(const void* context, int index) = nullptr;
    const void* context = nullptr;
  };

  /// How many tasks are worth running at once. `compile` asks.
  virtual int thread_count() const = 0;

  /// Calls `task(i)` once for each i in [0, count), in any order and on any threads, and returns when all have ended.
  /// No task waits for another, so a plain loop is correct.
  virtual void for_each(int count, Task task) = 0;

 protected:
  ~ParallelFor() = default;
};

/// An array parameter that has the same value in every run.
struct FixedParameter {
  std::int64_t number = 0;
  LiteralView value{};
};

struct CompileOptions {
  /// Must outlive the Executable. With none, a run stays on the calling thread.
  ParallelFor* threads = nullptr;

  /// `compile` copies these values and treats them as constants. `run` takes only the other parameters.
  Vector<FixedParameter> fixed{};

  /// The most bytes that the workspace and the computed constants may take; 0 for what the machine can give.
  std::int64_t memory_budget = 0;
};

}  // namespace xshape
