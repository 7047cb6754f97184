// Finds the compiled function for each node of a program. This is where ops, types and instruction sets multiply.
#pragma once

#include <type_traits>

#include "xshape/kernels/copy/tile.hpp"
#include "xshape/kernels/map/chain.hpp"
#include "xshape/kernels/map/convert.hpp"
#include "xshape/kernels/map/program.hpp"
#include "xshape/kernels/scalar_ops.hpp"

namespace xshape::detail::kernels {

/// The rarer functions gain too little from the widest registers to be compiled once more.
template <class Isa, Opcode opcode>
using SetFor = std::conditional_t<FloatOpcodes::contains(opcode) && !InterleavedOpcodes::contains(opcode),
                                  typename Isa::Narrower, Isa>;

template <class Isa, class T, Opcode... opcodes>
Primitive find_map(Opcode opcode, Opcodes<opcodes...>) {
  constexpr Opcode keys[] = {opcodes...};
  static constexpr Primitive primitives[] = {map_primitive<SetFor<Isa, opcodes>, Apply<opcodes>, T>...};
  int i = 0;
  while (keys[i] != opcode) ++i;
  return primitives[i];
}

template <class Isa, class T>
[[gnu::cold]] Primitive find_primitive(const Program::Node& node) {
  using Word = simd::UnsignedOfSize<sizeof(T)>;
  // Integers of 8 bytes are mostly indices, too few to repay their code for every instruction set.
  using Set = std::conditional_t<std::is_integral_v<T> && sizeof(T) == 8, typename Isa::Fallback, Isa>;
  using Scalars = std::conditional_t<std::is_integral_v<T>, ScalarIntegerOpcodes, ScalarFloatOpcodes>;
  if (Scalars::contains(node.opcode)) return find_scalar_map<typename Isa::Fallback, T>(node.opcode, Scalars{});
  if (node.opcode == Opcode::select) return map_primitive<Isa, Select, Word>;
  if (node.opcode == Opcode::compare && node.direction == Direction::lt)
    return map_primitive<Set, Compare<Direction::lt>, T>;
  if constexpr (std::is_floating_point_v<T>) {
    if (node.opcode != Opcode::compare) return find_map<Set, T>(node.opcode, FloatOpcodes{});
    return node.direction == Direction::le ? map_primitive<Set, Compare<Direction::le>, T>
                                           : map_primitive<Set, Compare<Direction::eq>, T>;
  } else {
    if (node.opcode == Opcode::compare) return map_primitive<Set, Compare<Direction::eq>, Word>;
    if (OrderOpcodes::contains(node.opcode)) return find_map<Set, T>(node.opcode, OrderOpcodes{});
    return find_map<Set, Word>(node.opcode, WrappingOpcodes{});
  }
}

template <class Isa, class T>
Primitive find_narrow_primitive(Opcode opcode) {
  if (OrderOpcodes::contains(opcode)) return find_map<Isa, T>(opcode, OrderOpcodes{});
  return find_map<Isa, std::make_unsigned_t<T>>(opcode, NarrowOpcodes{});
}

/// For any node that has operands and is not part of a chain.
template <class Isa>
[[gnu::cold]] Primitive find_primitive(const Program::Node& node) {
  if (node.opcode == Opcode::convert) return find_conversion<Isa>(node.operand_type, node.type);
  switch (node.operand_type) {
    case ElementType::s8: return find_narrow_primitive<typename Isa::Fallback, s8>(node.opcode);
    case ElementType::u8: return find_narrow_primitive<typename Isa::Fallback, u8>(node.opcode);
    case ElementType::s16: return find_narrow_primitive<typename Isa::Fallback, s16>(node.opcode);
    case ElementType::u16: return find_narrow_primitive<typename Isa::Fallback, u16>(node.opcode);
    case ElementType::f32: return find_primitive<Isa, f32>(node);
    case ElementType::f64: return find_primitive<Isa, f64>(node);
    case ElementType::s32: return find_primitive<Isa, s32>(node);
    case ElementType::u32: return find_primitive<Isa, u32>(node);
    case ElementType::s64: return find_primitive<Isa, s64>(node);
    default: return find_primitive<Isa, u64>(node);
  }
}

/// One instruction set's functions, so that planning need not be a template.
struct Toolbox {
  Primitive (*primitive)(const Program::Node& node);
  CopyFunction (*copy)(int width);
  ChainFunction chain_f32;
  ChainFunction chain_f64;
};

template <class Flags>
Toolbox toolbox() {
  return simd::dispatch<Flags>([]<class Isa>(Isa) {
    return Toolbox{find_primitive<Isa>, find_copy<Isa>, simd::entry<Isa, Chain<f32>>,
                   simd::entry<typename Isa::Narrower, Chain<f64>>};
  });
}

}  // namespace xshape::detail::kernels
