// Reduces the value of an elementwise program along any dimensions, without writing that value to memory.
#pragma once

#include <cstddef>

#include "xshape/kernels/kernel.hpp"
#include "xshape/kernels/reduce/reducer.hpp"

namespace xshape::detail::kernels {

/// Halves are combined in f32, and rounded once. The initial value enters each result once.
class ReduceKernel : public Kernel {
 public:
  static constexpr const char* name = "reduce";
  static constexpr Role role = Role::fold;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::reduce});

  static constexpr Working working(const Signature& op) {
    const bool folds = !op.gives_tuple && FoldOpcodes::contains(op.reducer);
    return folds && op.operand == op.result && Program::supports(op.reducer, op.result) ? Working{op.result}
                                                                                        : Working{};
  }

  static constexpr void add_tools(Tools& tools, const Signature& op) {
    Program program;
    tools.add(program, program.input(op.result, {}).wide);
    if (lane_type(op.result) != op.result) tools.add({Opcode::convert, lane_type(op.result), op.result});
  }

  template <class Scope>
  ReduceKernel(Scope, const Call& call, Program&& program = {})
      : ReduceKernel(toolbox<ReduceKernel, Scope>(),
                     find_folds<ReduceKernel, Scope>(call.reducer, lane_type(call.operands[0].type)), call, program,
                     program.input(call.operands[0].type, call.operands[0].strides)) {}

  /// The operands are the program's inputs and then the initial value. The results are the reduction, and then the
  /// program's outputs, which are written in the same pass.
  ReduceKernel(const Toolbox& tools, const Folds& folds, const Call& call, const Program& program,
               Program::Value operand) {
    prepare(tools, folds, program, operand, call.reducer, call.operands[0].sizes,
            call.attributes.list(Key::dimensions));
  }

  const Folds& folds() const { return folds_; }

  void run(const Work& work) const override { reduce(work, work.operands[init_]); }

  Index results_in_task = 1;

 protected:
  ReduceKernel() = default;

  [[gnu::cold]] void prepare(const Toolbox& tools, const Folds& folds, const Program& program, Program::Value operand,
                             Opcode reducer, const Dims& sizes, const Dims& dimensions) {
    folds_ = folds;
    shape_ = ReduceShape(sizes, dimensions);
    init_ = program.input_count();
    if (shape_.results() == 0) return;

    const bool is_bitcast = is_floating(program.nodes()[operand.wide].type) != is_floating(operand.type);
    const Index summed = reducer == Opcode::add && shape_.inner == 1 && !is_bitcast ? shape_.reduced : 0;
    ElementwisePlanner(producer_, tools, program, sizes, shape_.order, operand.wide, summed).plan();
    if (const ElementType lanes = lane_type(operand.type); lanes != operand.type) {
      widen_ = tools.primitive({Opcode::convert, operand.type, lanes});
      narrow_ = tools.primitive({Opcode::convert, lanes, operand.type});
      band_bytes_ = smaller(shape_.results(), ReduceShape::band) * folds.width;
    }

    const Index columns = smaller(shape_.inner, ReduceShape::band);
    results_in_task = columns * divide_up(elements_in_task, larger(1, shape_.reduced) * columns);
    needs = Needs::for_tasks(tasks(), producer_.scratch_bytes + band_bytes_ + shape_.depth() * columns * folds.width);
  }

  void reduce(const Work& work, const void* init) const {
    const Range mine = work.share.of(tasks());
    if (mine.size() == 0) return;
    const bool narrows = narrow_.function != nullptr;
    const int width = narrows ? narrow_.result_width : folds_.width;
    alignas(8) std::byte wide_init[8];
    narrows ? widen_(wide_init, &init, 1) : copy_word(init, wide_init, width);

    std::byte* band = work.scratch + producer_.scratch_bytes;
    Evaluator source(producer_, work.operands, work.results + 1, work.scratch);
    Reducer reducer(shape_, folds_, source, wide_init, band + band_bytes_);
    const Index end = smaller(shape_.results(), mine.end * results_in_task);
    for (Index first = mine.begin * results_in_task, count = 0; first < end; first += count) {
      std::byte* place = work.result() + first * width;
      count = reducer.compute(first, end - first, narrows ? band : place);
      const void* wide = band;
      if (narrows) narrow_(place, &wide, count);
    }
  }

 private:
  Index tasks() const { return divide_up(shape_.results(), results_in_task); }

  ElementwisePlan producer_;
  ReduceShape shape_;
  Folds folds_;
  Primitive widen_, narrow_;  // to and from the lane type, if the elements are narrower
  Index band_bytes_ = 0;
  Index init_ = 0;  // its place among the operands
};

}  // namespace xshape::detail::kernels
