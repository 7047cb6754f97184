// The kernel of the factorisations of real matrices. Threads share a batch.
#pragma once

#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/kernels/linear_algebra/lines.hpp"
#include "xshape/reference/linear_algebra/factor.hpp"

namespace xshape::detail::kernels {

template <class T>
class FactorKernel final : public Kernel {
 public:
  static constexpr const char* name = "factorisation";
  static constexpr bool needs_dense = true;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::custom_call});

  static constexpr Working working(const Signature& op) {
    const bool is_known = op.routine != Routine::none && !is_imported(op.routine);
    const bool serves = is_known && op.operand == element_type_of<T> && op.result == op.operand;
    return serves ? Working{op.operand} : Working{};
  }

  template <class Scope>
  FactorKernel(Scope, const Call& call)
      : problem_(lapack_of(call.attributes), call.operands, call.results),
        room_(problem_),
        lines_(simd::dispatch<typename Scope::Flags>([]<class Isa>(Isa) {
          return Lines::template compiled_for<matrix::Distinct<Isa, typename Scope::Flags>>();
        })),
        factorise_(reference::factor::function_of<Lines, Scope::reach.details.routine>(problem_.call.routine)) {
    needs.scratch_bytes = saturated(room_.bytes);
    const double work = static_cast<double>(call.operands[0].size()) * static_cast<double>(problem_.length + 64);
    needs.max_parts = smaller(problem_.items, matrix::parts_for(work));
  }

  void run(const Work& work) const override {
    const reference::factor::Workspace<Lines> workspace(lines_, problem_, room_, reinterpret_cast<T*>(work.scratch));
    const Range mine = work.share.of(problem_.items);
    for (Index item = mine.begin; item < mine.end; ++item) factorise_(workspace, work.operands, work.results, item);
  }

 private:
  using Lines = factor::VectorLines<T>;

  reference::factor::Problem problem_;
  reference::factor::Room<Lines> room_;
  Lines lines_;
  reference::factor::Factorise<Lines> factorise_;
};

}  // namespace xshape::detail::kernels
