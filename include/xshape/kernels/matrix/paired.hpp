// Dots and convolutions of integers that fit in 16 bits. Neighbours along the contracted dimension are paired in a word
// of 32, and the floats' kernels then run on the words: processors multiply two pairs and add the products at once.
#pragma once

#include "xshape/kernels/matrix/micro_kernels.hpp"
#include "xshape/literal/heap_storage.hpp"

namespace xshape::detail::kernels {

/// One operand, and its dense copy in words.
class Pairing {
 public:
  /// If it does not `join`, the partner of every element is 0.
  [[gnu::cold]] Pairing(const View& operand, Index dimension, bool joins, Index start) {
    const Index length = operand.sizes[dimension];
    const Index pairs = joins ? length / 2 : 0;
    Dims sizes = operand.sizes;
    sizes[dimension] = length - pairs;
    words = View::row_major(ElementType::u32, address_at(start), sizes);
    const View source{operand.type, nullptr, operand.sizes, operand.strides};
    pieces_[0] = {part(words, dimension, {0, pairs}), part(source, dimension, {0, pairs, 2}),
                  reference::step_of(operand, dimension), ~0U};
    pieces_[1] = {part(words, dimension, {pairs, length - 2 * pairs}),
                  part(source, dimension, {2 * pairs, length - 2 * pairs})};
  }

  Index end() const { return address_of(words.data) + aligned(words.size() * Index{sizeof(u32)}); }

  /// Returns the first word.
  const void* operator()(const std::byte* operand, std::byte* scratch) const {
    for (const Piece& piece : pieces_) {
      auto pair = pair_row<s16>;
      if (piece.from.type == ElementType::s8) pair = pair_row<s8>;
      if (piece.from.type == ElementType::u8) pair = pair_row<u8>;
      View to = piece.to;
      View from = piece.from;
      to.data = scratch + address_of(to.data);
      from.data = const_cast<std::byte*>(operand) + address_of(from.data);
      const View* const views[] = {&to, &from};
      Rows rows(views, 2);
      for (bool has_more = rows.length > 0; has_more; has_more = rows.next()) pair(rows, piece.partner, piece.mask);
    }
    return scratch + address_of(words.data);
  }

  View words;  // its address counts from the start of the scratch

 private:
  struct Piece {
    View to, from;
    Index partner = 0;  // in bytes
    u32 mask = 0xffff;
  };

  template <class T>
  static void pair_row(const Rows& row, Index partner, u32 mask) {
    const auto word = [=](const std::byte* low) {
      const auto bits = [](const std::byte* at) -> u32 { return static_cast<u16>(*reinterpret_cast<const T*>(at)); };
      return (bits(low) | bits(low + partner) << 16) & mask;
    };
    std::byte* const to = row.starts[0];
    const std::byte* const from = row.starts[1];
    const Index length = row.length, to_step = row.steps[0], step = row.steps[1];
    Index i = 0;
    for (; to_step == sizeof(u32) && step == sizeof(T) && i + 16 <= length; i += 16) {  // Compilers vectorise this.
      u32 block[16];
      for (Index j = 0; j < 16; ++j) block[j] = word(from + (i + j) * Index{sizeof(T)});
      __builtin_memcpy(to + i * to_step, block, sizeof block);
    }
    for (; i < length; ++i) *reinterpret_cast<u32*>(to + i * to_step) = word(from + i * step);
  }

  Piece pieces_[2];
};

/// `Inner` is the kernel of the same op on floats. Sums wrap at 32 bits.
template <class Inner, Opcode opcode>
class PairedKernel final : public Kernel {
 public:
  static constexpr const char* name = opcode == Opcode::dot ? "paired dot" : "paired convolution";
  static constexpr Role role = Role::product;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({opcode});

  static constexpr Working working(const Signature& op) {
    if (!fits_s16(op.operand) || !is_integer(op.result) || byte_width(op.result) > 4) return {};
    return {op.operand, byte_width(op.result) == 4 ? op.result : ElementType::s32};
  }

  static bool accepts(const Call& call) {
    if (call.operands[0].size() == 0 || call.operands[1].size() == 0) return false;
    if constexpr (opcode == Opcode::dot) {
      return !call.attributes.list(Key::lhs_contracting_dims).empty();
    } else {
      return Inner::accepts(call);
    }
  }

  template <class Scope>
  [[gnu::cold]] PairedKernel(Scope, const Call& call)
      : lhs_(pairing(call, 0, 0)),
        rhs_(pairing(call, 1, lhs_.end())),
        inner_(*simd::dispatch<typename Scope::Flags>([]<class Isa>(Isa) { return &matrix::kernels_for<u32, Isa>; }),
               Call{opcode, call.attributes, {lhs_.words, rhs_.words}, call.results}) {
    needs = inner_.needs;
    needs.packed_bytes = 0;
    needs.scratch_bytes += rhs_.end();
  }

  void run(const Work& work) const override {
    const void* const operands[] = {lhs_(work.operand(0), work.scratch), rhs_(work.operand(1), work.scratch)};
    inner_.run({operands, work.results, work.scratch + rhs_.end(), work.share, nullptr, work.epilogue});
  }

 private:
  /// No pair may straddle two groups of features.
  [[gnu::cold]] static Pairing pairing(const Call& call, Index i, Index start) {
    if (opcode == Opcode::dot)
      return {call.operands[i],
              call.attributes.list(i == 0 ? Key::lhs_contracting_dims : Key::rhs_contracting_dims).back(), true, start};
    const auto dims = call.attributes.get<ConvDims>();
    const bool joins =
        call.attributes.get<ConvGroups>().feature == 1 || call.operands[1].sizes[dims.kernel_input_feature] % 2 == 0;
    return {call.operands[i], i == 0 ? dims.input_feature : dims.kernel_input_feature, joins, start};
  }

  Pairing lhs_, rhs_;
  Inner inner_;
};

}  // namespace xshape::detail::kernels
