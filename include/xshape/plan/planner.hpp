// The passes in order: translate, fuse, fold what is known, emit the rest and place its arrays.
#pragma once

#include "xshape/plan/absorb.hpp"
#include "xshape/plan/bands.hpp"
#include "xshape/plan/emit.hpp"
#include "xshape/plan/translate.hpp"
#include "xshape/plan/unroll.hpp"

namespace xshape::detail::plan {

[[gnu::cold]] inline bool is_plain_bitcast(const DynShape& from, const DynShape& to) {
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

/// Each leads to the next.
[[gnu::cold]] inline Vector<kernels::Toolbox> toolboxes_of(const Module& module) {
  Vector<kernels::Toolbox> all;
  for (const kernels::Supply* supply : module.brought.supplies)
    for (const kernels::Table::Row& row : supply->code->table.rows)
      if (row.toolbox != nullptr) all.push_back(row.toolbox());
  for (Index i = 1; i < all.size(); ++i) all[i - 1].next = &all[i];
  return all;
}

class Planner {
 public:
  Planner(const Module& module, ConstantStore& store, bool fast_convolution, MemoryBudget& budget)
      : module_(module),
        supplies_(module),
        toolboxes_(toolboxes_of(module)),
        store_(store),
        fast_convolution_(fast_convolution),
        effects_(functions_with_effects(module)),
        budget_(budget) {
    callees_.resize(module.functions.size());
  }

  /// The plan does not refer to the module. Its constants are counted in the budget; its workspace is not yet.
  Result<Shared<Plan>> plan(const Function& function, int threads, Span<const StatePair> in_place = {}) {
    Dataflow flow;
    flow.supplies = &supplies_;
    flow.fast_convolution = fast_convolution_;
    const Index argument_count = Translator(flow, module_, effects_).translate(function, in_place);
    if (fast_convolution_) Absorber(flow).absorb_all();

    const Vector<Folding> foldings = reuse_folded(flow);
    Result<Shared<Plan>> made = plan(flow, argument_count, threads);
    for (const auto& [array, recipe] : foldings)
      if (const Owner& owner = flow.arrays[array].owner; made && owner)
        store_.add(recipe, Shared<KeptBlock>(static_cast<const KeptBlock*>(&*owner)));
    return made;
  }

 private:
  struct Folding {
    Index array;
    Recipe recipe;
  };

  static void give_memory(Array& array, const Shared<KeptBlock>& kept) {
    array.home = Home::constant;
    array.data = kept->block.data();
    array.has_lasting_address = true;
    array.owner = Owner(&*kept);
  }

  /// Takes the large known arrays that another plan has folded. Returns the others.
  [[gnu::cold]] Vector<Folding> reuse_folded(Dataflow& flow) const {
    constexpr Index least_bytes = 4096;
    Vector<Folding> others;
    for (Index i = 0; i < flow.arrays.size(); ++i) {
      Array& array = flow.arrays[i];
      Recipe recipe;
      if (!array.known || array.home != Home::workspace || array.bytes() < least_bytes || !recipe.add_making(flow, i))
        continue;
      if (const Shared<KeptBlock> kept = store_.find(recipe)) {
        give_memory(array, kept);
        flow.nodes[array.writer].kind = Kind::literal;
      } else {
        others.push_back({i, detail::move(recipe)});
      }
    }
    return others;
  }

  [[gnu::cold]] Result<Shared<Plan>> plan(Dataflow& flow, Index argument_count, int threads) {
    const Schedule schedule = Fuser(flow).schedule();
    XSHAPE_RETURN_IF_ERROR(plan_callees(flow, schedule));

    Index known = 0;
    while (known < schedule.groups.size() && flow.nodes[schedule.groups[known].leader].block == none) ++known;
    const Span<const Group> groups = schedule.groups;
    Draft draft(flow.arrays, argument_count, budget_);
    Result<void> done = keep_known_operands(flow, groups.subspan(known));
    if (done && known > 0) done = fold(flow, schedule, groups.first(known));
    flow.is_folded = true;
    if (done) done = add_steps(flow, schedule, groups.subspan(known), threads, draft);
    if (done) done = draft.keep_constants();
    if (!done) return done.error();
    return draft.finish();
  }

  [[gnu::cold]] Result<void> plan_callees(const Dataflow& flow, const Schedule& schedule) {
    for (const Group& group : schedule.groups) {
      for (const Index callee : flow.nodes[group.leader].callees) {
        Subroutine& subroutine = callees_[callee];
        if (subroutine.plan) continue;
        const Function& function = module_.functions[callee];
        const auto made = plan(function, 1);
        if (!made) return made.error();
        subroutine.plan = *made;
        for (const Index scalars : joined(function.parameters, {function.root}))
          for (const Access& scalar : dense_leaves(function.instructions[scalars].shape))
            subroutine.types.push_back(scalar.type);
      }
    }
    return {};
  }

  /// Gives lasting memory to the known arrays that these groups read.
  Result<void> keep_known_operands(Dataflow& flow, Span<const Group> groups) {
    for (const Group& group : groups) {
      for (const Index node : group.nodes()) {
        for (const Access& operand : flow.nodes[node].operands) {
          if (operand.array == none) continue;
          Array& array = flow.arrays[operand.array];
          if (!array.known || array.home != Home::workspace) continue;
          const auto memory = KeptBlock::of(array.bytes(), budget_);
          if (!memory) return memory.error();
          give_memory(array, *memory);
        }
      }
    }
    return {};
  }

  /// Constants are folded by a plan of their own, which runs once. So they get the speed and the bits of the kernels.
  Result<void> fold(Dataflow& flow, const Schedule& schedule, Span<const Group> groups) {
    MemoryBudget passing = budget_;
    Draft draft(flow.arrays, 0, passing);
    Emitter emitter(flow, schedule, toolboxes_.data(), callees_, 1, store_, draft);
    for (const Group& group : groups) XSHAPE_RETURN_IF_ERROR(emitter.add_steps(group));
    const Shared<Plan> once = draft.finish();

    const auto workspace = allocate_block(once->workspace_bytes, passing);
    if (!workspace) return workspace.error();
    const RunOptions options;
    Run run{options};
    return once->run(workspace->data(), run);
  }

  [[gnu::cold]] Result<void> add_steps(const Dataflow& flow, const Schedule& schedule, Span<const Group> groups,
                                       int threads, Draft& draft) {
    auto last_readers = Vector<const Group*>::filled(flow.arrays.size(), groups.data());
    for (const Group& group : groups)
      for (const Index node : group.nodes())
        for (const Access& operand : flow.nodes[node].operands)
          if (operand.array != none && schedule.stored[operand.array]) last_readers[operand.array] = &group;

    Emitter emitter(flow, schedule, toolboxes_.data(), callees_, threads, store_, draft);
    while (!groups.empty()) {
      if (const Index tiny = Unroller::tiny_groups(flow, groups); tiny > 0) {
        const Unroller scalars(flow, groups.first(tiny), last_readers);
        draft.add(Shared<Step>(&*scalars.step), scalars.ports,
                  format("{} (scalar ops: {})", step_name(*scalars.named, 0), scalars.step->ops.size() - 1),
                  scalars.only_copies);
        groups = groups.subspan(tiny);
        continue;
      }
      const Pipeline pipeline(flow, groups);
      const Index count = larger(1, pipeline.before.size() + pipeline.members.size());
      Result<void> done;
      if (pipeline.pays()) {
        for (const Group* group : pipeline.before)
          if (done) done = emitter.add_steps(*group);
        if (done) done = emit_bands(flow, pipeline, last_readers, threads, draft);
      } else {
        for (const Group& group : groups.first(count))
          if (done) done = emitter.add_steps(group);
      }
      if (!done) return done;
      groups = groups.subspan(count);
    }
    return {};
  }

  [[gnu::cold]] Result<void> emit_bands(const Dataflow& flow, const Pipeline& pipeline,
                                        const Vector<const Group*>& last_readers, int threads, Draft& draft) {
    const Index rows = pipeline.rows_in_band();
    auto* step = new BandStep;
    Shared<Step> owner(step);
    step->bands = divide_up(pipeline.rows(), rows);
    // Threads take whole bands, unless there are too few to be fair and each is large enough to share.
    const bool is_fair = step->bands % threads == 0 || step->bands >= 4 * Index{threads};
    if (is_fair || !pipeline.has_large_rows()) step->parts = static_cast<int>(smaller(threads, step->bands));

    Band band;
    for (const Index length : {rows, pipeline.rows() % rows}) {
      if (length == 0) continue;
      band = pipeline.band(length, last_readers);
      const auto made = plan(band.flow, band.ports.size(), step->parts == 1 ? threads : 1);
      if (!made) return made.error();
      step->last_band = *made;
      if (length == rows) step->whole_band = *made;
      step->part_scratch = larger(step->part_scratch, (*made)->workspace_bytes);
    }
    for (const Index stride : band.strides) step->strides.push_back(stride * rows);

    const Text last = step_name(flow.nodes[pipeline.members.back()->leader], 0);
    draft.add(detail::move(owner), detail::move(band.ports),
              format("{} and the {} steps before it, in {} bands", last, pipeline.members.size() - 1, step->bands));
    return {};
  }

  const Module& module_;
  Supplies supplies_;
  Vector<kernels::Toolbox> toolboxes_;
  ConstantStore& store_;
  bool fast_convolution_;
  Vector<bool> effects_;
  MemoryBudget& budget_;
  Vector<Subroutine> callees_;  // by function
};

}  // namespace xshape::detail::plan
