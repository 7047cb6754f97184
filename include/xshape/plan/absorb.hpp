// Takes the scaling of a convolution's features, as in a batch norm, into its constant weights. That rounds otherwise,
// so it is done only for `fast_convolution`. Without it, MobileNetV2 takes 1.1 times as long.
#pragma once

#include "xshape/plan/nodes.hpp"

namespace xshape::detail::plan {

class Absorber {
 public:
  explicit Absorber(Dataflow& flow) : flow_(flow), readers_(Vector<Index>::filled(flow.arrays.size(), none)) {
    for (Index i = 0; i < flow.nodes.size(); ++i)
      for (const Access& operand : flow.nodes[i].operands)
        if (operand.array != none) readers_[operand.array] = readers_[operand.array] == none ? i : many;
  }

  [[gnu::cold]] void absorb_all() {
    for (Index i = 0, count = flow_.nodes.size(); i < count; ++i)
      if (flow_.nodes[i].multiplies_less && flow_.nodes[i].is(Role::product) &&
          is_floating(flow_.nodes[i].results[0].type))
        absorb(i);
  }

 private:
  static constexpr Index many = -2;

  /// What the one reader of `value` adds to it, takes from it or multiplies it by: a constant for each feature. It has
  /// no array if the reader does anything else.
  Access constant_of_reader(const Access& value, Index features) const {
    using Affine = kernels::Opcodes<Opcode::add, Opcode::subtract, Opcode::multiply>;
    if (readers_[value.array] < 0) return {};
    const Node& reader = flow_.nodes[readers_[value.array]];
    if (!reader.is(Role::map) || !Affine::contains(reader.opcode)) return {};
    const Index side = reader.operands[0] == value ? 0 : 1;
    const Access& other = reader.operands[1 - side];
    if (reader.operands[side] != value || !flow_.is_known(other) || (side == 1 && reader.opcode == Opcode::subtract))
      return {};
    for (Index i = 0; i < other.rank(); ++i)
      if (i != features && other.strides[i] != 0) return {};
    return other.as(picked(other, {features}));
  }

  /// The last of a chain of such readers is left to add one bias, and the others are left unread.
  [[gnu::cold]] void absorb(Index convolution) {
    const auto dims = flow_.nodes[convolution].attributes.get<ConvDims>();
    const Access product = flow_.nodes[convolution].results[0];
    Access weights = flow_.nodes[convolution].operands[1];
    Access bias = stretched(flow_.zero(product.type), {product.sizes[dims.output_feature]});
    Index last = convolution;
    for (Access value = product;; value = flow_.nodes[last].results[0]) {
      const Access constant = constant_of_reader(value, dims.output_feature);
      if (constant.array == none) break;
      last = readers_[value.array];
      const Opcode opcode = flow_.nodes[last].opcode;
      bias = binary(flow_, opcode, bias, constant);
      if (opcode == Opcode::multiply)
        weights =
            binary(flow_, opcode, weights, constant.as(spread(constant, weights.sizes, {dims.kernel_output_feature})));
    }
    if (last == convolution || !flow_.is_known(bias) || !flow_.is_known(weights)) return;
    flow_.nodes[convolution].operands[1] = weights;
    flow_.nodes[last].opcode = Opcode::add;
    flow_.nodes[last].operands = {product, bias.as(spread(bias, product.sizes, {dims.output_feature}))};
  }

  Dataflow& flow_;
  Vector<Index> readers_;  // of each array: its one node, `none` or `many`
};

}  // namespace xshape::detail::plan
