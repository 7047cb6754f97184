// The dot of integers, as the sum of a product that is never stored.
#pragma once

#include <cstdint>

#include "xshape/kernels/reduce/reduce.hpp"

namespace xshape::detail::kernels {

class IntegerDotKernel final : public ReduceKernel {
 public:
  static constexpr const char* name = "integer dot";
  static constexpr Role role = Role::alone;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::dot});

  static constexpr Working working(const Signature& op) {
    return is_integer(op.operand) && is_integer(op.result) ? Working{op.result} : Working{};
  }

  /// The products must be countable.
  static bool accepts(const Call& call) {
    Checked bytes = Checked(8) * call.results[0].size();
    for (const Index dimension : call.attributes.list(Key::lhs_contracting_dims))
      bytes *= call.operands[0].sizes[dimension];
    return !bytes.overflowed;
  }

  static constexpr void add_tools(Tools& tools, const Signature& op) {
    ReduceKernel::add_tools(tools, op);
    Program program;
    tools.add(program,
              program.apply(Opcode::multiply, program.input(op.result, {}), program.input(op.result, {})).wide);
  }

  template <class Scope>
  IntegerDotKernel(Scope, const Call& call)
      : IntegerDotKernel(toolbox<IntegerDotKernel, Scope>(),
                         find_folds<IntegerDotKernel, Scope>(Opcode::add, lane_type(call.results[0].type)), call) {}

  void run(const Work& work) const override {
    constexpr std::uint64_t zero = 0;
    reduce(work, &zero);
  }

 private:
  /// The products lie along the result's dimensions, with the contracted ones among them where the rhs has those.
  [[gnu::cold]] IntegerDotKernel(const Toolbox& tools, const Folds& folds, const Call& call) {
    const auto dims = call.attributes.get<DotDims>();
    const View& lhs = call.operands[0];
    const View& rhs = call.operands[1];
    const Dims lhs_kept = joined(dims.lhs_batch, complement(joined(dims.lhs_batch, dims.lhs_contracting), lhs.rank()));
    const Dims rhs_own = complement(joined(dims.rhs_batch, dims.rhs_contracting), rhs.rank());
    const bool sums_last =
        !rhs_own.empty() && !dims.rhs_contracting.empty() && rhs.strides[dims.rhs_contracting.back()] == 1;
    const Index first_summed = lhs_kept.size() + (sums_last ? rhs_own.size() : 0);
    const Dims summed = range(first_summed, first_summed + dims.lhs_contracting.size());
    Dims sizes = call.results[0].sizes;
    for (Index i = 0; i < summed.size(); ++i) sizes.insert(summed[i], lhs.sizes[dims.lhs_contracting[i]]);

    const Dims lhs_places = joined(range(0, lhs_kept.size()), summed);
    const Dims rhs_places =
        joined(joined(range(0, dims.rhs_batch.size()), summed), complement(lhs_places, sizes.size()));
    const View left = spread(picked(lhs, joined(lhs_kept, dims.lhs_contracting)), sizes, lhs_places);
    const View right =
        spread(picked(rhs, joined(joined(dims.rhs_batch, dims.rhs_contracting), rhs_own)), sizes, rhs_places);
    Program program;
    const Program::Value factors[] = {program.input(left.type, left.strides), program.input(right.type, right.strides)};
    prepare(tools, folds, program, program.apply(Opcode::multiply, factors[0], factors[1]), Opcode::add, sizes, summed);
  }
};

}  // namespace xshape::detail::kernels
