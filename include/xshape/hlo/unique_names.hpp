// Turns any names, repeated or empty ones too, into distinct ones that HLO text allows.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/graph/computation.hpp"
#include "xshape/text/cursor.hpp"
#include "xshape/text/names.hpp"

namespace xshape::detail::hlo {

/// A name that is allowed already stays as it is.
inline Text sanitized(std::string_view name, std::string_view otherwise) {
  if (name.empty()) name = otherwise;
  Text result = is_letter(name[0]) ? "" : "_";
  for (const char c : name) result += is_name_character(c) ? c : '_';
  // XLA keeps the names of types, and those that start with two underscores, for itself.
  const ElementType type = element_type_named(result);
  if (type != ElementType::invalid && type != ElementType::tuple) result += '_';
  if (result.starts_with("__") && !result.starts_with("__xla_")) return Text("x") + result;
  return result;
}

/// The first holder of a name keeps it, and each later one gets a number that no other name has.
inline Vector<Text> made_distinct(Vector<Text> names) {
  NameTable taken;
  Dims repeats;
  for (std::int64_t i = 0; i < names.size(); ++i)
    if (!taken.add(names[i])) repeats.push_back(i);
  std::int64_t number = 0;
  for (const std::int64_t i : repeats) {
    const Text stem = names[i];
    do {
      names[i] = format("{}.{}", stem, ++number);
    } while (!taken.add(names[i]));
  }
  return names;
}

inline Vector<Text> function_names(const Module& module) {
  Vector<Text> names;
  for (const Function& function : module.functions) names.push_back(sanitized(function.name, "computation"));
  return made_distinct(detail::move(names));
}

inline Vector<Text> instruction_names(const Function& function) {
  Vector<Text> names;
  for (const Instruction& each : function.instructions) names.push_back(sanitized(each.name, name_of(each.opcode)));
  return made_distinct(detail::move(names));
}

}  // namespace xshape::detail::hlo
