// One elementwise op or one reduction, on one type, with no plan: a call compiles only the code that it runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/core/dims.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/map/primitive.hpp"
#include "xshape/kernels/reduce/fold.hpp"
#include "xshape/kernels/reduce/reducer.hpp"

namespace xshape::detail::kernels {

/// One stride for each dimension of the op, 0 where the operand is broadcast.
template <class T>
struct Strided {
  const T* data;
  Integers strides;
};

template <class T>
inline constexpr bool is_float_lane = std::is_same_v<T, f32> || std::is_same_v<T, f64>;
template <class T>
inline constexpr bool is_integer_lane = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <Opcode opcode, class T>
inline constexpr bool has_map =
    (is_float_lane<T> && (ChainOpcodes::contains(opcode) || FloatOpcodes::contains(opcode))) ||
    (is_integer_lane<T> && (WrappingOpcodes::contains(opcode) || OrderOpcodes::contains(opcode))) ||
    ((is_float_lane<T> || is_integer_lane<T>) && opcode == Opcode::clamp);

template <Opcode opcode, class T>
inline constexpr bool has_fold = FoldOpcodes::contains(opcode) && has_map<opcode, T>;

/// Serves blocks of a strided array: where they lie if that is contiguous, and else from a buffer.
template <class T, class Flags>
class Reader {
 public:
  Reader(Integers sizes, Strided<T> array)
      : data_(reinterpret_cast<const std::byte*>(array.data)),
        mover_{Walk(sizes, array.strides), sizeof(T), simd::entry<simd::Baseline<Flags>, CopyTile<sizeof(T)>>},
        direct_(mover_.walk.step() == 1 && mover_.walk.has_long_runs()),
        period_(mover_.walk.period()) {}

  std::int64_t reach(std::int64_t first, std::int64_t most) const {
    if (direct_) return smaller(most, mover_.walk.run() - first % mover_.walk.run());
    return smaller(most, period_ < long_run ? capacity - capacity % period_ : capacity);
  }

  static std::int64_t values_for(std::int64_t elements) { return elements; }

  const void* block(std::int64_t first, std::int64_t count) {
    if (direct_) return data_ + mover_.walk.offset(first) * mover_.width;
    if (first % period_ != held_first_ || count > held_count_) {
      mover_.gather(data_, first, count, buffer_);
      held_first_ = first % period_;
      held_count_ = count;
    }
    return buffer_;
  }

 private:
  static constexpr std::int64_t capacity = long_run;

  alignas(64) std::byte buffer_[capacity * sizeof(T)];
  const std::byte* data_;
  Mover mover_;
  bool direct_;
  std::int64_t period_;
  std::int64_t held_first_ = 0;
  std::int64_t held_count_ = 0;
};

/// The result is dense and row-major. It may be an operand that is too, and that is as wide.
template <class Flags, class T, class... Ts>
void map_blocks(const Primitive& primitive, Integers sizes, T* result, Strided<Ts>... operands) {
  const std::int64_t size = product(sizes);
  if (size == 0) return;
  [&](auto&&... readers) {
    for (std::int64_t first = 0, count = 0; first < size; first += count) {
      count = size - first;
      ((count = readers.reach(first, count)), ...);
      const void* blocks[] = {readers.block(first, count)...};
      primitive(result + first, blocks, count);
    }
  }(Reader<Ts, Flags>(sizes, operands)...);
}

template <Opcode opcode, class T, class Flags = simd::BuildFlags, class... Operands>
  requires has_map<opcode, T> && (sizeof...(Operands) == info(opcode).arity)
void map(Integers sizes, T* result, Operands... operands) {
  const auto find = []<class Isa>(Isa) { return map_primitive<Isa, Apply<opcode>, LaneFor<opcode, T>>; };
  map_blocks<Flags>(simd::dispatch<Flags>(find), sizes, result, operands...);
}

/// The result is dense and row-major. `init` enters each of its elements once.
template <Opcode opcode, class T, class Flags = simd::BuildFlags>
  requires has_fold<opcode, T>
void fold(Integers sizes, Integers dimensions, T* result, Strided<T> operand, T init) {
  const ReduceShape shape(sizes, dimensions);
  const std::int64_t results = shape.results();
  if (results == 0 || shape.reduced == 0) {
    for (std::int64_t i = 0; i < results; ++i) result[i] = init;
    return;
  }
  const Folds chosen = simd::dispatch<Flags>([]<class Isa>(Isa) { return folds<Isa, opcode, T>(); });
  Reader<T, Flags> reader(permute(Dims(sizes), shape.order),
                          {operand.data, permute(Dims(operand.strides), shape.order)});
  constexpr std::int64_t capacity = 2 * ReduceShape::band;
  T partials[capacity];
  Reducer reducer(shape, chosen, reader, &init, reinterpret_cast<std::byte*>(partials));
  const std::int64_t most = capacity / larger(1, shape.depth());
  for (std::int64_t first = 0; first < results;) {
    first += reducer.compute(first, smaller(most, results - first), reinterpret_cast<std::byte*>(result + first));
  }
}

}  // namespace xshape::detail::kernels
