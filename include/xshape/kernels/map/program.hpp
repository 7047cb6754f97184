// A fused elementwise expression, lowered as it is built to the few ops and lane types that have primitives.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/small_vector.hpp"
#include "xshape/infer/attributes.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/map/codec.hpp"
#include "xshape/kernels/map/convert.hpp"
#include "xshape/kernels/map/formulas.hpp"
#include "xshape/kernels/map/lane_ops.hpp"

namespace xshape::detail::kernels {

/// For an op on lanes. The others have primitives, but for shifts of 4 bytes by a constant.
constexpr bool is_chained_op(const Signature& op) {
  const Opcode opcode = op.opcode;
  const bool is_word = byte_width(op.result) == 4;
  if (opcode == Opcode::select) return is_word;
  if (opcode == Opcode::compare) return is_word && (op.result != ElementType::u32 || op.direction == Direction::eq);
  if (is_floating(op.result)) return chains_floats(opcode);
  return is_word &&
         (IntegerChainOpcodes::contains(opcode) || (OrderOpcodes::contains(opcode) && op.result == ElementType::s32));
}

/// Every array is given by its strides over one index space, whose sizes come when the program is planned.
class Program {
 public:
  /// A type narrower than its lanes has two nodes. Whichever goes unused costs nothing.
  struct Value {
    ElementType type = ElementType::invalid;
    int stored = -1;  // as memory holds it
    int wide = -1;    // as `lane_type(type)`
  };

  /// Operands come before their users. Only `parameter`, `iota`, `concatenate` and `constant` have none.
  struct Node {
    Opcode opcode = Opcode::parameter;
    ElementType type = ElementType::invalid;
    ElementType operand_type = ElementType::invalid;
    int operands[3] = {-1, -1, -1};
    Direction direction = Direction::eq;
    int input = 0;
    int shift = 0;         // of a shift with one operand
    bool rotates = false;  // what that shifts out on the left comes in on the right
    Dims strides{};
    Dims runs{};  // of a concatenation: for each input, the length of its runs and the step between them
    alignas(8) std::byte constant[8] = {};

    constexpr Signature signature() const { return {opcode, operand_type, type, direction}; }
    constexpr bool is_source() const { return operands[0] < 0; }
    constexpr bool is_in_memory() const { return opcode == Opcode::parameter || opcode == Opcode::constant; }
    constexpr bool shifts_by_constant() const { return ShiftOpcodes::contains(opcode) && operands[1] < 0; }
    constexpr bool is_chained() const {
      return is_chained_op(signature()) || (byte_width(type) == 4 && shifts_by_constant());
    }
    constexpr ElementType chain_type() const { return is_floating(type) ? type : ElementType::u32; }
  };

  struct Output {
    int node = 0;
    Dims strides;
  };

  static constexpr bool supports(ElementType type) {
    return (type >= ElementType::pred && type <= ElementType::f64) || type == ElementType::bf16;
  }

  /// `type` is that of the operands, a condition aside. Whether the op's rule takes that type is not asked.
  static constexpr bool supports(Opcode opcode, ElementType type) {
    if (!supports(type)) return false;
    if (Opcodes<Opcode::select, Opcode::clamp, Opcode::compare>::contains(opcode)) return true;
    if (is_floating(type)) {
      return ChainOpcodes::contains(opcode) || FloatOpcodes::contains(opcode) || ScalarFloatOpcodes::contains(opcode) ||
             FormulaOpcodes::contains(opcode) || opcode == Opcode::is_finite;
    }
    if (OrderOpcodes::contains(opcode) || opcode == Opcode::bit_not) return true;
    if (type == ElementType::pred) return Opcodes<Opcode::bit_and, Opcode::bit_or, Opcode::bit_xor>::contains(opcode);
    return WrappingOpcodes::contains(opcode) || ScalarIntegerOpcodes::contains(opcode) ||
           Opcodes<Opcode::abs, Opcode::negate, Opcode::sign>::contains(opcode);
  }

  /// A conversion to a narrow float passes through f32, so it is refused where that could round twice.
  static constexpr bool supports_convert(ElementType from, ElementType to) {
    if (!(supports(from) || has_codec(from)) || !(supports(to) || has_codec(to))) return false;
    return !is_floating(to) || byte_width(to) > 2 || byte_width(from) <= 2 || from == ElementType::f32;
  }

  /// Of the same width.
  static constexpr ElementType integer_type(ElementType like, Kinds kind) {
    const int first = static_cast<int>(kind == signed_kind ? ElementType::s8 : ElementType::u8);
    return static_cast<ElementType>(first + __builtin_ctz(static_cast<unsigned>(byte_width(like))));
  }

  /// The k-th call reads the k-th input.
  [[gnu::cold]] constexpr Value input(ElementType type, const Dims& strides) {
    return from_stored(type, add({.type = type, .input = input_count_++, .strides = strides}));
  }

  /// The next inputs, a run of each in turn. The strides are row-major, and so must the order of the walk be.
  [[gnu::cold]] constexpr Value concatenation(ElementType type, const Dims& strides, const Dims& runs) {
    const int node =
        add({.opcode = Opcode::concatenate, .type = type, .input = input_count_, .strides = strides, .runs = runs});
    input_count_ += static_cast<int>(runs.size() / 2);
    return from_stored(type, node);
  }

  [[gnu::cold]] constexpr Value constant(ElementType type, std::uint64_t bits) {
    Node node{.opcode = Opcode::constant, .type = type};
    write_bits(node.constant, byte_width(type), bits);
    return from_stored(type, add(node));
  }

  /// The sum of index[d] * strides[d]. Requires `supports_convert(s32, type)`, or sums below 2^24.
  [[gnu::cold]] constexpr Value iota(ElementType type, const Dims& strides) {
    const ElementType counter = byte_width(type) == 8 ? ElementType::s64 : ElementType::s32;
    return convert(from_stored(counter, add({.opcode = Opcode::iota, .type = counter, .strides = strides})), type);
  }

  /// Any op that is supported, on as many values as it takes.
  [[gnu::cold]] constexpr Value apply(const Signature& op, const Value* x) {
    if (op.opcode == Opcode::convert) return convert(x[0], op.result);
    if (op.opcode == Opcode::bitcast_convert) return bitcast(x[0], op.result);
    if (op.opcode == Opcode::compare)
      return compare(op.direction, ranked(x[0], op.ordering), ranked(x[1], op.ordering));
    if (info(op.opcode).arity == 1) return apply(op.opcode, x[0]);
    return info(op.opcode).arity == 2 ? apply(op.opcode, x[0], x[1]) : apply(op.opcode, x[0], x[1], x[2]);
  }

  [[gnu::cold]] constexpr Value apply(Opcode opcode, Value a) {
    const ElementType lanes = lane_type(a.type);
    if (opcode == Opcode::is_finite) {
      const Value infinity = integer(
          lanes, lanes == ElementType::f32 ? simd::FloatBits<f32>::infinity : s64{simd::FloatBits<f64>::infinity});
      return compare(Direction::lt, apply(Opcode::abs, a), infinity);
    }
    if (FormulaOpcodes::contains(opcode))
      return rounded(a.type, Formulas(*this, lanes).function(opcode, exact(lanes, a.wide)).wide);
    if (is_floating(a.type)) return rounded(a.type, operation(opcode, lanes, a.wide));
    if (opcode == Opcode::bit_not)
      return apply(Opcode::bit_xor, a, integer(lanes, a.type == ElementType::pred ? 1 : -1));
    if (opcode == Opcode::negate)
      return rounded(a.type, operation(Opcode::subtract, lanes, integer(lanes, 0).wide, a.wide));
    if (opcode == Opcode::abs)
      return is_signed_integer(a.type) ? apply(Opcode::maximum, a, apply(Opcode::negate, a)) : a;
    const Value at_most_one = apply(Opcode::minimum, a, integer(lanes, 1));
    return is_signed_integer(a.type) ? apply(Opcode::maximum, at_most_one, integer(lanes, -1)) : at_most_one;
  }

  [[gnu::cold]] constexpr Value apply(Opcode opcode, Value a, Value b) {
    const bool stays_narrow = NarrowOpcodes::contains(opcode) || OrderOpcodes::contains(opcode);
    if (stays_narrow && is_integer(a.type) && b.type == a.type)
      return from_stored(a.type, operation(opcode, a.type, a.stored, b.stored));
    if (const ElementType lanes = lane_type(a.type);
        ScalarIntegerOpcodes::contains(opcode) && is_integer(lanes) && byte_width(lanes) == 4)
      return rounded(a.type, Formulas(*this, lanes).division(opcode, exact(lanes, a.wide), exact(lanes, b.wide)).wide);
    // A narrow integer's top bit must be where the shift expects it: extended, or with zeros above.
    int lhs = a.wide;
    if (opcode == Opcode::shift_right_logical) lhs = bitcast(a, integer_type(a.type, unsigned_kind)).wide;
    if (opcode == Opcode::shift_right_arithmetic) lhs = bitcast(a, integer_type(a.type, signed_kind)).wide;
    const int node = operation(opcode, lane_type(a.type), lhs, b.wide);
    if (is_integer(a.type) && byte_width(a.type) == 4) simplify_shift(nodes_[node]);
    return OrderOpcodes::contains(opcode) || a.type == ElementType::pred ? exact(a.type, node) : rounded(a.type, node);
  }

  /// select(condition, on_true, on_false) or clamp(low, x, high).
  [[gnu::cold]] constexpr Value apply(Opcode opcode, Value a, Value b, Value c) {
    if (opcode == Opcode::clamp) return apply(Opcode::minimum, apply(Opcode::maximum, b, a), c);
    const int condition = byte_width(b.type) == 8 ? conversion(a.wide, ElementType::s32, ElementType::s64) : a.wide;
    return exact(b.type, operation(opcode, lane_type(b.type), condition, b.wide, c.wide));
  }

  /// Primitives exist for eq and lt, and for le on floats, where a NaN keeps it from being the opposite of gt.
  [[gnu::cold]] constexpr Value compare(Direction direction, Value a, Value b) {
    if (direction == Direction::gt) return compare(Direction::lt, b, a);
    if (direction == Direction::ge) return compare(Direction::le, b, a);
    if (direction == Direction::ne) return apply(Opcode::bit_not, compare(Direction::eq, a, b));
    if (direction == Direction::le && !is_floating(a.type)) return apply(Opcode::bit_not, compare(Direction::lt, b, a));
    const int node = operation(Opcode::compare, lane_type(a.type), a.wide, b.wide);
    nodes_[node].direction = direction;
    return exact(ElementType::pred,
                 byte_width(a.type) == 8 ? conversion(node, ElementType::s64, ElementType::s32) : node);
  }

  [[gnu::cold]] constexpr Value convert(Value a, ElementType type) {
    if (type == a.type) return a;
    if (type == ElementType::pred) return compare(Direction::ne, a, integer(lane_type(a.type), 0));
    const int node = conversion(a.wide, lane_type(a.type), lane_type(type));
    if (!is_floating(a.type) || !is_integer(type) || byte_width(type) >= 4) return rounded(type, node);
    const std::int64_t values = std::int64_t{1} << bit_width(type);
    const std::int64_t lowest = is_signed_integer(type) ? -values / 2 : 0;
    const Value saturated = apply(Opcode::clamp, integer(ElementType::s32, lowest), exact(ElementType::s32, node),
                                  integer(ElementType::s32, lowest + values - 1));
    return exact(type, saturated.wide);
  }

  /// To a type of the same width. Any byte but 0 is a true pred.
  constexpr Value bitcast(Value a, ElementType type) {
    if (type == a.type) return a;
    return type == ElementType::pred ? convert(a, type) : from_stored(type, a.stored);
  }

  /// Of words that are taken as unsigned. The primitive goes by the name of s32, which every program has.
  [[gnu::cold]] constexpr Value unsigned_quotient(Value a, Value b) {
    const Node& divisor = nodes_[b.wide];
    const std::uint64_t bits = divisor.opcode == Opcode::constant ? read_bits(divisor.constant, 4) : 0;
    if (bits != 0 && (bits & (bits - 1)) == 0)
      return apply(Opcode::shift_right_logical, a, integer(a.type, __builtin_ctzll(bits)));
    return exact(a.type, operation(Opcode::divide, ElementType::s32, a.wide, b.wide));
  }

  /// The k-th call writes the k-th output, which may be the memory of an input with the same strides and width.
  constexpr void output(Value value, const Dims& strides) { outputs_.push_back({value.stored, strides}); }

  constexpr int input_count() const { return input_count_; }
  constexpr const SmallVector<Node>& nodes() const { return nodes_; }
  constexpr const SmallVector<Output>& outputs() const { return outputs_; }

 private:
  [[gnu::cold]] constexpr int add(const Node& node) {
    nodes_.push_back(node);
    return static_cast<int>(nodes_.size() - 1);
  }

  [[gnu::cold]] constexpr int operation(Opcode opcode, ElementType lanes, int a, int b = -1, int c = -1) {
    return add({.opcode = opcode, .type = lanes, .operand_type = lanes, .operands = {a, b, c}});
  }

  /// A constant count moves into its shift, and the halves of a rotation, as hashes write it, become one node.
  constexpr void simplify_shift(Node& node) const {
    const Node& a = nodes_[node.operands[0]];
    const Node& b = nodes_[node.operands[1]];
    if (ShiftOpcodes::contains(node.opcode) && b.opcode == Opcode::constant && read_bits(b.constant, 4) < 32) {
      node.shift = static_cast<int>(read_bits(b.constant, 4));
      node.operands[1] = -1;
    }
    const Node& left = a.opcode == Opcode::shift_left ? a : b;
    const Node& right = a.opcode == Opcode::shift_left ? b : a;
    if (node.opcode != Opcode::bit_or || left.opcode != Opcode::shift_left ||
        right.opcode != Opcode::shift_right_logical)
      return;
    if (left.rotates || left.operands[0] != right.operands[0] || left.shift + right.shift != 32) return;
    node = left;
    node.rotates = true;
  }

  [[gnu::cold]] constexpr int conversion(int node, ElementType from, ElementType to) {
    constexpr ElementType byte = ElementType::u8, word = ElementType::s32;
    if (has_codec(from)) return Codec(*this, from).decoded(exact(word, conversion(node, byte, word))).wide;
    if (has_codec(to)) return conversion(Codec(*this, to).encoded(exact(from, node)).wide, word, byte);
    if (from == to || (is_integer(from) && is_integer(to) && byte_width(from) == byte_width(to))) return node;
    return add({.opcode = Opcode::convert, .type = to, .operand_type = from, .operands = {node, -1, -1}});
  }

  constexpr Value integer(ElementType type, std::int64_t bits) {
    return constant(type, static_cast<std::uint64_t>(bits));
  }

  /// In the total order, floats rank as signed integers do, once the magnitudes of the negative ones are flipped.
  [[gnu::cold]] constexpr Value ranked(Value value, Ordering ordering) {
    if (!is_floating(value.type) || ordering != Ordering::total) return value;
    const ElementType type = integer_type(value.type, signed_kind);
    const Value bits = bitcast(value, type);
    const Value flipped = apply(Opcode::bit_xor, bits, constant(type, low_bits(bit_width(type) - 1)));
    return apply(Opcode::select, compare(Direction::lt, bits, integer(type, 0)), flipped, bits);
  }

  constexpr Value from_stored(ElementType type, int node) {
    return {type, node, conversion(node, type, lane_type(type))};
  }

  /// From lanes whose values `type` can hold.
  constexpr Value exact(ElementType type, int node) { return {type, conversion(node, lane_type(type), type), node}; }

  /// From lanes that must first be rounded, or wrapped, to `type`.
  constexpr Value rounded(ElementType type, int node) {
    return from_stored(type, conversion(node, lane_type(type), type));
  }

  SmallVector<Node> nodes_;
  SmallVector<Output> outputs_;
  int input_count_ = 0;
};

}  // namespace xshape::detail::kernels
