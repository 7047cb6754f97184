// The kernel of the ops that move elements to places that are known beforehand.
#pragma once

#include "xshape/kernels/copy/plan.hpp"
#include "xshape/reference/pieces.hpp"

namespace xshape::detail::kernels {

class CopyKernel final : public Kernel {
 public:
  static constexpr const char* name = "copy";
  static constexpr Role role = Role::copy;
  static constexpr OpcodeSet opcodes =
      OpcodeSet::of({Opcode::broadcast, Opcode::transpose, Opcode::reverse, Opcode::slice, Opcode::copy,
                     Opcode::reshape, Opcode::convert, Opcode::bitcast_convert, Opcode::concatenate, Opcode::pad});

  static constexpr Working working(const Signature& op) {
    const bool joins = op.opcode == Opcode::concatenate || op.opcode == Opcode::pad;
    return (joins && is_floating(op.result)) || op.operand == op.result ? Working{op.result} : Working{};
  }

  template <class Scope>
  CopyKernel(Scope, const Call& call) : CopyKernel(copy_function<CopyKernel, Scope>(call.results[0].type), call) {}

  void run(const Work& work) const override {
    for (const Piece& piece : pieces_)
      kernels::run(piece.plan, work.operand(piece.operand) + piece.from, work.result() + piece.to, work.share);
  }

 private:
  struct Piece {
    CopyPlan plan;
    Index operand = 0;
    Index from = 0;  // in bytes
    Index to = 0;
  };

  CopyKernel(CopyFunction copy, const Call& call) {
    Index tasks = 0;
    Index written = 0;
    reference::for_each_piece(call, [&](Index i, const View& from, const View& to) {
      pieces_.push_back({plan_copy(copy, from, to), i, address_of(from.data) - address_of(call.operands[i].data),
                         address_of(to.data) - address_of(call.results[0].data)});
      tasks = larger(tasks, pieces_.back().plan.tasks);
      written += to.size();
    });
    // Pieces that overwrite others must wait for them.
    if (written == call.results[0].size()) needs = Needs::for_tasks(tasks);
    needs.in_place = call.opcode == Opcode::copy;
  }

  SmallVector<Piece> pieces_;
};

}  // namespace xshape::detail::kernels
