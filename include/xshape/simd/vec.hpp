// One register of lanes, with the vocabulary in which every kernel is written once for all instruction sets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace xshape::detail::simd {

template <std::size_t bytes>
using SignedOfSize = std::conditional_t<
    bytes == 1, std::int8_t,
    std::conditional_t<bytes == 2, std::int16_t, std::conditional_t<bytes == 4, std::int32_t, std::int64_t>>>;

template <std::size_t bytes>
using UnsignedOfSize = std::make_unsigned_t<SignedOfSize<bytes>>;

/// The bits of a float's special values, which as constants -ffast-math would let a compiler drop or replace.
template <class T>
struct FloatBits {
  using Word = UnsignedOfSize<sizeof(T)>;
  static constexpr Word sign = Word{1} << (8 * sizeof(T) - 1);
  static constexpr Word infinity = sign - (Word{1} << (sizeof(T) == 4 ? 23 : 52));
};

/// The compiler's own vector of `count` lanes, and the same as it lies anywhere in memory.
template <class T, int count>
struct Lanes {
  using Raw [[gnu::vector_size(sizeof(T) * count)]] = T;
  struct [[gnu::packed, gnu::may_alias]] InMemory {
    Raw raw;
  };
};

/// What the compiler's vector operators do well everywhere is defined here; the rest is asked of `Isa`.
template <class InstructionSetType, class T>
struct alignas(InstructionSetType::bytes) Vec {
  using Isa = InstructionSetType;
  using Lane = T;
  static constexpr int lanes = Isa::bytes / static_cast<int>(sizeof(T));
  using Raw = typename Lanes<T, lanes>::Raw;
  using InMemory = typename Lanes<T, lanes>::InMemory;
  /// A comparison's result: each lane is all ones or all zeros.
  using Mask = Vec<Isa, SignedOfSize<sizeof(T)>>;
  using Bits = Vec<Isa, UnsignedOfSize<sizeof(T)>>;

  Raw raw;

  Vec() = default;
  [[gnu::always_inline]] Vec(T value) { Isa::broadcast(*this, value); }
  /// From any of the compiler's vectors of this size, bit for bit.
  template <class Other>
    requires(sizeof(Other) == sizeof(Raw) && !std::is_class_v<Other>)
  [[gnu::always_inline]] Vec(const Other& other) : raw(reinterpret_cast<Raw>(other)) {}

  // Not trivial, so that a call that is not inlined passes a Vec in memory: functions compiled for different
  // instruction sets disagree on how to pass a register.
  [[gnu::always_inline]] Vec(const Vec& other) : raw(other.raw) {}
  [[gnu::always_inline]] Vec& operator=(const Vec& other) = default;

  [[gnu::always_inline]] static Vec zero() { return Raw{}; }
  [[gnu::always_inline]] static Vec from_bits(UnsignedOfSize<sizeof(T)> bits) { return keep(Vec(Bits(bits).raw)); }
  /// 0, 1, 2, ...
  [[gnu::always_inline]] static Vec iota() { return iota(std::make_integer_sequence<int, lanes>{}); }

  // No pointer need be aligned. With a count in [0, lanes], only that many lanes are touched; the rest load as zero.
  [[gnu::always_inline]] static Vec load(const T* from) { return Raw(reinterpret_cast<const InMemory*>(from)->raw); }
  [[gnu::always_inline]] static Vec load(const T* from, int count) { return Isa::template load<Vec>(from, count); }
  [[gnu::always_inline]] void store(T* to) const { reinterpret_cast<InMemory*>(to)->raw = raw; }
  [[gnu::always_inline]] void store(T* to, int count) const { Isa::store(*this, to, count); }

  [[gnu::always_inline]] T operator[](int lane) const { return raw[lane]; }

  [[gnu::always_inline]] friend Vec operator-(const Vec& a) { return -a.raw; }
  [[gnu::always_inline]] friend Vec operator+(const Vec& a, const Vec& b) { return a.raw + b.raw; }
  [[gnu::always_inline]] friend Vec operator-(const Vec& a, const Vec& b) { return a.raw - b.raw; }
  [[gnu::always_inline]] friend Vec operator*(const Vec& a, const Vec& b) { return a.raw * b.raw; }
  [[gnu::always_inline]] friend Vec operator/(const Vec& a, const Vec& b) { return a.raw / b.raw; }

  // These act on the bits of floating lanes too.
  [[gnu::always_inline]] friend Vec operator~(const Vec& a) { return ~reinterpret_cast<Words>(a.raw); }
  [[gnu::always_inline]] friend Vec operator&(const Vec& a, const Vec& b) {
    return reinterpret_cast<Words>(a.raw) & reinterpret_cast<Words>(b.raw);
  }
  [[gnu::always_inline]] friend Vec operator|(const Vec& a, const Vec& b) {
    return reinterpret_cast<Words>(a.raw) | reinterpret_cast<Words>(b.raw);
  }
  [[gnu::always_inline]] friend Vec operator^(const Vec& a, const Vec& b) {
    return reinterpret_cast<Words>(a.raw) ^ reinterpret_cast<Words>(b.raw);
  }
  [[gnu::always_inline]] friend Vec operator<<(const Vec& a, int count) { return a.raw << count; }
  [[gnu::always_inline]] friend Vec operator>>(const Vec& a, int count) { return a.raw >> count; }

  [[gnu::always_inline]] friend Mask operator==(const Vec& a, const Vec& b) { return Isa::equal(a, b); }
  [[gnu::always_inline]] friend Mask operator!=(const Vec& a, const Vec& b) { return Isa::unequal(a, b); }
  [[gnu::always_inline]] friend Mask operator<(const Vec& a, const Vec& b) { return Isa::less(a, b); }
  [[gnu::always_inline]] friend Mask operator>(const Vec& a, const Vec& b) { return Isa::less(b, a); }
  [[gnu::always_inline]] friend Mask operator<=(const Vec& a, const Vec& b) { return Isa::less_equal(a, b); }
  [[gnu::always_inline]] friend Mask operator>=(const Vec& a, const Vec& b) { return Isa::less_equal(b, a); }

  /// a * b + c, rounded once where `Isa::has_fma`.
  [[gnu::always_inline]] friend Vec fma(const Vec& a, const Vec& b, const Vec& c) { return Isa::fma(a, b, c); }
  /// `a < b ? a : b` and `a > b ? a : b`: with a NaN, or with two zeros, the result is `b`.
  [[gnu::always_inline]] friend Vec lesser(const Vec& a, const Vec& b) { return Isa::lesser(a, b); }
  [[gnu::always_inline]] friend Vec greater(const Vec& a, const Vec& b) { return Isa::greater(a, b); }
  /// a * 2^n for a whole n, where `Isa::has_scale`.
  [[gnu::always_inline]] friend Vec scale(const Vec& a, const Vec& n) { return Isa::scale(a, n); }

  /// The value as it was rounded: -ffast-math may neither regroup arithmetic across this nor look through it.
  [[gnu::always_inline]] friend Vec keep(const Vec& a) {
    Raw kept = a.raw;
    if constexpr (Isa::relaxes_math) asm("" : "+m"(kept));
    return kept;
  }

 private:
  using Words = typename Lanes<UnsignedOfSize<sizeof(T)>, lanes>::Raw;

  template <int... lane>
  [[gnu::always_inline]] static Vec iota(std::integer_sequence<int, lane...>) {
    return Raw{static_cast<T>(lane)...};
  }
};

template <class Isa, class T>
[[gnu::always_inline]] inline Vec<Isa, T> select(const typename Vec<Isa, T>::Mask& mask, const Vec<Isa, T>& on_true,
                                                 const Vec<Isa, T>& on_false) {
  return Isa::select(mask, on_true, on_false);
}

template <class Isa, class T>
[[gnu::always_inline]] inline bool any(const Vec<Isa, T>& mask) {
  return Isa::any(mask);
}

/// The same bits, as lanes of another type.
template <class To, class Isa, class T>
[[gnu::always_inline]] inline To as(const Vec<Isa, T>& a) {
  return a.raw;
}

/// Each lane's value, as another type of the same size.
template <class To, class Isa, class T>
[[gnu::always_inline]] inline To convert(const Vec<Isa, T>& a) {
  return __builtin_convertvector(a.raw, typename To::Raw);
}

/// As many elements as V has lanes, each converted.
template <class V, class From>
[[gnu::always_inline]] inline V load_as(const From* from) {
  const auto lanes = reinterpret_cast<const typename Lanes<From, V::lanes>::InMemory*>(from)->raw;
  return __builtin_convertvector(lanes, typename V::Raw);
}

enum class Rounding { nearest_even, down, up };

}  // namespace xshape::detail::simd
