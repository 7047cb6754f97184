// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "npz.hpp"

// ============================================ xshape/extras/npz_zlib.hpp =============================================
// The arrays in an .npz archive that may be compressed, as np.savez_compressed writes one. Link with -lz.

#include <zlib.h>

namespace xshape {

struct InflatedMember {
  std::string name;  // without ".npy"
  std::string npy;   // for parse_npy
};

namespace detail::zip {

/// False unless the stream gives just as many bytes as `to` has room for. zlib counts in 32 bits.
inline bool inflate_into(std::string_view from, std::string& to) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return false;
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(from.data()));
  stream.next_out = reinterpret_cast<Bytef*>(to.data());
  const Bytef* const in_end = stream.next_in + from.size();
  const Bytef* const out_end = stream.next_out + to.size();
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in = static_cast<uInt>(smaller(in_end - stream.next_in, 1 << 30));
    stream.avail_out = static_cast<uInt>(smaller(out_end - stream.next_out, 1 << 30));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.next_out == out_end;
}

}  // namespace detail::zip

/// The members in the order that they were saved in. If together they would take more than `memory_budget` bytes, or
/// with 0 more than the machine can give, none is inflated.
inline Result<Vector<InflatedMember>> inflate_npz(std::string_view bytes, std::int64_t memory_budget = 0) {
  namespace zip = detail::zip;
  const Result<Vector<zip::Member>> members = zip::directory_of(bytes);
  if (!members) return members.error();
  detail::MemoryBudget budget(memory_budget);
  for (const zip::Member& member : *members) {
    if (member.method != zip::stored && member.method != zip::deflated)
      return detail::error("the .npz archive is compressed by another method than np.savez_compressed uses");
    // Deflate makes nothing more than 1032 times as large.
    if (member.size / 1032 > member.data.size()) return zip::damaged();
    if (auto taken = budget.take(static_cast<std::int64_t>(member.size)); !taken)
      return detail::error("the .npz archive inflates too far: {}", {taken.error()});
  }
  Vector<InflatedMember> all;
  for (const zip::Member& member : *members) {
    std::string& npy = all.push_back({std::string(member.name), {}}).npy;
    member.method == zip::stored ? void(npy = member.data) : npy.resize(static_cast<std::size_t>(member.size));
    if ((member.method == zip::deflated && !zip::inflate_into(member.data, npy)) || !member.holds(npy))
      return zip::damaged();
  }
  return all;
}

}  // namespace xshape
