// Makes the step of each group, and has the kernels plan it.
#pragma once

#include "xshape/kernels/reduce/reduce.hpp"
#include "xshape/plan/draft.hpp"
#include "xshape/plan/group_program.hpp"
#include "xshape/plan/steps.hpp"

namespace xshape::detail::plan {

/// For a profile: "conv.3: convolution f32[1,56,56,64] with 5 fused ops".
[[gnu::cold]] inline Text step_name(const Node& node, Index fused) {
  Writer out;
  if (!node.source->name.empty()) out << node.source->name << ": ";
  node.labels.empty() ? out << node.opcode : out << "jump";
  if (node.kind == Kind::kernel && node.reducer != Opcode::call) out << ' ' << node.reducer;
  for (const Access& result : node.results) out << ' ' << shape_text(result.type, result.sizes);
  if (fused > 0) out << " with " << fused << (fused == 1 ? " fused op" : " fused ops");
  return detail::move(out.text);
}

/// The reads, then the writes, none of them in place.
inline Vector<Port> ports_of(const Node& node) {
  Vector<Port> ports;
  for (const Access& operand : node.operands) ports.push_back({operand.array, operand.offset()});
  for (const Access& result : node.results) ports.push_back({result.array, 0, true});
  return ports;
}

class Emitter {
 public:
  Emitter(const Dataflow& flow, const Schedule& schedule, const kernels::Toolbox* tools,
          const Vector<Subroutine>& callees, int threads, ConstantStore& store, Draft& draft)
      : flow_(flow),
        schedule_(schedule),
        tools_(tools),
        callees_(callees),
        threads_(threads),
        store_(store),
        draft_(draft) {}

  [[gnu::cold]] Result<void> add_steps(const Group& group) {
    const Node& node = flow_.nodes[group.leader];
    if (group.matrix != none) return kernel(flow_.nodes[group.matrix], &group);
    switch (node.kind) {
      case Kind::kernel:
        if (!node.is(Role::map) && !node.is(Role::fold)) return kernel(node, nullptr);
        fused(group);
        break;
      case Kind::reference: reference(node); break;
      case Kind::pointer: add(new PointerStep(node, flow_.arrays[node.results[0].array].argument), node); break;
      case Kind::host: node.source->user_op ? add(new UserOpStep(node), node) : add(new HostStep(node), node); break;
      case Kind::loop_test: add(new LoopTestStep(node.labels[0]), node); break;
      case Kind::branch:
        add(new BranchStep(node), node);
        draft_.note_jump(node.labels[0]);
        break;
      case Kind::label: draft_.label(node.labels[0]); break;
      case Kind::literal: break;
    }
    return {};
  }

 private:
  void add(const Step* step, const Node& node) { draft_.add(Shared<Step>(step), ports_of(node), step_name(node, 0)); }

  static Shared<Step> unless_handled(const Node& node, const Step* step) {
    Shared<Step> own(step);
    return node.opcode == Opcode::custom_call ? Shared<Step>(new HandledStep(node, own)) : own;
  }

  Handle<KernelStep> step_for(const kernels::Kernel* kernel) const {
    Shared<kernels::Kernel> owner(kernel);
    Handle<KernelStep> step(new KernelStep);
    step->kernel = detail::move(owner);
    step->parts = static_cast<int>(smaller(threads_, kernel->needs.max_parts));
    step->part_scratch = aligned(kernel->needs.scratch_bytes);
    return step;
  }

  const kernels::MapKernel* map_of(const GroupProgram& fused) const {
    return new kernels::MapKernel(*tools_, fused.program, fused.sizes);
  }

  /// It takes its folds from the kernel of the node alone.
  const kernels::Kernel* fold_of(const Node& node, GroupProgram& fused) const {
    const Shared<kernels::Kernel> alone(node.choice.prepare(CallOf(node), nullptr));
    const kernels::Folds& folds = static_cast<const kernels::ReduceKernel&>(*alone).folds();
    const kernels::Program::Value operand = fused.value_of(node.operands[0]);
    return new kernels::ReduceKernel(*tools_, folds, CallOf(node), fused.program, operand);
  }

  /// Lets each of the node's first operands turn into its result, if it is a whole array.
  bool allow_in_place(const Node& node, Vector<Port>& ports) const {
    for (Index i = 0; i < node.results.size(); ++i) {
      for (Port* port : {&ports[i], &ports[node.operands.size() + i]}) {
        port->in_place = flow_.is_whole(node.operands[i]);
        port->pair = i;
      }
    }
    return ports[0].in_place;
  }

  /// A map or a fold, with the maps that feed it.
  [[gnu::cold]] void fused(const Group& group) {
    const Node& node = flow_.nodes[group.leader];
    GroupProgram fused(flow_, schedule_, group);
    const bool folds = node.is(Role::fold);
    const auto step = step_for(folds ? fold_of(node, fused) : map_of(fused));
    Vector<Port> ports = fused.inputs;
    if (folds) ports.push_back({node.operands[1].array, node.operands[1].offset()});
    if (folds) ports.push_back({node.results[0].array, 0, true});
    ports.append(fused.outputs);
    draft_.add(Shared<Step>(&*step), detail::move(ports), step_name(node, group.members.size()));
  }

  [[gnu::cold]] void reference(const Node& node) {
    Vector<Port> ports = ports_of(node);
    if (node.opcode == Opcode::scatter) allow_in_place(node, ports);
    draft_.add(unless_handled(node, new ReferenceStep(node, flow_.supplies->evaluator(node.opcode), callees_)),
               detail::move(ports), step_name(node, 0) + " (no kernel)");
  }

  /// `readers` is the group that alone reads a product, if there is one.
  [[gnu::cold]] Result<void> kernel(const Node& node, const Group* readers) {
    constexpr Index shortest_useful_run = 16;
    const auto step = step_for(node.choice.prepare(CallOf(node), nullptr));
    const kernels::Needs& needs = step->kernel->needs;
    if (needs.supported && needs.packed_bytes > 0) XSHAPE_RETURN_IF_ERROR(pack(node, *step));

    Vector<Port> ports = ports_of(node);
    if (step->packed != nullptr && needs.packed_is_enough) ports[needs.packed_operand] = draft_.port_to(step->packed);
    if (!needs.supported) {
      reference(node);
    } else if (readers != nullptr && needs.epilogue_run >= shortest_useful_run) {
      const GroupProgram fused(flow_, schedule_, *readers);
      step->epilogue = Shared<kernels::MapKernel>(map_of(fused));
      step->part_scratch += aligned(step->epilogue->needs.scratch_bytes);
      draft_.add(Shared<Step>(&*step), epilogue_ports(node, detail::move(ports), fused),
                 step_name(node, readers->members.size() + 1));
      return {};
    } else {
      const bool only_copies = needs.in_place && allow_in_place(node, ports) && node.opcode == Opcode::copy;
      draft_.add(unless_handled(node, &*step), detail::move(ports), step_name(node, 0), only_copies);
    }
    if (readers != nullptr) fused(*readers);
    return {};
  }

  /// Packs the operand that the kernel would like packed, if that is a constant. An unrolled recurrence finds the same
  /// packing again and again, and so do the plans for other sizes.
  [[gnu::cold]] Result<void> pack(const Node& node, KernelStep& step) {
    const kernels::Needs& needs = step.kernel->needs;
    const Access& weights = node.operands[needs.packed_operand];
    if (flow_.data_of(weights) == nullptr) return {};
    const Array array = flow_.arrays[weights.array];
    if (array.life == Constant::Life::borrowed && !node.multiplies_less) return {};

    Recipe recipe;
    recipe.add_address(array);
    recipe.add(weights);
    step.kernel->describe_packing(recipe.numbers);
    if (const Shared<KeptBlock> found = array.has_lasting_address ? store_.find(recipe) : Shared<KeptBlock>()) {
      draft_.hold(Owner(&*found));
      step.packed = found->block.data();
      return {};
    }
    const auto packed = draft_.keep(needs.packed_bytes);
    if (!packed) return packed.error();
    step.kernel->pack(flow_.data_of(weights), (*packed)->block.data());
    step.packed = (*packed)->block.data();
    if (array.has_lasting_address) store_.add(detail::move(recipe), *packed);
    return {};
  }

  /// The product is formed in an output of the epilogue, if one has its width.
  Vector<Port> epilogue_ports(const Node& node, Vector<Port> ports, const GroupProgram& fused) const {
    const Index product = node.results[0].array;
    Index home = product;
    for (const Port& output : fused.outputs)
      if (flow_.arrays[output.array].bytes() == flow_.arrays[product].bytes()) home = output.array;

    ports.pop_back();
    for (const Port& input : fused.inputs) ports.push_back({input.array == product ? home : input.array, input.offset});
    ports.push_back({home, 0, true});
    for (const Port& output : fused.outputs) ports.push_back({output.array, 0, true});
    return ports;
  }

  const Dataflow& flow_;
  const Schedule& schedule_;
  const kernels::Toolbox* tools_;
  const Vector<Subroutine>& callees_;
  int threads_;
  ConstantStore& store_;
  Draft& draft_;
};

}  // namespace xshape::detail::plan
