// Chooses how each op on arrays is run: as a view, by a kernel, or else by the reference evaluator.
#pragma once

#include "xshape/kernels/map/program.hpp"
#include "xshape/kernels/reduce/arg_reduce.hpp"
#include "xshape/kernels/reduce/pool.hpp"
#include "xshape/kernels/reduce/reduce.hpp"
#include "xshape/plan/arg_reducer.hpp"
#include "xshape/plan/moves.hpp"
#include "xshape/plan/runnable.hpp"

namespace xshape::detail::plan {

inline bool is_half(ElementType type) { return type == ElementType::f16 || type == ElementType::bf16; }

inline bool all_have_type(const Leaves& operands, ElementType type, Index first, Index end) {
  for (Index i = first; i < end; ++i)
    if (operands[i].type != type) return false;
  return true;
}

inline bool has_elementwise_kernel(const Node& node) {
  using kernels::Program;
  const ElementType result = node.results[0].type;
  if (node.opcode == Opcode::iota)
    return Program::supports(result) && node.results[0].count() <= (is_half(result) ? 1 << 24 : INT32_MAX);
  const ElementType type = node.operands.back().type;
  if (!Program::supports(type) || !Program::supports(result)) return false;
  if (node.opcode == Opcode::convert) return Program::supports_convert(type, result);
  if (node.opcode == Opcode::bitcast_convert) return true;
  if (!all_have_type(node.operands, type, node.opcode == Opcode::select ? 1 : 0, node.operands.size())) return false;
  if (node.opcode == Opcode::compare) return true;
  return (result == type || node.opcode == Opcode::is_finite) && Program::supports(node.opcode, type);
}

/// Along a dimension where no operand varies, the op is computed once and the result is broadcast.
inline Access elementwise(Dataflow& flow, Opcode opcode, Leaves operands, ElementType type, const Dims& sizes,
                          const AttributeMap& attributes = {}) {
  Dims varying = Dims::filled(sizes.size(), 1);
  for (const Access& operand : operands)
    for (Index i = 0; i < operand.rank(); ++i)
      if (operand.strides[i] != 0) varying[i] = sizes[i];
  for (Access& operand : operands) operand = streamable(flow, stretched(operand, varying));

  Node node{Kind::elementwise, opcode, detail::move(operands), {dense(type, varying)}, attributes};
  if (!has_elementwise_kernel(node)) node.kind = Kind::reference;
  return stretched(flow.add(detail::move(node))[0], sizes);
}

inline Access converted(Dataflow& flow, const Access& operand, ElementType type) {
  return operand.type == type ? operand : elementwise(flow, Opcode::convert, {operand}, type, operand.sizes);
}

/// f16 and bf16 as f32, which holds them exactly.
inline Access widened(Dataflow& flow, const Access& operand) {
  return is_half(operand.type) ? converted(flow, operand, ElementType::f32) : operand;
}

inline Access iota(Dataflow& flow, const Access& result, Index dimension) {
  Node node{Kind::elementwise, Opcode::iota, {}, {dense(result.type, {result.sizes[dimension]})}};
  node.attributes.set(Key::iota_dimension, 0);
  if (!has_elementwise_kernel(node)) node.kind = Kind::reference;
  const Access line = flow.add(detail::move(node))[0];
  flow.arrays[line.array].is_iota = true;
  return broadcast(line, result.sizes, {dimension});
}

inline Access reduced(Dataflow& flow, Opcode fold, const Access& operand, const Access& init, const Dims& dimensions) {
  const Access result = dense(operand.type, permute(operand.sizes, complement(dimensions, operand.rank())));
  Node node{Kind::reduce, fold, {streamable(flow, operand), init}, {result}};
  node.attributes.set(Key::dimensions, dimensions);
  return flow.add(detail::move(node))[0];
}

/// One instruction. Each of the private functions returns no leaves where it does not apply.
class Lowering {
 public:
  Lowering(Dataflow& flow, const Module& module, const Instruction& instruction, const Leaves& operands)
      : flow_(flow),
        module_(module),
        instruction_(instruction),
        attributes_(instruction.attributes),
        operands_(operands),
        results_(dense_leaves(instruction.shape)) {}

  Leaves results() {
    bool any_result = false;
    bool all_operands = true;
    for (const Access& result : results_) any_result = any_result || result.count() != 0;
    for (const Access& operand : operands_) all_operands = all_operands && operand.count() != 0;
    if (!any_result) return results_;

    Leaves fast;
    if (all_operands || instruction_.opcode == Opcode::concatenate) fast = as_move();
    if (all_operands && fast.empty()) fast = as_kernel();
    return fast.empty() ? as_reference() : fast;
  }

 private:
  Leaves as_move() {
    const Access& result = results_[0];
    if (operands_.empty() || !instruction_.shape.is_array() || operands_[0].type != result.type) return {};
    const Access& operand = operands_[0];
    const auto first_have_the_type = [&](Index count) { return all_have_type(operands_, result.type, 0, count); };
    const Dims dimensions = attributes_.list(Key::dimensions);
    switch (instruction_.opcode) {
      case Opcode::convert:
      case Opcode::bitcast_convert:
      case Opcode::copy: return {operand};
      case Opcode::reshape: return {reshaped(flow_, operand, result.sizes)};
      case Opcode::broadcast: return {broadcast(operand, result.sizes, dimensions)};
      case Opcode::transpose: return {transposed(operand, dimensions)};
      case Opcode::reverse: return {reversed(operand, dimensions)};
      case Opcode::slice: return {sliced(operand, attributes_.get<Slice>(), result.sizes)};
      case Opcode::dynamic_slice: return {dynamically_sliced(flow_, operands_, result)};
      case Opcode::dynamic_update_slice:
        if (!first_have_the_type(2)) return {};
        return {updated(flow_, operands_, result)};
      case Opcode::concatenate:
        if (!first_have_the_type(operands_.size())) return {};
        return {concatenated(flow_, operands_, dimensions[0], result)};
      case Opcode::pad:
        if (!first_have_the_type(2) || crops(attributes_.get<Padding>())) return {};
        return {padded(flow_, operand, operands_[1], attributes_.get<Padding>(), result)};
      default: return {};
    }
  }

  Leaves as_kernel() {
    const Opcode opcode = instruction_.opcode;
    const Access& result = results_[0];
    if (is_elementwise(opcode) || (opcode == Opcode::bitcast_convert && operands_[0].rank() == result.rank()))
      return {elementwise(flow_, opcode, operands_, result.type, result.sizes, attributes_)};
    switch (opcode) {
      case Opcode::iota: return {iota(flow_, result, attributes_.get(Key::iota_dimension))};
      case Opcode::reduce: return results_.size() == 2 ? as_arg_reduce() : as_reduce();
      case Opcode::reduce_window: return as_pool();
      case Opcode::dot: return is_integer(result.type) ? as_integer_dot() : as_matrix();
      case Opcode::convolution: return as_matrix();
      default: return {};
    }
  }

  const Function& callee() const { return module_.functions[instruction_.callees[0]]; }

  /// The one binary op of a reduction of one operand, or Opcode::call.
  Opcode fold() const {
    const bool is_plain = results_.size() == 1 && all_have_type(operands_, results_[0].type, 0, 2);
    return is_plain ? sole_opcode(callee()) : Opcode::call;
  }

  Leaves as_reduce() {
    if (!kernels::supports_reduce(fold(), results_[0].type)) return {};
    return {reduced(flow_, fold(), operands_[0], operands_[1], attributes_.list(Key::dimensions))};
  }

  Leaves as_arg_reduce() {
    const Dims dimensions = attributes_.list(Key::dimensions);
    const Access& values = operands_[0];
    const Access& indices = operands_[1];
    const ElementType wide = is_half(values.type) ? ElementType::f32 : values.type;
    if (dimensions.size() != 1 || !kernels::supports_arg_reduce(wide, indices.type)) return {};

    Dims counting = Dims::filled(indices.rank(), 0);
    counting[dimensions[0]] = 1;
    const Array& line = flow_.arrays[indices.array];
    if (!line.is_iota || line.type != indices.type || line.count > INT32_MAX) return {};
    if (indices.offset != 0 || indices.strides != counting) return {};

    const std::byte* first_value = flow_.data_of(operands_[2]);
    const std::byte* first_index = flow_.data_of(operands_[3]);
    if (first_value == nullptr || first_index == nullptr || load(indices.type, first_index).integer != 0) return {};

    for (const Opcode extreme : {Opcode::maximum, Opcode::minimum}) {
      if (!loses_to_all(extreme, operands_[2].type, first_value)) continue;
      if (!is_arg_reducer(callee(), extreme, values.type)) continue;
      const Leaves wide_results = {dense(wide, results_[0].sizes), results_[1]};
      const Leaves found = flow_.add({Kind::arg_reduce, extreme, {widened(flow_, values)}, wide_results, attributes_});
      return {converted(flow_, found[0], results_[0].type), found[1]};
    }
    return {};
  }

  Leaves as_pool() {
    const Access& result = results_[0];
    const ElementType wide = is_half(result.type) ? ElementType::f32 : result.type;
    if (!kernels::supports_pool(fold(), wide)) return {};
    const auto window = attributes_.get<Window>();
    for (const Index dilation : window.base_dilation)
      if (dilation != 1) return {};
    const Leaves operands = {made_dense(flow_, widened(flow_, operands_[0])), widened(flow_, operands_[1])};
    const Leaves pooled = flow_.add({Kind::pool, fold(), operands, {dense(wide, result.sizes)}, attributes_});
    return {converted(flow_, pooled[0], result.type)};
  }

  Leaves as_matrix() {
    const Access& result = results_[0];
    if (instruction_.opcode == Opcode::convolution && result.rank() > 5) return {};
    ElementType wide = ElementType::f32;
    for (const Access* access : {&operands_[0], &operands_[1], &result}) {
      if (!is_floating(access->type)) return {};
      if (access->type == ElementType::f64) wide = ElementType::f64;
    }
    const Leaves operands = {converted(flow_, operands_[0], wide), converted(flow_, operands_[1], wide)};
    const Node node{Kind::matrix, instruction_.opcode, operands, {dense(wide, result.sizes)}, attributes_};
    return {converted(flow_, flow_.add(node)[0], result.type)};
  }

  /// A sum of products over (batch, lhs's own, contracted, rhs's own) dimensions. The two nodes fuse into one step.
  Leaves as_integer_dot() {
    if (!is_integer(operands_[0].type) || !is_integer(operands_[1].type)) return {};
    const ElementType type = results_[0].type;
    const auto dims = attributes_.get<DotDims>();
    const Dims lhs_own = complement(joined(dims.lhs_batch, dims.lhs_contracting), operands_[0].rank());
    const Dims rhs_own = complement(joined(dims.rhs_batch, dims.rhs_contracting), operands_[1].rank());
    const Access lhs = transposed(operands_[0], joined(joined(dims.lhs_batch, lhs_own), dims.lhs_contracting));
    const Access rhs = transposed(operands_[1], joined(joined(dims.rhs_batch, dims.rhs_contracting), rhs_own));
    const Dims sizes = joined(lhs.sizes, permute(operands_[1].sizes, rhs_own));
    Checked bytes = byte_width(type);
    for (const Index size : sizes) bytes *= size;
    if (bytes.overflowed) return {};

    const Index first_contracted = lhs.rank() - dims.lhs_contracting.size();
    const Dims rhs_places = joined(range(0, dims.rhs_batch.size()), range(first_contracted, sizes.size()));
    const Leaves factors = {broadcast(converted(flow_, lhs, type), sizes, range(0, lhs.rank())),
                            broadcast(converted(flow_, rhs, type), sizes, rhs_places)};
    const Access products = elementwise(flow_, Opcode::multiply, factors, type, sizes);
    return {reduced(flow_, Opcode::add, products, flow_.zero(type), range(first_contracted, lhs.rank()))};
  }

  Leaves as_reference() {
    Node node{Kind::reference, instruction_.opcode, operands_, results_, attributes_};
    if (node.opcode == Opcode::get_dimension_size)  // it reads no element, so it can be folded
      node.operands[0] = stretched(flow_.zero(operands_[0].type), operands_[0].sizes);
    node.callees.append(instruction_.callees);
    return flow_.add(detail::move(node));
  }

  Dataflow& flow_;
  const Module& module_;
  const Instruction& instruction_;
  const AttributeMap& attributes_;
  const Leaves& operands_;
  const Leaves results_;
};

}  // namespace xshape::detail::plan
