// What the choice of a kernel goes by, and how much of that is known when a call is compiled. A program holds only the
// code that its calls can reach.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::kernels {

using reference::Call;
using reference::Comparison;
using reference::Order;

struct OpcodeSet {
  // Not an array: as template arguments, g++ 12 can take {0, x} for {x, 0}.
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  static constexpr OpcodeSet of(std::initializer_list<Opcode> opcodes) {
    OpcodeSet set;
    for (const Opcode opcode : opcodes) set.add(opcode);
    return set;
  }
  static constexpr OpcodeSet all() { return {UINT64_MAX, UINT64_MAX}; }
  static constexpr OpcodeSet elementwise() {
    OpcodeSet set;
    for (const OpInfo& op : op_table)
      if (is_elementwise(op.opcode)) set.add(op.opcode);
    return set;
  }

  constexpr void add(Opcode opcode) { (is_low(opcode) ? low : high) |= bit_of(opcode); }
  constexpr bool contains(Opcode opcode) const { return ((is_low(opcode) ? low : high) & bit_of(opcode)) != 0; }
  constexpr bool empty() const { return low == 0 && high == 0; }

  constexpr void for_each(auto visit) const {
    for (int i = 0; i < 128 && !empty(); ++i)
      if (contains(static_cast<Opcode>(i))) visit(static_cast<Opcode>(i));
  }

  constexpr OpcodeSet operator|(OpcodeSet other) const { return {low | other.low, high | other.high}; }
  constexpr OpcodeSet operator&(OpcodeSet other) const { return {low & other.low, high & other.high}; }
  constexpr OpcodeSet operator~() const { return {~low, ~high}; }
  constexpr bool operator==(const OpcodeSet&) const = default;

 private:
  static constexpr bool is_low(Opcode opcode) { return static_cast<int>(opcode) < 64; }
  static constexpr std::uint64_t bit_of(Opcode opcode) { return std::uint64_t{1} << static_cast<int>(opcode) % 64; }
};
static_assert(sizeof op_table / sizeof(OpInfo) <= 128);

template <Opcode... opcodes>
struct Opcodes {
  static constexpr Opcode list[] = {opcodes...};
  static constexpr OpcodeSet set = OpcodeSet::of({opcodes...});
  static constexpr bool contains(Opcode opcode) { return ((opcode == opcodes) || ...); }
};

constexpr bool is_half(ElementType type) { return type == ElementType::f16 || type == ElementType::bf16; }

/// f32 holds either half exactly.
constexpr ElementType widened(ElementType type) { return is_half(type) ? ElementType::f32 : type; }

constexpr bool fits_s16(ElementType type) {
  return type == ElementType::s8 || type == ElementType::u8 || type == ElementType::s16;
}

/// Whether the op's kernel depends on its reducer.
constexpr bool has_reducer(Opcode opcode) {
  return Opcodes<Opcode::reduce, Opcode::reduce_window, Opcode::scatter, Opcode::select_and_scatter>::contains(opcode);
}

/// An op, but for its sizes.
struct Signature {
  Opcode opcode = Opcode::call;
  ElementType operand = ElementType::invalid;  // a type that holds the values of all operands
  ElementType result = ElementType::invalid;
  Direction direction = Direction::eq;
  Ordering ordering = Ordering::natural;
  Opcode reducer = Opcode::call;
  bool gives_tuple = false;
  Order order = Order::unknown;               // of a comparator, whose direction is above
  ElementType larger = ElementType::invalid;  // of a dot's larger operand
  bool multiplies_less = false;
  Routine routine = Routine::none;

  friend constexpr bool operator==(const Signature&, const Signature&) = default;
};

/// The operands that hold values, rather than conditions, places or only sizes. Of a scatter or a sort, the first.
constexpr Positions value_operands(const Call& call) {
  switch (call.opcode) {
    case Opcode::iota: return {0, 0};
    case Opcode::select: return {1, 2};
    case Opcode::dynamic_slice:
    case Opcode::gather:
    case Opcode::scatter:
    case Opcode::sort: return {0, 1};
    case Opcode::dynamic_update_slice: return {0, 2};
    default: return {0, call.operands.size()};
  }
}

constexpr Index larger_operand(const Call& call) { return call.operands[0].size() > call.operands[1].size() ? 0 : 1; }

constexpr Signature signature_of(const Call& call) {
  const ElementType result = call.results[0].type;
  const Positions values = value_operands(call);
  ElementType common = values.count == 0 ? result : call.operands[values.first].type;
  for (const View& operand : call.operands.subspan(values.first, values.count)) {
    if (operand.type == common) continue;
    const auto is_float_or_byte = [&](ElementType type) {
      return is_floating(type) || (type == ElementType::s8 && call.opcode == Opcode::dot);
    };
    if (fits_s16(common) && fits_s16(operand.type)) {
      common = ElementType::s16;
    } else if (is_float_or_byte(common) && is_float_or_byte(operand.type)) {
      common = common == ElementType::f64 || operand.type == ElementType::f64 ? ElementType::f64 : ElementType::f32;
    } else {
      common = is_integer(common) && is_integer(operand.type) && is_integer(result) ? result : ElementType::invalid;
    }
  }
  return {call.opcode,
          common,
          result,
          call.opcode == Opcode::compare ? call.attributes.get<Direction>(Key::direction) : call.comparison.direction,
          call.attributes.get<Ordering>(Key::type),
          call.reducer,
          call.results.size() > 1,
          call.comparison.order,
          call.opcode == Opcode::dot ? call.operands[larger_operand(call)].type : ElementType::invalid,
          call.multiplies_less,
          call.opcode == Opcode::custom_call ? lapack_of(call.attributes).routine : Routine::none};
}

/// The types of a kernel's value operands and of its first result. It is empty where the kernel does not serve.
struct Working {
  ElementType operand = ElementType::invalid;
  ElementType result = operand;

  constexpr explicit operator bool() const { return operand != ElementType::invalid; }
};

/// A set of the element types that data can have.
struct Types {
  std::uint64_t bits = 0;

  static constexpr Types of(ElementType type) { return {std::uint64_t{has_values(type)} << static_cast<int>(type)}; }
  static constexpr Types all() { return {UINT64_MAX}; }
  constexpr bool contains(ElementType type) const { return (bits & of(type).bits) != 0; }
  constexpr void add(ElementType type) { bits |= of(type).bits; }
  constexpr Types operator|(Types other) const { return {bits | other.bits}; }
  friend constexpr bool operator==(Types, Types) = default;

  /// Those that a Tensor can hold. No code is compiled for any other.
  constexpr void for_each(auto visit) const {
    for (int i = 0; i <= static_cast<int>(ElementType::f8e4m3fn); ++i)
      if (contains(static_cast<ElementType>(i))) visit(static_cast<ElementType>(i));
  }

  /// In bytes, each as a bit.
  constexpr int widths() const {
    int all = 0;
    for_each([&](ElementType type) { all |= byte_width(type); });
    return all;
  }
};

/// With the types of their parts in the place of complex ones.
constexpr Types real_types(Types given) {
  Types all;
  given.for_each([&](ElementType type) { all.add(real_type(type)); });
  return all;
}

/// The signatures that a place in a program can ask for. By default, any.
struct Reach {
  OpcodeSet opcodes = OpcodeSet::all();
  Types operands = Types::all();
  Types results = Types::all();
  OpcodeSet reducers = OpcodeSet::all();
  bool is_planned = true;  // Then the planner finds out the details, and they may be any.
  Signature details{};     // Its two types are not used.

  /// For an op on tensors.
  static constexpr Reach of(const Signature& op, Types operands = Types::all(), Types results = Types::all()) {
    return {OpcodeSet::of({op.opcode}), operands, results, OpcodeSet::of({op.reducer}), false, op};
  }

  /// For a planned one. Operands that have no type in common need no code of their own.
  constexpr bool covers(const Signature& op) const {
    const auto has = [](Types types, ElementType type) { return types.contains(type) || !has_values(type); };
    const bool is_search = op.opcode == Opcode::reduce && op.gives_tuple && op.reducer != Opcode::call;
    if (is_search && !has_any_reducer()) return false;
    return opcodes.contains(op.opcode) && has(operands, op.operand) && has(operands, op.larger) &&
           has(results, op.result) && (!has_reducer(op.opcode) || reducers.contains(op.reducer));
  }

  /// Calls `visit(signature, working)` for those that the kernel K serves.
  template <class K>
  constexpr void for_each_served(auto visit) const {
    const auto on_each_type = [&](Signature op) {
      operands.for_each([&](ElementType operand) {
        results.for_each([&](ElementType result) {
          op.operand = operand;
          op.result = result;
          if (op.opcode == Opcode::dot) op.larger = operand;
          if (const Working working = K::working(op)) visit(op, working);
        });
      });
    };
    (opcodes & K::opcodes).for_each([&](Opcode opcode) {
      is_planned ? for_each_telling_case(opcode, on_each_type) : on_each_type(details);
    });
  }

  /// Those that the operands of the kernel K can have.
  template <class K>
  constexpr Types types_for() const {
    Types found;
    if (is_planned && operands == Types::all()) return (opcodes & K::opcodes).empty() ? found : Types::all();
    for_each_served<K>([&](const Signature&, Working working) { found.add(working.operand); });
    return found;
  }

 private:
  /// As a function of the user's has, which may also turn out to be an argmax.
  constexpr bool has_any_reducer() const { return reducers == OpcodeSet::all(); }

  /// Not all details that an op can have, but enough to meet each of its kernels.
  constexpr void for_each_telling_case(Opcode opcode, auto visit) const {
    using enum Opcode;
    switch (opcode) {
      case convolution: return visit(Signature{.opcode = opcode, .multiplies_less = true});
      case custom_call: return visit(Signature{.opcode = opcode, .routine = Routine::getrf});
      case sort: return visit(Signature{.opcode = opcode, .direction = Direction::lt, .order = Order::plain});
      case select_and_scatter:
        return visit(Signature{.opcode = opcode, .direction = Direction::ge, .reducer = add, .order = Order::plain});
      case reduce:
        if (has_any_reducer()) visit(Signature{.opcode = opcode, .reducer = maximum, .gives_tuple = true});
        [[fallthrough]];
      case reduce_window:
      case scatter:
        for (const Opcode reducer : {add, multiply, maximum, minimum, bit_and, bit_or, copy})
          if (reducers.contains(reducer)) visit(Signature{.opcode = opcode, .reducer = reducer});
        return;
      default: return visit(Signature{.opcode = opcode});
    }
  }
};

/// What a kernel is compiled for: the file's flags, and a reach.
template <class ItsFlags, Reach its_reach = Reach{}>
struct Scope {
  using Flags = ItsFlags;
  static constexpr Reach reach = its_reach;

  template <class K>
  static constexpr Types types = reach.template types_for<K>();
};

/// `visit(T{})` for the one of the Ts that is `type`. It is compiled only for those that are among `types`.
template <class Found, Types types, class... Ts>
Found for_type(ElementType type, auto visit) {
  Found found{};
  const auto attempt = [&]<class T>(T value) {
    if constexpr (types.contains(element_type_of<T>))
      if (type == element_type_of<T>) found = visit(value);
  };
  (attempt(Ts{}), ...);
  return found;
}

}  // namespace xshape::detail::kernels
