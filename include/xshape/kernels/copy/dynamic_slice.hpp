// The kernel of dynamic-slice and dynamic-update-slice: a copy from or to a place that is read when it runs.
#pragma once

#include "xshape/kernels/copy/plan.hpp"
#include "xshape/reference/indexing.hpp"

namespace xshape::detail::kernels {

class WindowStart {
 public:
  [[gnu::cold]] explicit WindowStart(const Call& call) {
    const bool updates = call.opcode == Opcode::dynamic_update_slice;
    const View& array = updates ? call.results[0] : call.operands[0];
    const Dims& sizes = (updates ? call.operands[1] : call.results[0]).sizes;
    const Index first = updates ? 2 : 1;
    for (Index i = 0; i < sizes.size(); ++i) {
      const bool is_vector = call.operands[first].rank() == 1;
      const Index operand = is_vector ? first : first + i;
      starts_.push_back({call.operands[operand].type, operand,
                         is_vector ? i * reference::step_of(call.operands[first], 0) : 0, array.sizes[i] - sizes[i],
                         reference::step_of(array, i)});
    }
  }

  /// In bytes, from the array's first element.
  Index operator()(const void* const* operands) const {
    Index offset = 0;
    for (const Start& start : starts_) {
      const Index wanted =
          reference::read_index(start.type, static_cast<const std::byte*>(operands[start.operand]) + start.place);
      offset += reference::clamped(wanted, start.last) * start.step;
    }
    return offset;
  }

 private:
  /// Along one dimension. The starts are scalars, or one vector.
  struct Start {
    ElementType type = ElementType::invalid;
    Index operand = 0;
    Index place = 0;  // in bytes, as is the step
    Index last = 0;
    Index step = 0;
  };

  SmallVector<Start> starts_;
};

class DynamicSliceKernel final : public Kernel {
 public:
  static constexpr const char* name = "dynamic slice";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::dynamic_slice, Opcode::dynamic_update_slice});

  static constexpr Working working(const Signature& op) {
    return op.operand == op.result || is_floating(op.result) ? Working{op.result} : Working{};
  }

  template <class Scope>
  DynamicSliceKernel(Scope, const Call& call)
      : DynamicSliceKernel(copy_function<DynamicSliceKernel, Scope>(call.results[0].type), call) {}

  void run(const Work& work) const override {
    const Index offset = start_(work.operands);
    if (!needs.in_place) return kernels::run(window_, work.operand(0) + offset, work.result(), work.share);
    if (work.share.begin != 0) return;  // the update must wait for the whole, so one share does both
    if (work.operand(0) != work.result()) kernels::run(whole_, work.operand(0), work.result(), {});
    kernels::run(window_, work.operand(1), work.result() + offset, {});
  }

 private:
  [[gnu::cold]] DynamicSliceKernel(CopyFunction copy, const Call& call) : start_(call) {
    const bool updates = call.opcode == Opcode::dynamic_update_slice;
    const View& result = call.results[0];
    const View& array = updates ? result : call.operands[0];
    const Dims& sizes = updates ? call.operands[1].sizes : result.sizes;
    const View window = part(array, whole(sizes));
    window_ = updates ? plan_copy(copy, call.operands[1], window) : plan_copy(copy, window, result);
    if (updates) whole_ = plan_copy(copy, call.operands[0], result);
    needs = Needs::for_tasks(updates ? 1 : window_.tasks);
    needs.in_place = updates;
  }

  WindowStart start_;
  CopyPlan window_;
  CopyPlan whole_;
};

}  // namespace xshape::detail::kernels
