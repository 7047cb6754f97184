// The dot of complex arrays, as one of their parts: a b is Re(a) b + Im(a) (i b). So the two parts of the lhs are one
// more contracted dimension, and those of the result one more free dimension of the rhs.
#pragma once

#include "xshape/kernels/matrix/dot.hpp"
#include "xshape/literal/heap_storage.hpp"

namespace xshape::detail::kernels {

class ComplexDotKernel final : public Kernel {
 public:
  static constexpr const char* name = "complex dot";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::dot});

  static constexpr Working working(const Signature& op) {
    return is_complex(op.operand) && op.operand == op.result ? Working{op.result} : Working{};
  }

  static bool accepts(const Call& call) { return call.operands[0].size() != 0 && call.operands[1].size() != 0; }

  template <class Scope>
  [[gnu::cold]] ComplexDotKernel(Scope, const Call& call)
      : rhs_(call.operands[1]),
        real_(kernels_for<Scope>(rhs_.type), Call{Opcode::dot,
                                                  attributes_of(call),
                                                  {parts_of(call.operands[0]), both_planes(rhs_)},
                                                  {parts_of(call.results[0])}}) {
    needs = {.scratch_bytes = planes_bytes() + real_.needs.scratch_bytes, .max_parts = real_.needs.max_parts};
  }

  void run(const Work& work) const override {
    rhs_.type == ElementType::c64 ? fill_planes<f32>(work) : fill_planes<f64>(work);
    const void* const operands[] = {work.operand(0), work.scratch};
    real_.run({operands, work.results, work.scratch + planes_bytes(), work.share});
  }

 private:
  template <class Scope>
  static const matrix::Kernels& kernels_for(ElementType type) {
    return *for_type<const matrix::Kernels*, real_types(Scope::template types<ComplexDotKernel>), f32, f64>(
        real_type(type), []<class T>(T) {
          return simd::dispatch<typename Scope::Flags>([]<class Isa>(Isa) { return &matrix::kernels_for<T, Isa>; });
        });
  }

  static View parts_of(const View& view) {
    View parts{real_type(view.type), nullptr, joined(view.sizes, {2}), joined(view.strides, {1})};
    for (Index i = 0; i < view.rank(); ++i) parts.strides[i] *= 2;
    return parts;
  }

  /// b and i b, dense, one after the other. The dimension that chooses between them stands before the parts.
  static View both_planes(const View& rhs) {
    View planes = parts_of(View::row_major(rhs.type, nullptr, rhs.sizes));
    planes.sizes.insert(rhs.rank(), 2);
    planes.strides.insert(rhs.rank(), 2 * rhs.size());
    return planes;
  }

  static LocalAttributes attributes_of(const Call& call) {
    auto dims = call.attributes.get<DotDims>();
    dims.lhs_contracting.push_back(call.operands[0].rank());
    dims.rhs_contracting.push_back(call.operands[1].rank());
    LocalAttributes attributes;
    attributes.set(dims);
    return attributes;
  }

  Index planes_bytes() const { return aligned(2 * rhs_.size() * byte_width(rhs_.type)); }

  template <class T>
  void fill_planes(const Work& work) const {
    View rhs = rhs_;
    rhs.data = const_cast<std::byte*>(work.operand(1));
    T* plain = reinterpret_cast<T*>(work.scratch);
    T* turned = plain + 2 * rhs.size();
    const auto copy = [&](const std::byte* element) {
      const T* parts = reinterpret_cast<const T*>(element);
      turned[1] = plain[0] = parts[0];
      turned[0] = -(plain[1] = parts[1]);
      plain += 2;
      turned += 2;
    };
    for_each_element(copy, rhs);
  }

  View rhs_;
  DotKernel real_;
};

}  // namespace xshape::detail::kernels
