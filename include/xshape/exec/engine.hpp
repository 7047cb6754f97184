// What an Executable runs, behind one interface: so only a file that calls `compile` holds the planner.
#pragma once

#include "xshape/exec/arguments.hpp"
#include "xshape/literal/handle.hpp"
#include "xshape/literal/memory_budget.hpp"
#include "xshape/plan/options.hpp"
#include "xshape/shape/program_shape.hpp"

namespace xshape {

struct StepTime {
  Text name{};
  double seconds = 0;
};

namespace detail {

/// The memory of one run: the caller's, or a block that grows.
struct Workspace {
  /// Aligned. `bytes` includes the room to align.
  Result<std::byte*> at_least(std::int64_t bytes, std::int64_t memory_budget) {
    if (memory_budget > 0 && bytes > memory_budget)
      return error("run: {} bytes of memory are needed, but the memory budget is {} bytes", {bytes, memory_budget});
    if (own == nullptr) {
      if (lent.size() >= bytes) return aligned(lent.data());
      return error("run: the workspace has {} bytes, but these arguments need {}", {lent.size(), bytes});
    }
    if (own->size() < bytes) {
      *own = Block();
      MemoryBudget budget(memory_budget);
      auto grown = allocate_block(bytes, budget);
      if (!grown) return grown.error();
      *own = detail::move(*grown);
    }
    return own->data();
  }

  Span<std::byte> lent{};
  Block* own = nullptr;
};

/// Does not change as it runs.
class Engine : public Counted {
 public:
  explicit Engine(ProgramShape shape) : program_shape(detail::move(shape)) {
    for (const DynShape& parameter : program_shape.parameters) append_arrays(parameter, input_shapes);
    append_arrays(program_shape.result, output_shapes);
  }

  /// `times`, if given, receives the time of each step.
  virtual Result<void> run(Span<const View> inputs, Span<const View> outputs, Workspace workspace,
                           const RunOptions& options, Vector<StepTime>* times) const = 0;

  /// The arguments have been checked.
  virtual Result<Literal> run(Span<const Literal> arguments, Workspace workspace, const RunOptions& options) const = 0;

  /// The engine for inputs of these sizes, which have been checked. It reads no data.
  virtual Result<Shared<Engine>> engine_for(Span<const View> /*inputs*/) const { return Shared<Engine>(this); }

  /// The same for parameters of these shapes.
  Result<Shared<Engine>> specialized(Span<const DynShape> shapes) const {
    Vector<DynShape> arrays;
    for (const DynShape& shape : shapes) append_arrays(shape, arrays);
    Vector<View> blanks;
    for (const DynShape& array : arrays) blanks.push_back({array.element_type(), nullptr, array.sizes()});
    return engine_for(blanks);
  }

  ProgramShape program_shape;
  Vector<DynShape> input_shapes;
  Vector<DynShape> output_shapes;
  std::int64_t workspace_bytes = 0;
};

}  // namespace detail
}  // namespace xshape
