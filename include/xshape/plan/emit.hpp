// Makes the step of each group, and has the kernels plan it.
#pragma once

#include "xshape/plan/draft.hpp"
#include "xshape/plan/group_program.hpp"
#include "xshape/plan/kernel_steps.hpp"
#include "xshape/plan/steps.hpp"

namespace xshape::detail::plan {

/// For a profile: "conv.3: convolution f32[1,56,56,64] with 5 fused ops".
[[gnu::cold]] inline Text step_name(const Node& node, Index fused) {
  Writer out;
  if (!node.source->name.empty()) out << node.source->name << ": ";
  if (node.kind == Kind::reduce || node.kind == Kind::arg_reduce || node.kind == Kind::pool)
    out << node.source->opcode << ' ';
  node.labels.empty() ? out << node.opcode : out << "jump";
  for (const Access& result : node.results) out << ' ' << shape_text(result.type, result.sizes);
  if (fused > 0) out << " with " << fused << (fused == 1 ? " fused op" : " fused ops");
  return detail::move(out.text);
}

/// The reads, then the writes, none of them in place.
inline Vector<Port> ports_of(const Node& node) {
  Vector<Port> ports;
  for (const Access& operand : node.operands) ports.push_back({operand.array, operand.offset});
  for (const Access& result : node.results) ports.push_back({result.array, 0, true});
  return ports;
}

template <class Flags>
class Emitter {
 public:
  Emitter(const Dataflow& flow, const Schedule& schedule, const Vector<Subroutine>& callees, int threads, Draft& draft)
      : flow_(flow), schedule_(schedule), callees_(callees), threads_(threads), draft_(draft) {}

  Result<void> add_steps(const Group& group) {
    const Node& node = flow_.nodes[group.leader];
    if (group.matrix != none) return matrix(flow_.nodes[group.matrix], &group);
    switch (node.kind) {
      case Kind::matrix: return matrix(node, nullptr);
      case Kind::elementwise: elementwise(group); break;
      case Kind::reduce: reduce(group); break;
      case Kind::arg_reduce: arg_reduce(node); break;
      case Kind::pool: pool(node); break;
      case Kind::copy: copy(node); break;
      case Kind::dynamic_slice:
      case Kind::update: window(node); break;
      case Kind::reference: reference(node); break;
      case Kind::host: add(new HostStep(node), node); break;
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
  /// A task is a few microseconds of work, which is about what it costs to hand one to another thread.
  void share_out(Step& step, Index tasks, Index scratch_bytes) const {
    step.parts = static_cast<int>(larger(1, smaller(threads_, tasks / 2)));
    step.part_scratch = aligned(scratch_bytes);
  }

  void add(const Step* step, const Node& node) { draft_.add(Shared<Step>(step), ports_of(node), step_name(node, 0)); }

  /// Lets the node's first operand turn into its one result, if it is a whole array.
  bool allow_in_place(const Node& node, Vector<Port>& ports) const {
    return ports[0].in_place = ports.back().in_place = flow_.is_whole(node.operands[0]);
  }

  void add_in_place(const Step* step, const Node& node) {
    Vector<Port> ports = ports_of(node);
    const bool only_copies = allow_in_place(node, ports) && node.kind == Kind::copy;
    draft_.add(Shared<Step>(step), detail::move(ports), step_name(node, 0), only_copies);
  }

  void elementwise(const Group& group) {
    GroupProgram fused(flow_, schedule_, group);
    auto* step = new ElementwiseStep;
    step->plan = kernels::plan_elementwise<Flags>(fused.program, fused.sizes);
    share_out(*step, step->plan.tasks, step->plan.scratch_bytes);
    fused.inputs.append(fused.outputs);
    draft_.add(Shared<Step>(step), fused.inputs, step_name(flow_.nodes[group.leader], group.members.size()));
  }

  void reduce(const Group& group) {
    const Node& node = flow_.nodes[group.leader];
    GroupProgram fused(flow_, schedule_, group);
    const auto operand = fused.value_of(node.operands[0]);
    auto* step = new ReduceStep;
    step->plan = kernels::plan_reduce<Flags>(fused.program, operand, node.opcode, fused.sizes,
                                             node.attributes.list(Key::dimensions));
    share_out(*step, step->plan.tasks, step->plan.scratch_bytes);

    Vector<Port> ports{{node.operands[1].array, node.operands[1].offset}};
    ports.append(fused.inputs);
    ports.push_back({node.results[0].array, 0, true});
    ports.append(fused.outputs);
    draft_.add(Shared<Step>(step), detail::move(ports), step_name(node, group.members.size()));
  }

  void arg_reduce(const Node& node) {
    const Access& operand = node.operands[0];
    auto* step = new ArgReduceStep;
    step->plan = kernels::plan_arg_reduce<Flags>(node.opcode, operand.type, node.results[1].type, operand.sizes,
                                                 operand.strides, node.attributes.list(Key::dimensions)[0]);
    share_out(*step, step->plan.tasks, 0);
    add(step, node);
  }

  void pool(const Node& node) {
    const Access& operand = node.operands[0];
    const auto window = node.attributes.get<Window>();
    Vector<kernels::PoolDimension> dimensions;
    for (Index i = 0; i < operand.rank(); ++i) {
      const WindowDim dim = window[i];
      dimensions.push_back(
          {operand.sizes[i], node.results[0].sizes[i], dim.size, dim.stride, dim.padding_low, dim.window_dilation});
    }
    auto* step = new PoolStep;
    step->plan = kernels::plan_pool<Flags>(node.opcode, operand.type, dimensions);
    share_out(*step, step->plan.tasks, step->plan.scratch_bytes);
    add(step, node);
  }

  static kernels::CopyPlan plan_copy(const Access& from, const Dims& to_strides) {
    return kernels::plan_copy<Flags>(byte_width(from.type), from.sizes, from.strides, to_strides);
  }

  void copy(const Node& node) {
    auto* step = new CopyStep;
    Index tasks = 0;
    for (Index i = 0; i < node.targets.size(); ++i)
      tasks = larger(tasks, step->pieces.push_back(plan_copy(node.operands[i], node.targets[i].strides)).tasks);
    share_out(*step, tasks, 0);
    if (node.targets.size() == 1) return add_in_place(step, node);

    Vector<Port> ports = ports_of(node);
    ports.pop_back();
    for (const Access& target : node.targets) ports.push_back({node.results[0].array, target.offset, true});
    draft_.add(Shared<Step>(step), detail::move(ports), step_name(node, 0));
  }

  void window(const Node& node) {
    auto* step = new WindowStep;
    step->updates = node.kind == Kind::update;
    const Access& result = node.results[0];
    const Access& whole = step->updates ? result : node.operands[0];
    const Access& part = step->updates ? node.operands[1] : result;
    const Index first_start = node.operands.size() - whole.rank();
    for (Index i = 0; i < whole.rank(); ++i)
      step->starts.push_back({node.operands[first_start + i].type, whole.sizes[i] - part.sizes[i],
                              whole.strides[i] * byte_width(whole.type)});
    step->plan = plan_copy(step->updates ? part : stretched(whole, part.sizes), result.strides);
    step->result_bytes = result.bytes();
    share_out(*step, step->plan.tasks, 0);
    step->updates ? add_in_place(step, node) : add(step, node);
  }

  void reference(const Node& node) {
    Vector<Port> ports = ports_of(node);
    if (node.opcode == Opcode::scatter && node.results.size() == 1) allow_in_place(node, ports);
    draft_.add(Shared<Step>(new ReferenceStep(node, callees_)), detail::move(ports),
               step_name(node, 0) + " (no kernel)");
  }

  /// `epilogue` is the group that alone reads the product, if there is one.
  Result<void> matrix(const Node& node, const Group* epilogue) {
    const auto operand = [](const Access& access) { return kernels::MatrixOperand{access.sizes, access.strides}; };
    const kernels::MatrixOperand lhs = operand(node.operands[0]);
    const kernels::MatrixOperand rhs = operand(node.operands[1]);
    const Dims out_strides = row_major_strides(node.results[0].sizes);
    const kernels::MatrixOperand out{node.results[0].sizes, out_strides};
    const bool is_f32 = node.results[0].type == ElementType::f32;

    if (node.opcode == Opcode::dot) {
      const auto dims = node.attributes.get<DotDims>();
      return matrix(node, epilogue,
                    is_f32 ? kernels::plan_dot<float, Flags>(lhs, rhs, out, dims)
                           : kernels::plan_dot<double, Flags>(lhs, rhs, out, dims));
    }
    const auto window = node.attributes.get<Window>();
    const auto dims = node.attributes.get<ConvDims>();
    const auto [features, batches] = node.attributes.get<ConvGroups>();
    return matrix(node, epilogue,
                  is_f32 ? kernels::plan_convolution<float, Flags>(lhs, rhs, out, window, dims, features, batches)
                         : kernels::plan_convolution<double, Flags>(lhs, rhs, out, window, dims, features, batches));
  }

  template <class MatrixPlan>
  Result<void> matrix(const Node& node, const Group* epilogue, const MatrixPlan& plan) {
    if (!plan.needs.supported) {
      reference(node);
      if (epilogue != nullptr) elementwise(*epilogue);
      return {};
    }
    constexpr Index shortest_useful_run = 16;
    auto* step = new MatrixStep<MatrixPlan>;
    const Shared<Step> owner(step);
    step->plan = plan;
    step->parts = static_cast<int>(smaller(threads_, plan.needs.max_parts));
    step->part_scratch = aligned(plan.needs.scratch_bytes);

    const std::byte* weights = flow_.data_of(node.operands[plan.needs.packed_operand]);
    if (plan.needs.packed_bytes > 0 && weights != nullptr) {
      step->packed = packed_before(node, plan.needs.packed_operand);
      if (step->packed == nullptr) {
        const auto packed = draft_.keep(plan.needs.packed_bytes);
        if (!packed) return packed.error();
        kernels::pack(plan, weights, *packed);
        step->packed = packings_.push_back({&node, *packed}).data;
      }
    }

    if (epilogue == nullptr || plan.needs.epilogue_run < shortest_useful_run) {
      add(step, node);
      if (epilogue != nullptr) elementwise(*epilogue);
      return {};
    }
    const GroupProgram fused(flow_, schedule_, *epilogue);
    step->has_epilogue = true;
    step->epilogue = kernels::plan_elementwise<Flags>(fused.program, fused.sizes);
    step->part_scratch += aligned(step->epilogue.scratch_bytes);
    draft_.add(owner, epilogue_ports(node, fused), step_name(node, epilogue->members.size() + 1));
    return {};
  }

  /// The product is formed in an output of the epilogue, if one has its width.
  Vector<Port> epilogue_ports(const Node& node, const GroupProgram& fused) const {
    const Index product = node.results[0].array;
    Index home = product;
    for (const Port& output : fused.outputs)
      if (flow_.arrays[output.array].bytes() == flow_.arrays[product].bytes()) home = output.array;

    Vector<Port> ports = ports_of(node);
    ports.pop_back();
    for (const Port& input : fused.inputs) ports.push_back({input.array == product ? home : input.array, input.offset});
    ports.push_back({home, 0, true});
    for (const Port& output : fused.outputs) ports.push_back({output.array, 0, true});
    return ports;
  }

  /// An unrolled recurrence multiplies by the same few weights again and again, in the same way.
  const std::byte* packed_before(const Node& node, Index weights) const {
    constexpr Index remembered = 64;
    for (Index i = larger(0, packings_.size() - remembered); i < packings_.size(); ++i) {
      const Node& earlier = *packings_[i].node;
      const Access& before = earlier.operands[1 - weights];
      const Access& now = node.operands[1 - weights];
      if (earlier.operands[weights] == node.operands[weights] && before.sizes == now.sizes &&
          before.strides == now.strides && earlier.attributes == node.attributes)
        return packings_[i].data;
    }
    return nullptr;
  }

  struct Packing {
    const Node* node = nullptr;
    const std::byte* data = nullptr;
  };

  const Dataflow& flow_;
  const Schedule& schedule_;
  const Vector<Subroutine>& callees_;
  int threads_;
  Draft& draft_;
  Vector<Packing> packings_;
};

}  // namespace xshape::detail::plan
