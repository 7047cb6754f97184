// The general dot of f32 or f64 arrays with any strides.
#pragma once

#include "xshape/infer/attributes.hpp"
#include "xshape/kernels/matrix/contraction.hpp"

namespace xshape::detail::kernels {

namespace matrix {

inline Contraction dot_contraction(const Call& call, const NarrowWeights& narrow = {}) {
  const View& lhs = call.operands[0];
  const View& rhs = call.operands[1];
  const View& out = call.results[0];
  const auto dims = call.attributes.get<DotDims>();
  Contraction contraction;
  contraction.narrow = narrow;
  const auto keep = [&](int64_t lhs_step, int64_t rhs_step) {
    const int64_t dim = contraction.kept.size();
    append(contraction.kept, {out.sizes[dim], {lhs_step, rhs_step, step_of(out, dim)}});
  };
  for (int64_t i = 0; i < dims.lhs_batch.size(); ++i) {
    keep(step_of(lhs, dims.lhs_batch[i]), step_of(rhs, dims.rhs_batch[i]));
  }
  for (int64_t dim = 0; dim < lhs.sizes.size(); ++dim) {
    if (!dims.lhs_batch.contains(dim) && !dims.lhs_contracting.contains(dim)) keep(step_of(lhs, dim), 0);
  }
  for (int64_t dim = 0; dim < rhs.sizes.size(); ++dim) {
    if (!dims.rhs_batch.contains(dim) && !dims.rhs_contracting.contains(dim)) keep(0, step_of(rhs, dim));
  }
  for (int64_t i = 0; i < dims.lhs_contracting.size(); ++i) {
    const int64_t dim = dims.lhs_contracting[i];
    const Steps step{step_of(lhs, dim), step_of(rhs, dims.rhs_contracting[i]), 0};
    append(contraction.summed, {lhs.sizes[dim], step});
  }
  return contraction;
}

}  // namespace matrix

struct DotKernel : Kernel {
  static constexpr const char* name = "dot";
  static constexpr Role role = Role::product;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::dot});

  static constexpr Working working(const Signature& op) { return product_types(op); }

  template <class Scope>
  DotKernel(Scope, const Call& call)
      : DotKernel(matrix::kernels_in_use<DotKernel, Scope>(call.results[0].type), call) {}

  DotKernel(const matrix::Kernels& kernels, const Call& call, const matrix::NarrowWeights& narrow = {})
      : plan(matrix::plan_contraction(matrix::dot_contraction(call, narrow), kernels)) {
    needs = plan.needs;
    needs.packed_is_enough = plan.tiled_columns == plan.column_count;
  }

  void pack(const void* operand, void* packed) const override {
    matrix::pack_ahead(plan, static_cast<const std::byte*>(operand), static_cast<std::byte*>(packed));
  }

  void describe_packing(Dims& numbers) const override { matrix::describe_packing(plan, numbers); }

  void run(const Work& work) const final {
    matrix::Finisher finisher(work, plan.kernels->element);
    matrix::run_contraction(plan, matrix::job_for(work, finisher));
    finisher.flush();
  }

  matrix::ContractionPlan plan;
};

}  // namespace xshape::detail::kernels
