// Reduces the value of an elementwise program along any dimensions, without writing that value to memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/map/evaluator.hpp"
#include "xshape/kernels/reduce/fold.hpp"
#include "xshape/kernels/reduce/reducer.hpp"

namespace xshape::detail::kernels {

struct ReducePlan {
  std::int64_t tasks = 0;
  std::int64_t scratch_bytes = 0;

  ElementwisePlan producer;
  ReduceShape shape;
  Folds folds;
  /// To and from the lane type, if the elements are narrower.
  Primitive widen, narrow;
  std::int64_t results_in_task = 1;
  std::int64_t band_bytes = 0;
};

constexpr bool supports_reduce(Opcode opcode, ElementType type) {
  return FoldOpcodes::contains(opcode) && Program::supports(opcode, type);
}

[[gnu::cold]] inline ReducePlan plan_reduce(const Toolbox& tools, const Folds& folds, const Program& program,
                                            Program::Value operand, Opcode opcode, const Dims& sizes,
                                            const Dims& dimensions) {
  ReducePlan plan;
  plan.folds = folds;
  const ReduceShape& shape = plan.shape = ReduceShape(sizes, dimensions);
  const std::int64_t results = shape.results();
  if (results == 0) return plan;
  const std::int64_t summed = opcode == Opcode::add && shape.inner == 1 ? shape.reduced : 0;
  plan.producer = ElementwisePlanner(tools, program, sizes, shape.order, operand.wide, summed).plan();

  const ElementType lanes = lane_type(operand.type);
  if (lanes != operand.type) {
    plan.widen = tools.primitive({.opcode = Opcode::convert, .type = lanes, .operand_type = operand.type});
    plan.narrow = tools.primitive({.opcode = Opcode::convert, .type = operand.type, .operand_type = lanes});
    plan.band_bytes = smaller(results, ReduceShape::band) * folds.width;
  }
  const std::int64_t columns = smaller(shape.inner, ReduceShape::band);
  plan.scratch_bytes = plan.producer.scratch_bytes + plan.band_bytes + shape.depth() * columns * folds.width;
  plan.results_in_task = columns * divide_up(elements_in_task, larger(1, shape.reduced) * columns);
  plan.tasks = divide_up(results, plan.results_in_task);
  return plan;
}

/// Any outputs that the program has are written in the same pass. Halves are combined in f32 and rounded once.
template <class Flags = simd::BuildFlags>
ReducePlan plan_reduce(const Program& program, Program::Value operand, Opcode opcode, Integers sizes,
                       Integers dimensions) {
  const ElementType lanes = lane_type(operand.type);
  const Folds folds = simd::dispatch<Flags>([=]<class Isa>(Isa) { return find_folds<Isa>(opcode, lanes); });
  return plan_reduce(toolbox<Flags>(), folds, program, operand, opcode, sizes, dimensions);
}

/// The result is dense and row-major. `init` is one element, which enters each result once.
inline void run(const ReducePlan& plan, const void* const* inputs, void* const* outputs, const void* init, void* result,
                void* scratch, std::int64_t first_task, std::int64_t end_task) {
  if (first_task == end_task) return;
  const bool narrows = plan.narrow.function != nullptr;
  const int width = narrows ? plan.narrow.result_width : plan.folds.width;
  alignas(8) std::byte wide_init[8];
  narrows ? plan.widen(wide_init, &init, 1) : copy_word(init, wide_init, width);

  std::byte* band = static_cast<std::byte*>(scratch) + plan.producer.scratch_bytes;
  Evaluator source(plan.producer, inputs, outputs, scratch);
  Reducer<Evaluator> reducer(plan.shape, plan.folds, source, wide_init, band + plan.band_bytes);
  const std::int64_t end = smaller(plan.shape.results(), end_task * plan.results_in_task);
  for (std::int64_t first = first_task * plan.results_in_task, count = 0; first < end; first += count) {
    std::byte* place = static_cast<std::byte*>(result) + first * width;
    count = reducer.compute(first, end - first, narrows ? band : place);
    const void* wide = band;
    if (narrows) plan.narrow(place, &wide, count);
  }
}

}  // namespace xshape::detail::kernels
