// The kernel of a scatter of one operand, whose updates replace its elements or are folded into them.
#pragma once

#include "xshape/kernels/index/windows.hpp"
#include "xshape/kernels/map/program.hpp"
#include "xshape/kernels/reduce/fold.hpp"

namespace xshape::detail::kernels {

/// Updates of one element are applied in the evaluator's order, so one thread does them all.
class ScatterKernel final : public Kernel {
 public:
  static constexpr const char* name = "scatter";

  /// The reducer that stands for a function that gives its second parameter.
  static constexpr Opcode replace = Opcode::copy;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::scatter});

  static constexpr Working working(const Signature& op) {
    if (op.gives_tuple || op.operand != op.result) return {};
    const bool folds =
        FoldOpcodes::contains(op.reducer) && Program::supports(op.reducer, op.result) && byte_width(op.result) >= 4;
    return folds || op.reducer == replace ? Working{op.result} : Working{};
  }

  static bool accepts(const Call& call) {
    const View& updates = call.operands[2];
    return updates.type == call.results[0].type && updates.size() > 0 && Windows::can_index(call.results[0]);
  }

  template <class Scope>
  [[gnu::cold]] ScatterKernel(Scope scope, const Call& call)
      : windows_(scope, call.results[0], call.operands[1], call.operands[2],
                 reference::as_gather(call.attributes.get<ScatterDims>()), true) {
    const CopyFunction copy = copy_function<ScatterKernel, Scope>(call.results[0].type);
    whole_ = plan_copy(copy, call.operands[0], call.results[0]);
    window_ = plan_copy(copy, windows_.in_packed, windows_.in_array);
    needs.in_place = true;
    if (call.reducer != replace) folds_ = find_folds<ScatterKernel, Scope>(call.reducer, call.results[0].type);
  }

  void run(const Work& work) const override {
    if (work.operand(0) != work.result()) kernels::run(whole_, work.operand(0), work.result(), {});
    std::int32_t room[Windows::chunk];
    const Index step = windows_.packed_step();
    const bool replaces = folds_.scattered == nullptr;
    for (Index number = 0; number < windows_.chunks(); ++number) {
      const auto [places, array, packed] = windows_.find(number, work.operand(1), room);
      const std::byte* from = work.operand(2) + packed;
      std::byte* to = work.result() + array;
      if (replaces && windows_.run_bytes != 0) {
        write_places(to, places, windows_.run_bytes, from, step);
      } else if (!replaces && windows_.run_bytes == folds_.width) {
        folds_.scattered(to, places, from, step);
      } else {
        for (Index i = 0; i < places.count; ++i)
          if (places.is_inside(i)) update_window(to + places[i], from + i * step);
      }
    }
  }

 private:
  void update_window(std::byte* to, const std::byte* from) const {
    if (folds_.scattered == nullptr) return kernels::run(window_, from, to, {});
    if (windows_.run_bytes != 0) return folds_.columns(to, {to, true}, {from, 1, windows_.run_bytes / folds_.width});
    View target = windows_.in_array;
    View source = windows_.in_packed;
    target.data = to;
    source.data = const_cast<std::byte*>(from);
    static constexpr std::int32_t here = 0;
    for_each_element(
        [&](std::byte* element, const std::byte* update) { folds_.scattered(element, {&here, 1}, update, 0); }, target,
        source);
  }

  Windows windows_;
  CopyPlan whole_;
  CopyPlan window_;
  Folds folds_;
};

}  // namespace xshape::detail::kernels
