// Updating elements in place with a sub-computation, as reductions and scatters do.
#pragma once

#include "xshape/reference/arithmetic.hpp"
#include "xshape/reference/caller.hpp"

namespace xshape::detail::reference {

/// For a callee that takes n old values and then n new ones, and gives n results.
class Combiner {
 public:
  static constexpr Index bytes(Index count) { return Caller::bytes(3 * count); }

  /// The targets are the call's results.
  constexpr Combiner(const Call& call, Span<const View> sources)
      : targets_(call.results),
        sources_(sources),
        opcode_(call.reducer),
        caller_(opcode_ == Opcode::call ? call.callees.back() : nullptr, call.scratch, 2 * targets_.size(),
                targets_.size(), [&](Index i) {
                  const Index count = targets_.size();
                  return i / count == 1 ? sources[i % count].type : targets_[i % count].type;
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
    XSHAPE_RETURN_IF_ERROR(caller_.call());
    for (Index i = 0; i < count; ++i) caller_.get(i, targets_[i].type, targets_[i].at(to));
    return {};
  }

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
