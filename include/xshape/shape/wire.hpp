// Protobuf's wire format. A message is a run of fields, each a tag (its number and its wire type) and a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/core/result.hpp"
#include "xshape/shape/message.hpp"

namespace xshape::detail::proto {

enum WireType : std::uint8_t { varint, fixed64, delimited, group_start, group_end, fixed32 };

/// Seven bits a byte, the lowest first; the top bit says that more follow.
constexpr void put_varint(Text& out, std::int64_t number) {
  auto bits = static_cast<std::uint64_t>(number);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

constexpr void put_bytes(Text& out, std::int64_t field, const Text& bytes) {
  put_varint(out, field << 3 | delimited);
  put_varint(out, static_cast<std::int64_t>(bytes.size()));
  out += bytes.view();
}

/// A zero is left out, as in proto3.
constexpr void put_number(Text& out, std::int64_t field, std::int64_t number) {
  if (number == 0) return;
  put_varint(out, field << 3 | varint);
  put_varint(out, number);
}

/// Packed; an empty list is left out.
constexpr void put_list(Text& out, std::int64_t field, const Dims& numbers) {
  Text packed;
  for (const std::int64_t number : numbers) put_varint(packed, number);
  if (!numbers.empty()) put_bytes(out, field, packed);
}

/// Steps through the fields of a message. The first fault is kept in `status`, and ends the messages around it too.
class Fields {
 public:
  constexpr Fields(std::string_view bytes, Result<void>& status) : rest_(bytes), status_(status) {}

  constexpr bool next() {
    if (rest_.empty() || !status_.ok()) return false;
    read_field(0);
    if (type_ == group_end) fail(error("field {} ends a group that has not started", {field_}));
    return status_.ok();
  }

  constexpr std::int64_t field() const { return field_; }
  constexpr std::int64_t number() { return has_type(varint) ? number_ : 0; }
  constexpr std::string_view bytes() { return has_type(delimited) ? bytes_ : std::string_view(); }
  constexpr Fields message() { return {bytes(), status_}; }

  /// Packed or not.
  constexpr void append_list(Dims& numbers) {
    if (type_ == varint) return numbers.push_back(number_);
    for (Fields packed = message(); !packed.rest_.empty() && status_.ok();) numbers.push_back(packed.read_varint());
  }

  constexpr void fail(const Error& why) {
    if (status_.ok()) status_ = why;
  }
  constexpr DynShape checked(Result<DynShape> shape) {
    if (shape.ok()) return detail::move(*shape);
    fail(shape.error());
    return {};
  }

 private:
  static constexpr int max_group_depth = 64;

  constexpr bool has_type(WireType wanted) {
    if (type_ != wanted)
      fail(error("field {} has wire type {}, but must have {}", {field_, type_, std::int64_t{wanted}}));
    return type_ == wanted;
  }

  constexpr std::int64_t read_varint() {
    std::uint64_t bits = 0;
    for (int shift = 0; status_.ok(); shift += 7) {
      const std::string_view next = take(1);
      const std::uint64_t byte = next.empty() ? 0 : static_cast<unsigned char>(next[0]);
      if (shift == 63 && byte > 1) fail(error("a number has more than 64 bits"));
      bits |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return static_cast<std::int64_t>(bits);
  }

  constexpr std::string_view take(std::int64_t count) {
    const auto length = static_cast<std::uint64_t>(count);
    if (length > rest_.size()) fail(error("the bytes end inside a field"));
    const std::string_view taken = rest_.substr(0, status_.ok() ? static_cast<std::size_t>(length) : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  constexpr void read_field(int depth) {
    const std::int64_t tag = read_varint();
    field_ = tag >> 3;
    type_ = tag & 7;
    if (field_ < 1 || tag > UINT32_MAX || type_ > fixed32) return fail(error("{} is not the tag of a field", {tag}));
    if (type_ == varint) number_ = read_varint();
    if (type_ == delimited) bytes_ = take(read_varint());
    if (type_ == fixed64 || type_ == fixed32) take(type_ == fixed64 ? 8 : 4);
    if (type_ != group_start) return;

    // Only an unknown field can be a group, so its contents are dropped.
    const std::int64_t group = field_;
    if (depth == max_group_depth) return fail(error("groups are nested more than {} deep", {max_group_depth}));
    while (status_.ok() && type_ != group_end) read_field(depth + 1);
    if (field_ != group) fail(error("field {} ends the group that field {} started", {field_, group}));
    type_ = group_start;
  }

  std::string_view rest_;
  Result<void>& status_;
  std::int64_t field_ = 0;
  std::int64_t type_ = varint;
  std::int64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace xshape::detail::proto
