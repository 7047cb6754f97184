// Finds the compiled function for each node of a program. This is where ops, types and instruction sets multiply, so
// a toolbox holds only what its programs can ask for.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "xshape/kernels/copy/tile.hpp"
#include "xshape/kernels/map/chain.hpp"
#include "xshape/kernels/map/convert.hpp"
#include "xshape/kernels/map/program.hpp"

namespace xshape::detail::kernels {

/// For a node that has operands and is not part of a chain.
template <class Isa, Signature op>
constexpr Primitive primitive_for() {
  constexpr Opcode opcode = op.opcode;
  using T = native_t<op.operand>;
  using Word = simd::UnsignedOfSize<sizeof(T)>;
  // Rare functions gain too little from the widest registers to be compiled once more, and so do integers of 8 bytes,
  // which are mostly indices.
  constexpr bool is_rare = FloatOpcodes::contains(opcode) && !InterleavedOpcodes::contains(opcode);
  using Set = std::conditional_t<is_integer(op.operand) && sizeof(T) != 4, typename Isa::Fallback,
                                 std::conditional_t<is_rare, typename Isa::Narrower, Isa>>;
  if constexpr (opcode == Opcode::convert) {
    return conversion_for<Isa, op.operand, op.result>();
  } else if constexpr (opcode == Opcode::divide && sizeof(T) == 4) {
    return {simd::entry<typename Isa::Narrower, DivideWords>, Isa::Narrower::bytes / 8, 2, 4, 4};
  } else if constexpr (opcode == Opcode::atan2) {
    return map_primitive<typename Isa::Narrower, Apply<opcode>, T>;
  } else if constexpr (ScalarIntegerOpcodes::contains(opcode) || ScalarFloatOpcodes::contains(opcode)) {
    return {simd::entry<typename Isa::Fallback, MapScalars<opcode, T>>, 1, 2, sizeof(T), sizeof(T)};
  } else if constexpr (opcode == Opcode::select) {
    return map_primitive<Isa, Select, Word>;
  } else if constexpr (opcode == Opcode::compare) {
    using Lane = std::conditional_t<op.direction == Direction::eq, LaneFor<opcode, T>, T>;
    return map_primitive<Set, Compare<op.direction>, Lane>;
  } else {
    return map_primitive<Set, Apply<opcode>, LaneFor<opcode, T>>;
  }
}

/// A list of what a toolbox is to hold.
struct Tools {
  Signature primitives[192]{};
  std::size_t count = 0;
  Types chains{};
  int widths = 0;  // of the elements that are copied; each is a bit

  constexpr void add(const Signature& op) {
    for (std::size_t i = 0; i < count; ++i)
      if (primitives[i] == op) return;
    primitives[count++] = op;
  }

  /// What it takes to compute one node.
  constexpr void add(const Program& program, int number) {
    const Program::Node& node = program.nodes()[number];
    widths |= byte_width(node.type);
    if (node.is_source()) return;
    node.is_chained() ? chains.add(node.chain_type()) : add(node.signature());
    for (const int operand : node.operands)
      if (operand >= 0) add(program, operand);
  }

  /// For any program.
  static constexpr Tools all() {
    Tools tools{.chains = Types::all(), .widths = 1 | 2 | 4 | 8};
    const auto add = [&](const Signature& op) {
      if (!is_chained_op(op)) tools.primitives[tools.count++] = op;
    };
    Types::all().for_each([&](ElementType type) {
      if (!Program::supports(type)) return;
      const auto add_each = [&](Span<const Opcode> opcodes) {
        for (const Opcode opcode : opcodes) add({opcode, type, type});
      };
      if (is_integer(type)) add_each(OrderOpcodes::list);
      if (const ElementType lanes = lane_type(type); lanes != type) {
        add({Opcode::convert, type, lanes});
        add({Opcode::convert, lanes, type});
        if (is_integer(type)) add_each(NarrowOpcodes::list);
        return;
      }
      Types::all().for_each([&](ElementType to) {
        const bool differs = byte_width(to) != byte_width(type) || is_floating(to) != is_floating(type);
        if (Program::supports(to) && to == lane_type(to) && differs) add({Opcode::convert, type, to});
      });
      add_each({Opcode::select, Opcode::compare});
      add({Opcode::compare, type, type, Direction::lt});
      if (is_floating(type)) add({Opcode::compare, type, type, Direction::le});
      is_floating(type) ? add_each(FloatOpcodes::list) : add_each(WrappingOpcodes::list);
      if (is_floating(type)) add_each(ScalarFloatOpcodes::list);
      if (is_integer(type) && byte_width(type) == 8) add_each(ScalarIntegerOpcodes::list);
      if (type == ElementType::s32) add_each({Opcode::divide});
    });
    return tools;
  }

  /// Those of them for the programs of a planned reach. Folds and dots also convert and multiply.
  constexpr Tools within(const Reach& reach) const {
    const Types types = with_lanes(reach.results);
    const OpcodeSet opcodes = reach.opcodes | Opcodes<Opcode::convert, Opcode::multiply>::set;
    Tools some{.chains = types, .widths = types.widths() & widths};
    if (types.contains(ElementType::s32)) some.chains.add(ElementType::u32);
    for (std::size_t i = 0; i < count; ++i) {
      const Signature& op = primitives[i];
      if (opcodes.contains(op.opcode) && types.contains(op.operand) && types.contains(op.result))
        some.primitives[some.count++] = op;
    }
    (opcodes & FormulaOpcodes::set).for_each([&](Opcode opcode) {
      for (const ElementType type : {ElementType::f32, ElementType::f64}) {
        Program program;
        if (types.contains(type)) some.add(program, program.apply(opcode, program.input(type, {})).wide);
      }
    });
    return some;
  }

 private:
  /// A program may take a narrow element as an integer of either sign.
  static constexpr Types with_lanes(Types given) {
    Types all = given;
    given.for_each([&](ElementType type) {
      if (!Program::supports(type) || byte_width(type) >= 4 || type == ElementType::pred) return;
      for (const ElementType narrow :
           {type, Program::integer_type(type, signed_kind), Program::integer_type(type, unsigned_kind)})
        all = all | Types::of(narrow) | Types::of(lane_type(narrow));
    });
    return all;
  }
};

/// One instruction set's functions, so that planning need not be a template. What it lacks, the `next` one has.
struct Toolbox {
  Span<const Signature> signatures;
  const Primitive* primitives = nullptr;
  CopyFunction (*find_copy)(int width) = nullptr;
  ChainFunction chain_f32 = nullptr;
  ChainFunction chain_f64 = nullptr;
  ChainFunction chain_u32 = nullptr;
  const Toolbox* next = nullptr;

  [[gnu::noinline]] const Primitive& primitive(const Signature& op) const {
    for (Index i = 0; i < signatures.size(); ++i)
      if (signatures[i] == op) return primitives[i];
    return rest().primitive(op);
  }

  CopyFunction copy(int width) const {
    const CopyFunction own = find_copy(width);
    return own != nullptr ? own : rest().copy(width);
  }

  ChainFunction chain(ElementType type) const {
    ChainFunction own = chain_u32;
    if (type == ElementType::f32) own = chain_f32;
    if (type == ElementType::f64) own = chain_f64;
    return own != nullptr ? own : rest().chain(type);
  }

 private:
  const Toolbox& rest() const {
    if (next == nullptr) raise(Error("an elementwise op's kernel was not compiled, which is a fault in xshape"));
    return *next;
  }
};

template <class Isa, const Tools& tools, std::size_t... i>
inline constexpr Primitive primitives_for[] = {primitive_for<Isa, tools.primitives[i]>()..., {}};

template <const Tools& tools, std::size_t... i>
inline constexpr Signature signatures_of[] = {tools.primitives[i]..., {}};

template <class Isa, const Tools& tools, std::size_t... i>
constexpr Toolbox toolbox_for(std::index_sequence<i...>) {
  Toolbox box{signatures_of<tools, i...>, primitives_for<Isa, tools, i...>, find_copy<Isa, tools.widths>};
  if constexpr (tools.chains.contains(ElementType::f32)) box.chain_f32 = simd::entry<Isa, Chain<f32>>;
  if constexpr (tools.chains.contains(ElementType::f64))
    box.chain_f64 = simd::entry<typename Isa::Narrower, Chain<f64>>;
  if constexpr (tools.chains.contains(ElementType::u32)) box.chain_u32 = simd::entry<Isa, Chain<u32>>;
  return box;
}

/// Those that the kernel K needs within a reach. K lists them with `add_tools(tools, signature)`.
template <class K, Reach reach>
inline constexpr Tools tools_of = [] {
  Tools tools;
  reach.template for_each_served<K>([&](Signature op, Working working) {
    op.operand = working.operand;
    op.result = working.result;
    K::add_tools(tools, op);
  });
  return tools;
}();

template <class = void>
inline constexpr Tools all_tools = Tools::all();

template <class K, Reach reach>
  requires(reach.is_planned)
inline constexpr Tools tools_of<K, reach> = all_tools<K>.within(reach);

/// For the instruction set in use.
template <class K, class Scope>
const Toolbox& toolbox() {
  using Lister = std::conditional_t<Scope::reach.is_planned, void, K>;  // so that the kernels of a plan share it
  return *simd::dispatch<typename Scope::Flags>([]<class Isa>(Isa) {
    static constexpr Toolbox box = toolbox_for<Isa, tools_of<Lister, Scope::reach>>(
        std::make_index_sequence<tools_of<Lister, Scope::reach>.count>{});
    return &box;
  });
}

}  // namespace xshape::detail::kernels
