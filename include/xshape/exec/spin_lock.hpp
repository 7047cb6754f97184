// A lock without <mutex>, for a cache. It is held only while that is searched or changed, never while planning or
// running.
#pragma once

namespace xshape::detail {

class SpinLock {
 public:
  explicit SpinLock(bool& flag) : flag_(flag) {
    while (__atomic_test_and_set(&flag_, __ATOMIC_ACQUIRE)) continue;
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() { __atomic_clear(&flag_, __ATOMIC_RELEASE); }

 private:
  bool& flag_;
};

}  // namespace xshape::detail
