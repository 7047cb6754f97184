// What `compile` can be told: threads, parameters that never change, and a limit on memory.
#pragma once

#include <cfenv>
#include <cstdint>

#include "xshape/core/vector.hpp"
#include "xshape/literal/held.hpp"
#include "xshape/literal/literal.hpp"
#include "xshape/tensor/tensor.hpp"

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

namespace detail {

/// A task that computes the same bits on any thread: with the rounding and the flushing to zero of the one that made
/// it.
class FaithfulTask {
 public:
  FaithfulTask() = default;
  explicit FaithfulTask(ParallelFor::Task task) : task_(task) { std::fegetenv(&environment_); }

  void operator()(int index) const {
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(&environment_);
    task_(index);
    std::fesetenv(&own);
  }

 private:
  ParallelFor::Task task_;
  std::fenv_t environment_{};
};

}  // namespace detail

/// An array parameter that has the same value in every run.
struct FixedParameter {
  std::int64_t number = 0;
  detail::HeldView value{};  // a LiteralView, which may be made from a temporary tensor or Literal
};

/// State that a run takes and gives back changed. Both numbers count the arrays that `run` is given.
struct StatePair {
  std::int64_t input = 0;
  std::int64_t output = 0;
};

struct CompileOptions {
  /// Must outlive the Executable. With none, a run stays on the calling thread.
  ParallelFor* threads = nullptr;

  /// `compile` treats these values as constants, and keeps a copy. `run` takes only the other parameters.
  Vector<FixedParameter> fixed{};

  /// The most bytes that the workspace and the computed constants may take; 0 for what the machine can give.
  std::int64_t memory_budget = 0;

  /// Runs read the `fixed` values where they lie, with no copy and no packing. Each must then outlive the Executable
  /// and stay as it is, unless it was given as a temporary or moved tensor or Literal, which the Executable keeps.
  bool borrow_fixed = false;

  /// Lets convolutions with fixed or constant weights multiply less, and round worse: see docs/accuracy.md.
  bool fast_convolution = false;

  /// Given the same memory for both of a pair, a run updates it with no copy. If the run fails, it may be half updated.
  Vector<StatePair> in_place{};
};

}  // namespace xshape
