// The kernel of fft, in the operand's precision.
#pragma once

#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/fourier/butterflies.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/literal/heap_storage.hpp"
#include "xshape/reference/fft.hpp"

namespace xshape::detail::kernels {

/// A few lines at a time are copied side by side, transformed and copied back. A real line is made complex for that.
///
/// A length with a large prime factor becomes a circular convolution of a longer one that has none, as it does in the
/// evaluator.
class FourierKernel final : public Kernel {
 public:
  static constexpr const char* name = "fft";
  static constexpr bool needs_dense = true;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::fft});

  static constexpr Working working(const Signature& op) {
    const bool serves = is_complex(op.operand) || is_complex(op.result);
    return serves && real_type(op.operand) == real_type(op.result) ? Working{op.operand, op.result} : Working{};
  }

  static bool accepts(const Call& call) { return call.operands[0].size() != 0; }

  template <class Scope>
  [[gnu::cold]] FourierKernel(Scope, const Call& call) : FourierKernel(call) {
    constexpr Types reals = real_types(Scope::template types<FourierKernel>);
    transform_ = for_type<Transform, reals, f32, f64>(real_type(call.results[0].type), []<class T>(T) {
      return simd::dispatch<typename Scope::Flags>(
          []<class Isa>(Isa) -> Transform { return &transform_group<Isa, T>; });
    });
    for (Axis& axis : axes_)
      if (axis.padded != axis.length) list_chirp(axis);
  }

  void run(const Work& work) const override {
    const Range mine = work.share.of(divide_up(items_, items_in_task_));
    if (mine.size() == 0) return;
    for (const Axis& axis : axes_) list_roots(axis.padded, work.scratch + axis.roots);
    for (Index first = mine.begin * items_in_task_; first < smaller(items_, mine.end * items_in_task_);
         first += items_in_task_) {
      const std::byte* from = work.operand(0) + first * operand_item_bytes_;
      std::byte* result = work.result() + first * result_item_bytes_;
      for (const Axis& axis : axes_) {
        const bool has_spectrum_aside = axes_.back().to_real && !axis.to_real;
        std::byte* to = has_spectrum_aside ? work.scratch + spectrum_ : result;
        transform_axis(axis, smaller(items_in_task_, items_ - first), from, to, work.scratch);
        from = to;
      }
    }
  }

 private:
  /// An item of the batch as [outer, given, inner], which becomes [outer, kept, inner].
  struct Axis {
    Index length = 0, given = 0, kept = 0, outer = 1, inner = 1;
    Index side_by_side = 1;  // lines
    Index roots = 0;         // bytes into the scratch
    bool from_real = false, to_real = false;
    Index padded = length;             // the length of its passes
    const std::byte* chirp = nullptr;  // if that is longer: a factor for each element, and then the filter's spectrum
  };

  /// Lines that are transformed together. Rows of the tiles are elements, and columns are lines.
  struct Group {
    const std::byte* from;
    std::byte* to;
    Index lines;
    TileSteps from_steps, to_steps;
  };

  using Transform = void (*)(const Axis&, const Group&, bool is_inverse, std::byte* scratch);

  /// Above `largest_radix` if no factor is that small.
  static constexpr Index first_radix(Index length) {
    if (length % 4 == 0) return 4;
    Index radix = 2;
    while (radix <= largest_radix && length % radix != 0) ++radix;
    return radix;
  }

  static constexpr bool has_factors_up_to(Index length, Index largest) {
    while (length > 1 && first_radix(length) <= largest) length /= first_radix(length);
    return length == 1;
  }

  static constexpr Index padded_length(Index length) {
    if (has_factors_up_to(length, largest_radix)) return length;
    Index unit = 4;
    while (unit * 64 < length) unit *= 2;
    Index padded = divide_up(2 * length - 1, unit) * unit;
    while (!has_factors_up_to(padded, 5)) padded += unit;
    return padded;
  }

  [[gnu::cold]] explicit FourierKernel(const Call& call)
      : complex_bytes_(2 * Index{byte_width(real_type(call.results[0].type))}) {
    const View& operand = call.operands[0];
    const View& result = call.results[0];
    const auto type = call.attributes.get<FftType>(Key::fft_type);
    is_inverse_ = type == FftType::ifft || type == FftType::irfft;
    const Index rank = operand.rank();
    const Index count = call.attributes.list(Key::fft_length).size();
    const Dims& spectrum = reference::spectrum_sizes(call);
    items_ = product(reference::first_of(spectrum, rank - count));
    operand_item_bytes_ = operand.size() / items_ * byte_width(operand.type);
    result_item_bytes_ = result.size() / items_ * byte_width(result.type);

    Index bytes = 0;
    for (Index pass = 0; pass < count; ++pass) {
      const Index dimension = is_inverse_ ? rank - count + pass : rank - 1 - pass;
      Axis axis{reference::transform_length(call, dimension), operand.sizes[dimension], result.sizes[dimension]};
      for (Index i = rank - count; i < rank; ++i)
        if (i != dimension) (i < dimension ? axis.outer : axis.inner) *= spectrum[i];
      axis.from_real = dimension == rank - 1 && !is_complex(operand.type);
      axis.to_real = dimension == rank - 1 && !is_complex(result.type);
      // A cache line of each, unless their copies would then outgrow the cache.
      const Index outer_lines = count == 1 ? items_ : axis.outer;
      const Index lines = axis.inner > 1 ? axis.inner : outer_lines;
      axis.padded = padded_length(axis.length);
      axis.side_by_side = axis.inner == 1 && axis.padded > 4096 ? 1 : smaller(lines, 64 / complex_bytes_);
      bytes = larger(bytes, 2 * buffer_bytes(axis, complex_bytes_));
      axes_.push_back(axis);
    }
    for (Axis& axis : axes_) {
      axis.roots = bytes;
      bytes += aligned(axis.padded * complex_bytes_);
    }
    spectrum_ = bytes;
    if (count > 1 && axes_.back().to_real) bytes += operand_item_bytes_;
    if (count == 1) items_in_task_ = axes_[0].side_by_side;
    needs = Needs::for_tasks(smaller(2 * divide_up(items_, items_in_task_), result.size() / 2048), bytes);
  }

  static Index buffer_bytes(const Axis& axis, Index complex_bytes) {
    return aligned(axis.padded * axis.side_by_side * complex_bytes + 64);
  }

  /// Each is the product of two, of which there are few.
  void list_roots(Index length, std::byte* to) const {
    constexpr Index most_fine = 64;
    Index fine_count = length <= 1024 ? 16 : most_fine;
    if (length <= 64) fine_count = length;
    reference::Cartesian fine[most_fine];
    for (Index k = 0; k < fine_count; ++k) fine[k] = reference::root_of_unity(k, length);
    for (Index first = 0; first < length; first += fine_count) {
      const reference::Cartesian coarse = reference::root_of_unity(first, length);
      for (Index k = first; k < smaller(length, first + fine_count); ++k) put(coarse * fine[k - first], to, k);
    }
  }

  /// For an inverse transform, its conjugate.
  [[gnu::always_inline]] void put(reference::Cartesian number, std::byte* list, Index k) const {
    const f64 wide[] = {number.real, is_inverse_ ? -number.imag : number.imag};
    const f32 narrow[] = {static_cast<f32>(wide[0]), static_cast<f32>(wide[1])};
    complex_bytes_ == 8 ? __builtin_memcpy(list + 8 * k, narrow, 8) : __builtin_memcpy(list + 16 * k, wide, 16);
  }

  /// The chirp is exp(-pi i k^2 / length). The filter is its conjugate, at k and at -k.
  [[gnu::cold]] void list_chirp(Axis& axis) {
    std::byte* const chirp = chirps_.push_back(Block((axis.length + axis.padded) * complex_bytes_)).data();
    std::byte* const filter = chirp + axis.length * complex_bytes_;
    zero_bytes(filter, axis.padded * complex_bytes_);
    for (Index k = 0, square = 0; k < axis.length; square = (square + 2 * k + 1) % (2 * axis.length), ++k) {
      const reference::Cartesian root = reference::root_of_unity(square, 2 * axis.length);
      put(root, chirp, k);
      for (const Index place : {k, (axis.padded - k) % axis.padded}) put(conjugate(root), filter, place);
    }
    Axis plain{axis.padded, axis.padded, axis.padded};
    plain.roots = 2 * buffer_bytes(plain, complex_bytes_);
    const Block scratch(plain.roots + plain.length * complex_bytes_);
    list_roots(plain.length, scratch.data() + plain.roots);
    transform_axis(plain, 1, filter, filter, scratch.data());
    axis.chirp = chirp;
  }

  void transform_axis(const Axis& axis, Index items, const std::byte* from, std::byte* to, std::byte* scratch) const {
    const Index from_width = complex_bytes_ / (axis.from_real ? 2 : 1);
    const Index to_width = complex_bytes_ / (axis.to_real ? 2 : 1);
    const bool are_rows = axis.inner == 1;
    const TileSteps from_steps{axis.inner, are_rows ? axis.given : 1};
    const TileSteps to_steps{axis.inner, are_rows ? axis.kept : 1};
    const Range all{0, are_rows ? items * axis.outer : axis.inner};
    for (Index sheet = 0; sheet < (are_rows ? 1 : items * axis.outer); ++sheet) {
      for (Range lines = all.first(axis.side_by_side); lines.size() > 0; lines = all.after(lines)) {
        const Group group{from + (sheet * axis.given * axis.inner + lines.begin * from_steps.column) * from_width,
                          to + (sheet * axis.kept * axis.inner + lines.begin * to_steps.column) * to_width,
                          lines.size(), from_steps, to_steps};
        transform_(axis, group, is_inverse_, scratch);
      }
    }
  }

  template <class Isa, class T>
  static void transform_group(const Axis& axis, const Group& group, bool is_inverse, std::byte* scratch) {
    const auto copy = [](bool is_real) { return find_copy<Isa, 3 * sizeof(T)>((is_real ? 1 : 2) * int{sizeof(T)}); };
    const auto in_buffer = [&](bool is_real) {
      return is_real ? TileSteps{2 * group.lines, 2} : TileSteps{group.lines, 1};
    };
    const Index run = 2 * group.lines;
    T* buffers[] = {reinterpret_cast<T*>(scratch), reinterpret_cast<T*>(scratch + buffer_bytes(axis, 2 * sizeof(T)))};
    for (T* buffer : buffers) __builtin_memset(buffer + axis.padded * run, 0, 64);

    if (axis.from_real) __builtin_memset(scratch, 0, static_cast<std::size_t>(axis.length * run) * sizeof(T));
    const Index given = smaller(axis.given, axis.length);
    copy(axis.from_real)(group.from, scratch, {given, group.lines, group.from_steps, in_buffer(axis.from_real)});
    for (Index k = given; k < axis.length; ++k) {  // the other half of a real signal's spectrum
      for (Index i = 0; i < run; i += 2) {
        buffers[0][k * run + i] = buffers[0][(axis.length - k) * run + i];
        buffers[0][k * run + i + 1] = -buffers[0][(axis.length - k) * run + i + 1];
      }
    }

    const auto passes = [&](T scale) {
      run_passes<typename Isa::Narrower>(axis, run, buffers, is_inverse, scale, scratch);
    };
    const T scale = is_inverse ? 1 / static_cast<T>(axis.length) : 1;
    if (axis.chirp == nullptr) {
      passes(scale);
    } else {
      // A transform between two conjugations undoes itself. The filter of an inverse one has been divided by its
      // length.
      const T* const chirp = reinterpret_cast<const T*>(axis.chirp);
      multiply<T>(buffers[0], chirp, axis.length, run, 1, 1);
      __builtin_memset(buffers[0] + axis.length * run, 0,
                       static_cast<std::size_t>((axis.padded - axis.length) * run) * sizeof(T));
      passes(1);
      multiply<T>(buffers[0], chirp + 2 * axis.length, axis.padded, run, 1, -1);
      passes(is_inverse ? scale : 1 / static_cast<T>(axis.padded));
      multiply<T>(buffers[0], chirp, axis.length, run, -1, 1);
    }

    const TileSteps from = in_buffer(axis.to_real);
    const TileSteps to = group.to_steps;
    copy(axis.to_real)(reinterpret_cast<std::byte*>(buffers[0]), group.to,
                       to.row == 1 ? CopiedTile{group.lines, axis.kept, {from.column, from.row}, {to.column, to.row}}
                                   : CopiedTile{axis.kept, group.lines, from, to});
  }

  /// Leaves the result in the first buffer, which may be the other one by then.
  template <class Isa, class T>
  [[gnu::noinline]] static void run_passes(const Axis& axis, Index run, T* (&buffers)[2], bool is_inverse, T scale,
                                           const std::byte* scratch) {
    for (Index rest = axis.padded, interleaved = 1; rest > 1; std::swap(buffers[0], buffers[1])) {
      const Index radix = first_radix(rest);
      rest /= radix;
      auto butterflies = simd::entry<Isa, Butterflies<T, 0>>;
      if (radix == 2) butterflies = simd::entry<Isa, Butterflies<T, 2>>;
      if (radix == 3) butterflies = simd::entry<Isa, Butterflies<T, 3>>;
      if (radix == 4) butterflies = simd::entry<Isa, Butterflies<T, 4>>;
      if (radix == 5) butterflies = simd::entry<Isa, Butterflies<T, 5>>;
      butterflies({buffers[0], buffers[1], reinterpret_cast<const T*>(scratch + axis.roots), radix, rest, interleaved,
                   interleaved * run, is_inverse ? T{1} : T{-1}, rest == 1 ? scale : 1});
      interleaved *= radix;
    }
  }

  /// Element k of each line by factor k. A sign of -1 conjugates the element before, or the product after.
  template <class T>
  [[gnu::noinline]] static void multiply(T* lines, const T* factors, Index count, Index run, T before, T after) {
    for (Index k = 0; k < count; ++k, factors += 2) {
      for (T* const end = lines + run; lines != end; lines += 2) {
        const T real = lines[0], imag = before * lines[1];
        lines[0] = real * factors[0] - imag * factors[1];
        lines[1] = after * (real * factors[1] + imag * factors[0]);
      }
    }
  }

  Index complex_bytes_;
  Vector<Block> chirps_;
  bool is_inverse_ = false;
  SmallVector<Axis> axes_;  // in the order of their transforms
  Index items_ = 1;
  Index items_in_task_ = 1;
  Index operand_item_bytes_ = 0;
  Index result_item_bytes_ = 0;
  Index spectrum_ = 0;  // bytes into the scratch, where it lies on the way to a real result
  Transform transform_ = nullptr;
};

}  // namespace xshape::detail::kernels
