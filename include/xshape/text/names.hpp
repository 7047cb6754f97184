// Finding a name: exactly, by hashing, or the nearest one to a misspelling.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/checked.hpp"
#include "xshape/core/text.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/infer/opcode.hpp"

namespace xshape::detail {

/// Collects candidates for a name that was not found.
class Suggestion {
 public:
  constexpr explicit Suggestion(std::string_view written)
      : written_(written), distance_(2 + static_cast<std::int64_t>(written.size()) / 4) {}

  constexpr void consider(std::string_view candidate) {
    if (candidate.empty() || written_.size() > longest || candidate.size() > longest) return;
    // An abbreviation such as `exp` or `mul` is as good as one slip.
    const bool abbreviates = written_.size() >= 3 && candidate.starts_with(written_);
    const std::int64_t distance = abbreviates ? 1 : distance_to(candidate);
    if (distance < distance_) {
      distance_ = distance;
      best_ = candidate;
      second_ = {};
    } else if (distance == distance_ && !best_.empty() && second_.empty()) {
      second_ = candidate;
    }
  }

  /// The end of a message; empty if nothing was near.
  constexpr Text advice() const {
    if (best_.empty()) return {};
    return format("; did you mean {}{}{}?", best_, second_.empty() ? "" : " or ", second_);
  }

 private:
  static constexpr std::size_t longest = 64;

  /// How many characters must be added, dropped, changed or swapped with a neighbour.
  constexpr std::int64_t distance_to(std::string_view other) const {
    std::int64_t rows[3][longest + 1]{};
    for (std::size_t i = 0; i <= written_.size(); ++i) {
      std::int64_t* row = rows[i % 3];
      const std::int64_t* above = rows[(i + 2) % 3];
      row[0] = static_cast<std::int64_t>(i);
      for (std::size_t j = 1; j <= other.size(); ++j) {
        row[j] = row[j - 1] + 1;
        if (i == 0) continue;
        row[j] = smaller(row[j], smaller(above[j] + 1, above[j - 1] + (written_[i - 1] == other[j - 1] ? 0 : 1)));
        if (i > 1 && j > 1 && written_[i - 1] == other[j - 2] && written_[i - 2] == other[j - 1])
          row[j] = smaller(row[j], rows[(i + 1) % 3][j - 2] + 1);
      }
    }
    return rows[written_.size() % 3][other.size()];
  }

  std::string_view written_;
  std::string_view best_;
  std::string_view second_;  // as near as the best
  std::int64_t distance_;
};

constexpr std::uint64_t hash_of(std::string_view name) {
  std::uint64_t hash = 0;
  for (const char *next = name.data(), *end = next + name.size(); next != end; ++next)
    hash = (hash ^ static_cast<unsigned char>(*next)) * 0x9e3779b97f4a7c15;
  return hash >> 32;
}

/// Numbers names in the order that they are added. It borrows their characters.
class NameTable {
 public:
  constexpr std::int64_t size() const { return names_.size(); }

  /// -1 if the name is not there.
  constexpr std::int64_t find(std::string_view name) const {
    return slots_.empty() ? -1 : slots_[slot_of(name, hash_of(name))] - 1;
  }

  /// False if the name is there already.
  constexpr bool add(std::string_view name) {
    while (2 * names_.size() >= slots_.size()) grow();
    const std::uint64_t hash = hash_of(name);
    std::int64_t& slot = slots_[slot_of(name, hash)];
    if (slot != 0) return false;
    names_.push_back({name, hash});
    slot = names_.size();
    return true;
  }

  /// Leaves a number without a name.
  constexpr void skip() { names_.push_back({}); }

  constexpr Text advice_for(std::string_view unknown) const {
    Suggestion suggestion(unknown);
    for (std::int64_t i = names_.size() - 1; i >= 0; --i) suggestion.consider(names_[i].text);
    return suggestion.advice();
  }

 private:
  struct Name {
    std::string_view text;
    std::uint64_t hash = 0;
  };

  constexpr std::int64_t slot_of(std::string_view name, std::uint64_t hash) const {
    const std::int64_t mask = slots_.size() - 1;
    for (std::int64_t slot = static_cast<std::int64_t>(hash) & mask;; slot = (slot + 1) & mask) {
      const std::int64_t number = slots_[slot];
      if (number == 0 || (names_[number - 1].hash == hash && same(names_[number - 1].text, name))) return slot;
    }
  }

  /// a == b, in fewer steps of constant evaluation.
  static constexpr bool same(std::string_view a, std::string_view b) {
    const char *left = a.data(), *right = b.data();
    std::size_t count = a.size();
    if (count != b.size()) return false;
    while (count > 0 && left[count - 1] == right[count - 1]) --count;
    return count == 0;
  }

  constexpr void grow() {
    const std::int64_t count = larger(16, 4 * slots_.size());
    slots_ = {};
    slots_.resize(count);
    for (std::int64_t i = 0; i < names_.size(); ++i)
      if (!names_[i].text.empty()) slots_[slot_of(names_[i].text, names_[i].hash)] = i + 1;
  }

  Vector<Name> names_;
  Vector<std::int64_t> slots_;  // a name's number plus 1, or 0; the count is a power of two
};

/// The opcodes by the hash of their names.
class OpcodeIndex {
 public:
  constexpr OpcodeIndex() {
    for (const OpInfo& op : op_table) slots_[slot_of(op.name)] = static_cast<int>(op.opcode) + 1;
  }

  constexpr bool find(std::string_view name, Opcode& opcode) const {
    const int slot = slots_[slot_of(name)];
    if (slot != 0) opcode = static_cast<Opcode>(slot - 1);
    return slot != 0;
  }

 private:
  static constexpr std::size_t slot_count = 512;

  constexpr std::size_t slot_of(std::string_view name) const {
    std::size_t slot = hash_of(name) % slot_count;
    while (slots_[slot] != 0 && !spells(name, op_table[slots_[slot] - 1].name)) slot = (slot + 1) % slot_count;
    return slot;
  }

  int slots_[slot_count]{};
};

inline constexpr OpcodeIndex opcode_index;

}  // namespace xshape::detail
