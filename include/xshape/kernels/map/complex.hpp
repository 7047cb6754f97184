// The kernel of complex arithmetic: the evaluator's formulas, in loops that know their op and type.
#pragma once

#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/reference/elementwise.hpp"

namespace xshape::detail::kernels {

class ComplexKernel final : public Kernel {
  using Served = Opcodes<Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::divide, Opcode::negate, Opcode::abs,
                         Opcode::real, Opcode::imag, Opcode::complex, Opcode::convert>;

 public:
  static constexpr const char* name = "complex map";
  static constexpr OpcodeSet opcodes = Served::set;

  static constexpr Working working(const Signature& op) {
    if (!is_complex(op.operand) && !is_complex(op.result)) return {};
    const bool serves = real_type(op.operand) == real_type(op.result) &&
                        is_complex(op.operand) != takes_reals(op.opcode) &&
                        is_complex(op.result) != gives_reals(op.opcode);
    return serves ? Working{op.operand, op.result} : Working{};
  }

  template <class Scope>
  ComplexKernel(Scope, const Call& call) : ComplexKernel(call) {
    [&]<Opcode... each>(Opcodes<each...>) { (choose<Scope, each>(call), ...); }(Served{});
  }

  void run(const Work& work) const override {
    const Range mine = work.share.of(size_);
    for (Index first = mine.begin, count = 0; first < mine.end; first += count) {
      count = mine.end - first;
      for (const Walk& walk : walks_) count = smaller(count, walk.run() - first % walk.run());
      const auto stream = [&](Index i) {
        return Stream{work.operand(i) + walks_[i].offset(first) * operand_width_, walks_[i].step() * operand_width_};
      };
      loop_(work.result() + first * result_width_, stream(0), stream(walks_.size() - 1), count);
    }
  }

 private:
  using Cartesian = reference::Cartesian;

  struct Stream {
    const std::byte* data;
    Index step;
  };

  static constexpr bool takes_reals(Opcode opcode) { return opcode == Opcode::complex || opcode == Opcode::convert; }
  static constexpr bool gives_reals(Opcode opcode) {
    return Opcodes<Opcode::abs, Opcode::real, Opcode::imag>::contains(opcode);
  }

  [[gnu::cold]] explicit ComplexKernel(const Call& call)
      : size_(call.results[0].size()),
        operand_width_(byte_width(call.operands[0].type)),
        result_width_(byte_width(call.results[0].type)) {
    for (Index i = 0; i < call.operands.size(); ++i)
      walks_.push_back({call.results[0].sizes, reference::stretched(call, i).strides});
    needs = Needs::for_tasks(size_ / (elements_in_task / 4));
  }

  template <class Scope, Opcode opcode>
  void choose(const Call& call) {
    if constexpr (Scope::reach.opcodes.contains(opcode))
      if (call.opcode == opcode)
        loop_ = real_type(call.results[0].type) == ElementType::f32 ? loop<opcode, f32> : loop<opcode, f64>;
  }

  /// No square of an f32 overflows a double, so the careful formulas are needed only for zeros and what is not finite.
  template <Opcode opcode, class T>
  [[gnu::always_inline]] static Cartesian apply(Cartesian a, Cartesian b) {
    if constexpr (opcode == Opcode::abs || opcode == Opcode::divide) {
      const double norm = b.real * b.real + b.imag * b.imag;
      const bool is_plain = sizeof(T) == 4 && norm > 0 && norm + a.real * a.real + a.imag * a.imag < 0x1p300;
      if (opcode == Opcode::abs) return {is_plain ? reference::square_root(norm) : magnitude(a)};
      return is_plain ? a * conjugate(b) * (1 / norm) : quotient(a, b);
    }
    if (opcode == Opcode::add) return a + b;
    if (opcode == Opcode::subtract) return a - b;
    if (opcode == Opcode::multiply) return a * b;
    if (opcode == Opcode::negate) return -a;
    if (opcode == Opcode::imag) return {a.imag};
    return {a.real, opcode == Opcode::complex ? b.real : 0};
  }

  /// An op of one operand is given it twice.
  template <Opcode opcode, class T>
  static void loop(std::byte* result, Stream a, Stream b, Index count) {
    const auto at = [](Stream stream, Index i) {
      const T* parts = reinterpret_cast<const T*>(stream.data + i * stream.step);
      return Cartesian{parts[0], takes_reals(opcode) ? 0 : parts[1]};
    };
    T* to = reinterpret_cast<T*>(result);
    for (Index i = 0; i < count; ++i) {
      const Cartesian value = apply<opcode, T>(at(a, i), at(b, i));
      *to++ = static_cast<T>(value.real);
      if (!gives_reals(opcode)) *to++ = static_cast<T>(value.imag);
    }
  }

  SmallVector<Walk> walks_;
  Index size_;
  Index operand_width_;
  Index result_width_;
  void (*loop_)(std::byte*, Stream, Stream, Index) = nullptr;
};

}  // namespace xshape::detail::kernels
