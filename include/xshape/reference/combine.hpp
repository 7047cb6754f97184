// Updating elements in place with a sub-computation, as reductions and scatters do.
#pragma once

#include "xshape/reference/arithmetic.hpp"
#include "xshape/reference/caller.hpp"

namespace xshape::detail::reference {

/// For a callee that takes n old values and then n new ones, and gives n results of the types of `targets`.
class Combiner {
 public:
  static constexpr Index bytes(Index count) { return Caller::bytes(3 * count); }

  constexpr Combiner(Callee& callee, std::byte* scratch, Span<const View> targets, Span<const View> sources)
      : targets_(targets),
        sources_(sources),
        opcode_(callee.sole_opcode()),
        caller_(callee, scratch, 2 * targets.size(), targets.size(), [&](Index i) {
          const Index count = targets.size();
          return i / count == 1 ? sources[i % count].type : targets[i % count].type;
        }) {}

  /// targets[to] = callee(targets[to], sources[from]).
  constexpr Result<void> update(const Dims& to, const Dims& from) {
    const Index count = targets_.size();
    if (opcode_ != Opcode::call) {
      update(targets_[0].at(to), sources_[0].at(from));
      return {};
    }
    for (Index i = 0; i < count; ++i) {
      caller_.put(i, targets_[i].type, targets_[i].at(to));
      caller_.put(count + i, sources_[i].type, sources_[i].at(from));
    }
    if (auto called = caller_.call(); !called) return called;
    for (Index i = 0; i < count; ++i) caller_.get(i, targets_[i].type, targets_[i].at(to));
    return {};
  }

  /// Opcode::call, unless the callee is that one op.
  constexpr Opcode sole_opcode() const { return opcode_; }

  /// Only for a callee that is one op.
  constexpr void update(std::byte* to, const std::byte* from) const {
    const ElementType type = targets_[0].type;
    store(type, to, apply(opcode_, type, load(type, to), load(sources_[0].type, from)));
  }

 private:
  Span<const View> targets_;
  Span<const View> sources_;
  Opcode opcode_;
  Caller caller_;
};

}  // namespace xshape::detail::reference
