// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "mapped_file.hpp"
#include "safetensors.hpp"

// =========================================== xshape/extras/checkpoint.hpp ============================================
// Safetensors files, mapped: one, or the shards that an index such as model.safetensors.index.json lists. Needs POSIX.

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace xshape {
namespace detail::safetensors {

/// From an array's name to that of its file.
using Index = std::map<std::string, std::string>;

/// {"metadata": {...}, "weight_map": {"name": "shard", ...}}. A shard lies in the index's own folder.
inline Result<Index> parse_index(std::string_view bytes) {
  if (bytes.size() > max_safetensors_header)
    return error("the index is longer than {} bytes", {max_safetensors_header});
  Text decoded;
  Json in(as_utf8(bytes, decoded));
  Index index;
  const auto entry = [&](const Text& name) {
    Text shard;
    if (!in.string(shard)) return false;
    if (shard.empty() || shard.view().find_first_of(std::string_view("/\\\0", 3)) != Text::npos)
      return in.fail("the shard '{}' is not the name of a file beside the index", {excerpt(shard)});
    return index.emplace(name, shard).second || in.fail("{} is listed twice", {excerpt(name)});
  };
  const bool is_read =
      in.object([&](const Text& key) { return key == "weight_map" ? in.object(entry) : in.skip_value(); });
  if (!is_read || !(in.at_end() || in.expected("the end of the index")))
    return error("the index is damaged: {}", {in.cause().message()});
  if (index.empty()) return error("this is not the index of a checkpoint: it has no weight_map with any array");
  return index;
}

inline Result<Vector<NamedArray>> map_one(const std::string& path) {
  Result<MappedFile> file = MappedFile::open(path);
  if (!file) return file.error();
  Result<Vector<NamedArray>> arrays = parse_safetensors(file->bytes());
  if (!arrays) return error("{}: {}", {path, arrays.error()});
  return arrays;
}

}  // namespace detail::safetensors

/// The arrays of a safetensors file, or if the path ends with .json, of the shards that this index lists. They keep
/// their files mapped.
inline Result<Vector<NamedArray>> map_safetensors(const std::string& path) {
  using namespace detail::safetensors;
  if (!path.ends_with(".json")) return map_one(path);
  const Result<std::string> text = read_file(path);
  if (!text) return text.error();
  const Result<Index> index = parse_index(*text);
  if (!index) return detail::error("{}: {}", {path, index.error()});

  std::set<std::string> shards;
  for (const auto& [name, shard] : *index) shards.insert(shard);
  Index missing = *index;
  Vector<NamedArray> all;
  for (const std::string& shard : shards) {
    Result<Vector<NamedArray>> arrays = map_one(std::filesystem::path(path).replace_filename(shard).string());
    if (!arrays) return arrays;
    for (NamedArray& each : *arrays) {
      const auto listed = index->find(each.name);
      if (listed != index->end() && listed->second != shard) continue;  // The index says which copy counts.
      missing.erase(each.name);
      all.push_back(detail::move(each));
    }
  }
  if (missing.empty()) return all;
  const auto& [name, shard] = *missing.begin();
  return detail::error("{}: {} is not in {}, where the index has it",
                       {path, detail::excerpt(name), detail::excerpt(shard)});
}

}  // namespace xshape
