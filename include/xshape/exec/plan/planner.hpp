// The passes in order: translate, fuse, fold what is known, emit the rest and place its arrays.
#pragma once

#include "xshape/exec/plan/emit.hpp"
#include "xshape/exec/plan/translate.hpp"

namespace xshape::detail::plan {

inline bool is_plain_bitcast(const DynShape& from, const DynShape& to) {
  const auto is_plain = [](const DynShape& shape) {
    return shape.is_array() && shape.layout() == DynLayout{shape.layout().minor_to_major};
  };
  return is_plain(from) && is_plain(to) && byte_width(from.element_type()) == byte_width(to.element_type());
}

/// False for what is left to the reference walk: bounded sizes, bitcasts that change width or have tiles, and calls
/// that multiply when inlined.
inline bool can_be_planned(const Module& module) {
  constexpr Index most_added_by_inlining = Index{1} << 20;
  Vector<Checked> inlined_sizes;
  Index written_size = 0;
  for (const Function& function : module.functions) {
    Checked size = function.instructions.size();
    for (const Instruction& instruction : function.instructions) {
      if (!instruction.shape.is_static() || instruction.opcode == Opcode::set_dimension_size) return false;
      if (instruction.opcode == Opcode::bitcast &&
          !is_plain_bitcast(function.instructions[instruction.operands[0]].shape, instruction.shape))
        return false;
      for (const Index callee : instruction.callees) size += inlined_sizes[callee];
    }
    inlined_sizes.push_back(size);
    written_size += function.instructions.size();
  }
  const Checked size = inlined_sizes[module.entry];
  return !size.overflowed && size.value <= written_size + most_added_by_inlining;
}

template <class Flags>
class Planner {
 public:
  Planner(const Module& module, MemoryBudget& budget)
      : module_(module), effects_(functions_with_effects(module)), budget_(budget) {
    plans_.resize(module.functions.size());
  }

  /// The plan does not refer to the module.
  Result<Shared<Plan>> plan(Index function, int threads) {
    auto* made = new Plan;
    Shared<Plan> owner(made);
    made->sole_opcode = sole_opcode(module_.functions[function]);

    Dataflow flow;
    made->argument_count = Translator(flow, module_, effects_).translate(module_.functions[function]);
    const Schedule schedule = Fuser(flow).schedule();
    if (auto done = plan_callees(flow, schedule); !done) return done.error();

    Index known = 0;
    while (known < schedule.groups.size() && flow.nodes[schedule.groups[known].leader].block == none) ++known;
    const Span<const Group> groups = schedule.groups;
    Draft draft(flow.arrays, budget_);
    Result<void> done = keep_known_operands(flow, groups.subspan(known), draft);
    if (done && known > 0) done = fold(flow, schedule, groups.first(known));
    if (done) done = emit(flow, schedule, groups.subspan(known), threads, draft);
    if (done) done = draft.finish(*made, true);
    if (!done) return done.error();
    return owner;
  }

 private:
  Result<void> plan_callees(const Dataflow& flow, const Schedule& schedule) {
    for (const Group& group : schedule.groups) {
      for (const Index callee : flow.nodes[group.leader].callees) {
        if (plans_[callee]) continue;
        const auto made = plan(callee, 1);
        if (!made) return made.error();
        plans_[callee] = *made;
        budget_.give_back(plans_[callee]->workspace_bytes);  // it is counted in its callers'
      }
    }
    return {};
  }

  /// Gives lasting memory to the known arrays that these groups read.
  static Result<void> keep_known_operands(Dataflow& flow, Span<const Group> groups, Draft& draft) {
    for (const Group& group : groups) {
      Vector<Index> nodes = group.members;
      nodes.push_back(group.leader);
      if (group.matrix != none) nodes.push_back(group.matrix);
      for (const Index node : nodes) {
        for (const Access& operand : flow.nodes[node].operands) {
          if (operand.array == none) continue;
          Array& array = flow.arrays[operand.array];
          if (!array.known || array.home != Home::workspace) continue;
          const auto memory = draft.keep(array.bytes());
          if (!memory) return memory.error();
          array.home = Home::constant;
          array.data = *memory;
        }
      }
    }
    return {};
  }

  Result<void> emit(const Dataflow& flow, const Schedule& schedule, Span<const Group> groups, int threads,
                    Draft& draft) const {
    Emitter<Flags> emitter(flow, schedule, plans_, threads, draft);
    for (const Group& group : groups)
      if (auto done = emitter.emit(group); !done) return done;
    return {};
  }

  /// Constants are folded by a plan of their own, which runs once. So they get the speed and the bits of the kernels.
  Result<void> fold(Dataflow& flow, const Schedule& schedule, Span<const Group> groups) {
    MemoryBudget passing = budget_;
    Plan once;
    Draft draft(flow.arrays, passing);
    if (auto done = emit(flow, schedule, groups, 1, draft); !done) return done;
    if (auto done = draft.finish(once, false); !done) return done;

    passing.give_back(once.workspace_bytes);
    const auto workspace = Block::allocate(once.workspace_bytes, passing);
    if (!workspace) return workspace.error();
    const RunOptions options;
    Run run{options};
    flow.is_folded = true;
    return once.run(workspace->data(), run);
  }

  const Module& module_;
  Vector<bool> effects_;
  MemoryBudget& budget_;
  Vector<Shared<Plan>> plans_;  // of reducers and comparators, by function
};

}  // namespace xshape::detail::plan
