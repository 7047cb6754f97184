// A small pool of threads for `compile`. Link with -pthread where the platform needs it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

#include "xshape/plan/compile_options.hpp"

namespace xshape {

/// `for_each` allocates nothing and takes no lock. The caller works too, and does itself whatever no worker has begun,
/// so a sleeping worker delays nothing. While one caller has the pool, any other runs its tasks alone. Tasks
/// run with the caller's floating-point environment.
class ThreadPool final : public ParallelFor {
 public:
  /// `thread_count` includes the calling thread, so that 1 starts none.
  explicit ThreadPool(int thread_count) {
    for (int i = 1; i < thread_count; ++i) workers_.threads.emplace_back([this] { work(); });
  }

  int thread_count() const override { return static_cast<int>(workers_.threads.size()) + 1; }

  void for_each(int count, Task task) override {
    if (count <= 1 || busy_.exchange(true, std::memory_order_acquire)) {
      for (int i = 0; i < count; ++i) task(i);
      return;
    }
    task_ = detail::FaithfulTask(task);
    unfinished_.store(count - 1, std::memory_order_relaxed);
    unclaimed_.store(count - 1);
    unclaimed_.notify_all();

    task(0);
    while (run_one()) continue;
    for (unsigned spins = 1; unfinished_.load(std::memory_order_acquire) != 0; ++spins) relax(spins);
    busy_.store(false, std::memory_order_release);
  }

 private:
  static constexpr int stopped = -1;

  /// Waking a thread takes longer than a small layer, so a worker stays awake this long after its last task.
  static constexpr std::chrono::microseconds patience{500};

  /// Stops the threads when the pool ends, and also when its constructor fails halfway.
  struct Workers {
    ~Workers() {
      unclaimed.store(stopped);
      // MinGW's library can lose a notification that comes just as a worker falls asleep.
      for (; ended.load() < threads.size(); std::this_thread::yield()) unclaimed.notify_all();
      for (std::thread& thread : threads) thread.join();
    }

    std::atomic<int>& unclaimed;
    std::atomic<std::size_t> ended{0};
    std::vector<std::thread> threads{};
  };

  static void relax(unsigned spins) {
    if (spins % 256 == 0) std::this_thread::yield();  // in case there are more threads than cores
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }

  bool run_one() {
    int index = unclaimed_.load(std::memory_order_relaxed);
    while (index > 0 && !unclaimed_.compare_exchange_weak(index, index - 1, std::memory_order_acquire)) continue;
    if (index <= 0) return false;
    task_(index);
    unfinished_.fetch_sub(1, std::memory_order_release);
    return true;
  }

  void work() {
    while (unclaimed_.load(std::memory_order_relaxed) != stopped) {
      while (run_one()) continue;
      const auto bedtime = std::chrono::steady_clock::now() + patience;
      for (unsigned spins = 1; unclaimed_.load(std::memory_order_relaxed) == 0; ++spins) {
        relax(spins);
        if (spins % 64 != 0 || std::chrono::steady_clock::now() < bedtime) continue;
        unclaimed_.wait(0);
        break;
      }
    }
    ++workers_.ended;
  }

  std::atomic<bool> busy_{false};
  detail::FaithfulTask task_;
  std::atomic<int> unclaimed_{0};  // the tasks from 1 to this number are still to be begun
  std::atomic<int> unfinished_{0};
  Workers workers_{unclaimed_};
};

}  // namespace xshape
