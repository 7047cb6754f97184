// Bounded sizes at run time: from the actual sizes of an op's operands to those of its result.
#pragma once

#include "xshape/exec/walk_value.hpp"
#include "xshape/graph/computation.hpp"
#include "xshape/infer/instruction.hpp"

namespace xshape::detail::walk {

/// The result of one op on arrays: its actual sizes, which are marked as bounded where they were chosen at run time.
class Sizing {
 public:
  Sizing(const Module& module, const Function& function, const Instruction& instruction, Span<SizedView> operands)
      : module_(module), function_(function), instruction_(instruction), operands_(operands) {
    // A size other than the bound counts as chosen, wherever it came from.
    for (Index k = 0; k < operands.size(); ++k) {
      const Sizes& declared = function.instructions[instruction.operands[k]].shape.dims();
      for (Index i = 0; i < declared.size(); ++i)
        if (operands[k].sizes[i] != declared[i].size()) operands[k].chosen |= std::uint64_t{1} << i;
    }
  }

  /// Whether the result has the declared sizes, with nothing to work out.
  bool is_as_declared() const {
    if (instruction_.opcode == Opcode::set_dimension_size) return false;
    for (Index i = 0; i < operands_.size(); ++i)
      if (operands_[i].chosen != 0) return false;
    return true;
  }

  /// Crops those operands that must be as short as another.
  [[gnu::cold]] Result<DynShape> result() {
    const DynShape& declared = instruction_.shape;
    switch (instruction_.opcode) {
      case Opcode::set_dimension_size: return with_new_size();
      case Opcode::get_dimension_size: return declared;
      case Opcode::broadcast: return broadcast();
      case Opcode::reshape: return reshaped();
      case Opcode::bitcast:
        if (operands_[0].sizes == bounds(0)) return declared;
        return error("bitcast: {} has no fixed place in memory, being shorter than its bounds", {operands_[0].shape()});
      default: break;
    }
    // A size may have to travel from one operand through the first to a third.
    for (int pass = 0; pass < 2; ++pass) tie_operands();
    if (!outcome_) return outcome_.error();
    return inferred();
  }

  /// What is taken from the first operand ends where that does.
  [[gnu::cold]] AttributeMap attributes_within_operand() const {
    AttributeMap attributes = instruction_.attributes;
    const Dims& sizes = operands_[0].sizes;
    for (const Key key : {Key::slice, Key::slice_limits, Key::dynamic_slice_sizes, Key::slice_sizes}) {
      Dims list = attributes.list(key);
      for (Index i = 0; i < list.size(); ++i) list[i] = smaller(list[i], sizes[i]);
      if (!list.empty()) attributes.set(key, list);
    }
    if (attributes.has(Key::k)) attributes.set(Key::k, smaller(attributes.get(Key::k), sizes.back()));
    return attributes;
  }

 private:
  Dims bounds(Index operand) const { return function_.instructions[instruction_.operands[operand]].shape.sizes(); }

  Dim dim_of(Index operand, Index dimension) const {
    const Index size = operands_[operand].sizes[dimension];
    return operands_[operand].is_chosen(dimension) ? bounded(size) : Dim(size);
  }

  Sizes dims_of(Index operand) const {
    Sizes dims;
    for (Index i = 0; i < operands_[operand].rank(); ++i) dims.push_back(dim_of(operand, i));
    return dims;
  }

  [[gnu::cold]] Result<DynShape> with_new_size() const {
    const Index dimension = instruction_.attributes.get(Key::dimensions);
    const Index size = load(operands_[1].type, operands_[1].data).as_signed();
    const Index bound = instruction_.shape.dim(dimension).size();
    if (size < 0 || size > bound)
      return error("set-dimension-size: the size {} is not between 0 and the bound {} of dimension {} of {}",
                   {size, bound, dimension, instruction_.shape});
    Sizes dims = dims_of(0);
    dims[dimension] = bounded(size);
    return instruction_.shape.with_dims(dims);
  }

  [[gnu::cold]] DynShape broadcast() const {
    Sizes dims = instruction_.shape.sizes();
    const Dims places = instruction_.attributes.list(Key::dimensions);
    for (Index i = 0; i < places.size(); ++i) dims[places[i]] = dim_of(0, i);
    return instruction_.shape.with_dims(dims);
  }

  /// The bounds fall into groups of equal products, and so must the sizes. In each group one dimension gives way.
  [[gnu::cold]] Result<DynShape> reshaped() const {
    const Dims from = bounds(0);
    const Dims to = instruction_.shape.sizes();
    Sizes dims = to;
    if (to.contains(0)) return instruction_.shape.with_dims(dims);
    for (Index i = 0, o = 0; i < from.size();) {
      const Index first = o;
      Index taken = 1;
      Index given = 1;
      Index actual = 1;
      bool is_chosen = false;
      const auto take = [&] {
        taken *= from[i];
        actual *= operands_[0].sizes[i];
        is_chosen = is_chosen || operands_[0].is_chosen(i);
        ++i;
      };
      take();
      if (o < to.size()) given = to[o++];
      while (taken != given) taken < given ? take() : void(given *= to[o++]);
      while (o == to.size() && i < from.size()) take();
      if (i == from.size()) o = to.size();
      if (!is_chosen) continue;

      const Index yielding = yielding_dimension(first, o);
      const Index others = yielding < 0 ? 1 : given / to[yielding];
      if (yielding < 0 ? actual != 1 : actual % others != 0)
        return error("reshape: the elements of {} do not fill whole rows of {}",
                     {operands_[0].shape(), instruction_.shape});
      if (yielding >= 0) dims[yielding] = bounded(actual / others);
    }
    return instruction_.shape.with_dims(dims);
  }

  /// The first of these dimensions of the result that is marked; else the first that is longer than 1; else -1.
  Index yielding_dimension(Index first, Index end) const {
    for (Index i = first; i < end; ++i)
      if (instruction_.shape.dim(i).is_bounded()) return i;
    for (Index i = first; i < end; ++i)
      if (instruction_.shape.dim(i) != 1) return i;
    return -1;
  }

  /// Two dimensions that the op needs to be equal. One whose size is only its bound follows the other.
  [[gnu::cold]] void tie(Index a, Index a_dimension, Index b, Index b_dimension) {
    SizedView& first = operands_[a];
    SizedView& second = operands_[b];
    if (!first.is_chosen(a_dimension)) {
      if (second.is_chosen(b_dimension)) tie(b, b_dimension, a, a_dimension);
      return;
    }
    const Index size = first.sizes[a_dimension];
    if (second.is_chosen(b_dimension) ? second.sizes[b_dimension] != size : second.sizes[b_dimension] < size) {
      outcome_ = error("{}: at run time operand {} is {} and operand {} is {}, so their dimensions {} and {} differ",
                       {instruction_.opcode, a, first.shape(), b, second.shape(), a_dimension, b_dimension});
      return;
    }
    second.sizes[b_dimension] = size;
    second.chosen |= std::uint64_t{1} << b_dimension;
  }

  [[gnu::cold]] void tie(Index a, const Dims& a_dimensions, Index b, const Dims& b_dimensions) {
    for (Index i = 0; i < a_dimensions.size(); ++i) tie(a, a_dimensions[i], b, b_dimensions[i]);
  }

  /// Each dimension but `except`, among those of these operands that are not scalars.
  void tie_alike(Index first, Index end, Index except = -1) {
    while (first < end && operands_[first].rank() == 0) ++first;
    for (Index other = first + 1; other < end; ++other)
      for (Index i = 0; i < operands_[other].rank(); ++i)
        if (i != except) tie(first, i, other, i);
  }

  /// A window that is as long as the bound of the array's dimension is as long as that dimension.
  void tie_if_whole(Index dimension, Index window, Index window_dimension) {
    if (bounds(0)[dimension] == bounds(window)[window_dimension] && !operands_[window].is_chosen(window_dimension))
      tie(0, dimension, window, window_dimension);
  }

  [[gnu::cold]] void tie_operands() {
    const AttributeMap& attributes = instruction_.attributes;
    const Index count = operands_.size();
    const Index rank = operands_[0].rank();
    if (is_elementwise(instruction_.opcode)) return tie_alike(0, count);
    switch (instruction_.opcode) {
      case Opcode::map:
      case Opcode::reduce:
      case Opcode::reduce_window:
      case Opcode::sort: return tie_alike(0, count);
      case Opcode::concatenate: return tie_alike(0, count, attributes.get(Key::dimensions));
      case Opcode::cholesky: return tie(0, rank - 2, 0, rank - 1);
      case Opcode::triangular_solve:
        tie(0, range(0, rank - 2), 1, range(0, rank - 2));
        tie(0, rank - 2, 0, rank - 1);
        return tie(0, rank - 1, 1, attributes.get<TriangularSolveOptions>().left_side ? rank - 2 : rank - 1);
      case Opcode::dot: {
        const auto dims = attributes.get<DotDims>();
        return tie(0, joined(dims.lhs_batch, dims.lhs_contracting), 1, joined(dims.rhs_batch, dims.rhs_contracting));
      }
      case Opcode::convolution: {
        const auto dims = attributes.get<ConvDims>();
        if (attributes.get<ConvGroups>().feature == 1) tie(0, dims.input_feature, 1, dims.kernel_input_feature);
        return;
      }
      case Opcode::batch_norm_grad: tie(0, range(0, rank), 4, range(0, rank)); [[fallthrough]];
      case Opcode::batch_norm_inference:
      case Opcode::batch_norm_training:
        for (Index i = 1; i < count; ++i)
          if (operands_[i].rank() == 1) tie(0, attributes.get(Key::feature_index), i, 0);
        return;
      case Opcode::dynamic_update_slice:
        for (Index i = 0; i < rank; ++i) tie_if_whole(i, 1, i);
        return;
      case Opcode::select_and_scatter: return crop_source();
      case Opcode::gather: {
        const auto dims = attributes.get<GatherDims>();
        return tie(0, dims.operand_batching_dims, 1, dims.start_indices_batching_dims);
      }
      case Opcode::scatter: return tie_scatter(attributes.get<ScatterDims>(), count / 2);
      default: return;
    }
  }

  /// The source has an element for each window that the operand has now.
  [[gnu::cold]] void crop_source() {
    const auto window = instruction_.attributes.get<Window>();
    const DynShape scalar(operands_[0].type);
    const DynShape operand = operands_[0].shape();
    const auto windows = infer::reduce_window({operand}, {scalar}, window, ProgramShape{{scalar, scalar}, scalar});
    for (Index i = 0; windows && i < operand.rank(); ++i)
      if (!operands_[1].is_chosen(i)) operands_[1].sizes[i] = smaller(operands_[1].sizes[i], windows->dim(i).size());
  }

  [[gnu::cold]] void tie_scatter(const ScatterDims& dims, Index indices) {
    const Index update = indices + 1;
    tie_alike(0, indices);
    tie_alike(update, operands_.size());
    tie(0, dims.input_batching_dims, indices, dims.scatter_indices_batching_dims);
    tie(indices, complement({dims.index_vector_dim}, operands_[indices].rank()), update,
        complement(dims.update_window_dims, operands_[update].rank()));
    const Dims spanned = complement(joined(dims.inserted_window_dims, dims.input_batching_dims), operands_[0].rank());
    for (Index i = 0; i < spanned.size(); ++i) tie_if_whole(spanned[i], update, dims.update_window_dims[i]);
  }

  /// The op's own rule, on the operands as they are now.
  [[gnu::cold]] Result<DynShape> by_rule(bool with_marks) const {
    Vector<DynShape> shapes;
    for (Index i = 0; i < operands_.size(); ++i)
      shapes.push_back(with_marks ? DynShape(operands_[i].type, dims_of(i)) : operands_[i].shape());
    Vector<ProgramShape> callees;
    for (const Index callee : instruction_.callees) callees.push_back(module_.functions[callee].program_shape());
    const AttributeMap attributes = attributes_within_operand();
    const bool has_declared = rules::needs_declared(instruction_.opcode) || instruction_.opcode == Opcode::map;
    return module_.brought.rule_of(instruction_.opcode)(
        {instruction_.opcode, shapes, attributes, callees, has_declared, instruction_.shape});
  }

  [[gnu::cold]] Result<DynShape> inferred() const {
    const Result<DynShape> sized = by_rule(false);
    if (!sized) return error("{} (these are the sizes at run time)", {sized.error()});
    const Result<DynShape> marked = by_rule(true);
    return combined(instruction_.shape, *sized, marked ? *marked : *sized);
  }

  [[gnu::cold]] static DynShape combined(const DynShape& declared, const DynShape& sized, const DynShape& marked) {
    Vector<DynShape> elements;
    for (Index i = 0; i < declared.elements().size(); ++i)
      elements.push_back(combined(declared.elements()[i], sized.elements()[i], marked.elements()[i]));
    if (declared.is_tuple()) return DynShape::tuple_of(detail::move(elements));
    Sizes dims = sized.sizes();
    for (Index i = 0; i < dims.size(); ++i)
      if (marked.dim(i).is_bounded() || dims[i] != declared.dim(i).size()) dims[i] = bounded(dims[i].size());
    return declared.with_dims(dims);
  }

  const Module& module_;
  const Function& function_;
  const Instruction& instruction_;
  Span<SizedView> operands_;
  Result<void> outcome_;
};

}  // namespace xshape::detail::walk
