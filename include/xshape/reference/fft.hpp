// Fourier transforms in double precision, in O(n log n) at any length.
#pragma once

#include "xshape/reference/complex_math.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

/// exp(-2 pi i k / n), for 0 <= k < n. Whole quarter turns are taken out first, so they are exact.
inline Cartesian root_of_unity(Index k, Index n) {
  constexpr double quarter_turn = 1.57079632679489661923;
  const Index quarters = (8 * k + n) / (2 * n);
  const double angle = quarter_turn * static_cast<double>(4 * k - quarters * n) / static_cast<double>(n);
  Cartesian root{__builtin_cos(angle), -__builtin_sin(angle)};
  for (Index i = 0; i < quarters; ++i) root = {root.imag, -root.real};
  return root;
}

/// The forward transform of one length. A length that is no power of two becomes a circular convolution of a longer one
/// that is, through jk = (j^2 + k^2 - (k - j)^2) / 2 (Bluestein's method).
class Fourier {
 public:
  /// How many complex numbers it needs, for a length that fits in memory.
  static constexpr Index cells(Index length) { return length + 4 * padded_length(length); }

  Fourier(Index length, Cells<Cartesian> memory)
      : length_(length),
        padded_(padded_length(length)),
        line_(memory),
        spare_(line_.from(padded_)),
        roots_(spare_.from(padded_)),
        filter_(roots_.from(padded_)),
        chirp_(filter_.from(padded_)) {
    for (Index k = 0; k < padded_; ++k) roots_.set(k, root_of_unity(k, padded_));
    if (padded_ == length_) return;
    for (Index k = 0; k < padded_; ++k) line_.set(k, {});
    for (Index k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
      chirp_.set(k, root_of_unity(square, 2 * length));
      line_.set(k, conjugate(chirp_[k]));
      line_.set((padded_ - k) % padded_, conjugate(chirp_[k]));
    }
    transform_padded();
    for (Index k = 0; k < padded_; ++k) filter_.set(k, line_[k] * (1 / static_cast<double>(padded_)));
  }

  /// Holds the input before `transform` and the output after it. It moves, so ask again.
  Cells<Cartesian> line() const { return line_; }

  void transform() {
    if (padded_ == length_) return transform_padded();
    for (Index k = 0; k < padded_; ++k) line_.set(k, k < length_ ? line_[k] * chirp_[k] : Cartesian{});
    transform_padded();
    for (Index k = 0; k < padded_; ++k) line_.set(k, conjugate(line_[k] * filter_[k]));
    transform_padded();
    for (Index k = 0; k < length_; ++k) line_.set(k, conjugate(line_[k]) * chirp_[k]);
  }

 private:
  static constexpr Index padded_length(Index length) {
    if ((length & (length - 1)) == 0) return length;
    Index padded = 1;
    while (padded < 2 * length - 1) padded *= 2;
    return padded;
  }

  /// Stockham's passes: each splits `interleaved` transforms into four times as many, and the last perhaps into twice.
  void transform_padded() {
    for (Index interleaved = 1; interleaved < padded_; interleaved *= 4) {
      const Cells<Cartesian> from = line_;
      const Cells<Cartesian> to = spare_;
      if (2 * interleaved == padded_) {
        for (Index i = 0; i < interleaved; ++i) {
          to.set(i, from[i] + from[i + interleaved]);
          to.set(i + interleaved, from[i] - from[i + interleaved]);
        }
      } else {
        split_in_four(from, to, interleaved);
      }
      line_ = to;
      spare_ = from;
    }
  }

  void split_in_four(Cells<Cartesian> from, Cells<Cartesian> to, Index interleaved) const {
    const Index quarter = padded_ / 4;
    for (Index first = 0; first < quarter; first += interleaved) {
      const Cartesian twiddles[] = {roots_[first], roots_[2 * first], roots_[3 * first]};
      for (Index i = first; i < first + interleaved; ++i) {
        const Cartesian even_sum = from[i] + from[i + 2 * quarter];
        const Cartesian even_difference = from[i] - from[i + 2 * quarter];
        const Cartesian odd_sum = from[i + quarter] + from[i + 3 * quarter];
        const Cartesian odd_difference = from[i + quarter] - from[i + 3 * quarter];
        const Cartesian turned{odd_difference.imag, -odd_difference.real};
        const Index target = i + 3 * first;
        to.set(target, even_sum + odd_sum);
        to.set(target + interleaved, (even_difference + turned) * twiddles[0]);
        to.set(target + 2 * interleaved, (even_sum - odd_sum) * twiddles[1]);
        to.set(target + 3 * interleaved, (even_difference - turned) * twiddles[2]);
      }
    }
  }

  Index length_;
  Index padded_;
  Cells<Cartesian> line_;
  Cells<Cartesian> spare_;
  Cells<Cartesian> roots_;
  Cells<Cartesian> filter_;
  Cells<Cartesian> chirp_;
};

/// Transforms each line along `dimension`. The views may be the same. If `from` is shorter than `length` it is the
/// first half of a real signal's spectrum; if `to` is, it receives the first half.
inline void transform_lines(const View& from, const View& to, Index dimension, Index length, bool is_inverse,
                            Cells<Cartesian> memory) {
  Fourier fourier(length, memory);
  // The inverse is the forward transform between conjugates, over the length.
  const double scale = is_inverse ? 1 / static_cast<double>(length) : 1;
  const double sign = is_inverse ? -1 : 1;
  const Index given = smaller(from.sizes[dimension], length);
  const Index from_step = step_of(from, dimension);
  const Index to_step = step_of(to, dimension);
  const auto transform = [&](std::byte* target, const std::byte* source) {
    Cells<Cartesian> line = fourier.line();
    for (Index k = 0; k < given; ++k) {
      const Number value = load(from.type, source + k * from_step);
      line.set(k, {value.real, sign * value.imag});
    }
    for (Index k = given; k < length; ++k) line.set(k, conjugate(line[length - k]));
    fourier.transform();
    line = fourier.line();
    for (Index k = 0; k < to.sizes[dimension]; ++k)
      store(to.type, target + k * to_step, Number::of_complex(scale * line[k].real, sign * scale * line[k].imag));
  };
  for_each_element(transform, part(to, dimension, {0}), from);
}

/// The sizes of the complex array between the passes of a transform in several dimensions.
constexpr const Dims& spectrum_sizes(const Call& call) {
  return is_complex(call.results[0].type) ? call.results[0].sizes : call.operands[0].sizes;
}

/// That of the real signal, if there is one.
constexpr Index transform_length(const Call& call, Index dimension) {
  return (is_complex(call.results[0].type) ? call.operands[0] : call.results[0]).sizes[dimension];
}

constexpr Checked fft_scratch(const Call& call) {
  if (call.operands[0].size() == 0) return 0;
  const Dims lengths = call.attributes.list(Key::fft_length);
  Index cells = 0;
  for (Index i = call.operands[0].rank() - lengths.size(); i < call.operands[0].rank(); ++i) {
    const Index length = transform_length(call, i);
    cells = larger(cells, length >> 56 != 0 ? INT64_MAX : Fourier::cells(length));
  }
  return (Checked(cells) + (lengths.size() > 1 ? product(spectrum_sizes(call)) : 0)) * Cells<Cartesian>::width;
}

/// The last dimension, where the real signal is, goes first in a forward transform and last in an inverse one.
[[gnu::cold]] inline Result<void> fft(const Call& call) {
  const View& operand = call.operands[0];
  const View& result = call.results[0];
  if (operand.size() == 0) {
    fill(result, {});
    return {};
  }
  const auto type = call.attributes.get<FftType>(Key::fft_type);
  const bool is_inverse = type == FftType::ifft || type == FftType::irfft;
  const Index count = call.attributes.list(Key::fft_length).size();
  const View spectrum = View::row_major(ElementType::c128, call.scratch, spectrum_sizes(call));
  const Cells<Cartesian> memory = Cells<Cartesian>{call.scratch}.from(count > 1 ? spectrum.size() : 0);
  for (Index pass = 0; pass < count; ++pass) {
    const Index dimension = is_inverse ? operand.rank() - count + pass : operand.rank() - 1 - pass;
    const Index length = transform_length(call, dimension);
    transform_lines(pass == 0 ? operand : spectrum, pass == count - 1 ? result : spectrum, dimension, length,
                    is_inverse, memory);
  }
  return {};
}

}  // namespace xshape::detail::reference
