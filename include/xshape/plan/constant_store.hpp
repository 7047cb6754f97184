// What plans compute from constants: folded arrays and packed weights. The plans for different sizes of one
// computation share a store, so each such array is made once and held once.
#pragma once

#include <mutex>

#include "xshape/literal/memory_budget.hpp"
#include "xshape/plan/dataflow.hpp"

namespace xshape::detail::plan {

struct KeptBlock final : Counted {
  static Result<Shared<KeptBlock>> of(Index bytes, MemoryBudget& budget) {
    auto block = allocate_block(bytes, budget);
    if (!block) return block.error();
    auto* kept = new KeptBlock;
    kept->block = detail::move(*block);
    return Shared<KeptBlock>(kept);
  }

  Block block;
};

/// Says how an array was made, so that equal recipes give equal bytes.
struct Recipe {
  void add(const Dims& list) {
    numbers.push_back(list.size());
    numbers.append(list);
  }

  void add(const Access& access) {
    add({static_cast<Index>(access.type), access.offset()});
    add(access.sizes);
    add(access.strides);
  }

  /// A large array goes by its address, which no other can have while the recipe holds its owner.
  void add_address(const Array& array) {
    add({address_of(array.data), array.bytes()});
    sources.push_back(array.owner);
  }

  /// Of a known array, before it is folded. False if that would take too long to say.
  [[gnu::cold]] bool add_making(const Dataflow& flow, Index number) {
    constexpr Index longest = 1024;
    if (number == none) return true;
    const Array& array = flow.arrays[number];
    if (array.home == Home::literal && array.has_lasting_address) {
      add_address(array);
    } else if (array.home == Home::literal) {
      numbers.push_back(-array.bytes());
      for (Index i = 0; i < array.bytes() && numbers.size() < longest; ++i)
        numbers.push_back(static_cast<Index>(array.data[i]));
    } else {
      const Node& node = flow.nodes[array.writer];
      if (node.results.size() != 1 || node.comparison != reference::Comparison{}) return false;
      add({static_cast<Index>(node.opcode), static_cast<Index>(node.reducer), node.operands.size(),
           node.attributes.entries().size()});
      for (const Attribute& attribute : node.attributes.entries())
        add(joined({static_cast<Index>(attribute.key)}, attribute.values));
      add(node.results[0]);
      for (const Access& operand : node.operands) {
        add(operand);
        if (numbers.size() >= longest || !add_making(flow, operand.array)) return false;
      }
    }
    return numbers.size() < longest;
  }

  Dims numbers;
  Vector<Owner> sources;
};

/// Threads may use one at once.
class ConstantStore {
 public:
  /// Empty if there is none.
  [[gnu::noinline]] Shared<KeptBlock> find(const Recipe& recipe) const {
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries_)
      if (entry.recipe.numbers == recipe.numbers) return entry.kept;
    return {};
  }

  /// Once the block is filled.
  [[gnu::noinline]] void add(Recipe recipe, Shared<KeptBlock> kept) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({detail::move(recipe), detail::move(kept)});
  }

  /// Frees what no plan holds.
  [[gnu::cold]] void drop_unused() {
    const std::lock_guard lock(mutex_);
    Vector<Entry> used;
    for (Entry& entry : entries_)
      if (!entry.kept->has_one_owner()) used.push_back(detail::move(entry));
    entries_ = detail::move(used);
  }

 private:
  struct Entry {
    Recipe recipe;
    Shared<KeptBlock> kept;
  };

  Vector<Entry> entries_;
  mutable std::mutex mutex_;
};

}  // namespace xshape::detail::plan
