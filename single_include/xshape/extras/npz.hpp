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

/// Both are std::string_views of the archive's bytes, which keep a temporary alive.
struct NpzMember {
  detail::Held<std::string_view> name;  // without ".npy"
  detail::Held<std::string_view> npy;   // for parse_npy
};

namespace detail::zip {

/// Bytes whose fields are read by offset. What lies past the end reads as zero, or as empty.
struct Record {
  std::string_view part(std::uint64_t offset, std::uint64_t size = std::string_view::npos) const {
    if (offset > bytes.size()) return {};
    return bytes.substr(static_cast<std::size_t>(offset),
                        static_cast<std::size_t>(size < bytes.size() ? size : bytes.size()));
  }
  std::uint64_t field(std::uint64_t offset, std::uint64_t size) const { return little_endian(part(offset, size)); }
  bool is(std::string_view signature, std::size_t size) const {
    return bytes.starts_with(signature) && bytes.size() >= size;
  }

  std::string_view bytes;
};

/// Goes on from the checksum of what came before.
inline std::uint32_t checksum(std::string_view bytes, std::uint32_t before = 0) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t& remainder = remainders[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ ((remainder & 1) != 0 ? 0xedb88320 : 0);
    }
    return remainders;
  }();
  std::uint32_t crc = ~before;
  for (const char byte : bytes) crc = table[(crc ^ static_cast<unsigned char>(byte)) & 0xff] ^ crc >> 8;
  return ~crc;
}

inline Error damaged() { return error("the .npz archive is truncated or damaged; save it again with np.savez"); }

inline constexpr std::uint64_t stored = 0, deflated = 8;

struct Member {
  bool holds(std::string_view content) const { return content.size() == size && checksum(content) == sum; }

  std::string_view name;
  std::string_view data;  // as it lies in the archive
  std::uint64_t method = stored;
  std::uint64_t size = 0;
  std::uint64_t sum = 0;
};

/// `entry` is a member's record in the directory.
inline Result<Member> member(Record archive, Record entry) {
  std::string_view name = entry.part(46, entry.field(28, 2));
  if ((entry.field(8, 2) & 1) != 0) return error("the .npz archive is encrypted; save it with np.savez");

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
  const std::string_view data = local.part(30 + local.field(26, 2) + local.field(28, 2), numbers[1]);
  if (!local.is("PK\3\4", 30) || data.size() != numbers[1]) return damaged();
  if (name.ends_with(".npy")) name.remove_suffix(4);
  return Member{name, data, entry.field(10, 2), numbers[0], entry.field(16, 4)};
}

inline Result<Vector<Member>> directory_of(std::string_view bytes) {
  if (!bytes.starts_with("PK")) return error("this is not an .npz archive; save one with np.savez");
  const Record archive{bytes};
  const std::size_t end_position = bytes.rfind("PK\5\6");
  const Record end{archive.part(end_position)};
  if (!end.is("PK\5\6", 22)) return damaged();
  std::uint64_t count = end.field(10, 2);
  std::uint64_t directory = end.field(16, 4);
  if (const Record locator{archive.part(end_position - 20)}; locator.is("PK\6\7", 20)) {
    const Record wide_end{archive.part(locator.field(8, 8))};
    if (!wide_end.is("PK\6\6", 56)) return damaged();
    count = wide_end.field(32, 8);
    directory = wide_end.field(48, 8);
  }

  Vector<Member> members;
  std::size_t total = 0;  // members that overlap could make the work quadratic
  for (Record entry{archive.part(directory)}; count > 0; --count) {
    if (!entry.is("PK\1\2", 46) || total > bytes.size()) return damaged();
    const Result<Member> member = zip::member(archive, entry);
    if (!member) return member.error();
    total += members.push_back(*member).data.size();
    entry = {entry.part(46 + entry.field(28, 2) + entry.field(30, 2) + entry.field(32, 2))};
  }
  return members;
}

/// Always in the form for 64 bits, whose sizes stand in an extra field.
inline Result<Pieces> pieces_of(Span<const NamedArray> arrays) {
  const std::string wide = little_endian(UINT32_MAX, 4);
  Pieces pieces;
  NameTable names;
  std::string directory;
  std::uint64_t end = 0;
  for (const auto& [stem, array] : arrays) {
    if (stem.size() > 65000 || stem.view().find('\0') != Text::npos || stem.empty() || !names.add(stem))
      return error("the name '{}' is empty, too long or given twice, or holds a zero byte", {excerpt(stem)});
    const std::int64_t first = pieces.count();
    pieces.add("");
    XSHAPE_RETURN_IF_ERROR(npy::add_array(pieces, array));
    const std::uint64_t size = pieces[first + 1].size() + pieces[first + 2].size();
    const std::string name = std::string(stem) + ".npy";
    // Version 4.5, a name in UTF-8, no compression, and the first day of 1980.
    std::string common("\55\0\0\10\0\0\0\0\41\0", 10);
    common.append(little_endian(checksum(pieces[first + 2], checksum(pieces[first + 1])), 4)).append(wide).append(wide);
    common.append(little_endian(name.size(), 2));
    const std::string sizes = little_endian(size, 8) + little_endian(size, 8);
    std::string local = "PK\3\4" + common;
    pieces.replace(first, local.append(little_endian(20, 2)).append(name).append("\1\0\20\0", 4).append(sizes));
    directory.append("PK\1\2\55\0", 6).append(common).append(little_endian(28, 12)).append(wide).append(name);
    directory.append("\1\0\30\0", 4).append(sizes).append(little_endian(end, 8));
    end += local.size() + size;
  }
  const std::string count = little_endian(static_cast<std::uint64_t>(arrays.size()), 8);
  std::string tail = "PK\6\6" + little_endian(44, 8) + little_endian(45 << 16 | 45, 12) + count + count +
                     little_endian(directory.size(), 8) + little_endian(end, 8);
  tail += "PK\6\7" + little_endian(0, 4) + little_endian(end + directory.size(), 8) + little_endian(1, 4);
  // NumPy knows an empty archive only by the short form.
  pieces.add(arrays.empty()
                 ? "PK\5\6" + little_endian(0, 18)
                 : directory + tail + "PK\5\6" + little_endian(0, 4) + wide + wide + wide + little_endian(0, 2));
  return pieces;
}

}  // namespace detail::zip

/// The members in the order that they were saved in, each checked against its checksum. extras/npz_zlib.hpp also reads
/// a compressed archive.
inline Result<Vector<NpzMember>> parse_npz(std::string_view bytes XSHAPE_LIFETIMEBOUND) {
  const auto found = detail::zip::directory_of(bytes);
  if (!found) return found.error();
  Vector<NpzMember> members;
  for (const detail::zip::Member& member : *found) {
    if (member.method != detail::zip::stored)
      return detail::error("the .npz archive is compressed; save it with np.savez in place of np.savez_compressed");
    if (!member.holds(member.data)) return detail::zip::damaged();
    members.push_back({member.name, member.data});
  }
  return members;
}

template <detail::temporary_bytes Bytes>
Result<Vector<NpzMember>> parse_npz(Bytes&& bytes) {
  detail::Owner owner;
  Result<Vector<NpzMember>> members = parse_npz(std::string_view(detail::keep(detail::move(bytes), owner)));
  if (!members) return members;
  for (NpzMember& member : *members) member = {{member.name, owner}, {member.npy, owner}};
  return members;
}

/// As np.savez writes one. Names are UTF-8.
inline Result<std::string> to_npz(Span<const NamedArray> arrays) {
  auto pieces = detail::zip::pieces_of(arrays);
  return pieces ? pieces->joined() : pieces.error();
}

inline Result<void> save_npz(const std::string& path, Span<const NamedArray> arrays) {
  const auto pieces = detail::zip::pieces_of(arrays);
  return pieces ? pieces->save(path) : pieces.error();
}

}  // namespace xshape
