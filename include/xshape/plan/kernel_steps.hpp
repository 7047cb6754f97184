// The steps that run kernels.
#pragma once

#include "xshape/kernels/convolution/convolution.hpp"
#include "xshape/kernels/copy/plan.hpp"
#include "xshape/kernels/map/evaluator.hpp"
#include "xshape/kernels/matrix/dot.hpp"
#include "xshape/kernels/reduce/arg_reduce.hpp"
#include "xshape/kernels/reduce/pool.hpp"
#include "xshape/kernels/reduce/reduce.hpp"
#include "xshape/literal/number.hpp"
#include "xshape/plan/plan.hpp"

namespace xshape::detail::plan {

struct ElementwiseStep final : Step {
  kernels::ElementwisePlan plan;

  Result<void> run(Frame& frame) const override {
    in_ranges(frame, plan.tasks, [&](Index first, Index end, std::byte* scratch) {
      kernels::run(plan, frame.reads, frame.writes, scratch, first, end);
    });
    return {};
  }
};

/// Reads the initial value and writes the result, each before those of the program.
struct ReduceStep final : Step {
  kernels::ReducePlan plan;

  Result<void> run(Frame& frame) const override {
    in_ranges(frame, plan.tasks, [&](Index first, Index end, std::byte* scratch) {
      kernels::run(plan, frame.reads + 1, frame.writes + 1, frame.reads[0], frame.writes[0], scratch, first, end);
    });
    return {};
  }
};

struct ArgReduceStep final : Step {
  kernels::ArgReducePlan plan;

  Result<void> run(Frame& frame) const override {
    in_ranges(frame, plan.tasks, [&](Index first, Index end, std::byte* /*scratch*/) {
      kernels::run(plan, frame.reads[0], frame.writes[0], frame.writes[1], first, end);
    });
    return {};
  }
};

struct PoolStep final : Step {
  kernels::PoolPlan plan;

  Result<void> run(Frame& frame) const override {
    in_ranges(frame, plan.tasks, [&](Index first, Index end, std::byte* scratch) {
      kernels::run(plan, frame.reads[0], frame.reads[1], frame.writes[0], scratch, first, end);
    });
    return {};
  }
};

/// Reads the two operands and writes the product, each before those of the epilogue.
template <class MatrixPlan>
struct MatrixStep final : Step {
  MatrixPlan plan;
  const void* packed = nullptr;
  bool has_epilogue = false;
  kernels::ElementwisePlan epilogue;

  Result<void> run(Frame& frame) const override {
    in_parts(frame, [&](int part, std::byte* scratch) {
      kernels::MatrixCall call{.lhs = frame.reads[0],
                               .rhs = frame.reads[1],
                               .out = frame.writes[0],
                               .scratch = scratch,
                               .packed = packed,
                               .part = part,
                               .parts = parts};
      if (!has_epilogue) return kernels::run(plan, call);
      kernels::Evaluator evaluator(epilogue, frame.reads + 2, frame.writes + 1,
                                   scratch + aligned(plan.needs.scratch_bytes));
      call.epilogue = {finish, &evaluator};
      kernels::run(plan, call);
    });
    return {};
  }

  static void finish(void* evaluator, Index first, Index count) {
    static_cast<kernels::Evaluator*>(evaluator)->run(first, count);
  }
};

/// Piece i goes from reads[i] to writes[i], in turn.
struct CopyStep final : Step {
  Vector<kernels::CopyPlan> pieces;

  Result<void> run(Frame& frame) const override {
    for (Index i = 0; i < pieces.size(); ++i) {
      in_ranges(frame, pieces[i].tasks, [&](Index first, Index end, std::byte* /*scratch*/) {
        kernels::run(pieces[i], frame.reads[i], frame.writes[i], first, end);
      });
    }
    return {};
  }
};

/// Where a window lies along one dimension, by a start that is read at run time.
struct DynamicStart {
  ElementType type = ElementType::invalid;
  Index largest = 0;
  Index stride_bytes = 0;

  Index offset(const void* start) const {
    const Number number = load(type, static_cast<const std::byte*>(start));
    if (number.kind == signed_kind && number.as_signed() < 0) return 0;
    return (number.integer < static_cast<std::uint64_t>(largest) ? number.as_signed() : largest) * stride_bytes;
  }
};

/// dynamic-slice reads the operand and the starts. dynamic-update-slice reads the operand, the update and the starts.
struct WindowStep final : Step {
  kernels::CopyPlan plan;
  Vector<DynamicStart> starts;
  bool updates = false;
  Index result_bytes = 0;

  Result<void> run(Frame& frame) const override {
    Index offset = 0;
    for (Index i = 0; i < starts.size(); ++i) offset += starts[i].offset(frame.reads[i + (updates ? 2 : 1)]);
    const auto* operand = static_cast<const std::byte*>(frame.reads[0]);
    auto* result = static_cast<std::byte*>(frame.writes[0]);
    if (updates && operand != result) copy_bytes(operand, result, result_bytes);

    const void* from = updates ? frame.reads[1] : operand + offset;
    void* to = updates ? result + offset : result;
    in_ranges(frame, plan.tasks,
              [&](Index first, Index end, std::byte* /*scratch*/) { kernels::run(plan, from, to, first, end); });
    return {};
  }
};

}  // namespace xshape::detail::plan
