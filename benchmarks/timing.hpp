// Times rivals in turns, so that a noisy machine treats them alike, and keeps each one's best time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <functional>
#include <limits>
#include <vector>

namespace benchmarks {

/// The compiler must assume that whatever `pointer` reaches is read and written here.
inline void keep(const void* pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

/// Runs its work the given number of times.
using Rival = std::function<void(long)>;

/// The loop is inside the rival, so that even a few nanoseconds of work are timed without an indirect call.
template <class Work>
Rival repeated(Work work) {
  return [work](long times) mutable {
    for (long i = 0; i < times; ++i) work();
  };
}

/// The processor time of this thread, which does not count while another process has its turn.
inline double thread_seconds() {
  std::timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

inline double seconds_for(const Rival& rival, long times) {
  const double start = thread_seconds();
  rival(times);
  return thread_seconds() - start;
}

/// The least seconds for one run of each rival, over turns that last about `budget` seconds in all. A turn is at least
/// half a millisecond, and every rival has at least three after its warm-up. An empty rival takes for ever.
inline std::vector<double> best_seconds(const std::vector<Rival>& rivals, double budget) {
  std::vector<double> best(rivals.size(), std::numeric_limits<double>::infinity());
  std::vector<long> times(rivals.size(), 1);
  for (std::size_t i = 0; i < rivals.size(); ++i) {
    if (!rivals[i]) continue;
    if (seconds_for(rivals[i], 1) > 0.05) continue;
    while (seconds_for(rivals[i], times[i]) < 0.5e-3) times[i] *= 2;
  }
  double spent = 0;
  for (int round = 0; round < 3 || spent < budget; ++round) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      if (!rivals[i]) continue;
      const double seconds = seconds_for(rivals[i], times[i]);
      best[i] = std::min(best[i], seconds / static_cast<double>(times[i]));
      spent += seconds;
    }
  }
  return best;
}

}  // namespace benchmarks
