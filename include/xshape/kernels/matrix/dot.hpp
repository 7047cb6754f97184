// The general dot of f32 or f64 arrays with any strides.
#pragma once

#include "xshape/infer/attributes.hpp"
#include "xshape/kernels/matrix/contraction.hpp"

namespace xshape::detail::kernels {

struct DotPlan : matrix::ContractionPlan {};

namespace matrix {

inline Contraction dot_contraction(const MatrixOperand& lhs, const MatrixOperand& rhs, const MatrixOperand& out,
                                   const DotDims& dims, int64_t element) {
  Contraction contraction;
  const auto keep = [&](int64_t lhs_step, int64_t rhs_step) {
    const int64_t dim = contraction.kept.size();
    append(contraction.kept, {out.sizes[dim], {lhs_step, rhs_step, step_of(out, dim, element)}});
  };
  for (int64_t i = 0; i < dims.lhs_batch.size(); ++i) {
    keep(step_of(lhs, dims.lhs_batch[i], element), step_of(rhs, dims.rhs_batch[i], element));
  }
  for (int64_t dim = 0; dim < lhs.sizes.size(); ++dim) {
    if (!dims.lhs_batch.contains(dim) && !dims.lhs_contracting.contains(dim)) keep(step_of(lhs, dim, element), 0);
  }
  for (int64_t dim = 0; dim < rhs.sizes.size(); ++dim) {
    if (!dims.rhs_batch.contains(dim) && !dims.rhs_contracting.contains(dim)) keep(0, step_of(rhs, dim, element));
  }
  for (int64_t i = 0; i < dims.lhs_contracting.size(); ++i) {
    const int64_t dim = dims.lhs_contracting[i];
    const Steps step{step_of(lhs, dim, element), step_of(rhs, dims.rhs_contracting[i], element), 0};
    append(contraction.summed, {lhs.sizes[dim], step});
  }
  return contraction;
}

}  // namespace matrix

/// For shapes that `infer::dot_general` accepts. Every such dot is supported.
template <class T, class Flags = simd::BuildFlags>
DotPlan plan_dot(const MatrixOperand& lhs, const MatrixOperand& rhs, const MatrixOperand& out, const DotDims& dims) {
  return {matrix::plan_contraction(matrix::dot_contraction(lhs, rhs, out, dims, sizeof(T)),
                                   matrix::kernels_in_use<T, Flags>())};
}

/// `operand` is the one that `plan.needs.packed_operand` names.
inline void pack(const DotPlan& plan, const void* operand, void* packed) {
  matrix::pack_ahead(plan, static_cast<const std::byte*>(operand), static_cast<std::byte*>(packed));
}

inline void run(const DotPlan& plan, const MatrixCall& call) {
  matrix::Finisher finisher(call, plan.kernels->element);
  matrix::run_contraction(plan, matrix::job_for(call, finisher));
  finisher.flush();
}

}  // namespace xshape::detail::kernels
