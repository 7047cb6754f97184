// Primals with their tangents. README.md explains the words.
//
// Throughout this folder V is BareValue. As templates, the rules cost nothing to a file that takes no derivative.
#pragma once

#include <cstdint>

#include "xshape/graph/recording.hpp"
#include "xshape/trace/on_values.hpp"

namespace xshape::detail::derivative {

using namespace recording;

/// A flag for each array of a list.
using Mask = Vector<bool>;

inline Dims places_in(const Mask& mask) {
  Dims places;
  for (std::int64_t i = 0; i < mask.size(); ++i)
    if (mask[i]) places.push_back(i);
  return places;
}

inline Mask mask_of(const Dims& places, std::int64_t count) {
  Mask mask = Mask::filled(count, false);
  for (const std::int64_t i : places) mask[i] = true;
  return mask;
}

/// A tangent or a cotangent that is known to be zero is a value that does not exist.
inline bool exists(const BareValue& x) { return static_cast<bool>(x.recorder()); }

inline Mask existing(const Values& values) {
  Mask mask;
  for (const BareValue& each : values) mask.push_back(exists(each));
  return mask;
}

inline Values nothing_for(const Values& values) { return Values::filled(values.size(), {}); }

inline bool is_same_value(const BareValue& a, const BareValue& b) {
  return exists(a) == exists(b) && a.node().scope == b.node().scope && a.node().id == b.node().id;
}

inline BareValue or_zeros(const BareValue& tangent, const BareValue& primal) {
  return exists(tangent) ? tangent : filled_like(primal, 0);
}

/// Those at `places`, with zeros for any that does not exist.
inline Values or_zeros(const Values& tangents, const Values& primals, const Dims& places) {
  Values some;
  for (const std::int64_t i : places) some.push_back(or_zeros(tangents[i], primals[i]));
  return some;
}

inline BareValue plus(const BareValue& a, const BareValue& b) {
  if (!exists(a) || !exists(b)) return exists(a) ? a : b;
  return record(Opcode::add, {a, b});
}

/// `all`, with the values from `first` on at `places`.
inline Values with_values_at(Values all, const Dims& places, const Values& values, std::int64_t first = 0) {
  for (const std::int64_t i : places) all[i] = values[first++];
  return all;
}

inline Values part_of(const Values& all, std::int64_t first, std::int64_t count) {
  return permute(all, range(first, first + count));
}

/// Arrays, with tuples taken apart.
struct WithTangents {
  static WithTangents still(const Values& primals) { return {primals, nothing_for(primals)}; }

  WithTangents at(const Dims& places) const { return {permute(primals, places), permute(tangents, places)}; }

  Values primals{};
  Values tangents{};
};

/// The element of a constant scalar, or else null.
inline const std::byte* known_element(const BareValue& value) {
  if (!value.ok()) return nullptr;
  const Instruction& source = value.recorder()->function_of(value.node())->instructions[value.node().id];
  if (source.opcode != Opcode::constant || source.number < 0 || !source.shape.is_scalar()) return nullptr;
  return value.recorder()->module.constants[source.number].view().data;
}

}  // namespace xshape::detail::derivative
