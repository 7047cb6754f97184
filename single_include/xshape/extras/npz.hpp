// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "npy.hpp"

// =============================================== xshape/extras/npz.hpp ===============================================
// The arrays in an .npz archive, as np.savez writes one: a zip file whose members are not compressed.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xshape {

/// Both are views of the archive's bytes.
struct NpzMember {
  std::string_view name;  // without ".npy"
  std::string_view npy;   // for parse_npy
};

namespace detail::zip {

/// Bytes whose fields are read by offset. What lies past the end reads as zero, or as empty.
struct Record {
  std::string_view part(std::uint64_t offset, std::uint64_t size = std::string_view::npos) const {
    if (offset > bytes.size()) return {};
    return bytes.substr(static_cast<std::size_t>(offset),
                        static_cast<std::size_t>(size < bytes.size() ? size : bytes.size()));
  }
  std::uint64_t field(std::uint64_t offset, std::uint64_t size) const { return npy::little_endian(part(offset, size)); }
  bool is(std::string_view signature, std::size_t size) const {
    return bytes.starts_with(signature) && bytes.size() >= size;
  }

  std::string_view bytes;
};

inline std::uint32_t checksum(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t& remainder = remainders[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ ((remainder & 1) != 0 ? 0xedb88320 : 0);
    }
    return remainders;
  }();
  std::uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) crc = table[(crc ^ static_cast<unsigned char>(byte)) & 0xff] ^ crc >> 8;
  return ~crc;
}

inline Error damaged() { return refusal("the .npz archive is truncated or damaged; save it again with np.savez"); }

/// `entry` is a member's record in the directory.
inline Result<NpzMember> member(Record archive, Record entry) {
  std::string_view name = entry.part(46, entry.field(28, 2));
  if (entry.field(10, 2) != 0)
    return refusal("the .npz archive is compressed; save it with np.savez in place of np.savez_compressed");
  if ((entry.field(8, 2) & 1) != 0) return refusal("the .npz archive is encrypted; save it with np.savez");

  // The size, the stored size and the offset. One that needs 64 bits is in the extra field of kind 1.
  std::uint64_t numbers[] = {entry.field(24, 4), entry.field(20, 4), entry.field(42, 4)};
  Record extra{entry.part(46 + name.size(), entry.field(30, 2))};
  while (!extra.bytes.empty() && extra.field(0, 2) != 1) extra = {extra.part(4 + extra.field(2, 2))};
  std::uint64_t next = 4;
  for (std::uint64_t& number : numbers) {
    if (number != UINT32_MAX) continue;
    number = extra.field(next, 8);
    next += 8;
  }

  const Record local{archive.part(numbers[2])};
  const std::string_view data = local.part(30 + local.field(26, 2) + local.field(28, 2), numbers[0]);
  if (!local.is("PK\3\4", 30) || data.size() != numbers[0] || checksum(data) != entry.field(16, 4)) return damaged();
  if (name.ends_with(".npy")) name.remove_suffix(4);
  return NpzMember{name, data};
}

}  // namespace detail::zip

/// The members in the order that they were saved in, each checked against its checksum.
inline Result<Vector<NpzMember>> parse_npz(std::string_view bytes) {
  using detail::zip::Record;
  if (!bytes.starts_with("PK")) return detail::refusal("this is not an .npz archive; save one with np.savez");
  const Record archive{bytes};
  const std::size_t end_position = bytes.rfind("PK\5\6");
  const Record end{archive.part(end_position)};
  if (!end.is("PK\5\6", 22)) return detail::zip::damaged();
  std::uint64_t count = end.field(10, 2);
  std::uint64_t directory = end.field(16, 4);
  if (const Record locator{archive.part(end_position - 20)}; locator.is("PK\6\7", 20)) {
    const Record wide_end{archive.part(locator.field(8, 8))};
    if (!wide_end.is("PK\6\6", 56)) return detail::zip::damaged();
    count = wide_end.field(32, 8);
    directory = wide_end.field(48, 8);
  }

  Vector<NpzMember> members;
  std::size_t total = 0;  // members that overlap could make the work quadratic
  for (Record entry{archive.part(directory)}; count > 0; --count) {
    if (!entry.is("PK\1\2", 46) || total > bytes.size()) return detail::zip::damaged();
    const Result<NpzMember> member = detail::zip::member(archive, entry);
    if (!member) return member.error();
    total += members.push_back(*member).npy.size();
    entry = {entry.part(46 + entry.field(28, 2) + entry.field(30, 2) + entry.field(32, 2))};
  }
  return members;
}

}  // namespace xshape
