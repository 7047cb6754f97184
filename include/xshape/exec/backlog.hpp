// The ops that a walk has sized but not yet computed. They become one function of static sizes, which is planned like
// any other, so a program with bounded sizes gets the kernels and their fusion.
//
// In `tanh(dot(x, w))` with a bounded x, both ops wait here with the sizes of this run. They run when the walk needs an
// element: for its result, a branch, a loop's test, a size that is data, or an op that it computes itself.
#pragma once

#include "xshape/exec/plan_cache.hpp"
#include "xshape/exec/walk_value.hpp"

namespace xshape::detail::walk {

class Backlog {
 public:
  /// With no `plans`, it wants nothing.
  Backlog(const Module& module, const PlanCache* plans, const RunOptions& options, MemoryBudget& budget)
      : module_(module), plans_(plans), options_(options), budget_(budget) {}

  /// A few elements are computed sooner than planned.
  bool wants(Span<const Value> operands, const Stored& result) const {
    constexpr Index least_elements = 1024;
    Vector<View> arrays;
    append_views(result, arrays);
    bool pays = false;
    for (const Value& operand : operands) {
      if (!operand->is_array()) return false;
      pays = pays || operand->is_awaited;
      arrays.push_back(operand->view);
    }
    for (const View& array : arrays) pays = pays || element_count(array.shape()) >= least_elements;
    return pays && plans_ != nullptr;
  }

  /// `op` is `original` with the attributes of this run. It reads the `cropped` corner of each operand, and `result`
  /// awaits it.
  [[gnu::cold]] Result<void> add(const Instruction& original, Instruction op, Span<const Value> operands,
                                 Span<const SizedView> cropped, const Value& result) {
    op.operands = {};
    for (Index i = 0; i < operands.size(); ++i) op.operands.push_back(corner_of(operands[i], cropped[i].sizes));
    op.shape = shape_of(*result);
    key_.push_back(address_of(reinterpret_cast<const std::byte*>(&original)));
    const Index id = append(detail::move(op));
    if (result->is_array()) await(result, id);
    for (Index i = 0; i < result->elements.size(); ++i) {
      const Value& element = result->elements[i];
      await(element, append({Opcode::get_tuple_element, shape_of(*element), {id}, AttributeMap().set(Key::index, i)}));
    }
    return function_.instructions.size() < most_instructions ? Result<void>() : run();
  }

  /// Computes the awaited values that the walk still holds.
  [[gnu::noinline, gnu::cold]] Result<void> run() {
    if (awaited_.empty()) return {};
    Vector<View> inputs, outputs;
    Dims wanted;
    for (const Value& input : inputs_) {
      if (input->constant < 0) inputs.push_back(input->view);
      input->instruction = -1;
    }
    for (const Value& value : awaited_) {
      const Index id = std::exchange(value->instruction, -1);
      value->is_awaited = false;
      if (value->has_one_owner()) continue;
      XSHAPE_RETURN_IF_ERROR(allocate(*value, budget_));
      outputs.push_back(value->view);
      wanted.push_back(id);
    }
    function_.root = append({Opcode::tuple, DynShape::tuple(function_.shapes(wanted)), wanted});

    Result<Shared<Engine>> engine = plans_->find([&](const Dims& key, const Engine&) { return key == key_; });
    if (!*engine) engine = plans_->add(module_, function_, key_);
    Result<void> done = engine ? (*engine)->run(inputs, outputs, {{}, &workspace_}, options_, nullptr) : engine.error();
    function_ = {};
    key_ = {};
    inputs_ = awaited_ = {};
    return done;
  }

 private:
  static constexpr Index most_instructions = 1024;

  [[gnu::cold]] static DynShape shape_of(const Stored& value) {
    Vector<DynShape> elements;
    for (const Value& element : value.elements) elements.push_back(shape_of(*element));
    return value.is_array() ? value.view.shape() : DynShape::tuple(elements);
  }

  /// Equal keys stand for equal functions: the attributes follow from the original instruction and the sizes.
  [[gnu::noinline, gnu::cold]] Index append(Instruction instruction) {
    const Dims sizes = instruction.shape.sizes();
    key_.append(
        Dims{static_cast<Index>(instruction.opcode), instruction.number, sizes.size(), instruction.operands.size()});
    key_.append(joined(sizes, instruction.operands));
    function_.instructions.push_back(detail::move(instruction));
    return function_.instructions.size() - 1;
  }

  void await(const Value& value, Index id) {
    value->instruction = id;
    value->is_awaited = true;
    awaited_.push_back(value);
  }

  [[gnu::cold]] Index corner_of(const Value& value, const Dims& sizes) {
    const DynShape whole = value->view.shape();
    if (value->instruction < 0) {
      const bool is_constant = value->constant >= 0;
      const Index number = is_constant ? value->constant : function_.parameters.size();
      value->instruction =
          append({.opcode = is_constant ? Opcode::constant : Opcode::parameter, .shape = whole, .number = number});
      if (!is_constant) function_.parameters.push_back(value->instruction);
      inputs_.push_back(value);
    }
    if (sizes == value->view.sizes) return value->instruction;
    const Slice corner{Dims::filled(sizes.size(), 0), sizes, Dims::filled(sizes.size(), 1)};
    return append({Opcode::slice, whole.with_dims(sizes), {value->instruction}, AttributeMap().set(corner)});
  }

  const Module& module_;
  const PlanCache* plans_;
  const RunOptions& options_;
  MemoryBudget& budget_;
  Function function_;
  Dims key_;
  Vector<Value> inputs_;
  Vector<Value> awaited_;
  Block workspace_;
};

}  // namespace xshape::detail::walk
