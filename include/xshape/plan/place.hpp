// Gives each array its memory: in place of an array that ends where it starts, or else in an arena, by lifetime.
#pragma once

#include "xshape/core/checked.hpp"
#include "xshape/literal/handle.hpp"
#include "xshape/literal/memory_budget.hpp"
#include "xshape/plan/dataflow.hpp"

namespace xshape::detail::plan {

/// One address that a step is given.
struct Port {
  Index array = none;
  Index offset = 0;
  bool writes = false;
  bool in_place = false;  // a whole array, which may be the same memory as any other such port of the opposite sense
  Index pair = 0;         // and of the same pair
};

/// What placement needs to know of a step.
struct Footprint {
  Vector<Port> ports{};
  Index loop_start = none;  // the earlier step that this one jumps back to
};

/// First fit, in a range that grows at its end.
class Arena {
 public:
  Checked size() const { return size_; }

  Index take(Index bytes) {
    for (Index i = 0; i < holes_.size(); ++i) {
      Hole& hole = holes_[i];
      if (hole.bytes < bytes && hole.start + hole.bytes != size_.value) continue;
      const Index start = hole.start;
      if (hole.bytes < bytes) size_ += bytes - hole.bytes;
      if (hole.bytes <= bytes) {
        holes_.erase(i);
      } else {
        hole = {start + bytes, hole.bytes - bytes};
      }
      return start;
    }
    const Index start = size_.value;
    size_ += bytes;
    return start;
  }

  void give_back(Index start, Index bytes) {
    Index i = 0;
    while (i < holes_.size() && holes_[i].start < start) ++i;
    if (i < holes_.size() && holes_[i].start == start + bytes) {
      bytes += holes_[i].bytes;
      holes_.erase(i);
    }
    if (i > 0 && holes_[i - 1].start + holes_[i - 1].bytes == start) {
      holes_[i - 1].bytes += bytes;
    } else if (holes_.size() < most_holes) {
      holes_.insert(i, {start, bytes});
    }
  }

 private:
  /// Further holes are not reused, which keeps planning linear.
  static constexpr Index most_holes = 1024;

  struct Hole {
    Index start = 0;
    Index bytes = 0;
  };

  SmallVector<Hole> holes_;  // in order, and never adjacent
  Checked size_;
};

class Placement {
 public:
  [[gnu::cold]] Placement(const Vector<Array>& arrays, const Vector<Footprint>& steps)
      : arrays_(arrays), steps_(steps) {
    lives_.resize(arrays.size());
    for (Index i = 0; i < lives_.size(); ++i) lives_[i].owner = i;
    find_lifetimes();
    for (Index step = steps.size() - 1; step >= 0; --step) share_memory(step);
    fill_arena();
  }

  /// The array whose memory `array` uses: itself, a later one, a loop's variable or an output.
  Index owner(Index array) const { return lives_[array].owner; }
  /// Of an owner in the workspace.
  Index offset(Index array) const { return lives_[array].offset; }
  Checked arena_bytes() const { return arena_.size(); }

 private:
  /// Memory is free after `step`, where `array` is the last to use it.
  struct Vacancy {
    Index step = none;
    Index array = none;
  };

  struct Life {
    Index first = none;
    Index last = none;
    Index owner = none;
    Vacancy vacancy{};  // of its memory, before its first step
    Index offset = 0;
  };

  /// An array that a loop finds at its start lives until the loop's end.
  [[gnu::cold]] void find_lifetimes() {
    auto loop_ends = Vector<Vector<Index>>::filled(steps_.size(), {});  // by first step, outermost first
    for (Index step = steps_.size() - 1; step >= 0; --step)
      if (steps_[step].loop_start != none) loop_ends[steps_[step].loop_start].push_back(step);

    Vector<Index> open_loops;  // their last steps
    auto last_use = Vector<Index>::filled(arrays_.size(), none);
    for (Index step = 0; step < steps_.size(); ++step) {
      open_loops.append(loop_ends[step]);
      overwritten_after_.push_back(none);
      for (const Port& port : steps_[step].ports) {
        if (port.array == none) continue;
        Life& life = lives_[port.array];
        if (life.first == none) life.first = step;
        if (port.writes && has_value_before(port.array, step))
          overwritten_after_[step] = larger(overwritten_after_[step], last_use[port.array]);
        last_use[port.array] = step;
        life.last = larger(life.last, step);
        for (const Index end : open_loops)
          if (steps_[end].loop_start > life.first) life.last = larger(life.last, end);
      }
      if (!open_loops.empty() && open_loops.back() == step) open_loops.pop_back();
    }
  }

  bool has_value_before(Index array, Index step) const { return lives_[array].first < step || arrays_[array].is_state; }

  bool is_in_place(Index step, Index array, Index pair) const {
    for (const Port& port : steps_[step].ports)
      if (port.array == array && (!port.in_place || port.pair != pair)) return false;
    return true;
  }

  /// Whether `array` can live in memory that has this vacancy.
  bool fits(Index array, Vacancy vacancy) const {
    const Index first = lives_[array].first;
    if (first != vacancy.step) return first > vacancy.step;
    Index pair = 0;
    for (const Port& port : steps_[first].ports)
      if (port.array == array) pair = port.pair;
    return is_in_place(first, array, pair) && is_in_place(first, vacancy.array, pair);
  }

  /// The caller's memory is aligned only for its own elements.
  static bool is_aligned_for(const Array& guest, const Array& owner) {
    return owner.home != Home::argument || alignment_of(guest.type) <= alignment_of(owner.type);
  }

  /// Steps are visited last first, so that outputs and loop variables pass their memory up the chain that feeds them.
  void share_memory(Index step) {
    for (const Port& write : steps_[step].ports) {
      if (!write.writes || !write.in_place) continue;
      const Life& target = lives_[write.array];
      const Vacancy vacancy =
          has_value_before(write.array, step) ? Vacancy{overwritten_after_[step], write.array} : target.vacancy;
      for (const Port& read : steps_[step].ports) {
        if (read.writes || !read.in_place) continue;
        const Array& array = arrays_[read.array];
        Life& life = lives_[read.array];
        if (array.home != Home::workspace || life.last != step || life.owner != read.array) continue;
        if (array.bytes() != arrays_[write.array].bytes() || !is_aligned_for(array, arrays_[target.owner])) continue;
        if (!is_in_place(step, read.array, write.pair) || !fits(read.array, vacancy)) continue;
        life.owner = target.owner;
        life.vacancy = vacancy;
        break;
      }
    }
  }

  [[gnu::cold]] void fill_arena() {
    for (const Life& life : lives_) {
      Life& owner = lives_[life.owner];
      owner.first = smaller(owner.first, life.first);
    }
    auto starting = Vector<Vector<Index>>::filled(steps_.size(), {});
    auto ending = starting;
    for (Index i = 0; i < lives_.size(); ++i) {
      if (lives_[i].first == none || lives_[i].owner != i || arrays_[i].home != Home::workspace) continue;
      starting[lives_[i].first].push_back(i);
      ending[lives_[i].last].push_back(i);
    }
    for (Index step = 0; step < steps_.size(); ++step) {
      for (const Index array : starting[step]) {
        lives_[array].offset = arena_.take(aligned(arrays_[array].bytes()));
        if (arena_.size().overflowed) return;
      }
      for (const Index array : ending[step]) arena_.give_back(lives_[array].offset, aligned(arrays_[array].bytes()));
    }
  }

  const Vector<Array>& arrays_;
  const Vector<Footprint>& steps_;
  Vector<Life> lives_;
  Vector<Index> overwritten_after_;  // for a step that assigns variables anew, the last step to use an old value
  Arena arena_;
};

}  // namespace xshape::detail::plan
