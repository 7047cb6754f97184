// The kernel of gather.
#pragma once

#include "xshape/kernels/index/windows.hpp"

namespace xshape::detail::kernels {

class GatherKernel final : public Kernel {
 public:
  static constexpr const char* name = "gather";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::gather});

  static constexpr Working working(const Signature& op) {
    return op.operand == op.result ? Working{op.result} : Working{};
  }

  static bool accepts(const Call& call) { return Windows::can_index(call.operands[0]); }

  template <class Scope>
  [[gnu::cold]] GatherKernel(Scope scope, const Call& call)
      : windows_(scope, call.operands[0], call.operands[1], call.results[0], call.attributes.get<GatherDims>(), false),
        window_(plan_copy(copy_function<GatherKernel, Scope>(call.results[0].type), windows_.in_array,
                          windows_.in_packed)) {
    needs = Needs::for_tasks(smaller(2 * windows_.chunks(), call.results[0].size() / elements_in_task));
  }

  void run(const Work& work) const override {
    std::int32_t room[Windows::chunk];
    const Index step = windows_.packed_step();
    const Range mine = work.share.of(windows_.chunks());
    for (Index number = mine.begin; number < mine.end; ++number) {
      const auto [places, array, packed] = windows_.find(number, work.operand(1), room);
      const std::byte* from = work.operand(0) + array;
      std::byte* to = work.result() + packed;
      if (windows_.run_bytes != 0) {
        read_places(from, places, windows_.run_bytes, to, step);
      } else {
        for (Index i = 0; i < places.count; ++i) kernels::run(window_, from + places[i], to + i * step, {});
      }
    }
  }

 private:
  Windows windows_;
  CopyPlan window_;
};

}  // namespace xshape::detail::kernels
