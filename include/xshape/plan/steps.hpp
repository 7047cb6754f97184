// The steps: kernels, jumps, calls to the user, and the reference evaluator.
#pragma once

#include <new>

#include "xshape/kernels/copy/dynamic_slice.hpp"
#include "xshape/kernels/map/map.hpp"
#include "xshape/plan/dataflow.hpp"
#include "xshape/plan/handlers.hpp"
#include "xshape/plan/plan.hpp"
#include "xshape/reference/evaluate.hpp"

namespace xshape::detail::plan {

/// The operands and the result of a kernel that has an epilogue each come before those of the epilogue.
struct KernelStep final : Step {
  Shared<kernels::Kernel> kernel;
  const void* packed = nullptr;
  Shared<kernels::MapKernel> epilogue;

  Result<void> run(Frame& frame) const override {
    in_parts(frame, [&](kernels::Share share, std::byte* scratch) {
      kernels::Work work{frame.reads, frame.writes, scratch, share, packed};
      if (!epilogue) return kernel->run(work);
      kernels::Evaluator evaluator(epilogue->plan, frame.reads + 2, frame.writes + 1,
                                   scratch + aligned(kernel->needs.scratch_bytes));
      work.epilogue = {finish, &evaluator};
      kernel->run(work);
    });
    return {};
  }

  static void finish(void* evaluator, Index first, Index count) {
    static_cast<kernels::Evaluator*>(evaluator)->run(first, count);
  }
};

class PointerStep final : public Step {
 public:
  PointerStep(const Node& node, Index argument) : start_(CallOf(node)), argument_(argument) {}

  Result<void> run(Frame& frame) const override {
    frame.arguments[argument_] = static_cast<std::byte*>(frame.reads[0]) + start_(frame.reads);
    return {};
  }

 private:
  kernels::WindowStart start_;
  Index argument_;
};

class BranchStep final : public Step {
 public:
  explicit BranchStep(const Node& node)
      : labels_(node.labels), selector_(node.operands.empty() ? ElementType::invalid : node.operands[0].type) {}

  /// True selects the first label. A number out of range selects the last.
  Result<void> run(Frame& frame) const override {
    Index choice = 0;
    if (selector_ != ElementType::invalid)
      choice = load(selector_, static_cast<const std::byte*>(frame.reads[0])).as_signed();
    if (selector_ == ElementType::pred) choice = 1 - choice;
    frame.jump = choice >= 0 && choice < labels_.size() ? labels_[choice] : labels_.back();
    return {};
  }

 private:
  Vector<Index> labels_;
  ElementType selector_;
};

class LoopTestStep final : public Step {
 public:
  explicit LoopTestStep(Index end) : end_(end) {}

  Result<void> run(Frame& frame) const override {
    if (read_element<bool>(static_cast<const std::byte*>(frame.reads[0])))
      return count_iteration(frame.run.options, frame.run.iterations);
    frame.jump = end_;
    return {};
  }

 private:
  Index end_;
};

/// Runs a plan for each band of rows, in its scratch. The plan's arguments are the step's reads and writes.
struct BandStep final : Step {
  Shared<Plan> whole_band;
  Shared<Plan> last_band;
  Index bands = 0;
  Vector<Index> strides;  // in bytes, from one band to the next

  Result<void> run(Frame& frame) const override {
    in_parts(frame, [&](kernels::Share share, std::byte* scratch) {
      const auto [first, end] = share.of(bands);
      void** arguments = Plan::arguments(scratch);
      for (Index band = first; band < end; ++band) {
        for (Index i = 0; i < strides.size(); ++i)
          arguments[i] = static_cast<std::byte*>(frame.reads[i]) + band * strides[i];
        static_cast<void>((band + 1 < bands ? whole_band : last_band)->run(scratch, frame.run));  // kernels cannot fail
      }
    });
    return {};
  }
};

/// A step that hands its operands and results on as views. They are built at the start of its scratch.
class ViewStep : public Step {
 public:
  [[gnu::cold]] explicit ViewStep(const Node& node)
      : opcode_(node.opcode),
        reducer_(node.reducer),
        attributes_(node.attributes),
        operand_count_(node.operands.size()) {
    for (const Leaves* leaves : {&node.operands, &node.results})
      for (const Access& leaf : *leaves)
        views_.push_back(
            {leaf.type, nullptr, leaf.sizes, is_row_major(leaf) ? row_major_strides(leaf.sizes) : leaf.strides});
    part_scratch = view_bytes();
  }

  Result<void> run(Frame& frame) const final {
    struct Built {
      ~Built() {
        while (count > 0) views[--count].~View();
      }
      View* views;
      Index count = 0;
    } built{reinterpret_cast<View*>(frame.scratch)};

    for (; built.count < views_.size(); ++built.count)
      (new (built.views + built.count) View(views_[built.count]))->data =
          static_cast<std::byte*>(frame.reads[built.count]);  // the writes follow the reads
    return run(frame, call_on({built.views, built.count}, frame.scratch + view_bytes()));
  }

 protected:
  virtual Result<void> run(Frame& frame, reference::Call call) const = 0;

  /// Has sizes, but no data.
  reference::Call blank_call() const { return call_on(views_, nullptr); }

 private:
  Index view_bytes() const { return aligned(views_.size() * Index{sizeof(View)}); }

  reference::Call call_on(Span<const View> views, std::byte* scratch) const {
    return {opcode_, attributes_, views.first(operand_count_), views.subspan(operand_count_), reducer_, {}, scratch};
  }

  Opcode opcode_;
  Opcode reducer_;
  AttributeMap attributes_;
  Index operand_count_;
  Vector<View> views_;
};

class HostStep final : public ViewStep {
 public:
  using ViewStep::ViewStep;

 private:
  using ViewStep::run;

  Result<void> run(Frame& frame, reference::Call call) const override { return call_the_user(call, frame.run.options); }
};

class UserOpStep final : public ViewStep {
 public:
  explicit UserOpStep(const Node& node) : ViewStep(node), op_(node.source->user_op) {}

 private:
  using ViewStep::run;

  Result<void> run(Frame&, reference::Call call) const override { return op_->run(call.operands, call.results); }

  Shared<UserOp> op_;
};

/// A factorisation, unless the run has a handler for it.
class HandledStep final : public Step {
 public:
  HandledStep(const Node& node, Shared<Step> own) : attributes_(node.attributes), host_(node), own_(detail::move(own)) {
    parts = own_->parts;
    part_scratch = larger(own_->part_scratch, host_.part_scratch);
  }

  Result<void> run(Frame& frame) const override {
    return (has_handler(attributes_, frame.run.options) ? host_ : *own_).run(frame);
  }

 private:
  AttributeMap attributes_;
  HostStep host_;
  Shared<Step> own_;
};

/// A reducer or a comparator, planned like any other function.
struct Subroutine {
  Shared<Plan> plan;
  SmallVector<ElementType> types;  // of its parameters, then of its results
};

struct PlannedCallee final : reference::Callee {
  Result<void> call(Span<const View> arguments, Span<const View> results) override {
    void** next = Plan::arguments(workspace);
    for (const View& argument : arguments) *next++ = argument.data;
    for (const View& result : results) *next++ = result.data;
    return subroutine->plan->run(workspace, *run);
  }
  ElementType type_at(Index position) const override { return subroutine->types[position]; }

  const Subroutine* subroutine = nullptr;
  std::byte* workspace = nullptr;
  Run* run = nullptr;
};

class ReferenceStep final : public ViewStep {
 public:
  /// `subroutines` has one for each function that the node calls.
  [[gnu::cold]] ReferenceStep(const Node& node, const reference::Evaluator& evaluator,
                              const Vector<Subroutine>& subroutines)
      : ViewStep(node), evaluator_(evaluator) {
    for (const Index callee : node.callees) {
      callees_.push_back(subroutines[callee]);
      callee_bytes_ = larger(callee_bytes_, subroutines[callee].plan->workspace_bytes);
    }
    Callees callees(*this, nullptr, nullptr);
    const Checked bytes =
        Checked(part_scratch) + callee_bytes_ + evaluator_.scratch_bytes(callees.given_to(blank_call()));
    part_scratch = aligned(saturated(bytes));
  }

 private:
  using ViewStep::run;

  /// No op has more than two. They never run at once, so they share a workspace.
  class Callees {
   public:
    Callees(const ReferenceStep& step, std::byte* workspace, Run* run) : count_(step.callees_.size()) {
      for (Index i = 0; i < count_; ++i) {
        objects_[i].subroutine = &step.callees_[i];
        objects_[i].workspace = workspace;
        objects_[i].run = run;
      }
    }

    reference::Call given_to(reference::Call call) const {
      call.callees = {pointers_, count_};
      return call;
    }

   private:
    Index count_;
    PlannedCallee objects_[2];
    reference::Callee* pointers_[2] = {&objects_[0], &objects_[1]};
  };

  Result<void> run(Frame& frame, reference::Call call) const override {
    Callees callees(*this, call.scratch, &frame.run);
    call.scratch += callee_bytes_;
    return evaluator_(callees.given_to(call));
  }

  reference::Evaluator evaluator_;
  Vector<Subroutine> callees_;
  Index callee_bytes_ = 0;
};

}  // namespace xshape::detail::plan
