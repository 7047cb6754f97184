// A step that computes many ops on a few elements each, one element at a time. To set up a kernel takes as long as some
// fifty of these, so a loop over a tiny state would spend its time on nothing else.
#pragma once

#include "xshape/kernels/reach.hpp"
#include "xshape/plan/plan.hpp"
#include "xshape/reference/arithmetic.hpp"
#include "xshape/simd/vec.hpp"

namespace xshape::detail::plan {

/// Works on slots of 8 bytes, whose first bytes hold an element. A pred takes four.
struct ScalarOp {
  using Function = void (*)(const ScalarOp&, std::byte* memory);

  static constexpr bool supports(ElementType type) {
    return type == ElementType::pred || (!is_complex(type) && byte_width(type) >= 4);
  }

  /// Null if there is none.
  [[gnu::cold]] static Function find(const kernels::Signature& op) {
    using namespace kernels;
    const ElementType lanes = op.operand == ElementType::pred ? ElementType::u32 : op.operand;
    return for_type<Function, Types::all(), f32, f64, s32, u32, s64>(lanes, [&]<class T>(T) -> Function {
      if (op.opcode == Opcode::select) return select<simd::UnsignedOfSize<sizeof(T)>>;
      if (op.opcode == Opcode::compare) return op.ordering == Ordering::total ? nullptr : compare<T>;
      if (op.operand == ElementType::f32 && op.opcode == Opcode::sine) return turn<Opcode::sine>;
      if (op.operand == ElementType::f32 && op.opcode == Opcode::cosine) return turn<Opcode::cosine>;
      if (info(op.opcode).arity == 1)
        return std::is_floating_point_v<T> && op.result == op.operand ? float_unary<T> : unary;
      if (op.opcode == Opcode::add) return binary<Opcode::add, T>;
      if (op.opcode == Opcode::subtract) return binary<Opcode::subtract, T>;
      if (op.opcode == Opcode::multiply) return binary<Opcode::multiply, T>;
      return op.opcode == Opcode::divide ? binary<Opcode::divide, T> : other_binary<T>;
    });
  }

  Function run = [](const ScalarOp&, std::byte*) {};  // ends a list
  std::int32_t result = 0;                            // in bytes, as are the operands
  std::int32_t operands[3] = {};
  Opcode opcode = Opcode::copy;
  Direction direction = Direction::eq;
  ElementType from = ElementType::invalid;
  ElementType to = ElementType::invalid;

 private:
  template <class T>
  T get(const std::byte* memory, int i) const {
    T value;
    __builtin_memcpy(&value, memory + operands[i], sizeof value);
    return value;
  }

  /// Then goes on with the next op. A jump from each function is easier to predict than calls from one loop.
  void set(std::byte* memory, auto value) const {
    __builtin_memcpy(memory + result, &value, sizeof value);
    this[1].run(this[1], memory);
  }

  template <Opcode known, class T>
  static void binary(const ScalarOp& op, std::byte* memory) {
    op.set(memory, reference::binary_of<known, T>(op.get<T>(memory, 0), op.get<T>(memory, 1)));
  }

  template <class T>
  static void other_binary(const ScalarOp& op, std::byte* memory) {
    if constexpr (std::is_floating_point_v<T>) {
      op.set(memory, reference::float_binary(op.opcode, op.get<T>(memory, 0), op.get<T>(memory, 1)));
    } else {
      op.set(memory, reference::integer_binary(op.opcode, 8 * sizeof(T), op.get<T>(memory, 0), op.get<T>(memory, 1)));
    }
  }

  template <class T>
  static void compare(const ScalarOp& op, std::byte* memory) {
    op.set(memory, u32{reference::holds(op.direction, op.get<T>(memory, 0), op.get<T>(memory, 1))});
  }

  template <class Word>
  static void select(const ScalarOp& op, std::byte* memory) {
    op.set(memory, op.get<Word>(memory, op.get<u32>(memory, 0) != 0 ? 1 : 2));
  }

  template <class T>
  static void float_unary(const ScalarOp& op, std::byte* memory) {
    op.set(memory, static_cast<T>(reference::float_unary(op.opcode, static_cast<double>(op.get<T>(memory, 0)))));
  }

  /// The C library's functions on floats take half as long as those on doubles.
  template <Opcode known>
  static void turn(const ScalarOp& op, std::byte* memory) {
    const f32 angle = op.get<f32>(memory, 0);
    op.set(memory, known == Opcode::sine ? __builtin_sinf(angle) : __builtin_cosf(angle));
  }

  static void unary(const ScalarOp& op, std::byte* memory) {
    const Number value = load(op.from, memory + op.operands[0]);
    u64 bits = 0;
    store(op.to, reinterpret_cast<std::byte*>(&bits),
          op.opcode == Opcode::convert ? value : reference::apply(op.opcode, op.from, value));
    op.set(memory, bits);
  }
};

/// It reads all that it needs before it writes anything.
struct ScalarStep final : Step {
  struct Transfer {
    Index port = 0;
    Index offset = 0;  // in bytes, as is the slot
    std::int32_t slot = 0;
    int width = 0;
  };

  struct Constant {
    std::int32_t slot = 0;
    std::uint64_t bits = 0;
  };

  Vector<Constant> constants;
  Vector<Transfer> loads;
  Vector<ScalarOp> ops;
  Vector<Transfer> stores;

  Result<void> run(Frame& frame) const override {
    std::byte* const memory = frame.scratch;
    for (const auto& [slot, bits] : constants) __builtin_memcpy(memory + slot, &bits, sizeof bits);
    for (const auto& [port, offset, slot, width] : loads) {
      if (width == 1) __builtin_memset(memory + slot, 0, 4);
      copy(static_cast<const std::byte*>(frame.reads[port]) + offset, memory + slot, width);
    }
    ops[0].run(ops[0], memory);
    for (const auto& [port, offset, slot, width] : stores)
      copy(memory + slot, static_cast<std::byte*>(frame.writes[port]) + offset, width);
    return {};
  }

 private:
  static void copy(const std::byte* from, std::byte* to, int width) {
    switch (width) {
      case 4: __builtin_memcpy(to, from, 4); break;
      case 8: __builtin_memcpy(to, from, 8); break;
      default: __builtin_memcpy(to, from, 1);
    }
  }
};

}  // namespace xshape::detail::plan
