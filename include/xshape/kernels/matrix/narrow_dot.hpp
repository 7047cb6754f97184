// The dot of a few rows with weights of bf16, f16 or s8, which are widened in registers. Memory bounds such a dot, so
// it is the quicker for reading fewer bytes.
#pragma once

#include "xshape/kernels/map/convert.hpp"
#include "xshape/kernels/matrix/dot.hpp"

namespace xshape::detail::kernels {

namespace matrix {

template <class Narrow>
struct Widening {
  using Stored = std::conditional_t<sizeof(Narrow) == 1, s8, u16>;

  template <bool whole, class V>
  [[gnu::always_inline]] static V read(const Stored* from, int lanes) {
    if constexpr (!whole) {
      Stored padded[V::lanes] = {};
      __builtin_memcpy(padded, from, static_cast<std::size_t>(lanes) * sizeof(Stored));
      return read<true, V>(padded, lanes);
    } else if constexpr (sizeof(Narrow) == 1) {
      return simd::convert<V>(V::Isa::template extend<typename V::Mask>(from));
    } else {
      f32 wide[V::lanes];
      WidenHalf<element_type_of<Narrow>>::template convert<typename V::Isa>(from, wide);
      return V::load(wide);
    }
  }
};

}  // namespace matrix

struct NarrowDotKernel final : DotKernel {
  static constexpr const char* name = "narrow dot";
  static constexpr bool widens_larger = true;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::dot});

  static constexpr Working working(const Signature& op) {
    const bool is_narrow = is_half(op.larger) || op.larger == ElementType::s8;
    const bool fits = op.operand == op.larger || widened(op.operand) == ElementType::f32;
    return is_narrow && fits && widened(op.result) == ElementType::f32 ? Working{ElementType::f32} : Working{};
  }

  /// The weights are contiguous along their one contracted dimension or along their last free one.
  static bool accepts(const Call& call) {
    const bool is_lhs = larger_operand(call) == 0;
    const View& weights = call.operands[is_lhs ? 0 : 1];
    const Dims summed = call.attributes.list(is_lhs ? Key::lhs_contracting_dims : Key::rhs_contracting_dims);
    const Dims batch = call.attributes.list(is_lhs ? Key::lhs_batch_dims : Key::rhs_batch_dims);
    if (summed.size() != 1 || weights.size() < 1024) return false;
    Index last_stride = 0;
    for (const Index i : complement(joined(batch, summed), weights.rank())) {
      if (weights.sizes[i] == 1) continue;
      last_stride = weights.strides[i];
      if (last_stride == 0) return false;
    }
    const Index rows = call.results[0].size() / (weights.size() / weights.sizes[summed[0]]);
    return rows <= matrix::few_rows && (last_stride == 1 || weights.strides[summed[0]] == 1);
  }

  template <class Scope>
  NarrowDotKernel(Scope, const Call& call)
      : DotKernel(matrix::kernels_in_use<NarrowDotKernel, Scope>(ElementType::f32), call, weights_of<Scope>(call)) {}

 private:
  template <class Scope>
  static matrix::NarrowWeights weights_of(const Call& call) {
    using namespace matrix;
    const Index side = larger_operand(call);
    return for_type<NarrowWeights, Scope::reach.operands, bf16, f16, s8>(call.operands[side].type, [=]<class T>(T) {
      return simd::dispatch<typename Scope::Flags>([=]<class Isa>(Isa) {
        return NarrowWeights{sizeof(T), side == 0, simd::entry<Isa, InnerProducts<f32, 1, Widening<T>>>,
                             simd::entry<Isa, ScaledRows<f32, Widening<T>>>};
      });
    });
  }
};

}  // namespace xshape::detail::kernels
