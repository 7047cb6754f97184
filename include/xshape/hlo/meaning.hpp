// A Meaning in text. It is a frontend attribute, which XLA ignores: xshape_function="relu".
#pragma once

#include <string_view>

#include "xshape/graph/computation.hpp"
#include "xshape/text/cursor.hpp"

namespace xshape::detail::hlo {

inline constexpr std::string_view meaning_attribute = "xshape_function";

struct MeaningSpelling {
  std::string_view name;
  Opcode opcode;
};

/// Indexed by Meaning.
inline constexpr MeaningSpelling meaning_spellings[] = {
    {"", Opcode::call},    {"relu", Opcode::maximum}, {"stop_gradient", Opcode::copy}, {"solve", Opcode::call},
    {"det", Opcode::call}, {"pinv", Opcode::call},    {"lstsq", Opcode::call},
};

constexpr std::string_view spelled_meaning(const Instruction& instruction) {
  return meaning_spellings[instruction.attributes.get(Key::meaning)].name;
}

/// XLA copies the attributes of a call to the ops that it inlines, so on any other opcode a name means nothing.
constexpr void set_meaning(Instruction& instruction, std::string_view name) {
  for (std::size_t i = 1; i < std::size(meaning_spellings); ++i)
    if (meaning_spellings[i].name == name && meaning_spellings[i].opcode == instruction.opcode)
      instruction.attributes.set(Key::meaning, i);
}

/// From HLO's {name="value",...}.
[[gnu::cold]] constexpr void read_meaning(Instruction& instruction, std::string_view frontend_attributes) {
  Cursor in(frontend_attributes);
  for (bool has_more = in.accept('{'); has_more; has_more = in.accept(',')) {
    const std::string_view name = in.name();
    if (!in.accept('=')) return;
    const std::size_t start = in.mark();
    if (!in.skip_value()) return;
    const std::string_view quoted = in.since(start);
    if (name == meaning_attribute && quoted.size() > 2) set_meaning(instruction, quoted.substr(1, quoted.size() - 2));
    if (name == "stop_gradient" && quoted == "\"true\"") set_meaning(instruction, name);
  }
}

/// For one that was not read with its frontend attributes. That of stop_gradient has a spelling of its own.
inline void write_meaning(Writer& out, const Instruction& instruction) {
  const std::string_view name = spelled_meaning(instruction);
  if (name.empty() || instruction.annotations.contains(", frontend_attributes=")) return;
  out << ", frontend_attributes={";
  name == "stop_gradient" ? out << name << "=\"true\"}" : out << meaning_attribute << "=\"" << name << "\"}";
}

}  // namespace xshape::detail::hlo
