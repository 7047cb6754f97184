// argmax and argmin along one dimension, as JAX defines them: the first NaN, or else the first extreme value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "xshape/core/dims.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/kernels/reduce/fold.hpp"

namespace xshape::detail::kernels {

/// In elements. Lines are searched along `size`.
struct Lines {
  static constexpr std::int64_t most = 64;

  std::int64_t size = 0;
  std::int64_t stride = 0;
  std::int64_t count = 0;
  std::int64_t spacing = 0;
};

/// Writes, for each line, the position of its extreme.
template <Opcode opcode, class T>
struct FindExtremes {
  template <class Isa>
  [[gnu::always_inline]] static void run(const void* first, const Lines& lines, std::int64_t* positions) {
    const T* values = static_cast<const T*>(first);
    if constexpr (std::is_same_v<T, f32>) {
      if (search_in_lanes<simd::Vec<Isa, T>>(values, lines, positions)) return;
    }
    for (std::int64_t i = 0; i < lines.count; ++i) positions[i] = scan<Isa>(values + i * lines.spacing, lines);
  }

 private:
  static constexpr int ways = 4;
  static constexpr std::int64_t short_line = 16;
  using Index = simd::SignedOfSize<sizeof(T)>;

  /// For each lane, the best value so far and when it was first seen. NaNs are only noticed, and left to `scan`.
  template <class V>
  struct Leaders {
    using Mask = typename V::Mask;

    V best = V::from_bits(identity<opcode, T>);
    Mask when = Mask::zero();
    V squares = math::Functions<V>::infinite();  // their sum stays infinite unless one is a NaN

    [[gnu::always_inline]] void consider(const V& values, const Mask& now) {
      when = simd::select(opcode == Opcode::maximum ? values > best : values < best, now, when);
      best = Better::apply(values, best);
      squares = fma(values, values, squares);
    }
  };

  struct Better {
    template <class V>
    [[gnu::always_inline]] static V apply(const V& a, const V& b) {
      return opcode == Opcode::maximum ? greater(a, b) : lesser(a, b);
    }
  };

  template <class V>
  [[gnu::always_inline]] static bool saw_nan(const Leaders<V> (&leaders)[ways]) {
    const V squares = (leaders[0].squares + leaders[1].squares) + (leaders[2].squares + leaders[3].squares);
    return simd::any(squares != squares);  // NOLINT(misc-redundant-expression)
  }

  /// False if the lines lie so that lanes are of no use.
  template <class V>
  [[gnu::always_inline]] static bool search_in_lanes(const T* values, Lines lines, std::int64_t* positions) {
    if (lines.size > (std::numeric_limits<Index>::max)() / 2) return false;
    if (lines.stride == 1 && lines.size > short_line) {
      for (std::int64_t i = 0; i < lines.count; ++i) positions[i] = along<V>(values + i * lines.spacing, lines.size);
      return true;
    }
    if (lines.count < V::lanes || (lines.spacing != 1 && lines.size > short_line)) return false;
    T side_by_side[short_line * Lines::most];
    if (lines.spacing != 1) {
      for (std::int64_t at = 0; at < lines.size; ++at) {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < lines.count; ++i)
          side_by_side[at * Lines::most + i] = values[at * lines.stride + i * lines.spacing];
      }
      values = side_by_side;
      lines.stride = Lines::most;
    }
    for (std::int64_t i = 0; i < lines.count; i += ways * V::lanes) {
      const std::int64_t start = smaller(i, lines.count - V::lanes);
      across(simd::Strip<V, ways>(lines.count - start), values + start, lines, positions + start);
    }
    return true;
  }

  /// One dense line, spread over the lanes.
  template <class V>
  [[gnu::always_inline]] static std::int64_t along(const T* line, std::int64_t size) {
    using Mask = typename V::Mask;
    Leaders<V> leaders[ways] = {{}, {}, {}, {}};
    Mask now = Mask::zero();
    std::int64_t at = 0;
    for (; at + ways * V::lanes <= size; at += ways * V::lanes, now = now + Index{ways * V::lanes}) {
#pragma GCC unroll 4
      for (int i = 0; i < ways; ++i) leaders[i].consider(V::load(line + at + i * V::lanes), now);
    }
    for (; at < size; at += V::lanes, now = now + Index{V::lanes}) {
      const simd::Strip<V, 1> rest(size - at);
      V values[] = {rest.load(line + at, 0)};
      rest.pad(values, V::from_bits(identity<opcode, T>));
      leaders[0].consider(values[0], now);
    }
    if (saw_nan(leaders)) return scan<typename V::Isa>(line, {size, 1});

    const V bests[] = {leaders[0].best, leaders[1].best, leaders[2].best, leaders[3].best};
    const V extreme = simd::fold<Better>(simd::fold_registers<Better>(bests));
    Mask earliest = static_cast<Index>(size - 1);
#pragma GCC unroll 4
    for (int i = 0; i < ways; ++i) {
      const Mask position = leaders[i].when + Mask::iota() + static_cast<Index>(i * V::lanes);
      earliest = simd::select(leaders[i].best == extreme, lesser(position, earliest), earliest);
    }
    return simd::fold<Apply<Opcode::minimum>>(earliest);
  }

  /// Neighbouring lines, one in each lane.
  template <class V>
  [[gnu::always_inline]] static void across(const simd::Strip<V, ways>& strip, const T* first, const Lines& lines,
                                            std::int64_t* positions) {
    Leaders<V> leaders[ways] = {{}, {}, {}, {}};
    auto now = V::Mask::zero();
    for (std::int64_t at = 0; at < lines.size; ++at, now = now + Index{1}) {
#pragma GCC unroll 4
      for (int i = 0; i < ways; ++i) leaders[i].consider(strip.load(first + at * lines.stride, i), now);
    }
    const typename V::Mask whens[] = {leaders[0].when, leaders[1].when, leaders[2].when, leaders[3].when};
    Index found[ways * V::lanes];
    simd::Strip<typename V::Mask, ways>(strip.span).store(whens, found);
    const bool rescan = saw_nan(leaders);
    for (std::int64_t i = 0; i < strip.span; ++i)
      positions[i] = rescan ? scan<typename V::Isa>(first + i, lines) : found[i];
  }

  template <class Isa>
  [[gnu::noinline]] static std::int64_t scan(const T* line, const Lines& lines) {
    std::int64_t best = 0;
    T extreme = line[0];
    for (std::int64_t i = 0; i < lines.size; ++i) {
      const T value = line[i * lines.stride];
      if constexpr (std::is_floating_point_v<T>) {
        if (value != value) return i;  // a NaN; under -ffast-math, clang warns of isnan
      }
      const bool better = opcode == Opcode::maximum ? value > extreme : value < extreme;
      best = better ? i : best;
      extreme = better ? value : extreme;
    }
    return best;
  }
};

/// A reduce of one operand along one dimension, which gives the extremes and their positions. Only the planner can tell
/// that a reducer does this, so only it asks.
class ArgReduceKernel final : public Kernel {
 public:
  static constexpr const char* name = "argmax";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::reduce});

  static constexpr Working working(const Signature& op) {
    const ElementType type = widened(op.operand);
    const bool is_wide = byte_width(type) >= 4 && (is_floating(type) || is_signed_integer(type));
    return op.gives_tuple && OrderOpcodes::contains(op.reducer) && is_wide ? Working{type} : Working{};
  }

  static bool accepts(const Call& call) {
    return is_integer(call.results[1].type) && byte_width(call.results[1].type) >= 4;
  }

  template <class Scope>
  ArgReduceKernel(Scope, const Call& call)
      : width_(byte_width(call.operands[0].type)), index_width_(byte_width(call.results[1].type)) {
    const View& operand = call.operands[0];
    find_ = for_type<Find, Scope::template types<ArgReduceKernel>, f32, f64, s32, s64>(operand.type, [&]<class T>(T) {
      return simd::dispatch<typename Scope::Flags>([&]<class Isa>(Isa) {
        using Set = std::conditional_t<std::is_same_v<T, f32>, Isa, typename Isa::Fallback>;
        return call.reducer == Opcode::maximum ? simd::entry<Set, FindExtremes<Opcode::maximum, T>>
                                               : simd::entry<Set, FindExtremes<Opcode::minimum, T>>;
      });
    });
    const Index dimension = call.attributes.get(Key::dimensions);
    Dims kept = operand.sizes;
    kept[dimension] = 1;
    starts_ = Walk(kept, operand.strides);
    all_ = {operand.sizes[dimension], operand.strides[dimension], product(kept), starts_.step()};
    const Index together = all_.spacing == 1 ? Lines::most : 1;
    lines_in_task_ = together * divide_up(divide_up(elements_in_task, all_.size), together);
    needs = Needs::for_tasks(divide_up(all_.count, lines_in_task_));
  }

  void run(const Work& work) const override {
    const Range mine = work.share.of(divide_up(all_.count, lines_in_task_));
    const Index end = smaller(all_.count, mine.end * lines_in_task_);
    Lines lines = all_;
    for (Index first = mine.begin * lines_in_task_; first < end; first += lines.count) {
      lines.count = smaller(smaller(end - first, Lines::most), starts_.run() - first % starts_.run());
      const std::byte* start = work.operand(0) + starts_.offset(first) * width_;
      Index positions[Lines::most];
      find_(start, lines, positions);
      for (Index i = 0; i < lines.count; ++i) {
        if (index_width_ == 4) static_cast<s32*>(work.results[1])[first + i] = static_cast<s32>(positions[i]);
        if (index_width_ == 8) static_cast<s64*>(work.results[1])[first + i] = positions[i];
        copy_word(start + (i * lines.spacing + positions[i] * lines.stride) * width_,
                  work.result() + (first + i) * width_, width_);
      }
    }
  }

 private:
  using Find = void (*)(const void* first, const Lines& lines, Index* positions);

  Find find_ = nullptr;
  Index width_;
  Index index_width_;
  Walk starts_;  // of the lines
  Lines all_;
  Index lines_in_task_ = 1;
};

}  // namespace xshape::detail::kernels
