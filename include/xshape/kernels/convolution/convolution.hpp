// Convolution of f32 or f64 arrays with any strides and dimension order, in up to three spatial dimensions.
#pragma once

#include "xshape/kernels/convolution/bands.hpp"
#include "xshape/kernels/convolution/planes.hpp"

namespace xshape::detail::kernels {

struct ConvPlan {
  MatrixNeeds needs;
  const matrix::Kernels* kernels = nullptr;
  matrix::DepthwiseKernel (*depthwise_kernel)(const matrix::ConvGeometry&) = nullptr;
  std::int64_t phases = 0;
  /// Of the only phase. With several, this is the whole convolution, and each phase is planned when its turn comes.
  matrix::ConvGeometry geometry;
  matrix::BandPlan bands;
};

namespace matrix {

[[gnu::noinline]] inline void plan_phases(ConvPlan& plan, const ConvGeometry& geometry) {
  plan.geometry = geometry;
  const int64_t element = plan.kernels->element;
  if (!plan.geometry.has_outputs()) return;
  plan.phases = phase_count(plan.geometry);
  if (plan.phases == 1) plan.geometry = phase_of(plan.geometry, 0);

  MatrixNeeds needs;
  double work = 0;
  for (int64_t index = 0; index < plan.phases; ++index) {
    const ConvGeometry phase = phase_of(plan.geometry, index);
    MatrixNeeds own;
    if (is_depthwise(phase, *plan.kernels)) {
      own = depthwise_needs(phase, element);
    } else if (const PlaneBands planes = plane_bands(phase, *plan.kernels); planes.lines > 0) {
      own = planes_needs(planes, phase, *plan.kernels);
    } else {
      plan.bands = plan_bands(phase, *plan.kernels);
      own = plan.bands.needs;
    }
    if (index == 0) needs = own;
    needs.supported = needs.supported && own.supported;
    needs.scratch_bytes = larger(needs.scratch_bytes, own.scratch_bytes);
    // With one feature to a group, each multiply-add needs a load of its own.
    work += phase.multiply_adds() * (phase.out_features.size == 1 ? double{few_rows} : 1);
  }
  needs.max_parts = parts_for(work);
  if (plan.phases > 1 || needs.packed_operand != 1) needs.packed_bytes = 0;
  needs.packed_operand = 1;
  plan.needs = needs;
}

inline void run_phase(const ConvPlan& plan, const ConvGeometry& phase, Job job) {
  job.b += phase.start.b;
  job.out += phase.start.out;
  if (plan.needs.packed_bytes == 0) job.packed = nullptr;
  if (is_depthwise(phase, *plan.kernels)) {
    run_depthwise(plan.depthwise_kernel(phase), phase, plan.kernels->element, job);
  } else if (plane_bands(phase, *plan.kernels).lines > 0) {
    run_planes(plan.depthwise_kernel(phase), phase, *plan.kernels, job);
  } else if (plan.phases == 1) {
    run_bands(plan.bands, phase, job);
  } else {
    run_bands(plan_bands(phase, *plan.kernels), phase, job);
  }
}

}  // namespace matrix

/// For shapes that `infer::convolution` accepts. Padding is zeros, which are multiplied like any other input.
template <class T, class Flags = simd::BuildFlags>
ConvPlan plan_convolution(const MatrixOperand& input, const MatrixOperand& weights, const MatrixOperand& out,
                          const Window& window, const ConvDims& dims, std::int64_t feature_groups,
                          std::int64_t batch_groups) {
  ConvPlan plan;
  plan.kernels = &matrix::kernels_in_use<T, Flags>();
  plan.depthwise_kernel =
      simd::dispatch<Flags>([]<class Isa>(Isa) { return &matrix::depthwise_kernel<T, matrix::Distinct<Isa, Flags>>; });
  plan.needs.supported = matrix::is_moderate(window, dims);
  if (plan.needs.supported) {
    matrix::plan_phases(
        plan, matrix::conv_geometry(input, weights, out, window, dims, {feature_groups, batch_groups}, sizeof(T)));
  }
  return plan;
}

inline void pack(const ConvPlan& plan, const void* weights, void* packed) {
  if (plan.needs.packed_bytes == 0) return;
  matrix::pack_ahead(plan.bands.whole, static_cast<const std::byte*>(weights) + plan.geometry.start.b,
                     static_cast<std::byte*>(packed));
}

/// `call.lhs` is the input and `call.rhs` the weights.
inline void run(const ConvPlan& plan, const MatrixCall& call) {
  matrix::Finisher finisher(call, plan.kernels->element);
  const matrix::Job job = matrix::job_for(call, finisher);
  for (std::int64_t index = 0; index < plan.phases; ++index) {
    matrix::run_phase(plan, plan.phases == 1 ? plan.geometry : matrix::phase_of(plan.geometry, index), job);
  }
  finisher.flush();
}

}  // namespace xshape::detail::kernels
