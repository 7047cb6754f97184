// The kernel of the elementwise ops: of one, or of many that a plan has fused.
#pragma once

#include <cstdint>

#include "xshape/kernels/kernel.hpp"
#include "xshape/kernels/map/evaluator.hpp"
#include "xshape/reference/elementwise.hpp"

namespace xshape::detail::kernels {

class MapKernel : public Kernel {
 public:
  static constexpr const char* name = "map";
  static constexpr Role role = Role::map;
  static constexpr OpcodeSet opcodes = OpcodeSet::elementwise() | OpcodeSet::of({Opcode::bitcast_convert});

  static constexpr Working working(const Signature& op) {
    const Opcode opcode = op.opcode;
    const ElementType from = op.operand;
    const ElementType to = op.result;
    bool serves = Program::supports(from) && Program::supports(to);
    if (opcode == Opcode::convert) {
      serves = from != to && Program::supports_convert(from, to);
    } else if (opcode == Opcode::bitcast_convert) {
      serves = serves && byte_width(from) == byte_width(to);
    } else if (opcode == Opcode::compare || opcode == Opcode::is_finite) {
      serves = to == ElementType::pred && Program::supports(opcode, from);
    } else {
      const bool masks = opcode == Opcode::bit_and && is_floating(from) && lane_type(from) == from;  // only a plan asks
      serves = (masks || Program::supports(opcode, from)) && (from == to || (is_floating(from) && is_floating(to)));
      return serves ? Working{from} : Working{};
    }
    return serves ? Working{from, to} : Working{};
  }

  static constexpr void add_tools(Tools& tools, const Signature& op) {
    Program program;
    Program::Value x[3];
    for (int i = 0; i < info(op.opcode).arity; ++i)
      x[i] = program.input(i == 0 && op.opcode == Opcode::select ? ElementType::pred : op.operand, {});
    tools.add(program, op.opcode == Opcode::iota ? program.iota(op.result, {}).stored : program.apply(op, x).stored);
  }

  template <class Scope>
  MapKernel(Scope, const Call& call)
      : MapKernel(toolbox<MapKernel, Scope>(), program_of(call), call.results[0].sizes) {}

  /// The operands are the program's inputs, and the results its outputs.
  MapKernel(const Toolbox& tools, const Program& program, const Dims& sizes) {
    ElementwisePlanner(plan, tools, program, sizes, range(0, sizes.size())).plan();
    needs = Needs::for_tasks(tasks(), plan.scratch_bytes);
  }

  void run(const Work& work) const final {
    const Range mine = work.share.of(tasks());
    const Index first = mine.begin * elements_in_task;
    Evaluator(plan, work.operands, work.results, work.scratch)
        .run(first, smaller(plan.size, mine.end * elements_in_task) - first);
  }

  ElementwisePlan plan;

 protected:
  static Program program_of(const Call& call) {
    const View& result = call.results[0];
    Program program;
    Program::Value x[3];
    for (int i = 0; i < info(call.opcode).arity; ++i)
      x[i] = program.input(call.operands[i].type, reference::stretched(call, i).strides);
    Dims counting = Dims::filled(result.rank(), 0);
    if (call.opcode == Opcode::iota) counting[call.attributes.get(Key::iota_dimension)] = 1;
    program.output(
        call.opcode == Opcode::iota ? program.iota(result.type, counting) : program.apply(signature_of(call), x),
        result.strides);
    return program;
  }

 private:
  Index tasks() const { return divide_up(plan.size, elements_in_task); }
};

/// A map of no operands.
struct IotaKernel : MapKernel {
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::iota});

  static constexpr Working working(const Signature& op) {
    return Program::supports(op.result) ? Working{op.result} : Working{};
  }

  /// It counts in 32 bits, and a half passes through f32.
  static bool accepts(const Call& call) {
    const View& result = call.results[0];
    return result.sizes[call.attributes.get(Key::iota_dimension)] <= (is_half(result.type) ? 1 << 24 : INT32_MAX);
  }

  template <class Scope>
  IotaKernel(Scope, const Call& call)
      : MapKernel(toolbox<IotaKernel, Scope>(), program_of(call), call.results[0].sizes) {}
};

}  // namespace xshape::detail::kernels
