// The engines that were last used, for programs that are planned as their sizes become known.
#pragma once

#include <algorithm>
#include <mutex>

#include "xshape/exec/engine.hpp"
#include "xshape/plan/compile_options.hpp"
#include "xshape/plan/constant_store.hpp"

namespace xshape::detail {

/// Threads may use one at once. Its engines share what they compute from constants.
class PlanCache {
 public:
  using Make = Result<Shared<Engine>> (*)(const Module&, const Function&, const CompileOptions&, plan::ConstantStore&);

  PlanCache(CompileOptions options, Make make, std::int64_t capacity)
      : options_(detail::move(options)), make_(make), capacity_(capacity) {}

  /// The first for which `matches(key, engine)`. Empty if there is none.
  Shared<Engine> find(const auto& matches) const {
    const std::lock_guard lock(mutex_);
    for (Entry& entry : entries_) {
      if (!matches(entry.key, *entry.engine)) continue;
      std::rotate(entries_.begin(), &entry, &entry + 1);
      return entries_[0].engine;
    }
    return {};
  }

  /// Makes the engine of a function, and keeps it in the place of the one that was used longest ago.
  [[gnu::cold]] Result<Shared<Engine>> add(const Module& module, const Function& function, const Dims& key = {}) const {
    store_.drop_unused();
    Result<Shared<Engine>> engine = make_(module, function, options_, store_);
    if (!engine) return engine;
    Entry spare{key, *engine};  // The one that it becomes ends after the lock.
    const std::lock_guard lock(mutex_);
    if (entries_.size() < capacity_) entries_.push_back({});
    for (Entry& entry : entries_) std::swap(entry, spare);
    return engine;
  }

 private:
  struct Entry {
    Dims key;
    Shared<Engine> engine;
  };

  CompileOptions options_;
  Make make_;
  std::int64_t capacity_;
  mutable Vector<Entry> entries_;  // from the one that was used last
  mutable plan::ConstantStore store_;
  mutable std::mutex mutex_;  // never held while planning or running
};

}  // namespace xshape::detail
