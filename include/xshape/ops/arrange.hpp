// The ops that move elements to places that their attributes fix.
#pragma once

#include <cstdint>

#include "xshape/ops/op.hpp"

namespace xshape {

/// Operand dimension i becomes result dimension dimensions[i].
struct BroadcastDims {
  Sizes sizes{};
  Dims dimensions{};
};

/// The operand is read in the order `dimensions`, from major to minor.
struct ReshapeDims {
  Dims dimensions{};
  Sizes sizes{};
};

namespace detail::rules {

struct Copy : Primitive<Opcode::copy> {
  constexpr Result<DynShape> infer(Shapes x) const { return infer::copy(x[0]); }
};

struct Broadcast : Primitive<Opcode::broadcast> {
  using Braced = GivenSizes;
  GivenSizes leading{};

  constexpr Result<DynShape> infer(Shapes x) const {
    if (leading.negative != 0) return leading.complaint(name);
    return infer::broadcast(x[0], leading.sizes);
  }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    leading.sizes = bindings_of(declared, actual).value_of(leading.sizes);
    return !leading.sizes.contains(dyn);
  }
  constexpr void describe(auto& map, Shapes x) const {
    map.set(Key::dimensions, range(leading.sizes.size(), leading.sizes.size() + x[0].rank()));
  }
};

struct BroadcastInDim : Primitive<Opcode::broadcast> {
  using Braced = BroadcastDims;
  BroadcastDims dims{};

  constexpr Result<DynShape> infer(Shapes x) const {
    return infer::broadcast_in_dim(x[0], dims.sizes, dims.dimensions);
  }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    if (!has_unbounded(dims.sizes) || !infer({&declared, 1})) return true;
    dims.sizes = broadcast_sizes(declared, actual.dims(), dims.sizes, dims.dimensions, bindings_of(declared, actual));
    return !dims.sizes.contains(dyn);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, dims.dimensions); }
};

/// One may stay `?`, and is worked out from the count of elements.
constexpr bool resolve_reshape(Sizes& sizes, const DynShape& declared, const DynShape& actual) {
  if (!has_unbounded(sizes)) return true;
  sizes = reshaped_sizes(declared, actual.dims(), sizes, bindings_of(declared, actual));
  return count_of_dyn(sizes) <= 1;
}

struct Reshape : Primitive<Opcode::reshape> {
  using Braced = GivenSizes;
  GivenSizes to{};

  static constexpr Error why_not(std::int64_t operands) {
    return error("reshape: takes 1 operand, but was given {}; sizes that a run gives go in braces, as reshape<>(x, {})",
                 {operands, "{h, w}"});
  }

  constexpr Result<DynShape> infer(Shapes x) const {
    if (to.negative != 0) return to.complaint(name);
    return infer::reshape(x[0], to.sizes);
  }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    return resolve_reshape(to.sizes, declared, actual);
  }
};

struct Transpose : Primitive<Opcode::transpose> {
  Dims permutation{};

  /// With none given, the dimensions are reversed.
  constexpr Dims order(const DynShape& x) const {
    Dims all = permutation;
    for (std::int64_t i = x.rank() - 1; permutation.empty() && i >= 0; --i) all.push_back(i);
    return all;
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::transpose(x[0], order(x[0])); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::dimensions, order(x[0])); }
};

struct Reverse : Primitive<Opcode::reverse> {
  Dims dimensions{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::reverse(x[0], dimensions); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, dimensions); }
};

/// `list`, or `count` times `otherwise` in place of an empty one.
constexpr Dims or_all(const Dims& list, std::int64_t count, std::int64_t otherwise) {
  if (list.empty()) return Dims::filled(count, otherwise);
  return list;
}

struct SliceOf : Primitive<Opcode::slice> {
  using Braced = Slice;
  Slice part{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::slice(x[0], part); }
  constexpr void describe(auto& map, Shapes x) const {
    map.set(Slice{part.starts, part.limits, or_all(part.strides, x[0].rank(), 1)});
  }
};

struct Pad : Primitive<Opcode::pad> {
  using Braced = Padding;
  Padding padding{};

  static constexpr int type_group(int, int) { return 0; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::pad(x[0], x[1], padding); }
  constexpr void describe(auto& map, Shapes x) const {
    const std::int64_t rank = x[0].rank();
    map.set(Padding{or_all(padding.low, rank, 0), or_all(padding.high, rank, 0), or_all(padding.interior, rank, 0)});
  }
};

struct Concatenate : Primitive<Opcode::concatenate> {
  static constexpr int integer_attributes = 1;
  std::int64_t dimension{};

  /// A negative one counts from the end. One that is still outside stays, for the rule to refuse.
  constexpr std::int64_t axis(std::int64_t rank) const {
    return dimension < 0 && dimension >= -rank ? dimension + rank : dimension;
  }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::concatenate(x, axis(x[0].rank())); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::dimensions, Dims{axis(x[0].rank())}); }
};

struct Iota : Primitive<Opcode::iota> {
  static constexpr int arity = 1;
  static constexpr int integer_attributes = 1;
  static constexpr bool needs_sizes = true;
  std::int64_t dimension{};
  ElementType type = ElementType::invalid;  // the operand's

  constexpr Result<DynShape> infer(Shapes x) const {
    if (type == ElementType::invalid || !x[0].is_array()) return infer::iota(x[0], dimension);
    return infer::iota(x[0].with_element_type(type), dimension);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::iota_dimension, dimension); }
};

}  // namespace detail::rules

inline constexpr Op<detail::rules::Copy> copy{};

/// Adds dimensions of these sizes in front.
template <detail::GivenSize... sizes>
inline constexpr Op<detail::rules::Broadcast, detail::sizes_t<sizes...>{}> broadcast{};
template <BroadcastDims... dims>
inline constexpr Op<detail::rules::BroadcastInDim, dims...> broadcast_in_dim{};

/// A `dyn` is worked out from the count of elements. Several stand for the operand's own open sizes, in order.
template <detail::GivenSize... sizes>
inline constexpr Op<detail::rules::Reshape, detail::sizes_t<sizes...>{}> reshape{};

template <std::int64_t... permutation>
inline constexpr Op<detail::rules::Transpose, detail::List<permutation...>{}> transpose{};
template <std::int64_t... dimensions>
inline constexpr Op<detail::rules::Reverse, detail::List<dimensions...>{}> reverse{};
template <Slice... part>
inline constexpr Op<detail::rules::SliceOf, part...> slice{};
template <Padding... padding>
inline constexpr Op<detail::rules::Pad, padding...> pad{};
// The comment is on the line that clang quotes where the angle brackets are missing.
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::Concatenate, dimension...> concatenate{};  // write concatenate<axis>(a, b)

/// An array of the operand's shape whose elements are their own indices along `dimension`.
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::Iota, dimension...> iota{};

namespace detail::rules {

struct ReshapeInOrder : Composite<1> {
  static constexpr const char* name = "reshape";
  static constexpr bool needs_sizes = false;
  using Braced = ReshapeDims;
  ReshapeDims dims{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::reshape(x[0], dims.dimensions, dims.sizes); }
  constexpr bool resolve(const DynShape& declared, const DynShape& actual) {
    if (!is_permutation(dims.dimensions, declared.rank())) return true;
    return resolve_reshape(dims.sizes, *infer::transpose(declared, dims.dimensions),
                           *infer::transpose(actual, dims.dimensions));
  }
  constexpr auto compose(const auto& x) const {
    return xshape::reshape<>(xshape::transpose<>(x, dims.dimensions), dims.sizes);
  }
};

}  // namespace detail::rules

template <ReshapeDims... dims>
inline constexpr Op<detail::rules::ReshapeInOrder, dims...> reshape_in_order{};

}  // namespace xshape
