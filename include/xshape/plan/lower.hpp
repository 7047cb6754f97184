// Makes the nodes of one instruction, after giving it the form that a kernel knows.
#pragma once

#include "xshape/kernels/index/scatter.hpp"
#include "xshape/plan/bounds.hpp"
#include "xshape/plan/sort_keys.hpp"
#include "xshape/plan/trials.hpp"

namespace xshape::detail::plan {

/// Gives a reduce of values and their positions the form that the table knows, if it is an argmax or an argmin.
[[gnu::cold]] inline void recognise_arg_reduce(const Dataflow& flow, Node& node, const Function& reducer) {
  const Dims dimensions = node.attributes.list(Key::dimensions);
  const Access& indices = node.operands[1];
  if (dimensions.size() != 1 || indices.array == none) return;
  Dims counting = Dims::filled(indices.rank(), 0);
  counting[dimensions[0]] = 1;
  const Array& line = flow.arrays[indices.array];
  if (!line.is_iota || line.type != indices.type || line.count > INT32_MAX) return;
  if (indices.offset() != 0 || indices.strides != counting || indices.type != node.results[1].type) return;

  const std::byte* first_value = flow.data_of(node.operands[2]);
  const std::byte* first_index = flow.data_of(node.operands[3]);
  if (first_value == nullptr || first_index == nullptr || load(indices.type, first_index).integer != 0) return;
  for (const Opcode extreme : {Opcode::maximum, Opcode::minimum}) {
    if (!loses_to_all(extreme, node.operands[2].type, first_value) ||
        !is_arg_reducer(reducer, extreme, node.operands[0].type))
      continue;
    const Node search{node.kind, node.opcode, {node.operands[0]}, node.results, node.attributes, extreme};
    if (flow.choose(search)) node = search;
    return;
  }
}

/// Makes two steps of a long reduction to one value, so that threads can share the first. It is cut in the same way
/// for any number of them.
[[gnu::cold]] inline void share_out_reduction(Dataflow& flow, Node& node) {
  const Access operand = node.operands[0];
  if (node.results[0].size() != 1 || operand.size() < 1 << 18 || byte_width(operand.type) < 4 ||
      node.reducer == Opcode::multiply || flow.choose(node).role != Role::fold)
    return;
  Dims sizes;
  for (const Index size : operand.sizes)
    if (size > 1) sizes.push_back(size);
  Index parts = 16;
  while (sizes[0] % parts != 0) --parts;
  if (parts == 1) return;
  sizes[0] /= parts;
  sizes.insert(0, parts);

  Node first = node;
  first.operands[0] = reshaped(flow, operand, sizes);
  if (node.reducer == Opcode::add)  // The other folds can take the initial value again and again.
    first.operands[1] =
        elementwise(flow, {Kind::reference, Opcode::negate, {flow.zero(operand.type)}, {dense(operand.type, {})}});
  first.results[0] = dense(operand.type, {parts});
  first.attributes.set(Key::dimensions, range(1, sizes.size()));
  node.operands[0] = stretched(computed(flow, detail::move(first))[0], joined({parts}, node.results[0].sizes));
  node.attributes.set(Key::dimensions, Dims{0});
}

inline void recognise_replacement(const Dataflow& flow, Node& node, const Function& combiner) {
  if (combiner.root != combiner.parameters[1] ||
      combiner.instructions[combiner.root].shape.element_type() != node.results[0].type)
    return;
  const Opcode before = node.reducer;
  node.reducer = kernels::ScatterKernel::replace;
  if (!flow.choose(node)) node.reducer = before;
}

/// An array can be updated in place only if the update is not read from it.
inline void separate_updates(Dataflow& flow, Node& node) {
  for (Index i = 0; i < node.results.size(); ++i)
    for (Index j = node.results.size(); j < node.operands.size(); ++j)
      if (Access& other = node.operands[j];
          other.array == node.operands[i].array && other.size() < node.operands[i].size() && other.array != none)
        other = copied(flow, other);
}

/// A small part of a large array is copied, so that it does not keep the rest alive.
inline Access released(Dataflow& flow, const Access& part) {
  const Array& array = flow.arrays[part.array];
  const bool is_wasteful =
      array.home == Home::workspace && !array.known && array.bytes() >= 256 << 10 && part.size() <= array.count / 16;
  return is_wasteful ? copied(flow, part) : part;
}

/// Whether a concatenate makes short vectors of coordinates, as for a gather or a scatter.
inline bool joins_coordinates(const Node& node) {
  const Access& result = node.results[0];
  return result.type == ElementType::s32 && node.attributes.get(Key::dimensions) == result.rank() - 1 &&
         result.sizes.back() == node.operands.size() && result.sizes.back() <= 4 && result.size() >= 1024;
}

/// Each coordinate stays contiguous, which is quicker both to write and to read.
[[gnu::cold]] inline Access joined_in_planes(Dataflow& flow, Node node) {
  const Dims order = joined({node.results[0].rank() - 1}, range(0, node.results[0].rank() - 1));
  for (Access& operand : node.operands) operand = operand.as(picked(operand, order));
  node.results[0] = dense(ElementType::s32, permute(node.results[0].sizes, order));
  node.attributes.set(Key::dimensions, Dims{0});
  const Access planes = computed(flow, detail::move(node))[0];
  return planes.as(picked(planes, inverse_permutation(order)));
}

/// Passes over the conversion of a dot's weights, if its kernel can widen them itself.
inline void read_weights_as_stored(const Dataflow& flow, Node& node) {
  const Index larger = kernels::larger_operand(CallOf(node));
  const Node* widening = flow.writer_of(node.operands[larger], Opcode::convert);
  if (widening == nullptr || widening->results[0].type != ElementType::f32 || !flow.is_whole(widening->operands[0]) ||
      node.operands[larger].type != ElementType::f32)
    return;
  Node narrow = node;
  Access& weights = narrow.operands[larger];
  weights.array = widening->operands[0].array;
  weights.type = widening->operands[0].type;
  weights.data = address_at(weights.offset() / Index{sizeof(f32)} * byte_width(weights.type));
  // No op brings a dot on weights of a type that no kernel widens.
  if (flow.supplies->covers(CallOf(narrow)) && flow.choose(narrow).widens_larger) node = narrow;
}

/// The fields of packed bytes, each in a byte of its own. They are spread over a word, which is then read as bytes.
[[gnu::cold]] inline Access unpacked_fields(Dataflow& flow, Access bytes, const Access& result) {
  static constexpr struct {
    u32 shifts[3], mask;
  } of_halves{{4}, 0x0f0f}, of_quarters{{6, 12, 18}, 0x03030303};
  const bool are_halves = bit_width(result.type) == 4;
  const auto& [shifts, mask] = are_halves ? of_halves : of_quarters;

  bytes.type = ElementType::u8;
  const Access word = converted(flow, bytes, ElementType::s32);
  Access spread = word;
  for (Index i = 0; i + 1 < result.sizes.back(); ++i)
    spread =
        binary(flow, Opcode::bit_or, binary(flow, Opcode::shift_left, word, number(flow, word, shifts + i)), spread);
  spread = binary(flow, Opcode::bit_and, spread, number(flow, word, &mask));
  if (are_halves) spread = converted(flow, spread, ElementType::s16);
  const Access words = made_dense(flow, spread);
  return words.as(View::row_major(result.type, words.data, result.sizes));
}

/// The conditions that a select of floats or zero is the conjunction of, if each is broadcast. Otherwise none.
inline Leaves broadcast_conditions(const Dataflow& flow, const Node& select) {
  const Access& condition = select.operands[0];
  const Access& on_false = select.operands[2];
  const ElementType type = select.results[0].type;
  const std::byte* otherwise = flow.data_of(on_false);
  if ((type != ElementType::f32 && type != ElementType::f64) || select.operands[1].type != type ||
      otherwise == nullptr || !is_uniform(on_false) || read_bits(otherwise, byte_width(on_false.type)) != 0)
    return {};
  const Node* both = flow.writer_of(condition, Opcode::bit_and);
  Leaves terms = both != nullptr && both->results[0] == condition ? both->operands : Leaves{condition};
  for (const Access& term : terms)
    if (term.rank() == 0 || flow.arrays[term.array].count > select.results[0].size() / 16) return {};
  return terms;
}

/// Each condition becomes a mask of bits while it is small, and a chain applies those in its registers. Without this,
/// an LU factorisation as JAX writes it takes 3 times as long.
inline Access masked(Dataflow& flow, Access value, const Leaves& conditions) {
  static constexpr std::uint64_t all_ones = ~std::uint64_t{0};
  const Access result = dense(value.type, value.sizes);
  for (const Access& condition : conditions) {
    const Leaves choices{condition, number(flow, value, &all_ones), stretched(flow.zero(value.type), value.sizes)};
    const Access mask = elementwise(flow, {Kind::reference, Opcode::select, choices, {result}});
    value = binary(flow, Opcode::bit_and, value, mask);
  }
  return value;
}

/// A select of complex numbers moves words of 8 bytes.
[[gnu::cold]] inline Access selected_words(Dataflow& flow, Node node) {
  const Access result = node.results[0];
  const Index words = byte_width(result.type) / 8;
  for (Access& operand : node.operands) {
    const bool is_value = is_complex(operand.type);
    operand = stretched(operand, joined(result.sizes, {words}));
    if (!is_value) continue;
    for (Index& stride : operand.strides) stride *= words;
    operand.strides.back() = words - 1;
    operand.type = ElementType::s64;
  }
  node.results[0] = dense(ElementType::s64, joined(result.sizes, {words}));
  const Access chosen = made_dense(flow, elementwise(flow, detail::move(node)));
  return chosen.as(View::row_major(result.type, chosen.data, result.sizes));
}

/// What the comparator computes of its first element, for all elements at once. Empty if it takes other types.
[[gnu::cold]] inline Leaves key_arrays(Dataflow& flow, const Module& module, const Node& sort,
                                       const KeyFinder& finder) {
  const Dims& sizes = sort.results[0].sizes;
  for (Index i = 0; i < sort.operands.size(); ++i)
    if (sort.operands[i].type != sort.results[i].type) return {};
  Leaves values;
  for (const Instruction& instruction : module.functions[sort.callees[0]].instructions) {
    const ElementType type = instruction.shape.element_type();
    if (instruction.opcode == Opcode::parameter) {
      if (values.push_back(sort.operands[instruction.number / 2]).type != type) return {};
    } else if (instruction.opcode == Opcode::constant) {
      values.push_back(
          stretched(flow.literal(dense(type, {}), module.constants[instruction.number].view().data), sizes));
    } else if (finder.reads_second(values.size())) {
      values.push_back({});
    } else {
      Node node{Kind::reference, instruction.opcode, {}, {dense(type, sizes)}, instruction.attributes};
      for (const Index operand : instruction.operands) node.operands.push_back(values[operand]);
      values.push_back(elementwise(flow, detail::move(node)));
    }
  }
  Leaves keys;
  for (const SortKey& key : finder.keys) keys.push_back(values[key.instruction]);
  return keys;
}

/// By each key in turn, the least significant first. The keys that are still to come are moved with the operands.
[[gnu::cold]] inline Leaves sorted(Dataflow& flow, const Module& module, Node node) {
  const Function& comparator = module.functions[node.callees[0]];
  node.comparison = comparison_in(comparator, node.operands[0].type);
  const KeyFinder finder(module, comparator);
  if (flow.choose(node) || finder.keys.empty()) return computed(flow, detail::move(node));

  const Leaves keys = key_arrays(flow, module, node, finder);
  if (keys.empty()) return computed(flow, detail::move(node));
  Leaves moved = node.operands;
  moved.append(keys);
  for (Index i = keys.size() - 1; i >= 0; --i) {
    Node by_key{Kind::reference, Opcode::sort, {moved.back()}, {}, node.attributes};
    by_key.comparison = finder.keys[i].comparison;
    moved.pop_back();
    by_key.operands.append(moved);
    for (const Access& each : moved) by_key.results.push_back(dense(each.type, each.sizes));
    if (!flow.choose(by_key)) return computed(flow, detail::move(node));
    moved = computed(flow, detail::move(by_key));
  }
  return moved;
}

/// An elementwise op or a bitcast in a form that is quicker, if it has one. Otherwise no leaves.
[[gnu::cold]] inline Leaves rewritten(Dataflow& flow, const Node& node) {
  const ElementType to = node.results[0].type;
  switch (node.opcode) {
    case Opcode::convert:  // By way of s8, since a dot can read its weights so.
      if (const ElementType from = node.operands[0].type; !is_sub_byte(from) || !is_integer(from) || !is_floating(to))
        return {};
      return {converted(flow, converted(flow, node.operands[0], ElementType::s8), to)};
    case Opcode::bitcast_convert:
      if (bit_width(node.operands[0].type) != 8 || (bit_width(to) != 4 && bit_width(to) != 2)) return {};
      return {unpacked_fields(flow, node.operands[0], node.results[0])};
    case Opcode::select:
      if (is_complex(to) && node.operands[1].type == to && node.operands[2].type == to)
        return {selected_words(flow, node)};
      if (const Leaves conditions = broadcast_conditions(flow, node); !conditions.empty())
        return {masked(flow, node.operands[1], conditions)};
      return {};
    default: return {};
  }
}

/// For an instruction that has no effect.
[[gnu::cold]] inline Leaves lowered(Dataflow& flow, const Module& module, const Instruction& instruction,
                                    const Leaves& operands) {
  Node node = node_of(module, instruction, operands);
  if (!reference::has_elements(static_cast<const reference::Call&>(CallOf(node)).results)) return node.results;
  const Opcode opcode = node.opcode;
  if (Leaves known = foregone(flow, node); !known.empty()) return known;
  if (Leaves quicker = rewritten(flow, node); !quicker.empty()) return quicker;
  if (is_elementwise(opcode) || (opcode == Opcode::bitcast_convert && operands[0].rank() == node.results[0].rank()))
    return {elementwise(flow, detail::move(node))};
  if (opcode == Opcode::iota) return {iota(flow, node.results[0], node.attributes.get(Key::iota_dimension))};
  if (opcode == Opcode::reduce && node.results.size() == 2)
    recognise_arg_reduce(flow, node, module.functions[node.callees[0]]);
  if (opcode == Opcode::reduce && node.results.size() == 1) share_out_reduction(flow, node);
  if (opcode == Opcode::sort) return sorted(flow, module, detail::move(node));
  if (opcode == Opcode::select_and_scatter)
    node.comparison = comparison_in(module.functions[node.callees[0]], operands[0].type);
  if (opcode == Opcode::scatter) recognise_replacement(flow, node, module.functions[node.callees[0]]);
  if (opcode == Opcode::scatter || opcode == Opcode::dynamic_update_slice) separate_updates(flow, node);
  if (opcode == Opcode::custom_call)
    for (Access& operand : node.operands) operand = made_dense(flow, operand);
  if (opcode == Opcode::dot) read_weights_as_stored(flow, node);
  if (opcode == Opcode::convolution)
    node.multiplies_less = flow.fast_convolution && flow.is_known(operands[1]) && !flow.is_known(operands[0]);
  if (opcode == Opcode::concatenate && joins_coordinates(node)) return {joined_in_planes(flow, detail::move(node))};
  if (opcode == Opcode::slice) return {released(flow, computed(flow, detail::move(node))[0])};
  if (opcode == Opcode::get_dimension_size)  // it reads no element, so it can be folded
    node.operands[0] = stretched(flow.zero(operands[0].type), operands[0].sizes);
  return computed(flow, detail::move(node));
}

}  // namespace xshape::detail::plan
