// Convolution of f32 or f64 arrays with any strides and dimension order, in up to three spatial dimensions.
#pragma once

#include "xshape/kernels/convolution/bands.hpp"
#include "xshape/kernels/convolution/planes.hpp"

namespace xshape::detail::kernels {

/// Padding is zeros, which are multiplied like any other input.
class ConvolutionKernel final : public Kernel {
 public:
  static constexpr const char* name = "convolution";
  static constexpr Role role = Role::product;

  using FindDepthwise = matrix::DepthwiseKernel (*)(const matrix::ConvGeometry&);
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::convolution});

  static constexpr Working working(const Signature& op) { return product_types(op); }

  static bool accepts(const Call& call) {
    return matrix::is_moderate(call.attributes.get<Window>(), call.attributes.get<ConvDims>());
  }

  template <class Scope>
  [[gnu::cold]] ConvolutionKernel(Scope, const Call& call)
      : ConvolutionKernel(
            matrix::kernels_in_use<ConvolutionKernel, Scope>(call.results[0].type), call,
            matrix::for_set_and_type<FindDepthwise, ConvolutionKernel, Scope>(
                call.results[0].type, []<class Isa, class T>(Isa, T) { return &matrix::depthwise_kernel<T, Isa>; })) {}

  /// With no depthwise kernels, every convolution is a contraction.
  [[gnu::cold]] ConvolutionKernel(const matrix::Kernels& kernels, const Call& call, FindDepthwise depthwise = nullptr)
      : kernels_(kernels), depthwise_(depthwise), geometry_(matrix::conv_geometry(call)) {
    if (geometry_.has_outputs()) plan_phases();
  }

  void pack(const void* weights, void* packed) const override {
    if (needs.packed_bytes == 0) return;
    matrix::pack_ahead(bands.whole, static_cast<const std::byte*>(weights) + geometry_.start.b,
                       static_cast<std::byte*>(packed));
  }

  void describe_packing(Dims& numbers) const override {
    matrix::describe_packing(bands.whole, numbers);
    numbers.push_back(geometry_.start.b);
  }

  void run(const Work& work) const override {
    matrix::Finisher finisher(work, kernels_.element);
    const matrix::Job job = matrix::job_for(work, finisher);
    for (Index index = 0; index < phases_; ++index)
      run_phase(phases_ == 1 ? geometry_ : phase_of(geometry_, index), job);
    finisher.flush();
  }

  matrix::BandPlan bands;  // of the only phase. With several, each is planned when its turn comes.

 private:
  [[gnu::noinline, gnu::cold]] void plan_phases() {
    using namespace matrix;
    const int64_t element = kernels_.element;
    phases_ = phase_count(geometry_);
    if (phases_ == 1) geometry_ = phase_of(geometry_, 0);

    double work = 0;
    for (int64_t index = 0; index < phases_; ++index) {
      const ConvGeometry phase = phase_of(geometry_, index);
      Needs own;
      if (depthwise_ != nullptr && is_depthwise(phase, kernels_)) {
        own = depthwise_needs(phase, element);
      } else if (const PlaneBands planes = plane_bands(phase, kernels_); depthwise_ != nullptr && planes.lines > 0) {
        own = planes_needs(planes, phase, kernels_);
      } else {
        bands = plan_bands(phase, kernels_);
        own = bands.needs;
      }
      if (index == 0) needs = own;
      needs.supported = needs.supported && own.supported;
      needs.scratch_bytes = larger(needs.scratch_bytes, own.scratch_bytes);
      // With one feature to a group, each multiply-add needs a load of its own.
      work += phase.multiply_adds() * (phase.out_features.size == 1 ? double{few_rows} : 1);
    }
    needs.max_parts = parts_for(work);
    if (phases_ > 1 || needs.packed_operand != 1) needs.packed_bytes = 0;
    needs.packed_operand = 1;
  }

  void run_phase(const matrix::ConvGeometry& phase, matrix::Job job) const {
    job.b += phase.start.b;
    job.out += phase.start.out;
    if (needs.packed_bytes == 0) job.packed = nullptr;
    if (depthwise_ != nullptr && is_depthwise(phase, kernels_)) {
      run_depthwise(depthwise_(phase), phase, kernels_.element, job);
    } else if (depthwise_ != nullptr && plane_bands(phase, kernels_).lines > 0) {
      run_planes(depthwise_(phase), phase, kernels_, job);
    } else if (phases_ == 1) {
      run_bands(bands, phase, job);
    } else {
      run_bands(plan_bands(phase, kernels_), phase, job);
    }
  }

  const matrix::Kernels& kernels_;
  FindDepthwise depthwise_;
  matrix::ConvGeometry geometry_;  // of the only phase, or else of the whole
  Index phases_ = 0;
};

}  // namespace xshape::detail::kernels
