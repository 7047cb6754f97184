// A plan in the making: steps whose arrays have no memory yet.
#pragma once

#include "xshape/plan/constant_store.hpp"
#include "xshape/plan/place.hpp"
#include "xshape/plan/plan.hpp"

namespace xshape::detail::plan {

class Draft {
 public:
  Draft(Vector<Array>& arrays, Index argument_count, MemoryBudget& budget)
      : arrays_(arrays), argument_count_(argument_count), budget_(budget) {}

  /// `ports` lists the reads first. A step that `only_copies` its one read to its one write may prove needless.
  [[gnu::cold]] void add(Shared<Step> step, Vector<Port> ports, Text name, bool only_copies = false) {
    Index read_count = 0;
    for (const Port& port : ports) read_count += port.writes ? 0 : 1;
    ports.push_back({step->part_scratch == 0 ? none : arrays_.size(), 0, true});
    if (step->part_scratch != 0)
      arrays_.push_back({ElementType::u8, saturated(Checked(step->part_scratch) * step->parts)});

    footprints_.push_back({detail::move(ports)});
    entries_.push_back({detail::move(step), {}, read_count, detail::move(name)});
    only_copies_.push_back(only_copies);
  }

  /// Names the next step.
  void label(Index number) {
    while (labels_.size() <= number) labels_.push_back(none);
    labels_[number] = entries_.size();
  }

  /// The last step can go to this label. If the label is behind it, they enclose a loop.
  void note_jump(Index number) {
    if (number < labels_.size()) footprints_.back().loop_start = labels_[number];
  }

  /// Memory that lives as long as the plan.
  Result<Shared<KeptBlock>> keep(Index bytes) {
    Result<Shared<KeptBlock>> kept = KeptBlock::of(bytes, budget_);
    if (kept) hold(Owner(&**kept));
    return kept;
  }

  void hold(Owner owner) { constants_.push_back(detail::move(owner)); }

  /// A port to memory that the plan holds.
  Port port_to(const void* kept) {
    arrays_.push_back({.home = Home::constant, .data = static_cast<std::byte*>(const_cast<void*>(kept))});
    return {arrays_.size() - 1};
  }

  /// Takes a share in each constant that a step reads, or else copies it, so that the plan can outlive the module.
  [[gnu::cold]] Result<void> keep_constants() {
    auto is_kept = Vector<bool>::filled(arrays_.size(), false);
    for (const Footprint& footprint : footprints_) {
      for (const Port& port : footprint.ports) {
        if (port.array == none || std::exchange(is_kept[port.array], true)) continue;
        Array& array = arrays_[port.array];
        if (array.home == Home::literal && array.life == Constant::Life::lent) {
          const auto copy = keep(array.bytes());
          if (!copy) return copy.error();
          copy_bytes(array.data, (*copy)->block.data(), array.bytes());
          array.data = (*copy)->block.data();
        } else if (array.owner) {
          hold(array.owner);
        }
      }
    }
    return {};
  }

  [[gnu::cold]] Shared<Plan> finish() {
    auto* plan = new Plan;
    Shared<Plan> owner(plan);
    const Placement placement(arrays_, footprints_);
    Vector<Index> new_numbers;
    Index most_ports = 0;
    for (Index i = 0; i < entries_.size(); ++i) {
      new_numbers.push_back(plan->entries.size());
      const Vector<Port>& ports = footprints_[i].ports;
      if (only_copies_[i] && placement.owner(ports[0].array) == placement.owner(ports[1].array)) continue;
      Plan::Entry& entry = plan->entries.push_back(detail::move(entries_[i]));
      for (const Port& port : ports) entry.locations.push_back(locate(port, placement));
      most_ports = larger(most_ports, ports.size());
    }
    new_numbers.push_back(plan->entries.size());
    for (const Index step : labels_) plan->labels.push_back(new_numbers[step]);

    plan->constants = detail::move(constants_);
    plan->argument_count = argument_count_;
    plan->table_bytes = aligned((1 + argument_count_ + most_ports) * Index{sizeof(void*)});
    plan->workspace_bytes = saturated(placement.arena_bytes() + plan->table_bytes);
    return owner;
  }

 private:
  Plan::Location locate(const Port& port, const Placement& placement) const {
    if (port.array == none) return {};
    const Index owner = placement.owner(port.array);
    const Array& array = arrays_[owner];
    if (array.home == Home::workspace) return {0, (Checked(placement.offset(owner)) + port.offset).value};
    if (array.home == Home::argument) return {1 + array.argument, port.offset};
    return {none, 0, array.data + port.offset};
  }

  Vector<Array>& arrays_;
  Index argument_count_;
  MemoryBudget& budget_;
  Vector<Plan::Entry> entries_;
  Vector<Footprint> footprints_;
  Vector<bool> only_copies_;
  Vector<Index> labels_;
  Vector<Owner> constants_;
};

}  // namespace xshape::detail::plan
