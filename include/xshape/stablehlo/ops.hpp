// Records an op of StableHLO or of chlo. Most are an instruction of the same meaning; this file has the ways in which
// the rest differ.
#pragma once

#include "xshape/ops/collective.hpp"
#include "xshape/stablehlo/read_op.hpp"
#include "xshape/stablehlo/site.hpp"

namespace xshape::detail::stablehlo {

template <class V>
class OpSite : public Site {
 public:
  using Site::Site;

  [[gnu::noinline]] bool run() {
    if (op_.kind == Kind::annotation) return true;
    if (op_.kind == Kind::constant) return its_constant();
    if (op_.kind == Kind::top_k) return start_of_sort();
    if ((op_.stretches && !stretch_operands()) || (op_.kind == Kind::sized_op && !take_sizes())) return false;
    if (is_deferred_) return defer();
    if (op_.kind == Kind::special) return special_function();
    if (!older_forms()) return false;
    instruction_.operands = recording_.ids_of(operands_);
    return !recorder_.ok() || record();
  }

 private:
  bool its_constant() {
    const Constant& value = recording_.tree.constants[op_.constant];
    if (op_.name != "constant_like") return has_operands(0) && give(constant(value, op_.numbers));
    if (!has_operands(1)) return false;
    if (!op_.numbers.empty()) return fail("its value must be a scalar");
    return has_static_operands() ? give(constant(value, operand(0).sizes())) : defer();
  }

  bool special_function() {
    if (!has_operands(SpecialFunctions<V>::arity(op_.name))) return false;
    const DynShape shape = operand(0);
    const Kinds kinds = op_.name == "square" || op_.name == "conj" ? number_kinds : float_kind;
    if (!is_one_of(shape.element_type(), kinds) || !compatible(shape, operand(operands_.size() - 1)))
      return fail("it cannot take {}", {shape});
    const Dims ids = recording_.ids_of(operands_);
    return give(SpecialFunctions<V>::apply(op_.name, {recorder_, ids[0]}, {recorder_, ids.back()}, shape.element_type())
                    .id_in(recorder_));
  }

  /// (arrays, an initial value for each) -> the first of each in the comparator's order. On a CPU that is exact in XLA
  /// too.
  bool start_of_sort() {
    const Index count = types_.size(), axis = op_.numbers[0];
    Dims length;
    if (op_.name != "custom_call" && !take_numbers(length)) return false;
    if (!has_operands(2 * count)) return false;
    if (is_deferred_ || !has_static_operands()) return defer();
    if (count == 0 || functions_.size() != 1 || axis < 0 || axis >= smaller(types_[0].rank(), operand(0).rank()))
      return fail("ApproxTopK needs a comparator, results, and one of their dimensions");
    operands_.resize(count);
    const AttributeMap how = recording::along({axis}).set(Key::is_stable, true);
    const Id sorted = recorder_.add(Opcode::sort, recording_.ids_of(operands_), how, {functions_[0].function});
    Dims starts;
    for (const BareValue& each : recording::unpacked(BareValue(recorder_, sorted))) {
      if (!recorder_.ok()) return true;
      const Index kept = length.empty() ? types_[0].dims()[axis].size() : length[0];
      starts.push_back(recording::part_along(each, axis, 0, kept).id_in(recorder_));
    }
    return give(recording_.packed(starts));
  }

  /// Their last dimensions line up, unless the op says where those of the lower rank lie.
  bool stretch_operands() {
    if (is_deferred_ = !has_static_operands(); is_deferred_) return true;
    Index rank = 0;
    for (Index i = 0; i < operands_.size(); ++i) rank = larger(rank, operand(i).rank());
    Sizes sizes = Sizes::filled(rank, 1);
    Vector<Dims> placements;
    for (Index i = 0; i < operands_.size(); ++i) {
      const Index own = operand(i).rank();
      const Dims& places =
          placements.push_back(own < rank && !op_.numbers.empty() ? op_.numbers : range(rank - own, rank));
      if (places.size() != own || !rules::are_dimensions(places, rank))
        return fail("{} cannot lie along the dimensions {} of {}", {operand(i), places, rank});
      for (Index d = 0; d < own; ++d)
        if (operand(i).dims()[d] != 1) sizes[places[d]] = operand(i).dims()[d];
    }
    for (Index i = 0; i < operands_.size(); ++i) {
      if (const auto shape = infer::broadcast_in_dim(operand(i), sizes, placements[i]); !shape)
        return fail(shape.error());
      if (operand(i).dims() == sizes) continue;
      const Id stretched = Lowering(recorder_).stretch(recording_.id_of(operands_[i]), placements[i], sizes, {}, {});
      operands_[i] = {recorder_.node(stretched)};
    }
    return true;
  }

  bool take_lists(Span<const Key> last_first) {
    for (const Key key : last_first) {
      Dims numbers;
      if (!take_numbers(numbers)) return false;
      key == Key::window_padding_low ? AttributeReader::set_edges(instruction_.attributes, numbers)
                                     : void(instruction_.attributes.set(key, numbers));
    }
    return true;
  }

  bool take_sizes() {
    const SmallVector<Key> keys = keys_in_operands(op_.opcode);
    if (keys.empty()) return take_shapes(larger(types_.size() - 1, 0));
    if (op_.opcode != Opcode::slice) return take_lists(keys);
    if (!has_operands(4)) return false;
    return operands_[1].has_numbers() || !recording_.folds ? take_lists(keys) : take_window();
  }

  /// Where the starts of a slice are data, it is a dynamic slice, whose sizes must be known all the same.
  bool take_window() {
    const Item starts = operands_[1], limits = operands_[2];
    Dims strides, sizes = instruction_.shape.sizes();
    if (!take_numbers(strides)) return false;
    if (limits.offset && limits.base.scope == starts.node.scope && limits.base.id == starts.node.id) {
      operands_.back() = {{}, limits.offset};
    } else if (instruction_.shape.is_static()) {
      operands_.back() = {{}, Known::of(Literal::from<s64>({sizes.size()}, sizes))};
    } else {
      operands_.back() = {};
    }
    instruction_.opcode = Opcode::dynamic_slice;
    instruction_.attributes = {};
    return take_lists({Key::dynamic_slice_sizes}) && (is_deferred_ || strides == Dims::filled(strides.size(), 1) ||
                                                      fail("with starts that are data, strides must be 1"));
  }

  /// `dot` and `broadcast` leave their dimensions unsaid.
  bool older_forms() {
    if (op_.name == "dot") {
      if (!has_operands(2)) return false;
      instruction_.attributes.set(DotDims{{operand(0).rank() - 1}, {0}});
    } else if (op_.name == "broadcast") {
      if (!has_operands(1)) return false;
      const DynShape shape = operand(0).with_dims(joined(Sizes(op_.numbers), operand(0).dims()));
      if (!compatible(shape, instruction_.shape))
        return fail("the result is declared as {}, but the sizes {} give {}", {instruction_.shape, op_.numbers, shape});
      instruction_.shape = shape;
      instruction_.attributes.set(Key::dimensions, range(op_.numbers.size(), shape.rank()));
    }
    return true;
  }

  bool record() {
    AttributeMap& map = instruction_.attributes;
    Dims& ids = instruction_.operands;
    const Index rank = ids.empty() ? 0 : operand(0).rank();
    switch (instruction_.opcode) {
      case Opcode::while_loop:
      case Opcode::opt_barrier: return control({recorder_.add(Opcode::tuple, ids)}, true);
      case Opcode::conditional:
        return has_operands(1) &&
               control(joined(ids, Dims::filled(functions_.size(), recorder_.add(Opcode::tuple, {}))), false);
      case Opcode::infeed: return infeed();
      case Opcode::outfeed:
        if (ids.size() > 2 || ids.size() == 1)
          ids = {recording_.packed(reference::first_of(ids, ids.size() - 1)), ids.back()};
        break;
      case Opcode::all_to_all: return all_to_all();
      case Opcode::broadcast: return has_operands(1) && broadcast();
      case Opcode::sort:
        if (const Index axis = map.get(Key::dimensions, Index{-1}); axis < 0) map.set(Key::dimensions, axis + rank);
        break;
      case Opcode::convolution:
        if (const Dims spatial = map.list(Key::kernel_spatial);
            ids.size() == 2 && rules::are_dimensions(spatial, operand(1).rank()))
          map.set(Key::window, permute(operand(1).sizes(), spatial));
        break;
      case Opcode::convert:
      case Opcode::bitcast_convert:
        if (const ElementType type = instruction_.shape.element_type();
            ids.size() == 1 && !instruction_.shape.is_static()) {
          const auto shape =
              op_.name == "convert" ? infer::convert(operand(0), type) : infer::bitcast_convert(operand(0), type);
          if (shape) instruction_.shape = *shape;
        }
        break;
      case Opcode::reduce:
      case Opcode::reduce_window:
      case Opcode::scatter: promote_operands(); break;
      default: break;
    }
    return plain();
  }

  /// A reducer may work in a wider type than its operands have. A scatter's indices stand between those.
  void promote_operands() {
    if (functions_.size() != 1) return;
    const Vector<DynShape> parameters = recorder_.signature(functions_[0]).parameters;
    const Index indices = op_.opcode == Opcode::scatter ? 1 : 0;
    for (Index p = 0; p < parameters.size() && parameters.size() + indices == operands_.size(); ++p) {
      const Index i = 2 * p < parameters.size() ? p : p + indices;
      const ElementType from = operand(i).element_type(), to = parameters[p].element_type();
      if (bit_width(to) > bit_width(from) && info(to).kind == info(from).kind)
        instruction_.operands[i] =
            recorder_.add({Opcode::convert, operand(i).with_element_type(to), {instruction_.operands[i]}});
    }
  }

  bool plain() {
    const Opcode opcode = instruction_.opcode;
    for (const Closure& function : functions_) {
      if (!function.captured.empty()) return fail("its region uses a value from outside that is no constant");
      instruction_.callees.push_back(function.function);
    }
    const bool is_declared = instruction_.shape.is_static() || rules::needs_declared(opcode);
    const Result<DynShape> shape = recorder_.infer(instruction_, is_declared);
    // HLO's other rules refuse some sizes just for being unknown.
    const bool is_certain = is_elementwise(opcode) || opcode == Opcode::dot || opcode == Opcode::reduce ||
                            opcode == Opcode::transpose || opcode == Opcode::concatenate;
    if (!shape && !is_certain && has_unbounded_sizes(DynShape::tuple(recorder_.shapes(instruction_.operands))))
      return defer();
    if (!shape) return fail(shape.error());
    const bool is_product = opcode == Opcode::dot || opcode == Opcode::convolution;
    instruction_.shape = is_product && instruction_.shape.is_array()
                             ? shape->with_element_type(instruction_.shape.element_type())
                             : *shape;
    if (!give(recorder_.add(instruction_))) return false;
    if (!recording_.folds || results.size() != 1 || operands_.empty()) return true;
    results[0].known = folded(instruction_, operands_, operand(0));
    for (const int side : {0, 1}) {
      if (opcode != Opcode::add || !operands_[side].has_numbers()) continue;
      results[0].base = operands_[1 - side].node;
      results[0].offset = operands_[side].known;
    }
    return true;
  }

  /// Its functions may use values from outside, which become operands.
  bool control(const Dims& operands, bool gives_tuple) {
    instruction_.operands = operands;
    const bool is_branch = instruction_.opcode == Opcode::conditional;
    Index wanted = is_branch ? larger(functions_.size(), 1) : 0;
    if (instruction_.opcode == Opcode::while_loop) wanted = 2;
    if (functions_.size() != wanted) return fail("it has {} regions, but needs {}", {functions_.size(), wanted});
    if (!recorder_.ok()) return true;
    instruction_.shape = is_branch ? recorder_.signature(functions_[0]).result : recorder_.shape(operands[0]);
    return give(Lowering(recorder_).record(instruction_, functions_), gives_tuple);
  }

  /// A size of 1 may grow.
  bool broadcast() {
    const Dims placement = instruction_.attributes.list(Key::dimensions);
    if (!instruction_.shape.is_static() || !operand(0).is_static()) return recording_.has_sizes ? plain() : defer();
    const Result<DynShape> shape = infer::broadcast_in_dim(operand(0), instruction_.shape.dims(), placement);
    if (!shape) return fail(shape.error());
    if (permute(shape->dims(), placement) == operand(0).dims()) return plain();
    return give(Lowering(recorder_).stretch(instruction_.operands[0], placement, shape->dims(), {}, {}));
  }

  bool infeed() {
    if (types_.size() == 2 || types_.empty()) return plain();
    const Index count = types_.size() - 1;
    instruction_.shape = DynShape::tuple({DynShape::tuple(Span<const DynShape>(types_).first(count)), types_.back()});
    const Id both = recorder_.add(instruction_);
    Dims ids = recording_.ids_of(recording_.unpacked(recorder_.element(both, 0), count, true));
    ids.push_back(recorder_.element(both, 1));
    return give(recording_.packed(ids));
  }

  bool all_to_all() {
    const AllToAll how{instruction_.attributes.get(Key::dimensions), op_.numbers[0], op_.numbers[1],
                       instruction_.attributes.get<ReplicaGroups>()};
    Dims ids;
    for (const Id id : instruction_.operands) {
      if (const auto shape = rules::AllToAllArray{{}, how}.infer({recorder_.shape(id)}); !shape)
        return fail(shape.error());
      ids.push_back(xshape::all_to_all<>(V(recorder_, id), how).id_in(recorder_));
    }
    return give(recording_.packed(ids));
  }
};

}  // namespace xshape::detail::stablehlo
